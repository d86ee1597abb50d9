// SPDX-License-Identifier: GPL-2.0
/*
 * What each user has taken. Kernel verbs objects escape the limits that uverbs
 * applies, so the module charges the rdma cgroup itself, and bounds the queue
 * memory that drivers charge to nobody. Process context throughout.
 */
#include <linux/cgroup_rdma.h>
#include <linux/cred.h>
#include <linux/moduleparam.h>

#include "ia.h"

static unsigned int max_objects = 65536;
module_param(max_objects, uint, 0644);
MODULE_PARM_DESC(max_objects, "Objects that one user may have (default 65536)");

static unsigned int max_entries = 4194304;
module_param(max_entries, uint, 0644);
MODULE_PARM_DESC(max_entries, "Queue entries that one user may have (default 4194304)");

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
	account = kzalloc(sizeof(*account), GFP_KERNEL);
	if (account) {
		kref_init(&account->kref);
		spin_lock_init(&account->dial_lock);
		INIT_LIST_HEAD(&account->undialed);
		account->uid = current_uid();
		list_add(&account->link, &accounts);
	}
out:
	mutex_unlock(&accounts_lock);
	return account;
}

static void free_account(struct kref *kref)
{
	struct daplt_account *account = container_of(kref, struct daplt_account, kref);

	list_del(&account->link);
	kfree(account);
}

void daplt_account_put(struct daplt_account *account)
{
	mutex_lock(&accounts_lock);
	kref_put(&account->kref, free_account);
	mutex_unlock(&accounts_lock);
}

static bool add_below(atomic_long_t *count, long amount, unsigned long limit)
{
	long old = atomic_long_read(count);

	do {
		if (old + amount > limit)
			return false;
	} while (!atomic_long_try_cmpxchg(count, &old, old + amount));
	return true;
}

/* An internal object takes nothing, but is refused to a user whom orphans put past the limit. */
int daplt_count_object(struct daplt_object *obj)
{
	if (!add_below(&obj->ia->account->objects, !!obj->type, READ_ONCE(max_objects)))
		return -EDQUOT;
	obj->counted = obj->type;
	return 0;
}

/* Counts an internal object that outlives its owner, whatever the limit. */
void daplt_count_orphan(struct daplt_object *obj)
{
	atomic_long_inc(&obj->ia->account->objects);
	obj->counted = true;
}

/* Changes a charge to @entries in all. Only an increase can fail. */
int daplt_charge_entries(struct daplt_ia *ia, u32 *charged, u32 entries)
{
	atomic_long_t *count = &ia->account->entries;

	if (entries <= *charged)
		atomic_long_sub(*charged - entries, count);
	else if (!add_below(count, entries - *charged, READ_ONCE(max_entries)))
		return -EOVERFLOW;
	*charged = entries;
	return 0;
}

int daplt_count_entries(struct daplt_object *obj, u32 entries)
{
	return daplt_charge_entries(obj->ia, &obj->entries, entries);
}

/* Gives back all that @obj was charged. The caller holds the device. */
void daplt_uncount(struct daplt_object *obj)
{
	if (obj->counted)
		atomic_long_dec(&obj->ia->account->objects);
	daplt_count_entries(obj, 0);
	daplt_cgroup_uncharge(&obj->cgroup, obj->ia, RDMACG_RESOURCE_HCA_OBJECT);
}

/* Charges the caller's cgroup, so this is for commands, not callbacks. */
int daplt_cgroup_charge(struct rdma_cgroup **cgroup, struct daplt_ia *ia,
			enum rdmacg_resource_type type)
{
#ifdef CONFIG_CGROUP_RDMA
	int ret = rdmacg_try_charge(cgroup, &ia->device->ib->cg_device, type);

	if (ret)
		return ret == -EAGAIN ? -EUSERS : -ENOMEM;
#endif
	return 0;
}

void daplt_cgroup_uncharge(struct rdma_cgroup **cgroup, struct daplt_ia *ia,
			   enum rdmacg_resource_type type)
{
#ifdef CONFIG_CGROUP_RDMA
	if (*cgroup)
		rdmacg_uncharge(*cgroup, &ia->device->ib->cg_device, type);
#endif
	*cgroup = NULL;
}
