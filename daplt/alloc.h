/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DAPLT_ALLOC_H
#define DAPLT_ALLOC_H

#include <linux/gfp.h>

/*
 * For memory whose size a process chooses. Past the memory cgroup's limit the
 * command fails, where plain GFP_KERNEL_ACCOUNT would call the OOM killer.
 */
#define DAPLT_GFP_SIZED	(GFP_KERNEL_ACCOUNT | __GFP_RETRY_MAYFAIL | __GFP_NOWARN)

#endif
