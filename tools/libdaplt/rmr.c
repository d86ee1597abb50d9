// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Remote memory regions: windows on LMRs. */
#include "provider.h"

struct rmr {
	struct object base;
	DAT_PZ_HANDLE pz;
};

static struct kind rmr_kind = {
	.size = sizeof(struct rmr),
	.type = DAPLT_TYPE_RMR,
	.dat_type = DAT_HANDLE_TYPE_RMR,
	.invalid = DAT_INVALID_HANDLE_RMR,
};

DAT_RETURN rmr_create(DAT_PZ_HANDLE pz_handle, DAT_RMR_HANDLE *handle)
{
	struct object *pz __held = object_get(pz_handle, &pz_kind);
	struct daplt_rmr_create request = { .size = sizeof(request), .pz = handle_of(pz) };
	struct rmr *rmr __held = NULL;
	int error;

	if (!pz)
		return invalid_handle(&pz_kind);
	if (!handle)
		return bad_argument(2);
	rmr = object_new(&rmr_kind, pz->ia);
	request.context = to_u64(rmr);
	error = rmr ? command(pz, DAPLT_RMR_CREATE, &request) : ENOMEM;
	if (error)
		return from_errno(error);
	rmr->base.handle = request.out_handle;
	rmr->pz = pz;
	return publish_counted(&rmr->base, handle, DCNT_IA_RMR_CREATE);
}

DAT_RETURN rmr_query(DAT_RMR_HANDLE handle, DAT_RMR_PARAM_MASK mask, DAT_RMR_PARAM *param)
{
	struct rmr *rmr __held = object_get(handle, &rmr_kind);
	struct daplt_rmr_query query = { .size = sizeof(query), .rmr = handle_of(rmr) };
	DAT_RETURN result;

	if (!rmr)
		return invalid_handle(&rmr_kind);
	result = check_query(mask, DAT_RMR_FIELD_ALL, param) ?:
		 from_errno(command(&rmr->base, DAPLT_RMR_QUERY, &query));
	if (result)
		return result;
	*param = (DAT_RMR_PARAM) {
		.ia_handle = ia_public_handle(rmr->base.ia),
		.pz_handle = rmr->pz,
		.lmr_triplet = {
			.virtual_address = query.out_segment.address,
			.segment_length = query.out_segment.length,
			.lmr_context = query.out_segment.lmr,
		},
		.mem_priv = query.out_rights,
		.rmr_context = query.out_key,
		.rmr_scope = DAT_RMR_SCOPE_PZ,
		.va_type = DAT_VA_TYPE_VA,
	};
	return DAT_SUCCESS;
}

DAT_RETURN rmr_bind(DAT_RMR_HANDLE handle, DAT_LMR_HANDLE lmr_handle,
		    const DAT_LMR_TRIPLET *segment, DAT_MEM_PRIV_FLAGS privileges,
		    DAT_VA_TYPE va_type, DAT_EP_HANDLE ep_handle, DAT_RMR_COOKIE cookie,
		    DAT_COMPLETION_FLAGS flags, DAT_RMR_CONTEXT *key)
{
	struct object *rmr __held = object_get(handle, &rmr_kind);
	struct ia *ia = rmr ? rmr->ia : NULL;
	struct object *lmr __held = object_get_in(lmr_handle, &lmr_kind, ia);
	struct ep *ep __held = object_get_in(ep_handle, &ep_kind, ia);
	struct daplt_rmr_bind request = {
		.size = sizeof(request),
		.rmr = handle_of(rmr),
		.ep = handle_of(ep),
		.cookie = cookie.as_64,
	};
	uint16_t known_flags;
	int error;

	if (!ep)
		return invalid_handle(rmr ? &ep_kind : &rmr_kind);
	if (!segment)
		return bad_argument(3);
	if (segment->segment_length && !lmr)
		return invalid_handle(&lmr_kind);
	if (va_type != DAT_VA_TYPE_VA)
		return va_type == DAT_VA_TYPE_ZB ? not_supported() : bad_argument(5);
	if (!post_flags(flags, &known_flags))
		return bad_argument(8);
	if (segment->segment_length && segment->lmr_context != lmr->handle)
		return errno_result(ENOKEY);

	request.flags = known_flags;
	request.segment = to_segment(segment);
	request.rights = memory_rights(ia, privileges);
	error = command(rmr, DAPLT_RMR_BIND, &request);
	if (!error && key)
		*key = request.out_key;
	return ep_result(ep, error);
}

DAT_RETURN rmr_free(DAT_RMR_HANDLE handle)
{
	return free_counted(handle, &rmr_kind, DCNT_IA_RMR_FREE);
}
