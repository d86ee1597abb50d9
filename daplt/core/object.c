// SPDX-License-Identifier: GPL-2.0
/* The life of an object, from allocation to its last reference. Process context. */
#include <linux/slab.h>

#include "core/object.h"

/* A peer decides how many requests there are, so they must not use up their user's objects. */
static u32 object_weight(const struct daplt_object *obj)
{
	return obj->type != DAPLT_TYPE_REQUEST;
}

/* A zeroed object with one reference, for daplt_object_finish(); or an ERR_PTR(). */
void *daplt_object_alloc(struct daplt_ia *ia, const struct daplt_object_ops *ops, size_t size)
{
	struct daplt_object *obj = kzalloc(size, DAPLT_GFP);
	int ret;

	if (!obj)
		return ERR_PTR(-ENOMEM);
	obj->ia = ia;
	obj->ops = ops;
	obj->type = ops->type;
	refcount_set(&obj->refs, 1);

	ret = daplt_charge_objects(ia->account, object_weight(obj));
	if (ret)
		goto err_free;
	ret = daplt_table_reserve(&ia->table, obj);
	if (ret)
		goto err_uncharge;
	kref_get(&ia->kref);
	return obj;

err_uncharge:
	atomic_long_sub(object_weight(obj), &ia->account->objects);
err_free:
	kfree(obj);
	return ERR_PTR(ret);
}

/* Counts @entries against max_entries until @obj is freed. */
int daplt_object_charge(struct daplt_object *obj, u32 entries)
{
	int ret = daplt_charge_entries(obj->ia->account, entries);

	if (!ret)
		obj->entries += entries;
	return ret;
}

/* For an object that is out of the table. Takes the table's reference. */
static void object_free_removed(struct daplt_object *obj)
{
	struct daplt_account *account = obj->ia->account;

	if (obj->ops->free)
		obj->ops->free(obj);
	atomic_long_sub(object_weight(obj), &account->objects);
	atomic_long_sub(obj->entries, &account->entries);
	daplt_put(obj);
}

/* For an object that no command can free meanwhile. */
void daplt_object_free(struct daplt_object *obj)
{
	daplt_table_erase(&obj->ia->table, obj);
	object_free_removed(obj);
}

/* Publishes @obj, or undoes its creation if there is an @error. Either way it takes @obj. */
int daplt_object_finish(struct daplt_object *obj, int error, u32 *handle)
{
	if (error) {
		daplt_object_free(obj);
	} else {
		*handle = obj->handle;
		daplt_table_publish(&obj->ia->table, obj);
	}
	return error;
}

void daplt_object_release(struct daplt_object *obj)
{
	struct daplt_ia *ia = obj->ia;

	if (obj->ops->release)
		obj->ops->release(obj);
	kfree_rcu(obj, rcu);
	daplt_ia_put(ia);
}

static void object_stop(struct daplt_object *obj)
{
	if (obj->ops->stop)
		obj->ops->stop(obj);
}

/* Listeners go first, so that no request follows; and every user before what it uses. */
static void objects_end(struct daplt_ia *ia, void (*end)(struct daplt_object *obj))
{
	static const u8 order[] = {
		DAPLT_TYPE_SP, DAPLT_TYPE_REQUEST, DAPLT_TYPE_EP, DAPLT_TYPE_PEER, DAPLT_TYPE_EVD,
		DAPLT_TYPE_CNO,
	};
	struct daplt_object *obj;
	unsigned long handle;
	size_t i;

	lockdep_assert_held_write(&ia->lock);
	for (i = 0; i < ARRAY_SIZE(order); i++) {
		xa_for_each(&ia->table.objects, handle, obj) {
			if (obj->type == order[i])
				end(obj);
			cond_resched();
		}
	}
}

void daplt_objects_stop(struct daplt_ia *ia)
{
	objects_end(ia, object_stop);
}

void daplt_objects_free(struct daplt_ia *ia)
{
	objects_end(ia, daplt_object_free);
}

/* Undoes daplt_use(). @object may be NULL. */
void daplt_unuse(void *object)
{
	struct daplt_object *obj = object;

	if (obj) {
		daplt_table_unuse(&obj->ia->table, obj);
		daplt_put(obj);
	}
}

int daplt_free(struct daplt_ia *ia, void *arg)
{
	struct daplt_free *cmd = arg;
	struct daplt_object *obj;

	if (cmd->type < DAPLT_TYPE_PZ || cmd->type > DAPLT_TYPE_PEER)
		return -EINVAL;
	obj = daplt_table_remove(&ia->table, cmd->handle, cmd->type);
	if (IS_ERR(obj))
		return PTR_ERR(obj);
	object_free_removed(obj);
	return 0;
}
