// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The stand-in's model of bnxt_re, with entries of fixed size. No installed header
 * has the formats of its queues, so they are spelled out here. All are little-endian.
 */
#include <endian.h>
#include <infiniband/verbs.h>
#include <rdma/bnxt_re-abi.h>
#include <rdma/ib_user_ioctl_verbs.h>

#include "model.h"

#define VENDOR_BROADCOM	0x14e4
#define PART_BCM57414	0x16d7

#define SEGMENTS	6
#define UNIT		16
#define HEADER_UNITS	2
/* libbnxt_re makes a send queue so much longer than it was asked to. */
#define SEND_SLACK	128
#define DOORBELL_PAGE	PAGE_BYTES

enum { WQE_SEND = 0, WQE_WRITE = 4, WQE_WRITE_IMMEDIATE = 5, WQE_READ = 6, WQE_RECEIVE = 0x80 };
enum { WQE_SIGNALLED = 0x01, WQE_INLINE = 0x10 };

struct wqe {
	uint8_t opcode, flags, units, unused;
	__le32 immediate;
	union {
		__le32 length;	/* of a request */
		__le32 tag;	/* of a receive */
	};
	__le32 unused2;
	__le64 remote_address;
	__le32 remote_key;
	__le32 unused3;
	struct {
		__le64 address;
		__le32 key;
		__le32 length;
	} data[SEGMENTS];
};

enum { CQE_REQUEST, CQE_RECEIVE };
enum { CQE_FROM_SRQ = 0x1, CQE_IMMEDIATE = 0x2, CQE_BY_WRITE = 0x8 };

struct cqe {
	union {
		struct {
			__le64 qp;
			__le32 next_index;
		} request;
		struct {
			__le32 length;
			__le32 immediate;
			__le64 qp;
			__le64 unused;
		} receive;
	};
	uint8_t type_and_phase, status;
	__le16 flags;
	__le32 tag;
};

/* All of a context's queues share one register. */
enum { DOORBELL_SQ, DOORBELL_RQ, DOORBELL_SRQ };

struct doorbell {
	__le32 next_index;
	__le32 type_and_queue;
};

static void describe(struct ib_uverbs_query_device_resp *device)
{
	device->vendor_id = VENDOR_BROADCOM;
	device->vendor_part_id = PART_BCM57414;
	device->max_sge = SEGMENTS;
	device->max_sge_rd = SEGMENTS;
	device->max_srq_sge = SEGMENTS;
	device->atomic_cap = IBV_ATOMIC_NONE;
}

static void open_context(const void *in, void *out)
{
	*(struct bnxt_re_uctx_resp *)out = (struct bnxt_re_uctx_resp){
		.max_qp = 1 << 16,
		.pg_size = PAGE_BYTES,
		.cqe_sz = sizeof(struct cqe),
		.max_cqd = (1 << 20) - 1,
	};
}

static void create_pd(uint32_t handle, void *out)
{
	*(struct bnxt_re_pd_resp *)out = (struct bnxt_re_pd_resp){
		.pdid = handle,
		.dbr = DOORBELL_PAGE,
	};
}

/* The commands do not give a ring's size: both sides round up to the same power of two. */
static struct ring ring_for(uint64_t address, uint32_t entries, uint32_t stride)
{
	struct ring ring = { .base = (void *)(uintptr_t)address, .size = 2, .stride = stride };

	while (ring.size <= entries)
		ring.size *= 2;
	return ring;
}

static void create_cq(struct cq *cq, const struct ib_uverbs_create_cq *command, const void *in,
		      void *out)
{
	const struct bnxt_re_cq_req *asked = in;

	cq->ring = ring_for(asked->cq_va, command->cqe, sizeof(struct cqe));
	*(struct bnxt_re_cq_resp *)out = (struct bnxt_re_cq_resp){
		.cqid = cq->object.handle,
		.phase = 1,
	};
}

static void create_qp(struct qp *qp, const struct ib_uverbs_create_qp *command, const void *in,
		      void *out)
{
	const struct bnxt_re_qp_req *asked = in;

	qp->sq = ring_for(asked->qpsva, command->max_send_wr + SEND_SLACK, sizeof(struct wqe));
	qp->own_rq.ring = ring_for(asked->qprva, command->max_recv_wr, sizeof(struct wqe));
	qp->name = asked->qp_handle;
	((struct bnxt_re_qp_resp *)out)->qpid = qp->number;
}

static void create_srq(struct rq *srq, const struct ib_uverbs_create_srq *command, const void *in,
		       void *out)
{
	const struct bnxt_re_srq_req *asked = in;

	srq->ring = ring_for(asked->srqva, command->max_wr, sizeof(struct wqe));
	((struct bnxt_re_srq_resp *)out)->srqid = srq->number;
}

/* Gives the ring's next entry if the doorbell names the queue, and clears the doorbell. */
static const struct wqe *take(const struct context *context, uint32_t type, uint32_t queue,
			      struct ring *ring)
{
	struct doorbell *doorbell = standin_mapped(context, DOORBELL_PAGE);

