// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The peers of datagram endpoints. To the consumer a peer is two things, which
 * it may free in either order: an address handle, and the "CM object" that keeps
 * the private data. The endpoint's lock guards its peers.
 */
#include "provider.h"

#define SETTLE_PAUSE_US	100
#define SETTLE_PAUSES	10000

struct peer {
	struct object base;
	struct ep *ep;
	bool has_address;
	bool has_data;

	LIST_ENTRY(peer) link;
	struct daplt_peer_query answer;
};

static struct kind peer_kind = {
	.size = sizeof(struct peer),
	.type = DAPLT_TYPE_PEER,
	.dat_type = DAT_HANDLE_TYPE_EXTENSION_BASE,
};

/*
 * Gives the module a connect or an accept, which on a datagram endpoint also
 * makes a peer. The caller holds the endpoint's lock, so the peer's event waits.
 */
int peer_command(struct ep *ep, unsigned long number, void *argument, __u64 *context,
		 const __u32 *out_peer)
{
	struct peer *peer __held = NULL;
	DAT_HANDLE handle;
	int error;

	if (!ep_is_datagram(ep))
		return command(&ep->base, number, argument);
	peer = object_new(&peer_kind, ep->base.ia);
	*context = to_u64(peer);
	error = peer ? command(&ep->base, number, argument) : ENOMEM;
	if (error)
		return error;
	peer->base.handle = *out_peer;
	peer->base.implicit = true;
	peer->ep = ep;
	peer->has_address = true;
	peer->has_data = true;
	object_publish(&peer->base, &handle);
	LIST_INSERT_HEAD(&ep->peers, peer, link);
	object_take(&peer);
	return 0;
}

static void peer_drop(struct peer *peer, bool address, bool data)
{
	struct daplt_free request = {
		.size = sizeof(request),
		.handle = peer->base.handle,
		.type = DAPLT_TYPE_PEER,
	};

	if (address && peer->has_address) {
		command(&peer->base, DAPLT_FREE, &request);
		peer->has_address = false;
	}
	if (data)
		peer->has_data = false;
	if (peer->has_address || peer->has_data)
		return;
	LIST_REMOVE(peer, link);
	object_kill(&peer->base);
	object_put(peer);
}

void peers_free(struct ep *ep)
{
	while (!LIST_EMPTY(&ep->peers))
		peer_drop(LIST_FIRST(&ep->peers), true, true);
}

/* Under the endpoint's lock, its list keeps a live peer from being released. */
static struct peer *find_peer(const struct ep *ep, void *pointer)
{
	struct peer *peer = pointer;

	return is_kind(pointer, &peer_kind) && object_live(pointer) && peer->ep == ep ? peer : NULL;
}

static void describe_peer(struct peer *peer, bool resolved, DAT_CONNECTION_EVENT_DATA *connection,
			  DAT_IB_EXTENSION_EVENT_DATA *extension)
{
	struct daplt_peer_query *answer = &peer->answer;
	union socket_address address;

	answer->size = sizeof(*answer);
	answer->peer = peer->base.handle;
	if (command(&peer->base, DAPLT_PEER_QUERY, answer))
		return;
	address_to_socket(&address, &answer->out_remote);
	memcpy(&extension->remote_ah.ia_addr, &address, sizeof(address));
	connection->private_data_size = answer->out_data_length;
	connection->private_data = answer->out_data_length ? answer->out_data : NULL;
	if (resolved) {
		extension->remote_ah.ah = (struct ibv_ah *)peer;
		extension->remote_ah.qpn = answer->out_qp;
	}
	if (resolved || answer->out_data_length)
		extension->context.as_ptr = peer;
	if (!resolved)
		peer_drop(peer, true, !answer->out_data_length);
}

