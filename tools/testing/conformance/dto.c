// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Transfers that succeed: sizes, scatter and gather, order and flushing. */
#include "conformance.h"

#define SCATTERED_SIZE	(1 + 5000 + 300 + 77)

static struct pair pair;
static struct node *const server = &pair.server, *const client = &pair.client;

/* Out of address order, and across page boundaries. */
static const struct {
	size_t offset, length;
} pieces[EP_SEGMENTS] = { { 9 * PAGE + 3, 1 }, { PAGE - 1, 5000 }, { 6 * PAGE, 300 }, { 11, 77 } };

static void describe_pieces(const struct region *region, DAT_LMR_TRIPLET *segments)
{
	for (int i = 0; i < EP_SEGMENTS; i++)
		segments[i] = local_segment(region, pieces[i].offset, pieces[i].length);
}

/* Lays the first @length bytes of a pattern into the pieces of @buffer. */
static void scatter_pattern(uint8_t *buffer, size_t length, uint64_t seed)
{
	uint8_t whole[SCATTERED_SIZE], *next = whole;

	fill_pattern(whole, sizeof(whole), seed);
	for (int i = 0; i < EP_SEGMENTS; i++) {
		size_t part = length < pieces[i].length ? length : pieces[i].length;

		memcpy(buffer + pieces[i].offset, next, part);
		next += part;
		length -= part;
	}
}

/* The buffer holds those bytes and nothing else. */
static void expect_scattered(const struct region *buffer, size_t length, uint64_t seed)
{
	uint8_t *wanted = map_memory(buffer->length);

	scatter_pattern(wanted, length, seed);
	EXPECT_MEM(buffer->data, wanted, buffer->length);
}

static void expect_done(DAT_EVD_HANDLE evd, DAT_EP_HANDLE ep, uint64_t id, size_t length)
{
	DAT_DTO_COMPLETION_EVENT_DATA dto = EXPECT_DTO(evd, id);

	EXPECT_EQ(dto.ep_handle, ep);
	EXPECT_EQ(dto.transfered_length, length);
}

static void expect_request(uint64_t id, size_t length)
{
	expect_done(client->request_evd, pair.client_ep, id, length);
}

static void expect_receive(uint64_t id, size_t length)
{
	expect_done(server->recv_evd, pair.server_ep, id, length);
}

/* A send arrives after the writes before it have landed. */
static void let_writes_land(void)
{
	EXPECT_OK(dat_ep_post_recv(pair.server_ep, 0, NULL, cookie(0), 0));
	EXPECT_OK(dat_ep_post_send(pair.client_ep, 0, NULL, cookie(0), 0));
	expect_request(0, 0);
	expect_receive(0, 0);
}

static const size_t sizes[] = { 1, 7, 64, KIB - 1, KIB, KIB + 1, PAGE + 1, 100 * KIB, MIB + 3 };

static void start_with_large_buffers(void)
{
	pair_start(&pair);
	client->buffer = make_region(client, NULL, MIB + PAGE, DAT_MEM_PRIV_ALL_FLAG);
	server->buffer = make_region(server, NULL, MIB + PAGE, DAT_MEM_PRIV_ALL_FLAG);
}

/* The largest size is cut down on a slow kernel. */
static size_t size_at(size_t i)
{
	size_t size = sizes[i] > MIB ? scaled(sizes[i]) + PAGE / 2 : sizes[i];

	test_context("%zu bytes", size);
	return size;
}

TEST(ep_post_send_sizes)
{
	start_with_large_buffers();
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		size_t size = size_at(i);
		uint64_t id = random_u64();

		fill_pattern(client->buffer.data + 1, size, id);
		EXPECT_OK(post_recv(pair.server_ep, local_segment(&server->buffer, 3, size + 9),
				    id));
		EXPECT_OK(post_send(pair.client_ep, local_segment(&client->buffer, 1, size), ~id));
		expect_request(~id, size);
		expect_receive(id, size);
		EXPECT_PATTERN(server->buffer.data + 3, size, id);
		EXPECT_BYTES(server->buffer.data + 3 + size, 9, 0);
	}
}

