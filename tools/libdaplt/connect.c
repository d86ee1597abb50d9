// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The active side of a connection, its end, and the events of both sides. */
#include "provider.h"

#define KNOWN_CONNECT_FLAGS \
	(DAT_CONNECT_MULTIPATH_REQUESTED_FLAG | DAT_CONNECT_MULTIPATH_REQUIRED_FLAG)

/* @position is that of the size among the call's arguments; the data follows it. */
DAT_RETURN check_private_data(DAT_COUNT size, const void *data, uint32_t limit, int position)
{
	if (!in_range(size, 0, limit))
		return bad_argument(position);
	return size && !data ? bad_argument(position + 1) : DAT_SUCCESS;
}

/* @position is that of the time-out among the call's arguments; the private data follows it. */
static DAT_RETURN start(struct ep *ep, const struct daplt_address *address,
			DAT_CONN_QUAL qualifier, DAT_TIMEOUT timeout, DAT_COUNT size,
			const void *data, int position)
{
	const struct daplt_ia_attr *limits = &ep->base.ia->attr;
	struct daplt_ep_connect request = {
		.size = sizeof(request),
		.ep = ep->base.handle,
		.address = *address,
		.timeout_us = timeout_us(timeout),
		.data = size ? to_u64(data) : 0,
		.data_length = size,
	};
	DAT_RETURN result;
	int error;

	if (!timeout)
		return bad_argument(position);
	guard(&ep->base.lock);
	result = check_private_data(size, data, ep_is_datagram(ep) ? limits->max_datagram_data :
				    limits->max_connect_data, position + 1);
	if (result)
		return result;
	address_set_port(&request.address, qualifier_port(qualifier));
	error = peer_command(ep, DAPLT_EP_CONNECT, &request, &request.peer_context,
			     &request.out_peer);
	if (error == EADDRINUSE)
		return failure(DAT_INSUFFICIENT_RESOURCES, DAT_RESOURCE_TEP);
	if (error)
		return ep_result(ep, error);
	ep->qualifier = qualifier;
	count(&ep->counters[DCNT_EP_CONNECT], 1);
	return DAT_SUCCESS;
}

static DAT_RETURN malformed_address(void)
{
	return failure(DAT_INVALID_ADDRESS, DAT_INVALID_ADDRESS_MALFORMED);
}

DAT_RETURN ep_connect(DAT_EP_HANDLE handle, DAT_IA_ADDRESS_PTR remote, DAT_CONN_QUAL qualifier,
		      DAT_TIMEOUT timeout, DAT_COUNT size, const DAT_PVOID data, DAT_QOS qos,
		      DAT_CONNECT_FLAGS flags)
{
	struct ep *ep __held = object_get(handle, &ep_kind);
	struct daplt_address address;

	if (!ep)
		return invalid_handle(&ep_kind);
	if (!address_from_socket(&address, remote))
		return malformed_address();
	if (!qualifier)
		return bad_argument(3);
	if (flags & ~KNOWN_CONNECT_FLAGS)
		return bad_argument(8);
	if (qos != DAT_QOS_BEST_EFFORT || (flags & DAT_CONNECT_MULTIPATH_REQUIRED_FLAG))
		return not_supported();
	return start(ep, &address, qualifier, timeout, size, data, 4);
}

DAT_RETURN ep_common_connect(DAT_EP_HANDLE handle, DAT_IA_ADDRESS_PTR remote, DAT_TIMEOUT timeout,
			     DAT_COUNT size, const DAT_PVOID data)
{
	struct ep *ep __held = object_get(handle, &ep_kind);
	struct daplt_address address;

	if (!ep)
		return invalid_handle(&ep_kind);
	if (!address_from_socket(&address, remote) || !address.port)
		return malformed_address();
	return start(ep, &address, address_port(&address), timeout, size, data, 3);
}

DAT_RETURN ep_dup_connect(DAT_EP_HANDLE handle, DAT_EP_HANDLE model_handle, DAT_TIMEOUT timeout,
			  DAT_COUNT size, const DAT_PVOID data, DAT_QOS qos)
{
	struct ep *ep __held = object_get(handle, &ep_kind);
	struct daplt_address address;
	DAT_EP_PARAM model;
	DAT_RETURN result;

	if (!ep)
		return invalid_handle(&ep_kind);
	result = ep_query(model_handle, DAT_EP_FIELD_ALL, &model);
	if (result)
		return result;
	if (qos != DAT_QOS_BEST_EFFORT)
		return not_supported();
	if (model.ep_state != DAT_EP_STATE_CONNECTED ||
	    !address_from_socket(&address, model.remote_ia_address_ptr))
		return failure(DAT_INVALID_STATE, DAT_INVALID_STATE_EP_UNCONNECTED);
	return start(ep, &address, model.remote_port_qual, timeout, size, data, 3);
}

DAT_RETURN ep_disconnect(DAT_EP_HANDLE handle, DAT_CLOSE_FLAGS flags)
{
	struct ep *ep __held = object_get(handle, &ep_kind);
	struct daplt_ep_disconnect request = {
		.size = sizeof(request),
		.ep = handle_of(ep),
		.flags = flags ? DAPLT_DISCONNECT_GRACEFUL : 0,
	};
	int error;

	if (!ep)
		return invalid_handle(&ep_kind);
	if (flags & ~DAT_CLOSE_GRACEFUL_FLAG)
		return bad_argument(2);
	error = command(&ep->base, DAPLT_EP_DISCONNECT, &request);
	if (!error)
		count(&ep->counters[DCNT_EP_DISCONNECT], 1);
	return ep_result(ep, error);
}

DAT_RETURN ep_reset(DAT_EP_HANDLE handle)
{
	struct ep *ep __held = object_get(handle, &ep_kind);
	struct daplt_ep_reset request = { .size = sizeof(request), .ep = handle_of(ep) };

	if (!ep)
		return invalid_handle(&ep_kind);
	return ep_result(ep, command(&ep->base, DAPLT_EP_RESET, &request));
}

void connection_event(struct evd *evd, const struct daplt_event *from, DAT_EVENT *to)
{
	DAT_CONNECTION_EVENT_DATA *data = &to->event_data.connect_event_data;
	struct daplt_ep_query answer;
	struct ep *ep __held = NULL;

	evd->counters[DCNT_EVD_CONN_CALLBACK]++;
	to->event_number = DAT_CONNECTION_EVENT_ESTABLISHED + from->status - DAPLT_ESTABLISHED;
	*data = (DAT_CONNECTION_EVENT_DATA) {
		.ep_handle = object_named(&evd->base, from->context, from->handle),
	};
	if (from->length)
		ep = object_get(data->ep_handle, &ep_kind);
	if (ep && !ep_ask(ep, &answer, ep->private_data) && answer.out_data_length) {
		data->private_data_size = answer.out_data_length;
		data->private_data = ep->private_data;
	}
}
