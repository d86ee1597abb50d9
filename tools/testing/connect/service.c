// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Service points: public, reserved and common. */
#include "connect.h"

static DAT_CR_ARRIVAL_EVENT_DATA next_arrival(const struct node *node, DAT_HANDLE sp,
					      DAT_CONN_QUAL qualifier)
{
	DAT_EVENT event = EXPECT_EVENT(node->cr_evd, DAT_CONNECTION_REQUEST_EVENT);
	DAT_CR_ARRIVAL_EVENT_DATA arrival = event.event_data.cr_arrival_event_data;

	EXPECT_EQ(event.evd_handle, node->cr_evd);
	EXPECT_EQ(arrival.sp_handle.psp_handle, sp);
	EXPECT_EQ(arrival.conn_qual, qualifier);
	EXPECT(same_host(arrival.local_ia_address_ptr, node->address));
	EXPECT(!arrival.truncate_flag);
	return arrival;
}

TEST(psp_consumer_ep)
{
	struct pair pair;
	DAT_CONN_QUAL qualifier = pair_listen(&pair);
	DAT_CR_HANDLE request;

	start_connect(pair.client_ep, pair.server.address, qualifier);
	request = next_arrival(&pair.server, pair.psp, qualifier).cr_handle;
	EXPECT_EQ(query_request(request).local_ep_handle, DAT_HANDLE_NULL);
	EXPECT_RET(dat_cr_accept(request, DAT_HANDLE_NULL, 0, NULL), DAT_INVALID_HANDLE);
	pair_accept(&pair, request);
}

static DAT_CONN_QUAL listen_with_provider_eps(struct pair *pair)
{
	DAT_CONN_QUAL qualifier;

	pair_open(pair, NULL);
	EXPECT_OK(dat_psp_create_any(pair->server.ia, &qualifier, pair->server.cr_evd,
				     DAT_PSP_PROVIDER_FLAG, &pair->psp));
	return qualifier;
}

TEST(psp_provider_ep)
{
	struct pair pair;
	DAT_CR_HANDLE request = pair_request(&pair, listen_with_provider_eps(&pair));
	DAT_EP_PARAM param = {
		.pz_handle = pair.server.pz,
		.recv_evd_handle = pair.server.recv_evd,
		.request_evd_handle = pair.server.request_evd,
		.connect_evd_handle = pair.server.conn_evd,
	};

	pair.server_ep = query_request(request).local_ep_handle;
	EXPECT_STATE(pair.server_ep, DAT_EP_STATE_UNCONFIGURED_TENTATIVE);
	EXPECT_RET(dat_ep_free(pair.server_ep), DAT_INVALID_STATE);
	EXPECT_RET(dat_ep_disconnect(pair.server_ep, ABRUPT), DAT_INVALID_STATE);
	EXPECT_OK(dat_ep_modify(pair.server_ep,
				DAT_EP_FIELD_PZ_HANDLE | DAT_EP_FIELD_RECV_EVD_HANDLE |
				DAT_EP_FIELD_REQUEST_EVD_HANDLE | DAT_EP_FIELD_CONNECT_EVD_HANDLE,
				&param));
	EXPECT_STATE(pair.server_ep, DAT_EP_STATE_TENTATIVE_CONNECTION_PENDING);
	EXPECT_OK(dat_cr_accept(request, DAT_HANDLE_NULL, 0, NULL));
	EXPECT_OUTCOME(pair.client.conn_evd, pair.client_ep, ESTABLISHED);
	EXPECT_OUTCOME(pair.server.conn_evd, pair.server_ep, ESTABLISHED);
	pair_exchange(&pair);
	EXPECT_OK(dat_ep_free(pair.server_ep));
}

TEST(psp_provider_ep_goes_with_a_reject)
{
	struct pair pair;
	DAT_CR_HANDLE request = pair_request(&pair, listen_with_provider_eps(&pair));
	DAT_EP_HANDLE ep = query_request(request).local_ep_handle;

	EXPECT_OK(dat_cr_reject(request, 0, NULL));
	EXPECT_OUTCOME(pair.client.conn_evd, pair.client_ep, PEER_REJECTED);
	EXPECT_RET(dat_ep_free(ep), DAT_INVALID_HANDLE);
}

TEST(psp_create_any)
{
	DAT_CONN_QUAL qualifiers[8];
	DAT_PSP_HANDLE psps[8];
	DAT_PSP_PARAM param;
	struct pair pair;

	pair_open(&pair, NULL);
	for (int i = 0; i < ARRAY_SIZE(psps); i++) {
		EXPECT_OK(dat_psp_create_any(pair.server.ia, &qualifiers[i], pair.server.cr_evd,
					     DAT_PSP_CONSUMER_FLAG, &psps[i]));
		EXPECT_GE(qualifiers[i], 1024);
		EXPECT_OK(dat_psp_query(psps[i], DAT_PSP_FIELD_ALL, &param));
		EXPECT_EQ(param.conn_qual, qualifiers[i]);
	}
	for (int i = 0; i < ARRAY_SIZE(psps); i++) {
		pair.client_ep = make_ep(&pair.client, NULL);
		pair.server_ep = make_ep(&pair.server, NULL);
		start_connect(pair.client_ep, pair.server.address, qualifiers[i]);
		pair_accept(&pair, next_arrival(&pair.server, psps[i], qualifiers[i]).cr_handle);
	}
}

