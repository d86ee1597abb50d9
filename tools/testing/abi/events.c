// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* How events, completion signals and actions reach the process. */
#include <poll.h>

#include "abi.h"
#include "admin.h"
#include "raw_verbs.h"

#define EVENTS	(2 * DAPLT_RING_ENTRIES + 1)

static uint16_t closed_port(const struct raw_node *node)
{
	struct daplt_sp_create sp = raw_listen(&node->control);

	EXPECT_SYS(raw_free(node->fd, sp.out_handle, DAPLT_TYPE_SP));
	return sp.out_port;
}

/* Posts one event, about a new endpoint, and returns that. */
static uint32_t post_event(struct raw_node *node, uint16_t closed)
{
	node->ep = raw_make_ep(&node->control, 0, 0);
	raw_start_connect(node, closed);
	EXPECT_SOON(raw_query_ep(node->fd, node->ep).out_state == DAPLT_EP_DISCONNECTED);
	return node->ep;
}

static void expect_event_of(const struct raw_node *node, uint32_t ep)
{
	EXPECT_EQ(EXPECT_RAW(&node->control, CONNECTION, DAPLT_NON_PEER_REJECTED).event.handle, ep);
}

static struct daplt_ia_action next_action(int fd)
{
	struct daplt_ia_action action = ARGS(ia_action);

	EXPECT_EQ(poll_for(fd, patience_us()), POLLIN);
	EXPECT_SYS(ioctl(fd, DAPLT_IA_ACTION, &action));
	return action;
}

static void expect_check_of(const struct raw_evd *evd)
{
	struct daplt_ia_action action = next_action(evd->fd);

	EXPECT_EQ(action.out_type, DAPLT_ACTION_CHECK_EVD);
	EXPECT_EQ(action.out_handle, evd->handle);
	EXPECT_EQ(action.out_context, evd->context);
}

static void expect_no_action(int fd)
{
	EXPECT_EQ(poll_for(fd, quiet_us()), 0);
	EXPECT_REFUSED(fd, DAPLT_IA_ACTION, &ARGS(ia_action), EAGAIN);
}

/* There are more than the ring has entries, and than the EVD is long. */
TEST(events_wait_for_room_in_order)
{
	uint32_t eps[EVENTS];
	struct raw_node node;
	uint16_t port;

	become_nobody();
	raw_node_open(&node);
	port = closed_port(&node);
	for (int i = 0; i < EVENTS; i++)
		eps[i] = post_event(&node, port);
	EXPECT_EQ(node.control.ring->tail, DAPLT_RING_ENTRIES);
	EXPECT_EQ(node.control.ring->waiting, EVENTS - DAPLT_RING_ENTRIES);
	EXPECT_EQ(describe(node.fd, node.control.handle).out_used, EVENTS);
	EXPECT_NO_KERNEL_DATA(node.control.ring, getpagesize());

	EXPECT_REFUSED(node.fd, DAPLT_EP_RESET, &ARGS(ep_reset, .ep = node.ep), ENOBUFS);
	/* An event that is in the ring outlives its endpoint, and one that waits does not. */
	EXPECT_SYS(raw_free(node.fd, eps[0], DAPLT_TYPE_EP));
	EXPECT_SYS(raw_free(node.fd, eps[DAPLT_RING_ENTRIES], DAPLT_TYPE_EP));
	for (int i = 0; i < EVENTS; i++)
		if (i != DAPLT_RING_ENTRIES)
			expect_event_of(&node, eps[i]);
	EXPECT_EQ(describe(node.fd, node.control.handle).out_used, 0);
	EXPECT_SYS(ioctl(node.fd, DAPLT_EP_RESET, &ARGS(ep_reset, .ep = node.ep)));
}

TEST(wrong_head_loses_no_event)
{
	struct raw_node node;
	uint32_t ep;

	become_nobody();
	raw_node_open(&node);
	memset(node.control.ring, 0x77, getpagesize());
	ep = post_event(&node, closed_port(&node));
	EXPECT_EQ(node.control.ring->waiting, 1);
	node.control.ring->head = 0;
	node.control.ring->tail = 0;
	expect_event_of(&node, ep);
	EXPECT_EQ(node.control.ring->tail, 1);
}

