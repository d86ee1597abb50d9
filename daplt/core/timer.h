/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DAPLT_CORE_TIMER_H
#define DAPLT_CORE_TIMER_H

#include <linux/ktime.h>
#include <linux/workqueue.h>

#include "core/object.h"

/* Runs the timers, which never wait on the network. */
extern struct workqueue_struct *daplt_timer_wq;

/* A deadline for an object, guarded by that object's lock. Its work owns a reference. */
struct daplt_timer {
	struct delayed_work work;
	ktime_t deadline;
};

/* KTIME_MAX stands for never. */
static inline ktime_t daplt_deadline(u64 timeout_us)
{
	if (timeout_us > KTIME_MAX / NSEC_PER_USEC / 2)
		return KTIME_MAX;
	return ktime_add_us(ktime_get(), timeout_us);
}

static inline u64 daplt_timeout_left(ktime_t deadline)
{
	if (deadline == KTIME_MAX)
		return DAPLT_FOREVER;
	return DIV_ROUND_UP_ULL(max_t(s64, ktime_sub(deadline, ktime_get()), 0), NSEC_PER_USEC);
}

void daplt_timer_init(struct daplt_timer *timer, work_func_t work);
void daplt_timer_start(struct daplt_object *obj, struct daplt_timer *timer, u64 timeout_us);
void daplt_timer_stop(struct daplt_object *obj, struct daplt_timer *timer);
bool daplt_timer_expired(struct daplt_object *obj, struct daplt_timer *timer);

#endif
