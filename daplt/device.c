// SPDX-License-Identifier: GPL-2.0
/* The RDMA devices that daplt can use, what each can do, and their removal. */
#include <linux/sizes.h>

#include "conn.h"

#define MAX_EVD_LENGTH	262144
#define MAX_DEPTH	16384

struct driver {
	enum rdma_driver_id id;
	u32 quirks;
};

/*
 * The drivers whose reg_user_mr works without udata, and whose kernel PDs give
 * a peer nothing. docs/security.md says why the others are missing.
 */
static const struct driver drivers[] = {
	{ RDMA_DRIVER_RXE,
	  DAPLT_QUIRK_RESET_ONLY | DAPLT_QUIRK_LOSES_SRQ_RECEIVE |
	  (DAPLT_RXE_SOFTIRQS ? DAPLT_QUIRK_LATE_NOTIFY : DAPLT_QUIRK_CHEAP_NOTIFY) |
	  DAPLT_QUIRK_NO_LENGTH_ERROR | DAPLT_QUIRK_ENDLESS_RETRY | DAPLT_QUIRK_REPEATS_REG |
	  DAPLT_QUIRK_EMPTY_SPOILS_READ },
	{ RDMA_DRIVER_SIW,
	  DAPLT_QUIRK_NO_FAST_REG | DAPLT_QUIRK_NO_FENCED_READ | DAPLT_QUIRK_CLOSE_IS_FATAL |
	  DAPLT_QUIRK_RACY_START | DAPLT_QUIRK_ATOMIC_UNPIN | DAPLT_QUIRK_CHEAP_NOTIFY |
	  DAPLT_QUIRK_RACY_ARM },
	{ RDMA_DRIVER_BNXT_RE },
	{ RDMA_DRIVER_CXGB4 },
	{ RDMA_DRIVER_ERDMA },
	{ RDMA_DRIVER_MLX4 },
	{ RDMA_DRIVER_MLX5 },
	{ RDMA_DRIVER_OCRDMA },
	{ RDMA_DRIVER_QEDR },
	{ RDMA_DRIVER_VMW_PVRDMA },
};

/* Guards the list, and makes an IA's registration atomic with finding its device. */
static DEFINE_MUTEX(devices_lock);
static LIST_HEAD(devices);
static struct ib_client client;

static const struct driver *find_driver(const struct ib_device *ib)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(drivers); i++)
		if (drivers[i].id == ib->ops.driver_id)
			return &drivers[i];
	return NULL;
}

static u32 find_caps(struct ib_device *ib, bool iwarp)
{
	bool siw = ib->ops.driver_id == RDMA_DRIVER_SIW;
	u32 caps = 0;

	if (!iwarp)
		caps |= DAPLT_CAP_IMMEDIATE | DAPLT_CAP_DATAGRAM;
	if (!iwarp && ib->attrs.atomic_cap != IB_ATOMIC_NONE)
		caps |= DAPLT_CAP_ATOMIC;
	if (ib->attrs.device_cap_flags & IB_DEVICE_MEM_MGT_EXTENSIONS)
		caps |= DAPLT_CAP_INVALIDATE;
	if (ib->attrs.device_cap_flags & IB_DEVICE_SRQ_RESIZE && daplt_can_resize_cq(ib))
		caps |= DAPLT_CAP_SRQ_GROW;
	/* siw never notifies a CQ that is armed for solicited receives. */
	if (!siw)
		caps |= DAPLT_CAP_SOLICITED;
	if (iwarp && !siw)
		caps |= DAPLT_CAP_READ_NEEDS_REMOTE_WRITE;
	return caps;
}

static void find_limits(struct daplt_ia_attr *attr, struct ib_device *ib, u32 quirks)
{
	const struct ib_device_attr *has = &ib->attrs;
	u32 segments = min_t(u32, min(has->max_send_sge, has->max_recv_sge), DAPLT_MAX_SEGMENTS);
	u32 depth = min(has->max_qp_wr, has->max_cqe) - !!(quirks & DAPLT_QUIRK_RACY_START);

	/* A read becomes one work request a segment where the device cannot scatter it. */
	if (has->max_sge_rd < segments)
		depth /= segments;

	attr->max_pzs = has->max_pd;
	attr->max_lmrs = has->max_mr;
	attr->max_evds = has->max_cq;
	attr->max_eps = has->max_qp;
	attr->max_srqs = has->max_srq;
	attr->max_evd_length = MAX_EVD_LENGTH;
	attr->max_depth = min_t(u32, depth, MAX_DEPTH);
	attr->max_segments = segments;
	attr->max_srq_depth = min(has->max_srq_wr, has->max_cqe);
	attr->max_srq_segments = min_t(u32, has->max_srq_sge, DAPLT_MAX_SEGMENTS);
	attr->max_reads_in = min_t(u32, has->max_qp_rd_atom, U8_MAX);
	attr->max_reads_out = min_t(u32, has->max_qp_init_rd_atom, U8_MAX);
	attr->max_total_reads_in = has->max_res_rd_atom;

	attr->max_lmr_length = has->max_mr_size;
	/* rxe describes an MR in one kmalloc() of 16 bytes a page, and warns if that is too big. */
	if (ib->ops.driver_id == RDMA_DRIVER_RXE)
		attr->max_lmr_length = (u64)(KMALLOC_MAX_SIZE / 16 - 1) << PAGE_SHIFT;

	/* A window may start anywhere in its first page. siw lets a peer invalidate any MR. */
	if (quirks & DAPLT_QUIRK_NO_FAST_REG)
		attr->max_invalidate_length = U32_MAX;
	/* rxe lets a peer invalidate only fast-registered MRs, but takes those at any size. */
	else if (ib->ops.driver_id == RDMA_DRIVER_RXE)
		attr->max_invalidate_length = min_t(u64, attr->max_lmr_length, U32_MAX);
	else if (attr->caps & DAPLT_CAP_INVALIDATE && has->max_fast_reg_page_list_len)
		attr->max_invalidate_length =
			min_t(u64, (u64)(has->max_fast_reg_page_list_len - 1) << PAGE_SHIFT, SZ_1G);
}

