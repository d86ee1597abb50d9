// SPDX-License-Identifier: GPL-2.0
/* Bounds on the module's memory for each user, with or without a memory cgroup. Process context. */
#include <linux/cred.h>
#include <linux/moduleparam.h>
#include <linux/mutex.h>
#include <linux/slab.h>

#include "core/account.h"
#include "core/error.h"

static unsigned int max_objects = 262144;
module_param(max_objects, uint, 0644);
MODULE_PARM_DESC(max_objects, "EPs, EVDs, SPs, CNOs and peers of one user (default 262144)");

static unsigned int max_entries = 4194304;
module_param(max_entries, uint, 0644);
MODULE_PARM_DESC(max_entries, "Entries of 64 bytes that one user may have (default 4194304)");

static DEFINE_MUTEX(accounts_lock);
static LIST_HEAD(accounts);

/* The account of the caller's real user, or NULL for lack of memory. */
struct daplt_account *daplt_account_get(void)
{
	struct daplt_account *account;

	mutex_lock(&accounts_lock);
	list_for_each_entry(account, &accounts, link) {
		if (uid_eq(account->uid, current_uid())) {
			kref_get(&account->kref);
			goto out;
		}
	}
	account = kzalloc(sizeof(*account), GFP_KERNEL_ACCOUNT);
	if (account) {
		kref_init(&account->kref);
		account->uid = current_uid();
		list_add(&account->link, &accounts);
	}
out:
	mutex_unlock(&accounts_lock);
	return account;
}

static void account_release(struct kref *kref)
{
	struct daplt_account *account = container_of(kref, struct daplt_account, kref);

	WARN_ON_ONCE(atomic_long_read(&account->objects) || atomic_long_read(&account->entries));
	list_del(&account->link);
	kfree(account);
}

void daplt_account_put(struct daplt_account *account)
{
	mutex_lock(&accounts_lock);
	kref_put(&account->kref, account_release);
	mutex_unlock(&accounts_lock);
}

static bool account_add(atomic_long_t *count, long amount, unsigned long limit)
{
	long old = atomic_long_read(count);

	do {
		if (old + amount > limit)
			return false;
	} while (!atomic_long_try_cmpxchg(count, &old, old + amount));
	return true;
}

/* Connections that outlive their owners can put a user past the limit. Then even 0 is refused. */
int daplt_charge_objects(struct daplt_account *account, u32 count)
{
	return account_add(&account->objects, count, READ_ONCE(max_objects)) ?
	       0 : DAPLT_ERROR(MAX_OBJECTS);
}

int daplt_charge_entries(struct daplt_account *account, u32 count)
{
	return account_add(&account->entries, count, READ_ONCE(max_entries)) ?
	       0 : DAPLT_ERROR(MAX_ENTRIES);
}

void daplt_account_limits(struct daplt_ia_attr *attr)
{
	attr->max_objects = READ_ONCE(max_objects);
	attr->max_entries = READ_ONCE(max_entries);
}
