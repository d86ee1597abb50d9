/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#ifndef DAPLT_COMMON_LOCATE_H
#define DAPLT_COMMON_LOCATE_H

#include <net/if.h>

#include "common/address.h"
#include "common/fault.h"

#define RDMA_CLASS	"/sys/class/infiniband"

int device_locate(const char *parameters, struct daplt_address *address, struct fault *fault);
bool may_be_host(const char *name);
bool port_interface(const char *device, unsigned int port, char interface[IF_NAMESIZE]);
bool __printf(3, 4) read_attribute(char *value, size_t size, const char *path, ...);

#endif
