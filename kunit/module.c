// SPDX-License-Identifier: GPL-2.0
/* The parts of daplt that call no RDMA function, built again so that daplt need export nothing. */
#include <linux/module.h>

#include "../daplt/backlog.c"
#include "../daplt/ep_state.c"
#include "../daplt/ring.c"
#include "../daplt/table.c"

MODULE_DESCRIPTION("KUnit tests of daplt");
MODULE_LICENSE("GPL");
