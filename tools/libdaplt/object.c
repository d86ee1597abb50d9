// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The life of objects, and the calls that take a handle of any kind. */
#include <pthread.h>
#include <stdlib.h>
#include <sys/syscall.h>

#include "provider.h"

/* A freed handle stays invalid until this many more of its kind have been freed. */
#define QUARANTINE 256

struct lock fork_lock;
/* Guards every list of objects, and making an object live. */
static struct lock list_lock;
static struct object_list ias = TAILQ_HEAD_INITIALIZER(ias);

static struct object *take_retired(struct kind *kind)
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

static struct object_list *list_of(struct object *object)
{
	return object->kind == &ia_kind ? &ias : &object->ia->objects;
}

static void *allocate(struct kind *kind, const DAT_PROVIDER *provider, struct ia *ia)
{
	const size_t kept = offsetof(struct object, handle);
	struct object *object = take_retired(kind);

	if (!object) {
		size_t size = (kind->size + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;

		object = aligned_alloc(CACHE_LINE, size);
		if (!object)
			return NULL;
		*object = (struct object){ .kind = kind, .state = OBJECT_GONE };
	}

	guard(&object->lock);
	memset((char *)object + kept, 0, kind->size - kept);
	object->provider = provider;
	object->own_fd = -1;
	__atomic_add_fetch(&object->state, OBJECT_HELD - OBJECT_GONE, __ATOMIC_RELAXED);
	if (ia) {
		__atomic_add_fetch(&ia->base.state, OBJECT_HELD, __ATOMIC_RELAXED);
		object->ia = ia;
		object->fd = ia->base.fd;
	} else {
		object->ia = (struct ia *)object;
		TAILQ_INIT(&object->ia->objects);
	}

	guard(&list_lock);
	TAILQ_INSERT_TAIL(list_of(object), object, link);
	return object;
}

/* Returns a reference to a zeroed object that is not live yet, or NULL. The caller holds @ia. */
void *object_new(struct kind *kind, struct ia *ia)
{
	return allocate(kind, ia->base.provider, ia);
}

struct ia *object_new_ia(const DAT_PROVIDER *provider)
{
	return allocate(&ia_kind, provider, NULL);
}

/* Fails only if another thread has closed the IA, which frees the module's object. */
DAT_RETURN object_publish(struct object *object, DAT_HANDLE *handle)
{
	guard(&list_lock);
	if (object->kind != &ia_kind && !object_live(&object->ia->base))
		return invalid_handle(&ia_kind);
	__atomic_or_fetch(&object->state, OBJECT_LIVE, __ATOMIC_RELEASE);
	*handle = object;
	return DAT_SUCCESS;
}

/* The caller holds a reference. Returns whether it was this call that killed the object. */
bool object_kill(struct object *object)
{
	return __atomic_fetch_and(&object->state, ~OBJECT_LIVE, __ATOMIC_ACQ_REL) & OBJECT_LIVE;
}

/* The count has fallen to 0. With a stale handle in use it can do so again, in another thread. */
void object_release(struct object *object)
{
	struct kind *kind = object->kind;
	uint32_t unused = 0;
	struct ia *ia;

	if (!__atomic_compare_exchange_n(&object->state, &unused, OBJECT_GONE, false,
					 __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
		return;
	ia = object->ia;
	if (kind->release)
		kind->release(object);
	if (object->own_fd >= 0) {
		guard(&fork_lock);
		/* close() is a cancellation point, which would leave the lock held. */
		syscall(SYS_close, object->own_fd);
		object->own_fd = -1;
	}

	lock(&list_lock);
	TAILQ_REMOVE(list_of(object), object, link);
	if (!kind->retired_count++)
		TAILQ_INIT(&kind->retired);
	TAILQ_INSERT_TAIL(&kind->retired, object, link);
	unlock(&list_lock);

	if (kind != &ia_kind)
		object_put(ia);
}

/* Frees the module's object and kills this one. Of two threads, the module lets one succeed. */
DAT_RETURN object_free(struct object *object)
{
	struct daplt_free request = {
		.size = sizeof(request),
		.handle = object->handle,
		.type = object->kind->type,
	};
	int error = command(object, DAPLT_FREE, &request);

	if (error == EBUSY)
		return failure(DAT_INVALID_STATE, object->kind->busy);
	if (error)
		return from_errno(error);
	object_kill(object);
	return DAT_SUCCESS;
}

/* As object_hold(), but it never releases the object, which would need the lock on the lists. */
static bool hold_listed(struct object *object)
{
	uint32_t state = __atomic_load_n(&object->state, __ATOMIC_RELAXED);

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

	lock(&list_lock);
	next = previous ? TAILQ_NEXT(previous, link) : TAILQ_FIRST(&ia->objects);
	while (next && !hold_listed(next))
		next = TAILQ_NEXT(next, link);
	unlock(&list_lock);
	object_put(previous);
	return next;
}

/* As object_get(), but only if the object belongs to @ia. */
void *object_get_in(DAT_HANDLE handle, const struct kind *kind, const struct ia *ia)
{
	struct object *object __held = object_get(handle, kind);

	return object && object->ia == ia ? object_take(&object) : NULL;
}

DAT_RETURN invalid_handle(const struct kind *kind)
{
	return failure(DAT_INVALID_HANDLE, kind->invalid);
}

static void before_fork(void)
{
	lock(&fork_lock);
	lock(&list_lock);
}

static void after_fork(void)
{
	unlock(&list_lock);
	unlock(&fork_lock);
}

/* The extra reference keeps the object from being released: the child has none of its rings. */
static void abandon(struct object *object)
{
	object->state = (object->state & ~OBJECT_LIVE) + OBJECT_HELD;
	if (object->own_fd >= 0)
		close(object->own_fd);
}

static void after_fork_in_child(void)
{
	struct object *ia, *object;

	TAILQ_FOREACH(ia, &ias, link) {
		TAILQ_FOREACH(object, &ia->ia->objects, link)
			abandon(object);
		abandon(ia);
	}
	TAILQ_INIT(&ias);
	after_fork();
}

static void __attribute__((constructor)) watch_forks(void)
{
	pthread_atfork(before_fork, after_fork, after_fork_in_child);
}

/* libdat2 came here through the handle's first word, so it is an object of some kind. */
static struct object *get_any(DAT_HANDLE handle)
{
	return (uintptr_t)handle >= LOWEST_POINTER && object_hold(handle) ? handle : NULL;
}

DAT_RETURN set_consumer_context(DAT_HANDLE handle, DAT_CONTEXT context)
{
	struct object *object __held = get_any(handle);

	if (!object)
		return failure(DAT_INVALID_HANDLE, DAT_INVALID_HANDLE1);
	guard(&object->lock);
	object->context = context;
	return DAT_SUCCESS;
}

DAT_RETURN get_consumer_context(DAT_HANDLE handle, DAT_CONTEXT *context)
{
	struct object *object __held = get_any(handle);

	if (!object)
		return failure(DAT_INVALID_HANDLE, DAT_INVALID_HANDLE1);
	if (!context)
		return bad_argument(2);
	guard(&object->lock);
	*context = object->context;
	return DAT_SUCCESS;
}

DAT_RETURN get_handle_type(DAT_HANDLE handle, DAT_HANDLE_TYPE *type)
{
	struct object *object __held = get_any(handle);

	if (!object)
		return failure(DAT_INVALID_HANDLE, DAT_INVALID_HANDLE1);
	if (!type)
		return bad_argument(2);
	*type = object->kind->dat_type;
	return DAT_SUCCESS;
}
