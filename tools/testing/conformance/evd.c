// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Event dispatchers as queues: creation, software events, resizing and overflow. */
#include "conformance.h"

TEST(evd_create_and_query)
{
	static const DAT_EVD_FLAGS streams[] = {
		DAT_EVD_SOFTWARE_FLAG,
		DAT_EVD_CR_FLAG,
		DAT_EVD_DTO_FLAG,
		DAT_EVD_CONNECTION_FLAG,
		DAT_EVD_RMR_BIND_FLAG,
		DAT_EVD_DTO_FLAG | DAT_EVD_RMR_BIND_FLAG,
		DAT_EVD_CR_FLAG | DAT_EVD_CONNECTION_FLAG,
	};
	struct node node;

	node_open(&node);
	for (size_t i = 0; i < ARRAY_SIZE(streams); i++) {
		DAT_EVD_HANDLE evd = make_evd(&node, 1 + 37 * i, streams[i]);
		DAT_EVD_PARAM param = query_evd(evd);
		DAT_EVENT event;

		test_context("flags %#x", streams[i]);
		EXPECT_GE(param.evd_qlen, 1 + 37 * i);
		EXPECT_EQ(param.evd_flags, streams[i]);
		EXPECT_EQ(param.cno_handle, DAT_HANDLE_NULL);
		EXPECT(param.evd_state & DAT_EVD_STATE_ENABLED);
		EXPECT(param.evd_state & DAT_EVD_STATE_WAITABLE);
		EXPECT_RET(dat_evd_dequeue(evd, &event), DAT_QUEUE_EMPTY);
		EXPECT_OK(dat_evd_free(evd));
	}
}

/* The default flags include asynchronous events, though the IA has an EVD for them already. */
TEST(evd_create_with_default_flags)
{
	DAT_EVD_HANDLE evd;
	struct pair pair;

	pair_open(&pair, NULL);
	evd = make_evd(&pair.client, 16, DAT_EVD_DEFAULT_FLAG);
	EXPECT_EQ(query_evd(evd).evd_flags, DAT_EVD_DEFAULT_FLAG);
	pair.client.conn_evd = evd;
	pair.client.request_evd = evd;
	pair.client_ep = make_ep(&pair.client, NULL);
	pair_connect(&pair);
	pair_exchange(&pair);
}

TEST(evd_create_longest)
{
	struct node node;
	DAT_COUNT length;

	node_open(&node);
	length = scaled(node.attr.max_evd_qlen);
	EXPECT_GE(query_evd(make_evd(&node, length, DAT_EVD_DTO_FLAG)).evd_qlen, length);
}

TEST(evd_create_errors)
{
	DAT_EVD_HANDLE evd;
	struct node node;

	node_open(&node);
	EXPECT_BAD_PARAMETER(dat_evd_create(node.ia, 0, NULL, DAT_EVD_DTO_FLAG, &evd));
	EXPECT_BAD_PARAMETER(dat_evd_create(node.ia, -1, NULL, DAT_EVD_DTO_FLAG, &evd));
	EXPECT_TOO_LARGE(dat_evd_create(node.ia, node.attr.max_evd_qlen + 1, NULL,
					DAT_EVD_DTO_FLAG, &evd));
	EXPECT_BAD_PARAMETER(dat_evd_create(node.ia, 4, NULL, DAT_EVD_DTO_FLAG, NULL));
}

TEST(evd_query_follows_state)
{
	const unsigned int switches = DAT_EVD_STATE_ENABLED | DAT_EVD_STATE_DISABLED |
				      DAT_EVD_STATE_WAITABLE | DAT_EVD_STATE_UNWAITABLE;
	struct node node;

	node_open(&node);
	/* Each of these calls may be repeated. */
	for (int i = 0; i < 2; i++) {
		EXPECT_OK(dat_evd_disable(node.cr_evd));
		EXPECT_OK(dat_evd_set_unwaitable(node.cr_evd));
		EXPECT_EQ(query_evd(node.cr_evd).evd_state & switches,
			  DAT_EVD_STATE_DISABLED | DAT_EVD_STATE_UNWAITABLE);
	}
	for (int i = 0; i < 2; i++) {
		EXPECT_OK(dat_evd_enable(node.cr_evd));
		EXPECT_OK(dat_evd_clear_unwaitable(node.cr_evd));
		EXPECT_EQ(query_evd(node.cr_evd).evd_state & switches,
			  DAT_EVD_STATE_ENABLED | DAT_EVD_STATE_WAITABLE);
	}
}

