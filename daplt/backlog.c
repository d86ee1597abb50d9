// SPDX-License-Identifier: GPL-2.0
/*
 * Slots for pending connection requests. A cookie is a slot's index under a
 * generation that counts every request, so it never names a later one and is
 * never 0. The caller serialises all calls, which may sleep.
 */
#include "backlog.h"

#define INDEX_MASK	((1U << DAPLT_BACKLOG_INDEX_BITS) - 1)

void daplt_backlog_init(struct daplt_backlog *backlog)
{
	xa_init_flags(&backlog->slots, XA_FLAGS_ALLOC | XA_FLAGS_ACCOUNT);
	backlog->generation = 0;
}

/* Returns -ENOBUFS if @share is full. */
int daplt_backlog_take(struct daplt_backlog *backlog, struct daplt_backlog_share *share,
		       struct daplt_backlog_slot *slot)
{
	u32 index;

	if (share->used >= share->limit)
		return -ENOBUFS;
	if (xa_alloc(&backlog->slots, &index, slot, XA_LIMIT(0, INDEX_MASK), GFP_KERNEL_ACCOUNT))
		return -ENOMEM;

	slot->cookie = ++backlog->generation << DAPLT_BACKLOG_INDEX_BITS | index;
	slot->share = share;
	share->used++;
	return 0;
}

struct daplt_backlog_slot *daplt_backlog_find(struct daplt_backlog *backlog, u64 cookie)
{
	struct daplt_backlog_slot *slot = xa_load(&backlog->slots, cookie & INDEX_MASK);

	return slot && slot->cookie == cookie ? slot : NULL;
}

void daplt_backlog_release(struct daplt_backlog *backlog, struct daplt_backlog_slot *slot)
{
	xa_erase(&backlog->slots, slot->cookie & INDEX_MASK);
	slot->share->used--;
}
