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

TRACE_DEFINE_ENUM(DAPLT_UNCONNECTED);
TRACE_DEFINE_ENUM(DAPLT_RESERVED);
TRACE_DEFINE_ENUM(DAPLT_PASSIVE);
TRACE_DEFINE_ENUM(DAPLT_TENTATIVE);
TRACE_DEFINE_ENUM(DAPLT_CONNECTING);
TRACE_DEFINE_ENUM(DAPLT_ACCEPTING);
TRACE_DEFINE_ENUM(DAPLT_CONNECTED);
TRACE_DEFINE_ENUM(DAPLT_DRAINING);
TRACE_DEFINE_ENUM(DAPLT_ENDED);
TRACE_DEFINE_ENUM(DAPLT_CLOSING);
TRACE_DEFINE_ENUM(DAPLT_ANSWERING);
TRACE_DEFINE_ENUM(DAPLT_FREED);

#define show_state(value) \
	__print_symbolic(value, \
			 { DAPLT_UNCONNECTED, "UNCONNECTED" }, \
			 { DAPLT_RESERVED, "RESERVED" }, { DAPLT_PASSIVE, "PASSIVE" }, \
			 { DAPLT_TENTATIVE, "TENTATIVE" }, \
			 { DAPLT_CONNECTING, "CONNECTING" }, \
			 { DAPLT_ACCEPTING, "ACCEPTING" }, { DAPLT_CONNECTED, "CONNECTED" }, \
			 { DAPLT_DRAINING, "DRAINING" }, { DAPLT_ENDED, "ENDED" }, \
			 { DAPLT_CLOSING, "CLOSING" }, { DAPLT_ANSWERING, "ANSWERING" }, \
			 { DAPLT_FREED, "FREED" })

TRACE_DEFINE_ENUM(DAPLT_IN_CONNECT);
TRACE_DEFINE_ENUM(DAPLT_IN_ACCEPT);
TRACE_DEFINE_ENUM(DAPLT_IN_ADD_PEER);
TRACE_DEFINE_ENUM(DAPLT_IN_RESERVE);
TRACE_DEFINE_ENUM(DAPLT_IN_PROPOSE);
TRACE_DEFINE_ENUM(DAPLT_IN_MODIFY);
TRACE_DEFINE_ENUM(DAPLT_IN_GRACEFUL);
TRACE_DEFINE_ENUM(DAPLT_IN_ABRUPT);
TRACE_DEFINE_ENUM(DAPLT_IN_RESET);
TRACE_DEFINE_ENUM(DAPLT_IN_FREE);
TRACE_DEFINE_ENUM(DAPLT_IN_REQ);
TRACE_DEFINE_ENUM(DAPLT_IN_RELEASE);
TRACE_DEFINE_ENUM(DAPLT_IN_RESOLVED);
TRACE_DEFINE_ENUM(DAPLT_IN_PORT_TAKEN);
TRACE_DEFINE_ENUM(DAPLT_IN_REP);
TRACE_DEFINE_ENUM(DAPLT_IN_ESTABLISHED);
TRACE_DEFINE_ENUM(DAPLT_IN_TRAFFIC);
TRACE_DEFINE_ENUM(DAPLT_IN_PEER_REJ);
TRACE_DEFINE_ENUM(DAPLT_IN_REJ);
TRACE_DEFINE_ENUM(DAPLT_IN_CM_ERROR);
TRACE_DEFINE_ENUM(DAPLT_IN_CLOSED);
TRACE_DEFINE_ENUM(DAPLT_IN_DRAINED);
TRACE_DEFINE_ENUM(DAPLT_IN_TIMER);
TRACE_DEFINE_ENUM(DAPLT_IN_QP_ERROR);
TRACE_DEFINE_ENUM(DAPLT_IN_DEVICE_LOST);
TRACE_DEFINE_ENUM(DAPLT_IN_NONE);