TEST(ep_post_rdma_write_sizes)
{
	start_with_large_buffers();
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		size_t size = size_at(i);

		fill_pattern(client->buffer.data + 1, size, i);
		EXPECT_OK(post_write(pair.client_ep, local_segment(&client->buffer, 1, size),
				     remote_segment(&server->buffer, 3, size + 9), i));
		expect_request(i, size);
		let_writes_land();
		EXPECT_PATTERN(server->buffer.data + 3, size, i);
		EXPECT_BYTES(server->buffer.data + 3 + size, 9, 0);
	}
}

TEST(ep_post_rdma_read_sizes)
{
	start_with_large_buffers();
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		size_t size = size_at(i);

		fill_pattern(server->buffer.data + 3, size, i);
		EXPECT_OK(post_read(pair.client_ep, local_segment(&client->buffer, 1, size),
				    remote_segment(&server->buffer, 3, size), i));
		expect_request(i, size);
		EXPECT_PATTERN(client->buffer.data + 1, size, i);
	}
}

TEST(ep_post_send_gathers)
{
	DAT_LMR_TRIPLET segments[EP_SEGMENTS];

	pair_start(&pair);
	describe_pieces(&client->buffer, segments);
	scatter_pattern(client->buffer.data, SCATTERED_SIZE, 1);
	EXPECT_OK(post_recv(pair.server_ep, local_segment(&server->buffer, 0, 2 * PAGE), 1));
	EXPECT_OK(dat_ep_post_send(pair.client_ep, EP_SEGMENTS, segments, cookie(2), 0));
	expect_request(2, SCATTERED_SIZE);
	expect_receive(1, SCATTERED_SIZE);
	EXPECT_PATTERN(server->buffer.data, SCATTERED_SIZE, 1);
}

/* A short message fills the front segments, part of one more, and none after it. */
static const size_t scattered_sizes[] = { SCATTERED_SIZE, 5100, 5001, 1 };

TEST(ep_post_recv_scatters)
{
	DAT_LMR_TRIPLET segments[EP_SEGMENTS];

	pair_start(&pair);
	describe_pieces(&server->buffer, segments);
	for (size_t i = 0; i < ARRAY_SIZE(scattered_sizes); i++) {
		size_t size = scattered_sizes[i];

		test_context("%zu bytes", size);
		memset(server->buffer.data, 0, NODE_BUFFER_SIZE);
		fill_pattern(client->buffer.data, size, i);
		EXPECT_OK(dat_ep_post_recv(pair.server_ep, EP_SEGMENTS, segments, cookie(i), 0));
		EXPECT_OK(post_send(pair.client_ep, local_segment(&client->buffer, 0, size), i));
		expect_request(i, size);
		expect_receive(i, size);
		expect_scattered(&server->buffer, size, i);
	}
}

TEST(ep_post_rdma_write_gathers)
{
	DAT_LMR_TRIPLET segments[EP_SEGMENTS];
	DAT_RMR_TRIPLET remote;

	pair_start(&pair);
	describe_pieces(&client->buffer, segments);
	scatter_pattern(client->buffer.data, SCATTERED_SIZE, 1);
	remote = remote_segment(&server->buffer, 0, SCATTERED_SIZE);
	EXPECT_OK(dat_ep_post_rdma_write(pair.client_ep, EP_SEGMENTS, segments, cookie(1), &remote,
					 0));
	expect_request(1, SCATTERED_SIZE);
	let_writes_land();
	EXPECT_PATTERN(server->buffer.data, SCATTERED_SIZE, 1);
}

