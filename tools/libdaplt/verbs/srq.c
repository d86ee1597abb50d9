// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Shared receive queues. Their receives complete in any order and on any EVD,
 * so the slots are on lists, and the low watermark is counted here, which works
 * the same on every device.
 */
#include <search.h>
#include <stdlib.h>

#include "verbs/complete.h"
#include "verbs/rxe.h"
#include "verbs/siw.h"
#include "verbs/srq.h"

struct srq_chunk {
	struct srq_chunk *next;
	char slots[] __aligned(8);
};

static void srq_show_usage(struct srq *srq)
{
	WRITE_ONCE(srq->usage->receives.posted, srq->available);
}

/* A queue without room, until srq_set_depth(). */
int srq_alloc(struct pd *pd, struct object *owner, uint32_t segments, struct daplt_usage *usage,
	      struct srq **result)
{
	struct srq *srq = calloc(1, sizeof(*srq));

	if (!srq)
		return ENOMEM;
	srq->owner = owner;
	srq->pd = pd_get(pd);
	srq->usage = usage;
	srq->segments = segments;
	refs_get(&srq->refs);
	TAILQ_INIT(&srq->free);
	TAILQ_INIT(&srq->posted);
	*result = srq;
	return 0;
}

/* Its QPs have been destroyed. */
void srq_stop(struct srq *srq)
{
	if (srq->ibv)
		verbs_destroyed(srq->pd->context, "ibv_destroy_srq", ibv_destroy_srq(srq->ibv));
	srq->ibv = NULL;
}

/* @srq may be NULL. */
void srq_put(struct srq *srq)
{
	struct srq_chunk *chunk;

	if (!srq || !refs_put(&srq->refs))
		return;
	srq_stop(srq);
	while ((chunk = srq->chunks)) {
		srq->chunks = chunk->next;
		free(chunk);
	}
	pd_put(srq->pd);
	free(srq);
}

static int srq_grow_verbs(struct srq *srq, uint32_t capacity)
{
	struct context *context = srq->pd->context;
	struct ibv_srq_init_attr init = {
		.srq_context = srq,
		.attr = { .max_wr = capacity, .max_sge = MAX(srq->segments, 1U) },
	};
	struct cq *cq;
	int error;

	if (!srq->capacity) {
		siw_begin_create(context);
		do {
			srq->ibv = ibv_create_srq(srq->pd->ibv, &init);
		} while (!srq->ibv && siw_reserve_offset(context));
		siw_end_create(context);
		return srq->ibv ? 0 : verbs_error(context, "ibv_create_srq", errno);
	}
	if (!(context->limits.caps & CAP_SRQ_GROW))
		return EOPNOTSUPP;
	LIST_FOREACH(cq, &srq->cqs, srq_link) {
		error = cq_resize(cq, capacity);
		if (error)
			return error;
	}
	guard(&srq->lock);
	return verbs_error(context, "ibv_modify_srq",
			   ibv_modify_srq(srq->ibv, &init.attr, IBV_SRQ_MAX_WR));
}

static int srq_grow(struct srq *srq, uint32_t capacity)
{
	size_t size = sizeof(struct srq_slot) + srq->segments * sizeof(struct ibv_sge);
	uint32_t count = capacity - srq->capacity;
	struct srq_chunk *chunk = calloc(1, sizeof(*chunk) + count * size);
	int error = chunk ? srq_grow_verbs(srq, capacity) : ENOMEM;

	if (error) {
		free(chunk);
		return error;
	}
	chunk->next = srq->chunks;
	srq->chunks = chunk;
	srq->capacity = capacity;
	guard(&srq->lock);
	for (uint32_t i = 0; i < count; i++)
		TAILQ_INSERT_TAIL(&srq->free, (struct srq_slot *)(chunk->slots + i * size), link);
	return 0;
}

void srq_poll(struct srq *srq)
{
	struct cq *cq;

	LIST_FOREACH(cq, &srq->cqs, srq_link) {
		cq_set_lock(cq->set);
		cq_poll(cq);
		cq_set_unlock(cq->set, false);
	}
}

