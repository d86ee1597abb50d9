// SPDX-License-Identifier: GPL-2.0
/*
 * Compile probes. Kbuild compiles this once for each PROBE_name, and defines
 * DAPLT_HAVE_name for compat.h if that works. Unlike a version test, this is right
 * about a vendor's backports.
 */
#include <linux/hrtimer.h>
#include <linux/mm.h>

#if defined(PROBE_BASE) || defined(PROBE_CQ_ATTR_BUNDLE)
#include <rdma/rdma_cm.h>
#elif defined(PROBE_TCP_LOOKUP_HASHINFO)
#include <net/inet_hashtables.h>
#elif defined(PROBE_LINK_OPS_DELLINK)
#include <rdma/rdma_cm.h>
#include <rdma/rdma_netlink.h>
#endif

int probe(void *arg);

int probe(void *arg)
{
#if defined(PROBE_BASE)
#if !IS_ENABLED(CONFIG_INFINIBAND_ADDR_TRANS) || !IS_ENABLED(CONFIG_INFINIBAND_USER_ACCESS)
#error "no RDMA connection manager, or no uverbs"
#endif
	struct ib_device *device = arg;

	return rdma_connect_locked(arg, arg) + device->attrs.kernel_cap_flags;
#elif defined(PROBE_VM_FLAGS_SET)
	vm_flags_set(arg, 0);
	return 0;
#elif defined(PROBE_HRTIMER_SETUP)
	hrtimer_setup(arg, arg, 0, 0);
	return 0;
#elif defined(PROBE_CQ_ATTR_BUNDLE)
	const struct ib_device_ops *ops = arg;

	return ops->create_cq(arg, arg, (struct uverbs_attr_bundle *)arg);
#elif defined(PROBE_TCP_LOOKUP_HASHINFO)
	return !inet_lookup_established(arg, init_net.ipv4.tcp_death_row.hashinfo, 0, 0, 0, 0, 0);
#elif defined(PROBE_LINK_OPS_DELLINK)
	const struct rdma_link_ops *ops = arg;

	return ops->dellink(arg);
#endif
}
