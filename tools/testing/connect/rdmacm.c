// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * A plain librdmacm program as the peer. It shows what is on the wire, and it
 * can leave a handshake half done, which daplt itself never does.
 */
#include <poll.h>
#include <rdma/rdma_verbs.h>

#include "connect.h"

#define READS_IN		2
#define READS_OUT		3
#define REJECT_HEADER		4
#define REASON_NO_RESOURCES	3
#define REASON_CONSUMER		28
#define MESSAGE			100

/* A DAT endpoint and its plain peer. */
struct mixed {
	struct node node;
	DAT_EP_HANDLE ep;
	DAT_CONN_QUAL port;
	struct rdma_event_channel *channel;
	struct rdma_cm_id *id;
	struct rdma_cm_event event;
	uint8_t data[DATA_ROOM];
};

/* Takes the plain side's next event into @mixed. */
static struct rdma_conn_param *plain_event(struct mixed *mixed, enum rdma_cm_event_type type)
{
	struct pollfd ready = { mixed->channel->fd, POLLIN };
	struct rdma_conn_param *param = &mixed->event.param.conn;
	struct rdma_cm_event *event;

	if (EXPECT_SYS(poll(&ready, 1, patience_us() / MS)) != 1)
		FAIL("no %s", rdma_event_str(type));
	EXPECT_SYS(rdma_get_cm_event(mixed->channel, &event));
	EXPECT_STR(rdma_event_str(event->event), rdma_event_str(type));
	mixed->event = *event;
	if (param->private_data_len)
		memcpy(mixed->data, param->private_data, param->private_data_len);
	EXPECT_SYS(rdma_ack_cm_event(event));
	return param;
}

static void mixed_open(struct mixed *mixed)
{
	node_open(&mixed->node);
	mixed->ep = make_ep(&mixed->node, NULL);
	mixed->channel = rdma_create_event_channel();
	EXPECT(mixed->channel);
	EXPECT_SYS(rdma_create_id(mixed->channel, &mixed->id, NULL, RDMA_PS_TCP));
}

static void plain_create_qp(struct mixed *mixed)
{
	struct ibv_qp_init_attr attr = { .cap = { 4, 4, 1, 1 }, .qp_type = IBV_QPT_RC };

	EXPECT_SYS(rdma_create_qp(mixed->id, NULL, &attr));
}

static struct rdma_conn_param plain_param(struct mixed *mixed, size_t length)
{
	return (struct rdma_conn_param){
		.private_data = private_data(mixed->data, length),
		.private_data_len = length,
		.responder_resources = READS_IN,
		.initiator_depth = READS_OUT,
		.retry_count = 7,
		.rnr_retry_count = 7,
		/* For an id without a QP. */
		.qp_num = 0xabcd,
	};
}

/* Without a QP, the plain side never confirms an accept. */
static DAT_CR_HANDLE plain_connects(struct mixed *mixed, size_t length, bool with_qp)
{
	struct rdma_conn_param param = plain_param(mixed, length);
	union address address;

	mixed_open(mixed);
	listen_any(&mixed->node, &mixed->port);
	address = parse_address(env_string("ADDRESS"), mixed->port);
	EXPECT_SYS(rdma_resolve_addr(mixed->id, mixed->node.address, &address.any, 2000));
	plain_event(mixed, RDMA_CM_EVENT_ADDR_RESOLVED);
	EXPECT_SYS(rdma_resolve_route(mixed->id, 2000));
	plain_event(mixed, RDMA_CM_EVENT_ROUTE_RESOLVED);
	if (with_qp)
		plain_create_qp(mixed);
	EXPECT_SYS(rdma_connect(mixed->id, &param));
	return next_request(&mixed->node);
}

static struct rdma_conn_param *dat_connects(struct mixed *mixed, size_t length)
{
	struct rdma_conn_param *param;
	uint8_t room[DATA_ROOM];

	mixed_open(mixed);
	EXPECT_SYS(rdma_bind_addr(mixed->id, mixed->node.address));
	EXPECT_SYS(rdma_listen(mixed->id, 4));
	EXPECT_OK(connect_with(mixed->ep, mixed->node.address, ntohs(rdma_get_src_port(mixed->id)),
			       patience_us(), length, private_data(room, length)));
	param = plain_event(mixed, RDMA_CM_EVENT_CONNECT_REQUEST);
	mixed->id = mixed->event.id;
	return param;
}

