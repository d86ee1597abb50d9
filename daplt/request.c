// SPDX-License-Identifier: GPL-2.0
/*
 * Pending connection requests.
 *
 * A request keeps its slot in the backlog until it is answered. It keeps its
 * cm_id only while the initiator may still be there: when that leaves, or the
 * request ages out, the cm_id goes, and an accept then reports failure.
 */
#include <linux/moduleparam.h>
#include <rdma/ib_cm.h>

#include "commands.h"
#include "conn.h"
#include "ep.h"
#include "siw.h"

static unsigned int request_timeout = 120;
module_param(request_timeout, uint, 0644);
MODULE_PARM_DESC(request_timeout,
		 "Seconds that a connection request may stay unanswered (default 120)");

struct daplt_request {
	struct daplt_object obj;
	struct daplt_backlog_slot slot;
	struct daplt_sp *sp;		/* referenced, for its share of the backlog */
	struct daplt_caller caller;

	struct mutex lock;		/* guards the rest */
	bool answered;
	struct daplt_conn *conn;
	struct daplt_ep *ep;		/* its own endpoint, which it uses */
	struct daplt_timer age;
};

/* Lets go of an endpoint that an SP or request had. @ep may be NULL. */
void daplt_release_ep(struct daplt_ep *ep)
{
	if (!ep)
		return;
	mutex_lock(&ep->lock);
	daplt_ep_input(ep, DAPLT_IN_RELEASE);
	mutex_unlock(&ep->lock);
	daplt_unuse(ep);
}

static void drop_conn(struct daplt_request *request, bool refuse)
{
	daplt_timer_stop(&request->obj, &request->age);
	if (!request->conn)
		return;
	if (refuse)
		daplt_conn_refuse(request->conn->id);
	daplt_conn_put(request->conn);
	request->conn = NULL;
}

static void handle_cm_event(struct daplt_object *obj, struct daplt_conn *conn,
			    const struct daplt_cm_event *event)
{
	struct daplt_request *request = container_of(obj, struct daplt_request, obj);

	/* All that can happen to an unanswered request is that it ends. */
	mutex_lock(&request->lock);
	if (request->conn) {
		daplt_count(obj->ia, DAPLT_COUNT_ABANDONED);
		drop_conn(request, false);
	}
	mutex_unlock(&request->lock);
}

static void handle_age(struct work_struct *work)
{
	struct daplt_request *request =
		container_of(to_delayed_work(work), struct daplt_request, age.work);

	mutex_lock(&request->lock);
	if (daplt_timer_expired(&request->obj, &request->age) && request->conn) {
		daplt_count(request->obj.ia, DAPLT_COUNT_ABANDONED);
		drop_conn(request, true);
	}
	mutex_unlock(&request->lock);
	daplt_put(&request->obj);
}

/* Frees the slot. Whoever calls this, under the request's lock, then discards the request. */
static void retire(struct daplt_request *request, bool refuse)
{
	struct daplt_ia *ia = request->obj.ia;

	request->answered = true;
	drop_conn(request, refuse);
	daplt_release_ep(request->ep);
	request->ep = NULL;
	mutex_lock(&ia->backlog_lock);
	daplt_backlog_release(&ia->backlog, &request->slot);
	mutex_unlock(&ia->backlog_lock);
}

static void request_lose(struct daplt_object *obj)
{
	struct daplt_request *request = container_of(obj, struct daplt_request, obj);

	mutex_lock(&request->lock);
	drop_conn(request, true);
	mutex_unlock(&request->lock);
}

static void request_detach(struct daplt_object *obj)
{
	struct daplt_request *request = container_of(obj, struct daplt_request, obj);

	if (request->answered)
		return;
	mutex_lock(&request->lock);
	retire(request, true);
	mutex_unlock(&request->lock);
}

static void request_release(struct daplt_object *obj)
{
	daplt_put(&container_of(obj, struct daplt_request, obj)->sp->obj);
}

static const struct daplt_object_ops request_ops = {
	.lose = request_lose,
	.detach = request_detach,
	.release = request_release,
};

/* Under the IA's lock held for writing, after its SPs have stopped. */
void daplt_requests_each(struct daplt_ia *ia, void (*end)(struct daplt_object *obj))
{
	struct daplt_backlog_slot *slot;
	unsigned long index;

	xa_for_each(&ia->backlog.slots, index, slot)
		end(&container_of(slot, struct daplt_request, slot)->obj);
}

