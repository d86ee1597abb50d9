// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Builds queues with libibverbs, and connects them by ioctl. */
#include <sys/mman.h>

#include "raw_verbs.h"

#define EXCHANGE_SIZE	(KIB / 2)
#define CQ_LENGTH	256
#define REMOTE_RIGHTS	(IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE)

#define EXPECT_MADE(call) ({						\
	typeof(call) made_ = (call);					\
									\
	if (!made_)							\
		FAIL("%s: %s", #call, strerror(errno));			\
	made_;								\
})

struct ibv_context *raw_open_verbs(int fd)
{
	struct ibv_device **devices = EXPECT_MADE(ibv_get_device_list(NULL)), **device = devices;
	int index = raw_query_ia(fd).out_attr.index;
	struct ibv_context *verbs;

	while (*device && ibv_get_device_index(*device) != index)
		device++;
	EXPECT(*device);
	verbs = EXPECT_MADE(ibv_open_device(*device));
	ibv_free_device_list(devices);
	return verbs;
}

void raw_node_open(struct raw_node *node)
{
	int fd = raw_open_ia();

	node->fd = fd;
	node->iwarp = raw_query_ia(fd).out_attr.transport == DAPLT_TRANSPORT_IWARP;
	node->verbs = raw_open_verbs(fd);
	node->pd = EXPECT_MADE(ibv_alloc_pd(node->verbs));
	node->channel = EXPECT_MADE(ibv_create_comp_channel(node->verbs));
	node->cq = EXPECT_MADE(ibv_create_cq(node->verbs, CQ_LENGTH, NULL, node->channel, 0));
	node->qp = raw_make_qp(node, IBV_QPT_RC);
	node->buffer = map_memory(RAW_BUFFER_SIZE);
	node->mr = EXPECT_MADE(ibv_reg_mr(node->pd, node->buffer, RAW_BUFFER_SIZE,
					  IBV_ACCESS_LOCAL_WRITE | REMOTE_RIGHTS));

	node->usage = EXPECT_MADE(raw_map_usage(fd, 1));
	node->control = raw_make_evd(fd, RAW_EVD_LENGTH, -1);
	node->transfers = raw_make_evd(fd, RAW_EVD_LENGTH, node->channel->fd);
	node->ep = raw_make_ep(&node->control, 1, 0);
}

void raw_node_close(struct raw_node *node)
{
	EXPECT_SYS(ioctl(node->fd, DAPLT_IA_CLOSE, &ARGS(ia_close)));
	EXPECT_SYS(munmap(node->control.ring, sizeof(struct daplt_ring)));
	EXPECT_SYS(munmap(node->transfers.ring, sizeof(struct daplt_ring)));
	EXPECT_SYS(munmap(node->usage, getpagesize()));
	EXPECT_SYS(close(node->fd));
	raw_close_verbs(node);
}

void raw_close_verbs(struct raw_node *node)
{
	EXPECT_EQ(ibv_destroy_qp(node->qp), 0);
	EXPECT_EQ(ibv_destroy_cq(node->cq), 0);
	EXPECT_EQ(ibv_destroy_comp_channel(node->channel), 0);
	EXPECT_EQ(ibv_dereg_mr(node->mr), 0);
	EXPECT_EQ(ibv_dealloc_pd(node->pd), 0);
	EXPECT_EQ(ibv_close_device(node->verbs), 0);
	EXPECT_SYS(munmap(node->buffer, RAW_BUFFER_SIZE));
}

struct ibv_qp *raw_make_qp(const struct raw_node *node, enum ibv_qp_type type)
{
	struct daplt_ia_attr ia = raw_query_ia(node->fd).out_attr;
	struct ibv_qp_init_attr init = {
		.send_cq = node->cq,
		.recv_cq = node->cq,
		.cap = { RAW_DEPTH, RAW_DEPTH, 1, 1 },
		.qp_type = type,
	};
	struct ibv_qp_attr attr = {
		.qp_state = IBV_QPS_INIT,
		.port_num = ia.port,
		.pkey_index = ia.pkey_index,
		.qp_access_flags = REMOTE_RIGHTS,
	};
	struct ibv_qp *qp = EXPECT_MADE(ibv_create_qp(node->pd, &init));

