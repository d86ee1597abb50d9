// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Saying why something failed, and what to do about it. */
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "common/fault.h"

/* The limit that @error stands for and how to raise it, or NULL. */
const char *error_limit(int error)
{
	switch (error) {
	case ENOMEM:
		return "out of memory (system, memory cgroup, RDMA device or vm.max_map_count)";
	case EMFILE:
		return "out of file descriptors (RLIMIT_NOFILE); raise it with ulimit -n";
	case ENFILE:
		return "the system is out of open files; raise the sysctl fs.file-max";
	case EAGAIN:
		return "out of threads or locked memory; see ulimit -u and ulimit -l";
	case ERROR_MEMLOCK:
		return "past the locked-memory limit (RLIMIT_MEMLOCK); raise it with ulimit -l";
	case ERROR_RDMA_CGROUP:
		return "past the rdma cgroup's limit; raise its rdma.max";
	case ERROR_MAX_OBJECTS:
		return "this user has too many objects; raise " PARAMETERS "/max_objects";
	case ERROR_MAX_ENTRIES:
		return "this user has too many entries; raise " PARAMETERS "/max_entries";
	default:
		return NULL;
	}
}

int set_fault(struct fault *fault, int error, const char *cure, const char *cause, ...)
{
	va_list arguments;

	fault->error = error;
	snprintf(fault->cure, sizeof(fault->cure), "%s", cure);
	va_start(arguments, cause);
	vsnprintf(fault->cause, sizeof(fault->cause), cause, arguments);
	va_end(arguments);
	return -1;
}

int errno_fault(struct fault *fault, int error, const char *what)
{
	const char *limit = error_limit(error);

	if (limit)
		return set_fault(fault, error, limit, "cannot %s", what);
	return set_fault(fault, error, "see the kernel's log (dmesg)", "cannot %s: %s", what,
			 strerror(error));
}
