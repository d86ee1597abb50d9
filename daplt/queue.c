// SPDX-License-Identifier: GPL-2.0
/*
 * Work queues: the record of what is outstanding.
 *
 * Every work request is signalled, and its completion marks its slot as done.
 * Slots retire in order, which restores the order that siw does not keep. When
 * a connection ends, the slots that are left are flushed from here, whatever
 * the device does about them: so every post completes exactly once. reap.h
 * has a short way for the usual completion.
 */
#include <linux/delay.h>

#include "post.h"
#include "reap.h"

/*
 * Makes @slot outstanding. Returns true if the caller is to post its @parts
 * work requests. With none, it completes as soon as it is the oldest.
 */
bool daplt_queue_commit(struct daplt_queue *queue, struct daplt_slot *slot, u8 parts)
{
	if (queue->mode == DAPLT_QUEUE_OPEN && parts) {
		slot->parts = parts;
		daplt_queue_publish(queue->qp, queue, slot,
				    parts > 1 || slot->held ? DAPLT_SLOT_POSTED : DAPLT_SLOT_PLAIN);
		return true;
	}

	if (queue->mode == DAPLT_QUEUE_FLUSH)
		slot->notice.event.status = DAPLT_STATUS_FLUSHED;
	slot->parts = 1;
	daplt_queue_publish(queue->qp, queue, slot,
			    queue->mode == DAPLT_QUEUE_PARK ? DAPLT_SLOT_POSTED : DAPLT_SLOT_DONE);
	mutex_lock(&queue->evd->reap_lock);
	daplt_queue_retire(queue);
	mutex_unlock(&queue->evd->reap_lock);
	return false;
}

static bool is_free(const struct daplt_slot *slot)
{
	return daplt_slot_state(slot) <= DAPLT_SLOT_FREE && !daplt_notice_pending(&slot->notice);
}

/* The slot for the next post, or an ERR_PTR(). It stays free until it is committed. */
struct daplt_slot *daplt_queue_claim(struct daplt_queue *queue, u16 flags)
{
	struct daplt_slot *slot = queue->next;

	if (flags & queue->refused_flags)
		return ERR_PTR(-EINVAL);
	if (queue->mode == DAPLT_QUEUE_REFUSE)
		return ERR_PTR(-EBADFD);
	if (!is_free(slot)) {
		daplt_evd_reap(queue->evd);
		if (!is_free(slot))
			return ERR_PTR(-ENOBUFS);
	}
	slot->flags = flags | queue->forced_flags;
	return slot;
}

/*
 * siw refuses posts for as long as it is changing the QP's state. Any other
 * refusal means that the QP has failed, since the post was checked. The slot
 * then stays outstanding, for the flush.
 */
static bool should_retry(struct daplt_queue *queue, int error, unsigned int tries)
{
	if (error == -ENOTCONN && tries < 2000 && !READ_ONCE(queue->qp->ending)) {
		usleep_range(tries < 100 ? 20 : 2000, tries < 100 ? 100 : 4000);
		return true;
	}
	daplt_queue_shut(queue, DAPLT_QUEUE_PARK);
	daplt_qp_tell(queue->qp, DAPLT_NEWS_FAILED);
	return false;
}

void daplt_queue_send_again(struct daplt_queue *queue, const struct ib_send_wr *wr, int error)
{
	unsigned int tries = 0;

	while (error && should_retry(queue, error, tries++))
		error = ib_post_send(queue->qp->ib, wr, NULL);
}

void daplt_queue_receive_again(struct daplt_queue *queue, const struct ib_recv_wr *wr, int error)
{
	unsigned int tries = 0;

	while (error && should_retry(queue, error, tries++))
		error = ib_post_recv(queue->qp->ib, wr, NULL);
}

static void settle(struct daplt_queue *queue, struct daplt_slot *slot)
{
	struct daplt_event *event = &slot->notice.event;

	if (queue->poisoned && !event->status)
		event->status = DAPLT_STATUS_FLUSHED;
	if (event->status) {
		event->length = 0;
		slot->flags = 0;
		queue->poisoned = queue == &queue->qp->sq;
	}
	if (slot->held) {
		if (event->status && event->type == DAPLT_EVENT_BIND)
			daplt_window_failed(slot->held);
		daplt_drop(slot->held);
		slot->held = NULL;
	}
	if (queue->silent)
		slot->flags = DAPLT_POST_SUPPRESS;
}

