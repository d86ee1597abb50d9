// SPDX-License-Identifier: GPL-2.0
/*
 * RDMA devices, and their failure and removal.
 *
 * This module needs a symbol of ib_uverbs, so it is the later client, and hears of
 * a removal first. Its processes then close the contexts that uverbs may wait for.
 */
#include "core/device.h"
#include "core/error.h"
#include "core/ia.h"

/* Guards the list, and makes an IA's registration atomic with finding its device. */
static DEFINE_MUTEX(devices_lock);
static LIST_HEAD(devices);
static struct ib_client device_client;
static void (*device_stop_lingering)(struct daplt_device *device);

/*
 * Gives @ia a reference to @ib, which the caller keeps alive with a cm_id, and lists
 * it. The IA's lock makes a removal that finds it wait until it is live.
 */
int daplt_device_attach(struct daplt_ia *ia, struct ib_device *ib)
{
	int ret = DAPLT_ERROR(NO_DEVICE);
	struct daplt_device *device;

	lockdep_assert_held_write(&ia->lock);
	mutex_lock(&devices_lock);
	list_for_each_entry(device, &devices, link) {
		if (device->ib != ib)
			continue;
		ia->device = device;
		ret = daplt_ia_register(ia);
		if (!ret)
			daplt_device_get(device);
		break;
	}
	mutex_unlock(&devices_lock);
	return ret;
}

void daplt_device_put(struct daplt_device *device)
{
	if (refcount_dec_and_test(&device->refs))
		complete(&device->idle);
}

/* Logs a driver's @error, which may be 0, and keeps it from borrowing a meaning of the ABI's. */
int daplt_driver_error(struct ib_device *ib, const char *call, int error)
{
	if (!error)
		return 0;
	ibdev_dbg(ib, "daplt: %s failed: %d\n", call, error);
	return error == -ENOMEM ? -ENOMEM : -EIO;
}

static void device_handle_failure(struct work_struct *work)
{
	daplt_ias_stop(container_of(work, struct daplt_device, failure));
}

/* Runs under ib_core's list of handlers, which destroying a cm_id may need. */
static void device_handle_event(struct ib_event_handler *handler, struct ib_event *event)
{
	struct daplt_device *device = container_of(handler, struct daplt_device, events);

	if (event->event == IB_EVENT_DEVICE_FATAL)
		queue_work(system_long_wq, &device->failure);
}

static int device_client_add(struct ib_device *ib)
{
	struct daplt_device *device = kzalloc(sizeof(*device), GFP_KERNEL);

	if (!device)
		return -ENOMEM;
	device->ib = ib;
	refcount_set(&device->refs, 1);
	init_completion(&device->idle);
	INIT_WORK(&device->failure, device_handle_failure);
	daplt_timewait_init(&device->timewait);
	spin_lock_init(&device->lock);
	INIT_LIST_HEAD(&device->lingering);
	INIT_IB_EVENT_HANDLER(&device->events, ib, device_handle_event);
	ib_register_event_handler(&device->events);
	ib_set_client_data(ib, &device_client, device);

	mutex_lock(&devices_lock);
	list_add(&device->link, &devices);
	mutex_unlock(&devices_lock);
	return 0;
}

/* On return no cm_id or uverbs file of the device is left. IAs and rings stay. */
static void device_client_remove(struct ib_device *ib, void *data)
{
	struct daplt_device *device = data;

	mutex_lock(&devices_lock);
	list_del(&device->link);
	mutex_unlock(&devices_lock);

	ib_unregister_event_handler(&device->events);
	device_stop_lingering(device);
	/* This task would put off the last fput() of a uverbs file until the removal had ended. */
	queue_work(system_long_wq, &device->failure);
	flush_work(&device->failure);

	daplt_device_put(device);
	wait_for_completion(&device->idle);
	daplt_timewait_destroy(&device->timewait);
	kfree(device);
}

static struct ib_client device_client = {
	.name = KBUILD_MODNAME,
	.add = device_client_add,
	.remove = device_client_remove,
};

/* @stop_lingering sets a device's "gone", and empties its list of connections. */
int daplt_devices_init(void (*stop_lingering)(struct daplt_device *device))
{
	device_stop_lingering = stop_lingering;
	return ib_register_client(&device_client);
}

void daplt_devices_exit(void)
{
	ib_unregister_client(&device_client);
}
