// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <linux/limits.h>

#include "dapltctl.h"
#include "rewrite.h"

static int folder_fd = -1;

/* Locks the file's folder until the next call. Returns the path with links followed. */
char *rewrite_begin(const char *path)
{
	char *real = realpath(path, NULL), *folder;
	struct stat status;

	if (!real && !lstat(path, &status))
		fail("%s is a link to a file that does not exist", path);
	if (real && !stat(real, &status) && !S_ISREG(status.st_mode))
		fail("%s is not a regular file", path);
	real = real ?: checked(strdup(path));
	folder = dirname(strdupa(real));
	if (folder_fd >= 0)
		close(folder_fd);
	folder_fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (folder_fd < 0 || flock(folder_fd, LOCK_EX))
		fail("cannot use the folder %s: %s", folder, strerror(errno));
	signal(SIGXFSZ, SIG_IGN);
	return real;
}

/* Without its ACL, the file's group would gain the rights of the ACL's mask. */
static bool copy_acl(int fd, const char *like)
{
	static const char name[] = "system.posix_acl_access";
	static char acl[XATTR_SIZE_MAX];
	ssize_t size = getxattr(like, name, acl, sizeof(acl));

	return size < 0 || !fsetxattr(fd, name, acl, size, 0);
}

static bool fill(FILE *file, const char *like, const char *text, size_t size)
{
	struct stat status = { .st_mode = 0644, .st_uid = -1, .st_gid = -1 };
	int fd = fileno(file);

	if (stat(like, &status) && errno != ENOENT)
		return false;
	return fwrite(text, 1, size, file) == size && !fflush(file) &&
	       !fchown(fd, status.st_uid, status.st_gid) && !fchmod(fd, status.st_mode & 0777) &&
	       copy_acl(fd, like) && !fsync(fd);
}

/* Replaces @path. It gets the owner and rights of @like, or mode 0644 if that is missing. */
void rewrite(const char *path, const char *like, const char *text, size_t size)
{
	char *temporary = format("%s.XXXXXX", path);
	int fd = mkostemp(temporary, O_CLOEXEC);
	FILE *file = fd < 0 ? NULL : checked(fdopen(fd, "w"));

	if (!file || !fill(file, like, text, size) || fclose(file) || rename(temporary, path)) {
		int error = errno;

		if (file)
			unlink(temporary);
		fail("cannot write %s: %s%s", path, strerror(error),
		     error == EACCES || error == EPERM ? "; run this as root, or use --file" : "");
	}
	fsync(folder_fd);
	free(temporary);
}
