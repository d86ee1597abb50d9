// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Shared receive queues, and the watermarks on receives. */
#include "conformance.h"

#define DEPTH	16
#define SLOT	64

static struct pair pair;
static struct node *const server = &pair.server, *const client = &pair.client;
static DAT_SRQ_HANDLE srq;

/* Gives the pair a new connection, whose server end uses the SRQ. */
static void add_connection(void)
{
	pair.client_ep = make_ep(client, NULL);
	pair.server_ep = make_srq_ep(server, srq);
	pair_connect(&pair);
}

static void open_with_srq(void)
{
	node_open(client);
	node_open(server);
	srq = make_srq(server, DEPTH);
}

static void start_with_srq(void)
{
	open_with_srq();
	add_connection();
}

/* A buffer's cookie is its slot in the server's memory. */
static DAT_RETURN post_slot(int slot)
{
	DAT_LMR_TRIPLET segment = local_segment(&server->buffer, slot * SLOT, SLOT);

	return dat_srq_post_recv(srq, 1, &segment, cookie(slot));
}

static void post_slots(int from, int to)
{
	for (int slot = from; slot < to; slot++)
		EXPECT_OK(post_slot(slot));
}

static void send_message(DAT_EP_HANDLE ep, uint64_t seed)
{
	fill_pattern(client->buffer.data, SLOT, seed);
	EXPECT_OK(post_send(ep, local_segment(&client->buffer, 0, SLOT), seed));
	EXPECT_DTO(client->request_evd, seed);
}

/* Sends a message, checks that it arrived, and returns the receive's completion. */
static DAT_DTO_COMPLETION_EVENT_DATA pass_message(DAT_EP_HANDLE from)
{
	DAT_DTO_COMPLETION_EVENT_DATA dto;
	uint64_t seed = random_u64();
	DAT_EVENT event;

	send_message(from, seed);
	event = EXPECT_EVENT(server->recv_evd, DAT_DTO_COMPLETION_EVENT);
	dto = event.event_data.dto_completion_event_data;
	EXPECT_EQ(dto.status, DAT_DTO_SUCCESS);
	EXPECT_EQ(dto.transfered_length, SLOT);
	EXPECT_PATTERN(server->buffer.data + dto.user_cookie.as_64 * SLOT, SLOT, seed);
	return dto;
}

/* Fills @count buffers, and returns the set of their slots. */
static uint64_t pass_messages(int count)
{
	uint64_t slots = 0;

	while (count--)
		slots |= 1ULL << pass_message(pair.client_ep).user_cookie.as_64;
	return slots;
}

static DAT_SRQ_PARAM query_srq(void)
{
	DAT_SRQ_PARAM param;

	EXPECT_OK(dat_srq_query(srq, DAT_SRQ_FIELD_ALL, &param));
	return param;
}

static bool is_or_unknown(DAT_COUNT got, DAT_COUNT wanted)
{
	return got == wanted || got == DAT_VALUE_UNKNOWN;
}

static void expect_async(DAT_HANDLE handle, int reason)
{
	DAT_EVENT event = NEXT_EVENT(server->async_evd);

	EXPECT_EQ(event.event_data.asynch_error_event_data.dat_handle, handle);
	EXPECT_EQ(event.event_data.asynch_error_event_data.reason, reason);
}

TEST(srq_create_and_query)
{
	DAT_PROVIDER_ATTR provider;
	DAT_SRQ_PARAM param;

	open_with_srq();
	query_provider(server, &provider);
	EXPECT(provider.srq_supported);
	param = query_srq();
	EXPECT_EQ(param.srq_state, DAT_SRQ_STATE_OPERATIONAL);
	EXPECT_EQ(param.pz_handle, server->pz);
	EXPECT_GE(param.max_recv_dtos, DEPTH);
	EXPECT_GE(param.max_recv_iov, EP_SEGMENTS);
	EXPECT_EQ(param.low_watermark, DAT_SRQ_LW_DEFAULT);
}

static DAT_RETURN create_srq(DAT_COUNT depth, DAT_COUNT segments, DAT_COUNT low_watermark)
{
	DAT_SRQ_ATTR attr = { depth, segments, low_watermark };

	return dat_srq_create(server->ia, server->pz, &attr, &srq);
}

