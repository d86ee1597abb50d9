/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DAPLT_EVD_RING_H
#define DAPLT_EVD_RING_H

#include <linux/list.h>
#include <rdma/daplt.h>

/**
 * struct daplt_event_node - an event with room of its own, so that posting it cannot fail
 * @event: the event
 * @detail: the rest of it, or NULL. Neither may change while the node waits.
 * @link: in a ring's list while it waits for an entry
 * @number: the event's number in the ring, once it has had one
 */
struct daplt_event_node {
	struct daplt_event event;
	const struct daplt_detail *detail;
	struct list_head link;
	u32 number;
};

/**
 * struct daplt_ring_writer - the module's end of a ring; its owner serialises the calls
 * @shared: the page that the process maps
 * @tail: the true value of the shared one
 * @waiting: likewise
 * @nodes: the events that wait
 */
struct daplt_ring_writer {
	struct daplt_ring *shared;
	u32 tail;
	u32 waiting;
	struct list_head nodes;
};

void daplt_ring_init(struct daplt_ring_writer *ring, struct daplt_ring *shared);
u32 daplt_ring_count(const struct daplt_ring_writer *ring);
bool daplt_ring_refill(struct daplt_ring_writer *ring);
void daplt_ring_post(struct daplt_ring_writer *ring, struct daplt_event_node *node);
void daplt_ring_cancel(struct daplt_ring_writer *ring, struct daplt_event_node *node);
bool daplt_ring_taken(const struct daplt_ring_writer *ring, const struct daplt_event_node *node);

static inline void daplt_event_node_init(struct daplt_event_node *node)
{
	INIT_LIST_HEAD(&node->link);
}

#endif
