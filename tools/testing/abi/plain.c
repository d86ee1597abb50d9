// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Posts of one segment on a connected endpoint, which take the module's short way. */
#include "abi.h"

#define CONTEXT		0x1122334455667788
#define SIZE		64
/* More than the table has shortcuts for. */
#define MANY_OBJECTS	300

static const int ops[] = { DAPLT_OP_RECV, DAPLT_OP_SEND, DAPLT_OP_WRITE, DAPLT_OP_READ };
static struct raw_pair pair;
static struct raw_node *const client = &pair.client, *const server = &pair.server;

static struct daplt_ep_attr open_pair(void)
{
	raw_pair_open(&pair);
	return raw_ep_attr(client);
}

static void connect_as(const struct daplt_ep_attr *attr)
{
	struct daplt_ep_create args = ARGS(ep_create, .context = CONTEXT, .attr = *attr);

	EXPECT_SYS(ioctl(client->fd, DAPLT_EP_CREATE, &args));
	client->ep = args.out_handle;
	raw_pair_connect(&pair);
}

static struct daplt_post plain(enum daplt_op op, uint32_t length, uint64_t cookie)
{
	return ARGS(post, .handle = client->ep, .op = op, .count = 1, .cookie = cookie,
		    .first = raw_segment(&client->buffer, 0, length),
		    .remote_address = (uintptr_t)server->buffer.data, .remote_length = length,
		    .remote_key = server->buffer.key);
}

static void submit(struct daplt_post post)
{
	EXPECT_SYS(ioctl(client->fd, DAPLT_POST, &post));
}

static void expect_refused(struct daplt_post post, int error)
{
	EXPECT_REFUSED(client->fd, DAPLT_POST, &post, error);
}

/* Every byte counts, since a slot is not cleared between posts. */
static void expect_done(enum daplt_op op, uint32_t length, uint64_t cookie)
{
	struct daplt_event got = raw_next(&client->transfers), wanted = {
		.type = DAPLT_EVENT_TRANSFER, .op = op, .handle = client->ep, .context = CONTEXT,
		.cookie = cookie, .length = length,
	};

	EXPECT_MEM(&got, &wanted, sizeof(got));
}

static void transfer(enum daplt_op op, uint32_t length)
{
	struct daplt_segment theirs = raw_segment(&server->buffer, 0, length);
	uint64_t cookie = random_u64();

	if (op == DAPLT_OP_SEND)
		EXPECT_SYS(raw_post(server, DAPLT_OP_RECV, theirs));
	submit(plain(op, length, cookie));
	if (op == DAPLT_OP_RECV)
		EXPECT_SYS(raw_post(server, DAPLT_OP_SEND, theirs));
	expect_done(op, length, cookie);
	if (op == DAPLT_OP_SEND || op == DAPLT_OP_RECV)
		EXPECT_RAW_DONE(&server->transfers);
}

static uint16_t allowed_flags(enum daplt_op op)
{
	const uint16_t request = DAPLT_POST_SUPPRESS | DAPLT_POST_FENCE;

	if (op == DAPLT_OP_SEND)
		return request | DAPLT_POST_SOLICITED;
	if (op == DAPLT_OP_READ)
		return request | DAPLT_POST_WINDOW;
	return op == DAPLT_OP_WRITE ? request : 0;
}

TEST(plain_posts_are_checked)
{
	struct daplt_ep_attr attr = open_pair();
	struct raw_lmr read_only = raw_make_lmr(client->fd, client->pz, KIB, DAPLT_LOCAL_READ);
	struct daplt_post post;

	attr.max_message = SIZE;
	attr.max_rdma = 2 * SIZE;
	connect_as(&attr);
	for (size_t i = 0; i < ARRAY_SIZE(ops); i++) {
		uint32_t longest = ops[i] == DAPLT_OP_SEND ? attr.max_message : attr.max_rdma;

		test_context("operation %d", ops[i]);
		post = plain(ops[i], SIZE, 0);
		for (post.flags = 1; post.flags; post.flags <<= 1)
			if (!(post.flags & allowed_flags(ops[i])))
				expect_refused(post, EINVAL);
		post.reserved = 1;
		expect_refused(post, EINVAL);
		post.reserved = 0;
		post.first = raw_segment(&read_only, 0, SIZE);
		if (ops[i] == DAPLT_OP_RECV || ops[i] == DAPLT_OP_READ)
			expect_refused(post, EACCES);
		if (ops[i] != DAPLT_OP_RECV)
			expect_refused(plain(ops[i], longest + 1, 0), EMSGSIZE);
	}
	test_context("the longest");
	transfer(DAPLT_OP_SEND, attr.max_message);
	transfer(DAPLT_OP_WRITE, attr.max_rdma);
	transfer(DAPLT_OP_READ, attr.max_rdma);
}

TEST(plain_posts_need_a_segment)
{
	struct daplt_ep_attr attr = open_pair();

	attr.recv_segments = 0;
	attr.request_segments = 0;
	connect_as(&attr);
	for (size_t i = 0; i < ARRAY_SIZE(ops); i++)
		expect_refused(plain(ops[i], SIZE, 0), EINVAL);
}

TEST(plain_reads_need_a_depth)
{
	struct daplt_ep_attr attr = open_pair();

	attr.reads_out = 0;
	connect_as(&attr);
	expect_refused(plain(DAPLT_OP_READ, SIZE, 0), EINVAL);
	transfer(DAPLT_OP_WRITE, SIZE);
}

