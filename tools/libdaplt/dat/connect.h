/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#ifndef DAPLT_DAT_CONNECT_H
#define DAPLT_DAT_CONNECT_H

#include "dat/ep.h"

DAT_RETURN check_private_data(DAT_COUNT size, const void *data, uint32_t limit,
			      struct argument size_argument);
int ep_start(struct ep *ep, unsigned long number, void *argument, struct daplt_conn_param *param);

extern typeof(dat_ep_connect) ep_connect;
extern typeof(dat_ep_dup_connect) ep_dup_connect;
extern typeof(dat_ep_common_connect) ep_common_connect;
extern typeof(dat_ep_disconnect) ep_disconnect;

#endif
