// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * An EVD's completion queues.
 *
 * A work queue reserves its whole depth in a CQ when it is created, and the EVD
 * gains a larger CQ when none has room. So no CQ can overrun, whatever the EVD's
 * length. That is only a hint for the first, which then often stays the only one.
 *
 * A CQ is armed, or has an event in the channel. The module counts those, so the
 * channel is read only by a thread that is about to sleep.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "verbs/complete.h"
#include "verbs/rxe.h"
#include "verbs/siw.h"
#include "verbs/srq.h"

/* Drivers round one more than this up to a power of two. */
#define MIN_SIZE	255U
#define MAX_HINT	32767U
#define GROWTH		4

/* Under the fork lock. */
int cq_set_create(struct context *context, struct object *owner, struct event_queue *events,
		  struct cq_set **result)
{
	struct cq_set *set = calloc_lines(sizeof(*set));
	int error;

	if (!set)
		return ENOMEM;
	set->channel = ibv_create_comp_channel(context->ibv);
	if (!set->channel) {
		error = verbs_error(context, "ibv_create_comp_channel", errno);
		free(set);
		return error;
	}
	fcntl(set->channel->fd, F_SETFL, O_NONBLOCK);
	LIST_INSERT_HEAD(&context->channels, set, link);
	set->owner = owner;
	set->events = events;
	refs_get(&context->refs);
	set->context = context;
	refs_get(&set->refs);
	*result = set;
	return 0;
}

static void cq_arm(struct cq *cq)
{
	cq->polled = false;
	verbs_error(cq->set->context, "ibv_req_notify_cq",
		    ibv_req_notify_cq(cq->ibv, cq->solicited));
}

/* Under the set's lock. Arms the CQs of up to @signals events, which the caller then polls. */
void cq_set_arm(struct cq_set *set, uint32_t signals)
{
	struct ibv_cq *ibv;
	void *pointer;

	uncancellable();
	/* Destroying a CQ takes its events back, so there may be fewer. */
	while (signals-- && set->channel && !ibv_get_cq_event(set->channel, &ibv, &pointer)) {
		struct cq *cq = pointer;

		cq->events++;
		set->solicited |= cq->solicited;
		cq_arm(cq);
	}
}

static void cq_stop(struct cq *cq)
{
	if (!cq->ibv)
		return;
	rxe_before_destroy_cq(cq);
	ibv_ack_cq_events(cq->ibv, cq->events);
	verbs_destroyed(cq->set->context, "ibv_destroy_cq", ibv_destroy_cq(cq->ibv));
	cq->ibv = NULL;
}

static void cq_set_relink(struct cq_set *set)
{
	struct cq *cq;

	LIST_FOREACH(cq, &set->cqs, link)
		cq->sibling = LIST_NEXT(cq, link) ?: LIST_FIRST(&set->cqs);
	set->current = set->current ?: LIST_FIRST(&set->cqs);
}

static void cq_free(struct cq *cq)
{
	cq_stop(cq);
	LIST_REMOVE(cq, link);
	if (cq->set->current == cq)
		cq->set->current = NULL;
	cq_set_relink(cq->set);
	if (cq->srq)
		LIST_REMOVE(cq, srq_link);
	free(cq);
}

/* Its QPs have been destroyed. */
void cq_set_stop(struct cq_set *set)
{
	struct cq *cq;

	guard(&set->owner->lock);
	LIST_FOREACH(cq, &set->cqs, link)
		cq_stop(cq);
	guard(&fork_lock);
	if (!set->channel)
		return;
	LIST_REMOVE(set, link);
	/* libibverbs still counts a CQ that went with its device, and would keep the descriptor. */
	if (ibv_destroy_comp_channel(set->channel))
		close(set->channel->fd);
	set->channel = NULL;
}

/* Without the set's lock. @set may be NULL. */
void cq_set_put(struct cq_set *set)
{
	if (!set || !refs_put(&set->refs))
		return;
	cq_set_stop(set);
	while (!LIST_EMPTY(&set->cqs))
		cq_free(LIST_FIRST(&set->cqs));
	context_put(set->context);
	free(set);
}

static int cq_create(struct cq_set *set, uint32_t size, bool solicited, struct srq *srq,
		     struct cq **result)
{
	static unsigned int next_vector;
	struct ibv_context *ibv = set->context->ibv;
	unsigned int vector = __atomic_fetch_add(&next_vector, 1, __ATOMIC_RELAXED);
	struct cq *cq = calloc_lines(sizeof(*cq));
	int error;