TEST(psp_qualifier_is_exclusive)
{
	struct pair pair;
	DAT_CONN_QUAL qualifier = pair_listen(&pair);
	DAT_HANDLE sp;

	EXPECT_RET(dat_psp_create(pair.client.ia, qualifier, pair.client.cr_evd,
				  DAT_PSP_CONSUMER_FLAG, &sp), DAT_CONN_QUAL_IN_USE);
	EXPECT_RET(dat_rsp_create(pair.server.ia, qualifier, pair.server_ep, pair.server.cr_evd,
				  &sp), DAT_CONN_QUAL_IN_USE);
	pair_accept(&pair, pair_request(&pair, qualifier));
}

/* As a server does when it restarts: its last connection has only just ended. */
TEST(psp_qualifier_is_free_after_close)
{
	struct pair pair;
	DAT_CONN_QUAL qualifier = pair_listen(&pair);

	for (int round = 0; round < 5; round++) {
		test_context("round %d", round);
		pair_accept(&pair, pair_request(&pair, qualifier));
		node_close(&pair.server);
		node_open(&pair.server);
		EXPECT_OK(dat_psp_create(pair.server.ia, qualifier, pair.server.cr_evd,
					 DAT_PSP_CONSUMER_FLAG, &pair.psp));
		EXPECT_ANY_OF(pair.client.conn_evd, pair.client_ep, ENDED);
		EXPECT_OK(dat_ep_reset(pair.client_ep));
		pair.server_ep = make_ep(&pair.server, NULL);
	}
}

TEST(psp_qualifier_is_free_under_a_connection)
{
	struct pair pair, second;
	DAT_CONN_QUAL qualifier = pair_listen(&pair);

	pair_accept(&pair, pair_request(&pair, qualifier));
	EXPECT_OK(dat_psp_free(pair.psp));
	EXPECT_OK(dat_psp_create(pair.server.ia, qualifier, pair.server.cr_evd,
				 DAT_PSP_CONSUMER_FLAG, &pair.psp));
	second = pair;
	second.client_ep = make_ep(&pair.client, NULL);
	second.server_ep = make_ep(&pair.server, NULL);
	pair_accept(&second, pair_request(&second, qualifier));
	pair_exchange(&pair);
}

TEST(psp_is_outlived_by_its_connections)
{
	struct pair pair;

	pair_start(&pair);
	EXPECT_OK(dat_psp_free(pair.psp));
	EXPECT_OK(dat_evd_free(pair.server.cr_evd));
	pair_exchange(&pair);
	EXPECT_OK(dat_ep_disconnect(pair.client_ep, GRACEFUL));
	EXPECT_OUTCOME(pair.server.conn_evd, pair.server_ep, DISCONNECTED);
}

/* Events must not pile up on an EVD that does not deliver their stream. */
TEST(sp_and_ep_check_their_evd_streams)
{
	struct node node;
	DAT_HANDLE handle;

	node_open(&node);
	EXPECT_RET(dat_psp_create(node.ia, next_qualifier(), node.conn_evd, DAT_PSP_CONSUMER_FLAG,
				  &handle), DAT_INVALID_HANDLE);
	EXPECT_RET(dat_rsp_create(node.ia, next_qualifier(), make_ep(&node, NULL), node.recv_evd,
				  &handle), DAT_INVALID_HANDLE);
	EXPECT_RET(dat_ep_create(node.ia, node.pz, node.recv_evd, node.request_evd, node.cr_evd,
				 NULL, &handle), DAT_INVALID_HANDLE);
}

static DAT_CONN_QUAL reserve(struct pair *pair, DAT_RSP_HANDLE *rsp)
{
	DAT_CONN_QUAL qualifier = next_qualifier();

	pair_open(pair, NULL);
	EXPECT_OK(dat_rsp_create(pair->server.ia, qualifier, pair->server_ep, pair->server.cr_evd,
				 rsp));
	EXPECT_STATE(pair->server_ep, DAT_EP_STATE_RESERVED);
	return qualifier;
}

