// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The process's end of an EVD's ring. One thread at a time takes its events. */
#include <sys/mman.h>

#include "agent/ring.h"

int ring_map(const struct object *evd, uint64_t offset, struct daplt_ring **ring)
{
	void *map = mmap64(NULL, sizeof(**ring), PROT_READ | PROT_WRITE, MAP_SHARED, evd->fd,
			   offset);

	if (map == MAP_FAILED)
		return errno;
	*ring = map;
	return 0;
}

void ring_unmap(struct daplt_ring *ring)
{
	if (ring)
		munmap(ring, sizeof(*ring));
}

/* The oldest event, or NULL. */
const struct daplt_ring_entry *ring_peek(const struct object *evd, struct daplt_ring *ring)
{
	if (load_acquire(ring->waiting) && load_acquire(ring->tail) == ring->head)
		command(evd, DAPLT_EVD_WAIT, &COMMAND(evd_wait, .evd = evd->handle));
	if (load_acquire(ring->tail) == ring->head)
		return NULL;
	return &ring->entries[ring->head % DAPLT_RING_ENTRIES];
}
