// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Making and destroying QPs. state.c takes one through its connection.
 *
 * A context keeps the last QP that was freed without ever being offered to a peer, for the next
 * endpoint of the same kind. One that a peer knows would have to sit out its time-wait.
 */
#include <stdlib.h>

#include "verbs/extended.h"
#include "verbs/implied.h"
#include "verbs/keepalive.h"
#include "verbs/rxe_post.h"
#include "verbs/siw.h"
#include "verbs/srq.h"
#include "verbs/state.h"

static void qp_init_queue(struct qp *qp, struct work_queue *queue, struct slot *slots,
			  uint32_t depth, uint32_t segments, bool quiet)
{
	static const struct region none;

	queue->qp = qp;
	queue->owner = qp->owner;
	queue->region = &none;
	queue->slots = slots;
	queue->end = slots + depth;
	queue->next = slots;
	queue->oldest = slots;
	queue->depth = depth;
	queue->capacity = MAX(depth, 1U);
	queue->segments = segments;
	queue->ignored_flags = quiet ? 0 : DAT_COMPLETION_UNSIGNALLED_FLAG;
}

static struct qp *qp_alloc(const struct qp_attr *attr)
{
	uint32_t request_depth = attr->request_depth + keepalive_depth(attr->pd->context);
	uint32_t request_slots = request_depth + implied_room(attr->pd->context);
	size_t slot_count = (size_t)request_slots + attr->recv_depth + 1;
	size_t segment_count = (size_t)attr->recv_depth * attr->recv_segments;
	struct qp *qp = calloc(1, sizeof(*qp) + slot_count * sizeof(struct slot) +
			       segment_count * sizeof(*qp->segments));
	struct context *context = attr->pd->context;
	struct slot *slots;

	if (!qp)
		return NULL;
	slots = (struct slot *)(qp + 1);
	qp->segments = (struct ibv_sge *)(slots + slot_count);
	qp->context = context;
	qp->pd = pd_get(attr->pd);
	qp->owner = attr->owner;
	qp->serial = attr->owner->serial;
	qp->epoch = READ_ONCE(context->epoch);
	qp->max_message = attr->max_message;
	qp->reads_in = attr->reads_in;
	qp->reads_out = attr->reads_out;
	qp->datagram = attr->datagram;
	qp->soft = context->driver != DRIVER_ADAPTER;
	qp->soft_watermark = NO_WATERMARK;
	qp->hard_watermark = NO_WATERMARK;
	TAILQ_INIT(&qp->early);
	STAILQ_INIT(&qp->deferred);

	qp_init_queue(qp, &qp->sq, slots, request_depth, attr->request_segments,
		      attr->quiet_requests);
	qp->sq.end = slots + request_slots;
	qp_init_queue(qp, &qp->rq, qp->sq.end, attr->recv_depth,
		      attr->recv_segments, attr->quiet_receives);
	qp->sq.mode = QUEUE_REFUSE;
	qp->rq.mode = QUEUE_PARK;
	if (attr->solicited && context->limits.caps & CAP_SOLICITED)
		qp->rq.forced_flags = DAT_COMPLETION_UNSIGNALLED_FLAG;
	/* A read becomes one work request a segment where the device cannot scatter it. */
	if (attr->reads_out && (int)attr->request_segments > context->limits.attr.max_sge_rd)
		qp->sq.capacity = MIN(qp->sq.capacity * attr->request_segments,
				      context->limits.max_depth + keepalive_depth(context));
	if (attr->srq)
		qp->rq.capacity = 0;
	qp->send_entries = qp->sq.capacity + siw_own_requests(context) + rxe_own_requests(qp);
	return qp;
}

static uint32_t qp_request_completions(const struct qp *qp)
{
	return qp->send_entries + implied_room(qp->context);
}

static int qp_attach(struct qp *qp, const struct qp_attr *attr)
{
	bool solicited = qp->rq.forced_flags;
	int error;

	error = cq_attach(attr->request_cqs, qp_request_completions(qp), false, NULL, &qp->sq.cq);
	if (error)
		return error;
	if (!attr->srq)
		return cq_attach(attr->recv_cqs, qp->rq.capacity, solicited, NULL, &qp->rq.cq);

	refs_get(&attr->srq->refs);
	qp->srq = attr->srq;
	guard(&qp->srq->owner->lock);
	return cq_attach(attr->recv_cqs, 0, solicited, qp->srq, &qp->rq.cq);
}

static void qp_try_create(struct qp *qp, struct ibv_qp_init_attr *init)
{
	siw_begin_create(qp->context);
	do {
		qp->ibv = ibv_create_qp(qp->pd->ibv, init);
	} while (!qp->ibv && siw_reserve_offset(qp->context));
	siw_end_create(qp->context);
}

static int qp_create_verbs(struct qp *qp)
{
	struct ibv_qp_init_attr init = {
		.qp_context = qp,
		.send_cq = qp->sq.cq->ibv,
		.recv_cq = qp->rq.cq->ibv,
		.srq = qp->srq ? qp->srq->ibv : NULL,
		.cap.max_send_wr = qp->send_entries,
		.cap.max_recv_wr = qp->rq.capacity,
		.cap.max_send_sge = MAX(qp->sq.segments, 1),
		.cap.max_recv_sge = qp->srq ? 0 : MAX(qp->rq.segments, 1),
		.cap.max_inline_data = qp->context->options.max_inline,
		.qp_type = qp->datagram ? IBV_QPT_UD : IBV_QPT_RC,
	};
	struct ibv_qp_init_attr asked = init;

	if (!qp_create_extended(qp, &init))
		qp_try_create(qp, &init);
	/* No attribute gives a device's limit on inline data. */
	while (!qp->ibv && errno == EINVAL && asked.cap.max_inline_data) {
		asked.cap.max_inline_data = asked.cap.max_inline_data > DEFAULT_MAX_INLINE ?
					    DEFAULT_MAX_INLINE : 0;
		init = asked;
		qp_try_create(qp, &init);
	}
	if (!qp->ibv)
		return verbs_error(qp->context, "ibv_create_qp", errno);
	qp->number = qp->ibv->qp_num;
	qp->max_inline = MIN(init.cap.max_inline_data, asked.cap.max_inline_data);
	qp->implied.allowed = implied_room(qp->context) &&
			      init.cap.max_send_wr >= qp_request_completions(qp);
	return 0;
}

