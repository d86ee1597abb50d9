// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The calls that post transfers. verbs/plain.c or post.c checks each, and submits it. */
#include "dat/datagram.h"
#include "dat/post.h"
#include "dat/post_error.h"
#include "verbs/plain.h"
#include "verbs/window.h"

#define SUPPRESS	DAT_COMPLETION_SUPPRESS_FLAG

/* Field by field, because an initialiser becomes a string instruction, which is slow to start. */
static inline void post_init(struct post *post, enum event_type type, DAT_COUNT count,
			     const DAT_LMR_TRIPLET *local, DAT_DTO_COOKIE cookie,
			     DAT_COMPLETION_FLAGS flags)
{
	post->type = type;
	post->invalidate = false;
	post->flags = flags;
	/* Like a negative count, this is more than any queue takes. */
	post->count = likely(local || !count) ? (uint32_t)count : UINT32_MAX;
	post->local = local;
	post->cookie = cookie.as_64;
	post->remote = (DAT_RMR_TRIPLET) {};
}

/* Unless the operation is atomic, the counter after @counter is the one for its bytes. */
static inline void post_count(struct ep *ep, const struct post *post, DAT_EP_COUNTERS counter)
{
	ep->counters[counter]++;
	if (counter != DCNT_EP_POST_CMP_SWAP && counter != DCNT_EP_POST_FETCH_ADD)
		ep->counters[counter + 1] += post->length;
}

static inline int post_locked(struct ep *ep, struct post *post, DAT_EP_COUNTERS counter)
{
	int error;

	if (unlikely(!ep->qp))
		return EBADFD;
	error = counter == DCNT_EP_POST_RECV ? qp_post_receive(ep->qp, post) :
					       qp_post_request(ep->qp, post);
	if (likely(!error))
		post_count(ep, post, counter);
	return error;
}

/*
 * The connection may have been established, with the event still in the module's ring.
 * Takes a locked endpoint, and returns it locked, or NULL if it has been freed.
 */
static __cold struct ep *post_catch_up(struct ep *locked)
{
	struct ep *ep __held = object_ref(&locked->base);

	mutex_unlock(&ep->base.lock);
	ep_catch_up(ep);
	return object_lock(ep, &ep_kind);
}

static inline DAT_RETURN post_on(DAT_EP_HANDLE handle, struct post *post, DAT_EP_COUNTERS counter)
{
	struct ep *ep __locked = object_lock(handle, &ep_kind);
	int error;

	if (likely(ep) && counter != DCNT_EP_POST_RECV &&
	    unlikely(ep->qp && ep->qp->sq.mode == QUEUE_REFUSE))
		ep = post_catch_up(ep);
	if (unlikely(!ep))
		return invalid_handle(&ep_kind);
	error = post_locked(ep, post, counter);
	return likely(!error) ? DAT_SUCCESS : ep_post_error(ep, post->type, error);
}

static const uint8_t post_counters[] = {
	[EVENT_SEND] = DCNT_EP_POST_SEND,
	[EVENT_WRITE] = DCNT_EP_POST_WRITE,
	[EVENT_READ] = DCNT_EP_POST_READ,
	[EVENT_RECV] = DCNT_EP_POST_RECV,
};

/* These share a register, so that post_any() can be jumped to with the consumer's arguments. */
struct post_kind {
	DAT_COMPLETION_FLAGS flags;
	uint8_t type;
	bool locked;
};

static noinline __flatten
DAT_RETURN post_any(struct ep *ep, DAT_COUNT segments, const DAT_LMR_TRIPLET *local,
		    DAT_DTO_COOKIE cookie, const DAT_RMR_TRIPLET *remote, struct post_kind kind)
{
	struct post post;

	if (kind.locked)
		mutex_unlock(&ep->base.lock);
	post_init(&post, kind.type, segments, local, cookie, kind.flags);
	if (remote)
		post.remote = *remote;
	return post_on(ep, &post, post_counters[kind.type]);
}

/* Each caller is flattened, which leaves only the steps that its kind of transfer needs. */
static inline DAT_RETURN post_plain(enum event_type type, struct ep *ep, DAT_COUNT segments,
				    const DAT_LMR_TRIPLET *local, DAT_DTO_COOKIE cookie,
				    const DAT_RMR_TRIPLET *remote, DAT_COMPLETION_FLAGS flags)
{
	struct post post;
	struct qp *qp;

	if (unlikely(!local) || unlikely(!mutex_trylock(&ep->base.lock)))
		return post_any(ep, segments, local, cookie, remote,
				(struct post_kind){ flags, type, false });
	post_init(&post, type, segments, local, cookie, flags);
	qp = object_is(&ep->base, DAT_HANDLE_TYPE_EP) ? ep->qp : NULL;
	if (unlikely(!qp) || unlikely(!qp_check_plain(qp, &post, remote)))
		return post_any(ep, segments, local, cookie, remote,
				(struct post_kind){ flags, type, true });
	post_count(ep, &post, post_counters[type]);
	qp_post_plain(qp, &post, remote);
	mutex_unlock(&ep->base.lock);
	return DAT_SUCCESS;
}

