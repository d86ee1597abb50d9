/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#ifndef DAPLT_VERBS_ASYNC_H
#define DAPLT_VERBS_ASYNC_H

#include "verbs/context.h"

bool async_take_events(struct context *context);

#endif
