// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Connections between two guests: over each kind of address, and over a link that loses packets. */
#include <pthread.h>

#include "admin.h"
#include "responder.h"

#define LOSSY_ROUNDS	200
#define LOSSY_THREADS	40
#define SLICE		(16 * KIB)
#define REFUSALS	"/sys/class/infiniband/$RDMA_DEV/ports/1/hw_counters/send_err"

/* Writes to the window at @offset, reads it back, and has a message echoed. */
static void transfer(const struct node *node, DAT_EP_HANDLE ep, DAT_RMR_TRIPLET window,
		     size_t offset)
{
	uint64_t seed = random_u64();

	window.virtual_address += offset;
	window.segment_length = SLICE;
	fill_pattern(node->buffer.data + SLICE, SLICE, seed);
	EXPECT_OK(post_write(ep, local_segment(&node->buffer, SLICE, SLICE), window, 1));
	EXPECT_OK(post_read(ep, local_segment(&node->buffer, 2 * SLICE, SLICE), window, 2));
	EXPECT_DTO(node->request_evd, 1);
	EXPECT_DTO(node->request_evd, 2);
	EXPECT_PATTERN(node->buffer.data + 2 * SLICE, SLICE, seed);
	responder_echo(node, ep);
}

static void converse(const char *ia_name, const char *peer_address)
{
	struct responder responder;
	struct node node;
	DAT_EP_HANDLE ep;

	responder_start(&responder, ia_name, peer_address);
	await_ia(ia_name);
	node_open_named(&node, ia_name);
	ep = make_ep(&node, NULL);

	start_connect(ep, &responder.address.any, responder.qualifier + 1);
	EXPECT_OUTCOME(node.conn_evd, ep, NON_PEER_REJECTED);
	EXPECT_OK(dat_ep_reset(ep));
	responder_rejects(&responder, &node, ep, (struct order){ ORDER_REJECT });
	EXPECT_OK(dat_ep_reset(ep));

	transfer(&node, ep, responder_connect(&responder, &node, ep), 0);
	EXPECT(same_host(query_ep(ep).remote_ia_address_ptr, &responder.address.any));
	EXPECT(same_host(query_ep(ep).local_ia_address_ptr, node.address));
	EXPECT_OK(dat_ep_disconnect(ep, GRACEFUL));
	EXPECT_OUTCOME(node.conn_evd, ep, DISCONNECTED);
	responder_finish(&responder, 1);
	node_close(&node);
}

/* rxe holds back a read that has many requests before it, and whatever follows that. */
TEST(network_fills_a_queue_with_reads)
{
	struct responder responder;
	DAT_RMR_TRIPLET window;
	struct region memory;
	struct node node;
	DAT_EP_HANDLE ep;

	open_hosts(&responder, &node);
	memory = make_region(&node, NULL, EP_DEPTH * KIB, DAT_MEM_PRIV_ALL_FLAG);
	ep = make_ep(&node, NULL);
	window = responder_connect(&responder, &node, ep);
	window.segment_length = KIB;
	fill_pattern(node.buffer.data, KIB, 1);
	EXPECT_OK(post_write(ep, local_segment(&node.buffer, 0, KIB), window, 1));
	EXPECT_DTO(node.request_evd, 1);

	/* Nothing is answered, so the queue does fill; and then nobody polls. */
	run_shell("peerctl pause");
	for (int i = 0; i < EP_DEPTH; i++)
		EXPECT_OK(post_read(ep, local_segment(&memory, i * KIB, KIB), window, i));
	run_shell("peerctl resume");
	EXPECT_SOON(!memcmp(memory.data + (EP_DEPTH - 1) * KIB, node.buffer.data, KIB));
	for (int i = 0; i < EP_DEPTH; i++) {
		EXPECT_DTO(node.request_evd, i);
		EXPECT_PATTERN(memory.data + i * KIB, KIB, 1);
	}
	responder_echo(&node, ep);
	EXPECT_OK(dat_ep_disconnect(ep, GRACEFUL));
	EXPECT_OUTCOME(node.conn_evd, ep, DISCONNECTED);
	responder_finish(&responder, 1);
}

/*
 * A full transmit queue refuses the response. The read may fail, but must not lie.
 * No other case's CM message may be due, since rxe would fail ib_core's own QP over it.
 */
TEST(network_refuses_a_read_response)
{
	DAT_DTO_COMPLETION_STATUS status;
	struct responder responder;
	DAT_RMR_TRIPLET window;
	struct node node;
	DAT_EP_HANDLE ep;
	FILE *full;

	if (IWARP)
		SKIP("TCP repeats what is refused");
	open_hosts(&responder, &node);
	ep = make_ep(&node, NULL);
	window = responder_connect(&responder, &node, ep);
	window.segment_length = 8;
	fill_pattern(node.buffer.data, 8, 1);
	EXPECT_OK(post_write(ep, local_segment(&node.buffer, 0, 8), window, 1));
	EXPECT_DTO(node.request_evd, 1);

	run_shell(ADMIN_ANNOUNCE_LOST_READ "; peer 'cat %s >/tmp/refusals'", REFUSALS);
	full = change("peer tc qdisc add dev $NETDEV root pfifo limit 0",
		      "peer tc qdisc del dev $NETDEV root");
	EXPECT_OK(post_read(ep, local_segment(&node.buffer, 8, 8), window, 2));
	run_shell("peer 'while grep -qxf /tmp/refusals %s; do sleep 0.1; done'", REFUSALS);
	undo(full);
	status = NEXT_EVENT(node.request_evd).event_data.dto_completion_event_data.status;
	if (status == DAT_DTO_SUCCESS)
		EXPECT_PATTERN(node.buffer.data + 8, 8, 1);
	else
		EXPECT_OUTCOME(node.conn_evd, ep, BROKEN);
	EXPECT_OK(dat_ep_free(ep));
	responder_finish(&responder, 1);
	KNOWN_FAILURE(status == DAT_DTO_SUCCESS, "rxe does not repeat a refused response properly");
}

