// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Posts that are refused, and transfers that fail. */
#include "conformance.h"

enum kind { SEND, RECV, WRITE, READ, KINDS };

static struct pair pair;
static struct node *const server = &pair.server, *const client = &pair.client;

/* Posts on the client, against @length bytes of the server's buffer. */
static DAT_RETURN post(enum kind kind, DAT_COUNT count, DAT_LMR_TRIPLET *local, size_t length,
		       DAT_COMPLETION_FLAGS flags)
{
	static const char * const names[] = { "send", "receive", "write", "read" };
	DAT_RMR_TRIPLET remote = remote_segment(&server->buffer, 0, length);
	DAT_EP_HANDLE ep = pair.client_ep;

	test_context("%s", names[kind]);
	switch (kind) {
	case SEND:
		return dat_ep_post_send(ep, count, local, cookie(0), flags);
	case RECV:
		return dat_ep_post_recv(ep, count, local, cookie(0), flags);
	case WRITE:
		return dat_ep_post_rdma_write(ep, count, local, cookie(0), &remote, flags);
	default:
		return dat_ep_post_rdma_read(ep, count, local, cookie(0), &remote, flags);
	}
}

/* Posts a good segment followed by @bad. */
static DAT_RETURN post_with(enum kind kind, DAT_LMR_TRIPLET bad)
{
	DAT_LMR_TRIPLET segments[] = { local_segment(&client->buffer, 0, 8), bad };

	return post(kind, 2, segments, 8 + bad.segment_length, 0);
}

/* A refused post leaves no trace: the next completions are those of new work. */
static void expect_unharmed(void)
{
	test_context("afterwards");
	pair_exchange(&pair);
}

TEST(dto_refuses_bad_parameters)
{
	DAT_LMR_TRIPLET segments[64];

	pair_start(&pair);
	for (size_t i = 0; i < ARRAY_SIZE(segments); i++)
		segments[i] = local_segment(&client->buffer, i, 1);
	for (enum kind kind = 0; kind < KINDS; kind++) {
		EXPECT_BAD_PARAMETER(post(kind, 1, NULL, 1, 0));
		EXPECT_BAD_PARAMETER(post(kind, -1, segments, 1, 0));
		EXPECT_BAD_PARAMETER(post(kind, ARRAY_SIZE(segments), segments, 64, 0));
	}
	EXPECT_BAD_PARAMETER(dat_ep_post_rdma_write(pair.client_ep, 0, NULL, cookie(0), NULL, 0));
	EXPECT_BAD_PARAMETER(dat_ep_post_rdma_read(pair.client_ep, 0, NULL, cookie(0), NULL, 0));
	expect_unharmed();
}

TEST(dto_refuses_segment_outside_lmr)
{
	pair_start(&pair);
	for (enum kind kind = 0; kind < KINDS; kind++) {
		EXPECT_BAD_PARAMETER(post_with(kind, local_segment(&client->buffer, -1, 8)));
		EXPECT_BAD_PARAMETER(post_with(kind, local_segment(&client->buffer,
								   NODE_BUFFER_SIZE - 7, 8)));
	}
	expect_unharmed();
}

TEST(dto_refuses_lmr_of_another_pz)
{
	struct region foreign;

	pair_start(&pair);
	foreign = make_foreign_region(client);
	for (enum kind kind = 0; kind < KINDS; kind++)
		EXPECT_RET(post_with(kind, local_segment(&foreign, 0, 8)),
			   DAT_PROTECTION_VIOLATION);
	expect_unharmed();
}

/* The pages on posting name the first of these errors, dat_lmr_free(3DAT) the second. */
TEST(dto_refuses_freed_lmr)
{
	struct region freed;

	pair_start(&pair);
	freed = make_region(client, NULL, PAGE, DAT_MEM_PRIV_ALL_FLAG);
	EXPECT_OK(dat_lmr_free(freed.lmr));
	for (enum kind kind = 0; kind < KINDS; kind++)
		EXPECT_EITHER(post_with(kind, local_segment(&freed, 0, 8)),
			      DAT_PRIVILEGES_VIOLATION, DAT_PROTECTION_VIOLATION);
	expect_unharmed();
}

TEST(dto_refuses_sink_without_local_write)
{
	struct region read_only;

	pair_start(&pair);
	read_only = make_region(client, NULL, PAGE, DAT_MEM_PRIV_READ_FLAG);
	EXPECT_RET(post_with(RECV, local_segment(&read_only, 0, 8)), DAT_PRIVILEGES_VIOLATION);
	EXPECT_RET(post_with(READ, local_segment(&read_only, 0, 8)), DAT_PRIVILEGES_VIOLATION);
	expect_unharmed();
}

#if DAT_VERSION_MAJOR >= 2
TEST(dto_refuses_short_sink)
{
	DAT_LMR_TRIPLET segment;

	pair_start(&pair);
	segment = local_segment(&client->buffer, 0, 100);
	EXPECT_RET(post(WRITE, 1, &segment, 99, 0), DAT_LENGTH_ERROR);
	expect_unharmed();
}
#endif

