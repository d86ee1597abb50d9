// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Completion flags: suppress, unsignalled, solicited wait and fence. */
#include "conformance.h"

static struct pair pair;
static struct node *const server = &pair.server, *const client = &pair.client;

static void start_with_flags(DAT_COMPLETION_FLAGS receives, DAT_COMPLETION_FLAGS requests)
{
	DAT_EP_ATTR attr;

	node_open(client);
	node_open(server);
	attr = ep_attributes(client);
	attr.recv_completion_flags = receives;
	attr.request_completion_flags = requests;
	pair.client_ep = make_ep(client, &attr);
	pair.server_ep = make_ep(server, &attr);
	pair_connect(&pair);
}

static void start_solicited(void)
{
	DAT_PROVIDER_ATTR provider;

	start_with_flags(DAT_COMPLETION_SOLICITED_WAIT_FLAG, 0);
	query_provider(server, &provider);
	if (on_iwarp() &&
	    !(provider.completion_flags_supported & DAT_COMPLETION_SOLICITED_WAIT_FLAG))
		SKIP("siw cannot notify of solicited receives alone");
}

static DAT_RETURN try_send(uint64_t id, DAT_COMPLETION_FLAGS flags)
{
	DAT_LMR_TRIPLET local = local_segment(&client->buffer, 0, 8);

	return dat_ep_post_send(pair.client_ep, 1, &local, cookie(id), flags);
}

static DAT_RETURN try_write(uint64_t id, DAT_COMPLETION_FLAGS flags)
{
	DAT_RMR_TRIPLET remote = remote_segment(&server->buffer, 0, 8);
	DAT_LMR_TRIPLET local = local_segment(&client->buffer, 0, 8);

	return dat_ep_post_rdma_write(pair.client_ep, 1, &local, cookie(id), &remote, flags);
}

static void receive(uint64_t id, DAT_COMPLETION_FLAGS flags)
{
	DAT_LMR_TRIPLET local = local_segment(&server->buffer, 8, 8);

	EXPECT_OK(dat_ep_post_recv(pair.server_ep, 1, &local, cookie(id), flags));
}

static void expect_woken_with(struct waiter *waiter, uint64_t id)
{
	EXPECT_OK(finish_waiter(waiter));
	EXPECT_EQ(waiter->event.event_data.dto_completion_event_data.user_cookie.as_64, id);
}

TEST(dto_suppress_hides_success)
{
	DAT_RMR_TRIPLET remote;
	DAT_LMR_TRIPLET local;

	pair_start(&pair);
	local = local_segment(&client->buffer, PAGE, 100);
	remote = remote_segment(&server->buffer, PAGE, 100);
	fill_pattern(server->buffer.data + PAGE, 100, 1);
	receive(1, 0);
	EXPECT_OK(try_send(1, DAT_COMPLETION_SUPPRESS_FLAG));
	EXPECT_OK(try_write(2, DAT_COMPLETION_SUPPRESS_FLAG));
	EXPECT_OK(dat_ep_post_rdma_read(pair.client_ep, 1, &local, cookie(3), &remote,
					DAT_COMPLETION_SUPPRESS_FLAG));
	EXPECT_DTO(server->recv_evd, 1);
	EXPECT_NO_EVENT(client->request_evd);
	EXPECT_OK(try_write(4, 0));
	EXPECT_DTO(client->request_evd, 4);
	EXPECT_PATTERN(client->buffer.data + PAGE, 100, 1);
}

TEST(dto_suppress_shows_failure)
{
	DAT_RMR_TRIPLET nowhere;
	DAT_LMR_TRIPLET local;

	pair_start(&pair);
	local = local_segment(&client->buffer, 0, 8);
	nowhere = remote_segment(&server->buffer, NODE_BUFFER_SIZE, 8);
	EXPECT_OK(try_write(1, DAT_COMPLETION_SUPPRESS_FLAG));
	EXPECT_OK(dat_ep_post_rdma_read(pair.client_ep, 1, &local, cookie(2), &nowhere,
					DAT_COMPLETION_SUPPRESS_FLAG));
	EXPECT_DTO_STATUS(client->request_evd, 2, DTO_ANY_ERROR);
}

/* A reported completion makes room for the suppressed requests before it. */
TEST(dto_suppress_in_batches)
{
	pair_start(&pair);
	for (int round = 0; round < 4; round++) {
		for (int i = 1; i < EP_DEPTH; i++)
			EXPECT_OK(try_write(0, DAT_COMPLETION_SUPPRESS_FLAG));
		EXPECT_OK(try_write(round + 1, 0));
		EXPECT_DTO(client->request_evd, round + 1);
	}
}

