// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Connects whose local ports are in use already. */
#include "connect.h"

/* Above the usual range, so that no earlier case has left a socket there. */
#define FIRST_PORT	61000
#define PORTS		64
#define PORT_RANGE	"/proc/sys/net/ipv4/ip_local_port_range"

/* Leaves connects only PORTS ports. */
static FILE *limit_ports(void)
{
	char action[128], reverse[128];
	unsigned int low, high;
	FILE *range = fopen(PORT_RANGE, "re");

	EXPECT(range && fscanf(range, "%u %u", &low, &high) == 2);
	fclose(range);
	snprintf(action, sizeof(action), "echo %u %u >" PORT_RANGE, FIRST_PORT,
		 FIRST_PORT + PORTS - 1);
	snprintf(reverse, sizeof(reverse), "echo %u %u >" PORT_RANGE, low, high);
	return change(action, reverse);
}

/* The same, and binds a TCP socket to one in each @step. */
static FILE *crowd_ports(int step)
{
	if (!IWARP)
		SKIP("RoCE does not share ports with TCP");
	for (int i = 0; i < PORTS; i += step) {
		union address address = parse_address(env_string("ADDRESS"), FIRST_PORT + i);
		int tcp = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), on = 1;

		/* The option gets past an old connection's remains, and listening undoes it. */
		EXPECT_SYS(tcp);
		EXPECT_SYS(setsockopt(tcp, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)));
		EXPECT_SYS(bind(tcp, &address.any, sizeof(address.v4)));
		EXPECT_SYS(listen(tcp, 1));
	}
	return limit_ports();
}

TEST(ports_half_taken_by_listeners)
{
	DAT_CONN_QUAL qualifier;
	DAT_PSP_HANDLE psp;
	struct pair pair;
	FILE *crowd;

	if (IWARP)
		SKIP("on iWARP the ports are TCP's, which other cases take");
	qualifier = pair_listen(&pair);
	crowd = limit_ports();
	for (int i = 0; i < PORTS; i += 2)
		EXPECT_OK(dat_psp_create(pair.server.ia, FIRST_PORT + i, pair.server.cr_evd,
					 DAT_PSP_CONSUMER_FLAG, &psp));
	for (int i = 0; i < 6; i++) {
		pair_accept(&pair, pair_request(&pair, qualifier));
		EXPECT_EQ((query_ep(pair.client_ep).local_port_qual - FIRST_PORT) % 2, 1);
		EXPECT_OK(dat_ep_disconnect(pair.client_ep, ABRUPT));
		EXPECT_OUTCOME(pair.client.conn_evd, pair.client_ep, DISCONNECTED);
		EXPECT_OUTCOME(pair.server.conn_evd, pair.server_ep, DISCONNECTED);
		pair_reset(&pair);
	}
	undo(crowd);
}

TEST(ports_half_taken_by_tcp)
{
	FILE *crowd = crowd_ports(2);
	uint8_t room[DATA_ROOM];
	struct pair pair;
	DAT_CONN_QUAL qualifier = pair_listen(&pair);

	for (int length = 1; length <= 20; length++) {
		DAT_CR_HANDLE request;
		DAT_CR_PARAM param;

		EXPECT_OK(connect_with(pair.client_ep, pair.server.address, qualifier,
				       patience_us(), length, private_data(room, length)));
		request = next_request(&pair.server);
		param = query_request(request);
		expect_private_data(param.private_data, param.private_data_size, length, 0);
		EXPECT_EQ(query_ep(pair.client_ep).local_port_qual, param.remote_port_qual);
		pair_accept(&pair, request);
		EXPECT_OK(dat_ep_disconnect(pair.client_ep, ABRUPT));
		EXPECT_OUTCOME(pair.client.conn_evd, pair.client_ep, DISCONNECTED);
		EXPECT_OUTCOME(pair.server.conn_evd, pair.server_ep, DISCONNECTED);
		pair_reset(&pair);
	}
	undo(crowd);
}

TEST(ports_all_taken_by_tcp)
{
	FILE *crowd = crowd_ports(1);
	struct pair pair;
	DAT_CONN_QUAL qualifier = pair_listen(&pair);

	EXPECT_OK(connect_with(pair.client_ep, pair.server.address, qualifier,
			       DAT_TIMEOUT_INFINITE, 0, NULL));
	EXPECT_OUTCOME(pair.client.conn_evd, pair.client_ep, UNREACHABLE);
	EXPECT_NO_EVENT(pair.client.conn_evd);
	undo(crowd);
	EXPECT_OK(dat_ep_reset(pair.client_ep));
	pair_accept(&pair, pair_request(&pair, qualifier));
}
