// SPDX-License-Identifier: GPL-2.0
/*
 * The order of events between an EVD's connections. A client may make several, and end
 * the first as soon as it has the last. Its server expects to see that order, but the
 * kernel handles each connection's messages apart from the others'. So a disconnect by
 * the peer waits for the accepts that were made before it. Under the endpoint's lock.
 */
#include "ep/order.h"

/* An accept that takes longer than this has not been confirmed yet. */
#define AWAIT_LIMIT	HZ

void daplt_ep_list_accept(struct daplt_ep *ep)
{
	struct daplt_evd *evd = ep->evd;

	spin_lock_irq(&evd->lock);
	ep->accept_number = ++evd->accept_count;
	list_add_tail(&ep->accept_link, &evd->accepts);
	spin_unlock_irq(&evd->lock);
}

/* After its outcome has been posted. */
void daplt_ep_unlist_accept(struct daplt_ep *ep)
{
	spin_lock_irq(&ep->evd->lock);
	list_del_init(&ep->accept_link);
	spin_unlock_irq(&ep->evd->lock);
}

/* If this returns true, the endpoint's timer runs, and it is to be asked again then. */
bool daplt_ep_await_accepts(struct daplt_ep *ep)
{
	struct daplt_evd *evd = ep->evd;
	struct daplt_ep *oldest;

	lockdep_assert_held(&ep->lock);
	spin_lock_irq(&evd->lock);
	if (!ep->awaits_accepts) {
		ep->accept_number = evd->accept_count;
		ep->since = jiffies;
	}
	for (;;) {
		oldest = list_first_entry_or_null(&evd->accepts, struct daplt_ep, accept_link);
		ep->awaits_accepts = oldest && oldest->accept_number <= ep->accept_number;
		if (!ep->awaits_accepts || time_before(jiffies, ep->since + AWAIT_LIMIT))
			break;
		/* A silent initiator delays the others only once. */
		list_del_init(&oldest->accept_link);
	}
	spin_unlock_irq(&evd->lock);

	if (ep->awaits_accepts)
		daplt_ep_poll_soon(ep);
	return ep->awaits_accepts;
}
