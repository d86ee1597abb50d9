/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#ifndef DAPLT_DAT_WAIT_H
#define DAPLT_DAT_WAIT_H

#include "dat/evd.h"

int evd_check(struct evd *evd);

extern typeof(dat_evd_dequeue) evd_dequeue;
extern typeof(dat_evd_wait) evd_wait;

#endif
