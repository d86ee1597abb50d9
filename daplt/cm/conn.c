// SPDX-License-Identifier: GPL-2.0
/*
 * A cm_id's life.
 *
 * Destroying one waits for its callbacks, and on iWARP for the network, so only
 * the reaper does it. Its owner just lets go, under any lock. A connection that
 * is due an answer then lingers: on IB and RoCE so that a lost DREQ is sent
 * again, and on iWARP so that no worker sleeps on a pending connect. So does, for a
 * moment, one whose REQ has only just left: ib_cm drops a REJ that overtakes its REQ.
 */
#include <linux/moduleparam.h>
#include <linux/sched/mm.h>

#include "cm/bind.h"
#include "cm/handshake.h"
#include "cm/siw.h"

#define CREATE_TRACE_POINTS
#include "cm/trace.h"

/* The least time between a REQ and the REJ that withdraws it. */
#define REQ_LEAD	HZ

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
	if (event->type != DAPLT_CONN_RESOLVED) {
		spin_lock(&conn->device->lock);
		conn->closed |= event->type > DAPLT_CONN_ESTABLISHED;
		conn->busy = false;
		conn->requested = false;
		conn_stop_lingering(conn);
		spin_unlock(&conn->device->lock);
	}
	if (conn->owner)
		conn->handler(conn->owner, conn, event);
}

/* Runs under the handler lock of @id, on rdma_cm's workqueues, which all its users share. */
static int conn_handle_event(struct rdma_cm_id *id, struct rdma_cm_event *from)
{
	struct daplt_conn *conn = id->context;
	struct daplt_conn_event event;

	trace_daplt_cm_event(conn->owner, from);
	if (daplt_conn_absorb_event(conn, from) || !daplt_wire_read_event(id, from, &event))
		return 0;
	/* A consumer that has accepted cannot reject. */
	if (event.type == DAPLT_CONN_REP || event.type == DAPLT_CONN_ESTABLISHED)
		conn->has_reply = true;
	if (conn->has_reply && event.type == DAPLT_CONN_PEER_REJ) {
		event.type = DAPLT_CONN_REJ;
		event.length = 0;
	}
	if (!daplt_conn_is_iwarp(conn) || daplt_iwarp_handle_event(conn, from))
		daplt_conn_deliver(conn, &event);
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
	daplt_siw_guard_refusal(conn);
	if (conn->owes_reply)
		daplt_conn_refuse(conn->id);
	daplt_conn_start_timewait(conn, 0);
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
	if (conn->busy && !device->gone)
		delay = div_u64(daplt_peer_timeout_us(), USEC_PER_SEC) * HZ;
	else if (conn->requested && !device->gone)
		delay = max((long)(conn->request_time + REQ_LEAD - jiffies), 0L);
	if (delay)
		list_add(&conn->link, &device->lingering);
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
	daplt_conn_end_handshake(conn);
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
	INIT_DELAYED_WORK(&conn->resume, daplt_conn_resume);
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
	conn->retry_until = old->retry_until;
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
	conn->owes_reply = id->qp_type == IB_QPT_RC;
	if (daplt_is_siw(device->ib))
		conn->iwarp.announced = get_state_synchronize_rcu();
	id->context = conn;
	id->event_handler = conn_handle_event;
	return conn;
}
