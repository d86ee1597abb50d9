// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Posts and events: the calls whose cost counts. They use only the stack. */
#include <v2/dat_ib_extensions.h>

#include "translate.h"

/* More than any provider takes. */
#define MAX_SEGMENTS	128

IMPORT(ep_post_rdma_read);
IMPORT(ep_post_rdma_write);
IMPORT(ep_post_recv);
IMPORT(ep_post_send);
IMPORT(evd_dequeue);
IMPORT(evd_post_se);
IMPORT(evd_wait);
IMPORT(srq_post_recv);

static __cold DAT_RETURN refuse_segments(const char *call, DAT_COUNT count,
					 const struct dat_lmr_triplet *local)
{
	if (count < 0 || count > MAX_SEGMENTS)
		return refuse(DAT_INVALID_PARAMETER | DAT_INVALID_ARG2,
			      "%s: num_segments is %d; it must be from 0 to the queue's limit",
			      call, count);
	if (!local)
		return refuse(DAT_INVALID_PARAMETER | DAT_INVALID_ARG3,
			      "%s: local_iov must not be NULL", call);
	return refuse_long_segment(call);
}

/* Out of line, to leave the registers to the usual post, which has one segment. */
static noinline bool several_to_v2(DAT2_LMR_TRIPLET *to, const DAT_LMR_TRIPLET *from,
				   DAT_COUNT count)
{
	if ((unsigned int)count > MAX_SEGMENTS || (count && !from))
		return false;
	while (count--)
		if (!segment_to_v2(to++, from++))
			return false;
	return true;
}

static __always_inline bool segments_to_v2(DAT2_LMR_TRIPLET *to, const DAT_LMR_TRIPLET *from,
					   DAT_COUNT count)
{
	if (likely(count == 1) && likely(from))
		return segment_to_v2(to, from);
	return several_to_v2(to, from, count);
}

/* OFA's 1.2 provider moves the local length, and its own dtest understates the remote one. */
static __always_inline DAT2_RMR_TRIPLET *remote_to_v2(DAT2_RMR_TRIPLET *to,
						      const DAT_RMR_TRIPLET *from)
{
	if (unlikely(!from))
		return NULL;
	to->virtual_address = from->target_address;
	to->segment_length = UINT32_MAX;
	to->rmr_context = from->rmr_context;
	return to;
}

static __always_inline DAT2_DTO_COOKIE cookie_to_v2(DAT_DTO_COOKIE cookie)
{
	return (DAT2_DTO_COOKIE) { .as_64 = cookie.as_64 };
}

DAT_RETURN dat_ep_post_send(DAT_EP_HANDLE ep, DAT_COUNT count, DAT_LMR_TRIPLET *local,
			    DAT_DTO_COOKIE cookie, DAT_COMPLETION_FLAGS flags)
{
	DAT2_LMR_TRIPLET segments[MAX_SEGMENTS];

	if (!segments_to_v2(segments, local, count))
		return refuse_segments(__func__, count, local);
	return result_to_v1(dat2_ep_post_send(ep, count, segments, cookie_to_v2(cookie), flags));
}

DAT_RETURN dat_ep_post_recv(DAT_EP_HANDLE ep, DAT_COUNT count, DAT_LMR_TRIPLET *local,
			    DAT_DTO_COOKIE cookie, DAT_COMPLETION_FLAGS flags)
{
	DAT2_LMR_TRIPLET segments[MAX_SEGMENTS];

	if (!segments_to_v2(segments, local, count))
		return refuse_segments(__func__, count, local);
	return result_to_v1(dat2_ep_post_recv(ep, count, segments, cookie_to_v2(cookie), flags));
}

DAT_RETURN dat_srq_post_recv(DAT_SRQ_HANDLE srq, DAT_COUNT count, DAT_LMR_TRIPLET *local,
			     DAT_DTO_COOKIE cookie)
{
	DAT2_LMR_TRIPLET segments[MAX_SEGMENTS];

	if (!segments_to_v2(segments, local, count))
		return refuse_segments(__func__, count, local);
	return result_to_v1(dat2_srq_post_recv(srq, count, segments, cookie_to_v2(cookie)));
}

static __always_inline DAT_RETURN post_rdma(bool read, DAT_EP_HANDLE ep, DAT_COUNT count,
					    DAT_LMR_TRIPLET *local, DAT_DTO_COOKIE cookie,
					    const DAT_RMR_TRIPLET *remote,
					    DAT_COMPLETION_FLAGS flags)
{
	typeof(dat2_ep_post_rdma_read) *post = read ? dat2_ep_post_rdma_read :
						      dat2_ep_post_rdma_write;
	DAT2_LMR_TRIPLET segments[MAX_SEGMENTS];
	DAT2_RMR_TRIPLET other;

	if (!segments_to_v2(segments, local, count))
		return refuse_segments(read ? "dat_ep_post_rdma_read" : "dat_ep_post_rdma_write",
				       count, local);
	return result_to_v1(post(ep, count, segments, cookie_to_v2(cookie),
				 remote_to_v2(&other, remote), flags));
}