TEST(srq_create_errors)
{
	node_open(server);
	EXPECT_BAD_PARAMETER(create_srq(-1, 1, 0));
	EXPECT_BAD_PARAMETER(create_srq(DEPTH, -1, 0));
	EXPECT_TOO_LARGE(create_srq(server->attr.max_recv_per_srq + 1, 1, 0));
	EXPECT_TOO_LARGE(create_srq(DEPTH, 1000, 0));
	EXPECT_BAD_PARAMETER(dat_srq_create(server->ia, server->pz, NULL, &srq));
}

TEST(srq_query_counts)
{
	start_with_srq();
	post_slots(0, 3);
	EXPECT(is_or_unknown(query_srq().available_dto_count, 3));
	EXPECT(is_or_unknown(query_srq().outstanding_dto_count, 3));
	send_message(pair.client_ep, 1);
	EXPECT_SOON(is_or_unknown(query_srq().available_dto_count, 2));
	EXPECT(is_or_unknown(query_srq().outstanding_dto_count, 3));
	EXPECT_EVENT(server->recv_evd, DAT_DTO_COMPLETION_EVENT);
	EXPECT(is_or_unknown(query_srq().available_dto_count, 2));
	EXPECT(is_or_unknown(query_srq().outstanding_dto_count, 2));
}

TEST(srq_free_in_use)
{
	DAT_EP_HANDLE ep;

	open_with_srq();
	ep = make_srq_ep(server, srq);
	post_slots(0, 3);
	EXPECT_BAD_STATE(dat_srq_free(srq));
	EXPECT_OK(dat_ep_free(ep));
	EXPECT_OK(dat_srq_free(srq));
}

TEST(ep_create_with_srq)
{
	DAT_PROVIDER_ATTR provider;
	DAT_EP_HANDLE ep;
	DAT_EP_ATTR attr;

	open_with_srq();
	ep = make_srq_ep(server, srq);
	EXPECT_EQ(query_ep(ep).srq_handle, srq);
	EXPECT_EITHER(post_recv(ep, local_segment(&server->buffer, 0, 8), 0), DAT_INVALID_STATE,
		      DAT_INVALID_PARAMETER);
	query_provider(server, &provider);
	attr = ep_attributes(server);
	EXPECT_RET(dat_ep_create_with_srq(server->ia, make_pz(server), server->recv_evd, NULL, NULL,
					  srq, &attr, &ep),
		   provider.srq_ep_pz_difference_supported ? DAT_SUCCESS : DAT_INVALID_PARAMETER);
}

TEST(srq_post_recv_serves_several_eps)
{
	DAT_EP_HANDLE from[3], to[ARRAY_SIZE(from)];

	open_with_srq();
	post_slots(0, DEPTH);
	for (size_t i = 0; i < ARRAY_SIZE(from); i++) {
		add_connection();
		from[i] = pair.client_ep;
		to[i] = pair.server_ep;
	}
	for (int n = 0; n < 3 * DEPTH; n++) {
		size_t i = random_below(ARRAY_SIZE(from));
		DAT_DTO_COMPLETION_EVENT_DATA dto = pass_message(from[i]);

		EXPECT_EQ(dto.ep_handle, to[i]);
		EXPECT_OK(post_slot(dto.user_cookie.as_64));
	}
}

TEST(srq_post_recv_serves_several_evds)
{
	struct pair first;

	start_with_srq();
	first = pair;
	server->recv_evd = make_evd(server, DEPTH, DAT_EVD_DTO_FLAG);
	add_connection();
	post_slots(0, 2);
	/* The first message's completion is taken last. */
	send_message(first.client_ep, 1);
	pass_messages(1);
	EXPECT_EVENT(first.server.recv_evd, DAT_DTO_COMPLETION_EVENT);
}

/* One EP's receives are not yet taken from the device when a later one's connection ends. */
TEST(srq_survives_an_ep_that_overtakes_another)
{
	DAT_EP_HANDLE slow_from, slow_to;
	DAT_EVD_HANDLE slow_evd;
	DAT_EP_ATTR attr;

	open_with_srq();
	post_slots(0, 3);
	slow_evd = make_evd(server, DEPTH, DAT_EVD_DTO_FLAG);
	attr = ep_attributes(server);
	attr.srq_soft_hw = DAT_HW_DEFAULT;
	attr.recv_completion_flags = DAT_COMPLETION_SOLICITED_WAIT_FLAG;
	EXPECT_OK(dat_ep_create_with_srq(server->ia, server->pz, slow_evd, server->request_evd,
					 server->conn_evd, srq, &attr, &slow_to));
	slow_from = make_ep(client, NULL);
	connect_eps(client, slow_from, server, slow_to);
	add_connection();
	send_message(slow_from, 1);
	send_message(slow_from, 2);
	usleep(quiet_us());
	EXPECT_EQ(pass_message(pair.client_ep).user_cookie.as_64, 2);
	pair_disconnect(&pair);

	for (int slot = 0; slot < 2; slot++) {
		DAT_EVENT event;

		EXPECT_SOON(dat_evd_dequeue(slow_evd, &event) == DAT_SUCCESS);
		EXPECT_EQ(event.event_data.dto_completion_event_data.user_cookie.as_64, slot);
	}
	/* The next message must go to the one buffer that is posted. */
	post_slots(3, 4);
	send_message(slow_from, 3);
	EXPECT_SOON(server->buffer.data[3 * SLOT] || server->buffer.data[3 * SLOT + 1]);
	EXPECT_PATTERN(server->buffer.data + SLOT, SLOT, 2);
}

