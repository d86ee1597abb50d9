// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Endpoints as objects: creation, queries, modification, reset and freeing. */
#include "conformance.h"

static struct pair pair;
static struct node *const node = &pair.server;

static DAT_RETURN create_ep(const DAT_EP_ATTR *attr)
{
	DAT_EP_HANDLE ep;

	return dat_ep_create(node->ia, node->pz, node->recv_evd, node->request_evd, node->conn_evd,
			     attr, &ep);
}

static DAT_LMR_TRIPLET slot(const struct node *owner, int index)
{
	return local_segment(&owner->buffer, PAGE + 8 * index, 8);
}

static void send_from_client(uint64_t id)
{
	fill_pattern(pair.client.buffer.data + PAGE, 8, id);
	EXPECT_OK(post_send(pair.client_ep, slot(&pair.client, 0), id));
	EXPECT_DTO(pair.client.request_evd, id);
}

TEST(ep_create_and_query)
{
	DAT_EP_PARAM param;
	DAT_EP_ATTR attr;

	node_open(node);
	attr = ep_attributes(node);
	attr.max_message_size = 12345;
	attr.max_rdma_size = 54321;
	attr.max_rdma_read_in = 2;
	attr.max_rdma_read_out = 3;
	param = query_ep(make_ep(node, &attr));
	EXPECT_EQ(param.ep_state, DAT_EP_STATE_UNCONNECTED);
	EXPECT_EQ(param.pz_handle, node->pz);
	EXPECT_EQ(param.recv_evd_handle, node->recv_evd);
	EXPECT_EQ(param.request_evd_handle, node->request_evd);
	EXPECT_EQ(param.connect_evd_handle, node->conn_evd);
	EXPECT_EQ(param.srq_handle, DAT_HANDLE_NULL);
	expect_same_host(param.local_ia_address_ptr, node->address);
	EXPECT_EQ(param.ep_attr.service_type, DAT_SERVICE_TYPE_RC);
	EXPECT_EQ(param.ep_attr.max_message_size, 12345);
	EXPECT_EQ(param.ep_attr.max_rdma_size, 54321);
	EXPECT_EQ(param.ep_attr.max_rdma_read_in, 2);
	EXPECT_EQ(param.ep_attr.max_rdma_read_out, 3);
	EXPECT_EQ(param.ep_attr.max_recv_dtos, EP_DEPTH);
	EXPECT_GE(param.ep_attr.max_request_dtos, EP_DEPTH);
	EXPECT_GE(param.ep_attr.max_recv_iov, EP_SEGMENTS);
	EXPECT_GE(param.ep_attr.max_request_iov, EP_SEGMENTS);
}

TEST(ep_query_gives_both_ends)
{
	DAT_EP_PARAM client, server;
	DAT_PSP_PARAM psp;

	pair_start(&pair);
	client = query_ep(pair.client_ep);
	server = query_ep(pair.server_ep);
	EXPECT_OK(dat_psp_query(pair.psp, DAT_PSP_FIELD_ALL, &psp));
	EXPECT_EQ(client.ep_state, DAT_EP_STATE_CONNECTED);
	expect_same_host(client.remote_ia_address_ptr, node->address);
	expect_same_host(server.remote_ia_address_ptr, pair.client.address);
	EXPECT_EQ(client.remote_port_qual, psp.conn_qual);
	EXPECT_EQ(server.local_port_qual, psp.conn_qual);
	EXPECT_NE(client.local_port_qual, 0);
	EXPECT_EQ(server.remote_port_qual, client.local_port_qual);
}

TEST(ep_create_with_defaults)
{
	DAT_EP_ATTR attr;

	pair_open(&pair, NULL);
	EXPECT_OK(dat_ep_create(node->ia, node->pz, node->recv_evd, node->request_evd,
				node->conn_evd, NULL, &pair.server_ep));
	attr = query_ep(pair.server_ep).ep_attr;
	pair.client_ep = make_ep(&pair.client, &attr);
	pair_connect(&pair);
	pair_exchange(&pair);
}

