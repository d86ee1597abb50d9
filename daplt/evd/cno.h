/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DAPLT_EVD_CNO_H
#define DAPLT_EVD_CNO_H

#include "core/ia.h"

struct daplt_cno;
struct daplt_evd;

void daplt_cno_join(struct daplt_evd *evd, struct daplt_cno *cno);
void daplt_cno_trigger(struct daplt_evd *evd);
int daplt_cno_create(struct daplt_ia *ia, void *arg);
int daplt_cno_wait(struct daplt_ia *ia, void *arg);

#endif