TEST(srq_post_recv_scatters)
{
	DAT_LMR_TRIPLET segments[2];

	start_with_srq();
	segments[0] = local_segment(&server->buffer, PAGE, 8);
	segments[1] = local_segment(&server->buffer, 0, SLOT);
	EXPECT_OK(dat_srq_post_recv(srq, 2, segments, cookie(1)));
	send_message(pair.client_ep, 1);
	EXPECT_EQ(EXPECT_DTO(server->recv_evd, 1).transfered_length, SLOT);
	EXPECT_MEM(server->buffer.data + PAGE, client->buffer.data, 8);
	EXPECT_MEM(server->buffer.data, client->buffer.data + 8, SLOT - 8);
}

static DAT_RETURN post_segment(DAT_LMR_TRIPLET segment)
{
	return dat_srq_post_recv(srq, 1, &segment, cookie(0));
}

TEST(srq_post_recv_errors)
{
	DAT_LMR_TRIPLET segments[64];
	struct region other;

	open_with_srq();
	EXPECT_BAD_PARAMETER(post_segment(local_segment(&server->buffer, NODE_BUFFER_SIZE - 1, 2)));
	other = make_foreign_region(server);
	EXPECT_RET(post_segment(local_segment(&other, 0, 8)), DAT_PROTECTION_VIOLATION);
	other = make_region(server, NULL, PAGE, DAT_MEM_PRIV_READ_FLAG);
	EXPECT_RET(post_segment(local_segment(&other, 0, 8)), DAT_PRIVILEGES_VIOLATION);
	for (size_t i = 0; i < ARRAY_SIZE(segments); i++)
		segments[i] = local_segment(&server->buffer, i, 1);
	EXPECT_BAD_PARAMETER(dat_srq_post_recv(srq, ARRAY_SIZE(segments), segments, cookie(0)));
	EXPECT_BAD_PARAMETER(dat_srq_post_recv(srq, -1, segments, cookie(0)));
	EXPECT_BAD_PARAMETER(dat_srq_post_recv(srq, 1, NULL, cookie(0)));
}

TEST(srq_post_recv_full)
{
	start_with_srq();
	post_slots(0, query_srq().max_recv_dtos);
	EXPECT_RET(post_slot(0), DAT_INSUFFICIENT_RESOURCES);
	EXPECT_OK(post_slot(pass_message(pair.client_ep).user_cookie.as_64));
}

/* The buffer that the bad message took is reported; the others serve the next EP. */
TEST(srq_survives_a_broken_ep)
{
	DAT_DTO_COMPLETION_EVENT_DATA dto;
	DAT_EVENT event;

	start_with_srq();
	post_slots(0, DEPTH);
	EXPECT_OK(post_send(pair.client_ep, local_segment(&client->buffer, 0, SLOT + 1), 0));
	EXPECT_EVENT(client->request_evd, DAT_DTO_COMPLETION_EVENT);
	event = EXPECT_EVENT(server->recv_evd, DAT_DTO_COMPLETION_EVENT);
	dto = event.event_data.dto_completion_event_data;
	EXPECT_NE(dto.status, DAT_DTO_SUCCESS);
	EXPECT_EQ(dto.ep_handle, pair.server_ep);
	expect_ended(server, pair.server_ep);
	expect_ended(client, pair.client_ep);
	EXPECT_OK(dat_ep_free(pair.server_ep));

	add_connection();
	EXPECT_EQ(pass_messages(DEPTH - 1) | 1ULL << dto.user_cookie.as_64, (1 << DEPTH) - 1);
}

