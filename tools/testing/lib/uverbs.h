/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Recognises the files through which libibverbs reaches a driver. */
#ifndef TESTING_UVERBS_H
#define TESTING_UVERBS_H

#include <stdbool.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

/* The fixed numbers of /dev/infiniband/uverbs0 to uverbs31 */
#define UVERBS_MAJOR		231
#define UVERBS_FIRST_MINOR	192

static inline bool is_uverbs(int fd)
{
	struct stat file;

	return !fstat(fd, &file) && S_ISCHR(file.st_mode) &&
	       major(file.st_rdev) == UVERBS_MAJOR && minor(file.st_rdev) >= UVERBS_FIRST_MINOR;
}

#endif
