// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Two threads that meet on a lock call futex(). The library's thread looks at an
 * EVD that has been left alone for 2 ms, which a slow guest does at random. So that
 * the watch need excuse nothing, that thread holds the turn from each return of its
 * epoll_wait() to the next call.
 */
#include <pthread.h>
#include <sys/epoll.h>

#include "harness.h"
#include "turns.h"

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
/* Not NULL in a thread that epoll_wait() has given the turn */
static pthread_key_t holder;

void turn_take(void)
{
	pthread_mutex_lock(&turn);
}

void turn_give(void)
{
	pthread_mutex_unlock(&turn);
}

static void give_at_exit(void *unused)
{
	turn_give();
}

static void __attribute__((__constructor__)) make_key(void)
{
	EXPECT_EQ(pthread_key_create(&holder, give_at_exit), 0);
}

int epoll_wait(int fd, struct epoll_event *events, int count, int timeout)
{
	int result;

	if (pthread_getspecific(holder))
		turn_give();
	result = epoll_pwait(fd, events, count, timeout, NULL);
	turn_take();
	pthread_setspecific(holder, &turn);
	return result;
}
