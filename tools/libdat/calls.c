// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The calls that only pass through. DAT has no subtype for an EVD as such; these use OFA's. */
#include "libdat/forward.h"

DAT_RETURN dat_get_handle_type(DAT_HANDLE handle, DAT_HANDLE_TYPE *type)
{
	return forward(get_handle_type, DAT_INVALID_HANDLE1, any_object(handle), type);
}

DAT_RETURN dat_set_consumer_context(DAT_HANDLE handle, DAT_CONTEXT context)
{
	return forward(set_consumer_context, DAT_INVALID_HANDLE1, any_object(handle), context);
}

DAT_RETURN dat_get_consumer_context(DAT_HANDLE handle, DAT_CONTEXT *context)
{
	return forward(get_consumer_context, DAT_INVALID_HANDLE1, any_object(handle), context);
}

DAT_RETURN dat_pz_create(DAT_IA_HANDLE ia, DAT_PZ_HANDLE *pz)
{
	return forward_ia(pz_create, ia, pz);
}

DAT_RETURN dat_pz_query(DAT_PZ_HANDLE pz, DAT_PZ_PARAM_MASK mask, DAT_PZ_PARAM *param)
{
	return forward(pz_query, DAT_INVALID_HANDLE_PZ, pz, mask, param);
}

DAT_RETURN dat_pz_free(DAT_PZ_HANDLE pz)
{
	return forward(pz_free, DAT_INVALID_HANDLE_PZ, pz);
}

DAT_RETURN dat_lmr_create(DAT_IA_HANDLE ia, DAT_MEM_TYPE type, DAT_REGION_DESCRIPTION region,
			  DAT_VLEN length, DAT_PZ_HANDLE pz, DAT_MEM_PRIV_FLAGS rights,
			  DAT_VA_TYPE va_type, DAT_LMR_HANDLE *lmr, DAT_LMR_CONTEXT *lmr_context,
			  DAT_RMR_CONTEXT *rmr_context, DAT_VLEN *registered_size,
			  DAT_VADDR *registered_address)
{
	return forward_ia(lmr_create, ia, type, region, length, pz, rights, va_type, lmr,
			  lmr_context, rmr_context, registered_size, registered_address);
}

DAT_RETURN dat_lmr_query(DAT_LMR_HANDLE lmr, DAT_LMR_PARAM_MASK mask, DAT_LMR_PARAM *param)
{
	return forward(lmr_query, DAT_INVALID_HANDLE_LMR, lmr, mask, param);
}

DAT_RETURN dat_lmr_free(DAT_LMR_HANDLE lmr)
{
	return forward(lmr_free, DAT_INVALID_HANDLE_LMR, lmr);
}

DAT_RETURN dat_lmr_sync_rdma_read(DAT_IA_HANDLE ia, const DAT_LMR_TRIPLET *segments, DAT_VLEN count)
{
	return forward_ia(lmr_sync_rdma_read, ia, segments, count);
}

DAT_RETURN dat_lmr_sync_rdma_write(DAT_IA_HANDLE ia, const DAT_LMR_TRIPLET *segments,
				   DAT_VLEN count)
{
	return forward_ia(lmr_sync_rdma_write, ia, segments, count);
}

DAT_RETURN dat_rmr_create(DAT_PZ_HANDLE pz, DAT_RMR_HANDLE *rmr)
{
	return forward(rmr_create, DAT_INVALID_HANDLE_PZ, pz, rmr);
}

DAT_RETURN dat_rmr_query(DAT_RMR_HANDLE rmr, DAT_RMR_PARAM_MASK mask, DAT_RMR_PARAM *param)
{
	return forward(rmr_query, DAT_INVALID_HANDLE_RMR, rmr, mask, param);
}

