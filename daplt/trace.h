/* SPDX-License-Identifier: GPL-2.0 */
/* Tracepoints. An object is named by its IA's number and its handle, as in "dapltctl show". */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM daplt

#if !defined(DAPLT_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define DAPLT_TRACE_H

#include <linux/tracepoint.h>
#include <rdma/rdma_cm.h>

#include "ep_state.h"
#include "ia.h"

#define DAPLT_STATE_NAMES \
	NAME(DAPLT_, UNCONNECTED) NAME(DAPLT_, RESERVED) NAME(DAPLT_, PASSIVE) \
	NAME(DAPLT_, TENTATIVE) NAME(DAPLT_, CONNECTING) NAME(DAPLT_, ACCEPTING) \
	NAME(DAPLT_, CONNECTED) NAME(DAPLT_, DRAINING) NAME(DAPLT_, ENDED) \
	NAME(DAPLT_, CLOSING) NAME(DAPLT_, ANSWERING) NAME(DAPLT_, FREED)

#define DAPLT_INPUT_NAMES \
	NAME(DAPLT_IN_, CONNECT) NAME(DAPLT_IN_, ACCEPT) NAME(DAPLT_IN_, ADD_PEER) \
	NAME(DAPLT_IN_, RESERVE) NAME(DAPLT_IN_, PROPOSE) NAME(DAPLT_IN_, MODIFY) \
	NAME(DAPLT_IN_, GRACEFUL) NAME(DAPLT_IN_, ABRUPT) NAME(DAPLT_IN_, RESET) \
	NAME(DAPLT_IN_, FREE) NAME(DAPLT_IN_, REQ) NAME(DAPLT_IN_, RELEASE) \
	NAME(DAPLT_IN_, RESOLVED) NAME(DAPLT_IN_, REP) NAME(DAPLT_IN_, ESTABLISHED) \
	NAME(DAPLT_IN_, TRAFFIC) NAME(DAPLT_IN_, PEER_REJ) NAME(DAPLT_IN_, REJ) \
	NAME(DAPLT_IN_, CM_ERROR) NAME(DAPLT_IN_, CLOSED) NAME(DAPLT_IN_, DRAINED) \
	NAME(DAPLT_IN_, TIMER) NAME(DAPLT_IN_, QP_ERROR) NAME(DAPLT_IN_, DEVICE_LOST) \
	NAME(DAPLT_IN_, NONE)

#define DAPLT_OUTCOME_NAMES \
	NAME(DAPLT_, ESTABLISHED) NAME(DAPLT_, PEER_REJECTED) NAME(DAPLT_, NON_PEER_REJECTED) \
	NAME(DAPLT_, ACCEPT_FAILED) NAME(DAPLT_, DISCONNECTED) NAME(DAPLT_, BROKEN) \
	NAME(DAPLT_, TIMED_OUT) NAME(DAPLT_, UNREACHABLE)

#define DAPLT_OP_NAMES \
	NAME(DAPLT_OP_, RECV) NAME(DAPLT_OP_, SRQ_RECV) NAME(DAPLT_OP_, SEND) \
	NAME(DAPLT_OP_, SEND_INVALIDATE) NAME(DAPLT_OP_, SEND_DATAGRAM) NAME(DAPLT_OP_, WRITE) \
	NAME(DAPLT_OP_, WRITE_IMMEDIATE) NAME(DAPLT_OP_, READ) NAME(DAPLT_OP_, FETCH_ADD) \
	NAME(DAPLT_OP_, COMPARE_SWAP)

#define DAPLT_STATUS_NAMES \
	NAME(DAPLT_STATUS_, SUCCESS) NAME(DAPLT_STATUS_, FLUSHED) \
	NAME(DAPLT_STATUS_, LOCAL_LENGTH) NAME(DAPLT_STATUS_, LOCAL_EP) \
	NAME(DAPLT_STATUS_, LOCAL_PROTECTION) NAME(DAPLT_STATUS_, BAD_RESPONSE) \
	NAME(DAPLT_STATUS_, REMOTE_ACCESS) NAME(DAPLT_STATUS_, REMOTE_RESPONDER) \
	NAME(DAPLT_STATUS_, TRANSPORT) NAME(DAPLT_STATUS_, RECEIVER_NOT_READY) \
	NAME(DAPLT_STATUS_, PARTIAL_PACKET) NAME(DAPLT_STATUS_, BIND_FAILED)