TEST(ep_create_at_the_limits)
{
	DAT_EP_ATTR attr;

	node_open(node);
	attr = ep_attributes(node);
	attr.max_recv_iov = node->attr.max_iov_segments_per_dto;
	attr.max_request_iov = node->attr.max_iov_segments_per_dto;
	attr.max_rdma_read_iov = node->attr.max_iov_segments_per_rdma_read;
	attr.max_rdma_write_iov = node->attr.max_iov_segments_per_rdma_write;
	attr.max_rdma_read_in = node->attr.max_rdma_read_per_ep_in;
	attr.max_rdma_read_out = node->attr.max_rdma_read_per_ep_out;
	EXPECT_OK(create_ep(&attr));
	attr = ep_attributes(node);
	attr.max_recv_dtos = scaled(node->attr.max_dto_per_ep);
	attr.max_request_dtos = scaled(node->attr.max_dto_per_ep);
	EXPECT_OK(create_ep(&attr));
}

TEST(ep_create_beyond_the_limits)
{
	/* The device may take deeper queues than the IA can promise to fill. */
	DAT_COUNT deepest = INT32_MAX - 1;
	DAT_EP_ATTR attr;
	const struct {
		DAT_COUNT *field;
		DAT_COUNT *limit;
	} counts[] = {
		{ &attr.max_recv_dtos, &deepest },
		{ &attr.max_request_dtos, &deepest },
		{ &attr.max_recv_iov, &node->attr.max_iov_segments_per_dto },
		{ &attr.max_request_iov, &node->attr.max_iov_segments_per_dto },
		{ &attr.max_rdma_read_in, &node->attr.max_rdma_read_per_ep_in },
		{ &attr.max_rdma_read_out, &node->attr.max_rdma_read_per_ep_out },
	};

	node_open(node);
	for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
		test_context("count %zu", i);
		attr = ep_attributes(node);
		*counts[i].field = *counts[i].limit + 1;
		EXPECT_TOO_LARGE(create_ep(&attr));
		*counts[i].field = -1;
		EXPECT_BAD_PARAMETER(create_ep(&attr));
	}
}

TEST(ep_create_errors)
{
	DAT_EP_HANDLE ep;
	DAT_EP_ATTR attr;

	node_open(node);
	EXPECT_BAD_HANDLE(dat_ep_create(node->ia, node->pz, node->cr_evd, NULL, NULL, NULL, &ep));
	EXPECT_BAD_HANDLE(dat_ep_create(node->ia, node->pz, NULL, node->cr_evd, NULL, NULL, &ep));
	EXPECT_BAD_HANDLE(dat_ep_create(node->ia, node->pz, NULL, NULL, node->recv_evd, NULL, &ep));
	EXPECT_BAD_PARAMETER(dat_ep_create(node->ia, node->pz, NULL, NULL, NULL, NULL, NULL));
	attr = ep_attributes(node);
	attr.recv_completion_flags = DAT_COMPLETION_SUPPRESS_FLAG;
	EXPECT_BAD_PARAMETER(create_ep(&attr));
	attr = ep_attributes(node);
	attr.service_type = 100;
	EXPECT_EITHER(create_ep(&attr), DAT_INVALID_PARAMETER, DAT_MODEL_NOT_SUPPORTED);
}

/* An EP that is only a target needs no DTO EVD. */
TEST(ep_create_without_dto_evds)
{
	pair_open(&pair, NULL);
	EXPECT_OK(dat_ep_create(node->ia, node->pz, NULL, NULL, node->conn_evd, NULL,
				&pair.server_ep));
	EXPECT_EQ(query_ep(pair.server_ep).recv_evd_handle, DAT_HANDLE_NULL);
	pair_connect(&pair);
	client_write(&pair, remote_segment(&node->buffer, 0, PAGE), 1);
	pair_disconnect(&pair);
}

/* Without an EVD, completions are dropped and still make room. */
TEST(ep_create_drops_unwanted_completions)
{
	DAT_EP_ATTR attr;

	pair_open(&pair, NULL);
	attr = ep_attributes(node);
	attr.max_request_dtos = 4;
	pair.client.request_evd = DAT_HANDLE_NULL;
	pair.client_ep = make_ep(&pair.client, &attr);
	pair_connect(&pair);
	for (int i = 0; i < 20; i++) {
		EXPECT_OK(post_recv(pair.server_ep, slot(node, 0), i));
		EXPECT_SOON(post_send(pair.client_ep, slot(&pair.client, 0), i) == DAT_SUCCESS);
		EXPECT_DTO(node->recv_evd, i);
	}
}

