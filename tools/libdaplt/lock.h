/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * A mutex that needs no initialisation, so it can outlive the objects that
 * reuse its memory. Unlike pthread's, it costs a dequeue only a few instructions.
 */
#ifndef DAPLT_LOCK_H
#define DAPLT_LOCK_H

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "util.h"

enum lock_state { LOCK_FREE, LOCK_TAKEN, LOCK_CONTENDED };

struct lock {
	uint32_t state;
};

static inline struct lock *lock(struct lock *mutex)
{
	uint32_t seen = LOCK_FREE;

	if (likely(__atomic_compare_exchange_n(&mutex->state, &seen, LOCK_TAKEN, false,
					       __ATOMIC_ACQUIRE, __ATOMIC_RELAXED)))
		return mutex;
	while (__atomic_exchange_n(&mutex->state, LOCK_CONTENDED, __ATOMIC_ACQUIRE) != LOCK_FREE)
		syscall(SYS_futex, &mutex->state, FUTEX_WAIT_PRIVATE, LOCK_CONTENDED, NULL);
	return mutex;
}

static inline void unlock(struct lock *mutex)
{
	uint32_t seen = __atomic_exchange_n(&mutex->state, LOCK_FREE, __ATOMIC_RELEASE);

	if (unlikely(seen == LOCK_CONTENDED))
		syscall(SYS_futex, &mutex->state, FUTEX_WAKE_PRIVATE, 1);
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
