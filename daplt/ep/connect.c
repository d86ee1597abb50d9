// SPDX-License-Identifier: GPL-2.0
/* The commands that are inputs to an endpoint's state machine. */
#include "compat/compat.h"
#include "core/address.h"
#include "ep/connect.h"
#include "ep/machine.h"
#include "ep/order.h"
#include "ep/peer.h"

static int ep_start_connect(struct daplt_ep *ep, const struct daplt_ep_connect *cmd,
			    struct daplt_param *param)
{
	int ret = daplt_ep_refuses(ep, ep->datagram ? DAPLT_IN_ADD_PEER : DAPLT_IN_CONNECT);
	struct daplt_conn *conn;

	if (ret || param->datagram != ep->datagram)
		return ret ?: -EINVAL;
	if (ep->datagram) {
		ep->qp_num = cmd->param.qp_num;
		return daplt_peer_connect(ep, cmd, param) ?: daplt_ep_input(ep, DAPLT_IN_ADD_PEER);
	}

	conn = daplt_conn_create(&ep->obj, daplt_ep_handle_event, IB_QPT_RC);
	if (IS_ERR(conn))
		return PTR_ERR(conn);
	daplt_conn_set_param(conn, param);
	daplt_conn_set_timeout(conn, cmd->timeout_us);
	ret = daplt_conn_is_iwarp(conn) ? daplt_iwarp_take_qp(conn, &param->ref) : 0;
	if (ret) {
		daplt_conn_abandon(conn);
		return ret;
	}

	ep->conn = conn;
	ep->qp_num = cmd->param.qp_num;
	ep->ports_tried = 0;
	ep->detail.remote = cmd->address;
	ep->detail.reads_in = cmd->param.reads_in;
	ep->detail.reads_out = cmd->param.reads_out;
	daplt_timer_start(&ep->obj, &ep->timer, cmd->timeout_us);
	return daplt_ep_input(ep, DAPLT_IN_CONNECT);
}

int daplt_ep_connect(struct daplt_ia *ia, void *arg)
{
	struct daplt_param param __uninitialized;
	struct daplt_ep_connect *cmd = arg;
	struct daplt_ep *ep;
	int ret;

	if (cmd->reserved || !cmd->timeout_us)
		return -EINVAL;
	if (cmd->address.family != ia->address.family)
		return -EAFNOSUPPORT;
	ret = daplt_address_check(&cmd->address) ?:
	      daplt_param_get(ia, &cmd->param, ia->attr.max_connect_data, &param);
	if (ret)
		return ret;

	ep = daplt_lookup(ia, cmd->ep, DAPLT_TYPE_EP);
	if (ep) {
		mutex_lock(&ep->lock);
		ret = ep_start_connect(ep, cmd, &param);
		mutex_unlock(&ep->lock);
		if (!ret)
			daplt_count(ia, DAPLT_COUNT_CONNECTS);
		daplt_put(&ep->obj);
	}
	daplt_qp_put(&param.ref);
	return ep ? ret : -ENOENT;
}

static void ep_take_request(struct daplt_ep *ep, struct daplt_conn *conn,
			    const struct daplt_initiator *initiator, struct daplt_param *param)
{
	struct daplt_detail *detail = &ep->detail;

	ep->conn = conn;
	ep->local = initiator->local;
	detail->remote = initiator->detail.remote;
	detail->reads_in = min(param->user->reads_in, initiator->detail.reads_out);
	detail->reads_out = min(param->user->reads_out, initiator->detail.reads_in);
	detail->data_length = 0;
	if (!conn)
		return;
	kref_get(&conn->kref);
	daplt_conn_give(conn, &ep->obj, daplt_ep_handle_event);
	daplt_conn_set_param(conn, param);
	conn->param.responder_resources = detail->reads_in;
	conn->param.initiator_depth = detail->reads_out;
}

/*
 * Accepts @conn, whose handler lock the caller holds; or reports failure if it
 * is NULL. @own says that the request has had @ep from the start.
 */
int daplt_ep_accept(struct daplt_ep *ep, bool own, struct daplt_conn *conn,
		    const struct daplt_initiator *initiator, struct daplt_request_accept *cmd,
		    struct daplt_param *param)
{
	enum daplt_input input = ep->datagram ? DAPLT_IN_ADD_PEER : DAPLT_IN_ACCEPT;
	int ret;

	if (ep->datagram != initiator->datagram || ep->datagram != param->datagram)
		return -EINVAL;
	if (xa_load(&ep->obj.ia->qps, cmd->param.qp_num))
		return -EBUSY;

