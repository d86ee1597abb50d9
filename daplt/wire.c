// SPDX-License-Identifier: GPL-2.0
/*
 * What private data and rdma_cm's events look like on each transport.
 * docs/connections.md gives the formats.
 */
#include <linux/uaccess.h>
#include <rdma/ib_cm.h>

#include "conn.h"

/* What rdma_cm takes of an IB request for its addresses. */
#define CMA_HEADER	36
/* siw counts the data, and the four bytes of MPA revision 2's read depths, in a u8. */
#define IWARP_DATA	251

/* DAT 2.0, then the provider's version. Only a consumer's reject starts with this. */
static const u8 reject_header[] = { 2, 0, 2, 0 };

/* A SIDR request does not say which QP sent it, so its data starts with this. */
#define DATAGRAM_LENGTH_SHIFT	24
#define DATAGRAM_QP_MASK	GENMASK(23, 0)

void daplt_conn_data_limits(struct daplt_ia_attr *attr)
{
	if (attr->transport == DAPLT_TRANSPORT_IWARP) {
		attr->max_connect_data = IWARP_DATA;
		attr->max_accept_data = IWARP_DATA;
		attr->max_reject_data = IWARP_DATA - sizeof(reject_header);
	} else {
		attr->max_connect_data = IB_CM_REQ_PRIVATE_DATA_SIZE - CMA_HEADER;
		attr->max_accept_data = IB_CM_REP_PRIVATE_DATA_SIZE;
		attr->max_reject_data = IB_CM_REJ_PRIVATE_DATA_SIZE - sizeof(reject_header);
		attr->max_datagram_data = IB_CM_SIDR_REP_PRIVATE_DATA_SIZE - sizeof(reject_header);
	}
}

/* Faults pages in, so the caller holds no lock that a callback takes. */
int daplt_data_from_user(struct daplt_private_data *data, u64 address, u32 length)
{
	if (length > U8_MAX)
		return -EINVAL;
	data->length = length;
	return copy_from_user(data->bytes, u64_to_user_ptr(address), length) ? -EFAULT : 0;
}

/* The limits leave room for this. */
static void prepend(struct daplt_private_data *data, const void *header, size_t size)
{
	memmove(data->bytes + size, data->bytes, data->length);
	memcpy(data->bytes, header, size);
	data->length += size;
}

void daplt_wire_mark_reject(struct daplt_private_data *data)
{
	prepend(data, reject_header, sizeof(reject_header));
}

void daplt_wire_mark_datagram(struct daplt_private_data *data, u32 qp_number)
{
	__be32 header = cpu_to_be32((u32)data->length << DATAGRAM_LENGTH_SHIFT | qp_number);

	prepend(data, &header, sizeof(header));
}

void daplt_wire_read_request(struct rdma_cm_id *id, const struct rdma_cm_event *event,
			     struct daplt_caller *caller)
{
	const u8 *data;
	__be32 header;
	u8 length;

	memset(caller, 0, sizeof(*caller));
	daplt_address_from_sockaddr(&caller->local, &id->route.addr.src_addr);
	daplt_address_from_sockaddr(&caller->remote, &id->route.addr.dst_addr);
	caller->datagram = id->qp_type == IB_QPT_UD;
	if (caller->datagram) {
		/* A SIDR request always has its full size. */
		data = event->param.ud.private_data;
		memcpy(&header, data, sizeof(header));
		data += sizeof(header);
		length = min_t(u32, be32_to_cpu(header) >> DATAGRAM_LENGTH_SHIFT,
			       event->param.ud.private_data_len - sizeof(header));
		caller->qp_number = be32_to_cpu(header) & DATAGRAM_QP_MASK;
	} else {
		/* The event gives the depths as this side would need them. */
		data = event->param.conn.private_data;
		length = event->param.conn.private_data_len;
		caller->reads_in = event->param.conn.initiator_depth;
		caller->reads_out = event->param.conn.responder_resources;
	}
	if (data) {
		caller->data.length = length;
		memcpy(caller->data.bytes, data, length);
	}
}

