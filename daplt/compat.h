/* SPDX-License-Identifier: GPL-2.0 */
/* Every difference between kernels. probe.c finds them. */
#ifndef DAPLT_COMPAT_H
#define DAPLT_COMPAT_H

#include <linux/mm.h>
#include <rdma/ib_verbs.h>

#include "probed.h"

#ifndef __uninitialized
#if __has_attribute(__uninitialized__)
#define __uninitialized __attribute__((__uninitialized__))
#else
#define __uninitialized
#endif
#endif

#ifndef HAVE_VM_FLAGS_SET
static inline void vm_flags_set(struct vm_area_struct *vma, unsigned long flags)
{
	vma->vm_flags |= flags;
}

static inline void vm_flags_clear(struct vm_area_struct *vma, unsigned long flags)
{
	vma->vm_flags &= ~flags;
}
#endif

/*
 * The rxe of Linux 6.1 sends and notifies from tasklets, and handles a packet in
 * the softirq that received it; that of 6.12 does not. No header shows which one
 * a kernel has, so a later change to every RDMA driver stands in, which a vendor
 * would not backport alone. Taking a new rxe for an old one costs only time.
 */
#ifdef HAVE_CQ_ATTR_BUNDLE
#define DAPLT_RXE_SOFTIRQS	false
#else
#define DAPLT_RXE_SOFTIRQS	true
#endif

static inline bool daplt_can_resize_cq(const struct ib_device *device)
{
#ifdef HAVE_RESIZE_CQ
	return device->ops.resize_cq;
#else
	return false;
#endif
}

#ifndef HAVE_RESIZE_CQ
static inline int ib_resize_cq(struct ib_cq *cq, int entries)
{
	return -EOPNOTSUPP;
}
#endif

#endif
