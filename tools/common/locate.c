// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Finding the address that a dat.conf entry's parameters stand for. They start
 * "NAME [PORT]", where NAME is, in order of precedence, an IP address, a network
 * interface, an RDMA device or a host name. Only an RDMA device has a port.
 */
#include <dirent.h>
#include <errno.h>
#include <ifaddrs.h>
#include <limits.h>
#include <netdb.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "common/locate.h"

#define FIX_ENTRY "correct the entry in dat.conf; dapltctl conf prints usable ones"
#define ADD_INTERFACE "bring it up; InfiniBand needs ib_ipoib, and a container needs a macvlan"

/* Reads the first line of a sysfs file, whose path is given as a format. */
bool read_attribute(char *value, size_t size, const char *path, ...)
{
	char name[PATH_MAX];
	va_list arguments;
	FILE *file;
	bool found;

	va_start(arguments, path);
	vsnprintf(name, sizeof(name), path, arguments);
	va_end(arguments);
	file = fopen(name, "re");
	if (!file)
		return false;
	found = fgets(value, size, file);
	fclose(file);
	if (found)
		value[strcspn(value, "\n")] = '\0';
	return found;
}

/* The siw of Linux 6.1 shows its interface only by starting its GID with the MAC address. */
static bool interface_by_gid(const char *device, unsigned int port, char interface[IF_NAMESIZE])
{
	char gid[48], wanted[32], mac[32];
	struct if_nameindex *all;
	bool found = false;

	if (!read_attribute(gid, sizeof(gid), RDMA_CLASS "/%s/ports/%u/gids/0", device, port) ||
	    strlen(gid) < 14)
		return false;
	snprintf(wanted, sizeof(wanted), "%.2s:%.2s:%.2s:%.2s:%.2s:%.2s", gid, gid + 2, gid + 5,
		 gid + 7, gid + 10, gid + 12);
	all = if_nameindex();
	if (!all)
		return false;
	for (struct if_nameindex *one = all; one->if_name && !found; one++) {
		found = read_attribute(mac, sizeof(mac), "/sys/class/net/%s/address",
				       one->if_name) && !strcmp(mac, wanted);
		if (found)
			snprintf(interface, IF_NAMESIZE, "%s", one->if_name);
	}
	if_freenameindex(all);
	return found;
}

static bool gid_read(const char *device, unsigned int port, unsigned int index,
		     struct in6_addr *gid)
{
	char text[48];

	return read_attribute(text, sizeof(text), RDMA_CLASS "/%s/ports/%u/gids/%u", device, port,
			      index) && inet_pton(AF_INET6, text, gid) == 1;
}

/* A RoCE port's first GID ends as the MAC address of its interface does. */
static bool interface_is_here(const char *device, unsigned int port, const char *interface)
{
	char mac[32], end[16];
	struct in6_addr gid;

	if (!gid_read(device, port, 0, &gid) || !IN6_IS_ADDR_LINKLOCAL(&gid))
		return true;
	snprintf(end, sizeof(end), "%02x:%02x:%02x", gid.s6_addr[13], gid.s6_addr[14],
		 gid.s6_addr[15]);
	return read_attribute(mac, sizeof(mac), "/sys/class/net/%s/address", interface) &&
	       strstr(mac, end);
}

static bool gid_is_address(const struct in6_addr *gid, const struct sockaddr *socket_address)
{
	struct daplt_address address;

	if (!address_from_socket(&address, socket_address))
		return false;
	if (address.family == AF_INET6)
		return !memcmp(gid, address.bytes, sizeof(*gid));
	return IN6_IS_ADDR_V4MAPPED(gid) && !memcmp(&gid->s6_addr[12], address.bytes, 4);
}

