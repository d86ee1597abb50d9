// SPDX-License-Identifier: GPL-2.0
/* The parts of daplt that call no RDMA function, built again so that daplt need export nothing. */
#include <linux/module.h>

#include "core/table.c"
#include "ep/state.c"
#include "evd/ring.c"

MODULE_DESCRIPTION("KUnit tests of daplt");
MODULE_LICENSE("GPL");
