// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Posts: the segments that they refuse, and what they do with good ones. */
#include "abi.h"

#define UNTOUCHED	0xa5
#define WIDE		0xfedcba9876543210

struct bad_segment {
	const char *name;
	struct daplt_segment segment;
	int error;
};

static void start(struct raw_pair *pair)
{
	become_nobody();
	raw_pair_open(pair);
	raw_pair_connect(pair);
}

static struct daplt_post valid_post(const struct raw_pair *pair, enum daplt_op op)
{
	return ARGS(post, .handle = pair->client.ep, .op = op, .count = 1,
		    .first = raw_segment(&pair->client.buffer, 0, 8),
		    .remote_address = (uintptr_t)pair->server.buffer.data,
		    .remote_length = op == DAPLT_OP_READ ? 8 : RAW_BUFFER_SIZE,
		    .remote_key = pair->server.buffer.key);
}

/* As the first segment and as a later one, in every kind of post, and in a bind. */
static void expect_segment_refused(struct raw_pair *pair, uint32_t srq, uint32_t rmr,
				   const struct bad_segment *bad)
{
	static const int ops[] = { DAPLT_OP_RECV, DAPLT_OP_SRQ_RECV, DAPLT_OP_SEND, DAPLT_OP_WRITE,
				   DAPLT_OP_READ };
	int fd = pair->client.fd;
	struct daplt_post post;

	for (size_t i = 0; i < ARRAY_SIZE(ops); i++) {
		test_context("%s, operation %d", bad->name, ops[i]);
		post = valid_post(pair, ops[i]);
		if (ops[i] == DAPLT_OP_SRQ_RECV)
			post.handle = srq;
		post.count = 2;
		post.rest = (uintptr_t)&bad->segment;
		EXPECT_REFUSED(fd, DAPLT_POST, &post, bad->error);
		post.count = 1;
		post.first = bad->segment;
		EXPECT_REFUSED(fd, DAPLT_POST, &post, bad->error);
	}
	test_context("%s, bind", bad->name);
	EXPECT_REFUSED(fd, DAPLT_RMR_BIND, &ARGS(rmr_bind, .rmr = rmr, .ep = pair->client.ep,
						 .segment = bad->segment,
						 .rights = DAPLT_REMOTE_READ), bad->error);
	if (bad->error != EXDEV && bad->error != EACCES)
		EXPECT_REFUSED(fd, DAPLT_LMR_SYNC, &ARGS(lmr_sync, .segment = bad->segment),
			       bad->error);
}

TEST(bad_segments)
{
	struct raw_lmr own, freed, foreign, useless;
	struct raw_pair pair;
	uint32_t srq, rmr;
	uint64_t base;
	int fd;

	start(&pair);
	fd = pair.client.fd;
	own = pair.client.buffer;
	base = (uintptr_t)own.data;
	srq = raw_make_srq(&pair.client);
	rmr = raw_make_rmr(&pair.client);
	foreign = raw_make_lmr(fd, raw_make_pz(fd), KIB, RAW_ALL_RIGHTS);
	useless = raw_make_lmr(fd, pair.client.pz, KIB, 0);
	freed = raw_make_lmr(fd, pair.client.pz, KIB, RAW_ALL_RIGHTS);
	EXPECT_SYS(raw_free(fd, freed.handle, DAPLT_TYPE_LMR));
	memset(own.data, UNTOUCHED, own.length);

	const struct bad_segment bad[] = {
		{ "before", { base - 1, 8, own.handle }, ERANGE },
		{ "across the end", { base + own.length - 7, 8, own.handle }, ERANGE },
		{ "after", { base + own.length, 8, own.handle }, ERANGE },
		{ "4 GiB away", { base + (1ULL << 32), 8, own.handle }, ERANGE },
		{ "wrapping", { -4ULL, 8, own.handle }, ERANGE },
		{ "too long", { base, UINT32_MAX, own.handle }, ERANGE },
		{ "no LMR", { base, 8, 0 }, ENOKEY },
		{ "made up", { base, 8, own.handle ^ 1U << 31 }, ENOKEY },
		{ "a PZ", { base, 8, pair.client.pz }, ENOKEY },
		{ "an RMR", { base, 8, rmr }, ENOKEY },
		{ "freed", raw_segment(&freed, 0, 8), ENOKEY },
		{ "another zone", raw_segment(&foreign, 0, 8), EXDEV },
		{ "no rights", raw_segment(&useless, 0, 8), EACCES },
	};

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		expect_segment_refused(&pair, srq, rmr, &bad[i]);
	EXPECT_BYTES(own.data, own.length, UNTOUCHED);
	EXPECT_BYTES(pair.server.buffer.data, RAW_BUFFER_SIZE, 0);
	raw_pair_exchange(&pair);
}

