// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* What a lock does when another thread wants it too. */
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lock.h"

void lock_contended(struct lock *mutex)
{
	while (__atomic_exchange_n(&mutex->state, LOCK_CONTENDED, __ATOMIC_ACQUIRE) != LOCK_FREE)
		syscall(SYS_futex, &mutex->state, FUTEX_WAIT_PRIVATE, LOCK_CONTENDED, NULL);
}

/* The lock is still taken: unlock() has only lowered it from LOCK_CONTENDED. */
void unlock_contended(struct lock *mutex)
{
	__atomic_store_n(&mutex->state, LOCK_FREE, __ATOMIC_RELEASE);
	syscall(SYS_futex, &mutex->state, FUTEX_WAKE_PRIVATE, 1);
}
