// SPDX-License-Identifier: GPL-2.0
/*
 * The memory of a queue's slots. They are linked in a ring, and so can lie in
 * several allocations, none of which kmalloc has to round up by much.
 */
#include <linux/slab.h>

#include "alloc.h"
#include "ep.h"

/* All there is to a queue of no depth, which is always full. */
static struct daplt_slot no_slot __ro_after_init = { .state = DAPLT_SLOT_POSTED };

/* Fills in the event of a transfer. */
void daplt_slot_prepare(struct daplt_slot *slot, u8 op, u8 flags, u64 cookie, u32 length)
{
	const struct daplt_ep *ep = slot->queue->qp->ep;

	slot->notice.event = (struct daplt_event){
		.type = DAPLT_EVENT_TRANSFER,
		.op = op,
		.flags = flags,
		.handle = ep->obj.handle,
		.context = ep->obj.context,
		.cookie = cookie,
		.length = length,
	};
}

/* How many of @count slots of @size bytes to allocate next. */
static u32 chunk_length(u32 count, size_t size)
{
	size_t wanted = min_t(size_t, count * size, PAGE_SIZE);
	size_t given = kmalloc_size_roundup(wanted);

	if (given - wanted > wanted / 8)
		wanted = rounddown_pow_of_two(wanted);
	return max_t(u32, wanted / size, 1);
}

/* Gives @queue slots with room for @segments. Even after a failure they must be destroyed. */
int daplt_slots_create(struct daplt_queue *queue, u32 depth, u32 segments)
{
	struct daplt_slot *slot, **link = &queue->next;
	size_t size = struct_size(slot, segments, segments);

	queue->next = &no_slot;
	while (queue->depth < depth) {
		u32 i, count = chunk_length(depth - queue->depth, size);
		/* Whole cache lines, or a neighbour could be another thread's slot. */
		void *chunk = kzalloc(L1_CACHE_ALIGN(count * size), DAPLT_GFP_SIZED);

		if (!chunk)
			return -ENOMEM;
		for (i = 0; i < count; i++) {
			slot = chunk + i * size;
			slot->queue = queue;
			slot->allocated = !i;
			slot->state = DAPLT_SLOT_READY;
			daplt_slot_prepare(slot, 0, 0, 0, 0);
			*link = slot;
			link = &slot->next;
		}
		queue->depth += count;
	}
	*link = queue->next;
	queue->oldest = queue->next;
	return 0;
}

void daplt_slots_destroy(struct daplt_queue *queue)
{
	struct daplt_slot *slot = queue->next, *chunk = NULL;
	u32 i;

	if (!queue->depth)
		return;
	while (!slot->allocated)
		slot = slot->next;
	for (i = 0; i < queue->depth; i++, slot = slot->next) {
		if (slot->allocated) {
			kfree(chunk);
			chunk = slot;
		}
	}
	kfree(chunk);
}
