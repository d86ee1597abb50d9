// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Taking events from an EVD. Its queue is filled from the module's ring, which
 * costs a look, and from its CQs. Only a thread that is about to sleep arms those.
 */
#include "dat/event.h"
#include "dat/ring.h"
#include "dat/wait.h"
#include "verbs/complete.h"

/* This and the next two are under the lock of a live EVD. */
static inline void evd_poll(struct evd *evd)
{
	if (!evd->cqs)
		return;
	cq_set_poll(evd->cqs);
	ring_show_poll(evd->ring);
}

/* Returns false if every CQ was armed already. */
static bool evd_arm(struct evd *evd)
{
	struct daplt_ring *ring = evd->ring;
	uint32_t signals = load_acquire(ring->signals);

	if (signals == ring->signals_seen)
		return false;
	cq_set_arm(evd->cqs, signals - ring->signals_seen);
	evd_poll(evd);
	evd_show(evd);
	store_release(ring->signals_seen, signals);
	return true;
}

/* Drops the lock meanwhile, so the caller holds the EVD. ECANCELED says that it has been freed. */
static noinline int evd_fill_from_ring(struct evd *evd)
{
	int error;

	mutex_unlock(&evd->base.lock);
	error = evd_take_ring(evd);
	mutex_lock(&evd->base.lock);
	return object_live(&evd->base) ? error : ECANCELED;
}

/* For a thread that holds @evd: fills its queue, and leaves its CQs armed. */
int evd_check(struct evd *evd)
{
	int error = evd_take_ring(evd);

	guard(&evd->base.lock);
	if (object_live(&evd->base) && !evd_arm(evd)) {
		evd_poll(evd);
		evd_show(evd);
	}
	return error;
}

static inline void evd_take(struct evd *evd, DAT_EVENT *event)
{
	event_translate(evd, queue_pop(&evd->queue), event);
	evd->reported = false;
	evd_show(evd);
}

static DAT_RETURN evd_has_waiter(void)
{
	return failure(DAT_INVALID_STATE, DAT_INVALID_STATE_EVD_WAITER);
}

static inline void evd_find_plain(struct evd *evd)
{
	evd->plain = evd->cqs && !evd->queue.count && !evd->cno ? evd->cqs->current : NULL;
}

/* This, and each of the rest that returns what dat_evd_dequeue() is to, unlocks the EVD. */
static noinline __flatten DAT_RETURN evd_dequeue_any(struct evd *locked, DAT_EVENT *event)
{
	struct evd *held __held = NULL;
	struct evd *evd __locked = locked;
	int error = 0;

	if (!object_is(&evd->base, DAT_HANDLE_TYPE_EVD))
		return invalid_handle(&evd_kind);
	if (unlikely(!event))
		return refuse_null((struct argument){ "evd_dequeue", 2 }, "event");
	if (unlikely(ring_count(evd->ring))) {
		held = object_ref(&evd->base);
		error = evd_fill_from_ring(evd);
		if (error == ECANCELED)
			return invalid_handle(&evd_kind);
	}
	if (unlikely(evd->has_waiter))
		return evd_has_waiter();

	evd->counters[DCNT_EVD_DEQUEUE]++;
	if (!evd->queue.count) {
		evd->counters[DCNT_EVD_DEQUEUE_POLL] += !!evd->cqs;
		evd_poll(evd);
		if (!evd->queue.count) {
			evd->counters[DCNT_EVD_DEQUEUE_NOT_FOUND]++;
			evd_find_plain(evd);
			/* Without the error class: stock programs compare the whole value. */
			return unlikely(error) ? from_errno(error) : DAT_QUEUE_EMPTY;
		}
		evd->counters[DCNT_EVD_DEQUEUE_POLL_FOUND]++;
	}
	evd->counters[DCNT_EVD_DEQUEUE_FOUND]++;
	evd_take(evd, event);
	evd_find_plain(evd);
	return DAT_SUCCESS;
}

/* Takes the next completion of the batch, if that is plain. */
static inline bool evd_take_plain(struct evd *evd, DAT_EVENT *event, struct cq *cq)
{
	uint32_t length;
	struct slot *slot = cq_peek_plain(cq, &length);

	if (unlikely(!slot))
		return false;
	event_translate_plain(evd, slot, length, event);
	cq_retire_plain(cq, slot);
	return true;
}

