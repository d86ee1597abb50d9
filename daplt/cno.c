// SPDX-License-Identifier: GPL-2.0
/*
 * CNOs. A CNO lists every EVD that has notified, so several that fire together
 * are all reported. It reads the rings' heads to skip those that the process
 * has emptied meanwhile.
 */
#include <linux/anon_inodes.h>
#include <linux/poll.h>

#include "commands.h"
#include "evd.h"

struct daplt_cno {
	struct daplt_object obj;
	spinlock_t lock;	/* guards the rest and the EVDs' triggers; any context */
	struct list_head triggered;
	u32 members;
	u32 desertions;		/* how often the last EVD has left */
	bool closed;
	wait_queue_head_t wait;
};

static void wake(struct daplt_cno *cno)
{
	wake_up_interruptible_all(&cno->wait);
}

/* Moves @evd to @cno, which may be NULL. The caller sees to the uses. */
void daplt_cno_join(struct daplt_evd *evd, struct daplt_cno *cno)
{
	struct daplt_cno *old = evd->cno;

	if (old == cno)
		return;
	if (old) {
		spin_lock(&old->lock);
		list_del_init(&evd->trigger.link);
		if (!--old->members)
			old->desertions++;
		spin_unlock(&old->lock);
		wake(old);
	}
	evd->cno = cno;
	if (cno) {
		spin_lock(&cno->lock);
		cno->members++;
		evd->trigger.header = evd->ring.header;
		spin_unlock(&cno->lock);
	}
}

void daplt_cno_trigger(struct daplt_evd *evd)
{
	struct daplt_cno *cno = evd->cno;

	if (evd->settings & DAPLT_EVD_DISABLED)
		return;
	spin_lock(&cno->lock);
	evd->trigger.until = evd->ring.tail + evd->waiting;
	evd->trigger.fresh = true;
	if (list_empty(&evd->trigger.link))
		list_add_tail(&evd->trigger.link, &cno->triggered);
	spin_unlock(&cno->lock);
	wake(cno);
}

void daplt_cno_untrigger(struct daplt_evd *evd)
{
	spin_lock(&evd->cno->lock);
	list_del_init(&evd->trigger.link);
	spin_unlock(&evd->cno->lock);
}

/* After this the CNO no longer reads the EVD's previous ring. */
void daplt_cno_follow_ring(struct daplt_evd *evd)
{
	if (!evd->cno)
		return;
	spin_lock(&evd->cno->lock);
	evd->trigger.header = evd->ring.header;
	spin_unlock(&evd->cno->lock);
}

static struct daplt_evd *find_ready(struct daplt_cno *cno)
{
	struct daplt_trigger *trigger, *next;

	list_for_each_entry_safe(trigger, next, &cno->triggered, link) {
		u32 head = READ_ONCE(trigger->header->head);

		if ((s32)(trigger->until - head) <= 0)
			list_del_init(&trigger->link);
		else if (trigger->fresh || head != trigger->reported)
			return container_of(trigger, struct daplt_evd, trigger);
	}
	return NULL;
}

/* Returns -EAGAIN to go on waiting. */
static int take_ready(struct daplt_cno *cno, u32 desertions, struct daplt_cno_wait *cmd)
{
	struct daplt_evd *evd;
	int ret = 0;

	spin_lock_irq(&cno->lock);
	evd = find_ready(cno);
	if (evd) {
		evd->trigger.fresh = false;
		evd->trigger.reported = READ_ONCE(evd->trigger.header->head);
		list_move_tail(&evd->trigger.link, &cno->triggered);
		cmd->out_evd = evd->obj.handle;
		cmd->out_context = evd->obj.context;
	} else if (cno->closed || READ_ONCE(cno->obj.ia->state) == DAPLT_IA_CLOSED) {
		ret = -ECANCELED;
	} else if (desertions == cno->desertions) {
		ret = -EAGAIN;
	}
	spin_unlock_irq(&cno->lock);
	return ret;
}

