/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Part of daplt. Its installer tells its own files by that word. */
/* For providers: the table through which the registry passes on each call. */
#ifndef _DAT_REDIRECTION_H_
#define _DAT_REDIRECTION_H_

#include <stdarg.h>

#include "udat.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Each has the signature of its call, but takes the provider's pointer for an IA. */
typedef __typeof__(&dat_cno_create) DAT_CNO_CREATE_FUNC;
typedef __typeof__(&dat_cno_fd_create) DAT_CNO_FD_CREATE_FUNC;
typedef __typeof__(&dat_cno_free) DAT_CNO_FREE_FUNC;
typedef __typeof__(&dat_cno_modify_agent) DAT_CNO_MODIFY_AGENT_FUNC;
typedef __typeof__(&dat_cno_query) DAT_CNO_QUERY_FUNC;
typedef __typeof__(&dat_cno_trigger) DAT_CNO_TRIGGER_FUNC;
typedef __typeof__(&dat_cno_wait) DAT_CNO_WAIT_FUNC;
typedef __typeof__(&dat_cr_accept) DAT_CR_ACCEPT_FUNC;
typedef __typeof__(&dat_cr_handoff) DAT_CR_HANDOFF_FUNC;
typedef __typeof__(&dat_cr_query) DAT_CR_QUERY_FUNC;
typedef __typeof__(&dat_cr_reject) DAT_CR_REJECT_FUNC;
typedef __typeof__(&dat_csp_create) DAT_CSP_CREATE_FUNC;
typedef __typeof__(&dat_csp_free) DAT_CSP_FREE_FUNC;
typedef __typeof__(&dat_csp_query) DAT_CSP_QUERY_FUNC;
typedef __typeof__(&dat_ep_common_connect) DAT_EP_COMMON_CONNECT_FUNC;
typedef __typeof__(&dat_ep_connect) DAT_EP_CONNECT_FUNC;
typedef __typeof__(&dat_ep_create) DAT_EP_CREATE_FUNC;
typedef __typeof__(&dat_ep_create_with_srq) DAT_EP_CREATE_WITH_SRQ_FUNC;
typedef __typeof__(&dat_ep_disconnect) DAT_EP_DISCONNECT_FUNC;
typedef __typeof__(&dat_ep_dup_connect) DAT_EP_DUP_CONNECT_FUNC;
typedef __typeof__(&dat_ep_free) DAT_EP_FREE_FUNC;
typedef __typeof__(&dat_ep_get_status) DAT_EP_GET_STATUS_FUNC;
typedef __typeof__(&dat_ep_modify) DAT_EP_MODIFY_FUNC;
typedef __typeof__(&dat_ep_post_rdma_read) DAT_EP_POST_RDMA_READ_FUNC;
typedef __typeof__(&dat_ep_post_rdma_read_to_rmr) DAT_EP_POST_RDMA_READ_TO_RMR_FUNC;
typedef __typeof__(&dat_ep_post_rdma_write) DAT_EP_POST_RDMA_WRITE_FUNC;
typedef __typeof__(&dat_ep_post_recv) DAT_EP_POST_RECV_FUNC;
typedef __typeof__(&dat_ep_post_send) DAT_EP_POST_SEND_FUNC;
typedef __typeof__(&dat_ep_post_send_with_invalidate) DAT_EP_POST_SEND_WITH_INVALIDATE_FUNC;
typedef __typeof__(&dat_ep_query) DAT_EP_QUERY_FUNC;
typedef __typeof__(&dat_ep_recv_query) DAT_EP_RECV_QUERY_FUNC;
typedef __typeof__(&dat_ep_reset) DAT_EP_RESET_FUNC;
typedef __typeof__(&dat_ep_set_watermark) DAT_EP_SET_WATERMARK_FUNC;
typedef __typeof__(&dat_evd_clear_unwaitable) DAT_EVD_CLEAR_UNWAITABLE_FUNC;
typedef __typeof__(&dat_evd_create) DAT_EVD_CREATE_FUNC;
typedef __typeof__(&dat_evd_dequeue) DAT_EVD_DEQUEUE_FUNC;
typedef __typeof__(&dat_evd_disable) DAT_EVD_DISABLE_FUNC;
typedef __typeof__(&dat_evd_enable) DAT_EVD_ENABLE_FUNC;
typedef __typeof__(&dat_evd_free) DAT_EVD_FREE_FUNC;
typedef __typeof__(&dat_evd_modify_cno) DAT_EVD_MODIFY_CNO_FUNC;
typedef __typeof__(&dat_evd_post_se) DAT_EVD_POST_SE_FUNC;
typedef __typeof__(&dat_evd_query) DAT_EVD_QUERY_FUNC;
typedef __typeof__(&dat_evd_resize) DAT_EVD_RESIZE_FUNC;
typedef __typeof__(&dat_evd_set_unwaitable) DAT_EVD_SET_UNWAITABLE_FUNC;
typedef __typeof__(&dat_evd_wait) DAT_EVD_WAIT_FUNC;
typedef __typeof__(&dat_get_consumer_context) DAT_GET_CONSUMER_CONTEXT_FUNC;
typedef __typeof__(&dat_get_handle_type) DAT_GET_HANDLE_TYPE_FUNC;
typedef __typeof__(&dat_ia_close) DAT_IA_CLOSE_FUNC;
typedef __typeof__(&dat_ia_openv) DAT_IA_OPENV_FUNC;
typedef __typeof__(&dat_ia_query) DAT_IA_QUERY_FUNC;
typedef __typeof__(&dat_lmr_create) DAT_LMR_CREATE_FUNC;
typedef __typeof__(&dat_lmr_free) DAT_LMR_FREE_FUNC;
typedef __typeof__(&dat_lmr_query) DAT_LMR_QUERY_FUNC;
typedef __typeof__(&dat_lmr_sync_rdma_read) DAT_LMR_SYNC_RDMA_READ_FUNC;
typedef __typeof__(&dat_lmr_sync_rdma_write) DAT_LMR_SYNC_RDMA_WRITE_FUNC;
typedef __typeof__(&dat_psp_create) DAT_PSP_CREATE_FUNC;
typedef __typeof__(&dat_psp_create_any) DAT_PSP_CREATE_ANY_FUNC;
typedef __typeof__(&dat_psp_free) DAT_PSP_FREE_FUNC;
typedef __typeof__(&dat_psp_query) DAT_PSP_QUERY_FUNC;
typedef __typeof__(&dat_pz_create) DAT_PZ_CREATE_FUNC;
typedef __typeof__(&dat_pz_free) DAT_PZ_FREE_FUNC;
typedef __typeof__(&dat_pz_query) DAT_PZ_QUERY_FUNC;
typedef __typeof__(&dat_rmr_bind) DAT_RMR_BIND_FUNC;
typedef __typeof__(&dat_rmr_create) DAT_RMR_CREATE_FUNC;
typedef __typeof__(&dat_rmr_create_for_ep) DAT_RMR_CREATE_FOR_EP_FUNC;
typedef __typeof__(&dat_rmr_free) DAT_RMR_FREE_FUNC;
typedef __typeof__(&dat_rmr_query) DAT_RMR_QUERY_FUNC;
typedef __typeof__(&dat_rsp_create) DAT_RSP_CREATE_FUNC;
typedef __typeof__(&dat_rsp_free) DAT_RSP_FREE_FUNC;
typedef __typeof__(&dat_rsp_query) DAT_RSP_QUERY_FUNC;
typedef __typeof__(&dat_set_consumer_context) DAT_SET_CONSUMER_CONTEXT_FUNC;
typedef __typeof__(&dat_srq_create) DAT_SRQ_CREATE_FUNC;
typedef __typeof__(&dat_srq_free) DAT_SRQ_FREE_FUNC;
typedef __typeof__(&dat_srq_post_recv) DAT_SRQ_POST_RECV_FUNC;
typedef __typeof__(&dat_srq_query) DAT_SRQ_QUERY_FUNC;
typedef __typeof__(&dat_srq_resize) DAT_SRQ_RESIZE_FUNC;
typedef __typeof__(&dat_srq_set_lw) DAT_SRQ_SET_LW_FUNC;