TEST(ep_create_without_pz)
{
	DAT_EP_PARAM param;

	pair_open(&pair, NULL);
	EXPECT_OK(dat_ep_create(node->ia, NULL, node->recv_evd, node->request_evd, node->conn_evd,
				NULL, &pair.server_ep));
	EXPECT_STATE(pair.server_ep, DAT_EP_STATE_UNCONFIGURED_UNCONNECTED);
	EXPECT_BAD_STATE(post_recv(pair.server_ep, slot(node, 0), 0));
	EXPECT_BAD_STATE(dat_ep_connect(pair.server_ep, node->address, next_qualifier(),
					patience_us(), 0, NULL, 0, 0));
	param.pz_handle = node->pz;
	EXPECT_OK(dat_ep_modify(pair.server_ep, DAT_EP_FIELD_PZ_HANDLE, &param));
	EXPECT_STATE(pair.server_ep, DAT_EP_STATE_UNCONNECTED);
	pair_connect(&pair);
	pair_exchange(&pair);
}

TEST(ep_modify_too_late_for_some_fields)
{
	DAT_CONN_QUAL qualifier;
	DAT_EP_PARAM param;
	DAT_EP_HANDLE ep;

	node_open(node);
	ep = make_ep(node, NULL);
	EXPECT_OK(post_recv(ep, slot(node, 0), 0));
	param.ep_attr.recv_completion_flags = DAT_COMPLETION_SOLICITED_WAIT_FLAG;
	EXPECT_BAD_STATE(dat_ep_modify(ep, DAT_EP_FIELD_EP_ATTR_RECV_COMPLETION_FLAGS, &param));
	make_rsp(node, ep, &qualifier);
	param.pz_handle = make_pz(node);
	EXPECT_BAD_STATE(dat_ep_modify(ep, DAT_EP_FIELD_PZ_HANDLE, &param));
	param.ep_attr.max_request_dtos = 8;
	EXPECT_OK(dat_ep_modify(ep, DAT_EP_FIELD_EP_ATTR_MAX_REQUEST_DTOS, &param));
}

TEST(ep_modify_attributes)
{
	DAT_EP_PARAM param = {};

	pair_open(&pair, NULL);
	param.ep_attr.max_recv_dtos = 2 * EP_DEPTH;
	param.ep_attr.max_message_size = 2 * KIB;
	EXPECT_OK(dat_ep_modify(pair.server_ep, DAT_EP_FIELD_EP_ATTR_MAX_RECV_DTOS |
				DAT_EP_FIELD_EP_ATTR_MAX_MESSAGE_SIZE, &param));
	param = query_ep(pair.server_ep);
	EXPECT_EQ(param.ep_attr.max_recv_dtos, 2 * EP_DEPTH);
	EXPECT_EQ(param.ep_attr.max_message_size, 2 * KIB);
	EXPECT_GE(param.ep_attr.max_request_dtos, EP_DEPTH);
	EXPECT_EQ(param.pz_handle, node->pz);
	for (int i = 0; i < 2 * EP_DEPTH; i++)
		EXPECT_OK(post_recv(pair.server_ep, slot(node, i), i));
}

TEST(ep_modify_all_attributes)
{
	DAT_EP_PARAM param, got;

	pair_open(&pair, NULL);
	param = query_ep(pair.server_ep);
	param.ep_attr.max_rdma_size = 9000;
	param.ep_attr.max_request_dtos = 100;
	param.ep_attr.max_recv_iov = 5;
	param.ep_attr.max_request_iov = 5;
	param.ep_attr.max_rdma_read_in = 1;
	param.ep_attr.max_rdma_read_out = 2;
	param.ep_attr.request_completion_flags = DAT_COMPLETION_UNSIGNALLED_FLAG;
	param.request_evd_handle = make_evd(node, 128, DAT_EVD_DTO_FLAG);
	EXPECT_OK(dat_ep_modify(pair.server_ep,
				DAT_EP_FIELD_EP_ATTR_ALL | DAT_EP_FIELD_REQUEST_EVD_HANDLE,
				&param));
	got = query_ep(pair.server_ep);
	EXPECT_EQ(got.ep_attr.max_rdma_size, 9000);
	EXPECT_GE(got.ep_attr.max_request_dtos, 100);
	EXPECT_GE(got.ep_attr.max_recv_iov, 5);
	EXPECT_GE(got.ep_attr.max_request_iov, 5);
	EXPECT_EQ(got.ep_attr.max_rdma_read_in, 1);
	EXPECT_EQ(got.ep_attr.max_rdma_read_out, 2);
	EXPECT_EQ(got.ep_attr.request_completion_flags, DAT_COMPLETION_UNSIGNALLED_FLAG);
}

