// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The one place where an error becomes a DAT_RETURN. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "base/lock.h"

static const struct meaning {
	int error;
	DAT_RETURN_TYPE type;
	DAT_RETURN_SUBTYPE subtype;
} meanings[] = {
	{ ENOBUFS, DAT_INSUFFICIENT_RESOURCES, DAT_RESOURCE_CREDITS },
	{ ETIMEDOUT, DAT_TIMEOUT_EXPIRED },
	{ EINTR, DAT_INTERRUPTED_CALL },
	{ ECANCELED, DAT_ABORT },
	{ EINVAL, DAT_INVALID_PARAMETER },
	{ EFAULT, DAT_INVALID_PARAMETER },
	{ ERANGE, DAT_INVALID_PARAMETER },
	{ ECONNREFUSED, DAT_INVALID_PARAMETER },
	{ ENOENT, DAT_INVALID_HANDLE },
	{ EBUSY, DAT_INVALID_STATE },
	{ EBADFD, DAT_INVALID_STATE },
	{ ENODEV, DAT_INVALID_STATE },
	{ EPERM, DAT_PRIVILEGES_VIOLATION },
	{ ENOKEY, DAT_PRIVILEGES_VIOLATION },
	{ EACCES, DAT_PRIVILEGES_VIOLATION },
	{ EXDEV, DAT_PROTECTION_VIOLATION },
	{ EMSGSIZE, DAT_LENGTH_ERROR },
	{ EOPNOTSUPP, DAT_MODEL_NOT_SUPPORTED },
	{ ERROR_NAMESPACE, DAT_MODEL_NOT_SUPPORTED },
	{ ERROR_SIW, DAT_MODEL_NOT_SUPPORTED },
	{ EPROTO, DAT_PROVIDER_NOT_FOUND, DAT_MAJOR_NOT_FOUND },
	{ ENOTTY, DAT_PROVIDER_NOT_FOUND },
	{ EAFNOSUPPORT, DAT_INVALID_ADDRESS, DAT_INVALID_ADDRESS_UNSUPPORTED },
	{ EADDRNOTAVAIL, DAT_INVALID_ADDRESS, DAT_INVALID_ADDRESS_UNREACHABLE },
	{ ERROR_NO_DEVICE, DAT_INVALID_ADDRESS, DAT_INVALID_ADDRESS_UNSUPPORTED },
	{ EADDRINUSE, DAT_CONN_QUAL_IN_USE },
	{ ENOMEM, DAT_INSUFFICIENT_RESOURCES, DAT_RESOURCE_MEMORY },
	{ EAGAIN, DAT_INSUFFICIENT_RESOURCES, DAT_RESOURCE_MEMORY },
	{ EMFILE, DAT_INSUFFICIENT_RESOURCES, DAT_RESOURCE_DEVICE },
	{ ENFILE, DAT_INSUFFICIENT_RESOURCES, DAT_RESOURCE_DEVICE },
	{ ERROR_MEMLOCK, DAT_INSUFFICIENT_RESOURCES, DAT_RESOURCE_MEMORY_REGION },
	{ ERROR_RDMA_CGROUP, DAT_INSUFFICIENT_RESOURCES, DAT_RESOURCE_DEVICE },
	{ ERROR_NO_QP, DAT_INSUFFICIENT_RESOURCES, DAT_RESOURCE_DEVICE },
	{ ERROR_MAX_OBJECTS, DAT_INSUFFICIENT_RESOURCES, DAT_RESOURCE_DEVICE },
	{ ERROR_MAX_ENTRIES, DAT_INSUFFICIENT_RESOURCES, DAT_RESOURCE_DEVICE },
	/* Whoever found the driver's error has said what it was. */
	{ EIO, DAT_INTERNAL_ERROR },
};

noinline DAT_RETURN errno_result(int error)
{
	for (size_t i = 0; i < ARRAY_SIZE(meanings); i++)
		if (meanings[i].error == error)
			return failure(meanings[i].type, meanings[i].subtype);
	fprintf(stderr, "daplt: unexpected error: %s\n", strerror(error));
	return failure(DAT_INTERNAL_ERROR, DAT_NO_SUBTYPE);
}

/* Also takes 0. A limit is named on stderr, because a DAT_RETURN cannot tell them apart. */
DAT_RETURN from_errno(int error)
{
	const char *limit;

	if (!error)
		return DAT_SUCCESS;
	limit = error_limit(error);
	if (limit)
		fprintf(stderr, "daplt: %s\n", limit);
	return errno_result(error);
}

/* One write, so that the lines of several threads or processes do not mix. */
static __printf(2, 0) void refusal_print(const char *call, const char *format, va_list arguments)
{
	char text[256];

	uncancellable();
	vsnprintf(text, sizeof(text), format, arguments);
	fprintf(stderr, "daplt: dat_%s: %s\n", call, text);
}

DAT_RETURN refuse_with(DAT_RETURN result, const char *call, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	refusal_print(call, format, arguments);
	va_end(arguments);
	return result;
}

DAT_RETURN refuse(struct argument argument, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	refusal_print(argument.call, format, arguments);
	va_end(arguments);
	return bad_argument(argument.position);
}

noinline DAT_RETURN refuse_null(struct argument argument, const char *name)
{
	return refuse(argument, "%s must not be NULL", name);
}

noinline DAT_RETURN check_range(struct argument argument, const char *name, int64_t value,
				int64_t lowest, int64_t highest)
{
	if (value >= lowest && value <= highest)
		return DAT_SUCCESS;
	return refuse(argument, "%s is %jd; it must be from %jd to %jd", name, (intmax_t)value,
		      (intmax_t)lowest, (intmax_t)highest);
}
