/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#ifndef DAPLT_DAT_EVENT_H
#define DAPLT_DAT_EVENT_H

#include "dat/ep.h"

void event_translate(struct evd *evd, const struct event *from, struct dat_event *to);
void event_translate_plain(struct evd *evd, const struct slot *slot, uint32_t length,
			   struct dat_event *to);
void set_extension(DAT_EVENT *event, int number, const DAT_IB_EXTENSION_EVENT_DATA *data);

#endif
