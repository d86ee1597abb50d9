// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The ten calls of DAT 2.0 that OFA's libdat2 lacks. The provider exports them too, for
 * programs on that registry, so they may use only what both registries export.
 */
#include "libdat/forward.h"

DAT_RETURN dat_rmr_create_for_ep(DAT_PZ_HANDLE pz, DAT_RMR_HANDLE *rmr)
{
	return forward(rmr_create_for_ep, DAT_INVALID_HANDLE_PZ, pz, rmr);
}

DAT_RETURN dat_ep_common_connect(DAT_EP_HANDLE ep, DAT_IA_ADDRESS_PTR address, DAT_TIMEOUT timeout,
				 DAT_COUNT size, const DAT_PVOID data)
{
	return forward(ep_common_connect, DAT_INVALID_HANDLE_EP, ep, address, timeout, size, data);
}

DAT_RETURN dat_csp_create(DAT_IA_HANDLE ia, DAT_COMM *comm, DAT_IA_ADDRESS_PTR address,
			  DAT_EVD_HANDLE evd, DAT_CSP_HANDLE *csp)
{
	return forward_ia(csp_create, ia, comm, address, evd, csp);
}

DAT_RETURN dat_csp_query(DAT_CSP_HANDLE csp, DAT_CSP_PARAM_MASK mask, DAT_CSP_PARAM *param)
{
	return forward(csp_query, DAT_INVALID_HANDLE_CSP, csp, mask, param);
}

DAT_RETURN dat_csp_free(DAT_CSP_HANDLE csp)
{
	return forward(csp_free, DAT_INVALID_HANDLE_CSP, csp);
}

DAT_RETURN dat_ep_post_send_with_invalidate(DAT_EP_HANDLE ep, DAT_COUNT count,
					    DAT_LMR_TRIPLET *local, DAT_DTO_COOKIE cookie,
					    DAT_COMPLETION_FLAGS flags, DAT_BOOLEAN invalidate,
					    DAT_RMR_CONTEXT context)
{
	return forward(ep_post_send_with_invalidate, DAT_INVALID_HANDLE_EP, ep, count, local,
		       cookie, flags, invalidate, context);
}

DAT_RETURN dat_ep_post_rdma_read_to_rmr(DAT_EP_HANDLE ep, const DAT_RMR_TRIPLET *local,
					DAT_DTO_COOKIE cookie, const DAT_RMR_TRIPLET *remote,
					DAT_COMPLETION_FLAGS flags)
{
	return forward(ep_post_rdma_read_to_rmr, DAT_INVALID_HANDLE_EP, ep, local, cookie, remote,
		       flags);
}

DAT_RETURN dat_cno_fd_create(DAT_IA_HANDLE ia, DAT_FD *fd, DAT_CNO_HANDLE *cno)
{
	return forward_ia(cno_fd_create, ia, fd, cno);
}

DAT_RETURN dat_cno_trigger(DAT_CNO_HANDLE cno, DAT_EVD_HANDLE *evd)
{
	return forward(cno_trigger, DAT_INVALID_HANDLE_CNO, cno, evd);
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
	ia = ia_object(index);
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
