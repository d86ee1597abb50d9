// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The calls on other objects whose arguments differ. A query that has no structure
 * passes on the null pointer, for the provider to refuse.
 */
#include "translate.h"

IMPORT(cno_query);
IMPORT(cr_reject);
IMPORT(ep_create);
IMPORT(ep_create_with_srq);
IMPORT(ep_modify);
IMPORT(ep_query);
IMPORT(lmr_create);
IMPORT(lmr_query);
IMPORT(lmr_sync_rdma_read);
IMPORT(lmr_sync_rdma_write);
IMPORT(rmr_bind);
IMPORT(rmr_query);
IMPORT(srq_query);

/* The members that 2.0 put DAT_COMM before. */
#define MOVED_EP_FIELDS	(DAT_EP_FIELD_SRQ_HANDLE * 2 - DAT_EP_FIELD_LOCAL_IA_ADDRESS_PTR)

/* No device takes the longest that 2.0 can ask for, unless it takes any length. */
static DAT2_SEG_LENGTH length_to_v2(DAT_VLEN length)
{
	return length > UINT32_MAX ? UINT32_MAX : length;
}

static DAT2_EP_ATTR *ep_attr_to_v2(DAT2_EP_ATTR *to, const DAT_EP_ATTR *from)
{
	if (!from)
		return NULL;
	to->service_type = from->service_type;
	to->max_message_size = length_to_v2(from->max_message_size);
	to->max_rdma_size = length_to_v2(from->max_rdma_size);
	copy_members(&to->qos, &from->qos, &from->ep_transport_specific_count + 1);
	copy_members(&to->ep_transport_specific, &from->ep_transport_specific,
		     &from->ep_provider_specific + 1);
	return to;
}

static void ep_attr_to_v1(DAT_EP_ATTR *to, const DAT2_EP_ATTR *from)
{
	to->service_type = from->service_type;
	to->max_message_size = from->max_message_size;
	to->max_rdma_size = from->max_rdma_size;
	copy_members(&to->qos, &from->qos, &from->ep_transport_specific_count + 1);
	copy_members(&to->ep_transport_specific, &from->ep_transport_specific,
		     &from->ep_provider_specific + 1);
}

DAT_RETURN dat_ep_create(DAT_IA_HANDLE ia, DAT_PZ_HANDLE pz, DAT_EVD_HANDLE recv_evd,
			 DAT_EVD_HANDLE request_evd, DAT_EVD_HANDLE connect_evd,
			 const DAT_EP_ATTR *attr, DAT_EP_HANDLE *ep)
{
	DAT2_EP_ATTR wanted;

	return result_to_v1(dat2_ep_create(ia, pz, recv_evd, request_evd, connect_evd,
					   ep_attr_to_v2(&wanted, attr), ep));
}

DAT_RETURN dat_ep_create_with_srq(DAT_IA_HANDLE ia, DAT_PZ_HANDLE pz, DAT_EVD_HANDLE recv_evd,
				  DAT_EVD_HANDLE request_evd, DAT_EVD_HANDLE connect_evd,
				  DAT_SRQ_HANDLE srq, const DAT_EP_ATTR *attr, DAT_EP_HANDLE *ep)
{
	DAT2_EP_ATTR wanted;

	return result_to_v1(dat2_ep_create_with_srq(ia, pz, recv_evd, request_evd, connect_evd, srq,
						    ep_attr_to_v2(&wanted, attr), ep));
}

DAT_RETURN dat_ep_query(DAT_EP_HANDLE ep, DAT_EP_PARAM_MASK mask, DAT_EP_PARAM *param)
{
	DAT2_EP_PARAM found;
	DAT2_RETURN result = dat2_ep_query(ep, DAT2_EP_FIELD_ALL, param ? &found : NULL);

	if (result)
		return failure_to_v1(result);
	copy_members(&param->ia_handle, &found.ia_handle, &found.ep_state + 1);
	param->local_ia_address_ptr = found.local_ia_address_ptr;
	copy_members(&param->local_port_qual, &found.local_port_qual, &found.srq_handle + 1);
	ep_attr_to_v1(&param->ep_attr, &found.ep_attr);
	return DAT_SUCCESS;
}

DAT_RETURN dat_ep_modify(DAT_EP_HANDLE ep, DAT_EP_PARAM_MASK mask, const DAT_EP_PARAM *param)
{
	DAT2_EP_PARAM wanted = {};

	if (param) {
		copy_members(&wanted.pz_handle, &param->pz_handle, &param->srq_handle + 1);
		ep_attr_to_v2(&wanted.ep_attr, &param->ep_attr);
	}
	mask = (mask & DAT_EP_FIELD_ALL & ~MOVED_EP_FIELDS) | (mask & MOVED_EP_FIELDS) << 1;
	return result_to_v1(dat2_ep_modify(ep, mask, param ? &wanted : NULL));
}

DAT_RETURN dat_cr_reject(DAT_CR_HANDLE cr)
{
	return result_to_v1(dat2_cr_reject(cr, 0, NULL));
}

/* For a call to which 2.0 added the argument that has the subtype @added. */
static DAT_RETURN result_without(DAT_RETURN result, DAT_RETURN_SUBTYPE added)
{
	return result - (DAT_GET_SUBTYPE(result) > added &&
			 DAT_GET_SUBTYPE(result) <= DAT_INVALID_ARG10);
}

