// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Private data on connect, accept and reject, at every size. */
#include "connect.h"

static void expect_event_data(DAT_EVENT event, size_t length, size_t padded)
{
	DAT_CONNECTION_EVENT_DATA *data = &event.event_data.connect_event_data;

	expect_private_data(data->private_data, data->private_data_size, length, padded);
}

static DAT_CR_HANDLE request_with_data(struct pair *pair, DAT_CONN_QUAL qualifier, int length)
{
	uint8_t room[DATA_ROOM];
	DAT_CR_HANDLE request;
	DAT_CR_PARAM param;

	EXPECT_OK(connect_with(pair->client_ep, pair->server.address, qualifier, patience_us(),
			       length, private_data(room, length)));
	/* The call has taken a copy. */
	memset(room, 0, sizeof(room));
	request = next_request(&pair->server);
	param = query_request(request);
	expect_private_data(param.private_data, param.private_data_size, length, MAX_CONNECT_DATA);
	return request;
}

/* Sizes go down, so that bytes left over from the last round would show. */
TEST_LIMIT(data_on_connect_and_accept, 90)
{
	uint8_t room[DATA_ROOM];
	struct pair pair;
	DAT_CONN_QUAL qualifier = pair_listen(&pair);
	DAT_CR_HANDLE request;
	DAT_EVENT event;

	for (int length = MAX_ACCEPT_DATA; length >= 0; length--) {
		test_context("%d bytes", length);
		request = request_with_data(&pair, qualifier, MIN(length, MAX_CONNECT_DATA));
		EXPECT_OK(dat_cr_accept(request, pair.server_ep, length,
					private_data(room, length)));
		event = EXPECT_OUTCOME(pair.client.conn_evd, pair.client_ep, ESTABLISHED);
		expect_event_data(event, length, MAX_ACCEPT_DATA);
		event = EXPECT_OUTCOME(pair.server.conn_evd, pair.server_ep, ESTABLISHED);
		expect_event_data(event, 0, 0);
		EXPECT_OK(dat_ep_disconnect(pair.client_ep, ABRUPT));
		event = EXPECT_OUTCOME(pair.client.conn_evd, pair.client_ep, DISCONNECTED);
		expect_event_data(event, 0, 0);
		EXPECT_OUTCOME(pair.server.conn_evd, pair.server_ep, DISCONNECTED);
		pair_reset(&pair);
	}
}

TEST_LIMIT(data_on_reject, 90)
{
	uint8_t room[DATA_ROOM];
	struct pair pair;
	DAT_CONN_QUAL qualifier = pair_listen(&pair);

	for (int length = MAX_REJECT_DATA; length >= 0; length--) {
		test_context("%d bytes", length);
		EXPECT_OK(dat_cr_reject(pair_request(&pair, qualifier), length,
					private_data(room, length)));
		expect_event_data(EXPECT_OUTCOME(pair.client.conn_evd, pair.client_ep,
						 PEER_REJECTED), length, MAX_REJECT_DATA);
		EXPECT_OK(dat_ep_reset(pair.client_ep));
	}
}

/* Neither zeroes nor what looks like the header may change the meaning of a consumer's reject. */
TEST(data_on_reject_is_opaque)
{
	static const uint8_t samples[][8] = { {}, { 2, 0, 2, 0, 9, 9, 9, 9 } };
	DAT_CONNECTION_EVENT_DATA got;
	struct pair pair;
	DAT_CONN_QUAL qualifier = pair_listen(&pair);

	for (int i = 0; i < ARRAY_SIZE(samples); i++) {
		EXPECT_OK(dat_cr_reject(pair_request(&pair, qualifier), 8, (void *)samples[i]));
		got = EXPECT_OUTCOME(pair.client.conn_evd, pair.client_ep,
				     PEER_REJECTED).event_data.connect_event_data;
		EXPECT_GE(got.private_data_size, 8);
		EXPECT_MEM(got.private_data, samples[i], 8);
		EXPECT_OK(dat_ep_reset(pair.client_ep));
	}
}

TEST(data_too_long_is_refused)
{
	uint8_t room[DATA_ROOM] = {};
	struct pair pair;
	DAT_CONN_QUAL qualifier = pair_listen(&pair);
	DAT_CR_HANDLE request;

	EXPECT_RET(connect_with(pair.client_ep, pair.server.address, qualifier, SECOND,
				MAX_CONNECT_DATA + 1, room), DAT_INVALID_PARAMETER);
	EXPECT_RET(connect_with(pair.client_ep, pair.server.address, qualifier, SECOND, -1, room),
		   DAT_INVALID_PARAMETER);
	request = pair_request(&pair, qualifier);
	EXPECT_RET(dat_cr_accept(request, pair.server_ep, MAX_ACCEPT_DATA + 1, room),
		   DAT_INVALID_PARAMETER);
	EXPECT_RET(dat_cr_reject(request, MAX_REJECT_DATA + 1, room), DAT_INVALID_PARAMETER);
	EXPECT_STATE(pair.server_ep, DAT_EP_STATE_UNCONNECTED);
	pair_accept(&pair, request);
}

TEST(data_stays_with_its_request)
{
	DAT_CR_PARAM params[8];
	struct pair pair;
	DAT_CONN_QUAL qualifier = pair_listen(&pair);

	for (int i = 0; i < ARRAY_SIZE(params); i++) {
		pair.client_ep = make_small_ep(&pair.client);
		params[i] = query_request(request_with_data(&pair, qualifier, 20 + i));
	}
	for (int i = 0; i < ARRAY_SIZE(params); i++)
		expect_private_data(params[i].private_data, params[i].private_data_size, 20 + i,
				    MAX_CONNECT_DATA);
}

/* The events are taken only when the EP has had all of its connections. */
TEST(data_stays_with_its_event)
{
	const int rounds = 4;
	uint8_t room[DATA_ROOM];
	struct pair pair;
	DAT_CONN_QUAL qualifier = pair_listen(&pair);
	DAT_EVENT events[rounds];

	for (int i = 0; i < rounds; i++) {
		DAT_CR_HANDLE request = pair_request(&pair, qualifier);
		void *data = private_data(room, 30 + i);

		if (i % 2) {
			EXPECT_OK(dat_cr_reject(request, 30 + i, data));
		} else {
			EXPECT_OK(dat_cr_accept(request, pair.server_ep, 30 + i, data));
			EXPECT_OUTCOME(pair.server.conn_evd, pair.server_ep, ESTABLISHED);
			EXPECT_OK(dat_ep_disconnect(pair.server_ep, ABRUPT));
			EXPECT_OUTCOME(pair.server.conn_evd, pair.server_ep, DISCONNECTED);
		}
		EXPECT_SOON(state_of(pair.client_ep) == DAT_EP_STATE_DISCONNECTED);
		pair_reset(&pair);
	}
	for (int i = 0; i < rounds; i++) {
		events[i] = EXPECT_EVENT(pair.client.conn_evd, i % 2 ? PEER_REJECTED : ESTABLISHED);
		if (!(i % 2))
			EXPECT_EVENT(pair.client.conn_evd, DISCONNECTED);
	}
	for (int i = 0; i < rounds; i++)
		expect_event_data(events[i], 30 + i, i % 2 ? MAX_REJECT_DATA : MAX_ACCEPT_DATA);
}