TEST(rsp_takes_one_request)
{
	DAT_CR_HANDLE request;
	DAT_EP_HANDLE second;
	DAT_RSP_HANDLE rsp;
	struct pair pair;
	DAT_CONN_QUAL qualifier = reserve(&pair, &rsp);

	EXPECT_RET(dat_ep_free(pair.server_ep), DAT_INVALID_STATE);
	request = pair_request(&pair, qualifier);
	EXPECT_EQ(query_request(request).local_ep_handle, pair.server_ep);
	EXPECT_STATE(pair.server_ep, DAT_EP_STATE_PASSIVE_CONNECTION_PENDING);
	EXPECT_RET(dat_ep_disconnect(pair.server_ep, ABRUPT), DAT_INVALID_STATE);

	second = make_ep(&pair.client, NULL);
	start_connect(second, pair.server.address, qualifier);
	EXPECT_OUTCOME(pair.client.conn_evd, second, NON_PEER_REJECTED);
	EXPECT(is_empty(pair.server.cr_evd));

	EXPECT_OK(dat_cr_accept(request, DAT_HANDLE_NULL, 0, NULL));
	EXPECT_OUTCOME(pair.client.conn_evd, pair.client_ep, ESTABLISHED);
	EXPECT_OUTCOME(pair.server.conn_evd, pair.server_ep, ESTABLISHED);
	EXPECT_OK(dat_rsp_free(rsp));
	pair_exchange(&pair);
}

TEST(rsp_request_outlives_it)
{
	DAT_RSP_HANDLE rsp;
	struct pair pair;
	DAT_CR_HANDLE request = pair_request(&pair, reserve(&pair, &rsp));

	EXPECT_OK(dat_rsp_free(rsp));
	EXPECT_STATE(pair.server_ep, DAT_EP_STATE_PASSIVE_CONNECTION_PENDING);
	pair_accept(&pair, request);
}

TEST(rsp_reject_returns_the_ep)
{
	DAT_RSP_HANDLE rsp;
	struct pair pair;

	EXPECT_OK(dat_cr_reject(pair_request(&pair, reserve(&pair, &rsp)), 0, NULL));
	EXPECT_STATE(pair.server_ep, DAT_EP_STATE_UNCONNECTED);
	EXPECT_OUTCOME(pair.client.conn_evd, pair.client_ep, PEER_REJECTED);
	pair_reset(&pair);
	pair_connect(&pair);
	EXPECT_OK(dat_rsp_free(rsp));
	pair_exchange(&pair);
}

TEST(rsp_request_is_rejected_with_its_evd)
{
	DAT_RSP_HANDLE rsp;
	struct pair pair;
	DAT_CONN_QUAL qualifier = reserve(&pair, &rsp);

	start_connect(pair.client_ep, pair.server.address, qualifier);
	EXPECT_SOON(state_of(pair.server_ep) == DAT_EP_STATE_PASSIVE_CONNECTION_PENDING);
	EXPECT_OK(dat_rsp_free(rsp));
	EXPECT_OK(dat_evd_free(pair.server.cr_evd));
	EXPECT_OUTCOME(pair.client.conn_evd, pair.client_ep, PEER_REJECTED);
	EXPECT_OK(dat_ep_free(pair.server_ep));
}

TEST(rsp_free_returns_the_ep)
{
	DAT_RSP_HANDLE rsp;
	struct pair pair;
	DAT_CONN_QUAL qualifier = reserve(&pair, &rsp);

	EXPECT_OK(dat_rsp_free(rsp));
	EXPECT_STATE(pair.server_ep, DAT_EP_STATE_UNCONNECTED);
	start_connect(pair.client_ep, pair.server.address, qualifier);
	EXPECT_OUTCOME(pair.client.conn_evd, pair.client_ep, NON_PEER_REJECTED);
}

TEST(csp_and_common_connect)
{
	DAT_COMM comm = { AF_INET, SOCK_STREAM, IPPROTO_TCP };
	DAT_CONN_QUAL port = next_qualifier();
	union address address = parse_address(env_string("ADDRESS"), port);
	const DAT_PROVIDER *provider;
	uint8_t room[DATA_ROOM];
	DAT_CR_HANDLE request;
	DAT_CSP_HANDLE csp;
	DAT_CR_PARAM param;
	struct pair pair;

	pair_open(&pair, NULL);
	provider = provider_of(&pair.server);
	EXPECT_OK(provider->csp_create_func(provider_ia(&pair.server), &comm, &address.any,
					    pair.server.cr_evd, &csp));
	EXPECT_OK(provider->ep_common_connect_func(pair.client_ep, &address.any, patience_us(), 9,
						   private_data(room, 9)));
	request = next_arrival(&pair.server, csp, port).cr_handle;
	param = query_request(request);
	expect_private_data(param.private_data, param.private_data_size, 9, MAX_CONNECT_DATA);
	pair_accept(&pair, request);

	/* A CSP's port is a qualifier like any other. */
	pair.client_ep = make_ep(&pair.client, NULL);
	pair.server_ep = make_ep(&pair.server, NULL);
	pair_accept(&pair, pair_request(&pair, port));
	EXPECT_OK(provider->csp_free_func(csp));
	pair_exchange(&pair);
}
