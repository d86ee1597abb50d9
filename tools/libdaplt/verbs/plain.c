// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The short way of a post, under the endpoint's lock.
 *
 * Most posts are plain: a send, write, read or receive with no flag but SUPPRESS, on a
 * connected QP that has room. These are checked as in post.c, but nothing is called except
 * the driver. Any other post, and any error, is left to post.c.
 */
#include <assert.h>
#include <limits.h>

#include "verbs/extended.h"
#include "verbs/implied.h"
#include "verbs/plain.h"
#include "verbs/slot.h"

/* So the driver can read the consumer's own segments. */
static_assert(sizeof(DAT_LMR_TRIPLET) == sizeof(struct ibv_sge) &&
	      offsetof(DAT_LMR_TRIPLET, segment_length) == offsetof(struct ibv_sge, length) &&
	      offsetof(DAT_LMR_TRIPLET, lmr_context) == offsetof(struct ibv_sge, lkey),
	      "a segment is a scatter entry");

/* For a QP that has been opened. */
void qp_allow_plain(struct qp *qp)
{
	qp->sq.plain = !qp->datagram && qp->sq.segments;
	qp->rq.plain = !qp->datagram && qp->rq.segments && !qp->srq && !qp->rq.forced_flags;
}

/*
 * Gives plain posts the free slots up to the end of the ring. The EVD has room for all of
 * those beyond its limit, so it need not be looked at again until they have been taken.
 */
static inline bool queue_start_plain(struct work_queue *queue, bool receive)
{
	uint32_t room;

	if (!queue->plain || queue->mode != QUEUE_OPEN || queue_is_full(queue->events))
		return false;
	if (receive ? qp_has_watermark(queue->qp) :
		      queue->extra_posted != READ_ONCE(queue->extra_done))
		return false;
	queue_wrap(queue);
	room = queue->depth - queue_outstanding(queue);
	WRITE_ONCE(queue->plain_end, queue->next + MIN(room, (size_t)(queue->end - queue->next)));
	return room;
}

static inline bool segment_is_plain(const struct qp *qp, struct work_queue *queue,
				    const DAT_LMR_TRIPLET *segment, uint32_t rights)
{
	const struct region *region = queue->region;

	if (unlikely(!region_is(region, qp->pd, segment->lmr_context))) {
		region = region_table_find(&qp->context->regions, segment->lmr_context);
		if (!region || region->pd != qp->pd)
			return false;
		queue->region = region;
	}
	return likely(!region_allows(region, segment, rights)) &&
	       likely((int32_t)segment->segment_length > 0);
}

static inline bool request_is_inline(const struct qp *qp, const struct post *post)
{
	return post->type != EVENT_READ && post->count == 1 &&
	       likely(post->length <= qp->max_inline);
}

static inline bool request_is_plain(const struct qp *qp, const struct post *post,
				    const DAT_RMR_TRIPLET *remote)
{
	if (post->type != EVENT_SEND && unlikely(post->length > remote->segment_length))
		return false;
	if (post->type == EVENT_READ && unlikely(!qp->reads_out))
		return false;
	return request_is_inline(qp, post) || post->length <= qp->max_message;
}

/*
 * @post has a segment, or for any but a read more than one, and @remote if it needs that.
 * Returns whether it is plain and sound, and may go to qp_post_plain().
 */
bool qp_check_plain(struct qp *qp, struct post *post, const DAT_RMR_TRIPLET *remote)
{
	bool receive = post->type == EVENT_RECV;
	struct work_queue *queue = receive ? &qp->rq : &qp->sq;

	if (unlikely((uintptr_t)queue->next >= (uintptr_t)READ_ONCE(queue->plain_end)) &&
	    !queue_start_plain(queue, receive))
		return false;
	if (post->count > 1 && post->count > queue->segments)
		return false;
	post->length = 0;
	for (uint32_t i = 0; i < post->count; i++) {
		if (!segment_is_plain(qp, queue, &post->local[i], post_rights(qp, post->type)))
			return false;
		post->length += post->local[i].segment_length;
		if (unlikely(post->length > INT_MAX))
			return false;
	}
	return receive || likely(request_is_plain(qp, post, remote));
}

static inline void qp_submit_plain(struct qp *qp, const struct post *post,
				   const DAT_RMR_TRIPLET *remote, uint64_t id, unsigned int flags)
{
	struct ibv_send_wr wr;

	if (qp->extended.ibv) {
		qp_submit_extended(qp, post, remote, id, flags);
		return;
	}
	wr.wr_id = id;
	wr.next = NULL;
	wr.sg_list = (struct ibv_sge *)post->local;
	wr.num_sge = post->count;
	wr.opcode = post->type == EVENT_SEND ? IBV_WR_SEND :
		    post->type == EVENT_WRITE ? IBV_WR_RDMA_WRITE : IBV_WR_RDMA_READ;
	wr.send_flags = flags;
	if (post->type != EVENT_SEND) {
		wr.wr.rdma.remote_addr = remote->virtual_address;
		wr.wr.rdma.rkey = remote->rmr_context;
	}
	qp_submit(qp, &wr, false);
}

static inline void qp_post_plain_request(struct qp *qp, const struct post *post,
					 const DAT_RMR_TRIPLET *remote, unsigned int flags)
{
	struct slot *slot = queue_fill_next(&qp->sq, post->type, post->cookie, post->flags);
	enum slot_state state = post->flags ? SLOT_SUPPRESSED : SLOT_PLAIN;

	if (post->flags && post->type == EVENT_WRITE && qp_imply_next(qp, post->length))
		state = SLOT_IMPLIED;
	else
		flags |= IBV_SEND_SIGNALED;
	slot->event.length = post->length;
	queue_publish(&qp->sq, slot, state);
	qp_submit_plain(qp, post, remote, to_u64(slot), flags);
}

void qp_post_plain(struct qp *qp, const struct post *post, const DAT_RMR_TRIPLET *remote)
{
	struct slot *slot;

	if (post->type != EVENT_RECV) {
		if (request_is_inline(qp, post))
			qp_post_plain_request(qp, post, remote, IBV_SEND_INLINE);
		else
			qp_post_plain_request(qp, post, remote, 0);
		return;
	}
	slot = queue_fill_next(&qp->rq, EVENT_RECV, post->cookie, 0);
	queue_publish(&qp->rq, slot, SLOT_PLAIN);
	qp_submit_receive(qp, slot, (struct ibv_sge *)post->local, post->count);
}
