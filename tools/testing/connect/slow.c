// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* A peer that is slow is not dead. silence.c has the peers that are. */
#include <signal.h>
#include <sys/wait.h>

#include "connect.h"

#define PEER_TIMEOUT	(2 * slowdown())
#define LENGTH		100

static void receive_after_a_stop(void *arg)
{
	DAT_CONN_QUAL *qualifier = arg;
	struct node node;
	DAT_EP_HANDLE ep;

	node_open(&node);
	ep = make_ep(&node, NULL);
	start_connect(ep, node.address, *qualifier);
	EXPECT_OUTCOME(node.conn_evd, ep, ESTABLISHED);
	raise(SIGSTOP);
	EXPECT_OK(post_recv(ep, local_segment(&node.buffer, 0, LENGTH), 1));
	EXPECT_DTO(node.recv_evd, 1);
	EXPECT_PATTERN(node.buffer.data, LENGTH, 1);
	EXPECT_OUTCOME(node.conn_evd, ep, DISCONNECTED);
}

TEST(slow_receiver_keeps_its_connection)
{
	DAT_CONN_QUAL qualifier;
	struct node node;
	DAT_EP_HANDLE ep;
	pid_t child;
	int status;

	if (IWARP)
		SKIP("an iWARP send does not wait for its receive");
	change_parameter("peer_timeout", PEER_TIMEOUT);
	node_open(&node);
	ep = make_ep(&node, NULL);
	listen_any(&node, &qualifier);
	child = spawn(receive_after_a_stop, &qualifier);
	EXPECT_OK(dat_cr_accept(next_request(&node), ep, 0, NULL));
	EXPECT_OUTCOME(node.conn_evd, ep, ESTABLISHED);
	EXPECT_SYS(waitpid(child, &status, WUNTRACED));
	EXPECT(WIFSTOPPED(status));

	fill_pattern(node.buffer.data, LENGTH, 1);
	EXPECT_OK(post_send(ep, local_segment(&node.buffer, 0, LENGTH), 1));
	sleep(2 * PEER_TIMEOUT + 1);
	EXPECT(is_empty(node.conn_evd));
	EXPECT(is_empty(node.request_evd));
	EXPECT_SYS(kill(child, SIGCONT));
	EXPECT_DTO(node.request_evd, 1);
	EXPECT_OK(dat_ep_disconnect(ep, GRACEFUL));
	join(child);
}
