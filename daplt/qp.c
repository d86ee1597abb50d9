// SPDX-License-Identifier: GPL-2.0
/*
 * Queue pairs. This is all that connection code knows of one: its number, and
 * start, ready, open, drain and close.
 *
 * A QP is made before its cm_id, so that receives can be posted early, and is
 * never given to rdma_cm, so its transitions are made here.
 */
#include <rdma/rdma_cm_ib.h>

#include "ep.h"
#include "siw.h"

/* 0.64 ms. rdma_cm's default makes a send that beats its receive wait 655 ms. */
#define RNR_TIMER	IB_RNR_TIMER_000_64

void daplt_qp_tell(struct daplt_qp *qp, enum daplt_news news)
{
	if (!READ_ONCE(qp->ending) && !test_and_set_bit(news, &qp->news))
		daplt_schedule(&qp->ep->obj, &qp->ep->news, 0);
}

/* The endpoint holds @receives. */
void daplt_qp_check_watermarks(struct daplt_qp *qp, u32 receives)
{
	struct daplt_ep *ep = qp->ep;

	if (receives > READ_ONCE(ep->soft_watermark) &&
	    xchg(&ep->soft_watermark, DAPLT_NO_WATERMARK) != DAPLT_NO_WATERMARK)
		daplt_alarm(ep->obj.ia, &ep->watermark_alarm);
	if (receives > READ_ONCE(ep->hard_watermark) && READ_ONCE(qp->started))
		daplt_qp_tell(qp, DAPLT_NEWS_FAILED);
}

static void handle_event(struct ib_event *event, void *context)
{
	struct daplt_qp *qp = context;

	switch (event->event) {
	case IB_EVENT_COMM_EST:
		daplt_qp_tell(qp, DAPLT_NEWS_TRAFFIC);
		break;
	case IB_EVENT_QP_FATAL:
	case IB_EVENT_QP_REQ_ERR:
		/* The connection's close follows, whatever the cause. */
		if (qp->obj.ia->quirks & DAPLT_QUIRK_CLOSE_IS_FATAL)
			break;
		fallthrough;
	case IB_EVENT_QP_ACCESS_ERR:
		/* With an SRQ, the end of the connection raises the endpoint's one alarm. */
		if (!qp->srq && !READ_ONCE(qp->ending) && !test_bit(DAPLT_NEWS_FAILED, &qp->news))
			daplt_alarm(qp->obj.ia, &qp->ep->error_alarm);
		daplt_qp_tell(qp, DAPLT_NEWS_FAILED);
		break;
	default:
		break;
	}
}

static void detach_queue(struct daplt_queue *queue, struct daplt_srq *srq)
{
	if (queue->cq) {
		if (srq)
			mutex_lock(&srq->config_lock);
		daplt_cq_detach(queue->cq, queue->work_requests);
		if (srq)
			mutex_unlock(&srq->config_lock);
	}
	if (queue->evd)
		daplt_drop(&queue->evd->obj);
}

static int move_to(struct daplt_qp *qp, enum ib_qp_state state, int mask)
{
	struct ib_qp_attr attr = { .qp_state = state };

	return ib_modify_qp(qp->ib, &attr, IB_QP_STATE | mask);
}

static void qp_destroy(struct daplt_object *obj)
{
	struct daplt_qp *qp = container_of(obj, struct daplt_qp, obj);

	/*
	 * A packet that rxe queued during the first RESET is never looked at, and
	 * its reference would hold up the destruction. Another RESET drops it.
	 */
	if (qp->started && obj->ia->quirks & DAPLT_QUIRK_RESET_ONLY && !DAPLT_RXE_SOFTIRQS)
		move_to(qp, IB_QPS_RESET, 0);
	if (qp->ib)
		ib_destroy_qp(qp->ib);
	detach_queue(&qp->sq, NULL);
	detach_queue(&qp->rq, qp->srq);
	if (qp->srq)
		daplt_drop(&qp->srq->obj);
	daplt_drop(&qp->pz->obj);
	daplt_put(&qp->ep->obj);
}

static void qp_release(struct daplt_object *obj)
{
	struct daplt_qp *qp = container_of(obj, struct daplt_qp, obj);

	daplt_slots_destroy(&qp->sq);
	daplt_slots_destroy(&qp->rq);
}

