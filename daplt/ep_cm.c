// SPDX-License-Identifier: GPL-2.0
/*
 * Drives the endpoint state machine: gathers its inputs from commands, rdma_cm,
 * the QP and the timer, and carries out its steps. All of it runs under the
 * endpoint's lock, and none of it waits for the network.
 */
#include <linux/sizes.h>

#include "commands.h"
#include "conn.h"
#include "ep.h"
#include "trace.h"

/* How long a graceful disconnect waits for its peer. A lost DREQ is sent again within this. */
#define CLOSE_MS	5000
/* How long a disconnect from the peer waits for a request whose ACK may be on its way. */
#define YIELD_MS	500
/* Enough, all but certainly, even where TCP has half the ports. */
#define MAX_PORTS	32

static daplt_conn_handler handle_cm_event;

static const u8 outcome_counters[] = {
	[DAPLT_ESTABLISHED] = DAPLT_COUNT_ESTABLISHED,
	[DAPLT_PEER_REJECTED] = DAPLT_COUNT_REJECTED,
	[DAPLT_NON_PEER_REJECTED] = DAPLT_COUNT_REJECTED,
	[DAPLT_ACCEPT_FAILED] = DAPLT_COUNT_FAILURES,
	[DAPLT_DISCONNECTED] = DAPLT_COUNT_DISCONNECTS,
	[DAPLT_BROKEN] = DAPLT_COUNT_BROKEN,
	[DAPLT_TIMED_OUT] = DAPLT_COUNT_TIMEOUTS,
	[DAPLT_UNREACHABLE] = DAPLT_COUNT_FAILURES,
};

void daplt_count_outcome(struct daplt_ia *ia, enum daplt_outcome outcome)
{
	daplt_count(ia, outcome_counters[outcome]);
}

static bool is_pending(enum daplt_state state)
{
	return state == DAPLT_CONNECTING || state == DAPLT_ACCEPTING;
}

static struct daplt_notice *prepare_event(struct daplt_ep *ep, enum daplt_state from, u8 outcome)
{
	struct daplt_notice *notice = is_pending(from) ? &ep->outcome : &ep->end;
	bool has_data = outcome == DAPLT_ESTABLISHED || outcome == DAPLT_PEER_REJECTED;

	notice->event = (struct daplt_event){
		.type = DAPLT_EVENT_CONNECTION,
		.status = outcome,
		.handle = ep->obj.handle,
		.context = ep->obj.context,
		.length = has_data ? ep->data_length : 0,
	};
	daplt_count_outcome(ep->obj.ia, outcome);
	return notice;
}

static void set_timer(struct daplt_ep *ep, u64 timeout_us, u32 patience_ms)
{
	ep->patience_ms = patience_ms;
	daplt_timer_set(&ep->obj, &ep->timer, daplt_deadline(timeout_us));
}

/* Gives @ep a connection that will send @data from a port of its own, in place of any other. */
static int take_port(struct daplt_ep *ep, const struct daplt_private_data *data)
{
	struct daplt_conn *conn = daplt_conn_create(&ep->obj, handle_cm_event, IB_QPT_RC);

	if (IS_ERR(conn))
		return PTR_ERR(conn);
	daplt_data_copy(&conn->data, data);
	daplt_address_from_sockaddr(&ep->local, &conn->id->route.addr.src_addr);
	if (ep->conn)
		daplt_conn_abandon(ep->conn);
	ep->conn = conn;
	ep->ports_tried++;
	return 0;
}

/* Each action returns the input that follows from it. */

static enum daplt_input resolve(struct daplt_ep *ep)
{
	daplt_qp_start(ep->qp);
	return daplt_conn_resolve(ep->conn, &ep->remote) ? DAPLT_IN_CM_ERROR : DAPLT_IN_NONE;
}

/* rdma_cm chooses a port without asking TCP, on which siw runs. */
static enum daplt_input change_port(struct daplt_ep *ep)
{
	if (ep->ports_tried == MAX_PORTS || take_port(ep, &ep->conn->data) ||
	    daplt_conn_resolve(ep->conn, &ep->remote))
		return DAPLT_IN_CM_ERROR;
	return DAPLT_IN_NONE;
}

