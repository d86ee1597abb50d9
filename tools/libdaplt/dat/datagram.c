// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The peers of datagram endpoints. To the consumer a peer is two things, which
 * it may free in either order: an address handle, and the "CM object" that keeps
 * the private data. The endpoint's lock guards its peers; a peer's own, which
 * comes last, lets another endpoint's send take its address handle.
 */
#include "dat/datagram.h"
#include "dat/event.h"
#include "dat/ring.h"
#include "verbs/rxe.h"

struct peer {
	struct object base;
	struct ep *ep;
	struct ah *ah;
	bool has_address;
	bool has_data;

	LIST_ENTRY(peer) link;
	struct daplt_detail detail;
};

/* Each is freed with its endpoint, at an earlier stage. */
static struct kind peer_kind = {
	.size = sizeof(struct peer),
	.dat_type = DAT_HANDLE_TYPE_EXTENSION_BASE,
	.stage = STAGE_ZONES,
};

/* Gives the module a connect or an accept, which makes a peer. */
int peer_command(struct ep *ep, unsigned long number, void *argument,
		 struct daplt_conn_param *param)
{
	struct peer *peer __held = object_new(&peer_kind, ep->base.ia);
	DAT_HANDLE handle;
	int error;

	if (!peer)
		return ENOMEM;
	/* Its event may come at once, and then waits for this endpoint's lock. */
	peer->ep = ep;
	param->peer_context = to_u64(peer);
	error = command(&ep->base, number, argument);
	if (error)
		return error;
	peer->base.handle = param->out_peer;
	peer->base.implicit = true;
	peer->has_address = true;
	peer->has_data = true;
	object_publish(&peer->base, &handle);
	LIST_INSERT_HEAD(&ep->peers, peer, link);
	object_take(&peer);
	return 0;
}

static void peer_drop(struct peer *peer, bool address, bool data)
{
	mutex_lock(&peer->base.lock);
	if (address && peer->has_address) {
		command_free(&peer->base, DAPLT_TYPE_PEER);
		ah_put(object_take(&peer->ah));
		peer->has_address = false;
	}
	peer->has_data &= !data;
	if (!peer->has_address && !peer->has_data)
		object_kill(&peer->base);
	mutex_unlock(&peer->base.lock);
	if (object_live(&peer->base))
		return;
	LIST_REMOVE(peer, link);
	object_put(peer);
}

void peers_stop(struct ep *ep)
{
	struct peer *peer;

	LIST_FOREACH(peer, &ep->peers, link)
		if (peer->ah)
			ah_stop(peer->ah);
}

void peers_free(struct ep *ep)
{
	while (!LIST_EMPTY(&ep->peers))
		peer_drop(LIST_FIRST(&ep->peers), true, true);
}

/* Under the endpoint's lock, its list keeps a live peer from being released. */
static struct peer *peer_find(const struct ep *ep, void *pointer)
{
	struct peer *peer = pointer;

	return is_kind(pointer, &peer_kind) && object_live(pointer) && peer->ep == ep ? peer : NULL;
}

static enum daplt_outcome peer_resolve(struct peer *peer, enum daplt_outcome outcome)
{
	struct qp *qp = peer->ep->qp;

	guard(&peer->base.lock);
	if (outcome != DAPLT_ESTABLISHED || peer->ah)
		return outcome;
	return !qp || !qp->ibv || from_errno(ah_create(qp->pd, &peer->detail.path, &peer->ah)) ?
	       DAPLT_BROKEN : outcome;
}

