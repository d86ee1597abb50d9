// SPDX-License-Identifier: GPL-2.0
/*
 * Resolving the peers of datagram endpoints: a path and a QP number each.
 *
 * The side that connects gets both from rdma_cm's SIDR exchange. That tells the
 * side that accepts neither, so the number travels in the private data, and
 * the path back is resolved like a connection's.
 */
#include "ep/machine.h"
#include "ep/peer.h"

struct daplt_peer {
	struct daplt_object obj;
	struct daplt_evd *evd;		/* referenced */

	struct mutex lock;		/* guards the rest; under the endpoint's */
	struct daplt_conn *conn;	/* until the outcome is known */
	struct daplt_timer timer;
	struct daplt_event_node outcome;
	struct daplt_detail detail;
};

static bool peer_is_passive(const struct daplt_peer *peer)
{
	return peer->outcome.event.flags & DAPLT_EVENT_PASSIVE;
}

static void peer_drop_conn(struct daplt_peer *peer)
{
	lockdep_assert_held(&peer->lock);
	daplt_timer_stop(&peer->obj, &peer->timer);
	if (peer->conn)
		daplt_conn_abandon(peer->conn);
	peer->conn = NULL;
}

static void peer_finish(struct daplt_peer *peer, enum daplt_outcome outcome)
{
	if (peer_is_passive(peer) && outcome != DAPLT_ESTABLISHED)
		outcome = DAPLT_ACCEPT_FAILED;
	peer_drop_conn(peer);
	daplt_count_outcome(peer->obj.ia, outcome);
	peer->outcome.event.status = outcome;
	daplt_evd_post(peer->evd, &peer->outcome);
}

/* Returns the outcome, or 0 if there is none yet. */
static enum daplt_outcome peer_advance(struct daplt_peer *peer,
				       const struct daplt_conn_event *event)
{
	struct daplt_path *path = &peer->detail.path;
	struct daplt_conn *conn = peer->conn;

	if (event->length)
		daplt_detail_set_data(&peer->detail, event->data, event->length);
	switch (event->type) {
	case DAPLT_CONN_RESOLVED:
		if (!peer_is_passive(peer))
			return daplt_conn_request(conn) ? DAPLT_BROKEN : 0;
		return daplt_wire_read_route(conn->id, path) ? DAPLT_UNREACHABLE :
							       DAPLT_ESTABLISHED;
	case DAPLT_CONN_ESTABLISHED:
		daplt_wire_read_datagram_path(conn->id, event->datagram, path);
		return DAPLT_ESTABLISHED;
	case DAPLT_CONN_PEER_REJ:
		return DAPLT_PEER_REJECTED;
	case DAPLT_CONN_REJ:
		return DAPLT_NON_PEER_REJECTED;
	default:
		return DAPLT_UNREACHABLE;
	}
}

static void peer_handle_event(struct daplt_object *obj, struct daplt_conn *conn,
			      const struct daplt_conn_event *event)
{
	struct daplt_peer *peer = container_of(obj, struct daplt_peer, obj);
	enum daplt_outcome outcome;

	mutex_lock(&peer->lock);
	outcome = peer->conn ? peer_advance(peer, event) : 0;
	if (outcome)
		peer_finish(peer, outcome);
	mutex_unlock(&peer->lock);
}

static void peer_handle_timer(struct work_struct *work)
{
	struct daplt_peer *peer =
		container_of(to_delayed_work(work), struct daplt_peer, timer.work);

	mutex_lock(&peer->lock);
	if (daplt_timer_expired(&peer->obj, &peer->timer))
		peer_finish(peer, READ_ONCE(peer->conn->unreachable) ? DAPLT_UNREACHABLE :
								       DAPLT_TIMED_OUT);
	mutex_unlock(&peer->lock);
	daplt_put(&peer->obj);
}

static void peer_stop(struct daplt_object *obj)
{
	struct daplt_peer *peer = container_of(obj, struct daplt_peer, obj);

	mutex_lock(&peer->lock);
	if (peer->conn)
		peer_finish(peer, DAPLT_UNREACHABLE);
	mutex_unlock(&peer->lock);
}

