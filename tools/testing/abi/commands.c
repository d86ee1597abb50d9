// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* How to make a valid call of each command, and what its fields hold. */
#include "abi.h"

#define SET(call, ...) set_args(call, &ARGS(__VA_ARGS__))

static const char private_data[] = "private";

static void set_args(struct call *call, const void *args)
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
	call->fd = raw_open_ia();
	raw_make_pz(call->fd);
	SET(call, ia_close);
}

static void prepare_free(struct call *call)
{
	SET(call, free, .handle = raw_make_pz(call->fd), .type = DAPLT_TYPE_PZ);
}

static void prepare_pz_create(struct call *call)
{
	SET(call, pz_create);
}

static void prepare_lmr_create(struct call *call)
{
	SET(call, lmr_create, .pz = call->pair.server.pz, .address = (uintptr_t)map_memory(KIB),
	    .length = KIB, .rights = RAW_ALL_RIGHTS);
}

static void prepare_lmr_sync(struct call *call)
{
	SET(call, lmr_sync, .segment = raw_segment(&call->pair.server.buffer, 0, KIB));
}

static void prepare_rmr_create(struct call *call)
{
	SET(call, rmr_create, .pz = call->pair.server.pz);
}

static void prepare_rmr_bind(struct call *call)
{
	struct raw_node *node = &call->pair.client;

	raw_pair_connect(&call->pair);
	call->fd = node->fd;
	SET(call, rmr_bind, .rmr = raw_make_rmr(node), .ep = node->ep,
	    .segment = raw_segment(&node->buffer, 0, KIB), .rights = DAPLT_REMOTE_READ);
}

static void prepare_rmr_query(struct call *call)
{
	SET(call, rmr_query, .rmr = raw_make_rmr(&call->pair.server));
}

static void prepare_evd_create(struct call *call)
{
	SET(call, evd_create, .streams = RAW_ALL_STREAMS, .length = 4,
	    .cno = raw_make_cno(call->fd));
}

static void prepare_evd_resize(struct call *call)
{
	SET(call, evd_resize, .evd = call->pair.server.control.handle, .length = 100);
}

static void prepare_evd_modify(struct call *call)
{
	SET(call, evd_modify, .evd = call->pair.server.control.handle, .mask = DAPLT_EVD_CNO,
	    .cno = raw_make_cno(call->fd));
}

static void prepare_evd_wait(struct call *call)
{
	SET(call, evd_wait, .evd = call->pair.server.control.handle);
}

static void prepare_evd_post(struct call *call)
{
	SET(call, evd_post, .evd = call->pair.server.control.handle);
}

static void prepare_cno_create(struct call *call)
{
	SET(call, cno_create, .flags = DAPLT_CNO_DESCRIPTOR);
}

static void prepare_cno_wait(struct call *call)
{
	uint32_t cno = raw_make_cno(call->fd), evd = call->pair.server.control.handle;

	EXPECT_SYS(ioctl(call->fd, DAPLT_EVD_MODIFY,
			 &ARGS(evd_modify, .evd = evd, .mask = DAPLT_EVD_CNO, .cno = cno)));
	EXPECT_SYS(ioctl(call->fd, DAPLT_EVD_POST, &ARGS(evd_post, .evd = evd)));
	SET(call, cno_wait, .cno = cno);
}

static void prepare_ep_create(struct call *call)
{
	SET(call, ep_create, .request = raw_pair_request(&call->pair),
	    .attr = raw_ep_attr(&call->pair.server));
}

static void prepare_ep_modify(struct call *call)
{
	struct daplt_ep_attr attr = raw_ep_attr(&call->pair.server);

	attr.request_depth *= 2;
	SET(call, ep_modify, .ep = call->pair.server.ep, .attr = attr);
}

static void prepare_ep_query(struct call *call)
{
	SET(call, ep_query, .ep = call->pair.server.ep,
	    .data = (uintptr_t)call->pair.server.buffer.data);
}

static void prepare_ep_connect(struct call *call)
{
	call->fd = call->pair.client.fd;
	SET(call, ep_connect, .ep = call->pair.client.ep,
	    .address = raw_address(raw_listen(&call->pair.server).out_port),
	    .timeout_us = DAPLT_FOREVER, .data = (uintptr_t)private_data,
	    .data_length = sizeof(private_data));
}

static void prepare_ep_disconnect(struct call *call)
{
	raw_pair_connect(&call->pair);
	SET(call, ep_disconnect, .ep = call->pair.server.ep);
}

static void prepare_ep_reset(struct call *call)
{
	prepare_ep_disconnect(call);
	EXPECT_SYS(ioctl(call->fd, DAPLT_EP_DISCONNECT, call->args));
	EXPECT_RAW(&call->pair.server.control, CONNECTION, DAPLT_DISCONNECTED);
	SET(call, ep_reset, .ep = call->pair.server.ep);
}

static void prepare_ep_watermark(struct call *call)
{
	SET(call, ep_watermark, .ep = call->pair.server.ep, .soft = 1, .hard = DAPLT_NO_WATERMARK);
}

