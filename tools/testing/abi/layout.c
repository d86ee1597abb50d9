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

	SIZE(path, 56), AT(path, ah_attr, 0, 32), AT(path, dest_qp_num, 32, 4),
	AT(path, rq_psn, 36, 4), AT(path, sq_psn, 40, 4), AT(path, pkey_index, 44, 2),
	AT(path, path_mtu, 46, 1), AT(path, timeout, 47, 1), AT(path, retry_cnt, 48, 1),
	AT(path, rnr_retry, 49, 1), AT(path, reserved, 50, 6),

	SIZE(event, 32), AT(event, type, 0, 1), AT(event, status, 1, 1), AT(event, flags, 2, 2),
	AT(event, handle, 4, 4), AT(event, context, 8, 8), AT(event, cookie, 16, 8),
	AT(event, value, 24, 4), AT(event, reserved, 28, 4),

	SIZE(detail, 344), AT(detail, remote, 0, 24), AT(detail, path, 24, 56),
	AT(detail, reads_in, 80, 1), AT(detail, reads_out, 81, 1), AT(detail, data_length, 82, 2),
	AT(detail, reserved, 84, 4), AT(detail, data, 88, 256),

	SIZE(ring_entry, 376), AT(ring_entry, event, 0, 32), AT(ring_entry, detail, 32, 344),

	SIZE(ring, 3136), AT(ring, tail, 0, 4), AT(ring, waiting, 4, 4), AT(ring, sequence, 8, 4),
	AT(ring, signals, 12, 4), AT(ring, reserved0, 16, 48), AT(ring, head, 64, 4),
	AT(ring, signals_seen, 68, 4), AT(ring, polls, 72, 4), AT(ring, queued, 76, 4),
	AT(ring, state, 80, 4), AT(ring, reserved1, 84, 44), AT(ring, entries, 128, 3008),

	SIZE(queue_usage, 8), AT(queue_usage, posted, 0, 4), AT(queue_usage, done, 4, 4),

	SIZE(usage, 64), AT(usage, type, 0, 4), AT(usage, capacity, 4, 4),
	AT(usage, requests, 8, 8), AT(usage, receives, 16, 8), AT(usage, pinned, 24, 8),
	AT(usage, reserved, 32, 32),

	SIZE(info, 72), AT(info, size, 0, 4), AT(info, out_abi, 4, 4), AT(info, out_version, 8, 64),

	SIZE(ia_open, 48), AT(ia_open, size, 0, 4), AT(ia_open, cause, 4, 4),
	AT(ia_open, abi, 8, 4), AT(ia_open, flags, 12, 4), AT(ia_open, address, 16, 24),
	AT(ia_open, keepalive, 40, 4), AT(ia_open, tos, 44, 1), AT(ia_open, reserved, 45, 3),

	SIZE(ia_attr, 112), AT(ia_attr, device, 0, 64), AT(ia_attr, index, 64, 4),
	AT(ia_attr, port, 68, 4), AT(ia_attr, pkey_index, 72, 4), AT(ia_attr, transport, 76, 4),
	AT(ia_attr, flags, 80, 4), AT(ia_attr, max_objects, 84, 4), AT(ia_attr, max_entries, 88, 4),
	AT(ia_attr, max_connect_data, 92, 4), AT(ia_attr, max_accept_data, 96, 4),
	AT(ia_attr, max_reject_data, 100, 4), AT(ia_attr, max_datagram_data, 104, 4),
	AT(ia_attr, reserved, 108, 4),

	SIZE(ia_query, 280), AT(ia_query, size, 0, 4), AT(ia_query, cause, 4, 4),
	AT(ia_query, out_id, 8, 4), AT(ia_query, reserved, 12, 4),
	AT(ia_query, out_address, 16, 24), AT(ia_query, out_counters, 40, 128),
	AT(ia_query, out_attr, 168, 112),

	SIZE(ia_close, 8), AT(ia_close, size, 0, 4), AT(ia_close, cause, 4, 4),

	SIZE(ia_action, 24), AT(ia_action, size, 0, 4), AT(ia_action, cause, 4, 4),
	AT(ia_action, out_type, 8, 4), AT(ia_action, out_handle, 12, 4),
	AT(ia_action, out_context, 16, 8),

	SIZE(free, 16), AT(free, size, 0, 4), AT(free, cause, 4, 4), AT(free, handle, 8, 4),
	AT(free, type, 12, 4),

	SIZE(evd_create, 40), AT(evd_create, size, 0, 4), AT(evd_create, cause, 4, 4),
	AT(evd_create, context, 8, 8), AT(evd_create, length, 16, 4),
	AT(evd_create, channel_fd, 20, 4), AT(evd_create, out_handle, 24, 4),
	AT(evd_create, reserved, 28, 4), AT(evd_create, out_offset, 32, 8),

	SIZE(evd_modify, 24), AT(evd_modify, size, 0, 4), AT(evd_modify, cause, 4, 4),
	AT(evd_modify, evd, 8, 4), AT(evd_modify, length, 12, 4), AT(evd_modify, cno, 16, 4),
	AT(evd_modify, flags, 20, 4),

	SIZE(evd_wait, 24), AT(evd_wait, size, 0, 4), AT(evd_wait, cause, 4, 4),
	AT(evd_wait, evd, 8, 4), AT(evd_wait, sequence, 12, 4), AT(evd_wait, timeout_us, 16, 8),

	SIZE(evd_notify, 16), AT(evd_notify, size, 0, 4), AT(evd_notify, cause, 4, 4),
	AT(evd_notify, evd, 8, 4), AT(evd_notify, reserved, 12, 4),

	SIZE(cno_create, 16), AT(cno_create, size, 0, 4), AT(cno_create, cause, 4, 4),
	AT(cno_create, out_handle, 8, 4), AT(cno_create, out_fd, 12, 4),

	SIZE(cno_wait, 32), AT(cno_wait, size, 0, 4), AT(cno_wait, cause, 4, 4),
	AT(cno_wait, cno, 8, 4), AT(cno_wait, out_evd, 12, 4), AT(cno_wait, timeout_us, 16, 8),
	AT(cno_wait, out_context, 24, 8),

	SIZE(ep_create, 40), AT(ep_create, size, 0, 4), AT(ep_create, cause, 4, 4),
	AT(ep_create, context, 8, 8), AT(ep_create, request, 16, 8), AT(ep_create, evd, 24, 4),
	AT(ep_create, usage, 28, 4), AT(ep_create, flags, 32, 4), AT(ep_create, out_handle, 36, 4),

	SIZE(ep_modify, 16), AT(ep_modify, size, 0, 4), AT(ep_modify, cause, 4, 4),
	AT(ep_modify, ep, 8, 4), AT(ep_modify, evd, 12, 4),

	SIZE(ep_query, 64), AT(ep_query, size, 0, 4), AT(ep_query, cause, 4, 4),
	AT(ep_query, ep, 8, 4), AT(ep_query, out_state, 12, 4), AT(ep_query, out_local, 16, 24),
	AT(ep_query, out_remote, 40, 24),

	SIZE(conn_param, 40), AT(conn_param, verbs_fd, 0, 4), AT(conn_param, qp_num, 4, 4),
	AT(conn_param, flags, 8, 2), AT(conn_param, reads_in, 10, 1),
	AT(conn_param, reads_out, 11, 1), AT(conn_param, data_length, 12, 4),
	AT(conn_param, data, 16, 8), AT(conn_param, peer_context, 24, 8),
	AT(conn_param, out_peer, 32, 4), AT(conn_param, reserved, 36, 4),

	SIZE(ep_connect, 88), AT(ep_connect, size, 0, 4), AT(ep_connect, cause, 4, 4),
	AT(ep_connect, ep, 8, 4), AT(ep_connect, reserved, 12, 4), AT(ep_connect, address, 16, 24),
	AT(ep_connect, timeout_us, 40, 8), AT(ep_connect, param, 48, 40),

	SIZE(ep_disconnect, 16), AT(ep_disconnect, size, 0, 4), AT(ep_disconnect, cause, 4, 4),
	AT(ep_disconnect, ep, 8, 4), AT(ep_disconnect, flags, 12, 4),

	SIZE(ep_reset, 16), AT(ep_reset, size, 0, 4), AT(ep_reset, cause, 4, 4),
	AT(ep_reset, ep, 8, 4), AT(ep_reset, reserved, 12, 4),

	SIZE(ep_report, 24), AT(ep_report, size, 0, 4), AT(ep_report, cause, 4, 4),
	AT(ep_report, ep, 8, 4), AT(ep_report, qp_num, 12, 4), AT(ep_report, report, 16, 4),
	AT(ep_report, reserved, 20, 4),

	SIZE(qp_reclaim, 16), AT(qp_reclaim, size, 0, 4), AT(qp_reclaim, cause, 4, 4),
	AT(qp_reclaim, qp_num, 8, 4), AT(qp_reclaim, reserved, 12, 4),

	SIZE(sp_create, 40), AT(sp_create, size, 0, 4), AT(sp_create, cause, 4, 4),
	AT(sp_create, context, 8, 8), AT(sp_create, evd, 16, 4), AT(sp_create, ep, 20, 4),
	AT(sp_create, port, 24, 4), AT(sp_create, out_port, 28, 4),
	AT(sp_create, out_handle, 32, 4), AT(sp_create, reserved, 36, 4),

	SIZE(request_accept, 120), AT(request_accept, size, 0, 4), AT(request_accept, cause, 4, 4),
	AT(request_accept, request, 8, 8), AT(request_accept, param, 16, 40),
	AT(request_accept, ep, 56, 4), AT(request_accept, out_make_ready, 60, 1),
	AT(request_accept, out_reads_in, 61, 1), AT(request_accept, out_reads_out, 62, 1),
	AT(request_accept, reserved, 63, 1), AT(request_accept, out_path, 64, 56),

	SIZE(request_reject, 32), AT(request_reject, size, 0, 4), AT(request_reject, cause, 4, 4),
	AT(request_reject, request, 8, 8), AT(request_reject, data, 16, 8),
	AT(request_reject, data_length, 24, 4), AT(request_reject, reserved, 28, 4),

	SIZE(request_handoff, 24), AT(request_handoff, size, 0, 4),
	AT(request_handoff, cause, 4, 4), AT(request_handoff, request, 8, 8),
	AT(request_handoff, port, 16, 4), AT(request_handoff, reserved, 20, 4),

	SIZE(list_ias, 264), AT(list_ias, size, 0, 4), AT(list_ias, cause, 4, 4),
	AT(list_ias, after, 8, 4), AT(list_ias, out_id, 12, 4), AT(list_ias, out_pid, 16, 4),
	AT(list_ias, out_uid, 20, 4), AT(list_ias, out_port, 24, 4), AT(list_ias, out_lost, 28, 4),
	AT(list_ias, out_command, 32, 16), AT(list_ias, out_device, 48, 64),
	AT(list_ias, out_address, 112, 24), AT(list_ias, out_counters, 136, 128),

	SIZE(list_objects, 96), AT(list_objects, size, 0, 4), AT(list_objects, cause, 4, 4),
	AT(list_objects, ia, 8, 4), AT(list_objects, after, 12, 4),
	AT(list_objects, out_handle, 16, 4), AT(list_objects, out_type, 20, 4),
	AT(list_objects, out_state, 24, 4), AT(list_objects, out_used, 28, 4),
	AT(list_objects, out_capacity, 32, 4), AT(list_objects, out_end, 36, 4),
	AT(list_objects, out_pinned, 40, 8), AT(list_objects, out_local, 48, 24),
	AT(list_objects, out_remote, 72, 24),
};

