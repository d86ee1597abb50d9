/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Every difference between kernels. probe.c finds them. Each probe chooses between
 * two forms of an interface, so a kernel that has neither stops the build.
 */
#ifndef DAPLT_COMPAT_H
#define DAPLT_COMPAT_H

#include <linux/hrtimer.h>
#include <linux/mm.h>
#include <rdma/ib_verbs.h>

#include "compat/probed.h"

#ifndef __uninitialized
#if __has_attribute(__uninitialized__)
#define __uninitialized __attribute__((__uninitialized__))
#else
#define __uninitialized
#endif
#endif

#ifndef DAPLT_HAVE_VM_FLAGS_SET
static inline void vm_flags_set(struct vm_area_struct *vma, unsigned long flags)
{
	vma->vm_flags |= flags;
}

static inline void vm_flags_clear(struct vm_area_struct *vma, unsigned long flags)
{
	vma->vm_flags &= ~flags;
}
#endif

#ifndef DAPLT_HAVE_HRTIMER_SETUP
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*function)(struct hrtimer *),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}
#endif

/* Calls one of the lookups of established TCP sockets. */
#ifdef DAPLT_HAVE_TCP_LOOKUP_HASHINFO
#define daplt_tcp_lookup(lookup, ...) \
	lookup(&init_net, init_net.ipv4.tcp_death_row.hashinfo, __VA_ARGS__)
#else
#define daplt_tcp_lookup(lookup, ...)	lookup(&init_net, __VA_ARGS__)
#endif

/*
 * The rxe of Linux 6.1 sends and notifies from tasklets, and handles a packet in
 * the softirq that received it; that of 6.12 does not. No header shows which one
 * a kernel has, so a later change to every RDMA driver stands in, which a vendor
 * would not backport alone. Taking a new rxe for an old one costs only time.
 */
#ifdef DAPLT_HAVE_CQ_ATTR_BUNDLE
#define DAPLT_RXE_SOFTIRQS	false
#else
#define DAPLT_RXE_SOFTIRQS	true
static_assert(__same_type(*((const struct ib_device_ops *)NULL)->create_cq,
			  int (struct ib_cq *, const struct ib_cq_init_attr *, struct ib_udata *)),
	      "unknown create_cq");
#endif

/*
 * The rxe of Linux 7.3 routes in its interface's network namespace. A new hook of rxe's
 * stands in. Taking a new rxe for an old one refuses some connects from a container.
 */
#ifdef DAPLT_HAVE_LINK_OPS_DELLINK
#define DAPLT_RXE_NAMESPACES	true
#else
#define DAPLT_RXE_NAMESPACES	false
#endif

#endif
