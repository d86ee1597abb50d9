// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Listing, opening and querying adapters. A 1.2 program opens libdat2's 2.0 entries. */
#include <stdlib.h>
#include <v2/dat_registry.h>

#include "translate.h"

#define NOT_REGISTERED	(DAT_PROVIDER_NOT_FOUND | DAT_NAME_NOT_REGISTERED)

extern typeof(dat_registry_list_providers) v2_list_providers;
DAT2_RETURN v2_get_ia_handle(DAT2_IA_HANDLE handle, DAT2_IA_HANDLE *other);

IMPORT_AS(v2_get_ia_handle, dats_get_ia_handle);
IMPORT_AS(v2_list_providers, dat_registry_list_providers);
IMPORT(ia_openv);
IMPORT(ia_query);
IMPORT(registry_add_provider);
IMPORT(registry_remove_provider);

DAT_RETURN dat_registry_list_providers(DAT_COUNT room, DAT_COUNT *count, DAT_PROVIDER_INFO *list[])
{
	DAT2_RETURN result = v2_list_providers(room, count, list);

	for (DAT_COUNT i = 0; !result && i < *count; i++) {
		if (list[i]->dapl_version_major != DAT2_VERSION_MAJOR)
			continue;
		list[i]->dapl_version_major = DAT_VERSION_MAJOR;
		list[i]->dapl_version_minor = DAT_VERSION_MINOR;
	}
	return result_to_v1(result);
}

static bool is_v1_entry(const char *name)
{
	DAT_PROVIDER_INFO *entries, **list;
	DAT_COUNT count = 0;
	bool found = false;

	v2_list_providers(0, &count, NULL);
	entries = calloc(count, sizeof(*entries));
	list = calloc(count, sizeof(*list));
	for (DAT_COUNT i = 0; entries && list && i < count; i++)
		list[i] = &entries[i];
	if (count && entries && list && !v2_list_providers(count, &count, list))
		for (DAT_COUNT i = 0; i < count; i++)
			found |= entries[i].dapl_version_major == DAT_VERSION_MAJOR &&
				 !strcmp(entries[i].ia_name, name);
	free(list);
	free(entries);
	return found;
}

DAT_RETURN dat_ia_openv(const DAT_NAME_PTR name, DAT_COUNT async_length, DAT_EVD_HANDLE *async_evd,
			DAT_IA_HANDLE *ia, DAT_UINT32 major, DAT_UINT32 minor,
			DAT_BOOLEAN thread_safe)
{
	DAT_RETURN result;

	if (major != DAT_VERSION_MAJOR || minor != DAT_VERSION_MINOR)
		return refuse(NOT_REGISTERED, "dat_ia_open: the version is %u.%u; it must be 1.2",
			      major, minor);
	result = result_to_v1(dat2_ia_openv(name, async_length, async_evd, ia, DAT2_VERSION_MAJOR,
					    DAT2_VERSION_MINOR, thread_safe));
	if (DAT_GET_TYPE(result) == DAT_PROVIDER_NOT_FOUND && is_v1_entry(name))
		return refuse(result,
			      "%s is a u1.2 entry, whose provider this library cannot load; serve it with \"dapltctl conf --write --take-over\"",
			      name);
	return result;
}

static void ia_attr_to_v1(DAT_IA_ATTR *to, const DAT2_IA_ATTR *from)
{
	COPY_MEMBERS(to, from, adapter_name, max_lmrs);
	to->max_lmr_block_size = from->max_lmr_block_size;
	COPY_MEMBERS(to, from, max_lmr_virtual_address, max_pzs);
	to->max_message_size = from->max_message_size;
	to->max_rdma_size = from->max_rdma_size;
	to->max_rmrs = from->max_rmrs;
	COPY_MEMBERS(to, from, max_rmr_target_address, max_rdma_read_per_ep_out_guaranteed);
	to->num_transport_attr = from->num_transport_attr;
	COPY_MEMBERS(to, from, transport_attr, vendor_attr);
}

static void provider_attr_to_v1(DAT_PROVIDER_ATTR *to, const DAT2_PROVIDER_ATTR *from)
{
	COPY_MEMBERS(to, from, provider_name, rdma_write_for_rdma_read_req);
	to->dapl_version_major = DAT_VERSION_MAJOR;
	to->dapl_version_minor = DAT_VERSION_MINOR;
	to->num_provider_specific_attr = from->num_provider_specific_attr;
	to->provider_specific_attr = (DAT_NAMED_ATTR *)from->provider_specific_attr;
}

/* Programs count on any mask but 0 to fill in the whole structure. */
DAT_RETURN dat_ia_query(DAT_IA_HANDLE ia, DAT_EVD_HANDLE *async_evd, DAT_IA_ATTR_MASK ia_mask,
			DAT_IA_ATTR *ia_attr, DAT_PROVIDER_ATTR_MASK provider_mask,
			DAT_PROVIDER_ATTR *provider_attr)
{
	DAT2_PROVIDER_ATTR provider = {};
	DAT2_IA_ATTR adapter = {};
	DAT2_RETURN result;

	result = dat2_ia_query(ia, async_evd, ia_mask ? ia_mask | DAT2_IA_FIELD_ALL : 0,
			       ia_attr ? &adapter : NULL,
			       provider_mask ? DAT2_PROVIDER_FIELD_ALL : 0,
			       provider_attr ? &provider : NULL);
	if (!result && ia_mask)
		ia_attr_to_v1(ia_attr, &adapter);
	if (!result && provider_mask)
		provider_attr_to_v1(provider_attr, &provider);
	return result_to_v1(result);
}

/*
 * OFA's 2.0 providers import the next three without a symbol version, so in a 1.2
 * program they get these. The table of a 1.2 provider must not reach libdat2.
 */
DAT_RETURN dat_registry_add_provider(const DAT2_PROVIDER *provider, const DAT2_PROVIDER_INFO *info)
{
	if (info && info->dapl_version_major != DAT2_VERSION_MAJOR)
		return refuse(DAT_NOT_IMPLEMENTED, "%s: the provider must be one of DAT 2.0",
			      __func__);
	return result_to_v1(dat2_registry_add_provider(provider, info));
}

DAT_RETURN dat_registry_remove_provider(const DAT2_PROVIDER *provider,
					const DAT2_PROVIDER_INFO *info)
{
	return result_to_v1(dat2_registry_remove_provider(provider, info));
}

DAT_RETURN dats_get_ia_handle(DAT_IA_HANDLE handle, DAT_IA_HANDLE *other)
{
	return result_to_v1(v2_get_ia_handle(handle, other));
}
