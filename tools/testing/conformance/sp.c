// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Public, reserved and common service points. */
#include "conformance.h"

static struct pair pair;
static struct node *const node = &pair.server;
static DAT_CONN_QUAL qualifier;

static DAT_CR_ARRIVAL_EVENT_DATA request(void)
{
	DAT_EVENT event;

	start_connect(pair.client_ep, node->address, qualifier);
	event = EXPECT_EVENT(node->cr_evd, DAT_CONNECTION_REQUEST_EVENT);
	EXPECT_EQ(event.event_data.cr_arrival_event_data.conn_qual, qualifier);
	return event.event_data.cr_arrival_event_data;
}

static void accept_and_exchange(DAT_CR_HANDLE cr, DAT_EP_HANDLE ep)
{
	EXPECT_OK(dat_cr_accept(cr, ep, 0, NULL));
	expect_established(&pair);
	pair_exchange(&pair);
}

static void expect_nobody_listens(void)
{
	start_connect(make_ep(&pair.client, NULL), node->address, qualifier);
	EXPECT_EVENT(pair.client.conn_evd, DAT_CONNECTION_EVENT_NON_PEER_REJECTED);
}

static DAT_EP_HANDLE ep_of(DAT_CR_HANDLE cr)
{
	DAT_CR_PARAM param;

	EXPECT_OK(dat_cr_query(cr, DAT_CR_FIELD_ALL, &param));
	return param.local_ep_handle;
}

/* Takes over the EP that the provider made for a request. */
static void adopt_ep(DAT_CR_HANDLE cr)
{
	DAT_EP_PARAM param;

	pair.server_ep = ep_of(cr);
	param = query_ep(pair.server_ep);
	EXPECT_EQ(param.pz_handle, DAT_HANDLE_NULL);
	EXPECT_EQ(param.recv_evd_handle, DAT_HANDLE_NULL);
	EXPECT_EQ(param.connect_evd_handle, DAT_HANDLE_NULL);
	param.pz_handle = node->pz;
	param.recv_evd_handle = node->recv_evd;
	param.request_evd_handle = node->request_evd;
	param.connect_evd_handle = node->conn_evd;
	EXPECT_OK(dat_ep_modify(pair.server_ep,
				DAT_EP_FIELD_PZ_HANDLE | DAT_EP_FIELD_RECV_EVD_HANDLE |
				DAT_EP_FIELD_REQUEST_EVD_HANDLE | DAT_EP_FIELD_CONNECT_EVD_HANDLE,
				&param));
}

TEST(psp_create_and_query)
{
	DAT_PSP_PARAM param;
	DAT_PSP_HANDLE psp;

	node_open(node);
	psp = listen_any(node, &qualifier);
	EXPECT_OK(dat_psp_query(psp, DAT_PSP_FIELD_ALL, &param));
	EXPECT_EQ(param.conn_qual, qualifier);
	EXPECT_EQ(param.evd_handle, node->cr_evd);
	EXPECT_EQ(param.psp_flags, DAT_PSP_CONSUMER_FLAG);
}

TEST(psp_create_errors)
{
	DAT_PSP_HANDLE psp, first;

	pair_open(&pair, NULL);
	first = listen_any(node, &qualifier);
	EXPECT_RET(dat_psp_create(node->ia, qualifier, node->cr_evd, 0, &psp),
		   DAT_CONN_QUAL_IN_USE);
	EXPECT_RET(dat_psp_create(pair.client.ia, qualifier, pair.client.cr_evd, 0, &psp),
		   DAT_CONN_QUAL_IN_USE);
	EXPECT_OK(dat_psp_free(first));
	EXPECT_BAD_HANDLE(dat_psp_create(node->ia, qualifier, node->recv_evd, 0, &psp));
	EXPECT_BAD_PARAMETER(dat_psp_create(node->ia, qualifier, node->cr_evd, UNDEFINED_BIT,
					    &psp));
	EXPECT_BAD_PARAMETER(dat_psp_create(node->ia, qualifier, node->cr_evd, 0, NULL));
	EXPECT_OK(dat_psp_create(node->ia, qualifier, node->cr_evd, 0, &psp));
}

TEST(psp_create_wide_qualifier)
{
	pair_open(&pair, NULL);
	qualifier = 0xAFFAB1E + next_qualifier();
	EXPECT_OK(dat_psp_create(node->ia, qualifier, node->cr_evd, 0, &pair.psp));
	accept_and_exchange(request().cr_handle, pair.server_ep);
}

