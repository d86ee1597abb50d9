// SPDX-License-Identifier: GPL-2.0
/* Time-outs whose handlers may sleep. The caller has the object's lock, and a reference. */
#include "core/timer.h"

struct workqueue_struct *daplt_timer_wq;

void daplt_timer_init(struct daplt_timer *timer, work_func_t work)
{
	INIT_DELAYED_WORK(&timer->work, work);
	timer->deadline = KTIME_MAX;
}

/* The timer wheel is up to an eighth late, so aim short and then aim again. */
static void timer_schedule(struct daplt_object *obj, struct daplt_timer *timer, u64 left_us)
{
	left_us = min_t(u64, left_us, INT_MAX);
	daplt_get(obj);
	if (mod_delayed_work(daplt_timer_wq, &timer->work,
			     usecs_to_jiffies(left_us - (left_us >> 3))))
		refcount_dec(&obj->refs);
}

void daplt_timer_start(struct daplt_object *obj, struct daplt_timer *timer, u64 timeout_us)
{
	timer->deadline = daplt_deadline(timeout_us);
	if (timer->deadline == KTIME_MAX)
		daplt_timer_stop(obj, timer);
	else
		timer_schedule(obj, timer, timeout_us);
}

void daplt_timer_stop(struct daplt_object *obj, struct daplt_timer *timer)
{
	timer->deadline = KTIME_MAX;
	if (delayed_work_pending(&timer->work) && cancel_delayed_work(&timer->work))
		refcount_dec(&obj->refs);
}

/* For the timer's work, which may be early or stale. */
bool daplt_timer_expired(struct daplt_object *obj, struct daplt_timer *timer)
{
	u64 left_us = daplt_timeout_left(timer->deadline);

	if (!left_us)
		timer->deadline = KTIME_MAX;
	else if (left_us != DAPLT_FOREVER)
		timer_schedule(obj, timer, left_us);
	return !left_us;
}
