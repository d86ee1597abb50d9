/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#ifndef DAPLT_COMMON_FAULT_H
#define DAPLT_COMMON_FAULT_H

#include <rdma/daplt.h>

#include "common/util.h"

#define PARAMETERS	"/sys/module/daplt/parameters"

/* An error is an errno, or one of these where an errno would not say enough. */
enum error {
	ERROR_MEMLOCK = 1024,
	ERROR_RDMA_CGROUP,
	ERROR_CAUSE,	/* plus an &enum daplt_cause */
	ERROR_MAX_OBJECTS = ERROR_CAUSE + DAPLT_CAUSE_MAX_OBJECTS,
	ERROR_MAX_ENTRIES = ERROR_CAUSE + DAPLT_CAUSE_MAX_ENTRIES,
	ERROR_NAMESPACE = ERROR_CAUSE + DAPLT_CAUSE_NAMESPACE,
	ERROR_NO_DEVICE = ERROR_CAUSE + DAPLT_CAUSE_NO_DEVICE,
	ERROR_SIW = ERROR_CAUSE + DAPLT_CAUSE_SIW,
	ERROR_NO_QP = ERROR_CAUSE + DAPLT_CAUSE_NO_QP,
};

/* Why something failed: an error, and text for a person. */
struct fault {
	int error;
	char cause[256];
	char cure[256];
};

const char *error_limit(int error);

/* These fill in @fault and return -1, as does every function that takes one and fails. */
int __printf(4, 5) set_fault(struct fault *fault, int error, const char *cure,
			     const char *cause, ...);
int errno_fault(struct fault *fault, int error, const char *what);

#endif
