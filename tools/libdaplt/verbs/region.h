/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * A context's LMRs, by the device's local key. That is their LMR context, as in OFA's
 * provider: most devices give the remote key the same value, and HTX counts on it.
 *
 * Changes are made under the memory lock. Posts search without it, so neither a region
 * nor an array of buckets is freed before the table is. Such a search can miss a region
 * while another comes or goes, and must then be repeated under the lock.
 */
#ifndef DAPLT_VERBS_REGION_H
#define DAPLT_VERBS_REGION_H

#include <stdint.h>
#include <sys/queue.h>

#include "common/util.h"

/**
 * struct region - an LMR
 * @key: the LMR context
 * @rights: DAT's
 * @address: its start
 * @length: its length
 * @pd: referenced; set last, and NULL unless the region is live
 * @next: in its bucket
 * @windows: how many are bound to it; under the memory lock
 * @mr: the verbs object
 * @link: in the list of spare regions
 *
 * A post that races with the LMR's end may take a stale key. The device refuses that.
 */
struct region {
	uint32_t key;
	uint32_t rights;
	uint64_t address;
	uint64_t length;
	struct pd *pd;
	struct region *next;
	uint32_t windows;
	struct ibv_mr *mr;

	STAILQ_ENTRY(region) link;
};

/* There are 2^(32 - @shift) of them. @previous is the array that these replaced. */
struct buckets {
	struct buckets *previous;
	unsigned int shift;
	struct region *first[];
};

/* @buckets is NULL until the first region. @spare has the oldest first. */
struct region_table {
	struct buckets *buckets;
	uint32_t count;

	STAILQ_HEAD(, region) spare;
};

void region_table_init(struct region_table *table);
void region_table_free(struct region_table *table);
struct region *region_table_add(struct region_table *table, uint32_t key);
void region_table_remove(struct region_table *table, struct region *region);

/* Drivers keep their index in different bits of a key, and the golden ratio spreads any. */
static inline struct region **region_bucket(struct buckets *buckets, uint32_t key)
{
	return &buckets->first[key * 0x9e3779b9U >> buckets->shift];
}

static inline struct region *region_table_find(const struct region_table *table, uint32_t key)
{
	struct buckets *buckets = load_acquire(table->buckets);
	struct region *region = likely(buckets) ? load_acquire(*region_bucket(buckets, key)) : NULL;

	while (likely(region) &&
	       unlikely(!load_acquire(region->pd) || READ_ONCE(region->key) != key))
		region = load_acquire(region->next);
	return region;
}

#endif
