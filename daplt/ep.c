// SPDX-License-Identifier: GPL-2.0
/* Creating, configuring, querying and freeing endpoints. */
#include <linux/uaccess.h>

#include "commands.h"
#include "conn.h"
#include "ep.h"

#define ALL_FLAGS	(DAPLT_EP_DATAGRAM | DAPLT_EP_QUIET_REQUESTS | DAPLT_EP_QUIET_RECEIVES | \
			 DAPLT_EP_SOLICITED_ONLY)

static int check_attr(const struct daplt_ia_attr *limits, const struct daplt_ep_attr *attr)
{
	if (attr->flags & ~ALL_FLAGS ||
	    max(attr->recv_depth, attr->request_depth) > limits->max_depth ||
	    max(attr->recv_segments, attr->request_segments) > limits->max_segments ||
	    attr->reads_in > limits->max_reads_in || attr->reads_out > limits->max_reads_out ||
	    max(attr->max_message, attr->max_rdma) > limits->max_transfer)
		return -EINVAL;
	if (daplt_is_datagram(attr) && !(limits->caps & DAPLT_CAP_DATAGRAM))
		return -EOPNOTSUPP;
	return 0;
}

static void put_config(struct daplt_ep_config *config)
{
	daplt_unuse(config->pz);
	daplt_unuse(config->recv_evd);
	daplt_unuse(config->request_evd);
	daplt_unuse(config->connect_evd);
	daplt_unuse(config->srq);
	memset(config, 0, sizeof(*config));
}

/* The caller puts @config, even after a failure. */
static int get_config(struct daplt_ia *ia, const struct daplt_ep_attr *wanted,
		      struct daplt_ep_config *config)
{
	struct daplt_ep_attr *attr = &config->attr;
	int ret;

	*config = (struct daplt_ep_config){ .attr = *wanted };
	if (attr->srq) {
		attr->recv_depth = 0;
		attr->recv_segments = 0;
	}
	ret = check_attr(&ia->attr, attr);
	if (ret)
		return ret;

	config->pz = daplt_use(ia, attr->pz, DAPLT_TYPE_PZ);
	config->recv_evd = daplt_evd_use(ia, attr->recv_evd, DAPLT_EVD_TRANSFERS);
	config->request_evd = daplt_evd_use(ia, attr->request_evd,
					    DAPLT_EVD_TRANSFERS | DAPLT_EVD_BINDS);
	config->connect_evd = daplt_evd_use(ia, attr->connect_evd, DAPLT_EVD_CONNECTIONS);
	config->srq = attr->srq ? daplt_use(ia, attr->srq, DAPLT_TYPE_SRQ) : NULL;
	if ((attr->pz && !config->pz) || (attr->recv_evd && !config->recv_evd) ||
	    (attr->request_evd && !config->request_evd) ||
	    (attr->connect_evd && !config->connect_evd) || (attr->srq && !config->srq))
		return -ENOENT;
	return config->srq && config->srq->pz != config->pz ? -EXDEV : 0;
}

/* Under the endpoint's lock, for a QP that posts can no longer find. @qp may be NULL. */
static void dispose(struct daplt_qp *qp)
{
	if (!qp)
		return;
	daplt_qp_close(qp, true);
	daplt_qp_retire(qp);
	daplt_put(&qp->obj);
}

/* Replaces the QP with one made for @config, which takes over its receives. */
static int renew_qp(struct daplt_ep *ep, const struct daplt_ep_config *config)
{
	struct daplt_qp *qp = config->pz ? daplt_qp_create(ep, config) : NULL;
	struct daplt_qp *old = ep->qp;
	int ret = 0;

	if (IS_ERR(qp))
		return PTR_ERR(qp);

	mutex_lock(&ep->post_lock);
	if (old && (daplt_queue_has_notices(&old->sq) || daplt_queue_has_notices(&old->rq)))
		ret = -ENOBUFS;
	else if (old && daplt_queue_outstanding(&old->sq))
		ret = -EBADFD;
	else if (old)
		ret = daplt_receives_fit(old, config);
	if (!ret) {
		if (old && qp)
			daplt_receives_move(old, qp);
		ep->qp = qp;
	}
	mutex_unlock(&ep->post_lock);

	dispose(ret ? qp : old);
	return ret;
}

