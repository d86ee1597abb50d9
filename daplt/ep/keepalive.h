/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DAPLT_EP_KEEPALIVE_H
#define DAPLT_EP_KEEPALIVE_H

#include "ep/ep.h"

void daplt_ep_start_keepalive(struct daplt_ep *ep);
void daplt_ep_handle_keepalive(struct work_struct *work);

#endif
