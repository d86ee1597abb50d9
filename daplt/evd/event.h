/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DAPLT_EVD_EVENT_H
#define DAPLT_EVD_EVENT_H

#include "evd/evd.h"

void daplt_evd_wake(struct daplt_evd *evd);
void daplt_evd_post(struct daplt_evd *evd, struct daplt_event_node *node);
void daplt_evd_post_urgent(struct daplt_evd *evd, struct daplt_event_node *node);
void daplt_evd_cancel(struct daplt_evd *evd, struct daplt_event_node *node);
bool daplt_evd_holds(struct daplt_evd *evd, const struct daplt_event_node *node);
bool daplt_evd_taken(struct daplt_evd *evd, const struct daplt_event_node *node);
u64 daplt_evd_queued(struct daplt_evd *evd);
void daplt_evd_handle_signal(struct daplt_channel *channel);
enum hrtimer_restart daplt_evd_handle_timer(struct hrtimer *timer);

/* Makes a node that is not waiting into a bare event about @obj. */
static inline void daplt_event_prepare(struct daplt_event_node *node,
				       const struct daplt_object *obj, enum daplt_event_type type)
{
	node->event = (struct daplt_event){
		.type = type,
		.handle = obj->handle,
		.context = obj->context,
	};
	node->detail = NULL;
}

#endif
