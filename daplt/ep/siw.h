/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DAPLT_EP_SIW_H
#define DAPLT_EP_SIW_H

#include "ep/ep.h"

enum daplt_input daplt_ep_check_stream(struct daplt_ep *ep, u64 limit_us, bool *moving);
enum daplt_input daplt_ep_start_shutdown(struct daplt_ep *ep);
enum daplt_input daplt_ep_check_shutdown(struct daplt_ep *ep);

#endif
