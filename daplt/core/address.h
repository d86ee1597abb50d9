/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DAPLT_CORE_ADDRESS_H
#define DAPLT_CORE_ADDRESS_H

#include <linux/in.h>
#include <linux/in6.h>
#include <linux/socket.h>
#include <rdma/daplt.h>

union daplt_sockaddr {
	struct sockaddr any;
	struct sockaddr_in in;
	struct sockaddr_in6 in6;
};

int daplt_address_check(const struct daplt_address *address);
void daplt_address_to_sockaddr(const struct daplt_address *address, union daplt_sockaddr *sockaddr);
void daplt_address_from_sockaddr(struct daplt_address *address, const void *sockaddr);

#endif
