// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Remote memory regions: windows on LMRs. An RMR's lock comes before an endpoint's. */
#include "dat/ep.h"
#include "dat/lmr.h"
#include "dat/post.h"
#include "dat/rmr.h"
#include "verbs/window.h"

struct rmr {
	struct object base;
	struct pz *pz;		/* used */
	struct binding binding;
};

static void rmr_stop(struct object *object)
{
	binding_revoke(&((struct rmr *)object)->binding);
}

static void rmr_free_object(struct object *object)
{
	struct rmr *rmr = (struct rmr *)object;

	if (rmr->binding.pd)
		rmr_stop(object);
	usage_free(&object->ia->usage, rmr->binding.usage);
	object_unuse(rmr->pz);
}

static struct kind rmr_kind = {
	.size = sizeof(struct rmr),
	.dat_type = DAT_HANDLE_TYPE_RMR,
	.invalid = DAT_INVALID_HANDLE_RMR,
	.stage = STAGE_WINDOWS,
	.stop = rmr_stop,
	.free = rmr_free_object,
};

static DAT_RETURN rmr_new(DAT_PZ_HANDLE pz_handle, bool ep_scope, DAT_RMR_HANDLE *handle)
{
	struct object *pz __held = object_get(pz_handle, &pz_kind);
	struct rmr *rmr __held = NULL;
	DAT_RETURN result;
	struct ia *ia;

	if (!pz)
		return invalid_handle(&pz_kind);
	if (!handle)
		return refuse_null((struct argument){ "rmr_create", 2 }, "rmr_handle");
	ia = pz->ia;
	if (ep_scope && !(limits_of(ia)->caps & CAP_EP_WINDOW))
		return not_supported();
	ia_guard(ia);
	rmr = object_new(&rmr_kind, ia);
	if (!rmr)
		return from_errno(ENOMEM);
	rmr->pz = object_use(pz, &pz_kind, ia);
	if (!rmr->pz)
		return invalid_handle(&pz_kind);
	rmr->binding = (struct binding){ &rmr->base, rmr->pz->pd, .ep_scope = ep_scope };
	result = ia_check(ia) ?:
		 from_errno(usage_alloc(&ia->usage, pz->fd, DAPLT_TYPE_RMR, &rmr->binding.usage));
	return object_finish(&rmr->base, result, handle, DCNT_IA_RMR_CREATE);
}

DAT_RETURN rmr_create(DAT_PZ_HANDLE pz, DAT_RMR_HANDLE *handle)
{
	return rmr_new(pz, false, handle);
}

DAT_RETURN rmr_create_for_ep(DAT_PZ_HANDLE pz, DAT_RMR_HANDLE *handle)
{
	return rmr_new(pz, true, handle);
}

DAT_RETURN rmr_query(DAT_RMR_HANDLE handle, DAT_RMR_PARAM_MASK mask, DAT_RMR_PARAM *param)
{
	struct rmr *rmr __locked = object_lock(handle, &rmr_kind);
	struct bind bind;

	if (!rmr)
		return invalid_handle(&rmr_kind);
	if (!param)
		return refuse_null(ARGUMENT(3), "param");
	bind = binding_query(&rmr->binding);
	*param = (DAT_RMR_PARAM) {
		.ia_handle = ia_public_handle(rmr->base.ia),
		.pz_handle = rmr->pz,
		.lmr_triplet = bind.segment,
		.mem_priv = bind.rights,
		.rmr_context = bind.key,
		.rmr_scope = rmr->binding.ep_scope ? DAT_RMR_SCOPE_EP : DAT_RMR_SCOPE_PZ,
		.va_type = DAT_VA_TYPE_VA,
	};
	return DAT_SUCCESS;
}

static DAT_RETURN rmr_post(struct rmr *rmr, struct ep *ep, struct bind *bind, uint64_t cookie,
			   uint32_t flags)
{
	int error;

	guard(&rmr->base.lock);
	guard(&ep->base.lock);
	if (!object_live(&rmr->base) || !object_live(&ep->base))
		return invalid_handle(object_live(&ep->base) ? &rmr_kind : &ep_kind);
	error = ep->qp ? binding_bind(&rmr->binding, ep->qp, bind, cookie, flags) : EBADFD;
	if (error == ERANGE)
		return refuse((struct argument){ "rmr_bind", 3 }, "lmr_triplet is outside its LMR");
	return ep_result(ep, error);
}

DAT_RETURN rmr_bind(DAT_RMR_HANDLE handle, DAT_LMR_HANDLE lmr_handle,
		    const DAT_LMR_TRIPLET *segment, DAT_MEM_PRIV_FLAGS privileges,
		    DAT_VA_TYPE va_type, DAT_EP_HANDLE ep_handle, DAT_RMR_COOKIE cookie,
		    DAT_COMPLETION_FLAGS flags, DAT_RMR_CONTEXT *key)
{
	struct rmr *rmr __held = object_get(handle, &rmr_kind);
	struct ia *ia = rmr ? rmr->base.ia : NULL;
	struct lmr *lmr __held = object_get_in(lmr_handle, &lmr_kind, ia);
	struct ep *ep __held = object_get_in(ep_handle, &ep_kind, ia);
	struct bind bind = { .rights = privileges & ALL_RIGHTS };
	DAT_RETURN result;

	if (!ep)
		return invalid_handle(rmr ? &ep_kind : &rmr_kind);
	if (!segment)
		return refuse_null(ARGUMENT(3), "lmr_triplet");
	/* DAT 1.2 has no such argument: there the triplet alone names the LMR. */
	if (segment->segment_length && lmr_handle && !lmr)
		return invalid_handle(&lmr_kind);
	if (va_type == DAT_VA_TYPE_ZB)
		return refuse_with(not_supported(), __func__, "va_type must not be DAT_VA_TYPE_ZB");
	if (segment->segment_length && lmr && segment->lmr_context != lmr->param.lmr_context)
		return errno_result(ENOKEY);

	bind.segment = *segment;
	ia_guard(ia);
	ep_catch_up(ep);
	result = ia_check(ia) ?: rmr_post(rmr, ep, &bind, cookie.as_64, flags & REQUEST_FLAGS);
	if (!result && key)
		*key = bind.key;
	return result;
}

DAT_RETURN rmr_free(DAT_RMR_HANDLE handle)
{
	return free_counted(handle, &rmr_kind, DCNT_IA_RMR_FREE);
}