/* Nothing is ever reported, and the sender never looks at its EVD. */
TEST(dto_suppress_leaks_no_slots)
{
	pair_start(&pair);
	for (int i = 0; i < 3 * EP_DEPTH; i++) {
		test_context("message %d", i);
		receive(i, 0);
		EXPECT_OK(try_send(i, DAT_COMPLETION_SUPPRESS_FLAG));
		EXPECT_DTO(server->recv_evd, i);
	}
	EXPECT_OK(dat_ep_disconnect(pair.client_ep, DAT_CLOSE_GRACEFUL_FLAG));
	EXPECT_EVENT(client->conn_evd, DAT_CONNECTION_EVENT_DISCONNECTED);
	EXPECT_NO_EVENT(client->request_evd);
}

TEST(dto_unsignalled_request_wakes_nobody)
{
	struct waiter waiter;

	start_with_flags(0, DAT_COMPLETION_UNSIGNALLED_FLAG);
	start_evd_waiter(&waiter, client->request_evd, 1);
	receive(1, 0);
	EXPECT_OK(try_send(1, DAT_COMPLETION_UNSIGNALLED_FLAG));
	EXPECT_DTO(server->recv_evd, 1);
	EXPECT(stays_blocked(&waiter));
	EXPECT_OK(try_write(2, 0));
	expect_woken_with(&waiter, 1);
	EXPECT_DTO(client->request_evd, 2);
}

TEST(dto_unsignalled_receive_wakes_nobody)
{
	struct waiter waiter;

	start_with_flags(DAT_COMPLETION_UNSIGNALLED_FLAG, 0);
	receive(1, DAT_COMPLETION_UNSIGNALLED_FLAG);
	receive(2, 0);
	start_evd_waiter(&waiter, server->recv_evd, 1);
	EXPECT_OK(try_send(1, 0));
	EXPECT_DTO(client->request_evd, 1);
	EXPECT(stays_blocked(&waiter));
	EXPECT_OK(try_send(2, 0));
	expect_woken_with(&waiter, 1);
	EXPECT_DTO(server->recv_evd, 2);
}

TEST(dto_unsignalled_is_queued_without_cno)
{
	DAT_CNO_HANDLE cno;
	DAT_EVD_HANDLE evd;
	DAT_EVENT event;

	start_with_flags(0, DAT_COMPLETION_UNSIGNALLED_FLAG);
	cno = make_cno(client);
	EXPECT_OK(dat_evd_modify_cno(client->request_evd, cno));
	EXPECT_OK(try_write(1, DAT_COMPLETION_UNSIGNALLED_FLAG));
	EXPECT_SOON(dat_evd_dequeue(client->request_evd, &event) == DAT_SUCCESS);
	EXPECT_EQ(event.event_data.dto_completion_event_data.user_cookie.as_64, 1);
	EXPECT_NE(dat_cno_wait(cno, quiet_us(), &evd), DAT_SUCCESS);
}

TEST(dto_solicited_wait)
{
	struct waiter waiter;

	start_solicited();
	receive(1, 0);
	receive(2, 0);
	start_evd_waiter(&waiter, server->recv_evd, 1);
	EXPECT_OK(try_send(1, 0));
	EXPECT_DTO(client->request_evd, 1);
	EXPECT(stays_blocked(&waiter));
	EXPECT_OK(try_send(2, DAT_COMPLETION_SOLICITED_WAIT_FLAG));
	expect_woken_with(&waiter, 1);
	EXPECT_DTO(server->recv_evd, 2);
}

TEST(dto_solicited_wait_notifies_cno)
{
	struct waiter waiter;
	DAT_CNO_HANDLE cno;

	start_solicited();
	cno = make_cno(server);
	EXPECT_OK(dat_evd_modify_cno(server->recv_evd, cno));
	receive(1, 0);
	receive(2, 0);
	start_cno_waiter(&waiter, cno);
	EXPECT_OK(try_send(1, 0));
	EXPECT_DTO(client->request_evd, 1);
	EXPECT(stays_blocked(&waiter));
	EXPECT_OK(try_send(2, DAT_COMPLETION_SOLICITED_WAIT_FLAG));
	EXPECT_OK(finish_waiter(&waiter));
	EXPECT_EQ(waiter.notifier, server->recv_evd);
}

/* Even a device that cannot hold the others back must notify of this one. */
TEST(dto_solicited_wait_wakes)
{
	struct waiter waiter;

	start_with_flags(DAT_COMPLETION_SOLICITED_WAIT_FLAG, 0);
	for (int i = 0; i < 3; i++) {
		receive(i, 0);
		start_evd_waiter(&waiter, server->recv_evd, 1);
		EXPECT_OK(try_send(i, DAT_COMPLETION_SOLICITED_WAIT_FLAG));
		expect_woken_with(&waiter, i);
	}
}

