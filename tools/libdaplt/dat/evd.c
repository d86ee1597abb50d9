// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Event dispatchers and their settings. wait.c takes events from them. */
#include <stdlib.h>

#include "dat/cno.h"
#include "dat/connection.h"
#include "dat/ring.h"
#include "dat/wait.h"
#include "verbs/qp.h"

#define KNOWN_STREAMS (DAT_EVD_DEFAULT_FLAG | DAT_EVD_SOFTWARE_FLAG | DAT_IB_EVD_EXTENSION_FLAG)

/* While a thread waits on the EVD, its events are that thread's and not the CNO's. */
noinline void evd_show_state(struct evd *evd)
{
	enum daplt_ring_state state = DAPLT_RING_IDLE;

	if (!evd->has_waiter) {
		evd->reported &= !evd->queue.notified;
		evd->queue.notified = false;
		if (evd->queue.notifying)
			state = evd->reported ? DAPLT_RING_REPORTED : DAPLT_RING_READY;
	}
	WRITE_ONCE(evd->ring->state, state);
}

static void evd_notify(struct evd *evd)
{
	command(&evd->base, DAPLT_EVD_NOTIFY, &COMMAND(evd_notify, .evd = evd->base.handle));
}

static void evd_changed(struct event_queue *queue, bool wake)
{
	struct evd *evd = container_of(queue, struct evd, queue);

	wake |= queue->unsignalled;
	queue->unsignalled = false;
	evd_show(evd);
	if (wake && (evd->has_waiter || (evd->cno && evd->ring->state == DAPLT_RING_READY)))
		evd_notify(evd);
}

static void evd_stop(struct object *object)
{
	struct evd *evd = (struct evd *)object;

	qp_free_spare(object->ia->context);
	if (evd->cqs)
		cq_set_stop(evd->cqs);
}

static void evd_free_object(struct object *object)
{
	struct evd *evd = (struct evd *)object, *async = evd;
	struct cq_set *cqs;
	struct cno *cno;

	qp_free_spare(object->ia->context);
	mutex_lock(&object->lock);
	__atomic_compare_exchange_n(&object->ia->async, &async, NULL, false, __ATOMIC_RELAXED,
				    __ATOMIC_RELAXED);
	cno = object_take(&evd->cno);
	cqs = object_take(&evd->cqs);
	if (cqs)
		WRITE_ONCE(cqs->events, NULL);
	mutex_unlock(&object->lock);

	if (evd->ring)
		evd_drop_events(evd);
	if (object->handle)
		command_free(object, DAPLT_TYPE_EVD);
	cq_set_put(cqs);
	object_unuse(cno);
}

static void evd_release(struct object *object)
{
	struct evd *evd = (struct evd *)object;

	ring_unmap(evd->ring);
	private_data_put(evd->last_data);
	free(evd->queue.events);
}

struct kind evd_kind = {
	.size = sizeof(struct evd),
	.dat_type = DAT_HANDLE_TYPE_EVD,
	.invalid = DAT_INVALID_HANDLE1,
	.busy = DAT_INVALID_STATE_EVD_IN_USE,
	.stage = STAGE_EVDS,
	.stop = evd_stop,
	.free = evd_free_object,
	.release = evd_release,
};

/* Gives the module the settings, with @length and @cno. That also triggers the CNO. */
static int evd_tell_module(struct evd *evd, uint32_t length, const struct cno *cno)
{
	return command(&evd->base, DAPLT_EVD_MODIFY,
		       &COMMAND(evd_modify, .evd = evd->base.handle, .length = length,
				.cno = handle_of(cno),
				.flags = evd->disabled ? DAPLT_EVD_DISABLED : 0));
}

static int evd_init(struct evd *evd, DAT_COUNT length, DAT_EVD_FLAGS flags)
{
	struct daplt_evd_create request = COMMAND(evd_create, .context = to_u64(evd),
						  .length = length, .channel_fd = -1);
	int error;

	evd->flags = flags;
	evd->queue.changed = evd_changed;
	error = queue_resize(&evd->queue, length, 0);
	if (!error && flags & DAT_EVD_DTO_FLAG) {
		guard(&fork_lock);
		error = cq_set_create(evd->base.ia->context, &evd->base, &evd->queue, &evd->cqs);
	}
	if (error)
		return error;
	if (evd->cqs)
		request.channel_fd = evd->cqs->channel->fd;
	error = command(&evd->base, DAPLT_EVD_CREATE, &request);
	evd->base.handle = request.out_handle;
	return error ?: ring_map(&evd->base, request.out_offset, &evd->ring) ?:
	       evd->cno ? evd_tell_module(evd, length, evd->cno) : 0;
}

