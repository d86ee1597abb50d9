/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#ifndef DAPLT_DAT_ACTION_H
#define DAPLT_DAT_ACTION_H

#include "dat/ia.h"

extern const struct context_ops ia_context_ops;

int ia_watch(struct ia *ia);
void ia_raise(struct object *object, enum async_event event, struct event_queue *held);
void ep_report(struct object *ep, uint32_t qp_num, enum daplt_report report);

#endif