void peer_event(struct evd *evd, const struct daplt_event *from, DAT_EVENT *to)
{
	DAT_CONNECTION_EVENT_DATA *connection = &to->event_data.connect_event_data;
	DAT_IB_EXTENSION_EVENT_DATA extension = { .status = DAT_IB_OP_ERR };
	struct ep *ep __held = NULL;
	int number;

	evd->counters[DCNT_EVD_CONN_CALLBACK]++;
	if (from->status == DAPLT_ESTABLISHED) {
		number = DAT_IB_UD_CONNECTION_EVENT_ESTABLISHED;
		extension.status = DAT_OP_SUCCESS;
		extension.type = from->flags & DAPLT_EVENT_PASSIVE ? DAT_IB_UD_PASSIVE_REMOTE_AH :
								     DAT_IB_UD_REMOTE_AH;
	} else if (from->status == DAPLT_PEER_REJECTED) {
		number = DAT_IB_UD_CONNECTION_REJECT_EVENT;
		extension.type = DAT_IB_UD_CONNECT_REJECT;
	} else {
		number = DAT_IB_UD_CONNECTION_ERROR_EVENT;
		extension.type = DAT_IB_UD_CONNECT_ERROR;
	}

	*connection = (DAT_CONNECTION_EVENT_DATA) {
		.ep_handle = object_named(&evd->base, from->context, from->handle),
	};
	ep = object_get(connection->ep_handle, &ep_kind);
	if (ep) {
		struct peer *peer;

		guard(&ep->base.lock);
		peer = find_peer(ep, to_pointer(from->cookie));
		if (peer)
			describe_peer(peer, from->status == DAPLT_ESTABLISHED, connection,
				      &extension);
	}
	set_extension(to, number, &extension);
}

/* For a send, so it takes no lock: the module refuses a peer that has just been freed. */
uint32_t peer_handle(const struct ep *ep, const DAT_IB_ADDR_HANDLE *address)
{
	const struct peer *peer = address ? (struct peer *)address->ah : NULL;

	if (!is_kind((DAT_HANDLE)peer, &peer_kind) || !object_live(&peer->base))
		return 0;
	return peer->base.ia == ep->base.ia && peer->has_address ? peer->base.handle : 0;
}

static DAT_RETURN peer_free(DAT_EP_HANDLE handle, void *pointer, bool address)
{
	struct ep *ep __held = object_get(handle, &ep_kind);
	struct peer *peer;

	if (!ep)
		return invalid_handle(&ep_kind);
	guard(&ep->base.lock);
	peer = find_peer(ep, pointer);
	if (!peer || !(address ? peer->has_address : peer->has_data))
		return bad_argument(2);
	peer_drop(peer, address, !address);
	return DAT_SUCCESS;
}

DAT_RETURN peer_free_address(DAT_EP_HANDLE handle, const DAT_IB_ADDR_HANDLE *address)
{
	return peer_free(handle, address ? address->ah : NULL, true);
}

DAT_RETURN peer_free_data(DAT_EP_HANDLE handle, DAT_CONTEXT context)
{
	return peer_free(handle, context.as_ptr, false);
}

static uint64_t datagrams_posted(const struct ep *ep)
{
	return __atomic_load_n(&ep->counters[DCNT_EP_POST_SEND_UD], __ATOMIC_RELAXED);
}

/* Sends finish in order, so the earlier ones are done when only later ones are left. */
static void await_sends(const struct ep *ep)
{
	uint64_t before = datagrams_posted(ep);
	struct daplt_ep_query answer;

	for (int i = 0; i < SETTLE_PAUSES; i++) {
		if (ep_ask(ep, &answer, NULL) ||
		    answer.out_requests <= datagrams_posted(ep) - before)
			return;
		usleep(SETTLE_PAUSE_US);
	}
}

/*
 * Lets the datagrams that have been posted leave, which depends on no peer. An
 * adapter reads one at once, so programs such as dtestx free its memory without
 * waiting for a completion; but rxe reads it later, from a worker.
 */
void datagrams_settle(struct ia *ia)
{
	struct object *object = NULL;

	if (!__atomic_load_n(&ia->sent_datagrams, __ATOMIC_RELAXED))
		return;
	while ((object = object_next(ia, object)))
		if (object->kind == &ep_kind && ep_is_datagram((struct ep *)object))
			await_sends((struct ep *)object);
}
