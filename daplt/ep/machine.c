// SPDX-License-Identifier: GPL-2.0
/*
 * Drives the endpoint state machine: takes its inputs from rdma_cm and the timer,
 * and carries out its steps. All of it runs under the endpoint's lock, and none of
 * it waits for the network or for the process.
 */
#include "cm/siw.h"
#include "core/address.h"
#include "ep/keepalive.h"
#include "ep/machine.h"
#include "ep/order.h"
#include "ep/progress.h"
#include "ep/siw.h"

#define CREATE_TRACE_POINTS
#include "ep/trace.h"

/* How long a disconnect from the peer waits for a request whose ACK may be on its way. */
#define DREP_DELAY_US	(500 * USEC_PER_MSEC)
/* Enough, all but certainly, even where TCP has half the ports. */
#define MAX_PORTS	32

void daplt_count_outcome(struct daplt_ia *ia, enum daplt_outcome outcome)
{
	static const u8 counters[] = {
		[DAPLT_ESTABLISHED] = DAPLT_COUNT_ESTABLISHED,
		[DAPLT_PEER_REJECTED] = DAPLT_COUNT_REJECTED,
		[DAPLT_NON_PEER_REJECTED] = DAPLT_COUNT_REJECTED,
		[DAPLT_ACCEPT_FAILED] = DAPLT_COUNT_FAILURES,
		[DAPLT_DISCONNECTED] = DAPLT_COUNT_DISCONNECTS,
		[DAPLT_BROKEN] = DAPLT_COUNT_BROKEN,
		[DAPLT_TIMED_OUT] = DAPLT_COUNT_TIMEOUTS,
		[DAPLT_UNREACHABLE] = DAPLT_COUNT_FAILURES,
	};

	daplt_count(ia, counters[outcome]);
}

static void ep_post_outcome(struct daplt_ep *ep, enum daplt_state from, u8 outcome)
{
	struct daplt_event_node *node = daplt_state_is_pending(from) ? &ep->outcome : &ep->end;

	daplt_event_prepare(node, &ep->obj, DAPLT_EVENT_CONNECTION);
	node->event.status = outcome;
	if (daplt_state_to_abi(from) == DAPLT_EP_COMPLETION_PENDING)
		node->event.flags = DAPLT_EVENT_PASSIVE;
	else if (from == DAPLT_ANSWERING)
		node->event.flags = DAPLT_EVENT_BY_PEER;
	if (outcome == DAPLT_ESTABLISHED || outcome == DAPLT_PEER_REJECTED)
		node->detail = &ep->detail;

	ep->ended_by_peer = from == DAPLT_ANSWERING;
	daplt_count_outcome(ep->obj.ia, outcome);
	if (ep->traffic)
		daplt_evd_post_urgent(ep->evd, node);
	else
		daplt_evd_post(ep->evd, node);
	ep->traffic = false;
}

/* It replaces an earlier action that has yet to reach the ring. */
static void ep_post_action(struct daplt_ep *ep, enum daplt_event_type type,
			   const struct daplt_detail *detail)
{
	daplt_evd_cancel(ep->evd, &ep->action);
	daplt_event_prepare(&ep->action, &ep->obj, type);
	ep->action.detail = detail;
	daplt_evd_post(ep->evd, &ep->action);
}

/* Each action returns the input that follows from it. */

static enum daplt_input ep_resolve(struct daplt_ep *ep)
{
	int ret;

	daplt_address_from_sockaddr(&ep->local, &ep->conn->id->route.addr.src_addr);
	ret = daplt_conn_resolve(ep->conn, &ep->detail.remote);
	if (!ret)
		return DAPLT_IN_NONE;
	return ret == -ENOMEM ? DAPLT_IN_LOCAL_ERROR : DAPLT_IN_CM_ERROR;
}

