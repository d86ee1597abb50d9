// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The life of objects. */
#include <stdlib.h>

#include "base/object.h"

/* A freed handle stays invalid until this many more of its kind have been freed. */
#define QUARANTINE 256

struct mutex fork_lock;	/* see object.h */
/* Guards every list of objects. */
static struct mutex list_lock;
static struct object_list owners = TAILQ_HEAD_INITIALIZER(owners);

/* Zeroed memory that shares no cache line with what another thread may use. */
void *calloc_lines(size_t size)
{
	void *memory = aligned_alloc(CACHE_LINE, roundup(size, CACHE_LINE));

	return memory ? memset(memory, 0, size) : NULL;
}

static struct owner *owner_of(struct ia *ia)
{
	return (struct owner *)ia;
}

static bool object_is_owner(const struct object *object)
{
	return &owner_of(object->ia)->base == object;
}

static struct object_list *object_siblings(struct object *object)
{
	return object_is_owner(object) ? &owners : &owner_of(object->ia)->objects;
}

static struct object *object_take_retired(struct kind *kind)
{
	struct object *object;

	guard(&list_lock);
	if (kind->retired_count <= QUARANTINE)
		return NULL;
	object = TAILQ_FIRST(&kind->retired);
	TAILQ_REMOVE(&kind->retired, object, link);
	kind->retired_count--;
	return object;
}

static void *object_allocate(struct kind *kind, const DAT_PROVIDER *provider, struct ia *ia)
{
	const size_t kept = offsetof(struct object, handle);
	struct object *object = object_take_retired(kind);

	if (!object) {
		object = aligned_alloc(CACHE_LINE, roundup(kind->size, CACHE_LINE));
		if (!object)
			return NULL;
		*object = (struct object){ .kind = kind, .state = OBJECT_GONE };
	}

	guard(&object->lock);
	memset((char *)object + kept, 0, kind->size - kept);
	object->provider = provider;
	WRITE_ONCE(object->serial, object->serial + 1);
	__atomic_add_fetch(&object->state, OBJECT_HELD - OBJECT_GONE, __ATOMIC_RELAXED);
	if (ia) {
		object->ia = object_ref(&owner_of(ia)->base);
		object->fd = owner_of(ia)->base.fd;
	} else {
		object->ia = (struct ia *)object;
		object->fd = -1;
		TAILQ_INIT(&owner_of(object->ia)->objects);
	}

	guard(&list_lock);
	TAILQ_INSERT_TAIL(object_siblings(object), object, link);
	return object;
}

/* Returns a reference to a zeroed object that is not live yet, or NULL. The caller holds @ia. */
void *object_new(struct kind *kind, struct ia *ia)
{
	return object_allocate(kind, owner_of(ia)->base.provider, ia);
}

void *object_new_owner(struct kind *kind, const DAT_PROVIDER *provider)
{
	return object_allocate(kind, provider, NULL);
}

/* The caller keeps the IA from ending its objects meanwhile. */
void object_publish(struct object *object, DAT_HANDLE *handle)
{
	guard(&object->lock);
	object->live_type = object->kind->dat_type | LIVE_TYPE;
	__atomic_or_fetch(&object->state, OBJECT_LIVE, __ATOMIC_RELEASE);
	*handle = object;
}

/* The caller holds a reference, and the lock. Returns whether the object was live until now. */
bool object_kill(struct object *object)
{
	object->live_type = 0;
	return __atomic_fetch_and(&object->state, ~OBJECT_LIVE, __ATOMIC_ACQ_REL) & OBJECT_LIVE;
}

static DAT_RETURN object_kill_unused(struct object *object)
{
	guard(&object->lock);
	if (object->users)
		return failure(DAT_INVALID_STATE, object->kind->busy);
	return object_kill(object) ? DAT_SUCCESS : invalid_handle(object->kind);
}

