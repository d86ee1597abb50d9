// SPDX-License-Identifier: GPL-2.0
/* The steps that make and end a connection, and the waits between them. Process context. */
#include <rdma/ib_cm.h>

#include "cm/handshake.h"
#include "cm/rxe.h"
#include "cm/siw.h"
#include "core/address.h"
#include "core/timer.h"

/* Longer than ARP's three tries. */
#define RESOLVE_MS	4000
/* The most that the protocol allows; for RNR it means without end. */
#define RETRIES		7
/* How long a peer that has yet to answer is taken to know a QP's number. */
#define UNANSWERED	(5 * HZ)
/* About 1 s. An initiator may ask for any. */
#define MAX_LIFETIME	18

void daplt_conn_set_param(struct daplt_conn *conn, const struct daplt_param *param)
{
	conn->data.length = param->data.length;
	memcpy(conn->data.bytes, param->data.bytes, param->data.length);
	conn->param = (struct rdma_conn_param){
		.responder_resources = param->user->reads_in,
		.initiator_depth = param->user->reads_out,
		.flow_control = 1,
		.retry_count = RETRIES,
		.rnr_retry_count = RETRIES,
		.srq = !!(param->user->flags & DAPLT_QP_SRQ),
		.qp_num = param->user->qp_num,
	};
}

static void conn_attach_data(struct daplt_conn *conn)
{
	conn->param.private_data = conn->data.length ? conn->data.bytes : NULL;
	conn->param.private_data_len = conn->data.length;
}

/* How long to go on looking for a host. Without a time-out, as long as OFA's provider does. */
void daplt_conn_set_timeout(struct daplt_conn *conn, u64 timeout_us)
{
	conn->retry_until = daplt_deadline(timeout_us == DAPLT_FOREVER ?
					   2 * daplt_peer_timeout_us() : timeout_us);
}

/* For a connect that has just failed to find its host. */
bool daplt_conn_may_retry(struct daplt_conn *conn)
{
	WRITE_ONCE(conn->unreachable, true);
	spin_lock(&conn->device->lock);
	conn->busy = false;
	spin_unlock(&conn->device->lock);
	return !READ_ONCE(conn->abandoned) && ktime_before(ktime_get(), conn->retry_until);
}

static int conn_resolve(struct daplt_conn *conn, const union daplt_sockaddr *sockaddr)
{
	return daplt_driver_error(conn->device->ib, "rdma_resolve_addr",
				  rdma_resolve_addr(conn->id, NULL, &sockaddr->any, RESOLVE_MS));
}

/* The owner then hears DAPLT_CONN_RESOLVED or DAPLT_CONN_UNREACHABLE. */
int daplt_conn_resolve(struct daplt_conn *conn, const struct daplt_address *address)
{
	union daplt_sockaddr sockaddr;

	daplt_address_to_sockaddr(address, &sockaddr);
	if (address->family == AF_INET6 && !address->scope_id)
		sockaddr.in6.sin6_scope_id = conn->owner->ia->address.scope_id;
	if (!daplt_rxe_can_route(conn->id, &sockaddr))
		return -EHOSTUNREACH;
	return conn_resolve(conn, &sockaddr);
}

/* Returns false if the connection is already the reaper's. */
static bool conn_resume_after(struct daplt_conn *conn, unsigned long delay)
{
	if (!kref_get_unless_zero(&conn->kref))
		return false;
	queue_delayed_work(daplt_timer_wq, &conn->resume, delay);
	return true;
}

/* Looks for the host again, or tells the owner that time-wait is over. */
void daplt_conn_resume(struct work_struct *work)
{
	struct daplt_conn *conn = container_of(to_delayed_work(work), struct daplt_conn, resume);
	struct daplt_conn_event event = { .type = DAPLT_CONN_RESOLVED };
	union daplt_sockaddr sockaddr;

	if (READ_ONCE(conn->unreachable)) {
		memcpy(&sockaddr, &conn->id->route.addr.dst_addr, sizeof(sockaddr));
		if (!conn_resolve(conn, &sockaddr))
			goto out;
		event.type = DAPLT_CONN_UNREACHABLE;
	}
	rdma_lock_handler(conn->id);
	daplt_conn_deliver(conn, &event);
	rdma_unlock_handler(conn->id);
out:
	daplt_conn_put(conn);
}

/*
 * rdma_cm reports any change to a RoCE neighbour, even one unanswered ARP, as it reports
 * a REQ or REP that was never answered. Only after the latter has ib_cm dropped the path.
 * If the neighbour is really gone, the next message fails.
 */
static bool conn_still_has_path(struct daplt_conn *conn)
{
	struct ib_qp_attr attr = { .qp_state = IB_QPS_INIT };
	int mask;

	return conn->id->qp_type == IB_QPT_RC && !daplt_conn_is_iwarp(conn) &&
	       (conn->has_reply || !rdma_init_qp_attr(conn->id, &attr, &mask));
}

