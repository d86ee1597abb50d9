// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Taking events from an EVD's ring, and translating them. All of it runs under the EVD's lock. */
#include "provider.h"

#define COMPLETION_STREAMS (DAT_EVD_DTO_FLAG | DAT_EVD_RMR_BIND_FLAG)

static inline uint32_t queued(const struct daplt_ring_header *ring)
{
	return __atomic_load_n(&ring->tail, __ATOMIC_ACQUIRE) - ring->head;
}

static inline uint32_t held_back(const struct daplt_ring_header *ring)
{
	return __atomic_load_n(&ring->waiting, __ATOMIC_RELAXED);
}

/* Whether the module may have completions that it could put in the ring. */
static inline bool may_have_completions(const struct evd *evd)
{
	return evd->flags & COMPLETION_STREAMS &&
	       !__atomic_load_n(&evd->ring->calm, __ATOMIC_ACQUIRE);
}

static inline const struct daplt_event *ring_entry(const struct evd *evd, uint32_t number)
{
	return (const void *)(evd->entries + (number & evd->mask) * evd->layout.entry_size);
}

static inline void count_receive(struct ep *ep, DAT_EP_COUNTERS counter,
				 const struct daplt_event *from)
{
	if (unlikely(!ep || from->status))
		return;
	/* Each such counter is followed by the one for its bytes. */
	count(&ep->counters[counter], 1);
	count(&ep->counters[counter + 1], from->length);
}

static void set_extended_dto(const struct daplt_event *from, DAT_EVENT *to, DAT_IB_DTOS operation,
			     DAT_IB_EXT_TYPE type)
{
	DAT_IB_EXTENSION_EVENT_DATA data = {
		.type = type,
		.status = from->status ? DAT_IB_OP_ERR : DAT_OP_SUCCESS,
		.val.immed.data = from->flags & DAPLT_EVENT_IMMEDIATE ? from->data : 0,
	};

	to->event_data.dto_completion_event_data.operation = (DAT_DTOS)operation;
	set_extension(to, DAT_IB_DTO_EVENT, &data);
}

static void unusual_receive(struct ep *ep, const struct daplt_event *from, DAT_EVENT *to)
{
	DAT_DTO_COMPLETION_EVENT_DATA *dto = &to->event_data.dto_completion_event_data;
	bool immediate = from->flags & DAPLT_EVENT_IMMEDIATE;

	if (from->flags & DAPLT_EVENT_DATAGRAM) {
		count_receive(ep, DCNT_EP_RECV_UD, from);
		set_extended_dto(from, to,
				 immediate ? DAT_IB_DTO_RECV_UD_IMMED : DAT_IB_DTO_RECV_UD,
				 DAT_IB_UD_RECV);
	} else if (from->flags & DAPLT_EVENT_WRITTEN) {
		count_receive(ep, DCNT_EP_RECV_RDMA_IMM, from);
		set_extended_dto(from, to, DAT_IB_DTO_RECV_IMMED, DAT_IB_RDMA_WRITE_IMMED_DATA);
	} else if (immediate) {
		count_receive(ep, DCNT_EP_RECV_IMM, from);
		set_extended_dto(from, to, DAT_IB_DTO_RECV_MSG_IMMED, DAT_IB_RECV_IMMED_DATA);
	} else {
		count_receive(ep, DCNT_EP_RECV, from);
		dto->operation = DAT_DTO_RECEIVE_WITH_INVALIDATE;
		dto->rmr_context = from->data;
	}
}

static noinline void unusual_transfer(struct ep *ep, const struct daplt_event *from, DAT_EVENT *to)
{
	switch (from->op) {
	case DAPLT_OP_RECV:
		unusual_receive(ep, from, to);
		break;
	case DAPLT_OP_SEND_DATAGRAM:
		set_extended_dto(from, to, DAT_IB_DTO_SEND_UD, DAT_IB_UD_SEND);
		break;
	case DAPLT_OP_WRITE_IMMEDIATE:
		set_extended_dto(from, to, DAT_IB_DTO_RDMA_WRITE_IMMED, DAT_IB_RDMA_WRITE_IMMED);
		break;
	case DAPLT_OP_FETCH_ADD:
		set_extended_dto(from, to, DAT_IB_DTO_FETCH_ADD, DAT_IB_FETCH_AND_ADD);
		break;
	case DAPLT_OP_COMPARE_SWAP:
		set_extended_dto(from, to, DAT_IB_DTO_CMP_SWAP, DAT_IB_CMP_AND_SWAP);
		break;
	}
}

