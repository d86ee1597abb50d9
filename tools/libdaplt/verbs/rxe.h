/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* How rxe differs from an adapter. On any other device these do nothing. */
#ifndef DAPLT_VERBS_RXE_H
#define DAPLT_VERBS_RXE_H

#include "verbs/qp.h"

void rxe_detect(struct context *context);
void rxe_before_destroy_cq(struct cq *cq);
bool rxe_stops_by_destroy(struct qp *qp);
void rxe_await_receiver(struct qp *qp);
void rxe_await_datagrams(struct qp *qp);
bool rxe_has_failed(struct qp *qp);
bool rxe_peer_is_slow(struct qp *qp, uint64_t *rnr_naks);
bool rxe_is_advancing(struct qp *qp, uint32_t *psn, bool first);
void rxe_repost_dropped(struct srq *srq);

/* A read shows no progress until it ends, so it has a second for each MiB. */
static inline uint64_t rxe_read_allowance_ms(const struct work_queue *queue)
{
	const struct event *event = &READ_ONCE(queue->oldest)->event;

	return queue->qp->context->driver == DRIVER_RXE && event->type == EVENT_READ ?
	       (event->length >> 20) * 1000ULL : 0;
}

/* A responder cannot repeat a read once it has had an empty read or write. */
static inline void rxe_adjust_empty(const struct context *context, struct ibv_send_wr *wr)
{
	if (context->driver == DRIVER_RXE && wr->opcode != IBV_WR_SEND &&
	    wr->opcode != IBV_WR_SEND_WITH_INV)
		wr->send_flags |= IBV_SEND_FENCE;
}

/*
 * A receive that is too short fails as a malformed or an invalid request. The post
 * was checked, so only freeing its LMR could have had the same effect.
 */
static inline enum ibv_wc_status rxe_receive_status(const struct context *context,
						    enum ibv_wc_status status)
{
	if (context->driver == DRIVER_RXE &&
	    (status == IBV_WC_LOC_QP_OP_ERR || status == IBV_WC_REM_INV_REQ_ERR))
		return IBV_WC_LOC_LEN_ERR;
	return status;
}

/* The flag for an invalidation in a completion. rxe gives it the kernel's own value. */
static inline unsigned int rxe_invalidated_flag(const struct context *context)
{
	return IBV_WC_WITH_INV | (context->driver == DRIVER_RXE ? IBV_WC_IP_CSUM_OK : 0);
}

/* It checks a transfer through a memory window against the range of the whole MR. */
static inline bool rxe_ignores_window_range(const struct context *context)
{
	return context->driver == DRIVER_RXE;
}

/* That of Linux 6.1 keeps them, and never says that it has left an SRQ. */
static inline bool rxe_flushes_receives(const struct context *context)
{
	return !context->softirq;
}

#endif
