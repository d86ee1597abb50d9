/* SPDX-License-Identifier: GPL-2.0 */
/* Event dispatchers, the completion queues that feed them, and CNOs. */
#ifndef DAPLT_EVD_H
#define DAPLT_EVD_H

#include <linux/rbtree.h>
#include <linux/sched.h>

#include "ia.h"
#include "ring.h"

struct daplt_cno;
struct daplt_queue;
struct daplt_srq;

/**
 * struct daplt_trigger - an EVD as its CNO sees it, under the CNO's lock
 * @link: in the CNO's list while the EVD may have events to report
 * @header: of the EVD's ring
 * @until: the ring's head once the last event that notified has been taken
 * @reported: the head when the CNO last returned this EVD
 * @fresh: an event has notified since then
 */
struct daplt_trigger {
	struct list_head link;
	const struct daplt_ring_header *header;
	u32 until;
	u32 reported;
	bool fresh;
};

/**
 * struct daplt_evd - an ordered stream of events
 * @obj: the object
 * @streams: &enum daplt_evd_streams
 * @lock: guards everything down to @cno; taken in any context, and by a CQ's
 *	handler, so no driver is called and no mutex dropped under it
 * @ring: what the process maps
 * @length: what the consumer asked for
 * @overflow: notices that wait for room in the ring
 * @waiting: how many those are
 * @room: how full the ring can get without regard to @overflow or @closed: all or 0
 * @settings: &enum daplt_evd_settings
 * @threshold: of the thread that is waiting, or 0
 * @verdict: what its wait is to return; -EAGAIN until that is known
 * @sleeper: that thread, while it sleeps. It clears this without the lock.
 * @closed: events are dropped
 * @shows_calm: the ring's header tells the process of @calm; changed under both locks
 * @cno: what to trigger
 * @trigger: see &struct daplt_trigger
 * @calm: no CQ has called its handler since the start of the last sweep, which arms
 *	and reaps them all. Set under @reap_lock, and cleared under @lock.
 * @reap_lock: guards the next five, and the completing side of every queue that they serve
 * @cqs: its completion queues
 * @lone_cq: the one of them, if it is the only one and notifies of every completion
 * @quiet: a queue that allows quiet posts has ever been attached
 * @trusts_calm: a wait that finds @calm may sleep without a look. A quiet event
 *	that was about to be delivered would not wake it, though it ought to count.
 * @urgent: how many endpoints are waiting for their requests to finish
 * @sweep: reaps when no consumer does
 * @config_lock: serialises mapping and resizing
 * @overflow_alarm: DAPLT_ALARM_EVD_OVERFLOW
 * @error_alarm: DAPLT_ALARM_EVD_ERROR
 */
struct daplt_evd {
	struct daplt_object obj;
	u32 streams;

	spinlock_t lock;	/* see above */
	struct daplt_ring ring;
	u32 length;
	struct list_head overflow;
	u32 waiting;
	u32 room;
	u32 settings;
	u32 threshold;
	int verdict;
	struct task_struct *sleeper;
	bool closed;
	bool shows_calm;
	struct daplt_cno *cno;
	struct daplt_trigger trigger;

	bool calm;

	struct mutex reap_lock;	/* see above */
	struct list_head cqs;
	struct daplt_cq *lone_cq;
	bool quiet;
	bool trusts_calm;
	u32 urgent;
	struct delayed_work sweep;

	struct mutex config_lock;	/* see above */
	struct daplt_notice overflow_alarm;
	struct daplt_notice error_alarm;
};

/**
 * struct daplt_cq - one of an EVD's completion queues, under its reap lock
 * @link: in the EVD's list
 * @evd: the EVD
 * @ib: the verbs object
 * @cgroup: what that is charged to
 * @size: its entries
 * @charged: how many of them count against the user
 * @reserved: how many of them are promised to queues
 * @users: how many queues those are
 * @permanent: it stays when it has no users
 * @solicited: it is armed only for solicited receives
 * @racy_arm: DAPLT_QUIRK_RACY_ARM
 * @armed: a completion will call the handler, which clears this without the lock
 * @reaped: a completion has been taken since it was armed; kept only for rxe's tasklet
 * @srq: the SRQ whose receives, alone, complete here; or NULL
 * @srq_link: in that SRQ's list
 * @qps: that SRQ's open QPs that complete here
 *
 * It has its cache lines to itself, since its neighbour could be another thread's.
 */
struct daplt_cq {
	struct list_head link;
	struct daplt_evd *evd;
	struct ib_cq *ib;
	struct rdma_cgroup *cgroup;
	u32 size;
	u32 charged;
	u32 reserved;
	u32 users;
	bool permanent;
	bool solicited;
	bool racy_arm;
	bool armed;
	bool reaped;
	struct daplt_srq *srq;
	struct list_head srq_link;
	struct rb_root qps;
} ____cacheline_aligned_in_smp;