static const struct daplt_object_ops qp_ops = {
	.verbs = true,
	.destroy = qp_destroy,
	.release = qp_release,
};

static void reap_qp(struct work_struct *work)
{
	struct daplt_qp *qp = container_of(work, struct daplt_qp, reap);

	daplt_object_discard(&qp->obj);
}

/*
 * Gives up the endpoint's hold on a closed QP, and leaves its reference. To
 * destroy one that has been used may mean waiting for its packets to leave.
 */
void daplt_qp_retire(struct daplt_qp *qp)
{
	if (qp->retired)
		return;
	qp->retired = true;
	if (qp->started) {
		daplt_count_orphan(&qp->obj);
		daplt_get(&qp->obj);
		queue_work(daplt_reap_wq, &qp->reap);
	} else {
		daplt_object_unplug(&qp->obj);
	}
}

static int attach_queue(struct daplt_queue *queue, struct daplt_evd *evd, bool solicited,
			struct daplt_srq *srq)
{
	struct daplt_cq *cq;

	/* The sink has no ring. */
	queue->silent = !evd;
	if (!evd)
		evd = daplt_evd_sink(queue->qp->obj.ia);
	if (IS_ERR(evd))
		return PTR_ERR(evd);
	daplt_hold(&evd->obj);
	queue->evd = evd;

	if (srq)
		mutex_lock(&srq->config_lock);
	cq = daplt_cq_attach(queue, solicited, srq);
	if (srq)
		mutex_unlock(&srq->config_lock);
	if (IS_ERR(cq))
		return PTR_ERR(cq);
	queue->cq = cq;
	return 0;
}

static int init_queues(struct daplt_qp *qp, const struct daplt_ep_config *config)
{
	const struct daplt_ep_attr *attr = &qp->attr;
	struct daplt_ia *ia = qp->obj.ia;
	bool solicited = attr->flags & DAPLT_EP_SOLICITED_ONLY &&
			 ia->attr.caps & DAPLT_CAP_SOLICITED;
	int max_read_segments = ia->device->ib->attrs.max_sge_rd;

	qp->split_reads = max_read_segments < ia->attr.max_segments;
	qp->sink_rights = ia->attr.caps & DAPLT_CAP_READ_NEEDS_REMOTE_WRITE ? DAPLT_REMOTE_WRITE :
									      DAPLT_LOCAL_WRITE;
	qp->sq.qp = qp;
	qp->sq.work_requests = max(attr->request_depth, 1U);
	if (qp->split_reads && attr->reads_out)
		qp->sq.work_requests *= max(attr->request_segments, 1U);
	/* For daplt_qp_greet(). */
	if (ia->quirks & DAPLT_QUIRK_RACY_START)
		qp->sq.work_requests++;
	/* Every other request may be a bind that needs a fence. */
	if (ia->quirks & DAPLT_QUIRK_REPEATS_REG)
		qp->sq.work_requests += DIV_ROUND_UP(attr->request_depth, 2);
	qp->sq.refused_flags = attr->flags & DAPLT_EP_QUIET_REQUESTS ? 0 : DAPLT_POST_QUIET;
	qp->sq.mode = daplt_is_datagram(attr) ? DAPLT_QUEUE_OPEN : DAPLT_QUEUE_REFUSE;

	qp->rq.qp = qp;
	qp->rq.work_requests = qp->srq ? 0 : max(attr->recv_depth, 1U);
	qp->rq.refused_flags = attr->flags & DAPLT_EP_QUIET_RECEIVES ? 0 : DAPLT_POST_QUIET;
	qp->rq.forced_flags = solicited ? DAPLT_POST_QUIET : 0;

	return daplt_slots_create(&qp->sq, attr->request_depth, 0) ?:
	       daplt_slots_create(&qp->rq, attr->recv_depth, attr->recv_segments) ?:
	       attach_queue(&qp->sq, config->request_evd, false, NULL) ?:
	       attach_queue(&qp->rq, config->recv_evd, solicited, qp->srq);
}