/* siw's send queue would be stuck for good if one of these reached it. */
TEST(bad_posts)
{
	struct daplt_segment rest[RAW_SEGMENTS];
	struct daplt_post post;
	struct raw_pair pair;
	uint32_t caps;
	int fd;

	start(&pair);
	fd = pair.client.fd;
	caps = raw_query_ia(fd).out_attr.caps;
	post = valid_post(&pair, 0);
	EXPECT_REFUSED(fd, DAPLT_POST, &post, EINVAL);
	post.op = DAPLT_OP_COMPARE_SWAP + 1;
	EXPECT_REFUSED(fd, DAPLT_POST, &post, EINVAL);
	post.op = DAPLT_OP_SEND_DATAGRAM;
	EXPECT_REFUSED(fd, DAPLT_POST, &post, EOPNOTSUPP);
	post.op = DAPLT_OP_SRQ_RECV;
	EXPECT_REFUSED(fd, DAPLT_POST, &post, ENOENT);

	post = valid_post(&pair, DAPLT_OP_SEND);
	for (post.flags = DAPLT_POST_QUIET; post.flags; post.flags <<= 1)
		if (post.flags != DAPLT_POST_FENCE)
			EXPECT_REFUSED(fd, DAPLT_POST, &post, EINVAL);
	for (size_t i = 0; i < RAW_SEGMENTS; i++)
		rest[i] = post.first;
	post.rest = (uintptr_t)rest;
	post.count = RAW_SEGMENTS + 1;
	EXPECT_REFUSED(fd, DAPLT_POST, &post, EINVAL);
	post.count = UINT32_MAX;
	EXPECT_REFUSED(fd, DAPLT_POST, &post, EINVAL);

	post = valid_post(&pair, DAPLT_OP_WRITE);
	post.remote_length = 7;
	EXPECT_REFUSED(fd, DAPLT_POST, &post, EMSGSIZE);
	post = valid_post(&pair, DAPLT_OP_READ);
	post.remote_length = 9;
	EXPECT_REFUSED(fd, DAPLT_POST, &post, EMSGSIZE);
	post = valid_post(&pair, DAPLT_OP_WRITE_IMMEDIATE);
	if (!(caps & DAPLT_CAP_IMMEDIATE))
		EXPECT_REFUSED(fd, DAPLT_POST, &post, EOPNOTSUPP);
	post = valid_post(&pair, DAPLT_OP_FETCH_ADD);
	post.first.length = 4;
	EXPECT_REFUSED(fd, DAPLT_POST, &post, caps & DAPLT_CAP_ATOMIC ? EMSGSIZE : EOPNOTSUPP);

	post = valid_post(&pair, DAPLT_OP_SEND);
	post.handle = raw_make_ep(&pair.client, NULL);
	EXPECT_REFUSED(fd, DAPLT_POST, &post, EBADFD);
	post.op = DAPLT_OP_RECV;
	for (int i = 0; i < RAW_DEPTH; i++)
		EXPECT_SYS(ioctl(fd, DAPLT_POST, &post));
	EXPECT_REFUSED(fd, DAPLT_POST, &post, ENOBUFS);
	for (int i = 0; i < 2 * RAW_DEPTH; i++)
		raw_pair_exchange(&pair);
}

/* In the 32-bit build, this is the whole life of a program: no value loses its upper half. */
TEST(transfers)
{
	struct daplt_segment second;
	struct daplt_event event;
	struct daplt_post post;
	struct raw_pair pair;
	uint8_t *local;

	start(&pair);
	raw_pair_exchange(&pair);
	local = pair.client.buffer.data;
	fill_pattern(local, 2 * KIB, 1);
	second = raw_segment(&pair.client.buffer, 8, 2 * KIB - 8);
	post = valid_post(&pair, DAPLT_OP_WRITE);
	post.count = 2;
	post.rest = (uintptr_t)&second;
	post.cookie = WIDE;
	EXPECT_SYS(ioctl(pair.client.fd, DAPLT_POST, &post));
	event = EXPECT_RAW_DONE(&pair.client.transfers);
	EXPECT_EQ(event.cookie, WIDE);
	EXPECT_EQ(event.handle, pair.client.ep);
	EXPECT_EQ(event.op, DAPLT_OP_WRITE);

	post = valid_post(&pair, DAPLT_OP_READ);
	post.first = raw_segment(&pair.client.buffer, 4 * KIB, 2 * KIB);
	post.remote_length = 2 * KIB;
	EXPECT_SYS(ioctl(pair.client.fd, DAPLT_POST, &post));
	EXPECT_EQ(EXPECT_RAW_DONE(&pair.client.transfers).length, 2 * KIB);
	EXPECT_PATTERN(pair.server.buffer.data, 2 * KIB, 1);
	EXPECT_PATTERN(local + 4 * KIB, 2 * KIB, 1);

	EXPECT_SYS(ioctl(pair.client.fd, DAPLT_EP_DISCONNECT,
			 &ARGS(ep_disconnect, .ep = pair.client.ep,
			       .flags = DAPLT_DISCONNECT_GRACEFUL)));
	EXPECT_RAW(&pair.client.control, CONNECTION, DAPLT_DISCONNECTED);
	EXPECT_RAW(&pair.server.control, CONNECTION, DAPLT_DISCONNECTED);
	raw_node_close(&pair.client);
	raw_node_close(&pair.server);
}
