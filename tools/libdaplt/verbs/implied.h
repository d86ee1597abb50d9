/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#ifndef DAPLT_VERBS_IMPLIED_H
#define DAPLT_VERBS_IMPLIED_H

#include "verbs/qp.h"

/* For the longest run of implied requests, and the empty write that may end it. */
#define IMPLIED_ROOM	8U

/* Under the endpoint's lock: */
bool qp_imply_next(struct qp *qp, uint32_t length);
uint32_t qp_end_implied(struct qp *qp);
void qp_await_implied(struct qp *qp);

/*
 * What each send queue has in slots and in its CQ beyond its depth. iWARP orders completions
 * less strictly, and the guards for rxe and the keep-alive need to know when a queue is idle.
 */
static inline uint32_t implied_room(const struct context *context)
{
	return context->driver == DRIVER_ADAPTER && !context->iwarp && !context->options.keepalive ?
	       IMPLIED_ROOM : 0;
}

#endif
