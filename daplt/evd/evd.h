/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DAPLT_EVD_EVD_H
#define DAPLT_EVD_EVD_H

#include <linux/hrtimer.h>

#include "core/action.h"
#include "core/object.h"
#include "evd/channel.h"
#include "evd/cno.h"
#include "evd/ring.h"

/**
 * struct daplt_evd - an event dispatcher
 * @obj: the object
 * @channel: watches its completion channel
 * @action: for the helper thread
 * @lock: guards the rest; any context
 * @ring: its events
 * @sequence: the true value of the ring's
 * @signals: likewise. The CNO reads this and the ring's tail without the lock.
 * @length: the most events that it may hold when a request arrives
 * @flags: &enum daplt_evd_flags
 * @freed: it has no handle, and wakes nobody
 * @waiter: the thread in DAPLT_EVD_WAIT, or NULL
 * @cno: used, or NULL
 * @cno_link: in the CNO's list of triggered EVDs, under the CNO's lock
 * @timer: checks that somebody attends to the events and signals
 * @timer_ms: its period, or 0 while it is not running
 * @last_head: the ring's head when the timer was started
 * @last_polls: likewise, what shows that the CQs are attended to
 * @overflow: for DAPLT_EVENT_OVERFLOW
 * @accepts: its endpoints that wait for an initiator to confirm, oldest first
 * @accept_count: how many it has ever had
 */
struct daplt_evd {
	struct daplt_object obj;
	struct daplt_channel channel;
	struct daplt_action action;

	spinlock_t lock;	/* see above */
	struct daplt_ring_writer ring;
	u32 sequence;
	u32 signals;
	u32 length;
	u32 flags;
	bool freed;
	struct task_struct *waiter;
	struct daplt_cno *cno;
	struct list_head cno_link;
	struct hrtimer timer;
	u32 timer_ms;
	u32 last_head;
	u32 last_polls;
	struct daplt_event_node overflow;
	struct list_head accepts;
	u64 accept_count;
};

int daplt_evd_map(struct daplt_ia *ia, u32 handle, struct vm_area_struct *vma);
int daplt_evd_create(struct daplt_ia *ia, void *arg);
int daplt_evd_modify(struct daplt_ia *ia, void *arg);

#endif
