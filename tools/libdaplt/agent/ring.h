/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#ifndef DAPLT_AGENT_RING_H
#define DAPLT_AGENT_RING_H

#include "agent/command.h"

int ring_map(const struct object *evd, uint64_t offset, struct daplt_ring **ring);
void ring_unmap(struct daplt_ring *ring);
const struct daplt_ring_entry *ring_peek(const struct object *evd, struct daplt_ring *ring);

/* The events that the module has for the process. Needs no lock. */
static inline uint32_t ring_count(const struct daplt_ring *ring)
{
	/* An event that stops waiting has moved the tail by then. */
	uint32_t waiting = load_acquire(ring->waiting), head = load_acquire(ring->head);

	return waiting + load_acquire(ring->tail) - head;
}

/* Under the EVD's lock: tells the module that the CQs are attended to. */
static inline void ring_show_poll(struct daplt_ring *ring)
{
	ring->polls++;
}

/* Gives back the entry from ring_peek(), once all that it asks has been done. */
static inline void ring_advance(struct daplt_ring *ring)
{
	store_release(ring->head, ring->head + 1);
}

#endif
