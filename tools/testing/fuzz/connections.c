// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Connects, answers to requests, and the reports that the module asks for or does not. */
#include "fuzz.h"

static bool report(struct adapter *ia, uint32_t ep, uint32_t qp_num, enum daplt_report what)
{
	return call(ia, DAPLT_EP_REPORT,
		    &ARGS(ep_report, .ep = ep, .qp_num = qp_num, .report = what));
}

void report_falsely(struct adapter *ia)
{
	const struct endpoint *ep = &ANY(ia->endpoints);

	COUNT(tally->lies);
	report(ia, ep->handle, ep->qp_num, 1 + random_below(DAPLT_REPORT_BROKEN));
}

static void report_ready(struct adapter *ia, struct endpoint *ep, const struct daplt_path *path,
			 uint8_t reads_in, uint8_t reads_out)
{
	bool ready;

	if (ia->silent || one_in(12))
		return;
	ready = one_in(20) || (ep->qp && !raw_make_ready(ep->qp, path, reads_in, reads_out));
	report(ia, ep->handle, ep->qp_num, ready ? DAPLT_REPORT_READY : DAPLT_REPORT_NOT_READY);
}

/* Mostly an idle one, so that connections live long enough to meet other things. */
static unsigned int choose_slot(const struct adapter *ia)
{
	unsigned int slot = random_below(POOL);

	for (int tries = one_in(10) ? 0 : POOL; tries && ia->endpoints[slot].started; tries--)
		slot = (slot + 1) % POOL;
	return slot;
}

/* Returns a locked endpoint with a new QP, or NULL. Whatever had its slot is ended. */
static struct endpoint *renew_endpoint(struct adapter *ia, bool datagram, uint64_t request)
{
	unsigned int slot = choose_slot(ia);
	struct daplt_ep_create args = ARGS(ep_create, .context = slot, .request = request,
					   .evd = PICK(ia, EVD), .usage = one_in(8) ? 0 : slot + 1,
					   .flags = datagram ? DAPLT_EP_DATAGRAM : 0);
	struct daplt_ep_reset reset = ARGS(ep_reset);
	struct endpoint *ep = &ia->endpoints[slot];

	if (pthread_mutex_trylock(&ep->lock))
		return NULL;
	reset.ep = ep->handle;
	if (request || datagram != ep->datagram || !call(ia, DAPLT_EP_RESET, &reset)) {
		free_object(ia, ep->handle, DAPLT_TYPE_EP);
		if (call(ia, DAPLT_EP_CREATE, &args))
			ep->handle = args.out_handle;
		ia->handles[DAPLT_TYPE_EP][slot] = ep->handle;
		ep->datagram = datagram;
	}
	drop_qp(ia, ep);
	make_qp(ia, ep);
	ia->usage[slot].requests = (struct daplt_queue_usage){ MAYBE(3, 1) };
	return ep;
}

static struct daplt_conn_param some_param(struct adapter *ia, const struct endpoint *ep)
{
	struct daplt_conn_param param = {
		.verbs_fd = ia->verbs->cmd_fd,
		.qp_num = ep->qp_num,
		.flags = MAYBE(8, DAPLT_QP_SRQ),
		.reads_in = random_below(4),
		.reads_out = random_below(4),
		.data = (uintptr_t)ia->buffer,
		.data_length = random_below(one_in(8) ? 256 : 57),
	};

	if (!one_in(10))
		return param;
	/* A QP that is another's, in use or destroyed, or a descriptor that is not its own. */
	COUNT(tally->lies);
	if (!one_in(3))
		param.qp_num = ANY((one_in(2) ? ia : ia->other)->endpoints).qp_num;
	if (one_in(2))
		param.verbs_fd = one_in(2) ? ia->other->verbs->cmd_fd : (int)random_below(32);
	return param;
}

void start_connect(struct adapter *ia)
{
	uint16_t port = one_in(4) ? ANY(tally->ports) : (one_in(4) ? ia : ia->other)->port;
	struct endpoint *ep = port ? renew_endpoint(ia, !ia->iwarp && one_in(6), 0) : NULL;
	struct daplt_ep_connect args;

	if (!ep)
		return;
	args = ARGS(ep_connect, .ep = ep->handle, .address = raw_address(port),
		    .timeout_us = one_in(5) ? 1 + random_below(50000) : DAPLT_FOREVER,
		    .param = some_param(ia, ep));
	ep->started = call(ia, DAPLT_EP_CONNECT, &args) && !ep->datagram;
	if (args.param.out_peer)
		keep(ia, DAPLT_TYPE_PEER, args.param.out_peer);
	pthread_mutex_unlock(&ep->lock);
}