static enum daplt_input request(struct daplt_ep *ep)
{
	daplt_conn_set_qp(ep->conn, ep->qp, ep->reads_in, ep->reads_out);
	ep->qp->dialing = daplt_is_iwarp(ep->obj.ia);
	return daplt_conn_request(ep->conn) ? DAPLT_IN_CM_ERROR : DAPLT_IN_NONE;
}

/* With no QP of its own, rdma_cm sends the RTU from rdma_accept(), and reports nothing more. */
static enum daplt_input confirm(struct daplt_ep *ep)
{
	if (daplt_qp_ready(ep->qp, ep->conn->id, ep->reads_in, ep->reads_out) ||
	    rdma_accept(ep->conn->id, NULL))
		return DAPLT_IN_REJ;
	return DAPLT_IN_ESTABLISHED;
}

static enum daplt_input reply(struct daplt_ep *ep)
{
	u64 timeout_us = daplt_peer_timeout_us();

	if (!ep->conn)
		return DAPLT_IN_CM_ERROR;
	if (ep->obj.ia->quirks & DAPLT_QUIRK_RACY_START)
		timeout_us += DAPLT_GREETING_MS * USEC_PER_MSEC;
	set_timer(ep, timeout_us, 0);
	daplt_qp_start(ep->qp);
	daplt_conn_set_qp(ep->conn, ep->qp, ep->reads_in, ep->reads_out);
	if (daplt_qp_ready(ep->qp, ep->conn->id, ep->reads_in, ep->reads_out) ||
	    daplt_conn_accept(ep->conn))
		return DAPLT_IN_CM_ERROR;
	return DAPLT_IN_NONE;
}

static enum daplt_input open(struct daplt_ep *ep, enum daplt_state from)
{
	struct daplt_qp *qp = ep->qp;

	/* IB hardware soon gives up. TCP would try for a quarter of an hour, and rxe for ever. */
	set_timer(ep, DAPLT_FOREVER,
		  qp->watched ? div_u64(daplt_peer_timeout_us(), USEC_PER_MSEC) : 0);
	if (from == DAPLT_CONNECTING && ep->obj.ia->quirks & DAPLT_QUIRK_RACY_START)
		daplt_qp_greet(qp);
	daplt_qp_open(qp, ep->reads_out);
	daplt_qp_release_receives(qp, ep->config.connect_evd,
				  prepare_event(ep, from, DAPLT_ESTABLISHED));
	return test_bit(DAPLT_NEWS_FAILED, &qp->news) ? DAPLT_IN_QP_ERROR : DAPLT_IN_NONE;
}

static enum daplt_input drain(struct daplt_ep *ep)
{
	return daplt_qp_drain(ep->qp, DAPLT_QUEUE_REFUSE) ? DAPLT_IN_DRAINED : DAPLT_IN_NONE;
}

/* The QP goes on answering until the DREP, so that the peer can finish its own requests. */
static enum daplt_input hang_up(struct daplt_ep *ep)
{
	if (!ep->conn || !daplt_conn_hang_up(ep->conn))
		return DAPLT_IN_CLOSED;
	set_timer(ep, CLOSE_MS * USEC_PER_MSEC, 0);
	return DAPLT_IN_NONE;
}

/* The consumer does not know yet, so its posts are taken, to be flushed. */
static enum daplt_input yield_to_peer(struct daplt_ep *ep, enum daplt_state from)
{
	u32 patience_ms = from == DAPLT_DRAINING ? CLOSE_MS : YIELD_MS;

	if (daplt_is_iwarp(ep->obj.ia) || daplt_qp_drain(ep->qp, DAPLT_QUEUE_PARK))
		return DAPLT_IN_DRAINED;
	ep->progress = READ_ONCE(ep->qp->sq.retired);
	set_timer(ep, patience_ms * USEC_PER_MSEC, patience_ms);
	return DAPLT_IN_NONE;
}

