/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#ifndef DAPLT_VERBS_CQ_H
#define DAPLT_VERBS_CQ_H

#include "verbs/context.h"

#define POLL_BATCH	16

struct srq;

/**
 * struct cq - a completion queue; under the lock of its set
 * @ibv: the verbs object
 * @next: the oldest completion in @batch that has yet to be acted on
 * @left: how many of those there are
 * @set: the EVD's
 * @sibling: the next in that set, and after the last the first
 * @srq: the shared queue whose receives it has, and no others; or NULL
 * @qps: a tsearch() tree of that queue's QPs, by number
 * @size: its entries
 * @reserved: those that work queues have taken
 * @users: the work queues
 * @events: the channel's events that have not been acknowledged
 * @solicited: it signals only solicited and failed receives
 * @polled: a completion has been taken since it was armed
 * @link: in its set
 * @srq_link: in the list of @srq, under that one's lock
 * @batch: what the last poll took from the device. Until it is acted on, it counts as there.
 */
struct cq {
	struct ibv_cq *ibv;
	const struct ibv_wc *next;
	int left;
	struct cq_set *set;
	struct cq *sibling;
	struct srq *srq;
	void *qps;
	uint32_t size;
	uint32_t reserved;
	uint32_t users;
	unsigned int events;
	bool solicited;
	bool polled;

	LIST_ENTRY(cq) link;
	LIST_ENTRY(cq) srq_link;
	struct ibv_wc batch[POLL_BATCH];
};

/**
 * struct cq_set - the CQs of an EVD
 * @owner: the EVD. Its lock guards the rest, even once it is gone.
 * @events: where completions go; NULL once the EVD has been freed
 * @current: the only one that may have some of its batch left; NULL while there is no CQ
 * @cqs: the CQs
 * @context: referenced
 * @channel: theirs
 * @link: in the list of @context, while it has @channel
 * @refs: by the EVD, and by each work queue and queued bind
 * @solicited: such a CQ has signalled, and has yet to be polled
 */
struct cq_set {
	struct object *owner;
	struct event_queue *events;
	struct cq *current;

	LIST_HEAD(, cq) cqs;
	struct context *context;
	struct ibv_comp_channel *channel;

	LIST_ENTRY(cq_set) link;
	struct refs refs;
	bool solicited;
};

int cq_set_create(struct context *context, struct object *owner, struct event_queue *events,
		  struct cq_set **result);
void cq_set_stop(struct cq_set *set);
void cq_set_put(struct cq_set *set);
void cq_set_arm(struct cq_set *set, uint32_t signals);

int cq_attach(struct cq_set *set, uint32_t entries, bool solicited, struct srq *srq,
	      struct cq **result);
void cq_detach(struct cq *cq, uint32_t entries);
int cq_resize(struct cq *cq, uint32_t entries);

static inline void cq_set_lock(struct cq_set *set)
{
	mutex_lock(&set->owner->lock);
}

/* Events that no CQ will signal must @wake whoever waits for them. */
static inline void cq_set_unlock(struct cq_set *set, bool wake)
{
	if (set->events)
		set->events->changed(set->events, wake);
	mutex_unlock(&set->owner->lock);
}

#endif