void change_ep(struct adapter *ia)
{
	uint32_t ep = ANY(ia->endpoints).handle;

	if (one_in(4))
		call(ia, DAPLT_EP_MODIFY, &ARGS(ep_modify, .ep = ep, .evd = PICK(ia, EVD)));
	else if (one_in(4))
		call(ia, DAPLT_EP_RESET, &ARGS(ep_reset, .ep = ep));
	else
		call(ia, DAPLT_EP_DISCONNECT,
		     &ARGS(ep_disconnect, .ep = ep,
			   .flags = one_in(3) ? 0 : DAPLT_DISCONNECT_GRACEFUL));
}

static void accept_request(struct adapter *ia, uint64_t request, bool datagram)
{
	struct endpoint *ep = renew_endpoint(ia, datagram, MAYBE(4, request));
	struct daplt_request_accept args;

	if (!ep)
		return;
	args = ARGS(request_accept, .request = request, .ep = ep->handle,
		    .param = some_param(ia, ep));
	if (call(ia, DAPLT_REQUEST_ACCEPT, &args)) {
		ep->started = !datagram;
		if (args.out_make_ready)
			report_ready(ia, ep, &args.out_path, args.out_reads_in, args.out_reads_out);
		if (args.param.out_peer)
			keep(ia, DAPLT_TYPE_PEER, args.param.out_peer);
	}
	pthread_mutex_unlock(&ep->lock);
}

static void answer_request(struct adapter *ia, uint64_t request, bool datagram)
{
	if (one_in(6))
		call(ia, DAPLT_REQUEST_REJECT,
		     &ARGS(request_reject, .request = request, .data = (uintptr_t)ia->buffer,
			   .data_length = random_below(160)));
	else if (one_in(5))
		call(ia, DAPLT_REQUEST_HANDOFF,
		     &ARGS(request_handoff, .request = request,
			   .port = one_in(2) ? ANY(tally->ports) : ia->other->port));
	else
		accept_request(ia, request, datagram);
}

void answer_late(struct adapter *ia)
{
	answer_request(ia, ANY(ia->requests), !ia->iwarp && one_in(6));
}

static void answer_ep_event(struct adapter *ia, struct endpoint *ep,
			    const struct daplt_ring_entry *entry)
{
	const struct daplt_event *event = &entry->event;

	if (event->type == DAPLT_EVENT_MAKE_READY) {
		report_ready(ia, ep, &entry->detail.path, entry->detail.reads_in,
			     entry->detail.reads_out);
	} else if (event->type == DAPLT_EVENT_CONNECTION) {
		ep->connected = event->status == DAPLT_ESTABLISHED;
		ep->started = ep->connected;
		if (!ep->connected)
			return;
		COUNT(tally->established);
		if (!(event->flags & DAPLT_EVENT_PASSIVE) && !ia->silent)
			send_first_frame(ia, ep);
		if (one_in(2))
			send_message(ia, ep);
	} else if (ia->silent || one_in(2)) {
		return;
	} else if (event->type == DAPLT_EVENT_DRAIN) {
		report(ia, ep->handle, ep->qp_num, DAPLT_REPORT_DRAINED);
	} else if (event->type == DAPLT_EVENT_KEEPALIVE && one_in(2)) {
		send_message(ia, ep);
	} else {
		report(ia, ep->handle, ep->qp_num,
		       one_in(4) ? DAPLT_REPORT_FAILED : DAPLT_REPORT_SILENT);
	}
}

void answer_event(struct adapter *ia, const struct daplt_ring_entry *entry)
{
	const struct daplt_event *event = &entry->event;
	struct endpoint *ep = &ia->endpoints[event->context % POOL];

	if (event->type == DAPLT_EVENT_REQUEST) {
		ANY(ia->requests) = event->cookie;
		if (!one_in(8))
			answer_request(ia, event->cookie, event->flags & DAPLT_EVENT_DATAGRAM);
	} else if (event->handle == ep->handle && !pthread_mutex_trylock(&ep->lock)) {
		answer_ep_event(ia, ep, entry);
		pthread_mutex_unlock(&ep->lock);
	}
}
