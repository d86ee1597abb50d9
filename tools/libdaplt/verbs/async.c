// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The device's asynchronous events. Destroying an object waits until its events
 * have been acknowledged, so only a QP that changes its owner needs a lock. The
 * module hears of the device's own failure.
 */
#include "verbs/async.h"
#include "verbs/complete.h"
#include "verbs/port.h"
#include "verbs/siw.h"
#include "verbs/srq.h"

static void async_qp_failed(struct qp *qp, enum ibv_event_type type)
{
	__atomic_add_fetch(&qp->context->epoch, 1, __ATOMIC_RELAXED);
	if (READ_ONCE(qp->stopped) || siw_event_means_close(qp->context, type))
		return;
	/* With an SRQ, the end of the connection raises the endpoint's one event. */
	if (!qp->srq && !READ_ONCE(qp->failed))
		qp->context->ops->raise(qp->owner, ASYNC_EP_ERROR, NULL);
	qp_fail(qp);
}

/* Returns what to raise once the event has been acknowledged, since a CQ goes under its lock. */
static struct object *async_handle(struct device *device, const struct ibv_async_event *event)
{
	struct srq *srq;
	struct qp *qp;
	struct cq *cq;

	guard(&device->async_lock);
	switch (event->event_type) {
	case IBV_EVENT_COMM_EST:
		qp_note_traffic(event->element.qp->qp_context);
		break;
	case IBV_EVENT_QP_FATAL:
	case IBV_EVENT_QP_REQ_ERR:
	case IBV_EVENT_QP_ACCESS_ERR:
		async_qp_failed(event->element.qp->qp_context, event->event_type);
		break;
	case IBV_EVENT_QP_LAST_WQE_REACHED:
		qp = event->element.qp->qp_context;
		WRITE_ONCE(qp->left_srq, true);
		break;
	case IBV_EVENT_SRQ_ERR:
		srq = event->element.srq->srq_context;
		WRITE_ONCE(srq->failed, true);
		srq->pd->context->ops->raise(srq->owner, ASYNC_SRQ_ERROR, NULL);
		break;
	case IBV_EVENT_CQ_ERR:
		cq = event->element.cq->cq_context;
		return cq->set->owner;
	case IBV_EVENT_PORT_ACTIVE:
	case IBV_EVENT_PORT_ERR:
		port_take_event(device, event);
		break;
	default:
		break;
	}
	return NULL;
}

/*
 * Without any EVD's lock. It takes those of every IA on the device. Returns false if that has
 * been taken from the process.
 */
bool async_take_events(struct context *context)
{
	struct ibv_async_event event;

	while (!ibv_get_async_event(context->ibv, &event)) {
		struct object *failed_evd = async_handle(context->device, &event);

		ibv_ack_async_event(&event);
		if (failed_evd)
			context->ops->raise(failed_evd, ASYNC_EVD_ERROR, NULL);
	}
	return errno == EAGAIN;
}
