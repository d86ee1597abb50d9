// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The way of a completion from its CQ to its EVD's queue. It marks its slot as done, and
 * any implied ones before that. Slots retire in order, which siw does not keep by itself.
 *
 * Most completions are plain: the success of a queue's oldest post, which nothing else
 * waits for. A dequeue takes such a one straight from its CQ, past the EVD's queue.
 */
#include "verbs/complete.h"
#include "verbs/keepalive.h"
#include "verbs/rxe.h"
#include "verbs/rxe_post.h"
#include "verbs/siw.h"
#include "verbs/srq.h"
#include "verbs/window.h"

static void qp_report_failure(struct qp *qp, enum daplt_report report)
{
	if (!READ_ONCE(qp->stopped) && !__atomic_exchange_n(&qp->failed, true, __ATOMIC_SEQ_CST))
		qp_report(qp, report);
}

__cold void qp_fail(struct qp *qp)
{
	qp_report_failure(qp, DAPLT_REPORT_FAILED);
}

__cold void qp_fail_silent(struct qp *qp)
{
	qp_report_failure(qp, DAPLT_REPORT_SILENT);
}

/* A message has come before ESTABLISHED, so the RTU is late or lost. */
__cold void qp_note_traffic(struct qp *qp)
{
	if (!__atomic_exchange_n(&qp->traffic, true, __ATOMIC_RELAXED))
		qp_report(qp, DAPLT_REPORT_TRAFFIC);
}

/* The endpoint holds @receives. @held is the queue whose lock the caller has, or NULL. */
noinline void qp_check_watermarks(struct qp *qp, uint32_t receives, struct event_queue *held)
{
	if (READ_ONCE(qp->stopped))
		return;
	if (receives > READ_ONCE(qp->soft_watermark) &&
	    receives > __atomic_exchange_n(&qp->soft_watermark, NO_WATERMARK, __ATOMIC_RELAXED))
		qp->context->ops->raise(qp->owner, ASYNC_EP_WATERMARK, held);
	if (receives > READ_ONCE(qp->hard_watermark) && qp->prepared)
		qp_fail(qp);
}

DAT_DTO_COMPLETION_STATUS completion_status(enum ibv_wc_status status)
{
	switch (status) {
	case IBV_WC_SUCCESS:
		return DAT_DTO_SUCCESS;
	case IBV_WC_WR_FLUSH_ERR:
		return DAT_DTO_ERR_FLUSHED;
	case IBV_WC_LOC_LEN_ERR:
		return DAT_DTO_ERR_LOCAL_LENGTH;
	case IBV_WC_LOC_QP_OP_ERR:
		return DAT_DTO_ERR_LOCAL_EP;
	case IBV_WC_LOC_PROT_ERR:
	case IBV_WC_LOC_ACCESS_ERR:
		return DAT_DTO_ERR_LOCAL_PROTECTION;
	case IBV_WC_BAD_RESP_ERR:
		return DAT_DTO_ERR_BAD_RESPONSE;
	case IBV_WC_REM_ACCESS_ERR:
		return DAT_DTO_ERR_REMOTE_ACCESS;
	case IBV_WC_REM_INV_REQ_ERR:
	case IBV_WC_REM_OP_ERR:
		return DAT_DTO_ERR_REMOTE_RESPONDER;
	case IBV_WC_RNR_RETRY_EXC_ERR:
		return DAT_DTO_ERR_RECEIVER_NOT_READY;
	case IBV_WC_MW_BIND_ERR:
		return DAT_RMR_OPERATION_FAILED;
	default:
		return DAT_DTO_ERR_TRANSPORT;
	}
}

/* Only the status and the work request's ID mean anything in a failed completion. */
static __cold void qp_read_failure(struct qp *qp, const struct ibv_wc *wc, struct event *event)
{
	bool receive = event->type == EVENT_RECV, flushed;
	enum ibv_wc_status status = receive ? rxe_receive_status(qp->context, wc->status) :
					      siw_request_status(qp->context, wc->status);

	flushed = status == IBV_WC_WR_FLUSH_ERR;
	if (!event->status)
		event->status = completion_status(status);
	/* iWARP flushes on an orderly close too, and always follows that with a CM event. */
	if (flushed && qp->context->iwarp)
		return;
	/* A datagram that does not fit costs only its receive. */
	if (!flushed && receive && qp->datagram)
		return;
	if (!flushed && receive && qp->rq.held)
		qp_note_traffic(qp);
	if (!receive && !qp->context->iwarp && (event->status == DAT_DTO_ERR_REMOTE_ACCESS ||
						event->status == DAT_DTO_ERR_REMOTE_RESPONDER))
		WRITE_ONCE(qp->refused, true);
	qp_fail(qp);
}