	mutex_lock(&ep->lock);
	ret = own ? 0 : daplt_ep_refuses(ep, input);
	if (!ret && conn && daplt_conn_is_iwarp(conn))
		ret = daplt_iwarp_claim_qp(conn, &param->ref);
	if (!ret && ep->datagram)
		ret = daplt_peer_accept(ep, conn, initiator, param);
	else if (!ret)
		ep_take_request(ep, conn, initiator, param);
	if (!ret) {
		ep->qp_num = cmd->param.qp_num;
		if (own)
			daplt_ep_input(ep, DAPLT_IN_RELEASE);
		WARN_ON_ONCE(daplt_ep_input(ep, input));
		cmd->out_make_ready = ep->state == DAPLT_REQ_RCVD && conn->uses_qp;
		cmd->out_reads_in = ep->detail.reads_in;
		cmd->out_reads_out = ep->detail.reads_out;
		cmd->out_path = ep->detail.path;
	}
	mutex_unlock(&ep->lock);
	return ret;
}

int daplt_ep_disconnect(struct daplt_ia *ia, void *arg)
{
	struct daplt_ep_disconnect *cmd = arg;
	struct daplt_ep *ep;
	int ret;

	if (cmd->flags & ~DAPLT_DISCONNECT_GRACEFUL)
		return -EINVAL;
	ep = daplt_lookup(ia, cmd->ep, DAPLT_TYPE_EP);
	if (!ep)
		return -ENOENT;
	ret = daplt_ep_lock_input(ep, cmd->flags ? DAPLT_IN_GRACEFUL : DAPLT_IN_ABRUPT);
	daplt_put(&ep->obj);
	return ret;
}

/* The answer needs the connection's handler lock, which comes before the endpoint's. */
static void ep_report_ready(struct daplt_ep *ep)
{
	struct daplt_conn *conn = ep->conn;

	lockdep_assert_held(&ep->lock);
	if ((ep->state != DAPLT_REP_RCVD && ep->state != DAPLT_REQ_RCVD) || !conn->uses_qp)
		return;
	kref_get(&conn->kref);
	mutex_unlock(&ep->lock);
	rdma_lock_handler(conn->id);
	mutex_lock(&ep->lock);
	if (ep->conn == conn)
		daplt_ep_input(ep, DAPLT_IN_READY);
	rdma_unlock_handler(conn->id);
	daplt_conn_put(conn);
}

/* A peer that is told of a failure here can disconnect before the process has seen it. */
static void ep_report_broken(struct daplt_ep *ep)
{
	if (ep->state != DAPLT_ENDED || !ep->ended_by_peer)
		return;
	ep->ended_by_peer = false;
	ep->end_cause = DAPLT_END_QP_ERROR;
	atomic64_dec(&ep->obj.ia->counters[DAPLT_COUNT_DISCONNECTS]);
	daplt_count(ep->obj.ia, DAPLT_COUNT_BROKEN);
}

/* If earlier accepts are pending, the timer ends the connection after them. */
static void ep_report_drained(struct daplt_ep *ep)
{
	if (ep->state != DAPLT_ANSWERING || !daplt_ep_await_accepts(ep))
		daplt_ep_input(ep, DAPLT_IN_DRAINED);
}

static void ep_take_report(struct daplt_ep *ep, enum daplt_report report)
{
	switch (report) {
	case DAPLT_REPORT_READY:
		ep_report_ready(ep);
		break;
	case DAPLT_REPORT_NOT_READY:
		daplt_ep_input(ep, DAPLT_IN_LOCAL_ERROR);
		break;
	case DAPLT_REPORT_TRAFFIC:
		daplt_ep_input(ep, DAPLT_IN_TRAFFIC);
		break;
	case DAPLT_REPORT_DRAINED:
		ep_report_drained(ep);
		break;
	case DAPLT_REPORT_FAILED:
		daplt_ep_input(ep, DAPLT_IN_QP_ERROR);
		break;
	case DAPLT_REPORT_SILENT:
		daplt_ep_input(ep, DAPLT_IN_SILENT);
		break;
	case DAPLT_REPORT_BROKEN:
		ep_report_broken(ep);
		break;
	}
}

int daplt_ep_report(struct daplt_ia *ia, void *arg)
{
	struct daplt_ep_report *cmd = arg;
	struct daplt_ep *ep;

	if (cmd->reserved || !cmd->report || cmd->report > DAPLT_REPORT_BROKEN)
		return -EINVAL;
	ep = daplt_lookup(ia, cmd->ep, DAPLT_TYPE_EP);
	if (!ep)
		return -ENOENT;
	mutex_lock(&ep->lock);
	if (cmd->qp_num == ep->qp_num)
		ep_take_report(ep, cmd->report);
	mutex_unlock(&ep->lock);
	daplt_put(&ep->obj);
	return 0;
}