TEST(network_ipv4)
{
	need_peer();
	converse(env_string("IA"), env_string("PEER_ADDRESS"));
}

TEST(network_ipv6)
{
	need_peer();
	converse(IPV6_IA, env_string("PEER_ADDRESS6"));
}

/* Changes both guests, with the same shell text. */
static FILE *change_both(const char *action, const char *reverse)
{
	EXPECT_SYS(setenv("BOTH_ACTION", action, 1));
	EXPECT_SYS(setenv("BOTH_REVERSE", reverse, 1));
	return change("peer \"$BOTH_ACTION\" & sh -c \"$BOTH_ACTION\" && wait $!",
		      "peer \"$BOTH_REVERSE\" & sh -c \"$BOTH_REVERSE\" && wait $!");
}

/* A RoCE device serves the VLANs of its interface. siw needs a device for each. */
TEST(network_vlan)
{
	FILE *vlan;

	need_peer();
	vlan = change_both("set -e; modprobe 8021q; n=${ADDRESS##*.}\n"
			   "ip link add link $NETDEV name " VLAN_NETDEV
			   " address 02:00:00:00:07:0$n up type vlan id 7\n"
			   "ip address add 203.0.113.$n/24 dev " VLAN_NETDEV "\n"
			   "[ $TRANSPORT = rxe ] ||\n"
			   "rdma link add siw7 type siw netdev " VLAN_NETDEV,
			   "ip link del " VLAN_NETDEV);
	converse(VLAN_IA, "203.0.113.2");
	undo(vlan);
}

/* If the write arrived first, rxe would take the repeated read for an empty one, and warn. */
TEST(network_repeats_a_read_before_an_empty_write)
{
	struct responder responder;
	DAT_RMR_TRIPLET window;
	struct node node;
	DAT_EP_HANDLE ep;
	FILE *loss;

	open_hosts(&responder, &node);
	ep = make_ep(&node, NULL);
	window = responder_connect(&responder, &node, ep);
	window.segment_length = 8;
	loss = change("peer tc qdisc add dev $NETDEV root netem loss 100%",
		      "peer tc qdisc del dev $NETDEV root");
	EXPECT_OK(post_read(ep, local_segment(&node.buffer, 0, 8), window, 1));
	EXPECT_OK(post_write(ep, local_segment(&node.buffer, 0, 0), window, 2));
	usleep(quiet_us());
	undo(loss);
	EXPECT_DTO(node.request_evd, 1);
	EXPECT_DTO(node.request_evd, 2);
	responder_echo(&node, ep);
}

struct lossy {
	struct responder *responder;
	unsigned int number;
	pthread_t thread;
};

static void *lossy_rounds(void *arg)
{
	struct lossy *lossy = arg;
	DAT_RMR_TRIPLET window;
	struct node node;
	DAT_EP_HANDLE ep;

	node_open(&node);
	ep = make_ep(&node, NULL);
	for (int round = 0; round < LOSSY_ROUNDS / LOSSY_THREADS; round++) {
		test_context("thread %u, round %d", lossy->number, round);
		window = responder_connect(lossy->responder, &node, ep);
		transfer(&node, ep, window, lossy->number * SLICE);
		EXPECT_OK(dat_ep_disconnect(ep, round & 1 ? GRACEFUL : ABRUPT));
		EXPECT_OUTCOME(node.conn_evd, ep, DISCONNECTED);
		EXPECT_OK(dat_ep_reset(ep));
	}
	EXPECT_NO_EVENT(node.conn_evd);
	node_close(&node);
	return NULL;
}

/* The rounds overlap, because each lost handshake packet costs seconds. */
TEST_LIMIT(network_loses_packets, 240)
{
	struct lossy threads[LOSSY_THREADS];
	struct responder responder;
	FILE *loss;

	need_peer();
	/* Several losses in a row are more than the usual patience allows for. */
	EXPECT_SYS(setenv("SLOWDOWN", "10", 1));
	responder_start(&responder, env_string("IA"), env_string("PEER_ADDRESS"));
	loss = change_both("tc qdisc add dev $NETDEV root netem loss 2% limit 10000",
			   "tc qdisc del dev $NETDEV root");
	for (int i = 0; i < LOSSY_THREADS; i++) {
		threads[i] = (struct lossy){ &responder, i };
		EXPECT_EQ(pthread_create(&threads[i].thread, NULL, lossy_rounds, &threads[i]), 0);
	}
	for (int i = 0; i < LOSSY_THREADS; i++)
		pthread_join(threads[i].thread, NULL);
	responder_finish(&responder, LOSSY_ROUNDS);
	run_shell("tc -s qdisc show dev $NETDEV | grep -o 'dropped [1-9][0-9]*'");
	undo(loss);
}
