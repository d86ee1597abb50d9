/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#ifndef DAPLT_DAT_DATAGRAM_H
#define DAPLT_DAT_DATAGRAM_H

#include "dat/ep.h"

int peer_command(struct ep *ep, unsigned long number, void *argument,
		 struct daplt_conn_param *param);
int peer_take_event(struct evd *evd, const struct daplt_ring_entry *entry);
void peer_translate(const struct event *from, DAT_EVENT *to);
struct ah *peer_get_ah(const struct ia *ia, const DAT_IB_ADDR_HANDLE *address);
DAT_RETURN peer_free_address(DAT_EP_HANDLE handle, const DAT_IB_ADDR_HANDLE *address);
DAT_RETURN peer_free_data(DAT_EP_HANDLE handle, DAT_CONTEXT context);
void peers_stop(struct ep *ep);
void peers_free(struct ep *ep);
void datagrams_await(struct ia *ia);

#endif