static void ep_lose(struct daplt_object *obj)
{
	struct daplt_ep *ep = container_of(obj, struct daplt_ep, obj);

	mutex_lock(&ep->lock);
	daplt_ep_input(ep, DAPLT_IN_DEVICE_LOST);
	/* Its slots stay, for the events that wait in them and to flush later posts. */
	if (ep->qp)
		daplt_qp_retire(ep->qp);
	mutex_unlock(&ep->lock);
}

static void ep_detach(struct daplt_object *obj)
{
	struct daplt_ep *ep = container_of(obj, struct daplt_ep, obj);
	struct daplt_qp *qp;

	mutex_lock(&ep->lock);
	daplt_ep_input(ep, DAPLT_IN_FREE);
	mutex_lock(&ep->post_lock);
	qp = ep->qp;
	ep->qp = NULL;
	mutex_unlock(&ep->post_lock);
	if (qp) {
		daplt_qp_retire(qp);
		daplt_put(&qp->obj);
	}
	daplt_notice_cancel(&ep->outcome);
	daplt_notice_cancel(&ep->end);
	put_config(&ep->config);
	mutex_unlock(&ep->lock);
}

/* The driver can raise these until the last QP has been destroyed. */
static void ep_release(struct daplt_object *obj)
{
	struct daplt_ep *ep = container_of(obj, struct daplt_ep, obj);

	daplt_notice_cancel(&ep->error_alarm);
	daplt_notice_cancel(&ep->watermark_alarm);
}

static void ep_describe(struct daplt_object *obj, struct daplt_list_objects *out)
{
	struct daplt_ep *ep = container_of(obj, struct daplt_ep, obj);

	mutex_lock(&ep->lock);
	out->out_state = daplt_state_to_abi(ep->state);
	out->out_local = ep->local;
	out->out_remote = ep->remote;
	if (ep->qp) {
		out->out_used = daplt_queue_outstanding(&ep->qp->sq) +
				daplt_queue_outstanding(&ep->qp->rq);
		out->out_capacity = ep->qp->sq.depth + ep->qp->rq.depth;
	}
	mutex_unlock(&ep->lock);
}

static const struct daplt_object_ops ep_ops = {
	.type = DAPLT_TYPE_EP,
	.lose = ep_lose,
	.detach = ep_detach,
	.release = ep_release,
	.describe = ep_describe,
};

static int ep_init(struct daplt_ep *ep, const struct daplt_ep_create *cmd)
{
	struct daplt_qp *qp;
	int ret;

	ep->obj.context = cmd->context;
	mutex_init(&ep->post_lock);
	mutex_init(&ep->lock);
	ep->soft_watermark = DAPLT_NO_WATERMARK;
	ep->hard_watermark = DAPLT_NO_WATERMARK;
	daplt_alarm_init(&ep->error_alarm, &ep->obj,
			 cmd->attr.srq ? DAPLT_ALARM_EP_LEFT_SRQ : DAPLT_ALARM_EP_ERROR);
	daplt_alarm_init(&ep->watermark_alarm, &ep->obj, DAPLT_ALARM_EP_WATERMARK);
	daplt_ep_cm_init(ep);

	ret = get_config(ep->obj.ia, &cmd->attr, &ep->config);
	if (ret)
		return ret;
	if (ep->config.pz) {
		qp = daplt_qp_create(ep, &ep->config);
		if (IS_ERR(qp))
			return PTR_ERR(qp);
		ep->qp = qp;
	}
	return cmd->request ? daplt_request_propose(ep, cmd->request) : 0;
}

int daplt_ep_create(struct daplt_ia *ia, void *arg)
{
	struct daplt_ep *ep = daplt_object_alloc(ia, &ep_ops, sizeof(*ep));
	struct daplt_ep_create *cmd = arg;

	if (IS_ERR(ep))
		return PTR_ERR(ep);
	return daplt_object_finish(&ep->obj, ep_init(ep, cmd), &cmd->out_handle);
}

/* On success @config is left holding the previous one. */
static int modify(struct daplt_ep *ep, struct daplt_ep_config *config)
{
	int ret = daplt_ep_refuses(ep, DAPLT_IN_MODIFY);

	if (ret)
		return ret;
	if (config->srq != ep->config.srq ||
	    daplt_is_datagram(&config->attr) != daplt_is_datagram(&ep->config.attr))
		return -EINVAL;
	ret = renew_qp(ep, config);
	if (!ret)
		swap(ep->config, *config);
	return ret;
}