static void peer_free(struct daplt_object *obj)
{
	struct daplt_peer *peer = container_of(obj, struct daplt_peer, obj);

	mutex_lock(&peer->lock);
	peer_drop_conn(peer);
	mutex_unlock(&peer->lock);
	daplt_evd_cancel(peer->evd, &peer->outcome);
	daplt_put(&peer->evd->obj);
}

static void peer_describe(struct daplt_object *obj, struct daplt_list_objects *out)
{
	out->out_remote = container_of(obj, struct daplt_peer, obj)->detail.remote;
}

static const struct daplt_object_ops peer_ops = {
	.type = DAPLT_TYPE_PEER,
	.stop = peer_stop,
	.free = peer_free,
	.describe = peer_describe,
};

/* A peer with a bound cm_id, or an ERR_PTR(). */
static struct daplt_peer *peer_create(struct daplt_ep *ep, const struct daplt_param *param)
{
	struct daplt_peer *peer = daplt_object_alloc(ep->obj.ia, &peer_ops, sizeof(*peer));
	struct daplt_conn *conn;

	lockdep_assert_held(&ep->lock);
	if (IS_ERR(peer))
		return peer;
	peer->obj.context = param->user->peer_context;
	daplt_get(&ep->evd->obj);
	peer->evd = ep->evd;
	mutex_init(&peer->lock);
	daplt_timer_init(&peer->timer, peer_handle_timer);
	daplt_event_node_init(&peer->outcome);
	daplt_event_prepare(&peer->outcome, &peer->obj, DAPLT_EVENT_PEER);
	peer->outcome.event.flags = DAPLT_EVENT_DATAGRAM;
	peer->outcome.detail = &peer->detail;

	conn = daplt_conn_create(&peer->obj, peer_handle_event, IB_QPT_UD);
	if (IS_ERR(conn)) {
		daplt_object_free(&peer->obj);
		return ERR_CAST(conn);
	}
	peer->conn = conn;
	return peer;
}

/* The handle is published first, since the event that names it may come at once. */
static void peer_start(struct daplt_peer *peer, u64 timeout_us, bool failed, u32 *handle)
{
	daplt_get(&peer->obj);
	mutex_lock(&peer->lock);
	daplt_object_finish(&peer->obj, 0, handle);
	daplt_timer_start(&peer->obj, &peer->timer, timeout_us);
	daplt_conn_set_timeout(peer->conn, timeout_us);
	if (failed || daplt_conn_resolve(peer->conn, &peer->detail.remote))
		peer_finish(peer, DAPLT_UNREACHABLE);
	mutex_unlock(&peer->lock);
	daplt_put(&peer->obj);
}

int daplt_peer_connect(struct daplt_ep *ep, const struct daplt_ep_connect *cmd,
		       const struct daplt_param *param)
{
	struct daplt_peer *peer = peer_create(ep, param);

	if (IS_ERR(peer))
		return PTR_ERR(peer);
	peer->detail.remote = cmd->address;
	daplt_conn_set_param(peer->conn, param);
	daplt_wire_mark_datagram(&peer->conn->data, param->user->qp_num);
	peer_start(peer, cmd->timeout_us, false, &param->user->out_peer);
	return 0;
}

/* @conn is the request's, or NULL. It has no more to do once the reply is sent. */
int daplt_peer_accept(struct daplt_ep *ep, struct daplt_conn *conn,
		      const struct daplt_initiator *initiator, const struct daplt_param *param)
{
	struct daplt_peer *peer = peer_create(ep, param);

	if (IS_ERR(peer))
		return PTR_ERR(peer);
	peer->outcome.event.flags |= DAPLT_EVENT_PASSIVE;
	peer->detail = initiator->detail;
	if (conn)
		daplt_conn_set_param(conn, param);
	peer_start(peer, daplt_peer_timeout_us(), !conn || daplt_conn_accept(conn),
		   &param->user->out_peer);
	return 0;
}
