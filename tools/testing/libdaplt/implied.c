// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Selective signalling, which the provider uses only on an adapter. Here rxe stands in for one,
 * by giving another vendor's number: unlike the bypass suite's stand-in, it can fail and flush.
 * Each case runs as an unknown adapter, and as one whose requests go through ibv_wr_*().
 */
#include <dlfcn.h>
#include <infiniband/verbs.h>

#include "fixture.h"

#define VENDOR_UNKNOWN	0x123456
#define VENDOR_MELLANOX	0x02c9
#define SIZE		8
#define RUN		7
#define SUPPRESS	DAT_COMPLETION_SUPPRESS_FLAG

static struct pair ends;
static struct node *const client = &ends.client, *const server = &ends.server;
static uint32_t vendor;
static unsigned int completions;
static int (*real_poll_cq)(struct ibv_cq *cq, int most, struct ibv_wc *wc);

static int count_completions(struct ibv_cq *cq, int most, struct ibv_wc *wc)
{
	int count = real_poll_cq(cq, most, wc);

	__atomic_add_fetch(&completions, count, __ATOMIC_RELAXED);
	return count;
}

/* The provider's call comes here first. */
int ibv_query_device(struct ibv_context *context, struct ibv_device_attr *attr)
{
	typeof(ibv_query_device) *real = dlvsym(RTLD_NEXT, "ibv_query_device", "IBVERBS_1.1");
	int error = real(context, attr);

	if (vendor && context->ops.poll_cq != count_completions) {
		real_poll_cq = context->ops.poll_cq;
		context->ops.poll_cq = count_completions;
	}
	attr->vendor_id = vendor ?: attr->vendor_id;
	return error;
}

static void start(uint32_t as, DAT_COUNT depth)
{
	DAT_EP_ATTR attr;

	if (!transport_is("rxe") || is_old_rxe())
		SKIP("only a newer rxe says how it has rounded a queue");
	vendor = as;
	node_open(client);
	node_open(server);
	attr = ep_attributes(client);
	attr.max_request_dtos = depth;
	ends.client_ep = make_ep(client, &attr);
	ends.server_ep = make_ep(server, NULL);
	pair_connect(&ends);
	fill_pattern(client->buffer.data, client->buffer.length, 1);
}

#define ON_ADAPTER(case_name, as, name, depth)		\
	static void test_##case_name(void);		\
	TEST(case_name)					\
	{						\
		start(as, depth);			\
		run_##name();				\
	}
#define ON_UNKNOWN(name, depth)	ON_ADAPTER(implied_##name, VENDOR_UNKNOWN, name, depth)
#define ON_MELLANOX(name, depth) ON_ADAPTER(implied_extended_##name, VENDOR_MELLANOX, name, depth)

static DAT_RETURN try_write(uint64_t id, DAT_COMPLETION_FLAGS flags)
{
	DAT_LMR_TRIPLET local = local_segment(&client->buffer, id * SIZE, SIZE);
	DAT_RMR_TRIPLET remote = remote_segment(&server->buffer, id * SIZE, SIZE);

	return dat_ep_post_rdma_write(ends.client_ep, 1, &local, cookie(id), &remote, flags);
}

/* Without a receive it stays outstanding. */
static DAT_RETURN try_send(uint64_t id)
{
	DAT_LMR_TRIPLET local = local_segment(&client->buffer, 0, SIZE);

	return dat_ep_post_send(ends.client_ep, 1, &local, cookie(id), SUPPRESS);
}

/* Their data has arrived, and their ACKs have had time to. */
static void write_suppressed(int count)
{
	for (int i = 0; i < count; i++)
		EXPECT_OK(try_write(i, SUPPRESS));
	EXPECT_SOON(!memcmp(server->buffer.data, client->buffer.data, count * SIZE));
	EXPECT_NO_EVENT(client->request_evd);
}

static bool requests_are_idle(void)
{
	DAT_BOOLEAN idle;

	EXPECT_OK(dat_ep_get_status(ends.client_ep, NULL, NULL, &idle));
	return idle;
}

