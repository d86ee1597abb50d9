// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "verbs/siw.h"

int pd_create(struct context *context, struct pd **result)
{
	struct pd *pd = calloc(1, sizeof(*pd));
	int error;

	if (!pd)
		return ENOMEM;
	pd->ibv = ibv_alloc_pd(context->ibv);
	if (!pd->ibv) {
		error = verbs_error(context, "ibv_alloc_pd", errno);
		free(pd);
		return error;
	}
	refs_get(&context->refs);
	pd->context = context;
	*result = pd_get(pd);
	return 0;
}

void pd_stop(struct pd *pd)
{
	if (pd->ibv)
		verbs_destroyed(pd->context, "ibv_dealloc_pd", ibv_dealloc_pd(pd->ibv));
	pd->ibv = NULL;
}

/* @pd may be NULL. */
void pd_put(struct pd *pd)
{
	if (!pd || !refs_put(&pd->refs))
		return;
	pd_stop(pd);
	context_put(pd->context);
	free(pd);
}

/* Programs ask for the atomic right whether or not the device has atomics. */
int memory_access(const struct context *context, uint32_t rights)
{
	int access = 0;

	if (rights & LOCAL_WRITE)
		access |= IBV_ACCESS_LOCAL_WRITE;
	if (rights & REMOTE_READ)
		access |= IBV_ACCESS_REMOTE_READ;
	if (rights & REMOTE_WRITE)
		access |= IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_LOCAL_WRITE;
	if (rights & REMOTE_ATOMIC && context->limits.caps & CAP_ATOMIC)
		access |= IBV_ACCESS_REMOTE_ATOMIC | IBV_ACCESS_LOCAL_WRITE;
	return access;
}

/* The bytes in the pages of a range. */
uint64_t memory_pinned(uint64_t address, uint64_t length)
{
	uint64_t page = getpagesize();

	return roundup(address % page + length, page);
}

/* Drivers report the limit as ENOMEM, or as EPERM if it is 0. */
static bool memory_past_limit(uint64_t more)
{
	FILE *status = fopen("/proc/self/status", "re");
	unsigned long long pinned_kib = 0;
	struct rlimit limit;
	char line[256];

	while (status && fgets(line, sizeof(line), status))
		if (sscanf(line, "VmPin: %llu", &pinned_kib) == 1)
			break;
	if (status)
		fclose(status);
	return !getrlimit(RLIMIT_MEMLOCK, &limit) && pinned_kib * 1024 + more > limit.rlim_cur;
}

int memory_register(struct pd *pd, uint64_t address, uint64_t length, int access,
		    struct ibv_mr **mr)
{
	int error;

	/* Drivers round the end up to a page. */
	if (address > UINTPTR_MAX - getpagesize() || length > UINTPTR_MAX - getpagesize() - address)
		return EFAULT;
	*mr = ibv_reg_mr(pd->ibv, to_pointer(address), length, access);
	if (*mr)
		return 0;
	error = errno;
	if ((error == ENOMEM || error == EPERM) &&
	    memory_past_limit(memory_pinned(address, length)))
		return ERROR_MEMLOCK;
	if (error == EFAULT || error == EOPNOTSUPP)
		return EFAULT;
	return verbs_error(pd->context, "ibv_reg_mr", error);
}

/* Work that is still posted then fails by its key. */
void memory_deregister(struct pd *pd, struct ibv_mr **mr)
{
	if (!*mr)
		return;
	siw_before_deregister(pd, *mr);
	verbs_destroyed(pd->context, "ibv_dereg_mr", ibv_dereg_mr(*mr));
	*mr = NULL;
}

static struct region *region_add(struct context *context, uint32_t key)
{
	guard(&context->memory_lock);
	return region_table_add(&context->regions, key);
}

noinline struct region *region_find_locking(struct context *context, uint32_t key)
{
	guard(&context->memory_lock);
	return region_table_find(&context->regions, key);
}

int region_create(struct pd *pd, uint64_t address, uint64_t length, uint32_t rights,
		  struct region **result)
{
	struct context *context = pd->context;
	int access = memory_access(context, rights);
	struct region *region;
	struct ibv_mr *mr;
	int error;

	if (region_is_bindable(context, rights))
		access |= IBV_ACCESS_MW_BIND;
	error = memory_register(pd, address, length, access, &mr);
	if (error)
		return error;
	region = region_add(context, mr->lkey);
	if (!region) {
		memory_deregister(pd, &mr);
		return ENOMEM;
	}

	region->address = address;
	region->length = length;
	region->rights = rights;
	region->mr = mr;
	store_release(region->pd, pd_get(pd));
	*result = region;
	return 0;
}

/* Hides @region from posts and binds, unless a window is bound to it. */
bool region_retire(struct region *region)
{
	guard(&region->pd->context->memory_lock);
	if (!region->windows)
		WRITE_ONCE(region->pd, NULL);
	return !region->windows;
}

/* @pd is the one that @region was in. */
void region_free(struct region *region, struct pd *pd)
{
	struct context *context = pd->context;

	WRITE_ONCE(region->pd, NULL);
	memory_deregister(pd, &region->mr);
	mutex_lock(&context->memory_lock);
	region_table_remove(&context->regions, region);
	mutex_unlock(&context->memory_lock);
	pd_put(pd);
}

struct ibv_ah_attr ah_attr_of(const struct daplt_path *path)
{
	const struct ib_uverbs_ah_attr *from = &path->ah_attr;
	struct ibv_ah_attr attr = {
		.grh.flow_label = from->grh.flow_label,
		.grh.sgid_index = from->grh.sgid_index,
		.grh.hop_limit = from->grh.hop_limit,
		.grh.traffic_class = from->grh.traffic_class,
		.dlid = from->dlid,
		.sl = from->sl,
		.src_path_bits = from->src_path_bits,
		.static_rate = from->static_rate,
		.is_global = from->is_global,
		.port_num = from->port_num,
	};

	memcpy(attr.grh.dgid.raw, from->grh.dgid, sizeof(from->grh.dgid));
	return attr;
}

int ah_create(struct pd *pd, const struct daplt_path *path, struct ah **result)
{
	struct ibv_ah_attr attr = ah_attr_of(path);
	struct ah *ah = calloc(1, sizeof(*ah));
	int error;

	if (!ah)
		return ENOMEM;
	ah->ibv = ibv_create_ah(pd->ibv, &attr);
	if (!ah->ibv) {
		error = verbs_error(pd->context, "ibv_create_ah", errno);
		free(ah);
		return error;
	}
	ah->pd = pd_get(pd);
	refs_get(&ah->refs);
	*result = ah;
	return 0;
}

void ah_stop(struct ah *ah)
{
	if (ah->ibv)
		verbs_destroyed(ah->pd->context, "ibv_destroy_ah", ibv_destroy_ah(ah->ibv));
	ah->ibv = NULL;
}

/* @ah may be NULL. */
void ah_put(struct ah *ah)
{
	if (!ah || !refs_put(&ah->refs))
		return;
	uncancellable();
	ah_stop(ah);
	pd_put(ah->pd);
	free(ah);
}
