/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The names that our registry serves from daplt without a line in dat.conf. */
#ifndef DAPLT_COMMON_BUILTIN_H
#define DAPLT_COMMON_BUILTIN_H

#include "common/ports.h"

#define BUILTIN_PREFIX	"daplt-"

bool builtin_find(const char *name, char interface[IF_NAMESIZE]);

#endif
