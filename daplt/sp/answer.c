// SPDX-License-Identifier: GPL-2.0
/* The commands that name a pending request: to give it an endpoint, or an answer. */
#include "compat/compat.h"
#include "ep/connect.h"
#include "ep/machine.h"
#include "sp/answer.h"
#include "sp/backlog.h"

/* Gives a request @ep, which is new and has no handle in the table yet. */
static int request_propose(struct daplt_ep *ep, u64 cookie)
{
	struct daplt_request *request = daplt_backlog_find(ep->obj.ia, cookie);
	int ret;

	if (!request)
		return -ENOENT;
	mutex_lock(&request->lock);
	if (!request->pending)
		ret = -ENOENT;
	else if (request->ep)
		ret = -EBADFD;
	else if (request->initiator.datagram != ep->datagram)
		ret = -EINVAL;
	else
		ret = daplt_ep_lock_input(ep, DAPLT_IN_PROPOSE);
	if (!ret) {
		daplt_get(&ep->obj);
		ep->obj.users = 1;
		request->ep = ep;
	}
	mutex_unlock(&request->lock);
	daplt_put(&request->obj);
	return ret;
}

int daplt_ep_create(struct daplt_ia *ia, void *arg)
{
	struct daplt_ep_create *cmd = arg;
	struct daplt_ep *ep = daplt_ep_alloc(ia, cmd);

	if (IS_ERR(ep))
		return PTR_ERR(ep);
	return daplt_object_finish(&ep->obj, cmd->request ? request_propose(ep, cmd->request) : 0,
				   &cmd->out_handle);
}

/*
 * Runs @give under the locks of the request and of its cm_id's handler, which
 * comes first in the order. The request is answered if that succeeds.
 */
static int request_answer(struct daplt_ia *ia, u64 cookie,
			  int (*give)(struct daplt_request *request, void *cmd, void *data),
			  void *cmd, void *data)
{
	struct daplt_request *request = daplt_backlog_find(ia, cookie);
	struct daplt_conn *conn;
	int ret;

	if (!request)
		return -ENOENT;
	mutex_lock(&request->lock);
	conn = request->conn;
	if (conn) {
		kref_get(&conn->kref);
		mutex_unlock(&request->lock);
		rdma_lock_handler(conn->id);
		mutex_lock(&request->lock);
	}

	ret = request->pending ? give(request, cmd, data) : -ENOENT;
	if (!ret)
		daplt_backlog_remove(request, false);
	mutex_unlock(&request->lock);
	if (conn) {
		rdma_unlock_handler(conn->id);
		daplt_conn_put(conn);
	}
	if (!ret)
		daplt_object_free(&request->obj);
	daplt_put(&request->obj);
	return ret;
}

static int request_give_accept(struct daplt_request *request, void *arg, void *param)
{
	struct daplt_request_accept *cmd = arg;
	struct daplt_ia *ia = request->obj.ia;
	struct daplt_ep *ep = daplt_lookup(ia, cmd->ep, DAPLT_TYPE_EP);
	int ret = -EINVAL;

	if (!ep)
		return -ENOENT;
	if (!request->ep || request->ep == ep)
		ret = daplt_ep_accept(ep, request->ep, request->conn, &request->initiator, cmd,
				      param);
	if (!ret) {
		daplt_count(ia, DAPLT_COUNT_ACCEPTS);
		daplt_unuse(request->ep);
		request->ep = NULL;
	}
	daplt_put(&ep->obj);
	return ret;
}

int daplt_request_accept(struct daplt_ia *ia, void *arg)
{
	struct daplt_param param __uninitialized;
	struct daplt_request_accept *cmd = arg;
	int ret;

	if (cmd->reserved)
		return -EINVAL;
	ret = daplt_param_get(ia, &cmd->param, ia->attr.max_accept_data, &param);
	if (ret)
		return ret;
	ret = request_answer(ia, cmd->request, request_give_accept, cmd, &param);
	daplt_qp_put(&param.ref);
	return ret;
}

static int request_give_reject(struct daplt_request *request, void *arg, void *data)
{
	struct daplt_request_reject *cmd = arg;
	struct daplt_ia *ia = request->obj.ia;

	if (cmd->data_length > (request->initiator.datagram ? ia->attr.max_datagram_data :
							      ia->attr.max_reject_data))
		return -EINVAL;
	daplt_wire_mark_reject(data);
	if (request->conn)
		daplt_conn_reject(request->conn, data);
	daplt_count(ia, DAPLT_COUNT_REJECTS);
	return 0;
}

int daplt_request_reject(struct daplt_ia *ia, void *arg)
{
	struct daplt_private_data data __uninitialized;
	struct daplt_request_reject *cmd = arg;

	if (cmd->reserved)
		return -EINVAL;
	return daplt_data_from_user(&data, cmd->data, cmd->data_length) ?:
	       request_answer(ia, cmd->request, request_give_reject, cmd, &data);
}

static int request_give_handoff(struct daplt_request *request, void *arg, void *data)
{
	struct daplt_request_handoff *cmd = arg;

	return daplt_sp_hand_over(request->obj.ia, cmd->port, request->conn, &request->initiator);
}

int daplt_request_handoff(struct daplt_ia *ia, void *arg)
{
	struct daplt_request_handoff *cmd = arg;

	if (cmd->reserved || cmd->port > U16_MAX)
		return -EINVAL;
	return request_answer(ia, cmd->request, request_give_handoff, cmd, NULL);
}
