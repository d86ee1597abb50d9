// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Consumer notification objects. Each has a descriptor, so that a proxy agent's
 * thread can see a notification coming without taking it from anyone.
 */
#include <poll.h>
#include <unistd.h>

#include "dat/cno.h"
#include "dat/wait.h"

static void cno_free_object(struct object *object)
{
	if (object->handle)
		command_free(object, DAPLT_TYPE_CNO);
}

static void cno_abandon(struct object *object)
{
	struct cno *cno = (struct cno *)object;

	if (object->handle)
		close(cno->descriptor);
	object->handle = 0;
}

/* The agent's thread polls the descriptor until it has seen the CNO go. */
static void cno_release(struct object *object)
{
	uncancellable();
	guard(&fork_lock);
	cno_abandon(object);
}

struct kind cno_kind = {
	.size = sizeof(struct cno),
	.dat_type = DAT_HANDLE_TYPE_CNO,
	.invalid = DAT_INVALID_HANDLE_CNO,
	.busy = DAT_INVALID_STATE_CNO_IN_USE,
	.stage = STAGE_ZONES,
	.free = cno_free_object,
	.release = cno_release,
	.abandon = cno_abandon,
};

/* Whether @evd has events that the consumer has not been told of. If so, it now has been. */
static bool cno_report(const struct cno *cno, struct evd *evd)
{
	guard(&evd->base.lock);
	if (!object_live(&evd->base) || evd->cno != cno || evd->disabled ||
	    evd->ring->state != DAPLT_RING_READY)
		return false;
	evd->reported = true;
	evd_show(evd);
	return true;
}

/* The module also names an EVD whose signal or event turns out to be nothing for the consumer. */
static int cno_next_evd(struct cno *cno, DAT_TIMEOUT timeout, DAT_EVD_HANDLE *result)
{
	struct daplt_cno_wait request = COMMAND(cno_wait, .cno = cno->base.handle,
						.timeout_us = timeout_us(timeout));

	*result = DAT_HANDLE_NULL;
	for (;;) {
		struct evd *evd __held = NULL;
		int error = command(&cno->base, DAPLT_CNO_WAIT, &request);

		if (error || !request.out_evd)
			return error;
		evd = object_get_in(to_pointer(request.out_context), &evd_kind, cno->base.ia);
		error = evd ? evd_check(evd) : 0;
		if (evd && cno_report(cno, evd))
			*result = evd;
		if (*result || error)
			return *result ? 0 : error;
	}
}

/* An agent is called once, with no lock held. Entered with the CNO's lock; drops it. */
static void cno_unlock_and_call(struct cno *cno, DAT_EVD_HANDLE evd)
{
	DAT_OS_WAIT_PROXY_AGENT agent = cno->agent;

	cno->agent = DAT_OS_WAIT_PROXY_AGENT_NULL;
	mutex_unlock(&cno->base.lock);
	if (agent.proxy_agent_func)
		agent.proxy_agent_func(agent.instance_data, evd);
}

void cno_call_agent(struct cno *cno)
{
	mutex_lock(&cno->base.lock);
	cno_unlock_and_call(cno, DAT_HANDLE_NULL);
}

/* Runs for as long as the CNO has an agent, and holds a reference to it. */
static void *cno_run_agent(void *argument)
{
	struct cno *cno __held = argument;
	struct pollfd watch = { .fd = cno->descriptor, .events = POLLIN };
	DAT_EVD_HANDLE evd;

	mutex_lock(&cno->base.lock);
	while (cno->agent.proxy_agent_func && !(watch.revents & ~POLLIN)) {
		/* A thread in dat_cno_wait() gets the notification, and calls the agent itself. */
		bool leave_to_waiter = watch.revents && cno->waiters;

		if (watch.revents && !leave_to_waiter && !cno_next_evd(cno, 0, &evd)) {
			cno_unlock_and_call(cno, evd);
			watch.revents = 0;
		} else {
			mutex_unlock(&cno->base.lock);
			if (leave_to_waiter)
				poll(NULL, 0, 1);
			poll(&watch, 1, -1);
		}
		mutex_lock(&cno->base.lock);
	}
	cno->has_thread = false;
	mutex_unlock(&cno->base.lock);
	return NULL;
}

/* The caller holds the CNO's lock. */
static int cno_start_thread(struct cno *cno)
{
	pthread_t thread;
	int error;

	/* Another thread has just closed the IA, so there is nothing to watch. */
	if (!object_hold(&cno->base))
		return 0;
	error = thread_start(&thread, cno_run_agent, cno);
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
	guard(&cno->base.lock);
	if (agent.proxy_agent_func && !cno->has_thread)
		error = cno_start_thread(cno);
	if (!error)
		cno->agent = agent;
	return from_errno(error);
}

