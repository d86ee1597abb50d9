// SPDX-License-Identifier: GPL-2.0
/*
 * Sharing out the workers that run iWARP connects, each of which a silent peer can
 * keep for minutes. A connect needs a share of three quotas, all its user's own, and
 * queues for each in turn. So a silent port holds up no other port, a silent host no
 * other host, and a user no other user. Process context.
 */
#include <linux/hashtable.h>
#include <linux/jhash.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include "cm/admit.h"

/* For one port, for one host, and in all. */
static const unsigned int admit_limits[DAPLT_QUOTAS] = { 4, 8, 128 };

struct admit_key {
	uid_t uid;
	unsigned int level;
	struct daplt_address address;
};

struct daplt_quota {
	struct hlist_node link;
	struct admit_key key;
	unsigned int refs;
	unsigned int taken;
	struct list_head queue;
};

struct workqueue_struct *daplt_iwarp_wq;

/* Guards the quotas and every admission; takes no other. */
static DEFINE_MUTEX(admit_lock);
static DEFINE_HASHTABLE(admit_quotas, 8);

static struct daplt_quota *admit_get_quota(const struct admit_key *key)
{
	u32 hash = jhash(key, sizeof(*key), 0);
	struct daplt_quota *quota;

	lockdep_assert_held(&admit_lock);
	hash_for_each_possible(admit_quotas, quota, link, hash)
		if (!memcmp(&quota->key, key, sizeof(*key)))
			goto found;
	quota = kzalloc(sizeof(*quota), DAPLT_GFP);
	if (!quota)
		return NULL;
	quota->key = *key;
	INIT_LIST_HEAD(&quota->queue);
	hash_add(admit_quotas, &quota->link, hash);
found:
	quota->refs++;
	return quota;
}

static void admit_advance(struct daplt_admission *admission)
{
	for (; admission->taken < DAPLT_QUOTAS; admission->taken++) {
		struct daplt_quota *quota = admission->quotas[admission->taken];

		if (quota->taken == admit_limits[admission->taken]) {
			list_add_tail(&admission->link, &quota->queue);
			return;
		}
		quota->taken++;
	}
	queue_work(daplt_iwarp_wq, admission->work);
}

static void admit_pass_share(struct daplt_quota *quota)
{
	struct daplt_admission *next = list_first_entry_or_null(&quota->queue, typeof(*next), link);

	quota->taken--;
	if (next) {
		list_del(&next->link);
		admit_advance(next);
	}
}

static void admit_leave(struct daplt_admission *admission)
{
	lockdep_assert_held(&admit_lock);
	for (int level = DAPLT_QUOTAS - 1; level >= 0; level--) {
		struct daplt_quota *quota = admission->quotas[level];

		admission->quotas[level] = NULL;
		if (level < admission->taken)
			admit_pass_share(quota);
		if (quota && !--quota->refs) {
			hash_del(&quota->link);
			kfree(quota);
		}
	}
}

/* Runs @work when its turn comes. It must call daplt_admit_finish(). @admission is zeroed. */
int daplt_admit(struct daplt_admission *admission, struct daplt_ia *ia,
		const struct daplt_address *address, struct work_struct *work)
{
	struct admit_key key = { __kuid_val(ia->account->uid), 0, *address };
	struct mem_cgroup *memcg = set_active_memcg(ia->memcg);
	int ret = 0;

	mutex_lock(&admit_lock);
	for (; key.level < DAPLT_QUOTAS && !ret; key.level++) {
		if (key.level == 1)
			key.address.port = 0;
		else if (key.level == 2)
			key.address = (struct daplt_address){};
		admission->quotas[key.level] = admit_get_quota(&key);
		ret = admission->quotas[key.level] ? 0 : -ENOMEM;
	}
	admission->work = work;
	if (ret)
		admit_leave(admission);
	else
		admit_advance(admission);
	mutex_unlock(&admit_lock);
	set_active_memcg(memcg);
	return ret;
}

void daplt_admit_finish(struct daplt_admission *admission)
{
	mutex_lock(&admit_lock);
	admit_leave(admission);
	mutex_unlock(&admit_lock);
}

/* Returns true if its work was waiting for its turn, and now will not run. */
bool daplt_admit_cancel(struct daplt_admission *admission)
{
	bool waiting;

	mutex_lock(&admit_lock);
	waiting = admission->quotas[0] && admission->taken < DAPLT_QUOTAS;
	if (waiting) {
		list_del(&admission->link);
		admit_leave(admission);
	}
	mutex_unlock(&admit_lock);
	return waiting;
}
