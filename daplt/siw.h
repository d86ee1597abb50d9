/* SPDX-License-Identifier: GPL-2.0 */
/* Guards against those faults of siw that no use of the verbs can avoid. */
#ifndef DAPLT_SIW_H
#define DAPLT_SIW_H

#include <linux/signal_types.h>
#include <rdma/rdma_cm.h>

struct daplt_signals {
	sigset_t blocked;
	bool hidden;
	bool had_sigpipe;
};

void daplt_siw_hide_signals(struct daplt_signals *signals, const struct ib_device *ib);
void daplt_siw_restore_signals(const struct daplt_signals *signals);
void daplt_siw_hold_request(const struct rdma_cm_id *id);
u64 daplt_siw_receive(const struct rdma_cm_id *id);
void daplt_siw_mark_dirty(u64 address, u64 length);

#endif