#define show_input(value) \
	__print_symbolic(value, \
			 { DAPLT_IN_CONNECT, "CONNECT" }, { DAPLT_IN_ACCEPT, "ACCEPT" }, \
			 { DAPLT_IN_ADD_PEER, "ADD_PEER" }, { DAPLT_IN_RESERVE, "RESERVE" }, \
			 { DAPLT_IN_PROPOSE, "PROPOSE" }, { DAPLT_IN_MODIFY, "MODIFY" }, \
			 { DAPLT_IN_GRACEFUL, "GRACEFUL" }, { DAPLT_IN_ABRUPT, "ABRUPT" }, \
			 { DAPLT_IN_RESET, "RESET" }, { DAPLT_IN_FREE, "FREE" }, \
			 { DAPLT_IN_REQ, "REQ" }, { DAPLT_IN_RELEASE, "RELEASE" }, \
			 { DAPLT_IN_RESOLVED, "RESOLVED" }, { DAPLT_IN_REP, "REP" }, \
			 { DAPLT_IN_PORT_TAKEN, "PORT_TAKEN" }, \
			 { DAPLT_IN_ESTABLISHED, "ESTABLISHED" }, \
			 { DAPLT_IN_TRAFFIC, "TRAFFIC" }, { DAPLT_IN_PEER_REJ, "PEER_REJ" }, \
			 { DAPLT_IN_REJ, "REJ" }, { DAPLT_IN_CM_ERROR, "CM_ERROR" }, \
			 { DAPLT_IN_CLOSED, "CLOSED" }, { DAPLT_IN_DRAINED, "DRAINED" }, \
			 { DAPLT_IN_TIMER, "TIMER" }, { DAPLT_IN_QP_ERROR, "QP_ERROR" }, \
			 { DAPLT_IN_DEVICE_LOST, "DEVICE_LOST" }, { DAPLT_IN_NONE, "NONE" })

TRACE_DEFINE_ENUM(DAPLT_ESTABLISHED);
TRACE_DEFINE_ENUM(DAPLT_PEER_REJECTED);
TRACE_DEFINE_ENUM(DAPLT_NON_PEER_REJECTED);
TRACE_DEFINE_ENUM(DAPLT_ACCEPT_FAILED);
TRACE_DEFINE_ENUM(DAPLT_DISCONNECTED);
TRACE_DEFINE_ENUM(DAPLT_BROKEN);
TRACE_DEFINE_ENUM(DAPLT_TIMED_OUT);
TRACE_DEFINE_ENUM(DAPLT_UNREACHABLE);

#define show_outcome(value) \
	__print_symbolic(value, \
			 { DAPLT_ESTABLISHED, "ESTABLISHED" }, \
			 { DAPLT_PEER_REJECTED, "PEER_REJECTED" }, \
			 { DAPLT_NON_PEER_REJECTED, "NON_PEER_REJECTED" }, \
			 { DAPLT_ACCEPT_FAILED, "ACCEPT_FAILED" }, \
			 { DAPLT_DISCONNECTED, "DISCONNECTED" }, { DAPLT_BROKEN, "BROKEN" }, \
			 { DAPLT_TIMED_OUT, "TIMED_OUT" }, \
			 { DAPLT_UNREACHABLE, "UNREACHABLE" }, { 0, "none" })

TRACE_DEFINE_ENUM(DAPLT_OP_RECV);
TRACE_DEFINE_ENUM(DAPLT_OP_SRQ_RECV);
TRACE_DEFINE_ENUM(DAPLT_OP_SEND);
TRACE_DEFINE_ENUM(DAPLT_OP_SEND_INVALIDATE);
TRACE_DEFINE_ENUM(DAPLT_OP_SEND_DATAGRAM);
TRACE_DEFINE_ENUM(DAPLT_OP_WRITE);
TRACE_DEFINE_ENUM(DAPLT_OP_WRITE_IMMEDIATE);
TRACE_DEFINE_ENUM(DAPLT_OP_READ);
TRACE_DEFINE_ENUM(DAPLT_OP_FETCH_ADD);
TRACE_DEFINE_ENUM(DAPLT_OP_COMPARE_SWAP);

