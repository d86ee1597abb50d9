// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Posting transfers: one system call each, with no lock. The module checks every segment. */
#include "provider.h"

/* Field by field, because an initialiser becomes a string instruction, which is slow to start. */
static __always_inline void post_init(struct daplt_post *post, enum daplt_op op, uint64_t cookie)
{
	post->size = sizeof(*post);
	post->op = op;
	post->flags = 0;
	post->cookie = cookie;
	post->remote_address = 0;
	post->remote_length = 0;
	post->remote_key = 0;
	post->operand = 0;
	post->swap = 0;
	post->data = 0;
	post->reserved = 0;
}

static_assert(sizeof(struct daplt_post) == 88, "post_init() and set_local() set every field");

static __always_inline bool set_local(struct daplt_post *post, DAT_COUNT segments,
				      const DAT_LMR_TRIPLET *local)
{
	if (likely(segments > 0 && local)) {
		post->first = to_segment(local);
		post->rest = to_u64(local + 1);
	} else if (!segments) {
		post->first = (struct daplt_segment){};
		post->rest = 0;
	} else {
		return false;
	}
	post->count = segments;
	return true;
}

static inline bool set_remote(struct daplt_post *post, const DAT_RMR_TRIPLET *remote)
{
	if (unlikely(!remote))
		return false;
	post->remote_address = remote->virtual_address;
	post->remote_length = remote->segment_length;
	post->remote_key = remote->rmr_context;
	return true;
}

static __always_inline uint64_t local_bytes(const struct daplt_post *post)
{
	uint64_t bytes = post->first.length;

	for (uint32_t i = 1; unlikely(i < post->count); i++)
		bytes += ((const DAT_LMR_TRIPLET *)to_pointer(post->rest))[i - 1].segment_length;
	return bytes;
}

/* Unless the operation is atomic, the counter after @counter is the one for its bytes. */
static __always_inline DAT_RETURN submit(DAT_EP_HANDLE handle, struct daplt_post *post,
					 DAT_COUNT segments, const DAT_LMR_TRIPLET *local,
					 DAT_COMPLETION_FLAGS flags, DAT_EP_COUNTERS counter)
{
	struct ep *ep __held = object_get(handle, &ep_kind);
	uint16_t known_flags;
	int error;

	if (unlikely(!ep))
		return invalid_handle(&ep_kind);
	if (unlikely(!post_flags(flags, &known_flags) || !set_local(post, segments, local)))
		return errno_result(EINVAL);
	post->flags |= known_flags;
	post->handle = ep->base.handle;
	error = command(&ep->base, DAPLT_POST, post);
	if (unlikely(error))
		return ep_result(ep, error);

	count(&ep->counters[counter], 1);
	if (counter == DCNT_EP_POST_READ)
		count(&ep->counters[counter + 1], post->remote_length);
	else if (counter != DCNT_EP_POST_CMP_SWAP && counter != DCNT_EP_POST_FETCH_ADD)
		count(&ep->counters[counter + 1], local_bytes(post));
	return DAT_SUCCESS;
}

DAT_RETURN ep_post_send(DAT_EP_HANDLE ep, DAT_COUNT segments, DAT_LMR_TRIPLET *local,
			DAT_DTO_COOKIE cookie, DAT_COMPLETION_FLAGS flags)
{
	struct daplt_post post;

	post_init(&post, DAPLT_OP_SEND, cookie.as_64);
	return submit(ep, &post, segments, local, flags, DCNT_EP_POST_SEND);
}

DAT_RETURN ep_post_send_with_invalidate(DAT_EP_HANDLE ep, DAT_COUNT segments,
					DAT_LMR_TRIPLET *local, DAT_DTO_COOKIE cookie,
					DAT_COMPLETION_FLAGS flags, DAT_BOOLEAN invalidate,
					DAT_RMR_CONTEXT key)
{
	struct daplt_post post;

	post_init(&post, DAPLT_OP_SEND, cookie.as_64);
	if (invalidate) {
		post.op = DAPLT_OP_SEND_INVALIDATE;
		post.remote_key = key;
	}
	return submit(ep, &post, segments, local, flags, DCNT_EP_POST_SEND);
}

DAT_RETURN ep_post_recv(DAT_EP_HANDLE ep, DAT_COUNT segments, DAT_LMR_TRIPLET *local,
			DAT_DTO_COOKIE cookie, DAT_COMPLETION_FLAGS flags)
{
	struct daplt_post post;
	DAT_RETURN result;

	post_init(&post, DAPLT_OP_RECV, cookie.as_64);
	result = submit(ep, &post, segments, local, flags, DCNT_EP_POST_RECV);
	/* The endpoint has an SRQ, for which this call has no other error than this. */
	return unlikely(result == not_supported()) ? bad_argument(1) : result;
}

DAT_RETURN ep_post_rdma_write(DAT_EP_HANDLE ep, DAT_COUNT segments, DAT_LMR_TRIPLET *local,
			      DAT_DTO_COOKIE cookie, const DAT_RMR_TRIPLET *remote,
			      DAT_COMPLETION_FLAGS flags)
{
	struct daplt_post post;

	post_init(&post, DAPLT_OP_WRITE, cookie.as_64);
	if (!set_remote(&post, remote))
		return bad_argument(5);
	return submit(ep, &post, segments, local, flags, DCNT_EP_POST_WRITE);
}