static noinline void qp_read_extras(struct qp *qp, const struct ibv_wc *wc, struct event *event)
{
	/* Immediate data is in the same place, and stays in the sender's byte order. */
	event->data = wc->invalidated_rkey;
	if (wc->wc_flags & IBV_WC_WITH_IMM) {
		event->flags |= EVENT_IMMEDIATE;
		if (wc->opcode == IBV_WC_RECV_RDMA_WITH_IMM)
			event->flags |= EVENT_WRITTEN;
	} else {
		event->flags |= EVENT_INVALIDATED;
		window_invalidated(qp->context, event->data);
	}
}

/* Finishes @event from @wc, and tells the module what that means for the connection. */
void qp_read_completion(struct qp *qp, const struct ibv_wc *wc, struct event *event)
{
	if (unlikely(wc->status != IBV_WC_SUCCESS)) {
		qp_read_failure(qp, wc, event);
	} else if (event->type == EVENT_RECV) {
		event->length = wc->byte_len;
		if (unlikely(wc->wc_flags & (IBV_WC_WITH_IMM | rxe_invalidated_flag(qp->context))))
			qp_read_extras(qp, wc, event);
		if (unlikely(qp->rq.held))
			qp_note_traffic(qp);
	}
}

/* siw completes a send that is behind an unanswered read. None may succeed after a failure. */
static void queue_flush_early(struct work_queue *queue, struct slot *slot)
{
	for (uint32_t left = queue_outstanding(queue); left; left--) {
		if (load_acquire(slot->state) == SLOT_DONE && !slot->event.status)
			slot->event.status = DAT_DTO_ERR_FLUSHED;
		slot = slot_after(queue, slot);
	}
}

/* A failure is always reported, and always notifies, though rxe does not solicit it. */
static noinline void slot_settle(struct work_queue *queue, struct slot *slot)
{
	struct event *event = &slot->event;

	if (event->type == EVENT_BIND && queue->failed && !event->status)
		event->status = DAT_DTO_ERR_FLUSHED;
	if (event->status) {
		if (event->type == EVENT_READ && !queue->failed)
			queue_flush_early(queue, slot);
		event->length = 0;
		slot->flags = slot->flags & KEEPALIVE_FLAG ? DAT_COMPLETION_SUPPRESS_FLAG : 0;
		queue->failed = true;
		queue->events->unsignalled = true;
	}
	if (event->type == EVENT_SEND_DATAGRAM)
		ah_put(slot->held);
	else if (event->type == EVENT_BIND && slot->held)
		window_bound(slot->held, !event->status);
}

/* The poster may then take the slot, and sees any event of it in the EVD's count. */
static inline struct slot *queue_release(struct work_queue *queue, struct slot *slot)
{
	struct slot *next = slot_after(queue, slot);

	slot->state = SLOT_FREE;
	queue->oldest = next;
	queue->usage->done++;
	/* Pairs with queue_outstanding(). */
	__atomic_thread_fence(__ATOMIC_RELEASE);
	queue->done++;
	return next;
}

/* Reports the oldest posts, as far as they are done. */
void queue_retire(struct work_queue *queue)
{
	struct slot *slot = queue->oldest;

	if (unlikely(queue->held))
		return;
	while (queue->depth && load_acquire(slot->state) == SLOT_DONE) {
		if (likely(slot->event.type != EVENT_BIND)) {
			slot->event.object = queue->owner;
			slot->event.serial = queue->qp->serial;
		}
		if (unlikely(slot->event.status || slot->event.type > EVENT_RECV))
			slot_settle(queue, slot);
		if (likely(!(slot->flags & DAT_COMPLETION_SUPPRESS_FLAG)))
			queue_push(queue->events, &slot->event,
				   slot->flags & DAT_COMPLETION_UNSIGNALLED_FLAG);
		slot = queue_release(queue, slot);
	}
	rxe_resume(queue);
	if (unlikely(queue->draining) && (int32_t)(queue->done - queue->drain_at) >= 0) {
		queue->draining = false;
		qp_report(queue->qp, DAPLT_REPORT_DRAINED);
	}
}

/* @slot has completed, so the implied requests before it have too. Until one fails, all succeed. */
static inline void queue_release_implied(struct work_queue *queue, const struct slot *slot)
{
	struct slot *oldest = queue->oldest;

	while (oldest != slot && oldest->state == SLOT_IMPLIED && !queue->failed)
		oldest = queue_release(queue, oldest);
}

/* Its ID is not 0, and lacks SRQ_ID. */
static inline bool wc_has_slot(const struct ibv_wc *wc)
{
	return (int64_t)wc->wr_id > 0;
}

