/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The newer verbs that make posts shorter on libmlx5. No other adapter's provider has been run
 * with them.
 *
 * Plain requests use ibv_wr_*(). A QP in a thread domain of its own has a doorbell to itself,
 * and the driver takes no lock to post to it, so every post must hold the endpoint's.
 */
#ifndef DAPLT_VERBS_EXTENDED_H
#define DAPLT_VERBS_EXTENDED_H

#include "verbs/post.h"

bool qp_create_extended(struct qp *qp, struct ibv_qp_init_attr *init);
void qp_free_domain(struct qp *qp);
void qp_submit_extended(struct qp *qp, const struct post *post, const DAT_RMR_TRIPLET *remote,
			uint64_t id, unsigned int flags);

#endif
