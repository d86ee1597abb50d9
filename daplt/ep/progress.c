// SPDX-License-Identifier: GPL-2.0
/*
 * Following an endpoint's requests through its usage record, under its lock.
 *
 * An adapter gives up on a dead peer by itself. siw would try for a quarter of an
 * hour, and rxe for ever, so there the module tells the process of a stall. The
 * process decides, since only it can see the completions that it has not polled.
 */
#include "cm/rxe.h"
#include "cm/siw.h"
#include "core/usage.h"
#include "ep/progress.h"
#include "ep/siw.h"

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

/* For a connection that has just been established. */
void daplt_ep_watch_stalls(struct daplt_ep *ep)
{
	const struct ib_device *ib = ep->conn->device->ib;

	ep->moved = jiffies;
	ep->period_us = div_u64(daplt_peer_timeout_us(), DAPLT_CHECKS_PER_TIMEOUT);
	if (ep->usage && (daplt_is_siw(ib) || daplt_rxe_retries_forever(ib)))
		daplt_ep_follow_progress(ep, ep->period_us);
	else
		daplt_timer_stop(&ep->obj, &ep->timer);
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

enum daplt_input daplt_ep_check_stall(struct daplt_ep *ep)
{
	bool stalled = ep->outstanding, alive = ep->host_alive;
	bool siw = daplt_is_siw(ep->conn->device->ib);

	/* The first period may pass before the stream is seen to be stuck. */
	if (siw && daplt_ep_check_stream(ep, ep->period_us * 5 / 2, &alive) == DAPLT_IN_SILENT)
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