	if (!cq)
		return ENOMEM;
	vector %= MAX(ibv->num_comp_vectors, 1);
	siw_begin_create(set->context);
	do {
		cq->ibv = ibv_create_cq(ibv, size, cq, set->channel, vector);
	} while (!cq->ibv && siw_reserve_offset(set->context));
	siw_end_create(set->context);
	if (!cq->ibv) {
		error = verbs_error(set->context, "ibv_create_cq", errno);
		free(cq);
		return error;
	}
	cq->set = set;
	cq->srq = srq;
	cq->size = size;
	cq->solicited = solicited;
	cq_arm(cq);
	LIST_INSERT_HEAD(&set->cqs, cq, link);
	cq_set_relink(set);
	if (srq)
		LIST_INSERT_HEAD(&srq->cqs, cq, srq_link);
	*result = cq;
	return 0;
}

static int cq_find_room(struct cq_set *set, uint32_t entries, bool solicited, struct srq *srq,
			struct cq **result)
{
	uint32_t size = MIN_SIZE, most = set->context->limits.attr.max_cqe;
	struct cq *cq;

	LIST_FOREACH(cq, &set->cqs, link) {
		if (cq->solicited != solicited || cq->srq != srq)
			continue;
		if (cq->size - cq->reserved >= entries) {
			*result = cq;
			return 0;
		}
		size = MAX(size, (cq->size + 1) * GROWTH - 1);
	}
	while (size < MAX(entries, MIN(set->events->length - 1, MAX_HINT)))
		size = 2 * size + 1;
	return cq_create(set, srq ? srq->capacity : MIN(size, most), solicited, srq, result);
}

static int cq_reserve(struct cq_set *set, uint32_t entries, bool solicited, struct srq *srq,
		      struct cq **result)
{
	struct event_queue *events = set->events;
	struct cq *cq = NULL;
	int error;

	error = cq_find_room(set, entries, solicited, srq, &cq);
	if (error)
		return error;
	error = queue_resize(events, events->length,
			     events->depth + (srq && !cq->users ? cq->size : entries));
	if (error) {
		if (!cq->users)
			cq_free(cq);
		return error;
	}
	cq->reserved += entries;
	cq->users++;
	refs_get(&set->refs);
	*result = cq;
	return 0;
}

/*
 * Finds a CQ with room for @entries, and makes room for them in the EVD's queue.
 * The receives of an @srq have a CQ of their own, as deep as the SRQ, that all its
 * QPs on this EVD share: @entries is then 0, and the caller holds the SRQ's lock.
 */
int cq_attach(struct cq_set *set, uint32_t entries, bool solicited, struct srq *srq,
	      struct cq **result)
{
	int error;

	cq_set_lock(set);
	error = cq_reserve(set, entries, solicited, srq, result);
	cq_set_unlock(set, false);
	return error;
}

/* For a QP that has been destroyed. On return no completion points to its slots. */
void cq_detach(struct cq *cq, uint32_t entries)
{
	struct cq_set *set = cq->set;

	cq_set_lock(set);
	cq_poll(cq);
	cq->reserved -= entries;
	cq->users--;
	if (set->events)
		queue_resize(set->events, set->events->length,
			     set->events->depth - (cq->srq && !cq->users ? cq->size : entries));
	/* The EVD's only CQ stays for its next endpoint. */
	if (!cq->users && (cq->srq || LIST_FIRST(&set->cqs) != cq || LIST_NEXT(cq, link)))
		cq_free(cq);
	cq_set_unlock(set, false);
	cq_set_put(set);
}

/* For an SRQ's CQ, under that one's lock. */
int cq_resize(struct cq *cq, uint32_t entries)
{
	struct event_queue *events;
	uint32_t depth;
	int error;

	guard(&cq->set->owner->lock);
	events = cq->set->events;
	if (entries <= cq->size || !events)
		return 0;
	depth = events->depth;
	error = queue_resize(events, events->length, depth + entries - cq->size) ?:
		verbs_error(cq->set->context, "ibv_resize_cq", ibv_resize_cq(cq->ibv, entries));
	if (error)
		queue_resize(events, events->length, depth);
	else
		cq->size = entries;
	return error;
}
