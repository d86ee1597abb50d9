/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* How posting on rxe differs. On any other device these do nothing. */
#ifndef DAPLT_VERBS_RXE_POST_H
#define DAPLT_VERBS_RXE_POST_H

#include "verbs/qp.h"

#define RXE_READS_AHEAD	8U

int rxe_confirm_reads(struct qp *qp);
int rxe_post_read(struct qp *qp, const struct ibv_send_wr *wr);
bool rxe_defer_request(struct qp *qp, const struct ibv_send_wr *wr);
void rxe_post_deferred(struct qp *qp);
void rxe_drop_deferred(struct qp *qp);

/* Room in a new QP's send queue for the binds that confirm its reads. */
static inline uint32_t rxe_own_requests(const struct qp *qp)
{
	return qp->context->driver == DRIVER_RXE && qp->reads_out ?
	       MIN(qp->sq.depth, RXE_READS_AHEAD) : 0;
}

/* Whether @wr is for rxe_post_read(). */
static inline bool rxe_confirms(const struct qp *qp, const struct ibv_send_wr *wr)
{
	return wr->opcode == IBV_WR_RDMA_READ && qp->empty_window;
}

/* Returns true if @wr has been kept, to be posted later. */
static inline bool rxe_defer(struct qp *qp, const struct ibv_send_wr *wr)
{
	return unlikely(wr->opcode == IBV_WR_BIND_MW || rxe_confirms(qp, wr) ||
			load_acquire(STAILQ_FIRST(&qp->deferred))) &&
	       rxe_defer_request(qp, wr);
}

/* For a queue whose oldest post has changed. */
static inline void rxe_resume(struct work_queue *queue)
{
	if (queue == &queue->qp->sq && unlikely(!STAILQ_EMPTY(&queue->qp->deferred)))
		rxe_post_deferred(queue->qp);
}

#endif