	if (le32toh(doorbell->type_and_queue) != (type << 28 | queue))
		return NULL;
	EXPECT_EQ(le32toh(doorbell->next_index), (ring->done + 1) % ring->size);
	*doorbell = (struct doorbell){};
	return ring_at(ring, ring->done++);
}

static void read_segments(struct work *work, const struct wqe *wqe)
{
	work->count = wqe->units - HEADER_UNITS;
	EXPECT_LE(work->count, WORK_SEGMENTS);
	for (unsigned int i = 0; i < work->count; i++) {
		work->local[i].address = le64toh(wqe->data[i].address);
		work->local[i].length = le32toh(wqe->data[i].length);
		work->local[i].key = le32toh(wqe->data[i].key);
	}
}

static void read_data(struct entry *entry, const struct wqe *wqe)
{
	uint32_t length = le32toh(wqe->length);

	if (!(wqe->flags & WQE_INLINE)) {
		read_segments(&entry->work, wqe);
		EXPECT_EQ(work_length(&entry->work), length);
		return;
	}
	EXPECT_LE(length, sizeof(wqe->data));
	EXPECT_EQ(wqe->units, HEADER_UNITS + (length + UNIT - 1) / UNIT);
	entry->is_inline = true;
	entry->inline_length = length;
	memcpy(entry->inline_data, wqe->data, length);
}

static enum operation operation_of(uint8_t opcode)
{
	switch (opcode) {
	case WQE_RECEIVE:
		return OP_RECEIVE;
	case WQE_SEND:
		return OP_SEND;
	case WQE_WRITE:
		return OP_WRITE;
	case WQE_WRITE_IMMEDIATE:
		return OP_WRITE_IMMEDIATE;
	case WQE_READ:
		return OP_READ;
	}
	FAIL("the bnxt_re stand-in does not know opcode %#x", opcode);
}

static bool take_request(struct qp *qp, struct entry *entry)
{
	const struct wqe *wqe = take(qp->object.context, DOORBELL_SQ, qp->number, &qp->sq);
	struct work *work = &entry->work;

	if (!wqe)
		return false;
	entry->tag = qp->sq.done % qp->sq.size;
	work->operation = operation_of(wqe->opcode);
	work->suppressed = !(wqe->flags & WQE_SIGNALLED);
	work->remote_address = le64toh(wqe->remote_address);
	work->remote_key = le32toh(wqe->remote_key);
	if (work->operation == OP_WRITE_IMMEDIATE)
		work->immediate = htobe32(le32toh(wqe->immediate));
	read_data(entry, wqe);
	return true;
}

static bool take_receive(struct rq *rq, struct entry *entry)
{
	const struct wqe *wqe = take(rq->object.context, rq->shared ? DOORBELL_SRQ : DOORBELL_RQ,
				     rq->number, &rq->ring);

	if (!wqe)
		return false;
	entry->tag = le32toh(wqe->tag);
	entry->work.operation = operation_of(wqe->opcode);
	read_segments(&entry->work, wqe);
	return true;
}

/* The phase bit hands the entry over. It is set on the first lap of the ring. */
static void publish(struct cq *cq, struct cqe *filled, uint8_t type)
{
	struct cqe *slot = ring_at(&cq->ring, cq->ring.done);
	uint8_t lap = cq->ring.done++ / cq->ring.size % 2;

	filled->type_and_phase = lap;
	*slot = *filled;
	__atomic_store_n(&slot->type_and_phase, type << 1 | !lap, __ATOMIC_RELEASE);
}

static void complete_request(struct qp *qp, const struct entry *request, uint32_t length)
{
	struct cqe done = { .request = { htole64(qp->name), htole32(request->tag) } };

	publish(qp->send_cq, &done, CQE_REQUEST);
}

static void complete_receive(struct qp *qp, const struct entry *receive,
			     const struct entry *request, uint32_t length)
{
	uint16_t flags = qp->rq->shared ? CQE_FROM_SRQ : 0;
	struct cqe done = {
		.receive.length = htole32(length),
		.receive.immediate = htole32(be32toh(request->work.immediate)),
		.receive.qp = htole64(qp->name),
		.tag = htole32(receive->tag),
	};

	if (request->work.operation == OP_WRITE_IMMEDIATE)
		flags |= CQE_IMMEDIATE | CQE_BY_WRITE;
	done.flags = htole16(flags);
	publish(qp->receive_cq, &done, CQE_RECEIVE);
}

const struct model standin_bnxt_re = {
	.provider = "bnxt_re",
	.driver_id = RDMA_DRIVER_BNXT_RE,
	.abi_version = BNXT_RE_ABI_VERSION,
	.describe = describe,
	.open = open_context,
	.create_pd = create_pd,
	.create_cq = create_cq,
	.create_qp = create_qp,
	.create_srq = create_srq,
	.take_request = take_request,
	.take_receive = take_receive,
	.complete_request = complete_request,
	.complete_receive = complete_receive,
};
