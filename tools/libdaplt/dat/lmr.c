// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Local memory regions. Every type is a registration of this process's own addresses. */
#include "dat/datagram.h"
#include "dat/lmr.h"
#include "dat/wait.h"

static void lmr_stop(struct object *object)
{
	struct lmr *lmr = (struct lmr *)object;

	memory_deregister(lmr->pz->pd, &lmr->region->mr);
	lmr->usage->pinned = 0;
}

static void lmr_free_object(struct object *object)
{
	struct lmr *lmr = (struct lmr *)object;

	if (lmr->region)
		region_free(lmr->region, lmr->pz->pd);
	usage_free(&object->ia->usage, lmr->usage);
	object_unuse(lmr->pz);
}

struct kind lmr_kind = {
	.size = sizeof(struct lmr),
	.dat_type = DAT_HANDLE_TYPE_LMR,
	.invalid = DAT_INVALID_HANDLE_LMR,
	.busy = DAT_INVALID_STATE_LMR_IN_USE,
	.stage = STAGE_MEMORY,
	.stop = lmr_stop,
	.free = lmr_free_object,
};

#define CREATE_ARGUMENT(position) ((struct argument){ "lmr_create", position })

static DAT_RETURN lmr_find_range(struct lmr *lmr)
{
	DAT_LMR_PARAM *param = &lmr->param;
	DAT_SHARED_MEMORY *shared = &param->region_desc.for_shared_memory;
	uint64_t longest = limits_of(lmr->base.ia)->max_lmr_length;
	struct lmr *source __held = NULL;

	switch (param->mem_type) {
	case DAT_MEM_TYPE_VIRTUAL:
		param->registered_address = to_u64(param->region_desc.for_va);
		break;
	case DAT_MEM_TYPE_LMR:
		source = object_get_in(param->region_desc.for_lmr_handle, &lmr_kind, lmr->base.ia);
		if (!source)
			return invalid_handle(&lmr_kind);
		param->registered_address = source->param.registered_address;
		param->length = source->param.registered_size;
		break;
	case DAT_MEM_TYPE_SHARED_VIRTUAL:
		if (!shared->shared_memory_id)
			return refuse_null(CREATE_ARGUMENT(3), "shared_memory_id");
		memcpy(lmr->cookie, shared->shared_memory_id, sizeof(lmr->cookie));
		shared->shared_memory_id = &lmr->cookie;
		param->registered_address = to_u64(shared->virtual_address);
		break;
	default:
		return check_range(CREATE_ARGUMENT(2), "mem_type", param->mem_type,
				   DAT_MEM_TYPE_VIRTUAL, DAT_MEM_TYPE_SHARED_VIRTUAL);
	}
	param->registered_size = param->length;
	if (param->length && param->length <= longest)
		return DAT_SUCCESS;
	return refuse_with(errno_result(EMSGSIZE), "lmr_create",
			   "length is %ju; it must be from 1 to %ju", (uintmax_t)param->length,
			   (uintmax_t)longest);
}

static DAT_RETURN lmr_register(struct lmr *lmr)
{
	DAT_LMR_PARAM *param = &lmr->param;
	int error;

	error = usage_alloc(&lmr->base.ia->usage, lmr->base.fd, DAPLT_TYPE_LMR, &lmr->usage) ?:
		region_create(lmr->pz->pd, param->registered_address, param->registered_size,
			      param->mem_priv, &lmr->region);
	if (error == EFAULT || error == EINVAL)
		return refuse(CREATE_ARGUMENT(3),
			      "the %ju bytes at %#jx are not all mapped with the rights asked for",
			      (uintmax_t)param->registered_size,
			      (uintmax_t)param->registered_address);
	if (error)
		return from_errno(error);
	lmr->usage->pinned = memory_pinned(param->registered_address, param->registered_size);
	param->lmr_context = lmr->region->key;
	/* The right to atomics is none where the device has none. */
	if (memory_access(lmr->base.ia->context, param->mem_priv) & ~IBV_ACCESS_LOCAL_WRITE)
		param->rmr_context = lmr->region->mr->rkey;
	return DAT_SUCCESS;
}

