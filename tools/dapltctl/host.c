// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The host's RDMA ports, and whether the module can open them. */
#include <glob.h>
#include <sys/ioctl.h>

#include "dapltctl.h"

bool port_active(const char *device, unsigned int number)
{
	char state[32];

	return read_attribute(state, sizeof(state), RDMA_CLASS "/%s/ports/%u/state", device,
			      number) && strstr(state, "ACTIVE");
}

size_t list_ports(struct rdma_port **ports)
{
	size_t count = 0;
	glob_t found;

	*ports = NULL;
	if (glob(RDMA_CLASS "/*/ports/*", 0, NULL, &found))
		return 0;
	*ports = checked(calloc(found.gl_pathc, sizeof(**ports)));
	for (size_t i = 0; i < found.gl_pathc; i++) {
		struct rdma_port *port = &(*ports)[count];

		if (sscanf(found.gl_pathv[i], RDMA_CLASS "/%63[^/]/ports/%u", port->device,
			   &port->number) != 2)
			continue;
		port->active = port_active(port->device, port->number);
		port_interface(port->device, port->number, port->interface);
		count++;
	}
	globfree(&found);
	return count;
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
	result = device_bind(fd, &address, fault);
	if (!result && ioctl(fd, DAPLT_IA_QUERY, answer))
		result = errno_fault(fault, errno, "query the RDMA device");
	close(fd);
	return result;
}