DAT_RETURN dat_rmr_bind(DAT_RMR_HANDLE rmr, DAT_LMR_HANDLE lmr, const DAT_LMR_TRIPLET *range,
			DAT_MEM_PRIV_FLAGS rights, DAT_VA_TYPE va_type, DAT_EP_HANDLE ep,
			DAT_RMR_COOKIE cookie, DAT_COMPLETION_FLAGS flags, DAT_RMR_CONTEXT *context)
{
	return forward(rmr_bind, DAT_INVALID_HANDLE_RMR, rmr, lmr, range, rights, va_type, ep,
		       cookie, flags, context);
}

DAT_RETURN dat_rmr_free(DAT_RMR_HANDLE rmr)
{
	return forward(rmr_free, DAT_INVALID_HANDLE_RMR, rmr);
}

DAT_RETURN dat_ia_query(DAT_IA_HANDLE ia, DAT_EVD_HANDLE *async_evd, DAT_IA_ATTR_MASK ia_mask,
			DAT_IA_ATTR *ia_attr, DAT_PROVIDER_ATTR_MASK provider_mask,
			DAT_PROVIDER_ATTR *provider_attr)
{
	return forward_ia(ia_query, ia, async_evd, ia_mask, ia_attr, provider_mask, provider_attr);
}

DAT_RETURN dat_ep_connect(DAT_EP_HANDLE ep, DAT_IA_ADDRESS_PTR address, DAT_CONN_QUAL qualifier,
			  DAT_TIMEOUT timeout, DAT_COUNT size, const DAT_PVOID data, DAT_QOS qos,
			  DAT_CONNECT_FLAGS flags)
{
	return forward(ep_connect, DAT_INVALID_HANDLE_EP, ep, address, qualifier, timeout, size,
		       data, qos, flags);
}

DAT_RETURN dat_ep_dup_connect(DAT_EP_HANDLE ep, DAT_EP_HANDLE model, DAT_TIMEOUT timeout,
			      DAT_COUNT size, const DAT_PVOID data, DAT_QOS qos)
{
	return forward(ep_dup_connect, DAT_INVALID_HANDLE_EP, ep, model, timeout, size, data, qos);
}

DAT_RETURN dat_ep_disconnect(DAT_EP_HANDLE ep, DAT_CLOSE_FLAGS flags)
{
	return forward(ep_disconnect, DAT_INVALID_HANDLE_EP, ep, flags);
}

DAT_RETURN dat_psp_create(DAT_IA_HANDLE ia, DAT_CONN_QUAL qualifier, DAT_EVD_HANDLE evd,
			  DAT_PSP_FLAGS flags, DAT_PSP_HANDLE *psp)
{
	return forward_ia(psp_create, ia, qualifier, evd, flags, psp);
}

DAT_RETURN dat_psp_create_any(DAT_IA_HANDLE ia, DAT_CONN_QUAL *qualifier, DAT_EVD_HANDLE evd,
			      DAT_PSP_FLAGS flags, DAT_PSP_HANDLE *psp)
{
	return forward_ia(psp_create_any, ia, qualifier, evd, flags, psp);
}

DAT_RETURN dat_psp_query(DAT_PSP_HANDLE psp, DAT_PSP_PARAM_MASK mask, DAT_PSP_PARAM *param)
{
	return forward(psp_query, DAT_INVALID_HANDLE_PSP, psp, mask, param);
}

DAT_RETURN dat_psp_free(DAT_PSP_HANDLE psp)
{
	return forward(psp_free, DAT_INVALID_HANDLE_PSP, psp);
}

DAT_RETURN dat_rsp_create(DAT_IA_HANDLE ia, DAT_CONN_QUAL qualifier, DAT_EP_HANDLE ep,
			  DAT_EVD_HANDLE evd, DAT_RSP_HANDLE *rsp)
{
	return forward_ia(rsp_create, ia, qualifier, ep, evd, rsp);
}

