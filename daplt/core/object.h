/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DAPLT_CORE_OBJECT_H
#define DAPLT_CORE_OBJECT_H

#include "core/ia.h"

/**
 * struct daplt_object_ops - a kind of object
 * @type: an &enum daplt_type, or DAPLT_TYPE_REQUEST
 * @stop: the device is going: let go of everything that keeps it. The handle stays.
 * @free: the handle has gone: the same, and stop using other objects
 * @release: the last reference has gone
 * @describe: fills in DAPLT_LIST_OBJECTS
 *
 * All are optional and may sleep. They must cope with an object whose creation failed.
 */
struct daplt_object_ops {
	u32 type;
	void (*stop)(struct daplt_object *obj);
	void (*free)(struct daplt_object *obj);
	void (*release)(struct daplt_object *obj);
	void (*describe)(struct daplt_object *obj, struct daplt_list_objects *out);
};

void *daplt_object_alloc(struct daplt_ia *ia, const struct daplt_object_ops *ops, size_t size);
int daplt_object_charge(struct daplt_object *obj, u32 entries);
int daplt_object_finish(struct daplt_object *obj, int error, u32 *handle);
void daplt_object_free(struct daplt_object *obj);
void daplt_object_release(struct daplt_object *obj);
void daplt_objects_stop(struct daplt_ia *ia);
void daplt_objects_free(struct daplt_ia *ia);
void daplt_unuse(void *object);
int daplt_free(struct daplt_ia *ia, void *arg);

/* An object starts with its struct daplt_object, so these give the object itself, or NULL. */
static inline void *daplt_lookup(struct daplt_ia *ia, u32 handle, u32 type)
{
	return daplt_table_get(&ia->table, handle, type);
}

static inline void *daplt_use(struct daplt_ia *ia, u32 handle, u32 type)
{
	return daplt_table_use(&ia->table, handle, type);
}

static inline void daplt_get(struct daplt_object *obj)
{
	refcount_inc(&obj->refs);
}

/* May sleep. */
static inline void daplt_put(struct daplt_object *obj)
{
	if (refcount_dec_and_test(&obj->refs))
		daplt_object_release(obj);
}

#endif