	EXPECT_EQ(ibv_modify_qp(qp, &attr, IBV_QP_STATE | IBV_QP_PORT |
				(node->iwarp ? 0 : IBV_QP_PKEY_INDEX) |
				(type == IBV_QPT_UD ? IBV_QP_QKEY : IBV_QP_ACCESS_FLAGS)), 0);
	return qp;
}

int raw_make_ready(struct ibv_qp *qp, const struct daplt_path *path, uint8_t reads_in,
		   uint8_t reads_out)
{
	const struct ib_uverbs_ah_attr *ah = &path->ah_attr;
	struct ibv_qp_attr attr = {
		.qp_state = IBV_QPS_RTR,
		.ah_attr = {
			.grh.flow_label = ah->grh.flow_label,
			.grh.sgid_index = ah->grh.sgid_index,
			.grh.hop_limit = ah->grh.hop_limit,
			.grh.traffic_class = ah->grh.traffic_class,
			.dlid = ah->dlid,
			.sl = ah->sl,
			.src_path_bits = ah->src_path_bits,
			.static_rate = ah->static_rate,
			.is_global = ah->is_global,
			.port_num = ah->port_num,
		},
		.path_mtu = path->path_mtu,
		.dest_qp_num = path->dest_qp_num,
		.rq_psn = path->rq_psn,
		.max_dest_rd_atomic = reads_in,
		.min_rnr_timer = 12,
		.sq_psn = path->sq_psn,
		.timeout = path->timeout,
		.retry_cnt = path->retry_cnt,
		.rnr_retry = path->rnr_retry,
		.max_rd_atomic = reads_out,
	};
	int error;

	memcpy(&attr.ah_attr.grh.dgid, ah->grh.dgid, sizeof(ah->grh.dgid));
	error = ibv_modify_qp(qp, &attr, IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU |
			      IBV_QP_DEST_QPN | IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC |
			      IBV_QP_MIN_RNR_TIMER);
	attr.qp_state = IBV_QPS_RTS;
	return error ?: ibv_modify_qp(qp, &attr, IBV_QP_STATE | IBV_QP_SQ_PSN | IBV_QP_TIMEOUT |
				      IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
				      IBV_QP_MAX_QP_RD_ATOMIC);
}

struct daplt_conn_param raw_param(const struct raw_node *node)
{
	return (struct daplt_conn_param){
		.verbs_fd = node->verbs->cmd_fd,
		.qp_num = node->qp->qp_num,
		.reads_in = RAW_READS,
		.reads_out = RAW_READS,
	};
}

int raw_report(const struct raw_node *node, enum daplt_report report)
{
	return ioctl(node->fd, DAPLT_EP_REPORT,
		     &ARGS(ep_report, .ep = node->ep, .qp_num = node->qp->qp_num,
			   .report = report));
}

int raw_disconnect(const struct raw_node *node, uint32_t flags)
{
	return ioctl(node->fd, DAPLT_EP_DISCONNECT,
		     &ARGS(ep_disconnect, .ep = node->ep, .flags = flags));
}

uint32_t raw_start_connect(const struct raw_node *node, uint16_t port)
{
	struct daplt_ep_connect args = ARGS(ep_connect, .ep = node->ep,
					    .address = raw_address(port),
					    .timeout_us = patience_us(), .param = raw_param(node));

	EXPECT_SYS(ioctl(node->fd, DAPLT_EP_CONNECT, &args));
	return args.param.out_peer;
}

void raw_accept(const struct raw_node *node, uint64_t request)
{
	struct daplt_request_accept args = ARGS(request_accept, .request = request, .ep = node->ep,
						.param = raw_param(node));

	EXPECT_SYS(ioctl(node->fd, DAPLT_REQUEST_ACCEPT, &args));
	/* The module sends the event itself, once the QP has left time-wait. */
	if (!args.out_make_ready && !node->iwarp &&
	    raw_query_ep(node->fd, node->ep).out_state == DAPLT_EP_COMPLETION_PENDING)
		args.out_path = EXPECT_RAW(&node->control, MAKE_READY, 0).detail.path;
	else if (!args.out_make_ready)
		return;
	EXPECT_EQ(raw_make_ready(node->qp, &args.out_path, args.out_reads_in, args.out_reads_out),
		  0);
	EXPECT_SYS(raw_report(node, DAPLT_REPORT_READY));
}

