/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#ifndef DAPLT_DAT_RMR_H
#define DAPLT_DAT_RMR_H

#include "base/object.h"

extern typeof(dat_rmr_create) rmr_create;
extern typeof(dat_rmr_create_for_ep) rmr_create_for_ep;
extern typeof(dat_rmr_query) rmr_query;
extern typeof(dat_rmr_bind) rmr_bind;
extern typeof(dat_rmr_free) rmr_free;

#endif
