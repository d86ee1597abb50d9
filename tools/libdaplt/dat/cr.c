// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Connection requests. One is made from the module's event, and dies when it is answered. */
#include "dat/connect.h"
#include "dat/connection.h"
#include "dat/cr.h"
#include "dat/event.h"
#include "dat/ring.h"
#include "dat/sp.h"

/**
 * struct cr - a connection request; its lock comes after ia_guard(), and before an endpoint's
 * @base: the object; the module knows it by the cookie in @arrival, not by a handle
 * @qualifier: its service point's
 * @ep: its reserved or tentative endpoint, or NULL
 * @provides_ep: the endpoint is the provider's to create, and to free if it is not used
 * @local: storage for the event
 * @remote: storage for dat_cr_query()
 * @arrival: the module's event; the consumer may write to its private data
 */
struct cr {
	struct object base;
	DAT_CONN_QUAL qualifier;
	DAT_EP_HANDLE ep;
	bool provides_ep;
	union socket_address local;
	union socket_address remote;
	struct daplt_ring_entry arrival;
};

/* Its stage is after the EVDs', whose rings bring more. */
static struct kind cr_kind = {
	.size = sizeof(struct cr),
	.dat_type = DAT_HANDLE_TYPE_CR,
	.invalid = DAT_INVALID_HANDLE_CR,
	.stage = STAGE_ZONES,
};

static bool cr_is_datagram(const struct cr *cr)
{
	return cr->arrival.event.flags & DAPLT_EVENT_DATAGRAM;
}

/* The service point may have been freed since, and is not named if it is long gone. */
static void cr_inherit(struct cr *cr, struct event *event)
{
	struct sp *sp = to_pointer(cr->arrival.event.context);

	guard(&sp->base.lock);
	if (sp->base.ia != cr->base.ia || sp->base.handle != cr->arrival.event.handle)
		return;
	cr->qualifier = sp->qualifier;
	cr->ep = sp->ep;
	cr->provides_ep = sp->flags == DAT_PSP_PROVIDER_FLAG;
	event->object = &sp->base;
	event->serial = sp->base.serial;
}

/* Under the ring's lock. */
int cr_take_event(struct evd *evd, const struct daplt_ring_entry *entry)
{
	struct cr *cr __held = object_new(&cr_kind, evd->base.ia);
	struct event event = { .type = EVENT_REQUEST, .cookie = to_u64(cr) };
	DAT_CR_HANDLE handle;
	int error;

	if (!cr)
		return ENOMEM;
	cr->base.implicit = true;
	memcpy(&cr->arrival, entry, offsetof(struct daplt_ring_entry, detail.data) +
	       MIN(entry->detail.data_length, DAPLT_PRIVATE_DATA_SIZE));
	cr->qualifier = entry->event.value;
	cr->local = evd->base.ia->address;
	cr->local.v4.sin_port = htons(entry->event.value);
	address_to_socket(&cr->remote, &entry->detail.remote);
	cr_inherit(cr, &event);

	guard(&evd->base.lock);
	error = evd_add_event(evd, &event);
	if (!error)
		object_publish(&cr->base, &handle);
	return error;
}

void cr_translate(const struct event *from, DAT_EVENT *to)
{
	struct cr *cr = to_pointer(from->cookie);

	to->event_number = DAT_CONNECTION_REQUEST_EVENT;
	to->event_data.cr_arrival_event_data = (DAT_CR_ARRIVAL_EVENT_DATA) {
		.sp_handle.psp_handle = event_object(from),
		.local_ia_address_ptr = &cr->local.any,
		.conn_qual = cr->qualifier,
		.cr_handle = cr,
	};
	if (cr_is_datagram(cr))
		set_extension(to, DAT_IB_UD_CONNECTION_REQUEST_EVENT,
			      &(DAT_IB_EXTENSION_EVENT_DATA) { .type = DAT_IB_UD_CONNECT_REQUEST });
}

/* Under the request's lock. A provided endpoint is made here, where a failure can be reported. */
static DAT_RETURN cr_provide_ep(struct cr *cr)
{
	if (!object_live(&cr->base))
		return invalid_handle(&cr_kind);
	if (!cr->provides_ep || cr->ep)
		return DAT_SUCCESS;
	return ep_create_for_request(cr->base.ia, &cr->arrival, &cr->ep);
}

