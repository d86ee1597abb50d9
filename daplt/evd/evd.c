// SPDX-License-Identifier: GPL-2.0
/* Creating, configuring and freeing EVDs. */
#include "compat/compat.h"
#include "evd/evd.h"
#include "evd/event.h"

/* A ring's page, in entries of 64 bytes. */
#define EVD_ENTRIES	64

static_assert(sizeof(struct daplt_ring) <= EVD_ENTRIES * 64);

static void evd_stop(struct daplt_object *obj)
{
	daplt_channel_stop(&container_of(obj, struct daplt_evd, obj)->channel);
}

static void evd_free(struct daplt_object *obj)
{
	struct daplt_evd *evd = container_of(obj, struct daplt_evd, obj);
	struct daplt_cno *cno;

	evd_stop(obj);
	spin_lock_irq(&evd->lock);
	evd->freed = true;
	if (evd->waiter)
		wake_up_process(evd->waiter);
	cno = evd->cno;
	daplt_cno_join(evd, NULL);
	spin_unlock_irq(&evd->lock);

	hrtimer_cancel(&evd->timer);
	daplt_action_cancel(&evd->action);
	daplt_unuse(cno);
}

static void evd_release(struct daplt_object *obj)
{
	free_page((unsigned long)container_of(obj, struct daplt_evd, obj)->ring.shared);
}

static void evd_describe(struct daplt_object *obj, struct daplt_list_objects *out)
{
	struct daplt_evd *evd = container_of(obj, struct daplt_evd, obj);

	out->out_used = min_t(u64, daplt_evd_queued(evd), U32_MAX);
	out->out_capacity = READ_ONCE(evd->length);
}

static const struct daplt_object_ops evd_ops = {
	.type = DAPLT_TYPE_EVD,
	.stop = evd_stop,
	.free = evd_free,
	.release = evd_release,
	.describe = evd_describe,
};

static int evd_init(struct daplt_evd *evd, struct daplt_evd_create *cmd)
{
	int ret;

	evd->obj.context = cmd->context;
	evd->length = cmd->length;
	spin_lock_init(&evd->lock);
	INIT_LIST_HEAD(&evd->cno_link);
	INIT_LIST_HEAD(&evd->accepts);
	INIT_LIST_HEAD(&evd->action.link);
	evd->action.evd = &evd->obj;
	hrtimer_setup(&evd->timer, daplt_evd_handle_timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL);
	daplt_event_node_init(&evd->overflow);
	daplt_event_prepare(&evd->overflow, &evd->obj, DAPLT_EVENT_OVERFLOW);

	ret = daplt_object_charge(&evd->obj, EVD_ENTRIES);
	if (ret)
		return ret;
	daplt_ring_init(&evd->ring, (struct daplt_ring *)get_zeroed_page(DAPLT_GFP));
	if (!evd->ring.shared)
		return -ENOMEM;
	cmd->out_offset = (u64)evd->obj.handle << PAGE_SHIFT;
	if (cmd->channel_fd == -1)
		return 0;
	return daplt_channel_watch(&evd->channel, cmd->channel_fd, daplt_evd_handle_signal);
}

int daplt_evd_create(struct daplt_ia *ia, void *arg)
{
	struct daplt_evd_create *cmd = arg;
	struct daplt_evd *evd;

	if (cmd->reserved || !cmd->length || cmd->length > DAPLT_MAX_EVD_LENGTH)
		return -EINVAL;
	evd = daplt_object_alloc(ia, &evd_ops, sizeof(*evd));
	if (IS_ERR(evd))
		return PTR_ERR(evd);
	return daplt_object_finish(&evd->obj, evd_init(evd, cmd), &cmd->out_handle);
}

/* The page lasts as long as the process maps it. */
int daplt_evd_map(struct daplt_ia *ia, u32 handle, struct vm_area_struct *vma)
{
	struct daplt_evd *evd = daplt_lookup(ia, handle, DAPLT_TYPE_EVD);
	int ret = -EINVAL;

	if (!evd)
		return -ENOENT;
	if (vma_pages(vma) == 1)
		ret = vm_insert_page(vma, vma->vm_start, virt_to_page(evd->ring.shared));
	daplt_put(&evd->obj);
	return ret;
}

int daplt_evd_modify(struct daplt_ia *ia, void *arg)
{
	struct daplt_evd_modify *cmd = arg;
	struct daplt_cno *cno, *old;
	struct daplt_evd *evd;

	if (cmd->flags & ~DAPLT_EVD_DISABLED || !cmd->length || cmd->length > DAPLT_MAX_EVD_LENGTH)
		return -EINVAL;
	evd = daplt_use(ia, cmd->evd, DAPLT_TYPE_EVD);
	if (!evd)
		return -ENOENT;
	cno = daplt_use(ia, cmd->cno, DAPLT_TYPE_CNO);
	if (cmd->cno && !cno) {
		daplt_unuse(evd);
		return -ENOENT;
	}

	spin_lock_irq(&evd->lock);
	WRITE_ONCE(evd->length, cmd->length);
	evd->flags = cmd->flags;
	old = evd->cno;
	daplt_cno_join(evd, cno);
	daplt_evd_wake(evd);
	spin_unlock_irq(&evd->lock);

	daplt_unuse(old);
	daplt_unuse(evd);
	return 0;
}