/* Where this is known to hold, post_rdma() compiles to a plain copy that saves no register. */
static __always_inline bool rdma_is_usual(DAT_COUNT count, const DAT_LMR_TRIPLET *local,
					  const DAT_RMR_TRIPLET *remote)
{
	return likely(count == 1) && likely(local) && likely(remote) &&
	       likely(local->segment_length <= UINT32_MAX);
}

static noinline DAT_RETURN post_any_write(DAT_EP_HANDLE ep, DAT_COUNT count, DAT_LMR_TRIPLET *local,
					  DAT_DTO_COOKIE cookie, const DAT_RMR_TRIPLET *remote,
					  DAT_COMPLETION_FLAGS flags)
{
	return post_rdma(false, ep, count, local, cookie, remote, flags);
}

static noinline DAT_RETURN post_any_read(DAT_EP_HANDLE ep, DAT_COUNT count, DAT_LMR_TRIPLET *local,
					 DAT_DTO_COOKIE cookie, const DAT_RMR_TRIPLET *remote,
					 DAT_COMPLETION_FLAGS flags)
{
	return post_rdma(true, ep, count, local, cookie, remote, flags);
}

DAT_RETURN dat_ep_post_rdma_write(DAT_EP_HANDLE ep, DAT_COUNT count, DAT_LMR_TRIPLET *local,
				  DAT_DTO_COOKIE cookie, const DAT_RMR_TRIPLET *remote,
				  DAT_COMPLETION_FLAGS flags)
{
	if (!rdma_is_usual(count, local, remote))
		return post_any_write(ep, count, local, cookie, remote, flags);
	return post_rdma(false, ep, count, local, cookie, remote, flags);
}

DAT_RETURN dat_ep_post_rdma_read(DAT_EP_HANDLE ep, DAT_COUNT count, DAT_LMR_TRIPLET *local,
				 DAT_DTO_COOKIE cookie, const DAT_RMR_TRIPLET *remote,
				 DAT_COMPLETION_FLAGS flags)
{
	if (!rdma_is_usual(count, local, remote))
		return post_any_read(ep, count, local, cookie, remote, flags);
	return post_rdma(true, ep, count, local, cookie, remote, flags);
}

/* Only a completion differs. A 2.0 peer's immediate data makes it an extension's event. */
static __always_inline DAT_RETURN event_to_v1(struct dat_event *to, const struct dat2_event *from)
{
	static_assert(sizeof(to->event_data) <= sizeof(from->event_data), "2.0 only adds");
	to->event_number = from->event_number;
	to->evd_handle = from->evd_handle;
	memcpy(&to->event_data, &from->event_data, sizeof(to->event_data));
	if (likely(from->event_number == DAT2_DTO_COMPLETION_EVENT) ||
	    (int)from->event_number == DAT2_IB_DTO_EVENT) {
		to->event_number = DAT_DTO_COMPLETION_EVENT;
		to->event_data.dto_completion_event_data.transfered_length =
			from->event_data.dto_completion_event_data.transfered_length;
	}
	return DAT_SUCCESS;
}

DAT_RETURN dat_evd_dequeue(DAT_EVD_HANDLE evd, struct dat_event *event)
{
	DAT2_EVENT taken;
	DAT2_RETURN result = dat2_evd_dequeue(evd, event ? &taken : NULL);

	if (!result)
		return event_to_v1(event, &taken);
	return likely(result == DAT2_QUEUE_EMPTY) ? DAT_QUEUE_EMPTY : failure_to_v1(result);
}

DAT_RETURN dat_evd_wait(DAT_EVD_HANDLE evd, DAT_TIMEOUT timeout, DAT_COUNT threshold,
			struct dat_event *event, DAT_COUNT *more)
{
	DAT2_EVENT taken;
	DAT2_RETURN result = dat2_evd_wait(evd, timeout, threshold, event ? &taken : NULL, more);

	return likely(!result) ? event_to_v1(event, &taken) : failure_to_v1(result);
}

DAT_RETURN dat_evd_post_se(DAT_EVD_HANDLE evd, const struct dat_event *event)
{
	DAT2_EVENT posted = {};

	if (event) {
		posted.event_number = event->event_number;
		posted.event_data.software_event_data.pointer =
			event->event_data.software_event_data.pointer;
	}
	return result_to_v1(dat2_evd_post_se(evd, event ? &posted : NULL));
}