/* The buffer that was being filled is either reported or used again. */
TEST(srq_survives_an_unfinished_message)
{
	const size_t length = scaled(4 * MIB);
	struct region source, sink;
	DAT_LMR_TRIPLET segment;
	DAT_EVENT event;

	start_with_srq();
	source = make_region(client, NULL, length, LOCAL_RIGHTS);
	sink = make_region(server, NULL, length, LOCAL_RIGHTS);
	segment = local_segment(&sink, 0, length);
	EXPECT_OK(dat_srq_post_recv(srq, 1, &segment, cookie(1)));
	EXPECT_OK(dat_srq_post_recv(srq, 1, &segment, cookie(2)));
	source.data[0] = 1;
	EXPECT_OK(post_send(pair.client_ep, local_segment(&source, 0, length), 0));
	EXPECT_SOON(__atomic_load_n(sink.data, __ATOMIC_RELAXED));
	EXPECT_OK(dat_ep_disconnect(pair.server_ep, DAT_CLOSE_ABRUPT_FLAG));
	expect_ended(server, pair.server_ep);
	expect_ended(client, pair.client_ep);
	EXPECT_EVENT(client->request_evd, DAT_DTO_COMPLETION_EVENT);

	add_connection();
	for (uint64_t seen = 0; seen != (1 | 2);) {
		if (dat_evd_dequeue(server->recv_evd, &event) != DAT_SUCCESS) {
			send_message(pair.client_ep, 0);
			event = NEXT_EVENT(server->recv_evd);
		}
		EXPECT(!(seen & event.event_data.dto_completion_event_data.user_cookie.as_64));
		seen |= event.event_data.dto_completion_event_data.user_cookie.as_64;
	}
}

/* Buffers that a freed EP had filled make room again. */
TEST(srq_survives_a_freed_ep)
{
	DAT_EVENT event;

	start_with_srq();
	post_slots(0, 4);
	for (int i = 0; i < 4; i++)
		send_message(pair.client_ep, i);
	pair_disconnect(&pair);
	EXPECT_OK(dat_ep_free(pair.server_ep));
	while (dat_evd_dequeue(server->recv_evd, &event) == DAT_SUCCESS)
		EXPECT_EQ(event.event_number, DAT_DTO_COMPLETION_EVENT);
	add_connection();
	post_slots(0, DEPTH);
	EXPECT_EQ(pass_messages(DEPTH), (1 << DEPTH) - 1);
}

/* Nobody has looked at these completions when their EP goes, and others keep the SRQ in use. */
TEST(srq_loses_nothing_with_a_connected_ep)
{
	const int arrived = 5;
	DAT_EP_HANDLE other;
	uint64_t slots = 0;

	start_with_srq();
	other = pair.client_ep;
	add_connection();
	post_slots(0, DEPTH);
	for (int i = 0; i < arrived; i++)
		send_message(pair.client_ep, i);
	fill_pattern(server->buffer.data + DEPTH * SLOT, 8, 1);
	client_read(&pair, remote_segment(&server->buffer, DEPTH * SLOT, 8), 1);
	EXPECT_OK(dat_ep_free(pair.server_ep));

	for (int i = 0; i < arrived; i++) {
		EXPECT_EQ(EXPECT_DTO(server->recv_evd, i).ep_handle, pair.server_ep);
		slots |= 1 << i;
	}
	EXPECT_EQ(query_srq().available_dto_count, DEPTH - arrived);
	pair.client_ep = other;
	EXPECT_EQ(slots | pass_messages(DEPTH - arrived), (1 << DEPTH) - 1);
}

/* Events outlive their EP for so long that its handle may mean another. */
TEST(srq_events_outlive_their_ep)
{
	DAT_EP_HANDLE named;

	start_with_srq();
	post_slots(0, 1);
	send_message(pair.client_ep, 0);
	pair_disconnect(&pair);
	EXPECT_OK(dat_ep_free(pair.server_ep));
	for (int i = 0; i < 300; i++)
		EXPECT_OK(dat_ep_free(make_srq_ep(server, srq)));
	EXPECT_EQ(query_srq().available_dto_count, 0);
	named = EXPECT_DTO(server->recv_evd, 0).ep_handle;
	EXPECT(!named || named == pair.server_ep);
	named = EXPECT_EVENT(server->async_evd, DAT_ASYNC_ERROR_EP_BROKEN).event_data
		.asynch_error_event_data.dat_handle;
	EXPECT(!named || named == pair.server_ep);
}

