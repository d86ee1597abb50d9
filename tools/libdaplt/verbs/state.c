// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * A QP's changes of state, which the module asks for. Under the endpoint's lock.
 *
 * A connected QP stays in RESET, with its receives parked, until it has a peer.
 * When it stops, whatever the device leaves outstanding is flushed from here: so
 * every post completes exactly once, on every driver.
 */
#include <time.h>
#include <unistd.h>

#include "verbs/async.h"
#include "verbs/complete.h"
#include "verbs/implied.h"
#include "verbs/plain.h"
#include "verbs/rxe.h"
#include "verbs/rxe_post.h"
#include "verbs/siw.h"
#include "verbs/srq.h"
#include "verbs/state.h"
#include "verbs/window.h"

/* How long a device may take to flush a QP. */
#define FLUSH_US	1000000

static int qp_modify(struct qp *qp, struct ibv_qp_attr *attr, int mask)
{
	return verbs_error(qp->context, "ibv_modify_qp",
			   ibv_modify_qp(qp->ibv, attr, IBV_QP_STATE | mask));
}

static int qp_enter_init(struct qp *qp, uint16_t pkey_index)
{
	struct ibv_qp_attr attr = {
		.qp_state = IBV_QPS_INIT,
		.port_num = qp->context->port,
		.pkey_index = pkey_index,
		.qkey = DATAGRAM_QKEY,
		.qp_access_flags = memory_access(qp->context, qp->reads_in ? REMOTE_RIGHTS :
									     REMOTE_WRITE),
	};
	int mask = IBV_QP_PORT | (qp->datagram ? IBV_QP_QKEY : IBV_QP_ACCESS_FLAGS);

	attr.qp_access_flags &= ~IBV_ACCESS_LOCAL_WRITE;
	return qp_modify(qp, &attr, mask | (qp->context->iwarp ? 0 : IBV_QP_PKEY_INDEX));
}

/* Takes the QP to INIT, once, and gives it its receives. Messages may arrive from now on. */
int qp_prepare(struct qp *qp, uint16_t pkey_index)
{
	struct work_queue *queue = &qp->rq;
	struct slot *slot;
	uint32_t left;
	int error;

	if (qp->stopped || qp->prepared)
		return qp->stopped ? EBADFD : 0;
	error = qp_enter_init(qp, pkey_index);
	if (error)
		return error;
	qp->prepared = true;
	refs_get(&qp->pd->active);

	cq_set_lock(queue->cq->set);
	queue->held = !qp->datagram;
	if (qp->srq)
		srq_join(qp);
	slot = queue->oldest;
	left = queue_outstanding(queue);
	cq_set_unlock(queue->cq->set, false);

	queue->mode = QUEUE_OPEN;
	for (; left && queue->mode == QUEUE_OPEN; left--, slot = slot_after(queue, slot))
		if (slot->state == SLOT_PARKED)
			qp_receive(qp, slot, slot_segments(qp, slot), slot->event.length);
	return 0;
}

/* Takes an IB or RoCE QP to RTS. An iWARP driver does that by itself. */
int qp_make_ready(struct qp *qp, const struct daplt_path *path, uint8_t reads_in, uint8_t reads_out)
{
	const struct ia_options *options = &qp->context->options;
	struct ibv_qp_attr attr = {
		.qp_state = IBV_QPS_RTR,
		.ah_attr = ah_attr_of(path),
		.path_mtu = path->path_mtu,
		.dest_qp_num = path->dest_qp_num,
		.rq_psn = path->rq_psn,
		.max_dest_rd_atomic = reads_in,
		.min_rnr_timer = options->rnr_timer,
		.sq_psn = path->sq_psn,
		.timeout = option_or(options->ack_timer, path->timeout),
		.retry_cnt = option_or(options->ack_retry, path->retry_cnt),
		.rnr_retry = option_or(options->rnr_retry, path->rnr_retry),
		.max_rd_atomic = reads_out,
	};
	int error;

	error = qp_prepare(qp, path->pkey_index) ?:
		qp_modify(qp, &attr, IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
			  IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER);
	attr.qp_state = IBV_QPS_RTS;
	return error ?: qp_modify(qp, &attr, IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT |
				  IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC);
}

