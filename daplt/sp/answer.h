/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DAPLT_SP_ANSWER_H
#define DAPLT_SP_ANSWER_H

#include "core/ia.h"

int daplt_ep_create(struct daplt_ia *ia, void *arg);
int daplt_request_accept(struct daplt_ia *ia, void *arg);
int daplt_request_reject(struct daplt_ia *ia, void *arg);
int daplt_request_handoff(struct daplt_ia *ia, void *arg);

#endif
