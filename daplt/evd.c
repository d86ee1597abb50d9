// SPDX-License-Identifier: GPL-2.0
/* Creating, configuring and freeing EVDs. */
#include "commands.h"
#include "evd.h"

#define ALL_STREAMS	(DAPLT_EVD_SOFTWARE | DAPLT_EVD_REQUESTS | DAPLT_EVD_TRANSFERS | \
			 DAPLT_EVD_CONNECTIONS | DAPLT_EVD_BINDS | DAPLT_EVD_ALARMS)
#define ALL_SETTINGS	(DAPLT_EVD_DISABLED | DAPLT_EVD_UNWAITABLE)

static void evd_detach(struct daplt_object *obj)
{
	struct daplt_evd *evd = container_of(obj, struct daplt_evd, obj);
	struct daplt_cno *cno;

	spin_lock_irq(&evd->lock);
	evd->closed = true;
	evd->settings |= DAPLT_EVD_UNWAITABLE;
	daplt_evd_measure_room(evd);
	/* A waiter has no reference until it needs one. */
	if (evd->threshold) {
		daplt_get(obj);
		daplt_evd_end_wait(evd, -ECANCELED);
	}
	daplt_evd_drop_overflow(evd);
	cno = evd->cno;
	daplt_cno_join(evd, NULL);
	spin_unlock_irq(&evd->lock);

	if (rcu_access_pointer(obj->ia->alarms) == evd)
		RCU_INIT_POINTER(obj->ia->alarms, NULL);
	daplt_unuse(cno);
}

static void evd_destroy(struct daplt_object *obj)
{
	daplt_cqs_destroy(container_of(obj, struct daplt_evd, obj));
}

static void evd_release(struct daplt_object *obj)
{
	struct daplt_evd *evd = container_of(obj, struct daplt_evd, obj);

	daplt_notice_cancel(&evd->overflow_alarm);
	daplt_notice_cancel(&evd->error_alarm);
	daplt_ring_destroy(&evd->ring);
}

static void evd_describe(struct daplt_object *obj, struct daplt_list_objects *out)
{
	struct daplt_evd *evd = container_of(obj, struct daplt_evd, obj);

	spin_lock_irq(&evd->lock);
	out->out_used = daplt_evd_queued(evd);
	out->out_capacity = evd->length;
	spin_unlock_irq(&evd->lock);
}

static const struct daplt_object_ops evd_ops = {
	.type = DAPLT_TYPE_EVD,
	.detach = evd_detach,
	.destroy = evd_destroy,
	.release = evd_release,
	.describe = evd_describe,
};

static const struct daplt_object_ops sink_ops = {
	.destroy = evd_destroy,
	.release = evd_release,
};

static struct daplt_evd *evd_alloc(struct daplt_ia *ia, const struct daplt_object_ops *ops,
				   u64 context)
{
	struct daplt_evd *evd = daplt_object_alloc(ia, ops, sizeof(*evd));

	if (IS_ERR(evd))
		return evd;
	evd->obj.context = context;
	spin_lock_init(&evd->lock);
	INIT_LIST_HEAD(&evd->overflow);
	INIT_LIST_HEAD(&evd->trigger.link);
	evd->calm = true;
	mutex_init(&evd->reap_lock);
	INIT_LIST_HEAD(&evd->cqs);
	INIT_DELAYED_WORK(&evd->sweep, daplt_cqs_sweep_work);
	mutex_init(&evd->config_lock);
	daplt_alarm_init(&evd->overflow_alarm, &evd->obj, DAPLT_ALARM_EVD_OVERFLOW);
	daplt_alarm_init(&evd->error_alarm, &evd->obj, DAPLT_ALARM_EVD_ERROR);
	return evd;
}

/* The EVD that reaps for endpoints that have none, and drops the events. The IA owns it. */
struct daplt_evd *daplt_evd_sink(struct daplt_ia *ia)
{
	struct daplt_evd *evd;

