// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Making and ending connections, and answering requests. */
#include <sys/un.h>

#include "conformance.h"

#define DATA_SIZE	48

static struct pair pair;
static struct node *const server = &pair.server, *const client = &pair.client;
static DAT_CONN_QUAL qualifier;
static uint8_t data[4 * KIB];

static void open_listening(void)
{
	pair_open(&pair, NULL);
	pair.psp = listen_any(server, &qualifier);
	fill_pattern(data, sizeof(data), 1);
}

static DAT_RETURN connect_with(DAT_TIMEOUT timeout, DAT_COUNT size, void *private_data)
{
	return dat_ep_connect(pair.client_ep, server->address, qualifier, timeout, size,
			      private_data, DAT_QOS_BEST_EFFORT, DAT_CONNECT_DEFAULT_FLAG);
}

static DAT_CR_PARAM query_cr(DAT_CR_HANDLE cr)
{
	DAT_CR_PARAM param;

	EXPECT_OK(dat_cr_query(cr, DAT_CR_FIELD_ALL, &param));
	return param;
}

/* A transport may pad private data. */
static void expect_request_data(DAT_CR_HANDLE cr, DAT_COUNT size)
{
	DAT_CR_PARAM param = query_cr(cr);

	EXPECT_GE(param.private_data_size, size);
	EXPECT_MEM(param.private_data, data, size);
}

static DAT_CONNECTION_EVENT_DATA expect_outcome(int number, DAT_COUNT size)
{
	DAT_EVENT event = EXPECT_EVENT(client->conn_evd, number);
	DAT_CONNECTION_EVENT_DATA outcome = event.event_data.connect_event_data;

	EXPECT_EQ(event.evd_handle, client->conn_evd);
	EXPECT_EQ(outcome.ep_handle, pair.client_ep);
	EXPECT_GE(outcome.private_data_size, size);
	EXPECT_MEM(outcome.private_data, data, size);
	EXPECT_STATE(pair.client_ep, number == DAT_CONNECTION_EVENT_ESTABLISHED ?
		     DAT_EP_STATE_CONNECTED : DAT_EP_STATE_DISCONNECTED);
	return outcome;
}

static void accept_and_exchange(DAT_CR_HANDLE cr)
{
	EXPECT_OK(dat_cr_accept(cr, pair.server_ep, 0, NULL));
	expect_established(&pair);
	pair_exchange(&pair);
}

TEST(ep_connect_and_accept)
{
	DAT_CONNECTION_EVENT_DATA outcome;
	DAT_CR_ARRIVAL_EVENT_DATA arrival;
	DAT_EVENT event;

	open_listening();
	EXPECT_OK(connect_with(DAT_TIMEOUT_INFINITE, DATA_SIZE, data));
	EXPECT_STATE(pair.client_ep, DAT_EP_STATE_ACTIVE_CONNECTION_PENDING);
	event = EXPECT_EVENT(server->cr_evd, DAT_CONNECTION_REQUEST_EVENT);
	arrival = event.event_data.cr_arrival_event_data;
	EXPECT_EQ(arrival.sp_handle.psp_handle, pair.psp);
	EXPECT_EQ(arrival.conn_qual, qualifier);
	expect_same_host(arrival.local_ia_address_ptr, server->address);
	expect_request_data(arrival.cr_handle, DATA_SIZE);

	fill_pattern(data, DATA_SIZE, 2);
	EXPECT_OK(dat_cr_accept(arrival.cr_handle, pair.server_ep, DATA_SIZE, data));
	outcome = expect_outcome(DAT_CONNECTION_EVENT_ESTABLISHED, DATA_SIZE);
	event = EXPECT_EVENT(server->conn_evd, DAT_CONNECTION_EVENT_ESTABLISHED);
	EXPECT_EQ(event.event_data.connect_event_data.ep_handle, pair.server_ep);
	EXPECT_EQ(event.event_data.connect_event_data.private_data_size, 0);
	pair_exchange(&pair);

	/* The accept's data lasts until the EP is reset or freed. */
	pair_disconnect(&pair);
	EXPECT_MEM(outcome.private_data, data, DATA_SIZE);
}

TEST(ep_connect_with_most_private_data)
{
	DAT_PROVIDER_ATTR attr;
	DAT_CR_HANDLE cr;

	open_listening();
	query_provider(client, &attr);
	EXPECT_OK(connect_with(patience_us(), attr.max_private_data_size, data));
	cr = next_request(server);
	expect_request_data(cr, attr.max_private_data_size);
	EXPECT_OK(dat_cr_accept(cr, pair.server_ep, attr.max_private_data_size, data));
	expect_outcome(DAT_CONNECTION_EVENT_ESTABLISHED, attr.max_private_data_size);
}

