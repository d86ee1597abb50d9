// SPDX-License-Identifier: GPL-2.0
/*
 * Posting events and completion signals on an EVD, and seeing that somebody takes them.
 *
 * A thread that waits or polls does so at no cost. The timer wakes the helper
 * thread only if none has, and runs only while something is left to take. So a
 * failed completion, which is all that rxe says about a broken QP, is found even
 * if the consumer never looks, and an idle process is never woken.
 */
#include "evd/event.h"

#define MIN_TIMER_MS	2U
#define MAX_TIMER_MS	32U

/* Ends the wait on the EVD, or else triggers its CNO. */
void daplt_evd_wake(struct daplt_evd *evd)
{
	lockdep_assert_held(&evd->lock);
	/* Whoever sees the new value sees the reason for it. */
	smp_store_release(&evd->ring.shared->sequence, ++evd->sequence);
	if (evd->waiter)
		wake_up_process(evd->waiter);
	else
		daplt_cno_trigger(evd);
}

/* Polling is enough, unless a CNO needs the CQs to be armed again. */
static u32 evd_cq_progress(const struct daplt_evd *evd)
{
	const struct daplt_ring *shared = evd->ring.shared;

	return evd->cno ? READ_ONCE(shared->signals_seen) : READ_ONCE(shared->polls);
}

static void evd_start_timer(struct daplt_evd *evd, u32 ms)
{
	lockdep_assert_held(&evd->lock);
	if (evd->freed)
		return;
	evd->timer_ms = ms;
	evd->last_head = READ_ONCE(evd->ring.shared->head);
	evd->last_polls = evd_cq_progress(evd);
	/* With slack, another timer's interrupt can serve this one too. */
	hrtimer_start_range_ns(&evd->timer, ms_to_ktime(ms) / 2, ms * NSEC_PER_MSEC / 2,
			       HRTIMER_MODE_REL);
}

enum hrtimer_restart daplt_evd_handle_timer(struct hrtimer *timer)
{
	struct daplt_evd *evd = container_of(timer, struct daplt_evd, timer);
	const struct daplt_ring *shared = evd->ring.shared;
	bool events, signals, polled;
	unsigned long flags;
	u32 ms;

	spin_lock_irqsave(&evd->lock, flags);
	events = daplt_ring_count(&evd->ring);
	signals = evd->signals != READ_ONCE(shared->signals_seen);
	polled = evd_cq_progress(evd) != evd->last_polls;
	ms = events || evd->cno ? 0 : 2 * evd->timer_ms;
	evd->timer_ms = 0;
	if ((events && READ_ONCE(shared->head) == evd->last_head) || (signals && !polled))
		daplt_action_add(&evd->action);
	else if (events || polled)
		evd_start_timer(evd, clamp(ms, MIN_TIMER_MS, MAX_TIMER_MS));
	spin_unlock_irqrestore(&evd->lock, flags);
	return HRTIMER_NORESTART;
}

/* Any context, under the lock of the channel's wait queue. */
void daplt_evd_handle_signal(struct daplt_channel *channel)
{
	struct daplt_evd *evd = container_of(channel, struct daplt_evd, channel);
	unsigned long flags;

	spin_lock_irqsave(&evd->lock, flags);
	WRITE_ONCE(evd->signals, evd->signals + 1);
	WRITE_ONCE(evd->ring.shared->signals, evd->signals);
	daplt_evd_wake(evd);
	/* A waiter may take its completion and leave the CQ unarmed. */
	if (!evd->timer_ms)
		evd_start_timer(evd, MIN_TIMER_MS);
	spin_unlock_irqrestore(&evd->lock, flags);
}

static void evd_post(struct daplt_evd *evd, struct daplt_event_node *node, bool urgent)
{
	spin_lock_irq(&evd->lock);
	daplt_ring_post(&evd->ring, node);
	daplt_evd_wake(evd);
	if (!evd->waiter && !evd->freed) {
		if (urgent)
			daplt_action_add(&evd->action);
		else if (evd->timer_ms != MIN_TIMER_MS)
			evd_start_timer(evd, MIN_TIMER_MS);
	}
	spin_unlock_irq(&evd->lock);
}

/* This and the rest are for process context. The node's owner cancels it before it goes. */
void daplt_evd_post(struct daplt_evd *evd, struct daplt_event_node *node)
{
	evd_post(evd, node, false);
}

/* For an event that holds up another EVD: the helper thread is woken at once. */
void daplt_evd_post_urgent(struct daplt_evd *evd, struct daplt_event_node *node)
{
	evd_post(evd, node, true);
}

void daplt_evd_cancel(struct daplt_evd *evd, struct daplt_event_node *node)
{
	spin_lock_irq(&evd->lock);
	daplt_ring_cancel(&evd->ring, node);
	spin_unlock_irq(&evd->lock);
}

/* Whether @node is still waiting for room in the ring. */
bool daplt_evd_holds(struct daplt_evd *evd, const struct daplt_event_node *node)
{
	bool waiting;

	spin_lock_irq(&evd->lock);
	waiting = !list_empty(&node->link);
	spin_unlock_irq(&evd->lock);
	return waiting;
}

bool daplt_evd_taken(struct daplt_evd *evd, const struct daplt_event_node *node)
{
	bool taken;

	spin_lock_irq(&evd->lock);
	taken = daplt_ring_taken(&evd->ring, node);
	spin_unlock_irq(&evd->lock);
	return taken;
}

/* The events that the consumer has yet to take, here and in the process. */
u64 daplt_evd_queued(struct daplt_evd *evd)
{
	u64 count;

	spin_lock_irq(&evd->lock);
	count = daplt_ring_count(&evd->ring);
	spin_unlock_irq(&evd->lock);
	return count + READ_ONCE(evd->ring.shared->queued);
}