/* A RoCE port has a GID for each address of a macvlan, in whichever namespace that is. */
static bool interface_by_address(const char *device, unsigned int port, char interface[IF_NAMESIZE])
{
	struct ifaddrs *all;
	struct in6_addr gid;

	*interface = '\0';
	if (getifaddrs(&all))
		return false;
	for (unsigned int index = 0; !*interface && gid_read(device, port, index, &gid); index++)
		for (struct ifaddrs *one = all; one && !*interface; one = one->ifa_next)
			if (gid_is_address(&gid, one->ifa_addr))
				snprintf(interface, IF_NAMESIZE, "%s", one->ifa_name);
	freeifaddrs(all);
	return *interface;
}

/*
 * RoCE and iWARP name a port's interface in its first GID, though in a container that name
 * means another interface or none. IPoIB shares its parent device.
 */
bool port_interface(const char *device, unsigned int port, char interface[IF_NAMESIZE])
{
	char path[PATH_MAX], number[16];
	struct dirent *entry;
	bool found = false;
	DIR *folder;

	if (read_attribute(interface, IF_NAMESIZE, RDMA_CLASS "/%s/ports/%u/gid_attrs/ndevs/0",
			   device, port))
		return interface_is_here(device, port, interface) ||
		       interface_by_address(device, port, interface);
	snprintf(path, sizeof(path), RDMA_CLASS "/%s/device/net", device);
	folder = opendir(path);
	if (!folder)
		return interface_by_gid(device, port, interface);
	while ((entry = readdir(folder))) {
		const char *name = entry->d_name;
		size_t length = strlen(name);

		if (length >= IF_NAMESIZE ||
		    !read_attribute(number, sizeof(number), "%s/%s/dev_port", path, name) ||
		    strtoul(number, NULL, 10) + 1 != port)
			continue;
		/* A partition's interface extends the name of its parent, which is preferred. */
		if (!found || length < strlen(interface))
			memcpy(interface, name, length + 1);
		found = true;
	}
	closedir(folder);
	return found;
}

/* Returns 0 or an errno. Gives a link-local address only if there is no other. */
static int interface_ipv6(const char *name, struct daplt_address *address)
{
	int error = EADDRNOTAVAIL;
	struct ifaddrs *all;

	if (getifaddrs(&all))
		return errno;
	for (struct ifaddrs *one = all; one; one = one->ifa_next) {
		if (strcmp(one->ifa_name, name) || !address_from_socket(address, one->ifa_addr))
			continue;
		error = 0;
		if (!address->scope_id)
			break;
	}
	freeifaddrs(all);
	return error;
}

/* Returns 0 or an errno, which is ENODEV if there is no such interface. @name must fit one. */
static int interface_address(const char *name, struct daplt_address *address)
{
	struct ifreq request = {};
	int fd, error;

	memcpy(request.ifr_name, name, strlen(name));
	fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	if (fd < 0)
		return errno;
	error = ioctl(fd, SIOCGIFADDR, &request) ? errno : 0;
	close(fd);
	if (!error)
		address_from_socket(address, &request.ifr_addr);
	return error == EADDRNOTAVAIL ? interface_ipv6(name, address) : error;
}

/*
 * Takes the outcome of interface_address(). Any interface that is up has a link-local
 * address, and programs that take the first entry that opens would choose an unused port.
 */
static int interface_check(const char *name, int error, const struct daplt_address *address,
			   struct fault *fault)
{
	char text[INET6_ADDRSTRLEN];

	if (error == EADDRNOTAVAIL)
		return set_fault(fault, error, "give it one with ip address add",
				 "interface %s has no IP address", name);
	if (error)
		return errno_fault(fault, error, "look up the interface");
	if (!address->scope_id)
		return 0;
	inet_ntop(AF_INET6, address->bytes, text, sizeof(text));
	return set_fault(fault, EADDRNOTAVAIL,
			 "give it another with ip address add, or name that address in dat.conf",
			 "interface %s has only the link-local address %s%%%s", name, text, name);
}

static int locate_port(const char *device, unsigned int port, struct daplt_address *address,
		       struct fault *fault)
{
	char interface[IF_NAMESIZE], state[32];
	int error;

