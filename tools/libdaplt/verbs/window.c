// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * What an RMR is bound to: a memory window of type 1 for the scope of a PZ, one of
 * type 2 for that of an EP, and on a device without windows an MR of the range.
 *
 * A window ends when it is neither its RMR's nor named by a queued bind. That
 * kills its key, and lets its LMR go. All of it is under the memory lock.
 */
#include <search.h>
#include <stdlib.h>

#include "verbs/complete.h"
#include "verbs/implied.h"
#include "verbs/rxe.h"
#include "verbs/window.h"

/**
 * struct window - one binding of an RMR
 * @bind: its range, rights and key
 * @pd: referenced
 * @region: its LMR, which it keeps busy
 * @binding: the RMR, or NULL once it has let go
 * @queued_on: the CQs where its bind has yet to complete, or NULL
 * @mw: its memory window, unless it needs none or has passed it on
 * @mr: a registration of just its range, unless @mw can be bound to the LMR's
 * @previous: the window that had @mw, whose key works until the bind completes
 * @link: in the list of the only QP that serves it, if @ep_scope
 * @ep_scope: see @link
 */
struct window {
	struct bind bind;
	struct pd *pd;
	struct region *region;
	struct binding *binding;
	struct cq_set *queued_on;
	struct ibv_mw *mw;
	struct ibv_mr *mr;
	struct window *previous;

	LIST_ENTRY(window) link;
	bool ep_scope;
};

static int window_compare(const void *left, const void *right)
{
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;

	return a < b ? -1 : a > b;
}

static struct window *window_find(struct context *context, uint32_t key)
{
	uint32_t **found = tfind(&key, &context->windows, window_compare);

	return found ? container_of(*found, struct window, bind.key) : NULL;
}

/* Its PD has another reference: an RMR's, or that of the QP with the bind. */
static void window_free(struct window *window)
{
	if (!window)
		return;
	uncancellable();
	if (window->mw)
		verbs_destroyed(window->pd->context, "ibv_dealloc_mw", ibv_dealloc_mw(window->mw));
	memory_deregister(window->pd, &window->mr);
	window_free(window->previous);
	if (window->ep_scope)
		LIST_REMOVE(window, link);
	window->region->windows--;
	pd_put(window->pd);
	free(window);
}

static void window_unlink(struct window *window)
{
	struct binding *binding = window->binding;

	if (!binding)
		return;
	tdelete(&window->bind.key, &window->pd->context->windows, window_compare);
	WRITE_ONCE(binding->usage->pinned, 0);
	binding->window = NULL;
	window->binding = NULL;
}

/* @window may be NULL. A bind that the device has yet to do needs its memory window. */
static void window_revoke(struct window *window)
{
	if (!window)
		return;
	window_unlink(window);
	if (!window->queued_on)
		window_free(window);
	else if (!window->mw)
		memory_deregister(window->pd, &window->mr);
}

/* For the completion of its bind. */
void window_bound(struct window *window, bool succeeded)
{
	guard(&window->pd->context->memory_lock);
	window->queued_on = NULL;
	if (succeeded && window->binding) {
		window_free(window->previous);
		window->previous = NULL;
	} else {
		window_revoke(window);
	}
}

/* A peer has invalidated @key. */
void window_invalidated(struct context *context, uint32_t key)
{
	guard(&context->memory_lock);
	window_revoke(window_find(context, key));
}

/* For a QP that has been flushed. It cannot be destroyed while a window is bound to it. */
void windows_revoke(struct qp *qp)
{
	if (!qp->open)
		return;
	guard(&qp->context->memory_lock);
	while (!LIST_EMPTY(&qp->windows))
		window_revoke(LIST_FIRST(&qp->windows));
}

/* Makes a segment of a writable window into one of that window's LMR. */
int window_translate(struct context *context, const DAT_RMR_TRIPLET *from, DAT_LMR_TRIPLET *to)
{
	const struct window *window;
	const struct bind *bind;

	guard(&context->memory_lock);
	window = window_find(context, from->rmr_context);
	if (!window)
		return ENOKEY;
	bind = &window->bind;
	if (!(bind->rights & (LOCAL_WRITE | REMOTE_WRITE)))
		return EACCES;
	to->virtual_address = from->virtual_address;
	to->segment_length = from->segment_length;
	to->lmr_context = bind->segment.lmr_context;
	return range_contains(bind->segment.virtual_address, bind->segment.segment_length, to) ?
	       0 : ERANGE;
}

/* The last bind may have completed unseen, and would then keep its key alive. */
static void binding_poll(struct binding *binding)
{
	struct context *context = binding->pd->context;
	struct cq_set *set;

	mutex_lock(&context->memory_lock);
	set = binding->window ? binding->window->queued_on : NULL;
	if (set)
		refs_get(&set->refs);
	mutex_unlock(&context->memory_lock);
	if (!set)
		return;
	cq_set_lock(set);
	cq_set_poll(set);
	cq_set_unlock(set, false);
	cq_set_put(set);
}

void binding_revoke(struct binding *binding)
{
	binding_poll(binding);
	guard(&binding->pd->context->memory_lock);
	window_revoke(binding->window);
}

struct bind binding_query(struct binding *binding)
{
	guard(&binding->pd->context->memory_lock);
	return binding->window ? binding->window->bind : (struct bind){};
}