	mutex_lock(&ia->sink_lock);
	evd = ia->sink ?: evd_alloc(ia, &sink_ops, 0);
	if (!ia->sink && !IS_ERR(evd)) {
		evd->closed = true;
		ia->sink = evd;
	}
	mutex_unlock(&ia->sink_lock);
	return evd;
}

/* As daplt_use(), for an EVD that takes any of @streams. */
struct daplt_evd *daplt_evd_use(struct daplt_ia *ia, u32 handle, u32 streams)
{
	struct daplt_evd *evd = daplt_use(ia, handle, DAPLT_TYPE_EVD);

	if (evd && !(evd->streams & streams)) {
		daplt_unuse(evd);
		return NULL;
	}
	return evd;
}

static void describe_ring(const struct daplt_evd *evd, struct daplt_ring_layout *layout)
{
	daplt_ring_describe(&evd->ring, layout);
	layout->offset = (u64)evd->obj.handle << PAGE_SHIFT;
}

static int evd_init(struct daplt_evd *evd, struct daplt_evd_create *cmd)
{
	struct daplt_ia *ia = evd->obj.ia;
	struct daplt_cno *cno;
	int ret;

	evd->streams = cmd->streams;
	evd->length = cmd->length;
	evd->shows_calm = ia->quirks & DAPLT_QUIRK_CHEAP_NOTIFY;
	ret = daplt_count_entries(&evd->obj, cmd->length) ?:
	      daplt_ring_init(&evd->ring, cmd->length);
	daplt_evd_measure_room(evd);
	if (!ret && cmd->streams & (DAPLT_EVD_TRANSFERS | DAPLT_EVD_BINDS))
		ret = daplt_cqs_init(evd, cmd->length);
	if (ret)
		return ret;

	if (cmd->cno) {
		cno = daplt_use(ia, cmd->cno, DAPLT_TYPE_CNO);
		if (!cno)
			return -ENOENT;
		spin_lock_irq(&evd->lock);
		daplt_cno_join(evd, cno);
		spin_unlock_irq(&evd->lock);
	}
	describe_ring(evd, &cmd->out_ring);
	if (cmd->streams & DAPLT_EVD_ALARMS &&
	    unrcu_pointer(cmpxchg(&ia->alarms, NULL, RCU_INITIALIZER(evd))))
		return -EBUSY;
	return 0;
}

int daplt_evd_create(struct daplt_ia *ia, void *arg)
{
	struct daplt_evd_create *cmd = arg;
	struct daplt_evd *evd;

	if (cmd->reserved || cmd->streams & ~ALL_STREAMS || !cmd->length ||
	    cmd->length > ia->attr.max_evd_length)
		return -EINVAL;
	evd = evd_alloc(ia, &evd_ops, cmd->context);
	if (IS_ERR(evd))
		return PTR_ERR(evd);
	return daplt_object_finish(&evd->obj, evd_init(evd, cmd), &cmd->out_handle);
}

int daplt_evd_map(struct daplt_ia *ia, u32 handle, struct vm_area_struct *vma)
{
	struct daplt_evd *evd = daplt_lookup(ia, handle, DAPLT_TYPE_EVD);
	int ret;

	if (!evd)
		return -ENOENT;
	mutex_lock(&evd->config_lock);
	ret = daplt_ring_map(&evd->ring, vma);
	mutex_unlock(&evd->config_lock);
	daplt_put(&evd->obj);
	return ret;
}

/* Leaves the old ring in @ring. The CQs are sized by their queues, so they stay as they are. */
static int swap_ring(struct daplt_evd *evd, struct daplt_ring *ring, u32 length)
{
	int ret = 0;

	spin_lock_irq(&evd->lock);
	if (daplt_evd_queued(evd) > length || evd->threshold > length) {
		ret = -EBADFD;
	} else {
		daplt_ring_copy(ring, &evd->ring);
		swap(*ring, evd->ring);
		evd->length = length;
		evd->ring.header->waiting = evd->waiting;
		daplt_evd_measure_room(evd);
		daplt_evd_refill(evd);
		daplt_cno_follow_ring(evd);
	}
	spin_unlock_irq(&evd->lock);
	return ret;
}

