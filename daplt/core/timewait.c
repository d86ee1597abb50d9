// SPDX-License-Identifier: GPL-2.0
/*
 * On IB and RoCE a QP number that connects again too soon can be refused as a stale
 * connection, or take the packets of its last. A device may give a number out again at
 * once, even to another process, so the record is kept here. Process context.
 */
#include "core/timewait.h"

#define EXPIRY_PERIOD	(2 * HZ)

static unsigned long timewait_left(void *entry)
{
	return entry ? max((long)(2 * xa_to_value(entry) - jiffies), 0L) : 0;
}

static void timewait_expire(struct work_struct *work)
{
	struct daplt_timewait *timewait =
		container_of(to_delayed_work(work), struct daplt_timewait, expiry);
	unsigned long qp_num;
	void *entry;

	xa_for_each(&timewait->ends, qp_num, entry) {
		if (!timewait_left(entry))
			xa_cmpxchg(&timewait->ends, qp_num, entry, NULL, 0);
		cond_resched();
	}
	if (!xa_empty(&timewait->ends))
		schedule_delayed_work(&timewait->expiry, EXPIRY_PERIOD);
}

void daplt_timewait_init(struct daplt_timewait *timewait)
{
	xa_init(&timewait->ends);
	INIT_DEFERRABLE_WORK(&timewait->expiry, timewait_expire);
}

void daplt_timewait_destroy(struct daplt_timewait *timewait)
{
	cancel_delayed_work_sync(&timewait->expiry);
	xa_destroy(&timewait->ends);
}

/* @length is in jiffies. A connection's end cannot fail, so without memory it goes unrecorded. */
void daplt_timewait_enter(struct daplt_timewait *timewait, u32 qp_num, unsigned long length)
{
	xa_store(&timewait->ends, qp_num, xa_mk_value((jiffies + length + 1) / 2),
		 GFP_KERNEL | __GFP_NOWARN);
	schedule_delayed_work(&timewait->expiry, EXPIRY_PERIOD);
}

/* In jiffies. */
unsigned long daplt_timewait_left(struct daplt_timewait *timewait, u32 qp_num)
{
	return timewait_left(xa_load(&timewait->ends, qp_num));
}
