/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DAPLT_EP_PROGRESS_H
#define DAPLT_EP_PROGRESS_H

#include "ep/ep.h"

bool daplt_ep_has_requests(const struct daplt_ep *ep);
void daplt_ep_follow_progress(struct daplt_ep *ep, u64 period_us);
bool daplt_ep_check_progress(struct daplt_ep *ep);
void daplt_ep_watch_stalls(struct daplt_ep *ep);
enum daplt_input daplt_ep_check_stall(struct daplt_ep *ep);
void daplt_ep_stop_probe(struct daplt_ep *ep);

#endif