static DAT_CONNECTION_EVENT_DATA plain_accepts(struct mixed *mixed, size_t length)
{
	struct rdma_conn_param param = plain_param(mixed, length);
	DAT_EVENT event;

	plain_create_qp(mixed);
	EXPECT_SYS(rdma_accept(mixed->id, &param));
	event = EXPECT_OUTCOME(mixed->node.conn_evd, mixed->ep, ESTABLISHED);
	plain_event(mixed, RDMA_CM_EVENT_ESTABLISHED);
	return event.event_data.connect_event_data;
}

static void exchange(struct mixed *mixed)
{
	struct region *buffer = &mixed->node.buffer;
	static uint8_t memory[MESSAGE];
	struct ibv_mr *mr = rdma_reg_msgs(mixed->id, memory, MESSAGE);
	struct ibv_wc wc;

	EXPECT(mr);
	fill_pattern(buffer->data, MESSAGE, 1);
	EXPECT_SYS(rdma_post_recv(mixed->id, NULL, memory, MESSAGE, mr));
	EXPECT_OK(post_recv(mixed->ep, local_segment(buffer, KIB, MESSAGE), 2));
	EXPECT_OK(post_send(mixed->ep, local_segment(buffer, 0, MESSAGE), 1));
	EXPECT_EQ(rdma_get_recv_comp(mixed->id, &wc), 1);
	EXPECT_EQ(wc.status, IBV_WC_SUCCESS);
	EXPECT_SYS(rdma_post_send(mixed->id, NULL, memory, MESSAGE, mr, IBV_SEND_SIGNALED));
	EXPECT_DTO(mixed->node.request_evd, 1);
	EXPECT_DTO(mixed->node.recv_evd, 2);
	EXPECT_PATTERN(buffer->data + KIB, MESSAGE, 1);
}

TEST(rdmacm_as_client)
{
	struct rdma_conn_param *reply;
	uint8_t room[DATA_ROOM];
	struct mixed mixed;
	DAT_CR_HANDLE request = plain_connects(&mixed, MAX_CONNECT_DATA, true);
	DAT_CR_PARAM param = query_request(request);

	expect_private_data(param.private_data, param.private_data_size, MAX_CONNECT_DATA,
			    MAX_CONNECT_DATA);
	EXPECT_EQ(param.remote_port_qual, ntohs(rdma_get_src_port(mixed.id)));
	EXPECT_OK(dat_cr_accept(request, mixed.ep, 33, private_data(room, 33)));
	reply = plain_event(&mixed, RDMA_CM_EVENT_ESTABLISHED);
	expect_private_data(mixed.data, reply->private_data_len, 33, MAX_ACCEPT_DATA);
	/* iw_cm reports the two under each other's names. */
	EXPECT_EQ(reply->responder_resources, IWARP ? READS_OUT : READS_IN);
	EXPECT_EQ(reply->initiator_depth, IWARP ? READS_IN : READS_OUT);
	EXPECT_OUTCOME(mixed.node.conn_evd, mixed.ep, ESTABLISHED);
	exchange(&mixed);
	EXPECT_SYS(rdma_disconnect(mixed.id));
	EXPECT_OUTCOME(mixed.node.conn_evd, mixed.ep, DISCONNECTED);
	plain_event(&mixed, RDMA_CM_EVENT_DISCONNECTED);
}

TEST(rdmacm_as_server)
{
	struct mixed mixed;
	struct rdma_conn_param *request = dat_connects(&mixed, 17);
	DAT_CONNECTION_EVENT_DATA reply;

	expect_private_data(mixed.data, request->private_data_len, 17, MAX_CONNECT_DATA);
	EXPECT_EQ(request->responder_resources, EP_READS);
	EXPECT_EQ(request->initiator_depth, EP_READS);
	reply = plain_accepts(&mixed, MAX_ACCEPT_DATA);
	expect_private_data(reply.private_data, reply.private_data_size, MAX_ACCEPT_DATA,
			    MAX_ACCEPT_DATA);
	/* An accepting siw serves as many reads as it is asked to. */
	EXPECT_EQ(query_ep(mixed.ep).ep_attr.max_rdma_read_out, IWARP ? EP_READS : READS_IN);
	exchange(&mixed);
	EXPECT_OK(dat_ep_disconnect(mixed.ep, GRACEFUL));
	plain_event(&mixed, RDMA_CM_EVENT_DISCONNECTED);
	rdma_disconnect(mixed.id);
	EXPECT_OUTCOME(mixed.node.conn_evd, mixed.ep, DISCONNECTED);
}