/* A reserved endpoint changes state before anyone can act on the event. */
static int post_event(struct daplt_sp *sp, struct daplt_request *request)
{
	struct daplt_event event = {
		.type = DAPLT_EVENT_REQUEST,
		.flags = request->caller.datagram ? DAPLT_EVENT_DATAGRAM : 0,
		.handle = sp->obj.handle,
		.context = sp->obj.context,
		.cookie = request->slot.cookie,
		.length = request->caller.data.length,
		.data = ntohs(sp->address.port),
	};
	struct daplt_ep *ep = sp->ep;
	int ret;

	if (!ep)
		return daplt_evd_offer(sp->evd, &event);

	mutex_lock(&ep->lock);
	if (request->caller.datagram != daplt_is_datagram(&ep->config.attr))
		ret = -ESRCH;
	else
		ret = daplt_evd_offer(sp->evd, &event);
	if (!ret) {
		daplt_ep_input(ep, DAPLT_IN_REQ);
		request->ep = ep;
		sp->ep = NULL;
		sp->open = false;
	}
	mutex_unlock(&ep->lock);
	return ret;
}

/* Under the backlog lock, which hides the request from commands until it is whole. */
static int admit(struct daplt_sp *sp, struct daplt_request *request, struct daplt_conn *conn)
{
	struct daplt_backlog *backlog = &sp->obj.ia->backlog;
	u64 seconds = max(READ_ONCE(request_timeout), 1U);
	int ret;

	if (!sp->open)
		return -ESRCH;
	ret = daplt_backlog_take(backlog, &sp->share, &request->slot);
	if (ret)
		return ret;
	ret = post_event(sp, request);
	if (ret) {
		daplt_backlog_release(backlog, &request->slot);
		return ret;
	}

	request->answered = false;
	if (conn) {
		kref_get(&conn->kref);
		request->conn = conn;
		daplt_conn_give(conn, &request->obj, handle_cm_event);
		daplt_timer_set(&request->obj, &request->age,
				daplt_deadline(seconds * USEC_PER_SEC));
	}
	return 0;
}

/*
 * Makes @conn a pending request of @sp, which the caller keeps from stopping.
 * The caller holds the handler lock of @conn, unless that is NULL. If the
 * request is @arriving from the network, a full SP reports an overflow.
 */
int daplt_request_announce(struct daplt_sp *sp, struct daplt_conn *conn,
			   const struct daplt_caller *caller, bool arriving)
{
	struct daplt_ia *ia = sp->obj.ia;
	struct daplt_request *request;
	int ret;

	request = daplt_object_alloc(ia, &request_ops, sizeof(*request));
	if (IS_ERR(request))
		return PTR_ERR(request);
	daplt_get(&sp->obj);
	request->sp = sp;
	request->caller = *caller;
	request->answered = true;
	mutex_init(&request->lock);
	daplt_timer_init(&request->age, handle_age);

	mutex_lock(&ia->backlog_lock);
	ret = admit(sp, request, conn);
	if (!ret)
		daplt_count(ia, DAPLT_COUNT_REQUESTS);
	mutex_unlock(&ia->backlog_lock);
	if (!ret)
		return 0;

	if (ret == -ENOBUFS && arriving) {
		daplt_count(ia, DAPLT_COUNT_OVERFLOWS);
		daplt_alarm(ia, &sp->evd->overflow_alarm);
	}
	daplt_object_discard(&request->obj);
	return ret;
}

/* The pending request, referenced and locked; or NULL. */
static struct daplt_request *find(struct daplt_ia *ia, u64 cookie)
{
	struct daplt_request *request = NULL;
	struct daplt_backlog_slot *slot;

	mutex_lock(&ia->backlog_lock);
	slot = daplt_backlog_find(&ia->backlog, cookie);
	if (slot) {
		request = container_of(slot, struct daplt_request, slot);
		daplt_get(&request->obj);
	}
	mutex_unlock(&ia->backlog_lock);
	if (!request)
		return NULL;

	mutex_lock(&request->lock);
	if (!request->answered)
		return request;
	mutex_unlock(&request->lock);
	daplt_put(&request->obj);
	return NULL;
}

static void let_go(struct daplt_request *request)
{
	mutex_unlock(&request->lock);
	daplt_put(&request->obj);
}

/*
 * Runs @give under the locks of the request and of its cm_id's handler, which
 * comes first in the order. The request is answered if that succeeds.
 */
static int answer(struct daplt_ia *ia, u64 cookie,
		  int (*give)(struct daplt_request *request, void *cmd,
			      struct daplt_private_data *data),
		  void *cmd, struct daplt_private_data *data)
{
	struct daplt_request *request = find(ia, cookie);
	struct daplt_conn *conn;
	int ret;

	if (!request)
		return -ENOENT;
	conn = request->conn;
	if (conn) {
		kref_get(&conn->kref);
		mutex_unlock(&request->lock);
		rdma_lock_handler(conn->id);
		mutex_lock(&request->lock);
	}

	ret = request->answered ? -ENOENT : give(request, cmd, data);
	if (!ret)
		retire(request, false);
	mutex_unlock(&request->lock);
	if (conn) {
		rdma_unlock_handler(conn->id);
		daplt_conn_put(conn);
	}
	if (!ret)
		daplt_object_discard(&request->obj);
	daplt_put(&request->obj);
	return ret;
}

