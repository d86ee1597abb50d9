// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* What a connect and an accept check, and what the module does with the process's reports. */
#include <fcntl.h>
#include <netinet/in.h>

#include "abi.h"
#include "raw_verbs.h"

#define EXPECT_STATE(node, state)	EXPECT_EQ(state_of(node), DAPLT_EP_##state)

static struct raw_pair pair;
static struct raw_node *const client = &pair.client, *const server = &pair.server;

static uint32_t state_of(const struct raw_node *node)
{
	return raw_query_ep(node->fd, node->ep).out_state;
}

static void open_pair(void)
{
	become_nobody();
	raw_pair_open(&pair);
}

static void need_ib_cm(void)
{
	if (transport_is("siw"))
		SKIP("iWARP has no such step");
}

static struct daplt_ep_connect connect_args(void)
{
	return ARGS(ep_connect, .ep = client->ep, .timeout_us = DAPLT_FOREVER,
		    .address = raw_address(raw_listen(&server->control).out_port),
		    .param = raw_param(client));
}

static struct daplt_request_accept accept_args(uint64_t request)
{
	return ARGS(request_accept, .request = request, .ep = server->ep,
		    .param = raw_param(server));
}

/* @param is inside @args, and valid for @node. */
static void expect_only_own_qp(const struct raw_node *node, const struct raw_node *other,
			       unsigned long command, void *args, struct daplt_conn_param *param)
{
	struct ibv_qp *destroyed = raw_make_qp(node, IBV_QPT_RC);
	uint32_t own = param->qp_num;
	int ends[2];

	EXPECT_SYS(pipe(ends));
	const struct {
		int fd;
		uint32_t qp_num;
		int error;
	} wrong[] = {
		{ -1, own, EBADF },
		{ 1000, own, EBADF },
		{ ends[0], own, EBADF },
		{ node->channel->fd, own, EBADF },
		{ EXPECT_SYS(open("/dev/null", O_RDWR)), own, EPERM },
		{ node->fd, own, EPERM },
		{ other->verbs->cmd_fd, own, EPERM },
		{ param->verbs_fd, other->qp->qp_num, EPERM },
		{ param->verbs_fd, destroyed->qp_num, ENOENT },
		{ param->verbs_fd, own | 1U << 24, ENOENT },
		{ param->verbs_fd, UINT32_MAX, ENOENT },
	};

	EXPECT_EQ(ibv_destroy_qp(destroyed), 0);
	for (size_t i = 0; i < ARRAY_SIZE(wrong); i++) {
		test_context("descriptor %d, QP %#x", wrong[i].fd, wrong[i].qp_num);
		param->verbs_fd = wrong[i].fd;
		param->qp_num = wrong[i].qp_num;
		EXPECT_REFUSED(node->fd, command, args, wrong[i].error);
	}
	if (!node->iwarp) {
		/* The kernel's own management QP, under the number that restrack gives it. */
		param->qp_num = 1 | 1U << 24;
		EXPECT_REFUSED(node->fd, command, args, EPERM);
		param->qp_num = raw_make_qp(node, IBV_QPT_UD)->qp_num;
		EXPECT_REFUSED(node->fd, command, args, EINVAL);
		param->qp_num = raw_make_qp(node, IBV_QPT_UC)->qp_num;
		EXPECT_REFUSED(node->fd, command, args, EINVAL);
	}
	*param = raw_param(node);
}

TEST(qp_must_be_the_callers)
{
	struct daplt_request_accept accept;
	struct daplt_ep_connect connect;

	open_pair();
	connect = connect_args();
	expect_only_own_qp(client, server, DAPLT_EP_CONNECT, &connect, &connect.param);
	EXPECT_SYS(ioctl(client->fd, DAPLT_EP_CONNECT, &connect));
	accept = accept_args(EXPECT_RAW(&server->control, REQUEST, 0).event.cookie);
	expect_only_own_qp(server, client, DAPLT_REQUEST_ACCEPT, &accept, &accept.param);
	raw_pair_accept(&pair, accept.request);
	raw_pair_exchange(&pair);
}

