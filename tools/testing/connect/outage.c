// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* A second guest that is late, briefly gone or slow, but not dead. silence.c has the dead. */
#include "responder.h"

/* Longer than one of rdma_cm's tries at an address, and than ARP's three. */
#define OUTAGE		(5 * SECOND)
#define MAX_SLOW	16

TEST_LIMIT(outage_of_a_neighbour, 60)
{
	struct order order = { ORDER_ACCEPT };
	DAT_EP_HANDLE idle, sent, resolving;
	struct responder responder;
	struct node node;
	FILE *cut;

	open_hosts(&responder, &node);
	idle = make_ep(&node, NULL);
	sent = make_ep(&node, NULL);
	resolving = make_ep(&node, NULL);
	responder_connect(&responder, &node, idle);

	cut = change("peerctl cut", "peerctl restore");
	responder_call(&responder, sent, 40 * SECOND, order);
	usleep(quiet_us());
	run_shell("ip neighbour flush dev $NETDEV nud all");
	responder_call(&responder, resolving, 40 * SECOND, order);
	usleep(OUTAGE);
	EXPECT(is_empty(node.conn_evd));
	undo(cut);

	/* A REQ is repeated only every few seconds. */
	EXPECT_SYS(setenv("PATIENCE", "30", 1));
	EXPECT_EVENT(node.conn_evd, ESTABLISHED);
	EXPECT_EVENT(node.conn_evd, ESTABLISHED);
	responder_echo(&node, idle);
	responder_echo(&node, sent);
	responder_echo(&node, resolving);
}

/* By default a write takes longer than peer_timeout, and the read behind it waits as long. */
TEST_LIMIT(outage_is_not_a_slow_link, 240)
{
	unsigned int count = env_number("CONNECTIONS", 1), writes = env_number("WRITES", 1);
	DAT_RMR_TRIPLET window;
	struct responder responder;
	DAT_EP_HANDLE eps[MAX_SLOW];
	struct region memory;
	FILE *timeout, *slow;
	struct node node;

	EXPECT_LE(count, MAX_SLOW);
	open_hosts(&responder, &node);
	timeout = change_parameter("peer_timeout", env_number("PEER_TIMEOUT", 4));
	memory = make_region(&node, NULL, WINDOW_SIZE, DAT_MEM_PRIV_ALL_FLAG);
	for (unsigned int i = 0; i < count; i++) {
		eps[i] = make_ep(&node, NULL);
		window = responder_connect(&responder, &node, eps[i]);
	}
	undo(timeout);
	slow = change("tc qdisc add dev $NETDEV root netem rate ${RATE:-1500kbit}",
		      "tc qdisc del dev $NETDEV root");
	EXPECT_SYS(setenv("PATIENCE", "200", 1));
	for (unsigned int i = 0; i < count; i++) {
		for (unsigned int j = 0; j < writes; j++)
			EXPECT_OK(post_write(eps[i], local_segment(&memory, 0, WINDOW_SIZE - 1),
					     window, 1));
		EXPECT_OK(post_read(eps[i], local_segment(&node.buffer, 0, 8), window, 1));
	}
	for (unsigned int i = 0; i < count * (writes + 1); i++)
		EXPECT_DTO(node.request_evd, 1);
	EXPECT(is_empty(node.conn_evd));
	undo(slow);
}
