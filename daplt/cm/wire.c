// SPDX-License-Identifier: GPL-2.0
/*
 * What private data, paths and rdma_cm's events look like on each transport.
 * docs/connections.md gives the formats.
 */
#include <linux/uaccess.h>
#include <rdma/ib_cm.h>
#include <rdma/ib_marshall.h>

#include "cm/siw.h"
#include "cm/wire.h"
#include "core/address.h"

/* What rdma_cm takes of an IB request for its addresses. */
#define CMA_HEADER	36

/* DAT 2.0, then the provider's version. Only a consumer's reject starts with this. */
static const u8 reject_header[] = { 2, 0, 2, 0 };

/* A SIDR request does not say which QP sent it, so its data starts with this. */
#define DATAGRAM_LENGTH_SHIFT	24
#define DATAGRAM_QP_MASK	GENMASK(23, 0)

void daplt_wire_limits(struct daplt_ia_attr *attr)
{
	if (attr->transport == DAPLT_TRANSPORT_IWARP) {
		attr->max_connect_data = DAPLT_SIW_MAX_DATA;
		attr->max_accept_data = DAPLT_SIW_MAX_DATA;
		attr->max_reject_data = DAPLT_SIW_MAX_DATA - sizeof(reject_header);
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
static void wire_prepend(struct daplt_private_data *data, const void *header, size_t size)
{
	memmove(data->bytes + size, data->bytes, data->length);
	memcpy(data->bytes, header, size);
	data->length += size;
}

void daplt_wire_mark_reject(struct daplt_private_data *data)
{
	wire_prepend(data, reject_header, sizeof(reject_header));
}

void daplt_wire_mark_datagram(struct daplt_private_data *data, u32 qp_num)
{
	__be32 header = cpu_to_be32((u32)data->length << DATAGRAM_LENGTH_SHIFT | qp_num);

	wire_prepend(data, &header, sizeof(header));
}

void daplt_wire_read_request(struct rdma_cm_id *id, const struct rdma_cm_event *event,
			     struct daplt_initiator *initiator)
{
	struct daplt_detail *detail = &initiator->detail;
	const u8 *data;
	__be32 header;
	u8 length;

	memset(initiator, 0, sizeof(*initiator));
	daplt_address_from_sockaddr(&initiator->local, &id->route.addr.src_addr);
	daplt_address_from_sockaddr(&detail->remote, &id->route.addr.dst_addr);
	initiator->datagram = id->qp_type == IB_QPT_UD;
	if (initiator->datagram) {
		/* A SIDR request always has its full size. */
		data = event->param.ud.private_data;
		memcpy(&header, data, sizeof(header));
		data += sizeof(header);
		length = min_t(u32, be32_to_cpu(header) >> DATAGRAM_LENGTH_SHIFT,
			       event->param.ud.private_data_len - sizeof(header));
		detail->path.dest_qp_num = be32_to_cpu(header) & DATAGRAM_QP_MASK;
	} else {
		/* The event gives the depths as this side would need them. */
		data = event->param.conn.private_data;
		length = data ? event->param.conn.private_data_len : 0;
		detail->reads_in = event->param.conn.initiator_depth;
		detail->reads_out = event->param.conn.responder_resources;
	}
	daplt_detail_set_data(detail, data, length);
}

/* On iWARP a reset looks like a reject, and so in SIDR does a destroyed cm_id, but for the data. */
static bool wire_has_data(const struct daplt_conn_event *event)
{
	return event->data && memchr_inv(event->data, 0, event->length);
}

/* Data without the header is a plain rdma_cm program's, or the zeroes of a DAT 1.2 provider. */
static enum daplt_conn_event_type wire_read_reject(struct daplt_conn_event *event, bool by_consumer)
{
	if (!by_consumer) {
		event->length = 0;
		return DAPLT_CONN_REJ;
	}
	if (event->length >= sizeof(reject_header) && !memcmp(event->data, reject_header, 2)) {
		event->data += sizeof(reject_header);
		event->length -= sizeof(reject_header);
	}
	return DAPLT_CONN_PEER_REJ;
}

static enum daplt_conn_event_type wire_read_datagram(struct rdma_cm_event *from,
						     struct daplt_conn_event *event)
{
	event->data = from->param.ud.private_data;
	event->length = from->param.ud.private_data_len;
	if (from->event == RDMA_CM_EVENT_ESTABLISHED) {
		event->datagram = &from->param.ud;
		return DAPLT_CONN_ESTABLISHED;
	}
	if (from->status > 0)
		return wire_read_reject(event, from->status == IB_SIDR_REJECT &&
					wire_has_data(event));
	return DAPLT_CONN_UNREACHABLE;
}

/* cxgb4 swaps the depths in its event, and erdma leaves them 0. Their QPs are right. */
static bool wire_reports_depths(const struct ib_device *ib)
{
	return daplt_is_siw(ib) || ib->ops.driver_id == RDMA_DRIVER_QEDR;
}

static enum daplt_conn_event_type wire_read_connection(struct rdma_cm_id *id,
						       struct rdma_cm_event *from,
						       struct daplt_conn_event *event)
{
	bool iwarp = rdma_cap_iw_cm(id->device, id->port_num);
	const struct rdma_conn_param *param = &from->param.conn;

	event->data = param->private_data;
	if (event->data)
		event->length = daplt_siw_data_length(id->device, param->private_data_len);
	switch (from->event) {
	case RDMA_CM_EVENT_CONNECT_RESPONSE:
		event->negotiated = true;
		event->reads_in = param->responder_resources;
		event->reads_out = param->initiator_depth;
		return DAPLT_CONN_REP;
	case RDMA_CM_EVENT_ESTABLISHED:
		/* Here iw_cm passes IRD and ORD on under each other's names. */
		event->negotiated = iwarp && wire_reports_depths(id->device);
		event->reads_in = param->initiator_depth;
		event->reads_out = param->responder_resources;
		return DAPLT_CONN_ESTABLISHED;
	case RDMA_CM_EVENT_REJECTED:
		return wire_read_reject(event, iwarp ? wire_has_data(event) :
					from->status == IB_CM_REJ_CONSUMER_DEFINED);
	case RDMA_CM_EVENT_DISCONNECTED:
		return DAPLT_CONN_CLOSED;
	case RDMA_CM_EVENT_CONNECT_ERROR:
		/* The host answered, and then the handshake failed. */
		return wire_read_reject(event, false);
	default:
		return DAPLT_CONN_UNREACHABLE;
	}
}

/* Returns false for an event that is of no interest. */
bool daplt_wire_read_event(struct rdma_cm_id *id, struct rdma_cm_event *from,
			   struct daplt_conn_event *event)
{
	*event = (struct daplt_conn_event){};
	switch (from->event) {
	case RDMA_CM_EVENT_ROUTE_RESOLVED:
		event->type = DAPLT_CONN_RESOLVED;
		return true;
	case RDMA_CM_EVENT_ADDR_RESOLVED:	/* but the route could not be asked for */
	case RDMA_CM_EVENT_ADDR_ERROR:
	case RDMA_CM_EVENT_ROUTE_ERROR:
	case RDMA_CM_EVENT_DEVICE_REMOVAL:
		event->type = DAPLT_CONN_UNREACHABLE;
		return true;
	case RDMA_CM_EVENT_CONNECT_RESPONSE:
	case RDMA_CM_EVENT_ESTABLISHED:
	case RDMA_CM_EVENT_REJECTED:
	case RDMA_CM_EVENT_DISCONNECTED:
	case RDMA_CM_EVENT_CONNECT_ERROR:
	case RDMA_CM_EVENT_UNREACHABLE:
		if (id->qp_type == IB_QPT_UD)
			event->type = wire_read_datagram(from, event);
		else
			event->type = wire_read_connection(id, from, event);
		return true;
	default:
		return false;
	}
}

/* For an IB or RoCE connection that has had its REQ or REP. Fails if the peer has left since. */
int daplt_wire_read_path(struct rdma_cm_id *id, struct daplt_path *path)
{
	struct ib_qp_attr attr = {};
	int mask, ret = 0;

	for (attr.qp_state = IB_QPS_INIT; attr.qp_state <= IB_QPS_RTS && !ret; attr.qp_state++)
		ret = rdma_init_qp_attr(id, &attr, &mask);
	if (ret)
		return ret;
	*path = (struct daplt_path){
		.dest_qp_num = attr.dest_qp_num,
		.rq_psn = attr.rq_psn,
		.sq_psn = attr.sq_psn,
		.pkey_index = attr.pkey_index,
		.path_mtu = attr.path_mtu,
		.timeout = attr.timeout,
		.retry_cnt = attr.retry_cnt,
		.rnr_retry = attr.rnr_retry,
	};
	ib_copy_ah_attr_to_user(id->device, &path->ah_attr, &attr.ah_attr);
	return 0;
}

void daplt_wire_read_datagram_path(struct rdma_cm_id *id, struct rdma_ud_param *param,
				   struct daplt_path *path)
{
	path->dest_qp_num = param->qp_num;
	ib_copy_ah_attr_to_user(id->device, &path->ah_attr, &param->ah_attr);
}

/* Sets the way to the peer, and no more, from a route that has been resolved. */
int daplt_wire_read_route(struct rdma_cm_id *id, struct daplt_path *path)
{
	struct rdma_ah_attr attr;
	int ret = ib_init_ah_attr_from_path(id->device, id->port_num, id->route.path_rec, &attr,
					    id->route.addr.dev_addr.sgid_attr);

	if (ret)
		return ret;
	ib_copy_ah_attr_to_user(id->device, &path->ah_attr, &attr);
	rdma_destroy_ah_attr(&attr);
	return 0;
}
