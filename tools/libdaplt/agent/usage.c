// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Usage records, from which the module learns of objects and posts without a system call. */
#include <sys/mman.h>
#include <unistd.h>

#include "agent/usage.h"

/* Mappings double from one page, until one has this many times that. */
#define MAX_ORDER	8U

/* What the reserved words hold. */
enum { USAGE_NUMBER, USAGE_NEXT_FREE };

static size_t usage_map_size(unsigned int index)
{
	return (size_t)getpagesize() << MIN(index, MAX_ORDER);
}

static int usage_pool_grow(struct usage_pool *pool, int fd)
{
	size_t size = usage_map_size(pool->map_count);
	void *map;

	if (pool->map_count == USAGE_MAPS)
		return ENOMEM;
	map = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, DAPLT_USAGE_OFFSET);
	if (map == MAP_FAILED)
		return errno == EDQUOT ? ERROR_MAX_ENTRIES : errno;
	pool->maps[pool->map_count++] = map;
	pool->next = map;
	pool->left = size / sizeof(*pool->next);
	return 0;
}

/* Returns 0 or an error. @fd is the IA's. */
int usage_alloc(struct usage_pool *pool, int fd, enum daplt_type type, struct daplt_usage **usage)
{
	int error;

	guard(&pool->lock);
	if (pool->free) {
		*usage = pool->free;
		pool->free = to_pointer(pool->free->reserved[USAGE_NEXT_FREE]);
	} else {
		error = pool->left ? 0 : usage_pool_grow(pool, fd);
		if (error)
			return error;
		pool->left--;
		*usage = pool->next++;
		(*usage)->reserved[USAGE_NUMBER] = ++pool->used;
	}
	(*usage)->type = type;
	return 0;
}

/* @usage may be NULL. */
void usage_free(struct usage_pool *pool, struct daplt_usage *usage)
{
	if (!usage)
		return;
	guard(&pool->lock);
	memset(usage, 0, offsetof(struct daplt_usage, reserved));
	usage->reserved[USAGE_NEXT_FREE] = to_u64(pool->free);
	pool->free = usage;
}

void usage_pool_release(struct usage_pool *pool)
{
	for (unsigned int i = 0; i < pool->map_count; i++)
		munmap(pool->maps[i], usage_map_size(i));
}

uint32_t usage_number(const struct daplt_usage *usage)
{
	return usage->reserved[USAGE_NUMBER];
}
