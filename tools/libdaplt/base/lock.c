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
	while (__atomic_exchange_n(&mutex->state, MUTEX_CONTENDED, __ATOMIC_ACQUIRE) != MUTEX_FREE)
		futex_wait(&mutex->state, MUTEX_CONTENDED);
}

void mutex_unlock_contended(struct mutex *mutex)
{
	store_release(mutex->state, MUTEX_FREE);
	futex_wake(&mutex->state, 1);
}