typedef DAT_RETURN (*DAT_IA_OPEN_FUNC)(const DAT_NAME_PTR name, DAT_COUNT async_length,
				       DAT_EVD_HANDLE *async_evd, DAT_IA_HANDLE *ia);
typedef DAT_RETURN (*DAT_IA_HA_RELATED_FUNC)(DAT_IA_HANDLE ia, const DAT_NAME_PTR other,
					     DAT_BOOLEAN *related);
typedef DAT_RETURN (*DAT_HANDLE_EXTENDEDOP_FUNC)(DAT_HANDLE handle, DAT_EXTENDED_OP op,
						 va_list arguments);

typedef struct dat_provider {
	const char *device_name;	/* The IA's name */
	DAT_PVOID extension;		/* For the provider's own use */

	DAT_IA_OPEN_FUNC ia_open_func;
	DAT_IA_QUERY_FUNC ia_query_func;
	DAT_IA_CLOSE_FUNC ia_close_func;
	DAT_SET_CONSUMER_CONTEXT_FUNC set_consumer_context_func;
	DAT_GET_CONSUMER_CONTEXT_FUNC get_consumer_context_func;
	DAT_GET_HANDLE_TYPE_FUNC get_handle_type_func;
	DAT_CNO_CREATE_FUNC cno_create_func;
	DAT_CNO_MODIFY_AGENT_FUNC cno_modify_agent_func;
	DAT_CNO_QUERY_FUNC cno_query_func;
	DAT_CNO_FREE_FUNC cno_free_func;
	DAT_CNO_WAIT_FUNC cno_wait_func;
	DAT_CR_QUERY_FUNC cr_query_func;
	DAT_CR_ACCEPT_FUNC cr_accept_func;
	DAT_CR_REJECT_FUNC cr_reject_func;
	DAT_CR_HANDOFF_FUNC cr_handoff_func;
	DAT_EVD_CREATE_FUNC evd_create_func;
	DAT_EVD_QUERY_FUNC evd_query_func;
	DAT_EVD_MODIFY_CNO_FUNC evd_modify_cno_func;
	DAT_EVD_ENABLE_FUNC evd_enable_func;
	DAT_EVD_DISABLE_FUNC evd_disable_func;
	DAT_EVD_WAIT_FUNC evd_wait_func;
	DAT_EVD_RESIZE_FUNC evd_resize_func;
	DAT_EVD_POST_SE_FUNC evd_post_se_func;
	DAT_EVD_DEQUEUE_FUNC evd_dequeue_func;
	DAT_EVD_FREE_FUNC evd_free_func;
	DAT_EP_CREATE_FUNC ep_create_func;
	DAT_EP_QUERY_FUNC ep_query_func;
	DAT_EP_MODIFY_FUNC ep_modify_func;
	DAT_EP_CONNECT_FUNC ep_connect_func;
	DAT_EP_DUP_CONNECT_FUNC ep_dup_connect_func;
	DAT_EP_DISCONNECT_FUNC ep_disconnect_func;
	DAT_EP_POST_SEND_FUNC ep_post_send_func;
	DAT_EP_POST_RECV_FUNC ep_post_recv_func;
	DAT_EP_POST_RDMA_READ_FUNC ep_post_rdma_read_func;
	DAT_EP_POST_RDMA_WRITE_FUNC ep_post_rdma_write_func;
	DAT_EP_GET_STATUS_FUNC ep_get_status_func;
	DAT_EP_FREE_FUNC ep_free_func;
	DAT_LMR_CREATE_FUNC lmr_create_func;
	DAT_LMR_QUERY_FUNC lmr_query_func;
	DAT_LMR_FREE_FUNC lmr_free_func;
	DAT_RMR_CREATE_FUNC rmr_create_func;
	DAT_RMR_QUERY_FUNC rmr_query_func;
	DAT_RMR_BIND_FUNC rmr_bind_func;
	DAT_RMR_FREE_FUNC rmr_free_func;
	DAT_PSP_CREATE_FUNC psp_create_func;
	DAT_PSP_QUERY_FUNC psp_query_func;
	DAT_PSP_FREE_FUNC psp_free_func;
	DAT_RSP_CREATE_FUNC rsp_create_func;
	DAT_RSP_QUERY_FUNC rsp_query_func;
	DAT_RSP_FREE_FUNC rsp_free_func;
	DAT_PZ_CREATE_FUNC pz_create_func;
	DAT_PZ_QUERY_FUNC pz_query_func;
	DAT_PZ_FREE_FUNC pz_free_func;
	DAT_PSP_CREATE_ANY_FUNC psp_create_any_func;
	DAT_EP_RESET_FUNC ep_reset_func;
	DAT_EVD_SET_UNWAITABLE_FUNC evd_set_unwaitable_func;
	DAT_EVD_CLEAR_UNWAITABLE_FUNC evd_clear_unwaitable_func;
	DAT_LMR_SYNC_RDMA_READ_FUNC lmr_sync_rdma_read_func;
	DAT_LMR_SYNC_RDMA_WRITE_FUNC lmr_sync_rdma_write_func;
	DAT_EP_CREATE_WITH_SRQ_FUNC ep_create_with_srq_func;
	DAT_EP_RECV_QUERY_FUNC ep_recv_query_func;
	DAT_EP_SET_WATERMARK_FUNC ep_set_watermark_func;
	DAT_SRQ_CREATE_FUNC srq_create_func;
	DAT_SRQ_FREE_FUNC srq_free_func;
	DAT_SRQ_POST_RECV_FUNC srq_post_recv_func;
	DAT_SRQ_QUERY_FUNC srq_query_func;
	DAT_SRQ_RESIZE_FUNC srq_resize_func;
	DAT_SRQ_SET_LW_FUNC srq_set_lw_func;

	/* New in DAT 2.0. A provider may leave the last two NULL. */
	DAT_CSP_CREATE_FUNC csp_create_func;
	DAT_CSP_QUERY_FUNC csp_query_func;
	DAT_CSP_FREE_FUNC csp_free_func;
	DAT_EP_COMMON_CONNECT_FUNC ep_common_connect_func;
	DAT_RMR_CREATE_FOR_EP_FUNC rmr_create_for_ep_func;
	DAT_EP_POST_SEND_WITH_INVALIDATE_FUNC ep_post_send_with_invalidate_func;
	DAT_EP_POST_RDMA_READ_TO_RMR_FUNC ep_post_rdma_read_to_rmr_func;
	DAT_CNO_FD_CREATE_FUNC cno_fd_create_func;
	DAT_CNO_TRIGGER_FUNC cno_trigger_func;
	DAT_IA_HA_RELATED_FUNC ia_ha_related_func;
	DAT_HANDLE_EXTENDEDOP_FUNC handle_extendedop_func;
} DAT_PROVIDER;

/* Every object of a provider begins with a pointer to its table. */
#ifndef DAT_HANDLE_TO_PROVIDER
#define DAT_HANDLE_TO_PROVIDER(handle)	(*(DAT_PROVIDER **)(handle))
#endif

#ifdef __cplusplus
}
#endif

#endif
