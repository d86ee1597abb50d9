// SPDX-License-Identifier: GPL-2.0
/*
 * RMRs. The kernel has no memory windows, so each bind makes an MR of its own:
 * a fast-registered one where it fits, since a peer can invalidate those, and
 * otherwise a user MR. Unbinding deregisters it.
 *
 * A window is held by its RMR, and by its bind until that completes, because
 * the work request points to a fast-registered MR.
 */
#include <linux/scatterlist.h>

#include "commands.h"
#include "post.h"

struct daplt_rmr {
	struct daplt_object obj;
	struct daplt_pz *pz;
	struct daplt_window *window;	/* under the lock of the IA's windows */
};

struct daplt_window {
	struct daplt_object obj;
	struct daplt_pz *pz;
	struct daplt_lmr *lmr;		/* used, for as long as the key may work */
	struct daplt_rmr *rmr;		/* while bound; under the lock of the IA's windows */
	struct daplt_evd *evd;		/* where its bind completes */
	struct daplt_segment segment;
	u32 rights;
	u32 key;
	struct ib_mr *mr;
	/* For a fast-registered MR: */
	u32 unbound_key;
	struct sg_table sgt;
	bool mapped;
	u32 charged;
	u32 pinned;
	struct page *pages[];
};

static bool is_writable(const struct daplt_window *window)
{
	return window->rights & (DAPLT_REMOTE_WRITE | DAPLT_REMOTE_ATOMIC);
}

static void release_lmr(struct daplt_window *window)
{
	daplt_unuse(window->lmr);
	window->lmr = NULL;
}

static void deregister(struct daplt_window *window)
{
	if (window->mr)
		ib_dereg_mr(window->mr);
	window->mr = NULL;
	release_lmr(window);
}

/* A user MR need not wait for a bind that is stuck behind other requests. */
static void window_detach(struct daplt_object *obj)
{
	struct daplt_window *window = container_of(obj, struct daplt_window, obj);

	if (!window->pinned)
		deregister(window);
}

static void window_destroy(struct daplt_object *obj)
{
	struct daplt_window *window = container_of(obj, struct daplt_window, obj);

	deregister(window);
	if (window->mapped)
		ib_dma_unmap_sgtable_attrs(obj->ia->device->ib, &window->sgt, DMA_BIDIRECTIONAL, 0);
	sg_free_table(&window->sgt);
	unpin_user_pages_dirty_lock(window->pages, window->pinned, is_writable(window));
	atomic64_sub(window->charged, &obj->ia->mm->pinned_vm);
	daplt_drop(&window->pz->obj);
}

static void window_release(struct daplt_object *obj)
{
	struct daplt_window *window = container_of(obj, struct daplt_window, obj);

	if (window->evd)
		daplt_put(&window->evd->obj);
}

static const struct daplt_object_ops window_ops = {
	.verbs = true,
	.detach = window_detach,
	.destroy = window_destroy,
	.release = window_release,
};

/* The LMR's own pins are its driver's secret, so the window pins and is charged again. */
static int pin_window(struct daplt_window *window, u32 count)
{
	unsigned int flags = FOLL_LONGTERM | (is_writable(window) ? FOLL_WRITE : 0);
	int pinned;

	atomic64_add(count, &current->mm->pinned_vm);
	window->charged = count;
	if (daplt_past_memlock(0))
		return -ENOLCK;

	pinned = pin_user_pages_fast(window->segment.address & PAGE_MASK, count, flags,
				     window->pages);
	if (pinned < 0)
		return pinned == -ENOMEM ? -ENOMEM : -EFAULT;
	window->pinned = pinned;
	return pinned == count ? 0 : -EFAULT;
}

