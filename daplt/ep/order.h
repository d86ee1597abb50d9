/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DAPLT_EP_ORDER_H
#define DAPLT_EP_ORDER_H

#include "ep/ep.h"

void daplt_ep_list_accept(struct daplt_ep *ep);
void daplt_ep_unlist_accept(struct daplt_ep *ep);
bool daplt_ep_await_accepts(struct daplt_ep *ep);

#endif