TEST(ep_modify_evds_and_pz)
{
	struct node old;
	DAT_EP_PARAM param;

	pair_open(&pair, NULL);
	old = *node;
	node->pz = make_pz(node);
	node->recv_evd = make_evd(node, 8, DAT_EVD_DTO_FLAG);
	node->request_evd = make_evd(node, 8, DAT_EVD_DTO_FLAG);
	node->conn_evd = make_evd(node, 8, DAT_EVD_CONNECTION_FLAG);
	node->buffer = make_region(node, NULL, PAGE, LOCAL_RIGHTS);
	param.pz_handle = node->pz;
	param.recv_evd_handle = node->recv_evd;
	param.request_evd_handle = node->request_evd;
	param.connect_evd_handle = node->conn_evd;
	EXPECT_OK(dat_ep_modify(pair.server_ep,
				DAT_EP_FIELD_PZ_HANDLE | DAT_EP_FIELD_RECV_EVD_HANDLE |
				DAT_EP_FIELD_REQUEST_EVD_HANDLE | DAT_EP_FIELD_CONNECT_EVD_HANDLE,
				&param));
	EXPECT_OK(dat_evd_free(old.recv_evd));
	EXPECT_OK(dat_evd_free(old.request_evd));
	EXPECT_OK(dat_evd_free(old.conn_evd));
	EXPECT_OK(dat_lmr_free(old.buffer.lmr));
	EXPECT_OK(dat_pz_free(old.pz));
	pair_connect(&pair);
	pair_exchange(&pair);
}

TEST(ep_modify_keeps_posted_receives)
{
	DAT_EP_PARAM param;

	pair_open(&pair, NULL);
	for (int i = 0; i < 3; i++)
		EXPECT_OK(post_recv(pair.server_ep, slot(node, i), i));
	param.recv_evd_handle = make_evd(node, 8, DAT_EVD_DTO_FLAG);
	param.ep_attr.max_recv_dtos = 2;
	EXPECT_EITHER(dat_ep_modify(pair.server_ep, DAT_EP_FIELD_EP_ATTR_MAX_RECV_DTOS, &param),
		      DAT_INVALID_STATE, DAT_INVALID_PARAMETER);
	param.ep_attr.max_recv_dtos = 100;
	EXPECT_OK(dat_ep_modify(pair.server_ep, DAT_EP_FIELD_EP_ATTR_MAX_RECV_DTOS |
				DAT_EP_FIELD_RECV_EVD_HANDLE, &param));
	pair_connect(&pair);
	for (int i = 0; i < 3; i++) {
		send_from_client(i);
		EXPECT_DTO(param.recv_evd_handle, i);
		EXPECT_PATTERN(node->buffer.data + PAGE + 8 * i, 8, i);
	}
	EXPECT_NO_EVENT(node->recv_evd);
}

/* A receive that was posted for the old PZ must not be filled. */
TEST(ep_modify_pz_under_receives)
{
	DAT_EP_PARAM param;

	pair_open(&pair, NULL);
	EXPECT_OK(post_recv(pair.server_ep, slot(node, 0), 1));
	param.pz_handle = make_pz(node);
	if (dat_ep_modify(pair.server_ep, DAT_EP_FIELD_PZ_HANDLE, &param) != DAT_SUCCESS) {
		EXPECT_EQ(query_ep(pair.server_ep).pz_handle, node->pz);
		return;
	}
	pair_connect(&pair);
	fill_pattern(pair.client.buffer.data + PAGE, 8, 1);
	EXPECT_OK(post_send(pair.client_ep, slot(&pair.client, 0), 2));
	EXPECT_DTO_STATUS(node->recv_evd, 1, DTO_ANY_ERROR);
	EXPECT_BYTES(node->buffer.data + PAGE, 8, 0);
}