#define show_op(value) \
	__print_symbolic(value, \
			 { DAPLT_OP_RECV, "RECV" }, { DAPLT_OP_SRQ_RECV, "SRQ_RECV" }, \
			 { DAPLT_OP_SEND, "SEND" }, \
			 { DAPLT_OP_SEND_INVALIDATE, "SEND_INVALIDATE" }, \
			 { DAPLT_OP_SEND_DATAGRAM, "SEND_DATAGRAM" }, \
			 { DAPLT_OP_WRITE, "WRITE" }, \
			 { DAPLT_OP_WRITE_IMMEDIATE, "WRITE_IMMEDIATE" }, \
			 { DAPLT_OP_READ, "READ" }, { DAPLT_OP_FETCH_ADD, "FETCH_ADD" }, \
			 { DAPLT_OP_COMPARE_SWAP, "COMPARE_SWAP" }, { 0, "BIND" })

TRACE_DEFINE_ENUM(DAPLT_STATUS_SUCCESS);
TRACE_DEFINE_ENUM(DAPLT_STATUS_FLUSHED);
TRACE_DEFINE_ENUM(DAPLT_STATUS_LOCAL_LENGTH);
TRACE_DEFINE_ENUM(DAPLT_STATUS_LOCAL_EP);
TRACE_DEFINE_ENUM(DAPLT_STATUS_LOCAL_PROTECTION);
TRACE_DEFINE_ENUM(DAPLT_STATUS_BAD_RESPONSE);
TRACE_DEFINE_ENUM(DAPLT_STATUS_REMOTE_ACCESS);
TRACE_DEFINE_ENUM(DAPLT_STATUS_REMOTE_RESPONDER);
TRACE_DEFINE_ENUM(DAPLT_STATUS_TRANSPORT);
TRACE_DEFINE_ENUM(DAPLT_STATUS_RECEIVER_NOT_READY);
TRACE_DEFINE_ENUM(DAPLT_STATUS_PARTIAL_PACKET);
TRACE_DEFINE_ENUM(DAPLT_STATUS_BIND_FAILED);

#define show_status(value) \
	__print_symbolic(value, \
			 { DAPLT_STATUS_SUCCESS, "SUCCESS" }, \
			 { DAPLT_STATUS_FLUSHED, "FLUSHED" }, \
			 { DAPLT_STATUS_LOCAL_LENGTH, "LOCAL_LENGTH" }, \
			 { DAPLT_STATUS_LOCAL_EP, "LOCAL_EP" }, \
			 { DAPLT_STATUS_LOCAL_PROTECTION, "LOCAL_PROTECTION" }, \
			 { DAPLT_STATUS_BAD_RESPONSE, "BAD_RESPONSE" }, \
			 { DAPLT_STATUS_REMOTE_ACCESS, "REMOTE_ACCESS" }, \
			 { DAPLT_STATUS_REMOTE_RESPONDER, "REMOTE_RESPONDER" }, \
			 { DAPLT_STATUS_TRANSPORT, "TRANSPORT" }, \
			 { DAPLT_STATUS_RECEIVER_NOT_READY, "RECEIVER_NOT_READY" }, \
			 { DAPLT_STATUS_PARTIAL_PACKET, "PARTIAL_PACKET" }, \
			 { DAPLT_STATUS_BIND_FAILED, "BIND_FAILED" })

