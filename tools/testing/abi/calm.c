// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The ring's word that spares a process the polls that would find nothing. */
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>

#include "abi.h"

#define MESSAGES	3000

static struct raw_pair pair;

static bool is_calm(const struct raw_evd *evd)
{
	return __atomic_load_n(&evd->ring->calm, __ATOMIC_ACQUIRE);
}

/* Polls as the ABI says, and so never finds a completion that the word hides. */
static struct daplt_event poll_for_event(const struct raw_evd *evd)
{
	uint64_t deadline = now_us() + patience_us();
	struct daplt_event event;

	while (!raw_take(evd, &event)) {
		EXPECT_LT(now_us(), deadline);
		if (is_calm(evd))
			sched_yield();
		else
			EXPECT_SYS(raw_wait(evd, 0, 0));
	}
	EXPECT_EQ(event.status, DAPLT_STATUS_SUCCESS);
	return event;
}

static void post(const struct raw_node *node, enum daplt_op op)
{
	EXPECT_SYS(raw_post(node, op, raw_segment(&node->buffer, 0, 8)));
}

/* A sweep puts any completion in the ring in the end, so this has to catch the word before. */
TEST(calm_ends_with_a_completion)
{
	const struct raw_evd *evd = &pair.server.transfers;
	bool seen = false;

	if (is_old_rxe())
		SKIP("the word is never set on this device");
	raw_pair_open(&pair);
	raw_pair_connect(&pair);
	for (uint64_t deadline = now_us() + patience_us(); !seen;) {
		uint32_t tail = evd->ring->tail;

		EXPECT_LT(now_us(), deadline);
		post(&pair.server, DAPLT_OP_RECV);
		EXPECT_SOON(!raw_wait(evd, 0, 0) && is_calm(evd));
		post(&pair.client, DAPLT_OP_SEND);
		while (!seen && __atomic_load_n(&evd->ring->tail, __ATOMIC_ACQUIRE) == tail) {
			EXPECT_LT(now_us(), deadline);
			seen = !is_calm(evd);
			sched_yield();
		}
		EXPECT_EQ(poll_for_event(evd).op, DAPLT_OP_RECV);
		EXPECT_RAW_DONE(&pair.client.transfers);
	}
}

/* The client has the first word, and each end has a receive posted whenever the other sends. */
static void *converse(void *arg)
{
	const struct raw_node *node = arg;

	for (size_t i = 0; i < scaled(MESSAGES); i++) {
		if (node == &pair.client)
			post(node, DAPLT_OP_SEND);
		while (poll_for_event(&node->transfers).op != DAPLT_OP_RECV)
			;
		post(node, DAPLT_OP_RECV);
		if (node == &pair.server)
			post(node, DAPLT_OP_SEND);
	}
	return NULL;
}

TEST_LIMIT(calm_hides_no_completion, 90)
{
	pthread_t thread;

	raw_pair_open(&pair);
	raw_pair_connect(&pair);
	post(&pair.client, DAPLT_OP_RECV);
	post(&pair.server, DAPLT_OP_RECV);
	EXPECT_EQ(pthread_create(&thread, NULL, converse, &pair.server), 0);
	converse(&pair.client);
	EXPECT_EQ(pthread_join(thread, NULL), 0);
}

TEST(calm_follows_a_resized_ring)
{
	struct raw_evd *evd = &pair.server.transfers;
	struct daplt_evd_resize resize;

	raw_pair_open(&pair);
	raw_pair_connect(&pair);
	resize = ARGS(evd_resize, .evd = evd->handle, .length = 1000);
	EXPECT_SYS(ioctl(evd->fd, DAPLT_EVD_RESIZE, &resize));
	EXPECT_SYS(munmap(evd->ring, evd->layout.length));
	evd->layout = resize.out_ring;
	EXPECT_SYS(raw_map_ring(evd));
	EXPECT_SYS(raw_wait(evd, 0, 0));
	EXPECT_EQ(is_calm(evd), !is_old_rxe());
	post(&pair.server, DAPLT_OP_RECV);
	post(&pair.client, DAPLT_OP_SEND);
	EXPECT_EQ(poll_for_event(evd).op, DAPLT_OP_RECV);
}

/* An unsolicited receive calls no handler, and no sweep follows it. */
TEST(calm_is_never_shown_with_solicited_receives)
{
	const struct raw_evd *evd = &pair.server.transfers;
	struct daplt_ep_attr attr;

	raw_pair_open(&pair);
	if (!(raw_query_ia(evd->fd).out_attr.caps & DAPLT_CAP_SOLICITED))
		SKIP("the device notifies of every receive");
	EXPECT_SYS(raw_wait(evd, 0, 0));
	EXPECT_EQ(is_calm(evd), !is_old_rxe());
	attr = raw_ep_attr(&pair.server);
	attr.flags = DAPLT_EP_SOLICITED_ONLY;
	pair.server.ep = raw_make_ep(&pair.server, &attr);
	EXPECT(!is_calm(evd));
	raw_pair_connect(&pair);
	post(&pair.server, DAPLT_OP_RECV);
	post(&pair.client, DAPLT_OP_SEND);
	EXPECT_EQ(poll_for_event(evd).op, DAPLT_OP_RECV);
	EXPECT(!is_calm(evd));
}
