/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#ifndef DAPLT_COMMON_UVERBS_H
#define DAPLT_COMMON_UVERBS_H

#include "common/fault.h"

int uverbs_check_node(const char *device, struct fault *fault);
int uverbs_no_provider(const char *device, struct fault *fault);
int uverbs_open_fault(int error, struct fault *fault);

#endif