/* A connected QP stays in INIT. A datagram QP needs nothing from a peer to go on. */
static int initialise(struct daplt_qp *qp)
{
	struct daplt_ia *ia = qp->obj.ia;
	struct ib_qp_attr attr = {
		.qp_state = IB_QPS_INIT,
		.port_num = ia->attr.port,
		.pkey_index = ia->pkey_index,
		.qkey = RDMA_UDP_QKEY,
	};
	int mask = IB_QP_STATE | IB_QP_PORT | (daplt_is_iwarp(ia) ? 0 : IB_QP_PKEY_INDEX);

	if (daplt_is_datagram(&qp->attr))
		return ib_modify_qp(qp->ib, &attr, mask | IB_QP_QKEY) ?:
		       move_to(qp, IB_QPS_RTR, 0) ?: move_to(qp, IB_QPS_RTS, IB_QP_SQ_PSN);

	attr.qp_access_flags = IB_ACCESS_REMOTE_WRITE;
	if (qp->attr.reads_in)
		attr.qp_access_flags |= daplt_ib_access(ia, DAPLT_REMOTE_RIGHTS) &
					(IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_ATOMIC);
	return ib_modify_qp(qp->ib, &attr, mask | IB_QP_ACCESS_FLAGS);
}

static int create_verbs(struct daplt_qp *qp)
{
	struct ib_qp_init_attr init = {
		.event_handler = handle_event,
		.qp_context = qp,
		.send_cq = qp->sq.cq->ib,
		.recv_cq = qp->rq.cq->ib,
		.srq = qp->srq ? qp->srq->ib : NULL,
		.cap.max_send_wr = qp->sq.work_requests,
		.cap.max_recv_wr = qp->rq.work_requests,
		.cap.max_send_sge = max(qp->attr.request_segments, 1U),
		.cap.max_recv_sge = qp->srq ? 0 : max(qp->attr.recv_segments, 1U),
		.sq_sig_type = IB_SIGNAL_ALL_WR,
		.qp_type = daplt_is_datagram(&qp->attr) ? IB_QPT_UD : IB_QPT_RC,
		.port_num = qp->obj.ia->attr.port,
	};
	struct ib_qp *ib = ib_create_qp(qp->pz->pd, &init);
	int ret;

	if (IS_ERR(ib))
		return daplt_verbs_error(PTR_ERR(ib));
	qp->ib = ib;
	qp->number = ib->qp_num;
	ret = initialise(qp);
	return ret ? daplt_verbs_error(ret) : 0;
}

/* A QP that can take receives, or an ERR_PTR(). @config has a zone. For commands only. */
struct daplt_qp *daplt_qp_create(struct daplt_ep *ep, const struct daplt_ep_config *config)
{
	const struct daplt_ep_attr *attr = &config->attr;
	u32 entries = attr->request_depth + attr->recv_depth;
	struct daplt_ia *ia = ep->obj.ia;
	struct daplt_qp *qp;
	u32 longest;
	int ret;

	qp = daplt_object_alloc(ia, &qp_ops, sizeof(*qp));
	if (IS_ERR(qp))
		return qp;
	daplt_get(&ep->obj);
	qp->ep = ep;
	daplt_hold(&config->pz->obj);
	qp->pz = config->pz;
	if (config->srq)
		daplt_hold(&config->srq->obj);
	qp->srq = config->srq;
	INIT_LIST_HEAD(&qp->early);
	INIT_WORK(&qp->reap, reap_qp);

	qp->attr = *attr;
	longest = daplt_is_datagram(attr) ? ia->attr.mtu : ia->attr.max_transfer;
	qp->attr.max_message = min_not_zero(attr->max_message, longest);
	qp->attr.max_rdma = min_not_zero(attr->max_rdma, longest);
	qp->reads_out = attr->reads_out;
	qp->watched = daplt_is_iwarp(ia) || (ia->quirks & DAPLT_QUIRK_ENDLESS_RETRY &&
					     !(attr->flags & DAPLT_EP_DATAGRAM));

	ret = daplt_count_entries(&qp->obj, entries) ?: init_queues(qp, config) ?: create_verbs(qp);
	if (ret) {
		daplt_object_discard(&qp->obj);
		return ERR_PTR(ret);
	}
	if (daplt_is_datagram(attr))
		daplt_qp_start(qp);
	return qp;
}

