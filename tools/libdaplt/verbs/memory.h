/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Protection domains, and the memory regions and address handles in them. */
#ifndef DAPLT_VERBS_MEMORY_H
#define DAPLT_VERBS_MEMORY_H

#include "verbs/context.h"

#define LOCAL_READ	DAT_MEM_PRIV_LOCAL_READ_FLAG
#define LOCAL_WRITE	DAT_MEM_PRIV_LOCAL_WRITE_FLAG
#define REMOTE_READ	DAT_MEM_PRIV_REMOTE_READ_FLAG
#define REMOTE_WRITE	DAT_MEM_PRIV_REMOTE_WRITE_FLAG
#define REMOTE_ATOMIC	DAT_IB_MEM_PRIV_REMOTE_ATOMIC
#define LOCAL_RIGHTS	(LOCAL_READ | LOCAL_WRITE)
#define REMOTE_RIGHTS	(REMOTE_READ | REMOTE_WRITE | REMOTE_ATOMIC)
#define ALL_RIGHTS	(LOCAL_RIGHTS | REMOTE_RIGHTS)

/**
 * struct pd - a protection domain
 * @ibv: the verbs object
 * @context: referenced
 * @refs: by its PZ, and by all that is in it
 * @active: its QPs that a peer may be writing through
 */
struct pd {
	struct ibv_pd *ibv;
	struct context *context;
	struct refs refs;
	struct refs active;
};

/* Where datagrams go. Each outstanding send has a reference. */
struct ah {
	struct ibv_ah *ibv;
	struct pd *pd;
	struct refs refs;
};

int pd_create(struct context *context, struct pd **result);
void pd_stop(struct pd *pd);
void pd_put(struct pd *pd);

int memory_access(const struct context *context, uint32_t rights);
int memory_register(struct pd *pd, uint64_t address, uint64_t length, int access,
		    struct ibv_mr **mr);
void memory_deregister(struct pd *pd, struct ibv_mr **mr);
uint64_t memory_pinned(uint64_t address, uint64_t length);

int region_create(struct pd *pd, uint64_t address, uint64_t length, uint32_t rights,
		  struct region **result);
__cold struct region *region_find_locking(struct context *context, uint32_t key);
bool region_retire(struct region *region);
void region_free(struct region *region, struct pd *pd);

int ah_create(struct pd *pd, const struct daplt_path *path, struct ah **result);
void ah_stop(struct ah *ah);
void ah_put(struct ah *ah);
struct ibv_ah_attr ah_attr_of(const struct daplt_path *path);

static inline struct pd *pd_get(struct pd *pd)
{
	refs_get(&pd->refs);
	return pd;
}

/* The live region with this LMR context, or NULL. Without the memory lock. */
static inline struct region *region_find(struct context *context, uint32_t key)
{
	struct region *region = region_table_find(&context->regions, key);

	return likely(region) ? region : region_find_locking(context, key);
}

/* Whether memory windows can be bound to such an MR. Linux pins that kind for writing. */
static inline bool region_is_bindable(const struct context *context, uint32_t rights)
{
	return rights & LOCAL_WRITE && context->limits.caps & (CAP_PZ_WINDOW | CAP_EP_WINDOW);
}

static inline bool range_contains(uint64_t address, uint64_t length, const DAT_LMR_TRIPLET *segment)
{
	uint64_t end;

	/* The offset of a segment that starts too early wraps, to more than any length. */
	return likely(!__builtin_add_overflow(segment->virtual_address - address,
					      (uint64_t)segment->segment_length, &end)) &&
	       likely(end <= length);
}

/* Whether @region, which may have been freed or reused, is the live one for @key in @pd. */
static inline bool region_is(const struct region *region, const struct pd *pd, uint32_t key)
{
	return likely(load_acquire(region->pd) == pd) && likely(READ_ONCE(region->key) == key);
}

/* Whether @segment may be used with any of @rights, if there are any. Returns an errno. */
static inline int region_allows(const struct region *region, const DAT_LMR_TRIPLET *segment,
				uint32_t rights)
{
	if (rights && unlikely(!(region->rights & rights)))
		return EACCES;
	return likely(range_contains(region->address, region->length, segment)) ? 0 : ERANGE;
}

/* The same, in @pd. @region may be NULL. */
static inline int region_check(const struct region *region, const struct pd *pd,
			       const DAT_LMR_TRIPLET *segment, uint32_t rights)
{
	if (unlikely(!region))
		return ENOKEY;
	return likely(region->pd == pd) ? region_allows(region, segment, rights) : EXDEV;
}

#endif