TEST(psp_create_any)
{
	DAT_CONN_QUAL other;
	DAT_PSP_PARAM param;
	DAT_PSP_HANDLE psp;

	pair_open(&pair, NULL);
	EXPECT_OK(dat_psp_create_any(node->ia, &other, node->cr_evd, 0, &psp));
	EXPECT_OK(dat_psp_create_any(node->ia, &qualifier, node->cr_evd, 0, &psp));
	EXPECT_NE(qualifier, other);
	EXPECT_OK(dat_psp_query(psp, DAT_PSP_FIELD_ALL, &param));
	EXPECT_EQ(param.conn_qual, qualifier);
	accept_and_exchange(request().cr_handle, pair.server_ep);
	EXPECT_BAD_PARAMETER(dat_psp_create_any(node->ia, NULL, node->cr_evd, 0, &psp));
	EXPECT_BAD_PARAMETER(dat_psp_create_any(node->ia, &other, node->cr_evd, UNDEFINED_BIT,
						&psp));
}

static DAT_CR_HANDLE request_with_provider_ep(void)
{
	DAT_CR_HANDLE cr;

	pair_open(&pair, NULL);
	EXPECT_OK(dat_psp_create_any(node->ia, &qualifier, node->cr_evd, DAT_PSP_PROVIDER_FLAG,
				     &pair.psp));
	cr = request().cr_handle;
	EXPECT(ep_of(cr));
	return cr;
}

TEST(psp_create_with_provider_eps)
{
	DAT_CR_HANDLE cr = request_with_provider_ep();

	adopt_ep(cr);
	EXPECT_STATE(pair.server_ep, DAT_EP_STATE_TENTATIVE_CONNECTION_PENDING);
	EXPECT_BAD_STATE(dat_ep_free(pair.server_ep));
	EXPECT_BAD_STATE(dat_ep_disconnect(pair.server_ep, DAT_CLOSE_ABRUPT_FLAG));
	accept_and_exchange(cr, DAT_HANDLE_NULL);
	EXPECT_OK(dat_ep_free(pair.server_ep));
}

TEST(cr_reject_takes_back_provider_ep)
{
	DAT_CR_HANDLE cr = request_with_provider_ep();
	DAT_EP_PARAM param;

	adopt_ep(cr);
	EXPECT_OK(dat_cr_reject(cr, 0, NULL));
	EXPECT_BAD_HANDLE(dat_ep_query(pair.server_ep, DAT_EP_FIELD_ALL, &param));
}

TEST(psp_free_keeps_connections)
{
	pair_open(&pair, NULL);
	pair.psp = listen_any(node, &qualifier);
	accept_and_exchange(request().cr_handle, pair.server_ep);
	EXPECT_OK(dat_psp_free(pair.psp));
	expect_nobody_listens();
	pair_exchange(&pair);
}

TEST(psp_free_keeps_requests)
{
	DAT_CR_HANDLE cr;

	pair_open(&pair, NULL);
	cr = pair_request(&pair);
	EXPECT_OK(dat_psp_free(pair.psp));
	accept_and_exchange(cr, pair.server_ep);
}

TEST(rsp_create_and_query)
{
	DAT_RSP_PARAM param;
	DAT_RSP_HANDLE rsp;

	pair_open(&pair, NULL);
	rsp = make_rsp(node, pair.server_ep, &qualifier);
	EXPECT_OK(dat_rsp_query(rsp, DAT_RSP_FIELD_ALL, &param));
	EXPECT_EQ(param.conn_qual, qualifier);
	EXPECT_EQ(param.evd_handle, node->cr_evd);
	EXPECT_EQ(param.ep_handle, pair.server_ep);
}

TEST(rsp_create_reserves_ep)
{
	DAT_RSP_HANDLE rsp, other;
	DAT_EP_HANDLE ep;

	pair_open(&pair, NULL);
	ep = pair.server_ep;
	rsp = make_rsp(node, ep, &qualifier);
	EXPECT_STATE(ep, DAT_EP_STATE_RESERVED);
	EXPECT_BAD_STATE(dat_ep_free(ep));
	EXPECT_BAD_STATE(dat_ep_disconnect(ep, DAT_CLOSE_ABRUPT_FLAG));
	EXPECT_BAD_STATE(dat_ep_connect(ep, node->address, qualifier, 1, 0, NULL, 0, 0));
	EXPECT_BAD_STATE(dat_rsp_create(node->ia, next_qualifier(), ep, node->cr_evd, &other));
	EXPECT_OK(dat_rsp_free(rsp));
	EXPECT_STATE(ep, DAT_EP_STATE_UNCONNECTED);
	expect_nobody_listens();
	EXPECT_OK(dat_ep_free(ep));
}

TEST(rsp_create_errors)
{
	DAT_RSP_HANDLE rsp;
	DAT_EP_HANDLE ep;

	pair_open(&pair, NULL);
	ep = pair.server_ep;
	listen_any(node, &qualifier);
	EXPECT_BAD_HANDLE(dat_rsp_create(node->ia, next_qualifier(), node->pz, node->cr_evd, &rsp));
	EXPECT_BAD_HANDLE(dat_rsp_create(node->ia, next_qualifier(), ep, node->recv_evd, &rsp));
	EXPECT_BAD_PARAMETER(dat_rsp_create(node->ia, next_qualifier(), ep, node->cr_evd, NULL));
	EXPECT_RET(dat_rsp_create(node->ia, qualifier, ep, node->cr_evd, &rsp),
		   DAT_CONN_QUAL_IN_USE);
	EXPECT_STATE(ep, DAT_EP_STATE_UNCONNECTED);
}

