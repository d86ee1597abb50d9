/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DAPLT_CM_BIND_H
#define DAPLT_CM_BIND_H

#include <rdma/rdma_cm.h>

#include "core/ia.h"

int daplt_bind(struct daplt_ia *ia, const struct daplt_address *address, enum ib_qp_type type,
	       rdma_cm_event_handler handler, void *context, struct rdma_cm_id **made);
int daplt_bind_initiator(struct daplt_ia *ia, enum ib_qp_type type, rdma_cm_event_handler handler,
			 void *context, struct rdma_cm_id **made);
int daplt_ia_open(struct daplt_ia *ia, void *arg);

#endif
