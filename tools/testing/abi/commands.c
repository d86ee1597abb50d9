// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* How to make a valid call of each command that needs no QP, and what its fields hold. */
#include "commands.h"

const struct command *commands[2 * COMMAND_COUNT];

void add_commands(const struct command *table, size_t count)
{
	static size_t used;

	while (count--)
		commands[used++] = table++;
}

void set_args(struct call *call, const void *args)
{
	memcpy(call->args, args, *(const uint32_t *)args);
}

static void prepare_info(struct call *call)
{
	SET(call, info);
}

static void prepare_ia_open(struct call *call)
{
	call->fd = EXPECT_SYS(raw_open_device());
	SET(call, ia_open, .abi = DAPLT_ABI_VERSION, .address = raw_address(0));
}

static void prepare_ia_query(struct call *call)
{
	SET(call, ia_query);
}

static void prepare_ia_close(struct call *call)
{
	SET(call, ia_close);
}

static void prepare_free(struct call *call)
{
	SET(call, free, .handle = raw_make_ep(&call->evd, 0, 0), .type = DAPLT_TYPE_EP);
}

static void prepare_evd_create(struct call *call)
{
	SET(call, evd_create, .length = 4, .channel_fd = -1);
}

static void prepare_evd_modify(struct call *call)
{
	SET(call, evd_modify, .evd = call->evd.handle, .length = 100,
	    .cno = raw_make_cno(call->fd).out_handle);
}

static void prepare_evd_wait(struct call *call)
{
	SET(call, evd_wait, .evd = call->evd.handle, .sequence = raw_sequence(&call->evd) - 1);
}

static void prepare_evd_notify(struct call *call)
{
	SET(call, evd_notify, .evd = call->evd.handle);
}

static void prepare_cno_create(struct call *call)
{
	SET(call, cno_create);
}

static void prepare_cno_wait(struct call *call)
{
	uint32_t cno = raw_make_cno(call->fd).out_handle;

	call->evd.ring->state = DAPLT_RING_READY;
	set_cno(&call->evd, cno, 0);
	SET(call, cno_wait, .cno = cno);
}

static void prepare_ep_create(struct call *call)
{
	SET(call, ep_create, .evd = call->evd.handle);
}

static void prepare_ep_modify(struct call *call)
{
	SET(call, ep_modify, .ep = raw_make_ep(&call->evd, 0, 0),
	    .evd = make_object(&call->evd, DAPLT_TYPE_EVD));
}

static void prepare_ep_query(struct call *call)
{
	SET(call, ep_query, .ep = raw_make_ep(&call->evd, 0, 0));
}

static void prepare_ep_reset(struct call *call)
{
	SET(call, ep_reset, .ep = raw_make_ep(&call->evd, 0, 0));
}

static void prepare_ep_report(struct call *call)
{
	SET(call, ep_report, .ep = raw_make_ep(&call->evd, 0, 0), .report = DAPLT_REPORT_FAILED);
}

static void prepare_qp_reclaim(struct call *call)
{
	SET(call, qp_reclaim);
}

static void prepare_sp_create(struct call *call)
{
	SET(call, sp_create, .evd = call->evd.handle, .ep = raw_make_ep(&call->evd, 0, 0));
}

static void prepare_list_ias(struct call *call)
{
	SET(call, list_ias);
}

static void prepare_list_objects(struct call *call)
{
	SET(call, list_objects, .ia = raw_query_ia(call->fd).out_id);
}

static const struct command table[] = {
	COMMAND(INFO, info, HAS_OUTPUT | NEEDS_NO_IA),
	COMMAND(IA_OPEN, ia_open, NEEDS_NO_IA, RESERVED(ia_open), FLAGS(ia_open, flags, 0x1)),
	COMMAND(IA_QUERY, ia_query, HAS_OUTPUT, RESERVED(ia_query)),
	COMMAND(IA_CLOSE, ia_close, 0),
	COMMAND(FREE, free, 0, HANDLE(free, handle, EP)),
	COMMAND(EVD_CREATE, evd_create, HAS_OUTPUT, RESERVED(evd_create)),
	COMMAND(EVD_MODIFY, evd_modify, 0, HANDLE(evd_modify, evd, EVD),
		OPTIONAL(evd_modify, cno, CNO), FLAGS(evd_modify, flags, 0x1)),
	COMMAND(EVD_WAIT, evd_wait, HAS_OUTPUT, HANDLE(evd_wait, evd, EVD)),
	COMMAND(EVD_NOTIFY, evd_notify, 0, HANDLE(evd_notify, evd, EVD), RESERVED(evd_notify)),
	COMMAND(CNO_CREATE, cno_create, HAS_OUTPUT),
	COMMAND(CNO_WAIT, cno_wait, HAS_OUTPUT, HANDLE(cno_wait, cno, CNO)),
	COMMAND(EP_CREATE, ep_create, HAS_OUTPUT, HANDLE(ep_create, evd, EVD),
		FLAGS(ep_create, flags, 0x1)),
	COMMAND(EP_MODIFY, ep_modify, 0, HANDLE(ep_modify, ep, EP), HANDLE(ep_modify, evd, EVD)),
	COMMAND(EP_QUERY, ep_query, HAS_OUTPUT, HANDLE(ep_query, ep, EP)),
	COMMAND(EP_RESET, ep_reset, 0, HANDLE(ep_reset, ep, EP), RESERVED(ep_reset)),
	COMMAND(EP_REPORT, ep_report, 0, HANDLE(ep_report, ep, EP), RESERVED(ep_report)),
	COMMAND(QP_RECLAIM, qp_reclaim, OUTLASTS_IA, RESERVED(qp_reclaim)),
	COMMAND(SP_CREATE, sp_create, HAS_OUTPUT, HANDLE(sp_create, evd, EVD),
		OPTIONAL(sp_create, ep, EP), RESERVED(sp_create)),
	COMMAND(LIST_IAS, list_ias, HAS_OUTPUT | NEEDS_NO_IA),
	COMMAND(LIST_OBJECTS, list_objects, HAS_OUTPUT | NEEDS_NO_IA),
};

static void __attribute__((__constructor__)) add_table(void)
{
	add_commands(table, ARRAY_SIZE(table));
}
