// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Unreliable datagrams. dtestx is the only description of the exchange beyond the header. */
#include "ib.h"

#define ROUTE_HEADER	40
#define DATAGRAM	256

static struct pair pair;
static struct node *const server = &pair.server, *const client = &pair.client;

static DAT_EP_HANDLE make_ud_ep(const struct node *node)
{
	DAT_EP_ATTR attr = {
		.service_type = (DAT_SERVICE_TYPE)DAT_IB_SERVICE_TYPE_UD,
		.max_message_size = DATAGRAM,
		.max_recv_dtos = 16,
		.max_request_dtos = 16,
		.max_recv_iov = 2,
		.max_request_iov = 2,
	};

	return make_ep(node, &attr);
}

static void open_ud(void)
{
	node_open(client);
	node_open(server);
	need_extension(client, DAT_IB_ATTR_UD);
	pair.client_ep = make_ud_ep(client);
	pair.server_ep = make_ud_ep(server);
}

/* Asks @to for its address, with private data. */
static DAT_CR_HANDLE ask(DAT_EP_HANDLE ep, const struct node *to)
{
	DAT_CONN_QUAL qualifier;
	DAT_CR_PARAM param;
	DAT_EVENT event;

	pair.psp = listen_any(to, &qualifier);
	EXPECT_OK(dat_ep_connect(ep, to->address, qualifier, patience_us(), 9, "question", 0, 0));
	event = EXPECT_EVENT(to->cr_evd, DAT_IB_UD_CONNECTION_REQUEST_EVENT);
	EXPECT_EQ(event.event_data.cr_arrival_event_data.sp_handle.psp_handle, pair.psp);
	EXPECT_EQ(event.event_data.cr_arrival_event_data.conn_qual, qualifier);
	EXPECT_OK(dat_cr_query(event.event_data.cr_arrival_event_data.cr_handle, DAT_CR_FIELD_ALL,
			       &param));
	EXPECT_GE(param.private_data_size, 9);
	EXPECT_STR(param.private_data, "question");
	return event.event_data.cr_arrival_event_data.cr_handle;
}

/* What each side learns of the other. */
struct resolution {
	DAT_IB_EXTENSION_EVENT_DATA active, passive;
};

static struct resolution resolve(const struct node *from, DAT_EP_HANDLE from_ep,
				 const struct node *to, DAT_EP_HANDLE to_ep)
{
	struct resolution found;
	DAT_EVENT event;

	EXPECT_OK(dat_cr_accept(ask(from_ep, to), to_ep, 7, "answer"));
	event = EXPECT_EVENT(from->conn_evd, DAT_IB_UD_CONNECTION_EVENT_ESTABLISHED);
	EXPECT_EQ(event.event_data.connect_event_data.ep_handle, from_ep);
	EXPECT_GE(event.event_data.connect_event_data.private_data_size, 7);
	EXPECT_STR(event.event_data.connect_event_data.private_data, "answer");
	found.active = extension_of(&event);
	EXPECT_EQ(found.active.type, DAT_IB_UD_REMOTE_AH);
	EXPECT(found.active.remote_ah.ah);
	expect_same_host((void *)&found.active.remote_ah.ia_addr, to->address);

	event = EXPECT_EVENT(to->conn_evd, DAT_IB_UD_CONNECTION_EVENT_ESTABLISHED);
	EXPECT_EQ(event.event_data.connect_event_data.ep_handle, to_ep);
	found.passive = extension_of(&event);
	EXPECT_EQ(found.passive.type, DAT_IB_UD_PASSIVE_REMOTE_AH);
	return found;
}

static struct resolution resolve_server(void)
{
	return resolve(client, pair.client_ep, server, pair.server_ep);
}

static DAT_RETURN send_datagram(const struct node *from, DAT_EP_HANDLE ep,
				DAT_IB_ADDR_HANDLE *address, size_t length)
{
	DAT_LMR_TRIPLET segment = local_segment(&from->buffer, 0, length);

	return dat_ib_post_send_ud(ep, 1, &segment, address, cookie(1), 0);
}