	if (!read_attribute(state, sizeof(state), RDMA_CLASS "/%s/ports/%u/state", device, port))
		return set_fault(fault, ERROR_NO_DEVICE, FIX_ENTRY, "RDMA device %s has no port %u",
				 device, port);
	error = port_interface(device, port, interface) ? interface_address(interface, address) :
							  ENODEV;
	if (error == ENODEV)
		return set_fault(fault, EADDRNOTAVAIL, ADD_INTERFACE,
				 "port %u of %s has no network interface", port, device);
	return interface_check(interface, error, address, fault);
}

/* A host's own name often resolves to loopback as well, and most DAT programs expect IPv4. */
static int preference(const struct daplt_address *address)
{
	if (address_is_loopback(address))
		return 1;
	return address->family == AF_INET ? 3 : 2;
}

static bool resolve(const char *name, int flags, struct daplt_address *address)
{
	struct addrinfo hints = { .ai_flags = flags, .ai_socktype = SOCK_STREAM }, *all;
	struct daplt_address candidate;
	int best = 0;

	if (getaddrinfo(name, NULL, &hints, &all))
		return false;
	for (struct addrinfo *one = all; one; one = one->ai_next) {
		if (address_from_socket(&candidate, one->ai_addr) &&
		    preference(&candidate) > best) {
			best = preference(&candidate);
			*address = candidate;
		}
	}
	freeaddrinfo(all);
	return best;
}

static bool hosts_file_has(const char *name)
{
	FILE *file = fopen(_PATH_HOSTS, "re");
	char *line = NULL, *rest, *word;
	bool found = false;
	size_t room;

	if (!file)
		return false;
	while (!found && getline(&line, &room, file) > 0) {
		rest = line;
		line[strcspn(line, "#")] = '\0';
		while (!found && (word = strsep(&rest, " \t\r\n")))
			found = !strcasecmp(word, name);
	}
	free(line);
	fclose(file);
	return found;
}

/* Not if it ends as a VLAN does, such as eth0.100, or a partition, such as ib0.a001. */
static bool has_domain(const char *name)
{
	const char *dot = strrchr(name, '.');

	return dot && !(dot[1] >= '0' && dot[1] <= '9') &&
	       !(strlen(dot + 1) == 4 && strspn(dot + 1, "0123456789abcdef") == 4);
}

/*
 * Whether to ask the resolver about a name that is no interface or RDMA device here. A stock
 * dat.conf names dozens of absent ones, and a mute name server would take 10 s over each.
 */
bool may_be_host(const char *name)
{
	char host[HOST_NAME_MAX + 1] = "";

	gethostname(host, sizeof(host) - 1);
	host[strcspn(host, ".")] = '\0';
	return has_domain(name) || strlen(name) >= IF_NAMESIZE ||
	       (*host && strcasestr(name, host)) || hosts_file_has(name);
}

int device_locate(const char *parameters, struct daplt_address *address, struct fault *fault)
{
	const char *start = parameters + strspn(parameters, " \t");
	size_t length = strcspn(start, " \t");
	char name[256], type[32];
	int error;

	if (!length || length >= sizeof(name))
		return set_fault(fault, EINVAL, FIX_ENTRY, "the entry names no interface");
	memcpy(name, start, length);
	name[length] = '\0';

	*address = (struct daplt_address){ .family = AF_INET };
	if (inet_pton(AF_INET, name, address->bytes) == 1 ||
	    (strchr(name, ':') && resolve(name, AI_NUMERICHOST, address)))
		return 0;
	error = length < IF_NAMESIZE ? interface_address(name, address) : ENODEV;
	if (error != ENODEV)
		return interface_check(name, error, address, fault);
	if (read_attribute(type, sizeof(type), RDMA_CLASS "/%s/node_type", name))
		return locate_port(name, strtoul(start + length, NULL, 10) ?: 1, address, fault);
	if (may_be_host(name) && resolve(name, 0, address))
		return 0;
	return set_fault(fault, EADDRNOTAVAIL, FIX_ENTRY,
			 "no such interface, RDMA device or host: %s", name);
}
