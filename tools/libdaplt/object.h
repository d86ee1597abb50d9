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
 * releases it. Each object holds its IA, whose descriptor therefore stays open
 * while any call can use it, although calls write to no memory but their object's.
 *
 * Lock order: EVD, then SP or CR, then EP, then CNO, then the lock on the lists.
 */
#ifndef DAPLT_OBJECT_H
#define DAPLT_OBJECT_H

#include <errno.h>
#include <netinet/in.h>
#include <stdint.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/queue.h>
#include <unistd.h>
#include <dat2/udat.h>
#include <dat2/dat_registry.h>
#include <dat2/dat_ib_extensions.h>
#include <rdma/daplt.h>

#include "lock.h"

#pragma GCC visibility push(hidden)

#define CACHE_LINE	64
#define OBJECT_HELD	1U
#define OBJECT_GONE	(1U << 30)
#define OBJECT_LIVE	(1U << 31)
/* Programs hold an IA as a small index, which must not be followed as a pointer. */
#define LOWEST_POINTER	0x10000

struct ia;
struct object;

TAILQ_HEAD(object_list, object);

/**
 * struct kind - what all objects of one type share
 * @size: of the structure, which starts with a &struct object
 * @type: for DAPLT_FREE
 * @dat_type: for dat_get_handle_type()
 * @invalid: the subtype of DAT_INVALID_HANDLE
 * @busy: the subtype of DAT_INVALID_STATE when another object uses this one
 * @release: optional; gives back what a dead, unreferenced object holds
 * @retired: released objects, oldest first
 * @retired_count: how many
 */
struct kind {
	size_t size;
	enum daplt_type type;
	DAT_HANDLE_TYPE dat_type;
	DAT_RETURN_SUBTYPE invalid;
	DAT_RETURN_SUBTYPE busy;
	void (*release)(struct object *object);
	struct object_list retired;
	size_t retired_count;
};

/**
 * struct object - the start of every object
 * @provider: for libdat2
 * @kind: never changes
 * @state: OBJECT_LIVE, or once released OBJECT_GONE; plus OBJECT_HELD for each
 *	reference, and for each attempt at one that has yet to be undone
 * @lock: guards what can change in the rest of the structure, even while it is retired
 * @handle: the module's
 * @fd: the IA's descriptor
 * @own_fd: a descriptor to close on release and in a forked child, or -1
 * @implicit: the consumer did not create it, and need not free it
 * @ia: the owner; an IA's is itself
 * @context: the consumer's
 * @link: in its IA's list, the list of IAs, or its kind's retired list
 */
struct object {
	const DAT_PROVIDER *provider;
	struct kind *kind;
	uint32_t state;
	struct lock lock;
	uint32_t handle;
	int fd;
	int own_fd;
	bool implicit;
	struct ia *ia;
	DAT_CONTEXT context;

	TAILQ_ENTRY(object) link;
};

void *object_new(struct kind *kind, struct ia *ia);
struct ia *object_new_ia(const DAT_PROVIDER *provider);
DAT_RETURN object_publish(struct object *object, DAT_HANDLE *handle);
bool object_kill(struct object *object);
void object_release(struct object *object);
DAT_RETURN object_free(struct object *object);
struct object *object_next(struct ia *ia, struct object *previous);
void *object_get_in(DAT_HANDLE handle, const struct kind *kind, const struct ia *ia);
__cold DAT_RETURN invalid_handle(const struct kind *kind);

/* Held from opening a descriptor until it is in own_fd, so that a child cannot miss it. */
extern struct lock fork_lock;

static inline bool object_live(const struct object *object)
{
	return __atomic_load_n(&object->state, __ATOMIC_ACQUIRE) & OBJECT_LIVE;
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

static inline bool is_kind(DAT_HANDLE handle, const struct kind *kind)
{
	return likely((uintptr_t)handle >= LOWEST_POINTER) &&
	       likely(((struct object *)handle)->kind == kind);
}

/* Returns a reference to a live object of this kind, or NULL. */
static inline void *object_get(DAT_HANDLE handle, const struct kind *kind)
{
	return is_kind(handle, kind) && object_hold(handle) ? handle : NULL;
}

static inline void object_put_held(void *variable)
{
	void *object;

	memcpy(&object, variable, sizeof(object));
	object_put(object);
}

/* Marks a variable whose reference is put at the end of its scope. */
#define __held __cleanup(object_put_held)

/* Moves the reference out of a __held variable. */
static inline void *object_take(void *variable)
{
	void *object;

	memcpy(&object, variable, sizeof(object));
	memset(variable, 0, sizeof(object));
	return object;
}

static inline uint32_t handle_of(const void *any)
{
	const struct object *object = any;

	return object ? object->handle : 0;
}

/*
 * The object, live or dead, that an event from @source's file names; NULL if
 * its memory has been reused since.
 */
static inline void *object_named(const struct object *source, uint64_t context, uint32_t handle)
{
	struct object *object = to_pointer(context);

	return likely(object->handle == handle && object->fd == source->fd) ? object : NULL;
}

/* Gives the module a command, and returns 0 or an errno. */
static inline int command(const struct object *object, unsigned long number, void *argument)
{
	return unlikely(ioctl(object->fd, number, argument)) ? errno : 0;
}

#pragma GCC visibility pop

#endif