static void read_scattered(size_t size, uint64_t seed)
{
	DAT_RMR_TRIPLET remote = remote_segment(&server->buffer, 0, size);
	DAT_LMR_TRIPLET segments[EP_SEGMENTS];

	test_context("%zu bytes", size);
	describe_pieces(&client->buffer, segments);
	memset(client->buffer.data, 0, NODE_BUFFER_SIZE);
	fill_pattern(server->buffer.data, SCATTERED_SIZE, seed);
	EXPECT_OK(dat_ep_post_rdma_read(pair.client_ep, EP_SEGMENTS, segments, cookie(seed),
					&remote, 0));
	expect_request(seed, size);
	expect_scattered(&client->buffer, size, seed);
}

TEST(ep_post_rdma_read_scatters)
{
	pair_start(&pair);
	read_scattered(SCATTERED_SIZE, 1);
	EXPECT_NO_EVENT(client->request_evd);
}

#if DAT_VERSION_MAJOR >= 2
/* The remote buffer, not the local one, says how much is read. */
TEST(ep_post_rdma_read_into_larger_buffer)
{
	pair_start(&pair);
	for (size_t i = 1; i < ARRAY_SIZE(scattered_sizes); i++)
		read_scattered(scattered_sizes[i], i);
}
#endif

/* Scattered reads count as one request each, whatever the device makes of them. */
TEST(ep_post_rdma_read_scatters_at_full_depth)
{
	DAT_LMR_TRIPLET segments[EP_SEGMENTS];
	DAT_RMR_TRIPLET remote;

	pair_start(&pair);
	fill_pattern(server->buffer.data, EP_DEPTH * EP_SEGMENTS * 8, 1);
	for (int i = 0; i < EP_DEPTH; i++) {
		for (int j = 0; j < EP_SEGMENTS; j++)
			segments[j] = local_segment(&client->buffer, (i * EP_SEGMENTS + j) * 8, 8);
		remote = remote_segment(&server->buffer, i * EP_SEGMENTS * 8, EP_SEGMENTS * 8);
		EXPECT_OK(dat_ep_post_rdma_read(pair.client_ep, EP_SEGMENTS, segments, cookie(i),
						&remote, 0));
	}
	for (int i = 0; i < EP_DEPTH; i++)
		expect_request(i, EP_SEGMENTS * 8);
	EXPECT_PATTERN(client->buffer.data, EP_DEPTH * EP_SEGMENTS * 8, 1);
}

TEST(ep_post_send_nothing)
{
	pair_start(&pair);
	let_writes_land();
	EXPECT_OK(post_recv(pair.server_ep, local_segment(&server->buffer, 0, 8), 1));
	EXPECT_OK(post_send(pair.client_ep, local_segment(&client->buffer, 0, 0), 2));
	expect_request(2, 0);
	expect_receive(1, 0);
}

TEST(ep_post_rdma_write_nothing)
{
	DAT_RMR_TRIPLET remote;

	pair_start(&pair);
	remote = remote_segment(&server->buffer, 0, 0);
	EXPECT_OK(dat_ep_post_rdma_write(pair.client_ep, 0, NULL, cookie(1), &remote, 0));
	expect_request(1, 0);
	pair_exchange(&pair);
}

TEST(ep_post_rdma_read_nothing)
{
	DAT_RMR_TRIPLET remote;

	pair_start(&pair);
	remote = remote_segment(&server->buffer, 0, 0);
	EXPECT_OK(dat_ep_post_rdma_read(pair.client_ep, 0, NULL, cookie(1), &remote, 0));
	expect_request(1, 0);
	pair_exchange(&pair);
}

/* dat.h: the other fields of an empty segment may be invalid. */
TEST(dto_skips_empty_segments)
{
	const DAT_LMR_TRIPLET empty = { .virtual_address = 1, .lmr_context = 0xdeadbeef };
	DAT_LMR_TRIPLET segments[3] = { empty, empty, empty };

	pair_start(&pair);
	fill_pattern(client->buffer.data, 100, 1);
	segments[1] = local_segment(&server->buffer, 0, 100);
	EXPECT_OK(dat_ep_post_recv(pair.server_ep, 3, segments, cookie(1), 0));
	segments[1] = local_segment(&client->buffer, 0, 100);
	EXPECT_OK(dat_ep_post_send(pair.client_ep, 3, segments, cookie(2), 0));
	expect_request(2, 100);
	expect_receive(1, 100);
	EXPECT_PATTERN(server->buffer.data, 100, 1);
}

