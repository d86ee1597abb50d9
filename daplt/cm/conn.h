/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DAPLT_CM_CONN_H
#define DAPLT_CM_CONN_H

#include "cm/iwarp.h"
#include "cm/param.h"
#include "core/device.h"
#include "core/object.h"

/* Destroys cm_ids, which may wait on the network. */
extern struct workqueue_struct *daplt_reap_wq;

/* May sleep. The owner must check that the connection is still its own. */
typedef void daplt_conn_handler(struct daplt_object *owner, struct daplt_conn *conn,
				const struct daplt_conn_event *event);

/**
 * struct daplt_conn - a cm_id, which can change owners and outlive the last one
 * @kref: keeps @id; the last put leaves its destruction to the reaper
 * @abandoned: the owner no longer wants it to connect
 * @unreachable: its last try did not find the host
 * @uses_qp: the peer may know its QP's number; under the owner's lock
 * @closed: the peer has ended it. This, the next two and @link are under the device's lock.
 * @busy: an answer is due, for which it is worth keeping without an owner
 * @requested: its REQ left at @request_time, and has had no answer
 * @owes_reply: a request for a connection that has not been accepted
 * @has_reply: the peer has answered its REQ or REP; under the handler lock of @id
 * @id: the cm_id
 * @device: referenced
 * @owner: referenced, or NULL; changed under the handler lock of @id
 * @handler: the owner's
 * @link: in the device's list while it is kept without an owner
 * @reap: destroys it
 * @resume: goes on with its start after a wait; has a reference
 * @retry_until: how long to look for the host
 * @request_time: in jiffies
 * @iwarp: what iWARP needs besides
 * @param: for the connect or accept
 * @data: the private data for that
 */
struct daplt_conn {
	struct kref kref;
	bool abandoned;
	bool unreachable;
	bool uses_qp;
	bool closed;
	bool busy;
	bool requested;
	bool owes_reply;
	bool has_reply;
	struct rdma_cm_id *id;
	struct daplt_device *device;
	struct daplt_object *owner;
	daplt_conn_handler *handler;
	struct list_head link;
	struct delayed_work reap;
	struct delayed_work resume;
	ktime_t retry_until;
	unsigned long request_time;
	struct daplt_iwarp iwarp;
	struct rdma_conn_param param;
	struct daplt_private_data data;
};

u64 daplt_peer_timeout_us(void);
struct daplt_conn *daplt_conn_create(struct daplt_object *owner, daplt_conn_handler *handler,
				     enum ib_qp_type type);
struct daplt_conn *daplt_conn_change_port(struct daplt_conn *old);
struct daplt_conn *daplt_conn_adopt(struct daplt_device *device, struct rdma_cm_id *id);
void daplt_conn_give(struct daplt_conn *conn, struct daplt_object *owner,
		     daplt_conn_handler *handler);
void daplt_conn_deliver(struct daplt_conn *conn, const struct daplt_conn_event *event);
bool daplt_conn_expect_answer(struct daplt_conn *conn);
void daplt_conn_put(struct daplt_conn *conn);
void daplt_conn_abandon(struct daplt_conn *conn);
void daplt_conns_stop_lingering(struct daplt_device *device);

static inline bool daplt_conn_is_iwarp(const struct daplt_conn *conn)
{
	return rdma_cap_iw_cm(conn->device->ib, conn->id->port_num);
}

#endif
