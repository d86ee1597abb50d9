/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DAPLT_EP_CONNECT_H
#define DAPLT_EP_CONNECT_H

#include "ep/ep.h"

int daplt_ep_connect(struct daplt_ia *ia, void *arg);
int daplt_ep_accept(struct daplt_ep *ep, bool own, struct daplt_conn *conn,
		    const struct daplt_initiator *initiator, struct daplt_request_accept *cmd,
		    struct daplt_param *param);
int daplt_ep_disconnect(struct daplt_ia *ia, void *arg);
int daplt_ep_report(struct daplt_ia *ia, void *arg);

#endif