TEST(ep_connect_errors)
{
	struct sockaddr_un not_ip = { AF_UNIX };
	DAT_EP_HANDLE ep;

	open_listening();
	ep = pair.client_ep;
	EXPECT_BAD_PARAMETER(connect_with(patience_us(), sizeof(data), data));
	EXPECT_BAD_PARAMETER(connect_with(patience_us(), -1, data));
	EXPECT_BAD_PARAMETER(connect_with(patience_us(), 8, NULL));
	EXPECT_BAD_PARAMETER(connect_with(0, 0, NULL));
	EXPECT_BAD_PARAMETER(dat_ep_connect(ep, server->address, qualifier, patience_us(), 0, NULL,
					    0, UNDEFINED_BIT));
	EXPECT_EITHER(dat_ep_connect(ep, NULL, qualifier, patience_us(), 0, NULL, 0, 0),
		      DAT_INVALID_ADDRESS, DAT_INVALID_PARAMETER);
	EXPECT_RET(dat_ep_connect(ep, (void *)&not_ip, qualifier, patience_us(), 0, NULL, 0, 0),
		   DAT_INVALID_ADDRESS);
	EXPECT_STATE(ep, DAT_EP_STATE_UNCONNECTED);
	EXPECT_OK(connect_with(patience_us(), 0, NULL));
	accept_and_exchange(next_request(server));
}

#if DAT_VERSION_MAJOR >= 2
TEST(ep_connect_unsupported_models)
{
	DAT_PROVIDER_ATTR attr;

	open_listening();
	query_provider(client, &attr);
	if (attr.supports_multipath)
		SKIP("the provider has multipathing");
	EXPECT_RET(dat_ep_connect(pair.client_ep, server->address, qualifier, patience_us(), 0,
				  NULL, 0, DAT_CONNECT_MULTIPATH_REQUIRED_FLAG),
		   DAT_MODEL_NOT_SUPPORTED);
	pair_connect(&pair);
}
#endif

TEST(ep_connect_in_wrong_state)
{
	open_listening();
	EXPECT_OK(connect_with(patience_us(), 0, NULL));
	EXPECT_BAD_STATE(connect_with(patience_us(), 0, NULL));
	accept_and_exchange(next_request(server));
	EXPECT_BAD_STATE(connect_with(patience_us(), 0, NULL));
	pair_disconnect(&pair);
	EXPECT_BAD_STATE(connect_with(patience_us(), 0, NULL));
}

TEST(ep_connect_without_listener)
{
	open_listening();
	EXPECT_OK(dat_psp_free(pair.psp));
	EXPECT_OK(post_recv(pair.client_ep, local_segment(&client->buffer, 0, 8), 1));
	EXPECT_OK(connect_with(patience_us(), 0, NULL));
	expect_outcome(DAT_CONNECTION_EVENT_NON_PEER_REJECTED, 0);
	EXPECT_DTO_STATUS(client->recv_evd, 1, DAT_DTO_ERR_FLUSHED);
}

TEST(ep_connect_times_out)
{
	uint64_t start;

	open_listening();
	start = now_us();
	EXPECT_OK(connect_with(100000, 0, NULL));
	expect_outcome(DAT_CONNECTION_EVENT_TIMED_OUT, 0);
	EXPECT_GE(now_us() - start, 100000);
}

TEST(ep_dup_connect)
{
	DAT_EP_HANDLE first;
	DAT_CR_HANDLE cr;

	open_listening();
	first = pair.client_ep;
	EXPECT_OK(connect_with(patience_us(), 0, NULL));
	accept_and_exchange(next_request(server));
	pair.client_ep = make_ep(client, NULL);
	pair.server_ep = make_ep(server, NULL);
	EXPECT_OK(dat_ep_dup_connect(pair.client_ep, first, patience_us(), DATA_SIZE, data, 0));
	cr = next_request(server);
	expect_request_data(cr, DATA_SIZE);
	accept_and_exchange(cr);
	EXPECT_STATE(first, DAT_EP_STATE_CONNECTED);
}

TEST(ep_dup_connect_errors)
{
	DAT_EP_HANDLE ep, model;

	pair_open(&pair, NULL);
	model = pair.client_ep;
	ep = make_ep(client, NULL);
	EXPECT_BAD_STATE(dat_ep_dup_connect(ep, model, patience_us(), 0, NULL, 0));
	pair_connect(&pair);
	EXPECT_BAD_STATE(dat_ep_dup_connect(model, model, patience_us(), 0, NULL, 0));
	EXPECT_BAD_HANDLE(dat_ep_dup_connect(client->pz, model, patience_us(), 0, NULL, 0));
	EXPECT_BAD_PARAMETER(dat_ep_dup_connect(ep, model, patience_us(), sizeof(data), data, 0));
	EXPECT_STATE(ep, DAT_EP_STATE_UNCONNECTED);
}