/* The event comes last, after every completion of the connection. */
static enum daplt_input finish(struct daplt_ep *ep, enum daplt_state from, u8 outcome)
{
	if (ep->qp)
		daplt_qp_close(ep->qp, ep->state == DAPLT_FREED);
	set_timer(ep, DAPLT_FOREVER, 0);
	if (ep->conn) {
		if (from == DAPLT_CONNECTED || from == DAPLT_DRAINING)
			daplt_conn_hang_up(ep->conn);
		daplt_conn_abandon(ep->conn);
		ep->conn = NULL;
	}
	if (ep->config.srq && (outcome == DAPLT_DISCONNECTED || outcome == DAPLT_BROKEN))
		daplt_alarm(ep->obj.ia, &ep->error_alarm);
	if (outcome) {
		struct daplt_notice *notice = prepare_event(ep, from, outcome);

		if (ep->config.connect_evd)
			daplt_evd_deliver(ep->config.connect_evd, notice, true);
	}
	return DAPLT_IN_NONE;
}

static enum daplt_input act(struct daplt_ep *ep, enum daplt_state from, struct daplt_step step)
{
	switch ((enum daplt_action)step.action) {
	case DAPLT_DO_RESOLVE:
		return resolve(ep);
	case DAPLT_DO_CHANGE_PORT:
		return change_port(ep);
	case DAPLT_DO_REQUEST:
		return request(ep);
	case DAPLT_DO_CONFIRM:
		return confirm(ep);
	case DAPLT_DO_REPLY:
		return reply(ep);
	case DAPLT_DO_OPEN_EARLY:
		rdma_notify(ep->conn->id, IB_EVENT_COMM_EST);
		fallthrough;
	case DAPLT_DO_OPEN:
		return open(ep, from);
	case DAPLT_DO_DRAIN:
		return drain(ep);
	case DAPLT_DO_HANG_UP:
		return hang_up(ep);
	case DAPLT_DO_YIELD:
		return yield_to_peer(ep, from);
	case DAPLT_DO_FINISH:
		return finish(ep, from, step.outcome);
	case DAPLT_DO_NOTHING:
		break;
	}
	return DAPLT_IN_NONE;
}

/* The only place that changes an endpoint's state. Returns why @input was refused, or 0. */
int daplt_ep_input(struct daplt_ep *ep, enum daplt_input input)
{
	lockdep_assert_held(&ep->lock);
	while (input != DAPLT_IN_NONE) {
		enum daplt_state from = ep->state;
		struct daplt_step step = daplt_ep_step(from, input);

		if (step.error)
			return step.error;
		trace_daplt_transition(&ep->obj, from, input, step.next, step.outcome);
		WRITE_ONCE(ep->state, step.next);
		input = act(ep, from, step);
	}
	return 0;
}

/* A connect that was given up while the driver had the QP left the QP running. */
static void end_dial(struct daplt_conn *conn)
{
	struct daplt_qp *qp = container_of(conn->qp, struct daplt_qp, obj);

	if (qp->dialing && qp->closed)
		daplt_qp_halt(qp);
	qp->dialing = false;
}

static void take_answer(struct daplt_ep *ep, const struct daplt_cm_event *event)
{
	if (ep->state == DAPLT_CONNECTING && event->length) {
		ep->data_length = event->length;
		memcpy(ep->data, event->data, event->length);
	}
	if (event->negotiated) {
		ep->reads_in = min(ep->reads_in, event->reads_in);
		ep->reads_out = min(ep->reads_out, event->reads_out);
	}
}

static void handle_cm_event(struct daplt_object *obj, struct daplt_conn *conn,
			    const struct daplt_cm_event *event)
{
	struct daplt_ep *ep = container_of(obj, struct daplt_ep, obj);

	mutex_lock(&ep->lock);
	if (conn->qp)
		end_dial(conn);
	if (ep->conn != conn)
		goto out;
	/* Removal ends one IA after another, and the first must not look like a disconnect. */
	if (READ_ONCE(conn->device->gone)) {
		daplt_ep_input(ep, DAPLT_IN_DEVICE_LOST);
		goto out;
	}

	if (is_pending(ep->state))
		take_answer(ep, event);
	if (event->input == DAPLT_IN_CLOSED) {
		/* Only an established peer disconnects, so its RTU was lost or overtaken. */
		if (ep->state == DAPLT_ACCEPTING)
			daplt_ep_input(ep, DAPLT_IN_ESTABLISHED);
		if ((ep->state == DAPLT_CONNECTED || ep->state == DAPLT_DRAINING) &&
		    daplt_qp_has_failed(ep->qp))
			daplt_ep_input(ep, DAPLT_IN_QP_ERROR);
	}
	daplt_ep_input(ep, event->input);
out:
	mutex_unlock(&ep->lock);
}