static void run_requests_have_no_completions(void)
{
	const int rounds = 4 * EP_DEPTH / (RUN + 1);
	DAT_EVENT event;
	int id = 0;

	for (int round = 0; round < rounds; round++, id++) {
		for (int i = 0; i < RUN; i++)
			EXPECT_OK(try_write(id++, SUPPRESS));
		EXPECT_OK(try_write(id, 0));
		if (round % 4 == 3) {
			EXPECT_DTO(client->request_evd, id);
			continue;
		}
		EXPECT_SOON(!dat_evd_dequeue(client->request_evd, &event));
		EXPECT_EQ(event.event_data.dto_completion_event_data.user_cookie.as_64, id);
	}
	EXPECT_MEM(server->buffer.data, client->buffer.data, id * SIZE);
	EXPECT(requests_are_idle());
	EXPECT_EQ(completions, rounds);
}

ON_UNKNOWN(requests_have_no_completions, EP_DEPTH)
ON_MELLANOX(requests_have_no_completions, EP_DEPTH)

/* rxe rounds this depth up by only one. */
static void run_requests_need_spare_room(void)
{
	write_suppressed(RUN);
	EXPECT_EQ(completions, RUN);
}

ON_UNKNOWN(requests_need_spare_room, EP_DEPTH - 2)
ON_MELLANOX(requests_need_spare_room, EP_DEPTH - 2)

static void run_requests_never_fill_the_queue(void)
{
	for (int i = 0; i < 4 * EP_DEPTH; i++) {
		EXPECT_OK(try_write(i, SUPPRESS));
		EXPECT_SOON(!memcmp(server->buffer.data, client->buffer.data, (i + 1) * SIZE));
	}
	EXPECT_NO_EVENT(client->request_evd);
	EXPECT_LE(completions, EP_DEPTH);
}

ON_UNKNOWN(requests_never_fill_the_queue, EP_DEPTH)
ON_MELLANOX(requests_never_fill_the_queue, EP_DEPTH)

/* The finished writes still have their slots, and the question takes another. */
static void run_requests_leave_the_whole_depth(void)
{
	int accepted = 0;

	write_suppressed(RUN);
	EXPECT_OK(try_send(accepted++));
	EXPECT_OK(try_write(accepted++, SUPPRESS));
	EXPECT(!requests_are_idle());
	while (!try_send(accepted))
		accepted++;
	EXPECT_GE(accepted, EP_DEPTH);
	EXPECT_OK(dat_ep_disconnect(ends.client_ep, DAT_CLOSE_ABRUPT_FLAG));
	for (int i = 0; i < accepted; i++)
		EXPECT_DTO_STATUS(client->request_evd, i, DAT_DTO_ERR_FLUSHED);
	EXPECT_NO_EVENT(client->request_evd);
}

ON_UNKNOWN(requests_leave_the_whole_depth, EP_DEPTH)
ON_MELLANOX(requests_leave_the_whole_depth, EP_DEPTH)

static void run_requests_become_idle(void)
{
	uint64_t asked;

	write_suppressed(RUN);
	EXPECT_EQ(completions, 0);
	/* The first answer is right, unless a round trip takes longer than the call will wait. */
	asked = now_us();
	EXPECT(requests_are_idle() || now_us() - asked > 80000);
	EXPECT_SOON(requests_are_idle());
	EXPECT_NO_EVENT(client->request_evd);
	pair_exchange(&ends);
}

ON_UNKNOWN(requests_become_idle, EP_DEPTH)
ON_MELLANOX(requests_become_idle, EP_DEPTH)

static void run_failure_is_reported(void)
{
	DAT_LMR_TRIPLET local = local_segment(&client->buffer, 0, SIZE);
	DAT_RMR_TRIPLET beyond = remote_segment(&server->buffer, 0, SIZE);

	beyond.virtual_address += server->buffer.length;
	write_suppressed(3);
	EXPECT_OK(dat_ep_post_rdma_write(ends.client_ep, 1, &local, cookie(9), &beyond, SUPPRESS));
	EXPECT_DTO_STATUS(client->request_evd, 9, DTO_ANY_ERROR);
	EXPECT_EVENT(client->conn_evd, DAT_CONNECTION_EVENT_BROKEN);
	EXPECT_NO_EVENT(client->request_evd);
}

ON_UNKNOWN(failure_is_reported, EP_DEPTH)
ON_MELLANOX(failure_is_reported, EP_DEPTH)

