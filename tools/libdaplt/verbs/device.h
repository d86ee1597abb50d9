/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#ifndef DAPLT_VERBS_DEVICE_H
#define DAPLT_VERBS_DEVICE_H

#include <infiniband/verbs.h>

#include "base/object.h"
#include "common/options.h"

/**
 * struct device - an open RDMA device, which all of the process's IAs on it share
 * @ibv: the verbs context
 * @attr: the device's own
 * @index: the kernel's number for it
 * @user: the effective one that opened it
 * @link_fd: on siw, an rtnetlink socket that takes the place of port events; else -1
 * @link_index: the interface that it is for
 * @thread_domains: how many its QPs have; atomic
 * @users: the contexts that have not been stopped; under the fork lock
 * @link: in the list of devices; likewise
 * @create_lock: on siw, held while a queue is created; takes no other
 * @async_lock: held while an event is handled, and to give a verbs QP a new owner
 * @link_state: the &enum ibv_port_state that @link_fd last gave, or 0; under @async_lock
 * @contexts: those that hear of its ports; likewise
 */
struct device {
	struct ibv_context *ibv;
	struct ibv_device_attr attr;
	uint32_t index;
	uid_t user;
	int link_fd;
	int link_index;
	unsigned int thread_domains;
	unsigned int users;

	LIST_ENTRY(device) link;
	struct mutex create_lock;	/* making a queue */
	struct mutex async_lock;	/* each qp_context, and the rest */
	uint8_t link_state;

	LIST_HEAD(, context) contexts;
};

/* Under the fork lock: */
struct device *device_get(const struct daplt_ia_attr *attr, struct fault *fault);
void device_put(struct device *device);

void device_abandon(struct device *device);
__cold int device_error(const struct device *device, const char *call, int error);

#endif
