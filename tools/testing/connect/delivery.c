// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* A graceful disconnect while both sides are sending: whatever reported success has arrived. */
#include <pthread.h>

#include "connect.h"

#define MESSAGES	32
#define MESSAGE_SIZE	(64 * KIB)
#define CREDIT_SIZE	8

/* The sender keeps a few messages outstanding. The other side answers each with a credit. */
struct end {
	struct node *node;
	DAT_EP_HANDLE ep;
	DAT_EVD_HANDLE evd;
	struct region source, sink;
	size_t size;
	/* It disconnects once it has had this many completions. */
	unsigned int limit;
	unsigned int posted, succeeded, received;
};

static void open_end(struct end *end, struct node *node, size_t size, unsigned int limit)
{
	*end = (struct end){ node, .size = size, .limit = limit };
	end->evd = make_evd(node, 4 * MESSAGES, DAT_EVD_CONNECTION_FLAG | DAT_EVD_DTO_FLAG);
	node->conn_evd = end->evd;
	end->ep = make_ep_on(node, end->evd);
	end->source = make_region(node, NULL, MESSAGE_SIZE, DAT_MEM_PRIV_ALL_FLAG);
	end->sink = make_region(node, NULL, MESSAGES * MESSAGE_SIZE, DAT_MEM_PRIV_ALL_FLAG);
	fill_pattern(end->source.data, MESSAGE_SIZE, 1);
	for (int i = 0; i < MESSAGES; i++)
		EXPECT_OK(post_recv(end->ep, local_segment(&end->sink, i * MESSAGE_SIZE,
							   MESSAGE_SIZE), i));
}

static void send_next(struct end *end)
{
	if (end->posted < MESSAGES && end->limit)
		EXPECT_OK(post_send(end->ep, local_segment(&end->source, 0, end->size),
				    end->posted++));
}

static void *run_end(void *arg)
{
	struct end *end = arg;
	bool sender = end->size == MESSAGE_SIZE;
	DAT_EVENT event;

	for (int i = 0; sender && i < MESSAGES / 4; i++)
		send_next(end);
	while ((event = NEXT_EVENT(end->evd)).event_number == DAT_DTO_COMPLETION_EVENT) {
		DAT_DTO_COMPLETION_EVENT_DATA *dto = &event.event_data.dto_completion_event_data;
		bool receive = dto->operation == DAT_DTO_RECEIVE;

		if (dto->status != DAT_DTO_SUCCESS)
			continue;
		if (receive)
			EXPECT_PATTERN(end->sink.data + end->received++ * MESSAGE_SIZE,
				       dto->transfered_length, 1);
		end->succeeded += !receive;
		if (receive == sender)
			continue;
		send_next(end);
		if (end->limit && !--end->limit)
			EXPECT_OK(dat_ep_disconnect(end->ep, GRACEFUL));
	}
	EXPECT_EQ(event.event_number, DISCONNECTED);
	return NULL;
}

static void stream(unsigned int sender_limit, unsigned int receiver_limit)
{
	struct node client, server;
	struct end sender, receiver;
	pthread_t thread;

	node_open(&client);
	node_open(&server);
	open_end(&sender, &client, MESSAGE_SIZE, sender_limit);
	open_end(&receiver, &server, CREDIT_SIZE, receiver_limit);
	connect_eps(&client, sender.ep, &server, receiver.ep);
	EXPECT_EQ(pthread_create(&thread, NULL, run_end, &receiver), 0);
	run_end(&sender);
	pthread_join(thread, NULL);
	EXPECT_GE(receiver.received, sender.succeeded);
	EXPECT_GE(sender.received, receiver.succeeded);
	EXPECT_GE(sender.succeeded, MIN(sender_limit, MESSAGES / 4));
	node_close(&client);
	node_close(&server);
}

static void stream_both_ways(unsigned int rounds)
{
	for (unsigned int round = 1; round <= rounds; round++) {
		test_context("round %u, ended by the sender", round);
		stream(MESSAGES, ~0U);
		test_context("round %u, ended by the receiver", round);
		stream(~0U, MESSAGES / 4);
	}
}

TEST_LIMIT(graceful_delivers_every_send, 120)
{
	stream_both_ways(env_number("ROUNDS", 3));
}

TEST_LIMIT(graceful_delivers_every_send_on_a_slow_link, 120)
{
	FILE *slow;

	if (!IWARP)
		SKIP("rxe's packets to its own host pass no queue");
	slow = change("tc qdisc add dev lo root netem rate 50mbit", "tc qdisc del dev lo root");
	stream_both_ways(env_number("ROUNDS", 2));
	undo(slow);
}
