// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Preloaded into the stock tools, so that a suite can follow and pace them.
 *
 * They have four races that any provider can lose. The servers of dtest and
 * dtestx announce their address before they listen, so a quick client is
 * refused. An end disconnects as soon as it has the other's last message, which
 * can flush that send: rxe completes a receive before it acknowledges it, and
 * siw may report a send after the close. dtestcm's server fails if one
 * connection ends before another is established, and ib_cm handles the messages
 * of different connections in parallel. A thread of dapltest counts itself as
 * ended while it still uses memory that its parent, which polls that count,
 * then frees.
 *
 * A server therefore says when it listens, and each connect and disconnect
 * waits for a byte of standard input, or for its end. A disconnect also waits
 * for the other end's sends: see sends.c. And a thread's sleep lasts until the
 * threads that it started have ended.
 */
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
#include <dat2/udat.h>

#include "sends.h"

static void __attribute__((__constructor__)) print_by_lines(void)
{
	setvbuf(stdout, NULL, _IOLBF, 0);
}

DAT_RETURN dat_psp_create(DAT_IA_HANDLE ia, DAT_CONN_QUAL qualifier, DAT_EVD_HANDLE evd,
			  DAT_PSP_FLAGS flags, DAT_PSP_HANDLE *psp)
{
	typeof(dat_psp_create) *real = dlsym(RTLD_NEXT, __func__);
	DAT_RETURN result = real(ia, qualifier, evd, flags, psp);

	if (result == DAT_SUCCESS)
		puts("(listening)");
	return result;
}

DAT_RETURN dat_ep_connect(DAT_EP_HANDLE ep, DAT_IA_ADDRESS_PTR address, DAT_CONN_QUAL qualifier,
			  DAT_TIMEOUT timeout, DAT_COUNT size, const DAT_PVOID data, DAT_QOS qos,
			  DAT_CONNECT_FLAGS flags)
{
	typeof(dat_ep_connect) *real = dlsym(RTLD_NEXT, __func__);

	getchar();
	return real(ep, address, qualifier, timeout, size, data, qos, flags);
}

DAT_RETURN dat_ep_disconnect(DAT_EP_HANDLE ep, DAT_CLOSE_FLAGS flags)
{
	typeof(dat_ep_disconnect) *real = dlsym(RTLD_NEXT, __func__);

	getchar();
	await_peer_sends();
	return real(ep, flags);
}

struct child {
	void *(*routine)(void *arg);
	void *arg;
	int *siblings;
};

/* How many of the threads that this one started are running. It may outlive this one. */
static __thread int *children;

/* A provider's threads and sleeps are left alone. */
static bool is_in_program(const void *code)
{
	struct dl_find_object found;

	return !_dl_find_object((void *)code, &found) && !found.dlfo_link_map->l_prev;
}

static void end_child(void *arg)
{
	struct child *child = arg;

	__atomic_sub_fetch(child->siblings, 1, __ATOMIC_RELEASE);
	free(child);
}

static void *run_child(void *arg)
{
	struct child *child = arg;
	void *result;

	pthread_cleanup_push(end_child, child);
	result = child->routine(child->arg);
	pthread_cleanup_pop(1);
	return result;
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attr, void *(*routine)(void *arg),
		   void *arg)
{
	typeof(pthread_create) *real = dlsym(RTLD_NEXT, __func__);
	struct child *child;
	int error;

	if (!is_in_program(routine))
		return real(thread, attr, routine, arg);
	children = children ?: calloc(1, sizeof(*children));
	child = malloc(sizeof(*child));
	if (!children || !child)
		abort();
	*child = (struct child){ routine, arg, children };
	__atomic_add_fetch(children, 1, __ATOMIC_RELAXED);
	error = real(thread, attr, run_child, child);
	if (error)
		end_child(child);
	return error;
}

int nanosleep(const struct timespec *duration, struct timespec *left)
{
	typeof(nanosleep) *real = dlsym(RTLD_NEXT, __func__);

	if (children && is_in_program(__builtin_return_address(0)))
		while (__atomic_load_n(children, __ATOMIC_ACQUIRE))
			usleep(10000);
	return real(duration, left);
}

/* OFA's libdat2 can unload its provider while that still has a thread running in it. */
int dlclose(void *library)
{
	return 0;
}
