/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DAPLT_EP_PROGRESS_H
#define DAPLT_EP_PROGRESS_H

#include "ep/ep.h"

/* How long a graceful disconnect waits for its peer. A lost DREQ is sent again within this. */
#define DAPLT_CLOSE_US	(5 * USEC_PER_SEC)

bool daplt_ep_has_requests(const struct daplt_ep *ep);
void daplt_ep_follow_progress(struct daplt_ep *ep, u64 period_us);
bool daplt_ep_check_progress(struct daplt_ep *ep);
void daplt_ep_watch_stalls(struct daplt_ep *ep);
enum daplt_input daplt_ep_check_stall(struct daplt_ep *ep);
void daplt_ep_handle_keepalive(struct work_struct *work);
enum daplt_input daplt_ep_start_shutdown(struct daplt_ep *ep);
enum daplt_input daplt_ep_check_shutdown(struct daplt_ep *ep);
void daplt_ep_stop_probe(struct daplt_ep *ep);

#endif