static inline DAT_RETURN evd_dequeued(struct evd *evd)
{
	evd->plain_dequeues++;
	mutex_unlock(&evd->base.lock);
	return DAT_SUCCESS;
}

static inline DAT_RETURN evd_found_empty(struct evd *evd)
{
	evd->empty_dequeues++;
	mutex_unlock(&evd->base.lock);
	return DAT_QUEUE_EMPTY;
}

static noinline __flatten DAT_RETURN evd_dequeue_skipping(struct evd *evd, DAT_EVENT *event)
{
	struct cq *cq = evd->plain;

	cq_skip_suppressed(cq);
	return cq->left && evd_take_plain(evd, event, cq) ? evd_dequeued(evd) :
							    evd_dequeue_any(evd, event);
}

static inline DAT_RETURN evd_dequeue_from(struct evd *evd, DAT_EVENT *event, struct cq *cq)
{
	return likely(evd_take_plain(evd, event, cq)) ? evd_dequeued(evd) :
							evd_dequeue_skipping(evd, event);
}

static noinline __flatten DAT_RETURN evd_dequeue_batched(struct evd *evd, DAT_EVENT *event,
							 struct cq *cq)
{
	return evd_dequeue_from(evd, event, cq);
}

static noinline __flatten DAT_RETURN evd_dequeue_in_turn(struct evd *evd, DAT_EVENT *event)
{
	struct cq *cq = cq_fetch_next(evd->plain);

	if (!cq)
		return evd_found_empty(evd);
	evd->plain = cq;
	return evd_dequeue_from(evd, event, cq);
}

static noinline __flatten DAT_RETURN evd_dequeue_polling(struct evd *evd, DAT_EVENT *event,
							 struct cq *cq)
{
	return cq_fetch(cq) ? evd_dequeue_from(evd, event, cq) : evd_found_empty(evd);
}

static __cold DAT_RETURN evd_dequeue_contended(struct evd *evd, DAT_EVENT *event)
{
	mutex_lock(&evd->base.lock);
	return evd_dequeue_any(evd, event);
}

/* It only jumps to other functions, and so saves no register. */
__flatten
DAT_RETURN evd_dequeue(DAT_EVD_HANDLE handle, DAT_EVENT *event)
{
	struct evd *evd = handle;
	struct daplt_ring *ring;
	struct cq *cq;

	if (unlikely(!mutex_trylock(&evd->base.lock)))
		return evd_dequeue_contended(evd, event);
	if (!object_is(&evd->base, DAT_HANDLE_TYPE_EVD))
		return evd_dequeue_any(evd, event);
	cq = evd->plain;
	ring = evd->ring;
	if (unlikely(!cq) || unlikely(!event) || unlikely(ring_count(ring)))
		return evd_dequeue_any(evd, event);
	if (cq->left)
		return evd_dequeue_batched(evd, event, cq);
	ring_show_poll(ring);
	return likely(cq->sibling == cq) ? evd_dequeue_polling(evd, event, cq) :
					   evd_dequeue_in_turn(evd, event);
}

/* Drops the lock meanwhile. A time-out leaves 0 in @request. */
static int evd_sleep(struct evd *evd, struct daplt_evd_wait *request)
{
	int error;

	mutex_unlock(&evd->base.lock);
	error = command(&evd->base, DAPLT_EVD_WAIT, request);
	mutex_lock(&evd->base.lock);
	/* It may have been freed just before the thread reached the module. */
	if (unlikely(!object_live(&evd->base) || !object_live(&evd->base.ia->base)))
		return ECANCELED;
	if (error == ETIMEDOUT)
		request->timeout_us = 0;
	return error == ETIMEDOUT ? 0 : error;
}

/* Quiet events wake nobody, but they count before the first sleep, and when the time runs out. */
static inline bool evd_satisfies(const struct evd *evd, uint32_t threshold, bool any)
{
	return evd->queue.count >= threshold && (any || evd->queue.notified);
}

