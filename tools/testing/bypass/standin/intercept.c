// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Puts the stand-in between rdma-core and the kernel, by replacing four functions
 * of libc. Each still enters the kernel, if only to ask what kind of file it was
 * given, so the stand-in hides no call from the watch.
 */
#include <execinfo.h>
#include <infiniband/verbs.h>
#include <linux/netlink.h>
#include <rdma/rdma_netlink.h>
#include <stdarg.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "model.h"
#include "uverbs.h"

struct standin standin = { .lock = PTHREAD_MUTEX_INITIALIZER };

static bool is_ours(int fd)
{
	return standin.model && is_uverbs(fd);
}

static bool is_rdma_netlink(int fd)
{
	socklen_t size = sizeof(int);
	int domain, protocol;

	return !getsockopt(fd, SOL_SOCKET, SO_DOMAIN, &domain, &size) && domain == AF_NETLINK &&
	       !getsockopt(fd, SOL_SOCKET, SO_PROTOCOL, &protocol, &size) &&
	       protocol == NETLINK_RDMA;
}

/* libibverbs picks a provider by two attributes of a uverbs node. rdma_cm's has only the second. */
static void rename_driver(struct nlmsghdr *message)
{
	void *at = NLMSG_DATA(message), *end = (void *)message + message->nlmsg_len;
	uint64_t abi_version = standin.model->abi_version;
	bool uverbs = false;

	while (at < end) {
		struct nlattr *attribute = at;

		if (attribute->nla_type == RDMA_NLDEV_ATTR_UVERBS_DRIVER_ID) {
			memcpy(at + NLA_HDRLEN, &standin.model->driver_id, sizeof(uint32_t));
			uverbs = true;
		}
		if (uverbs && attribute->nla_type == RDMA_NLDEV_ATTR_CHARDEV_ABI)
			memcpy(at + NLA_HDRLEN, &abi_version, sizeof(abi_version));
		at += NLA_ALIGN(attribute->nla_len);
	}
}

ssize_t recvmsg(int fd, struct msghdr *header, int flags)
{
	ssize_t length = syscall(SYS_recvmsg, fd, header, flags);
	struct nlmsghdr *message;

	if (!standin.model || length <= 0 || header->msg_flags & MSG_TRUNC || !is_rdma_netlink(fd))
		return length;
	message = header->msg_iov->iov_base;
	if (message->nlmsg_type == RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, RDMA_NLDEV_CMD_GET_CHARDEV))
		rename_driver(message);
	return length;
}

int ioctl(int fd, unsigned long request, ...)
{
	va_list args;
	void *argument;

	va_start(args, request);
	argument = va_arg(args, void *);
	va_end(args);
	if (!is_ours(fd))
		return syscall(SYS_ioctl, fd, request, argument);
	/* libibverbs then sends every command by write(), in structures of fixed layout. */
	errno = ENOTTY;
	return -1;
}

ssize_t write(int fd, const void *data, size_t length)
{
	if (!is_ours(fd))
		return syscall(SYS_write, fd, data, length);
	return standin_command(fd, data, length);
}

void *mmap(void *address, size_t length, int protection, int flags, int fd, off_t offset)
{
	if (flags & MAP_ANONYMOUS || !is_ours(fd))
		return (void *)syscall(SYS_mmap, address, length, protection, flags, fd, offset);
	return standin_map(fd, length, offset);
}

/* If the disguise failed, rxe would serve the posts. */
static void expect_provider(const char *provider)
{
	struct ibv_device **devices = ibv_get_device_list(NULL);
	struct ibv_context *context;
	char **place;
	void *code;

	EXPECT(devices && devices[0] && !devices[1]);
	context = ibv_open_device(devices[0]);
	EXPECT(context);
	code = context->ops.post_send;
	place = backtrace_symbols(&code, 1);
	EXPECT(place);
	if (!strstr(*place, provider))
		FAIL("posts go to %s, not to %s", *place, provider);
	free(place);
	EXPECT_EQ(ibv_close_device(context), 0);
	ibv_free_device_list(devices);
}

void standin_start(const struct model *model)
{
	standin.model = model;
	/* A guest lists only the soft providers in /etc/libibverbs.d. */
	EXPECT_SYS(setenv("RDMAV_DRIVERS", model->provider, 1));
	expect_provider(model->provider);
}

bool standin_is_running(void)
{
	return standin.model;
}
