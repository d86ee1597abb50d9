// SPDX-License-Identifier: GPL-2.0
/*
 * An EVD's completion queues.
 *
 * A queue reserves its whole depth in a CQ when it is created, and the EVD
 * gains a larger CQ when none has room. So no CQ can overrun, and none depends
 * on the EVD's length.
 *
 * At all times a CQ is armed, or a sweep is due from a worker or from a waiter
 * that has been woken. Thus a failed completion, which is all that rxe says about
 * a broken QP, is found even if the process never looks, while a process that
 * does look pays for one worker in SWEEP_MS at most.
 */
#include "reap.h"

#define SWEEP_MS	10
/* Drivers round one more than these up to a power of two. */
#define MIN_SIZE	255U
#define MAX_SIZE	65535U

/* Any context, and rxe calls it with the CQ's own lock held: it must not poll. */
static void handle_completion(struct ib_cq *ib, void *context)
{
	struct daplt_cq *cq = context;
	struct daplt_evd *evd = cq->evd;
	unsigned long flags;

	WRITE_ONCE(cq->armed, false);
	spin_lock_irqsave(&evd->lock, flags);
	/* Pairs with daplt_sweep(), for both calm and the sleeper. */
	smp_mb__after_spinlock();
	WRITE_ONCE(evd->calm, false);
	if (evd->shows_calm)
		WRITE_ONCE(evd->ring.header->calm, false);
	/* A thread that has slept always sweeps. */
	if (!daplt_evd_wake(evd)) {
		if (evd->cno || READ_ONCE(evd->urgent))
			mod_delayed_work(daplt_wq, &evd->sweep, 0);
		else if (!delayed_work_pending(&evd->sweep))
			queue_delayed_work(daplt_wq, &evd->sweep, msecs_to_jiffies(SWEEP_MS));
	}
	spin_unlock_irqrestore(&evd->lock, flags);
}

static void handle_error(struct ib_event *event, void *context)
{
	struct daplt_cq *cq = context;

	daplt_alarm(cq->evd->obj.ia, &cq->evd->error_alarm);
}

/*
 * Takes the first @count completions, which are in @wcs, and all that the CQ held
 * then; but does not chase a producer for ever. Under the reap lock, as is
 * everything down to daplt_cqs_sweep().
 */
void daplt_cq_take(struct daplt_cq *cq, struct ib_wc *wcs, int count)
{
	int left = cq->size;
	struct ib_wc *wc;

	do {
		for (wc = wcs; wc < wcs + count; wc++) {
			if (cq->srq)
				daplt_srq_complete(cq, wc);
			else if (unlikely(!daplt_complete_plain(cq->evd, cq, wc)))
				daplt_queue_complete(cq, wc);
		}
		left -= count;
	} while (count == DAPLT_POLL_BATCH && left > 0 &&
		 (count = ib_poll_cq(cq->ib, DAPLT_POLL_BATCH, wcs)) > 0);
}

void daplt_cq_reap(struct daplt_cq *cq)
{
	daplt_poll_cq(cq->evd, cq);
}

/* A completion does not say that it was solicited; only the handler's call does. */
static void reap_solicited(struct daplt_cq *cq)
{
	bool called = !READ_ONCE(cq->armed);

	if (called)
		daplt_arm_cq(cq, IB_CQ_SOLICITED);
	daplt_cq_reap(cq);
	if (called)
		daplt_evd_notify(cq->evd);
}

/* Moves completions towards the ring. */
void daplt_cqs_reap(struct daplt_evd *evd)
{
	struct daplt_cq *cq;

	daplt_make_room(evd);
	list_for_each_entry(cq, &evd->cqs, link) {
		if (cq->solicited)
			reap_solicited(cq);
		else
			daplt_cq_reap(cq);
	}
}

/* For daplt_sweep(). */
void daplt_cqs_rearm(struct daplt_evd *evd)
{
	struct daplt_cq *cq;

	list_for_each_entry(cq, &evd->cqs, link) {
		if (cq->solicited)
			reap_solicited(cq);
		else
			daplt_rearm_cq(evd, cq);
	}
}

/* As daplt_cqs_reap(), and leaves every CQ armed. */
void daplt_cqs_sweep(struct daplt_evd *evd)
{
	daplt_make_room(evd);
	daplt_sweep(evd);
}

