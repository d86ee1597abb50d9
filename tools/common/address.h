/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Socket addresses, the module's addresses, and connection qualifiers. */
#ifndef DAPLT_COMMON_ADDRESS_H
#define DAPLT_COMMON_ADDRESS_H

#include <arpa/inet.h>
#include <netinet/in.h>
#include <rdma/daplt.h>

#include "common/util.h"

union socket_address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

bool address_from_socket(struct daplt_address *to, const struct sockaddr *from);
void address_to_socket(union socket_address *to, const struct daplt_address *from);
uint16_t address_port(const struct daplt_address *address);
void address_set_port(struct daplt_address *address, uint16_t port);
bool address_is_loopback(const struct daplt_address *address);
uint16_t qualifier_port(uint64_t qualifier);

#endif
