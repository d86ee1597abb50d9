// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* What an entry's parameters name on this host, and whether the module can open that. */
#include <sys/ioctl.h>

#include "dapltctl.h"

/* Whether @parameters start with an interface or an RDMA device that this host has */
bool names_local_device(const char *parameters)
{
	char name[256];

	return sscanf(parameters, "%255s", name) == 1 &&
	       (interface_exists(name) || !access(format(RDMA_CLASS "/%s", name), F_OK));
}

/* False for the dozens of absent devices that a stock file names */
bool may_be_local(const char *parameters)
{
	struct in6_addr address;
	char name[256];

	return sscanf(parameters, " %255[^% \t]", name) != 1 ||
	       inet_pton(AF_INET, name, &address) == 1 ||
	       inet_pton(AF_INET6, name, &address) == 1 || names_local_device(name) ||
	       may_be_host(name);
}

/* Opens an IA as the provider would for a dat.conf entry with @parameters, and closes it. */
int probe(const char *parameters, struct daplt_ia_query *answer, struct fault *fault)
{
	struct daplt_address address;
	int fd, result;

	if (device_locate(parameters, &address, fault))
		return -1;
	fd = device_open(fault);
	if (fd < 0)
		return -1;
	*answer = (struct daplt_ia_query){ .size = sizeof(*answer) };
	result = device_bind(fd, &address, &default_options, fault);
	if (!result && ioctl(fd, DAPLT_IA_QUERY, answer))
		result = errno_fault(fault, errno, "query the RDMA device");
	close(fd);
	return result;
}
