// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Opening the module, and explaining why that failed. */
#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "common/device.h"

/* Returns a descriptor that is not bound to an address yet. */
int device_open(struct fault *fault)
{
	int fd = open(DEVICE_NODE, O_RDWR | O_CLOEXEC);
	int error = errno;

	if (fd >= 0)
		return fd;
	if (error == EACCES || error == EPERM)
		return set_fault(fault, EPERM, NODE_CURE, "no permission to open " DEVICE_NODE);
	if (error != ENOENT && error != ENODEV && error != ENXIO)
		return errno_fault(fault, error, "open " DEVICE_NODE);
	if (access("/sys/module/daplt", F_OK))
		return set_fault(fault, ENOTTY, "run modprobe daplt",
				 "the daplt module is not loaded");
	return set_fault(fault, ENOTTY,
			 "reload the module, or pass the device into this container",
			 DEVICE_NODE " is missing");
}

/* Checks that @fd is the module's, and that the module speaks this ABI. */
int device_check(int fd, struct daplt_info *info, struct fault *fault)
{
	*info = (struct daplt_info){ .size = sizeof(*info) };
	if (ioctl(fd, DAPLT_INFO, info))
		return set_fault(fault, ENOTTY, "remove it, and reload the module",
				 DEVICE_NODE " is not the module's device");
	if (info->out_abi == DAPLT_ABI_VERSION)
		return 0;
	return set_fault(fault, EPROTO, "install one release of both, and reload the module",
			 "ABI mismatch: the module (%s) has version %u, the provider (%s) %u",
			 info->out_version, info->out_abi, DAPLT_VERSION, DAPLT_ABI_VERSION);
}

int device_bind(int fd, const struct daplt_address *address, const struct ia_options *options,
		struct fault *fault)
{
	struct daplt_ia_open request = {
		.size = sizeof(request),
		.abi = DAPLT_ABI_VERSION,
		.flags = options->tos == OPTION_UNSET ? 0 : DAPLT_OPEN_TOS,
		.address = *address,
		.keepalive = options->keepalive,
		.tos = option_or(options->tos, 0),
	};
	char text[INET6_ADDRSTRLEN];
	struct daplt_info info;
	int error;

	if (!ioctl(fd, DAPLT_IA_OPEN, &request))
		return 0;
	error = request.cause ? ERROR_CAUSE + request.cause : errno;
	if (device_check(fd, &info, fault))
		return -1;
	inet_ntop(address->family, address->bytes, text, sizeof(text));
	switch (error) {
	case ERROR_NAMESPACE:
		return set_fault(fault, error, "run the program in the host's",
				 "siw does not work in this network namespace");
	case ERROR_SIW:
		return set_fault(fault, error,
				 "if you trust its network, write 1 to " PARAMETERS "/allow_siw",
				 "%s is on siw, where a port scan can crash the kernel", text);
	case EAFNOSUPPORT:
	case EADDRNOTAVAIL:
		return set_fault(fault, error, "name a local interface or address in dat.conf",
				 "%s is not a usable address of this host", text);
	case ERROR_NO_DEVICE:
		return set_fault(fault, error, DRIVER_CURE, "no RDMA device has the address %s",
				 text);
	default:
		return errno_fault(fault, error, "open the RDMA device");
	}
}
