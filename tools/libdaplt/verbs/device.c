// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Opening the device that the module has chosen. A process does that once, since on an
 * adapter each verbs context takes firmware commands and doorbell pages.
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "common/uverbs.h"
#include "verbs/port.h"

static LIST_HEAD(, device) open_devices;

/* Turns the @error of a verb, which may be 0, into one of ours. Says what an unusual one was. */
int device_error(const struct device *device, const char *call, int error)
{
	switch (abs(error)) {
	case 0:
		return 0;
	case EMFILE:
	case ENFILE:
		return abs(error);
	case ENOMEM:
	case ENOSPC:
	case ENOBUFS:
		return ENOMEM;
	case EAGAIN:
		return ERROR_RDMA_CGROUP;
	default:
		fprintf(stderr, "daplt: %s: %s failed: %s\n", device->ibv->device->name, call,
			strerror(abs(error)));
		return EIO;
	}
}

static int device_open_verbs(struct device *device, const char *name, struct fault *fault)
{
	struct ibv_device *found = NULL, **all = ibv_get_device_list(NULL);
	int error;

	if (!all)
		return errno_fault(fault, errno, "list the RDMA devices");
	for (int i = 0; !found && all[i]; i++)
		if (ibv_get_device_index(all[i]) == (int)device->index)
			found = all[i];
	device->ibv = found ? ibv_open_device(found) : NULL;
	error = errno;
	ibv_free_device_list(all);

	if (device->ibv)
		return 0;
	if (found ? !!error_limit(error) : error == EMFILE)
		return uverbs_open_fault(error, fault);
	if (uverbs_check_node(name, fault))
		return -1;
	return found ? uverbs_open_fault(error, fault) : uverbs_no_provider(name, fault);
}

static int device_init(struct device *device, const struct daplt_ia_attr *attr, struct fault *fault)
{
	int error;

	if (device_open_verbs(device, attr->device, fault))
		return -1;
	error = fcntl(device->ibv->async_fd, F_SETFL, O_NONBLOCK) ? errno :
		device_error(device, "ibv_query_device",
			     ibv_query_device(device->ibv, &device->attr)) ?:
		port_watch_link(device, attr->port);
	return error ? errno_fault(fault, error, "query the RDMA device") : 0;
}

/* Returns the device with one more user, or NULL. */
struct device *device_get(const struct daplt_ia_attr *attr, struct fault *fault)
{
	uid_t user = geteuid();
	struct device *device;

	/* After setuid(), uverbs refuses a write() to the old file, which is rxe's doorbell. */
	LIST_FOREACH(device, &open_devices, link) {
		if (device->index == attr->index && device->user == user) {
			device->users++;
			return device;
		}
	}
	device = malloc(sizeof(*device));
	if (!device) {
		errno_fault(fault, ENOMEM, "open the RDMA device");
		return NULL;
	}
	*device = (struct device){ .index = attr->index, .user = user, .link_fd = -1, .users = 1 };
	LIST_INSERT_HEAD(&open_devices, device, link);
	if (!device_init(device, attr, fault))
		return device;
	device_put(device);
	return NULL;
}

void device_put(struct device *device)
{
	if (--device->users)
		return;
	LIST_REMOVE(device, link);
	if (device->ibv)
		ibv_close_device(device->ibv);
	if (device->link_fd >= 0)
		close(device->link_fd);
	free(device);
}

/* Providers map their queues without MADV_DONTFORK, and libibverbs does not say where. */
static void device_unmap_node(const struct stat *node)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	unsigned long start, end, inode;
	unsigned int major, minor;

	if (!maps)
		return;
	while (fscanf(maps, "%lx-%lx %*s %*x %x:%x %lu%*[^\n]", &start, &end, &major, &minor,
		      &inode) == 5)
		if (inode == node->st_ino && makedev(major, minor) == node->st_dev)
			munmap(to_pointer(start), end - start);
	fclose(maps);
}

/* For each user, in a forked child. Descriptors and mappings would keep a dead parent's QPs. */
void device_abandon(struct device *device)
{
	struct stat node;
	bool known;

	if (--device->users)
		return;
	LIST_REMOVE(device, link);
	known = !fstat(device->ibv->cmd_fd, &node);
	if (device->link_fd >= 0)
		close(device->link_fd);
	close(device->ibv->async_fd);
	close(device->ibv->cmd_fd);
	if (known)
		device_unmap_node(&node);
}