TEST(connection_values)
{
	struct daplt_ep_connect valid, args;
	struct daplt_request_accept accept;
	struct daplt_ia_attr limits;
	uint64_t request;

	open_pair();
	limits = raw_query_ia(client->fd).out_attr;
	valid = connect_args();
	valid.param.data = (uintptr_t)client->buffer;
	args = valid;
	args.timeout_us = 0;
	EXPECT_REFUSED(client->fd, DAPLT_EP_CONNECT, &args, EINVAL);
	args = valid;
	args.param.data_length = limits.max_connect_data + 1;
	EXPECT_REFUSED(client->fd, DAPLT_EP_CONNECT, &args, EINVAL);
	args.param.data_length = 256;
	EXPECT_REFUSED(client->fd, DAPLT_EP_CONNECT, &args, EINVAL);
	args = valid;
	args.address.family = AF_INET6;
	EXPECT_REFUSED(client->fd, DAPLT_EP_CONNECT, &args, EAFNOSUPPORT);
	args.address = (struct daplt_address){ AF_INET, valid.address.port };
	EXPECT_REFUSED(client->fd, DAPLT_EP_CONNECT, &args, EAFNOSUPPORT);

	request = raw_pair_request(&pair);
	EXPECT_REFUSED(client->fd, DAPLT_EP_CONNECT, &valid, EBADFD);
	EXPECT_REFUSED(client->fd, DAPLT_EP_RESET, &ARGS(ep_reset, .ep = client->ep), EBADFD);
	EXPECT_REFUSED(client->fd, DAPLT_EP_MODIFY,
		       &ARGS(ep_modify, .ep = client->ep, .evd = client->transfers.handle), EBADFD);
	accept = accept_args(request);
	accept.param.data = valid.param.data;
	accept.param.data_length = limits.max_accept_data + 1;
	EXPECT_REFUSED(server->fd, DAPLT_REQUEST_ACCEPT, &accept, EINVAL);
	EXPECT_REFUSED(server->fd, DAPLT_REQUEST_REJECT,
		       &ARGS(request_reject, .request = request, .data = valid.param.data,
			     .data_length = limits.max_reject_data + 1), EINVAL);
	EXPECT_REFUSED(server->fd, DAPLT_REQUEST_HANDOFF,
		       &ARGS(request_handoff, .request = request, .port = 1), ECONNREFUSED);
	EXPECT_REFUSED(server->fd, DAPLT_REQUEST_HANDOFF,
		       &ARGS(request_handoff, .request = request, .port = 65536), EINVAL);
	raw_pair_accept(&pair, request);
}

static void expect_detail(const struct daplt_detail *detail, size_t length, uint64_t seed,
			  int reads_in, int reads_out)
{
	EXPECT_EQ(detail->data_length, length);
	EXPECT_PATTERN(detail->data, length, seed);
	EXPECT_EQ(detail->reads_in, reads_in);
	EXPECT_EQ(detail->reads_out, reads_out);
}

