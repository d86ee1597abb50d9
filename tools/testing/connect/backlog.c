// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Pending requests: their limit, their cookies, and what becomes of those that nobody answers. */
#include "connect.h"

#define STORM		1000
#define STORM_EVD	16
/* KiB. A cm_id kept for each refused request would take several times this. */
#define STORM_RESIDUE	1024

static void expect_overflow(const struct node *node)
{
	DAT_EVENT event = EXPECT_EVENT(node->async_evd, DAT_ASYNC_ERROR_EVD_OVERFLOW);

	EXPECT_EQ(event.event_data.asynch_error_event_data.dat_handle, node->cr_evd);
}

static DAT_CONN_QUAL listen_with_short_evd(struct pair *pair)
{
	DAT_CONN_QUAL qualifier;

	pair_open(pair, NULL);
	pair->server.cr_evd = make_evd(&pair->server, STORM_EVD, DAT_EVD_CR_FLAG);
	pair->psp = listen_any(&pair->server, &qualifier);
	return qualifier;
}

/* The EVD is drained, so it is the slots that run out. */
TEST_LIMIT(backlog_full, 60)
{
	struct pair pair;
	DAT_CONN_QUAL qualifier = listen_with_short_evd(&pair);
	DAT_EVD_HANDLE ignored = make_evd(&pair.client, BACKLOG, DAT_EVD_CONNECTION_FLAG);
	struct node filler = pair.client;
	DAT_CR_HANDLE request;

	filler.conn_evd = ignored;
	for (int i = 0; i < BACKLOG; i++) {
		start_connect(make_small_ep(&filler), pair.server.address, qualifier);
		request = next_request(&pair.server);
	}
	EXPECT(is_empty(pair.server.async_evd));
	start_connect(pair.client_ep, pair.server.address, qualifier);
	EXPECT_OUTCOME(pair.client.conn_evd, pair.client_ep, NON_PEER_REJECTED);
	expect_overflow(&pair.server);

	EXPECT_OK(dat_cr_reject(request, 0, NULL));
	pair_reset(&pair);
	pair_accept(&pair, pair_request(&pair, qualifier));
}

/* KiB in live objects of the kernel's general caches, where cm_ids and the module's own are. */
static long kmalloc_use(void)
{
	FILE *slabs = fopen("/proc/slabinfo", "re");
	long total = 0, active, size;
	char line[256];

	EXPECT(slabs);
	while (fgets(line, sizeof(line), slabs))
		if (sscanf(line, "kmalloc-%*s %ld %*d %ld", &active, &size) == 2)
			total += active * size;
	fclose(slabs);
	return total / KIB;
}

/* Takes an initiator's outcome. Its context says whether it has had one before. */
static DAT_EVENT_NUMBER take_outcome(DAT_EVD_HANDLE evd)
{
	DAT_EVENT event = NEXT_EVENT(evd);
	DAT_EP_HANDLE ep = event.event_data.connect_event_data.ep_handle;
	DAT_CONTEXT seen;

	EXPECT_OK(dat_get_consumer_context(ep, &seen));
	EXPECT(!seen.as_64);
	EXPECT_OK(dat_set_consumer_context(ep, cookie(true)));
	return event.event_number;
}

/* An IB request that was sent again while its answer was on the way arrives as a new one. */
static unsigned int reject_all(const struct node *node)
{
	unsigned int count = 0;
	DAT_EVENT event;
	DAT_COUNT more;

	for (; dat_evd_wait(node->cr_evd, SECOND / 2, 1, &event, &more) == DAT_SUCCESS; count++)
		EXPECT_OK(dat_cr_reject(event.event_data.cr_arrival_event_data.cr_handle, 0, NULL));
	return count;
}

TEST_LIMIT(backlog_storm, 120)
{
	static DAT_EP_HANDLE eps[STORM];
	unsigned int refused = 0, expired = 0;
	/* On the debug kernel the storm can outlast the requests that are kept waiting. */
	FILE *ageing = change_parameter("request_timeout", 120 * slowdown());
	struct pair pair;
	DAT_CONN_QUAL qualifier = listen_with_short_evd(&pair);
	long before = kmalloc_use();
	struct node crowd;

	node_open(&crowd);
	for (int i = 0; i < STORM; i++) {
		eps[i] = make_small_ep(&crowd);
		EXPECT_OK(dat_set_consumer_context(eps[i], cookie(false)));
	}
	for (int i = 0; i < STORM; i++)
		EXPECT_OK(connect_with(eps[i], pair.server.address, qualifier,
				       DAT_TIMEOUT_INFINITE, 0, NULL));

	/* On a slow machine siw's own 10 s may run out for requests that are kept waiting. */
	while (refused < STORM - STORM_EVD && refused + expired < STORM) {
		DAT_EVENT_NUMBER number = take_outcome(crowd.conn_evd);

		if (IWARP && number == UNREACHABLE) {
			expired++;
		} else {
			EXPECT_EQ(number, NON_PEER_REJECTED);
			refused++;
		}
	}
	expect_overflow(&pair.server);
	EXPECT_SOON(count_ids(qualifier) == 1 + STORM_EVD);
	EXPECT_GE(reject_all(&pair.server), STORM_EVD);
	for (int i = refused + expired; i < STORM; i++) {
		DAT_EVENT_NUMBER number = take_outcome(crowd.conn_evd);

		EXPECT(number == PEER_REJECTED || (IWARP && number == UNREACHABLE));
	}
	EXPECT_NO_EVENT(crowd.conn_evd);

	pair_accept(&pair, pair_request(&pair, qualifier));
	node_close(&crowd);
	undo(ageing);
	/* KASAN holds on to freed objects. */
	if (strcmp(env_string("KERNEL"), "debug"))
		EXPECT_SOON(kmalloc_use() - before < STORM_RESIDUE);
}