DAT_RETURN dat_lmr_create(DAT_IA_HANDLE ia, DAT_MEM_TYPE type, DAT_REGION_DESCRIPTION region,
			  DAT_VLEN length, DAT_PZ_HANDLE pz, DAT_MEM_PRIV_FLAGS rights,
			  DAT_LMR_HANDLE *lmr, DAT_LMR_CONTEXT *lmr_context,
			  DAT_RMR_CONTEXT *rmr_context, DAT_VLEN *registered_size,
			  DAT_VADDR *registered_address)
{
	DAT2_REGION_DESCRIPTION where;
	DAT2_RETURN result;

	memcpy(&where, &region, sizeof(where));
	/* A stray bit must not become the right to atomics. */
	result = dat2_lmr_create(ia, type, where, length, pz, rights & DAT_MEM_PRIV_ALL_FLAG,
				 DAT2_VA_TYPE_VA, lmr, lmr_context, rmr_context, registered_size,
				 registered_address);
	return result_without(result_to_v1(result), DAT_INVALID_ARG7);
}

DAT_RETURN dat_lmr_query(DAT_LMR_HANDLE lmr, DAT_LMR_PARAM_MASK mask, DAT_LMR_PARAM *param)
{
	DAT2_LMR_PARAM found;
	DAT2_RETURN result = dat2_lmr_query(lmr, DAT2_LMR_FIELD_ALL, param ? &found : NULL);

	if (result)
		return failure_to_v1(result);
	copy_members(&param->ia_handle, &found.ia_handle, &found.mem_priv + 1);
	copy_members(&param->lmr_context, &found.lmr_context, &found.rmr_context + 1);
	copy_members(&param->registered_size, &found.registered_size,
		     &found.registered_address + 1);
	return DAT_SUCCESS;
}

/* No provider on Linux reads the segments: user memory is registered only if DMA is coherent. */
DAT_RETURN dat_lmr_sync_rdma_read(DAT_IA_HANDLE ia, const DAT_LMR_TRIPLET *segments, DAT_VLEN count)
{
	return result_to_v1(dat2_lmr_sync_rdma_read(ia, NULL, 0));
}

DAT_RETURN dat_lmr_sync_rdma_write(DAT_IA_HANDLE ia, const DAT_LMR_TRIPLET *segments,
				   DAT_VLEN count)
{
	return result_to_v1(dat2_lmr_sync_rdma_write(ia, NULL, 0));
}

DAT_RETURN dat_rmr_bind(DAT_RMR_HANDLE rmr, const DAT_LMR_TRIPLET *range, DAT_MEM_PRIV_FLAGS rights,
			DAT_EP_HANDLE ep, DAT_RMR_COOKIE cookie, DAT_COMPLETION_FLAGS flags,
			DAT_RMR_CONTEXT *context)
{
	DAT2_LMR_TRIPLET segment;
	DAT2_RETURN result;

	if (range && !segment_to_v2(&segment, range))
		return refuse_long_segment(__func__);
	result = dat2_rmr_bind(rmr, DAT2_HANDLE_NULL, range ? &segment : NULL,
			       rights & DAT_MEM_PRIV_ALL_FLAG, DAT2_VA_TYPE_VA, ep,
			       (DAT2_RMR_COOKIE) { .as_64 = cookie.as_64 }, flags, context);
	return result_without(result_without(result_to_v1(result), DAT_INVALID_ARG5),
			      DAT_INVALID_ARG2);
}

DAT_RETURN dat_rmr_query(DAT_RMR_HANDLE rmr, DAT_RMR_PARAM_MASK mask, DAT_RMR_PARAM *param)
{
	DAT2_RMR_PARAM found;
	DAT2_RETURN result = dat2_rmr_query(rmr, mask, param ? &found : NULL);

	if (result)
		return failure_to_v1(result);
	copy_members(&param->ia_handle, &found.ia_handle, &found.pz_handle + 1);
	param->lmr_triplet = (DAT_LMR_TRIPLET) {
		.lmr_context = found.lmr_triplet.lmr_context,
		.virtual_address = found.lmr_triplet.virtual_address,
		.segment_length = found.lmr_triplet.segment_length,
	};
	copy_members(&param->mem_priv, &found.mem_priv, &found.rmr_context + 1);
	return DAT_SUCCESS;
}

DAT_RETURN dat_srq_query(DAT_SRQ_HANDLE srq, DAT_SRQ_PARAM_MASK mask, DAT_SRQ_PARAM *param)
{
	DAT2_SRQ_PARAM found;
	DAT2_RETURN result = dat2_srq_query(srq, mask, param ? &found : NULL);

	if (result)
		return failure_to_v1(result);
	copy_members(&param->ia_handle, &found.ia_handle, &found.outstanding_dto_count + 1);
	param->srq_state = found.srq_state == DAT2_SRQ_STATE_OPERATIONAL ?
			   DAT_SRQ_STATE_OPERATIONAL : DAT_SRQ_STATE_ERROR;
	return DAT_SUCCESS;
}

DAT_RETURN dat_cno_query(DAT_CNO_HANDLE cno, DAT_CNO_PARAM_MASK mask, DAT_CNO_PARAM *param)
{
	DAT2_CNO_PARAM found;
	DAT2_RETURN result = dat2_cno_query(cno, DAT2_CNO_FIELD_ALL, param ? &found : NULL);

	if (result)
		return failure_to_v1(result);
	*param = (DAT_CNO_PARAM) { .ia_handle = found.ia_handle };
	if (found.proxy_type == DAT2_PROXY_TYPE_AGENT)
		memcpy(&param->agent, &found.proxy.agent, sizeof(param->agent));
	return DAT_SUCCESS;
}
