/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * A mutex that needs no initialisation, so it can outlive the objects that
 * reuse its memory. Unlike pthread's, it costs a dequeue only a few instructions.
 */
#ifndef DAPLT_LOCK_H
#define DAPLT_LOCK_H

#include "util.h"

enum lock_state { LOCK_FREE, LOCK_TAKEN, LOCK_CONTENDED };

struct lock {
	uint32_t state;
};

#pragma GCC visibility push(hidden)
__cold void lock_contended(struct lock *mutex);
__cold void unlock_contended(struct lock *mutex);
#pragma GCC visibility pop

static inline struct lock *lock(struct lock *mutex)
{
	uint32_t seen = LOCK_FREE;

	if (unlikely(!__atomic_compare_exchange_n(&mutex->state, &seen, LOCK_TAKEN, false,
						  __ATOMIC_ACQUIRE, __ATOMIC_RELAXED)))
		lock_contended(mutex);
	return mutex;
}

static inline void unlock(struct lock *mutex)
{
	if (unlikely(__atomic_sub_fetch(&mutex->state, LOCK_TAKEN, __ATOMIC_RELEASE)))
		unlock_contended(mutex);
}

static inline void unlock_guard(struct lock **mutex)
{
	unlock(*mutex);
}

#define GUARD_NAME_AT(line)	guard_##line
#define GUARD_NAME(line)	GUARD_NAME_AT(line)

/* Holds a lock until the end of the scope. */
#define guard(mutex) \
	struct lock *GUARD_NAME(__LINE__) __cleanup(unlock_guard) = lock(mutex)

#endif
