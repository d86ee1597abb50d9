// SPDX-License-Identifier: GPL-2.0
/* Pacing the keep-alive, which only the process can send. Process context. */
#include "ep/keepalive.h"

void daplt_ep_start_keepalive(struct daplt_ep *ep)
{
	u64 period_us = (u64)ep->obj.ia->keepalive * USEC_PER_SEC;

	lockdep_assert_held(&ep->lock);
	if (period_us)
		daplt_timer_start(&ep->obj, &ep->keepalive, period_us);
}

void daplt_ep_handle_keepalive(struct work_struct *work)
{
	struct daplt_ep *ep = container_of(to_delayed_work(work), struct daplt_ep, keepalive.work);

	mutex_lock(&ep->lock);
	if (daplt_timer_expired(&ep->obj, &ep->keepalive) && ep->state == DAPLT_CONNECTED) {
		if (daplt_evd_taken(ep->evd, &ep->action)) {
			daplt_event_prepare(&ep->action, &ep->obj, DAPLT_EVENT_KEEPALIVE);
			daplt_evd_post(ep->evd, &ep->action);
		}
		daplt_ep_start_keepalive(ep);
	}
	mutex_unlock(&ep->lock);
	daplt_put(&ep->obj);
}
