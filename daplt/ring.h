/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The event ring that a process maps. The module's release of tail pairs with
 * the process's acquire of it, and the process's release of head with the
 * acquire here. Nothing but head is read back, and it is only compared. The
 * caller serialises all calls.
 */
#ifndef DAPLT_RING_H
#define DAPLT_RING_H

#include <linux/minmax.h>
#include <linux/mm_types.h>
#include <rdma/daplt.h>

struct daplt_ring_page {
	struct page *page;
	void *address;
};

struct daplt_ring {
	struct daplt_ring_header *header;
	struct daplt_ring_page *pages;
	u32 page_count;
	u32 entries;
	u32 tail;
	/* The entry for event number tail, and the end of those that follow it in memory. */
	struct daplt_event *next;
	struct daplt_event *stop;
};

int daplt_ring_init(struct daplt_ring *ring, u32 length);
void daplt_ring_destroy(struct daplt_ring *ring);
void daplt_ring_seek(struct daplt_ring *ring);
void daplt_ring_copy(struct daplt_ring *to, const struct daplt_ring *from);
void daplt_ring_describe(const struct daplt_ring *ring, struct daplt_ring_layout *layout);
int daplt_ring_map(const struct daplt_ring *ring, struct vm_area_struct *vma);

/* How many events are queued, unless the process has stored a head that makes no sense. */
static __always_inline u32 daplt_ring_claimed(const struct daplt_ring *ring)
{
	/* The process has read an entry before it gives it back. */
	return ring->tail - smp_load_acquire(&ring->header->head);
}

/* The same, but such a head makes the ring full. */
static inline u32 daplt_ring_used(const struct daplt_ring *ring)
{
	return min(daplt_ring_claimed(ring), ring->entries);
}

/* The caller has seen that there is room. */
static __always_inline void daplt_ring_put(struct daplt_ring *ring, const struct daplt_event *event)
{
	struct daplt_event *entry = ring->next;

	*entry = *event;
	/* The entry is whole before the process can see it. */
	smp_store_release(&ring->header->tail, ++ring->tail);
	ring->next = ++entry;
	if (unlikely(entry == ring->stop))
		daplt_ring_seek(ring);
}

static inline bool daplt_ring_push(struct daplt_ring *ring, const struct daplt_event *event)
{
	if (daplt_ring_claimed(ring) >= ring->entries)
		return false;
	daplt_ring_put(ring, event);
	return true;
}

#endif
