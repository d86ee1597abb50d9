// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Public, reserved and common service points, which are one kind of object to the module. */
#include "dat/ep.h"
#include "dat/sp.h"

static void sp_free_object(struct object *object)
{
	if (object->handle)
		command_free(object, DAPLT_TYPE_SP);
	object_unuse(((struct sp *)object)->evd);
}

static struct kind psp_kind = {
	.size = sizeof(struct sp),
	.dat_type = DAT_HANDLE_TYPE_PSP,
	.invalid = DAT_INVALID_HANDLE_PSP,
	.free = sp_free_object,
};

static struct kind rsp_kind = {
	.size = sizeof(struct sp),
	.dat_type = DAT_HANDLE_TYPE_RSP,
	.invalid = DAT_INVALID_HANDLE_RSP,
	.free = sp_free_object,
};

static struct kind csp_kind = {
	.size = sizeof(struct sp),
	.dat_type = DAT_HANDLE_TYPE_CSP,
	.invalid = DAT_INVALID_HANDLE_CSP,
	.free = sp_free_object,
};

/* Another thread can take a request from the EVD before the module has returned. */
static DAT_RETURN sp_listen(struct sp *sp, struct sp *model, struct ep *ep)
{
	struct daplt_sp_create request = COMMAND(sp_create, .context = to_u64(sp),
						 .evd = handle_of(sp->evd), .ep = handle_of(ep),
						 .port = qualifier_port(model->qualifier));
	int error;

	guard(&sp->base.lock);
	error = command(&sp->base, DAPLT_SP_CREATE, &request);
	if (error == EADDRINUSE && !model->qualifier)
		return failure(DAT_CONN_QUAL_UNAVAILABLE, DAT_NO_SUBTYPE);
	if (error == EADDRINUSE && sp->base.kind == &csp_kind)
		return failure(DAT_PORT_IN_USE, DAT_NO_SUBTYPE);
	if (error)
		return ep ? ep_result(ep, error) : from_errno(error);

	model->qualifier = model->qualifier ?: request.out_port;
	sp->base.handle = request.out_handle;
	sp->qualifier = model->qualifier;
	sp->flags = model->flags;
	sp->ep = ep;
	sp->comm = model->comm;
	sp->address = sp->base.ia->address;
	/* Both families have the port in the same place. */
	sp->address.v4.sin_port = htons(request.out_port);
	return DAT_SUCCESS;
}

/* @model has all but the base. If its qualifier is 0, a free one is stored there. */
static DAT_RETURN sp_create(const char *call, struct kind *kind, struct ia *ia, struct sp *model,
			    DAT_HANDLE *handle)
{
	struct ep *ep __held = object_get_in(model->ep, &ep_kind, ia);
	DAT_IA_COUNTERS counter = ep ? DCNT_IA_RSP_CREATE :
				  model->qualifier ? DCNT_IA_PSP_CREATE : DCNT_IA_PSP_CREATE_ANY;
	struct sp *sp __held = NULL;
	DAT_RETURN result;

	if (!ia)
		return invalid_handle(&ia_kind);
	if (kind == &rsp_kind && !ep)
		return invalid_handle(&ep_kind);
	ia_guard(ia);
	sp = object_new(kind, ia);
	if (!sp)
		return from_errno(ENOMEM);
	sp->evd = object_use(model->evd, &evd_kind, ia);
	if (!sp->evd || !(sp->evd->flags & DAT_EVD_CR_FLAG))
		result = failure(DAT_INVALID_HANDLE, DAT_INVALID_HANDLE_EVD_CR);
	else if (model->flags & ~DAT_PSP_PROVIDER_FLAG)
		result = check_range((struct argument){ call, 4 }, "psp_flags", model->flags,
				     DAT_PSP_CONSUMER_FLAG, DAT_PSP_PROVIDER_FLAG);
	else if (!handle)
		result = refuse_null((struct argument){ call, 5 }, "sp_handle");
	else
		result = ia_check(ia) ?: sp_listen(sp, model, ep);
	return object_finish(&sp->base, result, handle, counter);
}

DAT_RETURN psp_create(DAT_IA_HANDLE ia_handle, DAT_CONN_QUAL qualifier, DAT_EVD_HANDLE evd,
		      DAT_PSP_FLAGS flags, DAT_PSP_HANDLE *handle)
{
	struct ia *ia __held = object_get(ia_handle, &ia_kind);
	struct sp model = { .qualifier = qualifier, .evd = evd, .flags = flags };

	if (!qualifier)
		return refuse(ARGUMENT(2), "conn_qual must not be 0; see dat_psp_create_any");
	return sp_create(__func__, &psp_kind, ia, &model, handle);
}

DAT_RETURN psp_create_any(DAT_IA_HANDLE ia_handle, DAT_CONN_QUAL *qualifier, DAT_EVD_HANDLE evd,
			  DAT_PSP_FLAGS flags, DAT_PSP_HANDLE *handle)
{
	struct ia *ia __held = object_get(ia_handle, &ia_kind);
	struct sp model = { .evd = evd, .flags = flags };
	DAT_RETURN result;

	if (!qualifier)
		return refuse_null(ARGUMENT(2), "conn_qual");
	result = sp_create(__func__, &psp_kind, ia, &model, handle);
	if (!result)
		*qualifier = model.qualifier;
	return result;
}

