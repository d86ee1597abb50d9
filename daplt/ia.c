// SPDX-License-Identifier: GPL-2.0
/* An IA's life: opened on an address, perhaps losing its device, and closed. */
#include <linux/memcontrol.h>
#include <linux/module.h>
#include <linux/sched/mm.h>

#include "commands.h"
#include "conn.h"
#include "evd.h"

/* Every IA that is live or lost. An entry is erased before the file's reference goes. */
static DEFINE_XARRAY_ALLOC1(ias);
static u32 next_id;

struct daplt_ia *daplt_ia_alloc(void)
{
	struct daplt_ia *ia = kzalloc(sizeof(*ia), GFP_KERNEL_ACCOUNT);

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
	mutex_init(&ia->sink_lock);
	mutex_init(&ia->backlog_lock);
	daplt_table_init(&ia->table);
	daplt_backlog_init(&ia->backlog);
	xa_init_flags(&ia->windows, XA_FLAGS_ACCOUNT);
	return ia;
}

static void free_ia(struct kref *kref)
{
	struct daplt_ia *ia = container_of(kref, struct daplt_ia, kref);

	daplt_table_destroy(&ia->table);
	xa_destroy(&ia->backlog.slots);
	xa_destroy(&ia->windows);
	put_pid(ia->pid);
	mem_cgroup_put(ia->memcg);
	mmdrop(ia->mm);
	daplt_account_put(ia->account);
	kfree(ia);
}

void daplt_ia_put(struct daplt_ia *ia)
{
	kref_put(&ia->kref, free_ia);
}

/*
 * The driver that an IA keeps loaded, or NULL. Unloading siw stops its transmit
 * threads before it removes its devices, and a QP that is given to one after
 * that can never be destroyed. Its devices can still be deleted.
 */
static struct module *pinned_driver(const struct daplt_ia *ia)
{
	const struct ib_device_ops *ops = &ia->device->ib->ops;

	return ops->driver_id == RDMA_DRIVER_SIW ? ops->owner : NULL;
}