/* An EVD stops using @cno, which may be NULL. This may call its agent, so no lock is held. */
void cno_leave(struct cno *cno)
{
	if (!cno)
		return;
	mutex_lock(&cno->base.lock);
	if (--cno->base.users)
		mutex_unlock(&cno->base.lock);
	else
		cno_unlock_and_call(cno, DAT_HANDLE_NULL);
	object_put(cno);
}

static int cno_init(struct cno *cno)
{
	struct daplt_cno_create request = COMMAND(cno_create);
	int error;

	guard(&fork_lock);
	error = command(&cno->base, DAPLT_CNO_CREATE, &request);
	cno->descriptor = request.out_fd;
	cno->base.handle = request.out_handle;
	return error;
}

static DAT_RETURN cno_new(DAT_IA_HANDLE ia_handle, DAT_FD *fd, DAT_CNO_HANDLE *handle)
{
	struct ia *ia __held = object_get(ia_handle, &ia_kind);
	struct cno *cno __held = NULL;
	DAT_RETURN result;

	if (!ia)
		return invalid_handle(&ia_kind);
	if (!handle)
		return refuse_null((struct argument){ fd ? "cno_fd_create" : "cno_create", 3 },
				   "cno_handle");
	ia_guard(ia);
	cno = object_new(&cno_kind, ia);
	result = ia_check(ia) ?: from_errno(cno ? cno_init(cno) : ENOMEM);
	if (result)
		return result;
	cno->gave_fd = fd;
	if (fd)
		*fd = cno->descriptor;
	object_publish(&cno->base, handle);
	return DAT_SUCCESS;
}

DAT_RETURN cno_create(DAT_IA_HANDLE ia_handle, DAT_OS_WAIT_PROXY_AGENT agent,
		      DAT_CNO_HANDLE *handle)
{
	DAT_RETURN result = cno_new(ia_handle, NULL, handle);

	if (result)
		return result;
	result = cno_modify_agent(*handle, agent);
	if (result)
		cno_free(object_take(handle));
	return result;
}

DAT_RETURN cno_fd_create(DAT_IA_HANDLE ia_handle, DAT_FD *fd, DAT_CNO_HANDLE *handle)
{
	return fd ? cno_new(ia_handle, fd, handle) : refuse_null(ARGUMENT(2), "fd");
}

DAT_RETURN cno_query(DAT_CNO_HANDLE handle, DAT_CNO_PARAM_MASK mask, DAT_CNO_PARAM *param)
{
	struct cno *cno __held = object_get(handle, &cno_kind);

	if (!cno)
		return invalid_handle(&cno_kind);
	if (!param)
		return refuse_null(ARGUMENT(3), "param");
	*param = (DAT_CNO_PARAM) { .ia_handle = ia_public_handle(cno->base.ia) };
	guard(&cno->base.lock);
	if (cno->agent.proxy_agent_func) {
		param->proxy_type = DAT_PROXY_TYPE_AGENT;
		param->proxy.agent = cno->agent;
	} else if (cno->gave_fd) {
		param->proxy_type = DAT_PROXY_TYPE_FD;
		param->proxy.fd = cno->descriptor;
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
		return refuse_null(ARGUMENT(3), "evd_handle");
	mutex_lock(&cno->base.lock);
	cno->waiters++;
	mutex_unlock(&cno->base.lock);

	error = cno_next_evd(cno, timeout, evd);

	mutex_lock(&cno->base.lock);
	cno->waiters--;
	if (*evd)
		cno_unlock_and_call(cno, *evd);
	else
		mutex_unlock(&cno->base.lock);

	/* Without the error class, as from a dequeue. */
	if (error == ETIMEDOUT)
		return DAT_QUEUE_EMPTY;
	/* Closing the IA ends a wait as losing the last EVD does: with a null handle. */
	return object_live(&cno->base.ia->base) ? from_errno(error) : DAT_SUCCESS;
}

DAT_RETURN cno_trigger(DAT_CNO_HANDLE handle, DAT_EVD_HANDLE *evd)
{
	return evd ? cno_wait(handle, 0, evd) : refuse_null(ARGUMENT(2), "evd_handle");
}

DAT_RETURN cno_free(DAT_CNO_HANDLE handle)
{
	struct cno *cno __held = object_get(handle, &cno_kind);

	if (!cno)
		return invalid_handle(&cno_kind);
	guard(&cno->base.lock);
	if (cno->waiters || cno->base.users)
		return failure(DAT_INVALID_STATE, cno_kind.busy);
	if (!object_kill(&cno->base))
		return invalid_handle(&cno_kind);
	cno->agent = DAT_OS_WAIT_PROXY_AGENT_NULL;
	cno_free_object(&cno->base);
	return DAT_SUCCESS;
}
