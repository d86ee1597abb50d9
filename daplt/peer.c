// SPDX-License-Identifier: GPL-2.0
/*
 * The peers of datagram endpoints: an address handle and a QP number each.
 *
 * The side that connects gets both from rdma_cm's SIDR exchange. That tells the
 * side that accepts neither, so the number travels in the private data, and
 * the path back is resolved like a connection's.
 */
#include <rdma/ib_sa.h>

#include "commands.h"
#include "conn.h"
#include "ep.h"

struct daplt_peer {
	struct daplt_object obj;
	struct daplt_pz *pz;		/* held */
	struct daplt_evd *evd;		/* referenced, or NULL */
	struct daplt_address remote;
	struct ib_ah *ah;		/* set once; posts read it without the lock */

	struct mutex lock;		/* guards the rest */
	struct daplt_conn *conn;	/* until the outcome is known */
	struct daplt_timer timer;
	struct daplt_notice notice;
	u32 qp_number;
	struct daplt_private_data data;
};

/* The address handle, with a hold on its peer in @held; or an ERR_PTR(). */
struct ib_ah *daplt_peer_hold(struct daplt_pz *pz, u32 handle, struct daplt_object **held)
{
	struct daplt_peer *peer;
	struct ib_ah *ah;

	rcu_read_lock();
	peer = (void *)daplt_table_find(&pz->obj.ia->table, handle, DAPLT_TYPE_PEER);
	/* Pairs with establish(). */
	ah = peer ? smp_load_acquire(&peer->ah) : NULL;
	if (!peer)
		ah = ERR_PTR(-ENOENT);
	else if (!ah)
		ah = ERR_PTR(-EBADFD);
	else if (peer->pz != pz)
		ah = ERR_PTR(-EXDEV);
	else if (refcount_inc_not_zero(&peer->obj.holds))
		*held = &peer->obj;
	else
		ah = ERR_PTR(READ_ONCE(pz->obj.ia->state) == DAPLT_IA_LOST ? -ENODEV : -ENOENT);
	rcu_read_unlock();
	return ah;
}

static bool is_passive(const struct daplt_peer *peer)
{
	return peer->notice.event.flags & DAPLT_EVENT_PASSIVE;
}

static void stop(struct daplt_peer *peer)
{
	daplt_timer_stop(&peer->obj, &peer->timer);
	if (peer->conn)
		daplt_conn_abandon(peer->conn);
	peer->conn = NULL;
}

static void conclude(struct daplt_peer *peer, enum daplt_outcome outcome)
{
	if (is_passive(peer) && outcome != DAPLT_ESTABLISHED)
		outcome = DAPLT_ACCEPT_FAILED;
	stop(peer);
	daplt_count_outcome(peer->obj.ia, outcome);
	peer->notice.event.status = outcome;
	peer->notice.event.length = peer->data.length;
	if (peer->evd)
		daplt_evd_deliver(peer->evd, &peer->notice, true);
}

static void establish(struct daplt_peer *peer, struct rdma_ah_attr *attr)
{
	struct ib_ah *ah = rdma_create_ah(peer->pz->pd, attr, RDMA_CREATE_AH_SLEEPABLE);

	if (!IS_ERR(ah))
		/* The handle is whole before a post can find it. */
		smp_store_release(&peer->ah, ah);
	conclude(peer, IS_ERR(ah) ? DAPLT_UNREACHABLE : DAPLT_ESTABLISHED);
}

static void establish_from_route(struct daplt_peer *peer, struct rdma_cm_id *id)
{
	struct rdma_ah_attr attr;

	if (ib_init_ah_attr_from_path(id->device, id->port_num, id->route.path_rec, &attr,
				      id->route.addr.dev_addr.sgid_attr)) {
		conclude(peer, DAPLT_UNREACHABLE);
		return;
	}
	establish(peer, &attr);
	rdma_destroy_ah_attr(&attr);
}

static void follow(struct daplt_peer *peer, const struct daplt_cm_event *event)
{
	if (event->length) {
		peer->data.length = event->length;
		memcpy(peer->data.bytes, event->data, event->length);
	}
	switch (event->input) {
	case DAPLT_IN_RESOLVED:
		if (is_passive(peer))
			establish_from_route(peer, peer->conn->id);
		else if (daplt_conn_request(peer->conn))
			conclude(peer, DAPLT_UNREACHABLE);
		break;
	case DAPLT_IN_ESTABLISHED:
		peer->qp_number = event->datagram->qp_num;
		establish(peer, &event->datagram->ah_attr);
		break;
	case DAPLT_IN_PEER_REJ:
		conclude(peer, DAPLT_PEER_REJECTED);
		break;
	case DAPLT_IN_REJ:
		conclude(peer, DAPLT_NON_PEER_REJECTED);
		break;
	default:
		conclude(peer, DAPLT_UNREACHABLE);
	}
}

static void handle_cm_event(struct daplt_object *obj, struct daplt_conn *conn,
			    const struct daplt_cm_event *event)
{
	struct daplt_peer *peer = container_of(obj, struct daplt_peer, obj);

	mutex_lock(&peer->lock);
	if (peer->conn)
		follow(peer, event);
	mutex_unlock(&peer->lock);
}

static void handle_timer(struct work_struct *work)
{
	struct daplt_peer *peer =
		container_of(to_delayed_work(work), struct daplt_peer, timer.work);

	mutex_lock(&peer->lock);
	if (daplt_timer_expired(&peer->obj, &peer->timer))
		conclude(peer, DAPLT_TIMED_OUT);
	mutex_unlock(&peer->lock);
	daplt_put(&peer->obj);
}

