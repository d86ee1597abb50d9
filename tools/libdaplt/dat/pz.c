// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Protection zones. */
#include "dat/pz.h"
#include "verbs/qp.h"

static void pz_stop(struct object *object)
{
	pd_stop(((struct pz *)object)->pd);
}

static void pz_free_object(struct object *object)
{
	struct pz *pz = (struct pz *)object;

	qp_free_spare(object->ia->context);
	pd_put(pz->pd);
	usage_free(&object->ia->usage, pz->usage);
}

struct kind pz_kind = {
	.size = sizeof(struct pz),
	.dat_type = DAT_HANDLE_TYPE_PZ,
	.invalid = DAT_INVALID_HANDLE_PZ,
	.busy = DAT_INVALID_STATE_PZ_IN_USE,
	.stage = STAGE_ZONES,
	.stop = pz_stop,
	.free = pz_free_object,
};

DAT_RETURN pz_create(DAT_IA_HANDLE ia_handle, DAT_PZ_HANDLE *handle)
{
	struct ia *ia __held = object_get(ia_handle, &ia_kind);
	struct pz *pz __held = NULL;
	DAT_RETURN result;

	if (!ia)
		return invalid_handle(&ia_kind);
	if (!handle)
		return refuse_null(ARGUMENT(2), "pz_handle");
	ia_guard(ia);
	pz = object_new(&pz_kind, ia);
	if (!pz)
		return from_errno(ENOMEM);
	result = ia_check(ia) ?:
		 from_errno(usage_alloc(&ia->usage, pz->base.fd, DAPLT_TYPE_PZ, &pz->usage) ?:
			    pd_create(ia->context, &pz->pd));
	return object_finish(&pz->base, result, handle, DCNT_IA_PZ_CREATE);
}

DAT_RETURN pz_query(DAT_PZ_HANDLE handle, DAT_PZ_PARAM_MASK mask, DAT_PZ_PARAM *param)
{
	struct object *pz __held = object_get(handle, &pz_kind);

	if (!pz)
		return invalid_handle(&pz_kind);
	if (!param)
		return refuse_null(ARGUMENT(3), "param");
	param->ia_handle = ia_public_handle(pz->ia);
	return DAT_SUCCESS;
}

DAT_RETURN pz_free(DAT_PZ_HANDLE handle)
{
	return free_counted(handle, &pz_kind, DCNT_IA_PZ_FREE);
}
