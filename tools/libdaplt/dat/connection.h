/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#ifndef DAPLT_DAT_CONNECTION_H
#define DAPLT_DAT_CONNECTION_H

#include "dat/ep.h"

/* That of one event. The event and its endpoint each have a reference. */
struct private_data {
	struct refs refs;
	uint32_t size;
	uint8_t bytes[DAPLT_PRIVATE_DATA_SIZE] __aligned(8);
};

void private_data_put(struct private_data *data);
void ep_make_ready(struct ep *ep, const struct daplt_path *path, uint8_t reads_in,
		   uint8_t reads_out);
int ep_take_event(struct evd *evd, const struct daplt_ring_entry *entry);
void connection_translate(struct evd *evd, const struct event *from, DAT_EVENT *to);

#endif