static int bind_check(const struct region *region, const struct pd *pd, const struct bind *bind)
{
	int error = region_check(region, pd, &bind->segment, ALL_RIGHTS);

	if (error)
		return error;
	if ((bind->rights & REMOTE_READ && !(region->rights & LOCAL_READ)) ||
	    (bind->rights & (REMOTE_WRITE | REMOTE_ATOMIC) && !(region->rights & LOCAL_WRITE)))
		return EACCES;
	return 0;
}

static int window_register(struct window *window, int access)
{
	const DAT_LMR_TRIPLET *segment = &window->bind.segment;

	return memory_register(window->pd, segment->virtual_address, segment->segment_length,
			       access, &window->mr);
}

/* Gives @window its key, and its verbs objects but for a memory window that @idle has. */
static int window_make_key(struct window *window, bool ep_scope, const struct window *idle)
{
	struct context *context = window->pd->context;
	int access = memory_access(context, window->bind.rights & REMOTE_RIGHTS), error = 0;
	bool bindable = region_is_bindable(context, window->region->rights);

	if (!ep_scope && !(bindable && context->limits.caps & CAP_PZ_WINDOW)) {
		error = window_register(window, access);
		window->bind.key = error ? 0 : window->mr->rkey;
		return error;
	}
	if (!bindable || rxe_ignores_window_range(context))
		error = window_register(window,
					IBV_ACCESS_MW_BIND | (access & IBV_ACCESS_LOCAL_WRITE));
	if (error)
		return error;
	if (!idle) {
		window->mw = ibv_alloc_mw(window->pd->ibv,
					  ep_scope ? IBV_MW_TYPE_2 : IBV_MW_TYPE_1);
		if (!window->mw)
			return verbs_error(context, "ibv_alloc_mw", errno);
	}
	window->bind.key = ibv_inc_rkey(idle ? idle->bind.key : window->mw->rkey);
	return 0;
}

/* Binds to a new window, for a bind that @qp is about to have. A failure changes nothing. */
static int binding_replace(struct binding *binding, struct qp *qp, struct bind *bind)
{
	struct region *region = region_table_find(&qp->context->regions, bind->segment.lmr_context);
	struct window *old = binding->window, *window;
	int error = bind_check(region, binding->pd, bind);
	bool reuse;

	if (error)
		return error;
	window = malloc(sizeof(*window));
	if (!window)
		return ENOMEM;
	*window = (struct window){ .bind = *bind, .pd = pd_get(binding->pd), .region = region };
	region->windows++;
	reuse = old && old->mw && !old->queued_on && !binding->ep_scope &&
		region_is_bindable(qp->context, region->rights);
	error = window_make_key(window, binding->ep_scope, reuse ? old : NULL);
	if (!error && !tsearch(&window->bind.key, &qp->context->windows, window_compare))
		error = ENOMEM;
	if (error) {
		window_free(window);
		return error;
	}

	if (reuse) {
		window_unlink(old);
		window->previous = old;
		window->mw = old->mw;
		old->mw = NULL;
	} else {
		window_revoke(old);
	}
	window->ep_scope = binding->ep_scope;
	if (window->ep_scope)
		LIST_INSERT_HEAD(&qp->windows, window, link);
	window->queued_on = qp->sq.cq->set;
	window->binding = binding;
	binding->window = window;
	if (window->mr)
		binding->usage->pinned = memory_pinned(bind->segment.virtual_address,
						       bind->segment.segment_length);
	bind->key = window->bind.key;
	return 0;
}

static void window_build_bind(const struct window *window, struct ibv_send_wr *wr)
{
	struct ibv_mw_bind_info *info = &wr->bind_mw.bind_info;

	wr->bind_mw.mw = window->mw;
	wr->bind_mw.rkey = window->bind.key;
	info->mr = window->mr ?: window->region->mr;
	info->addr = window->bind.segment.virtual_address;
	info->length = window->bind.segment.segment_length;
	info->mw_access_flags = memory_access(window->pd->context, window->bind.rights) &
				~IBV_ACCESS_LOCAL_WRITE;
}

/* Under the locks of the RMR and the endpoint. Sets the key of @bind. Returns 0 or an error. */
int binding_bind(struct binding *binding, struct qp *qp, struct bind *bind, uint64_t cookie,
		 uint32_t flags)
{
	struct ibv_send_wr wr = {
		.opcode = IBV_WR_BIND_MW,
		.send_flags = IBV_SEND_SIGNALED |
			      (flags & DAT_COMPLETION_BARRIER_FENCE_FLAG ? IBV_SEND_FENCE : 0),
	};
	struct window *window = NULL;
	struct slot *slot;
	int error;

	if (qp->pd != binding->pd)
		return EXDEV;
	/* The bind may have no work request, and then nothing would imply those before it. */
	qp_end_implied(qp);
	error = qp->datagram ? EOPNOTSUPP : queue_claim(&qp->sq);
	if (error)
		return error;
	binding_poll(binding);

	mutex_lock(&qp->context->memory_lock);
	bind->key = 0;
	if (!bind->segment.segment_length) {
		window_revoke(binding->window);
	} else {
		error = binding_replace(binding, qp, bind);
		window = binding->window;
	}
	if (!error && window && window->mw)
		window_build_bind(window, &wr);
	mutex_unlock(&qp->context->memory_lock);
	if (error)
		return error;

	slot = queue_fill(&qp->sq, EVENT_BIND, cookie, flags);
	slot->event.object = binding->owner;
	slot->event.serial = binding->owner->serial;
	slot->held = window;
	/* An MR is in force already, and its bind only keeps its place in the queue. */
	queue_commit(&qp->sq, slot, wr.bind_mw.mw ? &wr : NULL);
	return 0;
}
