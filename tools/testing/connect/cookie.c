// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The module's check of request cookies. The provider would stop a stale one before it. */
#include "connect.h"
#include "raw_verbs.h"

static void expect_stale(const struct raw_node *server, uint64_t stale, uint32_t port)
{
	int fd = server->fd;

	EXPECT_ERRNO(ioctl(fd, DAPLT_EP_CREATE,
			   &ARGS(ep_create, .evd = server->control.handle, .request = stale)),
		     ENOENT);
	EXPECT_ERRNO(ioctl(fd, DAPLT_REQUEST_ACCEPT,
			   &ARGS(request_accept, .ep = server->ep, .request = stale,
				 .param = raw_param(server))), ENOENT);
	EXPECT_ERRNO(ioctl(fd, DAPLT_REQUEST_REJECT, &ARGS(request_reject, .request = stale)),
		     ENOENT);
	EXPECT_ERRNO(ioctl(fd, DAPLT_REQUEST_HANDOFF,
			   &ARGS(request_handoff, .port = port, .request = stale)), ENOENT);
}

/* One request goes round its own SP, with a new cookie each time and more turns than slots. */
TEST(backlog_stale_cookie)
{
	static uint64_t cookies[BACKLOG + 8];
	struct daplt_sp_create sp;
	struct raw_pair pair;
	int turn;

	raw_pair_open(&pair);
	sp = raw_listen(&pair.server.control);
	raw_start_connect(&pair.client, sp.out_port);
	for (turn = 0;; turn++) {
		cookies[turn] = EXPECT_RAW(&pair.server.control, REQUEST, 0).event.cookie;
		if (turn == ARRAY_SIZE(cookies) - 1)
			break;
		EXPECT_SYS(ioctl(pair.server.fd, DAPLT_REQUEST_HANDOFF,
				 &ARGS(request_handoff, .port = sp.out_port,
				       .request = cookies[turn])));
	}
	for (int i = 0; i < turn; i++)
		expect_stale(&pair.server, cookies[i], sp.out_port);

	/* Nor does a cookie mean anything to another file. */
	raw_listen(&pair.client.control);
	expect_stale(&pair.client, cookies[turn], sp.out_port);
	raw_pair_accept(&pair, cookies[turn]);
	expect_stale(&pair.server, cookies[turn], sp.out_port);
	raw_pair_exchange(&pair);
}
