// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Listing, opening and querying adapters. A 1.2 program opens libdat2's 2.0 entries. */
#include <stdlib.h>
#include <v2/dat_registry.h>

#include "translate.h"

#define NOT_REGISTERED	(DAT_PROVIDER_NOT_FOUND | DAT_NAME_NOT_REGISTERED)

IMPORT_AS(dats2_get_ia_handle, dats_get_ia_handle);
IMPORT(ia_openv);
IMPORT(ia_query);
IMPORT(registry_add_provider);
IMPORT(registry_remove_provider);

static DAT_RETURN list_entries(DAT_COUNT room, DAT_COUNT *count, DAT_PROVIDER_INFO **list)
{
	return pass_on(registry_list_providers, room, count, list);
}

DAT_RETURN dat_registry_list_providers(DAT_COUNT room, DAT_COUNT *count, DAT_PROVIDER_INFO **list)
{
	DAT_RETURN result = list_entries(room, count, list);

	for (DAT_COUNT i = 0; !result && i < *count; i++) {
		if (list[i]->dapl_version_major != DAT2_VERSION_MAJOR)
			continue;
		list[i]->dapl_version_major = DAT_VERSION_MAJOR;
		list[i]->dapl_version_minor = DAT_VERSION_MINOR;
	}
	return result;
}

static bool is_v1_entry(const char *name)
{
	DAT_PROVIDER_INFO *entries, **list;
	DAT_COUNT count = 0;
	bool found = false;

	list_entries(0, &count, NULL);
	entries = calloc(count, sizeof(*entries));
	list = calloc(count, sizeof(*list));
	for (DAT_COUNT i = 0; entries && list && i < count; i++)
		list[i] = &entries[i];
	if (count && entries && list && !list_entries(count, &count, list))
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
	copy_members(&to->adapter_name, &from->adapter_name, &from->max_lmrs + 1);
	to->max_lmr_block_size = from->max_lmr_block_size;
	copy_members(&to->max_lmr_virtual_address, &from->max_lmr_virtual_address,
		     &from->max_pzs + 1);
	to->max_message_size = from->max_message_size;
	to->max_rdma_size = from->max_rdma_size;
	to->max_rmrs = from->max_rmrs;
	copy_members(&to->max_rmr_target_address, &from->max_rmr_target_address,
		     &from->max_rdma_read_per_ep_out_guaranteed + 1);
	to->num_transport_attr = from->num_transport_attr;
	copy_members(&to->transport_attr, &from->transport_attr, &from->vendor_attr + 1);
}

static void provider_attr_to_v1(DAT_PROVIDER_ATTR *to, const DAT2_PROVIDER_ATTR *from)
{
	copy_members(&to->provider_name, &from->provider_name,
		     &from->rdma_write_for_rdma_read_req + 1);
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
	return result_to_v1(dats2_get_ia_handle(handle, other));
}
