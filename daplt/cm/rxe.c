// SPDX-License-Identifier: GPL-2.0
/* A guard against rxe's routing. Process context. */
#include <net/ip6_route.h>
#include <net/route.h>

#include "cm/rxe.h"

static bool rxe_has_ipv4_route(int interface, const struct sockaddr_in *local,
			       const struct sockaddr_in *remote)
{
	struct flowi4 flow = {
		.flowi4_oif = interface,
		.flowi4_proto = IPPROTO_UDP,
		.saddr = local->sin_addr.s_addr,
		.daddr = remote->sin_addr.s_addr,
	};
	struct rtable *route = ip_route_output_key(&init_net, &flow);

	if (IS_ERR(route))
		return false;
	ip_rt_put(route);
	return true;
}

static bool rxe_has_ipv6_route(int interface, const struct sockaddr_in6 *local,
			       const struct sockaddr_in6 *remote)
{
	struct flowi6 flow = {
		.flowi6_oif = interface,
		.flowi6_proto = IPPROTO_UDP,
		.saddr = local->sin6_addr,
		.daddr = remote->sin6_addr,
	};
	struct dst_entry *route = ip6_route_output(&init_net, NULL, &flow);
	bool found = !route->error;

	dst_release(route);
	return found;
}

/*
 * The rxe of Linux 6 looks for every packet's route in the initial namespace. If a
 * request from another finds none, ib_core's own QP fails, and nobody on the host
 * can connect until the device is added again. This looks as rxe would.
 */
bool daplt_rxe_can_route(const struct rdma_cm_id *id, const union daplt_sockaddr *remote)
{
	const union daplt_sockaddr *local = (const void *)&id->route.addr.src_addr;
	const struct rdma_dev_addr *link = &id->route.addr.dev_addr;

	if (DAPLT_RXE_NAMESPACES || id->device->ops.driver_id != RDMA_DRIVER_RXE ||
	    net_eq(link->net, &init_net))
		return true;
	if (remote->any.sa_family == AF_INET)
		return rxe_has_ipv4_route(link->bound_dev_if, &local->in, &remote->in);
	return IS_ENABLED(CONFIG_IPV6) &&
	       rxe_has_ipv6_route(link->bound_dev_if, &local->in6, &remote->in6);
}