/* evd.c */
struct daplt_evd *daplt_evd_use(struct daplt_ia *ia, u32 handle, u32 streams);
struct daplt_evd *daplt_evd_sink(struct daplt_ia *ia);
int daplt_evd_map(struct daplt_ia *ia, u32 handle, struct vm_area_struct *vma);

/* event.c */
void daplt_evd_refill(struct daplt_evd *evd);
void daplt_evd_drop_overflow(struct daplt_evd *evd);
void daplt_evd_deliver_locked(struct daplt_evd *evd, struct daplt_notice *notice, bool notify);
void daplt_evd_deliver(struct daplt_evd *evd, struct daplt_notice *notice, bool notify);
int daplt_evd_offer(struct daplt_evd *evd, const struct daplt_event *event);
void daplt_evd_notify(struct daplt_evd *evd);
void daplt_notice_cancel(struct daplt_notice *notice);
void daplt_alarm_init(struct daplt_notice *notice, struct daplt_object *obj,
		      enum daplt_alarm alarm);
void daplt_alarm(struct daplt_ia *ia, struct daplt_notice *notice);

static inline bool daplt_notice_pending(const struct daplt_notice *notice)
{
	/* Pairs with unlink_notice(): once this is false, the EVD is done with @notice. */
	return smp_load_acquire(&notice->evd);
}

/* Under the EVD's lock. */
static inline u32 daplt_evd_queued(const struct daplt_evd *evd)
{
	return daplt_ring_used(&evd->ring) + evd->waiting;
}

/* Under the EVD's lock, after a change to the ring's size, to what waits for it, or to closed. */
static inline void daplt_evd_measure_room(struct daplt_evd *evd)
{
	evd->room = evd->waiting || evd->closed ? 0 : evd->ring.entries;
}

/* Returns whether there was a sleeper. Under the EVD's lock, which keeps it from leaving. */
static __always_inline bool daplt_evd_wake(struct daplt_evd *evd)
{
	struct task_struct *sleeper = READ_ONCE(evd->sleeper);

	if (sleeper)
		wake_up_process(sleeper);
	return sleeper;
}

/* Ends the wait, if there is one. Under the EVD's lock. */
static inline void daplt_evd_end_wait(struct daplt_evd *evd, int verdict)
{
	evd->verdict = verdict;
	daplt_evd_wake(evd);
}

/* cq.c */
int daplt_cqs_init(struct daplt_evd *evd, u32 size);
void daplt_cqs_destroy(struct daplt_evd *evd);
struct daplt_cq *daplt_cq_attach(const struct daplt_queue *queue, bool solicited,
				 struct daplt_srq *srq);
void daplt_cq_detach(struct daplt_cq *cq, u32 entries);
int daplt_cq_resize(struct daplt_cq *cq, u32 entries);
void daplt_cqs_reap(struct daplt_evd *evd);
void daplt_cq_reap(struct daplt_cq *cq);
void daplt_cq_collect(struct daplt_cq *cq);
void daplt_cq_take(struct daplt_cq *cq, struct ib_wc *wcs, int count);
void daplt_cqs_rearm(struct daplt_evd *evd);
void daplt_cqs_sweep(struct daplt_evd *evd);
void daplt_cqs_sweep_work(struct work_struct *work);
void daplt_evd_reap(struct daplt_evd *evd);
void daplt_evd_sweep(struct daplt_evd *evd);

/* cno.c: all under the EVD's lock */
void daplt_cno_join(struct daplt_evd *evd, struct daplt_cno *cno);
void daplt_cno_trigger(struct daplt_evd *evd);
void daplt_cno_untrigger(struct daplt_evd *evd);
void daplt_cno_follow_ring(struct daplt_evd *evd);

/* Tells the waiter, or else the CNO, that @queued events are there. Under the EVD's lock. */
static __always_inline void daplt_evd_notify_locked(struct daplt_evd *evd, u32 queued)
{
	if (likely(evd->threshold)) {
		if (likely(queued >= evd->threshold && evd->verdict == -EAGAIN))
			daplt_evd_end_wait(evd, 0);
	} else if (unlikely(evd->cno)) {
		daplt_cno_trigger(evd);
	}
}

static inline ktime_t daplt_time_left(ktime_t deadline)
{
	return deadline == KTIME_MAX ? KTIME_MAX : max_t(s64, deadline - ktime_get(), 0);
}

/* What a restarted wait is to wait for. */
static inline u64 daplt_timeout_left(ktime_t deadline)
{
	return deadline == KTIME_MAX ? DAPLT_FOREVER : ktime_to_us(daplt_time_left(deadline));
}

#endif
