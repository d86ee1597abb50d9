// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* An IA's use of its device, and finding what its port can do. */
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "verbs/async.h"
#include "verbs/implied.h"
#include "verbs/keepalive.h"
#include "verbs/port.h"
#include "verbs/rxe.h"
#include "verbs/siw.h"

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

	limits->attr = context->device->attr;
	error = verbs_error(context, "ibv_query_port",
			    ibv_query_port(context->ibv, context->port, &limits->port));
	if (error)
		return error;
	context->port_state = context->device->link_state ?: limits->port.state;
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
	return 0;
}

/* The helper thread watches the device for each IA, and epoll takes a descriptor only once. */
static int context_copy_descriptors(struct context *context)
{
	const struct device *device = context->device;

	context->async_fd = fcntl(device->ibv->async_fd, F_DUPFD_CLOEXEC, 0);
	if (context->async_fd < 0)
		return errno;
	if (device->link_fd < 0)
		return 0;
	context->link_fd = fcntl(device->link_fd, F_DUPFD_CLOEXEC, 0);
	return context->link_fd < 0 ? errno : 0;
}

static void context_close_descriptors(struct context *context)
{
	if (context->async_fd >= 0)
		close(context->async_fd);
	if (context->link_fd >= 0)
		close(context->link_fd);
}

static int context_get_device(struct context *context, const struct daplt_ia_attr *attr,
			      struct context **result, struct fault *fault)
{
	int error;

	guard(&fork_lock);
	*result = context;
	context->device = device_get(attr, fault);
	if (!context->device)
		return -1;
	context->ibv = context->device->ibv;
	error = context_copy_descriptors(context);
	return error ? errno_fault(fault, error, "open the RDMA device") : 0;
}

/* Sets @result, under the fork lock, for the caller to put even if this fails. */
int context_open(const struct daplt_ia_attr *attr, const struct ia_options *options,
		 struct object *owner, const struct context_ops *ops, struct context **result,
		 struct fault *fault)
{
	struct context *context = calloc(1, sizeof(*context));
	int error;

	if (!context)
		return errno_fault(fault, ENOMEM, "open the RDMA device");
	refs_get(&context->refs);
	context->owner = owner;
	context->ops = ops;
	context->options = *options;
	context->port = attr->port;
	context->async_fd = -1;
	context->link_fd = -1;
	context->pkey_index = attr->pkey_index;
	context->iwarp = attr->transport == DAPLT_TRANSPORT_IWARP;
	context->softirq = attr->flags & DAPLT_IA_SOFTIRQ;
	region_table_init(&context->regions);
	if (context_get_device(context, attr, result, fault))
		return -1;

	/* What the device has reported so far is not for this IA. */
	async_take_events(context);
	if (context->link_fd >= 0)
		port_take_link_events(context->device);
	/* No event may pass between learning the port's state and listening for its changes. */
	guard(&context->device->async_lock);
	LIST_INSERT_HEAD(&context->device->contexts, context, link);
	error = context_find_limits(context);
	return error ? errno_fault(fault, error, "query the RDMA device") : 0;
}

/* Every verbs object of it has been destroyed. */
void context_stop(struct context *context)
{
	if (!context->device)
		return;
	mutex_lock(&context->device->async_lock);
	if (context->link.le_prev)
		LIST_REMOVE(context, link);
	mutex_unlock(&context->device->async_lock);

	guard(&fork_lock);
	context_close_descriptors(context);
	context->ibv = NULL;
	device_put(object_take(&context->device));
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

/* In a forked child. */
void context_abandon(struct context *context)
{
	const struct cq_set *set;

	if (!context || !context->device)
		return;
	LIST_FOREACH(set, &context->channels, link)
		close(set->channel->fd);
	context_close_descriptors(context);
	device_abandon(context->device);
}
