// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Hand-off of a request to another service point. */
#include "connect.h"

#define DATA_LENGTH	41
#define READS_IN	2
#define READS_OUT	3

/* The client connects with data, and with read depths below those of any EP that accepts. */
static DAT_CR_HANDLE start_request(struct pair *pair)
{
	DAT_CONN_QUAL qualifier = pair_listen(pair);
	DAT_EP_ATTR attr = ep_attributes(&pair->client);
	uint8_t room[DATA_ROOM];

	attr.max_rdma_read_in = READS_IN;
	attr.max_rdma_read_out = READS_OUT;
	pair->client_ep = make_ep(&pair->client, &attr);
	EXPECT_OK(connect_with(pair->client_ep, pair->server.address, qualifier, patience_us(),
			       DATA_LENGTH, private_data(room, DATA_LENGTH)));
	return next_request(&pair->server);
}

static DAT_CR_HANDLE expect_whole(const struct node *node, DAT_HANDLE sp, DAT_CONN_QUAL qualifier,
				  DAT_PORT_QUAL remote_port)
{
	DAT_EVENT event = EXPECT_EVENT(node->cr_evd, DAT_CONNECTION_REQUEST_EVENT);
	DAT_CR_ARRIVAL_EVENT_DATA arrival = event.event_data.cr_arrival_event_data;
	DAT_CR_PARAM param = query_request(arrival.cr_handle);

	EXPECT_EQ(arrival.sp_handle.psp_handle, sp);
	EXPECT_EQ(arrival.conn_qual, qualifier);
	EXPECT(same_host(arrival.local_ia_address_ptr, node->address));
	EXPECT(same_host(param.remote_ia_address_ptr, node->address));
	EXPECT_EQ(param.remote_port_qual, remote_port);
	expect_private_data(param.private_data, param.private_data_size, DATA_LENGTH,
			    MAX_CONNECT_DATA);
	return arrival.cr_handle;
}

static void expect_depths(DAT_EP_HANDLE accepted)
{
	DAT_EP_ATTR attr = query_ep(accepted).ep_attr;

	EXPECT_EQ(attr.max_rdma_read_out, READS_IN);
	EXPECT_EQ(attr.max_rdma_read_in, READS_OUT);
}

/* Through SPs of the same IA, and then of other IAs, each closed once it has let go. */
TEST(handoff_within_a_process)
{
	struct pair pair;
	DAT_CR_HANDLE request = start_request(&pair);
	DAT_PORT_QUAL port = query_request(request).remote_port_qual;
	DAT_CONN_QUAL qualifier;

	for (int hop = 0; hop < 4; hop++) {
		struct node source = pair.server;

		test_context("hop %d", hop);
		if (hop >= 2)
			node_open(&pair.server);
		pair.psp = listen_any(&pair.server, &qualifier);
		EXPECT_OK(dat_cr_handoff(request, qualifier));
		EXPECT_RET(dat_cr_reject(request, 0, NULL), DAT_INVALID_HANDLE);
		if (hop >= 2)
			node_close(&source);
		request = expect_whole(&pair.server, pair.psp, qualifier, port);
	}
	pair.server_ep = make_ep(&pair.server, NULL);
	pair_accept(&pair, request);
	expect_depths(pair.server_ep);
}

struct worker {
	struct channel up, down;
	bool foreign;
};

static void work(void *arg)
{
	struct worker *worker = arg;
	DAT_CONN_QUAL qualifier;
	DAT_CR_HANDLE request;
	DAT_PSP_HANDLE psp;
	struct node node;
	DAT_EP_HANDLE ep;

	if (worker->foreign)
		become_nobody();
	node_open(&node);
	psp = listen_any(&node, &qualifier);
	tell(&worker->up, qualifier);
	if (worker->foreign) {
		hear(&worker->down);
		EXPECT_NO_EVENT(node.cr_evd);
		return;
	}
	request = expect_whole(&node, psp, qualifier, hear(&worker->down));
	ep = make_ep(&node, NULL);
	EXPECT_OK(post_recv(ep, local_segment(&node.buffer, 0, KIB), 1));
	EXPECT_OK(dat_cr_accept(request, ep, 0, NULL));
	EXPECT_OUTCOME(node.conn_evd, ep, ESTABLISHED);
	expect_depths(ep);
	tell(&worker->up, 0);
	EXPECT_DTO(node.recv_evd, 1);
	EXPECT_PATTERN(node.buffer.data, KIB, 9);
	EXPECT_OUTCOME(node.conn_evd, ep, DISCONNECTED);
}