TEST(evd_free_in_use)
{
	DAT_CONN_QUAL qualifier;
	DAT_PSP_HANDLE psp;
	struct node node;
	DAT_EP_HANDLE ep;

	node_open(&node);
	ep = make_ep(&node, NULL);
	psp = listen_any(&node, &qualifier);
	EXPECT_BAD_STATE(dat_evd_free(node.recv_evd));
	EXPECT_BAD_STATE(dat_evd_free(node.request_evd));
	EXPECT_BAD_STATE(dat_evd_free(node.conn_evd));
	EXPECT_BAD_STATE(dat_evd_free(node.cr_evd));
	EXPECT_OK(dat_ep_free(ep));
	EXPECT_OK(dat_psp_free(psp));
	EXPECT_OK(dat_evd_free(node.recv_evd));
	EXPECT_OK(dat_evd_free(node.request_evd));
	EXPECT_OK(dat_evd_free(node.conn_evd));
	EXPECT_OK(dat_evd_free(node.cr_evd));
}

TEST(evd_post_se_keeps_order)
{
	DAT_EVD_HANDLE evd;
	struct node node;

	node_open(&node);
	evd = make_evd(&node, 5, DAT_EVD_SOFTWARE_FLAG);
	EXPECT_OK(post_software(evd, UINTPTR_MAX));
	for (uintptr_t i = 0; i < 200; i++) {
		EXPECT_OK(post_software(evd, i));
		expect_software(evd, i - 1);
	}
	/* What is still queued goes with the EVD. */
	EXPECT_OK(dat_evd_free(evd));
}

TEST(evd_post_se_full)
{
	DAT_EVD_HANDLE evd;
	DAT_COUNT length;
	struct node node;

	node_open(&node);
	evd = make_evd(&node, 5, DAT_EVD_SOFTWARE_FLAG);
	length = query_evd(evd).evd_qlen;
	for (int i = 0; i < length; i++)
		EXPECT_OK(post_software(evd, i));
	EXPECT_RET(post_software(evd, length), DAT_QUEUE_FULL);
	EXPECT_NO_EVENT(node.async_evd);
	expect_software(evd, 0);
	EXPECT_OK(post_software(evd, length));
	for (int i = 1; i <= length; i++)
		expect_software(evd, i);
	EXPECT_NO_EVENT(evd);
}

TEST(evd_post_se_errors)
{
	DAT_EVENT event = { .event_number = DAT_DTO_COMPLETION_EVENT };
	DAT_EVD_HANDLE evd;
	struct node node;

	node_open(&node);
	evd = make_evd(&node, 4, DAT_EVD_SOFTWARE_FLAG);
	EXPECT_BAD_PARAMETER(dat_evd_post_se(evd, &event));
	EXPECT_BAD_PARAMETER(dat_evd_post_se(evd, NULL));
	EXPECT_BAD_PARAMETER(dat_evd_dequeue(evd, NULL));
	EXPECT_RET(dat_evd_dequeue(evd, &event), DAT_QUEUE_EMPTY);
}

#define SHARED_EVENTS	1000

static DAT_EVD_HANDLE shared_evd;
static unsigned int times_seen[SHARED_EVENTS];

static void *dequeue_all(void *unused)
{
	DAT_EVENT event;

	while (dat_evd_dequeue(shared_evd, &event) == DAT_SUCCESS) {
		uintptr_t id = (uintptr_t)event.event_data.software_event_data.pointer;

		EXPECT_LT(id, SHARED_EVENTS);
		__atomic_add_fetch(&times_seen[id], 1, __ATOMIC_RELAXED);
	}
	return NULL;
}

