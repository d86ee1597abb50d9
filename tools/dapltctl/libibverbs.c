// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Trying a device through libibverbs, which is loaded late so that doctor runs without it. */
#include <dlfcn.h>
#include <errno.h>
#include <infiniband/verbs.h>
#include <string.h>

#include "common/uverbs.h"
#include "libibverbs.h"

#define FIND(name)	(ibv.name = dlsym(library, "ibv_" #name))

static struct {
	typeof(ibv_get_device_list) *get_device_list;
	typeof(ibv_free_device_list) *free_device_list;
	typeof(ibv_open_device) *open_device;
	typeof(ibv_close_device) *close_device;
} ibv;

int load_libibverbs(struct fault *fault)
{
	void *library = dlopen("libibverbs.so.1", RTLD_NOW);

	if (library && FIND(get_device_list) && FIND(free_device_list) && FIND(open_device) &&
	    FIND(close_device))
		return 0;
	return set_fault(fault, ENOENT, "install libibverbs1 and ibverbs-providers",
			 "libibverbs does not load: %s", dlerror());
}

/* Opens the RDMA device @name as the provider would, and closes it. */
int probe_verbs(const char *name, struct fault *fault)
{
	struct ibv_device **devices, **device;
	struct ibv_context *context = NULL;
	int result = 0;

	if (uverbs_check_node(name, fault) || load_libibverbs(fault))
		return -1;
	devices = ibv.get_device_list(NULL);
	if (!devices)
		return errno_fault(fault, errno, "list the RDMA devices");
	for (device = devices; *device && strcmp((*device)->name, name); device++)
		;
	if (*device)
		context = ibv.open_device(*device);
	if (context)
		ibv.close_device(context);
	else if (*device)
		result = uverbs_open_fault(errno, fault);
	else
		result = uverbs_no_provider(name, fault);
	ibv.free_device_list(devices);
	return result;
}
