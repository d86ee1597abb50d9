// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The table of LMRs: a hash table with chains, which doubles when it is half full. */
#include <stdlib.h>

#include "verbs/region.h"

#define FIRST_BITS	8

static size_t buckets_size(const struct buckets *buckets)
{
	return buckets ? (size_t)1 << (32 - buckets->shift) : 0;
}

static void buckets_insert(struct buckets *buckets, struct region *region)
{
	struct region **first = region_bucket(buckets, region->key);

	store_release(region->next, *first);
	store_release(*first, region);
}

static bool region_table_grow(struct region_table *table)
{
	struct buckets *old = table->buckets, *new;
	size_t size = old ? 2 * buckets_size(old) : 1U << FIRST_BITS;
	struct region *region, *next;

	new = calloc(1, sizeof(*new) + size * sizeof(new->first[0]));
	if (!new)
		return false;
	new->previous = old;
	new->shift = old ? old->shift - 1 : 32 - FIRST_BITS;
	for (size_t i = 0; i < buckets_size(old); i++) {
		for (region = old->first[i]; region; region = next) {
			next = region->next;
			buckets_insert(new, region);
		}
	}
	store_release(table->buckets, new);
	return true;
}

void region_table_init(struct region_table *table)
{
	STAILQ_INIT(&table->spare);
}

/* Every region has been removed. */
void region_table_free(struct region_table *table)
{
	struct buckets *buckets;
	struct region *region;

	while ((region = STAILQ_FIRST(&table->spare))) {
		STAILQ_REMOVE_HEAD(&table->spare, link);
		free(region);
	}
	while ((buckets = table->buckets)) {
		table->buckets = buckets->previous;
		free(buckets);
	}
}

/* Returns a region that is not live yet, or NULL if there is no memory. */
struct region *region_table_add(struct region_table *table, uint32_t key)
{
	struct region *region = STAILQ_FIRST(&table->spare);

	if (table->count >= buckets_size(table->buckets) / 2 && !region_table_grow(table))
		return NULL;
	if (region)
		STAILQ_REMOVE_HEAD(&table->spare, link);
	else
		region = calloc(1, sizeof(*region));
	if (!region)
		return NULL;
	WRITE_ONCE(region->key, key);
	buckets_insert(table->buckets, region);
	table->count++;
	return region;
}

void region_table_remove(struct region_table *table, struct region *region)
{
	struct region **link = region_bucket(table->buckets, region->key);

	while (*link != region)
		link = &(*link)->next;
	store_release(*link, region->next);
	table->count--;
	STAILQ_INSERT_TAIL(&table->spare, region, link);
}
