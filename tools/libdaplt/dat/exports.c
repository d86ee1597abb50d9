// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The functions that the DAT headers declare and libdat2 does not export. Like
 * libdat2's own, they work on the handles of any provider.
 */
#include "dat/cno.h"
#include "dat/ep.h"

DAT_RETURN dat_cno_fd_create(DAT_IA_HANDLE index, DAT_FD *fd, DAT_CNO_HANDLE *cno)
{
	DAT_IA_HANDLE ia;

	if (dats_get_ia_handle(index, &ia) || (uintptr_t)ia < LOWEST_POINTER)
		return invalid_handle(&ia_kind);
	return DAT_HANDLE_TO_PROVIDER(ia)->cno_fd_create_func(ia, fd, cno);
}

DAT_RETURN dat_csp_create(DAT_IA_HANDLE index, DAT_COMM *comm, DAT_IA_ADDRESS_PTR address,
			  DAT_EVD_HANDLE evd, DAT_CSP_HANDLE *csp)
{
	DAT_IA_HANDLE ia;

	if (dats_get_ia_handle(index, &ia) || (uintptr_t)ia < LOWEST_POINTER)
		return invalid_handle(&ia_kind);
	return DAT_HANDLE_TO_PROVIDER(ia)->csp_create_func(ia, comm, address, evd, csp);
}

DAT_RETURN dat_cno_trigger(DAT_CNO_HANDLE cno, DAT_EVD_HANDLE *evd)
{
	if ((uintptr_t)cno < LOWEST_POINTER)
		return invalid_handle(&cno_kind);
	return DAT_HANDLE_TO_PROVIDER(cno)->cno_trigger_func(cno, evd);
}

DAT_RETURN dat_csp_query(DAT_CSP_HANDLE csp, DAT_CSP_PARAM_MASK mask, DAT_CSP_PARAM *param)
{
	if ((uintptr_t)csp < LOWEST_POINTER)
		return failure(DAT_INVALID_HANDLE, DAT_INVALID_HANDLE_CSP);
	return DAT_HANDLE_TO_PROVIDER(csp)->csp_query_func(csp, mask, param);
}

DAT_RETURN dat_csp_free(DAT_CSP_HANDLE csp)
{
	if ((uintptr_t)csp < LOWEST_POINTER)
		return failure(DAT_INVALID_HANDLE, DAT_INVALID_HANDLE_CSP);
	return DAT_HANDLE_TO_PROVIDER(csp)->csp_free_func(csp);
}

DAT_RETURN dat_ep_common_connect(DAT_EP_HANDLE ep, DAT_IA_ADDRESS_PTR address,
				 DAT_TIMEOUT timeout, DAT_COUNT size, const DAT_PVOID data)
{
	if ((uintptr_t)ep < LOWEST_POINTER)
		return invalid_handle(&ep_kind);
	return DAT_HANDLE_TO_PROVIDER(ep)->ep_common_connect_func(ep, address, timeout, size, data);
}

DAT_RETURN dat_ep_post_send_with_invalidate(DAT_EP_HANDLE ep, DAT_COUNT segments,
					    DAT_LMR_TRIPLET *local, DAT_DTO_COOKIE cookie,
					    DAT_COMPLETION_FLAGS flags, DAT_BOOLEAN invalidate,
					    DAT_RMR_CONTEXT key)
{
	if ((uintptr_t)ep < LOWEST_POINTER)
		return invalid_handle(&ep_kind);
	return DAT_HANDLE_TO_PROVIDER(ep)->ep_post_send_with_invalidate_func(ep, segments, local, cookie, flags, invalidate,
						key);
}

DAT_RETURN dat_ep_post_rdma_read_to_rmr(DAT_EP_HANDLE ep, const DAT_RMR_TRIPLET *local,
					DAT_DTO_COOKIE cookie, const DAT_RMR_TRIPLET *remote,
					DAT_COMPLETION_FLAGS flags)
{
	if ((uintptr_t)ep < LOWEST_POINTER)
		return invalid_handle(&ep_kind);
	return DAT_HANDLE_TO_PROVIDER(ep)->ep_post_rdma_read_to_rmr_func(ep, local, cookie, remote, flags);
}

DAT_RETURN dat_rmr_create_for_ep(DAT_PZ_HANDLE pz, DAT_RMR_HANDLE *rmr)
{
	if ((uintptr_t)pz < LOWEST_POINTER)
		return invalid_handle(&pz_kind);
	return DAT_HANDLE_TO_PROVIDER(pz)->rmr_create_for_ep_func(pz, rmr);
}

/* Asks the provider of @name whether it is related to @other. */
static DAT_RETURN registry_ask(DAT_NAME_PTR name, DAT_NAME_PTR other, DAT_HA_RELATIONSHIP *answer)
{
	DAT_EVD_HANDLE async_evd = DAT_HANDLE_NULL;
	DAT_IA_HA_RELATED_FUNC ask;
	DAT_IA_HANDLE index, ia;
	DAT_BOOLEAN related;
	DAT_RETURN result;

	result = dat_ia_open(name, 1, &async_evd, &index);
	if (result)
		return result;
	dats_get_ia_handle(index, &ia);
	ask = DAT_HANDLE_TO_PROVIDER(ia)->ia_ha_related_func;
	if (!ask || ask(ia, other, &related))
		*answer = DAT_HA_UNKNOWN;
	else
		*answer = related ? DAT_HA_TRUE : DAT_HA_FALSE;
	return dat_ia_close(index, DAT_CLOSE_ABRUPT_FLAG);
}

DAT_RETURN dat_registry_providers_related(const DAT_NAME_PTR first, const DAT_NAME_PTR second,
					  DAT_HA_RELATIONSHIP *answer)
{
	DAT_HA_RELATIONSHIP forward, backward;
	DAT_RETURN result;

	if (!first || !second || !answer)
		return bad_argument(!first ? 1 : !second ? 2 : 3);
	result = registry_ask(first, second, &forward) ?: registry_ask(second, first, &backward);
	if (result)
		return result;
	if (forward == DAT_HA_UNKNOWN)
		*answer = backward;
	else if (backward == DAT_HA_UNKNOWN || backward == forward)
		*answer = forward;
	else
		*answer = DAT_HA_CONFLICTING;
	return DAT_SUCCESS;
}