DAT_RETURN cr_query(DAT_CR_HANDLE handle, DAT_CR_PARAM_MASK mask, DAT_CR_PARAM *param)
{
	struct cr *cr __held = object_get(handle, &cr_kind);
	DAT_RETURN result;

	if (!cr)
		return invalid_handle(&cr_kind);
	ia_guard(cr->base.ia);
	guard(&cr->base.lock);
	result = param ? cr_provide_ep(cr) : refuse_null(ARGUMENT(3), "param");
	if (result)
		return result;
	*param = (DAT_CR_PARAM) {
		.remote_ia_address_ptr = &cr->remote.any,
		.remote_port_qual = address_port(&cr->arrival.detail.remote),
		.private_data_size = cr->arrival.detail.data_length,
		.private_data = cr->arrival.detail.data,
		.local_ep_handle = cr->ep,
	};
	return DAT_SUCCESS;
}

static DAT_RETURN cr_accept_on(struct cr *cr, DAT_EP_HANDLE ep_handle, DAT_COUNT size,
			       const void *data)
{
	struct ep *ep __held = object_get_in(ep_handle, &ep_kind, cr->base.ia);
	struct daplt_request_accept request = COMMAND(request_accept, .ep = handle_of(ep),
						      .request = cr->arrival.event.cookie,
						      .param.data = size ? to_u64(data) : 0,
						      .param.data_length = size);
	int error;

	if (!ep)
		return invalid_handle(&ep_kind);
	if (cr->ep && cr->ep != ep)
		return refuse((struct argument){ "cr_accept", 2 },
			      "ep_handle must be NULL or the endpoint that the request has");
	guard(&ep->base.lock);
	error = ep_start(ep, DAPLT_REQUEST_ACCEPT, &request, &request.param);
	if (error)
		return ep_result(ep, error);
	if (request.out_make_ready)
		ep_make_ready(ep, &request.out_path, request.out_reads_in, request.out_reads_out);
	ep->qualifier = cr->qualifier;
	ep->base.implicit = false;
	object_kill(&cr->base);
	return DAT_SUCCESS;
}

DAT_RETURN cr_accept(DAT_CR_HANDLE handle, DAT_EP_HANDLE ep, DAT_COUNT size, const DAT_PVOID data)
{
	struct cr *cr __held = object_get(handle, &cr_kind);
	const struct daplt_ia_attr *limits;

	if (!cr)
		return invalid_handle(&cr_kind);
	limits = &cr->base.ia->attr;
	ia_guard(cr->base.ia);
	guard(&cr->base.lock);
	return check_private_data(size, data, cr_is_datagram(cr) ? limits->max_datagram_data :
				  limits->max_accept_data, ARGUMENT(3)) ?:
	       cr_provide_ep(cr) ?: cr_accept_on(cr, ep ?: cr->ep, size, data);
}

/* Ends a request without a connection. */
static DAT_RETURN cr_answer(struct cr *cr, unsigned long number, void *argument)
{
	int error;

	ia_guard(cr->base.ia);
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
	const struct daplt_ia_attr *limits;

	if (!cr)
		return invalid_handle(&cr_kind);
	limits = &cr->base.ia->attr;
	return check_private_data(size, data, cr_is_datagram(cr) ? limits->max_datagram_data :
				  limits->max_reject_data, ARGUMENT(2)) ?:
	       cr_answer(cr, DAPLT_REQUEST_REJECT,
			 &COMMAND(request_reject, .request = cr->arrival.event.cookie,
				  .data = size ? to_u64(data) : 0, .data_length = size));
}

DAT_RETURN cr_handoff(DAT_CR_HANDLE handle, DAT_CONN_QUAL qualifier)
{
	struct cr *cr __held = object_get(handle, &cr_kind);

	if (!cr)
		return invalid_handle(&cr_kind);
	return cr_answer(cr, DAPLT_REQUEST_HANDOFF,
			 &COMMAND(request_handoff, .request = cr->arrival.event.cookie,
				  .port = qualifier_port(qualifier)));
}
