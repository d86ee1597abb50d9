// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The keep-alive is an empty write, which neither consumer sees. It takes its place among
 * the requests, so a peer that has gone breaks the connection as it would for any other.
 */
#include "verbs/complete.h"
#include "verbs/keepalive.h"
#include "verbs/post.h"
#include "verbs/rxe.h"

/* This and the next are under the endpoint's lock. For an open queue that has room. */
void keepalive_post(struct qp *qp)
{
	/* No key is checked, but some adapters refuse 0. */
	struct ibv_send_wr wr = {
		.opcode = IBV_WR_RDMA_WRITE,
		.send_flags = IBV_SEND_SIGNALED,
		.wr.rdma.rkey = 1,
	};

	rxe_adjust_empty(qp->context, &wr);
	queue_commit(&qp->sq, queue_fill(&qp->sq, EVENT_WRITE, 0,
					 DAT_COMPLETION_SUPPRESS_FLAG | KEEPALIVE_FLAG), &wr);
}

void keepalive_send(struct qp *qp)
{
	struct work_queue *queue = &qp->sq;

	queue_poll(queue);
	if (queue->mode == QUEUE_OPEN && !queue_outstanding(queue) && !queue_claim(queue))
		keepalive_post(qp);
}
