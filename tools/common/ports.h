/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The host's RDMA ports and their network interfaces, from sysfs. */
#ifndef DAPLT_COMMON_PORTS_H
#define DAPLT_COMMON_PORTS_H

#include <sys/types.h>

#include "common/locate.h"

struct rdma_port {
	char device[DAPLT_NAME_SIZE];
	unsigned int number;
	bool active;
	char interface[IF_NAMESIZE];	/* empty if it has none */
};

struct rdma_interface {
	char name[IF_NAMESIZE];
	bool ready;			/* it is running, and has an IPv4 address */
};

bool interface_exists(const char *name);
bool port_active(const char *device, unsigned int number);

/* These return the length of an array that the caller frees, or -1 with errno set. */
ssize_t list_ports(struct rdma_port **ports);
ssize_t list_interfaces(struct rdma_interface **interfaces);

#endif