/* Under the handler lock. Returns true if the owner need not hear of @event. */
bool daplt_conn_absorb_event(struct daplt_conn *conn, struct rdma_cm_event *event)
{
	switch (event->event) {
	case RDMA_CM_EVENT_ADDR_ERROR:
		/* rdma_resolve_addr() would wait for this callback. */
		return event->status == -ETIMEDOUT && daplt_conn_may_retry(conn) &&
		       conn_resume_after(conn, 0);
	case RDMA_CM_EVENT_ROUTE_ERROR:
		return event->status == -ETIMEDOUT && daplt_conn_may_retry(conn) &&
		       !rdma_resolve_route(conn->id, RESOLVE_MS);
	case RDMA_CM_EVENT_ADDR_RESOLVED:
		return READ_ONCE(conn->abandoned) || !rdma_resolve_route(conn->id, RESOLVE_MS);
	case RDMA_CM_EVENT_ROUTE_RESOLVED:
		WRITE_ONCE(conn->unreachable, false);
		return false;
	case RDMA_CM_EVENT_UNREACHABLE:
		return conn_still_has_path(conn);
	default:
		return false;
	}
}

/*
 * For the owner of an IB or RoCE connection, before its QP's number is used. If this
 * returns true, the owner waits for DAPLT_CONN_RESOLVED, and asks again.
 */
bool daplt_conn_in_timewait(struct daplt_conn *conn)
{
	unsigned long left = daplt_timewait_left(&conn->device->timewait, conn->param.qp_num);

	conn->uses_qp = !left;
	return left && conn_resume_after(conn, min(left, HZ / 4UL));
}

/* Twice the packet lifetime, as in ib_cm, whose unit is about 4 us; and @more jiffies. */
void daplt_conn_start_timewait(struct daplt_conn *conn, unsigned long more)
{
	u8 lifetime;

	if (!conn->uses_qp)
		return;
	lifetime = min_t(u8, conn->id->route.path_rec->packet_life_time, MAX_LIFETIME);
	daplt_timewait_enter(&conn->device->timewait, conn->param.qp_num,
			     usecs_to_jiffies(8U << lifetime) + more);
}

/* For the owner, which is letting go. The reaper starts time-wait again, and so may shorten it. */
void daplt_conn_end_handshake(struct daplt_conn *conn)
{
	if (cancel_delayed_work(&conn->resume))
		daplt_conn_put(conn);
	daplt_conn_start_timewait(conn, UNANSWERED);
}

/* Sends the request, from the callback for DAPLT_CONN_RESOLVED. */
int daplt_conn_request(struct daplt_conn *conn)
{
	conn_attach_data(conn);
	if (daplt_conn_is_iwarp(conn))
		return daplt_iwarp_connect(conn);
	if (conn->id->qp_type == IB_QPT_RC) {
		if (daplt_conn_in_timewait(conn))
			return 0;
		spin_lock(&conn->device->lock);
		conn->requested = true;
		conn->request_time = jiffies;
		spin_unlock(&conn->device->lock);
	}
	return daplt_driver_error(conn->device->ib, "rdma_connect",
				  rdma_connect_locked(conn->id, &conn->param));
}

/* Sends the reply, under the handler lock. */
int daplt_conn_accept(struct daplt_conn *conn)
{
	conn->owes_reply = false;
	conn_attach_data(conn);
	return daplt_driver_error(conn->device->ib, "rdma_accept",
				  daplt_is_siw(conn->device->ib) ?
				  daplt_siw_accept(conn) : rdma_accept(conn->id, &conn->param));
}

/*
 * Makes ib_cm report the connection established without its RTU. If the cm_id were
 * destroyed before that report, it would wait for every retry of its REP.
 */
void daplt_conn_notify(struct daplt_conn *conn)
{
	if (!daplt_conn_is_iwarp(conn) && daplt_conn_expect_answer(conn))
		rdma_notify(conn->id, IB_EVENT_COMM_EST);
}

/* A consumer's reject, under the handler lock. */
void daplt_conn_reject(struct daplt_conn *conn, const struct daplt_private_data *data)
{
	struct daplt_signals signals;

	daplt_siw_guard_refusal(conn);
	daplt_siw_hide_signals(&signals, conn->device->ib);
	rdma_reject(conn->id, data->bytes, data->length, IB_CM_REJ_CONSUMER_DEFINED);
	daplt_siw_restore_signals(&signals);
}

/* One that cannot be taken for a consumer's. On iWARP, destroying the cm_id sends the same. */
void daplt_conn_refuse(struct rdma_cm_id *id)
{
	if (!rdma_cap_iw_cm(id->device, id->port_num))
		rdma_reject(id, NULL, 0, IB_CM_REJ_NO_RESOURCES);
}

/* Sends a DREQ or DREP, or closes the stream. Returns whether DAPLT_CONN_CLOSED will follow. */
bool daplt_conn_disconnect(struct daplt_conn *conn)
{
	struct rdma_restrack_entry *qp = NULL;
	struct daplt_signals signals;
	bool open;

	/* iw_cm changes the QP without a reference, while the process may destroy it. */
	if (daplt_conn_is_iwarp(conn))
		qp = rdma_restrack_get_byid(conn->device->ib, RDMA_RESTRACK_QP, conn->param.qp_num);
	if (IS_ERR(qp))
		return false;
	open = daplt_conn_expect_answer(conn);
	daplt_siw_hide_signals(&signals, conn->device->ib);
	rdma_disconnect(conn->id);
	daplt_siw_restore_signals(&signals);
	if (qp)
		rdma_restrack_put(qp);
	return open;
}
