// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Consumer notification objects. Each has a descriptor, so that a proxy agent's
 * thread can see a notification coming without taking it from anyone.
 */
#include <poll.h>
#include <pthread.h>
#include <signal.h>

#include "provider.h"

/* The header's DAT_CNO_FIELD_ALL is a bit of its own, not the union of the others. */
#define KNOWN_FIELDS (DAT_CNO_FIELD_PROXY | DAT_CNO_FIELD_ALL)

struct kind cno_kind = {
	.size = sizeof(struct cno),
	.type = DAPLT_TYPE_CNO,
	.dat_type = DAT_HANDLE_TYPE_CNO,
	.invalid = DAT_INVALID_HANDLE_CNO,
	.busy = DAT_INVALID_STATE_CNO_IN_USE,
};

static int next_evd(struct cno *cno, DAT_TIMEOUT timeout, DAT_EVD_HANDLE *evd)
{
	struct daplt_cno_wait request = {
		.size = sizeof(request),
		.cno = cno->base.handle,
		.timeout_us = timeout_us(timeout),
	};
	int error = command(&cno->base, DAPLT_CNO_WAIT, &request);

	*evd = !error && request.out_evd ? to_pointer(request.out_context) : DAT_HANDLE_NULL;
	return error;
}

/* An agent is called once, with no lock held. Entered with the CNO's lock; drops it. */
static void unlock_and_call(struct cno *cno, DAT_EVD_HANDLE evd)
{
	DAT_OS_WAIT_PROXY_AGENT agent = cno->agent;

	cno->agent = DAT_OS_WAIT_PROXY_AGENT_NULL;
	unlock(&cno->base.lock);
	if (agent.proxy_agent_func)
		agent.proxy_agent_func(agent.instance_data, evd);
}

void cno_call_agent(struct cno *cno)
{
	lock(&cno->base.lock);
	unlock_and_call(cno, DAT_HANDLE_NULL);
}

/* Runs for as long as the CNO has an agent, and holds a reference to it. */
static void *agent_thread(void *argument)
{
	struct cno *cno __held = argument;
	struct pollfd watch = { .fd = cno->base.own_fd, .events = POLLIN };
	DAT_EVD_HANDLE evd;

	lock(&cno->base.lock);
	while (cno->agent.proxy_agent_func && !(watch.revents & ~POLLIN)) {
		/* A thread in dat_cno_wait() gets the notification, and calls the agent itself. */
		bool leave_to_waiter = watch.revents && cno->waiters;

		if (watch.revents && !leave_to_waiter && !next_evd(cno, 0, &evd)) {
			unlock_and_call(cno, evd);
			watch.revents = 0;
		} else {
			unlock(&cno->base.lock);
			if (leave_to_waiter)
				poll(NULL, 0, 1);
			poll(&watch, 1, -1);
		}
		lock(&cno->base.lock);
	}
	cno->has_thread = false;
	unlock(&cno->base.lock);
	return NULL;
}

/* The caller holds the CNO's lock. The thread takes none of the program's signals. */
static int start_thread(struct cno *cno)
{
	sigset_t all, old;
	pthread_t thread;
	int error;

	/* Another thread has just closed the IA, so there is nothing to watch. */
	if (!object_hold(&cno->base))
		return 0;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	error = pthread_create(&thread, NULL, agent_thread, cno);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	if (error) {
		object_put(cno);
		return error;
	}
	pthread_detach(thread);
	cno->has_thread = true;
	return 0;
}

DAT_RETURN cno_modify_agent(DAT_CNO_HANDLE handle, DAT_OS_WAIT_PROXY_AGENT agent)
{
	struct cno *cno __held = object_get(handle, &cno_kind);
	int error = 0;

	if (!cno)
		return invalid_handle(&cno_kind);
	if (!agent.proxy_agent_func && agent.instance_data)
		return bad_argument(2);
	guard(&cno->base.lock);
	if (agent.proxy_agent_func && !cno->has_thread)
		error = start_thread(cno);
	if (!error)
		cno->agent = agent;
	return from_errno(error);
}

/* These count the EVDs that feed a CNO, which may be NULL. */
void cno_attach(struct cno *cno)
{
	if (cno)
		__atomic_add_fetch(&cno->evds, 1, __ATOMIC_RELAXED);
}

void cno_detach(struct cno *cno)
{
	if (cno && !__atomic_sub_fetch(&cno->evds, 1, __ATOMIC_RELAXED))
		cno_call_agent(cno);
}