TEST(backlog_stale_handle)
{
	struct pair pair;
	DAT_CONN_QUAL qualifier = pair_listen(&pair);
	DAT_CR_HANDLE request, stale = pair_request(&pair, qualifier);
	DAT_CR_PARAM param;

	EXPECT_OK(dat_cr_reject(stale, 0, NULL));
	EXPECT_OUTCOME(pair.client.conn_evd, pair.client_ep, PEER_REJECTED);
	pair_reset(&pair);
	request = pair_request(&pair, qualifier);
	EXPECT_RET(dat_cr_query(stale, DAT_CR_FIELD_ALL, &param), DAT_INVALID_HANDLE);
	EXPECT_RET(dat_cr_accept(stale, pair.server_ep, 0, NULL), DAT_INVALID_HANDLE);
	EXPECT_RET(dat_cr_reject(stale, 0, NULL), DAT_INVALID_HANDLE);
	EXPECT_RET(dat_cr_handoff(stale, qualifier), DAT_INVALID_HANDLE);
	pair_accept(&pair, request);
}

TEST(backlog_outlives_its_sp)
{
	struct pair pair, queued;
	DAT_CONN_QUAL qualifier = pair_listen(&pair);
	DAT_CR_HANDLE request = pair_request(&pair, qualifier);

	/* The second request's event is still in the EVD when the SP goes. */
	queued = pair;
	queued.client_ep = make_ep(&pair.client, NULL);
	queued.server_ep = make_ep(&pair.server, NULL);
	start_connect(queued.client_ep, pair.server.address, qualifier);
	EXPECT_SOON(count_ids(qualifier) == 3);
	EXPECT_OK(dat_psp_free(pair.psp));
	pair_accept(&pair, request);
	pair_accept(&queued, next_request(&pair.server));
}

/* The EP is left as by any failed attempt, and serves again. */
static void accept_in_vain(struct pair *pair, DAT_CONN_QUAL qualifier, DAT_CR_HANDLE request)
{
	EXPECT(same_host(query_request(request).remote_ia_address_ptr, pair->client.address));
	EXPECT_OK(post_recv(pair->server_ep, local_segment(&pair->server.buffer, 0, 8), 1));
	EXPECT_OK(dat_cr_accept(request, pair->server_ep, 0, NULL));
	EXPECT_OUTCOME(pair->server.conn_evd, pair->server_ep, ACCEPT_FAILED);
	EXPECT_DTO_STATUS(pair->server.recv_evd, 1, DAT_DTO_ERR_FLUSHED);
	EXPECT_NO_EVENT(pair->server.conn_evd);
	pair_reset(pair);
	pair_accept(pair, pair_request(pair, qualifier));
}

TEST(backlog_initiator_leaves)
{
	DAT_CONN_QUAL qualifier;
	DAT_CR_HANDLE request;
	struct pair pair;

	if (IWARP)
		SKIP("iWARP does not tell a listener that an initiator has left");
	qualifier = pair_listen(&pair);
	request = pair_request(&pair, qualifier);
	EXPECT_EQ(count_ids(qualifier), 2);
	EXPECT_OK(dat_ep_disconnect(pair.client_ep, ABRUPT));
	EXPECT_OUTCOME(pair.client.conn_evd, pair.client_ep, DISCONNECTED);
	EXPECT_SOON(count_ids(qualifier) == 1);
	accept_in_vain(&pair, qualifier, request);
}

TEST(backlog_accept_after_a_time_out)
{
	struct pair pair;
	DAT_CONN_QUAL qualifier = pair_listen(&pair);
	DAT_CR_HANDLE request;

	EXPECT_OK(connect_with(pair.client_ep, pair.server.address, qualifier,
			       500 * MS * slowdown(), 0, NULL));
	request = next_request(&pair.server);
	EXPECT_OUTCOME(pair.client.conn_evd, pair.client_ep, TIMED_OUT);
	EXPECT_OK(dat_cr_accept(request, pair.server_ep, 0, NULL));
	expect_failed_accept(pair.server.conn_evd, pair.server_ep);
	EXPECT_NO_EVENT(pair.client.conn_evd);
	EXPECT_SOON(count_ids(qualifier) == 1);
}

TEST(backlog_request_ages_out)
{
	FILE *timeout = change_parameter("request_timeout", 1);
	struct pair pair;
	DAT_CONN_QUAL qualifier = pair_listen(&pair);
	uint64_t start = now_us();
	DAT_CR_HANDLE request = pair_request(&pair, qualifier);

	EXPECT_OUTCOME(pair.client.conn_evd, pair.client_ep, NON_PEER_REJECTED);
	EXPECT_GE(now_us() - start, SECOND);
	undo(timeout);
	EXPECT_SOON(count_ids(qualifier) == 1);
	accept_in_vain(&pair, qualifier, request);
}
