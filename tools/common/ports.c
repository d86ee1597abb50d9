// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <errno.h>
#include <glob.h>
#include <ifaddrs.h>
#include <limits.h>
#include <net/if_arp.h>
#include <netpacket/packet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/ports.h"

/*
 * Not if_nametoindex(): for root, the kernel runs modprobe twice before it denies a name.
 * A colon starts the label of an address.
 */
bool interface_exists(const char *name)
{
	struct if_nameindex *all = if_nameindex(), *one = all;
	size_t length = strcspn(name, ":");
	bool found = false;

	if (!all)
		return false;
	for (; one->if_name && !found; one++)
		found = !strncmp(one->if_name, name, length) && !one->if_name[length];
	if_freenameindex(all);
	return found;
}

bool port_active(const char *device, unsigned int number)
{
	char state[32];

	return read_attribute(state, sizeof(state), RDMA_CLASS "/%s/ports/%u/state", device,
			      number) && strstr(state, "ACTIVE");
}

ssize_t list_ports(struct rdma_port **ports)
{
	ssize_t count = 0;
	glob_t found;

	*ports = NULL;
	if (glob(RDMA_CLASS "/*/ports/*", 0, NULL, &found))
		return 0;
	*ports = calloc(found.gl_pathc, sizeof(**ports));
	for (size_t i = 0; *ports && i < found.gl_pathc; i++) {
		struct rdma_port *port = &(*ports)[count];

		if (sscanf(found.gl_pathv[i], RDMA_CLASS "/%63[^/]/ports/%u", port->device,
			   &port->number) != 2)
			continue;
		port->active = port_active(port->device, port->number);
		port_interface(port->device, port->number, port->interface);
		count++;
	}
	globfree(&found);
	return *ports ? count : -1;
}

/* RoCE also serves the VLANs and bonds above a port's own interface. */
static bool port_serves(const struct rdma_port *port, const char *interface)
{
	char path[PATH_MAX], type[32];

	if (!strcmp(port->interface, interface))
		return true;
	snprintf(path, sizeof(path), "/sys/class/net/%s/lower_%s", interface, port->interface);
	return !access(path, F_OK) &&
	       read_attribute(type, sizeof(type), RDMA_CLASS "/%s/node_type", port->device) &&
	       !strstr(type, "RNIC");
}

static bool link_has_rdma(const struct ifaddrs *link, const struct rdma_port *ports, size_t count)
{
	const struct sockaddr_ll *address = (const struct sockaddr_ll *)link->ifa_addr;

	if (!address || address->sll_family != AF_PACKET)
		return false;
	for (size_t i = 0; i < count; i++)
		if (port_serves(&ports[i], link->ifa_name))
			return true;
	/* A partition of IPoIB */
	return address->sll_hatype == ARPHRD_INFINIBAND;
}

static bool link_is_ready(const struct ifaddrs *link, const struct ifaddrs *all)
{
	for (; all; all = all->ifa_next)
		if (all->ifa_addr && all->ifa_addr->sa_family == AF_INET &&
		    !strcmp(all->ifa_name, link->ifa_name))
			return link->ifa_flags & IFF_RUNNING;
	return false;
}

static int interface_compare(const void *first, const void *second)
{
	const struct rdma_interface *one = first, *other = second;

	return other->ready - one->ready ?: strverscmp(one->name, other->name);
}

/* Those that are ready come first, because many programs take the first. */
ssize_t list_interfaces(struct rdma_interface **interfaces)
{
	struct rdma_port *ports;
	ssize_t port_count = list_ports(&ports), count = 0;
	struct ifaddrs *all;

	*interfaces = NULL;
	if (port_count <= 0 || getifaddrs(&all)) {
		free(ports);
		return port_count ? -1 : 0;
	}
	for (struct ifaddrs *link = all; link; link = link->ifa_next)
		count++;
	*interfaces = calloc(count + 1, sizeof(**interfaces));
	count = 0;
	for (struct ifaddrs *link = all; *interfaces && link; link = link->ifa_next) {
		struct rdma_interface *interface = &(*interfaces)[count];

		if (!link_has_rdma(link, ports, port_count))
			continue;
		snprintf(interface->name, sizeof(interface->name), "%s", link->ifa_name);
		interface->ready = link_is_ready(link, all);
		count++;
	}
	freeifaddrs(all);
	free(ports);
	if (!*interfaces)
		return -1;
	qsort(*interfaces, count, sizeof(**interfaces), interface_compare);
	return count;
}
