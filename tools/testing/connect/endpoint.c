// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* An endpoint's life: its states, what it reports, and its use for one connection after another. */
#include "connect.h"

static void expect_idle(DAT_EP_HANDLE ep, bool receives, bool requests)
{
	DAT_BOOLEAN recv_idle, request_idle;
	DAT_EP_STATE state;

	EXPECT_OK(dat_ep_get_status(ep, &state, &recv_idle, &request_idle));
	EXPECT_EQ(recv_idle, receives);
	EXPECT_EQ(request_idle, requests);
}

TEST(ep_status_follows_the_connection)
{
	struct pair pair;
	DAT_CONN_QUAL qualifier = pair_listen(&pair);
	DAT_CR_HANDLE request;

	EXPECT_STATE(pair.client_ep, DAT_EP_STATE_UNCONNECTED);
	expect_idle(pair.client_ep, true, true);
	request = pair_request(&pair, qualifier);
	EXPECT_STATE(pair.client_ep, DAT_EP_STATE_ACTIVE_CONNECTION_PENDING);
	pair_accept(&pair, request);
	EXPECT_STATE(pair.client_ep, DAT_EP_STATE_CONNECTED);
	EXPECT_STATE(pair.server_ep, DAT_EP_STATE_CONNECTED);
	EXPECT_OK(post_recv(pair.client_ep, local_segment(&pair.client.buffer, 0, 8), 1));
	expect_idle(pair.client_ep, false, true);
	EXPECT_OK(dat_ep_disconnect(pair.server_ep, GRACEFUL));
	EXPECT_OUTCOME(pair.client.conn_evd, pair.client_ep, DISCONNECTED);
	EXPECT_DTO_STATUS(pair.client.recv_evd, 1, DAT_DTO_ERR_FLUSHED);
	expect_idle(pair.client_ep, true, true);
	EXPECT_OK(dat_ep_reset(pair.client_ep));
	EXPECT_STATE(pair.client_ep, DAT_EP_STATE_UNCONNECTED);
}

TEST(ep_connects_only_when_unconnected)
{
	struct pair pair;
	DAT_CONN_QUAL qualifier = pair_listen(&pair);
	DAT_CR_HANDLE request = pair_request(&pair, qualifier);
	DAT_IA_ADDRESS_PTR address = pair.server.address;
	DAT_EP_HANDLE other = make_ep(&pair.client, NULL);

	EXPECT_RET(connect_with(pair.client_ep, address, qualifier, SECOND, 0, NULL),
		   DAT_INVALID_STATE);
	EXPECT_RET(dat_ep_reset(pair.client_ep), DAT_INVALID_STATE);
	pair_accept(&pair, request);
	EXPECT_RET(connect_with(pair.client_ep, address, qualifier, SECOND, 0, NULL),
		   DAT_INVALID_STATE);
	EXPECT_RET(dat_ep_reset(pair.client_ep), DAT_INVALID_STATE);

	/* An accept that is refused leaves the request pending. */
	start_connect(other, address, qualifier);
	request = next_request(&pair.server);
	EXPECT_NE(dat_cr_accept(request, pair.server_ep, 0, NULL), DAT_SUCCESS);
	pair_exchange(&pair);
	pair.client_ep = other;
	pair.server_ep = make_ep(&pair.server, NULL);
	pair_accept(&pair, request);

	EXPECT_OK(dat_ep_disconnect(other, ABRUPT));
	EXPECT_RET(connect_with(other, address, qualifier, SECOND, 0, NULL), DAT_INVALID_STATE);
}

TEST(ep_dup_connect)
{
	struct pair pair, second;
	uint8_t room[DATA_ROOM];
	DAT_CR_HANDLE request;
	DAT_CR_PARAM param;

	pair_start(&pair);
	second = pair;
	second.client_ep = make_ep(&pair.client, NULL);
	second.server_ep = make_ep(&pair.server, NULL);
	EXPECT_RET(dat_ep_dup_connect(second.client_ep, make_ep(&pair.client, NULL), patience_us(),
				      0, NULL, DAT_QOS_BEST_EFFORT), DAT_INVALID_STATE);
	EXPECT_OK(dat_ep_dup_connect(second.client_ep, pair.client_ep, patience_us(), 5,
				     private_data(room, 5), DAT_QOS_BEST_EFFORT));
	request = next_request(&pair.server);
	param = query_request(request);
	expect_private_data(param.private_data, param.private_data_size, 5, MAX_CONNECT_DATA);
	pair_accept(&second, request);
	EXPECT_EQ(query_ep(second.client_ep).remote_port_qual,
		  query_ep(pair.client_ep).remote_port_qual);
	pair_exchange(&pair);
}

