/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DAPLT_CORE_TIMEWAIT_H
#define DAPLT_CORE_TIMEWAIT_H

#include <linux/workqueue.h>
#include <linux/xarray.h>

/**
 * struct daplt_timewait - a device's QP numbers that may not connect again yet
 * @ends: by number, half of the jiffies at which each is free
 * @expiry: erases those that are
 */
struct daplt_timewait {
	struct xarray ends;
	struct delayed_work expiry;
};

void daplt_timewait_init(struct daplt_timewait *timewait);
void daplt_timewait_destroy(struct daplt_timewait *timewait);
void daplt_timewait_enter(struct daplt_timewait *timewait, u32 qp_num, unsigned long length);
unsigned long daplt_timewait_left(struct daplt_timewait *timewait, u32 qp_num);

#endif
