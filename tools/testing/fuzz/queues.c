// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The verbs objects that connects name, and enough traffic to make channels signal. */
#include <fcntl.h>

#include "fuzz.h"

#define CQ_LENGTH	256

bool open_verbs(struct adapter *ia, uint32_t index)
{
	struct ibv_device **devices = ibv_get_device_list(NULL), **device = devices;

	EXPECT(devices);
	while (*device && ibv_get_device_index(*device) != index)
		device++;
	ia->verbs = *device ? ibv_open_device(*device) : NULL;
	ibv_free_device_list(devices);
	if (!ia->verbs)
		return false;
	ia->pd = ibv_alloc_pd(ia->verbs);
	ia->channel = ibv_create_comp_channel(ia->verbs);
	if (!ia->pd || !ia->channel)
		return false;
	EXPECT_SYS(fcntl(ia->channel->fd, F_SETFL, O_NONBLOCK));
	ia->buffer = map_memory(BUFFER_SIZE);
	ia->cq = ibv_create_cq(ia->verbs, CQ_LENGTH, NULL, ia->channel, 0);
	ia->mr = ibv_reg_mr(ia->pd, ia->buffer, BUFFER_SIZE, IBV_ACCESS_LOCAL_WRITE);
	return ia->cq && ia->mr && !ibv_req_notify_cq(ia->cq, 0);
}

void make_qp(struct adapter *ia, struct endpoint *ep)
{
	struct ibv_qp_init_attr init = {
		.send_cq = ia->cq,
		.recv_cq = ia->cq,
		.cap = { RAW_DEPTH, RAW_DEPTH, 1, 1 },
		.qp_type = ep->datagram ? IBV_QPT_UD : IBV_QPT_RC,
	};
	struct ibv_qp_attr attr = {
		.qp_state = IBV_QPS_INIT,
		.port_num = 1,
		.qp_access_flags = IBV_ACCESS_REMOTE_WRITE,
	};
	struct ibv_sge sge = { (uintptr_t)ia->buffer, KIB, ia->mr->lkey };
	struct ibv_recv_wr *bad, wr = { .sg_list = &sge, .num_sge = 1 };

	ep->qp = ibv_create_qp(ia->pd, &init);
	if (!ep->qp)
		return;
	ep->qp_num = ep->qp->qp_num;
	ibv_modify_qp(ep->qp, &attr, IBV_QP_STATE | IBV_QP_PORT |
		      (ia->iwarp ? 0 : IBV_QP_PKEY_INDEX) |
		      (ep->datagram ? IBV_QP_QKEY : IBV_QP_ACCESS_FLAGS));
	for (int i = 0; i < RAW_DEPTH; i++)
		ibv_post_recv(ep->qp, &wr, &bad);
}

/* A QP that the driver still has is mostly left to the process's exit. Its number stays. */
void drop_qp(struct adapter *ia, struct endpoint *ep)
{
	struct daplt_qp_reclaim args = ARGS(qp_reclaim, .qp_num = ep->qp_num);

	if (ep->qp && (call(ia, DAPLT_QP_RECLAIM, &args) || one_in(30)))
		ibv_destroy_qp(ep->qp);
	ep->qp = NULL;
	ep->started = false;
	ep->connected = false;
}

void destroy_busy_qp(struct adapter *ia)
{
	struct endpoint *ep = &ANY(ia->endpoints);

	if (pthread_mutex_trylock(&ep->lock))
		return;
	COUNT(tally->lies);
	drop_qp(ia, ep);
	pthread_mutex_unlock(&ep->lock);
}

void send_first_frame(struct adapter *ia, struct endpoint *ep)
{
	struct ibv_send_wr *bad, wr = { .opcode = IBV_WR_RDMA_WRITE, .wr.rdma.rkey = 1 };

	if (ia->iwarp && ep->qp)
		ibv_post_send(ep->qp, &wr, &bad);
}

void send_message(struct adapter *ia, struct endpoint *ep)
{
	struct ibv_sge sge = { (uintptr_t)ia->buffer + KIB, 1 + random_below(KIB), ia->mr->lkey };
	struct ibv_send_wr *bad, wr = {
		.sg_list = &sge,
		.num_sge = 1,
		.opcode = IBV_WR_SEND,
		.send_flags = IBV_SEND_SIGNALED,
	};

	if (ep->connected && ep->qp)
		ibv_post_send(ep->qp, &wr, &bad);
}

void transfer(struct adapter *ia)
{
	struct endpoint *ep = &ANY(ia->endpoints);

	if (pthread_mutex_trylock(&ep->lock))
		return;
	send_message(ia, ep);
	pthread_mutex_unlock(&ep->lock);
}

void poll_queues(struct adapter *ia)
{
	struct ibv_wc wc;
	struct ibv_cq *cq;
	void *context;

	if (!ibv_get_cq_event(ia->channel, &cq, &context)) {
		ibv_ack_cq_events(cq, 1);
		ibv_req_notify_cq(cq, 0);
	}
	while (ibv_poll_cq(ia->cq, 1, &wc) == 1)
		if (wc.status == IBV_WC_SUCCESS)
			COUNT(tally->transfers);
}
