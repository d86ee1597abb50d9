// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The stand-in's model of mlx5: the formats of libmlx5's commands, queues and doorbells. */
#include <infiniband/mlx5dv.h>
#include <rdma/ib_user_ioctl_verbs.h>
#include <rdma/mlx5-abi.h>

#include "model.h"

#define VENDOR_MELLANOX	0x02c9
#define PART_CONNECTX_5	0x1017

/* An entry is made of units of this size, and a send takes at most MAX_SEND_SIZE. */
#define UNIT		16
#define MAX_SEND_SIZE	512
#define MAX_DEPTH	32768

/*
 * A doorbell page has its registers from this offset. Each has two halves, used in
 * turn. With any register but the first, libmlx5 copies a small entry there whole.
 */
#define REGISTERS	0x800
#define REGISTER_SIZE	512
#define PAGE_REGISTERS	2
/* The one for all QPs that ask for none of their own. libmlx5 locks it. */
#define SHARED_REGISTER	1
#define OWN_REGISTERS	1024

static void describe(struct ib_uverbs_query_device_resp *device)
{
	device->vendor_id = VENDOR_MELLANOX;
	device->vendor_part_id = PART_CONNECTX_5;
	device->max_sge = 30;
	device->max_sge_rd = 30;
	device->max_qp_wr = MAX_DEPTH;
	device->max_srq_wr = MAX_DEPTH - 1;
	device->max_qp_rd_atom = 16;
	device->max_qp_init_rd_atom = 16;
}

static void open_context(const void *in, void *out)
{
	const struct mlx5_ib_alloc_ucontext_req_v2 *asked = in;

	*(struct mlx5_ib_alloc_ucontext_resp *)out = (struct mlx5_ib_alloc_ucontext_resp){
		.qp_tab_size = 1 << 18,
		.bf_reg_size = REGISTER_SIZE,
		.tot_bfregs = asked->total_num_bfregs,
		.num_dyn_bfregs = OWN_REGISTERS,
		.cache_line_size = 64,
		.max_sq_desc_sz = MAX_SEND_SIZE,
		.max_rq_desc_sz = MAX_SEND_SIZE,
		.max_send_wqebb = MAX_DEPTH,
		.max_recv_wr = MAX_DEPTH,
		.max_srq_recv_wr = MAX_DEPTH,
		.num_ports = 1,
		/* Completions name a QP by the provider's own index. */
		.cqe_version = 1,
	};
}

static void create_pd(uint32_t handle, void *out)
{
	((struct mlx5_ib_alloc_pd_resp *)out)->pdn = handle;
}

static void create_cq(struct cq *cq, const struct ib_uverbs_create_cq *command, const void *in,
		      void *out)
{
	const struct mlx5_ib_create_cq *asked = in;

	EXPECT_EQ(asked->cqe_size, sizeof(struct mlx5_cqe64));
	cq->ring.base = (void *)(uintptr_t)asked->buf_addr;
	cq->ring.size = command->cqe + 1;
	cq->ring.stride = asked->cqe_size;
	((struct mlx5_ib_create_cq_resp *)out)->cqn = cq->object.handle;
}

static uint8_t *find_register(const struct qp *qp, const struct mlx5_ib_create_qp *asked)
{
	bool own = asked->flags & MLX5_QP_FLAG_BFREG_INDEX;
	unsigned int index = own ? asked->bfreg_index : SHARED_REGISTER;
	off_t page = own ? MLX5_IB_MMAP_ALLOC_WC << 8 | index / PAGE_REGISTERS : 0;

	return standin_mapped(qp->object.context, page * PAGE_BYTES) + REGISTERS +
	       index % PAGE_REGISTERS * REGISTER_SIZE;
}

/* One buffer holds the receive queue, and then the send queue. */
static void create_qp(struct qp *qp, const struct ib_uverbs_create_qp *command, const void *in,
		      void *out)
{
	const struct mlx5_ib_create_qp *asked = in;
	uint32_t *records = (void *)(uintptr_t)asked->db_addr;
	struct ring *rq = &qp->own_rq.ring;

	rq->base = (void *)(uintptr_t)asked->buf_addr;
	rq->size = asked->rq_wqe_count;
	rq->stride = 1 << asked->rq_wqe_shift;
	rq->record = &records[MLX5_RCV_DBR];
	qp->sq.base = rq->base + rq->size * rq->stride;
	qp->sq.size = asked->sq_wqe_count;
	qp->sq.stride = MLX5_SEND_WQE_BB;
	qp->sq.record = &records[MLX5_SND_DBR];
	qp->name = asked->uidx;
	qp->doorbell = find_register(qp, asked);
	((struct mlx5_ib_create_qp_resp *)out)->bfreg_index = SHARED_REGISTER;
}

