/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The steps of a post: translate, claim, commit, and send or receive. Those that
 * every transfer takes are inline. Those that take a queue run under the post lock.
 */
#ifndef DAPLT_POST_H
#define DAPLT_POST_H

#include "ep.h"
#include "trace.h"

/* dto.c */
int daplt_translate(struct daplt_pz *pz, union daplt_sge *sges, u32 count, u32 rights, u32 *length);

/* queue.c */
struct daplt_slot *daplt_queue_claim(struct daplt_queue *queue, u16 flags);
bool daplt_queue_commit(struct daplt_queue *queue, struct daplt_slot *slot, u8 parts);
void daplt_queue_send_again(struct daplt_queue *queue, const struct ib_send_wr *wr, int error);
void daplt_queue_receive_again(struct daplt_queue *queue, const struct ib_recv_wr *wr, int error);

static_assert(offsetof(struct ib_sge, addr) == offsetof(struct daplt_segment, address) &&
	      offsetof(struct ib_sge, length) == offsetof(struct daplt_segment, length));

/* Checks a segment, and turns it into a scatter entry. Under RCU. */
static __always_inline int daplt_translate_one(struct daplt_ia *ia, const struct daplt_pz *pz,
					       union daplt_sge *sge, u32 rights)
{
	struct daplt_object *obj = daplt_table_peek(&ia->table, sge->user.lmr);
	struct daplt_lmr *lmr = container_of(obj, struct daplt_lmr, obj);
	int ret;

	if (unlikely(obj->type != DAPLT_TYPE_LMR))
		return -ENOKEY;
	ret = daplt_lmr_check(lmr, pz, &sge->user, rights);
	if (likely(!ret))
		sge->ib.lkey = lmr->lkey;
	return ret;
}

static __always_inline bool daplt_has_watermark(const struct daplt_ep *ep)
{
	return (READ_ONCE(ep->soft_watermark) & READ_ONCE(ep->hard_watermark)) !=
	       DAPLT_NO_WATERMARK;
}

static __always_inline void daplt_queue_publish(struct daplt_qp *qp, struct daplt_queue *queue,
						struct daplt_slot *slot,
						enum daplt_slot_state state)
{
	trace_daplt_post(&qp->obj, &slot->notice.event);
	queue->next = slot->next;
	WRITE_ONCE(queue->posted, queue->posted + 1);
	/* Pairs with daplt_slot_state(). */
	smp_store_release(&slot->state, state);
}

static __always_inline void daplt_queue_send(struct daplt_queue *queue, struct daplt_slot *slot,
					     struct ib_send_wr *wr)
{
	struct daplt_qp *qp = container_of(queue, struct daplt_qp, sq);
	int ret;

	wr->wr_id = (uintptr_t)slot;
	wr->send_flags |= IB_SEND_SIGNALED;
	/* A tasklet that rxe schedules then runs here, and not in ksoftirqd. */
	if (DAPLT_RXE_SOFTIRQS)
		local_bh_disable();
	ret = ib_post_send(qp->ib, wr, NULL);
	if (DAPLT_RXE_SOFTIRQS)
		local_bh_enable();
	if (unlikely(ret))
		daplt_queue_send_again(queue, wr, ret);

	if (unlikely(!delayed_work_pending(&qp->ep->timer.work)) && qp->watched)
		daplt_schedule(&qp->ep->obj, &qp->ep->timer.work, HZ);
}

static __always_inline void daplt_queue_receive(struct daplt_queue *queue, struct daplt_slot *slot,
						union daplt_sge *sges, u32 count)
{
	struct ib_recv_wr wr = { .wr_id = (uintptr_t)slot, .sg_list = &sges->ib, .num_sge = count };
	int ret = ib_post_recv(container_of(queue, struct daplt_qp, rq)->ib, &wr, NULL);

	if (unlikely(ret))
		daplt_queue_receive_again(queue, &wr, ret);
}

/*
 * For the end of a post, on a QP that is not closed. Whatever requests have
 * finished by now reach the ring without a system call of their own. A CQ that
 * is still armed has none, or is about to call its handler.
 */
static __always_inline void daplt_queue_collect(struct daplt_queue *sq)
{
	/* A thread that the driver woke would take the CPU on the way out, just too late. */
	cond_resched();
	if (unlikely(!READ_ONCE(sq->cq->armed)) && daplt_queue_outstanding(sq))
		daplt_cq_collect(sq->cq);
}

#endif