TEST(evd_dequeue_from_threads)
{
	pthread_t threads[3];
	struct node node;

	node_open(&node);
	shared_evd = make_evd(&node, SHARED_EVENTS, DAT_EVD_SOFTWARE_FLAG);
	for (int i = 0; i < SHARED_EVENTS; i++)
		EXPECT_OK(post_software(shared_evd, i));
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		EXPECT_EQ(pthread_create(&threads[i], NULL, dequeue_all, NULL), 0);
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		EXPECT_EQ(pthread_join(threads[i], NULL), 0);
	for (int i = 0; i < SHARED_EVENTS; i++)
		EXPECT_EQ(times_seen[i], 1);
}

TEST(evd_dequeue_alone_sees_completions)
{
	struct pair pair;
	DAT_EVENT event;

	pair_start(&pair);
	EXPECT_OK(post_recv(pair.server_ep, local_segment(&pair.server.buffer, 0, 8), 1));
	EXPECT_OK(post_send(pair.client_ep, local_segment(&pair.client.buffer, 0, 8), 2));
	EXPECT_SOON(dat_evd_dequeue(pair.server.recv_evd, &event) == DAT_SUCCESS);
	EXPECT_EQ(event.evd_handle, pair.server.recv_evd);
	EXPECT_EQ(event.event_data.dto_completion_event_data.user_cookie.as_64, 1);
	EXPECT_SOON(dat_evd_dequeue(pair.client.request_evd, &event) == DAT_SUCCESS);
	EXPECT_EQ(event.event_data.dto_completion_event_data.user_cookie.as_64, 2);
}

TEST(evd_resize_keeps_events)
{
	DAT_EVD_HANDLE evd;
	struct node node;

	node_open(&node);
	evd = make_evd(&node, 8, DAT_EVD_SOFTWARE_FLAG);
	/* Leave the queued events across the end of a circular buffer. */
	for (int i = 0; i < 6; i++) {
		EXPECT_OK(post_software(evd, i));
		expect_software(evd, i);
	}
	for (int i = 0; i < 8; i++)
		EXPECT_OK(post_software(evd, i));
	EXPECT_OK(dat_evd_resize(evd, 300));
	EXPECT_GE(query_evd(evd).evd_qlen, 300);
	for (int i = 8; i < 300; i++)
		EXPECT_OK(post_software(evd, i));
	for (int i = 0; i < 296; i++)
		expect_software(evd, i);
	EXPECT_OK(dat_evd_resize(evd, 4));
	for (int i = 296; i < 300; i++)
		expect_software(evd, i);
	EXPECT_NO_EVENT(evd);
}

TEST(evd_resize_errors)
{
	DAT_EVD_HANDLE evd;
	struct node node;

	node_open(&node);
	evd = make_evd(&node, 128, DAT_EVD_SOFTWARE_FLAG);
	for (int i = 0; i < 100; i++)
		EXPECT_OK(post_software(evd, i));
	EXPECT_EITHER(dat_evd_resize(evd, 2), DAT_INVALID_STATE, DAT_SUCCESS);
	EXPECT_BAD_PARAMETER(dat_evd_resize(evd, 0));
	EXPECT_BAD_PARAMETER(dat_evd_resize(evd, -1));
	EXPECT_TOO_LARGE(dat_evd_resize(evd, node.attr.max_evd_qlen + 1));
	for (int i = 0; i < 100; i++)
		expect_software(evd, i);
}

/* Connects a pair whose client reports its requests to an EVD of @length. */
static void start_with_request_evd(struct pair *pair, DAT_COUNT length)
{
	pair_open(pair, NULL);
	pair->client.request_evd = make_evd(&pair->client, length, DAT_EVD_DTO_FLAG);
	pair->client_ep = make_ep(&pair->client, NULL);
	pair_connect(pair);
}

/* Writes bytes @from to @to - 1 of the server's buffer, one a request, and sees them land. */
static void write_bytes(struct pair *pair, int from, int to)
{
	pair->client.buffer.data[0] = 1;
	for (int i = from; i < to; i++)
		EXPECT_OK(post_write(pair->client_ep, local_segment(&pair->client.buffer, 0, 1),
				     remote_segment(&pair->server.buffer, i, 1), i));
	EXPECT_SOON(__atomic_load_n(&pair->server.buffer.data[to - 1], __ATOMIC_RELAXED));
}

