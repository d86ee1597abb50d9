/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#ifndef DAPLT_DAT_POST_ERROR_H
#define DAPLT_DAT_POST_ERROR_H

#include "dat/ep.h"

const char *post_call(enum event_type type);
__cold DAT_RETURN ep_post_error(const struct ep *ep, enum event_type type, int error);
__cold DAT_RETURN srq_post_error(const struct dat_srq *srq, int error);

#endif