#undef NAME
#define NAME(prefix, name) TRACE_DEFINE_ENUM(prefix##name);
DAPLT_STATE_NAMES
DAPLT_INPUT_NAMES
DAPLT_OUTCOME_NAMES
DAPLT_OP_NAMES
DAPLT_STATUS_NAMES
#undef NAME
#define NAME(prefix, name) { prefix##name, #name },

TRACE_EVENT(daplt_cm_event,
	    TP_PROTO(const struct daplt_object *owner, const struct rdma_cm_event *event),
	    TP_ARGS(owner, event),
	    TP_STRUCT__entry(__field(u32, ia)
			     __field(u32, handle)
			     __field(int, event)
			     __field(int, status)),
	    TP_fast_assign(__entry->ia = owner ? owner->ia->id : 0;
			   __entry->handle = owner ? owner->handle : 0;
			   __entry->event = event->event;
			   __entry->status = event->status;),
	    TP_printk("ia=%u handle=%u event=%s status=%d", __entry->ia, __entry->handle,
		      rdma_event_msg(__entry->event), __entry->status)
);

TRACE_EVENT(daplt_transition,
	    TP_PROTO(const struct daplt_object *ep, u8 from, u8 input, u8 to, u8 outcome),
	    TP_ARGS(ep, from, input, to, outcome),
	    TP_STRUCT__entry(__field(u32, ia)
			     __field(u32, handle)
			     __field(u8, from)
			     __field(u8, input)
			     __field(u8, to)
			     __field(u8, outcome)),
	    TP_fast_assign(__entry->ia = ep->ia->id;
			   __entry->handle = ep->handle;
			   __entry->from = from;
			   __entry->input = input;
			   __entry->to = to;
			   __entry->outcome = outcome;),
	    TP_printk("ia=%u handle=%u from=%s input=%s to=%s outcome=%s",
		      __entry->ia, __entry->handle,
		      __print_symbolic(__entry->from, DAPLT_STATE_NAMES { 0xff, "?" }),
		      __print_symbolic(__entry->input, DAPLT_INPUT_NAMES { 0xff, "?" }),
		      __print_symbolic(__entry->to, DAPLT_STATE_NAMES { 0xff, "?" }),
		      __print_symbolic(__entry->outcome, DAPLT_OUTCOME_NAMES { 0, "none" }))
);

DECLARE_EVENT_CLASS(daplt_transfer,
		    TP_PROTO(const struct daplt_ia *ia, const struct daplt_event *event),
		    TP_ARGS(ia, event),
		    TP_STRUCT__entry(__field(u64, cookie)
				     __field(u32, ia)
				     __field(u32, handle)
				     __field(u32, length)
				     __field(u8, op)
				     __field(u8, status)),
		    TP_fast_assign(__entry->cookie = event->cookie;
				   __entry->ia = ia->id;
				   __entry->handle = event->handle;
				   __entry->length = event->length;
				   __entry->op = event->op;
				   __entry->status = event->status;),
		    TP_printk("ia=%u handle=%u op=%s cookie=%#llx length=%u status=%s",
			      __entry->ia, __entry->handle,
			      __print_symbolic(__entry->op, DAPLT_OP_NAMES { 0, "BIND" }),
			      __entry->cookie, __entry->length,
			      __print_symbolic(__entry->status, DAPLT_STATUS_NAMES { 0xff, "?" }))
);

DEFINE_EVENT(daplt_transfer, daplt_post,
	     TP_PROTO(const struct daplt_ia *ia, const struct daplt_event *event),
	     TP_ARGS(ia, event)
);

DEFINE_EVENT(daplt_transfer, daplt_completion,
	     TP_PROTO(const struct daplt_ia *ia, const struct daplt_event *event),
	     TP_ARGS(ia, event)
);

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
