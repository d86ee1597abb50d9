/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* One post, in no API's and no adapter's format. */
#ifndef TESTING_BYPASS_WORK_H
#define TESTING_BYPASS_WORK_H

#include <stdbool.h>
#include <stdint.h>

#define WORK_SEGMENTS	4

enum operation {
	OP_RECEIVE,
	OP_SEND,
	OP_WRITE,
	OP_WRITE_IMMEDIATE,
	OP_READ,
	OP_FETCH_ADD,
	OP_COMPARE_SWAP,
};

struct segment {
	uint64_t address;
	uint32_t length;
	uint32_t key;
};

/* A field that the operation does not have is 0. */
struct work {
	enum operation operation;
	bool suppressed;
	unsigned int count;
	struct segment local[WORK_SEGMENTS];
	uint64_t remote_address;
	uint32_t remote_key;
	uint32_t immediate;	/* its bytes lie in memory as on the wire */
	uint64_t operand;	/* to add, or to swap in */
	uint64_t compare;
};

static inline uint32_t work_length(const struct work *work)
{
	uint32_t length = 0;

	for (unsigned int i = 0; i < work->count; i++)
		length += work->local[i].length;
	return length;
}

#endif
