// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Explaining why libibverbs cannot open a device. It silently leaves out one that
 * has no node or no provider, and its errno for a bad node is that of a fallback.
 */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "common/locate.h"
#include "common/uverbs.h"

#define UVERBS_CLASS	"/sys/class/infiniband_verbs"
#define UVERBS_NODES	"/dev/infiniband"
#define RESTORE_NODE	"pass the device into this container, or reload the adapter's driver"

struct node {
	char path[64];
	char number[24];	/* MAJOR:MINOR */
};

static bool uverbs_find_node(const char *device, struct node *node)
{
	char name[DAPLT_NAME_SIZE];
	bool found = false;
	glob_t all;

	if (glob(UVERBS_CLASS "/uverbs*", GLOB_NOSORT, NULL, &all))
		return false;
	for (size_t i = 0; i < all.gl_pathc && !found; i++) {
		const char *folder = all.gl_pathv[i];

		found = read_attribute(name, sizeof(name), "%s/ibdev", folder) &&
			!strcmp(name, device) &&
			read_attribute(node->number, sizeof(node->number), "%s/dev", folder);
		snprintf(node->path, sizeof(node->path), UVERBS_NODES "/%s", basename(folder));
	}
	globfree(&all);
	return found;
}

/* Checks that this process can open the node of the RDMA device named @device. */
int uverbs_check_node(const char *device, struct fault *fault)
{
	struct stat status;
	struct node node;
	char number[sizeof(node.number)];
	int fd;

	if (!uverbs_find_node(device, &node))
		return set_fault(fault, ENOTTY, "run modprobe ib_uverbs, and mount /sys",
				 "%s has no uverbs device", device);
	if (!stat(node.path, &status)) {
		snprintf(number, sizeof(number), "%u:%u", major(status.st_rdev),
			 minor(status.st_rdev));
		if (!S_ISCHR(status.st_mode) || strcmp(number, node.number))
			return set_fault(fault, ENOTTY, RESTORE_NODE, "%s is not the node of %s",
					 node.path, device);
	}
	fd = open(node.path, O_RDWR | O_CLOEXEC);
	if (fd >= 0) {
		close(fd);
		return 0;
	}
	if (errno == EACCES || errno == EPERM)
		return set_fault(fault, EPERM, "give it mode 0666, as rdma-core's udev rule does",
				 "no permission to open %s", node.path);
	if (errno == ENOENT)
		return set_fault(fault, ENOTTY, RESTORE_NODE, "%s is missing", node.path);
	return uverbs_open_fault(errno, fault);
}

/* For a device whose node is sound, but that ibv_get_device_list() leaves out. */
int uverbs_no_provider(const char *device, struct fault *fault)
{
	return set_fault(fault, ENOTTY, "install ibverbs-providers, or the vendor's own provider",
			 "libibverbs has no provider for %s", device);
}

/* For the errno of ibv_open_device(). */
int uverbs_open_fault(int error, struct fault *fault)
{
	return errno_fault(fault, error == EAGAIN ? ERROR_RDMA_CGROUP : error,
			   "open the RDMA device");
}
