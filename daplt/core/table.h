/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DAPLT_CORE_TABLE_H
#define DAPLT_CORE_TABLE_H

#include <linux/refcount.h>
#include <linux/xarray.h>
#include <rdma/daplt.h>

/* A pending request is in the table, but the ABI names it by its cookie and has no type for it. */
#define DAPLT_TYPE_REQUEST	(DAPLT_TYPE_PEER + 1)

/**
 * struct daplt_object - the first member of everything that an IA owns
 * @ia: the owner, whose memory this keeps
 * @ops: what to do at each stage of its end
 * @context: the consumer's value
 * @handle: its index in the table
 * @type: an &enum daplt_type, or DAPLT_TYPE_REQUEST
 * @refs: keep the memory
 * @users: other objects that make freeing this one EBUSY; under the table's lock
 * @entries: what it counts against max_entries
 * @rcu: lookups take no lock
 */
struct daplt_object {
	struct daplt_ia *ia;
	const struct daplt_object_ops *ops;
	u64 context;
	u32 handle;
	u32 type;
	refcount_t refs;
	u32 users;
	u32 entries;
	struct rcu_head rcu;
};

/**
 * struct daplt_table - an IA's objects
 * @objects: by handle
 * @next: the handle to try next; under the lock of @objects
 */
struct daplt_table {
	struct xarray objects;
	u32 next;
};

void daplt_table_init(struct daplt_table *table);
void daplt_table_destroy(struct daplt_table *table);
int daplt_table_reserve(struct daplt_table *table, struct daplt_object *obj);
void daplt_table_publish(struct daplt_table *table, struct daplt_object *obj);
void daplt_table_erase(struct daplt_table *table, struct daplt_object *obj);
struct daplt_object *daplt_table_get(struct daplt_table *table, u32 handle, u32 type);
struct daplt_object *daplt_table_use(struct daplt_table *table, u32 handle, u32 type);
void daplt_table_unuse(struct daplt_table *table, struct daplt_object *obj);
struct daplt_object *daplt_table_remove(struct daplt_table *table, u32 handle, u32 type);
struct daplt_object *daplt_table_next(struct daplt_table *table, u32 after);

#endif
