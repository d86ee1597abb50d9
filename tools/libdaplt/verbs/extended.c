// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "verbs/extended.h"

#define VENDOR_MELLANOX	0x02c9
/* Each has a doorbell register, and those are scarce. libmlx5 takes as many for other QPs. */
#define MAX_THREAD_DOMAINS	16

/* Once the verbs object has gone. */
void qp_free_domain(struct qp *qp)
{
	struct qp_extended *extended = &qp->extended;

	if (!extended->td)
		return;
	if (extended->domain)
		ibv_dealloc_pd(object_take(&extended->domain));
	ibv_dealloc_td(object_take(&extended->td));
	__atomic_sub_fetch(&qp->context->device->thread_domains, 1, __ATOMIC_RELAXED);
}

/* Returns the PD to make the QP on: one with a thread domain, while there are any to be had. */
static struct ibv_pd *qp_alloc_domain(struct qp *qp)
{
	unsigned int *count = &qp->context->device->thread_domains;
	struct ibv_parent_domain_init_attr parent = { .pd = qp->pd->ibv };

	if (__atomic_add_fetch(count, 1, __ATOMIC_RELAXED) <= MAX_THREAD_DOMAINS)
		parent.td = ibv_alloc_td(qp->context->ibv, &(struct ibv_td_init_attr){});
	if (!parent.td) {
		__atomic_sub_fetch(count, 1, __ATOMIC_RELAXED);
		return parent.pd;
	}
	qp->extended.td = parent.td;
	qp->extended.domain = ibv_alloc_parent_domain(qp->context->ibv, &parent);
	return qp->extended.domain ?: parent.pd;
}

/*
 * Makes the verbs object as ibv_create_qp() would. Returns false if that is still to be done,
 * as it is for the same vendor's older drivers.
 */
bool qp_create_extended(struct qp *qp, struct ibv_qp_init_attr *init)
{
	const struct limits *limits = &qp->context->limits;
	struct ibv_qp_init_attr_ex attr = {
		.qp_context = init->qp_context,
		.send_cq = init->send_cq,
		.recv_cq = init->recv_cq,
		.srq = init->srq,
		.cap = init->cap,
		.qp_type = init->qp_type,
		.comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS,
		/* These size the queue's entries, and a bind by ibv_post_send() is the largest. */
		.send_ops_flags = IBV_QP_EX_WITH_SEND | IBV_QP_EX_WITH_RDMA_WRITE |
				  IBV_QP_EX_WITH_RDMA_READ | IBV_QP_EX_WITH_BIND_MW,
	};

	if (limits->attr.vendor_id != VENDOR_MELLANOX || qp->datagram)
		return false;
	attr.pd = qp_alloc_domain(qp);
	qp->ibv = ibv_create_qp_ex(qp->context->ibv, &attr);
	if (!qp->ibv) {
		qp_free_domain(qp);
		return false;
	}
	qp->extended.ibv = ibv_qp_to_qp_ex(qp->ibv);
	init->cap = attr.cap;
	return true;
}

/* Under the endpoint's lock, for a plain request with the ID and the flags of a work request. */
void qp_submit_extended(struct qp *qp, const struct post *post, const DAT_RMR_TRIPLET *remote,
			uint64_t id, unsigned int flags)
{
	const DAT_LMR_TRIPLET *local = post->local;
	struct ibv_qp_ex *ibv = qp->extended.ibv;
	int error;

	ibv_wr_start(ibv);
	ibv->wr_id = id;
	ibv->wr_flags = flags;
	if (post->type == EVENT_SEND)
		ibv_wr_send(ibv);
	else if (post->type == EVENT_WRITE)
		ibv_wr_rdma_write(ibv, remote->rmr_context, remote->virtual_address);
	else
		ibv_wr_rdma_read(ibv, remote->rmr_context, remote->virtual_address);
	if (flags & IBV_SEND_INLINE)
		ibv_wr_set_inline_data(ibv, to_pointer(local->virtual_address),
				       local->segment_length);
	else if (post->count == 1)
		ibv_wr_set_sge(ibv, local->lmr_context, local->virtual_address,
			       local->segment_length);
	else
		ibv_wr_set_sge_list(ibv, post->count, (const struct ibv_sge *)local);
	error = ibv_wr_complete(ibv);
	if (unlikely(error))
		qp_post_failed(ibv->wr_id, "ibv_wr_complete", error);
}