/* rdma_cm chooses a port without asking TCP, on which siw runs. */
static enum daplt_input ep_change_port(struct daplt_ep *ep)
{
	struct daplt_conn *conn;

	if (++ep->ports_tried == MAX_PORTS)
		return DAPLT_IN_CM_ERROR;
	conn = daplt_conn_change_port(ep->conn);
	if (IS_ERR(conn))
		return conn == ERR_PTR(-EADDRNOTAVAIL) ? DAPLT_IN_CM_ERROR : DAPLT_IN_LOCAL_ERROR;
	ep->conn = conn;
	return ep_resolve(ep);
}

static enum daplt_input ep_make_ready(struct daplt_ep *ep)
{
	if (daplt_wire_read_path(ep->conn->id, &ep->detail.path))
		return DAPLT_IN_REJ;
	ep_post_action(ep, DAPLT_EVENT_MAKE_READY, &ep->detail);
	return DAPLT_IN_NONE;
}

/* With no QP of its own, rdma_cm sends the RTU from rdma_accept(), and reports nothing more. */
static enum daplt_input ep_send_rtu(struct daplt_ep *ep)
{
	int ret = rdma_accept(ep->conn->id, NULL);

	/* A REJ has changed the cm_id's state, and its callback is waiting. */
	if (ret == -EINVAL)
		return DAPLT_IN_REJ;
	if (daplt_driver_error(ep->conn->device->ib, "rdma_accept", ret))
		return DAPLT_IN_LOCAL_ERROR;
	return DAPLT_IN_ESTABLISHED;
}

static enum daplt_input ep_prepare_rep(struct daplt_ep *ep)
{
	u64 timeout_us = daplt_peer_timeout_us();

	if (!ep->conn)
		return DAPLT_IN_CM_ERROR;
	if (daplt_is_siw(ep->conn->device->ib))
		timeout_us += DAPLT_SIW_FIRST_FRAME_MS * USEC_PER_MSEC;
	daplt_timer_start(&ep->obj, &ep->timer, timeout_us);
	/* An iWARP driver readies the QP by itself. */
	if (daplt_conn_is_iwarp(ep->conn))
		return DAPLT_IN_READY;
	if (daplt_conn_in_timewait(ep->conn))
		return DAPLT_IN_NONE;
	return daplt_wire_read_path(ep->conn->id, &ep->detail.path) ? DAPLT_IN_REJ : DAPLT_IN_NONE;
}

/* The QP goes on answering until the DREP, so that the peer can finish its own requests. */
static enum daplt_input ep_send_dreq(struct daplt_ep *ep)
{
	if (ep->conn && daplt_is_siw(ep->conn->device->ib))
		return daplt_ep_start_shutdown(ep);
	if (!ep->conn || !daplt_conn_disconnect(ep->conn))
		return DAPLT_IN_CLOSED;
	daplt_timer_start(&ep->obj, &ep->timer, DAPLT_CLOSE_US);
	return DAPLT_IN_NONE;
}

static enum daplt_input ep_delay_drep(struct daplt_ep *ep, enum daplt_state from)
{
	if (daplt_conn_is_iwarp(ep->conn) || !daplt_ep_has_requests(ep))
		return daplt_ep_await_accepts(ep) ? DAPLT_IN_NONE : DAPLT_IN_DRAINED;
	daplt_ep_follow_progress(ep, from == DAPLT_DRAINING ? DAPLT_CLOSE_US : DREP_DELAY_US);
	ep_post_action(ep, DAPLT_EVENT_DRAIN, NULL);
	return DAPLT_IN_NONE;
}