/* Under ia_guard(). Of the EVDs that ask for asynchronous events, only the first gets them. */
static DAT_RETURN evd_finish(struct evd *evd, DAT_COUNT length, DAT_EVD_FLAGS flags,
			     DAT_EVD_HANDLE *handle)
{
	struct ia *ia = evd->base.ia;
	DAT_RETURN result = ia_check(ia) ?: from_errno(evd_init(evd, length, flags));
	struct evd *none = NULL;

	if (result) {
		evd_free_object(&evd->base);
		return result;
	}
	if (flags & DAT_EVD_ASYNC_FLAG)
		__atomic_compare_exchange_n(&ia->async, &none, evd, false, __ATOMIC_RELEASE,
					    __ATOMIC_RELAXED);
	object_publish(&evd->base, handle);
	return DAT_SUCCESS;
}

DAT_RETURN evd_create_async(struct ia *ia, DAT_COUNT length)
{
	struct evd *evd __held = object_new(&evd_kind, ia);

	if (!evd)
		return from_errno(ENOMEM);
	evd->base.implicit = true;
	ia_guard(ia);
	return evd_finish(evd, length, DAT_EVD_ASYNC_FLAG, &ia->async_evd);
}

/* Under ia_guard(). The helper thread attends to this EVD, which drops its events. */
DAT_RETURN evd_use_sink(struct ia *ia, struct evd **sink)
{
	struct evd *evd __held = NULL;
	DAT_EVD_HANDLE handle;
	DAT_RETURN result;

	guard(&ia->sink_lock);
	if (!ia->sink) {
		evd = object_new(&evd_kind, ia);
		if (!evd)
			return from_errno(ENOMEM);
		evd->base.implicit = true;
		evd->queue.discards = true;
		result = evd_finish(evd, 1, DAT_EVD_DTO_FLAG, &handle);
		if (result)
			return result;
		ia->sink = evd;
	}
	*sink = object_use(ia->sink, &evd_kind, ia);
	return *sink ? DAT_SUCCESS : invalid_handle(&ia_kind);
}

DAT_RETURN evd_create(DAT_IA_HANDLE ia_handle, DAT_COUNT length, DAT_CNO_HANDLE cno_handle,
		      DAT_EVD_FLAGS flags, DAT_EVD_HANDLE *handle)
{
	struct ia *ia __held = object_get(ia_handle, &ia_kind);
	struct evd *evd __held = NULL;
	DAT_RETURN result;

	if (!ia)
		return invalid_handle(&ia_kind);
	result = check_range(ARGUMENT(2), "evd_min_qlen", length, 1, DAPLT_MAX_EVD_LENGTH);
	if (result)
		return result;
	if (!handle)
		return refuse_null(ARGUMENT(5), "evd_handle");

	ia_guard(ia);
	evd = object_new(&evd_kind, ia);
	if (!evd)
		return from_errno(ENOMEM);
	evd->cno = object_use(cno_handle, &cno_kind, ia);
	if (cno_handle && !evd->cno)
		return invalid_handle(&cno_kind);
	result = evd_finish(evd, length, flags & KNOWN_STREAMS, handle);
	if (!result)
		count(&ia->counters[DCNT_IA_EVD_CREATE], 1);
	return result;
}

/* Leaves the EVD's use of its CNO in @cno. */
static DAT_RETURN evd_end(struct evd *evd, struct cno **cno)
{
	bool killed;

	ia_guard(evd->base.ia);
	mutex_lock(&evd->base.lock);
	killed = !evd->base.users && object_kill(&evd->base);
	if (killed)
		*cno = object_take(&evd->cno);
	mutex_unlock(&evd->base.lock);
	if (!killed)
		return object_live(&evd->base) ? failure(DAT_INVALID_STATE, evd_kind.busy) :
						 invalid_handle(&evd_kind);
	evd_free_object(&evd->base);
	count(&evd->base.ia->counters[DCNT_IA_EVD_FREE], 1);
	return DAT_SUCCESS;
}

DAT_RETURN evd_free(DAT_EVD_HANDLE handle)
{
	struct evd *evd __held = object_get(handle, &evd_kind);
	struct cno *cno = NULL;
	DAT_RETURN result;

	if (!evd)
		return invalid_handle(&evd_kind);
	if (evd->base.implicit)
		return failure(DAT_INVALID_STATE, DAT_INVALID_STATE_EVD_ASYNC);
	result = evd_end(evd, &cno);
	cno_leave(cno);
	return result;
}

DAT_RETURN evd_query(DAT_EVD_HANDLE handle, DAT_EVD_PARAM_MASK mask, DAT_EVD_PARAM *param)
{
	struct evd *evd __locked = object_lock(handle, &evd_kind);

	if (!evd)
		return invalid_handle(&evd_kind);
	if (!param)
		return refuse_null(ARGUMENT(3), "param");
	*param = (DAT_EVD_PARAM) {
		.ia_handle = ia_public_handle(evd->base.ia),
		.evd_qlen = evd->queue.length,
		.evd_state = (evd->disabled ? DAT_EVD_STATE_DISABLED : DAT_EVD_STATE_ENABLED) |
			     (evd->unwaitable ? DAT_EVD_STATE_UNWAITABLE : DAT_EVD_STATE_WAITABLE),
		.cno_handle = evd->cno,
		.evd_flags = evd->flags,
	};
	return DAT_SUCCESS;
}