TEST(rdmacm_is_rejected)
{
	uint8_t room[DATA_ROOM];
	struct mixed mixed;
	size_t size;

	EXPECT_OK(dat_cr_reject(plain_connects(&mixed, 0, true), 21, private_data(room, 21)));
	size = plain_event(&mixed, RDMA_CM_EVENT_REJECTED)->private_data_len;
	EXPECT_EQ(mixed.event.status, IWARP ? -ECONNRESET : REASON_CONSUMER);
	EXPECT_MEM(mixed.data, "\2\0", 2);
	expect_private_data(mixed.data + REJECT_HEADER, size - REJECT_HEADER, 21, MAX_REJECT_DATA);
}

TEST(rdmacm_is_refused)
{
	struct mixed mixed;

	plain_connects(&mixed, 0, true);
	node_close(&mixed.node);
	EXPECT_BYTES(mixed.data, plain_event(&mixed, RDMA_CM_EVENT_REJECTED)->private_data_len, 0);
	EXPECT_EQ(mixed.event.status, IWARP ? -ECONNRESET : REASON_NO_RESOURCES);
}

TEST(rdmacm_rejects_with_data)
{
	const size_t longest = MAX_REJECT_DATA + REJECT_HEADER;
	DAT_CONNECTION_EVENT_DATA got;
	struct mixed mixed;

	dat_connects(&mixed, 0);
	await_siw_workers();
	EXPECT_SYS(rdma_reject(mixed.id, private_data(mixed.data, longest), longest));
	got = EXPECT_OUTCOME(mixed.node.conn_evd, mixed.ep,
			     PEER_REJECTED).event_data.connect_event_data;
	expect_private_data(got.private_data, got.private_data_size, longest, longest);
}

/* So does OFA's DAT 1.2 provider. On iWARP that cannot be told from a reset. */
TEST(rdmacm_rejects_without_data)
{
	struct mixed mixed;

	dat_connects(&mixed, 0);
	await_siw_workers();
	EXPECT_SYS(rdma_reject(mixed.id, NULL, 0));
	EXPECT_OUTCOME(mixed.node.conn_evd, mixed.ep, IWARP ? NON_PEER_REJECTED : PEER_REJECTED);
}

static void accept_unconfirmed(struct mixed *mixed)
{
	DAT_CR_HANDLE request = plain_connects(mixed, 0, false);

	EXPECT_OK(dat_cr_accept(request, mixed->ep, 0, NULL));
	plain_event(mixed, RDMA_CM_EVENT_CONNECT_RESPONSE);
}

static void need_confirmation(void)
{
	if (IWARP)
		SKIP("an iWARP accept is complete without the initiator's confirmation");
}

TEST(accept_is_never_confirmed)
{
	struct mixed mixed;
	uint64_t start;
	FILE *timeout;

	need_confirmation();
	timeout = change_parameter("peer_timeout", 1);
	start = now_us();
	accept_unconfirmed(&mixed);
	EXPECT_OUTCOME(mixed.node.conn_evd, mixed.ep, ACCEPT_FAILED);
	EXPECT_GE(now_us() - start, SECOND);
	plain_event(&mixed, RDMA_CM_EVENT_REJECTED);
	undo(timeout);
}

TEST(accept_is_withdrawn)
{
	struct mixed mixed;

	need_confirmation();
	accept_unconfirmed(&mixed);
	EXPECT_STATE(mixed.ep, DAT_EP_STATE_COMPLETION_PENDING);
	EXPECT_SYS(rdma_destroy_id(mixed.id));
	EXPECT_OUTCOME(mixed.node.conn_evd, mixed.ep, ACCEPT_FAILED);
	EXPECT_NO_EVENT(mixed.node.conn_evd);
}

TEST(disconnect_while_accepting)
{
	struct mixed mixed;

	need_confirmation();
	for (int graceful = 0; graceful < 2; graceful++) {
		accept_unconfirmed(&mixed);
		EXPECT_OK(post_recv(mixed.ep, local_segment(&mixed.node.buffer, 0, 8), 1));
		EXPECT_OK(dat_ep_disconnect(mixed.ep, graceful ? GRACEFUL : ABRUPT));
		EXPECT_STATE(mixed.ep, DAT_EP_STATE_DISCONNECTED);
		EXPECT_OUTCOME(mixed.node.conn_evd, mixed.ep, DISCONNECTED);
		EXPECT_DTO_STATUS(mixed.node.recv_evd, 1, DAT_DTO_ERR_FLUSHED);
		plain_event(&mixed, RDMA_CM_EVENT_REJECTED);
		EXPECT_NO_EVENT(mixed.node.conn_evd);
	}
}