static void ep_finish(struct daplt_ep *ep, enum daplt_state from, u8 outcome)
{
	struct daplt_conn *conn = ep->conn;

	daplt_timer_stop(&ep->obj, &ep->timer);
	daplt_timer_stop(&ep->obj, &ep->keepalive);
	daplt_ep_stop_probe(ep);
	ep->awaits_accepts = false;
	daplt_evd_cancel(ep->evd, &ep->action);
	ep->conn = NULL;
	if (conn) {
		/* On iWARP, stopping the QP or destroying the cm_id ends the stream. */
		if (!daplt_conn_is_iwarp(conn) && !daplt_state_is_pending(from) &&
		    from != DAPLT_CLOSING)
			daplt_conn_disconnect(conn);
		daplt_conn_abandon(conn);
	}
	if (outcome)
		ep_post_outcome(ep, from, outcome);
}

static enum daplt_input ep_act(struct daplt_ep *ep, enum daplt_state from, struct daplt_step step)
{
	switch ((enum daplt_ep_action)step.action) {
	case DAPLT_DO_RESOLVE:
		return ep_resolve(ep);
	case DAPLT_DO_CHANGE_PORT:
		return ep_change_port(ep);
	case DAPLT_DO_SEND_REQ:
		return daplt_conn_request(ep->conn) ? DAPLT_IN_LOCAL_ERROR : DAPLT_IN_NONE;
	case DAPLT_DO_MAKE_READY:
		return ep_make_ready(ep);
	case DAPLT_DO_SEND_RTU:
		return ep_send_rtu(ep);
	case DAPLT_DO_PREPARE_REP:
		return ep_prepare_rep(ep);
	case DAPLT_DO_RESUME_REP:
		return daplt_conn_in_timewait(ep->conn) ? DAPLT_IN_NONE : ep_make_ready(ep);
	case DAPLT_DO_SEND_REP:
		daplt_ep_list_accept(ep);
		return daplt_conn_accept(ep->conn) ? DAPLT_IN_CM_ERROR : DAPLT_IN_NONE;
	case DAPLT_DO_NOTIFY:
		ep->traffic = true;
		daplt_conn_notify(ep->conn);
		break;
	case DAPLT_DO_OPEN:
		daplt_ep_watch_stalls(ep);
		daplt_ep_start_keepalive(ep);
		ep_post_outcome(ep, from, step.outcome);
		break;
	case DAPLT_DO_CHECK_STALL:
		return daplt_ep_check_stall(ep);
	case DAPLT_DO_DRAIN:
		return daplt_ep_has_requests(ep) ? DAPLT_IN_NONE : DAPLT_IN_DRAINED;
	case DAPLT_DO_SEND_DREQ:
		return ep_send_dreq(ep);
	case DAPLT_DO_DELAY_DREP:
		return ep_delay_drep(ep, from);
	case DAPLT_DO_FINISH:
		ep_finish(ep, from, step.outcome);
		break;
	case DAPLT_DO_NOTHING:
		break;
	}
	return DAPLT_IN_NONE;
}

/*
 * The only place that changes an endpoint's state. Returns why @input was refused,
 * or 0. DAPLT_IN_ACCEPT and DAPLT_IN_READY also need the connection's handler lock.
 */
int daplt_ep_input(struct daplt_ep *ep, enum daplt_input input)
{
	lockdep_assert_held(&ep->lock);
	while (input != DAPLT_IN_NONE) {
		enum daplt_state from = ep->state;
		struct daplt_step step = daplt_ep_step(from, input);

		if (step.error)
			return step.error;
		trace_daplt_transition(&ep->obj, from, input, step.next, step.outcome);
		if (step.action == DAPLT_DO_FINISH)
			ep->end_cause = daplt_ep_end_cause(from, input);
		ep->state = step.next;
		input = ep_act(ep, from, step);
		if (from == DAPLT_ACCEPTING && step.next != from)
			daplt_ep_unlist_accept(ep);
	}
	return 0;
}

int daplt_ep_lock_input(struct daplt_ep *ep, enum daplt_input input)
{
	int ret;

	mutex_lock(&ep->lock);
	ret = daplt_ep_input(ep, input);
	mutex_unlock(&ep->lock);
	return ret;
}