int daplt_ep_modify(struct daplt_ia *ia, void *arg)
{
	struct daplt_ep_modify *cmd = arg;
	struct daplt_ep *ep = daplt_lookup(ia, cmd->ep, DAPLT_TYPE_EP);
	struct daplt_ep_config config;
	int ret;

	if (!ep)
		return -ENOENT;
	ret = get_config(ia, &cmd->attr, &config);
	if (!ret) {
		mutex_lock(&ep->lock);
		ret = modify(ep, &config);
		mutex_unlock(&ep->lock);
	}
	put_config(&config);
	daplt_put(&ep->obj);
	return ret;
}

/* No driver can take a used QP back to the start, so the endpoint gets a new one. */
static int reset(struct daplt_ep *ep)
{
	int ret = daplt_ep_refuses(ep, DAPLT_IN_RESET);

	if (ret || ep->state == DAPLT_UNCONNECTED)
		return ret;
	/* The next connection needs the room for its own two events. */
	if (daplt_notice_pending(&ep->outcome) || daplt_notice_pending(&ep->end))
		return -ENOBUFS;
	return renew_qp(ep, &ep->config) ?: daplt_ep_input(ep, DAPLT_IN_RESET);
}

int daplt_ep_reset(struct daplt_ia *ia, void *arg)
{
	struct daplt_ep_reset *cmd = arg;
	struct daplt_ep *ep = daplt_lookup(ia, cmd->ep, DAPLT_TYPE_EP);
	int ret;

	if (!ep)
		return -ENOENT;
	mutex_lock(&ep->lock);
	ret = reset(ep);
	mutex_unlock(&ep->lock);
	daplt_put(&ep->obj);
	return ret;
}

/* Counts what the device has finished as done, whether or not it had been reaped. */
static u32 count_outstanding(struct daplt_queue *queue)
{
	if (daplt_queue_outstanding(queue))
		daplt_evd_reap(queue->evd);
	return daplt_queue_outstanding(queue);
}

int daplt_ep_query(struct daplt_ia *ia, void *arg)
{
	u8 data[DAPLT_PRIVATE_DATA_SIZE] __uninitialized;
	struct daplt_ep_query *cmd = arg;
	struct daplt_ep *ep;

	if (cmd->reserved)
		return -EINVAL;
	ep = daplt_lookup(ia, cmd->ep, DAPLT_TYPE_EP);
	if (!ep)
		return -ENOENT;

	mutex_lock(&ep->lock);
	cmd->out_state = daplt_state_to_abi(ep->state);
	cmd->out_qp = ep->qp ? ep->qp->number : 0;
	cmd->out_receives = ep->qp ? count_outstanding(&ep->qp->rq) : 0;
	cmd->out_requests = ep->qp ? count_outstanding(&ep->qp->sq) : 0;
	cmd->out_reads_in = ep->reads_in;
	cmd->out_reads_out = ep->reads_out;
	cmd->out_local = ep->local;
	cmd->out_remote = ep->remote;
	cmd->out_data_length = ep->data_length;
	if (cmd->data)
		memcpy_and_pad(data, sizeof(data), ep->data, ep->data_length, 0);
	mutex_unlock(&ep->lock);
	daplt_put(&ep->obj);

	if (cmd->data && copy_to_user(u64_to_user_ptr(cmd->data), data, sizeof(data)))
		return -EFAULT;
	return 0;
}

int daplt_ep_watermark(struct daplt_ia *ia, void *arg)
{
	struct daplt_ep_watermark *cmd = arg;
	struct daplt_ep *ep = daplt_lookup(ia, cmd->ep, DAPLT_TYPE_EP);

	if (!ep)
		return -ENOENT;
	mutex_lock(&ep->lock);
	WRITE_ONCE(ep->soft_watermark, cmd->soft);
	WRITE_ONCE(ep->hard_watermark, cmd->hard);
	if (ep->qp && !ep->qp->closed)
		daplt_qp_check_watermarks(ep->qp, count_outstanding(&ep->qp->rq));
	mutex_unlock(&ep->lock);
	daplt_put(&ep->obj);
	return 0;
}
