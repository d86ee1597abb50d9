// SPDX-License-Identifier: GPL-2.0
/*
 * Pending connection requests.
 *
 * A request keeps its slot in the backlog until it is answered, even if its SP is
 * freed. It keeps its cm_id only while the initiator may still be there: when that
 * leaves, or the request ages out, the cm_id goes, and an accept then reports failure.
 */
#include <linux/moduleparam.h>

#include "ep/machine.h"
#include "sp/backlog.h"

static atomic_t backlog_arrivals;

static unsigned int request_timeout = 120;
module_param(request_timeout, uint, 0644);
MODULE_PARM_DESC(request_timeout,
		 "Seconds that a connection request may stay unanswered (default 120)");

/* Lets go of an endpoint that an SP or request had. @ep may be NULL. */
void daplt_backlog_release_ep(struct daplt_ep *ep)
{
	if (ep)
		daplt_ep_lock_input(ep, DAPLT_IN_RELEASE);
	daplt_unuse(ep);
}

static void request_drop_conn(struct daplt_request *request, bool refuse)
{
	lockdep_assert_held(&request->lock);
	daplt_timer_stop(&request->obj, &request->age);
	if (!request->conn)
		return;
	if (refuse)
		daplt_conn_refuse(request->conn->id);
	daplt_conn_put(request->conn);
	request->conn = NULL;
}

/* All that can happen to an unanswered request is that it ends. */
static void request_handle_event(struct daplt_object *obj, struct daplt_conn *conn,
				 const struct daplt_conn_event *event)
{
	struct daplt_request *request = container_of(obj, struct daplt_request, obj);

	mutex_lock(&request->lock);
	if (request->conn) {
		daplt_count(obj->ia, DAPLT_COUNT_ABANDONED);
		request_drop_conn(request, false);
	}
	mutex_unlock(&request->lock);
}

static void request_handle_age(struct work_struct *work)
{
	struct daplt_request *request =
		container_of(to_delayed_work(work), struct daplt_request, age.work);

	mutex_lock(&request->lock);
	if (daplt_timer_expired(&request->obj, &request->age) && request->conn) {
		daplt_count(request->obj.ia, DAPLT_COUNT_ABANDONED);
		request_drop_conn(request, true);
	}
	mutex_unlock(&request->lock);
	daplt_put(&request->obj);
}

/* Gives up the slot. Whoever calls this then frees the request. */
void daplt_backlog_remove(struct daplt_request *request, bool refuse)
{
	struct daplt_ia *ia = request->obj.ia;

	request->pending = false;
	request_drop_conn(request, refuse);
	daplt_evd_cancel(request->sp->evd, &request->arrival);
	daplt_backlog_release_ep(request->ep);
	request->ep = NULL;
	mutex_lock(&ia->backlog_lock);
	request->sp->pending--;
	if (request->sp->freed)
		atomic_long_dec(&ia->account->objects);
	mutex_unlock(&ia->backlog_lock);
}

static void request_stop(struct daplt_object *obj)
{
	struct daplt_request *request = container_of(obj, struct daplt_request, obj);

	mutex_lock(&request->lock);
	request_drop_conn(request, true);
	mutex_unlock(&request->lock);
}

/* One that a hand-off failed to add is freed under the lock of another, and is not pending. */
static void request_free(struct daplt_object *obj)
{
	struct daplt_request *request = container_of(obj, struct daplt_request, obj);

	if (!request->pending)
		return;
	mutex_lock(&request->lock);
	daplt_backlog_remove(request, true);
	mutex_unlock(&request->lock);
}

static void request_release(struct daplt_object *obj)
{
	daplt_put(&container_of(obj, struct daplt_request, obj)->sp->obj);
}

static const struct daplt_object_ops request_ops = {
	.type = DAPLT_TYPE_REQUEST,
	.stop = request_stop,
	.free = request_free,
	.release = request_release,
};

