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

void port_take_event(struct context *context, const struct ibv_async_event *event)
{
	if (event->element.port_num == context->port && context->link_fd < 0)
		port_set_active(context, event->event_type == IBV_EVENT_PORT_ACTIVE);
}

/* The answer is queued before this returns. */
static int port_ask_link(const struct context *context)
{
	struct link_message request = {
		.header = { sizeof(request), RTM_GETLINK, NLM_F_REQUEST },
		.link.ifi_index = context->link_index,
	};

	return send(context->link_fd, &request, sizeof(request), 0) < 0 ? errno : 0;
}

void port_take_link_events(struct context *context)
{
	struct link_message message;
	bool overrun = false;

	for (;;) {
		if (recv(context->link_fd, &message, sizeof(message), 0) >= 0) {
			if (message.header.nlmsg_type == RTM_NEWLINK &&
			    message.link.ifi_index == context->link_index)
				port_set_active(context, message.link.ifi_flags & IFF_LOWER_UP);
		} else if (errno == ENOBUFS) {
			overrun = true;
		} else if (overrun && !port_ask_link(context)) {
			overrun = false;
		} else {
			return;
		}
	}
}

/* Under the fork lock. On siw this opens the context's link_fd. Returns 0 or an errno. */
int port_watch_link(struct context *context)
{
	struct sockaddr_nl groups = { .nl_family = AF_NETLINK, .nl_groups = RTMGRP_LINK };
	char interface[IF_NAMESIZE];
	int error;

	if (context->driver != DRIVER_SIW)
		return 0;
	/* Linux 6.1 cannot name an interface whose MAC address has changed. */
	if (!port_interface(context->ibv->device->name, context->port, interface))
		return errno == EMFILE ? EMFILE : 0;
	context->link_index = if_nametoindex(interface);
	context->link_fd = socket(AF_NETLINK, SOCK_RAW | SOCK_NONBLOCK | SOCK_CLOEXEC,
				  NETLINK_ROUTE);
	if (context->link_fd < 0 ||
	    bind(context->link_fd, (struct sockaddr *)&groups, sizeof(groups)))
		return errno;
	error = port_ask_link(context);
	if (!error)
		port_take_link_events(context);
	return error;
}
