// SPDX-License-Identifier: GPL-2.0
/*
 * A cm_id's life.
 *
 * Destroying one waits for its callbacks, and on iWARP for the network, so only
 * the reaper does it. Its owner just lets go, under any lock. A connection that
 * is due an answer then lingers: on IB and RoCE so that a lost DREQ is sent
 * again, and on iWARP so that no worker sleeps on a pending connect.
 */
#include <linux/moduleparam.h>
#include <linux/sched/mm.h>
#include <rdma/ib_cm.h>

#include "cm/bind.h"
#include "cm/conn.h"
#include "cm/siw.h"
#include "core/address.h"

#define CREATE_TRACE_POINTS
#include "cm/trace.h"

/* Longer than ARP's three tries. */
#define RESOLVE_MS	4000
/* The most that the protocol allows; for RNR it means without end. */
#define RETRIES		7

static unsigned int peer_timeout = 30;
module_param(peer_timeout, uint, 0644);
MODULE_PARM_DESC(peer_timeout,
		 "Seconds to wait for a silent peer, where DAT gives no time-out (default 30)");

struct workqueue_struct *daplt_reap_wq;

u64 daplt_peer_timeout_us(void)
{
	return (u64)clamp(READ_ONCE(peer_timeout), 1U, 86400U) * USEC_PER_SEC;
}

static void conn_stop_lingering(struct daplt_conn *conn)
{
	lockdep_assert_held(&conn->device->lock);
	if (list_empty(&conn->link))
		return;
	list_del_init(&conn->link);
	if (cancel_delayed_work(&conn->reap))
		queue_delayed_work(daplt_reap_wq, &conn->reap, 0);
}

void daplt_conns_stop_lingering(struct daplt_device *device)
{
	struct daplt_conn *conn, *next;

	spin_lock(&device->lock);
	WRITE_ONCE(device->gone, true);
	list_for_each_entry_safe(conn, next, &device->lingering, link)
		conn_stop_lingering(conn);
	spin_unlock(&device->lock);
}

/* Under the handler lock, or from the worker of an iWARP connect that failed. */
void daplt_conn_deliver(struct daplt_conn *conn, const struct daplt_conn_event *event)
{
	if (event->type >= DAPLT_CONN_ESTABLISHED) {
		spin_lock(&conn->device->lock);
		conn->closed |= event->type != DAPLT_CONN_ESTABLISHED;
		conn->busy = false;
		conn_stop_lingering(conn);
		spin_unlock(&conn->device->lock);
	}
	if (conn->owner)
		conn->handler(conn->owner, conn, event);
}

/* Runs under the handler lock of @id, on rdma_cm's workqueues, which all its users share. */
static int conn_handle_event(struct rdma_cm_id *id, struct rdma_cm_event *from)
{
	struct daplt_conn_event event = { .type = DAPLT_CONN_UNREACHABLE };
	struct daplt_conn *conn = id->context;

	trace_daplt_cm_event(conn->owner, from);
	if (from->event == RDMA_CM_EVENT_ADDR_RESOLVED) {
		if (!READ_ONCE(conn->abandoned) && rdma_resolve_route(id, RESOLVE_MS))
			daplt_conn_deliver(conn, &event);
	} else if (daplt_wire_read_event(id, from, &event)) {
		/* A consumer that has accepted cannot reject. */
		conn->has_reply |= event.type == DAPLT_CONN_REP;
		if (conn->has_reply && event.type == DAPLT_CONN_PEER_REJ) {
			event.type = DAPLT_CONN_REJ;
			event.length = 0;
		}
		if (!daplt_conn_is_iwarp(conn) || daplt_iwarp_handle_event(conn, from))
			daplt_conn_deliver(conn, &event);
	}
	return 0;
}

static void conn_reap(struct work_struct *work)
{
	struct daplt_conn *conn = container_of(to_delayed_work(work), struct daplt_conn, reap);
	struct daplt_device *device = conn->device;

	spin_lock(&device->lock);
	list_del_init(&conn->link);
	spin_unlock(&device->lock);

	/*
	 * The REJ of a destroyed cm_id looks like a consumer's. ib_cm sends no second REJ.
	 * After a REP this would not cancel its retries, for which the destroy would wait.
	 */
	if (conn->owes_reply)
		daplt_conn_reject(conn->id, NULL);
	if (conn->id)
		rdma_destroy_id(conn->id);
	daplt_iwarp_release(conn);
	if (conn->owner) {
		atomic_long_dec(&conn->owner->ia->account->objects);
		daplt_put(conn->owner);
	}
	kfree(conn);
	daplt_device_put(device);
}

