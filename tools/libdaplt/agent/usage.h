/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#ifndef DAPLT_AGENT_USAGE_H
#define DAPLT_AGENT_USAGE_H

#include "base/object.h"

/* Enough for any value of max_entries that memory could serve. */
#define USAGE_MAPS	256

/**
 * struct usage_pool - an IA's usage records
 * @lock: guards the rest; takes no other
 * @free: records that have been given back
 * @maps: the mappings
 * @map_count: how many
 * @next: the first record of the last mapping that has never been used
 * @left: how many of those there are
 * @used: how many records have ever been used
 */
struct usage_pool {
	struct mutex lock;	/* the rest */
	struct daplt_usage *free;
	struct daplt_usage *maps[USAGE_MAPS];
	unsigned int map_count;
	struct daplt_usage *next;
	uint32_t left;
	uint32_t used;
};

int usage_alloc(struct usage_pool *pool, int fd, enum daplt_type type, struct daplt_usage **usage);
void usage_free(struct usage_pool *pool, struct daplt_usage *usage);
void usage_pool_release(struct usage_pool *pool);
uint32_t usage_number(const struct daplt_usage *usage);

#endif
