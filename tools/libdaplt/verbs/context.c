// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Opening the device that the module has chosen, and finding what it can do. */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "common/uverbs.h"
#include "verbs/implied.h"
#include "verbs/keepalive.h"
#include "verbs/port.h"
#include "verbs/rxe.h"
#include "verbs/siw.h"

static LIST_HEAD(, context) open_contexts;

/* Turns the @error of a verb, which may be 0, into one of ours. Says what an unusual one was. */
int verbs_error(const struct context *context, const char *call, int error)
{
	switch (abs(error)) {
	case 0:
		return 0;
	case EMFILE:
	case ENFILE:
		return abs(error);
	case ENOMEM:
	case ENOSPC:
	case ENOBUFS:
		return ENOMEM;
	case EAGAIN:
		return ERROR_RDMA_CGROUP;
	default:
		fprintf(stderr, "daplt: %s: %s failed: %s\n", context->ibv->device->name, call,
			strerror(abs(error)));
		return EIO;
	}
}

static uint32_t context_find_caps(const struct context *context)
{
	const struct ibv_device_attr *attr = &context->limits.attr;
	unsigned int flags = attr->device_cap_flags;
	uint32_t caps = CAP_SOLICITED;

	if (context->iwarp)
		caps |= CAP_READ_NEEDS_REMOTE_WRITE | CAP_INVALIDATE;
	else
		caps |= CAP_IMMEDIATE;
	if (!context->iwarp && attr->max_ah)
		caps |= CAP_DATAGRAM;
	if (!context->iwarp && attr->atomic_cap != IBV_ATOMIC_NONE)
		caps |= CAP_ATOMIC;
	if (flags & IBV_DEVICE_MEM_MGT_EXTENSIONS)
		caps |= CAP_INVALIDATE;
	if (flags & IBV_DEVICE_SRQ_RESIZE)
		caps |= CAP_SRQ_GROW;
	/* Whatever its type, an iWARP window belongs to one stream. */
	if (attr->max_mw && flags & IBV_DEVICE_MEM_WINDOW && !context->iwarp)
		caps |= CAP_PZ_WINDOW;
	if (attr->max_mw && flags & (IBV_DEVICE_MEM_WINDOW_TYPE_2A | IBV_DEVICE_MEM_WINDOW_TYPE_2B))
		caps |= CAP_EP_WINDOW;
	return caps;
}

static int context_find_limits(struct context *context)
{
	struct limits *limits = &context->limits;
	const struct ibv_device_attr *attr = &limits->attr;
	int error;

	error = verbs_error(context, "ibv_query_device",
			    ibv_query_device(context->ibv, &limits->attr)) ?:
		verbs_error(context, "ibv_query_port",
			    ibv_query_port(context->ibv, context->port, &limits->port));
	if (error)
		return error;
	context->port_state = limits->port.state;
	limits->caps = context_find_caps(context);
	limits->mtu = 128U << limits->port.active_mtu;
	limits->max_transfer = MIN(limits->port.max_msg_sz, (uint32_t)INT_MAX);
	limits->max_depth = MIN(attr->max_qp_wr, attr->max_cqe) - keepalive_depth(context);
	limits->max_segments = MIN((uint32_t)attr->max_sge, MAX_SEGMENTS);
	limits->max_srq_depth = MIN(attr->max_srq_wr, attr->max_cqe);
	limits->max_srq_segments = MIN((uint32_t)attr->max_srq_sge, MAX_SEGMENTS);
	limits->max_reads_in = MIN(attr->max_qp_rd_atom, UINT8_MAX);
	limits->max_reads_out = MIN(attr->max_qp_init_rd_atom, UINT8_MAX);
	limits->max_lmr_length = attr->max_mr_size;
	rxe_detect(context);
	siw_detect(context);
	limits->max_depth = MIN(limits->max_depth, attr->max_cqe - implied_room(context));
	return port_watch_link(context);
}

/* Listing the devices costs more than opening one. */
static struct ibv_device *context_find_open_device(int index)
{
	const struct context *context;

