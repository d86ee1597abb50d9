// SPDX-License-Identifier: GPL-2.0
/* Sleeping on an EVD, for its events, its completion channel and its own process at once. */
#include <linux/sched/signal.h>

#include "core/timer.h"
#include "evd/event.h"
#include "evd/wait.h"

/* Of signals, only one that has a handler ends the wait. A restart gets the time that is left. */
static int evd_sleep(struct daplt_evd *evd, struct daplt_evd_wait *cmd)
	__must_hold(&evd->lock)
{
	ktime_t deadline = daplt_deadline(cmd->timeout_us);
	ktime_t *expires = deadline == KTIME_MAX ? NULL : &deadline;
	bool timed_out = false;
	int ret = 0;

	evd->waiter = current;
	while (evd->sequence == cmd->sequence && !ret) {
		if (evd->freed) {
			ret = -ECANCELED;
		} else if (timed_out) {
			ret = -ETIMEDOUT;
		} else if (signal_pending(current)) {
			ret = -ERESTARTNOHAND;
		} else {
			set_current_state(TASK_INTERRUPTIBLE);
			spin_unlock_irq(&evd->lock);
			timed_out = !schedule_hrtimeout_range(expires, current->timer_slack_ns,
							      HRTIMER_MODE_ABS);
			spin_lock_irq(&evd->lock);
		}
	}
	evd->waiter = NULL;
	cmd->timeout_us = daplt_timeout_left(deadline);
	return ret;
}

int daplt_evd_wait(struct daplt_ia *ia, void *arg)
{
	struct daplt_evd_wait *cmd = arg;
	struct daplt_evd *evd = daplt_lookup(ia, cmd->evd, DAPLT_TYPE_EVD);
	int ret = 0;

	if (!evd)
		return -ENOENT;
	spin_lock_irq(&evd->lock);
	if (daplt_ring_refill(&evd->ring))
		daplt_evd_wake(evd);
	if (evd->sequence == cmd->sequence) {
		if (!cmd->timeout_us)
			ret = -ETIMEDOUT;
		else
			ret = evd->waiter ? -EBUSY : evd_sleep(evd, cmd);
	}
	spin_unlock_irq(&evd->lock);
	daplt_put(&evd->obj);
	return ret;
}

int daplt_evd_notify(struct daplt_ia *ia, void *arg)
{
	struct daplt_evd_notify *cmd = arg;
	struct daplt_evd *evd;

	if (cmd->reserved)
		return -EINVAL;
	evd = daplt_lookup(ia, cmd->evd, DAPLT_TYPE_EVD);
	if (!evd)
		return -ENOENT;
	spin_lock_irq(&evd->lock);
	daplt_evd_wake(evd);
	spin_unlock_irq(&evd->lock);
	daplt_put(&evd->obj);
	return 0;
}
