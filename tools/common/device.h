/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#ifndef DAPLT_COMMON_DEVICE_H
#define DAPLT_COMMON_DEVICE_H

#include "common/address.h"
#include "common/options.h"

#define DEVICE_NODE	"/dev/daplt"
#define NODE_CURE	"give it mode 0666, as daplt's udev rule does"
#define DRIVER_CURE	"load the adapter's RDMA driver, or add rxe or siw with rdma link add"

int device_open(struct fault *fault);
int device_check(int fd, struct daplt_info *info, struct fault *fault);
int device_bind(int fd, const struct daplt_address *address, const struct ia_options *options,
		struct fault *fault);

#endif
