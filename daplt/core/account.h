/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DAPLT_CORE_ACCOUNT_H
#define DAPLT_CORE_ACCOUNT_H

#include <linux/kref.h>
#include <linux/list.h>
#include <linux/uidgid.h>
#include <rdma/daplt.h>

/**
 * struct daplt_account - what one user has taken
 * @link: in the list of accounts
 * @kref: by each of the user's files
 * @uid: the real user ID
 * @objects: counted against max_objects
 * @entries: counted against max_entries
 */
struct daplt_account {
	struct list_head link;
	struct kref kref;
	kuid_t uid;
	atomic_long_t objects;
	atomic_long_t entries;
};

struct daplt_account *daplt_account_get(void);
void daplt_account_put(struct daplt_account *account);
int daplt_charge_objects(struct daplt_account *account, u32 count);
int daplt_charge_entries(struct daplt_account *account, u32 count);
void daplt_account_limits(struct daplt_ia_attr *attr);

#endif
