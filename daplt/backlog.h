/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DAPLT_BACKLOG_H
#define DAPLT_BACKLOG_H

#include <linux/xarray.h>

#define DAPLT_BACKLOG_INDEX_BITS	24

/* An IA's pending requests. They are the IA's so that they can outlive their SP. */
struct daplt_backlog {
	struct xarray slots;
	u64 generation;
};

/* One SP's part of the backlog. */
struct daplt_backlog_share {
	u32 limit;
	u32 used;
};

struct daplt_backlog_slot {
	u64 cookie;
	struct daplt_backlog_share *share;
};

void daplt_backlog_init(struct daplt_backlog *backlog);
int daplt_backlog_take(struct daplt_backlog *backlog, struct daplt_backlog_share *share,
		       struct daplt_backlog_slot *slot);
struct daplt_backlog_slot *daplt_backlog_find(struct daplt_backlog *backlog, u64 cookie);
void daplt_backlog_release(struct daplt_backlog *backlog, struct daplt_backlog_slot *slot);

#endif