/*
 * For a post, which does not wait for another thread that is reaping. Where that
 * costs next to nothing, the CQ is armed again, so that the next post need not look.
 */
void daplt_cq_collect(struct daplt_cq *cq)
{
	struct daplt_evd *evd = cq->evd;

	if (!mutex_trylock(&evd->reap_lock))
		return;
	if (evd->lone_cq && evd->shows_calm)
		daplt_sweep(evd);
	else
		daplt_poll_cq(evd, cq);
	mutex_unlock(&evd->reap_lock);
}

void daplt_evd_reap(struct daplt_evd *evd)
{
	mutex_lock(&evd->reap_lock);
	daplt_cqs_reap(evd);
	mutex_unlock(&evd->reap_lock);
}

void daplt_evd_sweep(struct daplt_evd *evd)
{
	mutex_lock(&evd->reap_lock);
	daplt_cqs_sweep(evd);
	mutex_unlock(&evd->reap_lock);
}

void daplt_cqs_sweep_work(struct work_struct *work)
{
	daplt_evd_sweep(container_of(to_delayed_work(work), struct daplt_evd, sweep));
}

/* The driver charges its memory to nobody. The limit on objects bounds the smallest CQs. */
static int charge(struct daplt_cq *cq, u32 size)
{
	return daplt_charge_entries(cq->evd->obj.ia, &cq->charged, size - min(size, MIN_SIZE));
}

static void free_cq(struct daplt_cq *cq)
{
	daplt_cgroup_uncharge(&cq->cgroup, cq->evd->obj.ia, RDMACG_RESOURCE_HCA_OBJECT);
	charge(cq, 0);
	kfree(cq);
}

/* After a change to the list or to quiet. Under the reap lock, once the EVD has a handle. */
static void review_cqs(struct daplt_evd *evd)
{
	struct daplt_cq *cq, *lone = NULL;
	bool solicited = false;

	list_for_each_entry(cq, &evd->cqs, link) {
		solicited |= cq->solicited;
		lone = cq;
	}
	evd->lone_cq = list_is_singular(&evd->cqs) && !solicited ? lone : NULL;
	WRITE_ONCE(evd->trusts_calm, evd->lone_cq && !evd->quiet);

	/* Such a CQ can have completions without calling the handler. */
	if (solicited && evd->shows_calm) {
		spin_lock_irq(&evd->lock);
		WRITE_ONCE(evd->shows_calm, false);
		WRITE_ONCE(evd->ring.header->calm, false);
		spin_unlock_irq(&evd->lock);
	}
}

static struct daplt_cq *create(struct daplt_evd *evd, u32 size, bool solicited)
{
	struct daplt_ia *ia = evd->obj.ia;
	struct ib_device *device = ia->device->ib;
	struct ib_cq_init_attr attr = {
		.cqe = min_t(u32, size, device->attrs.max_cqe),
		.comp_vector = raw_smp_processor_id() % max(device->num_comp_vectors, 1),
	};
	struct daplt_cq *cq;
	int ret;

	cq = kzalloc(sizeof(*cq), GFP_KERNEL_ACCOUNT);
	if (!cq)
		return ERR_PTR(-ENOMEM);
	cq->evd = evd;
	cq->size = attr.cqe;
	cq->solicited = solicited;
	cq->racy_arm = ia->quirks & DAPLT_QUIRK_RACY_ARM;
	ret = charge(cq, cq->size) ?:
	      daplt_cgroup_charge(&cq->cgroup, ia, RDMACG_RESOURCE_HCA_OBJECT);
	if (ret)
		goto err_free;

	cq->ib = ib_create_cq(device, handle_completion, handle_error, cq, &attr);
	if (IS_ERR(cq->ib)) {
		ret = daplt_verbs_error(PTR_ERR(cq->ib));
		goto err_free;
	}
	daplt_arm_cq(cq, solicited ? IB_CQ_SOLICITED : IB_CQ_NEXT_COMP);
	list_add_tail(&cq->link, &evd->cqs);
	review_cqs(evd);
	return cq;

err_free:
	free_cq(cq);
	return ERR_PTR(ret);
}

/*
 * The rxe of Linux 6.1 notifies from a tasklet that lives in the CQ, and frees
 * the CQ without killing it. A completion that was taken from an armed CQ shows
 * that it may still be due. Tasklets run as RCU readers.
 */