TEST(rsp_takes_one_request)
{
	DAT_RSP_HANDLE rsp;
	DAT_CR_HANDLE cr;

	pair_open(&pair, NULL);
	rsp = make_rsp(node, pair.server_ep, &qualifier);
	cr = request().cr_handle;
	EXPECT_EQ(ep_of(cr), pair.server_ep);
	EXPECT_STATE(pair.server_ep, DAT_EP_STATE_PASSIVE_CONNECTION_PENDING);
	EXPECT_BAD_STATE(dat_ep_free(pair.server_ep));
	accept_and_exchange(cr, DAT_HANDLE_NULL);
	expect_nobody_listens();
	EXPECT_OK(dat_rsp_free(rsp));
	pair_exchange(&pair);
}

TEST(cr_reject_releases_reserved_ep)
{
	pair_open(&pair, NULL);
	make_rsp(node, pair.server_ep, &qualifier);
	EXPECT_OK(dat_cr_reject(request().cr_handle, 0, NULL));
	EXPECT_STATE(pair.server_ep, DAT_EP_STATE_UNCONNECTED);
	EXPECT_OK(dat_ep_free(pair.server_ep));
}

TEST(rsp_create_with_provider_ep)
{
	DAT_CR_HANDLE cr;

	pair_open(&pair, NULL);
	make_rsp(node, DAT_HANDLE_NULL, &qualifier);
	cr = request().cr_handle;
	adopt_ep(cr);
	accept_and_exchange(cr, DAT_HANDLE_NULL);
}

TEST(rsp_free_takes_back_provider_ep)
{
	DAT_RSP_PARAM param;
	DAT_RSP_HANDLE rsp;
	DAT_EP_PARAM ep;

	node_open(node);
	rsp = make_rsp(node, DAT_HANDLE_NULL, &qualifier);
	EXPECT_OK(dat_rsp_query(rsp, DAT_RSP_FIELD_ALL, &param));
	EXPECT_OK(dat_rsp_free(rsp));
	EXPECT_BAD_HANDLE(dat_ep_query(param.ep_handle, DAT_EP_FIELD_ALL, &ep));
}

#if DAT_VERSION_MAJOR >= 2
TEST(csp_create_and_query)
{
	struct sockaddr_in6 address;
	DAT_CSP_PARAM param;
	DAT_CSP_HANDLE csp;

	pair_open(&pair, NULL);
	csp = make_csp(node, &address);
	qualifier = ntohs(address.sin6_port);
	EXPECT_OK(CALLS(csp)->csp_query_func(csp, DAT_CSP_FIELD_ALL, &param));
	EXPECT_EQ(param.evd_handle, node->cr_evd);
	EXPECT_EQ(param.comm->domain, node->address->sa_family);
	EXPECT_EQ(param.comm->type, SOCK_STREAM);
	expect_same_host(param.address_ptr, node->address);
	EXPECT_EQ(((struct sockaddr_in6 *)param.address_ptr)->sin6_port, address.sin6_port);
	EXPECT_BAD_STATE(dat_evd_free(node->cr_evd));
	EXPECT_OK(CALLS(csp)->csp_free_func(csp));
	expect_nobody_listens();
}

static DAT_RETURN create_csp(DAT_COMM *comm, void *address, DAT_EVD_HANDLE evd)
{
	DAT_CSP_HANDLE csp;

	return provider_of(node)->csp_create_func(provider_ia(node), comm, address, evd, &csp);
}

TEST(csp_create_errors)
{
	struct sockaddr_in6 address;
	DAT_COMM comm;

	node_open(node);
	make_csp(node, &address);
	comm = stream_comm(node);
	EXPECT_EITHER(create_csp(&comm, &address, node->cr_evd), DAT_PORT_IN_USE,
		      DAT_CONN_QUAL_IN_USE);
	address.sin6_port = htons(next_qualifier());
	EXPECT_BAD_HANDLE(create_csp(&comm, &address, node->recv_evd));
	EXPECT_BAD_PARAMETER(create_csp(NULL, &address, node->cr_evd));
	EXPECT_EITHER(create_csp(&comm, NULL, node->cr_evd), DAT_INVALID_ADDRESS,
		      DAT_INVALID_PARAMETER);
	comm.domain = AF_UNIX;
	EXPECT_RET(create_csp(&comm, &address, node->cr_evd), DAT_COMM_NOT_SUPPORTED);
}
#endif