DAT_RETURN ep_post_rdma_read(DAT_EP_HANDLE ep, DAT_COUNT segments, DAT_LMR_TRIPLET *local,
			     DAT_DTO_COOKIE cookie, const DAT_RMR_TRIPLET *remote,
			     DAT_COMPLETION_FLAGS flags)
{
	struct daplt_post post;

	post_init(&post, DAPLT_OP_READ, cookie.as_64);
	if (!set_remote(&post, remote))
		return bad_argument(5);
	return submit(ep, &post, segments, local, flags, DCNT_EP_POST_READ);
}

DAT_RETURN ep_post_rdma_read_to_rmr(DAT_EP_HANDLE ep, const DAT_RMR_TRIPLET *window,
				    DAT_DTO_COOKIE cookie, const DAT_RMR_TRIPLET *remote,
				    DAT_COMPLETION_FLAGS flags)
{
	DAT_LMR_TRIPLET local;
	struct daplt_post post;

	post_init(&post, DAPLT_OP_READ, cookie.as_64);
	if (!window || !set_remote(&post, remote))
		return bad_argument(!window ? 2 : 4);
	local.virtual_address = window->virtual_address;
	local.segment_length = window->segment_length;
	local.lmr_context = window->rmr_context;
	post.flags = DAPLT_POST_WINDOW;
	return submit(ep, &post, 1, &local, flags, DCNT_EP_POST_READ);
}

DAT_RETURN srq_post_recv(DAT_SRQ_HANDLE handle, DAT_COUNT segments, DAT_LMR_TRIPLET *local,
			 DAT_DTO_COOKIE cookie)
{
	struct object *srq __held = object_get(handle, &srq_kind);
	struct daplt_post post;

	post_init(&post, DAPLT_OP_SRQ_RECV, cookie.as_64);
	if (unlikely(!srq))
		return invalid_handle(&srq_kind);
	if (unlikely(!set_local(&post, segments, local)))
		return errno_result(EINVAL);
	post.handle = srq->handle;
	return from_errno(command(srq, DAPLT_POST, &post));
}

static DAT_RETURN set_destination(struct daplt_post *post, DAT_EP_HANDLE handle,
				  const DAT_IB_ADDR_HANDLE *address)
{
	struct ep *ep __held = object_get(handle, &ep_kind);

	if (!ep)
		return invalid_handle(&ep_kind);
	if (!ep_is_datagram(ep))
		return not_supported();
	post->data = peer_handle(ep, address);
	if (!post->data)
		return bad_argument(4);
	post->remote_key = address->qpn;
	if (!__atomic_load_n(&ep->base.ia->sent_datagrams, __ATOMIC_RELAXED))
		__atomic_store_n(&ep->base.ia->sent_datagrams, true, __ATOMIC_RELAXED);
	return DAT_SUCCESS;
}

/* The arguments are in the order of the macros in <dat2/dat_ib_extensions.h>. */
DAT_RETURN post_extended(DAT_EP_HANDLE ep, DAT_EXTENDED_OP op, va_list arguments)
{
	struct daplt_post post = { .size = sizeof(post) };
	const DAT_LMR_TRIPLET *local;
	DAT_EP_COUNTERS counter;
	DAT_COUNT segments = 1;
	DAT_RETURN result;

	switch (op) {
	case DAT_IB_FETCH_AND_ADD_OP:
		post.op = DAPLT_OP_FETCH_ADD;
		counter = DCNT_EP_POST_FETCH_ADD;
		post.operand = va_arg(arguments, DAT_UINT64);
		break;
	case DAT_IB_CMP_AND_SWAP_OP:
		post.op = DAPLT_OP_COMPARE_SWAP;
		counter = DCNT_EP_POST_CMP_SWAP;
		post.operand = va_arg(arguments, DAT_UINT64);
		post.swap = va_arg(arguments, DAT_UINT64);
		break;
	case DAT_IB_RDMA_WRITE_IMMED_OP:
		post.op = DAPLT_OP_WRITE_IMMEDIATE;
		counter = DCNT_EP_POST_WRITE_IMM;
		segments = va_arg(arguments, DAT_COUNT);
		break;
	default:
		post.op = DAPLT_OP_SEND_DATAGRAM;
		counter = DCNT_EP_POST_SEND_UD;
		segments = va_arg(arguments, DAT_COUNT);
	}

	local = va_arg(arguments, DAT_LMR_TRIPLET *);
	if (op == DAT_IB_UD_SEND_OP) {
		result = set_destination(&post, ep, va_arg(arguments, DAT_IB_ADDR_HANDLE *));
		if (result)
			return result;
	}
	post.cookie = va_arg(arguments, DAT_DTO_COOKIE).as_64;
	if (op != DAT_IB_UD_SEND_OP && !set_remote(&post, va_arg(arguments, DAT_RMR_TRIPLET *)))
		return errno_result(EINVAL);
	if (op == DAT_IB_RDMA_WRITE_IMMED_OP)
		post.data = va_arg(arguments, DAT_UINT32);
	return submit(ep, &post, segments, local, va_arg(arguments, DAT_COMPLETION_FLAGS), counter);
}
