/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DAPLT_CORE_ACTION_H
#define DAPLT_CORE_ACTION_H

#include <linux/poll.h>

#include "core/ia.h"

/* On an entry of the IA's QPs: DAPLT_ACTION_DESTROY_QP is due. */
#define DAPLT_QP_FREE_MARK	XA_MARK_0

/* An EVD's place in its IA's list. */
struct daplt_action {
	struct list_head link;
	struct daplt_object *evd;
};

void daplt_action_add(struct daplt_action *action);
void daplt_action_cancel(struct daplt_action *action);
void daplt_action_device_gone(struct daplt_ia *ia);
void daplt_action_destroy_qp(struct daplt_ia *ia, u32 qp_num);
__poll_t daplt_action_poll(struct file *file, poll_table *table);
int daplt_ia_action(struct daplt_ia *ia, void *arg);

#endif
