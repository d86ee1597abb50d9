// SPDX-License-Identifier: GPL-2.0
/*
 * The table of an IA's objects. Handles are given out in a cycle of 2^31, so
 * that a stale one finds nothing. All of this is for process context.
 */
#include "core/table.h"

void daplt_table_init(struct daplt_table *table)
{
	xa_init_flags(&table->objects, XA_FLAGS_ALLOC1 | XA_FLAGS_ACCOUNT);
	table->next = 1;
}

void daplt_table_destroy(struct daplt_table *table)
{
	xa_destroy(&table->objects);
}

/* Gives @obj a handle, which finds nothing until it is published. May sleep. */
int daplt_table_reserve(struct daplt_table *table, struct daplt_object *obj)
{
	int ret = xa_alloc_cyclic(&table->objects, &obj->handle, NULL, XA_LIMIT(1, INT_MAX),
				  &table->next, GFP_KERNEL_ACCOUNT);

	return ret < 0 ? -ENOMEM : 0;
}

/* The table takes the caller's reference. The entry is reserved, so this allocates nothing. */
void daplt_table_publish(struct daplt_table *table, struct daplt_object *obj)
{
	WARN_ON_ONCE(xa_store(&table->objects, obj->handle, obj, GFP_NOWAIT));
}

/* Frees the handle of @obj, published or not, whoever uses it. */
void daplt_table_erase(struct daplt_table *table, struct daplt_object *obj)
{
	xa_erase(&table->objects, obj->handle);
}

/* Under RCU or the table's lock. */
static struct daplt_object *table_find(struct daplt_table *table, u32 handle, u32 type)
{
	struct daplt_object *obj = xa_load(&table->objects, handle);

	return obj && obj->type == type ? obj : NULL;
}

/* The object with a reference, or NULL. */
struct daplt_object *daplt_table_get(struct daplt_table *table, u32 handle, u32 type)
{
	struct daplt_object *obj;

	rcu_read_lock();
	obj = table_find(table, handle, type);
	if (obj && !refcount_inc_not_zero(&obj->refs))
		obj = NULL;
	rcu_read_unlock();
	return obj;
}

/* The object with a reference and one more user, or NULL. */
struct daplt_object *daplt_table_use(struct daplt_table *table, u32 handle, u32 type)
{
	struct daplt_object *obj;

	xa_lock(&table->objects);
	obj = table_find(table, handle, type);
	if (obj) {
		obj->users++;
		refcount_inc(&obj->refs);
	}
	xa_unlock(&table->objects);
	return obj;
}

/* The caller still has the reference. */
void daplt_table_unuse(struct daplt_table *table, struct daplt_object *obj)
{
	xa_lock(&table->objects);
	obj->users--;
	xa_unlock(&table->objects);
}

/* The object with the table's reference, or ERR_PTR() of -ENOENT or -EBUSY. */
struct daplt_object *daplt_table_remove(struct daplt_table *table, u32 handle, u32 type)
{
	struct daplt_object *obj;

	xa_lock(&table->objects);
	obj = table_find(table, handle, type);
	if (!obj)
		obj = ERR_PTR(-ENOENT);
	else if (obj->users)
		obj = ERR_PTR(-EBUSY);
	else
		__xa_erase(&table->objects, handle);
	xa_unlock(&table->objects);
	return obj;
}

/* The object with the lowest handle above @after, with a reference; or NULL. */
struct daplt_object *daplt_table_next(struct daplt_table *table, u32 after)
{
	unsigned long index = after;
	struct daplt_object *obj;

	xa_lock(&table->objects);
	obj = xa_find_after(&table->objects, &index, INT_MAX, XA_PRESENT);
	if (obj)
		refcount_inc(&obj->refs);
	xa_unlock(&table->objects);
	return obj;
}
