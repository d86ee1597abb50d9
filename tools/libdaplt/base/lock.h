/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Locks and counts that last for a scope. docs/architecture.md gives the order of the locks. */
#ifndef DAPLT_BASE_LOCK_H
#define DAPLT_BASE_LOCK_H

#include <pthread.h>

#include "common/util.h"

#define SCOPE_NAME_AT(line)	scope_##line
#define SCOPE_NAME(line)	SCOPE_NAME_AT(line)

static inline pthread_mutex_t *guard_enter(pthread_mutex_t *mutex)
{
	pthread_mutex_lock(mutex);
	return mutex;
}

static inline void guard_leave(pthread_mutex_t **mutex)
{
	pthread_mutex_unlock(*mutex);
}

/* Holds a mutex until the end of the scope. */
#define guard(mutex) \
	pthread_mutex_t *SCOPE_NAME(__LINE__) __cleanup(guard_leave) = guard_enter(mutex)

static inline int cancel_disable(void)
{
	int state;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
	return state;
}

static inline void cancel_restore(int *state)
{
	pthread_setcancelstate(*state, NULL);
}

/* libibverbs reads and writes descriptors, where a cancelled thread would leave our locks held. */
#define uncancellable() int SCOPE_NAME(__LINE__) __cleanup(cancel_restore) = cancel_disable()

struct refs {
	unsigned int count;
};

static inline void refs_get(struct refs *refs)
{
	__atomic_add_fetch(&refs->count, 1, __ATOMIC_RELAXED);
}

/* Returns whether that was the last. */
static inline bool refs_put(struct refs *refs)
{
	return !__atomic_sub_fetch(&refs->count, 1, __ATOMIC_ACQ_REL);
}

#endif
