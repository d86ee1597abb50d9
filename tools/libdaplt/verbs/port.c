// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Whether the IA's port is up. A driver says so by asynchronous events; but siw
 * raises none for the carrier, so there rtnetlink's messages take their place.
 */
#include <net/if.h>
#include <linux/if.h>
#include <linux/rtnetlink.h>
#include <sys/socket.h>

#include "common/locate.h"
#include "verbs/port.h"
#include "verbs/siw.h"

/* The rest of a message is its attributes, which a short read discards. */
struct link_message {
	struct nlmsghdr header;
	struct ifinfomsg link;
};

/* Drivers and rtnetlink both repeat a state. */
static void port_set_active(struct context *context, bool active)
{
	uint8_t state = active ? IBV_PORT_ACTIVE : IBV_PORT_DOWN;
	bool was_active = __atomic_exchange_n(&context->port_state, state, __ATOMIC_RELAXED) ==
			  IBV_PORT_ACTIVE;

	if (active == was_active)
		return;
	/* rxe and siw fail even unused QPs when their interface goes down. */
	__atomic_add_fetch(&context->epoch, 1, __ATOMIC_RELAXED);
	context->ops->raise(context->owner, active ? ASYNC_PORT_UP : ASYNC_PORT_DOWN, NULL);
}

/* Under the device's async_lock. */
void port_take_event(struct device *device, const struct ibv_async_event *event)
{
	struct context *context;

	LIST_FOREACH(context, &device->contexts, link)
		if (event->element.port_num == context->port && device->link_fd < 0)
			port_set_active(context, event->event_type == IBV_EVENT_PORT_ACTIVE);
}

/* siw has one port. */
static void port_take_link(struct device *device, bool active)
{
	struct context *context;

	guard(&device->async_lock);
	device->link_state = active ? IBV_PORT_ACTIVE : IBV_PORT_DOWN;
	LIST_FOREACH(context, &device->contexts, link)
		port_set_active(context, active);
}

/* The answer is queued before this returns. */
static int port_ask_link(const struct device *device)
{
	struct link_message request = {
		.header = { sizeof(request), RTM_GETLINK, NLM_F_REQUEST },
		.link.ifi_index = device->link_index,
	};

	return send(device->link_fd, &request, sizeof(request), 0) < 0 ? errno : 0;
}

void port_take_link_events(struct device *device)
{
	struct link_message message;
	bool overrun = false;

	for (;;) {
		if (recv(device->link_fd, &message, sizeof(message), 0) >= 0) {
			if (message.header.nlmsg_type == RTM_NEWLINK &&
			    message.link.ifi_index == device->link_index)
				port_take_link(device, message.link.ifi_flags & IFF_LOWER_UP);
		} else if (errno == ENOBUFS) {
			overrun = true;
		} else if (overrun && !port_ask_link(device)) {
			overrun = false;
		} else {
			return;
		}
	}
}

/* For a new device. On siw this opens its link_fd. Returns 0 or an errno. */
int port_watch_link(struct device *device, unsigned int port)
{
	struct sockaddr_nl groups = { .nl_family = AF_NETLINK, .nl_groups = RTMGRP_LINK };
	char interface[IF_NAMESIZE];
	int error;

	if (device->attr.vendor_id != SIW_VENDOR)
		return 0;
	/* Linux 6.1 cannot name an interface whose MAC address has changed. */
	if (!port_interface(device->ibv->device->name, port, interface))
		return errno == EMFILE ? EMFILE : 0;
	device->link_index = if_nametoindex(interface);
	device->link_fd = socket(AF_NETLINK, SOCK_RAW | SOCK_NONBLOCK | SOCK_CLOEXEC,
				 NETLINK_ROUTE);
	if (device->link_fd < 0 ||
	    bind(device->link_fd, (struct sockaddr *)&groups, sizeof(groups)))
		return errno;
	error = port_ask_link(device);
	if (!error)
		port_take_link_events(device);
	return error;
}
