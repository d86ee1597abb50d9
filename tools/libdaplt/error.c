// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The one place where an errno becomes a DAT_RETURN. <rdma/daplt.h> gives each its meaning. */
#include <errno.h>

#include "error.h"
#include "util.h"

static const struct meaning {
	int error;
	DAT_RETURN_TYPE type;
	DAT_RETURN_SUBTYPE subtype;
	const char *limit;
} meanings[] = {
	{ ENOBUFS, DAT_INSUFFICIENT_RESOURCES, DAT_RESOURCE_CREDITS },
	{ ETIMEDOUT, DAT_TIMEOUT_EXPIRED },
	{ EINTR, DAT_INTERRUPTED_CALL },
	{ ECANCELED, DAT_ABORT },
	{ EINVAL, DAT_INVALID_PARAMETER },
	{ EFAULT, DAT_INVALID_PARAMETER },
	{ ERANGE, DAT_INVALID_PARAMETER },
	{ ESRCH, DAT_INVALID_PARAMETER },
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
	{ EPROTONOSUPPORT, DAT_MODEL_NOT_SUPPORTED },
	{ ENONET, DAT_MODEL_NOT_SUPPORTED },
	{ EPROTO, DAT_PROVIDER_NOT_FOUND, DAT_MAJOR_NOT_FOUND },
	{ ENOTTY, DAT_PROVIDER_NOT_FOUND },
	{ EAFNOSUPPORT, DAT_INVALID_ADDRESS, DAT_INVALID_ADDRESS_UNSUPPORTED },
	{ EADDRNOTAVAIL, DAT_INVALID_ADDRESS, DAT_INVALID_ADDRESS_UNREACHABLE },
	{ ENXIO, DAT_INVALID_ADDRESS, DAT_INVALID_ADDRESS_UNSUPPORTED },
	{ EADDRINUSE, DAT_CONN_QUAL_IN_USE },
	{ ENOMEM, DAT_INSUFFICIENT_RESOURCES, DAT_RESOURCE_MEMORY,
	  "out of memory, in the system, the memory cgroup (memory.max) or the RDMA device" },
	{ EMFILE, DAT_INSUFFICIENT_RESOURCES, DAT_RESOURCE_DEVICE,
	  "out of file descriptors (RLIMIT_NOFILE); raise it with ulimit -n" },
	{ ENFILE, DAT_INSUFFICIENT_RESOURCES, DAT_RESOURCE_DEVICE,
	  "the system is out of open files; raise the sysctl fs.file-max" },
	{ EAGAIN, DAT_INSUFFICIENT_RESOURCES, DAT_RESOURCE_MEMORY,
	  "out of threads or locked memory (RLIMIT_NPROC, RLIMIT_MEMLOCK); see ulimit -a" },
	{ ENOLCK, DAT_INSUFFICIENT_RESOURCES, DAT_RESOURCE_MEMORY_REGION,
	  "past the locked-memory limit (RLIMIT_MEMLOCK); raise it with ulimit -l" },
	{ EUSERS, DAT_INSUFFICIENT_RESOURCES, DAT_RESOURCE_DEVICE,
	  "past the rdma cgroup's limit; raise its rdma.max" },
	{ EDQUOT, DAT_INSUFFICIENT_RESOURCES, DAT_RESOURCE_DEVICE,
	  "this user has too many objects; raise /sys/module/daplt/parameters/max_objects" },
	{ EOVERFLOW, DAT_INSUFFICIENT_RESOURCES, DAT_RESOURCE_DEVICE,
	  "this user has too many queue entries; raise /sys/module/daplt/parameters/max_entries" },
};

static const struct meaning *meaning_of(int error)
{
	static const struct meaning other = { EIO, DAT_INTERNAL_ERROR };

	for (size_t i = 0; i < ARRAY_SIZE(meanings); i++)
		if (meanings[i].error == error)
			return &meanings[i];
	return &other;
}

DAT_RETURN errno_result(int error)
{
	const struct meaning *meaning = meaning_of(error);

	return failure(meaning->type, meaning->subtype);
}

/* The limit that @error stands for and how to raise it, or NULL. */
const char *errno_limit(int error)
{
	return meaning_of(error)->limit;
}

/* Also takes 0. A limit is named on stderr, because a DAT_RETURN cannot tell them apart. */
DAT_RETURN from_errno(int error)
{
	const char *limit;

	if (!error)
		return DAT_SUCCESS;
	limit = errno_limit(error);
	if (limit)
		fprintf(stderr, "daplt: %s\n", limit);
	return errno_result(error);
}
