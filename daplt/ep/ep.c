// SPDX-License-Identifier: GPL-2.0
/* Creating, configuring, querying and freeing endpoints. */
#include "core/usage.h"
#include "ep/keepalive.h"
#include "ep/machine.h"

static void ep_stop(struct daplt_object *obj)
{
	daplt_ep_lock_input(container_of(obj, struct daplt_ep, obj), DAPLT_IN_DEVICE_LOST);
}

static void ep_free(struct daplt_object *obj)
{
	struct daplt_ep *ep = container_of(obj, struct daplt_ep, obj);

	if (!ep->evd)
		return;
	daplt_ep_lock_input(ep, DAPLT_IN_FREE);
	daplt_evd_cancel(ep->evd, &ep->outcome);
	daplt_evd_cancel(ep->evd, &ep->end);
	daplt_unuse(ep->evd);
}

static void ep_describe(struct daplt_object *obj, struct daplt_list_objects *out)
{
	struct daplt_ep *ep = container_of(obj, struct daplt_ep, obj);

	mutex_lock(&ep->lock);
	out->out_state = daplt_state_to_abi(ep->state);
	out->out_end = ep->state == DAPLT_ENDED ? ep->end_cause : DAPLT_END_NONE;
	out->out_local = ep->local;
	out->out_remote = ep->detail.remote;
	mutex_unlock(&ep->lock);
	if (ep->usage)
		daplt_usage_describe(ep->usage, out);
}

static const struct daplt_object_ops ep_ops = {
	.type = DAPLT_TYPE_EP,
	.stop = ep_stop,
	.free = ep_free,
	.describe = ep_describe,
};

/* An endpoint for daplt_object_finish(), or an ERR_PTR(). */
struct daplt_ep *daplt_ep_alloc(struct daplt_ia *ia, const struct daplt_ep_create *cmd)
{
	const struct daplt_usage *usage = daplt_usage_find(ia, cmd->usage);
	struct daplt_ep *ep;

	if (cmd->flags & ~DAPLT_EP_DATAGRAM || (cmd->usage && !usage))
		return ERR_PTR(-EINVAL);
	if (cmd->flags & DAPLT_EP_DATAGRAM && daplt_is_iwarp(ia))
		return ERR_PTR(-EOPNOTSUPP);
	ep = daplt_object_alloc(ia, &ep_ops, sizeof(*ep));
	if (IS_ERR(ep))
		return ep;

	ep->obj.context = cmd->context;
	ep->datagram = cmd->flags & DAPLT_EP_DATAGRAM;
	ep->usage = usage;
	mutex_init(&ep->lock);
	daplt_timer_init(&ep->timer, daplt_ep_handle_timer);
	daplt_timer_init(&ep->keepalive, daplt_ep_handle_keepalive);
	INIT_LIST_HEAD(&ep->accept_link);
	daplt_event_node_init(&ep->outcome);
	daplt_event_node_init(&ep->end);
	daplt_event_node_init(&ep->action);
	ep->evd = daplt_use(ia, cmd->evd, DAPLT_TYPE_EVD);
	if (ep->evd)
		return ep;
	daplt_object_free(&ep->obj);
	return ERR_PTR(-ENOENT);
}

int daplt_ep_modify(struct daplt_ia *ia, void *arg)
{
	struct daplt_ep_modify *cmd = arg;
	struct daplt_ep *ep = daplt_lookup(ia, cmd->ep, DAPLT_TYPE_EP);
	struct daplt_evd *evd;
	int ret = -ENOENT;

	if (!ep)
		return -ENOENT;
	evd = daplt_use(ia, cmd->evd, DAPLT_TYPE_EVD);
	if (evd) {
		mutex_lock(&ep->lock);
		ret = daplt_ep_input(ep, DAPLT_IN_MODIFY);
		if (!ret)
			swap(ep->evd, evd);
		mutex_unlock(&ep->lock);
	}
	daplt_unuse(evd);
	daplt_put(&ep->obj);
	return ret;
}

int daplt_ep_query(struct daplt_ia *ia, void *arg)
{
	struct daplt_ep_query *cmd = arg;
	struct daplt_ep *ep = daplt_lookup(ia, cmd->ep, DAPLT_TYPE_EP);

	if (!ep)
		return -ENOENT;
	mutex_lock(&ep->lock);
	cmd->out_state = daplt_state_to_abi(ep->state);
	cmd->out_local = ep->local;
	cmd->out_remote = ep->detail.remote;
	mutex_unlock(&ep->lock);
	daplt_put(&ep->obj);
	return 0;
}

int daplt_ep_reset(struct daplt_ia *ia, void *arg)
{
	struct daplt_ep_reset *cmd = arg;
	struct daplt_ep *ep;
	int ret;

	if (cmd->reserved)
		return -EINVAL;
	ep = daplt_lookup(ia, cmd->ep, DAPLT_TYPE_EP);
	if (!ep)
		return -ENOENT;
	mutex_lock(&ep->lock);
	ret = daplt_ep_refuses(ep, DAPLT_IN_RESET);
	/* The next connection needs the room for its own two events. */
	if (!ret && (daplt_evd_holds(ep->evd, &ep->outcome) || daplt_evd_holds(ep->evd, &ep->end)))
		ret = -ENOBUFS;
	if (!ret)
		daplt_ep_input(ep, DAPLT_IN_RESET);
	mutex_unlock(&ep->lock);
	daplt_put(&ep->obj);
	return ret;
}
