// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The fault of siw's that await_siw_workers() keeps from the other cases, made certain. */
#include <sys/socket.h>

#include "connect.h"

#define REQUEST_SIZE	24

/* With MSG_MORE in @flags, the reject leaves in one segment with the close. */
static DAT_EVENT_NUMBER outcome_of_reject(const struct node *node, int flags)
{
	static const char reject[] = "MPA ID Rep Frame\x30\2\0\x09\0\4\0\4later";
	union address address = parse_address(env_string("ADDRESS"), 0);
	int listener = EXPECT_SYS(socket(AF_INET, SOCK_STREAM, 0)), fd;
	socklen_t length = sizeof(address.v4);
	uint8_t request[REQUEST_SIZE];

	EXPECT_SYS(bind(listener, &address.any, length));
	EXPECT_SYS(listen(listener, 1));
	EXPECT_SYS(getsockname(listener, &address.any, &length));
	start_connect(make_small_ep(node), node->address, ntohs(address.v4.sin_port));
	fd = EXPECT_SYS(accept(listener, NULL, NULL));
	EXPECT_EQ(recv(fd, request, sizeof(request), MSG_WAITALL), sizeof(request));
	await_siw_workers();
	EXPECT_SYS(send(fd, reject, sizeof(reject) - 1, flags));
	EXPECT_SYS(close(fd));
	return NEXT_EVENT(node->conn_evd).event_number;
}

TEST(reject_arrives_with_the_close)
{
	DAT_EVENT_NUMBER outcome;
	struct node node;

	if (!IWARP)
		SKIP("only iWARP connects over TCP");
	node_open(&node);
	EXPECT_EQ(outcome_of_reject(&node, 0), PEER_REJECTED);
	outcome = outcome_of_reject(&node, MSG_MORE);
	KNOWN_FAILURE(outcome == PEER_REJECTED,
		      "siw discards a reject that TCP delivers together with the close");
	EXPECT_EQ(outcome, NON_PEER_REJECTED);
}