TEST(event_that_nobody_takes)
{
	struct daplt_cno_create cno;
	struct raw_node node;
	uint32_t ep;

	become_nobody();
	raw_node_open(&node);
	cno = raw_make_cno(node.fd);
	set_cno(&node.control, cno.out_handle, 0);
	expect_no_action(node.fd);
	EXPECT_EQ(poll_for(cno.out_fd, 0), 0);

	ep = post_event(&node, closed_port(&node));
	EXPECT_EQ(poll_for(cno.out_fd, 0), POLLIN);
	expect_check_of(&node.control);
	expect_event_of(&node, ep);
	EXPECT_EQ(poll_for(cno.out_fd, 0), 0);
	expect_no_action(node.fd);

	/* An action goes with its EVD. */
	post_event(&node, closed_port(&node));
	EXPECT_EQ(poll_for(node.fd, patience_us()), POLLIN);
	EXPECT_SYS(ioctl(node.fd, DAPLT_IA_CLOSE, &ARGS(ia_close)));
	expect_no_action(node.fd);
	EXPECT_SYS(ioctl(node.fd, DAPLT_QP_RECLAIM, &ARGS(qp_reclaim, .qp_num = node.qp->qp_num)));
}

/* Sends the server one message, with its CQ armed. */
static void signal_server(struct raw_pair *pair)
{
	EXPECT_EQ(ibv_req_notify_cq(pair->server.cq, 0), 0);
	EXPECT_EQ(raw_post_recv(&pair->server, 0, KIB), 0);
	EXPECT_EQ(raw_post_send(&pair->client, 0, 1), 0);
}

static void read_signal(const struct raw_node *node)
{
	struct ibv_cq *cq;
	void *context;

	EXPECT_EQ(poll_for(node->channel->fd, patience_us()), POLLIN);
	EXPECT_SYS(ibv_get_cq_event(node->channel, &cq, &context));
	ibv_ack_cq_events(cq, 1);
	EXPECT_EQ(raw_poll(node).status, IBV_WC_SUCCESS);
}

TEST(channel_signals)
{
	struct daplt_cno_create cno;
	struct raw_pair pair;
	struct raw_evd *evd = &pair.server.transfers;
	uint32_t sequence;

	become_nobody();
	raw_pair_open(&pair);
	raw_pair_connect(&pair);
	/* The connection's own events may have led to an action. */
	if (poll_for(evd->fd, quiet_us()))
		expect_check_of(&pair.server.control);

	sequence = raw_sequence(evd);
	signal_server(&pair);
	EXPECT_SYS(raw_wait(evd, sequence, patience_us()));
	EXPECT_EQ(evd->ring->signals, 1);
	EXPECT_EQ(evd->ring->tail, 0);
	expect_check_of(evd);
	/* The module has left it in the channel. */
	read_signal(&pair.server);
	evd->ring->signals_seen = 1;

	cno = raw_make_cno(evd->fd);
	set_cno(evd, cno.out_handle, 0);
	EXPECT_EQ(poll_for(cno.out_fd, 0), 0);
	signal_server(&pair);
	EXPECT_EQ(poll_for(cno.out_fd, patience_us()), POLLIN);
	read_signal(&pair.server);
	evd->ring->signals_seen = 2;
	EXPECT_EQ(poll_for(cno.out_fd, 0), 0);

	EXPECT_SYS(raw_free(evd->fd, evd->handle, DAPLT_TYPE_EVD));
	signal_server(&pair);
	read_signal(&pair.server);
	EXPECT_EQ(evd->ring->signals, 2);
	expect_no_action(evd->fd);
}

TEST(channel_has_one_watcher)
{
	struct daplt_evd_create args;
	struct raw_node node;
	int other;

	become_nobody();
	raw_node_open(&node);
	other = raw_open_ia();
	args = ARGS(evd_create, .length = 1, .channel_fd = node.verbs->cmd_fd);
	EXPECT_REFUSED(node.fd, DAPLT_EVD_CREATE, &args, EBADF);
	args.channel_fd = node.channel->fd;
	EXPECT_REFUSED(node.fd, DAPLT_EVD_CREATE, &args, EBUSY);
	EXPECT_REFUSED(other, DAPLT_EVD_CREATE, &args, EBUSY);
	EXPECT_SYS(raw_free(node.fd, node.transfers.handle, DAPLT_TYPE_EVD));
	EXPECT_SYS(ioctl(other, DAPLT_EVD_CREATE, &args));
}

TEST(watch_outlasts_the_descriptor)
{
	struct raw_pair pair;
	uint32_t sequence;

	become_nobody();
	raw_pair_open(&pair);
	raw_pair_connect(&pair);
	EXPECT_SYS(close(pair.server.channel->fd));
	sequence = raw_sequence(&pair.server.transfers);
	signal_server(&pair);
	EXPECT_SYS(raw_wait(&pair.server.transfers, sequence, patience_us()));
	EXPECT_EQ(pair.server.transfers.ring->signals, 1);
}

