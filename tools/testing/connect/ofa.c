// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Private data and rejection with OFA's cma provider as the peer, which its tools leave out. */
#include "connect.h"

#define LENGTH 30

static DAT_CR_HANDLE request_between(struct pair *pair, const char *client, const char *server)
{
	/* OFA maps it to a port by its own rule, which has to be daplt's too. */
	DAT_CONN_QUAL qualifier = 0xaffab1e + next_qualifier();
	uint8_t room[DATA_ROOM];
	DAT_CR_HANDLE request;

	node_open_named(&pair->client, env_string(client));
	node_open_named(&pair->server, env_string(server));
	pair->client_ep = make_small_ep(&pair->client);
	pair->server_ep = make_small_ep(&pair->server);
	EXPECT_OK(dat_psp_create(pair->server.ia, qualifier, pair->server.cr_evd,
				 DAT_PSP_CONSUMER_FLAG, &pair->psp));
	EXPECT_OK(connect_with(pair->client_ep, pair->server.address, qualifier, patience_us(),
			       LENGTH, private_data(room, LENGTH)));
	request = next_request(&pair->server);
	EXPECT_MEM(query_request(request).private_data, room, LENGTH);
	return request;
}

static void expect_answer(struct pair *pair, DAT_EVENT_NUMBER number, const void *data)
{
	DAT_EVENT event = EXPECT_EVENT(pair->client.conn_evd, number);

	EXPECT_MEM(event.event_data.connect_event_data.private_data, data, LENGTH);
}

static void accept_between(const char *client, const char *server)
{
	uint8_t room[DATA_ROOM];
	struct pair pair;
	DAT_CR_HANDLE request = request_between(&pair, client, server);

	EXPECT_OK(dat_cr_accept(request, pair.server_ep, LENGTH, private_data(room, 1)));
	expect_answer(&pair, ESTABLISHED, room);
	EXPECT_EVENT(pair.server.conn_evd, ESTABLISHED);
	pair_exchange(&pair);
	EXPECT_OK(dat_ep_disconnect(pair.client_ep, GRACEFUL));
	EXPECT_EVENT(pair.server.conn_evd, DISCONNECTED);
	EXPECT_EVENT(pair.client.conn_evd, DISCONNECTED);
}

TEST(ofa_accepts)
{
	accept_between("IA", "OFA_IA");
}

TEST(ofa_is_accepted)
{
	accept_between("OFA_IA", "IA");
}

TEST(ofa_rejects)
{
	uint8_t room[DATA_ROOM];
	struct pair pair;
	DAT_CR_HANDLE request = request_between(&pair, "IA", "OFA_IA");

	await_siw_workers();
	EXPECT_OK(dat_cr_reject(request, LENGTH, private_data(room, 1)));
	expect_answer(&pair, PEER_REJECTED, room);
}

TEST(ofa_is_rejected)
{
	uint8_t room[DATA_ROOM];
	struct pair pair;
	DAT_CR_HANDLE request = request_between(&pair, "OFA_IA", "IA");

	/* OFA has one thread for connects, so when this one has failed the first has returned. */
	if (IWARP) {
		start_connect(make_small_ep(&pair.client), pair.server.address, next_qualifier());
		EXPECT_NE(NEXT_EVENT(pair.client.conn_evd).event_number, ESTABLISHED);
	}
	EXPECT_OK(dat_cr_reject(request, LENGTH, private_data(room, 1)));
	if (IWARP)
		KNOWN_FAILURE(NEXT_EVENT(pair.client.conn_evd).event_number == PEER_REJECTED,
			      "OFA never reports a consumer's reject on siw");
	else
		expect_answer(&pair, PEER_REJECTED, room);
}