/* News stays set, and the states that it does not concern ignore it. */
static void handle_news(struct work_struct *work)
{
	struct daplt_ep *ep = container_of(to_delayed_work(work), struct daplt_ep, news);

	mutex_lock(&ep->lock);
	if (ep->qp && test_bit(DAPLT_NEWS_TRAFFIC, &ep->qp->news))
		daplt_ep_input(ep, DAPLT_IN_TRAFFIC);
	if (ep->qp && test_bit(DAPLT_NEWS_FAILED, &ep->qp->news))
		daplt_ep_input(ep, DAPLT_IN_QP_ERROR);
	if (ep->qp && test_bit(DAPLT_NEWS_DRAINED, &ep->qp->news))
		daplt_ep_input(ep, DAPLT_IN_DRAINED);
	mutex_unlock(&ep->lock);
	daplt_put(&ep->obj);
}

/* Whether the timer is looking for a stall, and not bounding a disconnect. */
static bool is_watching(const struct daplt_ep *ep)
{
	return ep->patience_ms && ep->state != DAPLT_ANSWERING;
}

/* Moves the deadline on if a request has finished, and drops it if none is left. */
static void follow_progress(struct daplt_ep *ep)
{
	struct daplt_queue *queue = &ep->qp->sq;
	u64 timeout_us = (u64)ep->patience_ms * USEC_PER_MSEC;

	mutex_lock(&queue->evd->reap_lock);
	daplt_cqs_reap(queue->evd);
	if (!daplt_queue_outstanding(queue)) {
		ep->timer.deadline = KTIME_MAX;
	} else if (queue->retired != ep->progress || ep->timer.deadline == KTIME_MAX) {
		u32 length = queue->oldest->notice.event.length;

		/* A long transfer shows no progress until it ends. */
		if (is_watching(ep))
			timeout_us += (u64)(length / SZ_1M) * USEC_PER_SEC;
		ep->progress = queue->retired;
		ep->timer.deadline = daplt_deadline(timeout_us);
	} else {
		daplt_qp_nudge(ep->qp);
	}
	mutex_unlock(&queue->evd->reap_lock);
}

static void handle_timer(struct work_struct *work)
{
	struct daplt_ep *ep = container_of(to_delayed_work(work), struct daplt_ep, timer.work);

	mutex_lock(&ep->lock);
	if (ep->patience_ms)
		follow_progress(ep);
	if (daplt_timer_expired(&ep->obj, &ep->timer))
		daplt_ep_input(ep, DAPLT_IN_TIMER);
	else if (is_watching(ep) && ep->timer.deadline != KTIME_MAX)
		daplt_schedule(&ep->obj, &ep->timer.work, HZ);
	mutex_unlock(&ep->lock);
	daplt_put(&ep->obj);
}

void daplt_ep_cm_init(struct daplt_ep *ep)
{
	daplt_timer_init(&ep->timer, handle_timer);
	INIT_DELAYED_WORK(&ep->news, handle_news);
}

static int connect(struct daplt_ep *ep, struct daplt_ep_connect *cmd,
		   const struct daplt_private_data *data)
{
	const struct daplt_ia_attr *attr = &ep->obj.ia->attr;
	bool datagram = daplt_is_datagram(&ep->config.attr);
	int ret;

	if (data->length > (datagram ? attr->max_datagram_data : attr->max_connect_data))
		return -EINVAL;
	ret = daplt_ep_refuses(ep, datagram ? DAPLT_IN_ADD_PEER : DAPLT_IN_CONNECT);
	if (ret || !ep->qp)
		return ret ?: -EBADFD;
	if (datagram)
		return daplt_peer_connect(ep, cmd, data) ?: daplt_ep_input(ep, DAPLT_IN_ADD_PEER);

	ep->ports_tried = 0;
	ret = take_port(ep, data);
	if (ret)
		return ret;
	ep->remote = cmd->address;
	ep->reads_in = ep->config.attr.reads_in;
	ep->reads_out = ep->config.attr.reads_out;
	ep->data_length = 0;
	set_timer(ep, cmd->timeout_us, 0);
	return daplt_ep_input(ep, DAPLT_IN_CONNECT);
}

