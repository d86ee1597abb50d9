// SPDX-License-Identifier: GPL-2.0
/*
 * Waiting on an EVD. The waiter reaps in its own context, so a completion costs
 * one wake-up and no worker.
 */
#include <linux/sched/signal.h>

#include "commands.h"
#include "reap.h"

/* A wait's command, and what its time-out comes to. That is 0 until it is needed. */
struct wait {
	struct daplt_evd_wait cmd;
	ktime_t deadline;
};

static ktime_t *deadline_of(struct wait *wait)
{
	if (!wait->deadline)
		wait->deadline = daplt_deadline(wait->cmd.timeout_us);
	return &wait->deadline;
}

static noinline void sleep_with_timeout(struct wait *wait)
{
	if (wait->cmd.timeout_us)
		schedule_hrtimeout_range(deadline_of(wait), current->timer_slack_ns,
					 HRTIMER_MODE_ABS);
	__set_current_state(TASK_RUNNING);
}

/* Drops the EVD's lock, and sleeps until a verdict, a completion, a signal or the deadline. */
static __always_inline void sleep_and_unlock(struct daplt_evd *evd, struct wait *wait)
{
	evd->sleeper = current;
	__set_current_state(TASK_INTERRUPTIBLE);
	spin_unlock_irq(&evd->lock);
	if (likely(wait->cmd.timeout_us == DAPLT_FOREVER))
		schedule();
	else
		sleep_with_timeout(wait);
	WRITE_ONCE(evd->sleeper, NULL);
}

/* Returns with the EVD's lock held. */
static __always_inline void look(struct daplt_evd *evd)
{
	mutex_lock(&evd->reap_lock);
	daplt_sweep(evd);
	mutex_unlock(&evd->reap_lock);
	spin_lock_irq(&evd->lock);
}

static int finish_wait_and_unlock(struct daplt_evd *evd, int verdict)
	__releases(&evd->lock)
{
	evd->threshold = 0;
	spin_unlock_irq(&evd->lock);
	return verdict;
}

/* Returns -EAGAIN to go on. Of signals, only one that has a handler ends the wait. */
static int judge(struct daplt_evd *evd, struct wait *wait)
{
	if (evd->verdict != -EAGAIN)
		return evd->verdict;
	if (!wait->cmd.timeout_us || !daplt_time_left(*deadline_of(wait)))
		return -ETIMEDOUT;
	return signal_pending(current) ? -ERESTARTNOHAND : -EAGAIN;
}

/* For a wait whose first look did not satisfy it. Takes the EVD's lock from the caller. */
static noinline int keep_waiting(struct daplt_evd *evd, struct wait *wait, bool slept,
				 struct daplt_evd_wait __user *user)
	__releases(&evd->lock)
{
	int ret;

	/* Events that are there before the first sleep count, quiet or not. */
	if (!slept)
		daplt_evd_notify_locked(evd, daplt_evd_queued(evd));
	while ((ret = judge(evd, wait)) == -EAGAIN) {
		if (READ_ONCE(evd->calm))
			sleep_and_unlock(evd, wait);
		else
			spin_unlock_irq(&evd->lock);
		look(evd);
	}
	finish_wait_and_unlock(evd, ret);

	if (ret == -ECANCELED)
		daplt_put(&evd->obj);
	/* An interrupted wait stores the time that it has left, for its restart. */
	if (ret == -ERESTARTNOHAND &&
	    put_user(daplt_timeout_left(wait->deadline), &user->timeout_us))
		return -EFAULT;
	return ret;
}

/* The caller holds RCU, which this drops. Once it is the waiter, evd_detach() keeps the EVD. */
static __always_inline int wait_for_events(struct daplt_evd *evd, struct wait *wait,
					   struct daplt_evd_wait __user *user)
{
	u32 threshold;
	bool slept;
	int ret;

	spin_lock_irq(&evd->lock);
	threshold = wait->cmd.threshold;
	if (unlikely(threshold > evd->length || evd->threshold ||
		     evd->settings & DAPLT_EVD_UNWAITABLE)) {
		ret = threshold > evd->length ? -EINVAL : evd->closed ? -ECANCELED : -EBADFD;
		spin_unlock_irq(&evd->lock);
		rcu_read_unlock();
		return ret;
	}
	evd->threshold = threshold;
	evd->verdict = -EAGAIN;
	wait->deadline = 0;
	rcu_read_unlock();

	slept = READ_ONCE(evd->calm) && READ_ONCE(evd->trusts_calm) &&
		daplt_ring_claimed(&evd->ring) + evd->waiting < evd->threshold;
	if (likely(slept)) {
		sleep_and_unlock(evd, wait);
	} else {
		daplt_evd_refill(evd);
		spin_unlock_irq(&evd->lock);
	}
	look(evd);
	if (unlikely(evd->verdict))
		return keep_waiting(evd, wait, slept, user);
	return finish_wait_and_unlock(evd, 0);
}

/* The caller holds RCU, which this drops. */
static __always_inline int fill_ring(struct daplt_evd *evd)
{
	bool alive = refcount_inc_not_zero(&evd->obj.refs);

	rcu_read_unlock();
	if (unlikely(!alive))
		return -ENOENT;
	/* Where a notification is an interrupt, a process that polls is better off without. */
	if (READ_ONCE(evd->shows_calm)) {
		mutex_lock(&evd->reap_lock);
		daplt_sweep(evd);
		mutex_unlock(&evd->reap_lock);
		daplt_make_room(evd);
	} else {
		daplt_evd_reap(evd);
	}
	daplt_put(&evd->obj);
	return 0;
}

long daplt_evd_wait(struct daplt_ia *ia, struct daplt_evd_wait __user *user)
{
	struct wait wait __uninitialized;
	struct daplt_evd *evd;
	int ret;

	if (unlikely(!daplt_read_usual(ia, &wait.cmd, sizeof(wait.cmd), user))) {
		ret = daplt_read_command(ia, DAPLT_EVD_WAIT, &wait.cmd, user);
		if (ret)
			return ret;
	}
	if (unlikely(wait.cmd.reserved))
		return -EINVAL;

	rcu_read_lock();
	evd = container_of(daplt_table_peek(&ia->table, wait.cmd.evd), struct daplt_evd, obj);
	if (unlikely(evd->obj.type != DAPLT_TYPE_EVD)) {
		rcu_read_unlock();
		return -ENOENT;
	}
	return wait.cmd.threshold ? wait_for_events(evd, &wait, user) : fill_ring(evd);
}