/* Reports the oldest posts, as far as they are done. */
void daplt_queue_retire(struct daplt_queue *queue)
{
	struct daplt_slot *slot;

	if (queue->held)
		return;
	while (daplt_slot_state(slot = queue->oldest) == DAPLT_SLOT_DONE) {
		settle(queue, slot);
		spin_lock_irq(&queue->evd->lock);
		daplt_retire_slot(queue->evd, queue, slot, DAPLT_SLOT_FREE);
		spin_unlock_irq(&queue->evd->lock);
	}
	if (queue->draining && (s32)(queue->retired - queue->drain_at) >= 0)
		daplt_qp_tell(queue->qp, DAPLT_NEWS_DRAINED);
}

static enum daplt_status translate_status(enum ib_wc_status status)
{
	switch (status) {
	case IB_WC_WR_FLUSH_ERR:
		return DAPLT_STATUS_FLUSHED;
	case IB_WC_LOC_LEN_ERR:
		return DAPLT_STATUS_LOCAL_LENGTH;
	case IB_WC_LOC_QP_OP_ERR:
		return DAPLT_STATUS_LOCAL_EP;
	case IB_WC_LOC_PROT_ERR:
	case IB_WC_LOC_ACCESS_ERR:
		return DAPLT_STATUS_LOCAL_PROTECTION;
	case IB_WC_BAD_RESP_ERR:
		return DAPLT_STATUS_BAD_RESPONSE;
	case IB_WC_REM_ACCESS_ERR:
		return DAPLT_STATUS_REMOTE_ACCESS;
	case IB_WC_REM_INV_REQ_ERR:
	case IB_WC_REM_OP_ERR:
		return DAPLT_STATUS_REMOTE_RESPONDER;
	case IB_WC_RNR_RETRY_EXC_ERR:
		return DAPLT_STATUS_RECEIVER_NOT_READY;
	case IB_WC_MW_BIND_ERR:
		return DAPLT_STATUS_BIND_FAILED;
	default:
		return DAPLT_STATUS_TRANSPORT;
	}
}

/* Only the status and the work request's ID mean anything in a failed completion. */
static void read_failure(struct daplt_qp *qp, const struct ib_wc *wc, struct daplt_event *event)
{
	enum ib_wc_status status = wc->status;
	bool flushed;

	if (qp->obj.ia->quirks & DAPLT_QUIRK_CLOSE_IS_FATAL && event->op != DAPLT_OP_RECV &&
	    status == IB_WC_LOC_QP_OP_ERR)
		status = IB_WC_WR_FLUSH_ERR;
	flushed = status == IB_WC_WR_FLUSH_ERR;
	/* The post was checked, so only freeing its LMR could have had the same effect. */
	if (qp->obj.ia->quirks & DAPLT_QUIRK_NO_LENGTH_ERROR && event->op == DAPLT_OP_RECV &&
	    (status == IB_WC_LOC_QP_OP_ERR || status == IB_WC_REM_INV_REQ_ERR))
		status = IB_WC_LOC_LEN_ERR;
	if (!event->status)
		event->status = translate_status(status);
	/* iWARP flushes on an orderly close too, and always follows that with a CM event. */
	if (flushed && daplt_is_iwarp(qp->obj.ia))
		return;
	/* A datagram that does not fit costs only its receive. */
	if (!flushed && event->op == DAPLT_OP_RECV && event->flags & DAPLT_EVENT_DATAGRAM)
		return;
	if (!flushed && qp->rq.held)
		daplt_qp_tell(qp, DAPLT_NEWS_TRAFFIC);
	daplt_qp_tell(qp, DAPLT_NEWS_FAILED);
}

static void read_extras(struct daplt_qp *qp, const struct ib_wc *wc, struct daplt_event *event)
{
	if (wc->wc_flags & IB_WC_WITH_IMM) {
		event->flags |= DAPLT_EVENT_IMMEDIATE;
		if (wc->opcode == IB_WC_RECV_RDMA_WITH_IMM)
			event->flags |= DAPLT_EVENT_WRITTEN;
		event->data = (__force u32)wc->ex.imm_data;
	} else {
		event->flags |= DAPLT_EVENT_INVALIDATED;
		event->data = wc->ex.invalidate_rkey;
		daplt_window_invalidated(qp->obj.ia, event->data);
	}
}