TEST(ep_modify_errors)
{
	static const DAT_EP_PARAM_MASK fixed[] = {
		DAT_EP_FIELD_IA_HANDLE, DAT_EP_FIELD_EP_STATE, DAT_EP_FIELD_LOCAL_IA_ADDRESS_PTR,
		DAT_EP_FIELD_LOCAL_PORT_QUAL, DAT_EP_FIELD_REMOTE_IA_ADDRESS_PTR,
		DAT_EP_FIELD_REMOTE_PORT_QUAL, DAT_EP_FIELD_SRQ_HANDLE,
	};
	DAT_EP_PARAM param;
	DAT_EP_HANDLE ep;

	pair_open(&pair, NULL);
	ep = pair.server_ep;
	param = query_ep(ep);
	for (size_t i = 0; i < ARRAY_SIZE(fixed); i++)
		EXPECT_BAD_PARAMETER(dat_ep_modify(ep, fixed[i], &param));
	EXPECT_BAD_PARAMETER(dat_ep_modify(ep, DAT_EP_FIELD_PZ_HANDLE, NULL));
	param.ep_attr.max_recv_dtos = -1;
	EXPECT_BAD_PARAMETER(dat_ep_modify(ep, DAT_EP_FIELD_EP_ATTR_MAX_RECV_DTOS, &param));
	param.recv_evd_handle = node->cr_evd;
	EXPECT_EITHER(dat_ep_modify(ep, DAT_EP_FIELD_RECV_EVD_HANDLE, &param),
		      DAT_INVALID_PARAMETER, DAT_INVALID_HANDLE);
	pair_connect(&pair);
	pair_exchange(&pair);
}

TEST(ep_modify_in_wrong_state)
{
	DAT_EP_PARAM param;
	DAT_CR_HANDLE cr;

	pair_open(&pair, NULL);
	param.ep_attr.max_recv_dtos = 8;
	cr = pair_request(&pair);
	EXPECT_BAD_STATE(dat_ep_modify(pair.client_ep, DAT_EP_FIELD_EP_ATTR_MAX_RECV_DTOS, &param));
	EXPECT_OK(dat_cr_accept(cr, pair.server_ep, 0, NULL));
	expect_established(&pair);
	EXPECT_BAD_STATE(dat_ep_modify(pair.client_ep, DAT_EP_FIELD_EP_ATTR_MAX_RECV_DTOS, &param));
	pair_disconnect(&pair);
	EXPECT_BAD_STATE(dat_ep_modify(pair.client_ep, DAT_EP_FIELD_EP_ATTR_MAX_RECV_DTOS, &param));
}

static bool is_idle(DAT_EP_HANDLE ep, bool receives, bool requests)
{
	DAT_BOOLEAN recv_idle, request_idle;
	DAT_EP_STATE state;

	EXPECT_OK(dat_ep_get_status(ep, &state, &recv_idle, &request_idle));
	return recv_idle == receives && request_idle == requests;
}

TEST(ep_get_status_of_receives)
{
	pair_start(&pair);
	EXPECT_STATE(pair.server_ep, DAT_EP_STATE_CONNECTED);
	EXPECT(is_idle(pair.server_ep, true, true));
	EXPECT_OK(post_recv(pair.server_ep, slot(node, 0), 1));
	EXPECT(is_idle(pair.server_ep, false, true));
	send_from_client(2);
	EXPECT_DTO(node->recv_evd, 1);
	EXPECT(is_idle(pair.server_ep, true, true));
}

TEST(ep_get_status_of_requests)
{
	pair_start(&pair);
	stall(&pair.client, pair.client_ep, 1);
	EXPECT(is_idle(pair.client_ep, true, false));
	EXPECT_OK(post_recv(pair.server_ep, slot(node, 0), 2));
	EXPECT_DTO(pair.client.request_evd, 1);
	EXPECT(is_idle(pair.client_ep, true, true));
}

