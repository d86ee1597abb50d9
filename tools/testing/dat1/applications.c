// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* What the programs of docs/applications.md rely on. More is in arguments/accepted.c. */
#include "fixture.h"

#define MOST_LISTED	8

static struct pair pair;
static struct node *const server = &pair.server, *const client = &pair.client;

/* Open MPI has room for eight, and pscom takes the first that opens. */
TEST(application_opens_the_first_listed)
{
	DAT_PROVIDER_INFO entries[MOST_LISTED], *list[MOST_LISTED];
	DAT_COUNT count;

	for (int i = 0; i < MOST_LISTED; i++)
		list[i] = &entries[i];
	EXPECT_OK(dat_registry_list_providers(MOST_LISTED, &count, list));
	EXPECT_GE(count, 1);
	EXPECT_STR(entries[0].ia_name, env_string("IA"));
	EXPECT_EQ(entries[0].dapl_version_major, 1);
	EXPECT_EQ(entries[0].dapl_version_minor, 2);
	node_open_named(client, entries[0].ia_name);
}

/* MVAPICH2 and dtest, with no such line in dat.conf */
TEST(application_opens_its_default_name)
{
	DAT_PROVIDER_ATTR attr;

	node_open_named(client, "OpenIB-cma");
	EXPECT_OK(dat_ia_query(client->ia, NULL, 0, NULL, DAT_PROVIDER_FIELD_ALL, &attr));
	EXPECT_STR(attr.provider_name, "daplt");
}

/* MVAPICH2 and pscom pass an address on as a plain struct sockaddr. */
TEST(application_copies_the_address)
{
	DAT_CONN_QUAL qualifier;
	struct sockaddr address;

	pair_open(&pair, NULL);
	address = *server->address;
	listen_any(server, &qualifier);
	start_connect(pair.client_ep, &address, qualifier);
	next_request(server);
}

/* Open MPI: one EVD for requests and outcomes, and attributes from an EP made with none. */
TEST(application_shares_a_growing_evd)
{
	DAT_CONN_QUAL qualifier;
	DAT_HANDLE evd, psp, ep;
	DAT_EP_PARAM param;
	DAT_EVENT event;

	pair_open(&pair, NULL);
	evd = make_evd(server, 2, DAT_EVD_CR_FLAG | DAT_EVD_CONNECTION_FLAG);
	EXPECT_OK(dat_psp_create_any(server->ia, &qualifier, evd, DAT_PSP_CONSUMER_FLAG, &psp));
	EXPECT_OK(dat_ep_create(server->ia, server->pz, server->recv_evd, server->request_evd, evd,
				NULL, &ep));
	EXPECT_OK(dat_ep_query(ep, DAT_EP_FIELD_ALL, &param));
	EXPECT_OK(dat_ep_free(ep));
	EXPECT_OK(dat_evd_resize(evd, 256));
	EXPECT_OK(dat_ep_create(server->ia, server->pz, server->recv_evd, server->request_evd, evd,
				&param.ep_attr, &pair.server_ep));
	start_connect(pair.client_ep, server->address, qualifier);
	EXPECT_SOON(dat_evd_dequeue(evd, &event) == DAT_SUCCESS);
	EXPECT_OK(dat_cr_accept(event.event_data.cr_arrival_event_data.cr_handle, pair.server_ep, 0,
				NULL));
	EXPECT_EVENT(evd, DAT_CONNECTION_EVENT_ESTABLISHED);
	EXPECT_EVENT(client->conn_evd, DAT_CONNECTION_EVENT_ESTABLISHED);
	pair_exchange(&pair);
}

/* NetPIPE and pscom watch the last byte, and take no event of a write for many queues' worth. */
TEST(application_polls_memory)
{
	DAT_LMR_TRIPLET local;
	DAT_RMR_TRIPLET remote;
	DAT_EP_ATTR attr;

	pair_open(&pair, NULL);
	attr = ep_attributes(client);
	attr.request_completion_flags = DAT_COMPLETION_UNSIGNALLED_FLAG;
	attr.max_request_dtos = 8;
	pair.client_ep = make_ep(client, &attr);
	pair_connect(&pair);
	local = local_segment(&client->buffer, 0, 4 * KIB + 1);
	remote = remote_segment(&server->buffer, 0, 4 * KIB + 1);
	for (int round = 1; round <= 40; round++) {
		fill_pattern(client->buffer.data, 4 * KIB, round);
		client->buffer.data[4 * KIB] = round;
		EXPECT_SOON(!dat_ep_post_rdma_write(pair.client_ep, 1, &local, cookie(0), &remote,
						    DAT_COMPLETION_SUPPRESS_FLAG |
						    DAT_COMPLETION_UNSIGNALLED_FLAG));
		EXPECT_SOON(__atomic_load_n(&server->buffer.data[4 * KIB], __ATOMIC_ACQUIRE) ==
			    round);
		EXPECT_PATTERN(server->buffer.data, 4 * KIB, round);
	}
	EXPECT_NO_EVENT(client->request_evd);
}

/* MVAPICH2 rejects one of two crossing connects, and the loser tries again on the same EP. */
TEST(application_connects_again_after_a_reject)
{
	DAT_CONN_QUAL qualifier;

	pair_open(&pair, NULL);
	listen_any(server, &qualifier);
	start_connect(pair.client_ep, server->address, qualifier);
	EXPECT_OK(dat_cr_reject(next_request(server), 0, NULL));
	EXPECT_EVENT(client->conn_evd, DAT_CONNECTION_EVENT_PEER_REJECTED);
	EXPECT_OK(dat_ep_reset(pair.client_ep));
	pair_connect(&pair);
	pair_exchange(&pair);
}

/* HTX queries a request with another object's mask, and accepts with the request's own data. */
TEST(application_answers_with_the_requests_data)
{
	DAT_CONN_QUAL qualifier;
	DAT_CR_PARAM param;
	DAT_CR_HANDLE cr;
	DAT_EVENT event;

	pair_open(&pair, NULL);
	listen_any(server, &qualifier);
	EXPECT_OK(dat_ep_connect(pair.client_ep, server->address, qualifier, patience_us(), 4,
				 "key", 0, 0));
	cr = next_request(server);
	EXPECT_OK(dat_cr_query(cr, (int)DAT_PSP_FIELD_ALL, &param));
	EXPECT_OK(dat_cr_accept(cr, pair.server_ep, 4, param.private_data));
	event = EXPECT_EVENT(client->conn_evd, DAT_CONNECTION_EVENT_ESTABLISHED);
	EXPECT_STR(event.event_data.connect_event_data.private_data, "key");
}
