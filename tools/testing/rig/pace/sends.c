// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Preloaded into two stock tools: a disconnect waits until the other end has
 * collected its sends' completions, which an abrupt one could otherwise flush.
 *
 * From its first signalled send, a program listens on $PACE_SELF, and closes
 * each connection once it has no such send left to collect. $PACE_PEER is the
 * other end. Both are ADDRESS:PORT, since the ends may be on two guests.
 * Completions reach the program unchanged, so a send that fails still does.
 */
#include <arpa/inet.h>
#include <dlfcn.h>
#include <err.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <unistd.h>
#include <dat2/udat.h>

/* OFA's completions do not say their operation, so a send is known by its EVD and cookie. */
struct send {
	LIST_ENTRY(send) link;
	DAT_EVD_HANDLE evd;
	DAT_UINT64 cookie;
};

/* A send is listed before its post, so before the peer can see it. @lock guards the list. */
static LIST_HEAD(, send) uncollected;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t collected = PTHREAD_COND_INITIALIZER;
static int listener;

static int open_socket(const char *variable, struct sockaddr_in *address)
{
	char host[INET_ADDRSTRLEN];
	unsigned short port;
	int fd;

	if (sscanf(getenv(variable) ?: "", "%15[0-9.]:%hu", host, &port) != 2)
		errx(1, "%s is not ADDRESS:PORT", variable);
	*address = (struct sockaddr_in){ AF_INET, htons(port), { inet_addr(host) } };
	fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	if (fd < 0)
		err(1, "%s", variable);
	return fd;
}

static void *answer(void *unused)
{
	for (;;) {
		int fd = TEMP_FAILURE_RETRY(accept(listener, NULL, NULL));

		if (fd < 0)
			err(1, "PACE_SELF");
		pthread_mutex_lock(&lock);
		while (!LIST_EMPTY(&uncollected))
			pthread_cond_wait(&collected, &lock);
		pthread_mutex_unlock(&lock);
		close(fd);
	}
}

static void start_answering(void)
{
	struct sockaddr_in address;
	pthread_t thread;

	listener = open_socket("PACE_SELF", &address);
	if (setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) ||
	    bind(listener, (struct sockaddr *)&address, sizeof(address)) ||
	    listen(listener, SOMAXCONN))
		err(1, "PACE_SELF");
	errno = pthread_create(&thread, NULL, answer, NULL);
	if (errno)
		err(1, "pthread_create");
}

DAT_RETURN dat_ep_disconnect(DAT_EP_HANDLE ep, DAT_CLOSE_FLAGS flags)
{
	typeof(dat_ep_disconnect) *real = dlsym(RTLD_NEXT, __func__);
	struct sockaddr_in address;
	int fd = open_socket("PACE_PEER", &address);
	char byte;

	/* A peer that refuses has sent nothing, or has exited; one that resets has exited. */
	if ((connect(fd, (struct sockaddr *)&address, sizeof(address)) ||
	     TEMP_FAILURE_RETRY(read(fd, &byte, 1))) &&
	    errno != ECONNREFUSED && errno != ECONNRESET)
		err(1, "PACE_PEER");
	close(fd);
	return real(ep, flags);
}

static void remember(DAT_EVD_HANDLE evd, DAT_DTO_COOKIE cookie)
{
	struct send *send = malloc(sizeof(*send));

	if (!send)
		abort();
	*send = (struct send){ .evd = evd, .cookie = cookie.as_64 };
	pthread_mutex_lock(&lock);
	LIST_INSERT_HEAD(&uncollected, send, link);
	pthread_mutex_unlock(&lock);
}

static void forget(DAT_EVD_HANDLE evd, DAT_DTO_COOKIE cookie)
{
	struct send *send;

	pthread_mutex_lock(&lock);
	LIST_FOREACH(send, &uncollected, link) {
		if (send->evd == evd && send->cookie == cookie.as_64) {
			LIST_REMOVE(send, link);
			free(send);
			pthread_cond_signal(&collected);
			break;
		}
	}
	pthread_mutex_unlock(&lock);
}

DAT_RETURN dat_ep_post_send(DAT_EP_HANDLE ep, DAT_COUNT count, DAT_LMR_TRIPLET *segments,
			    DAT_DTO_COOKIE cookie, DAT_COMPLETION_FLAGS flags)
{
	typeof(dat_ep_post_send) *real = dlsym(RTLD_NEXT, __func__);
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	DAT_EP_PARAM param;
	DAT_RETURN result;

	if (flags & DAT_COMPLETION_SUPPRESS_FLAG ||
	    dat_ep_query(ep, DAT_EP_FIELD_REQUEST_EVD_HANDLE, &param) != DAT_SUCCESS)
		return real(ep, count, segments, cookie, flags);
	pthread_once(&once, start_answering);
	remember(param.request_evd_handle, cookie);
	result = real(ep, count, segments, cookie, flags);
	if (result != DAT_SUCCESS)
		forget(param.request_evd_handle, cookie);
	return result;
}

static DAT_RETURN collect(DAT_RETURN result, DAT_EVD_HANDLE evd, const DAT_EVENT *event)
{
	if (result == DAT_SUCCESS && event->event_number == DAT_DTO_COMPLETION_EVENT)
		forget(evd, event->event_data.dto_completion_event_data.user_cookie);
	return result;
}

DAT_RETURN dat_evd_wait(DAT_EVD_HANDLE evd, DAT_TIMEOUT timeout, DAT_COUNT threshold,
			DAT_EVENT *event, DAT_COUNT *more)
{
	typeof(dat_evd_wait) *real = dlsym(RTLD_NEXT, __func__);

	return collect(real(evd, timeout, threshold, event, more), evd, event);
}

DAT_RETURN dat_evd_dequeue(DAT_EVD_HANDLE evd, DAT_EVENT *event)
{
	typeof(dat_evd_dequeue) *real = dlsym(RTLD_NEXT, __func__);

	return collect(real(evd, event), evd, event);
}
