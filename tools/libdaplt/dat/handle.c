// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The calls that take a handle of any kind. */
#include "dat/handle.h"

/* libdat2 came here through the handle's first word, so it is an object of some kind. */
static struct object *handle_get(DAT_HANDLE handle)
{
	return (uintptr_t)handle >= LOWEST_POINTER && object_hold(handle) ? handle : NULL;
}

DAT_RETURN set_consumer_context(DAT_HANDLE handle, DAT_CONTEXT context)
{
	struct object *object __held = handle_get(handle);

	if (!object)
		return failure(DAT_INVALID_HANDLE, DAT_INVALID_HANDLE1);
	guard(&object->lock);
	object->context = context;
	return DAT_SUCCESS;
}

DAT_RETURN get_consumer_context(DAT_HANDLE handle, DAT_CONTEXT *context)
{
	struct object *object __held = handle_get(handle);

	if (!object)
		return failure(DAT_INVALID_HANDLE, DAT_INVALID_HANDLE1);
	if (!context)
		return refuse_null(ARGUMENT(2), "context");
	guard(&object->lock);
	*context = object->context;
	return DAT_SUCCESS;
}

DAT_RETURN get_handle_type(DAT_HANDLE handle, DAT_HANDLE_TYPE *type)
{
	struct object *object __held = handle_get(handle);

	if (!object)
		return failure(DAT_INVALID_HANDLE, DAT_INVALID_HANDLE1);
	if (!type)
		return refuse_null(ARGUMENT(2), "handle_type");
	*type = object->kind->dat_type;
	return DAT_SUCCESS;
}