/* Several rounds of full queues, with every kind of request mixed. */
TEST(dto_completes_in_order)
{
	enum { SEND, WRITE, READ };
	static const int operations[] = { SEND, WRITE, READ };
	int kind[EP_DEPTH];

	pair_start(&pair);
	for (size_t round = 0; round < scaled(10) + 1; round++) {
		for (int i = 0; i < EP_DEPTH; i++) {
			DAT_RMR_TRIPLET remote = remote_segment(&server->buffer, 64 * i, i + 1);
			DAT_LMR_TRIPLET local = local_segment(&client->buffer, 64 * i, i + 1);

			kind[i] = operations[random_below(ARRAY_SIZE(operations))];
			if (kind[i] == SEND) {
				EXPECT_OK(post_recv(pair.server_ep,
						    local_segment(&server->buffer, 64 * i, 64), i));
				EXPECT_OK(post_send(pair.client_ep, local, i));
			} else if (kind[i] == WRITE) {
				EXPECT_OK(post_write(pair.client_ep, local, remote, i));
			} else {
				EXPECT_OK(post_read(pair.client_ep, local, remote, i));
			}
		}
		for (int i = 0; i < EP_DEPTH; i++) {
			expect_request(i, i + 1);
			if (kind[i] == SEND)
				expect_receive(i, i + 1);
		}
	}
}

#if DAT_VERSION_MAJOR >= 2
TEST(dto_reports_operation)
{
	DAT_RMR_TRIPLET remote;
	DAT_LMR_TRIPLET local;

	pair_start(&pair);
	local = local_segment(&client->buffer, 0, 8);
	remote = remote_segment(&server->buffer, 0, 8);
	EXPECT_OK(post_recv(pair.server_ep, local_segment(&server->buffer, 0, 8), 0));
	EXPECT_OK(post_send(pair.client_ep, local, 1));
	EXPECT_OK(post_write(pair.client_ep, local, remote, 2));
	EXPECT_OK(post_read(pair.client_ep, local, remote, 3));
	EXPECT_EQ(EXPECT_DTO(server->recv_evd, 0).operation, DAT_DTO_RECEIVE);
	EXPECT_EQ(EXPECT_DTO(client->request_evd, 1).operation, DAT_DTO_SEND);
	EXPECT_EQ(EXPECT_DTO(client->request_evd, 2).operation, DAT_DTO_RDMA_WRITE);
	EXPECT_EQ(EXPECT_DTO(client->request_evd, 3).operation, DAT_DTO_RDMA_READ);
}
#endif

TEST(dto_shares_an_evd_among_eps)
{
	DAT_EP_HANDLE senders[6], receivers[ARRAY_SIZE(senders)];
	uint64_t received[ARRAY_SIZE(senders)] = {};

	pair_open(&pair, NULL);
	for (size_t i = 0; i < ARRAY_SIZE(senders); i++) {
		senders[i] = make_ep(client, NULL);
		receivers[i] = make_ep(server, NULL);
		connect_eps(client, senders[i], server, receivers[i]);
	}
	for (uint64_t id = 0; id < 8 * ARRAY_SIZE(senders); id++) {
		size_t i = id % ARRAY_SIZE(senders);

		EXPECT_OK(post_recv(receivers[i], local_segment(&server->buffer, 8 * id, 8), id));
		EXPECT_OK(post_send(senders[i], local_segment(&client->buffer, 0, 8), id));
	}
	for (size_t n = 0; n < 8 * ARRAY_SIZE(senders); n++) {
		DAT_EVENT event = EXPECT_EVENT(server->recv_evd, DAT_DTO_COMPLETION_EVENT);
		DAT_DTO_COMPLETION_EVENT_DATA *dto = &event.event_data.dto_completion_event_data;
		size_t i = dto->user_cookie.as_64 % ARRAY_SIZE(senders);

		EXPECT_EQ(dto->status, DAT_DTO_SUCCESS);
		EXPECT_EQ(dto->ep_handle, receivers[i]);
		EXPECT_EQ(dto->user_cookie.as_64 / ARRAY_SIZE(senders), received[i]++);
	}
}