DAT_RETURN rsp_create(DAT_IA_HANDLE ia_handle, DAT_CONN_QUAL qualifier, DAT_EP_HANDLE ep,
		      DAT_EVD_HANDLE evd, DAT_RSP_HANDLE *handle)
{
	struct ia *ia __held = object_get(ia_handle, &ia_kind);
	struct sp model = { .qualifier = qualifier, .evd = evd, .ep = ep };
	DAT_RETURN result;

	if (!qualifier)
		return refuse(ARGUMENT(2), "conn_qual must not be 0");
	if (ep || !ia)
		return sp_create(__func__, &rsp_kind, ia, &model, handle);
	model.flags = DAT_PSP_PROVIDER_FLAG;
	result = ep_create_for_rsp(ia, &model.ep) ?:
		 sp_create(__func__, &rsp_kind, ia, &model, handle);
	if (result)
		ep_free(model.ep);
	return result;
}

static bool csp_address_fits(const struct ia *ia, const struct daplt_address *address)
{
	struct daplt_address own;

	address_from_socket(&own, &ia->address.any);
	return address->family == own.family &&
	       (!memcmp(address->bytes, own.bytes, sizeof(own.bytes)) ||
		!memcmp(address->bytes, &in6addr_any, sizeof(own.bytes)));
}

DAT_RETURN csp_create(DAT_IA_HANDLE ia_handle, DAT_COMM *comm, DAT_IA_ADDRESS_PTR local,
		      DAT_EVD_HANDLE evd, DAT_CSP_HANDLE *handle)
{
	struct ia *ia __held = object_get(ia_handle, &ia_kind);
	struct sp model = { .evd = evd };
	struct daplt_address address;

	if (!ia)
		return invalid_handle(&ia_kind);
	if (!comm || !local)
		return comm ? refuse_null(ARGUMENT(3), "address") :
			      refuse_null(ARGUMENT(2), "comm");
	if (comm->domain != ia->address.any.sa_family || comm->type != SOCK_STREAM ||
	    (comm->protocol && comm->protocol != IPPROTO_TCP))
		return failure(DAT_COMM_NOT_SUPPORTED, DAT_NO_SUBTYPE);
	if (!address_from_socket(&address, local) || !csp_address_fits(ia, &address))
		return errno_result(EAFNOSUPPORT);
	model.comm = *comm;
	model.qualifier = address_port(&address);
	return sp_create(__func__, &csp_kind, ia, &model, handle);
}

DAT_RETURN psp_query(DAT_PSP_HANDLE handle, DAT_PSP_PARAM_MASK mask, DAT_PSP_PARAM *param)
{
	struct sp *sp __held = object_get(handle, &psp_kind);

	if (!sp)
		return invalid_handle(&psp_kind);
	if (!param)
		return refuse_null(ARGUMENT(3), "param");
	*param = (DAT_PSP_PARAM) {
		ia_public_handle(sp->base.ia), sp->qualifier, sp->evd, sp->flags
	};
	return DAT_SUCCESS;
}

DAT_RETURN rsp_query(DAT_RSP_HANDLE handle, DAT_RSP_PARAM_MASK mask, DAT_RSP_PARAM *param)
{
	struct sp *sp __held = object_get(handle, &rsp_kind);

	if (!sp)
		return invalid_handle(&rsp_kind);
	if (!param)
		return refuse_null(ARGUMENT(3), "param");
	*param = (DAT_RSP_PARAM) {
		ia_public_handle(sp->base.ia), sp->qualifier, sp->evd, sp->ep
	};
	return DAT_SUCCESS;
}

DAT_RETURN csp_query(DAT_CSP_HANDLE handle, DAT_CSP_PARAM_MASK mask, DAT_CSP_PARAM *param)
{
	struct sp *sp __held = object_get(handle, &csp_kind);

	if (!sp)
		return invalid_handle(&csp_kind);
	if (!param)
		return refuse_null(ARGUMENT(3), "param");
	*param = (DAT_CSP_PARAM) {
		ia_public_handle(sp->base.ia), &sp->comm, &sp->address.any, sp->evd
	};
	return DAT_SUCCESS;
}

DAT_RETURN psp_free(DAT_PSP_HANDLE handle)
{
	return free_counted(handle, &psp_kind, DCNT_IA_PSP_FREE);
}

DAT_RETURN rsp_free(DAT_RSP_HANDLE handle)
{
	struct sp *sp __held = object_get(handle, &rsp_kind);
	struct object *ep __held = sp ? object_get(sp->ep, &ep_kind) : NULL;
	DAT_RETURN result = free_counted(handle, &rsp_kind, DCNT_IA_RSP_FREE);

	/* The provider's own endpoint goes too, unless the module says that a request has it. */
	if (!result && ep && ep->implicit)
		ep_free(ep);
	return result;
}

DAT_RETURN csp_free(DAT_CSP_HANDLE handle)
{
	return free_counted(handle, &csp_kind, DCNT_IA_PSP_FREE);
}
