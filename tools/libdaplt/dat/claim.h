/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#ifndef DAPLT_DAT_CLAIM_H
#define DAPLT_DAT_CLAIM_H

#include "dat/ep.h"

int ep_prepare_claim(struct ep *ep);
void ep_drop_claim(struct ep *ep);
void ep_stop_qp(struct ep *ep);
void ep_free_qp(struct ep *ep);
void claim_returned(struct ia *ia, uint32_t qp_num);
void claims_stop(struct ia *ia);
bool claims_close(struct ia *ia);

#endif