TEST(ep_modify_keeps_receives)
{
	struct pair pair;
	DAT_EP_PARAM param;

	pair_open(&pair, NULL);
	EXPECT_OK(post_recv(pair.server_ep, local_segment(&pair.server.buffer, 0, 64), 1));
	param = query_ep(pair.server_ep);
	param.ep_attr.max_recv_dtos = 2 * EP_DEPTH;
	pair.server.conn_evd = make_evd(&pair.server, 4, DAT_EVD_CONNECTION_FLAG);
	param.connect_evd_handle = pair.server.conn_evd;
	EXPECT_OK(dat_ep_modify(pair.server_ep, DAT_EP_FIELD_EP_ATTR_MAX_RECV_DTOS |
				DAT_EP_FIELD_CONNECT_EVD_HANDLE, &param));
	for (int i = 2; i <= 2 * EP_DEPTH; i++)
		EXPECT_OK(post_recv(pair.server_ep, local_segment(&pair.server.buffer, 64, 64), i));
	pair_connect(&pair);
	EXPECT_RET(dat_ep_modify(pair.server_ep, DAT_EP_FIELD_EP_ATTR_MAX_RECV_DTOS, &param),
		   DAT_INVALID_STATE);

	fill_pattern(pair.client.buffer.data, 64, 7);
	for (int i = 1; i <= 2 * EP_DEPTH; i++) {
		EXPECT_OK(post_send(pair.client_ep, local_segment(&pair.client.buffer, 0, 64), i));
		EXPECT_DTO(pair.client.request_evd, i);
		EXPECT_DTO(pair.server.recv_evd, i);
	}
	EXPECT_PATTERN(pair.server.buffer.data, 64, 7);
}

static void swap_roles(struct pair *pair)
{
	struct pair old = *pair;

	pair->client = old.server;
	pair->client_ep = old.server_ep;
	pair->server = old.client;
	pair->server_ep = old.client_ep;
}

TEST(ep_reconnects_after_reset)
{
	struct pair pair;

	pair_open(&pair, NULL);
	for (int round = 0; round < 8; round++) {
		test_context("round %d", round);
		pair_connect(&pair);
		pair_exchange(&pair);
		EXPECT_OK(dat_ep_disconnect(round & 2 ? pair.client_ep : pair.server_ep,
					    round & 4 ? GRACEFUL : ABRUPT));
		EXPECT_OUTCOME(pair.client.conn_evd, pair.client_ep, DISCONNECTED);
		EXPECT_OUTCOME(pair.server.conn_evd, pair.server_ep, DISCONNECTED);
		pair_reset(&pair);
		swap_roles(&pair);
	}
}

/* Whoever shares the EVD sees a connection's receives between its two events. */
TEST(ep_events_are_ordered)
{
	DAT_EVD_HANDLE evd;
	struct pair pair;
	DAT_CONN_QUAL qualifier = pair_listen(&pair);

	evd = make_evd(&pair.server, 16, DAT_EVD_DTO_FLAG | DAT_EVD_CONNECTION_FLAG);
	pair.server_ep = make_ep_on(&pair.server, evd);
	for (int round = 0; round < 20; round++) {
		test_context("round %d", round);
		for (int i = 0; i < 4; i++)
			EXPECT_OK(post_recv(pair.server_ep,
					    local_segment(&pair.server.buffer, 0, 8), i));
		EXPECT_OK(dat_cr_accept(pair_request(&pair, qualifier), pair.server_ep, 0, NULL));
		EXPECT_OUTCOME(pair.client.conn_evd, pair.client_ep, ESTABLISHED);
		for (int i = 0; i < 4; i++)
			EXPECT_OK(post_send(pair.client_ep,
					    local_segment(&pair.client.buffer, 0, 8), i));
		EXPECT_OK(dat_ep_disconnect(pair.client_ep, GRACEFUL));
		for (int i = 0; i < 4; i++)
			EXPECT_DTO(pair.client.request_evd, i);
		EXPECT_OUTCOME(pair.client.conn_evd, pair.client_ep, DISCONNECTED);

		EXPECT_OUTCOME(evd, pair.server_ep, ESTABLISHED);
		for (int i = 0; i < 4; i++)
			EXPECT_DTO(evd, i);
		EXPECT_OUTCOME(evd, pair.server_ep, DISCONNECTED);
		pair_reset(&pair);
	}
}

/* No outcome is lost to an EVD that is far too short for the endpoints that share it. */
TEST(ep_events_wait_for_room)
{
	DAT_EP_HANDLE eps[20];
	struct pair pair;
	DAT_CONN_QUAL qualifier = pair_listen(&pair);

	pair.client.conn_evd = make_evd(&pair.client, 1, DAT_EVD_CONNECTION_FLAG);
	for (int i = 0; i < ARRAY_SIZE(eps); i++) {
		eps[i] = make_small_ep(&pair.client);
		start_connect(eps[i], pair.server.address, qualifier);
		EXPECT_OK(dat_cr_accept(next_request(&pair.server), make_small_ep(&pair.server), 0,
					NULL));
		EXPECT_SOON(state_of(eps[i]) == DAT_EP_STATE_CONNECTED);
		EXPECT_OK(dat_ep_disconnect(eps[i], ABRUPT));
	}
	for (int i = 0; i < ARRAY_SIZE(eps); i++) {
		EXPECT_OUTCOME(pair.client.conn_evd, eps[i], ESTABLISHED);
		EXPECT_OUTCOME(pair.client.conn_evd, eps[i], DISCONNECTED);
	}
	EXPECT(is_empty(pair.client.conn_evd));
}
