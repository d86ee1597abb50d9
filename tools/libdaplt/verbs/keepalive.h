/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#ifndef DAPLT_VERBS_KEEPALIVE_H
#define DAPLT_VERBS_KEEPALIVE_H

#include "verbs/qp.h"

/* A slot's flag, beside DAT's: not even its failure is reported. */
#define KEEPALIVE_FLAG	0x80

void keepalive_post(struct qp *qp);
void keepalive_send(struct qp *qp);

/* What each send queue has beyond its consumer's depth. */
static inline uint32_t keepalive_depth(const struct context *context)
{
	return !!context->options.keepalive;
}

#endif