static void conn_release(struct kref *kref)
{
	struct daplt_conn *conn = container_of(kref, struct daplt_conn, kref);
	struct daplt_device *device = conn->device;
	unsigned long delay = 0;

	/* Until it is reaped it counts as an object, whatever the limit. */
	if (conn->owner)
		atomic_long_inc(&conn->owner->ia->account->objects);
	/* Once the lock is dropped, the reaper may end both the connection and the device. */
	daplt_device_get(device);
	spin_lock(&device->lock);
	if (conn->busy && !device->gone) {
		list_add(&conn->link, &device->lingering);
		delay = div_u64(daplt_peer_timeout_us(), USEC_PER_SEC) * HZ;
	}
	queue_delayed_work(daplt_reap_wq, &conn->reap, delay);
	spin_unlock(&device->lock);
	daplt_device_put(device);
}

/* Process context, under any mutex. Destroying the cm_id sends whatever REJ or DREP is due. */
void daplt_conn_put(struct daplt_conn *conn)
{
	kref_put(&conn->kref, conn_release);
}

/* The owner's put. */
void daplt_conn_abandon(struct daplt_conn *conn)
{
	WRITE_ONCE(conn->abandoned, true);
	if (daplt_conn_is_iwarp(conn))
		daplt_iwarp_cancel(conn);
	daplt_conn_put(conn);
}

/* Returns whether the answer can still come. */
bool daplt_conn_expect_answer(struct daplt_conn *conn)
{
	bool busy;

	spin_lock(&conn->device->lock);
	busy = !conn->closed;
	conn->busy = busy;
	spin_unlock(&conn->device->lock);
	return busy;
}

static struct daplt_conn *conn_alloc(struct daplt_device *device)
{
	struct daplt_conn *conn = kzalloc(sizeof(*conn), DAPLT_GFP);

	if (!conn)
		return NULL;
	kref_init(&conn->kref);
	daplt_device_get(device);
	conn->device = device;
	INIT_LIST_HEAD(&conn->link);
	INIT_DELAYED_WORK(&conn->reap, conn_reap);
	return conn;
}

/* Under the handler lock, or before the connection can have events. */
void daplt_conn_give(struct daplt_conn *conn, struct daplt_object *owner,
		     daplt_conn_handler *handler)
{
	struct daplt_object *old = conn->owner;

	daplt_get(owner);
	conn->owner = owner;
	conn->handler = handler;
	if (old)
		daplt_put(old);
}

/* A connection from the IA's address and a port of its own, or an ERR_PTR(). */
struct daplt_conn *daplt_conn_create(struct daplt_object *owner, daplt_conn_handler *handler,
				     enum ib_qp_type type)
{
	struct daplt_ia *ia = owner->ia;
	struct mem_cgroup *memcg;
	struct daplt_conn *conn;
	int ret;

	ret = daplt_charge_objects(ia->account, 0);
	if (ret)
		return ERR_PTR(ret);
	/* The caller may be a worker. */
	memcg = set_active_memcg(ia->memcg);
	conn = conn_alloc(ia->device);
	set_active_memcg(memcg);
	if (!conn)
		return ERR_PTR(-ENOMEM);
	ret = daplt_bind_initiator(ia, type, conn_handle_event, conn, &conn->id);
	if (ret) {
		daplt_conn_put(conn);
		return ERR_PTR(ret);
	}
	daplt_conn_give(conn, owner, handler);
	return conn;
}

/* After DAPLT_CONN_PORT_TAKEN: the same attempt from another port. Success abandons @old. */
struct daplt_conn *daplt_conn_change_port(struct daplt_conn *old)
{
	struct daplt_conn *conn = daplt_conn_create(old->owner, old->handler, IB_QPT_RC);

	if (IS_ERR(conn))
		return conn;
	conn->param = old->param;
	conn->data = old->data;
	daplt_iwarp_move_qp(old, conn);
	daplt_conn_abandon(old);
	return conn;
}

/* Takes over a listener's child, in its first callback. Returns NULL for lack of memory. */
struct daplt_conn *daplt_conn_adopt(struct daplt_device *device, struct rdma_cm_id *id)
{
	struct daplt_conn *conn = conn_alloc(device);

