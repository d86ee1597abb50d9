// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Selective signalling. A small suppressed write asks the adapter for no completion: it has one
 * only if it fails, and else its success is implied by that of a later request.
 *
 * Until then it takes up room, though it may have finished. The consumer must not lose that
 * room, so this is done only where the driver has rounded the send queue up by enough.
 *
 * A send is always signalled: it may wait for a receive, and the peer's disconnect for it.
 */
#include <unistd.h>

#include "verbs/complete.h"
#include "verbs/implied.h"
#include "verbs/keepalive.h"

/* Beside a longer transfer a completion costs little. */
#define MAX_IMPLIED_LENGTH	4096
#define MAX_PAUSE_US		50000

static inline uint32_t qp_implied_run(const struct qp *qp)
{
	return qp->implied.end == qp->sq.posted ? qp->implied.run : 0;
}

/* For a plain, suppressed write that is about to take its slot. */
bool qp_imply_next(struct qp *qp, uint32_t length)
{
	struct work_queue *queue = &qp->sq;
	uint32_t run = qp_implied_run(qp) + 1;

	/* The slot after it must be free, for qp_end_implied(). */
	if (!qp->implied.allowed || length > MAX_IMPLIED_LENGTH || run == IMPLIED_ROOM ||
	    queue->next + 1 == queue->plain_end)
		return false;
	if (unlikely(!qp->implied.run)) {
		queue->depth += IMPLIED_ROOM;
		queue->capacity += IMPLIED_ROOM;
		container_of(queue->usage, struct daplt_usage, requests)->capacity += IMPLIED_ROOM;
	}
	qp->implied.run = run;
	qp->implied.end = queue->posted + 1;
	return true;
}

/*
 * For whatever is about to wait for the requests so far. If the last is implied, this posts one
 * that is not, and returns how many that one accounts for, itself included. There is room for
 * only one such, so later requests are all signalled.
 */
uint32_t qp_end_implied(struct qp *qp)
{
	uint32_t run = qp_implied_run(qp);

	if (!run || qp->sq.mode != QUEUE_OPEN)
		return 0;
	qp->implied.allowed = false;
	queue_end_plain(&qp->sq);
	keepalive_post(qp);
	return run + 1;
}

/* Learns whether the last writes have finished, if only they are outstanding: a round trip. */
void qp_await_implied(struct qp *qp)
{
	uint32_t count = qp_end_implied(qp);

	if (!count)
		return;
	uncancellable();
	for (unsigned int pause_us = 10; pause_us < MAX_PAUSE_US; pause_us *= 2) {
		queue_poll(&qp->sq);
		if (!queue_outstanding(&qp->sq) || queue_outstanding(&qp->sq) > count)
			return;
		usleep(pause_us);
	}
}