/* A reference to the EVD, whose queue has all the events that there are; or NULL. */
static struct evd *evd_get_current(DAT_EVD_HANDLE handle)
{
	struct evd *evd = object_get(handle, &evd_kind);

	if (evd)
		evd_check(evd);
	return evd;
}

/* Events that are already queued trigger the CNO. Success leaves the old one in @cno. */
static int evd_set_cno(struct evd *evd, struct cno **cno)
{
	struct cno *old = evd->cno;
	int error;

	if (!object_live(&evd->base))
		return ENOENT;
	evd->cno = *cno;
	if (!evd->has_waiter)
		queue_notify(&evd->queue);
	evd_show(evd);
	error = evd_tell_module(evd, evd->queue.length, evd->cno);
	if (error)
		evd->cno = old;
	else
		*cno = old;
	return error;
}

DAT_RETURN evd_modify_cno(DAT_EVD_HANDLE handle, DAT_CNO_HANDLE cno_handle)
{
	struct evd *evd __held = evd_get_current(handle);
	struct cno *cno;
	int error;

	if (!evd)
		return invalid_handle(&evd_kind);
	cno = object_use(cno_handle, &cno_kind, evd->base.ia);
	if (cno_handle && !cno)
		return invalid_handle(&cno_kind);
	mutex_lock(&evd->base.lock);
	error = evd_set_cno(evd, &cno);
	mutex_unlock(&evd->base.lock);
	if (error)
		object_unuse(cno);
	else
		cno_leave(cno);
	return from_errno(error);
}

static DAT_RETURN evd_set_disabled(DAT_EVD_HANDLE handle, bool disabled)
{
	struct evd *evd __held = evd_get_current(handle);
	struct cno *same;

	if (!evd)
		return invalid_handle(&evd_kind);
	guard(&evd->base.lock);
	evd->disabled = disabled;
	same = evd->cno;
	return from_errno(evd_set_cno(evd, &same));
}

DAT_RETURN evd_enable(DAT_EVD_HANDLE handle)
{
	return evd_set_disabled(handle, false);
}

DAT_RETURN evd_disable(DAT_EVD_HANDLE handle)
{
	return evd_set_disabled(handle, true);
}

/* A waiter must end even if the EVD is made waitable again before it runs. */
DAT_RETURN evd_set_unwaitable(DAT_EVD_HANDLE handle)
{
	struct evd *evd __locked = object_lock(handle, &evd_kind);

	if (!evd)
		return invalid_handle(&evd_kind);
	evd->unwaitable = true;
	evd->wait_ended = evd->has_waiter;
	if (evd->has_waiter)
		evd_notify(evd);
	return DAT_SUCCESS;
}

DAT_RETURN evd_clear_unwaitable(DAT_EVD_HANDLE handle)
{
	struct evd *evd __locked = object_lock(handle, &evd_kind);

	if (!evd)
		return invalid_handle(&evd_kind);
	evd->unwaitable = false;
	return DAT_SUCCESS;
}

/* The CQs are sized by their work queues, so they stay as they are. */
DAT_RETURN evd_resize(DAT_EVD_HANDLE handle, DAT_COUNT length)
{
	struct evd *evd __held = evd_get_current(handle);
	struct event_queue *queue;
	DAT_RETURN result;
	uint32_t old;
	int error;

	if (!evd)
		return invalid_handle(&evd_kind);
	result = check_range(ARGUMENT(2), "evd_min_qlen", length, 1, DAPLT_MAX_EVD_LENGTH);
	if (result)
		return result;
	guard(&evd->base.lock);
	if (!object_live(&evd->base))
		return invalid_handle(&evd_kind);
	queue = &evd->queue;
	old = queue->length;
	if (MAX(queue->count, evd->has_waiter ? evd->threshold : 0) > (uint32_t)length)
		return errno_result(EBADFD);
	error = queue_resize(queue, length, queue->depth) ?: evd_tell_module(evd, length, evd->cno);
	if (error)
		queue_resize(queue, old, queue->depth);
	return from_errno(error);
}

DAT_RETURN evd_post_se(DAT_EVD_HANDLE handle, const DAT_EVENT *event)
{
	struct evd *evd __held = object_get(handle, &evd_kind);
	int error;

	if (!evd)
		return invalid_handle(&evd_kind);
	if (!event || event->event_number != DAT_SOFTWARE_EVENT)
		return refuse(ARGUMENT(2), "event must be a DAT_SOFTWARE_EVENT");
	if (!(evd->flags & DAT_EVD_SOFTWARE_FLAG))
		return errno_result(ENOENT);
	/* It comes after the events that the module has already. */
	evd_take_ring(evd);
	guard(&evd->base.lock);
	if (evd->queue.count >= evd->queue.length)
		return failure(DAT_QUEUE_FULL, DAT_NO_SUBTYPE);
	error = evd_add_event(evd, &(struct event){
		.type = EVENT_SOFTWARE,
		.cookie = to_u64(event->event_data.software_event_data.pointer),
	});
	if (!error)
		evd_changed(&evd->queue, true);
	return from_errno(error);
}