static int give_accept(struct daplt_request *request, void *arg, struct daplt_private_data *data)
{
	struct daplt_request_accept *cmd = arg;
	struct daplt_ia *ia = request->obj.ia;
	struct daplt_ep *ep = request->ep;
	int ret;

	if (ep && cmd->ep && cmd->ep != ep->obj.handle)
		return -EINVAL;
	if (ep)
		daplt_get(&ep->obj);
	else
		ep = daplt_lookup(ia, cmd->ep, DAPLT_TYPE_EP);
	if (!ep)
		return -ENOENT;

	cmd->out_peer = 0;
	ret = daplt_ep_accept(ep, request->ep, request->conn, &request->caller, cmd, data);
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
	struct daplt_private_data data __uninitialized;
	struct daplt_request_accept *cmd = arg;

	return daplt_data_from_user(&data, cmd->data, cmd->data_length) ?:
	       answer(ia, cmd->request, give_accept, cmd, &data);
}

static int give_reject(struct daplt_request *request, void *arg, struct daplt_private_data *data)
{
	struct daplt_ia *ia = request->obj.ia;
	struct daplt_signals signals;

	if (data->length > (request->caller.datagram ? ia->attr.max_datagram_data :
						       ia->attr.max_reject_data))
		return -EINVAL;
	daplt_wire_mark_reject(data);
	if (request->conn) {
		daplt_siw_hide_signals(&signals, request->conn->id->device);
		rdma_reject(request->conn->id, data->bytes, data->length,
			    IB_CM_REJ_CONSUMER_DEFINED);
		daplt_siw_restore_signals(&signals);
	}
	daplt_count(ia, DAPLT_COUNT_REJECTS);
	return 0;
}

int daplt_request_reject(struct daplt_ia *ia, void *arg)
{
	struct daplt_private_data data __uninitialized;
	struct daplt_request_reject *cmd = arg;

	return daplt_data_from_user(&data, cmd->data, cmd->data_length) ?:
	       answer(ia, cmd->request, give_reject, cmd, &data);
}

static int give_handoff(struct daplt_request *request, void *arg, struct daplt_private_data *data)
{
	struct daplt_request_handoff *cmd = arg;

	return daplt_sp_hand_over(request->obj.ia, cmd->port, request->conn, &request->caller);
}

int daplt_request_handoff(struct daplt_ia *ia, void *arg)
{
	struct daplt_request_handoff *cmd = arg;

	if (cmd->port > U16_MAX)
		return -EINVAL;
	return answer(ia, cmd->request, give_handoff, cmd, NULL);
}

/* Gives a request @ep, which is new and has no handle in the table yet. */
int daplt_request_propose(struct daplt_ep *ep, u64 cookie)
{
	struct daplt_request *request = find(ep->obj.ia, cookie);
	int ret;

	if (!request)
		return -ENOENT;
	mutex_lock(&ep->lock);
	if (request->ep)
		ret = -EBADFD;
	else if (request->caller.datagram != daplt_is_datagram(&ep->config.attr))
		ret = -EINVAL;
	else
		ret = daplt_ep_input(ep, DAPLT_IN_PROPOSE);
	mutex_unlock(&ep->lock);
	if (!ret) {
		daplt_get(&ep->obj);
		ep->obj.users = 1;
		request->ep = ep;
	}
	let_go(request);
	return ret;
}

int daplt_request_query(struct daplt_ia *ia, void *arg)
{
	struct daplt_request_query *cmd = arg;
	struct daplt_request *request = find(ia, cmd->request);
	const struct daplt_caller *caller;

	if (!request)
		return -ENOENT;
	caller = &request->caller;
	cmd->out_flags = (caller->datagram ? DAPLT_REQUEST_DATAGRAM : 0) |
			 (request->conn ? 0 : DAPLT_REQUEST_ABANDONED);
	cmd->out_local = caller->local;
	cmd->out_remote = caller->remote;
	cmd->out_ep = request->ep ? request->ep->obj.handle : 0;
	cmd->out_reads_in = caller->reads_in;
	cmd->out_reads_out = caller->reads_out;
	cmd->out_data_length = caller->data.length;
	memcpy(cmd->out_data, caller->data.bytes, sizeof(cmd->out_data));
	let_go(request);
	return 0;
}
