// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The order of events between connections, and between connects. */
#include <linux/filter.h>
#include <signal.h>
#include <sys/wait.h>

#include "connect.h"

#define CONNECTIONS	8
#define STUCK_PORTS	20
#define STUCK_CONNECTS	200

static void connect_all_then_disconnect(void *arg)
{
	DAT_EP_HANDLE eps[CONNECTIONS];
	struct channel *channel = arg;
	DAT_CONN_QUAL qualifier;
	struct node node;

	node_open(&node);
	while ((qualifier = hear(channel))) {
		for (int i = 0; i < CONNECTIONS; i++) {
			eps[i] = make_small_ep(&node);
			start_connect(eps[i], node.address, qualifier);
		}
		for (int i = 0; i < CONNECTIONS; i++)
			EXPECT_EVENT(node.conn_evd, ESTABLISHED);
		for (int i = 0; i < CONNECTIONS; i++)
			EXPECT_OK(dat_ep_disconnect(eps[i], ABRUPT));
		for (int i = 0; i < CONNECTIONS; i++)
			EXPECT_EVENT(node.conn_evd, DISCONNECTED);
	}
}

/* dtestcm's server relies on this. */
TEST_LIMIT(order_of_connections_and_their_ends, 120)
{
	struct channel channel = open_channel();
	pid_t client = spawn(connect_all_then_disconnect, &channel);
	DAT_CONN_QUAL qualifier;
	struct node node;

	node_open(&node);
	listen_any(&node, &qualifier);
	for (unsigned int round = 0; round < env_number("ROUNDS", 15); round++) {
		test_context("round %u", round);
		tell(&channel, qualifier);
		for (int i = 0; i < CONNECTIONS; i++)
			EXPECT_OK(dat_cr_accept(next_request(&node), make_small_ep(&node), 0,
						NULL));
		for (int i = 0; i < 2 * CONNECTIONS; i++)
			EXPECT_EVENT(node.conn_evd, i < CONNECTIONS ? ESTABLISHED : DISCONNECTED);
	}
	tell(&channel, 0);
	join(client);
}

static void connect_and_stop(void *arg)
{
	struct node node;

	node_open(&node);
	start_connect(make_ep(&node, NULL), node.address, *(DAT_CONN_QUAL *)arg);
	raise(SIGSTOP);
}

TEST(order_waits_only_so_long_for_a_silent_initiator)
{
	struct pair pair;
	DAT_CONN_QUAL qualifier = pair_listen(&pair);
	uint64_t start;
	pid_t child;

	if (IWARP)
		SKIP("an iWARP accept does not stay pending");
	pair_accept(&pair, pair_request(&pair, qualifier));
	child = spawn(connect_and_stop, &qualifier);
	EXPECT_SYS(waitpid(child, NULL, WUNTRACED));
	EXPECT_OK(dat_cr_accept(next_request(&pair.server), make_ep(&pair.server, NULL), 0, NULL));
	/* A request that has not been polled sends the disconnect by way of the process. */
	EXPECT_OK(post_write(pair.server_ep, local_segment(&pair.server.buffer, 0, 8),
			     remote_segment(&pair.client.buffer, 0, 8), 1));
	start = now_us();
	EXPECT_OK(dat_ep_disconnect(pair.client_ep, ABRUPT));
	EXPECT_OUTCOME(pair.server.conn_evd, pair.server_ep, DISCONNECTED);
	EXPECT_GE(now_us() - start, 400 * MS);
	EXPECT_LT(now_us() - start, SECOND + SLACK);
}

/* A listener that drops every SYN. */
static unsigned int silent_port(const char *host)
{
	struct sock_filter drop = BPF_STMT(BPF_RET, 0);
	struct sock_fprog filter = { 1, &drop };
	int fd = EXPECT_SYS(socket(AF_INET, SOCK_STREAM, 0));
	union address address = parse_address(host, 0);
	socklen_t length = sizeof(address.v4);

	EXPECT_SYS(setsockopt(fd, SOL_SOCKET, SO_ATTACH_FILTER, &filter, sizeof(filter)));
	EXPECT_SYS(bind(fd, &address.any, length));
	EXPECT_SYS(listen(fd, 1));
	EXPECT_SYS(getsockname(fd, &address.any, &length));
	return ntohs(address.v4.sin_port);
}

static void connect_past(const char *host, unsigned int port_count)
{
	union address address = parse_address(host, 0);
	unsigned int ports[STUCK_PORTS];
	struct pair pair;
	DAT_CONN_QUAL qualifier = pair_listen(&pair);

	for (unsigned int i = 0; i < port_count; i++)
		ports[i] = silent_port(host);
	for (unsigned int i = 0; i < STUCK_CONNECTS; i++)
		EXPECT_OK(connect_with(make_small_ep(&pair.client), &address.any,
				       ports[i % port_count], DAT_TIMEOUT_INFINITE, 0, NULL));
	pair_accept(&pair, pair_request(&pair, qualifier));
	pair_close(&pair);
}

TEST(stuck_connects_hold_up_no_other_port_or_host)
{
	FILE *alias;

	if (!IWARP)
		SKIP("only iWARP connects over TCP");
	test_context("a silent port");
	connect_past(env_string("ADDRESS"), 1);
	test_context("a silent host");
	alias = change("ip address add " ALIAS_ADDRESS "/24 dev $NETDEV",
		       "ip address del " ALIAS_ADDRESS "/24 dev $NETDEV");
	connect_past(ALIAS_ADDRESS, STUCK_PORTS);
	undo(alias);
}
