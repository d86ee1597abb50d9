/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DAPLT_EP_PEER_H
#define DAPLT_EP_PEER_H

#include "ep/ep.h"

int daplt_peer_connect(struct daplt_ep *ep, const struct daplt_ep_connect *cmd,
		       const struct daplt_param *param);
int daplt_peer_accept(struct daplt_ep *ep, struct daplt_conn *conn,
		      const struct daplt_initiator *initiator, const struct daplt_param *param);

#endif
