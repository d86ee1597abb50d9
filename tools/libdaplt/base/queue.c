// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Sizing an EVD's queue, so that adding a completion cannot fail. */
#include <stdlib.h>

#include "base/queue.h"

#define MAX_SIZE	(1U << 31)

static int queue_grow(struct event_queue *queue, uint64_t needed)
{
	uint32_t size = QUEUE_MIN_LENGTH;
	struct event *events;

	if (queue->discards || (queue->events && needed <= queue->mask + 1ULL))
		return 0;
	if (needed > MAX_SIZE)
		return ENOMEM;
	while (size < needed)
		size *= 2;
	events = reallocarray(NULL, size, sizeof(*events));
	if (!events)
		return ENOMEM;
	for (uint32_t i = 0; i < queue->count; i++)
		events[i] = *queue_at(queue, i);
	free(queue->events);
	queue->events = events;
	queue->mask = size - 1;
	queue->head = 0;
	return 0;
}

/* Returns 0 or ENOMEM. Only an increase can fail. */
int queue_resize(struct event_queue *queue, uint32_t length, uint32_t depth)
{
	uint64_t limit = (uint64_t)MAX(length, QUEUE_MIN_LENGTH) + depth;
	int error = 0;

	if (length > queue->length || depth > queue->depth)
		error = queue_grow(queue, MAX(limit, queue->count) + depth);
	if (error)
		return error;
	queue->length = length;
	queue->depth = depth;
	WRITE_ONCE(queue->limit, limit);
	return 0;
}

/* For one event that no post has made room for. Returns 0 or ENOMEM. */
int queue_make_room(struct event_queue *queue)
{
	return queue_grow(queue, queue->count + 1ULL + queue->depth);
}
