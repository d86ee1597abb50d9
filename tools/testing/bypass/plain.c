// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The short ways of a post and a dequeue remember an LMR, room in a queue, and a batch of
 * completions. These cases first get onto them, and then change what is remembered.
 */
#include "fixture.h"

#define SIZE	8
#define BURST	8

static struct pair ends;
static struct node *const client = &ends.client, *const server = &ends.server;

/* A wait would take several completions the long way. */
static DAT_EVENT poll_event(DAT_EVD_HANDLE evd)
{
	DAT_EVENT event;

	EXPECT_SOON(!dat_evd_dequeue(evd, &event));
	EXPECT_EQ(event.evd_handle, evd);
	return event;
}

static DAT_DTO_COMPLETION_EVENT_DATA poll_success(DAT_EVD_HANDLE evd)
{
	DAT_EVENT event = poll_event(evd);

	EXPECT_EQ(event.event_number, DAT_DTO_COMPLETION_EVENT);
	EXPECT_EQ(event.event_data.dto_completion_event_data.status, DAT_DTO_SUCCESS);
	return event.event_data.dto_completion_event_data;
}

static void poll_write(uint64_t id)
{
	DAT_DTO_COMPLETION_EVENT_DATA dto = poll_success(client->request_evd);

	EXPECT_EQ(dto.user_cookie.as_64, id);
	EXPECT_EQ(dto.ep_handle, ends.client_ep);
	EXPECT_EQ(dto.operation, DAT_DTO_RDMA_WRITE);
	EXPECT_EQ(dto.transfered_length, SIZE);
}

static void poll_nothing(DAT_EVD_HANDLE evd)
{
	DAT_EVENT event;

	EXPECT_RET(dat_evd_dequeue(evd, &event), DAT_QUEUE_EMPTY);
}

static DAT_RETURN write_from(DAT_EP_HANDLE ep, const struct region *region, size_t offset,
			     uint64_t id)
{
	return post_write(ep, local_segment(region, offset, SIZE),
			  remote_segment(&server->buffer, 0, SIZE), id);
}

static void write_burst(void)
{
	for (int i = 0; i < BURST; i++)
		EXPECT_OK(write_from(ends.client_ep, &client->buffer, 0, i));
}

/* While an EVD is polled, the library's thread leaves its CQs alone. */
static void start_polling(void)
{
	pair_start(&ends);
	poll_nothing(client->request_evd);
	EXPECT_OK(write_from(ends.client_ep, &client->buffer, 0, 0));
	poll_write(0);
}

TEST(soft_plain_post_checks_its_lmr)
{
	DAT_RMR_TRIPLET remote;
	struct region region;
	struct node other;

	start_polling();
	remote = remote_segment(&server->buffer, 0, SIZE);
	region = make_region(client, NULL, 2 * SIZE, DAT_MEM_PRIV_LOCAL_READ_FLAG);
	EXPECT_OK(write_from(ends.client_ep, &region, SIZE, 1));
	poll_write(1);
	EXPECT_RET(write_from(ends.client_ep, &region, SIZE + 1, 2), DAT_INVALID_PARAMETER);
	EXPECT_RET(write_from(ends.client_ep, &region, -1, 2), DAT_INVALID_PARAMETER);
	EXPECT_RET(post_write(ends.client_ep, local_segment(&region, 0, SIZE + 1), remote, 2),
		   DAT_LENGTH_ERROR);
	EXPECT_RET(post_read(ends.client_ep, local_segment(&region, 0, SIZE), remote, 2),
		   DAT_PRIVILEGES_VIOLATION);

	EXPECT_OK(dat_lmr_free(region.lmr));
	EXPECT_NE(write_from(ends.client_ep, &region, 0, 2), DAT_SUCCESS);
	/* This takes the place of the freed one, in another zone. */
	other = *client;
	EXPECT_OK(dat_pz_create(other.ia, &other.pz));
	region = make_region(&other, NULL, SIZE, DAT_MEM_PRIV_ALL_FLAG);
	EXPECT_RET(write_from(ends.client_ep, &region, 0, 2), DAT_PROTECTION_VIOLATION);

	EXPECT_OK(write_from(ends.client_ep, &client->buffer, 0, 3));
	poll_write(3);
}

/* Plain posts and an empty one, which is not plain, draw on the same room. */
TEST(soft_plain_posts_fill_a_queue_exactly)
{
	DAT_LMR_TRIPLET two[2];

	pair_start(&ends);
	two[0] = local_segment(&server->buffer, 0, SIZE);
	two[1] = local_segment(&server->buffer, SIZE, SIZE);
	for (int i = 0; i < EP_DEPTH; i++)
		EXPECT_OK(dat_ep_post_recv(ends.server_ep, i == SIZE ? 0 : 1 + i % 2, two,
					   cookie(i), 0));
	EXPECT_RET(post_recv(ends.server_ep, two[0], 0), DAT_INSUFFICIENT_RESOURCES);
	poll_nothing(server->recv_evd);
	for (int i = 0; i < EP_DEPTH; i++) {
		DAT_LMR_TRIPLET message = local_segment(&client->buffer, 0, i % SIZE);
		DAT_DTO_COMPLETION_EVENT_DATA dto;

		EXPECT_OK(post_send(ends.client_ep, message, i));
		dto = poll_success(server->recv_evd);
		EXPECT_EQ(dto.user_cookie.as_64, i);
		EXPECT_EQ(dto.transfered_length, i % SIZE);
		EXPECT_EQ(dto.operation, DAT_DTO_RECEIVE);
	}
}

