// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Addresses and qualifiers. */
#include "connect.h"

#define LARGE_QUALIFIER		0xaffab1eULL
#define PRIVILEGED_PORT		1023

static void pair_open_named(struct pair *pair, const char *client, const char *server)
{
	node_open_named(&pair->client, client);
	node_open_named(&pair->server, server);
	pair->client_ep = make_ep(&pair->client, NULL);
	pair->server_ep = make_ep(&pair->server, NULL);
}

/* Connects two IAs, and checks all that the request and both ends say of their addresses. */
static void expect_addresses(const char *client_ia, const char *client_text, const char *server_ia,
			     const char *server_text)
{
	union address from = parse_address(client_text, 0), to = parse_address(server_text, 0);
	DAT_EP_PARAM client, server;
	DAT_CONN_QUAL qualifier;
	DAT_CR_HANDLE request;
	DAT_CR_PARAM pending;
	struct pair pair;

	pair_open_named(&pair, client_ia, server_ia);
	EXPECT(same_host(pair.client.address, &from.any));
	EXPECT(same_host(pair.server.address, &to.any));
	listen_any(&pair.server, &qualifier);
	request = pair_request(&pair, qualifier);
	pending = query_request(request);
	EXPECT(same_host(pending.remote_ia_address_ptr, &from.any));
	pair_accept(&pair, request);

	client = query_ep(pair.client_ep);
	server = query_ep(pair.server_ep);
	EXPECT(same_host(client.local_ia_address_ptr, &from.any));
	EXPECT(same_host(client.remote_ia_address_ptr, &to.any));
	EXPECT(same_host(server.local_ia_address_ptr, &to.any));
	EXPECT(same_host(server.remote_ia_address_ptr, &from.any));
	EXPECT_EQ(client.remote_port_qual, qualifier);
	EXPECT_EQ(server.local_port_qual, qualifier);
	EXPECT_GE(client.local_port_qual, 1024);
	EXPECT_EQ(server.remote_port_qual, client.local_port_qual);
	EXPECT_EQ(pending.remote_port_qual, client.local_port_qual);
	pair_close(&pair);
}

static FILE *add_alias(void)
{
	FILE *alias = change("ip address add " ALIAS_ADDRESS "/24 dev $NETDEV",
			     "ip address del " ALIAS_ADDRESS "/24 dev $NETDEV");

	await_ia(ALIAS_IA);
	return alias;
}

TEST(address_ipv4)
{
	expect_addresses(env_string("IA"), env_string("ADDRESS"), env_string("IA"),
			 env_string("ADDRESS"));
}

TEST(address_ipv6)
{
	expect_addresses(IPV6_IA, env_string("ADDRESS6"), IPV6_IA, env_string("ADDRESS6"));
}

TEST(address_ipv6_link_local)
{
	FILE *address = change("ip address add " LINK_LOCAL_ADDRESS "/64 dev $NETDEV nodad",
			       "ip address del " LINK_LOCAL_ADDRESS "/64 dev $NETDEV");

	await_ia(LINK_LOCAL_IA);
	expect_addresses(LINK_LOCAL_IA, LINK_LOCAL_ADDRESS, LINK_LOCAL_IA, LINK_LOCAL_ADDRESS);
	undo(address);
}

TEST(address_of_another_family)
{
	union address local = { .any.sa_family = AF_UNIX };
	struct pair pair;

	pair_open_named(&pair, env_string("IA"), IPV6_IA);
	EXPECT_RET(connect_with(pair.client_ep, pair.server.address, 5000, SECOND, 0, NULL),
		   DAT_INVALID_ADDRESS);
	EXPECT_RET(connect_with(pair.server_ep, pair.client.address, 5000, SECOND, 0, NULL),
		   DAT_INVALID_ADDRESS);
	EXPECT_RET(connect_with(pair.client_ep, &local.any, 5000, SECOND, 0, NULL),
		   DAT_INVALID_ADDRESS);
	EXPECT_STATE(pair.client_ep, DAT_EP_STATE_UNCONNECTED);
	EXPECT_NO_EVENT(pair.client.conn_evd);
}

