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
#include <linux/nsproxy.h>
#include <linux/sched/mm.h>
#include <rdma/ib_cm.h>

#include "conn.h"
#include "ep.h"
#include "siw.h"
#include "trace.h"

/* Longer than ARP's three tries. */
#define RESOLVE_MS	4000
/* The most that the protocol allows; for RNR it means without end. */
#define RETRIES		7

static unsigned int peer_timeout = 30;
module_param(peer_timeout, uint, 0644);
MODULE_PARM_DESC(peer_timeout,
		 "Seconds to wait for a silent peer, where DAT gives no time-out (default 30)");

u64 daplt_peer_timeout_us(void)
{
	return (u64)clamp(READ_ONCE(peer_timeout), 1U, 86400U) * USEC_PER_SEC;
}

static bool is_iwarp(const struct daplt_conn *conn)
{
	return rdma_cap_iw_cm(conn->device->ib, conn->id->port_num);
}

static int bind_error(const struct rdma_cm_id *id, int error)
{
	switch (error) {
	case -EADDRNOTAVAIL:
		/* With the interface found, this means a wildcard listener or no free port. */
		return id->route.addr.dev_addr.dev_type ? -EADDRINUSE : -EADDRNOTAVAIL;
	case -EADDRINUSE:
	case -ENOMEM:
		return error;
	case -EACCES:
		return -EPERM;
	case -EINVAL:
		return -EAFNOSUPPORT;
	default:
		return -ENXIO;
	}
}

/*
 * Makes a cm_id on @address. Only a command may name a port, which can need a capability.
 * Even after an error the caller may be left with @made, since only it knows
 * whether its locks allow a cm_id to be destroyed.
 */
int daplt_bind_id(const struct daplt_address *address, enum ib_qp_type type,
		  rdma_cm_event_handler handler, void *context, struct rdma_cm_id **made)
{
	union daplt_sockaddr sockaddr;
	struct rdma_cm_id *id;
	int ret;

	/* rxe works only there, and siw makes a listener's socket in the caller's namespace. */
	if (!net_eq(current->nsproxy->net_ns, &init_net))
		return -ENONET;
	id = rdma_create_id(&init_net, handler, context,
			    type == IB_QPT_UD ? RDMA_PS_UDP : RDMA_PS_TCP, type);
	if (IS_ERR(id))
		return -ENOMEM;
	*made = id;
	daplt_address_to_sockaddr(address, &sockaddr);
	ret = rdma_bind_addr(id, &sockaddr.any);
	return !ret && id->device ? 0 : bind_error(id, ret);
}

/* The same, for an open IA, whose address may have gone or moved to another interface. */
int daplt_bind_ia(struct daplt_ia *ia, const struct daplt_address *address, enum ib_qp_type type,
		  rdma_cm_event_handler handler, void *context, struct rdma_cm_id **made)
{
	int ret = daplt_bind_id(address, type, handler, context, made);

	if (ret)
		return ret == -ENXIO ? -EADDRNOTAVAIL : ret;
	if ((*made)->device != ia->device->ib || (*made)->port_num != ia->attr.port)
		return -EADDRNOTAVAIL;
	return 0;
}

/* Under the device's lock. */
static void stop_lingering(struct daplt_conn *conn)
{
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
		stop_lingering(conn);
	spin_unlock(&device->lock);
}

void daplt_conn_tell(struct daplt_conn *conn, const struct daplt_cm_event *event)
{
	bool over = event->input == DAPLT_IN_CLOSED || event->input == DAPLT_IN_CM_ERROR ||
		    event->input == DAPLT_IN_REJ || event->input == DAPLT_IN_PEER_REJ ||
		    event->input == DAPLT_IN_PORT_TAKEN;

	if (over || (event->input == DAPLT_IN_ESTABLISHED && is_iwarp(conn))) {
		spin_lock(&conn->device->lock);
		conn->closed |= over;
		conn->busy = false;
		stop_lingering(conn);
		spin_unlock(&conn->device->lock);
	}
	if (conn->owner)
		conn->handler(conn->owner, conn, event);
}

/* Runs under the handler lock of @id, on rdma_cm's workqueues, which all its users share. */
static int handle_event(struct rdma_cm_id *id, struct rdma_cm_event *from)
{
	struct daplt_cm_event event = { .input = DAPLT_IN_CM_ERROR };
	struct daplt_conn *conn = id->context;

	trace_daplt_cm_event(conn->owner, from);
	if (from->event == RDMA_CM_EVENT_ADDR_RESOLVED) {
		if (!READ_ONCE(conn->abandoned) && rdma_resolve_route(id, RESOLVE_MS))
			daplt_conn_tell(conn, &event);
	} else if (daplt_wire_read_event(id, from, &event)) {
		if (event.input != DAPLT_IN_ESTABLISHED || daplt_iwarp_is_ready(conn))
			daplt_conn_tell(conn, &event);
	}
	return 0;
}

static void reap_conn(struct work_struct *work)
{
	struct daplt_conn *conn = container_of(to_delayed_work(work), struct daplt_conn, reap);
	struct daplt_device *device = conn->device;

	spin_lock(&device->lock);
	list_del_init(&conn->link);
	spin_unlock(&device->lock);

	if (conn->id)
		rdma_destroy_id(conn->id);
	if (conn->qp)
		daplt_drop(conn->qp);
	if (conn->owner)
		daplt_put(conn->owner);
	kfree(conn);
	daplt_device_drop(device);
}