/* From now on messages may arrive. A connection's wait for daplt_qp_release_receives(). */
void daplt_qp_start(struct daplt_qp *qp)
{
	WRITE_ONCE(qp->started, true);
	mutex_lock(&qp->rq.evd->reap_lock);
	qp->rq.held = !daplt_is_datagram(&qp->attr);
	if (qp->srq)
		daplt_srq_join(qp);
	mutex_unlock(&qp->rq.evd->reap_lock);
}

static int follow_cm(struct daplt_qp *qp, struct rdma_cm_id *id, enum ib_qp_state state,
		     u8 reads_in, u8 reads_out)
{
	struct ib_qp_attr attr = { .qp_state = state };
	int mask, ret;

	ret = rdma_init_qp_attr(id, &attr, &mask);
	if (ret)
		return ret;
	attr.max_dest_rd_atomic = reads_in;
	attr.max_rd_atomic = reads_out;
	attr.min_rnr_timer = RNR_TIMER;
	return ib_modify_qp(qp->ib, &attr, mask);
}

/* Takes the QP to RTS on the path of @id. An iWARP driver does that by itself. */
int daplt_qp_ready(struct daplt_qp *qp, struct rdma_cm_id *id, u8 reads_in, u8 reads_out)
{
	int ret = 0;

	if (daplt_is_iwarp(qp->obj.ia))
		return 0;
	/* Only on InfiniBand can the path have another partition than INIT was given. */
	if (qp->obj.ia->attr.transport == DAPLT_TRANSPORT_IB)
		ret = follow_cm(qp, id, IB_QPS_INIT, reads_in, reads_out);
	return ret ?: follow_cm(qp, id, IB_QPS_RTR, reads_in, reads_out) ?:
	       follow_cm(qp, id, IB_QPS_RTS, reads_in, reads_out);
}

/*
 * Tells the acceptor that it may send, with an empty write, which its consumer
 * cannot see. If that fails, the connection is ending. Before daplt_qp_open().
 */
void daplt_qp_greet(struct daplt_qp *qp)
{
	/* A completion without an ID is ignored. No key is checked, but some adapters refuse 0. */
	struct ib_rdma_wr greeting = { .wr.opcode = IB_WR_RDMA_WRITE, .rkey = 1 };

	ib_post_send(qp->ib, &greeting.wr, NULL);
}

/* Lets requests be posted on a connected QP. */
void daplt_qp_open(struct daplt_qp *qp, u8 reads_out)
{
	mutex_lock(&qp->ep->post_lock);
	qp->reads_out = reads_out;
	qp->sq.mode = DAPLT_QUEUE_OPEN;
	if (qp->attr.request_segments)
		qp->sq.plain_ops = BIT(DAPLT_OP_SEND) | BIT(DAPLT_OP_WRITE) |
				   (reads_out ? BIT(DAPLT_OP_READ) : 0);
	/* A receive may have been refused already. */
	if (qp->attr.recv_segments && qp->rq.mode == DAPLT_QUEUE_OPEN)
		qp->rq.plain_ops = BIT(DAPLT_OP_RECV);
	mutex_unlock(&qp->ep->post_lock);
	daplt_qp_check_watermarks(qp, daplt_queue_outstanding(&qp->rq));
}

/* Delivers @first to @evd, if there is one, and then the receives that were held for it. */
void daplt_qp_release_receives(struct daplt_qp *qp, struct daplt_evd *evd,
			       struct daplt_notice *first)
{
	u32 retired;

	mutex_lock(&qp->rq.evd->reap_lock);
	if (evd)
		daplt_evd_deliver(evd, first, true);
	qp->rq.held = false;
	if (qp->srq) {
		daplt_srq_release_early(qp);
	} else {
		retired = qp->rq.retired;
		daplt_queue_retire(&qp->rq);
		/* If one of them was solicited, its notification came too early. */
		if (qp->rq.cq->solicited && qp->rq.retired != retired)
			daplt_evd_notify(qp->rq.evd);
	}
	mutex_unlock(&qp->rq.evd->reap_lock);
}