/* A datagram QP needs nothing from a peer to go on. */
int qp_open_datagram(struct qp *qp)
{
	qp->sq.mode = QUEUE_OPEN;
	return qp_prepare(qp, qp->context->pkey_index) ?:
	       qp_modify(qp, &(struct ibv_qp_attr){ .qp_state = IBV_QPS_RTR }, 0) ?:
	       qp_modify(qp, &(struct ibv_qp_attr){ .qp_state = IBV_QPS_RTS }, IBV_QP_SQ_PSN);
}

/* ESTABLISHED has been queued: lets requests be posted, and receives be reported. */
void qp_open(struct qp *qp, const struct daplt_detail *detail, bool sends_first)
{
	struct work_queue *queue = &qp->rq;
	uint32_t before;

	if (qp->stopped)
		return;
	if (sends_first)
		siw_send_first_frame(qp);
	qp->open = true;
	qp->reads_in = detail->reads_in;
	qp->reads_out = detail->reads_out;
	qp->sq.mode = QUEUE_OPEN;
	qp_allow_plain(qp);

	cq_set_lock(queue->cq->set);
	before = queue->events->count;
	queue->held = false;
	queue_retire(queue);
	if (qp->srq)
		srq_report_early(qp);
	/* If one of them was solicited, its signal came too early. */
	if (queue->cq->solicited && queue->events->count != before)
		queue_notify(queue->events);
	cq_set_unlock(queue->cq->set, queue->events->count != before);

	if (READ_ONCE(qp->failed))
		qp_report(qp, DAPLT_REPORT_FAILED);
	qp_check_watermarks(qp, queue_outstanding(queue), NULL);
}

/* Stops taking requests, in the way of @mode. If this returns false, the module hears later. */
bool qp_drain(struct qp *qp, enum queue_mode mode)
{
	struct work_queue *queue = &qp->sq;
	uint32_t implied = qp_end_implied(qp);
	bool drained;

	if (queue->mode == QUEUE_OPEN || queue->mode == QUEUE_PARK)
		queue_set_mode(queue, mode);
	cq_set_lock(queue->cq->set);
	cq_poll(queue->cq);
	/* A peer that has disconnected may never answer the empty write; see implied.c. */
	drained = queue_outstanding(queue) <= (mode == QUEUE_PARK ? implied : 0);
	if (!drained && !queue->draining) {
		queue->draining = true;
		queue->drain_at = queue->posted;
		queue_await_previous(queue, queue->next);
	}
	cq_set_unlock(queue->cq->set, false);
	return drained;
}

/* Looks for a failure that has not been found yet. */
bool qp_has_failed(struct qp *qp)
{
	if (!qp->stopped) {
		queue_poll(&qp->sq);
		queue_poll(&qp->rq);
	}
	return READ_ONCE(qp->failed) || (!qp->stopped && rxe_has_failed(qp));
}

/* Whether the device has completed all of the work that it was given. */
static bool queue_is_idle(struct work_queue *queue)
{
	bool idle = true;
	struct slot *slot;

	cq_set_lock(queue->cq->set);
	cq_poll(queue->cq);
	slot = queue->oldest;
	for (uint32_t left = queue_outstanding(queue); left && idle; left--) {
		idle = !slot_is_posted(slot);
		slot = slot_after(queue, slot);
	}
	cq_set_unlock(queue->cq->set, false);
	return idle;
}

static bool qp_is_flushed(struct qp *qp)
{
	if (queue_outstanding(&qp->sq) && !queue_is_idle(&qp->sq))
		return false;
	if (!rxe_flushes_receives(qp->context))
		return true;
	if (!qp->srq)
		return !queue_outstanding(&qp->rq) || queue_is_idle(&qp->rq);
	/* The helper thread may be this one. An iWARP device need not raise the event. */
	async_take_events(qp->context);
	return READ_ONCE(qp->left_srq) || qp->context->iwarp;
}

