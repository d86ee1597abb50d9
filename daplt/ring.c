// SPDX-License-Identifier: GPL-2.0
/*
 * A ring's memory. It is made of single pages, which are charged to the memory
 * cgroup, need no kernel mapping, and last as long as a process maps them.
 */
#include <linux/log2.h>
#include <linux/mm.h>
#include <linux/slab.h>

#include "alloc.h"
#include "ring.h"

/* As many as share one small page with the header. */
#define MIN_ENTRIES	64U

static_assert(sizeof(struct daplt_ring_header) % sizeof(struct daplt_event) == 0);
static_assert(PAGE_SIZE % sizeof(struct daplt_event) == 0);

static struct daplt_event *find_entry(const struct daplt_ring *ring, u32 number)
{
	u32 offset = sizeof(struct daplt_ring_header) +
		     (number & (ring->entries - 1)) * sizeof(struct daplt_event);

	return ring->pages[offset >> PAGE_SHIFT].address + (offset & ~PAGE_MASK);
}

/* Points the ring at the entry for its tail. */
void daplt_ring_seek(struct daplt_ring *ring)
{
	struct daplt_event *next = find_entry(ring, ring->tail);
	u32 in_ring = ring->entries - (ring->tail & (ring->entries - 1));
	u32 in_page = (PAGE_SIZE - offset_in_page(next)) / sizeof(*next);

	ring->next = next;
	ring->stop = next + min(in_ring, in_page);
}

/* May sleep. After a failure there is nothing to destroy. */
int daplt_ring_init(struct daplt_ring *ring, u32 length)
{
	u32 entries = roundup_pow_of_two(max(length, MIN_ENTRIES));
	u32 count = DIV_ROUND_UP(sizeof(*ring->header) + entries * sizeof(struct daplt_event),
				 PAGE_SIZE);

	*ring = (struct daplt_ring){ .entries = entries };
	ring->pages = kvmalloc_array(count, sizeof(*ring->pages), DAPLT_GFP_SIZED);
	if (!ring->pages)
		return -ENOMEM;

	while (ring->page_count < count) {
		struct page *page = alloc_page(DAPLT_GFP_SIZED | __GFP_ZERO);

		if (!page) {
			daplt_ring_destroy(ring);
			return -ENOMEM;
		}
		ring->pages[ring->page_count].page = page;
		ring->pages[ring->page_count++].address = page_address(page);
	}
	ring->header = ring->pages[0].address;
	daplt_ring_seek(ring);
	return 0;
}

void daplt_ring_destroy(struct daplt_ring *ring)
{
	while (ring->page_count)
		put_page(ring->pages[--ring->page_count].page);
	kvfree(ring->pages);
	ring->pages = NULL;
}

/* Gives a new ring the counters and events of @from: the newest, if a changed head shows more. */
void daplt_ring_copy(struct daplt_ring *to, const struct daplt_ring *from)
{
	u32 used = daplt_ring_used(from);
	u32 number = from->tail - min(used, to->entries);

	to->header->head = number;
	for (; number != from->tail; number++)
		*find_entry(to, number) = *find_entry(from, number);
	to->tail = number;
	to->header->tail = number;
	daplt_ring_seek(to);
}

/* Fills in all but the offset. */
void daplt_ring_describe(const struct daplt_ring *ring, struct daplt_ring_layout *layout)
{
	layout->length = ring->page_count << PAGE_SHIFT;
	layout->first = sizeof(*ring->header);
	layout->entries = ring->entries;
	layout->entry_size = sizeof(struct daplt_event);
}

int daplt_ring_map(const struct daplt_ring *ring, struct vm_area_struct *vma)
{
	int ret = 0;
	u32 i;

	if (vma_pages(vma) != ring->page_count)
		return -EINVAL;
	for (i = 0; i < ring->page_count && !ret; i++)
		ret = vm_insert_page(vma, vma->vm_start + i * PAGE_SIZE, ring->pages[i].page);
	return ret;
}
