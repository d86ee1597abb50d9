// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The attributes of an adapter and of the provider. */
#include <limits.h>
#include <linux/capability.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/locate.h"
#include "dat/ia_query.h"

static void ia_name_text(struct ia *ia, const char *name, const char *value)
{
	ia->named[ia->named_count++] = (DAT_NAMED_ATTR) { name, value };
}

static void ia_name_number(struct ia *ia, const char *name, uint32_t value)
{
	char *text = ia->named_text[ia->named_count];

	snprintf(text, sizeof(ia->named_text[0]), "%u", value);
	ia_name_text(ia, name, text);
}

/* Four digits in each group, as ibstat and OFA's provider write a GUID or a GID. */
static void ia_name_groups(struct ia *ia, const char *name, const void *data, size_t size)
{
	char *text = ia->named_text[ia->named_count], *end = text;
	const uint8_t *bytes = data;

	for (size_t i = 0; i < size; i++) {
		if (i && !(i % 2))
			*end++ = ':';
		*end++ = "0123456789abcdef"[bytes[i] >> 4];
		*end++ = "0123456789abcdef"[bytes[i] & 0xf];
	}
	*end = '\0';
	ia_name_text(ia, name, text);
}

static const char *port_state_name(unsigned int state)
{
	static const char *const names[] = { "NOP", "DOWN", "INIT", "ARMED", "ACTIVE", "DEFER" };

	return state < ARRAY_SIZE(names) ? names[state] : "UNKNOWN";
}

/* Some programs look only for the name, so what the device lacks is left out. */
static void ia_name_capability(struct ia *ia, const char *name, enum device_caps capability)
{
	if (limits_of(ia)->caps & capability)
		ia_name_text(ia, name, "TRUE");
}

void ia_name_attributes(struct ia *ia)
{
	static const char *const transports[] = {
		[DAPLT_TRANSPORT_IB] = "InfiniBand",
		[DAPLT_TRANSPORT_ROCE] = "RoCE",
		[DAPLT_TRANSPORT_IWARP] = "iWARP",
	};
	const struct daplt_ia_attr *attr = &ia->attr;
	const struct limits *limits = limits_of(ia);
	union ibv_gid gid;

	ia_name_text(ia, "DAT_IB_PROVIDER_NAME", "DAPLT");
	ia_name_text(ia, "DAT_IB_DEVICE_NAME", attr->device);
	ia_name_text(ia, "DAT_IB_CONNECTIVITY_MODE", "DIRECT");
	ia_name_groups(ia, "DAT_IB_NODE_GUID", &limits->attr.node_guid, sizeof(__be64));
	if (!ibv_query_gid(ia->context->ibv, attr->port, 0, &gid))
		ia_name_groups(ia, "DAT_IB_GID", &gid, sizeof(gid));
	ia->port_status = &ia->named[ia->named_count];
	ia_name_text(ia, "DAT_IB_PORT_STATUS", port_state_name(limits->port.state));
	ia_name_number(ia, "DAT_IB_PORT_NUMBER", attr->port);
	ia_name_text(ia, "DAT_EXTENSION_INTERFACE", "TRUE");
	ia_name_text(ia, DAT_IB_ATTR_COUNTERS, "TRUE");
	ia_name_text(ia, "DAT_IB_RDMA_READ", limits->max_reads_out ? "TRUE" : "FALSE");
	ia_name_capability(ia, DAT_IB_ATTR_FETCH_AND_ADD, CAP_ATOMIC);
	ia_name_capability(ia, DAT_IB_ATTR_CMP_AND_SWAP, CAP_ATOMIC);
	ia_name_capability(ia, DAT_IB_ATTR_IMMED_DATA, CAP_IMMEDIATE);
	ia_name_capability(ia, DAT_IB_ATTR_UD, CAP_DATAGRAM);
	ia_name_number(ia, "DAT_IB_TRANSPORT_MTU", limits->mtu);
	ia_name_text(ia, "DAPLT_DEVICE", attr->device);
	ia_name_number(ia, "DAPLT_PORT", attr->port);
	if (in_range(attr->transport, DAPLT_TRANSPORT_IB, DAPLT_TRANSPORT_IWARP))
		ia_name_text(ia, "DAPLT_TRANSPORT", transports[attr->transport]);
	ia_name_number(ia, "DAPLT_MAX_CONNECT_DATA", attr->max_connect_data);
	ia_name_number(ia, "DAPLT_MAX_ACCEPT_DATA", attr->max_accept_data);
	ia_name_number(ia, "DAPLT_MAX_REJECT_DATA", attr->max_reject_data);
}

static DAT_COUNT to_count(uint64_t value)
{
	return MIN(value, INT_MAX);
}

/* What is left of @limit, after what the device, the IA and an ordinary program take of it. */
static uint64_t less_spare(uint64_t limit, uint64_t spare)
{
	return limit - MIN(limit / 2, spare);
}

