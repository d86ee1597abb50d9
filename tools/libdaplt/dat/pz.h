/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#ifndef DAPLT_DAT_PZ_H
#define DAPLT_DAT_PZ_H

#include "dat/ia.h"
#include "verbs/memory.h"

struct pz {
	struct object base;
	struct pd *pd;
	struct daplt_usage *usage;
};

extern struct kind pz_kind;

extern typeof(dat_pz_create) pz_create;
extern typeof(dat_pz_query) pz_query;
extern typeof(dat_pz_free) pz_free;

#endif
