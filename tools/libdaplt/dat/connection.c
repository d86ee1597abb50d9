// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* What the module's state machine asks of an endpoint, and reports. Under the endpoint's lock. */
#include <stdlib.h>

#include "dat/action.h"
#include "dat/claim.h"
#include "dat/connection.h"
#include "dat/ring.h"
#include "verbs/complete.h"
#include "verbs/keepalive.h"
#include "verbs/rxe.h"
#include "verbs/rxe_post.h"
#include "verbs/state.h"

/* The first quarter of peer_timeout may pass before the module sees a stall begin. */
#define STALLS_TO_FAIL	3

/* @data may be NULL. */
void private_data_put(struct private_data *data)
{
	if (data && refs_put(&data->refs))
		free(data);
}

/* A RoCE GID ends with its IP address. */
static bool ia_is_destination(const struct ia *ia, const struct daplt_path *path)
{
	const uint8_t *gid = path->ah_attr.grh.dgid;

	if (ia->address.any.sa_family == AF_INET)
		return !memcmp(gid + 12, &ia->address.v4.sin_addr, sizeof(struct in_addr));
	return !memcmp(gid, &ia->address.v6.sin6_addr, sizeof(struct in6_addr));
}

void ep_make_ready(struct ep *ep, const struct daplt_path *path, uint8_t reads_in,
		   uint8_t reads_out)
{
	int error = qp_make_ready(ep->qp, path, reads_in, reads_out);

	if (!error && !ia_is_destination(ep->base.ia, path))
		error = rxe_confirm_reads(ep->qp);
	ep_report(&ep->base, ep->qp->number,
		  from_errno(error) ? DAPLT_REPORT_NOT_READY : DAPLT_REPORT_READY);
}

/* A peer that is told of a failure here disconnects, which may be the first sign of it. */
static void ep_note_peer_left(struct ep *ep)
{
	if (!ep->attempt.peer_left)
		ep->attempt.broken = qp_has_failed(ep->qp);
	ep->attempt.peer_left = true;
	/* The DREQ of a peer that refused a request can overtake its NAK. */
	ep->attempt.broken |= READ_ONCE(ep->qp->refused);
}

/* The consumer does not know yet, so its posts are taken, to be flushed. */
static void ep_drain(struct ep *ep)
{
	ep_note_peer_left(ep);
	if (ep->attempt.broken || qp_drain(ep->qp, QUEUE_PARK))
		ep_report(&ep->base, ep->qp->number, DAPLT_REPORT_DRAINED);
}

static void ep_check_stall(struct ep *ep, const struct daplt_event *event)
{
	struct work_queue *queue = &ep->qp->sq;
	uint32_t done = load_acquire(queue->done);
	uint64_t allowed_ms = (uint64_t)STALLS_TO_FAIL * event->value;
	bool first = !ep->attempt.stalled || ep->attempt.stall_done != done;
	bool waiting = ep->qp->context->iwarp || rxe_peer_is_slow(ep->qp, &ep->attempt.rnr_naks);
	bool moving = rxe_is_advancing(ep->qp, &ep->attempt.psn, first);

	queue_poll(queue);
	if (!queue_outstanding(queue) || load_acquire(queue->done) != done)
		return;
	ep->attempt.stalled = true;
	ep->attempt.stall_done = done;
	ep->attempt.stall_ms = (first ? 0 : ep->attempt.stall_ms) + event->value;
	if (moving || (waiting && event->flags & DAPLT_EVENT_HOST_ALIVE))
		ep->attempt.stall_ms = 0;
	if (ep->attempt.stall_ms >= allowed_ms + rxe_read_allowance_ms(queue))
		qp_fail_silent(ep->qp);
}

static int ep_add_event(struct ep *ep, struct evd *evd, enum daplt_outcome outcome,
			const struct daplt_detail *detail)
{
	struct private_data *data = NULL, **kept;
	int error;

	if (detail && detail->data_length && !evd->queue.discards) {
		data = calloc(1, sizeof(*data));
		if (!data)
			return ENOMEM;
		data->refs.count = 2;
		data->size = MIN(detail->data_length, sizeof(data->bytes));
		memcpy(data->bytes, detail->data, data->size);
	}

	guard(&evd->base.lock);
	error = evd_add_event(evd, &(struct event){
		.type = EVENT_CONNECTION,
		.status = outcome,
		.cookie = to_u64(data),
		.object = &ep->base,
		.serial = ep->base.serial,
	});
	if (error) {
		free(data);
	} else if (data) {
		kept = &ep->data[ep->data_count++ % KEPT_DATA];
		private_data_put(*kept);
		*kept = data;
	}
	return error;
}