DAT_RETURN dat_rsp_query(DAT_RSP_HANDLE rsp, DAT_RSP_PARAM_MASK mask, DAT_RSP_PARAM *param)
{
	return forward(rsp_query, DAT_INVALID_HANDLE_RSP, rsp, mask, param);
}

DAT_RETURN dat_rsp_free(DAT_RSP_HANDLE rsp)
{
	return forward(rsp_free, DAT_INVALID_HANDLE_RSP, rsp);
}

DAT_RETURN dat_cr_query(DAT_CR_HANDLE cr, DAT_CR_PARAM_MASK mask, DAT_CR_PARAM *param)
{
	return forward(cr_query, DAT_INVALID_HANDLE_CR, cr, mask, param);
}

DAT_RETURN dat_cr_accept(DAT_CR_HANDLE cr, DAT_EP_HANDLE ep, DAT_COUNT size, const DAT_PVOID data)
{
	return forward(cr_accept, DAT_INVALID_HANDLE_CR, cr, ep, size, data);
}

DAT_RETURN dat_cr_reject(DAT_CR_HANDLE cr, DAT_COUNT size, const DAT_PVOID data)
{
	return forward(cr_reject, DAT_INVALID_HANDLE_CR, cr, size, data);
}

DAT_RETURN dat_cr_handoff(DAT_CR_HANDLE cr, DAT_CONN_QUAL qualifier)
{
	return forward(cr_handoff, DAT_INVALID_HANDLE_CR, cr, qualifier);
}

DAT_RETURN dat_ep_create(DAT_IA_HANDLE ia, DAT_PZ_HANDLE pz, DAT_EVD_HANDLE recv_evd,
			 DAT_EVD_HANDLE request_evd, DAT_EVD_HANDLE connect_evd,
			 const DAT_EP_ATTR *attr, DAT_EP_HANDLE *ep)
{
	return forward_ia(ep_create, ia, pz, recv_evd, request_evd, connect_evd, attr, ep);
}

DAT_RETURN dat_ep_create_with_srq(DAT_IA_HANDLE ia, DAT_PZ_HANDLE pz, DAT_EVD_HANDLE recv_evd,
				  DAT_EVD_HANDLE request_evd, DAT_EVD_HANDLE connect_evd,
				  DAT_SRQ_HANDLE srq, const DAT_EP_ATTR *attr, DAT_EP_HANDLE *ep)
{
	return forward_ia(ep_create_with_srq, ia, pz, recv_evd, request_evd, connect_evd, srq, attr,
			  ep);
}

DAT_RETURN dat_ep_query(DAT_EP_HANDLE ep, DAT_EP_PARAM_MASK mask, DAT_EP_PARAM *param)
{
	return forward(ep_query, DAT_INVALID_HANDLE_EP, ep, mask, param);
}

DAT_RETURN dat_ep_modify(DAT_EP_HANDLE ep, DAT_EP_PARAM_MASK mask, const DAT_EP_PARAM *param)
{
	return forward(ep_modify, DAT_INVALID_HANDLE_EP, ep, mask, param);
}

DAT_RETURN dat_ep_get_status(DAT_EP_HANDLE ep, DAT_EP_STATE *state, DAT_BOOLEAN *recv_idle,
			     DAT_BOOLEAN *request_idle)
{
	return forward(ep_get_status, DAT_INVALID_HANDLE_EP, ep, state, recv_idle, request_idle);
}

DAT_RETURN dat_ep_reset(DAT_EP_HANDLE ep)
{
	return forward(ep_reset, DAT_INVALID_HANDLE_EP, ep);
}

DAT_RETURN dat_ep_free(DAT_EP_HANDLE ep)
{
	return forward(ep_free, DAT_INVALID_HANDLE_EP, ep);
}

DAT_RETURN dat_ep_post_recv(DAT_EP_HANDLE ep, DAT_COUNT count, DAT_LMR_TRIPLET *local,
			    DAT_DTO_COOKIE cookie, DAT_COMPLETION_FLAGS flags)
{
	return forward(ep_post_recv, DAT_INVALID_HANDLE_EP, ep, count, local, cookie, flags);
}

