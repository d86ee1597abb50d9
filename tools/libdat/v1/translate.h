/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * DAT 1.2 as a translation onto libdat2. Handles are libdat2's own, so there is no
 * state here. Names that start with DAT2_ or dat2_ are those of <dat2/udat.h>.
 */
#ifndef LIBDAT_V1_TRANSLATE_H
#define LIBDAT_V1_TRANSLATE_H

#include <assert.h>
#include <string.h>
#include <dat/udat.h>
#include <v2/udat.h>

#include "common/util.h"

/* Both libraries export the same names, which only their symbol versions tell apart. */
#define IMPORT_AS(local, call)	__asm__(".symver " #local ", " #call "@DAT_2.0")
#define IMPORT(call)		IMPORT_AS(dat2_##call, dat_##call)

/* Makes a call whose arguments are the same in both versions, but for their types' names. */
#define pass_on(call, ...)						\
	({								\
		typeof(dat_##call) *same = (void *)dat2_##call;		\
		IMPORT_AS(dat2_##call, dat_##call);			\
		result_to_v1(same(__VA_ARGS__));			\
	})

/* libdat2 exports this, but declares it in no header. */
DAT2_RETURN dats2_get_ia_handle(void *handle, void **other);

#pragma GCC visibility push(hidden)
DAT_RETURN failure_to_v1(DAT2_RETURN result);
__cold __printf(2, 3) DAT_RETURN refuse(DAT_RETURN reason, const char *format, ...);
#pragma GCC visibility pop

static inline DAT_RETURN result_to_v1(DAT2_RETURN result)
{
	return likely(!result) ? DAT_SUCCESS : failure_to_v1(result);
}

/* Copies a run of members that the two versions of a structure have in common. */
static inline void copy_members(void *to, const void *first, const void *end)
{
	memcpy(to, first, (const char *)end - (const char *)first);
}

static inline bool segment_to_v2(DAT2_LMR_TRIPLET *to, const DAT_LMR_TRIPLET *from)
{
	to->virtual_address = from->virtual_address;
	to->segment_length = from->segment_length;
	to->lmr_context = from->lmr_context;
	return likely(from->segment_length <= UINT32_MAX);
}

static inline DAT_RETURN refuse_long_segment(const char *call)
{
	return refuse(DAT_LENGTH_ERROR, "%s: segment_length must be below 4 GiB", call);
}

#endif