/* The caller holds the EVD. Returns 0 once that has @threshold events. May set @slept. */
static int evd_await(struct evd *evd, DAT_TIMEOUT timeout, uint32_t threshold, bool *slept)
{
	struct daplt_evd_wait request = COMMAND(evd_wait, .evd = evd->base.handle,
						.timeout_us = timeout_us(timeout));

	for (;;) {
		bool any = !*slept || !request.timeout_us;
		int error = 0;

		request.sequence = load_acquire(evd->ring->sequence);
		if (ring_count(evd->ring))
			error = evd_fill_from_ring(evd);
		if (unlikely(error == ECANCELED))
			return error;
		if (unlikely(*slept ? evd->wait_ended : evd->unwaitable))
			return EBADFD;
		if (unlikely(!*slept && evd->has_waiter))
			return EBUSY;
		evd_poll(evd);
		if (evd_satisfies(evd, threshold, any))
			return 0;
		if (error || !request.timeout_us)
			return error ?: ETIMEDOUT;
		if (evd_arm(evd) && evd_satisfies(evd, threshold, any))
			return 0;

		if (!*slept) {
			evd->counters[DCNT_EVD_WAIT_BLOCKED]++;
			evd->has_waiter = true;
			evd->threshold = threshold;
			evd->wait_ended = false;
			evd->queue.notified = false;
			*slept = true;
		}
		evd_show(evd);
		error = evd_sleep(evd, &request);
		if (unlikely(error))
			return error;
	}
}

static noinline DAT_RETURN evd_wait_failed(struct evd *evd, int error, DAT_COUNT *more)
{
	if (error == ECANCELED)
		return errno_result(error);
	evd_show(evd);
	if (error == EBADFD)
		return failure(DAT_INVALID_STATE, DAT_INVALID_STATE_EVD_UNWAITABLE);
	if (error == EBUSY)
		return evd_has_waiter();
	*more = evd->queue.count;
	return from_errno(error);
}

/* Takes the EVD's event, if it has exactly one and that is plain. A wait must count the rest. */
static inline __flatten bool evd_take_only_event(struct evd *evd, DAT_EVENT *event)
{
	struct cq *cq = evd->plain;

	if (!cq || cq->left || cq->sibling != cq || unlikely(ring_count(evd->ring)))
		return false;
	ring_show_poll(evd->ring);
	return cq_fetch(cq) == 1 && evd_take_plain(evd, event, cq);
}

DAT_RETURN evd_wait(DAT_EVD_HANDLE handle, DAT_TIMEOUT timeout, DAT_COUNT threshold,
		    DAT_EVENT *event, DAT_COUNT *more)
{
	struct evd *held __held = NULL;
	struct evd *evd __locked = object_lock(handle, &evd_kind);
	bool slept = false;
	int error;

	if (unlikely(!evd))
		return invalid_handle(&evd_kind);
	if (unlikely(!event || !more))
		return event ? refuse_null(ARGUMENT(5), "nmore") :
			       refuse_null(ARGUMENT(4), "event");
	if (unlikely(!in_range(threshold, 1, evd->queue.length)))
		return check_range(ARGUMENT(3), "threshold", threshold, 1, evd->queue.length);
	if (unlikely(threshold > 1) && READ_ONCE(evd->quiet_streams))
		return failure(DAT_INVALID_STATE, DAT_INVALID_STATE_EVD_CONFIG_NOTIFY);
	if (unlikely(evd->unwaitable || evd->has_waiter))
		return evd_wait_failed(evd, evd->unwaitable ? EBADFD : EBUSY, more);

	evd->counters[DCNT_EVD_WAIT]++;
	if (threshold == 1 && evd_take_only_event(evd, event)) {
		*more = 0;
		return DAT_SUCCESS;
	}
	if (evd->queue.count < (uint32_t)threshold || unlikely(ring_count(evd->ring))) {
		held = object_ref(&evd->base);
		error = evd_await(evd, timeout, threshold, &slept);
		evd->has_waiter &= !slept;
		if (unlikely(error))
			return evd_wait_failed(evd, error, more);
	}
	evd_take(evd, event);
	evd_find_plain(evd);
	*more = evd->queue.count;
	return DAT_SUCCESS;
}