	if (!conn)
		return NULL;
	conn->id = id;
	conn->owes_reply = id->qp_type == IB_QPT_RC && !daplt_conn_is_iwarp(conn);
	id->context = conn;
	id->event_handler = conn_handle_event;
	return conn;
}

void daplt_conn_set_param(struct daplt_conn *conn, const struct daplt_param *param)
{
	conn->data.length = param->data.length;
	memcpy(conn->data.bytes, param->data.bytes, param->data.length);
	conn->param = (struct rdma_conn_param){
		.responder_resources = param->user->reads_in,
		.initiator_depth = param->user->reads_out,
		.flow_control = 1,
		.retry_count = RETRIES,
		.rnr_retry_count = RETRIES,
		.srq = !!(param->user->flags & DAPLT_QP_SRQ),
		.qp_num = param->user->qp_num,
	};
}

static void conn_attach_data(struct daplt_conn *conn)
{
	conn->param.private_data = conn->data.length ? conn->data.bytes : NULL;
	conn->param.private_data_len = conn->data.length;
}

/* The owner then hears DAPLT_CONN_RESOLVED or DAPLT_CONN_UNREACHABLE. */
int daplt_conn_resolve(struct daplt_conn *conn, const struct daplt_address *address)
{
	union daplt_sockaddr sockaddr;

	daplt_address_to_sockaddr(address, &sockaddr);
	if (address->family == AF_INET6 && !address->scope_id)
		sockaddr.in6.sin6_scope_id = conn->owner->ia->address.scope_id;
	return daplt_driver_error(conn->device->ib, "rdma_resolve_addr",
				  rdma_resolve_addr(conn->id, NULL, &sockaddr.any, RESOLVE_MS));
}

/* Sends the request, from the callback for DAPLT_CONN_RESOLVED. */
int daplt_conn_request(struct daplt_conn *conn)
{
	conn_attach_data(conn);
	if (daplt_conn_is_iwarp(conn)) {
		daplt_iwarp_connect(conn);
		return 0;
	}
	return daplt_driver_error(conn->device->ib, "rdma_connect",
				  rdma_connect_locked(conn->id, &conn->param));
}

/* Sends the reply, under the handler lock. */
int daplt_conn_accept(struct daplt_conn *conn)
{
	conn->owes_reply = false;
	conn_attach_data(conn);
	return daplt_driver_error(conn->device->ib, "rdma_accept",
				  daplt_is_siw(conn->device->ib) ?
				  daplt_siw_accept(conn) : rdma_accept(conn->id, &conn->param));
}

/*
 * Makes ib_cm report the connection established without its RTU. If the cm_id were
 * destroyed before that report, it would wait for every retry of its REP.
 */
void daplt_conn_notify(struct daplt_conn *conn)
{
	if (!daplt_conn_is_iwarp(conn) && daplt_conn_expect_answer(conn))
		rdma_notify(conn->id, IB_EVENT_COMM_EST);
}

/* Without @data, the initiator cannot take the reject for a consumer's. */
void daplt_conn_reject(struct rdma_cm_id *id, const struct daplt_private_data *data)
{
	struct daplt_signals signals;

	daplt_siw_hide_signals(&signals, id->device);
	if (data)
		rdma_reject(id, data->bytes, data->length, IB_CM_REJ_CONSUMER_DEFINED);
	else
		rdma_reject(id, NULL, 0, IB_CM_REJ_NO_RESOURCES);
	daplt_siw_restore_signals(&signals);
}

/* Sends a DREQ or DREP, or closes the stream. Returns whether DAPLT_CONN_CLOSED will follow. */
bool daplt_conn_disconnect(struct daplt_conn *conn)
{
	struct rdma_restrack_entry *qp = NULL;
	struct daplt_signals signals;
	bool open;

	/* iw_cm changes the QP without a reference, while the process may destroy it. */
	if (daplt_conn_is_iwarp(conn))
		qp = rdma_restrack_get_byid(conn->device->ib, RDMA_RESTRACK_QP, conn->param.qp_num);
	if (IS_ERR(qp))
		return false;
	open = daplt_conn_expect_answer(conn);
	daplt_siw_hide_signals(&signals, conn->device->ib);
	rdma_disconnect(conn->id);
	daplt_siw_restore_signals(&signals);
	if (qp)
		rdma_restrack_put(qp);
	return open;
}