struct daplt_ring_entry raw_finish_connect(const struct raw_node *node)
{
	struct ibv_send_wr first = { .opcode = IBV_WR_RDMA_WRITE, .wr.rdma.rkey = 1 }, *bad;
	struct daplt_ring_entry entry;

	if (!node->iwarp) {
		entry = EXPECT_RAW(&node->control, MAKE_READY, 0);
		EXPECT_EQ(raw_make_ready(node->qp, &entry.detail.path, entry.detail.reads_in,
					 entry.detail.reads_out), 0);
		EXPECT_SYS(raw_report(node, DAPLT_REPORT_READY));
	}
	entry = EXPECT_RAW(&node->control, CONNECTION, DAPLT_ESTABLISHED);
	/* On siw the acceptor waits for the initiator's first frame. */
	if (node->iwarp)
		EXPECT_EQ(ibv_post_send(node->qp, &first, &bad), 0);
	return entry;
}

int raw_post_send(const struct raw_node *node, size_t offset, size_t length)
{
	struct ibv_sge sge = { (uintptr_t)node->buffer + offset, length, node->mr->lkey };
	struct ibv_send_wr *bad, wr = {
		.sg_list = &sge,
		.num_sge = 1,
		.opcode = IBV_WR_SEND,
		.send_flags = IBV_SEND_SIGNALED,
	};

	return ibv_post_send(node->qp, &wr, &bad);
}

int raw_post_recv(const struct raw_node *node, size_t offset, size_t length)
{
	struct ibv_sge sge = { (uintptr_t)node->buffer + offset, length, node->mr->lkey };
	struct ibv_recv_wr *bad, wr = { .sg_list = &sge, .num_sge = 1 };

	return ibv_post_recv(node->qp, &wr, &bad);
}

struct ibv_wc raw_poll(const struct raw_node *node)
{
	struct ibv_wc wc;

	EXPECT_SOON(ibv_poll_cq(node->cq, 1, &wc) == 1);
	return wc;
}

void raw_pair_open(struct raw_pair *pair)
{
	raw_node_open(&pair->client);
	raw_node_open(&pair->server);
}

uint64_t raw_pair_request(struct raw_pair *pair)
{
	raw_start_connect(&pair->client, raw_listen(&pair->server.control).out_port);
	return EXPECT_RAW(&pair->server.control, REQUEST, 0).event.cookie;
}

void raw_pair_accept(struct raw_pair *pair, uint64_t request)
{
	raw_accept(&pair->server, request);
	raw_finish_connect(&pair->client);
	EXPECT_RAW(&pair->server.control, CONNECTION, DAPLT_ESTABLISHED);
}

void raw_pair_connect(struct raw_pair *pair)
{
	raw_pair_accept(pair, raw_pair_request(pair));
}

static void send_checked(struct raw_node *from, struct raw_node *to)
{
	uint64_t seed = random_u64();
	struct ibv_wc wc;

	fill_pattern(from->buffer, EXCHANGE_SIZE, seed);
	EXPECT_EQ(raw_post_recv(to, EXCHANGE_SIZE, EXCHANGE_SIZE), 0);
	EXPECT_EQ(raw_post_send(from, 0, EXCHANGE_SIZE), 0);
	EXPECT_EQ(raw_poll(from).status, IBV_WC_SUCCESS);
	wc = raw_poll(to);
	EXPECT_EQ(wc.status, IBV_WC_SUCCESS);
	EXPECT_EQ(wc.byte_len, EXCHANGE_SIZE);
	EXPECT_PATTERN(to->buffer + EXCHANGE_SIZE, EXCHANGE_SIZE, seed);
}

void raw_pair_exchange(struct raw_pair *pair)
{
	send_checked(&pair->client, &pair->server);
	send_checked(&pair->server, &pair->client);
}