/* On return the device no longer touches the QP's buffers. On iWARP this also ends the stream. */
static void qp_enter_error(struct qp *qp)
{
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_ERR };
	unsigned int waited_us = 0, pause_us = 10;
	struct siw_signals signals;
	int error;

	siw_hide_signals(&signals, qp);
	error = ibv_modify_qp(qp->ibv, &attr, IBV_QP_STATE);
	siw_restore_signals(&signals);
	/* A device that has been taken from the process touches nothing. */
	if (error == EIO || verbs_error(qp->context, "ibv_modify_qp", error) ||
	    siw_flushes_at_once(qp->context))
		return;
	for (; !qp_is_flushed(qp) && waited_us < FLUSH_US; waited_us += pause_us) {
		usleep(pause_us);
		pause_us = MIN(2 * pause_us, 10000U);
	}
	rxe_await_receiver(qp);
}

/* Reports what the device finished, and flushes the rest. */
static void queue_flush(struct work_queue *queue)
{
	struct qp *qp = queue->qp;
	struct slot *slot;
	uint32_t before;

	queue_set_mode(queue, QUEUE_FLUSH);
	if (!queue->cq || !(queue_outstanding(queue) || queue->cq->srq))
		return;
	cq_set_lock(queue->cq->set);
	before = queue->events->count;
	cq_poll(queue->cq);
	queue->held = false;
	queue->draining = false;
	slot = queue->oldest;
	for (uint32_t left = queue_outstanding(queue); left; left--) {
		if (slot->state != SLOT_DONE && !slot->event.status)
			slot->event.status = DAT_DTO_ERR_FLUSHED;
		slot->state = SLOT_DONE;
		slot = slot_after(queue, slot);
	}
	queue_retire(queue);
	if (queue->cq->srq && qp->prepared)
		srq_leave(qp);
	cq_set_unlock(queue->cq->set, queue->events->count != before);
}

/* Stops the QP and completes all of its work, without waiting for the network. */
void qp_stop(struct qp *qp)
{
	if (qp->stopped)
		return;
	WRITE_ONCE(qp->stopped, true);
	qp_end_implied(qp);
	rxe_drop_deferred(qp);
	if (qp->prepared) {
		if (rxe_stops_by_destroy(qp))
			qp_destroy(qp);
		else
			qp_enter_error(qp);
		refs_put(&qp->pd->active);
	}
	queue_flush(&qp->sq);
	queue_flush(&qp->rq);
	/* No completion can come any more, so this needs no lock. */
	qp->rq.held = false;
	windows_revoke(qp);
}

/* Whether a QP made for @attr can take over the receives of @qp, which has never connected. */
bool qp_receives_fit(const struct qp *qp, const struct qp_attr *attr)
{
	const struct work_queue *queue = &qp->rq;
	struct slot *slot;
	uint32_t left;

	guard(&queue->cq->set->owner->lock);
	slot = queue->oldest;
	left = queue_outstanding(queue);
	if (left && (!attr->pd || left > attr->recv_depth))
		return false;
	for (; left; left--, slot = slot_after(queue, slot))
		if (slot->event.length > attr->recv_segments)
			return false;
	return true;
}

/* In another PD their keys mean nothing, so there they fail at once. */
void qp_move_receives(struct qp *from, struct qp *to)
{
	struct work_queue *queue = &from->rq;
	struct slot *first, *slot;
	uint32_t count;

	cq_set_lock(queue->cq->set);
	first = queue->oldest;
	count = queue_outstanding(queue);
	for (slot = first; queue_outstanding(queue); slot = slot_after(queue, slot)) {
		slot->state = SLOT_FREE;
		queue->done++;
	}
	queue->oldest = slot;
	cq_set_unlock(queue->cq->set, false);

	for (slot = first; count; count--, slot = slot_after(queue, slot))
		qp_repost_receive(to, slot, slot_segments(from, slot),
				  from->pd != to->pd && slot->event.length);
}