#if DAT_VERSION_MAJOR >= 2
TEST(ep_common_connect)
{
	DAT_IA_ADDRESS_PTR to;
	struct sockaddr_in6 address;
	const DAT_PROVIDER *calls;
	DAT_CSP_HANDLE csp;
	DAT_EVENT event;

	open_listening();
	csp = make_csp(server, &address);
	to = (void *)&address;
	calls = provider_of(client);
	EXPECT_BAD_PARAMETER(calls->ep_common_connect_func(pair.client_ep, to, patience_us(),
							   sizeof(data), data));
	EXPECT_EITHER(calls->ep_common_connect_func(pair.client_ep, NULL, patience_us(), 0, NULL),
		      DAT_INVALID_ADDRESS, DAT_INVALID_PARAMETER);
	EXPECT_OK(calls->ep_common_connect_func(pair.client_ep, to, patience_us(), DATA_SIZE,
						data));
	event = EXPECT_EVENT(server->cr_evd, DAT_CONNECTION_REQUEST_EVENT);
	EXPECT_EQ(event.event_data.cr_arrival_event_data.sp_handle.csp_handle, csp);
	expect_request_data(event.event_data.cr_arrival_event_data.cr_handle, DATA_SIZE);
	accept_and_exchange(event.event_data.cr_arrival_event_data.cr_handle);
	EXPECT_BAD_STATE(calls->ep_common_connect_func(pair.client_ep, to, patience_us(), 0, NULL));
}
#endif

TEST(ep_disconnect_errors)
{
	pair_open(&pair, NULL);
	EXPECT_BAD_STATE(dat_ep_disconnect(pair.client_ep, DAT_CLOSE_ABRUPT_FLAG));
	pair_connect(&pair);
	pair_exchange(&pair);
}

TEST(ep_disconnect_again_does_nothing)
{
	pair_start(&pair);
	pair_disconnect(&pair);
	EXPECT_STATE(pair.server_ep, DAT_EP_STATE_DISCONNECTED);
	EXPECT_OK(dat_ep_disconnect(pair.client_ep, DAT_CLOSE_GRACEFUL_FLAG));
	EXPECT_OK(dat_ep_disconnect(pair.server_ep, DAT_CLOSE_ABRUPT_FLAG));
	EXPECT_NO_EVENT(client->conn_evd);
	EXPECT_NO_EVENT(server->conn_evd);
}

TEST(ep_disconnect_while_connecting)
{
	pair_open(&pair, NULL);
	EXPECT_OK(post_recv(pair.client_ep, local_segment(&client->buffer, 0, 8), 1));
	pair_request(&pair);
	EXPECT_OK(dat_ep_disconnect(pair.client_ep, DAT_CLOSE_GRACEFUL_FLAG));
	expect_outcome(DAT_CONNECTION_EVENT_DISCONNECTED, 0);
	EXPECT_DTO_STATUS(client->recv_evd, 1, DAT_DTO_ERR_FLUSHED);
}

TEST(ep_disconnect_graceful_finishes_work)
{
	pair_start(&pair);
	fill_pattern(server->buffer.data, NODE_BUFFER_SIZE, 1);
	for (int i = 0; i < 16; i++)
		EXPECT_OK(post_read(pair.client_ep, local_segment(&client->buffer, i * PAGE, PAGE),
				    remote_segment(&server->buffer, i * PAGE, PAGE), i));
	EXPECT_OK(dat_ep_disconnect(pair.client_ep, DAT_CLOSE_GRACEFUL_FLAG));
	expect_outcome(DAT_CONNECTION_EVENT_DISCONNECTED, 0);
	for (int i = 0; i < 16; i++)
		EXPECT_DTO(client->request_evd, i);
	EXPECT_PATTERN(client->buffer.data, NODE_BUFFER_SIZE, 1);
}

TEST(ep_disconnect_abrupt_overtakes_graceful)
{
	pair_start(&pair);
	stall(&pair.client, pair.client_ep, 1);
	EXPECT_OK(dat_ep_disconnect(pair.client_ep, DAT_CLOSE_GRACEFUL_FLAG));
	EXPECT_OK(dat_ep_disconnect(pair.client_ep, DAT_CLOSE_GRACEFUL_FLAG));
	EXPECT_NO_EVENT(client->conn_evd);
	EXPECT_STATE(pair.client_ep, DAT_EP_STATE_DISCONNECT_PENDING);
	EXPECT_BAD_STATE(post_send(pair.client_ep, local_segment(&client->buffer, 0, 8), 2));
	pair_disconnect(&pair);
	EXPECT_DTO_STATUS(client->request_evd, 1, DAT_DTO_ERR_FLUSHED);
}