DAT_RETURN lmr_create(DAT_IA_HANDLE ia_handle, DAT_MEM_TYPE type, DAT_REGION_DESCRIPTION region,
		      DAT_VLEN length, DAT_PZ_HANDLE pz_handle, DAT_MEM_PRIV_FLAGS privileges,
		      DAT_VA_TYPE va_type, DAT_LMR_HANDLE *handle, DAT_LMR_CONTEXT *lmr_context,
		      DAT_RMR_CONTEXT *rmr_context, DAT_VLEN *size, DAT_VADDR *address)
{
	struct ia *ia __held = object_get(ia_handle, &ia_kind);
	struct pz *pz __held = object_get_in(pz_handle, &pz_kind, ia);
	struct lmr *lmr __held = NULL;
	DAT_RETURN result;

	if (!pz)
		return invalid_handle(ia ? &pz_kind : &ia_kind);
	if (va_type == DAT_VA_TYPE_ZB)
		return refuse_with(not_supported(), __func__, "va_type must not be DAT_VA_TYPE_ZB");
	if (!handle)
		return refuse_null(ARGUMENT(8), "lmr_handle");
	ia_guard(ia);
	lmr = object_new(&lmr_kind, ia);
	if (!lmr)
		return from_errno(ENOMEM);
	lmr->param = (DAT_LMR_PARAM) {
		.mem_type = type,
		.region_desc = region,
		.length = length,
		.pz_handle = pz,
		.mem_priv = privileges & ALL_RIGHTS,
		.va_type = DAT_VA_TYPE_VA,
	};
	lmr->pz = object_use(pz, &pz_kind, ia);
	result = !lmr->pz ? invalid_handle(&pz_kind) :
		 ia_check(ia) ?: lmr_find_range(lmr) ?: lmr_register(lmr);
	if (object_finish(&lmr->base, result, handle, DCNT_IA_LMR_CREATE))
		return result;

	if (lmr_context)
		*lmr_context = lmr->param.lmr_context;
	if (rmr_context)
		*rmr_context = lmr->param.rmr_context;
	if (size)
		*size = lmr->param.registered_size;
	if (address)
		*address = lmr->param.registered_address;
	return DAT_SUCCESS;
}

DAT_RETURN lmr_query(DAT_LMR_HANDLE handle, DAT_LMR_PARAM_MASK mask, DAT_LMR_PARAM *param)
{
	struct lmr *lmr __held = object_get(handle, &lmr_kind);

	if (!lmr)
		return invalid_handle(&lmr_kind);
	if (!param)
		return refuse_null(ARGUMENT(3), "param");
	*param = lmr->param;
	param->ia_handle = ia_public_handle(lmr->base.ia);
	return DAT_SUCCESS;
}

static DAT_RETURN lmr_kill(struct lmr *lmr)
{
	guard(&lmr->base.lock);
	if (!object_live(&lmr->base))
		return invalid_handle(&lmr_kind);
	if (!region_retire(lmr->region))
		return failure(DAT_INVALID_STATE, lmr_kind.busy);
	object_kill(&lmr->base);
	return DAT_SUCCESS;
}

/* A window may have ended with a completion that nobody has looked at. */
static DAT_RETURN lmr_poll_and_kill(struct lmr *lmr)
{
	struct object *object = NULL;

	while ((object = object_next(lmr->base.ia, object)))
		if (object->kind == &evd_kind)
			evd_check((struct evd *)object);
	return lmr_kill(lmr);
}

DAT_RETURN lmr_free(DAT_LMR_HANDLE handle)
{
	struct lmr *lmr __held = object_get(handle, &lmr_kind);
	DAT_RETURN result;

	if (!lmr)
		return invalid_handle(&lmr_kind);
	ia_guard(lmr->base.ia);
	datagrams_await(lmr->base.ia);
	result = lmr_kill(lmr) ? lmr_poll_and_kill(lmr) : DAT_SUCCESS;
	if (result)
		return result;
	lmr_free_object(&lmr->base);
	count(&lmr->base.ia->counters[DCNT_IA_LMR_FREE], 1);
	return DAT_SUCCESS;
}

DAT_RETURN lmr_sync(DAT_IA_HANDLE ia_handle, const DAT_LMR_TRIPLET *segments, DAT_VLEN number)
{
	struct ia *ia __held = object_get(ia_handle, &ia_kind);

	if (!ia)
		return invalid_handle(&ia_kind);
	/* Linux registers user memory only where DMA is coherent, so order is all there is. */
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	return DAT_SUCCESS;
}
