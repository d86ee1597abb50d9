/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#ifndef DAPLTCTL_LIBIBVERBS_H
#define DAPLTCTL_LIBIBVERBS_H

#include "common/fault.h"

int load_libibverbs(struct fault *fault);
int probe_verbs(const char *name, struct fault *fault);

#endif
