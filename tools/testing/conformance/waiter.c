// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Threads that block in a wait, so that a case can see what ends it. */
#include <signal.h>

#include "conformance.h"

static bool is_done(struct waiter *waiter)
{
	return __atomic_load_n(&waiter->done, __ATOMIC_ACQUIRE);
}

static void *run_waiter(void *arg)
{
	struct waiter *waiter = arg;

	__atomic_store_n(&waiter->task, gettid(), __ATOMIC_RELEASE);
	if (waiter->threshold)
		waiter->result = dat_evd_wait(waiter->handle, DAT_TIMEOUT_INFINITE,
					      waiter->threshold, &waiter->event, &waiter->more);
	else
		waiter->result = dat_cno_wait(waiter->handle, DAT_TIMEOUT_INFINITE,
					      &waiter->notifier);
	__atomic_store_n(&waiter->done, true, __ATOMIC_RELEASE);
	return NULL;
}

void start_evd_waiter(struct waiter *waiter, DAT_EVD_HANDLE evd, DAT_COUNT threshold)
{
	/* @notifier starts as something that no call would store. */
	*waiter = (struct waiter){ .handle = evd, .threshold = threshold, .notifier = waiter };
	EXPECT_EQ(pthread_create(&waiter->thread, NULL, run_waiter, waiter), 0);
	EXPECT_SOON(is_done(waiter) || is_asleep(__atomic_load_n(&waiter->task, __ATOMIC_ACQUIRE)));
	if (is_done(waiter))
		FAIL("the wait did not block, but gave %s", return_name(waiter->result));
}

void start_cno_waiter(struct waiter *waiter, DAT_CNO_HANDLE cno)
{
	start_evd_waiter(waiter, cno, 0);
}

bool stays_blocked(struct waiter *waiter)
{
	usleep(quiet_us());
	return !is_done(waiter);
}

DAT_RETURN finish_waiter(struct waiter *waiter)
{
	EXPECT_SOON(is_done(waiter));
	EXPECT_EQ(pthread_join(waiter->thread, NULL), 0);
	return waiter->result;
}

static void note_signal(int signal)
{
}

void interrupt_waiter(struct waiter *waiter)
{
	struct sigaction action = { .sa_handler = note_signal };

	EXPECT_SYS(sigaction(SIGUSR1, &action, NULL));
	EXPECT_EQ(pthread_kill(waiter->thread, SIGUSR1), 0);
}