/* Shrinking only lowers the limit, so it works on every device. */
int srq_set_depth(struct srq *srq, uint32_t depth)
{
	int error = depth > srq->capacity ? srq_grow(srq, depth) : 0;

	if (error)
		return error;
	srq_poll(srq);
	guard(&srq->lock);
	if (depth < srq->used || depth < srq->watermark)
		return EBADFD;
	srq->depth = depth;
	srq->usage->capacity = depth;
	return 0;
}

/* Unlocks the SRQ, and then raises its event if that is due. */
static void srq_unlock_and_check(struct srq *srq, struct event_queue *held)
{
	bool due = srq->armed && srq->available < srq->watermark;

	srq->armed &= !due;
	mutex_unlock(&srq->lock);
	if (due)
		srq->pd->context->ops->raise(srq->owner, ASYNC_SRQ_WATERMARK, held);
}

int srq_set_watermark(struct srq *srq, uint32_t watermark)
{
	srq_poll(srq);
	mutex_lock(&srq->lock);
	srq->watermark = watermark;
	srq->armed = true;
	srq_unlock_and_check(srq, NULL);
	return 0;
}

/* Moves @slot, which is free or was dropped, to the end of the device's queue. */
int srq_give(struct srq *srq, struct srq_slot *slot)
{
	struct ibv_recv_wr wr = {
		.wr_id = to_u64(slot) | SRQ_ID,
		.sg_list = slot->sges,
		.num_sge = slot->count,
	}, *bad;
	int error;

	siw_adjust_receive(srq->pd->context, &wr);
	error = ibv_post_srq_recv(srq->ibv, &wr, &bad);
	if (unlikely(error))
		return verbs_error(srq->pd->context, "ibv_post_srq_recv", error);
	if (slot->sequence)
		TAILQ_REMOVE(&srq->posted, slot, link);
	else
		TAILQ_REMOVE(&srq->free, slot, link);
	slot->sequence = ++srq->sequence;
	TAILQ_INSERT_TAIL(&srq->posted, slot, link);
	return 0;
}

static bool srq_evds_have_room(const struct srq *srq)
{
	const struct cq *cq;

	LIST_FOREACH(cq, &srq->cqs, srq_link) {
		const struct event_queue *events = READ_ONCE(cq->set->events);

		if (events && queue_is_full(events))
			return false;
	}
	return true;
}

static int srq_try_post(struct srq *srq, uint64_t cookie, const struct ibv_sge *sges, int count)
{
	struct srq_slot *slot;
	int error;

	guard(&srq->lock);
	if (srq->used >= srq->depth || !srq_evds_have_room(srq))
		return ENOBUFS;
	slot = TAILQ_FIRST(&srq->free);
	slot->event = (struct event){ .type = EVENT_RECV, .cookie = cookie };
	slot->count = count;
	memcpy(slot->sges, sges, count * sizeof(*sges));
	error = srq_give(srq, slot);
	if (unlikely(error))
		return error;
	srq->used++;
	srq->available++;
	srq_show_usage(srq);
	return 0;
}

int srq_post(struct srq *srq, struct post *post)
{
	struct ibv_sge sges[MAX_SEGMENTS];
	int error, count;

	if (unlikely(post->count > srq->segments))
		return post_count_error(post);
	error = segments_translate(srq->pd, post, LOCAL_WRITE, sges, &count);
	if (unlikely(error || !srq->ibv || READ_ONCE(srq->failed)))
		return error ?: ENODEV;
	error = srq_try_post(srq, post->cookie, sges, count);
	if (likely(error != ENOBUFS))
		return error;
	srq_poll(srq);
	return srq_try_post(srq, post->cookie, sges, count);
}

static int qp_compare(const void *left, const void *right)
{
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;

	return a < b ? -1 : a > b;
}

/* A shared receive's completion names its QP only by number. */
int srq_add_qp(struct qp *qp)
{
	struct cq *cq = qp->rq.cq;

	guard(&cq->set->owner->lock);
	return tsearch(&qp->number, &cq->qps, qp_compare) ? 0 : ENOMEM;
}

/* Before the QP is destroyed, which would free its number and make an adapter drop these. */
void srq_remove_qp(struct qp *qp)
{
	struct cq *cq = qp->rq.cq;

	cq_set_lock(cq->set);
	cq_poll(cq);
	tdelete(&qp->number, &cq->qps, qp_compare);
	cq_set_unlock(cq->set, false);
}

