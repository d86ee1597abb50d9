// SPDX-License-Identifier: GPL-2.0
/*
 * The table of an IA's objects. Handles are given out in a cycle of 2^31, so
 * that a stale one finds nothing. All of this is for process context.
 */
#include "table.h"

/* What a vacant shortcut points to. It has no handle and no type. */
static struct daplt_object vacant __ro_after_init;

/* Under the table's lock. Points the shortcut for @handle to @to, if it points to @from. */
static void move_shortcut(struct daplt_table *table, u32 handle, struct daplt_object *from,
			  struct daplt_object *to)
{
	if (rcu_access_pointer(table->shortcuts[handle % DAPLT_SHORTCUTS]) == from)
		rcu_assign_pointer(table->shortcuts[handle % DAPLT_SHORTCUTS], to);
}

/* Under the table's lock. */
static void erase(struct daplt_table *table, struct daplt_object *obj)
{
	move_shortcut(table, obj->handle, obj, &vacant);
	__xa_erase(&table->objects, obj->handle);
}

void daplt_table_init(struct daplt_table *table)
{
	int i;

	for (i = 0; i < DAPLT_SHORTCUTS; i++)
		RCU_INIT_POINTER(table->shortcuts[i], &vacant);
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

void daplt_table_cancel(struct daplt_table *table, struct daplt_object *obj)
{
	xa_lock(&table->objects);
	erase(table, obj);
	xa_unlock(&table->objects);
}

/* The table takes the caller's reference. The entry is reserved, so this allocates nothing. */
void daplt_table_publish(struct daplt_table *table, struct daplt_object *obj)
{
	xa_lock(&table->objects);
	__xa_store(&table->objects, obj->handle, obj, GFP_NOWAIT);
	move_shortcut(table, obj->handle, &vacant, obj);
	xa_unlock(&table->objects);
}

/* For daplt_table_peek(). */
struct daplt_object *daplt_table_search(struct daplt_table *table, u32 handle)
{
	return xa_load(&table->objects, handle) ?: &vacant;
}

/* The object with a reference and one more user, or NULL. */
struct daplt_object *daplt_table_use(struct daplt_table *table, u32 handle, enum daplt_type type)
{
	struct daplt_object *obj;

	xa_lock(&table->objects);
	obj = daplt_table_find(table, handle, type);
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
struct daplt_object *daplt_table_remove(struct daplt_table *table, u32 handle, enum daplt_type type)
{
	struct daplt_object *obj;

	xa_lock(&table->objects);
	obj = daplt_table_find(table, handle, type);
	if (!obj)
		obj = ERR_PTR(-ENOENT);
	else if (obj->users)
		obj = ERR_PTR(-EBUSY);
	else
		erase(table, obj);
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
