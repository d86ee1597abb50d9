/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DAPLT_CM_WIRE_H
#define DAPLT_CM_WIRE_H

#include <rdma/daplt.h>
#include <rdma/rdma_cm.h>

struct daplt_private_data {
	u8 length;
	u8 bytes[DAPLT_PRIVATE_DATA_SIZE];
};

/**
 * struct daplt_initiator - whoever sent a request
 * @local: the address that it asked for
 * @datagram: it is a datagram endpoint, whose QP is in the detail's path
 * @detail: its address, its own read depths and its private data
 */
struct daplt_initiator {
	struct daplt_address local;
	bool datagram;
	struct daplt_detail detail;
};

/* What rdma_cm's events mean, with the transport's ways taken out. */
enum daplt_conn_event_type {
	DAPLT_CONN_RESOLVED,
	DAPLT_CONN_REP,
	DAPLT_CONN_ESTABLISHED,
	/* After any of the rest, nothing more can come. */
	DAPLT_CONN_PORT_TAKEN,	/* TCP refused the local port that rdma_cm chose */
	DAPLT_CONN_PEER_REJ,
	DAPLT_CONN_REJ,
	DAPLT_CONN_UNREACHABLE,
	DAPLT_CONN_LOCAL_ERROR,
	DAPLT_CONN_CLOSED,	/* a DREQ, a DREP or an iWARP close */
};

/**
 * struct daplt_conn_event - an event of a connection
 * @type: what happened
 * @data: private data, valid during the call
 * @length: its length
 * @negotiated: the next two are set
 * @reads_in: what this side is to serve
 * @reads_out: what it may issue
 * @datagram: where to send, when a datagram peer is established
 */
struct daplt_conn_event {
	enum daplt_conn_event_type type;
	const void *data;
	u8 length;
	bool negotiated;
	u8 reads_in;
	u8 reads_out;
	struct rdma_ud_param *datagram;
};

void daplt_wire_limits(struct daplt_ia_attr *attr);
int daplt_data_from_user(struct daplt_private_data *data, u64 address, u32 length);
void daplt_wire_mark_reject(struct daplt_private_data *data);
void daplt_wire_mark_datagram(struct daplt_private_data *data, u32 qp_num);
void daplt_wire_read_request(struct rdma_cm_id *id, const struct rdma_cm_event *event,
			     struct daplt_initiator *initiator);
bool daplt_wire_read_event(struct rdma_cm_id *id, struct rdma_cm_event *from,
			   struct daplt_conn_event *event);
int daplt_wire_read_path(struct rdma_cm_id *id, struct daplt_path *path);
void daplt_wire_read_datagram_path(struct rdma_cm_id *id, struct rdma_ud_param *param,
				   struct daplt_path *path);
int daplt_wire_read_route(struct rdma_cm_id *id, struct daplt_path *path);

static inline void daplt_detail_set_data(struct daplt_detail *detail, const void *data, u8 length)
{
	detail->data_length = length;
	if (length)
		memcpy(detail->data, data, length);
}

#endif
