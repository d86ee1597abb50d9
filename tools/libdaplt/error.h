/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* DAT's return values, and what the module's errors mean in them. */
#ifndef DAPLT_ERROR_H
#define DAPLT_ERROR_H

#include <stdint.h>
#include <dat2/udat.h>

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

DAT_RETURN errno_result(int error);
const char *errno_limit(int error);
DAT_RETURN from_errno(int error);

#endif