static void peer_lose(struct daplt_object *obj)
{
	struct daplt_peer *peer = container_of(obj, struct daplt_peer, obj);

	mutex_lock(&peer->lock);
	if (peer->conn)
		conclude(peer, DAPLT_UNREACHABLE);
	mutex_unlock(&peer->lock);
}

static void peer_detach(struct daplt_object *obj)
{
	struct daplt_peer *peer = container_of(obj, struct daplt_peer, obj);

	mutex_lock(&peer->lock);
	stop(peer);
	daplt_notice_cancel(&peer->notice);
	mutex_unlock(&peer->lock);
	if (peer->evd)
		daplt_put(&peer->evd->obj);
}

static void peer_destroy(struct daplt_object *obj)
{
	struct daplt_peer *peer = container_of(obj, struct daplt_peer, obj);

	if (peer->ah)
		rdma_destroy_ah(peer->ah, RDMA_DESTROY_AH_SLEEPABLE);
	daplt_drop(&peer->pz->obj);
}

static void peer_describe(struct daplt_object *obj, struct daplt_list_objects *out)
{
	out->out_remote = container_of(obj, struct daplt_peer, obj)->remote;
}

static const struct daplt_object_ops peer_ops = {
	.type = DAPLT_TYPE_PEER,
	.verbs = true,
	.lose = peer_lose,
	.detach = peer_detach,
	.destroy = peer_destroy,
	.describe = peer_describe,
};

/* A peer with a bound cm_id, or an ERR_PTR(). Under the lock of @ep. */
static struct daplt_peer *create(struct daplt_ep *ep, const struct daplt_address *remote,
				 u64 context)
{
	struct daplt_peer *peer = daplt_object_alloc(ep->obj.ia, &peer_ops, sizeof(*peer));
	struct daplt_conn *conn;

	if (IS_ERR(peer))
		return peer;
	peer->obj.context = context;
	peer->pz = ep->config.pz;
	daplt_hold(&peer->pz->obj);
	peer->evd = ep->config.connect_evd;
	if (peer->evd)
		daplt_get(&peer->evd->obj);
	peer->remote = *remote;
	mutex_init(&peer->lock);
	daplt_timer_init(&peer->timer, handle_timer);
	peer->notice.event = (struct daplt_event){
		.type = DAPLT_EVENT_PEER,
		.flags = DAPLT_EVENT_DATAGRAM,
		.handle = ep->obj.handle,
		.context = ep->obj.context,
		.cookie = context,
		.data = peer->obj.handle,
	};

	conn = daplt_conn_create(&peer->obj, handle_cm_event, IB_QPT_UD);
	if (IS_ERR(conn))
		return ERR_PTR(daplt_object_finish(&peer->obj, PTR_ERR(conn), NULL));
	peer->conn = conn;
	return peer;
}

/* The handle is published first, since the event that names it may come at once. */
static void start(struct daplt_peer *peer, u64 timeout_us, bool failed, u32 *handle)
{
	daplt_get(&peer->obj);
	mutex_lock(&peer->lock);
	daplt_object_finish(&peer->obj, 0, handle);
	daplt_timer_set(&peer->obj, &peer->timer, daplt_deadline(timeout_us));
	if (failed || daplt_conn_resolve(peer->conn, &peer->remote))
		conclude(peer, DAPLT_UNREACHABLE);
	mutex_unlock(&peer->lock);
	daplt_put(&peer->obj);
}

int daplt_peer_connect(struct daplt_ep *ep, struct daplt_ep_connect *cmd,
		       const struct daplt_private_data *data)
{
	struct daplt_peer *peer = create(ep, &cmd->address, cmd->peer_context);

	if (IS_ERR(peer))
		return PTR_ERR(peer);
	daplt_data_copy(&peer->conn->data, data);
	daplt_wire_mark_datagram(&peer->conn->data, ep->qp->number);
	daplt_conn_set_qp(peer->conn, ep->qp, 0, 0);
	start(peer, cmd->timeout_us, false, &cmd->out_peer);
	return 0;
}

/* @conn is the request's, and has no more to do once the reply is sent. */
int daplt_peer_accept(struct daplt_ep *ep, struct daplt_conn *conn,
		      const struct daplt_caller *caller, struct daplt_request_accept *cmd,
		      const struct daplt_private_data *data)
{
	struct daplt_peer *peer = create(ep, &caller->remote, cmd->peer_context);

	if (IS_ERR(peer))
		return PTR_ERR(peer);
	peer->notice.event.flags |= DAPLT_EVENT_PASSIVE;
	peer->qp_number = caller->qp_number;
	daplt_data_copy(&peer->data, &caller->data);
	if (conn) {
		daplt_data_copy(&conn->data, data);
		daplt_conn_set_qp(conn, ep->qp, 0, 0);
	}
	start(peer, daplt_peer_timeout_us(), !conn || rdma_accept(conn->id, &conn->param),
	      &cmd->out_peer);
	return 0;
}

int daplt_peer_query(struct daplt_ia *ia, void *arg)
{
	struct daplt_peer_query *cmd = arg;
	struct daplt_peer *peer = daplt_lookup(ia, cmd->peer, DAPLT_TYPE_PEER);

	if (!peer)
		return -ENOENT;
	mutex_lock(&peer->lock);
	cmd->out_remote = peer->remote;
	cmd->out_qp = peer->qp_number;
	cmd->out_data_length = peer->data.length;
	memcpy(cmd->out_data, peer->data.bytes, sizeof(cmd->out_data));
	mutex_unlock(&peer->lock);
	daplt_put(&peer->obj);
	return 0;
}