static int resize(struct daplt_evd *evd, struct daplt_evd_resize *cmd)
{
	struct daplt_ring ring;
	int ret;

	ret = daplt_count_entries(&evd->obj, max(cmd->length, evd->length));
	if (ret)
		return ret;
	ret = daplt_ring_init(&ring, cmd->length);
	if (!ret) {
		ret = swap_ring(evd, &ring, cmd->length);
		daplt_ring_destroy(&ring);
	}
	daplt_count_entries(&evd->obj, evd->length);
	describe_ring(evd, &cmd->out_ring);
	return ret;
}

int daplt_evd_resize(struct daplt_ia *ia, void *arg)
{
	struct daplt_evd_resize *cmd = arg;
	struct daplt_evd *evd;
	int ret;

	if (cmd->reserved || !cmd->length || cmd->length > ia->attr.max_evd_length)
		return -EINVAL;
	evd = daplt_use(ia, cmd->evd, DAPLT_TYPE_EVD);
	if (!evd)
		return -ENOENT;
	daplt_evd_reap(evd);
	mutex_lock(&evd->config_lock);
	ret = resize(evd, cmd);
	mutex_unlock(&evd->config_lock);
	daplt_unuse(evd);
	return ret;
}

/* Returns the CNO that is left over. Events that are already queued trigger a new one. */
static struct daplt_cno *modify(struct daplt_evd *evd, const struct daplt_evd_modify *cmd,
				struct daplt_cno *cno)
{
	u32 mask = cmd->mask & ALL_SETTINGS;
	struct daplt_cno *old = NULL;

	spin_lock_irq(&evd->lock);
	evd->settings = (evd->settings & ~mask) | (cmd->settings & mask);
	if (cmd->mask & DAPLT_EVD_CNO) {
		old = evd->cno;
		daplt_cno_join(evd, cno);
	}
	if (evd->cno && cmd->mask & (DAPLT_EVD_CNO | DAPLT_EVD_DISABLED)) {
		if (evd->settings & DAPLT_EVD_DISABLED)
			daplt_cno_untrigger(evd);
		else if (!evd->threshold)
			daplt_cno_trigger(evd);
	}
	/* A waiter must end even if the EVD is made waitable again before it runs. */
	if (evd->settings & DAPLT_EVD_UNWAITABLE && evd->threshold)
		daplt_evd_end_wait(evd, -EBADFD);
	spin_unlock_irq(&evd->lock);
	return old;
}

int daplt_evd_modify(struct daplt_ia *ia, void *arg)
{
	struct daplt_evd_modify *cmd = arg;
	struct daplt_cno *cno = NULL;
	struct daplt_evd *evd;

	if (cmd->reserved || cmd->mask & ~(ALL_SETTINGS | DAPLT_EVD_CNO) ||
	    cmd->settings & ~ALL_SETTINGS)
		return -EINVAL;
	evd = daplt_use(ia, cmd->evd, DAPLT_TYPE_EVD);
	if (!evd)
		return -ENOENT;
	if (cmd->mask & DAPLT_EVD_CNO && cmd->cno) {
		cno = daplt_use(ia, cmd->cno, DAPLT_TYPE_CNO);
		if (!cno) {
			daplt_unuse(evd);
			return -ENOENT;
		}
	}

	daplt_unuse(modify(evd, cmd, cno));
	/* A CNO is not to wait for the next sweep. */
	daplt_evd_sweep(evd);
	daplt_unuse(evd);
	return 0;
}

int daplt_evd_post(struct daplt_ia *ia, void *arg)
{
	struct daplt_evd_post *cmd = arg;
	struct daplt_event event = { .type = DAPLT_EVENT_SOFTWARE, .cookie = cmd->cookie };
	struct daplt_evd *evd = daplt_lookup(ia, cmd->evd, DAPLT_TYPE_EVD);
	int ret;

	if (!evd)
		return -ENOENT;
	ret = evd->streams & DAPLT_EVD_SOFTWARE ? daplt_evd_offer(evd, &event) : -ENOENT;
	daplt_put(&evd->obj);
	return ret;
}
