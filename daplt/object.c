// SPDX-License-Identifier: GPL-2.0
/* The life of an object, from allocation to its last reference, and its timers. */
#include "alloc.h"
#include "commands.h"
#include "ia.h"

/*
 * A zeroed object with one reference and one hold, or an ERR_PTR(). The caller
 * keeps the device from being lost. An object that has a type gets a handle, to
 * be published by daplt_object_finish(); any other ends in daplt_object_discard().
 */
void *daplt_object_alloc(struct daplt_ia *ia, const struct daplt_object_ops *ops, size_t size)
{
	struct daplt_object *obj = kvzalloc(size, DAPLT_GFP_SIZED);
	int ret;

	if (!obj)
		return ERR_PTR(-ENOMEM);
	obj->ia = ia;
	obj->ops = ops;
	obj->type = ops->type;

	ret = daplt_count_object(obj);
	if (!ret && ops->verbs)
		ret = daplt_cgroup_charge(&obj->cgroup, ia, RDMACG_RESOURCE_HCA_OBJECT);
	if (!ret && ops->type)
		ret = daplt_table_reserve(&ia->table, obj);
	if (ret) {
		daplt_uncount(obj);
		kvfree(obj);
		return ERR_PTR(ret);
	}

	refcount_set(&obj->refs, 2);
	refcount_set(&obj->holds, 1);
	obj->plugged = true;
	kref_get(&ia->kref);
	refcount_inc(&ia->device->holds);
	return obj;
}

/* Publishes @obj, or undoes its creation if there is an @error. Either way it takes @obj. */
int daplt_object_finish(struct daplt_object *obj, int error, u32 *handle)
{
	if (error) {
		daplt_table_cancel(&obj->ia->table, obj);
		daplt_object_discard(obj);
	} else {
		*handle = obj->handle;
		daplt_table_publish(&obj->ia->table, obj);
	}
	return error;
}

void daplt_object_release(struct daplt_object *obj)
{
	struct daplt_ia *ia = obj->ia;

	if (obj->ops->release)
		obj->ops->release(obj);
	if (obj->type)
		kvfree_rcu(obj, rcu);
	else
		kvfree(obj);
	daplt_ia_put(ia);
}

/* Gives up a hold. May sleep. */
void daplt_drop(struct daplt_object *obj)
{
	struct daplt_device *device = obj->ia->device;

	if (!refcount_dec_and_test(&obj->holds))
		return;
	if (obj->ops->destroy)
		obj->ops->destroy(obj);
	daplt_uncount(obj);
	daplt_put(obj);
	daplt_device_drop(device);
}

/* Gives up the first hold, unless the device's loss has. Only the owner calls this. */
void daplt_object_unplug(struct daplt_object *obj)
{
	if (obj->plugged) {
		obj->plugged = false;
		daplt_drop(obj);
	}
}

void daplt_object_lose(struct daplt_object *obj)
{
	if (obj->ops->lose)
		obj->ops->lose(obj);
	daplt_object_unplug(obj);
}

/* Gives up the owner's hold and reference. */
void daplt_object_discard(struct daplt_object *obj)
{
	if (obj->ops->detach)
		obj->ops->detach(obj);
	daplt_object_unplug(obj);
	daplt_put(obj);
}

/* Undoes daplt_use(). @object may be NULL. */
void daplt_unuse(void *object)
{
	struct daplt_object *obj = object;

	if (obj) {
		daplt_table_unuse(&obj->ia->table, obj);
		daplt_put(obj);
	}
}

int daplt_free(struct daplt_ia *ia, void *arg)
{
	struct daplt_free *cmd = arg;
	struct daplt_object *obj;

	if (cmd->reserved || cmd->type < DAPLT_TYPE_PZ || cmd->type > DAPLT_TYPE_PEER)
		return -EINVAL;
	obj = daplt_table_remove(&ia->table, cmd->handle, cmd->type);
	/* An endpoint's only users are SPs and requests, and to DAT that is a state. */
	if (obj == ERR_PTR(-EBUSY) && cmd->type == DAPLT_TYPE_EP)
		return -EBADFD;
	if (IS_ERR(obj))
		return PTR_ERR(obj);
	daplt_object_discard(obj);
	return 0;
}

/* Queues @work with a reference for it to put. The caller has one too. Any context. */
void daplt_schedule(struct daplt_object *obj, struct delayed_work *work, unsigned long delay)
{
	daplt_get(obj);
	if (mod_delayed_work(daplt_wq, work, delay))
		refcount_dec(&obj->refs);
}

void daplt_timer_init(struct daplt_timer *timer, work_func_t work)
{
	INIT_DELAYED_WORK(&timer->work, work);
	timer->deadline = KTIME_MAX;
}

void daplt_timer_set(struct daplt_object *obj, struct daplt_timer *timer, ktime_t deadline)
{
	s64 left;

	timer->deadline = deadline;
	if (deadline == KTIME_MAX) {
		if (delayed_work_pending(&timer->work) && cancel_delayed_work(&timer->work))
			refcount_dec(&obj->refs);
		return;
	}

	/* The timer wheel is up to an eighth late, so aim short and then aim again. */
	left = clamp_t(s64, ktime_us_delta(deadline, ktime_get()), 0, INT_MAX);
	daplt_schedule(obj, &timer->work, usecs_to_jiffies(left - (left >> 3)));
}

/* For the timer's work, which may be early or stale. */
bool daplt_timer_expired(struct daplt_object *obj, struct daplt_timer *timer)
{
	if (timer->deadline == KTIME_MAX)
		return false;
	if (ktime_before(ktime_get(), timer->deadline)) {
		daplt_timer_set(obj, timer, timer->deadline);
		return false;
	}
	timer->deadline = KTIME_MAX;
	return true;
}