static void receive_an_immediate(void)
{
	submit(plain(DAPLT_OP_RECV, SIZE, 0));
	EXPECT_SYS(ioctl(server->fd, DAPLT_POST,
			 &ARGS(post, .handle = server->ep, .op = DAPLT_OP_WRITE_IMMEDIATE,
			       .data = 7)));
	EXPECT_RAW_DONE(&server->transfers);
	EXPECT_EQ(EXPECT_RAW_DONE(&client->transfers).data, 7);
}

TEST(plain_posts_inherit_nothing_from_their_slot)
{
	struct daplt_ep_attr attr = open_pair();
	struct daplt_rmr_bind bind = ARGS(rmr_bind, .rmr = raw_make_rmr(client),
					  .rights = DAPLT_REMOTE_READ);
	struct daplt_post post;

	attr.recv_depth = 1;
	attr.request_depth = 1;
	connect_as(&attr);
	bind.ep = client->ep;
	for (size_t i = 0; i < ARRAY_SIZE(ops); i++) {
		test_context("operation %d", ops[i]);
		/* A bind, then an unbind. */
		for (int length = SIZE; length >= 0; length -= SIZE) {
			bind.segment = raw_segment(&client->buffer, 0, length);
			EXPECT_SYS(ioctl(client->fd, DAPLT_RMR_BIND, &bind));
			EXPECT_RAW(&client->transfers, BIND, DAPLT_STATUS_SUCCESS);
			transfer(DAPLT_OP_WRITE, SIZE);
		}
		post = plain(DAPLT_OP_WRITE, SIZE, 0);
		post.flags = DAPLT_POST_SUPPRESS;
		submit(post);
		EXPECT_SOON(!raw_query_ep(client->fd, client->ep).out_requests);
		if (raw_query_ia(client->fd).out_attr.caps & DAPLT_CAP_IMMEDIATE)
			receive_an_immediate();
		transfer(ops[i], SIZE);
		transfer(ops[i], SIZE - 1);
	}
}

TEST(plain_posts_wait_for_a_slot_whose_event_waits)
{
	struct daplt_ep_attr attr = open_pair();
	uint32_t entries = client->transfers.layout.entries;

	attr.request_depth = 1;
	connect_as(&attr);
	for (uint32_t i = 0; i <= entries; i++) {
		submit(plain(DAPLT_OP_WRITE, SIZE, i));
		EXPECT_SOON(!raw_query_ep(client->fd, client->ep).out_requests);
	}
	EXPECT_EQ(client->transfers.ring->waiting, 1);
	expect_refused(plain(DAPLT_OP_WRITE, SIZE, 0), ENOBUFS);
	for (uint32_t i = 0; i <= entries; i++)
		expect_done(DAPLT_OP_WRITE, SIZE, i);
	transfer(DAPLT_OP_WRITE, SIZE);
}

/* The slots of the deeper queues lie in several allocations. */
TEST_LIMIT(plain_posts_fill_queues_of_any_depth, 60)
{
	static const uint32_t depths[] = { 0, 1, 2, 3, 7, 23, 31, 47, 100 };

	for (size_t i = 0; i < ARRAY_SIZE(depths); i++) {
		struct daplt_ep_attr attr = open_pair();

		test_context("depth %u", depths[i]);
		attr.recv_depth = depths[i];
		attr.request_depth = depths[i];
		connect_as(&attr);
		if (!depths[i])
			expect_refused(plain(DAPLT_OP_WRITE, SIZE, 0), ENOBUFS);
		for (uint32_t n = 0; n < 2 * depths[i]; n++)
			transfer(DAPLT_OP_WRITE, SIZE);
		for (uint32_t n = 0; n < depths[i]; n++)
			submit(plain(DAPLT_OP_RECV, SIZE, n));
		expect_refused(plain(DAPLT_OP_RECV, SIZE, 0), ENOBUFS);

		EXPECT_SYS(ioctl(client->fd, DAPLT_EP_DISCONNECT,
				 &ARGS(ep_disconnect, .ep = client->ep)));
		for (uint32_t n = 0; n < depths[i]; n++)
			EXPECT_EQ(EXPECT_RAW(&client->transfers, TRANSFER,
					     DAPLT_STATUS_FLUSHED).cookie, n);
		raw_node_close(client);
		raw_node_close(server);
	}
}

TEST(plain_posts_find_objects_beyond_the_shortcuts)
{
	struct daplt_ep_attr attr = open_pair();
	struct raw_lmr freed;

	for (int i = 0; i < MANY_OBJECTS; i++)
		raw_make_pz(client->fd);
	client->transfers = raw_make_evd(client->fd, RAW_EVD_LENGTH, DAPLT_EVD_TRANSFERS);
	client->buffer = raw_make_lmr(client->fd, client->pz, KIB, RAW_ALL_RIGHTS);
	attr = raw_ep_attr(client);
	connect_as(&attr);
	for (size_t i = 0; i < ARRAY_SIZE(ops); i++)
		transfer(ops[ARRAY_SIZE(ops) - 1 - i], SIZE);

	freed = client->buffer;
	EXPECT_SYS(raw_free(client->fd, freed.handle, DAPLT_TYPE_LMR));
	EXPECT_ERRNO(raw_post(client, DAPLT_OP_SEND, raw_segment(&freed, 0, SIZE)), ENOKEY);
}
