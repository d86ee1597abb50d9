// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Shared receive queues. */
#include "dat/ep.h"

static void srq_stop_object(struct object *object)
{
	guard(&object->lock);
	srq_stop(((struct dat_srq *)object)->queue);
}

static void srq_free_object(struct object *object)
{
	struct dat_srq *srq = (struct dat_srq *)object;

	srq_put(srq->queue);
	usage_free(&object->ia->usage, srq->usage);
	object_unuse(srq->pz);
}

struct kind srq_kind = {
	.size = sizeof(struct dat_srq),
	.dat_type = DAT_HANDLE_TYPE_SRQ,
	.invalid = DAT_INVALID_HANDLE_SRQ,
	.busy = DAT_INVALID_STATE_SRQ_IN_USE,
	.stage = STAGE_MEMORY,
	.stop = srq_stop_object,
	.free = srq_free_object,
};

static int srq_init(struct dat_srq *srq, const DAT_SRQ_ATTR *attr)
{
	int error;

	guard(&srq->base.lock);
	error = usage_alloc(&srq->base.ia->usage, srq->base.fd, DAPLT_TYPE_SRQ, &srq->usage) ?:
		srq_alloc(srq->pz->pd, &srq->base, attr->max_recv_iov, srq->usage, &srq->queue) ?:
		srq_set_depth(srq->queue, attr->max_recv_dtos);
	/* OFA's provider does not read the watermark, so programs leave it unset. */
	if (error || !in_range(attr->low_watermark, 1, attr->max_recv_dtos))
		return error;
	return srq_set_watermark(srq->queue, attr->low_watermark);
}

DAT_RETURN srq_create(DAT_IA_HANDLE ia_handle, DAT_PZ_HANDLE pz_handle, DAT_SRQ_ATTR *attr,
		      DAT_SRQ_HANDLE *handle)
{
	struct ia *ia __held = object_get(ia_handle, &ia_kind);
	struct object *pz __held = object_get_in(pz_handle, &pz_kind, ia);
	struct dat_srq *srq __held = NULL;
	DAT_RETURN result;

	if (!pz)
		return invalid_handle(ia ? &pz_kind : &ia_kind);
	if (!limits_of(ia)->attr.max_srq)
		return not_supported();
	if (!attr)
		return refuse_null(ARGUMENT(3), "srq_attr");
	if (!handle)
		return refuse_null(ARGUMENT(4), "srq_handle");
	result = check_range(ARGUMENT(3), "max_recv_dtos", attr->max_recv_dtos, 1,
			     limits_of(ia)->max_srq_depth) ?:
		 check_range(ARGUMENT(3), "max_recv_iov", attr->max_recv_iov, 0,
			     limits_of(ia)->max_srq_segments);
	if (result)
		return result;

	ia_guard(ia);
	srq = object_new(&srq_kind, ia);
	if (!srq)
		return from_errno(ENOMEM);
	srq->pz = object_use(pz, &pz_kind, ia);
	result = !srq->pz ? invalid_handle(&pz_kind) :
		 ia_check(ia) ?: from_errno(srq_init(srq, attr));
	return object_finish(&srq->base, result, handle, DCNT_IA_SRQ_CREATE);
}

/* Counting here, rather than at each dequeue, keeps endpoints from sharing a counter. */
static unsigned int srq_queued_on(const struct dat_srq *srq, struct cq_set *set)
{
	unsigned int found = 0;

	guard(&set->owner->lock);
	for (uint32_t i = 0; set->events && i < set->events->count; i++) {
		const struct event *event = queue_at(set->events, i);
		const struct ep *ep = event->type == EVENT_RECV ? event_object(event) : NULL;

		found += ep && ep->config.srq == srq;
	}
	return found;
}

/* The completions of its receives that the consumer has yet to take. */
static unsigned int srq_queued(const struct dat_srq *srq)
{
	const struct cq *cq, *first;
	unsigned int found = 0;

	LIST_FOREACH(cq, &srq->queue->cqs, srq_link) {
		/* An EVD has two of them if only some endpoints wait for solicited receives. */
		LIST_FOREACH(first, &srq->queue->cqs, srq_link)
			if (first->set == cq->set)
				break;
		if (first == cq)
			found += srq_queued_on(srq, cq->set);
	}
	return found;
}

DAT_RETURN srq_query(DAT_SRQ_HANDLE handle, DAT_SRQ_PARAM_MASK mask, DAT_SRQ_PARAM *param)
{
	struct dat_srq *srq __locked = object_lock(handle, &srq_kind);
	struct srq *queue;

	if (!srq)
		return invalid_handle(&srq_kind);
	if (!param)
		return refuse_null(ARGUMENT(3), "param");
	queue = srq->queue;
	srq_poll(queue);
	*param = (DAT_SRQ_PARAM) {
		.ia_handle = ia_public_handle(srq->base.ia),
		.srq_state = READ_ONCE(queue->failed) || !queue->ibv ? DAT_SRQ_STATE_ERROR :
								       DAT_SRQ_STATE_OPERATIONAL,
		.pz_handle = srq->pz,
		.max_recv_dtos = queue->depth,
		.max_recv_iov = queue->segments,
		.low_watermark = queue->watermark,
		.available_dto_count = READ_ONCE(queue->available),
		.outstanding_dto_count = DAT_VALUE_UNKNOWN,
	};
	if (mask & DAT_SRQ_FIELD_OUTSTANDING_DTO_COUNT)
		param->outstanding_dto_count =
			MIN(param->available_dto_count + srq_queued(srq), queue->depth);
	return DAT_SUCCESS;
}

DAT_RETURN srq_resize(DAT_SRQ_HANDLE handle, DAT_COUNT depth)
{
	struct dat_srq *srq __locked = object_lock(handle, &srq_kind);

	if (!srq)
		return invalid_handle(&srq_kind);
	uncancellable();
	return check_range(ARGUMENT(2), "srq_max_recv_dto", depth, 1,
			   limits_of(srq->base.ia)->max_srq_depth) ?:
	       from_errno(srq->queue->ibv ? srq_set_depth(srq->queue, depth) : ENODEV);
}

DAT_RETURN srq_set_lw(DAT_SRQ_HANDLE handle, DAT_COUNT watermark)
{
	struct dat_srq *srq __locked = object_lock(handle, &srq_kind);

	if (!srq)
		return invalid_handle(&srq_kind);
	return check_range(ARGUMENT(2), "low_watermark", watermark, 0, srq->queue->depth) ?:
	       from_errno(srq->queue->ibv ? srq_set_watermark(srq->queue, watermark) : ENODEV);
}

DAT_RETURN srq_free(DAT_SRQ_HANDLE handle)
{
	return free_counted(handle, &srq_kind, DCNT_IA_SRQ_FREE);
}