/*
 * A destroyed cm_id gives the same reason as a consumer, and on siw so does a
 * reset, but neither sends any data. Data without the header is a plain
 * rdma_cm program's.
 */
static enum daplt_input read_reject(struct daplt_cm_event *event, bool by_consumer)
{
	if (!by_consumer || !event->data || !memchr_inv(event->data, 0, event->length)) {
		event->length = 0;
		return DAPLT_IN_REJ;
	}
	if (event->length >= sizeof(reject_header) && !memcmp(event->data, reject_header, 2)) {
		event->data += sizeof(reject_header);
		event->length -= sizeof(reject_header);
	}
	return DAPLT_IN_PEER_REJ;
}

static enum daplt_input read_datagram_event(struct rdma_cm_event *from,
					    struct daplt_cm_event *event)
{
	event->data = from->param.ud.private_data;
	event->length = from->param.ud.private_data_len;
	if (from->event == RDMA_CM_EVENT_ESTABLISHED) {
		event->datagram = &from->param.ud;
		return DAPLT_IN_ESTABLISHED;
	}
	if (from->status > 0)
		return read_reject(event, from->status == IB_SIDR_REJECT);
	return DAPLT_IN_CM_ERROR;
}

static enum daplt_input read_connection_event(struct rdma_cm_id *id, struct rdma_cm_event *from,
					      struct daplt_cm_event *event)
{
	bool iwarp = rdma_cap_iw_cm(id->device, id->port_num);
	const struct rdma_conn_param *param = &from->param.conn;

	event->data = param->private_data;
	event->length = param->private_data ? param->private_data_len : 0;
	/* If a reply lacks the read depths, siw's count wraps and the bytes are the kernel's. */
	if (id->device->ops.driver_id == RDMA_DRIVER_SIW && event->length > IWARP_DATA + 1)
		event->length = 0;
	switch (from->event) {
	case RDMA_CM_EVENT_CONNECT_RESPONSE:
		event->negotiated = true;
		event->reads_in = param->responder_resources;
		event->reads_out = param->initiator_depth;
		return DAPLT_IN_REP;
	case RDMA_CM_EVENT_ESTABLISHED:
		/* Here iw_cm passes IRD and ORD on under each other's names. */
		event->negotiated = iwarp;
		event->reads_in = param->initiator_depth;
		event->reads_out = param->responder_resources;
		return DAPLT_IN_ESTABLISHED;
	case RDMA_CM_EVENT_REJECTED:
		return read_reject(event, iwarp || from->status == IB_CM_REJ_CONSUMER_DEFINED);
	case RDMA_CM_EVENT_DISCONNECTED:
		return DAPLT_IN_CLOSED;
	case RDMA_CM_EVENT_CONNECT_ERROR:
		/* The host answered, and then the handshake failed. */
		return read_reject(event, false);
	default:
		return DAPLT_IN_CM_ERROR;
	}
}

/* Returns false for an event that is of no interest. */
bool daplt_wire_read_event(struct rdma_cm_id *id, struct rdma_cm_event *from,
			   struct daplt_cm_event *event)
{
	*event = (struct daplt_cm_event){};
	switch (from->event) {
	case RDMA_CM_EVENT_ROUTE_RESOLVED:
		event->input = DAPLT_IN_RESOLVED;
		return true;
	case RDMA_CM_EVENT_ADDR_ERROR:
	case RDMA_CM_EVENT_ROUTE_ERROR:
	case RDMA_CM_EVENT_DEVICE_REMOVAL:
		event->input = DAPLT_IN_CM_ERROR;
		return true;
	case RDMA_CM_EVENT_CONNECT_RESPONSE:
	case RDMA_CM_EVENT_ESTABLISHED:
	case RDMA_CM_EVENT_REJECTED:
	case RDMA_CM_EVENT_DISCONNECTED:
	case RDMA_CM_EVENT_CONNECT_ERROR:
	case RDMA_CM_EVENT_UNREACHABLE:
		if (id->qp_type == IB_QPT_UD)
			event->input = read_datagram_event(from, event);
		else
			event->input = read_connection_event(id, from, event);
		return true;
	default:
		return false;
	}
}