static const struct pin constants[] = {
	IS(ABI_VERSION, 2), IS(NAME_SIZE, 64), IS(PRIVATE_DATA_SIZE, 256),
	IS(MAX_EVD_LENGTH, 262144), IS(FOREVER, 0xffffffffffffffff), IS(RING_ENTRIES, 8),
	IS(USAGE_OFFSET, 0), IS(IOCTL_TYPE, 0x1b), IS(IOCTL_BASE, 0xa0),
	IS(USAGE_HANDLE, 0x80000000),

	IS(INFO, 0x1ba0), IS(IA_OPEN, 0x1ba1), IS(IA_QUERY, 0x1ba2), IS(IA_CLOSE, 0x1ba3),
	IS(IA_ACTION, 0x1ba4), IS(FREE, 0x1ba5), IS(EVD_CREATE, 0x1ba6), IS(EVD_MODIFY, 0x1ba7),
	IS(EVD_WAIT, 0x1ba8), IS(EVD_NOTIFY, 0x1ba9), IS(CNO_CREATE, 0x1baa), IS(CNO_WAIT, 0x1bab),
	IS(EP_CREATE, 0x1bac), IS(EP_MODIFY, 0x1bad), IS(EP_QUERY, 0x1bae), IS(EP_CONNECT, 0x1baf),
	IS(EP_DISCONNECT, 0x1bb0), IS(EP_RESET, 0x1bb1), IS(EP_REPORT, 0x1bb2),
	IS(QP_RECLAIM, 0x1bb3), IS(SP_CREATE, 0x1bb4), IS(REQUEST_ACCEPT, 0x1bb5),
	IS(REQUEST_REJECT, 0x1bb6), IS(REQUEST_HANDOFF, 0x1bb7), IS(LIST_IAS, 0x1bb8),
	IS(LIST_OBJECTS, 0x1bb9),

	IS(CAUSE_NONE, 0), IS(CAUSE_MAX_OBJECTS, 1), IS(CAUSE_MAX_ENTRIES, 2),
	IS(CAUSE_NAMESPACE, 3), IS(CAUSE_NO_DEVICE, 4), IS(CAUSE_SIW, 5), IS(CAUSE_NO_QP, 6),

	IS(EVENT_REQUEST, 1), IS(EVENT_OVERFLOW, 2), IS(EVENT_CONNECTION, 3), IS(EVENT_PEER, 4),
	IS(EVENT_MAKE_READY, 5), IS(EVENT_DRAIN, 6), IS(EVENT_STALLED, 7), IS(EVENT_KEEPALIVE, 8),

	IS(ESTABLISHED, 1), IS(PEER_REJECTED, 2), IS(NON_PEER_REJECTED, 3), IS(ACCEPT_FAILED, 4),
	IS(DISCONNECTED, 5), IS(BROKEN, 6), IS(TIMED_OUT, 7), IS(UNREACHABLE, 8),

	IS(EVENT_DATAGRAM, 1), IS(EVENT_PASSIVE, 2), IS(EVENT_BY_PEER, 4), IS(EVENT_HOST_ALIVE, 8),

	IS(RING_IDLE, 0), IS(RING_REPORTED, 1), IS(RING_READY, 2),

	IS(TYPE_PZ, 1), IS(TYPE_LMR, 2), IS(TYPE_RMR, 3), IS(TYPE_EVD, 4), IS(TYPE_CNO, 5),
	IS(TYPE_EP, 6), IS(TYPE_SP, 7), IS(TYPE_SRQ, 8), IS(TYPE_PEER, 9),

	IS(TRANSPORT_IB, 1), IS(TRANSPORT_ROCE, 2), IS(TRANSPORT_IWARP, 3),

	IS(OPEN_TOS, 1),

	IS(IA_SOFTIRQ, 1),

	IS(COUNT_CONNECTS, 0), IS(COUNT_REQUESTS, 1), IS(COUNT_ACCEPTS, 2), IS(COUNT_REJECTS, 3),
	IS(COUNT_OVERFLOWS, 4), IS(COUNT_ABANDONED, 5), IS(COUNT_ESTABLISHED, 6),
	IS(COUNT_REJECTED, 7), IS(COUNT_TIMEOUTS, 8), IS(COUNT_FAILURES, 9),
	IS(COUNT_DISCONNECTS, 10), IS(COUNT_BROKEN, 11), IS(COUNTERS, 16),

	IS(ACTION_CHECK_EVD, 1), IS(ACTION_DEVICE_GONE, 2), IS(ACTION_DESTROY_QP, 3),

	IS(EVD_DISABLED, 1),

	IS(EP_DATAGRAM, 1),

	IS(EP_UNCONNECTED, 0), IS(EP_RESERVED, 1), IS(EP_PASSIVE_PENDING, 2), IS(EP_TENTATIVE, 3),
	IS(EP_ACTIVE_PENDING, 4), IS(EP_COMPLETION_PENDING, 5), IS(EP_CONNECTED, 6),
	IS(EP_DISCONNECT_PENDING, 7), IS(EP_DISCONNECTED, 8),

	IS(QP_SRQ, 1),

	IS(DISCONNECT_GRACEFUL, 1),

	IS(REPORT_READY, 1), IS(REPORT_NOT_READY, 2), IS(REPORT_TRAFFIC, 3), IS(REPORT_DRAINED, 4),
	IS(REPORT_FAILED, 5), IS(REPORT_SILENT, 6), IS(REPORT_BROKEN, 7),

	IS(END_NONE, 0), IS(END_LOCAL_DISCONNECT, 1), IS(END_PEER_DISCONNECT, 2),
	IS(END_REJECTED, 3), IS(END_REFUSED, 4), IS(END_UNREACHABLE, 5), IS(END_TIMED_OUT, 6),
	IS(END_LOCAL_ERROR, 7), IS(END_QP_ERROR, 8), IS(END_PEER_SILENT, 9),
	IS(END_DEVICE_LOST, 10),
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
