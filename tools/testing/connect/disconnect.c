// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Graceful and abrupt disconnect, from either side and in every phase. */
#include "connect.h"

#define BLOCKS		32
#define BLOCK_SIZE	(scaled(128) * KIB)

/* One end, with memory for a queue of transfers. */
struct side {
	struct node *node;
	DAT_EP_HANDLE ep;
	struct region source, sink;
};

static struct side make_side(struct node *node, DAT_EP_HANDLE ep)
{
	size_t size = BLOCKS * BLOCK_SIZE;
	struct side side = {
		node, ep,
		make_region(node, NULL, size, DAT_MEM_PRIV_ALL_FLAG),
		make_region(node, NULL, size, DAT_MEM_PRIV_ALL_FLAG),
	};

	fill_pattern(side.source.data, size, (uintptr_t)ep);
	return side;
}

static void start_sides(struct pair *pair, struct side *client, struct side *server)
{
	pair_start(pair);
	pair_exchange(pair);
	*client = make_side(&pair->client, pair->client_ep);
	*server = make_side(&pair->server, pair->server_ep);
}

static DAT_LMR_TRIPLET block(const struct region *region, int number)
{
	return local_segment(region, number * BLOCK_SIZE, BLOCK_SIZE);
}

static DAT_RMR_TRIPLET remote_block(const struct region *region, int number)
{
	return remote_segment(region, number * BLOCK_SIZE, BLOCK_SIZE);
}

/* Copies @from's source to @to's sink: even blocks by write, odd ones by send. */
static void queue_transfers(struct side *from, struct side *to)
{
	for (int i = 1; i < BLOCKS; i += 2)
		EXPECT_OK(post_recv(to->ep, block(&to->sink, i), i));
	for (int i = 0; i < BLOCKS; i += 2) {
		EXPECT_OK(post_write(from->ep, block(&from->source, i), remote_block(&to->sink, i),
				     i));
		EXPECT_OK(post_send(from->ep, block(&from->source, i + 1), i + 1));
	}
}

static void expect_transfers(struct side *from, struct side *to)
{
	for (int i = 0; i < BLOCKS; i++)
		EXPECT_DTO(from->node->request_evd, i);
	for (int i = 1; i < BLOCKS; i += 2)
		EXPECT_DTO(to->node->recv_evd, i);
	EXPECT_PATTERN(to->sink.data, to->sink.length, (uintptr_t)from->ep);
}

static void expect_disconnected(struct pair *pair)
{
	EXPECT_OUTCOME(pair->client.conn_evd, pair->client_ep, DISCONNECTED);
	EXPECT_OUTCOME(pair->server.conn_evd, pair->server_ep, DISCONNECTED);
	EXPECT_NO_EVENT(pair->client.conn_evd);
	EXPECT(is_empty(pair->server.conn_evd));
}

static void finish_gracefully(struct pair *pair, struct side *from, struct side *to)
{
	queue_transfers(from, to);
	EXPECT_OK(dat_ep_disconnect(from->ep, GRACEFUL));
	expect_disconnected(pair);
	expect_transfers(from, to);
}

TEST(graceful_finishes_the_clients_work)
{
	struct side client, server;
	struct pair pair;

	start_sides(&pair, &client, &server);
	finish_gracefully(&pair, &client, &server);
}

TEST(graceful_finishes_the_servers_work)
{
	struct side client, server;
	struct pair pair;

	start_sides(&pair, &client, &server);
	finish_gracefully(&pair, &server, &client);
}

TEST(graceful_finishes_reads)
{
	struct side client, server;
	struct pair pair;

	start_sides(&pair, &client, &server);
	for (int i = 0; i < BLOCKS; i++)
		EXPECT_OK(post_read(client.ep, block(&client.sink, i),
				    remote_block(&server.source, i), i));
	EXPECT_OK(dat_ep_disconnect(client.ep, GRACEFUL));
	expect_disconnected(&pair);
	for (int i = 0; i < BLOCKS; i++)
		EXPECT_DTO(pair.client.request_evd, i);
	EXPECT_PATTERN(client.sink.data, client.sink.length, (uintptr_t)server.ep);
}

TEST(graceful_finishes_suppressed_work)
{
	struct side client, server;
	struct pair pair;

	start_sides(&pair, &client, &server);
	for (int i = 0; i < BLOCKS; i++) {
		DAT_RMR_TRIPLET remote = remote_block(&server.sink, i);
		DAT_LMR_TRIPLET local = block(&client.source, i);

		EXPECT_OK(dat_ep_post_rdma_write(client.ep, 1, &local, cookie(i), &remote,
						 DAT_COMPLETION_SUPPRESS_FLAG));
	}
	EXPECT_OK(dat_ep_disconnect(client.ep, GRACEFUL));
	expect_disconnected(&pair);
	EXPECT(is_empty(pair.client.request_evd));
	EXPECT_PATTERN(server.sink.data, server.sink.length, (uintptr_t)client.ep);
}

/* Every post completes once and in order, and none succeeds after one has been flushed. */
static void expect_cut_short(DAT_EVD_HANDLE evd, int first, int step)
{
	DAT_DTO_COMPLETION_EVENT_DATA dto;
	bool flushed = false;

	for (int i = first; i < BLOCKS; i += step) {
		dto = EXPECT_EVENT(evd, DAT_DTO_COMPLETION_EVENT).event_data
			.dto_completion_event_data;
		EXPECT_EQ(dto.user_cookie.as_64, i);
		if (flushed || dto.status != DAT_DTO_SUCCESS)
			EXPECT_EQ(dto.status, DAT_DTO_ERR_FLUSHED);
		flushed = dto.status != DAT_DTO_SUCCESS;
	}
	EXPECT(is_empty(evd));
}

