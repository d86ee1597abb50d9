/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#ifndef TESTING_SOAK_H
#define TESTING_SOAK_H

#include "fixture.h"

#define WORKERS		3

/* Shared by the supervisor and its workers. */
struct board {
	/* Odd while the link or the device is being disturbed. */
	unsigned int disturbances;
	DAT_CONN_QUAL qualifiers[WORKERS];
	uint64_t attempts, established, finished, completions, flushed, bytes;
};

extern struct board *board;

/* Connects to the other workers, and serves them, until it is killed. @number is its index. */
void worker(void *number);

#endif
