// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Requests that rxe must not be given as they are, or not yet.
 *
 * rxe does a bind ahead of the requests before it, and again if one of those is retried,
 * when it fails. So a bind waits here until it is the oldest.
 *
 * If the responder's interface refuses the first packet of a read, rxe completes that read
 * with success and no data, and only then fails the QP. So a read from another host is not
 * signalled. An empty bind follows it, which sends nothing, can be repeated, and is flushed
 * if the QP has failed: its completion stands for the read's. The send queue has room for
 * RXE_READS_AHEAD of those, so a read waits here until it is among that many of the oldest.
 *
 * Linux 6.12 also gives up on a read if a repeated ACK comes between two of its packets. So a
 * read of more than one packet waits here until it has only reads before it.
 *
 * Later requests wait behind any of these. The list is under the lock of the requests' EVD.
 */
#include <stdlib.h>

#include "verbs/complete.h"
#include "verbs/post.h"
#include "verbs/rxe_post.h"

#define MIN_MTU	256

struct deferred {
	STAILQ_ENTRY(deferred) link;
	struct ibv_send_wr wr;
	struct ibv_sge sges[];
};

/* For a QP whose peer may be on another host. Within one, no packet meets an interface. */
int rxe_confirm_reads(struct qp *qp)
{
	if (qp->context->driver != DRIVER_RXE || !qp->reads_out)
		return 0;
	qp->empty_window = ibv_alloc_mw(qp->pd->ibv, IBV_MW_TYPE_1);
	return qp->empty_window ? 0 : verbs_error(qp->context, "ibv_alloc_mw", errno);
}

/* As ibv_post_send(). ibv_bind_mw() would change the key, and then a repeat would fail. */
noinline int rxe_post_read(struct qp *qp, const struct ibv_send_wr *wr)
{
	static struct ibv_mr none;
	struct ibv_send_wr read = *wr, *bad, bind = {
		.wr_id = wr->wr_id,
		.opcode = IBV_WR_BIND_MW,
		.send_flags = IBV_SEND_SIGNALED,
		.bind_mw = { qp->empty_window, qp->empty_window->rkey, { .mr = &none } },
	};

	read.send_flags &= ~IBV_SEND_SIGNALED;
	read.next = &bind;
	return ibv_post_send(qp->ibv, &read, &bad);
}

static bool rxe_is_early(const struct qp *qp, const struct ibv_send_wr *wr)
{
	const struct slot *slot = to_pointer(wr->wr_id);
	struct slot *earlier = qp->sq.oldest;

	if (wr->opcode == IBV_WR_BIND_MW)
		return slot != earlier;
	if (!rxe_confirms(qp, wr))
		return false;
	for (uint32_t ahead = 1; earlier != slot; ahead++, earlier = slot_after(&qp->sq, earlier))
		if (ahead == RXE_READS_AHEAD ||
		    (earlier->event.type != EVENT_READ && slot->event.length > MIN_MTU))
			return true;
	return false;
}

noinline bool rxe_defer_request(struct qp *qp, const struct ibv_send_wr *wr)
{
	struct slot *slot = to_pointer(wr->wr_id);
	struct cq *cq = qp->sq.cq;
	struct deferred *deferred;
	bool waits;

	if (qp->context->driver != DRIVER_RXE)
		return false;
	cq_set_lock(cq->set);
	cq_poll(cq);
	waits = !STAILQ_EMPTY(&qp->deferred) || rxe_is_early(qp, wr);
	deferred = waits ? malloc(sizeof(*deferred) + wr->num_sge * sizeof(*wr->sg_list)) : NULL;
	if (waits)
		slot->state = SLOT_PARKED;
	if (waits && slot != qp->sq.oldest)
		queue_await_previous(&qp->sq, slot);
	if (deferred) {
		deferred->wr = *wr;
		deferred->wr.sg_list = deferred->sges;
		for (int i = 0; i < wr->num_sge; i++)
			deferred->sges[i] = wr->sg_list[i];
		STAILQ_INSERT_TAIL(&qp->deferred, deferred, link);
	} else if (waits) {
		from_errno(ENOMEM);
		queue_set_mode(&qp->sq, QUEUE_PARK);
		qp_fail(qp);
	}
	cq_set_unlock(cq->set, false);
	return waits;
}

/* A request leaves the list only once it is posted, so that a new one cannot pass it. */
noinline void rxe_post_deferred(struct qp *qp)
{
	struct deferred *deferred;

	while (!qp->sq.failed && (deferred = STAILQ_FIRST(&qp->deferred))) {
		struct slot *slot = to_pointer(deferred->wr.wr_id);

		if (rxe_is_early(qp, &deferred->wr))
			break;
		slot->state = SLOT_POSTED;
		qp_send(qp, &deferred->wr);
		STAILQ_REMOVE_HEAD(&qp->deferred, link);
		free(deferred);
	}
}

/* For a QP that is stopping. Their slots stay parked, for the flush. */
void rxe_drop_deferred(struct qp *qp)
{
	struct deferred *deferred;

	if (!load_acquire(STAILQ_FIRST(&qp->deferred)))
		return;
	guard(&qp->sq.cq->set->owner->lock);
	while ((deferred = STAILQ_FIRST(&qp->deferred))) {
		STAILQ_REMOVE_HEAD(&qp->deferred, link);
		free(deferred);
	}
}
