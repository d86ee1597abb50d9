// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Pending requests: how many there can be, what names them, and how long they last. */
#include "abi.h"
#include "raw_verbs.h"

#define BACKLOG	256

static struct raw_pair pair;
static struct raw_node *const client = &pair.client, *const server = &pair.server;

static void connect_another(uint16_t port)
{
	static unsigned int count;

	/* libsiw mistakes the offset of about the 70th QP of a context for an error. */
	if (++count % 32 == 0)
		raw_node_open(client);
	client->ep = raw_make_ep(&client->control, 0, 0);
	client->qp = raw_make_qp(client, IBV_QPT_RC);
	raw_start_connect(client, port);
}

static uint64_t bring_request(uint16_t port)
{
	connect_another(port);
	return EXPECT_RAW(&server->control, REQUEST, 0).event.cookie;
}

/* The refused initiator has an EVD of its own, since the others may time out meanwhile. */
static void expect_overflow(uint16_t port)
{
	client->control = raw_make_evd(client->fd, 1, -1);
	connect_another(port);
	EXPECT_RAW(&client->control, CONNECTION, DAPLT_NON_PEER_REJECTED);
	EXPECT_EQ(EXPECT_RAW(&server->control, OVERFLOW, 0).event.handle, server->control.handle);
}

static int reject(uint64_t request)
{
	return ioctl(server->fd, DAPLT_REQUEST_REJECT, &ARGS(request_reject, .request = request));
}

TEST_LIMIT(backlog_is_bounded, 60)
{
	struct daplt_sp_create sp, other;
	uint64_t requests[BACKLOG], extra;

	become_nobody();
	raw_pair_open(&pair);
	sp = raw_listen(&server->control);
	other = raw_listen(&server->control);
	for (int i = 0; i < BACKLOG; i++)
		requests[i] = bring_request(sp.out_port);
	EXPECT_EQ(describe(server->fd, sp.out_handle).out_used, BACKLOG);
	EXPECT_EQ(describe(server->fd, sp.out_handle).out_capacity, BACKLOG);
	expect_overflow(sp.out_port);
	EXPECT_EQ(raw_query_ia(server->fd).out_counters[DAPLT_COUNT_OVERFLOWS], 1);

	/* One SP's full backlog takes nothing from another's, and gains nothing from it. */
	extra = bring_request(other.out_port);
	EXPECT_ERRNO(ioctl(server->fd, DAPLT_REQUEST_HANDOFF,
			   &ARGS(request_handoff, .request = extra, .port = sp.out_port)), ENOBUFS);
	EXPECT_SYS(reject(extra));
	expect_overflow(sp.out_port);

	EXPECT_SYS(reject(requests[BACKLOG / 2]));
	extra = bring_request(sp.out_port);
	EXPECT_ERRNO(reject(requests[BACKLOG / 2]), ENOENT);
	requests[BACKLOG / 2] = extra;
	expect_overflow(sp.out_port);

	EXPECT_SYS(raw_free(server->fd, sp.out_handle, DAPLT_TYPE_SP));
	for (int i = 0; i < BACKLOG; i++)
		EXPECT_SYS(reject(requests[i]));
}

TEST(backlog_follows_the_evd)
{
	struct daplt_sp_create sp;
	struct raw_evd longer;

	become_nobody();
	raw_pair_open(&pair);
	longer = raw_make_evd(server->fd, BACKLOG + 1, -1);
	EXPECT_EQ(describe(server->fd, raw_listen(&longer).out_handle).out_capacity, BACKLOG + 1);

	/* The events that the process holds count towards the EVD's length. */
	sp = raw_listen(&server->control);
	server->control.ring->queued = RAW_EVD_LENGTH - 1;
	bring_request(sp.out_port);
	server->control.ring->queued = RAW_EVD_LENGTH;
	expect_overflow(sp.out_port);
	server->control.ring->queued = UINT32_MAX;
	expect_overflow(sp.out_port);
}

/* every_bit_of_a_request_counts spoils a cookie. This takes one for something else. */
TEST(request_is_no_object)
{
	uint64_t request;

	become_nobody();
	raw_pair_open(&pair);
	request = raw_pair_request(&pair);
	EXPECT_EQ(raw_count_objects(server->fd), 4);
	for (int type = DAPLT_TYPE_PZ; type <= DAPLT_TYPE_PEER + 1; type++)
		EXPECT_REFUSED(server->fd, DAPLT_FREE, &ARGS(free, .handle = request, .type = type),
			       type > DAPLT_TYPE_PEER ? EINVAL : ENOENT);
	EXPECT_ERRNO(reject(0), ENOENT);
	EXPECT_ERRNO(reject(server->ep), ENOENT);
	EXPECT_ERRNO(ioctl(client->fd, DAPLT_REQUEST_REJECT,
			   &ARGS(request_reject, .request = request)), ENOENT);
	EXPECT_SYS(reject(request));
	EXPECT_ERRNO(reject(request), ENOENT);
	EXPECT_RAW(&client->control, CONNECTION, DAPLT_PEER_REJECTED);
}

TEST(request_keeps_its_own_endpoint)
{
	struct daplt_ep_create args;

	become_nobody();
	raw_pair_open(&pair);
	args = ARGS(ep_create, .request = raw_pair_request(&pair), .evd = server->control.handle);
	EXPECT_SYS(ioctl(server->fd, DAPLT_EP_CREATE, &args));
	EXPECT_EQ(raw_query_ep(server->fd, args.out_handle).out_state, DAPLT_EP_TENTATIVE);
	EXPECT_REFUSED(server->fd, DAPLT_EP_CREATE, &args, EBADFD);
	EXPECT_REFUSED(server->fd, DAPLT_FREE,
		       &ARGS(free, .handle = args.out_handle, .type = DAPLT_TYPE_EP), EBUSY);
	EXPECT_REFUSED(server->fd, DAPLT_REQUEST_ACCEPT,
		       &ARGS(request_accept, .request = args.request, .ep = server->ep,
			     .param = raw_param(server)), EINVAL);
	server->ep = args.out_handle;
	raw_pair_accept(&pair, args.request);
	EXPECT_SYS(raw_free(server->fd, server->ep, DAPLT_TYPE_EP));
}

TEST(handoff_stays_with_one_user)
{
	struct raw_evd foreign = raw_make_evd(raw_open_ia(), 1, -1);
	uint64_t request;

	become_nobody();
	raw_pair_open(&pair);
	request = raw_pair_request(&pair);
	EXPECT_REFUSED(server->fd, DAPLT_REQUEST_HANDOFF,
		       &ARGS(request_handoff, .request = request,
			     .port = raw_listen(&foreign).out_port), EPERM);
	EXPECT_EQ(foreign.ring->tail, 0);
	raw_pair_accept(&pair, request);
}
