// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Connection requests. One is made when its event is taken, and dies when it is answered. */
#include "provider.h"

/**
 * struct cr - a connection request
 * @base: the object; the module knows it by @answer.request, not by a handle
 * @qualifier: its service point's
 * @ep: its reserved or tentative endpoint, or NULL
 * @provides_ep: the endpoint is the provider's to create, and to free if it is not used
 * @datagram: the initiator is a datagram endpoint
 * @asked: @answer, @remote and @ep are filled in. A bare accept does without them.
 * @local: storage for the event
 * @remote: storage for dat_cr_query()
 * @answer: from the module; the consumer may write to its private data
 */
struct cr {
	struct object base;
	DAT_CONN_QUAL qualifier;
	DAT_EP_HANDLE ep;
	bool provides_ep;
	bool datagram;
	bool asked;
	union socket_address local;
	union socket_address remote;
	struct daplt_request_query answer;
};

static struct kind cr_kind = {
	.size = sizeof(struct cr),
	.dat_type = DAT_HANDLE_TYPE_CR,
	.invalid = DAT_INVALID_HANDLE_CR,
};

/* Returns the service point, which may have been freed since, or NULL if it is long gone. */
static struct sp *inherit(struct cr *cr, const struct daplt_event *from)
{
	struct sp *sp = to_pointer(from->context);

	guard(&sp->base.lock);
	if (!object_named(&cr->base, from->context, from->handle))
		return NULL;
	cr->qualifier = sp->qualifier;
	cr->ep = sp->ep;
	cr->provides_ep = sp->flags == DAT_PSP_PROVIDER_FLAG;
	return sp;
}

DAT_RETURN request_event(struct evd *evd, const struct daplt_event *from, DAT_EVENT *to)
{
	DAT_CR_ARRIVAL_EVENT_DATA *data = &to->event_data.cr_arrival_event_data;
	struct cr *cr __held = object_new(&cr_kind, evd->base.ia);

	if (!cr)
		return from_errno(ENOMEM);
	cr->base.implicit = true;
	cr->answer.size = sizeof(cr->answer);
	cr->answer.request = from->cookie;
	cr->datagram = from->flags & DAPLT_EVENT_DATAGRAM;
	cr->qualifier = from->data;
	cr->local = evd->base.ia->address;
	cr->local.v4.sin_port = htons(from->data);

	evd->counters[DCNT_EVD_CONN_CALLBACK]++;
	data->sp_handle.psp_handle = inherit(cr, from);
	data->local_ia_address_ptr = &cr->local.any;
	data->conn_qual = cr->qualifier;
	data->truncate_flag = DAT_FALSE;
	to->event_number = DAT_CONNECTION_REQUEST_EVENT;
	if (cr->datagram)
		set_extension(to, DAT_IB_UD_CONNECTION_REQUEST_EVENT,
			      &(DAT_IB_EXTENSION_EVENT_DATA) { .type = DAT_IB_UD_CONNECT_REQUEST });
	return object_publish(&cr->base, &data->cr_handle);
}

/* Under the request's lock. A provided endpoint is made here, where a failure can be reported. */
static DAT_RETURN ask(struct cr *cr)
{
	DAT_RETURN result;

	if (cr->asked)
		return DAT_SUCCESS;
	result = from_errno(command(&cr->base, DAPLT_REQUEST_QUERY, &cr->answer));
	if (!result && cr->provides_ep && !cr->ep)
		result = ep_create_for_request(cr->base.ia, &cr->answer, &cr->ep);
	address_to_socket(&cr->remote, &cr->answer.out_remote);
	cr->asked = !result;
	return result;
}

