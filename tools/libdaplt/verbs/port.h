/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#ifndef DAPLT_VERBS_PORT_H
#define DAPLT_VERBS_PORT_H

#include "verbs/context.h"

void port_take_event(struct device *device, const struct ibv_async_event *event);
int port_watch_link(struct device *device, unsigned int port);
void port_take_link_events(struct device *device);

#endif