static int prepare_fast_mr(struct daplt_window *window, u32 count)
{
	const struct daplt_segment *segment = &window->segment;
	struct ib_device *ib = window->pz->pd->device;
	struct ib_mr *mr;
	int ret;

	ret = pin_window(window, count);
	if (ret)
		return ret;
	if (sg_alloc_table_from_pages_segment(&window->sgt, window->pages, count,
					      offset_in_page(segment->address), segment->length,
					      ib_dma_max_seg_size(ib), GFP_KERNEL_ACCOUNT))
		return -ENOMEM;
	ret = ib_dma_map_sgtable_attrs(ib, &window->sgt, DMA_BIDIRECTIONAL, 0);
	if (ret)
		return daplt_verbs_error(ret);
	window->mapped = true;

	mr = ib_alloc_mr(window->pz->pd, IB_MR_TYPE_MEM_REG, count);
	if (IS_ERR(mr))
		return daplt_verbs_error(PTR_ERR(mr));
	window->mr = mr;
	if (ib_map_mr_sg(mr, window->sgt.sgl, window->sgt.nents, NULL, PAGE_SIZE) !=
	    window->sgt.nents)
		return -EIO;
	mr->iova = segment->address;
	window->unbound_key = mr->rkey;
	/* A device that reuses the MR's index at once must not bring its last key back. */
	ib_update_fast_reg_key(mr, get_random_u8());
	return 0;
}

static int window_init(struct daplt_window *window, u32 fast_pages)
{
	const struct daplt_segment *segment = &window->segment;
	struct daplt_ia *ia = window->obj.ia;
	struct ib_mr *mr;
	int ret;

	window->lmr = daplt_use(ia, segment->lmr, DAPLT_TYPE_LMR);
	if (!window->lmr)
		return -ENOKEY;
	ret = daplt_lmr_check(window->lmr, window->pz, segment, DAPLT_ALL_RIGHTS);
	if (ret)
		return ret;
	if ((window->rights & DAPLT_REMOTE_READ && !(window->lmr->rights & DAPLT_LOCAL_READ)) ||
	    (is_writable(window) && !(window->lmr->rights & DAPLT_LOCAL_WRITE)))
		return -EACCES;

	if (fast_pages) {
		ret = prepare_fast_mr(window, fast_pages);
		if (ret)
			return ret;
	} else {
		mr = daplt_register(window->pz, segment->address, segment->length,
				    window->rights & DAPLT_REMOTE_RIGHTS);
		if (IS_ERR(mr))
			return PTR_ERR(mr);
		window->mr = mr;
	}
	window->key = window->mr->rkey;
	return xa_reserve(&ia->windows, window->key, GFP_KERNEL_ACCOUNT);
}

static struct daplt_window *window_create(struct daplt_pz *pz, const struct daplt_rmr_bind *cmd)
{
	struct daplt_ia *ia = pz->obj.ia;
	struct daplt_window *window;
	u32 pages = 0;
	int ret;

	if (cmd->segment.length <= ia->attr.max_invalidate_length &&
	    !(ia->quirks & DAPLT_QUIRK_NO_FAST_REG))
		pages = daplt_page_count(cmd->segment.address, cmd->segment.length);
	window = daplt_object_alloc(ia, &window_ops, struct_size(window, pages, pages));
	if (IS_ERR(window))
		return window;
	daplt_hold(&pz->obj);
	window->pz = pz;
	window->segment = cmd->segment;
	window->rights = cmd->rights;

	ret = window_init(window, pages);
	if (ret) {
		daplt_object_discard(&window->obj);
		return ERR_PTR(ret);
	}
	return window;
}

/* Takes @window, which may be NULL, from its RMR, and returns it if it was bound. */
static struct daplt_window *unlink_window(struct daplt_window *window)
{
	if (!window || !window->rmr)
		return NULL;
	lockdep_assert_held(&window->obj.ia->windows.xa_lock);
	__xa_erase(&window->obj.ia->windows, window->key);
	window->rmr->window = NULL;
	window->rmr = NULL;
	return window;
}

/* The window's bind may have completed unseen, and its hold would keep the key alive. */
static void revoke_window(struct daplt_window *window)
{
	if (!window)
		return;
	daplt_evd_reap(window->evd);
	daplt_object_discard(&window->obj);
}

/* A peer invalidated @key. Runs under an EVD's reap lock. */
void daplt_window_invalidated(struct daplt_ia *ia, u32 key)
{
	struct xarray *windows = &ia->windows;
	struct daplt_window *window;

	xa_lock(windows);
	window = unlink_window(xa_load(windows, key));
	xa_unlock(windows);
	if (!window)
		return;
	/* The key is dead, even if the window's bind has yet to be reaped. */
	release_lmr(window);
	daplt_object_discard(&window->obj);
}