/* Under the ring's lock. The event has a reference to the peer. */
int peer_take_event(struct evd *evd, const struct daplt_ring_entry *entry)
{
	struct peer *peer = to_pointer(entry->event.context);
	struct ep *ep __locked = object_lock(READ_ONCE(peer->ep), &ep_kind);
	struct event event = { .type = EVENT_PEER, .cookie = to_u64(peer) };
	int error;

	if (!ep || ep->base.ia != evd->base.ia || !peer_find(ep, peer) ||
	    peer->base.handle != entry->event.handle)
		return 0;
	memcpy(&peer->detail, &entry->detail, offsetof(struct daplt_detail, data) +
	       MIN(entry->detail.data_length, DAPLT_PRIVATE_DATA_SIZE));
	event.status = peer_resolve(peer, entry->event.status);
	event.flags = entry->event.flags;
	event.object = &ep->base;
	event.serial = ep->base.serial;

	mutex_lock(&evd->base.lock);
	error = evd_add_event(evd, &event);
	if (!error && !evd->queue.discards)
		object_ref(&peer->base);
	mutex_unlock(&evd->base.lock);
	if (!error && event.status != DAPLT_ESTABLISHED)
		peer_drop(peer, true, !peer->detail.data_length);
	return error;
}

/* Under the EVD's lock. What it reads of the peer no longer changes. */
void peer_translate(const struct event *from, DAT_EVENT *to)
{
	struct peer *peer __held = to_pointer(from->cookie);
	DAT_IB_EXTENSION_EVENT_DATA extension = { .status = DAT_IB_OP_ERR };
	struct daplt_detail *detail = &peer->detail;
	int number = DAT_IB_UD_CONNECTION_ERROR_EVENT;
	union socket_address address;

	extension.type = DAT_IB_UD_CONNECT_ERROR;
	if (from->status == DAPLT_ESTABLISHED) {
		number = DAT_IB_UD_CONNECTION_EVENT_ESTABLISHED;
		extension.status = DAT_OP_SUCCESS;
		extension.type = from->flags & DAPLT_EVENT_PASSIVE ? DAT_IB_UD_PASSIVE_REMOTE_AH :
								     DAT_IB_UD_REMOTE_AH;
		extension.remote_ah.ah = (struct ibv_ah *)peer;
		extension.remote_ah.qpn = detail->path.dest_qp_num;
	} else if (from->status == DAPLT_PEER_REJECTED) {
		number = DAT_IB_UD_CONNECTION_REJECT_EVENT;
		extension.type = DAT_IB_UD_CONNECT_REJECT;
	}
	if (from->status == DAPLT_ESTABLISHED || detail->data_length)
		extension.context.as_ptr = peer;
	address_to_socket(&address, &detail->remote);
	memcpy(&extension.remote_ah.ia_addr, &address, sizeof(address));

	to->event_data.connect_event_data = (DAT_CONNECTION_EVENT_DATA) {
		.ep_handle = event_object(from),
		.private_data_size = detail->data_length,
		.private_data = detail->data_length ? detail->data : NULL,
	};
	set_extension(to, number, &extension);
}

/* A reference to the address handle of a peer of @ia; or NULL. */
struct ah *peer_get_ah(const struct ia *ia, const DAT_IB_ADDR_HANDLE *address)
{
	struct peer *peer __locked = address ? object_lock(address->ah, &peer_kind) : NULL;

	if (!peer || peer->base.ia != ia || !peer->ah)
		return NULL;
	refs_get(&peer->ah->refs);
	return peer->ah;
}

static DAT_RETURN peer_free(DAT_EP_HANDLE handle, void *pointer, bool address)
{
	struct ep *ep __locked = object_lock(handle, &ep_kind);
	struct peer *peer;

	if (!ep)
		return invalid_handle(&ep_kind);
	peer = peer_find(ep, pointer);
	if (!peer || !(address ? peer->has_address : peer->has_data))
		return refuse((struct argument){ address ? "ib_ud_ah_free" : "ib_ud_cm_free", 2 },
			      "the endpoint has no such peer, or it has been freed");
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

/* Before an LMR is freed, which datagrams that have been posted may still need. */
void datagrams_await(struct ia *ia)
{
	struct object *object = NULL;

	if (!__atomic_exchange_n(&ia->sent_datagrams, false, __ATOMIC_RELAXED))
		return;
	while ((object = object_next(ia, object))) {
		struct ep *ep __locked = object_lock(object, &ep_kind);

		if (ep && ep->qp)
			rxe_await_datagrams(ep->qp);
	}
}