TEST(graceful_from_both_ends_with_work)
{
	struct side client, server;
	struct pair pair;

	start_sides(&pair, &client, &server);
	queue_transfers(&client, &server);
	queue_transfers(&server, &client);
	EXPECT_OK(dat_ep_disconnect(client.ep, GRACEFUL));
	EXPECT_OK(dat_ep_disconnect(server.ep, GRACEFUL));
	expect_disconnected(&pair);
	expect_transfers(&client, &server);
	expect_transfers(&server, &client);
}

TEST(abrupt_flushes_work)
{
	struct side client, server;
	struct pair pair;

	start_sides(&pair, &client, &server);
	queue_transfers(&client, &server);
	EXPECT_OK(dat_ep_disconnect(client.ep, ABRUPT));
	EXPECT_STATE(client.ep, DAT_EP_STATE_DISCONNECTED);
	expect_disconnected(&pair);
	expect_cut_short(pair.client.request_evd, 0, 1);
	expect_cut_short(pair.server.recv_evd, 1, 2);
}

TEST(disconnect_from_both_ends)
{
	struct pair pair;
	DAT_CONN_QUAL qualifier = pair_listen(&pair);

	for (int round = 0; round < 8; round++) {
		DAT_EP_HANDLE eps[] = { pair.client_ep, pair.server_ep };

		test_context("round %d", round);
		pair_accept(&pair, pair_request(&pair, qualifier));
		for (int call = 0; call < 4; call++)
			EXPECT_OK(dat_ep_disconnect(eps[(call + round / 4) & 1],
						    round >> (call & 1) & 1 ? GRACEFUL : ABRUPT));
		expect_disconnected(&pair);
		pair_reset(&pair);
	}
}

/*
 * Leaves a request that cannot finish: on RoCE a send that waits for a receive,
 * and on iWARP, where that would break the connection, a read on a dead link.
 */
static FILE *stall(struct pair *pair)
{
	DAT_LMR_TRIPLET local = local_segment(&pair->client.buffer, 0, 8);
	FILE *outage;

	if (!IWARP) {
		EXPECT_OK(post_send(pair->client_ep, local, 1));
		return NULL;
	}
	outage = change("tc qdisc add dev lo root netem loss 100%", "tc qdisc del dev lo root");
	EXPECT_OK(post_read(pair->client_ep, local, remote_segment(&pair->server.buffer, 0, 8), 1));
	return outage;
}

static FILE *hold_in_disconnect(struct pair *pair)
{
	FILE *outage;

	pair_start(pair);
	outage = stall(pair);
	EXPECT_OK(dat_ep_disconnect(pair->client_ep, GRACEFUL));
	EXPECT_OK(dat_ep_disconnect(pair->client_ep, GRACEFUL));
	EXPECT_NO_EVENT(pair->client.conn_evd);
	EXPECT_STATE(pair->client_ep, DAT_EP_STATE_DISCONNECT_PENDING);
	EXPECT_RET(post_send(pair->client_ep, local_segment(&pair->client.buffer, 0, 8), 2),
		   DAT_INVALID_STATE);
	return outage;
}

TEST(graceful_waits_for_stalled_work)
{
	struct pair pair;
	FILE *outage = hold_in_disconnect(&pair);

	if (outage)
		undo(outage);
	else
		EXPECT_OK(post_recv(pair.server_ep, local_segment(&pair.server.buffer, 0, 8), 3));
	expect_disconnected(&pair);
	EXPECT_DTO(pair.client.request_evd, 1);
}

TEST(abrupt_ends_a_graceful_disconnect)
{
	struct pair pair;
	FILE *outage = hold_in_disconnect(&pair);

	EXPECT_OK(dat_ep_disconnect(pair.client_ep, ABRUPT));
	EXPECT_STATE(pair.client_ep, DAT_EP_STATE_DISCONNECTED);
	EXPECT_DTO_STATUS(pair.client.request_evd, 1, DAT_DTO_ERR_FLUSHED);
	if (outage)
		undo(outage);
	EXPECT_OUTCOME(pair.client.conn_evd, pair.client_ep, DISCONNECTED);
	EXPECT_ANY_OF(pair.server.conn_evd, pair.server_ep, ENDED);
}

TEST(disconnect_while_connecting)
{
	struct pair pair;
	DAT_CONN_QUAL qualifier = pair_listen(&pair);

	EXPECT_RET(dat_ep_disconnect(pair.client_ep, ABRUPT), DAT_INVALID_STATE);
	for (int round = 0; round < 4; round++) {
		test_context("round %d", round);
		EXPECT_OK(post_recv(pair.client_ep, local_segment(&pair.client.buffer, 0, 8), 1));
		start_connect(pair.client_ep, pair.server.address, qualifier);
		if (round < 2)
			next_request(&pair.server);
		EXPECT_OK(dat_ep_disconnect(pair.client_ep, round & 1 ? GRACEFUL : ABRUPT));
		EXPECT_STATE(pair.client_ep, DAT_EP_STATE_DISCONNECTED);
		EXPECT_OUTCOME(pair.client.conn_evd, pair.client_ep, DISCONNECTED);
		EXPECT_DTO_STATUS(pair.client.recv_evd, 1, DAT_DTO_ERR_FLUSHED);
		EXPECT_NO_EVENT(pair.client.conn_evd);
		EXPECT_OK(dat_ep_reset(pair.client_ep));
	}
}

TEST(disconnect_by_free)
{
	struct pair pair;

	pair_start(&pair);
	EXPECT_OK(dat_ep_free(pair.client_ep));
	EXPECT_OUTCOME(pair.server.conn_evd, pair.server_ep, DISCONNECTED);
	EXPECT_NO_EVENT(pair.client.conn_evd);
}