TEST(what_events_say)
{
	struct daplt_ep_create ep = ARGS(ep_create, .context = random_u64());
	struct daplt_sp_create sp = ARGS(sp_create, .context = random_u64());
	struct daplt_request_accept accept;
	struct daplt_ep_connect connect;
	struct daplt_ring_entry entry;
	struct daplt_ia_attr limits;
	struct daplt_address local;

	open_pair();
	limits = raw_query_ia(client->fd).out_attr;
	ep.evd = client->control.handle;
	sp.evd = server->control.handle;
	EXPECT_SYS(ioctl(client->fd, DAPLT_EP_CREATE, &ep));
	EXPECT_SYS(ioctl(server->fd, DAPLT_SP_CREATE, &sp));
	client->ep = ep.out_handle;
	connect = connect_args();
	connect.address = raw_address(sp.out_port);
	connect.param.reads_in = 3;
	connect.param.reads_out = 5;
	connect.param.data = (uintptr_t)client->buffer;
	connect.param.data_length = limits.max_connect_data;
	fill_pattern(client->buffer, KIB, 1);
	EXPECT_SYS(ioctl(client->fd, DAPLT_EP_CONNECT, &connect));

	entry = EXPECT_RAW(&server->control, REQUEST, 0);
	EXPECT_EQ(entry.event.handle, sp.out_handle);
	EXPECT_EQ(entry.event.context, sp.context);
	EXPECT_EQ(entry.event.value, sp.out_port);
	expect_detail(&entry.detail, limits.max_connect_data, 1, 3, 5);
	local = raw_query_ep(client->fd, client->ep).out_local;
	EXPECT_MEM(&entry.detail.remote, &local, sizeof(local));

	accept = accept_args(entry.event.cookie);
	accept.param.reads_in = 4;
	accept.param.reads_out = 6;
	accept.param.data = (uintptr_t)server->buffer;
	accept.param.data_length = limits.max_accept_data;
	fill_pattern(server->buffer, KIB, 2);
	EXPECT_SYS(ioctl(server->fd, DAPLT_REQUEST_ACCEPT, &accept));
	EXPECT_EQ(accept.out_reads_in, 4);
	EXPECT_EQ(accept.out_reads_out, 3);
	EXPECT_EQ(accept.out_make_ready, !server->iwarp);
	if (server->iwarp) {
		EXPECT_BYTES(&accept.out_path, sizeof(accept.out_path), 0);
	} else {
		EXPECT_EQ(accept.out_path.dest_qp_num, client->qp->qp_num);
		EXPECT_EQ(raw_make_ready(server->qp, &accept.out_path, 4, 3), 0);
		EXPECT_SYS(raw_report(server, DAPLT_REPORT_READY));
	}

	entry = raw_finish_connect(client);
	EXPECT_EQ(entry.event.handle, client->ep);
	EXPECT_EQ(entry.event.context, ep.context);
	EXPECT_EQ(entry.event.flags, 0);
	/* An accepting siw serves what it is asked to, whatever it has been told. */
	expect_detail(&entry.detail, limits.max_accept_data, 2, 3, transport_is("siw") ? 5 : 4);
	entry = EXPECT_RAW(&server->control, CONNECTION, DAPLT_ESTABLISHED);
	EXPECT_EQ(entry.event.flags, DAPLT_EVENT_PASSIVE);
	expect_detail(&entry.detail, 0, 0, 4, 3);

	EXPECT_SYS(raw_disconnect(client, DAPLT_DISCONNECT_GRACEFUL));
	EXPECT_EQ(EXPECT_RAW(&server->control, CONNECTION, DAPLT_DISCONNECTED).event.flags,
		  DAPLT_EVENT_BY_PEER);
	EXPECT_EQ(EXPECT_RAW(&client->control, CONNECTION, DAPLT_DISCONNECTED).event.flags, 0);
	EXPECT_NO_KERNEL_DATA(client->control.ring, getpagesize());
	EXPECT_NO_KERNEL_DATA(server->control.ring, getpagesize());
}

/* Makes each of @reports, which are bits; and every report for another QP. */
static void expect_ignored(const struct raw_node *node, unsigned int reports)
{
	uint32_t state = state_of(node);
	uint32_t sequence = raw_sequence(&node->control);

	for (int report = DAPLT_REPORT_READY; report <= DAPLT_REPORT_BROKEN; report++) {
		test_context("state %u, report %d", state, report);
		EXPECT_SYS(ioctl(node->fd, DAPLT_EP_REPORT,
				 &ARGS(ep_report, .ep = node->ep, .qp_num = node->qp->qp_num + 1,
				       .report = report)));
		if (reports & 1 << report)
			EXPECT_SYS(raw_report(node, report));
		EXPECT_EQ(state_of(node), state);
		EXPECT_EQ(raw_sequence(&node->control), sequence);
	}
}

