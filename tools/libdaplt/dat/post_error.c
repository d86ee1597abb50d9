// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Why a post was refused. Only the error comes here, and not the post's arguments,
 * which a successful post would then have to keep.
 */
#include "dat/post_error.h"

const char *post_call(enum event_type type)
{
	static const char *const calls[] = {
		[EVENT_SEND] = "ep_post_send",
		[EVENT_WRITE] = "ep_post_rdma_write",
		[EVENT_READ] = "ep_post_rdma_read",
		[EVENT_RECV] = "ep_post_recv",
		[EVENT_SEND_DATAGRAM] = "ib_post_send_ud",
		[EVENT_WRITE_IMMEDIATE] = "ib_post_rdma_write_immed",
		[EVENT_FETCH_ADD] = "ib_post_fetch_and_add",
		[EVENT_COMPARE_SWAP] = "ib_post_cmp_and_swap",
	};

	return calls[type];
}

/* @local is the argument with the segments. A full queue is no fault, and gets no message. */
static DAT_RETURN segments_error(struct argument local, unsigned int most, uint32_t longest,
				 int error)
{
	switch (error) {
	case E2BIG:
		return refuse((struct argument){ local.call, 2 },
			      "num_segments must be from 0 to %u", most);
	case EFAULT:
		return refuse_null(local, "local_iov");
	case ERANGE:
		return refuse(local, "each segment of local_iov must lie within its LMR");
	case ENOKEY:
		return refuse_with(errno_result(error), local.call,
				   "lmr_context must be that of an LMR that has not been freed");
	case EXDEV:
		return refuse_with(errno_result(error), local.call,
				   "local_iov must be in the queue's PZ");
	case EACCES:
		return refuse_with(errno_result(error), local.call,
				   "the LMRs of local_iov must be writable");
	case EMSGSIZE:
		return refuse_with(errno_result(error), local.call,
				   "local_iov must be at most %u bytes long", longest);
	default:
		return errno_result(error);
	}
}

noinline DAT_RETURN ep_post_error(const struct ep *ep, enum event_type type, int error)
{
	struct argument local = { post_call(type), type == EVENT_COMPARE_SWAP ? 4 : 3 };
	bool atomic = type == EVENT_FETCH_ADD || type == EVENT_COMPARE_SWAP;
	struct argument handle = { local.call, 1 };
	const struct qp *qp = ep->qp;

	if (error == EBADFD)
		return ep_result(ep, error);
	if (error == EOPNOTSUPP && type == EVENT_RECV)
		return refuse(handle, "the endpoint has an SRQ; use dat_srq_post_recv");
	if (error == EINVAL && type == EVENT_SEND_DATAGRAM)
		return refuse(argument_after(local), "qpn must be from 2 to 0xfffffe");
	if (error == EINVAL && !qp->reads_out)
		return refuse(handle,
			      "the endpoint's max_rdma_read_out, and its peer's max_rdma_read_in, must be at least 1");
	if (error == EINVAL && atomic)
		return refuse(argument_after(argument_after(local)),
			      "the remote address must be a multiple of 8");
	if (error == EMSGSIZE && atomic)
		return refuse_with(errno_result(error), local.call,
				   "both buffers must be at least 8 bytes long");
	if (error == EMSGSIZE && (type == EVENT_WRITE || type == EVENT_WRITE_IMMEDIATE))
		return refuse_with(errno_result(error), local.call,
				   "local_iov must be no longer than remote_buffer, or than %u bytes",
				   qp->max_message);
	return segments_error(local, type == EVENT_RECV ? qp->rq.segments : qp->sq.segments,
			      qp->max_message, error);
}

noinline DAT_RETURN srq_post_error(const struct dat_srq *srq, int error)
{
	return segments_error((struct argument){ "srq_post_recv", 3 }, srq->queue->segments,
			      INT32_MAX, error);
}