/* The caller holds a reference. Of two threads, one succeeds. */
DAT_RETURN object_free(struct object *object)
{
	DAT_RETURN result = object_kill_unused(object);

	if (!result && object->kind->free)
		object->kind->free(object);
	return result;
}

/* The count has fallen to 0. With a stale handle in use it can do so again, in another thread. */
noinline void object_release(struct object *object)
{
	struct kind *kind = object->kind;
	uint32_t unused = 0;
	struct ia *ia;

	if (!__atomic_compare_exchange_n(&object->state, &unused, OBJECT_GONE, false,
					 __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
		return;
	ia = object_is_owner(object) ? NULL : object->ia;
	if (kind->release)
		kind->release(object);

	mutex_lock(&list_lock);
	TAILQ_REMOVE(object_siblings(object), object, link);
	if (!kind->retired_count++)
		TAILQ_INIT(&kind->retired);
	TAILQ_INSERT_TAIL(&kind->retired, object, link);
	mutex_unlock(&list_lock);
	object_put(ia);
}

/* As object_hold(), but it never releases the object, which would need the lock on the lists. */
static bool object_hold_listed(struct object *object)
{
	uint32_t state = READ_ONCE(object->state);

	while (state & OBJECT_LIVE)
		if (__atomic_compare_exchange_n(&object->state, &state, state + OBJECT_HELD, true,
						__ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
			return true;
	return false;
}

/*
 * Visits an IA's live objects, starting from NULL. Puts @previous, whose
 * reference has kept it on the list, and returns a reference to the next.
 */
struct object *object_next(struct ia *ia, struct object *previous)
{
	struct object *next;

	mutex_lock(&list_lock);
	next = previous ? TAILQ_NEXT(previous, link) : TAILQ_FIRST(&owner_of(ia)->objects);
	while (next && !object_hold_listed(next))
		next = TAILQ_NEXT(next, link);
	mutex_unlock(&list_lock);
	object_put(previous);
	return next;
}

/* As object_get(), but only if the object belongs to @ia. */
void *object_get_in(DAT_HANDLE handle, const struct kind *kind, const struct ia *ia)
{
	struct object *object __held = object_get(handle, kind);

	return object && object->ia == ia ? object_take(&object) : NULL;
}

/* The same, and it cannot be freed until object_unuse(). Both take the object's lock. */
void *object_use(DAT_HANDLE handle, const struct kind *kind, const struct ia *ia)
{
	struct object *object __locked = object_lock(handle, kind);

	if (!object || object->ia != ia)
		return NULL;
	object->users++;
	return object_ref(object);
}

/* Takes any kind of object, or NULL. */
void object_unuse(void *any)
{
	struct object *object __held = any;

	if (object) {
		guard(&object->lock);
		object->users--;
	}
}

DAT_RETURN invalid_handle(const struct kind *kind)
{
	return failure(DAT_INVALID_HANDLE, kind->invalid);
}

static void objects_before_fork(void)
{
	mutex_lock(&fork_lock);
	mutex_lock(&list_lock);
}

static void objects_after_fork(void)
{
	mutex_unlock(&list_lock);
	mutex_unlock(&fork_lock);
}

/* The extra reference keeps the object from being released: the child has none of its rings. */
static void object_abandon(struct object *object)
{
	object->state = (object->state & ~OBJECT_LIVE) + OBJECT_HELD;
	object->live_type = 0;
	object->lock.state = MUTEX_FREE;
	if (object->kind->abandon)
		object->kind->abandon(object);
}

static void objects_after_fork_in_child(void)
{
	struct object *owner, *object;

	TAILQ_FOREACH(owner, &owners, link) {
		TAILQ_FOREACH(object, &owner_of(owner->ia)->objects, link)
			object_abandon(object);
		object_abandon(owner);
	}
	TAILQ_INIT(&owners);
	objects_after_fork();
}

static void __attribute__((constructor)) objects_init(void)
{
	pthread_atfork(objects_before_fork, objects_after_fork, objects_after_fork_in_child);
}