TEST(untimely_reports_are_ignored)
{
	uint64_t request;

	open_pair();
	expect_ignored(client, ~0U);
	request = raw_pair_request(&pair);
	expect_ignored(client, ~(1U << DAPLT_REPORT_NOT_READY));
	raw_pair_accept(&pair, request);
	expect_ignored(client, ~(1U << DAPLT_REPORT_FAILED | 1U << DAPLT_REPORT_SILENT));
	expect_ignored(server, ~(1U << DAPLT_REPORT_FAILED | 1U << DAPLT_REPORT_SILENT));
	raw_pair_exchange(&pair);
	EXPECT_SYS(raw_report(client, DAPLT_REPORT_FAILED));
	EXPECT_RAW(&client->control, CONNECTION, DAPLT_BROKEN);
	expect_ignored(client, ~0U);
	EXPECT_RAW(&server->control, CONNECTION, DAPLT_DISCONNECTED);
}

/* Leaves the client with DAPLT_EVENT_MAKE_READY taken, and unanswered. */
static void connect_until_rep(uint64_t timeout_us)
{
	struct daplt_ep_connect connect;

	need_ib_cm();
	open_pair();
	connect = connect_args();
	connect.timeout_us = timeout_us;
	EXPECT_SYS(ioctl(client->fd, DAPLT_EP_CONNECT, &connect));
	raw_accept(server, EXPECT_RAW(&server->control, REQUEST, 0).event.cookie);
	EXPECT_EQ(EXPECT_RAW(&client->control, MAKE_READY, 0).detail.path.dest_qp_num,
		  server->qp->qp_num);
}

TEST(initiator_is_not_ready)
{
	connect_until_rep(DAPLT_FOREVER);
	expect_ignored(client, ~(1U << DAPLT_REPORT_READY | 1U << DAPLT_REPORT_NOT_READY));
	EXPECT_STATE(client, ACTIVE_PENDING);
	EXPECT_STATE(server, COMPLETION_PENDING);
	EXPECT_SYS(raw_report(client, DAPLT_REPORT_NOT_READY));
	EXPECT_RAW(&client->control, CONNECTION, DAPLT_BROKEN);
	EXPECT_RAW(&server->control, CONNECTION, DAPLT_ACCEPT_FAILED);
}

TEST(initiator_never_answers)
{
	connect_until_rep(patience_us() / 10);
	EXPECT_RAW(&client->control, CONNECTION, DAPLT_TIMED_OUT);
	EXPECT_RAW(&server->control, CONNECTION, DAPLT_ACCEPT_FAILED);
}

TEST(traffic_stands_for_the_rtu)
{
	connect_until_rep(DAPLT_FOREVER);
	EXPECT_SYS(raw_report(server, DAPLT_REPORT_TRAFFIC));
	EXPECT_RAW(&server->control, CONNECTION, DAPLT_ESTABLISHED);
	EXPECT_STATE(client, ACTIVE_PENDING);
}

TEST(acceptor_is_not_ready)
{
	struct daplt_request_accept accept;

	need_ib_cm();
	open_pair();
	accept = accept_args(raw_pair_request(&pair));
	EXPECT_SYS(ioctl(server->fd, DAPLT_REQUEST_ACCEPT, &accept));
	expect_ignored(server, ~(1U << DAPLT_REPORT_READY | 1U << DAPLT_REPORT_NOT_READY));
	EXPECT_ERRNO(raw_wait(&client->control, 0, quiet_us()), ETIMEDOUT);
	EXPECT_SYS(raw_report(server, DAPLT_REPORT_NOT_READY));
	EXPECT_RAW(&server->control, CONNECTION, DAPLT_ACCEPT_FAILED);
	EXPECT_RAW(&client->control, CONNECTION, DAPLT_NON_PEER_REJECTED);
}

