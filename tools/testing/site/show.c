// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* What dapltctl show says of connections that have ended. */
#include "site.h"

static struct pair pair;

/* Prints the ends of the client's and then the server's endpoints, from the JSON. */
#define ENDS	"dapltctl show --json | grep -o '\"end\":[^,]*' | cut -d: -f2 | xargs"

TEST(show_says_why_connections_ended)
{
	DAT_CONN_QUAL qualifier;
	const char *text;

	admin_start();
	pair_start(&pair);
	EXPECT_STR(admin(ENDS), "null null\n");
	EXPECT_OK(dat_ep_disconnect(pair.client_ep, DAT_CLOSE_GRACEFUL_FLAG));
	EXPECT_EVENT(pair.client.conn_evd, DAT_CONNECTION_EVENT_DISCONNECTED);
	EXPECT_EVENT(pair.server.conn_evd, DAT_CONNECTION_EVENT_DISCONNECTED);
	EXPECT_STR(admin(ENDS), "local_disconnect peer_disconnect\n");
	EXPECT_OK(dat_ep_reset(pair.server_ep));

	start_connect(make_ep(&pair.client, NULL), pair.server.address, next_qualifier());
	EXPECT_EVENT(pair.client.conn_evd, DAT_CONNECTION_EVENT_NON_PEER_REJECTED);

	listen_any(&pair.server, &qualifier);
	start_connect(make_ep(&pair.client, NULL), pair.server.address, qualifier);
	EXPECT_OK(dat_cr_reject(next_request(&pair.server), 0, NULL));
	EXPECT_EVENT(pair.client.conn_evd, DAT_CONNECTION_EVENT_PEER_REJECTED);

	pair.client_ep = make_ep(&pair.client, NULL);
	pair_connect(&pair);
	EXPECT_OK(post_recv(pair.client_ep, local_segment(&pair.client.buffer, 0, 8), 1));
	EXPECT_OK(post_send(pair.server_ep, local_segment(&pair.server.buffer, 0, KIB), 2));
	EXPECT_EVENT(pair.client.conn_evd, DAT_CONNECTION_EVENT_BROKEN);
	NEXT_EVENT(pair.server.conn_evd);
	EXPECT_OK(dat_ep_reset(pair.server_ep));

	EXPECT_OK(dat_ep_connect(make_ep(&pair.client, NULL), pair.server.address, qualifier,
				 quiet_us(), 0, NULL, DAT_QOS_BEST_EFFORT, 0));
	EXPECT_EVENT(pair.client.conn_evd, DAT_CONNECTION_EVENT_TIMED_OUT);

	EXPECT_STR(admin(ENDS), "local_disconnect refused rejected qp_error timed_out null\n");
	text = admin("dapltctl show");
	EXPECT(strstr(text, "  end local_disconnect\n") && strstr(text, "  end timed_out\n"));
	EXPECT(strstr(text, "connects 5  "));
	EXPECT(strstr(text, "rejected 2  timeouts 1  failures 0  disconnects 1  broken 1\n"));
}