static void prepare_post(struct call *call)
{
	const struct raw_node *node = &call->pair.server;
	static struct daplt_segment second;

	second = raw_segment(&node->buffer, KIB, KIB);
	SET(call, post, .handle = node->ep, .op = DAPLT_OP_RECV, .count = 2,
	    .first = raw_segment(&node->buffer, 0, KIB), .rest = (uintptr_t)&second);
}

static void prepare_sp_create(struct call *call)
{
	SET(call, sp_create, .evd = call->pair.server.control.handle, .ep = call->pair.server.ep);
}

static void prepare_request_query(struct call *call)
{
	SET(call, request_query, .request = raw_pair_request(&call->pair));
}

static void prepare_request_accept(struct call *call)
{
	SET(call, request_accept, .ep = call->pair.server.ep,
	    .request = raw_pair_request(&call->pair), .data = (uintptr_t)private_data,
	    .data_length = sizeof(private_data));
}

static void prepare_request_reject(struct call *call)
{
	SET(call, request_reject, .request = raw_pair_request(&call->pair),
	    .data = (uintptr_t)private_data, .data_length = sizeof(private_data));
}

static void prepare_request_handoff(struct call *call)
{
	SET(call, request_handoff, .request = raw_pair_request(&call->pair),
	    .port = raw_listen(&call->pair.server).out_port);
}

static void prepare_peer_query(struct call *call)
{
	struct raw_node *node = &call->pair.client;
	struct daplt_ep_attr attr = raw_ep_attr(node);

	attr.flags = DAPLT_EP_DATAGRAM;
	node->ep = raw_make_ep(node, &attr);
	call->fd = node->fd;
	SET(call, peer_query,
	    .peer = raw_start_connect(node, raw_listen(&call->pair.server).out_port));
	EXPECT_RAW(&call->pair.server.control, REQUEST, 0);
}

static void prepare_srq_create(struct call *call)
{
	SET(call, srq_create, .pz = call->pair.server.pz, .depth = 4, .segments = 1);
}

static void prepare_srq_modify(struct call *call)
{
	SET(call, srq_modify, .srq = raw_make_srq(&call->pair.server), .mask = DAPLT_SRQ_DEPTH,
	    .depth = RAW_DEPTH / 2);
}

static void prepare_srq_query(struct call *call)
{
	SET(call, srq_query, .srq = raw_make_srq(&call->pair.server));
}

static void prepare_list_ias(struct call *call)
{
	SET(call, list_ias);
}

static void prepare_list_objects(struct call *call)
{
	SET(call, list_objects, .ia = raw_query_ia(call->fd).out_id);
}

#define COMMAND(number, name, traits, ...) \
	{ #number, DAPLT_##number, sizeof(struct daplt_##name), prepare_##name, traits, \
	  { __VA_ARGS__ } }