static void srq_report(struct cq *cq, struct srq_slot *slot, bool quiet)
{
	struct event_queue *events = cq->set->events;
	struct srq *srq = cq->srq;

	if (slot->event.status)
		slot->event.length = 0;
	if (events) {
		queue_push(events, &slot->event, quiet && !slot->event.status);
		events->unsignalled |= slot->event.status;
	}
	guard(&srq->lock);
	TAILQ_INSERT_HEAD(&srq->free, slot, link);
	srq->used--;
}

static void srq_name_endpoint(struct srq_slot *slot, const struct qp *qp)
{
	slot->event.object = qp->owner;
	slot->event.serial = qp->serial;
	slot->event.flags = qp->datagram ? EVENT_DATAGRAM : 0;
}

static void srq_take(struct srq *srq, struct srq_slot *slot)
{
	TAILQ_REMOVE(&srq->posted, slot, link);
	slot->sequence = 0;
	srq->available--;
	srq_show_usage(srq);
}

noinline void srq_complete(struct cq *cq, const struct ibv_wc *wc)
{
	uint32_t **number = tfind(&wc->qp_num, &cq->qps, qp_compare);
	struct qp *qp = number ? container_of(*number, struct qp, number) : NULL;
	struct srq_slot *slot = to_pointer(wc->wr_id & ~SRQ_ID);
	struct srq *srq = cq->srq;

	if (unlikely(!(wc->wr_id & SRQ_ID)))
		return;
	mutex_lock(&srq->lock);
	/* It may have been flushed with its device. */
	if (unlikely(!slot->sequence)) {
		mutex_unlock(&srq->lock);
		return;
	}
	srq->newest = MAX(srq->newest, slot->sequence);
	if (qp)
		qp->srq_mark = slot->sequence;
	srq_take(srq, slot);
	rxe_repost_dropped(srq);
	srq_unlock_and_check(srq, cq->set->events);

	/* Its endpoint has gone, but the buffer is the consumer's again. */
	if (unlikely(!qp)) {
		slot->event.status = completion_status(wc->status);
		slot->event.length = wc->byte_len;
		srq_report(cq, slot, false);
		return;
	}
	srq_name_endpoint(slot, qp);
	qp_read_completion(qp, wc, &slot->event);
	qp_check_watermarks(qp, 1, cq->set->events);
	if (unlikely(qp->rq.held))
		TAILQ_INSERT_TAIL(&qp->early, slot, link);
	else
		srq_report(cq, slot, cq->solicited);
}

void srq_join(struct qp *qp)
{
	guard(&qp->srq->lock);
	qp->srq_mark = qp->srq->newest;
	LIST_INSERT_HEAD(&qp->srq->qps, qp, srq_link);
}

void srq_report_early(struct qp *qp)
{
	struct srq_slot *slot;

	while ((slot = TAILQ_FIRST(&qp->early))) {
		TAILQ_REMOVE(&qp->early, slot, link);
		srq_report(qp->rq.cq, slot, false);
	}
}

/* The QP has been stopped, and its CQ polled. */
void srq_leave(struct qp *qp)
{
	struct srq *srq = qp->srq;

	srq_report_early(qp);
	guard(&srq->lock);
	LIST_REMOVE(qp, srq_link);
	srq->left_at = srq->sequence;
	rxe_repost_dropped(srq);
}

/* The device has gone. Once no QP is running, the receives are flushed through @qp. */
void srq_flush(struct qp *qp)
{
	struct cq_set *set = qp->rq.cq->set;
	struct srq *srq = qp->srq;
	struct srq_slot *slot;

	cq_set_lock(set);
	mutex_lock(&srq->lock);
	WRITE_ONCE(srq->failed, true);
	while (LIST_EMPTY(&srq->qps) && (slot = TAILQ_FIRST(&srq->posted))) {
		srq_take(srq, slot);
		srq_name_endpoint(slot, qp);
		slot->event.status = DAT_DTO_ERR_FLUSHED;
		TAILQ_INSERT_TAIL(&qp->early, slot, link);
	}
	mutex_unlock(&srq->lock);
	srq_report_early(qp);
	cq_set_unlock(set, true);
}