/* The event comes first, before any completion of the connection. */
static int ep_establish(struct ep *ep, struct evd *evd, const struct daplt_ring_entry *entry)
{
	int error = ep_add_event(ep, evd, DAPLT_ESTABLISHED, &entry->detail);

	if (error || ep->qp->stopped)
		return error;
	ep_drop_claim(ep);
	/* A disconnect may have crossed this event. On siw a post would then fail the QP. */
	qp_open(ep->qp, &entry->detail,
		!(entry->event.flags & DAPLT_EVENT_PASSIVE) && !ep->attempt.graceful);
	if (ep->attempt.graceful)
		qp_drain(ep->qp, QUEUE_REFUSE);
	return 0;
}

/* The event comes last, after every completion. If it cannot be queued, this is called again. */
static int ep_end(struct ep *ep, struct evd *evd, const struct daplt_ring_entry *entry)
{
	enum daplt_outcome outcome = entry->event.status;
	int error;

	if (entry->event.flags & DAPLT_EVENT_BY_PEER) {
		ep_note_peer_left(ep);
		if (ep->attempt.broken) {
			outcome = DAPLT_BROKEN;
			ep_report(&ep->base, ep->qp->number, DAPLT_REPORT_BROKEN);
		}
	}
	ep_stop_qp(ep);
	error = ep_add_event(ep, evd, outcome,
			     outcome == DAPLT_PEER_REJECTED ? &entry->detail : NULL);
	/* dtestsrq waits for this after its own abrupt disconnect, and after its peer's. */
	if (!error && ep->qp->srq &&
	    (outcome == DAPLT_BROKEN || (outcome == DAPLT_DISCONNECTED && !ep->attempt.graceful)))
		ia_raise(&ep->base, ASYNC_EP_LEFT_SRQ, NULL);
	return error;
}

/* Under the ring's lock. An endpoint that has been freed reports nothing more. */
int ep_take_event(struct evd *evd, const struct daplt_ring_entry *entry)
{
	const struct daplt_event *event = &entry->event;
	struct ep *ep __locked = object_lock(to_pointer(event->context), &ep_kind);

	if (!ep || ep->base.ia != evd->base.ia || ep->base.handle != event->handle || !ep->qp)
		return 0;
	if (event->type == DAPLT_EVENT_CONNECTION)
		return event->status == DAPLT_ESTABLISHED ? ep_establish(ep, evd, entry) :
							    ep_end(ep, evd, entry);
	if (ep->qp->stopped)
		return 0;
	if (event->type == DAPLT_EVENT_MAKE_READY)
		ep_make_ready(ep, &entry->detail.path, entry->detail.reads_in,
			      entry->detail.reads_out);
	else if (event->type == DAPLT_EVENT_DRAIN)
		ep_drain(ep);
	else if (event->type == DAPLT_EVENT_STALLED)
		ep_check_stall(ep, event);
	else if (event->type == DAPLT_EVENT_KEEPALIVE)
		keepalive_send(ep->qp);
	return 0;
}

/* Under the EVD's lock, and not the endpoint's. The EVD keeps the data, in case that has gone. */
void connection_translate(struct evd *evd, const struct event *from, DAT_EVENT *to)
{
	struct private_data *data = to_pointer(from->cookie);

	to->event_number = DAT_CONNECTION_EVENT_ESTABLISHED + from->status - DAPLT_ESTABLISHED;
	to->event_data.connect_event_data = (DAT_CONNECTION_EVENT_DATA) {
		.ep_handle = event_object(from),
		.private_data_size = data ? data->size : 0,
		.private_data = data ? data->bytes : NULL,
	};
	if (data) {
		private_data_put(evd->last_data);
		evd->last_data = data;
	}
}
