// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The module keeps a process's time-outs and its backlog without running it. */
#include <signal.h>

#include "safety.h"

#define TIMEOUT_US	(SECOND_US / 2 * slowdown())
#define AGE_S		(slowdown() > 1 ? 3 : 1)
#define BACKLOG		2

static uint64_t read_counter(pid_t process, enum daplt_counter counter)
{
	struct daplt_list_ias listed = ARGS(list_ias);
	int fd = EXPECT_SYS(raw_open_device());

	for (; listed.out_pid != process; listed.after = listed.out_id)
		EXPECT_SYS(ioctl(fd, DAPLT_LIST_IAS, &listed));
	close(fd);
	return listed.out_counters[counter];
}

static void connect_and_stop(void *qualifier)
{
	struct node node;
	DAT_EP_HANDLE ep;

	node_open(&node);
	ep = make_ep(&node, NULL);
	EXPECT_OK(post_recv(ep, local_segment(&node.buffer, 0, 8), 1));
	EXPECT_OK(dat_ep_connect(ep, node.address, *(DAT_CONN_QUAL *)qualifier, TIMEOUT_US, 0, NULL,
				 DAT_QOS_BEST_EFFORT, DAT_CONNECT_DEFAULT_FLAG));
	raise(SIGSTOP);
	EXPECT_EVENT(node.conn_evd, DAT_CONNECTION_EVENT_TIMED_OUT);
	EXPECT_DTO_STATUS(node.recv_evd, 1, DAT_DTO_ERR_FLUSHED);
	EXPECT_NO_EVENT(node.conn_evd);
}

TEST(stopped_initiator_times_out)
{
	DAT_CONN_QUAL qualifier;
	DAT_CR_HANDLE request;
	struct node node;
	DAT_EVENT event;
	pid_t child;

	become_nobody();
	node_open(&node);
	listen_any(&node, &qualifier);
	child = spawn(connect_and_stop, &qualifier);
	await_stop(child);
	request = next_request(&node);
	EXPECT_SOON(read_counter(child, DAPLT_COUNT_TIMEOUTS) == 1);

	/* An iWARP connect cannot be taken back, so there the listener learns only by its reply. */
	EXPECT_OK(dat_cr_accept(request, make_ep(&node, NULL), 0, NULL));
	event = NEXT_EVENT(node.conn_evd);
	if (transport_is("siw") && event.event_number == DAT_CONNECTION_EVENT_ESTABLISHED)
		expect_connection_end(&node);
	else
		EXPECT_EQ(event.event_number, DAT_CONNECTION_EVENT_ACCEPT_COMPLETION_ERROR);
	EXPECT_SYS(kill(child, SIGCONT));
	join(child);
}

static void listen_and_stop(void *qualifier)
{
	struct node node;

	node_open(&node);
	node.cr_evd = make_evd(&node, BACKLOG, DAT_EVD_CR_FLAG);
	listen_any(&node, qualifier);
	raise(SIGSTOP);
	for (int i = 0; i < BACKLOG; i++) {
		EXPECT_OK(dat_cr_accept(next_request(&node), make_ep(&node, NULL), 0, NULL));
		EXPECT_EVENT(node.conn_evd, DAT_CONNECTION_EVENT_ACCEPT_COMPLETION_ERROR);
	}
	EXPECT_EVENT(node.async_evd, DAT_ASYNC_ERROR_EVD_OVERFLOW);
	EXPECT_NO_EVENT(node.cr_evd);
}

TEST(stopped_listener_refuses_and_ages_requests)
{
	DAT_CONN_QUAL *qualifier = map_shared(sizeof(*qualifier));
	uint64_t usual, start;
	struct node node;
	pid_t child;

	admin_start();
	become_nobody();
	usual = admin_set(PARAMETERS "request_timeout", AGE_S);
	child = spawn(listen_and_stop, qualifier);
	await_stop(child);
	node_open(&node);
	start = now_us();
	for (int i = 0; i < BACKLOG + 1; i++)
		start_connect(make_ep(&node, NULL), node.address, *qualifier);
	for (int i = 0; i < BACKLOG + 1; i++)
		EXPECT_EVENT(node.conn_evd, DAT_CONNECTION_EVENT_NON_PEER_REJECTED);
	EXPECT_GE(now_us() - start, AGE_S * SECOND_US);
	EXPECT_EQ(read_counter(child, DAPLT_COUNT_OVERFLOWS), 1);
	EXPECT_EQ(read_counter(child, DAPLT_COUNT_ABANDONED), BACKLOG);
	admin_set(PARAMETERS "request_timeout", usual);
	EXPECT_SYS(kill(child, SIGCONT));
	join(child);
}
