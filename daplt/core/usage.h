/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DAPLT_CORE_USAGE_H
#define DAPLT_CORE_USAGE_H

#include "core/ia.h"

int daplt_usage_map(struct daplt_ia *ia, struct vm_area_struct *vma);
const struct daplt_usage *daplt_usage_find(struct daplt_ia *ia, u32 number);
void daplt_usage_describe(const struct daplt_usage *usage, struct daplt_list_objects *out);
void daplt_usage_release(struct daplt_ia *ia);

static inline u32 daplt_usage_outstanding(const struct daplt_queue_usage *queue)
{
	u32 done = READ_ONCE(queue->done);

	return READ_ONCE(queue->posted) - done;
}

#endif
