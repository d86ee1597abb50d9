// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Protection zones. */
#include "provider.h"

struct kind pz_kind = {
	.size = sizeof(struct object),
	.type = DAPLT_TYPE_PZ,
	.dat_type = DAT_HANDLE_TYPE_PZ,
	.invalid = DAT_INVALID_HANDLE_PZ,
	.busy = DAT_INVALID_STATE_PZ_IN_USE,
};

DAT_RETURN pz_create(DAT_IA_HANDLE ia_handle, DAT_PZ_HANDLE *handle)
{
	struct daplt_pz_create request = { .size = sizeof(request) };
	struct ia *ia __held = object_get(ia_handle, &ia_kind);
	struct object *pz __held = NULL;
	int error;

	if (!ia)
		return invalid_handle(&ia_kind);
	if (!handle)
		return bad_argument(2);
	pz = object_new(&pz_kind, ia);
	error = pz ? command(pz, DAPLT_PZ_CREATE, &request) : ENOMEM;
	if (error)
		return from_errno(error);
	pz->handle = request.out_handle;
	return publish_counted(pz, handle, DCNT_IA_PZ_CREATE);
}

DAT_RETURN pz_query(DAT_PZ_HANDLE handle, DAT_PZ_PARAM_MASK mask, DAT_PZ_PARAM *param)
{
	struct object *pz __held = object_get(handle, &pz_kind);
	DAT_RETURN result = check_query(mask, DAT_PZ_FIELD_ALL, param);

	if (!pz)
		return invalid_handle(&pz_kind);
	if (!result)
		param->ia_handle = ia_public_handle(pz->ia);
	return result;
}

DAT_RETURN pz_free(DAT_PZ_HANDLE handle)
{
	return free_counted(handle, &pz_kind, DCNT_IA_PZ_FREE);
}