static uint64_t mappings_spare(void)
{
	char text[32];

	if (!read_attribute(text, sizeof(text), "/proc/sys/vm/max_map_count"))
		return INT_MAX;
	return less_spare(strtoull(text, NULL, 10), 4096);
}

/* How many objects with @each mappings the process has room for. */
static uint64_t mappings_allow(uint64_t spare, unsigned int each)
{
	return each ? spare / each : INT_MAX;
}

/* Even a small LMR can pin two pages. */
static uint64_t memlock_allows(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct caps[_LINUX_CAPABILITY_U32S_3] = {};
	struct rlimit locked = { RLIM_INFINITY };

	syscall(SYS_capget, &header, caps);
	if (!(caps[0].effective & CAP_TO_MASK(CAP_IPC_LOCK)))
		getrlimit(RLIMIT_MEMLOCK, &locked);
	return locked.rlim_cur / getpagesize() / 2;
}

/* The least of the device's limits, the user's in the module, and the process's own. */
static void ia_describe_counts(struct ia *ia, DAT_IA_ATTR *to)
{
	const struct ibv_device_attr *has = &limits_of(ia)->attr;
	/* Usage records come in mappings that double. */
	uint64_t records = less_spare(ia->attr.max_entries, 1024) / 2;
	uint64_t objects = less_spare(ia->attr.max_objects, 16);
	/* Each queue of rxe and siw is a mapping. */
	unsigned int queue = ia->context->driver != DRIVER_ADAPTER;
	uint64_t mappings = mappings_spare(), pinnable = memlock_allows();
	struct rlimit files = { RLIM_INFINITY };

	getrlimit(RLIMIT_NOFILE, &files);
	to->max_eps = MIN(MIN(less_spare(has->max_qp, 16), mappings_allow(mappings, 2 * queue)),
			  MIN(objects, records));
	to->max_evds = MIN(MIN(less_spare(has->max_cq, 16), mappings_allow(mappings, 1 + queue)),
			   MIN(MIN(objects, records / 32), less_spare(files.rlim_cur, 32)));
	to->max_pzs = MIN(less_spare(has->max_pd, 16), records);
	to->max_lmrs = MIN(less_spare(has->max_mr, 16), records);
	to->max_lmrs = MIN((uint64_t)to->max_lmrs, pinnable);
	to->max_rmrs = limits_of(ia)->caps & CAP_PZ_WINDOW ? MIN((uint64_t)has->max_mw, records) :
							     (uint64_t)to->max_lmrs / 2;
	to->max_srqs = MIN(MIN((uint64_t)has->max_srq, records), mappings_allow(mappings, queue));
	to->max_ep_per_srq = to->max_srqs ? to->max_eps : 0;
}

static void ia_describe_adapter(struct ia *ia, DAT_IA_ATTR *to)
{
	const struct limits *from = limits_of(ia);
	char *minor;

	*to = (DAT_IA_ATTR) {
		.hardware_version_major = from->attr.hw_ver,
		.firmware_version_major = strtoul(from->attr.fw_ver, &minor, 10),
		.ia_address_ptr = &ia->address.any,
		.max_dto_per_ep = to_count(from->max_depth),
		.max_rdma_read_per_ep_in = to_count(from->max_reads_in),
		.max_rdma_read_per_ep_out = to_count(from->max_reads_out),
		.max_evd_qlen = DAPLT_MAX_EVD_LENGTH,
		.max_iov_segments_per_dto = to_count(from->max_segments),
		.max_lmr_block_size = MIN(from->max_lmr_length, UINT32_MAX),
		.max_lmr_virtual_address = UINTPTR_MAX,
		.max_message_size = from->max_transfer,
		.max_rdma_size = from->max_transfer,
		.max_rmr_target_address = UINTPTR_MAX,
		.max_recv_per_srq = from->attr.max_srq ? to_count(from->max_srq_depth) : 0,
		.max_iov_segments_per_rdma_read = to_count(from->max_segments),
		.max_iov_segments_per_rdma_write = to_count(from->max_segments),
		/* DAT means the IA's totals, but programs copy these to an EP, as OFA allows. */
		.max_rdma_read_in = to_count(from->max_reads_in),
		.max_rdma_read_out = to_count(from->max_reads_out),
		.max_rdma_read_per_ep_out_guaranteed = DAT_TRUE,
		/* Programs take IB to mean immediate data. With none, libdat2 bars counters. */
		.extension_supported =
			from->caps & CAP_IMMEDIATE ? DAT_EXTENSION_IB : DAT_EXTENSION_IW,
		.extension_version = DAT_IB_EXTENSION_VERSION,
	};
	to->firmware_version_minor = *minor ? strtoul(minor + 1, NULL, 10) : 0;
	ia_describe_counts(ia, to);
	to->max_rdma_read_per_ep_in_guaranteed =
		(int64_t)from->max_reads_in * to->max_eps <= from->attr.max_res_rd_atom;
	memcpy(to->adapter_name, ia->base.provider->device_name,
	       strlen(ia->base.provider->device_name));
	snprintf(to->vendor_name, sizeof(to->vendor_name), "%06x:%04x", from->attr.vendor_id,
		 from->attr.vendor_part_id);
}

