/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DAPLT_EVD_WAIT_H
#define DAPLT_EVD_WAIT_H

#include "core/ia.h"

int daplt_evd_wait(struct daplt_ia *ia, void *arg);
int daplt_evd_notify(struct daplt_ia *ia, void *arg);

#endif
