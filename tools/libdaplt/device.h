/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* From a dat.conf entry's parameters to an open IA. dapltctl diagnoses with the same code. */
#ifndef DAPLT_DEVICE_H
#define DAPLT_DEVICE_H

#include <net/if.h>

#include "address.h"

#define DEVICE_NODE	"/dev/daplt"
#define RDMA_CLASS	"/sys/class/infiniband"
#define NODE_CURE	"give it mode 0666, as daplt's udev rule does"
#define DRIVER_CURE	"load the adapter's RDMA driver, or add rxe or siw with rdma link add"

/* Why something failed: an errno as the module would give it, and text for a person. */
struct fault {
	int error;
	char cause[256];
	char cure[256];
};

/* These return -1, having filled in @fault, if they fail. */
int __printf(4, 5) set_fault(struct fault *fault, int error, const char *cure,
			     const char *cause, ...);
int errno_fault(struct fault *fault, int error, const char *what);
int device_open(struct fault *fault);
int device_check(int fd, struct daplt_info *info, struct fault *fault);
int device_locate(const char *parameters, struct daplt_address *address, struct fault *fault);
int device_bind(int fd, const struct daplt_address *address, struct fault *fault);

bool port_interface(const char *device, unsigned int port, char interface[IF_NAMESIZE]);
bool __printf(3, 4) read_attribute(char *value, size_t size, const char *path, ...);

#endif