/* Stops taking requests, in the way of @mode. Returns whether the others are done. */
bool daplt_qp_drain(struct daplt_qp *qp, enum daplt_queue_mode mode)
{
	bool drained;

	mutex_lock(&qp->ep->post_lock);
	if (qp->sq.mode != DAPLT_QUEUE_REFUSE)
		daplt_queue_shut(&qp->sq, mode);
	drained = daplt_queue_drain(&qp->sq);
	mutex_unlock(&qp->ep->post_lock);
	return drained;
}

/* The rxe of Linux 6.1 can miss the end of a fence. Posting nothing makes it look again. */
void daplt_qp_nudge(struct daplt_qp *qp)
{
	if (qp->obj.ia->quirks & DAPLT_QUIRK_REPEATS_REG && !qp->closed)
		ib_post_send(qp->ib, NULL, NULL);
}

/* Looks for a failure that has not been told yet. rxe's responder fails without a word. */
bool daplt_qp_has_failed(struct daplt_qp *qp)
{
	struct ib_qp_init_attr init;
	struct ib_qp_attr attr;

	if (daplt_queue_outstanding(&qp->sq))
		daplt_evd_reap(qp->sq.evd);
	if (daplt_queue_outstanding(&qp->rq) || qp->srq)
		daplt_evd_reap(qp->rq.evd);
	if (test_bit(DAPLT_NEWS_FAILED, &qp->news))
		return true;
	return !daplt_is_iwarp(qp->obj.ia) && !ib_query_qp(qp->ib, &attr, IB_QP_STATE, &init) &&
	       attr.qp_state == IB_QPS_ERR;
}

/*
 * On return the device no longer touches the QP's buffers. On iWARP this is
 * also what closes the connection. On IB and RoCE it takes RESET to be sure,
 * and hardware then forgets the QP's completions, so those are reaped first.
 */
void daplt_qp_halt(struct daplt_qp *qp)
{
	struct daplt_ia *ia = qp->obj.ia;
	struct daplt_signals signals;

	if (daplt_is_iwarp(ia)) {
		daplt_siw_hide_signals(&signals, qp->ib->device);
		move_to(qp, IB_QPS_ERR, 0);
		daplt_siw_restore_signals(&signals);
		return;
	}
	if (!(ia->quirks & DAPLT_QUIRK_RESET_ONLY)) {
		move_to(qp, IB_QPS_ERR, 0);
		daplt_evd_reap(qp->sq.evd);
		daplt_evd_reap(qp->rq.evd);
	} else if (DAPLT_RXE_SOFTIRQS && !(qp->attr.flags & DAPLT_EP_DATAGRAM &&
					   daplt_queue_outstanding(&qp->sq))) {
		/*
		 * RESET does not wait for a softirq that is handling a packet. ERR turns
		 * packets away, and softirqs are RCU readers. With datagrams still to
		 * send, ERR would have the same race with their completion.
		 */
		move_to(qp, IB_QPS_ERR, 0);
		synchronize_rcu_expedited();
	}
	move_to(qp, IB_QPS_RESET, 0);
}

static void silence(struct daplt_queue *queue)
{
	mutex_lock(&queue->evd->reap_lock);
	queue->silent = true;
	mutex_unlock(&queue->evd->reap_lock);
}

/*
 * Stops the QP and completes all of its work, without waiting for the network.
 * If @silent, its slots give no more events, and take back those that wait.
 */
void daplt_qp_close(struct daplt_qp *qp, bool silent)
{
	WRITE_ONCE(qp->ending, true);
	mutex_lock(&qp->ep->post_lock);
	if (!qp->closed) {
		if (silent) {
			silence(&qp->sq);
			silence(&qp->rq);
		}
		/* siw's connect cannot bear the QP to change; nothing arrives until it returns. */
		if (qp->started && !qp->dialing)
			daplt_qp_halt(qp);
		daplt_queue_close(&qp->sq);
		daplt_queue_close(&qp->rq);
		qp->closed = true;
	}
	if (silent) {
		daplt_queue_shut(&qp->sq, DAPLT_QUEUE_REFUSE);
		daplt_queue_shut(&qp->rq, DAPLT_QUEUE_REFUSE);
		daplt_queue_cancel_notices(&qp->sq);
		daplt_queue_cancel_notices(&qp->rq);
	}
	mutex_unlock(&qp->ep->post_lock);
}
