// SPDX-License-Identifier: GPL-2.0
/* Following what siw has completed and TCP has yet to deliver. Under the endpoint's lock. */
#include "ep/siw.h"

/* Returns DAPLT_IN_SILENT if TCP has been stuck for @limit_us. */
enum daplt_input daplt_ep_check_stream(struct daplt_ep *ep, u64 limit_us, bool *moving)
{
	enum daplt_stream_state state = daplt_stream_check(&ep->conn->iwarp.stream, ep->conn->id);

	*moving = state == DAPLT_STREAM_MOVING;
	if (state != DAPLT_STREAM_STUCK)
		ep->moved = jiffies;
	return time_after(jiffies, ep->moved + nsecs_to_jiffies(limit_us * NSEC_PER_USEC)) ?
	       DAPLT_IN_SILENT : DAPLT_IN_NONE;
}

/* A graceful disconnect lasts for as long as bytes flow. */
enum daplt_input daplt_ep_start_shutdown(struct daplt_ep *ep)
{
	daplt_stream_mark_end(&ep->conn->iwarp.stream, ep->conn->id);
	ep->since = jiffies;
	ep->heard = jiffies;
	return daplt_ep_check_shutdown(ep);
}

enum daplt_input daplt_ep_check_shutdown(struct daplt_ep *ep)
{
	u64 timeout_us = ep->period_us * DAPLT_CHECKS_PER_TIMEOUT;
	unsigned long limit = usecs_to_jiffies(DAPLT_CLOSE_US);
	struct daplt_stream *stream = &ep->conn->iwarp.stream;
	bool moving;

	lockdep_assert_held(&ep->lock);
	if (daplt_ep_check_stream(ep, timeout_us, &moving) == DAPLT_IN_SILENT)
		return DAPLT_IN_SILENT;
	if (moving || stream->unacked)
		ep->heard = jiffies;
	if (time_after(jiffies, ep->heard + limit))
		return DAPLT_IN_TIMER;
	daplt_stream_shut_down(stream, ep->conn->id, time_before(jiffies, ep->since + limit));
	daplt_ep_poll_soon(ep);
	return DAPLT_IN_NONE;
}