static void create_srq(struct rq *srq, const struct ib_uverbs_create_srq *command, const void *in,
		       void *out)
{
	const struct mlx5_ib_create_srq *asked = in;

	srq->ring.base = (void *)(uintptr_t)asked->buf_addr;
	srq->ring.size = command->max_wr + 1;
	srq->ring.stride = 2 * UNIT;
	while (srq->ring.stride < UNIT * (1 + command->max_sge))
		srq->ring.stride *= 2;
	srq->ring.record = (void *)(uintptr_t)asked->db_addr;
	((struct mlx5_ib_create_srq_resp *)out)->srqn = srq->number;
}

/* How many of the ring's units the doorbell record says are new */
static uint16_t announced(const struct ring *ring)
{
	return be32toh(*ring->record) - ring->done;
}

static void read_segments(struct work *work, const struct mlx5_wqe_data_seg *from, const void *end)
{
	for (; (void *)from < end && be32toh(from->lkey) != MLX5_INVALID_LKEY; from++) {
		EXPECT_LT(work->count, WORK_SEGMENTS);
		work->local[work->count++] = (struct segment){
			be64toh(from->addr), be32toh(from->byte_count), be32toh(from->lkey)
		};
	}
}

static void read_data(struct entry *entry, const void *from, const void *end)
{
	const struct mlx5_wqe_inl_data_seg *header = from;

	if (from == end || !(be32toh(header->byte_count) & MLX5_INLINE_SEG)) {
		read_segments(&entry->work, from, end);
		return;
	}
	entry->is_inline = true;
	entry->inline_length = be32toh(header->byte_count) & ~MLX5_INLINE_SEG;
	EXPECT_LE(sizeof(*header) + entry->inline_length, end - from);
	memcpy(entry->inline_data, header + 1, entry->inline_length);
}

static enum operation operation_of(uint8_t opcode)
{
	switch (opcode) {
	case MLX5_OPCODE_SEND:
		return OP_SEND;
	case MLX5_OPCODE_RDMA_WRITE:
		return OP_WRITE;
	case MLX5_OPCODE_RDMA_WRITE_IMM:
		return OP_WRITE_IMMEDIATE;
	case MLX5_OPCODE_RDMA_READ:
		return OP_READ;
	case MLX5_OPCODE_ATOMIC_FA:
		return OP_FETCH_ADD;
	case MLX5_OPCODE_ATOMIC_CS:
		return OP_COMPARE_SWAP;
	}
	FAIL("the mlx5 stand-in does not know opcode %#x", opcode);
}

static void read_request(struct entry *entry, const struct mlx5_wqe_ctrl_seg *control, size_t size)
{
	const struct mlx5_wqe_raddr_seg *remote = (void *)(control + 1);
	const struct mlx5_wqe_atomic_seg *atomic = (void *)(remote + 1);
	struct work *work = &entry->work;
	const void *data = control + 1;

	entry->opcode = be32toh(control->opmod_idx_opcode);
	entry->tag = (uint16_t)(be32toh(control->opmod_idx_opcode) >> 8);
	work->operation = operation_of(entry->opcode);
	work->suppressed = !(control->fm_ce_se & MLX5_WQE_CTRL_CQ_UPDATE);
	/* For any other opcode ibv_wr_*() leave what an earlier entry had there. */
	if (work->operation == OP_WRITE_IMMEDIATE)
		work->immediate = control->imm;
	if (work->operation != OP_SEND) {
		work->remote_address = be64toh(remote->raddr);
		work->remote_key = be32toh(remote->rkey);
		data = remote + 1;
	}
	if (work->operation == OP_FETCH_ADD || work->operation == OP_COMPARE_SWAP) {
		work->operand = be64toh(atomic->swap_add);
		data = atomic + 1;
	}
	if (work->operation == OP_COMPARE_SWAP)
		work->compare = be64toh(atomic->compare);
	read_data(entry, data, (void *)control + size);
}

