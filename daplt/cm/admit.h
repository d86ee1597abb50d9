/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DAPLT_CM_ADMIT_H
#define DAPLT_CM_ADMIT_H

#include "core/ia.h"

#define DAPLT_QUOTAS	3

/* Runs the steps of an iWARP connection's start that wait on the network. */
extern struct workqueue_struct *daplt_iwarp_wq;

/**
 * struct daplt_admission - a connect's claim to a worker; under the lock in admit.c
 * @work: what it runs
 * @quotas: those of its port, its host and its user; NULL once it has left
 * @taken: how many of those it has a share of
 * @link: in the queue of the next one
 */
struct daplt_admission {
	struct work_struct *work;
	struct daplt_quota *quotas[DAPLT_QUOTAS];
	unsigned int taken;
	struct list_head link;
};

int daplt_admit(struct daplt_admission *admission, struct daplt_ia *ia,
		const struct daplt_address *address, struct work_struct *work);
void daplt_admit_finish(struct daplt_admission *admission);
bool daplt_admit_cancel(struct daplt_admission *admission);

#endif
