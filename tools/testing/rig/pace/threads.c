// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Preloaded into dapltest, whose threads count themselves as ended while they
 * still use memory that their parent, which polls that count, then frees. A
 * thread's sleep lasts until the threads that it started have ended.
 */
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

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
