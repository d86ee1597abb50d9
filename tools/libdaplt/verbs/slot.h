/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The last steps of every post, under the endpoint's lock: fill its slot, publish, submit. */
#ifndef DAPLT_VERBS_SLOT_H
#define DAPLT_VERBS_SLOT_H

#include "verbs/post.h"
#include "verbs/siw.h"

static inline void queue_wrap(struct work_queue *queue)
{
	if (queue->next == queue->end)
		queue->next = queue->slots;
}

static inline struct slot *queue_fill_next(struct work_queue *queue, uint8_t type, uint64_t cookie,
					   uint8_t flags)
{
	struct slot *slot = queue->next;

	slot->event.type = type;
	slot->event.status = DAT_DTO_SUCCESS;
	slot->event.flags = 0;
	slot->event.cookie = cookie;
	slot->queue = queue;
	slot->flags = flags;
	slot->parts = 1;
	return slot;
}

static inline void queue_publish(struct work_queue *queue, struct slot *slot, enum slot_state state)
{
	queue->next = slot + 1;
	queue->posted++;
	queue->usage->posted++;
	store_release(slot->state, state);
}

/* An adapter's transfers need none of qp_send()'s care. */
static inline void qp_submit(struct qp *qp, struct ibv_send_wr *wr, bool bind)
{
	struct ibv_send_wr *bad;
	int error;

	if (unlikely(qp->soft || bind)) {
		qp_send_or_defer(qp, wr);
		return;
	}
	error = ibv_post_send(qp->ibv, wr, &bad);
	if (unlikely(error))
		qp_post_failed(wr->wr_id, "ibv_post_send", error);
}

static inline void qp_submit_receive(struct qp *qp, struct slot *slot, struct ibv_sge *sges,
				     int count)
{
	struct ibv_recv_wr wr, *bad;
	int error;

	wr.wr_id = to_u64(slot);
	wr.next = NULL;
	wr.sg_list = sges;
	wr.num_sge = count;
	siw_adjust_receive(qp->context, &wr);
	error = ibv_post_recv(qp->ibv, &wr, &bad);
	if (unlikely(error))
		qp_post_failed(wr.wr_id, "ibv_post_recv", error);
}

#endif
