// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* A message that is sent the moment its sender is established, which siw alone would lose. */
#include <pthread.h>

#include "connect.h"

#define ROUNDS	200
#define MESSAGE	64

struct side {
	struct node *node;
	DAT_EP_HANDLE ep;
	bool sends;
	uint64_t seed;
};

static void *start_side(void *arg)
{
	struct side *side = arg;
	struct node *node = side->node;

	EXPECT_OUTCOME(node->conn_evd, side->ep, ESTABLISHED);
	if (side->sends) {
		EXPECT_OK(post_send(side->ep, local_segment(&node->buffer, 0, MESSAGE), 1));
		EXPECT_DTO(node->request_evd, 1);
	} else {
		EXPECT_DTO(node->recv_evd, 2);
		EXPECT_PATTERN(node->buffer.data, MESSAGE, side->seed);
	}
	return NULL;
}

static void prepare_side(struct side *side)
{
	struct region *buffer = &side->node->buffer;

	if (side->sends)
		fill_pattern(buffer->data, MESSAGE, side->seed);
	else
		EXPECT_OK(post_recv(side->ep, local_segment(buffer, 0, MESSAGE), 2));
}

static void send_at_once(bool by_acceptor)
{
	struct pair pair;
	DAT_CONN_QUAL qualifier = pair_listen(&pair);

	for (unsigned int round = 0; round < scaled(ROUNDS); round++) {
		struct side client = { &pair.client, pair.client_ep, !by_acceptor, round };
		struct side server = { &pair.server, pair.server_ep, by_acceptor, round };
		pthread_t thread;

		test_context("round %u", round);
		prepare_side(&client);
		prepare_side(&server);
		EXPECT_EQ(pthread_create(&thread, NULL, start_side, &client), 0);
		EXPECT_OK(dat_cr_accept(pair_request(&pair, qualifier), pair.server_ep, 0, NULL));
		start_side(&server);
		pthread_join(thread, NULL);

		EXPECT_OK(dat_ep_disconnect(pair.client_ep, ABRUPT));
		EXPECT_OUTCOME(pair.client.conn_evd, pair.client_ep, DISCONNECTED);
		EXPECT_OUTCOME(pair.server.conn_evd, pair.server_ep, DISCONNECTED);
		pair_reset(&pair);
	}
}

TEST_LIMIT(first_message_from_the_acceptor, 90)
{
	send_at_once(true);
}

TEST_LIMIT(first_message_from_the_initiator, 90)
{
	send_at_once(false);
}