static __always_inline void transfer_event(struct evd *evd, const struct daplt_event *from,
					   DAT_EVENT *to)
{
	DAT_DTO_COMPLETION_EVENT_DATA *dto = &to->event_data.dto_completion_event_data;
	struct ep *ep = object_named(&evd->base, from->context, from->handle);

	to->event_number = DAT_DTO_COMPLETION_EVENT;
	dto->ep_handle = ep;
	dto->user_cookie.as_64 = from->cookie;
	dto->status = from->status;
	dto->transfered_length = from->length;
	dto->rmr_context = 0;
	if (from->op == DAPLT_OP_WRITE) {
		dto->operation = DAT_DTO_RDMA_WRITE;
	} else if (from->op == DAPLT_OP_READ) {
		dto->operation = DAT_DTO_RDMA_READ;
	} else if (from->op == DAPLT_OP_SEND) {
		dto->operation = DAT_DTO_SEND;
	} else if (likely(from->op == DAPLT_OP_RECV && !from->flags)) {
		dto->operation = DAT_DTO_RECEIVE;
		count_receive(ep, DCNT_EP_RECV, from);
	} else {
		dto->operation = DAT_DTO_SEND;
		unusual_transfer(ep, from, to);
	}
}

static void alarm_event(struct evd *evd, const struct daplt_event *from, DAT_EVENT *to)
{
	static const struct {
		DAT_EVENT_NUMBER number;
		DAT_COUNT reason;
		DAT_IA_COUNTERS counter;
	} alarms[] = {
		{ DAT_ASYNC_ERROR_PROVIDER_INTERNAL_ERROR, DAT_IA_OTHER_ERROR,
		  DCNT_IA_ASYNC_ERROR },
		[DAPLT_ALARM_IA_LOST] = { DAT_ASYNC_ERROR_IA_CATASTROPHIC,
					  DAT_IA_CATASTROPHIC_ERROR, DCNT_IA_ASYNC_ERROR },
		[DAPLT_ALARM_EVD_OVERFLOW] = { DAT_ASYNC_ERROR_EVD_OVERFLOW,
					       DAT_EVD_OVERFLOW_ERROR, DCNT_IA_ASYNC_ERROR },
		[DAPLT_ALARM_EVD_ERROR] = { DAT_ASYNC_ERROR_EVD_OVERFLOW, DAT_EVD_OTHER_ERROR,
					    DCNT_IA_ASYNC_CQ_ERROR },
		[DAPLT_ALARM_EP_ERROR] = { DAT_ASYNC_ERROR_EP_BROKEN, DAT_EP_OTHER_ERROR,
					   DCNT_IA_ASYNC_QP_ERROR },
		[DAPLT_ALARM_EP_LEFT_SRQ] = { DAT_ASYNC_ERROR_EP_BROKEN, DAT_EP_TRANSFER_TO_ERROR,
					      DCNT_IA_ASYNC_QP_ERROR },
		/* DAT names the reasons for watermarks, but no event number. */
		[DAPLT_ALARM_EP_WATERMARK] = { DAT_ASYNC_ERROR_PROVIDER_INTERNAL_ERROR,
					       DAT_SRQ_SOFT_HIGH_WATERMARK_EVENT,
					       DCNT_IA_ASYNC_ERROR },
		[DAPLT_ALARM_SRQ_ERROR] = { DAT_ASYNC_ERROR_PROVIDER_INTERNAL_ERROR,
					    DAT_SRQ_TRANSFER_TO_ERROR, DCNT_IA_ASYNC_ERROR },
		[DAPLT_ALARM_SRQ_WATERMARK] = { DAT_ASYNC_ERROR_PROVIDER_INTERNAL_ERROR,
						DAT_SRQ_LOW_WATERMARK_EVENT, DCNT_IA_ASYNC_ERROR },
	};
	size_t which = from->status < ARRAY_SIZE(alarms) ? from->status : 0;
	struct ia *ia = evd->base.ia;

	count(&ia->counters[alarms[which].counter], 1);
	to->event_number = alarms[which].number;
	to->event_data.asynch_error_event_data = (DAT_ASYNCH_ERROR_EVENT_DATA) {
		.dat_handle = from->handle ? object_named(&evd->base, from->context, from->handle) :
					     ia_public_handle(ia),
		.reason = alarms[which].reason,
	};
}