TEST(srq_survives_a_reset_ep)
{
	start_with_srq();
	post_slots(0, DEPTH);
	pair_disconnect(&pair);
	EXPECT_OK(dat_ep_reset(pair.client_ep));
	EXPECT_OK(dat_ep_reset(pair.server_ep));
	pair_connect(&pair);
	EXPECT_EQ(pass_messages(DEPTH), (1 << DEPTH) - 1);
}

/* Not in the manual, but dtestsrq waits for it. */
TEST(srq_ep_reports_its_end_once)
{
	DAT_EVENT event;

	start_with_srq();
	post_slots(0, 4);
	pair_disconnect(&pair);
	event = EXPECT_EVENT(server->async_evd, DAT_ASYNC_ERROR_EP_BROKEN);
	EXPECT_EQ(event.event_data.asynch_error_event_data.dat_handle, pair.server_ep);
	EXPECT_OK(dat_ep_disconnect(pair.server_ep, DAT_CLOSE_ABRUPT_FLAG));
	EXPECT_NO_EVENT(server->async_evd);
	EXPECT_NO_EVENT(client->async_evd);
}

TEST(srq_ep_is_not_broken_by_its_graceful_disconnect)
{
	start_with_srq();
	post_slots(0, 4);
	EXPECT_OK(dat_ep_disconnect(pair.server_ep, DAT_CLOSE_GRACEFUL_FLAG));
	EXPECT_EVENT(server->conn_evd, DAT_CONNECTION_EVENT_DISCONNECTED);
	EXPECT_NO_EVENT(server->async_evd);
}

TEST(srq_resize_grows)
{
	DAT_RETURN result;

	start_with_srq();
	post_slots(0, DEPTH);
	result = dat_srq_resize(srq, 60);
	if (result != DAT_SUCCESS && on_iwarp()) {
		EXPECT_EITHER(result, DAT_MODEL_NOT_SUPPORTED, DAT_INSUFFICIENT_RESOURCES);
		EXPECT_EQ(pass_messages(DEPTH), (1 << DEPTH) - 1);
		SKIP("the device cannot enlarge an SRQ");
	}
	EXPECT_OK(result);
	EXPECT_GE(query_srq().max_recv_dtos, 60);
	post_slots(DEPTH, 60);
	EXPECT_EQ(pass_messages(60), (1ULL << 60) - 1);
}

TEST(srq_resize_shrinks)
{
	start_with_srq();
	post_slots(0, 4);
	EXPECT_BAD_STATE(dat_srq_resize(srq, 3));
	EXPECT_OK(dat_srq_resize(srq, 4));
	EXPECT_EQ(pass_messages(4), 0xf);
}

TEST(srq_resize_errors)
{
	open_with_srq();
	EXPECT_BAD_PARAMETER(dat_srq_resize(srq, -1));
	EXPECT_TOO_LARGE(dat_srq_resize(srq, server->attr.max_recv_per_srq + 1));
	EXPECT_OK(dat_srq_set_lw(srq, 8));
	EXPECT_BAD_STATE(dat_srq_resize(srq, 7));
}

TEST(srq_set_lw_fires_once)
{
	start_with_srq();
	post_slots(0, 8);
	for (int mark = 6; mark > 0; mark -= 4) {
		test_context("watermark %d", mark);
		EXPECT_OK(dat_srq_set_lw(srq, mark));
		EXPECT_EQ(query_srq().low_watermark, mark);
		pass_messages(2);
		EXPECT_NO_EVENT(server->async_evd);
		pass_messages(1);
		expect_async(srq, DAT_SRQ_LOW_WATERMARK_EVENT);
		pass_messages(1);
		EXPECT_NO_EVENT(server->async_evd);
	}
}

/* The consumer waits for nothing else. */
TEST(srq_set_lw_fires_unattended)
{
	start_with_srq();
	post_slots(0, 4);
	EXPECT_OK(dat_srq_set_lw(srq, 3));
	for (int i = 0; i < 3; i++)
		send_message(pair.client_ep, i);
	expect_async(srq, DAT_SRQ_LOW_WATERMARK_EVENT);
}

TEST(srq_set_lw_fires_at_once)
{
	open_with_srq();
	post_slots(0, 2);
	EXPECT_OK(dat_srq_set_lw(srq, 3));
	expect_async(srq, DAT_SRQ_LOW_WATERMARK_EVENT);
}

TEST(srq_create_with_low_watermark)
{
	node_open(server);
	EXPECT_OK(create_srq(DEPTH, 1, 2));
	EXPECT_EQ(query_srq().low_watermark, 2);
	expect_async(srq, DAT_SRQ_LOW_WATERMARK_EVENT);
}

