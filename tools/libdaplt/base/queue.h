/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The events that an EVD holds for its consumer, in order. Under the EVD's lock. */
#ifndef DAPLT_BASE_QUEUE_H
#define DAPLT_BASE_QUEUE_H

#include "base/object.h"

enum event_type {
	EVENT_SEND = DAT_DTO_SEND,
	EVENT_WRITE = DAT_DTO_RDMA_WRITE,
	EVENT_READ = DAT_DTO_RDMA_READ,
	EVENT_RECV = DAT_DTO_RECEIVE,
	EVENT_SEND_DATAGRAM,
	EVENT_WRITE_IMMEDIATE,
	EVENT_FETCH_ADD,
	EVENT_COMPARE_SWAP,
	/* The others are not transfers. */
	EVENT_BIND,
	EVENT_REQUEST,
	EVENT_CONNECTION,
	EVENT_PEER,
	EVENT_ASYNC,
	EVENT_SOFTWARE,
};

/* What a receive took. */
enum event_flags {
	EVENT_DATAGRAM = 1 << 0,
	EVENT_IMMEDIATE = 1 << 1,
	EVENT_WRITTEN = 1 << 2,
	EVENT_INVALIDATED = 1 << 3,
};

enum async_event {
	ASYNC_IA_LOST,
	ASYNC_PORT_DOWN,
	ASYNC_PORT_UP,
	ASYNC_EVD_OVERFLOW,
	ASYNC_EVD_ERROR,
	ASYNC_EP_ERROR,
	ASYNC_EP_LEFT_SRQ,
	ASYNC_EP_WATERMARK,
	ASYNC_SRQ_ERROR,
	ASYNC_SRQ_WATERMARK,
};

/**
 * struct event - a queued event
 * @type: an &enum event_type
 * @status: a completion's DAT status, an &enum daplt_outcome or an &enum async_event
 * @flags: &enum event_flags
 * @length: of a transfer
 * @cookie: the consumer's, or a pointer to what else the event brings
 * @object: what it is about, which may have been freed since
 * @serial: that object's
 * @data: immediate data, or the key that was invalidated
 */
struct event {
	uint8_t type;
	uint8_t status;
	uint16_t flags;
	uint32_t length;
	uint64_t cookie;
	struct object *object;
	uint32_t serial;
	uint32_t data;
};

/**
 * struct event_queue - a ring that never refuses a completion
 * @events: the ring
 * @mask: one less than its size
 * @head: the oldest event's place
 * @count: how many there are; posts read this without the lock
 * @limit: posts are refused while there are more. The ring has room for
 *	this many, and for every post that can be outstanding besides.
 * @length: the EVD's
 * @depth: of all the work queues that complete here
 * @notifying: the events up to the last that was not quiet
 * @notified: there has been such an event since this was cleared
 * @unsignalled: it has a completion for which a CQ may have given no signal
 * @discards: it is nobody's, and keeps nothing
 * @changed: for whoever adds events from outside the EVD's own calls, before unlocking
 */
struct event_queue {
	struct event *events;
	uint32_t mask;
	uint32_t head;
	uint32_t count;
	uint32_t limit;
	uint32_t length;
	uint32_t depth;
	uint32_t notifying;
	bool notified;
	bool unsignalled;
	bool discards;
	void (*changed)(struct event_queue *queue, bool wake);
};

/* Posts go on working with so many events queued, however short the EVD. */
#define QUEUE_MIN_LENGTH	64U

int queue_resize(struct event_queue *queue, uint32_t length, uint32_t depth);
int queue_make_room(struct event_queue *queue);

static inline struct event *queue_at(const struct event_queue *queue, uint32_t index)
{
	return &queue->events[(queue->head + index) & queue->mask];
}

/* Acts as if the last event had not been quiet. */
static inline void queue_notify(struct event_queue *queue)
{
	queue->notifying = queue->count;
	queue->notified = true;
}

/* For a post's completion; or for any other event, after queue_make_room(). */
static inline void queue_push(struct event_queue *queue, const struct event *event, bool quiet)
{
	if (unlikely(queue->discards))
		return;
	*queue_at(queue, queue->count) = *event;
	WRITE_ONCE(queue->count, queue->count + 1);
	if (likely(!quiet))
		queue_notify(queue);
}

/* The event stays valid until the next push. */
static inline const struct event *queue_pop(struct event_queue *queue)
{
	const struct event *event = queue_at(queue, 0);

	WRITE_ONCE(queue->count, queue->count - 1);
	/* Starting again keeps a large ring's pages untouched. */
	queue->head = queue->count ? queue->head + 1 : 0;
	queue->notifying -= !!queue->notifying;
	return event;
}

/* Needs no lock. */
static inline bool queue_is_full(const struct event_queue *queue)
{
	return READ_ONCE(queue->count) > READ_ONCE(queue->limit);
}

/* The object of @event, live or dead; NULL if its memory has been reused since. */
static inline void *event_object(const struct event *event)
{
	struct object *object = event->object;

	return likely(object && READ_ONCE(object->serial) == event->serial) ? object : NULL;
}

#endif