/* The message may arrive before the server knows that it is connected. */
TEST(dto_solicited_wait_wakes_for_a_first_message)
{
	DAT_CONN_QUAL qualifier;
	struct waiter waiter;

	start_with_flags(DAT_COMPLETION_SOLICITED_WAIT_FLAG, 0);
	listen_any(server, &qualifier);
	for (size_t i = 0; i < scaled(20); i++) {
		pair_disconnect(&pair);
		EXPECT_OK(dat_ep_reset(pair.client_ep));
		EXPECT_OK(dat_ep_reset(pair.server_ep));
		receive(i, 0);
		start_evd_waiter(&waiter, server->recv_evd, 1);
		start_connect(pair.client_ep, server->address, qualifier);
		EXPECT_OK(dat_cr_accept(next_request(server), pair.server_ep, 0, NULL));
		EXPECT_EVENT(client->conn_evd, DAT_CONNECTION_EVENT_ESTABLISHED);
		EXPECT_OK(try_send(i, DAT_COMPLETION_SOLICITED_WAIT_FLAG));
		expect_woken_with(&waiter, i);
		EXPECT_EVENT(server->conn_evd, DAT_CONNECTION_EVENT_ESTABLISHED);
		EXPECT_DTO(client->request_evd, i);
	}
}

TEST(dto_solicited_wait_ends_on_flush)
{
	struct waiter waiter;

	start_with_flags(DAT_COMPLETION_SOLICITED_WAIT_FLAG, 0);
	receive(1, 0);
	start_evd_waiter(&waiter, server->recv_evd, 1);
	pair_disconnect(&pair);
	expect_woken_with(&waiter, 1);
}

TEST(evd_wait_threshold_needs_notifications)
{
	DAT_EVENT event;
	DAT_COUNT more;

	start_with_flags(DAT_COMPLETION_SOLICITED_WAIT_FLAG, DAT_COMPLETION_UNSIGNALLED_FLAG);
	EXPECT_BAD_STATE(dat_evd_wait(client->recv_evd, 0, 2, &event, &more));
	EXPECT_BAD_STATE(dat_evd_wait(client->request_evd, 0, 2, &event, &more));
	EXPECT_RET(dat_evd_wait(client->recv_evd, 0, 1, &event, &more), DAT_TIMEOUT_EXPIRED);
}

/* The send takes the read's last bytes, which are there only if it waited. */
TEST(dto_fence_waits_for_reads)
{
	const size_t length = NODE_BUFFER_SIZE - PAGE;
	DAT_LMR_TRIPLET tail;

	pair_start(&pair);
	tail = local_segment(&client->buffer, length - 64, 64);
	for (int i = 0; i < 3; i++) {
		fill_pattern(server->buffer.data + length - 64, 64, i);
		EXPECT_OK(post_recv(pair.server_ep, local_segment(&server->buffer, length, 64), i));
		EXPECT_OK(post_read(pair.client_ep, local_segment(&client->buffer, 0, length),
				    remote_segment(&server->buffer, 0, length), 1));
		EXPECT_OK(dat_ep_post_send(pair.client_ep, 1, &tail, cookie(2),
					   DAT_COMPLETION_BARRIER_FENCE_FLAG));
		EXPECT_DTO(server->recv_evd, i);
		EXPECT_PATTERN(server->buffer.data + length, 64, i);
		EXPECT_DTO(client->request_evd, 1);
		EXPECT_DTO(client->request_evd, 2);
	}
}

TEST(dto_fence_on_reads_and_writes)
{
	DAT_RMR_TRIPLET remote;
	DAT_LMR_TRIPLET local;

	pair_start(&pair);
	fill_pattern(server->buffer.data, PAGE, 1);
	local = local_segment(&client->buffer, 0, PAGE);
	remote = remote_segment(&server->buffer, 0, PAGE);
	EXPECT_OK(post_read(pair.client_ep, local, remote, 1));
	remote = remote_segment(&server->buffer, PAGE, PAGE);
	EXPECT_OK(dat_ep_post_rdma_write(pair.client_ep, 1, &local, cookie(2), &remote,
					 DAT_COMPLETION_BARRIER_FENCE_FLAG));
	local = local_segment(&client->buffer, PAGE, PAGE);
	EXPECT_OK(dat_ep_post_rdma_read(pair.client_ep, 1, &local, cookie(3), &remote,
					DAT_COMPLETION_BARRIER_FENCE_FLAG));
	for (int i = 1; i <= 3; i++)
		EXPECT_DTO(client->request_evd, i);
	EXPECT_PATTERN(client->buffer.data + PAGE, PAGE, 1);
}