static inline void cq_complete(struct cq *cq, const struct ibv_wc *wc)
{
	struct slot *slot = to_pointer(wc->wr_id);
	struct work_queue *queue;

	/*
	 * A driver that fails a request may flush it as well, even after the queue's own
	 * flush. After a malformed header siw completes the wrong one, on either CQ.
	 */
	if (unlikely(!wc_has_slot(wc)))
		return;
	queue = slot->queue;
	if (unlikely(queue->cq != cq || !slot_is_posted(slot)))
		return;
	queue_release_implied(queue, slot);
	qp_read_completion(queue->qp, wc, &slot->event);
	if (unlikely(--slot->parts)) {
		WRITE_ONCE(queue->extra_done, queue->extra_done + 1);
		return;
	}
	slot->state = SLOT_DONE;
	if (likely(slot == queue->oldest))
		queue_retire(queue);
	else
		queue_await_previous(queue, slot);
}

/* For a CQ that has none of its batch left. Returns how many completions the new one has. */
int cq_fetch(struct cq *cq)
{
	int count = likely(cq->ibv) ? ibv_poll_cq(cq->ibv, POLL_BATCH, cq->batch) : 0;

	if (count <= 0)
		return 0;
	cq->polled = true;
	cq->next = cq->batch;
	cq->left = count;
	return count;
}

/* Takes all that the CQ holds, but does not chase a producer for ever. */
void cq_poll(struct cq *cq)
{
	int count = POLL_BATCH;

	for (int left = cq->size;; left -= count) {
		while (cq->left) {
			cq->left--;
			if (cq->srq)
				srq_complete(cq, cq->next++);
			else
				cq_complete(cq, cq->next++);
		}
		if (count < POLL_BATCH || left < 0)
			break;
		count = cq_fetch(cq);
	}
}

/* For a set's current CQ, with no batch left. The CQs take turns. NULL if all are empty. */
struct cq *cq_fetch_next(struct cq *current)
{
	struct cq *cq = current;

	do {
		cq = cq->sibling;
		if (cq_fetch(cq)) {
			cq->set->current = cq;
			return cq;
		}
	} while (cq != current);
	return NULL;
}

/* The slot of the batch's next completion, if that is a success from @state. */
static inline struct slot *cq_peek(const struct cq *cq, enum slot_state state)
{
	const struct ibv_wc *wc = cq->next;
	struct slot *slot = to_pointer(wc->wr_id);

	if (unlikely(wc->status != IBV_WC_SUCCESS) || unlikely(!wc_has_slot(wc)) ||
	    unlikely(load_acquire(slot->state) != state))
		return NULL;
	return likely(slot->queue->cq == cq) ? slot : NULL;
}

/* That slot and its @length, if the completion is plain; or NULL. */
struct slot *cq_peek_plain(const struct cq *cq, uint32_t *length)
{
	struct slot *slot = cq_peek(cq, SLOT_PLAIN);

	if (unlikely(!slot) || unlikely(slot->queue->oldest != slot))
		return NULL;
	if (slot->event.type != EVENT_RECV) {
		*length = slot->event.length;
		return slot;
	}
	*length = cq->next->byte_len;
	return likely(!(cq->next->wc_flags & ~IBV_WC_GRH)) ? slot : NULL;
}

/* For the slot from cq_peek_plain(), once the consumer has its event. */
void cq_retire_plain(struct cq *cq, struct slot *slot)
{
	cq->next++;
	cq->left--;
	queue_release(slot->queue, slot);
}

/* Retires what has no event, up to the batch's next completion that may have one. */
void cq_skip_suppressed(struct cq *cq)
{
	while (cq->left) {
		struct slot *slot = cq_peek(cq, SLOT_PLAIN) ?: cq_peek(cq, SLOT_SUPPRESSED);

		if (!slot)
			return;
		queue_release_implied(slot->queue, slot);
		if (slot->state == SLOT_PLAIN || slot->queue->oldest != slot)
			return;
		cq_retire_plain(cq, slot);
	}
}

void cq_set_poll(struct cq_set *set)
{
	struct cq *cq;

	LIST_FOREACH(cq, &set->cqs, link)
		cq_poll(cq);
	/* A completion does not say that it was solicited; only its CQ's signal does. */
	if (unlikely(set->solicited) && set->events) {
		set->solicited = false;
		queue_notify(set->events);
	}
}

/* Counts what the device has finished as done. */
noinline void queue_poll(struct work_queue *queue)
{
	struct cq *cq = queue->cq;

	if (!queue_outstanding(queue) && !cq->srq)
		return;
	cq_set_lock(cq->set);
	cq_poll(cq);
	cq_set_unlock(cq->set, false);
}