#define FIELD(kind, name, member, detail) \
	{ kind, #member, PLACE(MEMBER(name, member)), detail }

#define RESERVED(name)			FIELD(FIELD_RESERVED, name, reserved, 0)
#define FLAGS(name, member, known)	FIELD(FIELD_FLAGS, name, member, known)
#define HANDLE(name, member, type)	FIELD(FIELD_HANDLE, name, member, DAPLT_TYPE_##type)
#define OPTIONAL(name, member, type)	FIELD(FIELD_OPTIONAL, name, member, DAPLT_TYPE_##type)
#define REQUEST(name)			FIELD(FIELD_REQUEST, name, request, 0)
#define POINTER(name, member)		FIELD(FIELD_POINTER, name, member, 0)

const struct command commands[] = {
	COMMAND(INFO, info, HAS_OUTPUT | NEEDS_NO_IA),
	COMMAND(IA_OPEN, ia_open, NEEDS_NO_IA),
	COMMAND(IA_QUERY, ia_query, HAS_OUTPUT),
	COMMAND(IA_CLOSE, ia_close, 0, RESERVED(ia_close)),
	COMMAND(FREE, free, 0, HANDLE(free, handle, PZ), RESERVED(free)),
	COMMAND(PZ_CREATE, pz_create, HAS_OUTPUT),
	COMMAND(LMR_CREATE, lmr_create, HAS_OUTPUT, HANDLE(lmr_create, pz, PZ),
		POINTER(lmr_create, address), FLAGS(lmr_create, rights, 0x73),
		RESERVED(lmr_create)),
	COMMAND(LMR_SYNC, lmr_sync, 0, RESERVED(lmr_sync)),
	COMMAND(RMR_CREATE, rmr_create, HAS_OUTPUT, HANDLE(rmr_create, pz, PZ),
		RESERVED(rmr_create)),
	COMMAND(RMR_BIND, rmr_bind, HAS_OUTPUT, HANDLE(rmr_bind, rmr, RMR),
		HANDLE(rmr_bind, ep, EP), FLAGS(rmr_bind, flags, 0x0d),
		FLAGS(rmr_bind, rights, 0x73)),
	COMMAND(RMR_QUERY, rmr_query, HAS_OUTPUT, HANDLE(rmr_query, rmr, RMR)),
	COMMAND(EVD_CREATE, evd_create, HAS_OUTPUT, FLAGS(evd_create, streams, 0x1f1),
		OPTIONAL(evd_create, cno, CNO), RESERVED(evd_create)),
	COMMAND(EVD_RESIZE, evd_resize, HAS_OUTPUT, HANDLE(evd_resize, evd, EVD),
		RESERVED(evd_resize)),
	COMMAND(EVD_MODIFY, evd_modify, 0, HANDLE(evd_modify, evd, EVD),
		FLAGS(evd_modify, mask, 0x7), FLAGS(evd_modify, settings, 0x3),
		OPTIONAL(evd_modify, cno, CNO), RESERVED(evd_modify)),
	COMMAND(EVD_WAIT, evd_wait, 0, HANDLE(evd_wait, evd, EVD), RESERVED(evd_wait)),
	COMMAND(EVD_POST, evd_post, 0, HANDLE(evd_post, evd, EVD)),
	COMMAND(CNO_CREATE, cno_create, HAS_OUTPUT, FLAGS(cno_create, flags, 0x1)),
	COMMAND(CNO_WAIT, cno_wait, HAS_OUTPUT, HANDLE(cno_wait, cno, CNO), RESERVED(cno_wait)),
	COMMAND(EP_CREATE, ep_create, HAS_OUTPUT, REQUEST(ep_create),
		FLAGS(ep_create, attr.flags, 0xf), OPTIONAL(ep_create, attr.pz, PZ),
		OPTIONAL(ep_create, attr.recv_evd, EVD), OPTIONAL(ep_create, attr.request_evd, EVD),
		OPTIONAL(ep_create, attr.connect_evd, EVD), OPTIONAL(ep_create, attr.srq, SRQ)),
	COMMAND(EP_MODIFY, ep_modify, 0, HANDLE(ep_modify, ep, EP),
		FLAGS(ep_modify, attr.flags, 0xf), OPTIONAL(ep_modify, attr.pz, PZ),
		OPTIONAL(ep_modify, attr.recv_evd, EVD), OPTIONAL(ep_modify, attr.request_evd, EVD),
		OPTIONAL(ep_modify, attr.connect_evd, EVD)),
	COMMAND(EP_QUERY, ep_query, HAS_OUTPUT, HANDLE(ep_query, ep, EP), POINTER(ep_query, data),
		RESERVED(ep_query)),
	COMMAND(EP_CONNECT, ep_connect, HAS_OUTPUT, HANDLE(ep_connect, ep, EP),
		POINTER(ep_connect, data)),
	COMMAND(EP_DISCONNECT, ep_disconnect, 0, HANDLE(ep_disconnect, ep, EP),
		FLAGS(ep_disconnect, flags, 0x1), RESERVED(ep_disconnect)),
	COMMAND(EP_RESET, ep_reset, 0, HANDLE(ep_reset, ep, EP)),
	COMMAND(EP_WATERMARK, ep_watermark, 0, HANDLE(ep_watermark, ep, EP)),
	COMMAND(POST, post, 0, HANDLE(post, handle, EP), FLAGS(post, flags, 0),
		POINTER(post, rest), RESERVED(post)),
	COMMAND(SP_CREATE, sp_create, HAS_OUTPUT, HANDLE(sp_create, evd, EVD),
		OPTIONAL(sp_create, ep, EP)),
	COMMAND(REQUEST_QUERY, request_query, HAS_OUTPUT, REQUEST(request_query)),
	COMMAND(REQUEST_ACCEPT, request_accept, HAS_OUTPUT, OPTIONAL(request_accept, ep, EP),
		REQUEST(request_accept), POINTER(request_accept, data)),
	COMMAND(REQUEST_REJECT, request_reject, 0, REQUEST(request_reject),
		POINTER(request_reject, data)),
	COMMAND(REQUEST_HANDOFF, request_handoff, 0, REQUEST(request_handoff)),
	COMMAND(PEER_QUERY, peer_query, HAS_OUTPUT | NEEDS_DATAGRAMS,
		HANDLE(peer_query, peer, PEER)),
	COMMAND(SRQ_CREATE, srq_create, HAS_OUTPUT, HANDLE(srq_create, pz, PZ),
		RESERVED(srq_create)),
	COMMAND(SRQ_MODIFY, srq_modify, 0, HANDLE(srq_modify, srq, SRQ),
		FLAGS(srq_modify, mask, 0x3), RESERVED(srq_modify)),
	COMMAND(SRQ_QUERY, srq_query, HAS_OUTPUT, HANDLE(srq_query, srq, SRQ)),
	COMMAND(LIST_IAS, list_ias, HAS_OUTPUT | NEEDS_NO_IA, RESERVED(list_ias)),
	COMMAND(LIST_OBJECTS, list_objects, HAS_OUTPUT | NEEDS_NO_IA),
};

const size_t command_count = ARRAY_SIZE(commands);