/* No event tells the consumer that suppressed work has ended; the status must. */
TEST(ep_get_status_after_suppressed_work)
{
	DAT_RMR_TRIPLET remote;
	DAT_LMR_TRIPLET local;

	pair_start(&pair);
	local = slot(&pair.client, 0);
	remote = remote_segment(&node->buffer, 0, 8);
	EXPECT_OK(dat_ep_post_rdma_write(pair.client_ep, 1, &local, cookie(1), &remote,
					 DAT_COMPLETION_SUPPRESS_FLAG));
	EXPECT_SOON(is_idle(pair.client_ep, true, true));
}

TEST(ep_reset_allows_reconnection)
{
	pair_open(&pair, NULL);
	for (int i = 0; i < 3; i++) {
		pair_connect(&pair);
		EXPECT_BAD_STATE(dat_ep_reset(pair.client_ep));
		pair_exchange(&pair);
		pair_disconnect(&pair);
		EXPECT_OK(dat_ep_reset(pair.client_ep));
		EXPECT_OK(dat_ep_reset(pair.server_ep));
		EXPECT_STATE(pair.client_ep, DAT_EP_STATE_UNCONNECTED);
	}
}

TEST(ep_reset_unconnected_changes_nothing)
{
	pair_open(&pair, NULL);
	EXPECT_OK(post_recv(pair.server_ep, slot(node, 0), 1));
	EXPECT_OK(dat_ep_reset(pair.server_ep));
	pair_connect(&pair);
	send_from_client(2);
	EXPECT_DTO(node->recv_evd, 1);
}

TEST(ep_free_connected)
{
	pair_start(&pair);
	EXPECT_OK(post_recv(pair.client_ep, slot(&pair.client, 0), 1));
	EXPECT_OK(dat_ep_free(pair.client_ep));
	expect_ended(node, pair.server_ep);
	EXPECT_OK(dat_evd_free(pair.client.recv_evd));
	EXPECT_OK(dat_evd_free(pair.client.conn_evd));
}

TEST(ep_free_connecting)
{
	pair_open(&pair, NULL);
	pair_request(&pair);
	EXPECT_BAD_STATE(dat_ep_reset(pair.client_ep));
	EXPECT_OK(dat_ep_free(pair.client_ep));
	EXPECT_OK(dat_evd_free(pair.client.conn_evd));
}

/* A freed EP's completions may stay or go, but must not disturb those of the others. */
TEST(ep_free_with_completions_queued)
{
	DAT_EP_HANDLE first;
	DAT_EVENT event;

	pair_start(&pair);
	first = pair.server_ep;
	EXPECT_OK(post_recv(first, slot(node, 0), 1));
	send_from_client(1);
	pair.client_ep = make_ep(&pair.client, NULL);
	pair.server_ep = make_ep(node, NULL);
	pair_connect(&pair);
	EXPECT_OK(post_recv(pair.server_ep, slot(node, 0), 2));
	send_from_client(2);
	EXPECT_OK(dat_ep_free(first));
	event = NEXT_EVENT(node->recv_evd);
	if (event.event_data.dto_completion_event_data.user_cookie.as_64 == 1)
		event = NEXT_EVENT(node->recv_evd);
	EXPECT_EQ(event.event_data.dto_completion_event_data.user_cookie.as_64, 2);
	EXPECT_EQ(event.event_data.dto_completion_event_data.ep_handle, pair.server_ep);
}

/* What the adapter has finished is reported as such, and the rest is flushed. */
TEST(ep_free_reports_every_post)
{
	const int arrived = 8, posted = 12;

	pair_start(&pair);
	for (int i = 0; i < posted; i++)
		EXPECT_OK(post_recv(pair.server_ep, slot(node, i), i));
	for (int i = 0; i < arrived; i++)
		send_from_client(i);
	/* A read is served after the messages before it, wherever a send completes early. */
	fill_pattern(node->buffer.data + NODE_BUFFER_SIZE - 8, 8, 1);
	client_read(&pair, remote_segment(&node->buffer, NODE_BUFFER_SIZE - 8, 8), 1);
	EXPECT_OK(dat_ep_free(pair.server_ep));
	for (int i = 0; i < posted; i++)
		EXPECT_DTO_STATUS(node->recv_evd, i,
				  i < arrived ? DAT_DTO_SUCCESS : DAT_DTO_ERR_FLUSHED);
	EXPECT_NO_EVENT(node->recv_evd);
}
