/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#ifndef DAPLT_DAT_RING_H
#define DAPLT_DAT_RING_H

#include "dat/evd.h"

int evd_take_ring(struct evd *evd);
void evd_drop_events(struct evd *evd);
int evd_add_event(struct evd *evd, const struct event *event);

#endif
