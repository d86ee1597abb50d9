// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* RDMA reads: the depths that a connection negotiates, and scattering on any device. */
#include "connect.h"

#define READS		48
#define READ_SIZE	KIB

struct depths {
	DAT_COUNT in, out;
};

static DAT_EP_HANDLE make_reading_ep(const struct node *node, struct depths depths)
{
	DAT_EP_ATTR attr = ep_attributes(node);

	attr.max_rdma_read_in = depths.in;
	attr.max_rdma_read_out = depths.out;
	return make_ep(node, &attr);
}

/* A side that overran its peer's depth would break the connection. */
static void expect_depths(struct node *node, DAT_EP_HANDLE ep, struct depths own,
			  struct node *other, struct depths others)
{
	DAT_EP_ATTR attr = query_ep(ep).ep_attr;

	EXPECT_EQ(attr.max_rdma_read_out, MIN(own.out, others.in));
	EXPECT_LE(attr.max_rdma_read_in, own.in);
	EXPECT_GE(attr.max_rdma_read_in, MIN(own.in, others.out));
	if (!attr.max_rdma_read_out) {
		EXPECT_NE(post_read(ep, local_segment(&node->buffer, 0, 8),
				    remote_segment(&other->buffer, 0, 8), 0), DAT_SUCCESS);
		return;
	}
	memset(node->buffer.data, 0, READS * READ_SIZE);
	fill_pattern(other->buffer.data, READS * READ_SIZE, own.out);
	for (int i = 0; i < READS; i++)
		EXPECT_OK(post_read(ep, local_segment(&node->buffer, i * READ_SIZE, READ_SIZE),
				    remote_segment(&other->buffer, i * READ_SIZE, READ_SIZE), i));
	for (int i = 0; i < READS; i++)
		EXPECT_DTO(node->request_evd, i);
	EXPECT_PATTERN(node->buffer.data, READS * READ_SIZE, own.out);
}

TEST(reads_have_negotiated_depths)
{
	static const struct depths table[][2] = {
		{ { 4, 4 }, { 4, 4 } },
		{ { 16, 16 }, { 1, 1 } },
		{ { 1, 1 }, { 16, 16 } },
		{ { 2, 16 }, { 4, 8 } },
		{ { 8, 3 }, { 16, 5 } },
		{ { 0, 8 }, { 8, 8 } },
		{ { 8, 8 }, { 0, 8 } },
		{ { 0, 0 }, { 0, 0 } },
	};
	struct pair pair;

	pair_open(&pair, NULL);
	for (int i = 0; i < ARRAY_SIZE(table); i++) {
		struct depths client = table[i][0], server = table[i][1];

		test_context("client %d in, %d out; server %d in, %d out", client.in, client.out,
			     server.in, server.out);
		pair.client_ep = make_reading_ep(&pair.client, client);
		pair.server_ep = make_reading_ep(&pair.server, server);
		pair_connect(&pair);
		pair_exchange(&pair);
		expect_depths(&pair.server, pair.server_ep, server, &pair.client, client);
		/* An accepting siw serves what it is asked to, whatever it has been told. */
		if (IWARP)
			server.in = client.out;
		expect_depths(&pair.client, pair.client_ep, client, &pair.server, server);
		pair_exchange(&pair);
	}
}

/* Lengths of the segments of a read, which lie in reverse order and apart. */
static const size_t lengths[EP_SEGMENTS] = { 1, 300, 0, 199 };
#define SCATTERED_SIZE	500
#define SPACING		((size_t)KIB / 4 + 64)
#define STRIDE		(EP_SEGMENTS * SPACING)

static size_t offset_of(int read, int segment)
{
	return read * STRIDE + (EP_SEGMENTS - 1 - segment) * SPACING;
}

static DAT_RETURN post_scattered(struct pair *pair, const struct region *sink, int read,
				 size_t from)
{
	DAT_RMR_TRIPLET remote = remote_segment(&pair->server.buffer, from, SCATTERED_SIZE);
	DAT_LMR_TRIPLET local[EP_SEGMENTS];

	for (int i = 0; i < EP_SEGMENTS; i++)
		local[i] = local_segment(sink, offset_of(read, i), lengths[i]);
	return dat_ep_post_rdma_read(pair->client_ep, EP_SEGMENTS, local, cookie(read), &remote,
				     DAT_COMPLETION_DEFAULT_FLAG);
}

/* A full queue of them: each is one request with one completion, however the device does it. */
TEST(reads_scatter)
{
	DAT_DTO_COMPLETION_EVENT_DATA dto;
	struct region sink;
	struct pair pair;

	pair_start(&pair);
	sink = make_region(&pair.client, NULL, EP_DEPTH * STRIDE, DAT_MEM_PRIV_ALL_FLAG);
	fill_pattern(pair.server.buffer.data, NODE_BUFFER_SIZE, 5);
	for (int read = 0; read < EP_DEPTH; read++)
		EXPECT_OK(post_scattered(&pair, &sink, read, read * SCATTERED_SIZE));
	for (int read = 0; read < EP_DEPTH; read++) {
		uint8_t *source = pair.server.buffer.data + read * SCATTERED_SIZE;

		test_context("read %d", read);
		dto = EXPECT_DTO(pair.client.request_evd, read);
		EXPECT_EQ(dto.transfered_length, SCATTERED_SIZE);
		for (int i = 0; i < EP_SEGMENTS; source += lengths[i++]) {
			uint8_t *got = sink.data + offset_of(read, i);

			EXPECT_MEM(got, source, lengths[i]);
			EXPECT_BYTES(got + lengths[i], SPACING - lengths[i], 0);
		}
	}
	EXPECT_NO_EVENT(pair.client.request_evd);
}

TEST(reads_scattered_fail_once)
{
	struct pair pair;

	pair_start(&pair);
	/* The first segments are inside the peer's region, and the last is not. */
	EXPECT_OK(post_scattered(&pair, &pair.client.buffer, 0,
				 NODE_BUFFER_SIZE - SCATTERED_SIZE + 1));
	EXPECT_OK(post_scattered(&pair, &pair.client.buffer, 1, 0));
	EXPECT_DTO_STATUS(pair.client.request_evd, 0, DTO_ANY_ERROR);
	EXPECT_DTO_STATUS(pair.client.request_evd, 1, DAT_DTO_ERR_FLUSHED);
	EXPECT_ANY_OF(pair.client.conn_evd, pair.client_ep, ENDED);
	EXPECT_NO_EVENT(pair.client.request_evd);
}