static DAT_RETURN create(DAT_IA_HANDLE ia_handle, DAT_FD *fd, DAT_CNO_HANDLE *handle)
{
	struct daplt_cno_create request = {
		.size = sizeof(request),
		.flags = DAPLT_CNO_DESCRIPTOR,
	};
	struct ia *ia __held = object_get(ia_handle, &ia_kind);
	struct cno *cno __held = NULL;
	int error;

	if (!ia)
		return invalid_handle(&ia_kind);
	if (!handle)
		return bad_argument(3);
	cno = object_new(&cno_kind, ia);
	if (!cno)
		return from_errno(ENOMEM);

	lock(&fork_lock);
	error = command(&cno->base, DAPLT_CNO_CREATE, &request);
	if (!error)
		cno->base.own_fd = request.out_fd;
	unlock(&fork_lock);
	if (error)
		return from_errno(error);
	cno->base.handle = request.out_handle;
	cno->gave_fd = fd;
	if (fd)
		*fd = request.out_fd;
	return object_publish(&cno->base, handle);
}

DAT_RETURN cno_create(DAT_IA_HANDLE ia_handle, DAT_OS_WAIT_PROXY_AGENT agent,
		      DAT_CNO_HANDLE *handle)
{
	DAT_RETURN result = create(ia_handle, NULL, handle);

	if (result)
		return result;
	result = cno_modify_agent(*handle, agent);
	if (result)
		cno_free(object_take(handle));
	return result;
}

DAT_RETURN cno_fd_create(DAT_IA_HANDLE ia_handle, DAT_FD *fd, DAT_CNO_HANDLE *handle)
{
	return fd ? create(ia_handle, fd, handle) : bad_argument(2);
}

DAT_RETURN cno_query(DAT_CNO_HANDLE handle, DAT_CNO_PARAM_MASK mask, DAT_CNO_PARAM *param)
{
	struct cno *cno __held = object_get(handle, &cno_kind);
	DAT_RETURN result = check_query(mask, KNOWN_FIELDS, param);

	if (!cno)
		return invalid_handle(&cno_kind);
	if (result)
		return result;
	*param = (DAT_CNO_PARAM) { .ia_handle = ia_public_handle(cno->base.ia) };
	guard(&cno->base.lock);
	if (cno->agent.proxy_agent_func) {
		param->proxy_type = DAT_PROXY_TYPE_AGENT;
		param->proxy.agent = cno->agent;
	} else if (cno->gave_fd) {
		param->proxy_type = DAT_PROXY_TYPE_FD;
		param->proxy.fd = cno->base.own_fd;
	}
	return DAT_SUCCESS;
}

DAT_RETURN cno_wait(DAT_CNO_HANDLE handle, DAT_TIMEOUT timeout, DAT_EVD_HANDLE *evd)
{
	struct cno *cno __held = object_get(handle, &cno_kind);
	int error;

	if (!cno)
		return invalid_handle(&cno_kind);
	if (!evd)
		return bad_argument(3);
	lock(&cno->base.lock);
	cno->waiters++;
	unlock(&cno->base.lock);

	error = next_evd(cno, timeout, evd);

	lock(&cno->base.lock);
	cno->waiters--;
	if (*evd)
		unlock_and_call(cno, *evd);
	else
		unlock(&cno->base.lock);

	/* Without the error class, as from a dequeue. */
	if (error == ETIMEDOUT)
		return DAT_QUEUE_EMPTY;
	/* Closing the IA ends a wait as losing the last EVD does: with a null handle. */
	return object_live(&cno->base.ia->base) ? from_errno(error) : DAT_SUCCESS;
}

DAT_RETURN cno_trigger(DAT_CNO_HANDLE handle, DAT_EVD_HANDLE *evd)
{
	DAT_RETURN result = cno_wait(handle, 0, evd);

	return result == bad_argument(3) ? bad_argument(2) : result;
}

DAT_RETURN cno_free(DAT_CNO_HANDLE handle)
{
	struct cno *cno __held = object_get(handle, &cno_kind);
	DAT_RETURN result;

	if (!cno)
		return invalid_handle(&cno_kind);
	guard(&cno->base.lock);
	if (cno->waiters)
		return failure(DAT_INVALID_STATE, cno_kind.busy);
	result = object_free(&cno->base);
	if (!result)
		cno->agent = DAT_OS_WAIT_PROXY_AGENT_NULL;
	return result;
}