static noinline __flatten
DAT_RETURN post_vector(struct ep *ep, DAT_COUNT segments, const DAT_LMR_TRIPLET *local,
		       DAT_DTO_COOKIE cookie, const DAT_RMR_TRIPLET *remote, struct post_kind kind)
{
	if (segments < 1 || kind.type == EVENT_READ ||
	    kind.flags & ~(kind.type == EVENT_RECV ? 0 : SUPPRESS))
		return post_any(ep, segments, local, cookie, remote, kind);
	if (kind.type == EVENT_WRITE)
		return post_plain(EVENT_WRITE, ep, segments, local, cookie, remote, kind.flags);
	if (kind.type == EVENT_SEND)
		return post_plain(EVENT_SEND, ep, segments, local, cookie, NULL, kind.flags);
	return post_plain(EVENT_RECV, ep, segments, local, cookie, NULL, 0);
}

static noinline __flatten
DAT_RETURN post_flagged(struct ep *ep, DAT_COUNT segments, const DAT_LMR_TRIPLET *local,
			DAT_DTO_COOKIE cookie, const DAT_RMR_TRIPLET *remote, struct post_kind kind)
{
	if (kind.flags != SUPPRESS || kind.type == EVENT_RECV)
		return post_any(ep, 1, local, cookie, remote, kind);
	if (kind.type == EVENT_WRITE)
		return post_plain(EVENT_WRITE, ep, 1, local, cookie, remote, SUPPRESS);
	if (kind.type == EVENT_SEND)
		return post_plain(EVENT_SEND, ep, 1, local, cookie, NULL, SUPPRESS);
	return post_plain(EVENT_READ, ep, 1, local, cookie, remote, SUPPRESS);
}

/* With one segment there is no loop, and few registers to save. */
static inline DAT_RETURN post_transfer(enum event_type type, struct ep *ep, DAT_COUNT segments,
				       const DAT_LMR_TRIPLET *local, DAT_DTO_COOKIE cookie,
				       const DAT_RMR_TRIPLET *remote, DAT_COMPLETION_FLAGS flags)
{
	if (unlikely(segments != 1))
		return post_vector(ep, segments, local, cookie, remote,
				   (struct post_kind){ flags, type, false });
	if (unlikely(flags))
		return post_flagged(ep, 1, local, cookie, remote,
				    (struct post_kind){ flags, type, false });
	return post_plain(type, ep, 1, local, cookie, remote, 0);
}

__flatten
DAT_RETURN ep_post_send(DAT_EP_HANDLE ep, DAT_COUNT segments, DAT_LMR_TRIPLET *local,
			DAT_DTO_COOKIE cookie, DAT_COMPLETION_FLAGS flags)
{
	return post_transfer(EVENT_SEND, ep, segments, local, cookie, NULL, flags);
}

DAT_RETURN ep_post_send_with_invalidate(DAT_EP_HANDLE ep, DAT_COUNT segments,
					DAT_LMR_TRIPLET *local, DAT_DTO_COOKIE cookie,
					DAT_COMPLETION_FLAGS flags, DAT_BOOLEAN invalidate,
					DAT_RMR_CONTEXT key)
{
	struct post post;

	post_init(&post, EVENT_SEND, segments, local, cookie, flags);
	post.invalidate = invalidate;
	post.remote.rmr_context = key;
	return post_on(ep, &post, DCNT_EP_POST_SEND);
}

__flatten
DAT_RETURN ep_post_recv(DAT_EP_HANDLE ep, DAT_COUNT segments, DAT_LMR_TRIPLET *local,
			DAT_DTO_COOKIE cookie, DAT_COMPLETION_FLAGS flags)
{
	return post_transfer(EVENT_RECV, ep, segments, local, cookie, NULL, flags);
}

__flatten
DAT_RETURN ep_post_rdma_write(DAT_EP_HANDLE ep, DAT_COUNT segments, DAT_LMR_TRIPLET *local,
			      DAT_DTO_COOKIE cookie, const DAT_RMR_TRIPLET *remote,
			      DAT_COMPLETION_FLAGS flags)
{
	if (unlikely(!remote))
		return refuse_null(ARGUMENT(5), "remote_buffer");
	return post_transfer(EVENT_WRITE, ep, segments, local, cookie, remote, flags);
}

__flatten
DAT_RETURN ep_post_rdma_read(DAT_EP_HANDLE ep, DAT_COUNT segments, DAT_LMR_TRIPLET *local,
			     DAT_DTO_COOKIE cookie, const DAT_RMR_TRIPLET *remote,
			     DAT_COMPLETION_FLAGS flags)
{
	if (unlikely(!remote))
		return refuse_null(ARGUMENT(5), "remote_buffer");
	return post_transfer(EVENT_READ, ep, segments, local, cookie, remote, flags);
}

