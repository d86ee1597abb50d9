// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* What a contended lock does. None of this changes errno, or is a cancellation point. */
#include <errno.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/lock.h"

static void futex(uint32_t *word, int operation, uint32_t value)
{
	int saved = errno;

	syscall(SYS_futex, word, operation, value, NULL);
	errno = saved;
}

/* Sleeps if @word is @value. It may return early. */
void futex_wait(uint32_t *word, uint32_t value)
{
	futex(word, FUTEX_WAIT_PRIVATE, value);
}

void futex_wake(uint32_t *word, int threads)
{
	futex(word, FUTEX_WAKE_PRIVATE, threads);
}

void mutex_lock_contended(struct mutex *mutex)
{
	const uint32_t both = MUTEX_HELD | MUTEX_AWAITED;

	while (__atomic_exchange_n(&mutex->state, both, __ATOMIC_ACQUIRE) & MUTEX_HELD)
		futex_wait(&mutex->state, both);
}

/* Another thread may hold it by now. The one that wakes says again that it is awaited. */
void mutex_unlock_contended(struct mutex *mutex)
{
	__atomic_and_fetch(&mutex->state, ~MUTEX_AWAITED, __ATOMIC_RELAXED);
	futex_wake(&mutex->state, 1);
}
