// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The released ABI, as numbers. Add to these tables; the only number that may
 * change is the size of a structure that has grown at its end.
 */
#include "abi.h"

/* A constant is checked as if it were an offset. */
struct pin {
	const char *name;
	uint64_t wanted, wanted_size;
	uint64_t offset, size;
};

#define SIZE(name, size)		{ #name, 0, size, 0, sizeof(struct daplt_##name) }
#define IS(name, value)			{ #name, value, 0, DAPLT_##name }
#define AT(name, member, at, bytes) \
	{ #name "." #member, at, bytes, PLACE(MEMBER(name, member)) }

static const struct pin structures[] = {
	SIZE(address, 24), AT(address, family, 0, 2), AT(address, port, 2, 2),
	AT(address, scope_id, 4, 4), AT(address, bytes, 8, 16),

	SIZE(event, 32), AT(event, type, 0, 1), AT(event, status, 1, 1), AT(event, op, 2, 1),
	AT(event, flags, 3, 1), AT(event, handle, 4, 4), AT(event, context, 8, 8),
	AT(event, cookie, 16, 8), AT(event, length, 24, 4), AT(event, data, 28, 4),

	SIZE(ring_header, 128), AT(ring_header, tail, 0, 4), AT(ring_header, waiting, 4, 4),
	AT(ring_header, calm, 8, 4), AT(ring_header, reserved0, 12, 52),
	AT(ring_header, head, 64, 4),
	AT(ring_header, reserved1, 68, 60),

	SIZE(ring_layout, 24), AT(ring_layout, offset, 0, 8), AT(ring_layout, length, 8, 4),
	AT(ring_layout, first, 12, 4), AT(ring_layout, entries, 16, 4),
	AT(ring_layout, entry_size, 20, 4),

	SIZE(info, 72), AT(info, size, 0, 4), AT(info, out_abi, 4, 4), AT(info, out_version, 8, 64),

	SIZE(ia_open, 32), AT(ia_open, size, 0, 4), AT(ia_open, abi, 4, 4),
	AT(ia_open, address, 8, 24),

	SIZE(ia_attr, 184), AT(ia_attr, device, 0, 64), AT(ia_attr, firmware_version, 64, 8),
	AT(ia_attr, max_lmr_length, 72, 8), AT(ia_attr, port, 80, 4), AT(ia_attr, transport, 84, 4),
	AT(ia_attr, caps, 88, 4), AT(ia_attr, vendor_id, 92, 4), AT(ia_attr, part_id, 96, 4),
	AT(ia_attr, hardware_version, 100, 4), AT(ia_attr, mtu, 104, 4),
	AT(ia_attr, max_transfer, 108, 4), AT(ia_attr, max_pzs, 112, 4),
	AT(ia_attr, max_lmrs, 116, 4), AT(ia_attr, max_evds, 120, 4), AT(ia_attr, max_eps, 124, 4),
	AT(ia_attr, max_srqs, 128, 4), AT(ia_attr, max_evd_length, 132, 4),
	AT(ia_attr, max_depth, 136, 4), AT(ia_attr, max_segments, 140, 4),
	AT(ia_attr, max_srq_depth, 144, 4), AT(ia_attr, max_srq_segments, 148, 4),
	AT(ia_attr, max_reads_in, 152, 4), AT(ia_attr, max_reads_out, 156, 4),
	AT(ia_attr, max_total_reads_in, 160, 4), AT(ia_attr, max_connect_data, 164, 4),
	AT(ia_attr, max_accept_data, 168, 4), AT(ia_attr, max_reject_data, 172, 4),
	AT(ia_attr, max_datagram_data, 176, 4), AT(ia_attr, max_invalidate_length, 180, 4),

	SIZE(ia_query, 344), AT(ia_query, size, 0, 4), AT(ia_query, out_id, 4, 4),
	AT(ia_query, out_address, 8, 24), AT(ia_query, out_counters, 32, 128),
	AT(ia_query, out_attr, 160, 184),

	SIZE(ia_close, 8), AT(ia_close, size, 0, 4), AT(ia_close, reserved, 4, 4),

	SIZE(free, 16), AT(free, size, 0, 4), AT(free, handle, 4, 4), AT(free, type, 8, 4),
	AT(free, reserved, 12, 4),

	SIZE(pz_create, 8), AT(pz_create, size, 0, 4), AT(pz_create, out_handle, 4, 4),

	SIZE(lmr_create, 40), AT(lmr_create, size, 0, 4), AT(lmr_create, pz, 4, 4),
	AT(lmr_create, address, 8, 8), AT(lmr_create, length, 16, 8), AT(lmr_create, rights, 24, 4),
	AT(lmr_create, out_handle, 28, 4), AT(lmr_create, out_key, 32, 4),
	AT(lmr_create, reserved, 36, 4),

	SIZE(segment, 16), AT(segment, address, 0, 8), AT(segment, length, 8, 4),
	AT(segment, lmr, 12, 4),

	SIZE(lmr_sync, 24), AT(lmr_sync, size, 0, 4), AT(lmr_sync, reserved, 4, 4),
	AT(lmr_sync, segment, 8, 16),

	SIZE(rmr_create, 24), AT(rmr_create, size, 0, 4), AT(rmr_create, pz, 4, 4),
	AT(rmr_create, context, 8, 8), AT(rmr_create, out_handle, 16, 4),
	AT(rmr_create, reserved, 20, 4),

	SIZE(rmr_bind, 48), AT(rmr_bind, size, 0, 4), AT(rmr_bind, rmr, 4, 4),
	AT(rmr_bind, ep, 8, 4), AT(rmr_bind, flags, 12, 4), AT(rmr_bind, cookie, 16, 8),
	AT(rmr_bind, segment, 24, 16), AT(rmr_bind, rights, 40, 4), AT(rmr_bind, out_key, 44, 4),

	SIZE(rmr_query, 32), AT(rmr_query, size, 0, 4), AT(rmr_query, rmr, 4, 4),
	AT(rmr_query, out_segment, 8, 16), AT(rmr_query, out_rights, 24, 4),
	AT(rmr_query, out_key, 28, 4),

	SIZE(evd_create, 56), AT(evd_create, size, 0, 4), AT(evd_create, streams, 4, 4),
	AT(evd_create, context, 8, 8), AT(evd_create, length, 16, 4), AT(evd_create, cno, 20, 4),
	AT(evd_create, out_handle, 24, 4), AT(evd_create, reserved, 28, 4),
	AT(evd_create, out_ring, 32, 24),

	SIZE(evd_resize, 40), AT(evd_resize, size, 0, 4), AT(evd_resize, evd, 4, 4),
	AT(evd_resize, length, 8, 4), AT(evd_resize, reserved, 12, 4),
	AT(evd_resize, out_ring, 16, 24),

	SIZE(evd_modify, 24), AT(evd_modify, size, 0, 4), AT(evd_modify, evd, 4, 4),
	AT(evd_modify, mask, 8, 4), AT(evd_modify, settings, 12, 4), AT(evd_modify, cno, 16, 4),
	AT(evd_modify, reserved, 20, 4),

	SIZE(evd_wait, 24), AT(evd_wait, size, 0, 4), AT(evd_wait, evd, 4, 4),
	AT(evd_wait, timeout_us, 8, 8), AT(evd_wait, threshold, 16, 4),
	AT(evd_wait, reserved, 20, 4),

	SIZE(evd_post, 16), AT(evd_post, size, 0, 4), AT(evd_post, evd, 4, 4),
	AT(evd_post, cookie, 8, 8),

	SIZE(cno_create, 16), AT(cno_create, size, 0, 4), AT(cno_create, flags, 4, 4),
	AT(cno_create, out_handle, 8, 4), AT(cno_create, out_fd, 12, 4),

	SIZE(cno_wait, 32), AT(cno_wait, size, 0, 4), AT(cno_wait, cno, 4, 4),
	AT(cno_wait, timeout_us, 8, 8), AT(cno_wait, out_context, 16, 8),
	AT(cno_wait, out_evd, 24, 4), AT(cno_wait, reserved, 28, 4),

	SIZE(ep_attr, 56), AT(ep_attr, flags, 0, 4), AT(ep_attr, pz, 4, 4),
	AT(ep_attr, recv_evd, 8, 4), AT(ep_attr, request_evd, 12, 4),
	AT(ep_attr, connect_evd, 16, 4), AT(ep_attr, srq, 20, 4), AT(ep_attr, recv_depth, 24, 4),
	AT(ep_attr, request_depth, 28, 4), AT(ep_attr, recv_segments, 32, 4),
	AT(ep_attr, request_segments, 36, 4), AT(ep_attr, reads_in, 40, 4),
	AT(ep_attr, reads_out, 44, 4), AT(ep_attr, max_message, 48, 4),
	AT(ep_attr, max_rdma, 52, 4),

	SIZE(ep_create, 80), AT(ep_create, size, 0, 4), AT(ep_create, out_handle, 4, 4),
	AT(ep_create, context, 8, 8), AT(ep_create, request, 16, 8), AT(ep_create, attr, 24, 56),

	SIZE(ep_modify, 64), AT(ep_modify, size, 0, 4), AT(ep_modify, ep, 4, 4),
	AT(ep_modify, attr, 8, 56),

	SIZE(ep_query, 96), AT(ep_query, size, 0, 4), AT(ep_query, ep, 4, 4),
	AT(ep_query, out_state, 8, 4), AT(ep_query, out_qp, 12, 4),
	AT(ep_query, out_receives, 16, 4), AT(ep_query, out_requests, 20, 4),
	AT(ep_query, out_reads_in, 24, 4), AT(ep_query, out_reads_out, 28, 4),
	AT(ep_query, out_local, 32, 24), AT(ep_query, out_remote, 56, 24),
	AT(ep_query, data, 80, 8), AT(ep_query, out_data_length, 88, 4),
	AT(ep_query, reserved, 92, 4),

	SIZE(ep_connect, 64), AT(ep_connect, size, 0, 4), AT(ep_connect, ep, 4, 4),
	AT(ep_connect, address, 8, 24), AT(ep_connect, timeout_us, 32, 8),
	AT(ep_connect, data, 40, 8), AT(ep_connect, data_length, 48, 4),
	AT(ep_connect, out_peer, 52, 4), AT(ep_connect, peer_context, 56, 8),

	SIZE(ep_disconnect, 16), AT(ep_disconnect, size, 0, 4), AT(ep_disconnect, ep, 4, 4),
	AT(ep_disconnect, flags, 8, 4), AT(ep_disconnect, reserved, 12, 4),

	SIZE(ep_reset, 8), AT(ep_reset, size, 0, 4), AT(ep_reset, ep, 4, 4),

	SIZE(ep_watermark, 16), AT(ep_watermark, size, 0, 4), AT(ep_watermark, ep, 4, 4),
	AT(ep_watermark, soft, 8, 4), AT(ep_watermark, hard, 12, 4),

	SIZE(post, 88), AT(post, size, 0, 4), AT(post, handle, 4, 4), AT(post, op, 8, 2),
	AT(post, flags, 10, 2), AT(post, count, 12, 4), AT(post, cookie, 16, 8),
	AT(post, first, 24, 16), AT(post, rest, 40, 8), AT(post, remote_address, 48, 8),
	AT(post, remote_length, 56, 4), AT(post, remote_key, 60, 4), AT(post, operand, 64, 8),
	AT(post, swap, 72, 8), AT(post, data, 80, 4), AT(post, reserved, 84, 4),

	SIZE(sp_create, 32), AT(sp_create, size, 0, 4), AT(sp_create, evd, 4, 4),
	AT(sp_create, context, 8, 8), AT(sp_create, ep, 16, 4), AT(sp_create, port, 20, 4),
	AT(sp_create, out_port, 24, 4), AT(sp_create, out_handle, 28, 4),

	SIZE(request_query, 336), AT(request_query, size, 0, 4), AT(request_query, out_flags, 4, 4),
	AT(request_query, request, 8, 8), AT(request_query, out_local, 16, 24),
	AT(request_query, out_remote, 40, 24), AT(request_query, out_ep, 64, 4),
	AT(request_query, out_reads_in, 68, 4), AT(request_query, out_reads_out, 72, 4),
	AT(request_query, out_data_length, 76, 4), AT(request_query, out_data, 80, 256),

	SIZE(request_accept, 40), AT(request_accept, size, 0, 4), AT(request_accept, ep, 4, 4),
	AT(request_accept, request, 8, 8), AT(request_accept, data, 16, 8),
	AT(request_accept, data_length, 24, 4), AT(request_accept, out_peer, 28, 4),
	AT(request_accept, peer_context, 32, 8),

	SIZE(request_reject, 24), AT(request_reject, size, 0, 4),
	AT(request_reject, data_length, 4, 4), AT(request_reject, request, 8, 8),
	AT(request_reject, data, 16, 8),

	SIZE(request_handoff, 16), AT(request_handoff, size, 0, 4), AT(request_handoff, port, 4, 4),
	AT(request_handoff, request, 8, 8),

	SIZE(peer_query, 296), AT(peer_query, size, 0, 4), AT(peer_query, peer, 4, 4),
	AT(peer_query, out_remote, 8, 24), AT(peer_query, out_qp, 32, 4),
	AT(peer_query, out_data_length, 36, 4), AT(peer_query, out_data, 40, 256),

	SIZE(srq_create, 32), AT(srq_create, size, 0, 4), AT(srq_create, pz, 4, 4),
	AT(srq_create, context, 8, 8), AT(srq_create, depth, 16, 4),
	AT(srq_create, segments, 20, 4), AT(srq_create, out_handle, 24, 4),
	AT(srq_create, reserved, 28, 4),

	SIZE(srq_modify, 24), AT(srq_modify, size, 0, 4), AT(srq_modify, srq, 4, 4),
	AT(srq_modify, mask, 8, 4), AT(srq_modify, depth, 12, 4), AT(srq_modify, watermark, 16, 4),
	AT(srq_modify, reserved, 20, 4),

	SIZE(srq_query, 24), AT(srq_query, size, 0, 4), AT(srq_query, srq, 4, 4),
	AT(srq_query, out_depth, 8, 4), AT(srq_query, out_watermark, 12, 4),
	AT(srq_query, out_available, 16, 4), AT(srq_query, out_failed, 20, 4),

	SIZE(list_ias, 264), AT(list_ias, size, 0, 4), AT(list_ias, after, 4, 4),
	AT(list_ias, out_id, 8, 4), AT(list_ias, out_pid, 12, 4), AT(list_ias, out_uid, 16, 4),
	AT(list_ias, out_port, 20, 4), AT(list_ias, out_lost, 24, 4), AT(list_ias, reserved, 28, 4),
	AT(list_ias, out_command, 32, 16), AT(list_ias, out_device, 48, 64),
	AT(list_ias, out_address, 112, 24), AT(list_ias, out_counters, 136, 128),

	SIZE(list_objects, 88), AT(list_objects, size, 0, 4), AT(list_objects, ia, 4, 4),
	AT(list_objects, after, 8, 4), AT(list_objects, out_handle, 12, 4),
	AT(list_objects, out_type, 16, 4), AT(list_objects, out_state, 20, 4),
	AT(list_objects, out_used, 24, 4), AT(list_objects, out_capacity, 28, 4),
	AT(list_objects, out_pinned, 32, 8), AT(list_objects, out_local, 40, 24),
	AT(list_objects, out_remote, 64, 24),
};

static const struct pin constants[] = {
	IS(FOREVER, UINT64_MAX), IS(NO_WATERMARK, UINT32_MAX),
	IS(INFO, 0x1ba0), IS(IA_OPEN, 0x1ba1), IS(IA_QUERY, 0x1ba2), IS(IA_CLOSE, 0x1ba3),
	IS(FREE, 0x1ba4), IS(PZ_CREATE, 0x1ba5), IS(LMR_CREATE, 0x1ba6), IS(LMR_SYNC, 0x1ba7),
	IS(RMR_CREATE, 0x1ba8), IS(RMR_BIND, 0x1ba9), IS(RMR_QUERY, 0x1baa), IS(EVD_CREATE, 0x1bab),
	IS(EVD_RESIZE, 0x1bac), IS(EVD_MODIFY, 0x1bad), IS(EVD_WAIT, 0x1bae), IS(EVD_POST, 0x1baf),
	IS(CNO_CREATE, 0x1bb0), IS(CNO_WAIT, 0x1bb1), IS(EP_CREATE, 0x1bb2), IS(EP_MODIFY, 0x1bb3),
	IS(EP_QUERY, 0x1bb4), IS(EP_CONNECT, 0x1bb5), IS(EP_DISCONNECT, 0x1bb6),
	IS(EP_RESET, 0x1bb7), IS(EP_WATERMARK, 0x1bb8), IS(POST, 0x1bb9), IS(SP_CREATE, 0x1bba),
	IS(REQUEST_QUERY, 0x1bbb), IS(REQUEST_ACCEPT, 0x1bbc), IS(REQUEST_REJECT, 0x1bbd),
	IS(REQUEST_HANDOFF, 0x1bbe), IS(PEER_QUERY, 0x1bbf), IS(SRQ_CREATE, 0x1bc0),
	IS(SRQ_MODIFY, 0x1bc1), IS(SRQ_QUERY, 0x1bc2), IS(LIST_IAS, 0x1bc3),
	IS(LIST_OBJECTS, 0x1bc4), IS(ABI_VERSION, 1), IS(NAME_SIZE, 64), IS(PRIVATE_DATA_SIZE, 256),

	IS(EVENT_TRANSFER, 1), IS(EVENT_BIND, 2), IS(EVENT_REQUEST, 3), IS(EVENT_CONNECTION, 4),
	IS(EVENT_PEER, 5), IS(EVENT_ASYNC, 6), IS(EVENT_SOFTWARE, 7),

	IS(STATUS_SUCCESS, 0), IS(STATUS_FLUSHED, 1), IS(STATUS_LOCAL_LENGTH, 2),
	IS(STATUS_LOCAL_EP, 3), IS(STATUS_LOCAL_PROTECTION, 4), IS(STATUS_BAD_RESPONSE, 5),
	IS(STATUS_REMOTE_ACCESS, 6), IS(STATUS_REMOTE_RESPONDER, 7), IS(STATUS_TRANSPORT, 8),
	IS(STATUS_RECEIVER_NOT_READY, 9), IS(STATUS_PARTIAL_PACKET, 10), IS(STATUS_BIND_FAILED, 11),

	IS(ESTABLISHED, 1), IS(PEER_REJECTED, 2), IS(NON_PEER_REJECTED, 3), IS(ACCEPT_FAILED, 4),
	IS(DISCONNECTED, 5), IS(BROKEN, 6), IS(TIMED_OUT, 7), IS(UNREACHABLE, 8),

	IS(ALARM_IA_LOST, 1), IS(ALARM_EVD_OVERFLOW, 2), IS(ALARM_EVD_ERROR, 3),
	IS(ALARM_EP_ERROR, 4), IS(ALARM_EP_LEFT_SRQ, 5), IS(ALARM_EP_WATERMARK, 6),
	IS(ALARM_SRQ_ERROR, 7), IS(ALARM_SRQ_WATERMARK, 8),

	IS(EVENT_DATAGRAM, 1), IS(EVENT_PASSIVE, 2), IS(EVENT_IMMEDIATE, 4), IS(EVENT_WRITTEN, 8),
	IS(EVENT_INVALIDATED, 16),

	IS(TRANSPORT_IB, 1), IS(TRANSPORT_ROCE, 2), IS(TRANSPORT_IWARP, 3),

	IS(CAP_IMMEDIATE, 1), IS(CAP_ATOMIC, 2), IS(CAP_DATAGRAM, 4), IS(CAP_INVALIDATE, 8),
	IS(CAP_SRQ_GROW, 16), IS(CAP_SOLICITED, 32), IS(CAP_READ_NEEDS_REMOTE_WRITE, 64),

	IS(COUNT_CONNECTS, 0), IS(COUNT_REQUESTS, 1), IS(COUNT_ACCEPTS, 2), IS(COUNT_REJECTS, 3),
	IS(COUNT_OVERFLOWS, 4), IS(COUNT_ABANDONED, 5), IS(COUNT_ESTABLISHED, 6),
	IS(COUNT_REJECTED, 7), IS(COUNT_TIMEOUTS, 8), IS(COUNT_FAILURES, 9),
	IS(COUNT_DISCONNECTS, 10), IS(COUNT_BROKEN, 11), IS(COUNTERS, 16),

	IS(TYPE_PZ, 1), IS(TYPE_LMR, 2), IS(TYPE_RMR, 3), IS(TYPE_EVD, 4), IS(TYPE_CNO, 5),
	IS(TYPE_EP, 6), IS(TYPE_SP, 7), IS(TYPE_SRQ, 8), IS(TYPE_PEER, 9),

	IS(LOCAL_READ, 1), IS(REMOTE_READ, 2), IS(LOCAL_WRITE, 16), IS(REMOTE_WRITE, 32),
	IS(REMOTE_ATOMIC, 64),

	IS(POST_SUPPRESS, 1), IS(POST_SOLICITED, 2), IS(POST_QUIET, 4), IS(POST_FENCE, 8),
	IS(POST_WINDOW, 256),

	IS(EVD_SOFTWARE, 1), IS(EVD_REQUESTS, 16), IS(EVD_TRANSFERS, 32), IS(EVD_CONNECTIONS, 64),
	IS(EVD_BINDS, 128), IS(EVD_ALARMS, 256),

	IS(EVD_DISABLED, 1), IS(EVD_UNWAITABLE, 2), IS(EVD_CNO, 4),

	IS(CNO_DESCRIPTOR, 1),

	IS(EP_DATAGRAM, 1), IS(EP_QUIET_REQUESTS, 2), IS(EP_QUIET_RECEIVES, 4),
	IS(EP_SOLICITED_ONLY, 8),

	IS(EP_UNCONNECTED, 0), IS(EP_RESERVED, 1), IS(EP_PASSIVE_PENDING, 2), IS(EP_TENTATIVE, 3),
	IS(EP_ACTIVE_PENDING, 4), IS(EP_COMPLETION_PENDING, 5), IS(EP_CONNECTED, 6),
	IS(EP_DISCONNECT_PENDING, 7), IS(EP_DISCONNECTED, 8),

	IS(DISCONNECT_GRACEFUL, 1),

	IS(OP_RECV, 1), IS(OP_SRQ_RECV, 2), IS(OP_SEND, 3), IS(OP_SEND_INVALIDATE, 4),
	IS(OP_SEND_DATAGRAM, 5), IS(OP_WRITE, 6), IS(OP_WRITE_IMMEDIATE, 7), IS(OP_READ, 8),
	IS(OP_FETCH_ADD, 9), IS(OP_COMPARE_SWAP, 10),

	IS(REQUEST_DATAGRAM, 1), IS(REQUEST_ABANDONED, 2),

	IS(SRQ_DEPTH, 1), IS(SRQ_WATERMARK, 2),
};

static void expect_pins(const struct pin *pin, size_t count)
{
	for (; count--; pin++) {
		test_context("%s", pin->name);
		EXPECT_EQ(pin->offset, pin->wanted);
		EXPECT_EQ(pin->size, pin->wanted_size);
	}
}

TEST(pinned_structures)
{
	expect_pins(structures, ARRAY_SIZE(structures));
}

TEST(pinned_constants)
{
	expect_pins(constants, ARRAY_SIZE(constants));
}
