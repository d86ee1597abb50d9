// SPDX-License-Identifier: GPL-2.0
/*
 * Putting events on an EVD. Whatever must not be lost brings its own room, a
 * notice, which waits on the EVD's overflow list while the ring is full.
 * Everything here works in any context.
 */
#include "evd.h"

static void set_waiting(struct daplt_evd *evd, u32 waiting)
{
	WRITE_ONCE(evd->waiting, waiting);
	WRITE_ONCE(evd->ring.header->waiting, waiting);
	daplt_evd_measure_room(evd);
}

static void unlink_notice(struct daplt_evd *evd, struct daplt_notice *notice)
{
	list_del(&notice->link);
	set_waiting(evd, evd->waiting - 1);
	/* The owner may reuse the notice as soon as it sees this. */
	smp_store_release(&notice->evd, NULL);
}

/* Moves waiting notices to the ring. Under the EVD's lock. */
void daplt_evd_refill(struct daplt_evd *evd)
{
	while (evd->waiting) {
		struct daplt_notice *notice =
			list_first_entry(&evd->overflow, struct daplt_notice, link);

		if (!daplt_ring_push(&evd->ring, &notice->event))
			break;
		unlink_notice(evd, notice);
	}
}

/* Under the EVD's lock. */
void daplt_evd_drop_overflow(struct daplt_evd *evd)
{
	struct daplt_notice *notice, *next;

	list_for_each_entry_safe(notice, next, &evd->overflow, link)
		unlink_notice(evd, notice);
}

static void notify_locked(struct daplt_evd *evd)
{
	daplt_evd_notify_locked(evd, daplt_evd_queued(evd));
}

/* Acts as if the last event had not been quiet. */
void daplt_evd_notify(struct daplt_evd *evd)
{
	unsigned long flags;

	spin_lock_irqsave(&evd->lock, flags);
	if (!evd->closed)
		notify_locked(evd);
	spin_unlock_irqrestore(&evd->lock, flags);
}

/* Cannot fail. Only an alarm can be pending already, and then once is enough. */
void daplt_evd_deliver_locked(struct daplt_evd *evd, struct daplt_notice *notice, bool notify)
{
	daplt_evd_refill(evd);
	if (evd->closed || READ_ONCE(notice->evd))
		return;

	if (evd->waiting || !daplt_ring_push(&evd->ring, &notice->event)) {
		WRITE_ONCE(notice->evd, evd);
		list_add_tail(&notice->link, &evd->overflow);
		set_waiting(evd, evd->waiting + 1);
	}
	if (notify)
		notify_locked(evd);
}

void daplt_evd_deliver(struct daplt_evd *evd, struct daplt_notice *notice, bool notify)
{
	unsigned long flags;

	spin_lock_irqsave(&evd->lock, flags);
	daplt_evd_deliver_locked(evd, notice, notify);
	spin_unlock_irqrestore(&evd->lock, flags);
}

/* Queues an event that can be refused, if the EVD holds fewer than its length. */
int daplt_evd_offer(struct daplt_evd *evd, const struct daplt_event *event)
{
	unsigned long flags;
	int ret = 0;

	spin_lock_irqsave(&evd->lock, flags);
	daplt_evd_refill(evd);
	if (evd->closed)
		ret = -ENOENT;
	else if (evd->waiting || daplt_evd_queued(evd) >= evd->length ||
		 !daplt_ring_push(&evd->ring, event))
		ret = -ENOBUFS;
	else
		notify_locked(evd);
	spin_unlock_irqrestore(&evd->lock, flags);
	return ret;
}

/* Takes back a notice whose memory is about to go. Nothing may be delivering it. */
void daplt_notice_cancel(struct daplt_notice *notice)
{
	struct daplt_evd *evd;
	unsigned long flags;

	if (!daplt_notice_pending(notice))
		return;
	/* An EVD drops its notices before its memory goes, after a grace period. */
	rcu_read_lock();
	/* As in daplt_notice_pending(). */
	evd = smp_load_acquire(&notice->evd);
	if (evd) {
		spin_lock_irqsave(&evd->lock, flags);
		if (notice->evd)
			unlink_notice(evd, notice);
		spin_unlock_irqrestore(&evd->lock, flags);
	}
	rcu_read_unlock();
}

void daplt_alarm_init(struct daplt_notice *notice, struct daplt_object *obj, enum daplt_alarm alarm)
{
	notice->event.type = DAPLT_EVENT_ASYNC;
	notice->event.status = alarm;
	if (obj) {
		notice->event.handle = obj->handle;
		notice->event.context = obj->context;
	}
}

void daplt_alarm(struct daplt_ia *ia, struct daplt_notice *notice)
{
	struct daplt_evd *evd;

	rcu_read_lock();
	evd = rcu_dereference(ia->alarms);
	if (evd)
		daplt_evd_deliver(evd, notice, true);
	rcu_read_unlock();
}
