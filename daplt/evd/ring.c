// SPDX-License-Identifier: GPL-2.0
/*
 * Writing events to a ring. Any context.
 *
 * The module stores the tail with release order after an entry, and the process
 * the head after it has copied one. The head is only compared: a wrong one makes
 * the ring look full, or lets its owner's own events be overwritten.
 */
#include <linux/minmax.h>
#include <linux/string.h>
#include <asm/barrier.h>

#include "evd/ring.h"

void daplt_ring_init(struct daplt_ring_writer *ring, struct daplt_ring *shared)
{
	*ring = (struct daplt_ring_writer){ .shared = shared };
	INIT_LIST_HEAD(&ring->nodes);
}

static u32 ring_used(const struct daplt_ring_writer *ring)
{
	/* Pairs with the process's release. */
	return min_t(u32, ring->tail - smp_load_acquire(&ring->shared->head), DAPLT_RING_ENTRIES);
}

/* The events that the process has yet to take. */
u32 daplt_ring_count(const struct daplt_ring_writer *ring)
{
	return ring_used(ring) + ring->waiting;
}

static void ring_write(struct daplt_ring_writer *ring, struct daplt_event_node *node)
{
	struct daplt_ring_entry *entry = &ring->shared->entries[ring->tail % DAPLT_RING_ENTRIES];
	const struct daplt_detail *detail = node->detail;

	entry->event = node->event;
	if (detail)
		memcpy(&entry->detail, detail,
		       offsetof(struct daplt_detail, data) +
		       min_t(size_t, detail->data_length, sizeof(detail->data)));
	node->number = ring->tail;
	WRITE_ONCE(ring->tail, ring->tail + 1);
	/* Pairs with the process's acquire. */
	smp_store_release(&ring->shared->tail, ring->tail);
}

void daplt_ring_cancel(struct daplt_ring_writer *ring, struct daplt_event_node *node)
{
	if (list_empty(&node->link))
		return;
	list_del_init(&node->link);
	/* A process that sees this has seen the tail move. */
	smp_store_release(&ring->shared->waiting, --ring->waiting);
}

/* Gives waiting events the room that the process has made. Returns whether any moved. */
bool daplt_ring_refill(struct daplt_ring_writer *ring)
{
	u32 count = ring->waiting ? min(ring->waiting, DAPLT_RING_ENTRIES - ring_used(ring)) : 0;
	struct daplt_event_node *node;
	u32 i;

	for (i = 0; i < count; i++) {
		node = list_first_entry(&ring->nodes, struct daplt_event_node, link);
		ring_write(ring, node);
		daplt_ring_cancel(ring, node);
	}
	return count;
}

/* A node that is waiting already keeps its place. */
void daplt_ring_post(struct daplt_ring_writer *ring, struct daplt_event_node *node)
{
	if (!list_empty(&node->link))
		return;
	daplt_ring_refill(ring);
	if (!ring->waiting && ring_used(ring) < DAPLT_RING_ENTRIES) {
		ring_write(ring, node);
	} else {
		list_add_tail(&node->link, &ring->nodes);
		WRITE_ONCE(ring->shared->waiting, ++ring->waiting);
	}
}

/* Whether the event that @node last posted, perhaps on another ring, is no longer in this one. */
bool daplt_ring_taken(const struct daplt_ring_writer *ring, const struct daplt_event_node *node)
{
	return list_empty(&node->link) && ring->tail - 1 - node->number >= ring_used(ring);
}
