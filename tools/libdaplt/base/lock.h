/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Locks and counts that last for a scope. docs/architecture.md gives the order of the locks. */
#ifndef DAPLT_BASE_LOCK_H
#define DAPLT_BASE_LOCK_H

#include <pthread.h>

#include "common/util.h"

#define SCOPE_NAME_AT(line)	scope_##line
#define SCOPE_NAME(line)	SCOPE_NAME_AT(line)

enum { MUTEX_FREE, MUTEX_HELD = 1 << 0, MUTEX_AWAITED = 1 << 1 };

/*
 * Free when zeroed. libc's takes 50 instructions to lock and unlock, and this one 4.
 * Unlike that one, it must not be freed until every mutex_unlock() has returned.
 */
struct mutex {
	uint32_t state;
};

__cold void futex_wait(uint32_t *word, uint32_t value);
__cold void futex_wake(uint32_t *word, int threads);
__cold void mutex_lock_contended(struct mutex *mutex);
noinline void mutex_unlock_contended(struct mutex *mutex);

static inline bool mutex_trylock(struct mutex *mutex)
{
	return !(__atomic_fetch_or(&mutex->state, MUTEX_HELD, __ATOMIC_ACQUIRE) & MUTEX_HELD);
}

static inline void mutex_lock(struct mutex *mutex)
{
	if (unlikely(!mutex_trylock(mutex)))
		mutex_lock_contended(mutex);
}

static inline void mutex_unlock(struct mutex *mutex)
{
	if (unlikely(__atomic_sub_fetch(&mutex->state, MUTEX_HELD, __ATOMIC_RELEASE)))
		mutex_unlock_contended(mutex);
}

static inline struct mutex *guard_enter(struct mutex *mutex)
{
	mutex_lock(mutex);
	return mutex;
}

static inline void guard_leave(struct mutex **mutex)
{
	mutex_unlock(*mutex);
}

/* Holds a mutex until the end of the scope. */
#define guard(lock) \
	struct mutex *SCOPE_NAME(__LINE__) __cleanup(guard_leave) = guard_enter(lock)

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
