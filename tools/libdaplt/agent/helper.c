// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The process's one helper thread, which does for an IA whatever no thread of the
 * consumer's is there to do. It has no timer, and runs only while it has a watch.
 */
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "agent/helper.h"

struct helper {
	pthread_t thread;
	int epoll_fd;
	int stop_fd;
	unsigned int watches;
	struct watch *running;
	/* A thread waits for that one's handler to return. */
	uint32_t awaited;
	bool detached;
};

/* Guards the helper and each watch's place in it. No other lock is taken under it. */
static struct mutex helper_lock;
static struct helper *the_helper;

/* Starts a thread that takes none of the program's signals. Returns 0 or an errno. */
int thread_start(pthread_t *thread, void *(*run)(void *), void *argument)
{
	sigset_t all, old;
	int error;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	error = pthread_create(thread, NULL, run, argument);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	return error;
}

static void helper_free(struct helper *helper)
{
	close(helper->epoll_fd);
	close(helper->stop_fd);
	free(helper);
}

static void helper_dispatch(struct helper *helper, struct watch *watch)
{
	guard(&helper_lock);
	if (watch->helper != helper)
		return;
	helper->running = watch;
	mutex_unlock(&helper_lock);
	watch->handler(watch);
	mutex_lock(&helper_lock);
	helper->running = NULL;
	if (__atomic_exchange_n(&helper->awaited, false, __ATOMIC_RELAXED))
		futex_wake(&helper->awaited, INT_MAX);
}

static void *helper_run(void *argument)
{
	struct helper *helper = argument;
	struct epoll_event event = {};

	pthread_setname_np(pthread_self(), "daplt");
	while (!helper->detached) {
		/* Stopping and continuing the process interrupts this. */
		if (epoll_wait(helper->epoll_fd, &event, 1, -1) < 0 && errno == EINTR)
			continue;
		if (!event.data.ptr)
			return NULL;
		helper_dispatch(helper, event.data.ptr);
		event.data.ptr = NULL;
	}
	helper_free(helper);
	return NULL;
}

static int helper_watch(struct helper *helper, int fd, struct watch *watch)
{
	struct epoll_event event = { .events = EPOLLIN, .data.ptr = watch };

	if (!epoll_ctl(helper->epoll_fd, EPOLL_CTL_ADD, fd, &event))
		return 0;
	return errno == ENOSPC ? ENOMEM : errno;
}

/* Starts the thread with its first watch. */
static int helper_start(struct watch *watch)
{
	struct helper *helper = calloc(1, sizeof(*helper));
	int error;

	if (!helper)
		return ENOMEM;
	helper->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	helper->stop_fd = helper->epoll_fd < 0 ? -1 : eventfd(0, EFD_CLOEXEC);
	error = helper->stop_fd < 0 ? errno : helper_watch(helper, helper->stop_fd, NULL);
	if (!error)
		error = helper_watch(helper, watch->fd, watch) ?:
			thread_start(&helper->thread, helper_run, helper);
	if (error)
		helper_free(helper);
	else
		the_helper = helper;
	return error;
}

/* Returns 0 or an errno. */
int helper_add(struct watch *watch, int fd, void (*handler)(struct watch *watch))
{
	int error;

	guard(&helper_lock);
	watch->fd = fd;
	watch->handler = handler;
	error = the_helper ? helper_watch(the_helper, fd, watch) : helper_start(watch);
	if (error)
		return error;
	watch->helper = the_helper;
	the_helper->watches++;
	return 0;
}

/* Returns the helper, if this was its last watch and the caller is to end it. */
static struct helper *helper_unwatch(struct watch *watch)
{
	struct helper *helper;
	bool self;

	guard(&helper_lock);
	helper = watch->helper;
	if (!helper)
		return NULL;
	self = pthread_equal(helper->thread, pthread_self());
	epoll_ctl(helper->epoll_fd, EPOLL_CTL_DEL, watch->fd, NULL);
	watch->helper = NULL;
	while (!self && helper->running == watch) {
		WRITE_ONCE(helper->awaited, true);
		mutex_unlock(&helper_lock);
		futex_wait(&helper->awaited, true);
		mutex_lock(&helper_lock);
	}
	if (--helper->watches)
		return NULL;

	the_helper = NULL;
	if (!self)
		return helper;
	helper->detached = true;
	pthread_detach(helper->thread);
	return NULL;
}

/* On return the handler is not running, unless it is the caller. Hold none of its locks. */
void helper_remove(struct watch *watch)
{
	struct helper *helper = helper_unwatch(watch);

	if (!helper)
		return;
	eventfd_write(helper->stop_fd, 1);
	pthread_join(helper->thread, NULL);
	helper_free(helper);
}

static void helper_before_fork(void)
{
	mutex_lock(&helper_lock);
}

static void helper_after_fork(void)
{
	mutex_unlock(&helper_lock);
}

static void helper_after_fork_in_child(void)
{
	if (the_helper)
		helper_free(the_helper);
	the_helper = NULL;
	helper_after_fork();
}

static void __attribute__((constructor)) helper_init(void)
{
	pthread_atfork(helper_before_fork, helper_after_fork, helper_after_fork_in_child);
}
