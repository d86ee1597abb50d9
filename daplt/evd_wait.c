// SPDX-License-Identifier: GPL-2.0
/*
 * Waiting on an EVD. The waiter reaps in its own context, so a completion costs
 * one wake-up and no worker.
 */
#include "commands.h"
#include "evd.h"

static int begin_wait(struct daplt_evd *evd, u32 threshold)
{
	int ret = 0;

	spin_lock_irq(&evd->lock);
	if (threshold > evd->length) {
		ret = -EINVAL;
	} else if (evd->threshold || evd->settings & DAPLT_EVD_UNWAITABLE) {
		ret = -EBADFD;
	} else {
		evd->threshold = threshold;
		/* Events that are there before the first sleep count, quiet or not. */
		evd->notified = true;
		evd->evicted = false;
	}
	spin_unlock_irq(&evd->lock);
	return ret;
}

/* Returns -EAGAIN to go on waiting; any other result has ended the wait. */
static int judge(struct daplt_evd *evd, int otherwise)
{
	int ret = otherwise;

	spin_lock_irq(&evd->lock);
	if (unlikely(evd->closed))
		ret = -ECANCELED;
	else if (unlikely(evd->evicted))
		ret = -EBADFD;
	else if (evd->notified && daplt_evd_queued(evd) >= evd->threshold)
		ret = 0;
	evd->notified = false;
	if (ret != -EAGAIN)
		evd->threshold = 0;
	spin_unlock_irq(&evd->lock);
	return ret;
}

static int wait_for_events(struct daplt_evd *evd, struct daplt_evd_wait *cmd)
{
	int otherwise = cmd->timeout_us ? -EAGAIN : -ETIMEDOUT;
	ktime_t deadline = 0;
	bool missed;
	int ret;

	for (;;) {
		/* Pairs with daplt_evd_poke(): what this round does not see pokes again. */
		smp_store_mb(evd->poked, false);
		mutex_lock(&evd->reap_lock);
		daplt_cqs_reap(evd);
		ret = judge(evd, otherwise);
		missed = ret == -EAGAIN && daplt_cqs_arm(evd);
		mutex_unlock(&evd->reap_lock);
		if (ret != -EAGAIN)
			break;

		if (!deadline)
			deadline = daplt_deadline(cmd->timeout_us);
		if (missed)
			continue;
		otherwise = daplt_sleep(evd->wait, READ_ONCE(evd->poked), deadline) ?: -EAGAIN;
	}
	if (ret == -ERESTARTNOHAND)
		cmd->timeout_us = daplt_timeout_left(deadline);
	return ret;
}

int daplt_evd_wait(struct daplt_ia *ia, void *arg)
{
	struct daplt_evd_wait *cmd = arg;
	struct daplt_evd *evd;
	int ret = 0;

	if (cmd->reserved)
		return -EINVAL;
	evd = daplt_lookup(ia, cmd->evd, DAPLT_TYPE_EVD);
	if (!evd)
		return -ENOENT;
	if (cmd->threshold)
		ret = begin_wait(evd, cmd->threshold) ?: wait_for_events(evd, cmd);
	else
		daplt_evd_reap(evd);
	daplt_put(&evd->obj);
	return ret;
}
