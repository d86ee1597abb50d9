/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DAPLT_EP_MACHINE_H
#define DAPLT_EP_MACHINE_H

#include "ep/ep.h"

int daplt_ep_input(struct daplt_ep *ep, enum daplt_input input);
int daplt_ep_lock_input(struct daplt_ep *ep, enum daplt_input input);
daplt_conn_handler daplt_ep_handle_event;
void daplt_ep_handle_timer(struct work_struct *work);
void daplt_count_outcome(struct daplt_ia *ia, enum daplt_outcome outcome);

/* Why the endpoint's state would refuse @input, or 0. */
static inline int daplt_ep_refuses(struct daplt_ep *ep, enum daplt_input input)
{
	lockdep_assert_held(&ep->lock);
	return daplt_ep_step(ep->state, input).error;
}

#endif
