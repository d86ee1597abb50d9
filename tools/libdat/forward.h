/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Passing a call on to the provider that its handle belongs to. */
#ifndef LIBDAT_FORWARD_H
#define LIBDAT_FORWARD_H

#include <dat2/dat_registry.h>

#include "common/util.h"

/* An IA's handle is an index below this. No object lies in the first page. */
#define IA_INDICES	4096

#define failure(type, subtype)	((DAT_RETURN)(DAT_CLASS_ERROR | (type) | (subtype)))
#define bad_argument(position) \
	failure(DAT_INVALID_PARAMETER, DAT_INVALID_ARG1 + (position) - 1)
#define bad_handle(subtype)	failure(DAT_INVALID_HANDLE, subtype)
#define no_memory()		failure(DAT_INSUFFICIENT_RESOURCES, DAT_RESOURCE_MEMORY)

/* Turns an IA's index into the provider's pointer, or that into the index. */
DAT_RETURN dats_get_ia_handle(DAT_IA_HANDLE handle, DAT_IA_HANDLE *other);

static inline bool is_object(DAT_HANDLE handle)
{
	return (uintptr_t)handle >= IA_INDICES;
}

/* The provider's pointer to an open IA, or NULL. OFA's events name an IA by that pointer. */
static inline DAT_HANDLE ia_object(DAT_IA_HANDLE handle)
{
	DAT_IA_HANDLE other;

	if (dats_get_ia_handle(handle, &other))
		return NULL;
	return is_object(handle) ? handle : other;
}

/* For a handle of any type */
static inline DAT_HANDLE any_object(DAT_HANDLE handle)
{
	return is_object(handle) ? handle : ia_object(handle);
}

/* One comparison, which catches NULL and an IA's index alike, and a tail call */
#define forward(call, subtype, handle, ...) ({						\
	DAT_HANDLE object = (handle);							\
											\
	likely(is_object(object)) ?							\
		DAT_HANDLE_TO_PROVIDER(object)->call##_func(object, ##__VA_ARGS__) :	\
		bad_handle(subtype);							\
})

#define forward_ia(call, ia, ...) \
	forward(call, DAT_INVALID_HANDLE_IA, ia_object(ia), __VA_ARGS__)

#endif
