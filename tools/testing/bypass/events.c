// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Polls that find nothing, and dequeues of events that are not completions. */
#include "steps.h"
#include "watch.h"

#define POLLS	1000

static struct node *const client = &pair.client, *const server = &pair.server;

/* Many polls, and for a while, in case a library asks the kernel only by count or by time. */
static void poll_all(const char *when)
{
	const DAT_EVD_HANDLE evds[] = {
		server->async_evd, server->cr_evd, server->conn_evd, server->recv_evd,
		server->request_evd, client->conn_evd, client->recv_evd, client->request_evd,
	};
	uint64_t end = now_us() + quiet_us();

	test_context("%s", when);
	for (unsigned int polls = 0; polls < POLLS || now_us() < end; polls++)
		for (size_t i = 0; i < ARRAY_SIZE(evds); i++)
			expect_empty(evds[i]);
}

static void run_empty(const struct model *model)
{
	struct work receive = { .operation = OP_RECEIVE };
	DAT_EVENT event;
	DAT_COUNT more;

	open_nodes(model);
	watch_thread();
	poll_all("with no EP");
	connect_nodes(DAT_HANDLE_NULL);
	poll_all("connected");
	add_local(&receive, &server->buffer, 0, KIB);
	post(pair.server_ep, &receive, 1);
	poll_all("with a receive outstanding");
	EXPECT_RET(dat_evd_wait(server->recv_evd, 1000, 1, &event, &more), DAT_TIMEOUT_EXPIRED);
	poll_all("after a wait");
}

ON_SOFT(empty)
ON_MLX5(empty)
ON_BNXT_RE(empty)

/*
 * Whoever first sees that a connection has started or ended must change its QP,
 * which is a system call on every device. A wait for two events does that, and
 * leaves the one event queued.
 */
static bool holds_one_event(DAT_EVD_HANDLE evd)
{
	DAT_EVENT event;
	DAT_COUNT queued;

	EXPECT_RET(dat_evd_wait(evd, 0, 2, &event, &queued), DAT_TIMEOUT_EXPIRED);
	return queued == 1;
}

static void expect_connection_event(DAT_EVD_HANDLE evd, DAT_EP_HANDLE ep, int number)
{
	EXPECT_EQ(dequeue(evd, number).event_data.connect_event_data.ep_handle, ep);
	expect_empty(evd);
}

static void run_connection(const struct model *model)
{
	DAT_CONN_QUAL qualifier;
	DAT_EVENT request;

	open_nodes(model);
	pair.client_ep = make_ep(client, NULL);
	pair.server_ep = make_ep(server, NULL);
	listen_any(server, &qualifier);
	watch_thread();

	start_connect(pair.client_ep, server->address, qualifier);
	request = dequeue(server->cr_evd, DAT_CONNECTION_REQUEST_EVENT);
	EXPECT_OK(dat_cr_accept(request.event_data.cr_arrival_event_data.cr_handle, pair.server_ep,
				0, NULL));
	EXPECT_SOON(holds_one_event(client->conn_evd));
	expect_connection_event(client->conn_evd, pair.client_ep, DAT_CONNECTION_EVENT_ESTABLISHED);
	expect_connection_event(server->conn_evd, pair.server_ep, DAT_CONNECTION_EVENT_ESTABLISHED);

	EXPECT_OK(dat_ep_disconnect(pair.client_ep, DAT_CLOSE_ABRUPT_FLAG));
	EXPECT_SOON(holds_one_event(client->conn_evd) && holds_one_event(server->conn_evd));
	expect_connection_event(client->conn_evd, pair.client_ep,
				DAT_CONNECTION_EVENT_DISCONNECTED);
	expect_connection_event(server->conn_evd, pair.server_ep,
				DAT_CONNECTION_EVENT_DISCONNECTED);
}

ON_SOFT(connection)
ON_MLX5(connection)
ON_BNXT_RE(connection)
