// SPDX-License-Identifier: GPL-2.0
/* An IA's life: allocated with its file, perhaps losing its device, and closed. */
#include <linux/memcontrol.h>
#include <linux/sched/mm.h>
#include <net/net_namespace.h>

#include "core/action.h"
#include "core/device.h"
#include "core/object.h"
#include "core/usage.h"

/* Every IA that is live or lost. An entry is erased before the file's reference goes. */
static DEFINE_XARRAY_ALLOC1(ias);
static u32 ias_next_id;

struct daplt_ia *daplt_ia_alloc(void)
{
	struct daplt_ia *ia = kzalloc(sizeof(*ia), DAPLT_GFP);

	if (!ia)
		return NULL;
	ia->account = daplt_account_get();
	if (!ia->account) {
		kfree(ia);
		return NULL;
	}

	ia->mm = current->mm;
	mmgrab(ia->mm);
	ia->memcg = get_mem_cgroup_from_mm(ia->mm);
	ia->pid = get_pid(task_tgid(current));
	get_task_comm(ia->command, current->group_leader);
	kref_init(&ia->kref);
	init_rwsem(&ia->lock);
	mutex_init(&ia->backlog_lock);
	daplt_table_init(&ia->table);
	xa_init_flags(&ia->usage, XA_FLAGS_ACCOUNT);
	mutex_init(&ia->usage_lock);
	init_waitqueue_head(&ia->action_wait);
	INIT_LIST_HEAD(&ia->actions);
	xa_init_flags(&ia->qps, XA_FLAGS_ACCOUNT);
	return ia;
}

static void ia_release(struct kref *kref)
{
	struct daplt_ia *ia = container_of(kref, struct daplt_ia, kref);

	daplt_table_destroy(&ia->table);
	daplt_usage_release(ia);
	xa_destroy(&ia->qps);
	if (ia->net)
		put_net(ia->net);
	put_pid(ia->pid);
	mem_cgroup_put(ia->memcg);
	mmdrop(ia->mm);
	daplt_account_put(ia->account);
	kfree(ia);
}

void daplt_ia_put(struct daplt_ia *ia)
{
	kref_put(&ia->kref, ia_release);
}

/* The last step of opening that can fail. */
int daplt_ia_register(struct daplt_ia *ia)
{
	int ret = xa_alloc_cyclic(&ias, &ia->id, ia, XA_LIMIT(1, INT_MAX), &ias_next_id,
				  GFP_KERNEL);

	return ret < 0 ? -ENOMEM : 0;
}

/* The IA with the lowest number above @after, with a reference; or NULL. */
struct daplt_ia *daplt_ia_next(u32 after)
{
	unsigned long index = after;
	struct daplt_ia *ia;

	xa_lock(&ias);
	ia = xa_find_after(&ias, &index, INT_MAX, XA_PRESENT);
	if (ia)
		kref_get(&ia->kref);
	xa_unlock(&ias);
	return ia;
}

void daplt_ia_set_state(struct daplt_ia *ia, enum daplt_ia_state state)
{
	lockdep_assert_held_write(&ia->lock);
	/* Publishes the attributes to commands that take no lock. */
	smp_store_release(&ia->state, state);
}

void daplt_ia_read_counters(struct daplt_ia *ia, u64 *counters)
{
	int i;

	for (i = 0; i < DAPLT_COUNTERS; i++)
		counters[i] = atomic64_read(&ia->counters[i]);
}

int daplt_ia_query(struct daplt_ia *ia, void *arg)
{
	struct daplt_ia_query *cmd = arg;

	if (cmd->reserved)
		return -EINVAL;
	cmd->out_id = ia->id;
	cmd->out_address = ia->address;
	cmd->out_attr = ia->attr;
	daplt_account_limits(&cmd->out_attr);
	daplt_ia_read_counters(ia, cmd->out_counters);
	return 0;
}

/* Frees every object. What may wait on the network is left to the reaper. */
int daplt_ia_close(struct daplt_ia *ia, void *arg)
{
	enum daplt_ia_state was;

	down_write(&ia->lock);
	was = ia->state;
	daplt_ia_set_state(ia, DAPLT_IA_CLOSED);
	if (was == DAPLT_IA_LIVE || was == DAPLT_IA_LOST) {
		xa_erase(&ias, ia->id);
		daplt_objects_free(ia);
	}
	if (was == DAPLT_IA_LIVE)
		daplt_device_put(ia->device);
	up_write(&ia->lock);
	return 0;
}

static void ia_stop(struct daplt_ia *ia)
{
	down_write(&ia->lock);
	if (ia->state == DAPLT_IA_LIVE) {
		daplt_ia_set_state(ia, DAPLT_IA_LOST);
		daplt_objects_stop(ia);
		daplt_action_device_gone(ia);
		daplt_device_put(ia->device);
	}
	up_write(&ia->lock);
}

/* Ends all connections on @device. Handles stay valid, to be freed. */
void daplt_ias_stop(struct daplt_device *device)
{
	struct daplt_ia *ia;
	u32 id = 0;

	while ((ia = daplt_ia_next(id))) {
		id = ia->id;
		if (ia->device == device)
			ia_stop(ia);
		daplt_ia_put(ia);
	}
}
