/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DAPLT_CORE_ERROR_H
#define DAPLT_CORE_ERROR_H

#include <rdma/daplt.h>

/* An error with an &enum daplt_cause. It lies past every errno, and main.c gives it one. */
#define DAPLT_CAUSE_BASE	1024
#define DAPLT_ERROR(cause)	(-(DAPLT_CAUSE_BASE + DAPLT_CAUSE_##cause))

#endif
