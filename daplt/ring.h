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
};

int daplt_ring_init(struct daplt_ring *ring, u32 length);
void daplt_ring_destroy(struct daplt_ring *ring);
void daplt_ring_copy(struct daplt_ring *to, const struct daplt_ring *from);
void daplt_ring_describe(const struct daplt_ring *ring, struct daplt_ring_layout *layout);
int daplt_ring_map(const struct daplt_ring *ring, struct vm_area_struct *vma);

static inline struct daplt_event *daplt_ring_entry(const struct daplt_ring *ring, u32 number)
{
	u32 offset = sizeof(struct daplt_ring_header) +
		     (number & (ring->entries - 1)) * sizeof(struct daplt_event);

	return ring->pages[offset >> PAGE_SHIFT].address + (offset & ~PAGE_MASK);
}

/* How many events are queued. A head that makes no sense makes the ring full. */
static inline u32 daplt_ring_used(const struct daplt_ring *ring)
{
	/* The process has read an entry before it gives it back. */
	u32 used = ring->tail - smp_load_acquire(&ring->header->head);

	return min(used, ring->entries);
}

static inline bool daplt_ring_push(struct daplt_ring *ring, const struct daplt_event *event)
{
	if (daplt_ring_used(ring) == ring->entries)
		return false;
	*daplt_ring_entry(ring, ring->tail++) = *event;
	/* The entry is whole before the process can see it. */
	smp_store_release(&ring->header->tail, ring->tail);
	return true;
}

#endif