static int describe(struct daplt_ia_attr *attr, struct daplt_device *device, u32 port)
{
	struct ib_device *ib = device->ib;
	bool iwarp = rdma_protocol_iwarp(ib, port);
	struct ib_port_attr port_attr;
	int ret;

	ret = ib_query_port(ib, port, &port_attr);
	if (ret)
		return daplt_verbs_error(ret);

	memset(attr, 0, sizeof(*attr));
	strscpy(attr->device, dev_name(&ib->dev), sizeof(attr->device));
	attr->port = port;
	if (iwarp)
		attr->transport = DAPLT_TRANSPORT_IWARP;
	else if (rdma_protocol_roce(ib, port))
		attr->transport = DAPLT_TRANSPORT_ROCE;
	else
		attr->transport = DAPLT_TRANSPORT_IB;
	attr->caps = find_caps(ib, iwarp);
	attr->vendor_id = ib->attrs.vendor_id;
	attr->part_id = ib->attrs.vendor_part_id;
	attr->hardware_version = ib->attrs.hw_ver;
	attr->firmware_version = ib->attrs.fw_ver;
	attr->mtu = max(ib_mtu_enum_to_int(port_attr.active_mtu), 0);
	attr->max_transfer = min_t(u32, port_attr.max_msg_sz, INT_MAX);
	find_limits(attr, ib, device->quirks);
	daplt_conn_data_limits(attr);
	return 0;
}

/*
 * Gives @ia a hold on @ib, which the caller keeps alive with a cm_id, and lists
 * it. The caller holds the IA's lock for writing, so a removal that finds it
 * waits until it is live.
 */
int daplt_device_attach(struct daplt_ia *ia, struct ib_device *ib, u32 port)
{
	struct daplt_device *device;
	int ret = -ENXIO;

	if (!find_driver(ib))
		return -EPROTONOSUPPORT;

	mutex_lock(&devices_lock);
	list_for_each_entry(device, &devices, link) {
		if (device->ib != ib)
			continue;
		ia->device = device;
		ia->quirks = device->quirks;
		ret = describe(&ia->attr, device, port) ?: daplt_ia_register(ia);
		if (!ret)
			refcount_inc(&device->holds);
		break;
	}
	mutex_unlock(&devices_lock);
	return ret;
}

void daplt_device_drop(struct daplt_device *device)
{
	if (refcount_dec_and_test(&device->holds))
		complete(&device->idle);
}

static void handle_failure(struct work_struct *work)
{
	daplt_ias_lose(container_of(work, struct daplt_device, failure));
}

/* Runs under ib_core's list of handlers, which destroying a cm_id may need. */
static void handle_event(struct ib_event_handler *handler, struct ib_event *event)
{
	struct daplt_device *device = container_of(handler, struct daplt_device, events);

	if (event->event == IB_EVENT_DEVICE_FATAL)
		queue_work(daplt_reap_wq, &device->failure);
}

static int add_device(struct ib_device *ib)
{
	const struct driver *driver = find_driver(ib);
	struct daplt_device *device;

	if (!driver)
		return -EOPNOTSUPP;
	device = kzalloc(sizeof(*device), GFP_KERNEL);
	if (!device)
		return -ENOMEM;

	device->ib = ib;
	device->quirks = driver->quirks;
	refcount_set(&device->holds, 1);
	init_completion(&device->idle);
	INIT_WORK(&device->failure, handle_failure);
	spin_lock_init(&device->lock);
	INIT_LIST_HEAD(&device->lingering);
	INIT_IB_EVENT_HANDLER(&device->events, ib, handle_event);
	ib_register_event_handler(&device->events);
	ib_set_client_data(ib, &client, device);

	mutex_lock(&devices_lock);
	list_add(&device->link, &devices);
	mutex_unlock(&devices_lock);
	return 0;
}

/* On return no verbs object or cm_id of the device is left. Files and rings stay. */
static void remove_device(struct ib_device *ib, void *data)
{
	struct daplt_device *device = data;

	mutex_lock(&devices_lock);
	list_del(&device->link);
	mutex_unlock(&devices_lock);

	ib_unregister_event_handler(&device->events);
	cancel_work_sync(&device->failure);
	daplt_conns_stop_lingering(device);
	daplt_ias_lose(device);

	daplt_device_drop(device);
	wait_for_completion(&device->idle);
	kfree(device);
}

static struct ib_client client = {
	.name = KBUILD_MODNAME,
	.add = add_device,
	.remove = remove_device,
};

int daplt_devices_init(void)
{
	return ib_register_client(&client);
}

void daplt_devices_exit(void)
{
	ib_unregister_client(&client);
}
