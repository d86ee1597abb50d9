/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#ifndef DAPLT_DAT_EVD_H
#define DAPLT_DAT_EVD_H

#include "agent/ring.h"
#include "dat/ia.h"
#include "verbs/cq.h"

/**
 * struct evd - an event dispatcher; its lock guards all but the ring's head
 * @base: the object
 * @queue: the events for the consumer
 * @ring: the module's events
 * @cqs: or NULL, if it takes no completions
 * @plain: their current one, if the next event can only come from them or the ring, and
 *	no waiter or CNO is to hear of it. evd_show() forgets it, and taking an event sets it.
 * @has_waiter: a thread in dat_evd_wait() has started to sleep
 * @threshold: that thread's
 * @unwaitable: as the consumer set it
 * @wait_ended: it has been unwaitable during this wait
 * @disabled: it does not trigger its CNO
 * @reported: the CNO has named it, and no event has come or been taken since
 * @cno: used, or NULL
 * @flags: as the consumer gave them
 * @quiet_streams: the endpoints' queues that choose which completions notify; atomic
 * @last_data: that of the last connection event that was taken
 * @ring_lock: held to take the ring's events; comes before an endpoint's lock
 * @counters: for the extension; without the next two
 * @plain_dequeues: those that took a plain completion
 * @empty_dequeues: those that polled the CQs for one, and found nothing
 */
struct evd {
	struct object base;
	struct event_queue queue;
	struct daplt_ring *ring;
	struct cq_set *cqs;
	struct cq *plain;
	bool has_waiter;
	uint32_t threshold;
	bool unwaitable;
	bool wait_ended;
	bool disabled;
	bool reported;
	struct cno *cno;
	DAT_EVD_FLAGS flags;
	unsigned int quiet_streams;
	struct private_data *last_data;
	struct mutex ring_lock;	/* the ring's head */
	uint64_t counters[DCNT_EVD_ALL_COUNTERS] __aligned(8);
	uint64_t plain_dequeues;
	uint64_t empty_dequeues;
};

extern struct kind evd_kind;

DAT_RETURN evd_create_async(struct ia *ia, DAT_COUNT length);
DAT_RETURN evd_use_sink(struct ia *ia, struct evd **sink);
void evd_show_state(struct evd *evd);

/* Under the lock, after any change to the queue or the CQs: shows the module what it holds. */
static inline void evd_show(struct evd *evd)
{
	evd->plain = NULL;
	WRITE_ONCE(evd->ring->queued, evd->queue.count);
	if (unlikely(evd->cno))
		evd_show_state(evd);
}

extern typeof(dat_evd_create) evd_create;
extern typeof(dat_evd_query) evd_query;
extern typeof(dat_evd_modify_cno) evd_modify_cno;
extern typeof(dat_evd_enable) evd_enable;
extern typeof(dat_evd_disable) evd_disable;
extern typeof(dat_evd_set_unwaitable) evd_set_unwaitable;
extern typeof(dat_evd_clear_unwaitable) evd_clear_unwaitable;
extern typeof(dat_evd_resize) evd_resize;
extern typeof(dat_evd_post_se) evd_post_se;
extern typeof(dat_evd_free) evd_free;

#endif
