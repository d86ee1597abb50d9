/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DAPLT_TABLE_H
#define DAPLT_TABLE_H

#include <linux/refcount.h>
#include <linux/xarray.h>
#include <rdma/daplt.h>

/**
 * struct daplt_object - the first member of everything that an IA owns
 * @ia: the owner, whose memory this keeps
 * @ops: what to do at each stage of its end
 * @context: the consumer's value
 * @handle: its index in the table, or 0 for an internal object
 * @type: an &enum daplt_type, or 0 for an internal object
 * @plugged: it still has the hold that it was created with
 * @counted: it counts against max_objects
 * @refs: keep the memory
 * @holds: keep the verbs object and the device. Together they own one of @refs.
 * @users: other objects that make freeing this one EBUSY; under the table's lock
 * @entries: what it counts against max_entries
 * @cgroup: the rdma cgroup that its verbs object is charged to
 * @rcu: lookups take no lock
 *
 * The two counts let a device go while its objects' handles stay, and let a
 * handle go while the reaper still needs the verbs object. A child holds its
 * parents, so they can be let go of in any order.
 */
struct daplt_object {
	struct daplt_ia *ia;
	const struct daplt_object_ops *ops;
	u64 context;
	u32 handle;
	u8 type;
	bool plugged;
	bool counted;
	refcount_t refs;
	refcount_t holds;
	u32 users;
	u32 entries;
	struct rdma_cgroup *cgroup;
	struct rcu_head rcu;
};

#define DAPLT_SHORTCUTS	256

/**
 * struct daplt_table - an IA's objects
 * @shortcuts: never NULL. They spare a post the walks of @objects, which cost more
 *	than all of its checks. An object gets the one that its handle selects if
 *	that is vacant, so short-lived objects do not push out long-lived ones.
 * @objects: by handle; its lock guards changes to all three
 * @next: the handle to try next
 */
struct daplt_table {
	struct daplt_object __rcu *shortcuts[DAPLT_SHORTCUTS];
	struct xarray objects;
	u32 next;
};

void daplt_table_init(struct daplt_table *table);
void daplt_table_destroy(struct daplt_table *table);
int daplt_table_reserve(struct daplt_table *table, struct daplt_object *obj);
void daplt_table_cancel(struct daplt_table *table, struct daplt_object *obj);
void daplt_table_publish(struct daplt_table *table, struct daplt_object *obj);
struct daplt_object *daplt_table_search(struct daplt_table *table, u32 handle);
struct daplt_object *daplt_table_use(struct daplt_table *table, u32 handle, enum daplt_type type);
void daplt_table_unuse(struct daplt_table *table, struct daplt_object *obj);
struct daplt_object *daplt_table_remove(struct daplt_table *table, u32 handle,
					enum daplt_type type);
struct daplt_object *daplt_table_next(struct daplt_table *table, u32 after);

/*
 * The object; or a stand-in without a type, so that the caller has one thing to
 * check. Valid for as long as the caller holds RCU or the table's lock.
 */
static __always_inline struct daplt_object *daplt_table_peek(struct daplt_table *table, u32 handle)
{
	struct daplt_object *obj = rcu_dereference_check(table->shortcuts[handle % DAPLT_SHORTCUTS],
							 lockdep_is_held(&table->objects.xa_lock));

	return likely(obj->handle == handle) ? obj : daplt_table_search(table, handle);
}

/* The object or NULL, valid for as long. */
static inline struct daplt_object *daplt_table_find(struct daplt_table *table, u32 handle,
						    enum daplt_type type)
{
	struct daplt_object *obj = daplt_table_peek(table, handle);

	return type && obj->type == type ? obj : NULL;
}

/* The object with a reference, or NULL. */
static inline struct daplt_object *daplt_table_get(struct daplt_table *table, u32 handle,
						   enum daplt_type type)
{
	struct daplt_object *obj;

	rcu_read_lock();
	obj = daplt_table_find(table, handle, type);
	if (obj && !refcount_inc_not_zero(&obj->refs))
		obj = NULL;
	rcu_read_unlock();
	return obj;
}

#endif