DAT_RETURN dat_ep_post_send(DAT_EP_HANDLE ep, DAT_COUNT count, DAT_LMR_TRIPLET *local,
			    DAT_DTO_COOKIE cookie, DAT_COMPLETION_FLAGS flags)
{
	return forward(ep_post_send, DAT_INVALID_HANDLE_EP, ep, count, local, cookie, flags);
}

DAT_RETURN dat_ep_post_rdma_write(DAT_EP_HANDLE ep, DAT_COUNT count, DAT_LMR_TRIPLET *local,
				  DAT_DTO_COOKIE cookie, const DAT_RMR_TRIPLET *remote,
				  DAT_COMPLETION_FLAGS flags)
{
	return forward(ep_post_rdma_write, DAT_INVALID_HANDLE_EP, ep, count, local, cookie, remote,
		       flags);
}

DAT_RETURN dat_ep_post_rdma_read(DAT_EP_HANDLE ep, DAT_COUNT count, DAT_LMR_TRIPLET *local,
				 DAT_DTO_COOKIE cookie, const DAT_RMR_TRIPLET *remote,
				 DAT_COMPLETION_FLAGS flags)
{
	return forward(ep_post_rdma_read, DAT_INVALID_HANDLE_EP, ep, count, local, cookie, remote,
		       flags);
}

DAT_RETURN dat_ep_recv_query(DAT_EP_HANDLE ep, DAT_COUNT *held, DAT_COUNT *span)
{
	return forward(ep_recv_query, DAT_INVALID_HANDLE_EP, ep, held, span);
}

DAT_RETURN dat_ep_set_watermark(DAT_EP_HANDLE ep, DAT_COUNT soft, DAT_COUNT hard)
{
	return forward(ep_set_watermark, DAT_INVALID_HANDLE_EP, ep, soft, hard);
}

DAT_RETURN dat_srq_create(DAT_IA_HANDLE ia, DAT_PZ_HANDLE pz, DAT_SRQ_ATTR *attr,
			  DAT_SRQ_HANDLE *srq)
{
	return forward_ia(srq_create, ia, pz, attr, srq);
}

DAT_RETURN dat_srq_query(DAT_SRQ_HANDLE srq, DAT_SRQ_PARAM_MASK mask, DAT_SRQ_PARAM *param)
{
	return forward(srq_query, DAT_INVALID_HANDLE_SRQ, srq, mask, param);
}

DAT_RETURN dat_srq_resize(DAT_SRQ_HANDLE srq, DAT_COUNT length)
{
	return forward(srq_resize, DAT_INVALID_HANDLE_SRQ, srq, length);
}

DAT_RETURN dat_srq_set_lw(DAT_SRQ_HANDLE srq, DAT_COUNT watermark)
{
	return forward(srq_set_lw, DAT_INVALID_HANDLE_SRQ, srq, watermark);
}

DAT_RETURN dat_srq_post_recv(DAT_SRQ_HANDLE srq, DAT_COUNT count, DAT_LMR_TRIPLET *local,
			     DAT_DTO_COOKIE cookie)
{
	return forward(srq_post_recv, DAT_INVALID_HANDLE_SRQ, srq, count, local, cookie);
}

DAT_RETURN dat_srq_free(DAT_SRQ_HANDLE srq)
{
	return forward(srq_free, DAT_INVALID_HANDLE_SRQ, srq);
}

DAT_RETURN dat_evd_create(DAT_IA_HANDLE ia, DAT_COUNT length, DAT_CNO_HANDLE cno,
			  DAT_EVD_FLAGS flags, DAT_EVD_HANDLE *evd)
{
	return forward_ia(evd_create, ia, length, cno, flags, evd);
}

