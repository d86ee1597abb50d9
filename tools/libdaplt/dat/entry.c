// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Registration with libdat2: one DAT_PROVIDER for each dat.conf entry in use. */
#include <stdlib.h>

#include "dat/cno.h"
#include "dat/connect.h"
#include "dat/cr.h"
#include "dat/extension.h"
#include "dat/handle.h"
#include "dat/ia_query.h"
#include "dat/lmr.h"
#include "dat/post.h"
#include "dat/rmr.h"
#include "dat/sp.h"
#include "dat/wait.h"

/* Only grows. libdat2 calls dat_provider_init() and dat_provider_fini() under one lock. */
static struct entry *entries;

static bool entry_matches(const struct entry *entry, const char *name, DAT_BOOLEAN thread_safe)
{
	return entry->info.is_thread_safe == thread_safe && !strcmp(entry->info.ia_name, name);
}

struct entry *entry_find(const char *name, DAT_BOOLEAN thread_safe)
{
	struct entry *entry = __atomic_load_n(&entries, __ATOMIC_ACQUIRE);

	while (entry && !(entry_matches(entry, name, thread_safe) && entry->registered))
		entry = entry->next;
	return entry;
}

/* libdat2 passes only the name, which two entries can share if their thread-safety differs. */
static DAT_RETURN entry_open_threadsafe(const DAT_NAME_PTR name, DAT_COUNT length,
					DAT_EVD_HANDLE *async_evd, DAT_IA_HANDLE *handle)
{
	return ia_open(entry_find(name, DAT_TRUE), length, async_evd, handle);
}

static DAT_RETURN entry_open_nonthreadsafe(const DAT_NAME_PTR name, DAT_COUNT length,
					   DAT_EVD_HANDLE *async_evd, DAT_IA_HANDLE *handle)
{
	return ia_open(entry_find(name, DAT_FALSE), length, async_evd, handle);
}

static const DAT_PROVIDER calls = {
	.ia_query_func = ia_query,
	.ia_close_func = ia_close,
	.ia_ha_related_func = ia_ha_related,
	.set_consumer_context_func = set_consumer_context,
	.get_consumer_context_func = get_consumer_context,
	.get_handle_type_func = get_handle_type,
	.handle_extendedop_func = dapl_extensions,

	.pz_create_func = pz_create,
	.pz_query_func = pz_query,
	.pz_free_func = pz_free,

	.lmr_create_func = lmr_create,
	.lmr_query_func = lmr_query,
	.lmr_sync_rdma_read_func = lmr_sync,
	.lmr_sync_rdma_write_func = lmr_sync,
	.lmr_free_func = lmr_free,

	.rmr_create_func = rmr_create,
	.rmr_create_for_ep_func = rmr_create_for_ep,
	.rmr_query_func = rmr_query,
	.rmr_bind_func = rmr_bind,
	.rmr_free_func = rmr_free,

	.evd_create_func = evd_create,
	.evd_query_func = evd_query,
	.evd_modify_cno_func = evd_modify_cno,
	.evd_enable_func = evd_enable,
	.evd_disable_func = evd_disable,
	.evd_set_unwaitable_func = evd_set_unwaitable,
	.evd_clear_unwaitable_func = evd_clear_unwaitable,
	.evd_resize_func = evd_resize,
	.evd_post_se_func = evd_post_se,
	.evd_dequeue_func = evd_dequeue,
	.evd_wait_func = evd_wait,
	.evd_free_func = evd_free,

	.cno_create_func = cno_create,
	.cno_fd_create_func = cno_fd_create,
	.cno_modify_agent_func = cno_modify_agent,
	.cno_query_func = cno_query,
	.cno_wait_func = cno_wait,
	.cno_trigger_func = cno_trigger,
	.cno_free_func = cno_free,

	.ep_create_func = ep_create,
	.ep_create_with_srq_func = ep_create_with_srq,
	.ep_query_func = ep_query,
	.ep_modify_func = ep_modify,
	.ep_get_status_func = ep_get_status,
	.ep_recv_query_func = ep_recv_query,
	.ep_set_watermark_func = ep_set_watermark,
	.ep_connect_func = ep_connect,
	.ep_dup_connect_func = ep_dup_connect,
	.ep_common_connect_func = ep_common_connect,
	.ep_disconnect_func = ep_disconnect,
	.ep_reset_func = ep_reset,
	.ep_post_send_func = ep_post_send,
	.ep_post_send_with_invalidate_func = ep_post_send_with_invalidate,
	.ep_post_recv_func = ep_post_recv,
	.ep_post_rdma_read_func = ep_post_rdma_read,
	.ep_post_rdma_read_to_rmr_func = ep_post_rdma_read_to_rmr,
	.ep_post_rdma_write_func = ep_post_rdma_write,
	.ep_free_func = ep_free,

	.psp_create_func = psp_create,
	.psp_create_any_func = psp_create_any,
	.psp_query_func = psp_query,
	.psp_free_func = psp_free,
	.rsp_create_func = rsp_create,
	.rsp_query_func = rsp_query,
	.rsp_free_func = rsp_free,
	.csp_create_func = csp_create,
	.csp_query_func = csp_query,
	.csp_free_func = csp_free,

	.cr_query_func = cr_query,
	.cr_accept_func = cr_accept,
	.cr_reject_func = cr_reject,
	.cr_handoff_func = cr_handoff,

	.srq_create_func = srq_create,
	.srq_query_func = srq_query,
	.srq_resize_func = srq_resize,
	.srq_set_lw_func = srq_set_lw,
	.srq_post_recv_func = srq_post_recv,
	.srq_free_func = srq_free,
};

static struct entry *entry_get(const DAT_PROVIDER_INFO *info, const char *parameters)
{
	size_t size = strlen(parameters) + 1;
	struct entry *entry;

	for (entry = entries; entry; entry = entry->next)
		if (entry_matches(entry, info->ia_name, info->is_thread_safe) &&
		    !strcmp(entry->parameters, parameters))
			return entry;

	entry = malloc(sizeof(*entry) + size);
	if (!entry)
		return NULL;
	*entry = (struct entry){ .provider = calls, .info = *info, .next = entries };
	entry->provider.device_name = entry->info.ia_name;
	entry->provider.ia_open_func = info->is_thread_safe ? entry_open_threadsafe :
							      entry_open_nonthreadsafe;
	memcpy(entry->parameters, parameters, size);
	__atomic_store_n(&entries, entry, __ATOMIC_RELEASE);
	return entry;
}

void dat_provider_init(const DAT_PROVIDER_INFO *info, const char *parameters)
{
	struct entry *entry = entry_get(info, parameters ?: "");

	if (!entry)
		from_errno(ENOMEM);
	else if (dat_registry_add_provider(&entry->provider, info) == DAT_SUCCESS)
		entry->registered = true;
}

void dat_provider_fini(const DAT_PROVIDER_INFO *info)
{
	struct entry *entry = entry_find(info->ia_name, info->is_thread_safe);

	if (entry && dat_registry_remove_provider(&entry->provider, info) == DAT_SUCCESS)
		entry->registered = false;
}
