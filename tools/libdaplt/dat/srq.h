/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#ifndef DAPLT_DAT_SRQ_H
#define DAPLT_DAT_SRQ_H

#include "dat/pz.h"
#include "verbs/srq.h"

/* A shared receive queue. */
struct dat_srq {
	struct object base;
	struct pz *pz;		/* used */
	struct srq *queue;
	struct daplt_usage *usage;
};

extern struct kind srq_kind;

extern typeof(dat_srq_create) srq_create;
extern typeof(dat_srq_query) srq_query;
extern typeof(dat_srq_resize) srq_resize;
extern typeof(dat_srq_set_lw) srq_set_lw;
extern typeof(dat_srq_free) srq_free;

#endif
