/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#ifndef DAPLT_DAT_LMR_H
#define DAPLT_DAT_LMR_H

#include "dat/pz.h"

struct lmr {
	struct object base;
	struct pz *pz;		/* used */
	struct region *region;
	struct daplt_usage *usage;
	DAT_LMR_PARAM param;
	char cookie[DAT_LMR_COOKIE_SIZE];
};

extern struct kind lmr_kind;

extern typeof(dat_lmr_create) lmr_create;
extern typeof(dat_lmr_query) lmr_query;
extern typeof(dat_lmr_free) lmr_free;
extern typeof(dat_lmr_sync_rdma_read) lmr_sync;

#endif