static void ep_take_answer(struct daplt_ep *ep, const struct daplt_conn_event *event)
{
	struct daplt_detail *detail = &ep->detail;

	if (ep->state == DAPLT_CONNECTING) {
		daplt_detail_set_data(detail, event->data, event->length);
		/* A peer that refuses keeps nothing of the QP, so no time-wait is due. */
		if (event->type == DAPLT_CONN_PEER_REJ || event->type == DAPLT_CONN_REJ)
			ep->conn->uses_qp = false;
	}
	if (event->negotiated && daplt_state_is_pending(ep->state)) {
		detail->reads_in = min(detail->reads_in, event->reads_in);
		detail->reads_out = min(detail->reads_out, event->reads_out);
	}
}

void daplt_ep_handle_event(struct daplt_object *obj, struct daplt_conn *conn,
			   const struct daplt_conn_event *event)
{
	static const u8 inputs[] = {
		[DAPLT_CONN_RESOLVED] = DAPLT_IN_RESOLVED,
		[DAPLT_CONN_REP] = DAPLT_IN_REP,
		[DAPLT_CONN_ESTABLISHED] = DAPLT_IN_ESTABLISHED,
		[DAPLT_CONN_PORT_TAKEN] = DAPLT_IN_PORT_TAKEN,
		[DAPLT_CONN_PEER_REJ] = DAPLT_IN_PEER_REJ,
		[DAPLT_CONN_REJ] = DAPLT_IN_REJ,
		[DAPLT_CONN_UNREACHABLE] = DAPLT_IN_CM_ERROR,
		[DAPLT_CONN_LOCAL_ERROR] = DAPLT_IN_LOCAL_ERROR,
		[DAPLT_CONN_CLOSED] = DAPLT_IN_CLOSED,
	};
	struct daplt_ep *ep = container_of(obj, struct daplt_ep, obj);

	mutex_lock(&ep->lock);
	if (ep->conn != conn)
		goto out;
	/* Removal ends one IA after another, and the first must not look like a disconnect. */
	if (READ_ONCE(conn->device->gone)) {
		daplt_ep_input(ep, DAPLT_IN_DEVICE_LOST);
		goto out;
	}

	ep_take_answer(ep, event);
	/* Only an established peer disconnects, so its RTU was lost or overtaken. */
	if (event->type == DAPLT_CONN_CLOSED && ep->state == DAPLT_ACCEPTING)
		daplt_ep_input(ep, DAPLT_IN_ESTABLISHED);
	daplt_ep_input(ep, inputs[event->type]);
out:
	mutex_unlock(&ep->lock);
}

/* Some states use the timer to look at what they wait for, and go on waiting. */
static enum daplt_input ep_timer_input(struct daplt_ep *ep)
{
	switch (ep->state) {
	case DAPLT_CONNECTING:
		return READ_ONCE(ep->conn->unreachable) ? DAPLT_IN_CM_ERROR : DAPLT_IN_TIMER;
	case DAPLT_CLOSING:
		return daplt_is_siw(ep->conn->device->ib) ? daplt_ep_check_shutdown(ep) :
							    DAPLT_IN_TIMER;
	case DAPLT_ANSWERING:
		if (ep->awaits_accepts ? daplt_ep_await_accepts(ep) : daplt_ep_check_progress(ep))
			return DAPLT_IN_NONE;
		return DAPLT_IN_TIMER;
	default:
		return DAPLT_IN_TIMER;
	}
}

void daplt_ep_handle_timer(struct work_struct *work)
{
	struct daplt_ep *ep = container_of(to_delayed_work(work), struct daplt_ep, timer.work);

	mutex_lock(&ep->lock);
	if (daplt_timer_expired(&ep->obj, &ep->timer))
		daplt_ep_input(ep, ep_timer_input(ep));
	mutex_unlock(&ep->lock);
	daplt_put(&ep->obj);
}
