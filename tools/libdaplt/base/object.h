/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * What a DAT handle points to.
 *
 * libdat2 follows any handle's first word to its provider, and queued events
 * name objects that may be gone. So an object's memory is never freed, is only
 * ever reused for the same kind of object, and not soon.
 *
 * An object is live from object_publish() to object_kill(); only then can a
 * handle be turned into a reference. The last reference to a dead object
 * releases it. It is killed under its lock, so a call that holds that, and has
 * seen it live, needs no reference. Each object holds its IA, whose descriptor
 * therefore stays open while any call can use it.
 */
#ifndef DAPLT_BASE_OBJECT_H
#define DAPLT_BASE_OBJECT_H

#include <netinet/in.h>
#include <string.h>
#include <sys/param.h>
#include <sys/queue.h>

#include "base/error.h"
#include "base/lock.h"

#include <dat2/dat_ib_extensions.h>
#include <dat2/dat_registry.h>

#define CACHE_LINE	64
#define OBJECT_HELD	1U
#define OBJECT_GONE	(1U << 30)
#define OBJECT_LIVE	(1U << 31)
#define LIVE_TYPE	0x80
/* Programs hold an IA as a small index, which must not be followed as a pointer. */
#define LOWEST_POINTER	0x10000

struct ia;
struct object;

TAILQ_HEAD(object_list, object);

/* When all of an IA's objects end together, each kind goes before those that it uses. */
enum stage {
	STAGE_CONNECTIONS,
	STAGE_WINDOWS,
	STAGE_MEMORY,
	STAGE_EVDS,
	STAGE_ZONES,
	STAGES
};

/**
 * struct kind - what all objects of one type share
 * @size: of the structure, which starts with a &struct object
 * @dat_type: for dat_get_handle_type()
 * @invalid: the subtype of DAT_INVALID_HANDLE
 * @busy: the subtype of DAT_INVALID_STATE when another object uses this one
 * @stage: an &enum stage
 * @stop: the device has gone: destroy the verbs objects. The handle stays.
 * @free: it has been killed, or was never whole: give back all that calls in progress do not need
 * @release: the last reference has gone
 * @abandon: in a forked child: close its descriptors
 * @retired: released objects, oldest first
 * @retired_count: how many
 *
 * The functions are optional, and are called without the object's lock.
 */
struct kind {
	size_t size;
	DAT_HANDLE_TYPE dat_type;
	DAT_RETURN_SUBTYPE invalid;
	DAT_RETURN_SUBTYPE busy;
	enum stage stage;
	void (*stop)(struct object *object);
	void (*free)(struct object *object);
	void (*release)(struct object *object);
	void (*abandon)(struct object *object);
	struct object_list retired;
	size_t retired_count;
};

/**
 * struct object - the start of every object
 * @provider: for libdat2
 * @kind: never changes
 * @state: OBJECT_LIVE, or once released OBJECT_GONE; plus OBJECT_HELD for each
 *	reference, and for each attempt at one that has yet to be undone
 * @serial: changes whenever the memory is reused
 * @lock: guards what can change in the rest of the structure, even while it is retired
 * @handle: the module's, or 0
 * @fd: the IA's descriptor
 * @users: other objects that keep it from being freed
 * @live_type: while it is live, its kind's DAT type with LIVE_TYPE; under @lock
 * @implicit: the consumer did not create it, and need not free it
 * @ia: the owner; an IA's is itself
 * @context: the consumer's
 * @link: in its IA's list, the list of IAs, or its kind's retired list
 */
struct object {
	const DAT_PROVIDER *provider;
	struct kind *kind;
	uint32_t state;
	uint32_t serial;
	struct mutex lock;	/* the rest */
	uint32_t handle;
	int fd;
	unsigned int users;
	uint8_t live_type;
	bool implicit;
	struct ia *ia;
	DAT_CONTEXT context;

	TAILQ_ENTRY(object) link;
};

/* The start of an IA. */
struct owner {
	struct object base;
	struct object_list objects;
};

void *calloc_lines(size_t size);
void *object_new(struct kind *kind, struct ia *ia);
void *object_new_owner(struct kind *kind, const DAT_PROVIDER *provider);
void object_publish(struct object *object, DAT_HANDLE *handle);
bool object_kill(struct object *object);
DAT_RETURN object_free(struct object *object);
void object_release(struct object *object);
struct object *object_next(struct ia *ia, struct object *previous);
void *object_get_in(DAT_HANDLE handle, const struct kind *kind, const struct ia *ia);
void *object_use(DAT_HANDLE handle, const struct kind *kind, const struct ia *ia);
void object_unuse(void *any);
__cold DAT_RETURN invalid_handle(const struct kind *kind);

/* Held from opening a descriptor until its object has it, so that a child cannot miss it. */
extern struct mutex fork_lock;

static inline bool object_live(const struct object *object)
{
	return load_acquire(object->state) & OBJECT_LIVE;
}

/* Takes any kind of object, or NULL. */
static inline void object_put(void *any)
{
	struct object *object = any;

	if (object && unlikely(!__atomic_sub_fetch(&object->state, OBJECT_HELD, __ATOMIC_ACQ_REL)))
		object_release(object);
}

/* If this fails it may release the object, as if it had succeeded a little earlier. */
static inline bool object_hold(struct object *object)
{
	if (likely(__atomic_add_fetch(&object->state, OBJECT_HELD, __ATOMIC_ACQUIRE) & OBJECT_LIVE))
		return true;
	object_put(object);
	return false;
}

/* Another reference to an object that is held, or is locked and live. */
static inline void *object_ref(struct object *object)
{
	__atomic_add_fetch(&object->state, OBJECT_HELD, __ATOMIC_RELAXED);
	return object;
}

static inline bool is_kind(DAT_HANDLE handle, const struct kind *kind)
{
	return likely((uintptr_t)handle >= LOWEST_POINTER) &&
	       likely(((struct object *)handle)->kind == kind);
}

/*
 * One test for is_kind() and object_live(), of a locked object. The first handle of a call can
 * be locked before it is checked: libdat2 found the provider through it, so it is some object.
 */
static inline bool object_is(const struct object *object, DAT_HANDLE_TYPE type)
{
	return likely(object->live_type == (type | LIVE_TYPE));
}

/* Returns a reference to a live object of this kind, or NULL. */
static inline void *object_get(DAT_HANDLE handle, const struct kind *kind)
{
	return is_kind(handle, kind) && object_hold(handle) ? handle : NULL;
}

/* Returns a live object of this kind, locked; or NULL. */
static inline void *object_lock(DAT_HANDLE handle, const struct kind *kind)
{
	struct object *object = handle;

	if (!is_kind(handle, kind))
		return NULL;
	mutex_lock(&object->lock);
	if (likely(object_live(object)))
		return object;
	mutex_unlock(&object->lock);
	return NULL;
}

/* Moves the object out of a __held or __locked variable. */
static inline void *object_take(void *variable)
{
	void *object;

	memcpy(&object, variable, sizeof(object));
	memset(variable, 0, sizeof(object));
	return object;
}

static inline void object_put_held(void *variable)
{
	object_put(object_take(variable));
}

static inline void object_unlock_held(void *variable)
{
	struct object *object = object_take(variable);

	if (object)
		mutex_unlock(&object->lock);
}

/* These mark a variable whose object is put, or unlocked, at the end of its scope. */
#define __held		__cleanup(object_put_held)
#define __locked	__cleanup(object_unlock_held)

static inline uint32_t handle_of(const void *any)
{
	const struct object *object = any;

	return object ? object->handle : 0;
}

#endif
