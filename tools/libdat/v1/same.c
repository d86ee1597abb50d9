// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The calls whose arguments are the same in both versions. Only the result is translated. */
#include "translate.h"

#define SAME(call, arguments, ...)					\
	extern typeof(dat_##call) v2_##call;				\
	IMPORT_AS(v2_##call, dat_##call);				\
	DAT_RETURN dat_##call(__VA_ARGS__)				\
	{ return result_to_v1(v2_##call arguments); }

SAME(cno_create, (ia, agent, cno), DAT_IA_HANDLE ia, DAT_OS_WAIT_PROXY_AGENT agent,
     DAT_CNO_HANDLE *cno)
SAME(cno_free, (cno), DAT_CNO_HANDLE cno)
SAME(cno_modify_agent, (cno, agent), DAT_CNO_HANDLE cno, DAT_OS_WAIT_PROXY_AGENT agent)
SAME(cno_wait, (cno, timeout, evd), DAT_CNO_HANDLE cno, DAT_TIMEOUT timeout, DAT_EVD_HANDLE *evd)
SAME(cr_accept, (cr, ep, size, data), DAT_CR_HANDLE cr, DAT_EP_HANDLE ep, DAT_COUNT size,
     const DAT_PVOID data)
SAME(cr_handoff, (cr, qualifier), DAT_CR_HANDLE cr, DAT_CONN_QUAL qualifier)
SAME(cr_query, (cr, mask, param), DAT_CR_HANDLE cr, DAT_CR_PARAM_MASK mask, DAT_CR_PARAM *param)
SAME(ep_connect, (ep, address, qualifier, timeout, size, data, qos, flags), DAT_EP_HANDLE ep,
     DAT_IA_ADDRESS_PTR address, DAT_CONN_QUAL qualifier, DAT_TIMEOUT timeout, DAT_COUNT size,
     const DAT_PVOID data, DAT_QOS qos, DAT_CONNECT_FLAGS flags)
SAME(ep_disconnect, (ep, flags), DAT_EP_HANDLE ep, DAT_CLOSE_FLAGS flags)
SAME(ep_dup_connect, (ep, model, timeout, size, data, qos), DAT_EP_HANDLE ep, DAT_EP_HANDLE model,
     DAT_TIMEOUT timeout, DAT_COUNT size, const DAT_PVOID data, DAT_QOS qos)
SAME(ep_free, (ep), DAT_EP_HANDLE ep)
SAME(ep_get_status, (ep, state, recv_idle, request_idle), DAT_EP_HANDLE ep, DAT_EP_STATE *state,
     DAT_BOOLEAN *recv_idle, DAT_BOOLEAN *request_idle)
SAME(ep_recv_query, (ep, held, span), DAT_EP_HANDLE ep, DAT_COUNT *held, DAT_COUNT *span)
SAME(ep_reset, (ep), DAT_EP_HANDLE ep)
SAME(ep_set_watermark, (ep, soft, hard), DAT_EP_HANDLE ep, DAT_COUNT soft, DAT_COUNT hard)
SAME(evd_clear_unwaitable, (evd), DAT_EVD_HANDLE evd)
SAME(evd_create, (ia, length, cno, flags, evd), DAT_IA_HANDLE ia, DAT_COUNT length,
     DAT_CNO_HANDLE cno, DAT_EVD_FLAGS flags, DAT_EVD_HANDLE *evd)
SAME(evd_disable, (evd), DAT_EVD_HANDLE evd)
SAME(evd_enable, (evd), DAT_EVD_HANDLE evd)
SAME(evd_free, (evd), DAT_EVD_HANDLE evd)
SAME(evd_modify_cno, (evd, cno), DAT_EVD_HANDLE evd, DAT_CNO_HANDLE cno)
SAME(evd_query, (evd, mask, param), DAT_EVD_HANDLE evd, DAT_EVD_PARAM_MASK mask,
     DAT_EVD_PARAM *param)
SAME(evd_resize, (evd, length), DAT_EVD_HANDLE evd, DAT_COUNT length)
SAME(evd_set_unwaitable, (evd), DAT_EVD_HANDLE evd)
SAME(get_consumer_context, (handle, context), DAT_HANDLE handle, DAT_CONTEXT *context)
SAME(get_handle_type, (handle, type), DAT_HANDLE handle, DAT_HANDLE_TYPE *type)
SAME(ia_close, (ia, flags), DAT_IA_HANDLE ia, DAT_CLOSE_FLAGS flags)
SAME(lmr_free, (lmr), DAT_LMR_HANDLE lmr)
SAME(psp_create, (ia, qualifier, evd, flags, psp), DAT_IA_HANDLE ia, DAT_CONN_QUAL qualifier,
     DAT_EVD_HANDLE evd, DAT_PSP_FLAGS flags, DAT_PSP_HANDLE *psp)
SAME(psp_create_any, (ia, qualifier, evd, flags, psp), DAT_IA_HANDLE ia, DAT_CONN_QUAL *qualifier,
     DAT_EVD_HANDLE evd, DAT_PSP_FLAGS flags, DAT_PSP_HANDLE *psp)
SAME(psp_free, (psp), DAT_PSP_HANDLE psp)
SAME(psp_query, (psp, mask, param), DAT_PSP_HANDLE psp, DAT_PSP_PARAM_MASK mask,
     DAT_PSP_PARAM *param)
SAME(pz_create, (ia, pz), DAT_IA_HANDLE ia, DAT_PZ_HANDLE *pz)
SAME(pz_free, (pz), DAT_PZ_HANDLE pz)
SAME(pz_query, (pz, mask, param), DAT_PZ_HANDLE pz, DAT_PZ_PARAM_MASK mask, DAT_PZ_PARAM *param)
SAME(rmr_create, (pz, rmr), DAT_PZ_HANDLE pz, DAT_RMR_HANDLE *rmr)
SAME(rmr_free, (rmr), DAT_RMR_HANDLE rmr)
SAME(rsp_create, (ia, qualifier, ep, evd, rsp), DAT_IA_HANDLE ia, DAT_CONN_QUAL qualifier,
     DAT_EP_HANDLE ep, DAT_EVD_HANDLE evd, DAT_RSP_HANDLE *rsp)
SAME(rsp_free, (rsp), DAT_RSP_HANDLE rsp)
SAME(rsp_query, (rsp, mask, param), DAT_RSP_HANDLE rsp, DAT_RSP_PARAM_MASK mask,
     DAT_RSP_PARAM *param)
SAME(set_consumer_context, (handle, context), DAT_HANDLE handle, DAT_CONTEXT context)
SAME(srq_create, (ia, pz, attr, srq), DAT_IA_HANDLE ia, DAT_PZ_HANDLE pz, DAT_SRQ_ATTR *attr,
     DAT_SRQ_HANDLE *srq)
SAME(srq_free, (srq), DAT_SRQ_HANDLE srq)
SAME(srq_resize, (srq, length), DAT_SRQ_HANDLE srq, DAT_COUNT length)
SAME(srq_set_lw, (srq, watermark), DAT_SRQ_HANDLE srq, DAT_COUNT watermark)
