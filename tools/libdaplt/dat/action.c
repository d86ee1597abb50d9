// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Between an IA's two halves: what the helper thread does for it, and what its device reports. */
#include "dat/action.h"
#include "dat/claim.h"
#include "dat/wait.h"
#include "verbs/async.h"
#include "verbs/port.h"

void ep_report(struct object *ep, uint32_t qp_num, enum daplt_report report)
{
	command(ep, DAPLT_EP_REPORT,
		&COMMAND(ep_report, .ep = ep->handle, .qp_num = qp_num, .report = report));
}

/* Many programs never look at this EVD, and a peer can cause an overflow at will. */
static bool ia_keeps_event(const struct event_queue *queue, enum async_event event)
{
	if (event == ASYNC_EVD_OVERFLOW)
		return queue->count < MAX(queue->length, QUEUE_MIN_LENGTH);
	return event == ASYNC_IA_LOST || queue->count < DAPLT_MAX_EVD_LENGTH;
}

/* Queues an asynchronous event. That EVD's lock is the only one that nests in another EVD's. */
void ia_raise(struct object *object, enum async_event event, struct event_queue *held)
{
	struct ia *ia = object->ia;
	struct evd *evd = load_acquire(ia->async);

	if (!evd)
		return;
	if (held != &evd->queue)
		mutex_lock(&evd->base.lock);
	if (READ_ONCE(ia->async) == evd && ia_keeps_event(&evd->queue, event) &&
	    !from_errno(queue_make_room(&evd->queue))) {
		queue_push(&evd->queue, &(struct event){
			.type = EVENT_ASYNC,
			.status = event,
			.object = object,
			.serial = object->serial,
		}, false);
		evd->queue.changed(&evd->queue, true);
	}
	if (held != &evd->queue)
		mutex_unlock(&evd->base.lock);
}

static void ia_synchronize(struct object *ia)
{
	command(ia, DAPLT_QP_RECLAIM, &COMMAND(qp_reclaim));
}

const struct context_ops ia_context_ops = {
	.report = ep_report,
	.raise = ia_raise,
	.synchronize = ia_synchronize,
};

static void ia_check_evd(struct ia *ia, uint64_t context)
{
	struct evd *evd __held = object_get_in(to_pointer(context), &evd_kind, ia);

	if (!evd)
		return;
	from_errno(evd_check(evd));
	/* The signal may have gone to a waiter that has left since, and not to the CNO. */
	guard(&evd->base.lock);
	if (object_live(&evd->base) && !evd->has_waiter)
		evd->queue.changed(&evd->queue, true);
}

/* One action at a time, so that IAs take turns. */
static void ia_take_action(struct watch *watch)
{
	struct ia *ia = container_of(watch, struct ia, agent_watch);
	struct daplt_ia_action action = COMMAND(ia_action);

	if (command(&ia->base, DAPLT_IA_ACTION, &action))
		return;
	if (action.out_type == DAPLT_ACTION_CHECK_EVD)
		ia_check_evd(ia, action.out_context);
	else if (action.out_type == DAPLT_ACTION_DEVICE_GONE)
		ia_stop(ia);
	else if (action.out_type == DAPLT_ACTION_DESTROY_QP)
		claim_returned(ia, action.out_handle);
}

static void ia_take_async_events(struct watch *watch)
{
	if (!async_take_events(container_of(watch, struct ia, verbs_watch)->context))
		helper_remove(watch);
}

static void ia_take_link_events(struct watch *watch)
{
	port_take_link_events(container_of(watch, struct ia, link_watch)->context->device);
}

/* Takes the reference that ia_finish_close() puts, even if it fails. */
int ia_watch(struct ia *ia)
{
	int link_fd = ia->context->link_fd;

	object_ref(&ia->base);
	return helper_add(&ia->verbs_watch, ia->context->async_fd, ia_take_async_events) ?:
	       (link_fd < 0 ? 0 : helper_add(&ia->link_watch, link_fd, ia_take_link_events)) ?:
	       helper_add(&ia->agent_watch, ia->base.fd, ia_take_action);
}
