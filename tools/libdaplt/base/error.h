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

/* Checks the second and third arguments of a query. */
static inline DAT_RETURN check_query(DAT_UINT64 mask, DAT_UINT64 known, const void *result)
{
	if (mask & ~known)
		return bad_argument(2);
	return result ? DAT_SUCCESS : bad_argument(3);
}

static inline bool in_range(DAT_COUNT value, DAT_COUNT lowest, uint32_t highest)
{
	return value >= lowest && (uint32_t)value <= highest;
}

DAT_RETURN errno_result(int error);
DAT_RETURN from_errno(int error);

#endif