/* The bind that holds @obj did not succeed. Runs under an EVD's reap lock. */
void daplt_window_failed(struct daplt_object *obj)
{
	struct daplt_window *window;

	xa_lock(&obj->ia->windows);
	window = unlink_window(container_of(obj, struct daplt_window, obj));
	xa_unlock(&obj->ia->windows);
	if (window)
		daplt_object_discard(obj);
}

/* Makes a segment that names a writable window name that window's LMR. */
int daplt_window_translate(struct daplt_ia *ia, struct daplt_segment *segment)
{
	struct daplt_window *window;
	int ret = 0;

	xa_lock(&ia->windows);
	window = xa_load(&ia->windows, segment->lmr);
	if (!window)
		ret = -ENOKEY;
	else if (!(window->rights & (DAPLT_LOCAL_WRITE | DAPLT_REMOTE_WRITE)))
		ret = -EACCES;
	else if (!daplt_contains(window->segment.address, window->segment.length, segment))
		ret = -ERANGE;
	else
		segment->lmr = window->segment.lmr;
	xa_unlock(&ia->windows);
	return ret;
}

/* Binds @rmr to @window, which may be NULL, and returns the previous one. */
static struct daplt_window *swap_window(struct daplt_rmr *rmr, struct daplt_window *window)
{
	struct xarray *windows = &rmr->obj.ia->windows;
	struct daplt_window *old;

	xa_lock(windows);
	old = unlink_window(rmr->window);
	if (window) {
		rmr->window = window;
		window->rmr = rmr;
		__xa_store(windows, window->key, window, GFP_NOWAIT);
	}
	xa_unlock(windows);
	return old;
}

/*
 * rxe would register the MR ahead of the requests before it, and again if one of
 * those is retried. It does wait for them before an invalidation, which is
 * harmless to an MR that is not yet valid, and so serves as a fence.
 */
static bool needs_fence(const struct daplt_qp *qp)
{
	return qp->obj.ia->quirks & DAPLT_QUIRK_REPEATS_REG && daplt_queue_outstanding(&qp->sq) &&
	       qp->sq.posted != qp->last_bind;
}

static void post_registration(struct daplt_qp *qp, struct daplt_slot *slot,
			      const struct daplt_window *window)
{
	struct ib_send_wr fence = {
		.opcode = IB_WR_LOCAL_INV,
		.ex.invalidate_rkey = window->unbound_key,
	};
	struct ib_reg_wr wr = {
		.wr.opcode = IB_WR_REG_MR,
		.wr.send_flags = slot->flags & DAPLT_POST_FENCE ? IB_SEND_FENCE : 0,
		.mr = window->mr,
		.key = window->key,
		.access = daplt_ib_access(qp->obj.ia, window->rights & DAPLT_REMOTE_RIGHTS),
	};
	bool fenced = needs_fence(qp);

	if (!daplt_queue_commit(&qp->sq, slot, 1 + fenced))
		return;
	qp->last_bind = qp->sq.posted;
	if (fenced)
		daplt_queue_send(&qp->sq, slot, &fence);
	if (qp->sq.mode == DAPLT_QUEUE_OPEN)
		daplt_queue_send(&qp->sq, slot, &wr.wr);
}

/* Takes @window. Once a slot is found nothing fails, so the RMR changes only then. */
static int post_bind(struct daplt_ep *ep, struct daplt_rmr *rmr, struct daplt_window *window,
		     const struct daplt_rmr_bind *cmd)
{
	struct daplt_slot *slot;
	struct daplt_qp *qp;

	mutex_lock(&ep->post_lock);
	qp = ep->qp;
	if (!qp)
		slot = ERR_PTR(-EBADFD);
	else if (qp->pz != rmr->pz)
		slot = ERR_PTR(-EXDEV);
	else if (daplt_is_datagram(&qp->attr))
		slot = ERR_PTR(-EOPNOTSUPP);
	else
		slot = daplt_queue_claim(&qp->sq, cmd->flags);
	if (IS_ERR(slot)) {
		mutex_unlock(&ep->post_lock);
		if (window) {
			xa_release(&rmr->obj.ia->windows, window->key);
			daplt_object_discard(&window->obj);
		}
		return PTR_ERR(slot);
	}

	slot->notice.event = (struct daplt_event){
		.type = DAPLT_EVENT_BIND,
		.handle = rmr->obj.handle,
		.context = rmr->obj.context,
		.cookie = cmd->cookie,
	};
	if (window) {
		daplt_hold(&window->obj);
		slot->held = &window->obj;
		daplt_get(&qp->sq.evd->obj);
		window->evd = qp->sq.evd;
	}
	/* The old key must be dead before the new bind can be seen to complete. */
	revoke_window(swap_window(rmr, window));
	/* A user MR is in force already, and its bind only keeps its place in the queue. */
	if (window && window->pinned)
		post_registration(qp, slot, window);
	else
		daplt_queue_commit(&qp->sq, slot, 0);
	mutex_unlock(&ep->post_lock);
	return 0;
}