static void run_flush_spares_what_finished(void)
{
	write_suppressed(3);
	EXPECT_OK(try_send(8));
	EXPECT_OK(try_send(9));
	EXPECT_OK(dat_ep_free(ends.client_ep));
	EXPECT_DTO_STATUS(client->request_evd, 8, DAT_DTO_ERR_FLUSHED);
	EXPECT_DTO_STATUS(client->request_evd, 9, DAT_DTO_ERR_FLUSHED);
	EXPECT_NO_EVENT(client->request_evd);
}

ON_UNKNOWN(flush_spares_what_finished, EP_DEPTH)
ON_MELLANOX(flush_spares_what_finished, EP_DEPTH)

/* Neither a timer of the module's nor the wait for a flush has run out. */
static void expect_prompt_end(DAT_EP_HANDLE ep, DAT_CLOSE_FLAGS flags)
{
	uint64_t start = now_us();

	EXPECT_OK(dat_ep_disconnect(ep, flags));
	EXPECT_EVENT(client->conn_evd, DAT_CONNECTION_EVENT_DISCONNECTED);
	EXPECT_LT(now_us() - start, 900000 * slowdown());
	EXPECT_NO_EVENT(client->request_evd);
}

static void run_abrupt_disconnect(void)
{
	write_suppressed(RUN);
	expect_prompt_end(ends.client_ep, DAT_CLOSE_ABRUPT_FLAG);
}

ON_UNKNOWN(abrupt_disconnect, EP_DEPTH)
ON_MELLANOX(abrupt_disconnect, EP_DEPTH)

static void run_peer_disconnects(void)
{
	write_suppressed(RUN);
	expect_prompt_end(ends.server_ep, DAT_CLOSE_ABRUPT_FLAG);
}

ON_UNKNOWN(peer_disconnects, EP_DEPTH)
ON_MELLANOX(peer_disconnects, EP_DEPTH)

static void expect_delivery_after_disconnect(DAT_EP_HANDLE ep)
{
	EXPECT_OK(dat_ep_disconnect(ep, DAT_CLOSE_GRACEFUL_FLAG));
	EXPECT_NO_EVENT(client->conn_evd);
	EXPECT_OK(post_recv(ends.server_ep, local_segment(&server->buffer, 0, SIZE), 2));
	EXPECT_DTO(server->recv_evd, 2);
	EXPECT_EVENT(client->conn_evd, DAT_CONNECTION_EVENT_DISCONNECTED);
	EXPECT_NO_EVENT(client->request_evd);
}

static void run_graceful_disconnect_delivers(void)
{
	EXPECT_OK(try_send(1));
	EXPECT_OK(try_write(1, SUPPRESS));
	expect_delivery_after_disconnect(ends.client_ep);
	EXPECT_MEM(server->buffer.data, client->buffer.data, 2 * SIZE);
}

ON_UNKNOWN(graceful_disconnect_delivers, EP_DEPTH)
ON_MELLANOX(graceful_disconnect_delivers, EP_DEPTH)

static void run_peers_disconnect_waits_for_a_send(void)
{
	write_suppressed(1);
	EXPECT_OK(try_send(1));
	expect_delivery_after_disconnect(ends.server_ep);
}

ON_UNKNOWN(peers_disconnect_waits_for_a_send, EP_DEPTH)
ON_MELLANOX(peers_disconnect_waits_for_a_send, EP_DEPTH)

/* An empty bind has no work request. */
static void run_bind_follows(void)
{
	DAT_LMR_TRIPLET range = local_segment(&client->buffer, 0, 0);
	DAT_RMR_CONTEXT context;
	DAT_RMR_HANDLE rmr;

	EXPECT_OK(dat_rmr_create(client->pz, &rmr));
	write_suppressed(RUN);
	EXPECT_OK(dat_rmr_bind(rmr, client->buffer.lmr, &range, DAT_MEM_PRIV_REMOTE_READ_FLAG,
			       DAT_VA_TYPE_VA, ends.client_ep, cookie(0), 0, &context));
	EXPECT_EVENT(client->request_evd, DAT_RMR_BIND_COMPLETION_EVENT);
}

ON_UNKNOWN(bind_follows, EP_DEPTH)
ON_MELLANOX(bind_follows, EP_DEPTH)