TEST(acceptor_never_answers)
{
	struct daplt_request_accept accept;
	unsigned int seconds;
	int result;

	need_ib_cm();
	raw_pair_open(&pair);
	accept = accept_args(raw_pair_request(&pair));
	seconds = set_parameter("peer_timeout", 1);
	result = ioctl(server->fd, DAPLT_REQUEST_ACCEPT, &accept);
	set_parameter("peer_timeout", seconds);
	EXPECT_EQ(result, 0);
	EXPECT_RAW(&server->control, CONNECTION, DAPLT_ACCEPT_FAILED);
	EXPECT_RAW(&client->control, CONNECTION, DAPLT_NON_PEER_REJECTED);
}

TEST(graceful_disconnect_waits_for_the_report)
{
	open_pair();
	raw_pair_connect(&pair);
	client->usage->requests.posted = 1;
	EXPECT_SYS(raw_disconnect(client, DAPLT_DISCONNECT_GRACEFUL));
	EXPECT_ERRNO(raw_wait(&server->control, raw_sequence(&server->control), quiet_us()),
		     ETIMEDOUT);
	EXPECT_STATE(client, DISCONNECT_PENDING);
	raw_pair_exchange(&pair);
	EXPECT_SYS(raw_report(client, DAPLT_REPORT_DRAINED));
	EXPECT_RAW(&server->control, CONNECTION, DAPLT_DISCONNECTED);
	EXPECT_RAW(&client->control, CONNECTION, DAPLT_DISCONNECTED);
}

static void disconnect_from_busy_server(void)
{
	need_ib_cm();
	open_pair();
	raw_pair_connect(&pair);
	server->usage->requests.posted = 1;
	EXPECT_SYS(raw_disconnect(client, DAPLT_DISCONNECT_GRACEFUL));
	EXPECT_EQ(EXPECT_RAW(&server->control, DRAIN, 0).event.handle, server->ep);
}

TEST(drain_is_answered)
{
	disconnect_from_busy_server();
	EXPECT_SYS(raw_report(server, DAPLT_REPORT_DRAINED));
	EXPECT_STATE(server, DISCONNECTED);
	EXPECT_RAW(&client->control, CONNECTION, DAPLT_DISCONNECTED);
}

TEST(drain_is_never_answered)
{
	disconnect_from_busy_server();
	EXPECT_EQ(EXPECT_RAW(&server->control, CONNECTION, DAPLT_DISCONNECTED).event.flags,
		  DAPLT_EVENT_BY_PEER);
	EXPECT_RAW(&client->control, CONNECTION, DAPLT_DISCONNECTED);
}

TEST(stalls_are_told_one_at_a_time)
{
	const unsigned int period_us = 250000;
	struct daplt_event event;
	unsigned int seconds;
	uint64_t request;

	raw_pair_open(&pair);
	request = raw_pair_request(&pair);
	seconds = set_parameter("peer_timeout", 1);
	raw_accept(server, request);
	raw_finish_connect(client);
	set_parameter("peer_timeout", seconds);

	EXPECT_ERRNO(raw_wait(&client->control, raw_sequence(&client->control), 3 * period_us),
		     ETIMEDOUT);
	client->usage->requests.posted = 1;
	EXPECT_SOON(describe(client->fd, client->control.handle).out_used);
	usleep(3 * period_us);
	EXPECT_EQ(describe(client->fd, client->control.handle).out_used, 1);
	event = EXPECT_RAW(&client->control, STALLED, 0).event;
	EXPECT_EQ(event.handle, client->ep);
	EXPECT_EQ(event.value, period_us / 1000);
	EXPECT_EQ(event.flags, 0);
	/* Only where the transport cannot tell does the module ask the peer's host. */
	EXPECT_SOON(EXPECT_RAW(&client->control, STALLED, 0).event.flags ==
		    (client->iwarp ? 0 : DAPLT_EVENT_HOST_ALIVE));
	EXPECT_STATE(client, CONNECTED);
}