TRACE_DEFINE_ENUM(RDMA_CM_EVENT_ADDR_RESOLVED);
TRACE_DEFINE_ENUM(RDMA_CM_EVENT_ADDR_ERROR);
TRACE_DEFINE_ENUM(RDMA_CM_EVENT_ROUTE_RESOLVED);
TRACE_DEFINE_ENUM(RDMA_CM_EVENT_ROUTE_ERROR);
TRACE_DEFINE_ENUM(RDMA_CM_EVENT_CONNECT_REQUEST);
TRACE_DEFINE_ENUM(RDMA_CM_EVENT_CONNECT_RESPONSE);
TRACE_DEFINE_ENUM(RDMA_CM_EVENT_CONNECT_ERROR);
TRACE_DEFINE_ENUM(RDMA_CM_EVENT_UNREACHABLE);
TRACE_DEFINE_ENUM(RDMA_CM_EVENT_REJECTED);
TRACE_DEFINE_ENUM(RDMA_CM_EVENT_ESTABLISHED);
TRACE_DEFINE_ENUM(RDMA_CM_EVENT_DISCONNECTED);
TRACE_DEFINE_ENUM(RDMA_CM_EVENT_DEVICE_REMOVAL);
TRACE_DEFINE_ENUM(RDMA_CM_EVENT_ADDR_CHANGE);
TRACE_DEFINE_ENUM(RDMA_CM_EVENT_TIMEWAIT_EXIT);

/* The tracer of Linux 6.1 refuses the strings of rdma_event_msg(): they are in another module. */
#define show_cm_event(value) \
	__print_symbolic(value, \
			 { RDMA_CM_EVENT_ADDR_RESOLVED, "ADDR_RESOLVED" }, \
			 { RDMA_CM_EVENT_ADDR_ERROR, "ADDR_ERROR" }, \
			 { RDMA_CM_EVENT_ROUTE_RESOLVED, "ROUTE_RESOLVED" }, \
			 { RDMA_CM_EVENT_ROUTE_ERROR, "ROUTE_ERROR" }, \
			 { RDMA_CM_EVENT_CONNECT_REQUEST, "CONNECT_REQUEST" }, \
			 { RDMA_CM_EVENT_CONNECT_RESPONSE, "CONNECT_RESPONSE" }, \
			 { RDMA_CM_EVENT_CONNECT_ERROR, "CONNECT_ERROR" }, \
			 { RDMA_CM_EVENT_UNREACHABLE, "UNREACHABLE" }, \
			 { RDMA_CM_EVENT_REJECTED, "REJECTED" }, \
			 { RDMA_CM_EVENT_ESTABLISHED, "ESTABLISHED" }, \
			 { RDMA_CM_EVENT_DISCONNECTED, "DISCONNECTED" }, \
			 { RDMA_CM_EVENT_DEVICE_REMOVAL, "DEVICE_REMOVAL" }, \
			 { RDMA_CM_EVENT_ADDR_CHANGE, "ADDR_CHANGE" }, \
			 { RDMA_CM_EVENT_TIMEWAIT_EXIT, "TIMEWAIT_EXIT" })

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
		      show_cm_event(__entry->event), __entry->status)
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
		      show_state(__entry->from),
		      show_input(__entry->input),
		      show_state(__entry->to),
		      show_outcome(__entry->outcome))
);

DECLARE_EVENT_CLASS(daplt_transfer,
		    TP_PROTO(const struct daplt_object *obj, const struct daplt_event *event),
		    TP_ARGS(obj, event),
		    TP_STRUCT__entry(__field(u64, cookie)
				     __field(u32, ia)
				     __field(u32, handle)
				     __field(u32, length)
				     __field(u8, op)
				     __field(u8, status)),
		    TP_fast_assign(__entry->cookie = event->cookie;
				   __entry->ia = obj->ia->id;
				   __entry->handle = event->handle;
				   __entry->length = event->length;
				   __entry->op = event->op;
				   __entry->status = event->status;),
		    TP_printk("ia=%u handle=%u op=%s cookie=%#llx length=%u status=%s",
			      __entry->ia, __entry->handle,
			      show_op(__entry->op),
			      __entry->cookie, __entry->length,
			      show_status(__entry->status))
);

DEFINE_EVENT(daplt_transfer, daplt_post,
	     TP_PROTO(const struct daplt_object *obj, const struct daplt_event *event),
	     TP_ARGS(obj, event)
);

DEFINE_EVENT(daplt_transfer, daplt_completion,
	     TP_PROTO(const struct daplt_object *obj, const struct daplt_event *event),
	     TP_ARGS(obj, event)
);

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