TEST(cr_query)
{
	DAT_CR_PARAM param;
	DAT_CR_HANDLE cr;

	pair_open(&pair, NULL);
	cr = pair_request(&pair);
	param = query_cr(cr);
	expect_same_host(param.remote_ia_address_ptr, client->address);
	EXPECT_EQ(param.local_ep_handle, DAT_HANDLE_NULL);
	accept_and_exchange(cr);
	EXPECT_BAD_HANDLE(dat_cr_query(cr, DAT_CR_FIELD_ALL, &param));
}

TEST(cr_query_gives_remote_port)
{
	DAT_CR_HANDLE cr;

	pair_open(&pair, NULL);
	cr = pair_request(&pair);
	EXPECT_NE(query_cr(cr).remote_port_qual, 0);
	EXPECT_EQ(query_cr(cr).remote_port_qual, query_ep(pair.client_ep).local_port_qual);
}

/* A refused answer leaves the request as it was. */
TEST(cr_accept_errors)
{
	DAT_EP_HANDLE busy;
	DAT_CR_HANDLE cr;

	pair_start(&pair);
	busy = pair.server_ep;
	pair.client_ep = make_ep(client, NULL);
	pair.server_ep = make_ep(server, NULL);
	cr = pair_request(&pair);
	EXPECT_BAD_HANDLE(dat_cr_accept(cr, DAT_HANDLE_NULL, 0, NULL));
	EXPECT_BAD_HANDLE(dat_cr_accept(cr, server->pz, 0, NULL));
	EXPECT_EITHER(dat_cr_accept(cr, busy, 0, NULL), DAT_INVALID_STATE, DAT_INVALID_HANDLE);
	EXPECT_BAD_PARAMETER(dat_cr_accept(cr, pair.server_ep, -1, data));
	EXPECT_BAD_PARAMETER(dat_cr_accept(cr, pair.server_ep, 8, NULL));
	EXPECT_BAD_PARAMETER(dat_cr_accept(cr, pair.server_ep, sizeof(data), data));
	accept_and_exchange(cr);
}

TEST(cr_reject)
{
	open_listening();
	EXPECT_OK(dat_cr_reject(pair_request(&pair), 0, NULL));
	expect_outcome(DAT_CONNECTION_EVENT_PEER_REJECTED, 0);
}

#if DAT_VERSION_MAJOR >= 2
TEST(cr_reject_with_private_data)
{
	open_listening();
	EXPECT_OK(dat_cr_reject(pair_request(&pair), DATA_SIZE, data));
	expect_outcome(DAT_CONNECTION_EVENT_PEER_REJECTED, DATA_SIZE);
}

TEST(cr_reject_errors)
{
	DAT_CR_HANDLE cr;

	pair_open(&pair, NULL);
	cr = pair_request(&pair);
	EXPECT_BAD_PARAMETER(dat_cr_reject(cr, sizeof(data), data));
	EXPECT_BAD_PARAMETER(dat_cr_reject(cr, -1, data));
	EXPECT_BAD_PARAMETER(dat_cr_reject(cr, 8, NULL));
	accept_and_exchange(cr);
}
#endif

TEST(cr_handoff)
{
	DAT_CONN_QUAL other_qualifier;
	DAT_PSP_HANDLE other_psp;
	DAT_CR_PARAM param;
	DAT_CR_HANDLE cr;
	DAT_EVENT event;

	open_listening();
	EXPECT_OK(connect_with(patience_us(), DATA_SIZE, data));
	cr = next_request(server);
	server->cr_evd = make_evd(server, 4, DAT_EVD_CR_FLAG);
	other_psp = listen_any(server, &other_qualifier);
	EXPECT_BAD_PARAMETER(dat_cr_handoff(cr, next_qualifier()));
	EXPECT_OK(dat_cr_handoff(cr, other_qualifier));
	EXPECT_BAD_HANDLE(dat_cr_query(cr, DAT_CR_FIELD_ALL, &param));
	event = EXPECT_EVENT(server->cr_evd, DAT_CONNECTION_REQUEST_EVENT);
	EXPECT_EQ(event.event_data.cr_arrival_event_data.sp_handle.psp_handle, other_psp);
	EXPECT_EQ(event.event_data.cr_arrival_event_data.conn_qual, other_qualifier);
	cr = event.event_data.cr_arrival_event_data.cr_handle;
	expect_request_data(cr, DATA_SIZE);
	accept_and_exchange(cr);
}
