// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* How to make the valid calls that need a QP, at one end or the other. */
#include <poll.h>

#include "commands.h"
#include "raw_verbs.h"

static const char private_data[] = "private";
static struct raw_pair pair;

/* Opens the pair, and moves the call to @node, which is one of the two. */
static void open_pair(struct call *call, const struct raw_node *node)
{
	raw_pair_open(&pair);
	call->fd = node->fd;
	call->evd = node->control;
}

static struct daplt_conn_param param_with_data(const struct raw_node *node)
{
	struct daplt_conn_param param = raw_param(node);

	param.data = (uintptr_t)private_data;
	param.data_length = sizeof(private_data);
	return param;
}

static void prepare_ia_action(struct call *call)
{
	open_pair(call, &pair.server);
	raw_start_connect(&pair.client, raw_listen(&call->evd).out_port);
	EXPECT_EQ(poll_for(call->fd, patience_us()), POLLIN);
	SET(call, ia_action);
}

static void prepare_ep_create(struct call *call)
{
	open_pair(call, &pair.server);
	SET(call, ep_create, .request = raw_pair_request(&pair), .evd = call->evd.handle);
}

static void prepare_ep_connect(struct call *call)
{
	open_pair(call, &pair.client);
	SET(call, ep_connect, .ep = pair.client.ep,
	    .address = raw_address(raw_listen(&pair.server.control).out_port),
	    .timeout_us = DAPLT_FOREVER, .param = param_with_data(&pair.client));
}

static void prepare_ep_disconnect(struct call *call)
{
	open_pair(call, &pair.server);
	raw_pair_connect(&pair);
	SET(call, ep_disconnect, .ep = pair.server.ep);
}

static void prepare_ep_reset(struct call *call)
{
	prepare_ep_disconnect(call);
	EXPECT_SYS(raw_disconnect(&pair.server, 0));
	EXPECT_RAW(&call->evd, CONNECTION, DAPLT_DISCONNECTED);
	SET(call, ep_reset, .ep = pair.server.ep);
}

static void prepare_ep_report(struct call *call)
{
	prepare_ep_disconnect(call);
	SET(call, ep_report, .ep = pair.server.ep, .qp_num = pair.server.qp->qp_num,
	    .report = DAPLT_REPORT_FAILED);
}

static void prepare_request_accept(struct call *call)
{
	open_pair(call, &pair.server);
	SET(call, request_accept, .ep = pair.server.ep, .request = raw_pair_request(&pair),
	    .param = param_with_data(&pair.server));
}

static void prepare_request_reject(struct call *call)
{
	open_pair(call, &pair.server);
	SET(call, request_reject, .request = raw_pair_request(&pair),
	    .data = (uintptr_t)private_data, .data_length = sizeof(private_data));
}

static void prepare_request_handoff(struct call *call)
{
	open_pair(call, &pair.server);
	SET(call, request_handoff, .request = raw_pair_request(&pair),
	    .port = raw_listen(&call->evd).out_port);
}

static const struct command table[] = {
	COMMAND(IA_ACTION, ia_action, HAS_OUTPUT | OUTLASTS_IA),
	COMMAND(EP_CREATE, ep_create, HAS_OUTPUT, REQUEST(ep_create), HANDLE(ep_create, evd, EVD)),
	COMMAND(EP_CONNECT, ep_connect, HAS_OUTPUT, HANDLE(ep_connect, ep, EP),
		RESERVED(ep_connect), FLAGS(ep_connect, param.flags, 0x1),
		POINTER(ep_connect, param.data),
		FIELD(FIELD_RESERVED, ep_connect, param.reserved, 0)),
	COMMAND(EP_DISCONNECT, ep_disconnect, 0, HANDLE(ep_disconnect, ep, EP),
		FLAGS(ep_disconnect, flags, 0x1)),
	COMMAND(EP_RESET, ep_reset, 0, RESERVED(ep_reset)),
	COMMAND(EP_REPORT, ep_report, 0, RESERVED(ep_report)),
	COMMAND(REQUEST_ACCEPT, request_accept, HAS_OUTPUT, HANDLE(request_accept, ep, EP),
		REQUEST(request_accept), RESERVED(request_accept),
		FLAGS(request_accept, param.flags, 0x1),
		POINTER(request_accept, param.data),
		FIELD(FIELD_RESERVED, request_accept, param.reserved, 0)),
	COMMAND(REQUEST_REJECT, request_reject, 0, REQUEST(request_reject),
		POINTER(request_reject, data), RESERVED(request_reject)),
	COMMAND(REQUEST_HANDOFF, request_handoff, 0, REQUEST(request_handoff),
		RESERVED(request_handoff)),
};

static void __attribute__((__constructor__)) add_table(void)
{
	add_commands(table, ARRAY_SIZE(table));
}

/* unknown_commands shows that there are no more. */
TEST(every_command_has_a_valid_call)
{
	uint64_t seen = 0;

	for (const struct command **command = commands; *command; command++)
		seen |= 1ULL << ((*command)->number - DAPLT_INFO);
	EXPECT_EQ(seen, (1ULL << COMMAND_COUNT) - 1);
}