static void pass_datagram(const struct node *from, DAT_EP_HANDLE from_ep,
			  DAT_IB_ADDR_HANDLE *address, const struct node *to, DAT_EP_HANDLE to_ep)
{
	uint64_t seed = random_u64();
	struct ib_completion done;

	fill_pattern(from->buffer.data, DATAGRAM, seed);
	EXPECT_OK(post_recv(to_ep, local_segment(&to->buffer, PAGE, ROUTE_HEADER + DATAGRAM), 2));
	EXPECT_OK(send_datagram(from, from_ep, address, DATAGRAM));
	done = expect_ib_dto(from->request_evd, 1, DAT_IB_UD_SEND, DAT_IB_DTO_SEND_UD);
	EXPECT_EQ(done.dto.transfered_length, DATAGRAM);
	done = expect_ib_dto(to->recv_evd, 2, DAT_IB_UD_RECV, DAT_IB_DTO_RECV_UD);
	EXPECT_EQ(done.dto.ep_handle, to_ep);
	EXPECT_EQ(done.dto.transfered_length, ROUTE_HEADER + DATAGRAM);
	EXPECT_PATTERN(to->buffer.data + PAGE + ROUTE_HEADER, DATAGRAM, seed);
}

static void pass_to_server(DAT_IB_ADDR_HANDLE *address)
{
	pass_datagram(client, pair.client_ep, address, server, pair.server_ep);
}

TEST(ib_ud_both_ways)
{
	struct resolution there, back;

	open_ud();
	EXPECT_EQ(query_ep(pair.client_ep).ep_attr.service_type, DAT_IB_SERVICE_TYPE_UD);
	there = resolve_server();
	back = resolve(server, pair.server_ep, client, pair.client_ep);
	for (int i = 0; i < 20; i++) {
		pass_to_server(&there.active.remote_ah);
		pass_datagram(server, pair.server_ep, &back.active.remote_ah, client,
			      pair.client_ep);
	}
}

TEST(ib_ud_passive_side_can_reply)
{
	struct resolution found;

	open_ud();
	found = resolve_server();
	pass_datagram(server, pair.server_ep, &found.passive.remote_ah, client, pair.client_ep);
}

TEST(ib_ud_many_peers)
{
	struct resolution found[4];
	DAT_EP_HANDLE peers[ARRAY_SIZE(found)];

	open_ud();
	for (size_t i = 0; i < ARRAY_SIZE(found); i++) {
		peers[i] = make_ud_ep(server);
		found[i] = resolve(client, pair.client_ep, server, peers[i]);
	}
	for (size_t i = 0; i < ARRAY_SIZE(found); i++)
		pass_datagram(client, pair.client_ep, &found[i].active.remote_ah, server, peers[i]);
}

TEST(ib_ud_cm_free_and_ah_free)
{
	struct resolution found;

	open_ud();
	found = resolve_server();
	EXPECT_OK(dat_ib_ud_cm_free(pair.client_ep, found.active.context));
	EXPECT_OK(dat_ib_ud_cm_free(pair.server_ep, found.passive.context));
	EXPECT_OK(dat_ib_ud_ah_free(pair.server_ep, &found.passive.remote_ah));
	pass_to_server(&found.active.remote_ah);
	EXPECT_BAD_HANDLE(dat_ib_ud_cm_free(client->pz, found.active.context));
	EXPECT_BAD_HANDLE(dat_ib_ud_ah_free(client->pz, &found.active.remote_ah));
	EXPECT_OK(dat_ib_ud_ah_free(pair.client_ep, &found.active.remote_ah));
	EXPECT_EITHER(send_datagram(client, pair.client_ep, &found.active.remote_ah, 8),
		      DAT_INVALID_HANDLE, DAT_INVALID_PARAMETER);
	EXPECT_OK(dat_ep_free(pair.client_ep));
	EXPECT_OK(dat_ep_free(pair.server_ep));
}

