/* SPDX-License-Identifier: GPL-2.0 */
/* Protection zones, registered memory, and windows onto it. */
#ifndef DAPLT_MEMORY_H
#define DAPLT_MEMORY_H

#include "ia.h"

#define DAPLT_REMOTE_RIGHTS	(DAPLT_REMOTE_READ | DAPLT_REMOTE_WRITE | DAPLT_REMOTE_ATOMIC)
#define DAPLT_LOCAL_RIGHTS	(DAPLT_LOCAL_READ | DAPLT_LOCAL_WRITE)
#define DAPLT_ALL_RIGHTS	(DAPLT_LOCAL_RIGHTS | DAPLT_REMOTE_RIGHTS)

struct daplt_pz {
	struct daplt_object obj;
	struct ib_pd *pd;
};

/* Nothing after @obj changes once the LMR is published, so posts read it under RCU alone. */
struct daplt_lmr {
	struct daplt_object obj;
	struct daplt_pz *pz;
	u64 address;
	u64 length;
	u32 rights;
	u32 lkey;
	struct ib_mr *mr;
};

/* A post's segments, which are checked and translated in place. */
union daplt_sge {
	struct daplt_segment user;
	struct ib_sge ib;
};

static inline bool daplt_contains(u64 address, u64 length, const struct daplt_segment *segment)
{
	u64 left;

	return !check_sub_overflow(length, segment->address - address, &left) &&
	       segment->length <= left;
}

/* Whether @segment may be used in @pz for something that any one of @rights allows. */
static inline int daplt_lmr_check(const struct daplt_lmr *lmr, const struct daplt_pz *pz,
				  const struct daplt_segment *segment, u32 rights)
{
	if (unlikely(lmr->pz != pz))
		return -EXDEV;
	if (unlikely(!(lmr->rights & rights)))
		return -EACCES;
	return likely(daplt_contains(lmr->address, lmr->length, segment)) ? 0 : -ERANGE;
}

/* lmr.c */
int daplt_ib_access(const struct daplt_ia *ia, u32 rights);
bool daplt_past_memlock(u64 more_pages);
struct ib_mr *daplt_register(struct daplt_pz *pz, u64 address, u64 length, u32 rights);

static inline u64 daplt_page_count(u64 address, u64 length)
{
	return DIV_ROUND_UP_ULL(offset_in_page(address) + length, PAGE_SIZE);
}

/* rmr.c */
int daplt_window_translate(struct daplt_ia *ia, struct daplt_segment *segment);
void daplt_window_invalidated(struct daplt_ia *ia, u32 key);
void daplt_window_failed(struct daplt_object *obj);

#endif