TEST(qp_of_an_abandoned_connect)
{
	struct daplt_qp_reclaim reclaim;
	struct daplt_ia_action action;
	struct raw_pair pair;
	struct raw_node *client = &pair.client;
	uint64_t request;

	become_nobody();
	raw_pair_open(&pair);
	request = raw_pair_request(&pair);
	EXPECT_SYS(raw_free(client->fd, client->ep, DAPLT_TYPE_EP));
	reclaim = ARGS(qp_reclaim, .qp_num = client->qp->qp_num);
	if (client->iwarp) {
		EXPECT_ERRNO(ioctl(client->fd, DAPLT_QP_RECLAIM, &reclaim), EBUSY);
		EXPECT_REFUSED(client->fd, DAPLT_EP_CONNECT,
			       &ARGS(ep_connect, .ep = raw_make_ep(&client->control, 0, 0),
				     .address = raw_address(closed_port(client)),
				     .timeout_us = DAPLT_FOREVER, .param = raw_param(client)),
			       EBUSY);
		EXPECT_SYS(ioctl(client->fd, DAPLT_IA_CLOSE, &ARGS(ia_close)));
		expect_no_action(client->fd);

		EXPECT_SYS(ioctl(pair.server.fd, DAPLT_REQUEST_REJECT,
				 &ARGS(request_reject, .request = request)));
		action = next_action(client->fd);
		EXPECT_EQ(action.out_type, DAPLT_ACTION_DESTROY_QP);
		EXPECT_EQ(action.out_handle, reclaim.qp_num);
	}
	EXPECT_SYS(ioctl(client->fd, DAPLT_QP_RECLAIM, &reclaim));
	expect_no_action(client->fd);
	EXPECT_EQ(ibv_destroy_qp(client->qp), 0);
}

/* On rxe and siw the removal lasts until the contexts are closed, so it runs beside the case. */
TEST_LIMIT(device_gone, 60)
{
	struct raw_pair pair;
	struct raw_node *node = &pair.client;
	struct ibv_comp_channel *channel;
	struct daplt_list_ias list;
	uint32_t type;

	admin_start();
	become_nobody();
	raw_pair_open(&pair);
	raw_pair_connect(&pair);
	/* The module has the last reference to this one. */
	channel = ibv_create_comp_channel(node->verbs);
	EXPECT(channel);
	raw_make_evd(node->fd, 1, channel->fd);
	EXPECT_EQ(ibv_destroy_comp_channel(channel), 0);
	admin("rm -f /tmp/device-back; setsid sh -c '%s; %s; %s; >/tmp/device-back' >/dev/null &",
	      ADMIN_REMOVE_DEVICE, ADMIN_ADD_DEVICE, ADMIN_AWAIT_ADDRESS);
	while ((type = next_action(node->fd).out_type) != DAPLT_ACTION_DEVICE_GONE)
		EXPECT_EQ(type, DAPLT_ACTION_CHECK_EVD);
	EXPECT_EQ(describe(node->fd, node->control.handle).out_used, 1);
	EXPECT_RAW(&node->control, CONNECTION, DAPLT_BROKEN);
	EXPECT_RAW(&pair.server.control, CONNECTION, DAPLT_BROKEN);
	list = ARGS(list_ias, .after = raw_query_ia(node->fd).out_id - 1);
	EXPECT_SYS(ioctl(node->fd, DAPLT_LIST_IAS, &list));
	EXPECT_EQ(list.out_lost, 1);

	EXPECT_REFUSED(node->fd, DAPLT_EP_RESET, &ARGS(ep_reset, .ep = node->ep), ENODEV);
	EXPECT_REFUSED(node->fd, DAPLT_CNO_CREATE, &ARGS(cno_create), ENODEV);
	EXPECT_REFUSED(node->fd, DAPLT_SP_CREATE, &ARGS(sp_create, .evd = node->control.handle),
		       ENODEV);
	EXPECT_SYS(raw_free(node->fd, node->ep, DAPLT_TYPE_EP));

	/* The IAs stay open, and their EVDs must not keep the channels. */
	raw_close_verbs(&pair.client);
	raw_close_verbs(&pair.server);
	EXPECT_SOON(!access("/tmp/device-back", F_OK));
}