TEST(handoff_to_another_process)
{
	struct worker worker = { open_channel(), open_channel() };
	DAT_CONN_QUAL qualifier;
	DAT_CR_HANDLE request;
	DAT_PORT_QUAL port;
	struct pair pair;
	pid_t child;

	become_nobody();
	child = spawn(work, &worker);
	qualifier = hear(&worker.up);
	request = start_request(&pair);
	port = query_request(request).remote_port_qual;
	EXPECT_OK(dat_cr_handoff(request, qualifier));
	node_close(&pair.server);
	tell(&worker.down, port);

	EXPECT_OUTCOME(pair.client.conn_evd, pair.client_ep, ESTABLISHED);
	hear(&worker.up);
	fill_pattern(pair.client.buffer.data, KIB, 9);
	EXPECT_OK(post_send(pair.client_ep, local_segment(&pair.client.buffer, 0, KIB), 1));
	EXPECT_OK(dat_ep_disconnect(pair.client_ep, GRACEFUL));
	join(child);
}

/* Root is no exception. */
TEST(handoff_to_another_user)
{
	struct worker worker = { open_channel(), open_channel(), true };
	pid_t child = spawn(work, &worker);
	DAT_CONN_QUAL qualifier = hear(&worker.up);
	struct pair pair;
	DAT_CR_HANDLE request = start_request(&pair);

	EXPECT_RET(dat_cr_handoff(request, qualifier), DAT_PRIVILEGES_VIOLATION);
	pair_accept(&pair, request);
	tell(&worker.down, 0);
	join(child);
}

TEST(handoff_to_a_missing_target)
{
	struct pair pair;
	DAT_CR_HANDLE request = start_request(&pair);
	DAT_CONN_QUAL qualifier;
	struct node elsewhere;

	EXPECT_OK(dat_psp_free(listen_any(&pair.server, &qualifier)));
	EXPECT_RET(dat_cr_handoff(request, qualifier), DAT_INVALID_PARAMETER);
	node_open_named(&elsewhere, IPV6_IA);
	listen_any(&elsewhere, &qualifier);
	EXPECT_RET(dat_cr_handoff(request, qualifier), DAT_INVALID_PARAMETER);
	pair_accept(&pair, request);
}

TEST(handoff_to_a_full_target)
{
	struct pair pair;
	DAT_CR_HANDLE request = start_request(&pair);
	DAT_PORT_QUAL port = query_request(request).remote_port_qual;
	DAT_CONN_QUAL qualifier;
	struct node target;
	DAT_PSP_HANDLE psp;

	node_open(&target);
	target.cr_evd = make_evd(&target, 1, DAT_EVD_CR_FLAG);
	psp = listen_any(&target, &qualifier);
	start_connect(make_ep(&pair.client, NULL), pair.server.address,
		      query_ep(pair.client_ep).remote_port_qual);
	EXPECT_OK(dat_cr_handoff(next_request(&pair.server), qualifier));
	EXPECT_RET(dat_cr_handoff(request, qualifier), DAT_INSUFFICIENT_RESOURCES);
	EXPECT_NO_EVENT(pair.client.conn_evd);

	next_request(&target);
	EXPECT_OK(dat_cr_handoff(request, qualifier));
	pair.server = target;
	pair.server_ep = make_ep(&target, NULL);
	pair_accept(&pair, expect_whole(&target, psp, qualifier, port));
}

TEST(handoff_between_rsps)
{
	struct pair pair;
	DAT_CR_HANDLE request = start_request(&pair);
	DAT_PORT_QUAL port = query_request(request).remote_port_qual;
	DAT_EP_HANDLE eps[] = { make_ep(&pair.server, NULL), pair.server_ep };

	for (int i = 0; i < ARRAY_SIZE(eps); i++) {
		DAT_CONN_QUAL qualifier = next_qualifier();
		DAT_RSP_HANDLE rsp;

		EXPECT_OK(dat_rsp_create(pair.server.ia, qualifier, eps[i], pair.server.cr_evd,
					 &rsp));
		EXPECT_OK(dat_cr_handoff(request, qualifier));
		request = expect_whole(&pair.server, rsp, qualifier, port);
		EXPECT_EQ(query_request(request).local_ep_handle, eps[i]);
		EXPECT_STATE(eps[i], DAT_EP_STATE_PASSIVE_CONNECTION_PENDING);
	}
	EXPECT_STATE(eps[0], DAT_EP_STATE_UNCONNECTED);
	pair_accept(&pair, request);
}

TEST(handoff_then_reject)
{
	struct pair pair;
	DAT_CR_HANDLE request = start_request(&pair);
	DAT_CONNECTION_EVENT_DATA got;
	uint8_t room[DATA_ROOM];
	DAT_CONN_QUAL qualifier;

	listen_any(&pair.server, &qualifier);
	EXPECT_OK(dat_cr_handoff(request, qualifier));
	EXPECT_OK(dat_cr_reject(next_request(&pair.server), 6, private_data(room, 6)));
	got = EXPECT_OUTCOME(pair.client.conn_evd, pair.client_ep,
			     PEER_REJECTED).event_data.connect_event_data;
	expect_private_data(got.private_data, got.private_data_size, 6, MAX_REJECT_DATA);
}