/* Of signals, only one that has a handler ends the wait. A restart gets the time that is left. */
static int await_ready(struct daplt_cno *cno, u32 seen, struct daplt_cno_wait *cmd)
{
	ktime_t deadline = daplt_deadline(cmd->timeout_us);
	int ret, why;

	why = wait_event_interruptible_hrtimeout(cno->wait,
						 (ret = take_ready(cno, seen, cmd)) != -EAGAIN,
						 daplt_time_left(deadline));
	if (ret != -EAGAIN)
		return ret;
	if (why == -ETIME)
		return -ETIMEDOUT;
	cmd->timeout_us = daplt_timeout_left(deadline);
	return -ERESTARTNOHAND;
}

int daplt_cno_wait(struct daplt_ia *ia, void *arg)
{
	struct daplt_cno_wait *cmd = arg;
	struct daplt_cno *cno;
	u32 desertions;
	int ret;

	if (cmd->reserved)
		return -EINVAL;
	cno = daplt_lookup(ia, cmd->cno, DAPLT_TYPE_CNO);
	if (!cno)
		return -ENOENT;

	cmd->out_evd = 0;
	cmd->out_context = 0;
	desertions = READ_ONCE(cno->desertions);
	ret = take_ready(cno, desertions, cmd);
	if (ret == -EAGAIN)
		ret = cmd->timeout_us ? await_ready(cno, desertions, cmd) : -ETIMEDOUT;
	daplt_put(&cno->obj);
	return ret;
}

static __poll_t cno_poll(struct file *file, poll_table *table)
{
	struct daplt_cno *cno = file->private_data;
	__poll_t events = 0;

	poll_wait(file, &cno->wait, table);
	spin_lock_irq(&cno->lock);
	if (cno->closed)
		events = EPOLLHUP;
	else if (find_ready(cno))
		events = EPOLLIN | EPOLLRDNORM;
	spin_unlock_irq(&cno->lock);
	return events;
}

static int cno_release(struct inode *inode, struct file *file)
{
	daplt_put(file->private_data);
	return 0;
}

static const struct file_operations cno_fops = {
	.owner = THIS_MODULE,
	.poll = cno_poll,
	.release = cno_release,
};

static void cno_detach(struct daplt_object *obj)
{
	struct daplt_cno *cno = container_of(obj, struct daplt_cno, obj);

	spin_lock_irq(&cno->lock);
	cno->closed = true;
	spin_unlock_irq(&cno->lock);
	wake(cno);
}

static const struct daplt_object_ops cno_ops = {
	.type = DAPLT_TYPE_CNO,
	.detach = cno_detach,
};

int daplt_cno_create(struct daplt_ia *ia, void *arg)
{
	struct daplt_cno_create *cmd = arg;
	struct daplt_cno *cno;
	int ret = 0;

	if (cmd->flags & ~DAPLT_CNO_DESCRIPTOR)
		return -EINVAL;
	cno = daplt_object_alloc(ia, &cno_ops, sizeof(*cno));
	if (IS_ERR(cno))
		return PTR_ERR(cno);
	spin_lock_init(&cno->lock);
	INIT_LIST_HEAD(&cno->triggered);
	init_waitqueue_head(&cno->wait);

	cmd->out_fd = -1;
	if (cmd->flags & DAPLT_CNO_DESCRIPTOR) {
		daplt_get(&cno->obj);
		cmd->out_fd = anon_inode_getfd("[daplt-cno]", &cno_fops, cno, O_RDONLY | O_CLOEXEC);
		if (cmd->out_fd < 0) {
			ret = cmd->out_fd == -ENOMEM ? -ENOMEM : -EMFILE;
			daplt_put(&cno->obj);
		}
	}
	return daplt_object_finish(&cno->obj, ret, &cmd->out_handle);
}