/* The specification gives these as bit masks, but the headers do not name the bits. */
#define WATERMARKS_LOW_SOFT_HARD	0x111
#define SRQ_AVAILABLE_OUTSTANDING	0x11
#define RECV_ALLOCATED_SPAN		0x11

static void ia_describe_provider(struct ia *ia, DAT_PROVIDER_ATTR *to)
{
	const struct entry *entry = (const struct entry *)ia->base.provider;
	const struct limits *from = limits_of(ia);
	const char *status = port_state_name(READ_ONCE(ia->context->port_state));
	DAT_PROVIDER_ATTR attr = {
		.provider_name = "daplt",
		.provider_version_major = strtoul(DAPLT_VERSION, NULL, 10),
		.provider_version_minor = strtoul(strchr(DAPLT_VERSION, '.') + 1, NULL, 10),
		/* dat_ia_close() finds the dat.conf entry again by these three. */
		.dapl_version_major = entry->info.dapl_version_major,
		.dapl_version_minor = entry->info.dapl_version_minor,
		.is_thread_safe = entry->info.is_thread_safe,
		.lmr_mem_types_supported = DAT_MEM_TYPE_VIRTUAL | DAT_MEM_TYPE_LMR |
					   DAT_MEM_TYPE_SHARED_VIRTUAL,
		.iov_ownership_on_return = DAT_IOV_CONSUMER,
		.dat_qos_supported = DAT_QOS_BEST_EFFORT,
		.completion_flags_supported = DAT_COMPLETION_SUPPRESS_FLAG |
					      DAT_COMPLETION_UNSIGNALLED_FLAG |
					      DAT_COMPLETION_BARRIER_FENCE_FLAG |
					      DAT_COMPLETION_EVD_THRESHOLD_FLAG,
		.max_private_data_size = MIN(ia->attr.max_connect_data, ia->attr.max_accept_data),
		.ep_creator = DAT_PSP_CREATES_EP_IFASKED,
		.pz_support = DAT_PZ_UNIQUE,
		.optimal_buffer_alignment = CACHE_LINE,
		.evd_stream_merging_supported = { [0 ... 5] = { [0 ... 5] = DAT_TRUE } },
		.srq_supported = from->attr.max_srq != 0,
		.srq_watermarks_supported = from->attr.max_srq ? WATERMARKS_LOW_SOFT_HARD : 0,
		.srq_info_supported = from->attr.max_srq ? SRQ_AVAILABLE_OUTSTANDING : 0,
		.ep_recv_info_supported = RECV_ALLOCATED_SPAN,
		.rdma_write_for_rdma_read_req = !!(from->caps & CAP_READ_NEEDS_REMOTE_WRITE),
		.rdma_read_lmr_rmr_context_exposure = ia->context->iwarp,
		.rmr_scope_supported =
			from->caps & CAP_EP_WINDOW ? DAT_RMR_SCOPE_ANY : DAT_RMR_SCOPE_PZ,
		.num_provider_specific_attr = ia->named_count,
		.provider_specific_attr = ia->named,
	};

	/* Other threads may be reading it, through the pointer that an earlier query gave. */
	if (READ_ONCE(ia->port_status->value) != status)
		WRITE_ONCE(ia->port_status->value, status);
	if (from->caps & CAP_SOLICITED)
		attr.completion_flags_supported |= DAT_COMPLETION_SOLICITED_WAIT_FLAG;
	/* A const member forbids assignment. */
	memcpy(to, &attr, sizeof(attr));
}

/* Any mask but 0 fills in the whole structure, which stock programs rely on. */
DAT_RETURN ia_query(DAT_IA_HANDLE handle, DAT_EVD_HANDLE *async_evd, DAT_IA_ATTR_MASK ia_mask,
		    DAT_IA_ATTR *ia_attr, DAT_PROVIDER_ATTR_MASK provider_mask,
		    DAT_PROVIDER_ATTR *provider_attr)
{
	struct ia *ia __held = object_get(handle, &ia_kind);

	if (!ia)
		return invalid_handle(&ia_kind);
	if (ia_mask & ~DAT_IA_FIELD_ALL)
		return refuse(ARGUMENT(3), "ia_attr_mask is %#jx, past DAT_IA_FIELD_ALL",
			      (uintmax_t)ia_mask);
	if (ia_mask && !ia_attr)
		return refuse_null(ARGUMENT(4), "ia_attributes");
	if (provider_mask && !provider_attr)
		return refuse_null(ARGUMENT(6), "provider_attributes");

	if (async_evd)
		*async_evd = ia->async_evd;
	if (ia_mask)
		ia_describe_adapter(ia, ia_attr);
	if (provider_mask)
		ia_describe_provider(ia, provider_attr);
	return DAT_SUCCESS;
}