static void expect_peer(const struct raw_node *node, const struct daplt_conn_param *param,
			const struct raw_node *other, unsigned int flags)
{
	struct daplt_ring_entry entry = EXPECT_RAW(&node->control, PEER, DAPLT_ESTABLISHED);

	EXPECT_EQ(entry.event.handle, param->out_peer);
	EXPECT_EQ(entry.event.context, param->peer_context);
	EXPECT_EQ(entry.event.flags, DAPLT_EVENT_DATAGRAM | flags);
	EXPECT_EQ(entry.detail.path.dest_qp_num, other->qp->qp_num);
	EXPECT_STATE(node, CONNECTED);
	EXPECT_SYS(raw_free(node->fd, node->ep, DAPLT_TYPE_EP));
	EXPECT_EQ(describe(node->fd, param->out_peer).out_type, DAPLT_TYPE_PEER);
	EXPECT_SYS(raw_free(node->fd, param->out_peer, DAPLT_TYPE_PEER));
}

TEST(datagram_peers)
{
	struct daplt_request_accept accept;
	struct daplt_ep_connect connect;
	struct daplt_event event;

	if (transport_is("siw"))
		SKIP("iWARP has no datagrams");
	open_pair();
	client->ep = raw_make_ep(&client->control, 0, DAPLT_EP_DATAGRAM);
	connect = connect_args();
	EXPECT_REFUSED(client->fd, DAPLT_EP_CONNECT, &connect, EINVAL);
	client->qp = raw_make_qp(client, IBV_QPT_UD);
	connect.param = raw_param(client);
	connect.param.peer_context = random_u64();
	connect.param.data = (uintptr_t)client->buffer;
	connect.param.data_length = raw_query_ia(client->fd).out_attr.max_datagram_data + 1;
	EXPECT_REFUSED(client->fd, DAPLT_EP_CONNECT, &connect, EINVAL);
	connect.param.data_length--;
	EXPECT_SYS(ioctl(client->fd, DAPLT_EP_CONNECT, &connect));

	event = EXPECT_RAW(&server->control, REQUEST, 0).event;
	EXPECT_EQ(event.flags, DAPLT_EVENT_DATAGRAM);
	accept = accept_args(event.cookie);
	EXPECT_REFUSED(server->fd, DAPLT_REQUEST_ACCEPT, &accept, EINVAL);
	server->ep = raw_make_ep(&server->control, 0, DAPLT_EP_DATAGRAM);
	server->qp = raw_make_qp(server, IBV_QPT_UD);
	accept = accept_args(event.cookie);
	accept.param.peer_context = random_u64();
	EXPECT_SYS(ioctl(server->fd, DAPLT_REQUEST_ACCEPT, &accept));
	EXPECT_EQ(accept.out_make_ready, 0);
	expect_peer(client, &connect.param, server, 0);
	expect_peer(server, &accept.param, client, DAPLT_EVENT_PASSIVE);
}

TEST(qp_serves_one_iwarp_connection)
{
	struct daplt_ep_connect args;

	if (!transport_is("siw"))
		SKIP("only an iWARP driver takes the QP");
	open_pair();
	raw_pair_connect(&pair);
	for (int passive = 0; passive < 2; passive++) {
		struct raw_node *node = passive ? server : client;

		args = ARGS(ep_connect, .ep = raw_make_ep(&node->control, 0, 0),
			    .address = raw_address(raw_listen(&server->control).out_port),
			    .timeout_us = patience_us(), .param = raw_param(node));
		EXPECT_ERRNO(ioctl(node->fd, DAPLT_EP_CONNECT, &args), EBUSY);
	}
	raw_pair_exchange(&pair);
}
