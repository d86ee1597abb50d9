/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The steps of a post: translate, claim, commit, and send or receive. They are
 * inline because every transfer takes them. Those that take a queue run
 * under the post lock.
 */
#ifndef DAPLT_POST_H
#define DAPLT_POST_H

#include "ep.h"
#include "trace.h"

/* queue.c */
void daplt_queue_commit_unposted(struct daplt_queue *queue, struct daplt_slot *slot);
bool daplt_queue_should_retry(struct daplt_queue *queue, int error, unsigned int tries);

/*
 * Turns segments into scatter entries, leaving out the empty ones. Returns how
 * many are left, and their total in @length. The LMR may be freed at any time
 * after this; its key can then come to mean only memory of the same PD.
 */
static __always_inline int daplt_translate(struct daplt_pz *pz, union daplt_sge *sges, u32 count,
					   u32 rights, u32 *length)
{
	struct daplt_ia *ia = pz->obj.ia;
	union daplt_sge *from, *to = sges;
	u64 total = 0;
	int ret = 0;

	rcu_read_lock();
	for (from = sges; from < sges + count; from++) {
		struct daplt_lmr *lmr;

		if (unlikely(!from->user.length))
			continue;
		lmr = (void *)daplt_table_find(&ia->table, from->user.lmr, DAPLT_TYPE_LMR);
		ret = daplt_lmr_check(lmr, pz, &from->user, rights);
		if (unlikely(ret))
			break;
		total += from->user.length;
		to->ib = (struct ib_sge){ from->user.address, from->user.length, lmr->lkey };
		to++;
	}
	rcu_read_unlock();

	if (unlikely(ret))
		return ret;
	if (unlikely(total > INT_MAX))
		return -EMSGSIZE;
	*length = total;
	return to - sges;
}

static __always_inline bool daplt_queue_has_room(const struct daplt_queue *queue)
{
	/* Pairs with daplt_queue_retire(), which is done with the slot by then. */
	return queue->posted - smp_load_acquire(&queue->retired) < queue->depth &&
	       !daplt_notice_pending(&queue->slots[queue->post_index].notice);
}

/* The slot for the next post, or an ERR_PTR(). It stays free until it is committed. */
static __always_inline struct daplt_slot *daplt_queue_claim(struct daplt_queue *queue, u16 flags)
{
	struct daplt_slot *slot;

	if (unlikely(flags & queue->refused_flags))
		return ERR_PTR(-EINVAL);
	if (unlikely(queue->mode == DAPLT_QUEUE_REFUSE))
		return ERR_PTR(-EBADFD);
	if (unlikely(!daplt_queue_has_room(queue))) {
		daplt_evd_reap(queue->evd);
		if (!daplt_queue_has_room(queue))
			return ERR_PTR(-ENOBUFS);
	}
	slot = &queue->slots[queue->post_index];
	slot->flags = flags | queue->forced_flags;
	return slot;
}

static __always_inline void daplt_queue_publish(struct daplt_queue *queue)
{
	if (++queue->post_index == queue->depth)
		queue->post_index = 0;
	/* The slot is whole before daplt_queue_retire() can see it. */
	smp_store_release(&queue->posted, queue->posted + 1);
}

/*
 * Makes @slot outstanding. Returns true if the caller is to post its @parts
 * work requests. With none, it completes as soon as it is the oldest.
 */
static __always_inline bool daplt_queue_commit(struct daplt_queue *queue, struct daplt_slot *slot,
					       u8 parts)
{
	trace_daplt_post(queue->qp->obj.ia, &slot->notice.event);
	if (unlikely(queue->mode != DAPLT_QUEUE_OPEN || !parts)) {
		daplt_queue_commit_unposted(queue, slot);
		return false;
	}
	slot->parts = parts;
	daplt_queue_publish(queue);
	return true;
}

static __always_inline void daplt_queue_send(struct daplt_queue *queue, struct daplt_slot *slot,
					     struct ib_send_wr *wr)
{
	struct daplt_qp *qp = queue->qp;
	unsigned int tries = 0;
	int ret;

	wr->wr_id = (uintptr_t)slot;
	wr->send_flags |= IB_SEND_SIGNALED;
	do {
		/* A tasklet that rxe schedules then runs here, and not in ksoftirqd. */
		local_bh_disable();
		ret = ib_post_send(qp->ib, wr, NULL);
		local_bh_enable();
	} while (unlikely(ret) && daplt_queue_should_retry(queue, ret, tries++));

	if (unlikely(qp->watched) && !delayed_work_pending(&qp->ep->timer.work))
		daplt_schedule(&qp->ep->obj, &qp->ep->timer.work, HZ);
}

static __always_inline void daplt_queue_receive(struct daplt_queue *queue, struct daplt_slot *slot,
						union daplt_sge *sges, u32 count)
{
	struct ib_recv_wr wr = { .wr_id = (uintptr_t)slot, .sg_list = &sges->ib, .num_sge = count };
	unsigned int tries = 0;
	int ret;

	do {
		ret = ib_post_recv(queue->qp->ib, &wr, NULL);
	} while (unlikely(ret) && daplt_queue_should_retry(queue, ret, tries++));
}

#endif
