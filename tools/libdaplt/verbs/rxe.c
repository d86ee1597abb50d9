// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/locate.h"
#include "verbs/complete.h"
#include "verbs/rxe.h"
#include "verbs/rxe_post.h"
#include "verbs/srq.h"

#define RXE_VENDOR	0xffffff
#define MAX_KMALLOC	(4 << 20)
#define PSN_SPACE	(1U << 24)
#define PSN_WINDOW	130
#define TASKLET_MS	100
#define DATAGRAM_PAUSE_US	100
#define DATAGRAM_PAUSES		10000

void rxe_detect(struct context *context)
{
	if (context->limits.attr.vendor_id != RXE_VENDOR)
		return;
	context->driver = DRIVER_RXE;
	context->limits.max_depth -= RXE_READS_AHEAD;
	/* It describes an MR in one kmalloc() of 16 bytes a page, and warns if that is too big. */
	context->limits.max_lmr_length = (uint64_t)(MAX_KMALLOC / 16 - 1) * getpagesize();
}

/*
 * The rxe of Linux 6.1 signals from a tasklet that lives in the CQ, and frees the
 * CQ without killing it. A completion that was taken from an armed CQ shows that
 * it may still be due; and one that has started may not have returned.
 */
void rxe_before_destroy_cq(struct cq *cq)
{
	struct context *context = cq->set->context;
	struct pollfd channel = { .fd = cq->set->channel->fd, .events = POLLIN };

	if (!context->softirq || !(cq->polled || cq->events))
		return;
	while (cq->polled && poll(&channel, 1, TASKLET_MS) > 0 && channel.revents == POLLIN)
		cq_set_arm(cq->set, 1);
	context->ops->synchronize(context->owner);
}

/*
 * rxe's worker completes a receive before it acknowledges it, and in the error state sends
 * no ACK: the peer's send would be flushed, though it was received. Destroying the QP
 * lets the worker finish. It would also wait for any requests' packets to leave, and an
 * SRQ or a window needs the QP a little longer.
 */
bool rxe_stops_by_destroy(struct qp *qp)
{
	struct context *context = qp->context;

	if (context->driver != DRIVER_RXE || context->softirq || qp->datagram || qp->srq)
		return false;
	queue_poll(&qp->sq);
	guard(&context->memory_lock);
	return !queue_outstanding(&qp->sq) && LIST_EMPTY(&qp->windows);
}

/*
 * The error state turns packets away, but does not wait for one that is being placed. Where
 * a worker does that, a reset waits for it. The QP has been flushed, so it discards nothing.
 */
void rxe_await_receiver(struct qp *qp)
{
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_RESET };
	struct context *context = qp->context;

	if (context->softirq)
		context->ops->synchronize(context->owner);
	else if (context->driver == DRIVER_RXE && !qp->datagram)
		verbs_destroyed(context, "ibv_modify_qp",
				ibv_modify_qp(qp->ibv, &attr, IBV_QP_STATE));
}

/*
 * Lets the datagrams that have been posted leave, which depends on no peer. An
 * adapter reads one at once, so programs such as dtestx free its memory without
 * waiting for a completion; but rxe reads it later, from a worker.
 */
void rxe_await_datagrams(struct qp *qp)
{
	if (qp->context->driver != DRIVER_RXE || !qp->datagram)
		return;
	queue_poll(&qp->sq);
	for (int i = 0; i < DATAGRAM_PAUSES && queue_outstanding(&qp->sq); i++) {
		usleep(DATAGRAM_PAUSE_US);
		queue_poll(&qp->sq);
	}
}

/* Its responder fails without a word. */
bool rxe_has_failed(struct qp *qp)
{
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;

	return qp->context->driver == DRIVER_RXE &&
	       !ibv_query_qp(qp->ibv, &attr, IBV_QP_STATE, &init) && attr.qp_state == IBV_QPS_ERR;
}

/*
 * For a QP whose requests have stalled: whether its device has had RNR NAKs since
 * it had @rnr_naks. If the peer's host is there too, a send is waiting for a receive.
 */
bool rxe_peer_is_slow(struct qp *qp, uint64_t *rnr_naks)
{
	struct ibv_send_wr refused = { .opcode = IBV_WR_BIND_MW, .invalidate_rkey = 1 }, *bad;
	uint64_t before = *rnr_naks;
	char text[32];

	if (qp->context->driver != DRIVER_RXE)
		return false;
	/* Linux 6.1 can miss the end of a fence. A refused post still rings the doorbell. */
	ibv_post_send(qp->ibv, &refused, &bad);
	if (!read_attribute(text, sizeof(text), RDMA_CLASS "/%s/ports/%u/hw_counters/rcvd_rnr_err",
			    qp->context->ibv->device->name, qp->context->port))
		return true;
	*rnr_naks = strtoull(text, NULL, 10);
	return *rnr_naks != before;
}

/*
 * Whether a long send or write has had packets acknowledged since it was at @psn, which
 * @first only sets. Retries move the PSN to and fro, but only within the window.
 */
bool rxe_is_advancing(struct qp *qp, uint32_t *psn, bool first)
{
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;
	uint32_t distance;

	if (qp->context->driver != DRIVER_RXE || ibv_query_qp(qp->ibv, &attr, IBV_QP_SQ_PSN, &init))
		return false;
	distance = (attr.sq_psn - *psn) % PSN_SPACE;
	if (!first && (distance <= PSN_WINDOW || distance >= PSN_SPACE / 2))
		return false;
	*psn = attr.sq_psn;
	return !first;
}

/* Each QP takes shared receives in order, and one at a time. */
static bool rxe_may_be_filling(const struct srq *srq, uint64_t sequence)
{
	const struct qp *qp;

	LIST_FOREACH(qp, &srq->qps, srq_link)
		if (qp->srq_mark < sequence)
			return true;
	return false;
}

/*
 * A QP that stops in mid-message drops the shared receive that it had taken. One
 * that a later receive has passed, and that no running QP can have, is such a one.
 * Under the SRQ's own lock.
 */
void rxe_repost_dropped(struct srq *srq)
{
	struct srq_slot *slot;

	if (srq->pd->context->driver != DRIVER_RXE)
		return;
	while ((slot = TAILQ_FIRST(&srq->posted)) && slot->sequence < srq->newest &&
	       slot->sequence <= srq->left_at && !rxe_may_be_filling(srq, slot->sequence))
		if (srq_give(srq, slot))
			break;
}
