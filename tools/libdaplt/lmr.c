// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Local memory regions. Every type is a registration of this process's own addresses. */
#include "provider.h"

struct lmr {
	struct object base;
	DAT_LMR_PARAM param;
	char cookie[DAT_LMR_COOKIE_SIZE];
};

struct kind lmr_kind = {
	.size = sizeof(struct lmr),
	.type = DAPLT_TYPE_LMR,
	.dat_type = DAT_HANDLE_TYPE_LMR,
	.invalid = DAT_INVALID_HANDLE_LMR,
	.busy = DAT_INVALID_STATE_LMR_IN_USE,
};

/* Programs ask for the atomic right whether or not the device has atomics. */
uint32_t memory_rights(const struct ia *ia, DAT_MEM_PRIV_FLAGS privileges)
{
	return ia->attr.caps & DAPLT_CAP_ATOMIC ? privileges : privileges & ~DAPLT_REMOTE_ATOMIC;
}

static DAT_RETURN find_range(struct lmr *lmr)
{
	DAT_LMR_PARAM *param = &lmr->param;
	DAT_SHARED_MEMORY *shared = &param->region_desc.for_shared_memory;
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
			return bad_argument(3);
		memcpy(lmr->cookie, shared->shared_memory_id, sizeof(lmr->cookie));
		shared->shared_memory_id = &lmr->cookie;
		param->registered_address = to_u64(shared->virtual_address);
		break;
	default:
		return bad_argument(2);
	}
	param->registered_size = param->length;
	return param->length ? DAT_SUCCESS : failure(DAT_LENGTH_ERROR, DAT_NO_SUBTYPE);
}

static DAT_RETURN register_range(struct lmr *lmr, const struct object *pz)
{
	struct daplt_lmr_create request = {
		.size = sizeof(request),
		.pz = pz->handle,
		.address = lmr->param.registered_address,
		.length = lmr->param.registered_size,
		.rights = memory_rights(pz->ia, lmr->param.mem_priv),
	};
	int error = command(pz, DAPLT_LMR_CREATE, &request);

	lmr->base.handle = request.out_handle;
	lmr->param.lmr_context = request.out_handle;
	lmr->param.rmr_context = request.out_key;
	return from_errno(error);
}

DAT_RETURN lmr_create(DAT_IA_HANDLE ia_handle, DAT_MEM_TYPE type, DAT_REGION_DESCRIPTION region,
		      DAT_VLEN length, DAT_PZ_HANDLE pz_handle, DAT_MEM_PRIV_FLAGS privileges,
		      DAT_VA_TYPE va_type, DAT_LMR_HANDLE *handle, DAT_LMR_CONTEXT *lmr_context,
		      DAT_RMR_CONTEXT *rmr_context, DAT_VLEN *size, DAT_VADDR *address)
{
	struct ia *ia __held = object_get(ia_handle, &ia_kind);
	struct object *pz __held = object_get_in(pz_handle, &pz_kind, ia);
	struct lmr *lmr __held = NULL;
	DAT_RETURN result;

	if (!pz)
		return invalid_handle(ia ? &pz_kind : &ia_kind);
	if (va_type != DAT_VA_TYPE_VA)
		return va_type == DAT_VA_TYPE_ZB ? not_supported() : bad_argument(7);
	if (!handle)
		return bad_argument(8);
	lmr = object_new(&lmr_kind, ia);
	if (!lmr)
		return from_errno(ENOMEM);
	lmr->param = (DAT_LMR_PARAM) {
		.mem_type = type,
		.region_desc = region,
		.length = length,
		.pz_handle = pz,
		.mem_priv = privileges,
		.va_type = va_type,
	};
	result = find_range(lmr) ?: register_range(lmr, pz);
	if (result)
		return result;

	if (lmr_context)
		*lmr_context = lmr->param.lmr_context;
	if (rmr_context)
		*rmr_context = lmr->param.rmr_context;
	if (size)
		*size = lmr->param.registered_size;
	if (address)
		*address = lmr->param.registered_address;
	return publish_counted(&lmr->base, handle, DCNT_IA_LMR_CREATE);
}

DAT_RETURN lmr_query(DAT_LMR_HANDLE handle, DAT_LMR_PARAM_MASK mask, DAT_LMR_PARAM *param)
{
	struct lmr *lmr __held = object_get(handle, &lmr_kind);
	DAT_RETURN result = check_query(mask, DAT_LMR_FIELD_ALL, param);

	if (!lmr)
		return invalid_handle(&lmr_kind);
	if (result)
		return result;
	*param = lmr->param;
	param->ia_handle = ia_public_handle(lmr->base.ia);
	return DAT_SUCCESS;
}

DAT_RETURN lmr_free(DAT_LMR_HANDLE handle)
{
	struct object *lmr __held = object_get(handle, &lmr_kind);

	if (lmr)
		datagrams_settle(lmr->ia);
	return free_counted(handle, &lmr_kind, DCNT_IA_LMR_FREE);
}

DAT_RETURN lmr_sync(DAT_IA_HANDLE ia_handle, const DAT_LMR_TRIPLET *segments, DAT_VLEN number)
{
	struct ia *ia __held = object_get(ia_handle, &ia_kind);

	if (!ia)
		return invalid_handle(&ia_kind);
	if (number && !segments)
		return bad_argument(2);
	for (DAT_VLEN i = 0; i < number; i++) {
		struct daplt_lmr_sync request = {
			.size = sizeof(request),
			.segment = to_segment(&segments[i]),
		};
		int error = command(&ia->base, DAPLT_LMR_SYNC, &request);

		if (error)
			return error == ENOKEY ? bad_argument(2) : from_errno(error);
	}
	return DAT_SUCCESS;
}