static void await_notification(struct daplt_cq *cq)
{
	int tries;

	if (cq->reaped)
		for (tries = 0; tries < 10 && READ_ONCE(cq->armed); tries++)
			synchronize_rcu();
	/* One that has started may not have returned. */
	synchronize_rcu_expedited();
}

/* @cq is off the list and has no QPs. */
static void destroy(struct daplt_cq *cq)
{
	if (cq->evd->obj.ia->quirks & DAPLT_QUIRK_LATE_NOTIFY)
		await_notification(cq);
	ib_destroy_cq(cq->ib);
	free_cq(cq);
}

static u32 round_size(u32 wanted)
{
	return roundup_pow_of_two(clamp(wanted, MIN_SIZE, MAX_SIZE) + 1) - 1;
}

/* Gives a new EVD its first CQ. */
int daplt_cqs_init(struct daplt_evd *evd, u32 size)
{
	struct daplt_cq *cq = create(evd, round_size(size), false);

	if (IS_ERR(cq))
		return PTR_ERR(cq);
	cq->permanent = true;
	return 0;
}

/* Only the first CQ can be left, since every QP holds the EVD. */
void daplt_cqs_destroy(struct daplt_evd *evd)
{
	struct daplt_cq *cq;

	mutex_lock(&evd->reap_lock);
	cq = list_first_entry_or_null(&evd->cqs, struct daplt_cq, link);
	INIT_LIST_HEAD(&evd->cqs);
	review_cqs(evd);
	mutex_unlock(&evd->reap_lock);
	if (cq)
		destroy(cq);
	cancel_delayed_work_sync(&evd->sweep);
}

static struct daplt_cq *find_room(struct daplt_evd *evd, u32 entries, bool solicited,
				  struct daplt_srq *srq)
{
	struct daplt_cq *cq;
	u32 largest = 0;

	list_for_each_entry(cq, &evd->cqs, link) {
		if (cq->solicited != solicited || cq->srq != srq)
			continue;
		if (cq->size - cq->reserved >= entries)
			return cq;
		largest = max(largest, cq->size);
	}
	if (!srq)
		return create(evd, max(entries, round_size(max(entries, 4 * largest))), solicited);

	cq = create(evd, srq->capacity, solicited);
	if (!IS_ERR(cq)) {
		cq->srq = srq;
		list_add(&cq->srq_link, &srq->cqs);
	}
	return cq;
}

/*
 * Finds a CQ with room for @queue. The receives of an @srq have a CQ of their own,
 * as deep as the SRQ, that all its QPs on this EVD share: the queue then has no
 * work requests, and the caller holds the SRQ's config lock.
 */
struct daplt_cq *daplt_cq_attach(const struct daplt_queue *queue, bool solicited,
				 struct daplt_srq *srq)
{
	struct daplt_evd *evd = queue->evd;
	struct daplt_cq *cq;

	mutex_lock(&evd->reap_lock);
	cq = find_room(evd, queue->work_requests, solicited, srq);
	if (!IS_ERR(cq)) {
		cq->reserved += queue->work_requests;
		cq->users++;
		evd->quiet |= !(queue->refused_flags & DAPLT_POST_QUIET);
		review_cqs(evd);
	}
	mutex_unlock(&evd->reap_lock);
	return cq;
}

/* For a QP that has been destroyed. On return no completion points to its slots. */
void daplt_cq_detach(struct daplt_cq *cq, u32 entries)
{
	struct daplt_evd *evd = cq->evd;
	bool unused;

	mutex_lock(&evd->reap_lock);
	daplt_cq_reap(cq);
	cq->reserved -= entries;
	unused = !--cq->users && !cq->permanent;
	if (unused) {
		list_del(&cq->link);
		if (cq->srq)
			list_del(&cq->srq_link);
		review_cqs(evd);
	}
	mutex_unlock(&evd->reap_lock);
	if (unused)
		destroy(cq);
}

int daplt_cq_resize(struct daplt_cq *cq, u32 entries)
{
	int ret = 0;

	mutex_lock(&cq->evd->reap_lock);
	if (entries > cq->size) {
		ret = charge(cq, entries);
		if (!ret) {
			ret = ib_resize_cq(cq->ib, entries);
			ret = ret ? daplt_verbs_error(ret) : 0;
		}
		if (!ret)
			cq->size = entries;
		charge(cq, cq->size);
	}
	mutex_unlock(&cq->evd->reap_lock);
	return ret;
}
