/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DAPLT_CM_SIW_H
#define DAPLT_CM_SIW_H

#include <linux/signal_types.h>

#include "cm/wire.h"

/* siw counts the data, and the four bytes of MPA revision 2's read depths, in a u8. */
#define DAPLT_SIW_MAX_DATA	251
/* How long an accept waits for an initiator that does not send first. */
#define DAPLT_SIW_FIRST_FRAME_MS 1000
/*
 * How long an abandoned connect is left to reach a host that answers. A TCP
 * connection that closes before it has been accepted breaks a siw listener.
 */
#define DAPLT_SIW_INTERRUPT_MS	200

struct daplt_conn;

struct daplt_signals {
	sigset_t blocked;
	bool hidden;
	bool had_sigpipe;
};

int daplt_siw_check_allowed(const struct ib_device *ib);
int daplt_siw_check_namespace(const struct ib_device *ib);
void daplt_siw_hide_signals(struct daplt_signals *signals, const struct ib_device *ib);
void daplt_siw_restore_signals(const struct daplt_signals *signals);
void daplt_siw_guard_request(const struct rdma_cm_id *id, const struct daplt_initiator *initiator);
void daplt_siw_guard_refusal(const struct daplt_conn *conn);
int daplt_siw_accept(struct daplt_conn *conn);
bool daplt_siw_is_ready(struct daplt_conn *conn);

static inline bool daplt_is_siw(const struct ib_device *ib)
{
	return ib->ops.driver_id == RDMA_DRIVER_SIW;
}

/* If a reply lacks the read depths, siw's count wraps and the bytes are the kernel's. */
static inline u8 daplt_siw_data_length(const struct ib_device *ib, u8 length)
{
	return daplt_is_siw(ib) && length > DAPLT_SIW_MAX_DATA + 1 ? 0 : length;
}

#endif