DAT_RETURN dat_evd_query(DAT_EVD_HANDLE evd, DAT_EVD_PARAM_MASK mask, DAT_EVD_PARAM *param)
{
	return forward(evd_query, DAT_INVALID_HANDLE_EVD_REQUEST, evd, mask, param);
}

DAT_RETURN dat_evd_resize(DAT_EVD_HANDLE evd, DAT_COUNT length)
{
	return forward(evd_resize, DAT_INVALID_HANDLE_EVD_REQUEST, evd, length);
}

DAT_RETURN dat_evd_free(DAT_EVD_HANDLE evd)
{
	return forward(evd_free, DAT_INVALID_HANDLE_EVD_REQUEST, evd);
}

DAT_RETURN dat_evd_dequeue(DAT_EVD_HANDLE evd, DAT_EVENT *event)
{
	return forward(evd_dequeue, DAT_INVALID_HANDLE_EVD_REQUEST, evd, event);
}

DAT_RETURN dat_evd_wait(DAT_EVD_HANDLE evd, DAT_TIMEOUT timeout, DAT_COUNT threshold,
			DAT_EVENT *event, DAT_COUNT *more)
{
	return forward(evd_wait, DAT_INVALID_HANDLE_EVD_REQUEST, evd, timeout, threshold, event,
		       more);
}

DAT_RETURN dat_evd_post_se(DAT_EVD_HANDLE evd, const DAT_EVENT *event)
{
	return forward(evd_post_se, DAT_INVALID_HANDLE_EVD_REQUEST, evd, event);
}

DAT_RETURN dat_evd_set_unwaitable(DAT_EVD_HANDLE evd)
{
	return forward(evd_set_unwaitable, DAT_INVALID_HANDLE_EVD_REQUEST, evd);
}

DAT_RETURN dat_evd_clear_unwaitable(DAT_EVD_HANDLE evd)
{
	return forward(evd_clear_unwaitable, DAT_INVALID_HANDLE_EVD_REQUEST, evd);
}

DAT_RETURN dat_evd_modify_cno(DAT_EVD_HANDLE evd, DAT_CNO_HANDLE cno)
{
	return forward(evd_modify_cno, DAT_INVALID_HANDLE_EVD_REQUEST, evd, cno);
}

DAT_RETURN dat_evd_enable(DAT_EVD_HANDLE evd)
{
	return forward(evd_enable, DAT_INVALID_HANDLE_EVD_REQUEST, evd);
}

DAT_RETURN dat_evd_disable(DAT_EVD_HANDLE evd)
{
	return forward(evd_disable, DAT_INVALID_HANDLE_EVD_REQUEST, evd);
}

DAT_RETURN dat_cno_create(DAT_IA_HANDLE ia, DAT_OS_WAIT_PROXY_AGENT agent, DAT_CNO_HANDLE *cno)
{
	return forward_ia(cno_create, ia, agent, cno);
}

DAT_RETURN dat_cno_modify_agent(DAT_CNO_HANDLE cno, DAT_OS_WAIT_PROXY_AGENT agent)
{
	return forward(cno_modify_agent, DAT_INVALID_HANDLE_CNO, cno, agent);
}

DAT_RETURN dat_cno_query(DAT_CNO_HANDLE cno, DAT_CNO_PARAM_MASK mask, DAT_CNO_PARAM *param)
{
	return forward(cno_query, DAT_INVALID_HANDLE_CNO, cno, mask, param);
}

DAT_RETURN dat_cno_wait(DAT_CNO_HANDLE cno, DAT_TIMEOUT timeout, DAT_EVD_HANDLE *evd)
{
	return forward(cno_wait, DAT_INVALID_HANDLE_CNO, cno, timeout, evd);
}

DAT_RETURN dat_cno_free(DAT_CNO_HANDLE cno)
{
	return forward(cno_free, DAT_INVALID_HANDLE_CNO, cno);
}
