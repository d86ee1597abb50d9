/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#ifndef DAPLT_VERBS_STATE_H
#define DAPLT_VERBS_STATE_H

#include "verbs/qp.h"

int qp_prepare(struct qp *qp, uint16_t pkey_index);
int qp_make_ready(struct qp *qp, const struct daplt_path *path, uint8_t reads_in,
		  uint8_t reads_out);
int qp_open_datagram(struct qp *qp);
void qp_open(struct qp *qp, const struct daplt_detail *detail, bool sends_first);
bool qp_drain(struct qp *qp, enum queue_mode mode);
bool qp_has_failed(struct qp *qp);
void qp_stop(struct qp *qp);

bool qp_receives_fit(const struct qp *qp, const struct qp_attr *attr);
void qp_move_receives(struct qp *from, struct qp *to);

#endif
