/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * An IA's device. Whatever is made on it has a structure of this layer, which
 * is counted, and a verbs object, which is NULL once the device has gone.
 */
#ifndef DAPLT_VERBS_CONTEXT_H
#define DAPLT_VERBS_CONTEXT_H

#include "base/queue.h"
#include "verbs/device.h"
#include "verbs/region.h"

#define MAX_SEGMENTS		32U

enum driver {
	DRIVER_ADAPTER,
	DRIVER_RXE,
	DRIVER_SIW,
};

enum device_caps {
	CAP_IMMEDIATE = 1 << 0,
	CAP_DATAGRAM = 1 << 1,
	CAP_ATOMIC = 1 << 2,
	CAP_INVALIDATE = 1 << 3,
	CAP_SRQ_GROW = 1 << 4,
	CAP_SOLICITED = 1 << 5,
	CAP_READ_NEEDS_REMOTE_WRITE = 1 << 6,
	CAP_PZ_WINDOW = 1 << 7,
	CAP_EP_WINDOW = 1 << 8,
};

/* What the device can do. The attributes are its own; the rest is what a consumer gets. */
struct limits {
	struct ibv_device_attr attr;
	struct ibv_port_attr port;
	uint32_t caps;
	uint32_t mtu;
	uint32_t max_transfer;
	uint32_t max_depth;
	uint32_t max_segments;
	uint32_t max_srq_depth;
	uint32_t max_srq_segments;
	uint32_t max_reads_in;
	uint32_t max_reads_out;
	uint64_t max_lmr_length;
};

/**
 * struct context_ops - how this layer tells its owner. These run under an EVD's lock, or none.
 * @report: an input for an endpoint's state machine
 * @raise: an asynchronous event about @object. @held is the queue whose lock is held, or NULL.
 * @synchronize: waits for the kernel's softirqs
 */
struct context_ops {
	void (*report)(struct object *ep, uint32_t qp_num, enum daplt_report report);
	void (*raise)(struct object *object, enum async_event event, struct event_queue *held);
	void (*synchronize)(struct object *ia);
};

/**
 * struct context - a port of a device, as one IA uses it
 * @device: used, or NULL once it has been stopped
 * @ibv: that one's verbs context
 * @link: in that one's list
 * @refs: by its IA, and by each PD and set of CQs
 * @owner: the IA, which outlives it
 * @ops: the owner's
 * @port: the IA's port
 * @port_state: an &enum ibv_port_state, which the asynchronous events keep current; atomic
 * @async_fd: a copy of the device's descriptor for those
 * @link_fd: and of its rtnetlink socket, or -1
 * @pkey_index: the IA's partition
 * @iwarp: its transport
 * @softirq: as DAPLT_IA_SOFTIRQ
 * @driver: whose faults to guard against
 * @limits: what it can do
 * @options: the site's settings
 * @spare: an unused QP, for the next endpoint; or NULL. Atomic.
 * @epoch: counts the events that may have failed an unused QP. Atomic.
 * @channels: the sets of CQs that have a channel open; under the fork lock
 * @memory_lock: guards the rest, and every window; taken under any other
 * @windows: a tsearch() tree of the bound windows, by key
 * @regions: its LMRs
 */
struct context {
	struct device *device;
	struct ibv_context *ibv;

	LIST_ENTRY(context) link;
	struct refs refs;
	struct object *owner;
	const struct context_ops *ops;
	uint8_t port;
	uint8_t port_state;
	int async_fd;
	int link_fd;
	uint16_t pkey_index;
	bool iwarp;
	bool softirq;
	enum driver driver;
	struct limits limits;
	struct ia_options options;
	struct qp *spare;
	unsigned int epoch;

	LIST_HEAD(, cq_set) channels;
	struct mutex memory_lock;	/* the rest */
	void *windows;
	struct region_table regions;
};

int context_open(const struct daplt_ia_attr *attr, const struct ia_options *options,
		 struct object *owner, const struct context_ops *ops, struct context **result,
		 struct fault *fault);
void context_stop(struct context *context);
void context_put(struct context *context);
void context_abandon(struct context *context);

static inline int verbs_error(const struct context *context, const char *call, int error)
{
	return unlikely(error) ? device_error(context->device, call, error) : 0;
}

/* Once uverbs has taken a removed device from the process, its objects are gone, and give EIO. */
static inline void verbs_destroyed(const struct context *context, const char *call, int error)
{
	if (error && error != EIO)
		verbs_error(context, call, error);
}

#endif
