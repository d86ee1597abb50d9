/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * libibverbs' ibv_wr_*() calls, which libmlx5 runs through faster than ibv_post_send(). Plain
 * requests use them there. No other adapter's provider has been run with them.
 */
#ifndef DAPLT_VERBS_EXTENDED_H
#define DAPLT_VERBS_EXTENDED_H

#include "verbs/post.h"

bool qp_create_extended(struct qp *qp, struct ibv_qp_init_attr *init);
void qp_submit_extended(struct qp *qp, const struct post *post, const DAT_RMR_TRIPLET *remote,
			uint64_t id, unsigned int flags);

#endif
