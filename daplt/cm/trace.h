/* SPDX-License-Identifier: GPL-2.0 */
/* A tracepoint. An owner is named by its IA's number and its handle, as in "dapltctl show". */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM daplt

#if !defined(DAPLT_CM_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define DAPLT_CM_TRACE_H

#include <linux/tracepoint.h>
#include <rdma/rdma_cm.h>

#include "core/ia.h"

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

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH cm
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
