/* SPDX-License-Identifier: GPL-2.0 */
/* How rxe differs from an adapter. */
#ifndef DAPLT_CM_RXE_H
#define DAPLT_CM_RXE_H

#include <rdma/rdma_cm.h>

#include "compat/compat.h"
#include "core/address.h"

bool daplt_rxe_can_route(const struct rdma_cm_id *id, const union daplt_sockaddr *remote);

/* The highest retry count means without end, and a lower one runs out on a lossy link. */
static inline bool daplt_rxe_retries_forever(const struct ib_device *ib)
{
	return ib->ops.driver_id == RDMA_DRIVER_RXE;
}

/* Neither changing a QP nor destroying a CQ then waits for a softirq that is using it. */
static inline bool daplt_rxe_uses_softirqs(const struct ib_device *ib)
{
	return DAPLT_RXE_SOFTIRQS && ib->ops.driver_id == RDMA_DRIVER_RXE;
}

#endif