/* The doorbell is the entry's first eight bytes. Clearing it lets the next one be seen. */
static void expect_doorbell(const struct qp *qp, const void *entry)
{
	uint8_t *first = qp->doorbell, *second = first + REGISTER_SIZE / 2;

	EXPECT(!memcmp(first, entry, 8) || !memcmp(second, entry, 8));
	memset(first, 0, REGISTER_SIZE);
}

static bool take_request(struct qp *qp, struct entry *entry)
{
	uint64_t copy[MAX_SEND_SIZE / sizeof(uint64_t)];
	const struct mlx5_wqe_ctrl_seg *control = (void *)copy;
	uint32_t blocks = announced(&qp->sq), size;

	if (!blocks)
		return false;
	/* An entry may wrap round the end of the ring. */
	EXPECT_LE(blocks * MLX5_SEND_WQE_BB, sizeof(copy));
	for (uint32_t i = 0; i < blocks; i++)
		memcpy((void *)copy + i * MLX5_SEND_WQE_BB, ring_at(&qp->sq, qp->sq.done + i),
		       MLX5_SEND_WQE_BB);
	size = (be32toh(control->qpn_ds) & 0x3f) * UNIT;
	EXPECT_EQ((size + MLX5_SEND_WQE_BB - 1) / MLX5_SEND_WQE_BB, blocks);
	EXPECT_EQ(be32toh(control->qpn_ds) >> 8, qp->number);
	expect_doorbell(qp, control);
	read_request(entry, control, size);
	EXPECT_EQ(entry->tag, (uint16_t)qp->sq.done);
	qp->sq.done += blocks;
	return true;
}

/* A receive has no doorbell but the record. */
static bool take_receive(struct rq *rq, struct entry *entry)
{
	const struct mlx5_wqe_srq_next_seg *link;
	const void *start;

	if (!announced(&rq->ring))
		return false;
	EXPECT_EQ(announced(&rq->ring), 1);
	entry->tag = rq->shared ? rq->next_index : rq->ring.done;
	start = ring_at(&rq->ring, entry->tag);
	link = start;
	if (rq->shared)
		rq->next_index = be16toh(link->next_wqe_index);
	entry->work.operation = OP_RECEIVE;
	read_segments(&entry->work, rq->shared ? link + 1 : start, start + rq->ring.stride);
	rq->ring.done++;
	return true;
}

/* The last byte hands the entry over: its lowest bit changes with each lap of the ring. */
static void publish(struct cq *cq, const struct mlx5_cqe64 *filled, uint8_t type)
{
	struct mlx5_cqe64 *slot = ring_at(&cq->ring, cq->ring.done);
	uint8_t lap = cq->ring.done++ / cq->ring.size % 2;

	memcpy(slot, filled, offsetof(struct mlx5_cqe64, op_own));
	__atomic_store_n(&slot->op_own, type << 4 | lap, __ATOMIC_RELEASE);
}

static void complete_request(struct qp *qp, const struct entry *request, uint32_t length)
{
	struct mlx5_cqe64 done = {
		.srqn_uidx = htobe32(qp->name),
		/* Only what brings data back has a length. */
		.byte_cnt = htobe32(request->work.operation >= OP_READ ? length : 0),
		.sop_drop_qpn = htobe32(request->opcode << 24 | qp->number),
		.wqe_counter = htobe16(request->tag),
	};

	publish(qp->send_cq, &done, MLX5_CQE_REQ);
}

static void complete_receive(struct qp *qp, const struct entry *receive,
			     const struct entry *request, uint32_t length)
{
	struct mlx5_cqe64 done = {
		.srqn_uidx = htobe32(qp->name),
		.imm_inval_pkey = request->work.immediate,
		.byte_cnt = htobe32(length),
		.sop_drop_qpn = htobe32(qp->number),
		.wqe_counter = htobe16(receive->tag),
	};

	publish(qp->receive_cq, &done,
		request->work.operation == OP_SEND ? MLX5_CQE_RESP_SEND : MLX5_CQE_RESP_WR_IMM);
}

const struct model standin_mlx5 = {
	.provider = "mlx5",
	.driver_id = RDMA_DRIVER_MLX5,
	.abi_version = MLX5_IB_UVERBS_ABI_VERSION,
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
