/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * A fuzzer of daplt's ioctls. The threads of a worker process share two IAs and
 * a record of recent objects. They use it without locks, on purpose: a stale or
 * torn entry is one more bad input.
 */
#ifndef TESTING_FUZZ_H
#define TESTING_FUZZ_H

#include <pthread.h>

#include "raw.h"

#define COMMANDS	(DAPLT_LIST_OBJECTS - DAPLT_INFO + 1)
#define TYPES		(DAPLT_TYPE_PEER + 1)
/* Slot 0 of a pool holds an object that fits with the other slots 0, and is seldom freed. */
#define POOL		6
#define ARENA_SIZE	(256 * KIB)
/* The start of the arena, which shares a page with LMRs and is in none. */
#define CANARY_SIZE	256
#define CANARY		0xa5

/* Shared by all workers. */
struct tally {
	uint64_t calls[COMMANDS], successes[COMMANDS];
	uint64_t mutated, faults, established, transfers;
	/* The only ports that a worker connects to: ones that workers have listened on. */
	uint16_t ports[POOL];
};

struct ring {
	pthread_mutex_t lock;
	struct raw_evd evd;
};

struct adapter {
	int fd;
	uint32_t id;
	struct adapter *other;
	uint32_t handles[TYPES][POOL];
	uint32_t connected[POOL];
	uint64_t requests[POOL];
	uint16_t port;
	struct ring rings[POOL];
	struct raw_lmr lmrs[POOL];
	/* What a peer may aim at: an LMR, or a window. */
	struct raw_lmr targets[POOL];
};

extern struct tally *tally;
extern uint8_t *arena;

static inline bool one_in(unsigned int n)
{
	return !random_below(n);
}

/* call.c */
void begin_thread(uint64_t number);
/* Makes a call as it is. Returns whether it succeeded. */
bool call_plain(struct adapter *ia, unsigned long command, void *args);
/* The same, but now and then it spoils the arguments, or fails an allocation. */
bool call(struct adapter *ia, unsigned long command, void *args);

/* actions.c */
/* Opens the IA, and fills slot 0 of its pools. Returns false if the device is away. */
bool furnish(struct adapter *ia);
void act(struct adapter *ia);

#endif