int daplt_ep_connect(struct daplt_ia *ia, void *arg)
{
	struct daplt_private_data data __uninitialized;
	struct daplt_ep_connect *cmd = arg;
	struct daplt_ep *ep;
	int ret;

	if (!cmd->timeout_us)
		return -EINVAL;
	if (cmd->address.family != ia->address.family)
		return -EAFNOSUPPORT;
	ret = daplt_address_check(&cmd->address) ?:
	      daplt_data_from_user(&data, cmd->data, cmd->data_length);
	if (ret)
		return ret;
	ep = daplt_lookup(ia, cmd->ep, DAPLT_TYPE_EP);
	if (!ep)
		return -ENOENT;

	cmd->out_peer = 0;
	mutex_lock(&ep->lock);
	ret = connect(ep, cmd, &data);
	mutex_unlock(&ep->lock);
	if (!ret)
		daplt_count(ia, DAPLT_COUNT_CONNECTS);
	daplt_put(&ep->obj);
	return ret;
}

static int accept(struct daplt_ep *ep, bool own, struct daplt_conn *conn,
		  const struct daplt_caller *caller, struct daplt_request_accept *cmd,
		  const struct daplt_private_data *data)
{
	const struct daplt_ia_attr *attr = &ep->obj.ia->attr;
	enum daplt_input input = caller->datagram ? DAPLT_IN_ADD_PEER : DAPLT_IN_ACCEPT;
	int ret = own ? 0 : daplt_ep_refuses(ep, input);

	if (ret || !ep->qp)
		return ret ?: -EBADFD;
	if (daplt_is_datagram(&ep->config.attr) != caller->datagram ||
	    data->length > (caller->datagram ? attr->max_datagram_data : attr->max_accept_data))
		return -EINVAL;

	if (caller->datagram) {
		ret = daplt_peer_accept(ep, conn, caller, cmd, data);
		if (ret)
			return ret;
	} else {
		if (conn) {
			kref_get(&conn->kref);
			daplt_conn_give(conn, &ep->obj, handle_cm_event);
			daplt_data_copy(&conn->data, data);
		}
		ep->conn = conn;
		ep->local = caller->local;
		ep->remote = caller->remote;
		ep->reads_in = min_t(u8, ep->config.attr.reads_in, caller->reads_out);
		ep->reads_out = min_t(u8, ep->config.attr.reads_out, caller->reads_in);
		ep->data_length = 0;
	}
	if (own)
		daplt_ep_input(ep, DAPLT_IN_RELEASE);
	return daplt_ep_input(ep, input);
}

/*
 * Accepts @conn, whose handler lock the caller holds; or reports failure if it
 * is NULL. @own says that the request has had @ep from the start.
 */
int daplt_ep_accept(struct daplt_ep *ep, bool own, struct daplt_conn *conn,
		    const struct daplt_caller *caller, struct daplt_request_accept *cmd,
		    const struct daplt_private_data *data)
{
	int ret;

	mutex_lock(&ep->lock);
	ret = accept(ep, own, conn, caller, cmd, data);
	mutex_unlock(&ep->lock);
	return ret;
}

int daplt_ep_disconnect(struct daplt_ia *ia, void *arg)
{
	struct daplt_ep_disconnect *cmd = arg;
	struct daplt_ep *ep;
	int ret;

	if (cmd->reserved || cmd->flags & ~DAPLT_DISCONNECT_GRACEFUL)
		return -EINVAL;
	ep = daplt_lookup(ia, cmd->ep, DAPLT_TYPE_EP);
	if (!ep)
		return -ENOENT;
	mutex_lock(&ep->lock);
	ret = daplt_ep_input(ep, cmd->flags ? DAPLT_IN_GRACEFUL : DAPLT_IN_ABRUPT);
	mutex_unlock(&ep->lock);
	daplt_put(&ep->obj);
	return ret;
}