static noinline DAT_RETURN other_event(struct evd *evd, const struct daplt_event *from,
				       DAT_EVENT *to)
{
	switch (from->type) {
	case DAPLT_EVENT_BIND:
		to->event_number = DAT_RMR_BIND_COMPLETION_EVENT;
		to->event_data.rmr_completion_event_data = (DAT_RMR_BIND_COMPLETION_EVENT_DATA) {
			.rmr_handle = object_named(&evd->base, from->context, from->handle),
			.user_cookie.as_64 = from->cookie,
			.status = from->status,
		};
		break;
	case DAPLT_EVENT_REQUEST:
		return request_event(evd, from, to);
	case DAPLT_EVENT_CONNECTION:
		connection_event(evd, from, to);
		break;
	case DAPLT_EVENT_PEER:
		peer_event(evd, from, to);
		break;
	case DAPLT_EVENT_ASYNC:
		alarm_event(evd, from, to);
		break;
	case DAPLT_EVENT_SOFTWARE:
		to->event_number = DAT_SOFTWARE_EVENT;
		to->event_data.software_event_data.pointer = to_pointer(from->cookie);
		break;
	default:
		return failure(DAT_INTERNAL_ERROR, DAT_NO_SUBTYPE);
	}
	return DAT_SUCCESS;
}

/* The ring is not empty. An event that cannot be translated, for lack of memory, stays in it. */
static __always_inline DAT_RETURN take_event(struct evd *evd, struct daplt_ring_header *ring,
					     DAT_EVENT *to)
{
	uint32_t head = ring->head;
	const struct daplt_event *from = ring_entry(evd, head);

	if (likely(from->type == DAPLT_EVENT_TRANSFER)) {
		transfer_event(evd, from, to);
	} else {
		DAT_RETURN result = other_event(evd, from, to);

		if (result)
			return result;
	}
	to->evd_handle = evd;
	__atomic_store_n(&ring->head, head + 1, __ATOMIC_RELEASE);
	return DAT_SUCCESS;
}

static inline int fill_ring(struct evd *evd, uint64_t timeout, uint32_t threshold)
{
	struct daplt_evd_wait request = {
		.size = sizeof(request),
		.evd = evd->base.handle,
		.timeout_us = timeout,
		.threshold = threshold,
	};

	return command(&evd->base, DAPLT_EVD_WAIT, &request);
}

static noinline DAT_RETURN make_ready(struct evd *evd)
{
	if (evd->obstacles & EVD_HAS_WAITER)
		return failure(DAT_INVALID_STATE, DAT_INVALID_STATE_EVD_WAITER);
	return from_errno(evd_map(evd));
}

DAT_RETURN evd_dequeue(DAT_EVD_HANDLE handle, DAT_EVENT *event)
{
	struct evd *evd __held = object_get(handle, &evd_kind);
	DAT_RETURN result;
	int error;

	if (unlikely(!evd))
		return invalid_handle(&evd_kind);
	if (unlikely(!event))
		return bad_argument(2);
	guard(&evd->base.lock);
	if (unlikely(evd->obstacles & ~EVD_UNWAITABLE)) {
		result = make_ready(evd);
		if (result)
			return result;
	}

	evd->counters[DCNT_EVD_DEQUEUE]++;
	if (!queued(evd->ring)) {
		if (may_have_completions(evd) || held_back(evd->ring)) {
			evd->counters[DCNT_EVD_DEQUEUE_POLL]++;
			error = fill_ring(evd, 0, 0);
			if (unlikely(error))
				return from_errno(error);
		}
		if (!queued(evd->ring)) {
			evd->counters[DCNT_EVD_DEQUEUE_NOT_FOUND]++;
			/* Without the error class: stock programs compare the whole value. */
			return DAT_QUEUE_EMPTY;
		}
		evd->counters[DCNT_EVD_DEQUEUE_POLL_FOUND]++;
	}
	evd->counters[DCNT_EVD_DEQUEUE_FOUND]++;
	return take_event(evd, evd->ring, event);
}

static noinline DAT_RETURN wait_failed(struct evd *evd, int error, DAT_COUNT *more)
{
	/* The EVD may have been freed just before the thread reached the module. */
	if (error == ENOENT || !object_live(&evd->base.ia->base))
		return errno_result(ECANCELED);
	if (error == EBADFD)
		return failure(DAT_INVALID_STATE, DAT_INVALID_STATE_EVD_UNWAITABLE);
	*more = evd->ring ? queued(evd->ring) + held_back(evd->ring) : 0;
	return from_errno(error);
}

/* Returns 0 or an errno, with the lock held again. The ring may have been unmapped meanwhile. */
static __always_inline int sleep_for_events(struct evd *evd, DAT_TIMEOUT timeout,
					    uint32_t threshold)
{
	int error;

	if (unlikely(!timeout))
		return fill_ring(evd, 0, threshold);
	evd->counters[DCNT_EVD_WAIT_BLOCKED]++;
	evd->obstacles |= EVD_HAS_WAITER;
	unlock(&evd->base.lock);
	error = fill_ring(evd, timeout_us(timeout), threshold);
	lock(&evd->base.lock);
	evd->obstacles &= ~EVD_HAS_WAITER;
	return error;
}

