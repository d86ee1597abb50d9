/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#ifndef DAPLT_VERBS_COMPLETE_H
#define DAPLT_VERBS_COMPLETE_H

#include "verbs/qp.h"

/* Under the EVD's lock: */
void cq_poll(struct cq *cq);
void cq_set_poll(struct cq_set *set);
int cq_fetch(struct cq *cq);
struct cq *cq_fetch_next(struct cq *current);
struct slot *cq_peek_plain(const struct cq *cq, uint32_t *length);
void cq_skip_suppressed(struct cq *cq);
void cq_retire_plain(struct cq *cq, struct slot *slot);
void queue_retire(struct work_queue *queue);
void qp_read_completion(struct qp *qp, const struct ibv_wc *wc, struct event *event);
DAT_DTO_COMPLETION_STATUS completion_status(enum ibv_wc_status status);

/* Without it: */
void queue_poll(struct work_queue *queue);

/* Either way: */
void qp_fail(struct qp *qp);
void qp_fail_silent(struct qp *qp);
void qp_note_traffic(struct qp *qp);
void qp_check_watermarks(struct qp *qp, uint32_t receives, struct event_queue *held);

#endif