static void release_conn(struct kref *kref)
{
	struct daplt_conn *conn = container_of(kref, struct daplt_conn, kref);
	struct daplt_device *device = conn->device;
	unsigned long delay = 0;

	/* Once the lock is dropped, the reaper may end both the connection and the device. */
	refcount_inc(&device->holds);
	spin_lock(&device->lock);
	if (conn->busy && !device->gone) {
		list_add(&conn->link, &device->lingering);
		delay = div_u64(daplt_peer_timeout_us(), USEC_PER_SEC) * HZ;
	}
	queue_delayed_work(daplt_reap_wq, &conn->reap, delay);
	spin_unlock(&device->lock);
	daplt_device_drop(device);
}

/* Process context, under any mutex. Destroying the cm_id sends whatever REJ or DREP is due. */
void daplt_conn_put(struct daplt_conn *conn)
{
	kref_put(&conn->kref, release_conn);
}

/* The owner's put. */
void daplt_conn_abandon(struct daplt_conn *conn)
{
	WRITE_ONCE(conn->abandoned, true);
	if (is_iwarp(conn))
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
	struct daplt_conn *conn = kzalloc(sizeof(*conn), GFP_KERNEL_ACCOUNT);

	if (!conn)
		return NULL;
	kref_init(&conn->kref);
	refcount_inc(&device->holds);
	conn->device = device;
	INIT_LIST_HEAD(&conn->link);
	INIT_DELAYED_WORK(&conn->reap, reap_conn);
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

	/* A change of port comes from a worker. */
	memcg = set_active_memcg(ia->memcg);
	conn = conn_alloc(ia->device);
	set_active_memcg(memcg);
	if (!conn)
		return ERR_PTR(-ENOMEM);
	ret = daplt_bind_ia(ia, &ia->address, type, handle_event, conn, &conn->id);
	if (ret) {
		daplt_conn_put(conn);
		return ERR_PTR(ret);
	}
	daplt_conn_give(conn, owner, handler);
	return conn;
}

/* Takes over a listener's child, in its first callback. Returns NULL for lack of memory. */
struct daplt_conn *daplt_conn_adopt(struct daplt_device *device, struct rdma_cm_id *id)
{
	struct daplt_conn *conn = conn_alloc(device);

	if (!conn)
		return NULL;
	conn->id = id;
	id->context = conn;
	id->event_handler = handle_event;
	return conn;
}

/* The owner then hears DAPLT_IN_RESOLVED or DAPLT_IN_CM_ERROR. */
int daplt_conn_resolve(struct daplt_conn *conn, const struct daplt_address *address)
{
	union daplt_sockaddr sockaddr;

	daplt_address_to_sockaddr(address, &sockaddr);
	if (address->family == AF_INET6 && !address->scope_id)
		sockaddr.in6.sin6_scope_id = conn->owner->ia->address.scope_id;
	return rdma_resolve_addr(conn->id, NULL, &sockaddr.any, RESOLVE_MS);
}

/* Fills in the parameters of the connect or accept. The private data is there already. */
void daplt_conn_set_qp(struct daplt_conn *conn, struct daplt_qp *qp, u8 reads_in, u8 reads_out)
{
	conn->param = (struct rdma_conn_param){
		.private_data = conn->data.length ? conn->data.bytes : NULL,
		.private_data_len = conn->data.length,
		.responder_resources = reads_in,
		.initiator_depth = reads_out,
		.flow_control = 1,
		.retry_count = RETRIES,
		.rnr_retry_count = RETRIES,
		.srq = !!qp->srq,
		.qp_num = qp->number,
	};
	if (is_iwarp(conn)) {
		daplt_hold(&qp->obj);
		conn->qp = &qp->obj;
	}
}

/* Sends the request, from the callback for DAPLT_IN_RESOLVED. */
int daplt_conn_request(struct daplt_conn *conn)
{
	if (!is_iwarp(conn))
		return rdma_connect_locked(conn->id, &conn->param);
	daplt_iwarp_connect(conn);
	return 0;
}

/* Sends the reply, under the handler lock. */
int daplt_conn_accept(struct daplt_conn *conn)
{
	return is_iwarp(conn) ? daplt_iwarp_accept(conn) : rdma_accept(conn->id, &conn->param);
}

/* Rejects a request in a way that its initiator cannot take for the consumer's. */
void daplt_conn_refuse(struct rdma_cm_id *id)
{
	struct daplt_signals signals;

	daplt_siw_hide_signals(&signals, id->device);
	rdma_reject(id, NULL, 0, IB_CM_REJ_NO_RESOURCES);
	daplt_siw_restore_signals(&signals);
}

/* Sends a DREQ, and returns whether DAPLT_IN_CLOSED will follow. On iWARP the QP hangs up. */
bool daplt_conn_hang_up(struct daplt_conn *conn)
{
	if (is_iwarp(conn) || !daplt_conn_expect_answer(conn))
		return false;
	rdma_disconnect(conn->id);
	return true;
}
