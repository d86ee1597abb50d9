// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The least that a driver could do: every post completes at once, and no data moves.
 * What a provider then costs is its own.
 */
#include <dlfcn.h>
#include <infiniband/verbs.h>

#include "path.h"

#define CQS	16

/* By the CQ's handle. The counts wrap with the ring. */
static struct ring {
	uint8_t head, tail;
	struct completion {
		uint64_t wr_id;
		uint32_t opcode, length;
	} entries[UINT8_MAX + 1];
} rings[CQS];

static bool started;

static inline void stub_complete(const struct ibv_cq *cq, struct completion completion)
{
	struct ring *ring = &rings[cq->handle % CQS];

	ring->entries[ring->tail++] = completion;
}

static int stub_post_send(struct ibv_qp *qp, struct ibv_send_wr *wr, struct ibv_send_wr **bad)
{
	if (!(wr->send_flags & IBV_SEND_SIGNALED))
		return 0;
	stub_complete(qp->send_cq, (struct completion){
		wr->wr_id, wr->opcode == IBV_WR_RDMA_WRITE ? IBV_WC_RDMA_WRITE : IBV_WC_SEND
	});
	return 0;
}

static int stub_post_recv(struct ibv_qp *qp, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad)
{
	stub_complete(qp->recv_cq,
		      (struct completion){ wr->wr_id, IBV_WC_RECV, wr->sg_list->length });
	return 0;
}

static int stub_poll_cq(struct ibv_cq *cq, int most, struct ibv_wc *wc)
{
	struct ring *ring = &rings[cq->handle % CQS];
	int count;

	for (count = 0; count < most && ring->head != ring->tail; count++, wc++) {
		const struct completion *completion = &ring->entries[ring->head++];

		wc->wr_id = completion->wr_id;
		wc->status = IBV_WC_SUCCESS;
		wc->opcode = completion->opcode;
		wc->byte_len = completion->length;
		wc->wc_flags = 0;
	}
	return count;
}

/* This takes the place of libibverbs' function, for the libraries too. */
struct ibv_context *ibv_open_device(struct ibv_device *device)
{
	typeof(ibv_open_device) *real = dlvsym(RTLD_NEXT, "ibv_open_device", "IBVERBS_1.1");
	struct ibv_context *context = real(device);

	if (context && started) {
		context->ops.post_send = stub_post_send;
		context->ops.post_recv = stub_post_recv;
		context->ops.poll_cq = stub_poll_cq;
		/* Like most drivers, this one has no other way to post. */
		verbs_get_ctx(context)->create_qp_ex = NULL;
	}
	return context;
}

void stubs_start(void)
{
	started = true;
}