int daplt_rmr_bind(struct daplt_ia *ia, void *arg)
{
	struct daplt_window *window = NULL;
	struct daplt_rmr_bind *cmd = arg;
	struct daplt_rmr *rmr;
	struct daplt_ep *ep;
	int ret = -ENOENT;

	if (cmd->flags & ~DAPLT_REQUEST_FLAGS || cmd->rights & ~DAPLT_ALL_RIGHTS)
		return -EINVAL;
	/* Being used keeps the RMR, and so its zone, from being freed meanwhile. */
	rmr = daplt_use(ia, cmd->rmr, DAPLT_TYPE_RMR);
	if (!rmr)
		return -ENOENT;
	ep = daplt_lookup(ia, cmd->ep, DAPLT_TYPE_EP);
	if (!ep)
		goto out_rmr;

	if (cmd->segment.length)
		window = window_create(rmr->pz, cmd);
	if (IS_ERR(window)) {
		ret = PTR_ERR(window);
	} else {
		cmd->out_key = window ? window->key : 0;
		ret = post_bind(ep, rmr, window, cmd);
	}
	daplt_put(&ep->obj);
out_rmr:
	daplt_unuse(rmr);
	return ret;
}

int daplt_rmr_query(struct daplt_ia *ia, void *arg)
{
	struct daplt_rmr_query *cmd = arg;
	struct daplt_rmr *rmr = daplt_lookup(ia, cmd->rmr, DAPLT_TYPE_RMR);

	if (!rmr)
		return -ENOENT;
	memset_startat(cmd, 0, out_segment);
	xa_lock(&ia->windows);
	if (rmr->window) {
		cmd->out_segment = rmr->window->segment;
		cmd->out_rights = rmr->window->rights;
		cmd->out_key = rmr->window->key;
	}
	xa_unlock(&ia->windows);
	daplt_put(&rmr->obj);
	return 0;
}

static void rmr_unbind(struct daplt_object *obj)
{
	revoke_window(swap_window(container_of(obj, struct daplt_rmr, obj), NULL));
}

static void rmr_detach(struct daplt_object *obj)
{
	rmr_unbind(obj);
	daplt_unuse(container_of(obj, struct daplt_rmr, obj)->pz);
}

static void rmr_describe(struct daplt_object *obj, struct daplt_list_objects *out)
{
	struct daplt_rmr *rmr = container_of(obj, struct daplt_rmr, obj);

	xa_lock(&obj->ia->windows);
	if (rmr->window)
		out->out_pinned = daplt_page_count(rmr->window->segment.address,
						   rmr->window->segment.length) << PAGE_SHIFT;
	xa_unlock(&obj->ia->windows);
}

static const struct daplt_object_ops rmr_ops = {
	.type = DAPLT_TYPE_RMR,
	.lose = rmr_unbind,
	.detach = rmr_detach,
	.describe = rmr_describe,
};

int daplt_rmr_create(struct daplt_ia *ia, void *arg)
{
	struct daplt_rmr_create *cmd = arg;
	struct daplt_rmr *rmr;

	if (cmd->reserved)
		return -EINVAL;
	rmr = daplt_object_alloc(ia, &rmr_ops, sizeof(*rmr));
	if (IS_ERR(rmr))
		return PTR_ERR(rmr);
	rmr->obj.context = cmd->context;
	rmr->pz = daplt_use(ia, cmd->pz, DAPLT_TYPE_PZ);
	return daplt_object_finish(&rmr->obj, rmr->pz ? 0 : -ENOENT, &cmd->out_handle);
}
