/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The way of a completion from its CQ to the ring, under the EVD's reap lock. It
 * is inline so that a wait needs one frame. Whatever is unusual leaves it, for
 * cq.c, queue.c, srq.c or event.c.
 */
#ifndef DAPLT_REAP_H
#define DAPLT_REAP_H

#include "ep.h"
#include "trace.h"

#define DAPLT_POLL_BATCH	8
#define DAPLT_WC_EXTRAS		(IB_WC_WITH_IMM | IB_WC_WITH_INVALIDATE)

/* NULL if the completion is of no queue's slot. */
static __always_inline struct daplt_slot *daplt_slot_of(const struct ib_wc *wc)
{
	return unlikely(wc->wr_id & DAPLT_ID_SRQ) ? NULL : (void *)(uintptr_t)wc->wr_id;
}

/*
 * Reports the oldest slot of @queue, and returns the next. The slot gets @state
 * unless its event has to wait. Under the EVD's lock too.
 */
static __always_inline struct daplt_slot *daplt_retire_slot(struct daplt_evd *evd,
							    struct daplt_queue *queue,
							    struct daplt_slot *slot,
							    enum daplt_slot_state state)
{
	struct daplt_slot *next;
	u32 used;

	trace_daplt_completion(&evd->obj, &slot->notice.event);
	if (likely(!(slot->flags & DAPLT_POST_SUPPRESS))) {
		used = daplt_ring_claimed(&evd->ring);
		if (likely(used < evd->room)) {
			daplt_ring_put(&evd->ring, &slot->notice.event);
			if (likely(!(slot->flags & DAPLT_POST_QUIET)))
				daplt_evd_notify_locked(evd, used + 1);
		} else {
			daplt_evd_deliver_locked(evd, &slot->notice,
						 !(slot->flags & DAPLT_POST_QUIET));
			state = DAPLT_SLOT_FREE;
		}
	}
	next = slot->next;
	queue->oldest = next;
	WRITE_ONCE(queue->retired, queue->retired + 1);
	/* Pairs with daplt_slot_state(). */
	smp_store_release(&slot->state, state);
	return next;
}

/* Takes @wc if it is the plain success of a queue's oldest post. */
static __always_inline bool daplt_complete_plain(struct daplt_evd *evd, struct daplt_cq *cq,
						 const struct ib_wc *wc)
{
	struct daplt_queue *queue;
	struct daplt_slot *slot;

	spin_lock_irq(&evd->lock);
	slot = daplt_slot_of(wc);
	if (unlikely(!slot || wc->status != IB_WC_SUCCESS || wc->wc_flags & DAPLT_WC_EXTRAS))
		goto unusual;
	queue = slot->queue;
	if (unlikely(queue->cq != cq || queue->oldest != slot || queue->unusual ||
		     daplt_slot_state(slot) != DAPLT_SLOT_PLAIN))
		goto unusual;

	if (slot->notice.event.op == DAPLT_OP_RECV)
		slot->notice.event.length = wc->byte_len;
	slot = daplt_retire_slot(evd, queue, slot, DAPLT_SLOT_READY);
	spin_unlock_irq(&evd->lock);
	if (unlikely(daplt_slot_state(slot) == DAPLT_SLOT_DONE))
		daplt_queue_retire(slot->queue);
	return true;

unusual:
	spin_unlock_irq(&evd->lock);
	return false;
}

/* Takes all that the CQ holds. */
static __always_inline void daplt_poll_cq(struct daplt_evd *evd, struct daplt_cq *cq)
{
	struct ib_wc wcs[DAPLT_POLL_BATCH] __uninitialized;
	int count = ib_poll_cq(cq->ib, DAPLT_POLL_BATCH, wcs);

	if (DAPLT_RXE_SOFTIRQS && count > 0)
		cq->reaped = true;
	if (unlikely(count != 1 || !daplt_complete_plain(evd, cq, wcs)) && count > 0)
		daplt_cq_take(cq, wcs, count);
}

/* Returns whether completions came too early to call the handler. */
static __always_inline bool daplt_arm_cq(struct daplt_cq *cq, enum ib_cq_notify_flags flags)
{
	WRITE_ONCE(cq->armed, true);
	if (DAPLT_RXE_SOFTIRQS)
		cq->reaped = false;
	return ib_req_notify_cq(cq->ib, flags | IB_CQ_REPORT_MISSED_EVENTS) > 0;
}

/*
 * Reaps a CQ that notifies of every completion, and leaves it armed. To arm it
 * first would make an adapter interrupt for what is about to be reaped.
 */
static __always_inline void daplt_rearm_cq(struct daplt_evd *evd, struct daplt_cq *cq)
{
	if (cq->racy_arm) {
		if (likely(!READ_ONCE(cq->armed)))
			daplt_arm_cq(cq, IB_CQ_NEXT_COMP);
		daplt_poll_cq(evd, cq);
		return;
	}
	daplt_poll_cq(evd, cq);
	if (likely(!READ_ONCE(cq->armed)) && unlikely(daplt_arm_cq(cq, IB_CQ_NEXT_COMP)))
		daplt_cq_reap(cq);
}

/* Reaps every CQ, and leaves it armed. */
static __always_inline void daplt_sweep(struct daplt_evd *evd)
{
	struct daplt_cq *cq = evd->lone_cq;

	/* If a CQ is seen to be armed below, its handler will clear this and see no sleeper. */
	smp_store_mb(evd->calm, true);
	if (likely(cq))
		daplt_rearm_cq(evd, cq);
	else
		daplt_cqs_rearm(evd);

	if (evd->shows_calm) {
		spin_lock_irq(&evd->lock);
		/* Pairs with the process's acquire: whoever sees this sees the events too. */
		smp_store_release(&evd->ring.header->calm, evd->calm);
		spin_unlock_irq(&evd->lock);
	}
}

/* Gives the events that wait the room that the process has made. Needs no reap lock. */
static __always_inline void daplt_make_room(struct daplt_evd *evd)
{
	if (unlikely(READ_ONCE(evd->waiting))) {
		spin_lock_irq(&evd->lock);
		daplt_evd_refill(evd);
		spin_unlock_irq(&evd->lock);
	}
}

#endif
