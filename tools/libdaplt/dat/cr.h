/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#ifndef DAPLT_DAT_CR_H
#define DAPLT_DAT_CR_H

#include "dat/evd.h"

int cr_take_event(struct evd *evd, const struct daplt_ring_entry *entry);
void cr_translate(const struct event *from, DAT_EVENT *to);

extern typeof(dat_cr_query) cr_query;
extern typeof(dat_cr_accept) cr_accept;
extern typeof(dat_cr_reject) cr_reject;
extern typeof(dat_cr_handoff) cr_handoff;

#endif
