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

#define SPAN(from, first, last) \
	(offsetof(typeof(*(from)), last) + sizeof((from)->last) - offsetof(typeof(*(from)), first))

/* Copies a run of members that the two versions of a structure have in common. */
#define COPY_MEMBERS(to, from, first, last)						\
	do {										\
		static_assert(SPAN(to, first, last) == SPAN(from, first, last), #last);	\
		memcpy((char *)(to) + offsetof(typeof(*(to)), first),			\
		       (const char *)(from) + offsetof(typeof(*(from)), first),		\
		       SPAN(to, first, last));						\
	} while (0)

#pragma GCC visibility push(hidden)
DAT_RETURN failure_to_v1(DAT2_RETURN result);
__cold __printf(2, 3) DAT_RETURN refuse(DAT_RETURN reason, const char *format, ...);
#pragma GCC visibility pop

static inline DAT_RETURN result_to_v1(DAT2_RETURN result)
{
	return likely(!result) ? DAT_SUCCESS : failure_to_v1(result);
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
