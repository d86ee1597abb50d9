// SPDX-License-Identifier: GPL-2.0
/* Work for the process's helper thread. Each kind has its room beforehand, so none is lost. */
#include "core/action.h"

/* Any context. */
void daplt_action_add(struct daplt_action *action)
{
	struct daplt_ia *ia = action->evd->ia;
	unsigned long flags;

	spin_lock_irqsave(&ia->action_wait.lock, flags);
	if (list_empty(&action->link)) {
		list_add_tail(&action->link, &ia->actions);
		wake_up_locked(&ia->action_wait);
	}
	spin_unlock_irqrestore(&ia->action_wait.lock, flags);
}

void daplt_action_cancel(struct daplt_action *action)
{
	struct daplt_ia *ia = action->evd->ia;

	spin_lock_irq(&ia->action_wait.lock);
	list_del_init(&action->link);
	spin_unlock_irq(&ia->action_wait.lock);
}

void daplt_action_device_gone(struct daplt_ia *ia)
{
	spin_lock_irq(&ia->action_wait.lock);
	ia->report_loss = true;
	wake_up_locked(&ia->action_wait);
	spin_unlock_irq(&ia->action_wait.lock);
}

/* @qp_num has an entry in the IA's QPs, which taking the action erases. */
void daplt_action_destroy_qp(struct daplt_ia *ia, u32 qp_num)
{
	xa_set_mark(&ia->qps, qp_num, DAPLT_QP_FREE_MARK);
	wake_up(&ia->action_wait);
}

__poll_t daplt_action_poll(struct file *file, poll_table *table)
{
	struct daplt_ia *ia = file->private_data;
	bool due;

	poll_wait(file, &ia->action_wait, table);
	spin_lock_irq(&ia->action_wait.lock);
	due = ia->report_loss || !list_empty(&ia->actions) ||
	      xa_marked(&ia->qps, DAPLT_QP_FREE_MARK);
	spin_unlock_irq(&ia->action_wait.lock);
	return due ? EPOLLIN | EPOLLRDNORM : 0;
}

static void action_take_qp(struct daplt_ia *ia, struct daplt_ia_action *cmd)
{
	unsigned long qp_num = 0;

	xa_lock(&ia->qps);
	if (xa_find(&ia->qps, &qp_num, U32_MAX, DAPLT_QP_FREE_MARK)) {
		__xa_erase(&ia->qps, qp_num);
		cmd->out_type = DAPLT_ACTION_DESTROY_QP;
		cmd->out_handle = qp_num;
	}
	xa_unlock(&ia->qps);
}

int daplt_ia_action(struct daplt_ia *ia, void *arg)
{
	struct daplt_ia_action *cmd = arg;
	struct daplt_action *action;

	memset_startat(cmd, 0, out_type);
	spin_lock_irq(&ia->action_wait.lock);
	action = list_first_entry_or_null(&ia->actions, struct daplt_action, link);
	if (ia->report_loss) {
		ia->report_loss = false;
		cmd->out_type = DAPLT_ACTION_DEVICE_GONE;
	} else if (action) {
		list_del_init(&action->link);
		cmd->out_type = DAPLT_ACTION_CHECK_EVD;
		cmd->out_handle = action->evd->handle;
		cmd->out_context = action->evd->context;
	}
	spin_unlock_irq(&ia->action_wait.lock);

	if (!cmd->out_type)
		action_take_qp(ia, cmd);
	return cmd->out_type ? 0 : -EAGAIN;
}
