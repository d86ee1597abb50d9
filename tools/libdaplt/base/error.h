/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* DAT's return values, and what errors mean in them. */
#ifndef DAPLT_BASE_ERROR_H
#define DAPLT_BASE_ERROR_H

#include <errno.h>
#include <stdint.h>
#include <dat2/udat.h>

#include "common/fault.h"

static inline DAT_RETURN failure(DAT_RETURN_TYPE type, DAT_RETURN_SUBTYPE subtype)
{
	return DAT_CLASS_ERROR | type | subtype;
}

/* @position counts from 1. */
static inline DAT_RETURN bad_argument(int position)
{
	return failure(DAT_INVALID_PARAMETER, DAT_INVALID_ARG1 + position - 1);
}

static inline DAT_RETURN not_supported(void)
{
	return failure(DAT_MODEL_NOT_SUPPORTED, DAT_NO_SUBTYPE);
}

static inline bool in_range(DAT_COUNT value, DAT_COUNT lowest, uint32_t highest)
{
	return value >= lowest && (uint32_t)value <= highest;
}

/* An argument of a DAT call. Each function of the provider is named for its call. */
struct argument {
	const char *call;
	int position;
};

#define ARGUMENT(position) ((struct argument){ __func__, position })

static inline struct argument argument_after(struct argument argument)
{
	return (struct argument){ argument.call, argument.position + 1 };
}

/* These say on stderr what is wrong, which a DAT_RETURN has no room for. */
__cold __printf(3, 4) DAT_RETURN refuse_with(DAT_RETURN result, const char *call,
					     const char *format, ...);
__cold __printf(2, 3) DAT_RETURN refuse(struct argument argument, const char *format, ...);
__cold DAT_RETURN refuse_null(struct argument argument, const char *name);
DAT_RETURN check_range(struct argument argument, const char *name, int64_t value, int64_t lowest,
		       int64_t highest);

DAT_RETURN errno_result(int error);
DAT_RETURN from_errno(int error);

#endif
