// SPDX-License-Identifier: GPL-2.0
/*
 * Following an endpoint's requests through its usage record, under its lock.
 *
 * An adapter gives up on a dead peer by itself. siw would try for a quarter of an
 * hour, and rxe for ever, so there the module tells the process of a stall. The
 * process decides, since only it can see the completions that it has not polled.
 * What siw has completed and TCP has yet to deliver is the module's to watch.
 */
#include "cm/rxe.h"
#include "cm/siw.h"
#include "core/usage.h"
#include "ep/progress.h"

#define CHECKS_PER_TIMEOUT	4

bool daplt_ep_has_requests(const struct daplt_ep *ep)
{
	return ep->usage && daplt_usage_outstanding(&ep->usage->requests);
}

/* The endpoint has a usage record. */
void daplt_ep_follow_progress(struct daplt_ep *ep, u64 period_us)
{
	lockdep_assert_held(&ep->lock);
	ep->period_us = period_us;
	ep->done = READ_ONCE(ep->usage->requests.done);
	ep->outstanding = daplt_ep_has_requests(ep);
	daplt_timer_start(&ep->obj, &ep->timer, period_us);
}

/* Starts another period. Returns whether a request finished in the last. */
bool daplt_ep_check_progress(struct daplt_ep *ep)
{
	u32 done = ep->done;

	daplt_ep_follow_progress(ep, ep->period_us);
	return ep->done != done;
}

static void ep_start_keepalive(struct daplt_ep *ep)
{
	daplt_timer_start(&ep->obj, &ep->keepalive, (u64)ep->obj.ia->keepalive * USEC_PER_SEC);
}

void daplt_ep_handle_keepalive(struct work_struct *work)
{
	struct daplt_ep *ep = container_of(to_delayed_work(work), struct daplt_ep, keepalive.work);

	mutex_lock(&ep->lock);
	if (daplt_timer_expired(&ep->obj, &ep->keepalive) && ep->state == DAPLT_CONNECTED) {
		if (daplt_evd_taken(ep->evd, &ep->action)) {
			daplt_event_prepare(&ep->action, &ep->obj, DAPLT_EVENT_KEEPALIVE);
			daplt_evd_post(ep->evd, &ep->action);
		}
		ep_start_keepalive(ep);
	}
	mutex_unlock(&ep->lock);
	daplt_put(&ep->obj);
}

/* For a connection that has just been established. */
void daplt_ep_watch_stalls(struct daplt_ep *ep)
{
	const struct ib_device *ib = ep->conn->device->ib;

	ep->moved = jiffies;
	ep->period_us = div_u64(daplt_peer_timeout_us(), CHECKS_PER_TIMEOUT);
	if (ep->usage && (daplt_is_siw(ib) || daplt_rxe_retries_forever(ib)))
		daplt_ep_follow_progress(ep, ep->period_us);
	else
		daplt_timer_stop(&ep->obj, &ep->timer);
	if (ep->obj.ia->keepalive)
		ep_start_keepalive(ep);
}

void daplt_ep_stop_probe(struct daplt_ep *ep)
{
	lockdep_assert_held(&ep->lock);
	if (ep->probe)
		daplt_conn_abandon(ep->probe);
	ep->probe = NULL;
	ep->host_alive = false;
}

static void ep_handle_probe(struct daplt_object *obj, struct daplt_conn *conn,
			    const struct daplt_conn_event *event)
{
	struct daplt_ep *ep = container_of(obj, struct daplt_ep, obj);

	mutex_lock(&ep->lock);
	if (ep->probe == conn && event->type == DAPLT_CONN_RESOLVED)
		daplt_conn_request(conn);
	else if (ep->probe == conn)
		ep->host_alive = event->type == DAPLT_CONN_REJ;
	mutex_unlock(&ep->lock);
}

/* The peer's ib_cm refuses a SIDR request for port 0, even if the peer's process is stopped. */
static void ep_start_probe(struct daplt_ep *ep)
{
	struct daplt_conn *probe = daplt_conn_create(&ep->obj, ep_handle_probe, IB_QPT_UD);
	struct daplt_address address = ep->detail.remote;

	/* A failure here says nothing against the peer. */
	ep->host_alive = IS_ERR(probe);
	if (IS_ERR(probe))
		return;
	ep->probe = probe;
	address.port = 0;
	daplt_conn_resolve(probe, &address);
}

/* On siw. Returns DAPLT_IN_SILENT if TCP has been stuck for @limit_us. */
static enum daplt_input ep_check_stream(struct daplt_ep *ep, u64 limit_us, bool *moving)
{
	enum daplt_stream_state state = daplt_stream_check(&ep->conn->iwarp.stream, ep->conn->id);

	*moving = state == DAPLT_STREAM_MOVING;
	if (state != DAPLT_STREAM_STUCK)
		ep->moved = jiffies;
	return time_after(jiffies, ep->moved + nsecs_to_jiffies(limit_us * NSEC_PER_USEC)) ?
	       DAPLT_IN_SILENT : DAPLT_IN_NONE;
}

enum daplt_input daplt_ep_check_stall(struct daplt_ep *ep)
{
	bool stalled = ep->outstanding, alive = ep->host_alive;
	bool siw = daplt_is_siw(ep->conn->device->ib);

	/* The first period may pass before the stream is seen to be stuck. */
	if (siw && ep_check_stream(ep, ep->period_us * 5 / 2, &alive) == DAPLT_IN_SILENT)
		return DAPLT_IN_SILENT;
	stalled &= !daplt_ep_check_progress(ep);
	daplt_ep_stop_probe(ep);
	/* A process that was stopped must not find several, and take them for one long stall. */
	if (!stalled || !daplt_evd_taken(ep->evd, &ep->action))
		return DAPLT_IN_NONE;
	if (!siw)
		ep_start_probe(ep);

	daplt_event_prepare(&ep->action, &ep->obj, DAPLT_EVENT_STALLED);
	ep->action.event.flags = alive ? DAPLT_EVENT_HOST_ALIVE : 0;
	ep->action.event.value = div_u64(ep->period_us, USEC_PER_MSEC);
	daplt_evd_post(ep->evd, &ep->action);
	return DAPLT_IN_NONE;
}

/* A graceful disconnect on siw, which lasts for as long as bytes flow. */
enum daplt_input daplt_ep_start_shutdown(struct daplt_ep *ep)
{
	daplt_stream_mark_end(&ep->conn->iwarp.stream, ep->conn->id);
	ep->since = jiffies;
	ep->heard = jiffies;
	return daplt_ep_check_shutdown(ep);
}

enum daplt_input daplt_ep_check_shutdown(struct daplt_ep *ep)
{
	unsigned long limit = usecs_to_jiffies(DAPLT_CLOSE_US);
	struct daplt_stream *stream = &ep->conn->iwarp.stream;
	bool moving;

	lockdep_assert_held(&ep->lock);
	if (ep_check_stream(ep, ep->period_us * CHECKS_PER_TIMEOUT, &moving) == DAPLT_IN_SILENT)
		return DAPLT_IN_SILENT;
	if (moving || stream->unacked)
		ep->heard = jiffies;
	if (time_after(jiffies, ep->heard + limit))
		return DAPLT_IN_TIMER;
	daplt_stream_shut_down(stream, ep->conn->id, time_before(jiffies, ep->since + limit));
	daplt_ep_poll_soon(ep);
	return DAPLT_IN_NONE;
}