TEST(srq_set_lw_errors)
{
	open_with_srq();
	EXPECT_BAD_PARAMETER(dat_srq_set_lw(srq, query_srq().max_recv_dtos + 1));
	EXPECT_BAD_PARAMETER(dat_srq_set_lw(srq, -5));
}

static void post_receives(int count)
{
	for (int i = 0; i < count; i++)
		EXPECT_OK(post_recv(pair.server_ep, local_segment(&server->buffer, 0, SLOT), 0));
}

static void expect_allocated(DAT_COUNT wanted)
{
	DAT_COUNT allocated, span;

	EXPECT_OK(dat_ep_recv_query(pair.server_ep, &allocated, &span));
	EXPECT(is_or_unknown(allocated, wanted));
	EXPECT(span >= wanted || span == DAT_VALUE_UNKNOWN);
}

TEST(ep_recv_query)
{
	pair_start(&pair);
	expect_allocated(0);
	post_receives(3);
	expect_allocated(3);
	pass_messages(1);
	expect_allocated(2);
	EXPECT_OK(dat_ep_recv_query(pair.server_ep, NULL, NULL));
}

TEST(ep_recv_query_with_srq)
{
	start_with_srq();
	post_slots(0, 3);
	pass_messages(1);
	expect_allocated(0);
}

TEST(ep_set_watermark_soft)
{
	pair_start(&pair);
	EXPECT_BAD_PARAMETER(dat_ep_set_watermark(pair.server_ep, -5, DAT_WATERMARK_INFINITE));
	EXPECT_BAD_PARAMETER(dat_ep_set_watermark(pair.server_ep, DAT_WATERMARK_INFINITE, -5));
	EXPECT_OK(dat_ep_set_watermark(pair.server_ep, 2, DAT_WATERMARK_INFINITE));
	post_receives(2);
	EXPECT_NO_EVENT(server->async_evd);
	post_receives(2);
	expect_async(pair.server_ep, DAT_SRQ_SOFT_HIGH_WATERMARK_EVENT);
	EXPECT_NO_EVENT(server->async_evd);
	/* A mark that is already exceeded fires during the call. */
	EXPECT_OK(dat_ep_set_watermark(pair.server_ep, 3, DAT_WATERMARK_INFINITE));
	expect_async(pair.server_ep, DAT_SRQ_SOFT_HIGH_WATERMARK_EVENT);
	pass_messages(1);
}

TEST(ep_soft_watermark_as_attribute)
{
	DAT_EP_PARAM param;

	node_open(server);
	pair.server_ep = make_ep(server, NULL);
	param = query_ep(pair.server_ep);
	param.ep_attr.srq_soft_hw = 1;
	EXPECT_OK(dat_ep_modify(pair.server_ep, DAT_EP_FIELD_EP_ATTR_SRQ_SOFT_HW, &param));
	post_receives(2);
	expect_async(pair.server_ep, DAT_SRQ_SOFT_HIGH_WATERMARK_EVENT);
	param.ep_attr.srq_soft_hw = 3;
	EXPECT_OK(dat_ep_modify(pair.server_ep, DAT_EP_FIELD_EP_ATTR_SRQ_SOFT_HW, &param));
	EXPECT_EQ(query_ep(pair.server_ep).ep_attr.srq_soft_hw, 3);
	post_receives(2);
	expect_async(pair.server_ep, DAT_SRQ_SOFT_HIGH_WATERMARK_EVENT);
}

TEST(ep_set_watermark_hard)
{
	pair_start(&pair);
	post_receives(3);
	EXPECT_OK(dat_ep_set_watermark(pair.server_ep, DAT_WATERMARK_INFINITE, 3));
	EXPECT_NO_EVENT(server->conn_evd);
	EXPECT_OK(dat_ep_set_watermark(pair.server_ep, DAT_WATERMARK_INFINITE, 2));
	EXPECT_EVENT(server->conn_evd, DAT_CONNECTION_EVENT_BROKEN);
	expect_ended(client, pair.client_ep);
}

/* Each buffer leaves the EP as soon as it is filled, so a generous mark is never reached. */
TEST(ep_set_watermark_with_srq)
{
	start_with_srq();
	EXPECT_OK(dat_ep_set_watermark(pair.server_ep, 4, 4));
	post_slots(0, DEPTH);
	pass_messages(DEPTH);
	EXPECT_NO_EVENT(server->async_evd);
	EXPECT_STATE(pair.server_ep, DAT_EP_STATE_CONNECTED);
}