/* Goes on with a wait whose last sleep, if any, gave @error. */
static noinline DAT_RETURN finish_wait(struct evd *evd, DAT_TIMEOUT timeout, uint32_t threshold,
				       DAT_EVENT *event, DAT_COUNT *more, int error)
{
	DAT_RETURN result;

	for (;;) {
		if (!evd->ring)
			error = evd_map(evd) ?: error;
		/* Quiet events wake nobody, but they count when the time runs out. */
		if (error && (error != ETIMEDOUT || queued(evd->ring) < threshold))
			return wait_failed(evd, error, more);
		if (queued(evd->ring) >= threshold)
			break;
		error = sleep_for_events(evd, timeout, threshold);
	}
	result = take_event(evd, evd->ring, event);
	*more = queued(evd->ring) + held_back(evd->ring);
	return result;
}

static noinline DAT_RETURN unusual_wait(struct evd *evd, DAT_TIMEOUT timeout, DAT_COUNT threshold,
					DAT_EVENT *event, DAT_COUNT *more)
{
	DAT_RETURN result;

	if (!event || !more)
		return bad_argument(!event ? 4 : 5);
	if (!in_range(threshold, 1, evd->length))
		return bad_argument(3);
	if (threshold > 1 && __atomic_load_n(&evd->quiet_streams, __ATOMIC_RELAXED))
		return failure(DAT_INVALID_STATE, DAT_INVALID_STATE_EVD_CONFIG_NOTIFY);
	if (evd->obstacles & EVD_UNWAITABLE)
		return failure(DAT_INVALID_STATE, DAT_INVALID_STATE_EVD_UNWAITABLE);
	result = evd->obstacles ? make_ready(evd) : DAT_SUCCESS;
	if (result)
		return result;
	evd->counters[DCNT_EVD_WAIT]++;
	return finish_wait(evd, timeout, threshold, event, more, 0);
}

/* Itself does only the usual wait: for one event, with at most one sleep. */
DAT_RETURN evd_wait(DAT_EVD_HANDLE handle, DAT_TIMEOUT timeout, DAT_COUNT threshold,
		    DAT_EVENT *event, DAT_COUNT *more)
{
	struct evd *evd __held = object_get(handle, &evd_kind);
	struct daplt_ring_header *ring;
	DAT_RETURN result;
	int error;

	if (unlikely(!evd))
		return invalid_handle(&evd_kind);
	guard(&evd->base.lock);
	if (unlikely(threshold != 1 || evd->obstacles || !event || !more))
		return unusual_wait(evd, timeout, threshold, event, more);

	evd->counters[DCNT_EVD_WAIT]++;
	ring = evd->ring;
	if (!queued(ring)) {
		error = sleep_for_events(evd, timeout, 1);
		ring = evd->ring;
		if (unlikely(error || evd->obstacles || !queued(ring)))
			return finish_wait(evd, timeout, 1, event, more, error);
	}
	result = take_event(evd, ring, event);
	*more = queued(ring) + held_back(ring);
	return result;
}

/* The queued event @index places after the oldest, or NULL if there are not so many. */
static const struct daplt_event *peek(const struct evd *evd, uint32_t index)
{
	if (!evd->ring || index >= queued(evd->ring) || index > evd->mask)
		return NULL;
	return ring_entry(evd, evd->ring->head + index);
}

/* For an EVD that has been freed. Nobody could answer its requests any more. */
void evd_reject_requests(struct evd *evd)
{
	struct daplt_request_reject request = { .size = sizeof(request) };
	const struct daplt_event *event;

	for (uint32_t i = 0; (event = peek(evd, i)); i++) {
		request.request = event->cookie;
		if (event->type == DAPLT_EVENT_REQUEST)
			command(&evd->base, DAPLT_REQUEST_REJECT, &request);
	}
}

/* Counts the completions of @srq's receives that the consumer has yet to take from @evd. */
unsigned int evd_queued_receives(struct evd *evd, const struct srq *srq)
{
	const struct daplt_event *event;
	unsigned int found = 0;

	guard(&evd->base.lock);
	for (uint32_t i = 0; (event = peek(evd, i)); i++) {
		const struct ep *ep;

		if (event->type != DAPLT_EVENT_TRANSFER || event->op != DAPLT_OP_RECV)
			continue;
		ep = object_named(&evd->base, event->context, event->handle);
		found += ep && ep->config.srq == srq;
	}
	return found;
}
