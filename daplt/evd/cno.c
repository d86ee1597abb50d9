// SPDX-License-Identifier: GPL-2.0
/*
 * CNOs. A CNO lists every EVD that has triggered it, so several that fire together
 * are all reported. It reads their rings to skip those that the process has
 * emptied meanwhile.
 */
#include <linux/anon_inodes.h>

#include "core/timer.h"
#include "evd/evd.h"

struct daplt_cno {
	struct daplt_object obj;
	spinlock_t lock;	/* guards the rest; any context, under an EVD's lock */
	struct list_head triggered;
	u32 members;
	u32 emptied;		/* how often the last EVD has left */
	bool freed;
	wait_queue_head_t wait;
};

/* Moves @evd to @cno, which may be NULL or the same, untriggered. The caller sees to the uses. */
void daplt_cno_join(struct daplt_evd *evd, struct daplt_cno *cno)
{
	struct daplt_cno *old = evd->cno;

	lockdep_assert_held(&evd->lock);
	evd->cno = cno;
	if (cno) {
		spin_lock(&cno->lock);
		cno->members++;
		spin_unlock(&cno->lock);
	}
	if (old) {
		spin_lock(&old->lock);
		list_del_init(&evd->cno_link);
		if (!--old->members)
			old->emptied++;
		spin_unlock(&old->lock);
		wake_up_interruptible_all(&old->wait);
	}
}

void daplt_cno_trigger(struct daplt_evd *evd)
{
	struct daplt_cno *cno = evd->cno;

	lockdep_assert_held(&evd->lock);
	if (!cno || evd->flags & DAPLT_EVD_DISABLED)
		return;
	spin_lock(&cno->lock);
	if (list_empty(&evd->cno_link))
		list_add_tail(&evd->cno_link, &cno->triggered);
	spin_unlock(&cno->lock);
	wake_up_interruptible_all(&cno->wait);
}

/* An EVD that has been reported stays listed, so the process can ready it without a call. */
static struct daplt_evd *cno_find_ready(struct daplt_cno *cno)
{
	struct daplt_evd *evd, *next;

	lockdep_assert_held(&cno->lock);
	list_for_each_entry_safe(evd, next, &cno->triggered, cno_link) {
		const struct daplt_ring *shared = evd->ring.shared;
		u32 state;

		if (READ_ONCE(evd->ring.waiting) ||
		    READ_ONCE(shared->head) != READ_ONCE(evd->ring.tail) ||
		    READ_ONCE(shared->signals_seen) != READ_ONCE(evd->signals))
			return evd;
		/* The process stores the state before those two. */
		smp_rmb();
		state = READ_ONCE(shared->state);
		if (state == DAPLT_RING_READY)
			return evd;
		if (state != DAPLT_RING_REPORTED)
			list_del_init(&evd->cno_link);
	}
	return NULL;
}

/* Returns -EAGAIN to go on waiting. */
static int cno_take_ready(struct daplt_cno *cno, u32 emptied, struct daplt_cno_wait *cmd)
{
	struct daplt_evd *evd;
	int ret = 0;

	spin_lock_irq(&cno->lock);
	evd = cno_find_ready(cno);
	if (evd) {
		list_move_tail(&evd->cno_link, &cno->triggered);
		cmd->out_evd = evd->obj.handle;
		cmd->out_context = evd->obj.context;
	} else if (cno->freed || READ_ONCE(cno->obj.ia->state) == DAPLT_IA_CLOSED) {
		ret = -ECANCELED;
	} else if (emptied == cno->emptied) {
		ret = -EAGAIN;
	}
	spin_unlock_irq(&cno->lock);
	return ret;
}

/* Of signals, only one that has a handler ends the wait. A restart gets the time that is left. */
static int cno_sleep(struct daplt_cno *cno, u32 emptied, struct daplt_cno_wait *cmd)
{
	ktime_t deadline = daplt_deadline(cmd->timeout_us);
	ktime_t timeout = deadline == KTIME_MAX ? KTIME_MAX : cmd->timeout_us * NSEC_PER_USEC;
	int ret, why;

	why = wait_event_interruptible_hrtimeout(cno->wait,
						 (ret = cno_take_ready(cno, emptied, cmd)) !=
						 -EAGAIN, timeout);
	cmd->timeout_us = daplt_timeout_left(deadline);
	if (ret != -EAGAIN)
		return ret;
	return why == -ETIME ? -ETIMEDOUT : -ERESTARTNOHAND;
}

int daplt_cno_wait(struct daplt_ia *ia, void *arg)
{
	struct daplt_cno_wait *cmd = arg;
	struct daplt_cno *cno = daplt_lookup(ia, cmd->cno, DAPLT_TYPE_CNO);
	u32 emptied;
	int ret;

	if (!cno)
		return -ENOENT;
	cmd->out_evd = 0;
	cmd->out_context = 0;
	emptied = READ_ONCE(cno->emptied);
	ret = cno_take_ready(cno, emptied, cmd);
	if (ret == -EAGAIN)
		ret = cmd->timeout_us ? cno_sleep(cno, emptied, cmd) : -ETIMEDOUT;
	daplt_put(&cno->obj);
	return ret;
}

static __poll_t cno_file_poll(struct file *file, poll_table *table)
{
	struct daplt_cno *cno = file->private_data;
	__poll_t events = 0;

	poll_wait(file, &cno->wait, table);
	spin_lock_irq(&cno->lock);
	if (cno->freed)
		events = EPOLLHUP;
	else if (cno_find_ready(cno))
		events = EPOLLIN | EPOLLRDNORM;
	spin_unlock_irq(&cno->lock);
	return events;
}

static int cno_file_release(struct inode *inode, struct file *file)
{
	daplt_put(file->private_data);
	return 0;
}

static const struct file_operations cno_fops = {
	.owner = THIS_MODULE,
	.poll = cno_file_poll,
	.release = cno_file_release,
};

static void cno_free(struct daplt_object *obj)
{
	struct daplt_cno *cno = container_of(obj, struct daplt_cno, obj);

	spin_lock_irq(&cno->lock);
	cno->freed = true;
	spin_unlock_irq(&cno->lock);
	wake_up_interruptible_all(&cno->wait);
}

static const struct daplt_object_ops cno_ops = {
	.type = DAPLT_TYPE_CNO,
	.free = cno_free,
};

int daplt_cno_create(struct daplt_ia *ia, void *arg)
{
	struct daplt_cno *cno = daplt_object_alloc(ia, &cno_ops, sizeof(*cno));
	struct daplt_cno_create *cmd = arg;

	if (IS_ERR(cno))
		return PTR_ERR(cno);
	spin_lock_init(&cno->lock);
	INIT_LIST_HEAD(&cno->triggered);
	init_waitqueue_head(&cno->wait);

	daplt_get(&cno->obj);
	cmd->out_fd = anon_inode_getfd("[daplt-cno]", &cno_fops, cno, O_RDONLY | O_CLOEXEC);
	if (cmd->out_fd < 0)
		daplt_put(&cno->obj);
	return daplt_object_finish(&cno->obj, min(cmd->out_fd, 0), &cmd->out_handle);
}