static struct qp *qp_swap_spare(struct context *context, struct qp *qp)
{
	return __atomic_exchange_n(&context->spare, qp, __ATOMIC_ACQ_REL);
}

static bool qp_can_adopt(const struct qp *qp, const struct qp_attr *attr, const struct qp *spare)
{
	return !attr->srq && !attr->datagram && spare->pd == qp->pd && spare->epoch == qp->epoch &&
	       spare->sq.cq->set == attr->request_cqs && spare->rq.cq->set == attr->recv_cqs &&
	       spare->send_entries == qp->send_entries && spare->rq.capacity == qp->rq.capacity &&
	       spare->sq.segments == qp->sq.segments && spare->rq.segments == qp->rq.segments &&
	       spare->rq.forced_flags == qp->rq.forced_flags;
}

/* Takes over the spare's verbs object and its room in the CQs, if they fit. The spare ends. */
static bool qp_adopt_spare(struct qp *qp, const struct qp_attr *attr)
{
	struct qp *spare = qp_swap_spare(qp->context, NULL);

	if (spare && qp_can_adopt(qp, attr, spare)) {
		guard(&qp->context->device->async_lock);
		qp->ibv = object_take(&spare->ibv);
		qp->ibv->qp_context = qp;
		qp->extended = spare->extended;
		qp->implied.allowed = spare->implied.allowed;
		qp->number = spare->number;
		qp->max_inline = spare->max_inline;
		qp->sq.cq = object_take(&spare->sq.cq);
		qp->rq.cq = object_take(&spare->rq.cq);
	}
	qp_free(spare);
	return qp->ibv;
}

/* A QP that can take receives. It has yet to show its counts in @usage. */
int qp_create(const struct qp_attr *attr, struct daplt_usage *usage, struct qp **result)
{
	struct qp *qp;
	int error;

	if (attr->datagram && !(attr->pd->context->limits.caps & CAP_DATAGRAM))
		return EOPNOTSUPP;
	qp = qp_alloc(attr);
	if (!qp)
		return ENOMEM;
	qp->sq.usage = &usage->requests;
	qp->rq.usage = &usage->receives;
	qp->sq.events = attr->request_cqs->events;
	qp->rq.events = attr->recv_cqs->events;
	error = qp_adopt_spare(qp, attr) ? 0 : qp_attach(qp, attr) ?: qp_create_verbs(qp);
	if (!error && qp->srq)
		error = srq_add_qp(qp);
	if (!error && qp->datagram)
		error = qp_open_datagram(qp);
	if (error) {
		qp_stop(qp);
		qp_free(qp);
		return error;
	}
	*result = qp;
	return 0;
}

/* For a QP that takes the place of another, which has nothing outstanding any more. */
void qp_show_usage(struct qp *qp, struct daplt_usage *usage)
{
	usage->capacity = qp->sq.depth + qp->rq.depth;
	usage->requests = (struct daplt_queue_usage){ qp->sq.posted, qp->sq.done };
	usage->receives = (struct daplt_queue_usage){ qp->rq.posted, qp->rq.done };
}

/* For a QP that has been stopped. Its slots stay, to flush later posts. */
void qp_destroy(struct qp *qp)
{
	struct siw_signals signals;

	if (!qp->ibv)
		return;
	if (qp->srq)
		srq_remove_qp(qp);
	siw_hide_signals(&signals, qp);
	verbs_destroyed(qp->context, "ibv_destroy_qp", ibv_destroy_qp(qp->ibv));
	siw_restore_signals(&signals);
	qp->ibv = NULL;
	qp_free_domain(qp);
	if (qp->empty_window)
		verbs_destroyed(qp->context, "ibv_dealloc_mw", ibv_dealloc_mw(qp->empty_window));
}

/* For a QP that has been stopped, or NULL. */
void qp_free(struct qp *qp)
{
	if (!qp)
		return;
	qp_destroy(qp);
	if (qp->sq.cq)
		cq_detach(qp->sq.cq, qp_request_completions(qp));
	if (qp->srq)
		mutex_lock(&qp->srq->owner->lock);
	if (qp->rq.cq)
		cq_detach(qp->rq.cq, qp->rq.capacity);
	if (qp->srq)
		mutex_unlock(&qp->srq->owner->lock);
	srq_put(qp->srq);
	pd_put(qp->pd);
	free(qp);
}

/* As qp_free(), for a QP whose number no peer has been told. Its EVDs and zone are still live. */
void qp_free_unused(struct qp *qp)
{
	if (qp && qp->ibv && !qp->prepared && !qp->srq)
		qp = qp_swap_spare(qp->context, qp);
	qp_free(qp);
}

/* Before an EVD or a zone goes, which the spare may hold. Without any EVD's lock. */
void qp_free_spare(struct context *context)
{
	qp_free(qp_swap_spare(context, NULL));
}