/* One process has IAs on three addresses, and each has the same qualifier to itself. */
TEST(address_several_ias)
{
	const char * const names[] = { env_string("IA"), ALIAS_IA, IPV6_IA };
	DAT_CONN_QUAL qualifier = next_qualifier();
	struct pair pairs[ARRAY_SIZE(names)];
	FILE *alias = add_alias();

	for (int i = 0; i < ARRAY_SIZE(names); i++) {
		pair_open_named(&pairs[i], names[i], names[i]);
		EXPECT_OK(dat_psp_create(pairs[i].server.ia, qualifier, pairs[i].server.cr_evd,
					 DAT_PSP_CONSUMER_FLAG, &pairs[i].psp));
	}
	for (int i = 0; i < ARRAY_SIZE(names); i++)
		pair_accept(&pairs[i], pair_request(&pairs[i], qualifier));
	for (int i = 0; i < ARRAY_SIZE(names); i++) {
		pair_exchange(&pairs[i]);
		pair_close(&pairs[i]);
	}
	undo(alias);
}

TEST(qualifier_above_65535)
{
	static const DAT_CONN_QUAL large[] = { 65536, LARGE_QUALIFIER, 1ULL << 40, UINT64_MAX };
	DAT_CR_ARRIVAL_EVENT_DATA arrival;
	DAT_PSP_PARAM param;
	struct pair pair;

	for (int i = 0; i < ARRAY_SIZE(large); i++) {
		DAT_CONN_QUAL port = large[i] % 32001 + 33534;

		test_context("qualifier %#llx", (unsigned long long)large[i]);
		pair_open(&pair, NULL);
		EXPECT_OK(dat_psp_create(pair.server.ia, large[i], pair.server.cr_evd,
					 DAT_PSP_CONSUMER_FLAG, &pair.psp));
		EXPECT_OK(dat_psp_query(pair.psp, DAT_PSP_FIELD_ALL, &param));
		EXPECT_EQ(param.conn_qual, large[i]);
		EXPECT_RET(dat_psp_create(pair.server.ia, port, pair.server.cr_evd,
					  DAT_PSP_CONSUMER_FLAG, &pair.psp), DAT_CONN_QUAL_IN_USE);
		start_connect(pair.client_ep, pair.server.address, i & 1 ? large[i] : port);
		arrival = NEXT_EVENT(pair.server.cr_evd).event_data.cr_arrival_event_data;
		EXPECT_EQ(arrival.conn_qual, large[i]);
		pair_accept(&pair, arrival.cr_handle);
		pair_close(&pair);
	}
}

static void use_privileged_port(void *unused)
{
	struct node node;
	DAT_EP_HANDLE ep;
	DAT_HANDLE sp;

	become_nobody();
	node_open(&node);
	ep = make_ep(&node, NULL);
	EXPECT_RET(dat_psp_create(node.ia, PRIVILEGED_PORT - 1, node.cr_evd, DAT_PSP_CONSUMER_FLAG,
				  &sp), DAT_PRIVILEGES_VIOLATION);
	EXPECT_RET(dat_rsp_create(node.ia, PRIVILEGED_PORT - 1, ep, node.cr_evd, &sp),
		   DAT_PRIVILEGES_VIOLATION);
	EXPECT_OK(dat_psp_create(node.ia, PRIVILEGED_PORT + 1, node.cr_evd, DAT_PSP_CONSUMER_FLAG,
				 &sp));
	start_connect(ep, node.address, PRIVILEGED_PORT);
	EXPECT_OUTCOME(node.conn_evd, ep, ESTABLISHED);
}

TEST(qualifier_below_1024)
{
	DAT_PSP_HANDLE psp;
	struct node node;
	pid_t user;

	node_open(&node);
	EXPECT_OK(dat_psp_create(node.ia, PRIVILEGED_PORT, node.cr_evd, DAT_PSP_CONSUMER_FLAG,
				 &psp));
	user = spawn(use_privileged_port, NULL);
	EXPECT_OK(dat_cr_accept(next_request(&node), make_ep(&node, NULL), 0, NULL));
	join(user);
}
