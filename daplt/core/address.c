// SPDX-License-Identifier: GPL-2.0
/* Between the ABI's addresses and the kernel's. */
#include <linux/errno.h>
#include <linux/string.h>

#include "core/address.h"

/* rdma_cm would take the wildcard to mean "any device", or the loopback address. */
int daplt_address_check(const struct daplt_address *address)
{
	size_t length = sizeof(address->bytes);

	if (address->family == AF_INET) {
		length = sizeof(struct in_addr);
		if (address->scope_id ||
		    memchr_inv(address->bytes + length, 0, sizeof(address->bytes) - length))
			return -EAFNOSUPPORT;
	} else if (address->family != AF_INET6) {
		return -EAFNOSUPPORT;
	}
	return memchr_inv(address->bytes, 0, length) ? 0 : -EAFNOSUPPORT;
}

void daplt_address_to_sockaddr(const struct daplt_address *address, union daplt_sockaddr *sockaddr)
{
	memset(sockaddr, 0, sizeof(*sockaddr));
	sockaddr->any.sa_family = address->family;
	if (address->family == AF_INET) {
		sockaddr->in.sin_port = address->port;
		memcpy(&sockaddr->in.sin_addr, address->bytes, sizeof(struct in_addr));
	} else {
		sockaddr->in6.sin6_port = address->port;
		sockaddr->in6.sin6_scope_id = address->scope_id;
		memcpy(&sockaddr->in6.sin6_addr, address->bytes, sizeof(struct in6_addr));
	}
}

void daplt_address_from_sockaddr(struct daplt_address *address, const void *sockaddr)
{
	const union daplt_sockaddr *from = sockaddr;

	memset(address, 0, sizeof(*address));
	if (from->any.sa_family == AF_INET) {
		address->family = AF_INET;
		address->port = from->in.sin_port;
		memcpy(address->bytes, &from->in.sin_addr, sizeof(struct in_addr));
	} else if (from->any.sa_family == AF_INET6) {
		address->family = AF_INET6;
		address->port = from->in6.sin6_port;
		address->scope_id = from->in6.sin6_scope_id;
		memcpy(address->bytes, &from->in6.sin6_addr, sizeof(struct in6_addr));
	}
}