/* The last step of opening that can fail. */
int daplt_ia_register(struct daplt_ia *ia)
{
	int ret;

	if (!try_module_get(pinned_driver(ia)))
		return -ENXIO;
	ret = daplt_cgroup_charge(&ia->cgroup, ia, RDMACG_RESOURCE_HCA_HANDLE);
	if (ret)
		goto err_driver;
	if (xa_alloc_cyclic(&ias, &ia->id, ia, XA_LIMIT(1, INT_MAX), &next_id, GFP_KERNEL) >= 0)
		return 0;
	ret = -ENOMEM;
	daplt_cgroup_uncharge(&ia->cgroup, ia, RDMACG_RESOURCE_HCA_HANDLE);
err_driver:
	module_put(pinned_driver(ia));
	return ret;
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

static int ignore_event(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	return 0;
}

/* rdma_cm knows which device, port and partition an address belongs to. */
static int attach(struct daplt_ia *ia)
{
	struct ib_qp_attr init = { .qp_state = IB_QPS_INIT };
	struct rdma_cm_id *id = NULL;
	int ret, mask;

	ret = daplt_bind_id(&ia->address, IB_QPT_RC, ignore_event, NULL, &id);
	if (!ret && rdma_init_qp_attr(id, &init, &mask))
		ret = -ENXIO;
	if (!ret) {
		ia->pkey_index = init.pkey_index;
		ret = daplt_device_attach(ia, id->device, id->port_num);
	}
	if (id)
		rdma_destroy_id(id);
	return ret;
}

static void set_state(struct daplt_ia *ia, enum daplt_ia_state state)
{
	/* Publishes the attributes to commands that take no lock. */
	smp_store_release(&ia->state, state);
	/* Those that read this reach the attributes only through an object. */
	WRITE_ONCE(ia->live_mm, state == DAPLT_IA_LIVE ? ia->mm : NULL);
}

int daplt_ia_open(struct daplt_ia *ia, void *arg)
{
	struct daplt_ia_open *cmd = arg;
	int ret;

	if (cmd->abi != DAPLT_ABI_VERSION)
		return -EPROTO;
	if (cmd->address.port)
		return -EINVAL;
	ret = daplt_address_check(&cmd->address);
	if (ret)
		return ret;

	ret = down_write_killable(&ia->lock);
	if (ret)
		return ret;
	if (ia->state == DAPLT_IA_NEW) {
		ia->address = cmd->address;
		ret = attach(ia);
		if (!ret)
			set_state(ia, DAPLT_IA_LIVE);
	} else {
		ret = -EBADFD;
	}
	up_write(&ia->lock);
	return ret;
}

void daplt_ia_read_counters(struct daplt_ia *ia, u64 *counters)
{
	int i;

	/* A request is counted just after its event appears, under this lock. */
	mutex_lock(&ia->backlog_lock);
	for (i = 0; i < DAPLT_COUNTERS; i++)
		counters[i] = atomic64_read(&ia->counters[i]);
	mutex_unlock(&ia->backlog_lock);
}

int daplt_ia_query(struct daplt_ia *ia, void *arg)
{
	struct daplt_ia_query *cmd = arg;

	cmd->out_id = ia->id;
	cmd->out_address = ia->address;
	cmd->out_attr = ia->attr;
	daplt_ia_read_counters(ia, cmd->out_counters);
	return 0;
}

static void close_object(struct daplt_object *obj)
{
	if (obj->handle)
		daplt_table_cancel(&obj->ia->table, obj);
	daplt_object_discard(obj);
}

static void each_of_types(struct daplt_ia *ia, unsigned long types,
			  void (*end)(struct daplt_object *obj))
{
	struct daplt_object *obj;
	unsigned long handle;

	xa_for_each(&ia->table.objects, handle, obj) {
		if (types & BIT(obj->type))
			end(obj);
		cond_resched();
	}
}

/*
 * Applies @end to every object, under the IA's lock held for writing. Listeners
 * go first so that no request follows, and endpoints go before memory so that
 * their peers see a disconnect and not a protection error.
 */
static void each_object(struct daplt_ia *ia, void (*end)(struct daplt_object *obj))
{
	each_of_types(ia, BIT(DAPLT_TYPE_SP), end);
	daplt_requests_each(ia, end);
	each_of_types(ia, BIT(DAPLT_TYPE_EP), end);
	each_of_types(ia, ~(BIT(DAPLT_TYPE_SP) | BIT(DAPLT_TYPE_EP)), end);
	if (ia->sink)
		end(&ia->sink->obj);
}

static void leave_device(struct daplt_ia *ia)
{
	daplt_cgroup_uncharge(&ia->cgroup, ia, RDMACG_RESOURCE_HCA_HANDLE);
	module_put(pinned_driver(ia));
	daplt_device_drop(ia->device);
}

/* Frees every object. What may wait on the network is left to the reaper. */
void daplt_ia_shut(struct daplt_ia *ia)
{
	enum daplt_ia_state was;

	down_write(&ia->lock);
	was = ia->state;
	set_state(ia, DAPLT_IA_CLOSED);
	if (was == DAPLT_IA_LIVE || was == DAPLT_IA_LOST) {
		xa_erase(&ias, ia->id);
		each_object(ia, close_object);
	}
	if (was == DAPLT_IA_LIVE)
		leave_device(ia);
	up_write(&ia->lock);
}

int daplt_ia_close(struct daplt_ia *ia, void *arg)
{
	struct daplt_ia_close *cmd = arg;

	if (cmd->reserved)
		return -EINVAL;
	daplt_ia_shut(ia);
	return 0;
}

static void lose_device(struct daplt_ia *ia)
{
	down_write(&ia->lock);
	if (ia->state == DAPLT_IA_LIVE) {
		set_state(ia, DAPLT_IA_LOST);
		daplt_alarm_init(&ia->lost, NULL, DAPLT_ALARM_IA_LOST);
		daplt_alarm(ia, &ia->lost);
		each_object(ia, daplt_object_lose);
		leave_device(ia);
	}
	up_write(&ia->lock);
}

/* Ends all connections and work on @device. Handles stay valid, to be freed. */
void daplt_ias_lose(struct daplt_device *device)
{
	struct daplt_ia *ia;
	u32 id = 0;

	while ((ia = daplt_ia_next(id))) {
		id = ia->id;
		if (ia->device == device)
			lose_device(ia);
		daplt_ia_put(ia);
	}
}
