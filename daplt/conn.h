/* SPDX-License-Identifier: GPL-2.0 */
/* Connections, service points and pending requests. */
#ifndef DAPLT_CONN_H
#define DAPLT_CONN_H

#include <rdma/rdma_cm.h>

#include "ep_state.h"
#include "ia.h"

/* How long an accept on siw waits for an initiator that does not send first. */
#define DAPLT_GREETING_MS	1000

struct daplt_conn;
struct daplt_ep;
struct daplt_qp;

struct daplt_private_data {
	u8 length;
	u8 bytes[DAPLT_PRIVATE_DATA_SIZE];
};

static inline void daplt_data_copy(struct daplt_private_data *to,
				   const struct daplt_private_data *from)
{
	to->length = from->length;
	memcpy(to->bytes, from->bytes, from->length);
}

/* Whoever sent a request. */
struct daplt_caller {
	struct daplt_address local;
	struct daplt_address remote;
	bool datagram;
	u8 reads_in;	/* its limits */
	u8 reads_out;
	u32 qp_number;	/* of a datagram endpoint */
	struct daplt_private_data data;
};

/**
 * struct daplt_cm_event - an rdma_cm event, with the transport's ways taken out
 * @input: what it means; DAPLT_IN_NONE if only that an iWARP connect has been started
 * @data: private data, valid during the call
 * @length: its length
 * @negotiated: the next two are set
 * @reads_in: what this side is to serve
 * @reads_out: what it may issue
 * @datagram: where to send, when a datagram peer is established
 */
struct daplt_cm_event {
	enum daplt_input input;
	const void *data;
	u8 length;
	bool negotiated;
	u8 reads_in;
	u8 reads_out;
	struct rdma_ud_param *datagram;
};

/* May sleep. The owner must check that the connection is still its own. */
typedef void daplt_conn_handler(struct daplt_object *owner, struct daplt_conn *conn,
				const struct daplt_cm_event *event);

/**
 * struct daplt_conn - a cm_id, which can change owners and outlive the last one
 * @kref: keeps @id; the last put leaves its destruction to the reaper
 * @abandoned: the owner no longer wants it to connect
 * @closed: the peer has ended it. This, @busy and @link are under the device's lock.
 * @busy: an answer is due, for which it is worth keeping without an owner
 * @undialed: an iWARP connect is waiting for a worker; under the lock of its user's list
 * @id: the cm_id
 * @device: held
 * @owner: referenced, or NULL; changed under the handler lock of @id
 * @handler: the owner's
 * @qp: held on iWARP, where the cm_id must be destroyed first
 * @link: in the device's list while it is kept without an owner
 * @reap: destroys it
 * @start: runs an iWARP connect, or waits for the initiator of an accepted one
 * @turn: in its user's list while that connect waits for a worker, then in that of all running
 * @request_bytes: what an accepted connection on siw had received by then
 * @greeting_deadline: when to stop waiting for more, in jiffies
 * @param: for the connect or accept
 * @data: the private data for that
 *
 * This just fits in 512 bytes, beyond which kmalloc gives 1,024.
 */
struct daplt_conn {
	struct kref kref;
	bool abandoned;
	bool closed;
	bool busy;
	bool undialed;
	struct rdma_cm_id *id;
	struct daplt_device *device;
	struct daplt_object *owner;
	daplt_conn_handler *handler;
	struct daplt_object *qp;
	struct list_head link;
	struct delayed_work reap;
	struct work_struct start;
	struct list_head turn;
	u64 request_bytes;
	unsigned long greeting_deadline;
	struct rdma_conn_param param;
	struct daplt_private_data data;
};

/**
 * struct daplt_sp - a service point
 * @obj: the object
 * @evd: used
 * @address: where it listens
 * @ids: the listeners for connections and for datagram peers
 * @link: in the table that hand-off searches
 * @open: it takes requests. This and the rest are under the IA's backlog lock.
 * @ep: the endpoint that it reserves and uses, until its one request takes that over
 * @share: of the backlog
 */
struct daplt_sp {
	struct daplt_object obj;
	struct daplt_evd *evd;
	struct daplt_address address;
	struct rdma_cm_id *ids[2];
	struct hlist_node link;
	bool open;
	struct daplt_ep *ep;
	struct daplt_backlog_share share;
};

/* wire.c */
void daplt_conn_data_limits(struct daplt_ia_attr *attr);
int daplt_data_from_user(struct daplt_private_data *data, u64 address, u32 length);
void daplt_wire_mark_reject(struct daplt_private_data *data);
void daplt_wire_mark_datagram(struct daplt_private_data *data, u32 qp_number);
void daplt_wire_read_request(struct rdma_cm_id *id, const struct rdma_cm_event *event,
			     struct daplt_caller *caller);
bool daplt_wire_read_event(struct rdma_cm_id *id, struct rdma_cm_event *from,
			   struct daplt_cm_event *event);

/* conn.c */
u64 daplt_peer_timeout_us(void);
int daplt_bind_id(const struct daplt_address *address, enum ib_qp_type type,
		  rdma_cm_event_handler handler, void *context, struct rdma_cm_id **made);
int daplt_bind_ia(struct daplt_ia *ia, const struct daplt_address *address, enum ib_qp_type type,
		  rdma_cm_event_handler handler, void *context, struct rdma_cm_id **made);
struct daplt_conn *daplt_conn_create(struct daplt_object *owner, daplt_conn_handler *handler,
				     enum ib_qp_type type);
struct daplt_conn *daplt_conn_adopt(struct daplt_device *device, struct rdma_cm_id *id);
void daplt_conn_give(struct daplt_conn *conn, struct daplt_object *owner,
		     daplt_conn_handler *handler);
void daplt_conn_tell(struct daplt_conn *conn, const struct daplt_cm_event *event);
bool daplt_conn_expect_answer(struct daplt_conn *conn);
void daplt_conn_put(struct daplt_conn *conn);
void daplt_conn_abandon(struct daplt_conn *conn);
int daplt_conn_resolve(struct daplt_conn *conn, const struct daplt_address *address);
void daplt_conn_set_qp(struct daplt_conn *conn, struct daplt_qp *qp, u8 reads_in, u8 reads_out);
int daplt_conn_request(struct daplt_conn *conn);
int daplt_conn_accept(struct daplt_conn *conn);
void daplt_conn_refuse(struct rdma_cm_id *id);
bool daplt_conn_hang_up(struct daplt_conn *conn);
void daplt_conns_stop_lingering(struct daplt_device *device);

/* request.c */
int daplt_request_announce(struct daplt_sp *sp, struct daplt_conn *conn,
			   const struct daplt_caller *caller, bool arriving);
int daplt_request_propose(struct daplt_ep *ep, u64 cookie);
void daplt_requests_each(struct daplt_ia *ia, void (*end)(struct daplt_object *obj));
void daplt_release_ep(struct daplt_ep *ep);

/* iwarp.c */
void daplt_iwarp_connect(struct daplt_conn *conn);
void daplt_iwarp_cancel(struct daplt_conn *conn);
void daplt_iwarp_await_dial(const struct daplt_caller *caller);
int daplt_iwarp_accept(struct daplt_conn *conn);
bool daplt_iwarp_is_ready(struct daplt_conn *conn);

/* sp.c */
int daplt_sp_hand_over(struct daplt_ia *from, u16 port, struct daplt_conn *conn,
		       const struct daplt_caller *caller);

#endif
