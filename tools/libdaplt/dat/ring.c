// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Taking the module's events. Whichever thread looks at an EVD does what they ask,
 * in order, and moves those that are for the consumer to the EVD's queue.
 */
#include "dat/action.h"
#include "dat/connection.h"
#include "dat/cr.h"
#include "dat/datagram.h"
#include "dat/ring.h"

/* Under the EVD's lock. Returns 0, ENOMEM, or ENOENT if the EVD has been freed. */
int evd_add_event(struct evd *evd, const struct event *event)
{
	int error = object_live(&evd->base) ? queue_make_room(&evd->queue) : ENOENT;

	if (error)
		return error;
	queue_push(&evd->queue, event, false);
	evd_show(evd);
	return 0;
}

static int evd_take_entry(struct evd *evd, const struct daplt_ring_entry *entry)
{
	switch (entry->event.type) {
	case DAPLT_EVENT_REQUEST:
		return cr_take_event(evd, entry);
	case DAPLT_EVENT_OVERFLOW:
		ia_raise(&evd->base, ASYNC_EVD_OVERFLOW, NULL);
		return 0;
	case DAPLT_EVENT_PEER:
		return peer_take_event(evd, entry);
	default:
		return ep_take_event(evd, entry);
	}
}

/*
 * The caller holds @evd, and no endpoint's or EVD's lock. On return every event
 * that the module had has been acted on; or one stays in the ring for lack of memory.
 */
int evd_take_ring(struct evd *evd)
{
	const struct daplt_ring_entry *entry;
	int error = 0;

	if (!ring_count(evd->ring))
		return 0;
	uncancellable();
	guard(&evd->ring_lock);
	while (!error && object_live(&evd->base) && (entry = ring_peek(&evd->base, evd->ring))) {
		error = evd_take_entry(evd, entry);
		if (!error)
			ring_advance(evd->ring);
	}
	return error == ENOENT ? 0 : error;
}

/* For an EVD that has been killed. Nobody could answer its requests any more. */
void evd_drop_events(struct evd *evd)
{
	const struct daplt_ring_entry *entry;

	mutex_lock(&evd->ring_lock);
	for (; (entry = ring_peek(&evd->base, evd->ring)); ring_advance(evd->ring))
		if (entry->event.type == DAPLT_EVENT_REQUEST)
			command(&evd->base, DAPLT_REQUEST_REJECT,
				&COMMAND(request_reject, .request = entry->event.cookie));
	mutex_unlock(&evd->ring_lock);

	/* Nothing adds to the queue of a dead EVD, or takes from it. */
	for (uint32_t i = 0; i < evd->queue.count; i++) {
		const struct event *event = queue_at(&evd->queue, i);

		if (event->type == EVENT_REQUEST && object_live(&evd->base.ia->base))
			cr_reject(to_pointer(event->cookie), 0, NULL);
		else if (event->type == EVENT_CONNECTION)
			private_data_put(to_pointer(event->cookie));
		else if (event->type == EVENT_PEER)
			object_put(to_pointer(event->cookie));
	}
}
