/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DAPLT_CORE_DEVICE_H
#define DAPLT_CORE_DEVICE_H

#include <rdma/ib_verbs.h>

#include "core/timewait.h"

struct daplt_ia;

/**
 * struct daplt_device - an RDMA device
 * @ib: valid while there are references
 * @link: in the list of devices, until removal starts
 * @refs: by live IAs and by connections; removal waits for them
 * @idle: the last reference has gone
 * @events: for the device's failure
 * @failure: takes a failed device from its IAs
 * @timewait: its QP numbers whose connections have just ended
 * @lock: guards @lingering, @gone and each connection's flags; process context
 * @lingering: connections that nobody owns and that wait for their peer
 * @gone: removal has started
 */
struct daplt_device {
	struct ib_device *ib;
	struct list_head link;
	refcount_t refs;
	struct completion idle;
	struct ib_event_handler events;
	struct work_struct failure;
	struct daplt_timewait timewait;
	spinlock_t lock;	/* see above */
	struct list_head lingering;
	bool gone;
};

int daplt_devices_init(void (*stop_lingering)(struct daplt_device *device));
void daplt_devices_exit(void);
int daplt_device_attach(struct daplt_ia *ia, struct ib_device *ib);
void daplt_device_put(struct daplt_device *device);
int daplt_driver_error(struct ib_device *ib, const char *call, int error);

static inline void daplt_device_get(struct daplt_device *device)
{
	refcount_inc(&device->refs);
}

#endif