	LIST_FOREACH(context, &open_contexts, link)
		if (ibv_get_device_index(context->ibv->device) == index)
			return context->ibv->device;
	return NULL;
}

static int context_open_device(struct context *context, const struct daplt_ia_attr *attr,
			       struct fault *fault)
{
	struct ibv_device *found = context_find_open_device(attr->index), **devices = NULL;
	int error;

	if (!found) {
		devices = ibv_get_device_list(NULL);
		if (!devices)
			return errno_fault(fault, errno, "list the RDMA devices");
	}
	for (int i = 0; !found && devices[i]; i++)
		if (ibv_get_device_index(devices[i]) == (int)attr->index)
			found = devices[i];
	context->ibv = found ? ibv_open_device(found) : NULL;
	error = errno;
	if (devices)
		ibv_free_device_list(devices);

	if (context->ibv) {
		LIST_INSERT_HEAD(&open_contexts, context, link);
		return 0;
	}
	if (found ? !!error_limit(error) : error == EMFILE)
		return uverbs_open_fault(error, fault);
	if (uverbs_check_node(attr->device, fault))
		return -1;
	return found ? uverbs_open_fault(error, fault) : uverbs_no_provider(attr->device, fault);
}

/* Under the fork lock. Sets @result, for the caller to put, even if it fails. */
int context_open(const struct daplt_ia_attr *attr, const struct ia_options *options,
		 struct object *owner, const struct context_ops *ops, struct context **result,
		 struct fault *fault)
{
	struct context *context = calloc(1, sizeof(*context));
	int error;

	*result = context;
	if (!context)
		return errno_fault(fault, ENOMEM, "open the RDMA device");
	refs_get(&context->refs);
	context->owner = owner;
	context->ops = ops;
	context->options = *options;
	context->port = attr->port;
	context->link_fd = -1;
	context->pkey_index = attr->pkey_index;
	context->iwarp = attr->transport == DAPLT_TRANSPORT_IWARP;
	context->softirq = attr->flags & DAPLT_IA_SOFTIRQ;
	region_table_init(&context->regions);

	if (context_open_device(context, attr, fault))
		return -1;
	error = fcntl(context->ibv->async_fd, F_SETFL, O_NONBLOCK) ? errno :
								     context_find_limits(context);
	return error ? errno_fault(fault, error, "query the RDMA device") : 0;
}

/* Every verbs object of it has been destroyed. */
void context_stop(struct context *context)
{
	guard(&fork_lock);
	if (!context->ibv)
		return;
	LIST_REMOVE(context, link);
	ibv_close_device(context->ibv);
	context->ibv = NULL;
	if (context->link_fd >= 0)
		close(context->link_fd);
	context->link_fd = -1;
}

/* @context may be NULL. */
void context_put(struct context *context)
{
	if (!context || !refs_put(&context->refs))
		return;
	context_stop(context);
	region_table_free(&context->regions);
	free(context);
}

/* Providers map their queues without MADV_DONTFORK, and libibverbs does not say where. */
static void context_unmap_node(const struct stat *node)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	unsigned long start, end, inode;
	unsigned int major, minor;

	if (!maps)
		return;
	while (fscanf(maps, "%lx-%lx %*s %*x %x:%x %lu%*[^\n]", &start, &end, &major, &minor,
		      &inode) == 5)
		if (inode == node->st_ino && makedev(major, minor) == node->st_dev)
			munmap(to_pointer(start), end - start);
	fclose(maps);
}

/* In a forked child, whose descriptors and mappings would keep a dead parent's QPs alive. */
void context_abandon(struct context *context)
{
	const struct cq_set *set;
	struct stat node;
	bool known;

	if (!context || !context->ibv)
		return;
	LIST_FOREACH(set, &context->channels, link)
		close(set->channel->fd);
	known = !fstat(context->ibv->cmd_fd, &node);
	if (context->link_fd >= 0)
		close(context->link_fd);
	close(context->ibv->async_fd);
	close(context->ibv->cmd_fd);
	if (known)
		context_unmap_node(&node);
}