static int backlog_check_room(struct daplt_sp *sp, const struct daplt_initiator *initiator)
{
	lockdep_assert_held(&sp->obj.ia->backlog_lock);
	if (!sp->open || (sp->ep && sp->ep->datagram != initiator->datagram))
		return -ECONNREFUSED;
	if (sp->pending >= sp->backlog || daplt_evd_queued(sp->evd) >= READ_ONCE(sp->evd->length))
		return -ENOBUFS;
	return 0;
}

/* Takes @request. The backlog lock hides it from commands until it is whole. */
static void backlog_admit(struct daplt_sp *sp, struct daplt_request *request,
			  struct daplt_conn *conn)
{
	struct daplt_event *event = &request->arrival.event;
	u64 seconds = max(READ_ONCE(request_timeout), 1U);
	u32 handle;

	lockdep_assert_held(&sp->obj.ia->backlog_lock);
	sp->pending++;
	request->pending = true;
	if (sp->ep) {
		daplt_ep_lock_input(sp->ep, DAPLT_IN_REQ);
		swap(request->ep, sp->ep);
		sp->open = false;
	}
	if (conn) {
		kref_get(&conn->kref);
		request->conn = conn;
		daplt_conn_give(conn, &request->obj, request_handle_event);
		daplt_timer_start(&request->obj, &request->age, seconds * USEC_PER_SEC);
	}
	daplt_object_finish(&request->obj, 0, &handle);
	daplt_count(sp->obj.ia, DAPLT_COUNT_REQUESTS);

	daplt_event_prepare(&request->arrival, &sp->obj, DAPLT_EVENT_REQUEST);
	event->flags = request->initiator.datagram ? DAPLT_EVENT_DATAGRAM : 0;
	/* The count is that of all IAs, so that a cookie means nothing to another. */
	event->cookie = (u64)atomic_inc_return(&backlog_arrivals) << 32 | handle;
	event->value = ntohs(sp->address.port);
	request->arrival.detail = &request->initiator.detail;
	daplt_evd_post(sp->evd, &request->arrival);
}

/*
 * Makes @conn a pending request of @sp, which the caller keeps from stopping.
 * The caller holds the handler lock of @conn, unless that is NULL. If the
 * request is @arriving from the network, a full SP reports an overflow.
 */
int daplt_backlog_add(struct daplt_sp *sp, struct daplt_conn *conn,
		      const struct daplt_initiator *initiator, bool arriving)
{
	struct daplt_ia *ia = sp->obj.ia;
	struct daplt_request *request;
	int ret;

	request = daplt_object_alloc(ia, &request_ops, sizeof(*request));
	if (IS_ERR(request))
		return PTR_ERR(request);
	daplt_get(&sp->obj);
	request->sp = sp;
	request->initiator = *initiator;
	daplt_event_node_init(&request->arrival);
	mutex_init(&request->lock);
	daplt_timer_init(&request->age, request_handle_age);

	mutex_lock(&ia->backlog_lock);
	ret = backlog_check_room(sp, initiator);
	if (!ret)
		backlog_admit(sp, request, conn);
	mutex_unlock(&ia->backlog_lock);
	if (!ret)
		return 0;

	if (ret == -ENOBUFS && arriving) {
		daplt_count(ia, DAPLT_COUNT_OVERFLOWS);
		daplt_evd_post(sp->evd, &sp->evd->overflow);
	}
	daplt_object_free(&request->obj);
	return ret;
}

/* The request, with a reference; or NULL. It may have been answered by now. */
struct daplt_request *daplt_backlog_find(struct daplt_ia *ia, u64 cookie)
{
	struct daplt_request *request;

	mutex_lock(&ia->backlog_lock);
	request = daplt_lookup(ia, lower_32_bits(cookie), DAPLT_TYPE_REQUEST);
	mutex_unlock(&ia->backlog_lock);
	if (!request || request->arrival.event.cookie == cookie)
		return request;
	daplt_put(&request->obj);
	return NULL;
}
