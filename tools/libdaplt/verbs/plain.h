/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#ifndef DAPLT_VERBS_PLAIN_H
#define DAPLT_VERBS_PLAIN_H

#include "verbs/post.h"

void qp_allow_plain(struct qp *qp);
bool qp_check_plain(struct qp *qp, struct post *post, const DAT_RMR_TRIPLET *remote);
void qp_post_plain(struct qp *qp, const struct post *post, const DAT_RMR_TRIPLET *remote);

#endif
