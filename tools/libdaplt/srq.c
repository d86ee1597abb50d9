// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Shared receive queues. */
#include "provider.h"

struct kind srq_kind = {
	.size = sizeof(struct srq),
	.type = DAPLT_TYPE_SRQ,
	.dat_type = DAT_HANDLE_TYPE_SRQ,
	.invalid = DAT_INVALID_HANDLE_SRQ,
	.busy = DAT_INVALID_STATE_SRQ_IN_USE,
};

static DAT_RETURN modify(const struct srq *srq, enum daplt_srq_settings setting, DAT_COUNT value)
{
	struct daplt_srq_modify request = {
		.size = sizeof(request),
		.srq = srq->base.handle,
		.mask = setting,
		.depth = setting == DAPLT_SRQ_DEPTH ? value : 0,
		.watermark = setting == DAPLT_SRQ_WATERMARK ? value : 0,
	};

	return from_errno(command(&srq->base, DAPLT_SRQ_MODIFY, &request));
}

DAT_RETURN srq_create(DAT_IA_HANDLE ia_handle, DAT_PZ_HANDLE pz_handle, DAT_SRQ_ATTR *attr,
		      DAT_SRQ_HANDLE *handle)
{
	struct ia *ia __held = object_get(ia_handle, &ia_kind);
	struct object *pz __held = object_get_in(pz_handle, &pz_kind, ia);
	struct daplt_srq_create request = { .size = sizeof(request), .pz = handle_of(pz) };
	struct srq *srq __held = NULL;
	DAT_RETURN result;
	int error;

	if (!pz)
		return invalid_handle(ia ? &pz_kind : &ia_kind);
	if (!ia->attr.max_srqs)
		return not_supported();
	if (!attr || !in_range(attr->max_recv_dtos, 1, ia->attr.max_srq_depth) ||
	    !in_range(attr->max_recv_iov, 0, ia->attr.max_srq_segments) ||
	    !in_range(attr->low_watermark, 0, attr->max_recv_dtos))
		return bad_argument(3);
	if (!handle)
		return bad_argument(4);

	srq = object_new(&srq_kind, ia);
	request.context = to_u64(srq);
	request.depth = attr->max_recv_dtos;
	request.segments = attr->max_recv_iov;
	error = srq ? command(pz, DAPLT_SRQ_CREATE, &request) : ENOMEM;
	if (error)
		return from_errno(error);
	srq->base.handle = request.out_handle;
	srq->pz = pz;
	srq->segments = attr->max_recv_iov;

	result = attr->low_watermark ? modify(srq, DAPLT_SRQ_WATERMARK, attr->low_watermark) : 0;
	if (result) {
		object_free(&srq->base);
		return result;
	}
	return publish_counted(&srq->base, handle, DCNT_IA_SRQ_CREATE);
}

/* Counting here, rather than at each dequeue, keeps endpoints from sharing a counter. */
static unsigned int queued_receives(const struct srq *srq)
{
	struct object *object = NULL;
	unsigned int found = 0;

	while ((object = object_next(srq->base.ia, object)))
		if (object->kind == &evd_kind)
			found += evd_queued_receives((struct evd *)object, srq);
	return found;
}

DAT_RETURN srq_query(DAT_SRQ_HANDLE handle, DAT_SRQ_PARAM_MASK mask, DAT_SRQ_PARAM *param)
{
	struct srq *srq __held = object_get(handle, &srq_kind);
	struct daplt_srq_query query = { .size = sizeof(query), .srq = handle_of(srq) };
	DAT_RETURN result;

	if (!srq)
		return invalid_handle(&srq_kind);
	result = check_query(mask, DAT_SRQ_FIELD_ALL, param) ?:
		 from_errno(command(&srq->base, DAPLT_SRQ_QUERY, &query));
	if (result)
		return result;
	*param = (DAT_SRQ_PARAM) {
		.ia_handle = ia_public_handle(srq->base.ia),
		.srq_state = query.out_failed ? DAT_SRQ_STATE_ERROR : DAT_SRQ_STATE_OPERATIONAL,
		.pz_handle = srq->pz,
		.max_recv_dtos = query.out_depth,
		.max_recv_iov = srq->segments,
		.low_watermark = query.out_watermark,
		.available_dto_count = query.out_available,
		.outstanding_dto_count = DAT_VALUE_UNKNOWN,
	};
	if (mask & DAT_SRQ_FIELD_OUTSTANDING_DTO_COUNT)
		param->outstanding_dto_count = MIN(query.out_available + queued_receives(srq),
						   query.out_depth);
	return DAT_SUCCESS;
}

DAT_RETURN srq_resize(DAT_SRQ_HANDLE handle, DAT_COUNT depth)
{
	struct srq *srq __held = object_get(handle, &srq_kind);

	if (!srq)
		return invalid_handle(&srq_kind);
	if (!in_range(depth, 1, srq->base.ia->attr.max_srq_depth))
		return bad_argument(2);
	return modify(srq, DAPLT_SRQ_DEPTH, depth);
}

DAT_RETURN srq_set_lw(DAT_SRQ_HANDLE handle, DAT_COUNT watermark)
{
	struct srq *srq __held = object_get(handle, &srq_kind);

	if (!srq)
		return invalid_handle(&srq_kind);
	return watermark < 0 ? bad_argument(2) : modify(srq, DAPLT_SRQ_WATERMARK, watermark);
}

DAT_RETURN srq_free(DAT_SRQ_HANDLE handle)
{
	return free_counted(handle, &srq_kind, DCNT_IA_SRQ_FREE);
}