DAT_RETURN ep_post_rdma_read_to_rmr(DAT_EP_HANDLE handle, const DAT_RMR_TRIPLET *window,
				    DAT_DTO_COOKIE cookie, const DAT_RMR_TRIPLET *remote,
				    DAT_COMPLETION_FLAGS flags)
{
	struct ep *ep __held = object_get(handle, &ep_kind);
	DAT_LMR_TRIPLET local;
	int error;

	if (!window || !remote)
		return window ? refuse_null(ARGUMENT(4), "remote_buffer") :
				refuse_null(ARGUMENT(2), "local_buffer");
	if (!ep)
		return invalid_handle(&ep_kind);
	if (window->segment_length < remote->segment_length)
		return refuse_with(errno_result(EMSGSIZE), __func__,
				   "local_buffer must be as long as remote_buffer");
	error = window_translate(ep->base.ia->context, window, &local);
	if (error == ERANGE)
		return refuse(ARGUMENT(2), "local_buffer must lie within its RMR");
	return from_errno(error) ?: ep_post_rdma_read(ep, 1, &local, cookie, remote, flags);
}

DAT_RETURN srq_post_recv(DAT_SRQ_HANDLE handle, DAT_COUNT segments, DAT_LMR_TRIPLET *local,
			 DAT_DTO_COOKIE cookie)
{
	struct dat_srq *srq __locked = object_lock(handle, &srq_kind);
	struct post post;
	int error;

	if (unlikely(!srq))
		return invalid_handle(&srq_kind);
	post_init(&post, EVENT_RECV, segments, local, cookie, 0);
	error = srq_post(srq->queue, &post);
	return likely(!error) ? DAT_SUCCESS : srq_post_error(srq, error);
}

static DAT_RETURN post_datagram(DAT_EP_HANDLE handle, va_list arguments)
{
	DAT_COUNT segments = va_arg(arguments, DAT_COUNT);
	const DAT_LMR_TRIPLET *local = va_arg(arguments, DAT_LMR_TRIPLET *);
	const DAT_IB_ADDR_HANDLE *address = va_arg(arguments, DAT_IB_ADDR_HANDLE *);
	DAT_DTO_COOKIE cookie = va_arg(arguments, DAT_DTO_COOKIE);
	struct ep *ep __held = object_get(handle, &ep_kind);
	struct post post;
	DAT_RETURN result;

	if (!ep)
		return invalid_handle(&ep_kind);
	if (!ep_is_datagram(ep))
		return not_supported();
	post_init(&post, EVENT_SEND_DATAGRAM, segments, local, cookie,
		  va_arg(arguments, DAT_COMPLETION_FLAGS));
	ia_guard(ep->base.ia);
	post.ah = peer_get_ah(ep->base.ia, address);
	if (!post.ah)
		return refuse((struct argument){ "ib_post_send_ud", 4 },
			      "the address handle must be one that an event gave, and not freed");
	post.remote.rmr_context = address->qpn;
	result = post_on(ep, &post, DCNT_EP_POST_SEND_UD);
	WRITE_ONCE(ep->base.ia->sent_datagrams, true);
	ah_put(post.ah);
	return result;
}

/* The arguments are in the order of the macros in <dat2/dat_ib_extensions.h>. */
DAT_RETURN post_extended(DAT_EP_HANDLE ep, DAT_EXTENDED_OP op, va_list arguments)
{
	DAT_EP_COUNTERS counter = DCNT_EP_POST_WRITE_IMM;
	enum event_type type = EVENT_WRITE_IMMEDIATE;
	const DAT_RMR_TRIPLET *remote;
	const DAT_LMR_TRIPLET *local;
	int remote_position = op == DAT_IB_CMP_AND_SWAP_OP ? 6 : 5;
	DAT_COUNT segments = 1;
	DAT_DTO_COOKIE cookie;
	struct post post;

	if (op == DAT_IB_UD_SEND_OP)
		return post_datagram(ep, arguments);
	if (op == DAT_IB_RDMA_WRITE_IMMED_OP) {
		segments = va_arg(arguments, DAT_COUNT);
	} else {
		type = op == DAT_IB_CMP_AND_SWAP_OP ? EVENT_COMPARE_SWAP : EVENT_FETCH_ADD;
		counter = type == EVENT_FETCH_ADD ? DCNT_EP_POST_FETCH_ADD : DCNT_EP_POST_CMP_SWAP;
		post.operand = va_arg(arguments, DAT_UINT64);
		post.swap = type == EVENT_FETCH_ADD ? 0 : va_arg(arguments, DAT_UINT64);
	}
	local = va_arg(arguments, DAT_LMR_TRIPLET *);
	cookie = va_arg(arguments, DAT_DTO_COOKIE);
	remote = va_arg(arguments, DAT_RMR_TRIPLET *);
	if (!remote)
		return refuse_null((struct argument){ post_call(type), remote_position },
				   "remote_buffer");
	if (op == DAT_IB_RDMA_WRITE_IMMED_OP)
		post.operand = va_arg(arguments, DAT_UINT32);
	post_init(&post, type, segments, local, cookie, va_arg(arguments, DAT_COMPLETION_FLAGS));
	post.remote = *remote;
	return post_on(ep, &post, counter);
}
