// SPDX-License-Identifier: GPL-2.0
/*
 * Registered memory. A kernel PD has a key for all of memory, so no key from a
 * process reaches a device: segments name LMRs, and are checked against them.
 */
#include <linux/sched/signal.h>
#include <linux/uaccess.h>

#include "commands.h"
#include "memory.h"
#include "siw.h"

int daplt_ib_access(const struct daplt_ia *ia, u32 rights)
{
	int access = 0;

	if (rights & DAPLT_LOCAL_WRITE)
		access |= IB_ACCESS_LOCAL_WRITE;
	if (rights & DAPLT_REMOTE_READ)
		access |= IB_ACCESS_REMOTE_READ;
	if (rights & DAPLT_REMOTE_WRITE)
		access |= IB_ACCESS_REMOTE_WRITE | IB_ACCESS_LOCAL_WRITE;
	if (rights & DAPLT_REMOTE_ATOMIC && ia->attr.caps & DAPLT_CAP_ATOMIC)
		access |= IB_ACCESS_REMOTE_ATOMIC | IB_ACCESS_LOCAL_WRITE;
	return access;
}

bool daplt_past_memlock(u64 more_pages)
{
	u64 pages = atomic64_read(&current->mm->pinned_vm) + more_pages;

	return pages > rlimit(RLIMIT_MEMLOCK) >> PAGE_SHIFT && !capable(CAP_IPC_LOCK);
}

/* Pins and registers memory of the calling process. */
struct ib_mr *daplt_register(struct daplt_pz *pz, u64 address, u64 length, u32 rights)
{
	int access = daplt_ib_access(pz->obj.ia, rights);
	struct ib_mr *mr;
	u64 end;

	/* Drivers take the address as an unsigned long, and round its end up. */
	if (check_add_overflow(address, length, &end) || end > ULONG_MAX - PAGE_SIZE ||
	    !access_ok(u64_to_user_ptr(address), length))
		return ERR_PTR(-EFAULT);

	mr = ib_reg_user_mr(pz->pd, address, length, address, access);
	if (!IS_ERR(mr)) {
		if (pz->obj.ia->quirks & DAPLT_QUIRK_ATOMIC_UNPIN && ib_access_writable(access))
			daplt_siw_mark_dirty(address, length);
		return mr;
	}
	/* Drivers report the limit as ENOMEM, or as EPERM if it is 0. */
	if (daplt_past_memlock(daplt_page_count(address, length)))
		return ERR_PTR(-ENOLCK);
	if (PTR_ERR(mr) == -EFAULT || PTR_ERR(mr) == -EOPNOTSUPP)
		return ERR_PTR(-EFAULT);
	return ERR_PTR(daplt_verbs_error(PTR_ERR(mr)));
}

static void lmr_detach(struct daplt_object *obj)
{
	daplt_unuse(container_of(obj, struct daplt_lmr, obj)->pz);
}

/* Work that is still posted then fails by its key. */
static void lmr_destroy(struct daplt_object *obj)
{
	struct daplt_lmr *lmr = container_of(obj, struct daplt_lmr, obj);

	if (lmr->mr)
		ib_dereg_mr(lmr->mr);
	if (lmr->pz)
		daplt_drop(&lmr->pz->obj);
}

static void lmr_describe(struct daplt_object *obj, struct daplt_list_objects *out)
{
	struct daplt_lmr *lmr = container_of(obj, struct daplt_lmr, obj);

	if (refcount_read(&obj->holds))
		out->out_pinned = daplt_page_count(lmr->address, lmr->length) << PAGE_SHIFT;
}

static const struct daplt_object_ops lmr_ops = {
	.type = DAPLT_TYPE_LMR,
	.verbs = true,
	.detach = lmr_detach,
	.destroy = lmr_destroy,
	.describe = lmr_describe,
};

static int lmr_init(struct daplt_lmr *lmr, struct daplt_lmr_create *cmd)
{
	struct ib_mr *mr;

	lmr->pz = daplt_use(lmr->obj.ia, cmd->pz, DAPLT_TYPE_PZ);
	if (!lmr->pz)
		return -ENOENT;
	daplt_hold(&lmr->pz->obj);

	mr = daplt_register(lmr->pz, cmd->address, cmd->length, cmd->rights);
	if (IS_ERR(mr))
		return PTR_ERR(mr);
	lmr->mr = mr;
	lmr->lkey = mr->lkey;
	lmr->address = cmd->address;
	lmr->length = cmd->length;
	lmr->rights = cmd->rights;
	cmd->out_key = cmd->rights & DAPLT_REMOTE_RIGHTS ? mr->rkey : 0;
	return 0;
}

int daplt_lmr_create(struct daplt_ia *ia, void *arg)
{
	struct daplt_lmr_create *cmd = arg;
	struct daplt_lmr *lmr;

	if (cmd->reserved || cmd->rights & ~DAPLT_ALL_RIGHTS)
		return -EINVAL;
	if (!cmd->length || cmd->length > ia->attr.max_lmr_length)
		return -EMSGSIZE;
	lmr = daplt_object_alloc(ia, &lmr_ops, sizeof(*lmr));
	if (IS_ERR(lmr))
		return PTR_ERR(lmr);
	return daplt_object_finish(&lmr->obj, lmr_init(lmr, cmd), &cmd->out_handle);
}

int daplt_lmr_sync(struct daplt_ia *ia, void *arg)
{
	struct daplt_lmr_sync *cmd = arg;
	struct daplt_lmr *lmr;
	int ret;

	if (cmd->reserved)
		return -EINVAL;
	if (!cmd->segment.length)
		return 0;
	lmr = daplt_lookup(ia, cmd->segment.lmr, DAPLT_TYPE_LMR);
	if (!lmr)
		return -ENOKEY;
	ret = daplt_contains(lmr->address, lmr->length, &cmd->segment) ? 0 : -ERANGE;
	daplt_put(&lmr->obj);
	/* Linux registers user memory only where DMA is coherent, so order is all there is. */
	mb();
	return ret;
}