DAT_RETURN cr_query(DAT_CR_HANDLE handle, DAT_CR_PARAM_MASK mask, DAT_CR_PARAM *param)
{
	struct cr *cr __held = object_get(handle, &cr_kind);
	DAT_RETURN result;

	if (!cr)
		return invalid_handle(&cr_kind);
	guard(&cr->base.lock);
	result = check_query(mask, DAT_CR_FIELD_ALL, param) ?: ask(cr);
	if (result)
		return result;
	*param = (DAT_CR_PARAM) {
		.remote_ia_address_ptr = &cr->remote.any,
		.remote_port_qual = address_port(&cr->answer.out_remote),
		.private_data_size = cr->answer.out_data_length,
		.private_data = cr->answer.out_data,
		.local_ep_handle = cr->ep,
	};
	return DAT_SUCCESS;
}

static DAT_RETURN accept_on(struct cr *cr, DAT_EP_HANDLE ep_handle, DAT_COUNT size,
			    const void *data)
{
	struct ep *ep __held = object_get_in(ep_handle, &ep_kind, cr->base.ia);
	struct daplt_request_accept request = {
		.size = sizeof(request),
		.ep = handle_of(ep),
		.request = cr->answer.request,
		.data = size ? to_u64(data) : 0,
		.data_length = size,
	};
	int error;

	if (!ep)
		return invalid_handle(&ep_kind);
	guard(&ep->base.lock);
	error = peer_command(ep, DAPLT_REQUEST_ACCEPT, &request, &request.peer_context,
			     &request.out_peer);
	if (error)
		return ep_result(ep, error);
	ep->qualifier = cr->qualifier;
	ep->base.implicit = false;
	object_kill(&cr->base);
	return DAT_SUCCESS;
}

DAT_RETURN cr_accept(DAT_CR_HANDLE handle, DAT_EP_HANDLE ep, DAT_COUNT size, const DAT_PVOID data)
{
	struct cr *cr __held = object_get(handle, &cr_kind);
	const struct daplt_ia_attr *limits;
	DAT_RETURN result;

	if (!cr)
		return invalid_handle(&cr_kind);
	limits = &cr->base.ia->attr;
	result = check_private_data(size, data, cr->datagram ? limits->max_datagram_data :
				    limits->max_accept_data, 3);
	guard(&cr->base.lock);
	if (!result && cr->provides_ep)
		result = ask(cr);
	return result ?: accept_on(cr, ep ?: cr->ep, size, data);
}

/* Ends a request without a connection. */
static DAT_RETURN dismiss(struct cr *cr, unsigned long number, void *argument)
{
	int error;

	guard(&cr->base.lock);
	error = command(&cr->base, number, argument);
	if (error)
		return from_errno(error);
	object_kill(&cr->base);
	if (cr->provides_ep && cr->ep)
		ep_free(cr->ep);
	return DAT_SUCCESS;
}

DAT_RETURN cr_reject(DAT_CR_HANDLE handle, DAT_COUNT size, const DAT_PVOID data)
{
	struct cr *cr __held = object_get(handle, &cr_kind);
	struct daplt_request_reject request = {
		.size = sizeof(request),
		.data_length = size,
		.data = size ? to_u64(data) : 0,
	};
	const struct daplt_ia_attr *limits;

	if (!cr)
		return invalid_handle(&cr_kind);
	limits = &cr->base.ia->attr;
	request.request = cr->answer.request;
	return check_private_data(size, data, cr->datagram ? limits->max_datagram_data :
				  limits->max_reject_data, 2) ?:
	       dismiss(cr, DAPLT_REQUEST_REJECT, &request);
}

DAT_RETURN cr_handoff(DAT_CR_HANDLE handle, DAT_CONN_QUAL qualifier)
{
	struct cr *cr __held = object_get(handle, &cr_kind);
	struct daplt_request_handoff request = {
		.size = sizeof(request),
		.port = qualifier_port(qualifier),
	};

	if (!cr)
		return invalid_handle(&cr_kind);
	request.request = cr->answer.request;
	return dismiss(cr, DAPLT_REQUEST_HANDOFF, &request);
}