TEST(dto_refuses_requests_before_connection)
{
	static const enum kind requests[] = { SEND, WRITE, READ };
	DAT_LMR_TRIPLET segment;
	DAT_CR_HANDLE cr;

	pair_open(&pair, NULL);
	segment = local_segment(&client->buffer, 0, 8);
	for (size_t i = 0; i < ARRAY_SIZE(requests); i++)
		EXPECT_BAD_STATE(post(requests[i], 1, &segment, 8, 0));
	cr = pair_request(&pair);
	for (size_t i = 0; i < ARRAY_SIZE(requests); i++)
		EXPECT_BAD_STATE(post(requests[i], 1, &segment, 8, 0));
	EXPECT_OK(dat_cr_accept(cr, pair.server_ep, 0, NULL));
	expect_established(&pair);
	expect_unharmed();
}

TEST(ep_post_recv_full)
{
	DAT_LMR_TRIPLET segment;

	pair_open(&pair, NULL);
	segment = local_segment(&server->buffer, 0, 8);
	for (int i = 0; i < EP_DEPTH; i++)
		EXPECT_OK(post_recv(pair.server_ep, segment, i));
	EXPECT_RET(post_recv(pair.server_ep, segment, 0), DAT_INSUFFICIENT_RESOURCES);
	pair_connect(&pair);
	EXPECT_OK(post_send(pair.client_ep, local_segment(&client->buffer, 0, 8), 0));
	EXPECT_DTO(server->recv_evd, 0);
	EXPECT_OK(post_recv(pair.server_ep, segment, 0));
}

TEST(ep_post_send_full)
{
	DAT_COUNT depth;

	pair_start(&pair);
	depth = query_ep(pair.client_ep).ep_attr.max_request_dtos;
	for (int i = 0; i < depth; i++)
		stall(&pair.client, pair.client_ep, i);
	EXPECT_RET(post_send(pair.client_ep, local_segment(&client->buffer, 0, 8), 0),
		   DAT_INSUFFICIENT_RESOURCES);
	pair_disconnect(&pair);
	for (int i = 0; i < depth; i++)
		EXPECT_DTO_STATUS(client->request_evd, i, DAT_DTO_ERR_FLUSHED);
}

TEST(ep_post_recv_too_small)
{
	pair_start(&pair);
	fill_pattern(client->buffer.data, 101, 1);
	EXPECT_OK(post_recv(pair.server_ep, local_segment(&server->buffer, 0, 100), 1));
	EXPECT_OK(post_recv(pair.server_ep, local_segment(&server->buffer, PAGE, PAGE), 2));
	EXPECT_OK(post_send(pair.client_ep, local_segment(&client->buffer, 0, 101), 3));
	EXPECT_DTO_STATUS(server->recv_evd, 1, DAT_DTO_LENGTH_ERROR);
	EXPECT_DTO_STATUS(server->recv_evd, 2, DAT_DTO_ERR_FLUSHED);
	EXPECT_BYTES(server->buffer.data + 100, PAGE, 0);
	EXPECT_EVENT(server->conn_evd, DAT_CONNECTION_EVENT_BROKEN);
	expect_ended(client, pair.client_ep);
}

TEST(ep_post_rdma_write_outside_region)
{
	struct region region;

	pair_start(&pair);
	region = make_region(server, server->buffer.data, 100, DAT_MEM_PRIV_ALL_FLAG);
	client_write_refused(&pair, remote_segment(&region, 1, 100));
	EXPECT_BYTES(region.data, 101, 0);
	expect_ended(server, pair.server_ep);
}

TEST(ep_post_rdma_read_from_another_pz)
{
	struct region foreign;

	pair_start(&pair);
	foreign = make_foreign_region(server);
	fill_pattern(foreign.data, PAGE, 1);
	client_read_refused(&pair, remote_segment(&foreign, 0, 100));
}

/* The consumer hears of it on the connection EVD, without looking at any other. */
TEST(dto_failure_breaks_connection)
{
	DAT_RMR_TRIPLET nowhere;
	DAT_LMR_TRIPLET local;

	pair_start(&pair);
	local = local_segment(&client->buffer, 0, 8);
	nowhere = remote_segment(&server->buffer, NODE_BUFFER_SIZE, 8);
	EXPECT_OK(post_recv(pair.client_ep, local, 1));
	EXPECT_OK(post_read(pair.client_ep, local, nowhere, 2));
	/* siw gives its consumer no sign that the peer's close came with a TERMINATE. */
	if (on_iwarp())
		expect_ended(client, pair.client_ep);
	else
		EXPECT_EVENT(client->conn_evd, DAT_CONNECTION_EVENT_BROKEN);
	EXPECT_STATE(pair.client_ep, DAT_EP_STATE_DISCONNECTED);
	EXPECT_DTO_STATUS(client->request_evd, 2, DTO_ANY_ERROR);
	EXPECT_DTO_STATUS(client->recv_evd, 1, DAT_DTO_ERR_FLUSHED);
	EXPECT_NO_EVENT(client->conn_evd);
}

TEST(async_error_names_the_ep)
{
	DAT_EVENT event;

	if (!on_iwarp())
		SKIP("rxe raises no error event for a queue pair");
	pair_start(&pair);
	client_write_refused(&pair, remote_segment(&server->buffer, NODE_BUFFER_SIZE, 8));
	event = EXPECT_EVENT(server->async_evd, DAT_ASYNC_ERROR_EP_BROKEN);
	EXPECT_EQ(event.evd_handle, server->async_evd);
	EXPECT_EQ(event.event_data.asynch_error_event_data.dat_handle, pair.server_ep);
	EXPECT_LE(event.event_data.asynch_error_event_data.reason, DAT_EP_OTHER_ERROR);
}