/* Finishes @event from @wc, and tells the endpoint what that means for it. */
void daplt_read_completion(struct daplt_qp *qp, const struct ib_wc *wc, struct daplt_event *event)
{
	if (wc->status != IB_WC_SUCCESS) {
		read_failure(qp, wc, event);
	} else if (event->op == DAPLT_OP_RECV) {
		event->length = wc->byte_len;
		if (wc->wc_flags & DAPLT_WC_EXTRAS)
			read_extras(qp, wc, event);
		if (qp->rq.held)
			daplt_qp_tell(qp, DAPLT_NEWS_TRAFFIC);
	}
}

static bool is_posted(const struct daplt_slot *slot)
{
	u8 state = daplt_slot_state(slot);

	return state == DAPLT_SLOT_POSTED || state == DAPLT_SLOT_PLAIN;
}

/* Takes any completion from a CQ that is not an SRQ's. */
void daplt_queue_complete(struct daplt_cq *cq, const struct ib_wc *wc)
{
	struct daplt_slot *slot = daplt_slot_of(wc);

	/* A driver that fails a request may flush it as well, even after the queue's own flush. */
	if (!slot || slot->queue->cq != cq || !is_posted(slot))
		return;
	daplt_read_completion(slot->queue->qp, wc, &slot->notice.event);
	if (slot->state == DAPLT_SLOT_PLAIN || !--slot->parts)
		WRITE_ONCE(slot->state, DAPLT_SLOT_DONE);
	daplt_queue_retire(slot->queue);
}

/* Returns whether what has been posted so far is done. If not, the QP will have news. */
bool daplt_queue_drain(struct daplt_queue *queue)
{
	struct daplt_evd *evd = queue->evd;
	bool drained;

	mutex_lock(&evd->reap_lock);
	if (!queue->draining && daplt_queue_outstanding(queue))
		daplt_cqs_reap(evd);
	if (!queue->draining && daplt_queue_outstanding(queue)) {
		queue->drain_at = queue->posted;
		queue->draining = true;
		WRITE_ONCE(evd->urgent, evd->urgent + 1);
		daplt_cqs_sweep(evd);
	}
	drained = !queue->draining || (s32)(queue->retired - queue->drain_at) >= 0;
	mutex_unlock(&evd->reap_lock);
	return drained;
}

/* Reports what the device finished, and flushes the rest. The QP has been stopped. */
void daplt_queue_close(struct daplt_queue *queue)
{
	struct daplt_evd *evd = queue->evd;
	struct daplt_slot *slot;
	u32 left;

	daplt_queue_shut(queue, DAPLT_QUEUE_FLUSH);
	mutex_lock(&evd->reap_lock);
	if (daplt_queue_outstanding(queue) || queue->cq->srq)
		daplt_cqs_reap(evd);
	if (queue->draining)
		WRITE_ONCE(evd->urgent, evd->urgent - 1);
	queue->draining = false;
	queue->held = false;

	slot = queue->oldest;
	for (left = daplt_queue_outstanding(queue); left; left--, slot = slot->next) {
		if (is_posted(slot) && !slot->notice.event.status)
			slot->notice.event.status = DAPLT_STATUS_FLUSHED;
		slot->state = DAPLT_SLOT_DONE;
	}
	daplt_queue_retire(queue);
	if (queue->cq->srq)
		daplt_srq_leave(queue->qp);
	mutex_unlock(&evd->reap_lock);
}

/* Whether any of its events is still waiting for room in the ring. */
bool daplt_queue_has_notices(const struct daplt_queue *queue)
{
	struct daplt_slot *slot = queue->next;
	u32 i;

	if (!READ_ONCE(queue->evd->waiting))
		return false;
	daplt_evd_reap(queue->evd);
	for (i = 0; i < queue->depth; i++, slot = slot->next)
		if (daplt_notice_pending(&slot->notice))
			return true;
	return false;
}

void daplt_queue_cancel_notices(struct daplt_queue *queue)
{
	struct daplt_slot *slot = queue->next;
	u32 i;

	for (i = 0; i < queue->depth; i++, slot = slot->next)
		if (daplt_notice_pending(&slot->notice))
			daplt_notice_cancel(&slot->notice);
}