TEST(ib_ud_reject)
{
	struct resolution found;
	DAT_EVENT event;

	open_ud();
	EXPECT_OK(dat_cr_reject(ask(pair.client_ep, server), 0, NULL));
	event = EXPECT_EVENT(client->conn_evd, DAT_IB_UD_CONNECTION_REJECT_EVENT);
	EXPECT_EQ(event.event_data.connect_event_data.ep_handle, pair.client_ep);
	EXPECT_EQ(extension_of(&event).type, DAT_IB_UD_CONNECT_REJECT);
	found = resolve_server();
	pass_to_server(&found.active.remote_ah);
}

static void expect_connect_error(void)
{
	DAT_EVENT event = EXPECT_EVENT(client->conn_evd, DAT_IB_UD_CONNECTION_ERROR_EVENT);

	EXPECT_EQ(event.event_data.connect_event_data.ep_handle, pair.client_ep);
	EXPECT_EQ(extension_of(&event).type, DAT_IB_UD_CONNECT_ERROR);
}

TEST(ib_ud_reject_with_private_data)
{
	DAT_EVENT event;

	open_ud();
	EXPECT_OK(dat_cr_reject(ask(pair.client_ep, server), 3, "no"));
	event = EXPECT_EVENT(client->conn_evd, DAT_IB_UD_CONNECTION_REJECT_EVENT);
	EXPECT_STR(event.event_data.connect_event_data.private_data, "no");
}

TEST(ib_ud_disconnect_flushes)
{
	open_ud();
	resolve_server();
	EXPECT_OK(post_recv(pair.client_ep, local_segment(&client->buffer, 0, DATAGRAM), 1));
	EXPECT_OK(dat_ep_disconnect(pair.client_ep, DAT_CLOSE_GRACEFUL_FLAG));
	EXPECT_DTO_STATUS(client->recv_evd, 1, DAT_DTO_ERR_FLUSHED);
}

TEST(ib_ud_without_listener)
{
	open_ud();
	start_connect(pair.client_ep, server->address, next_qualifier());
	expect_connect_error();
}

TEST(ib_ud_times_out)
{
	DAT_CONN_QUAL qualifier;

	open_ud();
	listen_any(server, &qualifier);
	EXPECT_OK(dat_ep_connect(pair.client_ep, server->address, qualifier, 100000, 0, NULL, 0,
				 0));
	expect_connect_error();
}

TEST(ib_ud_free_while_resolving)
{
	open_ud();
	ask(pair.client_ep, server);
	EXPECT_OK(dat_ep_free(pair.client_ep));
	EXPECT_OK(dat_evd_free(client->conn_evd));
}

TEST(ib_ud_errors)
{
	struct resolution found;
	DAT_LMR_TRIPLET local;
	DAT_EP_HANDLE rc_ep;

	open_ud();
	found = resolve_server();
	local = local_segment(&client->buffer, 0, 8);
	rc_ep = make_ep(client, NULL);
	EXPECT_BAD_PARAMETER(send_datagram(client, pair.client_ep, NULL, 8));
	EXPECT_NE(send_datagram(client, rc_ep, &found.active.remote_ah, 8), DAT_SUCCESS);
	EXPECT_NE(post_send(pair.client_ep, local, 0), DAT_SUCCESS);
	EXPECT_NE(post_write(pair.client_ep, local, remote_segment(&server->buffer, 0, 8), 0),
		  DAT_SUCCESS);
	/* Longer than any MTU. */
	EXPECT_EITHER(send_datagram(client, pair.client_ep, &found.active.remote_ah, 2 * PAGE),
		      DAT_LENGTH_ERROR, DAT_INVALID_PARAMETER);
	pass_to_server(&found.active.remote_ah);
}

TEST(ib_ud_request_needs_ud_ep)
{
	DAT_CR_HANDLE cr;

	open_ud();
	cr = ask(pair.client_ep, server);
	EXPECT_NE(dat_cr_accept(cr, make_ep(server, NULL), 0, NULL), DAT_SUCCESS);
	EXPECT_OK(dat_cr_accept(cr, pair.server_ep, 0, NULL));
	EXPECT_EVENT(client->conn_evd, DAT_IB_UD_CONNECTION_EVENT_ESTABLISHED);
}