TEST(soft_plain_suppressed_posts_give_their_room_back)
{
	DAT_LMR_TRIPLET two[2];
	DAT_RMR_TRIPLET remote;

	start_polling();
	fill_pattern(client->buffer.data, SIZE, 1);
	two[0] = local_segment(&client->buffer, 0, 1);
	two[1] = local_segment(&client->buffer, 1, SIZE - 1);
	remote = remote_segment(&server->buffer, KIB, SIZE);
	for (int i = 1; i <= 2 * EP_DEPTH; i++) {
		EXPECT_OK(dat_ep_post_rdma_write(ends.client_ep, 2, two, cookie(i), &remote,
						 i % BURST ? DAT_COMPLETION_SUPPRESS_FLAG : 0));
		if (!(i % BURST))
			poll_write(i);
	}
	poll_nothing(client->request_evd);
	EXPECT_SOON(!memcmp(server->buffer.data + KIB, client->buffer.data, SIZE));
	two[1].segment_length = client->buffer.length;
	EXPECT_RET(dat_ep_post_rdma_write(ends.client_ep, 2, two, cookie(0), &remote, 0),
		   DAT_INVALID_PARAMETER);
}

/* The read's data arrives only once the writes before it have completed. */
static void leave_a_batch(void)
{
	start_polling();
	server->buffer.data[KIB] = 1;
	write_burst();
	EXPECT_OK(post_read(ends.client_ep, local_segment(&client->buffer, KIB, 1),
			    remote_segment(&server->buffer, KIB, 1), BURST));
	EXPECT_SOON(__atomic_load_n(&client->buffer.data[KIB], __ATOMIC_ACQUIRE));
	poll_write(0);
}

TEST(soft_plain_batch_is_there_for_a_wait)
{
	leave_a_batch();
	for (int i = 1; i <= BURST; i++)
		EXPECT_DTO(client->request_evd, i);
	poll_nothing(client->request_evd);
}

TEST(soft_plain_batch_outlasts_its_endpoint)
{
	leave_a_batch();
	EXPECT_OK(dat_ep_free(ends.client_ep));
	for (int i = 1; i < BURST; i++)
		EXPECT_EQ(poll_success(client->request_evd).user_cookie.as_64, i);
}

/* A send waits on RoCE for its receive. The module would give up on it only much later. */
TEST(soft_plain_dequeue_ends_a_graceful_disconnect)
{
	DAT_EVENT event;
	DAT_COUNT more;

	if (!transport_is("rxe"))
		SKIP("an iWARP send does not wait for a receive");
	start_polling();
	EXPECT_OK(post_send(ends.client_ep, local_segment(&client->buffer, 0, SIZE), 1));
	EXPECT_OK(dat_ep_disconnect(ends.client_ep, DAT_CLOSE_GRACEFUL_FLAG));
	poll_nothing(client->request_evd);
	EXPECT_OK(post_recv(ends.server_ep, local_segment(&server->buffer, 0, SIZE), 0));
	EXPECT_EQ(poll_success(client->request_evd).user_cookie.as_64, 1);
	EXPECT_OK(dat_evd_wait(client->conn_evd, 1000000 * slowdown(), 1, &event, &more));
	EXPECT_EQ(event.event_number, DAT_CONNECTION_EVENT_DISCONNECTED);
}

TEST(soft_plain_dequeue_lets_a_bind_follow)
{
	DAT_LMR_TRIPLET range;
	DAT_RMR_CONTEXT context;
	DAT_RMR_HANDLE rmr;

	start_polling();
	range = local_segment(&client->buffer, 0, SIZE);
	EXPECT_OK(dat_rmr_create(client->pz, &rmr));
	write_burst();
	EXPECT_OK(dat_rmr_bind(rmr, client->buffer.lmr, &range, DAT_MEM_PRIV_REMOTE_READ_FLAG,
			       DAT_VA_TYPE_VA, ends.client_ep, cookie(0), 0, &context));
	EXPECT_OK(write_from(ends.client_ep, &client->buffer, 0, BURST));
	for (int i = 0; i < BURST; i++)
		poll_write(i);
	EXPECT_EQ(poll_event(client->request_evd).event_number, DAT_RMR_BIND_COMPLETION_EVENT);
	poll_write(BURST);
}

/* The second endpoint is too deep for the EVD's first CQ. */
TEST(soft_plain_dequeue_serves_every_cq)
{
	int next[2] = {};
	DAT_EP_HANDLE deep;
	DAT_EP_ATTR attr;

	start_polling();
	attr = ep_attributes(client);
	attr.max_request_dtos = 8 * NODE_EVD_LENGTH;
	deep = make_ep(client, &attr);
	connect_eps(client, deep, server, make_ep(server, NULL));
	poll_nothing(client->request_evd);
	write_burst();
	for (int i = 0; i < BURST; i++)
		EXPECT_OK(write_from(deep, &client->buffer, 0, i));
	for (int i = 0; i < 2 * BURST; i++) {
		DAT_DTO_COMPLETION_EVENT_DATA dto = poll_success(client->request_evd);

		EXPECT_EQ(dto.user_cookie.as_64, next[dto.ep_handle == deep]++);
	}
	EXPECT_EQ(next[0], BURST);
	EXPECT_OK(dat_ep_free(deep));
	poll_nothing(client->request_evd);
	EXPECT_OK(write_from(ends.client_ep, &client->buffer, 0, 0));
	poll_write(0);
}
