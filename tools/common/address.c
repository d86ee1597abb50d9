// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <string.h>

#include "common/address.h"

/* Ports are in host order here. libc's types, unlike the ABI's, do not record their order. */
uint16_t address_port(const struct daplt_address *address)
{
	uint16_t port;

	memcpy(&port, &address->port, sizeof(port));
	return ntohs(port);
}

void address_set_port(struct daplt_address *address, uint16_t port)
{
	port = htons(port);
	memcpy(&address->port, &port, sizeof(port));
}

/* Fails unless @from is an IPv4 or IPv6 address. */
bool address_from_socket(struct daplt_address *to, const struct sockaddr *from)
{
	union socket_address copy;

	if (!from)
		return false;
	*to = (struct daplt_address){ .family = from->sa_family };
	if (from->sa_family == AF_INET) {
		memcpy(&copy, from, sizeof(copy.v4));
		address_set_port(to, ntohs(copy.v4.sin_port));
		memcpy(to->bytes, &copy.v4.sin_addr, sizeof(copy.v4.sin_addr));
		return true;
	}
	if (from->sa_family == AF_INET6) {
		memcpy(&copy, from, sizeof(copy.v6));
		address_set_port(to, ntohs(copy.v6.sin6_port));
		if (IN6_IS_ADDR_LINKLOCAL(&copy.v6.sin6_addr))
			to->scope_id = copy.v6.sin6_scope_id;
		memcpy(to->bytes, &copy.v6.sin6_addr, sizeof(copy.v6.sin6_addr));
		return true;
	}
	return false;
}

void address_to_socket(union socket_address *to, const struct daplt_address *from)
{
	memset(to, 0, sizeof(*to));
	to->any.sa_family = from->family;
	if (from->family == AF_INET) {
		to->v4.sin_port = htons(address_port(from));
		memcpy(&to->v4.sin_addr, from->bytes, sizeof(to->v4.sin_addr));
	} else if (from->family == AF_INET6) {
		to->v6.sin6_port = htons(address_port(from));
		to->v6.sin6_scope_id = from->scope_id;
		memcpy(&to->v6.sin6_addr, from->bytes, sizeof(to->v6.sin6_addr));
	}
}

bool address_is_loopback(const struct daplt_address *address)
{
	struct in6_addr v6;

	if (address->family == AF_INET)
		return address->bytes[0] == IN_LOOPBACKNET;
	memcpy(&v6, address->bytes, sizeof(v6));
	return IN6_IS_ADDR_LOOPBACK(&v6) ||
	       (IN6_IS_ADDR_V4MAPPED(&v6) && v6.s6_addr[12] == IN_LOOPBACKNET);
}

/* A qualifier that is too large for a port is folded as OFA's provider folds it. */
uint16_t qualifier_port(uint64_t qualifier)
{
	return qualifier <= UINT16_MAX ? qualifier : qualifier % 32001 + 33534;
}