TEST(evd_resize_keeps_completions)
{
	struct pair pair;

	start_with_request_evd(&pair, 8);
	write_bytes(&pair, 0, 8);
	EXPECT_DTO(pair.client.request_evd, 0);
	EXPECT_OK(dat_evd_resize(pair.client.request_evd, EP_DEPTH));
	write_bytes(&pair, 8, EP_DEPTH);
	for (int i = 1; i < EP_DEPTH; i++)
		EXPECT_DTO(pair.client.request_evd, i);
	EXPECT_NO_EVENT(pair.client.async_evd);
}

static void expect_overflow(const DAT_EVENT *event, DAT_EVD_HANDLE evd)
{
	EXPECT_EQ(event->event_number, DAT_ASYNC_ERROR_EVD_OVERFLOW);
	EXPECT_EQ(event->event_data.asynch_error_event_data.dat_handle, evd);
	EXPECT_EQ(event->event_data.asynch_error_event_data.reason, DAT_EVD_OVERFLOW_ERROR);
}

/* More completions than the EVD holds either all arrive, or their loss is reported. */
TEST(evd_overflow_of_completions)
{
	struct pair pair;
	DAT_EVENT event;

	start_with_request_evd(&pair, 2);
	write_bytes(&pair, 0, EP_DEPTH);
	usleep(quiet_us());
	if (dat_evd_dequeue(pair.client.async_evd, &event) == DAT_SUCCESS) {
		expect_overflow(&event, pair.client.request_evd);
		return;
	}
	for (int i = 0; i < EP_DEPTH; i++)
		EXPECT_DTO(pair.client.request_evd, i);
}

TEST(evd_overflow_of_requests)
{
	DAT_CONN_QUAL qualifier;
	DAT_COUNT length;
	struct pair pair;
	DAT_EVENT event;

	pair_open(&pair, NULL);
	pair.server.cr_evd = make_evd(&pair.server, 2, DAT_EVD_CR_FLAG);
	length = query_evd(pair.server.cr_evd).evd_qlen;
	listen_any(&pair.server, &qualifier);
	for (int i = 0; i <= length; i++)
		start_connect(make_ep(&pair.client, NULL), pair.server.address, qualifier);
	EXPECT_EVENT(pair.client.conn_evd, DAT_CONNECTION_EVENT_NON_PEER_REJECTED);
	event = NEXT_EVENT(pair.server.async_evd);
	expect_overflow(&event, pair.server.cr_evd);
	for (int i = 0; i < length; i++)
		next_request(&pair.server);
}

/* A connection's completions come between its two events, when all share an EVD. */
TEST(evd_merges_streams_in_order)
{
	struct pair pair;
	struct node *node = &pair.server;
	DAT_EVD_HANDLE evd;

	pair_open(&pair, NULL);
	evd = make_evd(node, 32, DAT_EVD_CR_FLAG | DAT_EVD_CONNECTION_FLAG | DAT_EVD_DTO_FLAG);
	node->cr_evd = evd;
	node->conn_evd = evd;
	node->recv_evd = evd;
	pair.server_ep = make_ep(node, NULL);
	for (int i = 0; i < 8; i++)
		EXPECT_OK(post_recv(pair.server_ep, local_segment(&node->buffer, 8 * i, 8), i));
	EXPECT_OK(dat_cr_accept(pair_request(&pair), pair.server_ep, 0, NULL));
	EXPECT_EVENT(pair.client.conn_evd, DAT_CONNECTION_EVENT_ESTABLISHED);
	for (int i = 0; i < 8; i++)
		EXPECT_OK(post_send(pair.client_ep, local_segment(&pair.client.buffer, 0, 8), i));
	EXPECT_OK(dat_ep_disconnect(pair.client_ep, DAT_CLOSE_GRACEFUL_FLAG));
	EXPECT_EVENT(pair.client.conn_evd, DAT_CONNECTION_EVENT_DISCONNECTED);

	EXPECT_EVENT(evd, DAT_CONNECTION_EVENT_ESTABLISHED);
	for (int i = 0; i < 8; i++)
		EXPECT_DTO(evd, i);
	EXPECT_EVENT(evd, DAT_CONNECTION_EVENT_DISCONNECTED);
}