TEST(dto_receives_are_flushed)
{
	pair_start(&pair);
	for (int i = 0; i < EP_DEPTH; i++) {
		EXPECT_OK(post_recv(pair.client_ep, local_segment(&client->buffer, 0, 8), i));
		EXPECT_OK(post_recv(pair.server_ep, local_segment(&server->buffer, 0, 8), i));
	}
	pair_disconnect(&pair);
	for (int i = 0; i < EP_DEPTH; i++) {
		EXPECT_DTO_STATUS(client->recv_evd, i, DAT_DTO_ERR_FLUSHED);
		EXPECT_DTO_STATUS(server->recv_evd, i, DAT_DTO_ERR_FLUSHED);
	}
	EXPECT_NO_EVENT(server->recv_evd);
}

/* After an abrupt disconnect each request completes once, and no success follows a failure. */
TEST(dto_requests_are_flushed)
{
	bool failed = false;

	pair_start(&pair);
	for (int i = 0; i < EP_DEPTH; i++)
		EXPECT_OK(post_read(pair.client_ep, local_segment(&client->buffer, 0, PAGE),
				    remote_segment(&server->buffer, 0, PAGE), i));
	EXPECT_OK(dat_ep_disconnect(pair.client_ep, DAT_CLOSE_ABRUPT_FLAG));
	for (int i = 0; i < EP_DEPTH; i++) {
		DAT_EVENT event = EXPECT_EVENT(client->request_evd, DAT_DTO_COMPLETION_EVENT);
		DAT_DTO_COMPLETION_EVENT_DATA *dto = &event.event_data.dto_completion_event_data;

		EXPECT_EQ(dto->user_cookie.as_64, i);
		failed |= dto->status != DAT_DTO_SUCCESS;
		EXPECT_EQ(dto->status, failed ? DAT_DTO_ERR_FLUSHED : DAT_DTO_SUCCESS);
	}
	EXPECT_NO_EVENT(client->request_evd);
}

TEST(dto_after_disconnect_is_flushed)
{
	DAT_RMR_TRIPLET remote;
	DAT_LMR_TRIPLET local;

	pair_start(&pair);
	pair_disconnect(&pair);
	local = local_segment(&client->buffer, 0, 8);
	remote = remote_segment(&server->buffer, 0, 8);
	EXPECT_OK(post_recv(pair.client_ep, local, 0));
	EXPECT_OK(post_send(pair.client_ep, local, 1));
	EXPECT_OK(post_write(pair.client_ep, local, remote, 2));
	EXPECT_OK(post_read(pair.client_ep, local, remote, 3));
	EXPECT_DTO_STATUS(client->recv_evd, 0, DAT_DTO_ERR_FLUSHED);
	for (int i = 1; i <= 3; i++)
		EXPECT_DTO_STATUS(client->request_evd, i, DAT_DTO_ERR_FLUSHED);
}

TEST(dto_flush_is_an_ordinary_event)
{
	pair_start(&pair);
	EXPECT_OK(post_recv(pair.client_ep, local_segment(&client->buffer, 0, 8), 0));
	pair_disconnect(&pair);
	EXPECT_OK(post_send(pair.client_ep, local_segment(&client->buffer, 0, 8), 1));
	EXPECT_EVENT(client->recv_evd, DAT_DTO_COMPLETION_EVENT);
	EXPECT_EVENT(client->request_evd, DAT_DTO_COMPLETION_EVENT);
}
