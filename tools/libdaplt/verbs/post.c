// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Posting, under the endpoint's lock: claim a slot, check the segments, build the
 * work request, and commit. A post makes no system call, and only rxe_post.c allocates.
 * Whatever a driver would refuse is refused here first, because a refused work
 * request can wedge siw's send queue.
 *
 * This is the general way. plain.c has a shorter one for most posts.
 */
#include <limits.h>

#include "verbs/complete.h"
#include "verbs/post.h"
#include "verbs/rxe.h"
#include "verbs/rxe_post.h"
#include "verbs/slot.h"

#define ATOMIC_SIZE	sizeof(uint64_t)
#define SEND_FLAGS	(REQUEST_FLAGS | DAT_COMPLETION_SOLICITED_WAIT_FLAG)
#define MULTICAST_QPN	0xffffff

/* For each kind of request: the flags that apply, and what the device needs for it. */
static const struct request_rule {
	uint8_t flags;
	uint8_t cap;
	uint8_t opcode;
} request_rules[] = {
	[EVENT_SEND] = { SEND_FLAGS, 0, IBV_WR_SEND },
	[EVENT_WRITE] = { REQUEST_FLAGS, 0, IBV_WR_RDMA_WRITE },
	[EVENT_READ] = { REQUEST_FLAGS, 0, IBV_WR_RDMA_READ },
	[EVENT_SEND_DATAGRAM] = { SEND_FLAGS, CAP_DATAGRAM, IBV_WR_SEND },
	[EVENT_WRITE_IMMEDIATE] = { SEND_FLAGS, CAP_IMMEDIATE, IBV_WR_RDMA_WRITE_WITH_IMM },
	[EVENT_FETCH_ADD] = { REQUEST_FLAGS, CAP_ATOMIC, IBV_WR_ATOMIC_FETCH_AND_ADD },
	[EVENT_COMPARE_SWAP] = { REQUEST_FLAGS, CAP_ATOMIC, IBV_WR_ATOMIC_CMP_AND_SWP },
};

static inline bool queue_has_room(const struct work_queue *queue, uint32_t parts)
{
	uint32_t used = queue_outstanding(queue);
	uint32_t extra = queue->extra_posted - READ_ONCE(queue->extra_done);

	return used < queue->depth && used + extra + parts <= queue->capacity &&
	       !queue_is_full(queue->events);
}

/* A suppressed request's slot is free only once somebody has polled. */
static inline int queue_make_room_for(struct work_queue *queue, uint32_t parts)
{
	if (likely(queue_has_room(queue, parts)))
		return 0;
	queue_poll(queue);
	return queue_has_room(queue, parts) ? 0 : ENOBUFS;
}

/* Whether the queue takes a post. */
int queue_claim(struct work_queue *queue)
{
	queue_end_plain(queue);
	if (unlikely(queue->mode == QUEUE_REFUSE))
		return EBADFD;
	return queue_make_room_for(queue, 1);
}

/* Turns the segments into @count scatter entries, leaving out the empty ones. */
int segments_translate(const struct pd *pd, struct post *post, uint32_t rights,
		       struct ibv_sge *sges, int *count)
{
	struct ibv_sge *sge = sges;
	uint64_t total = 0;

	for (uint32_t i = 0; i < post->count; i++) {
		const DAT_LMR_TRIPLET *segment = &post->local[i];
		const struct region *region;
		int error;

		if (unlikely(!segment->segment_length))
			continue;
		region = region_find(pd->context, segment->lmr_context);
		error = region_check(region, pd, segment, rights);
		if (unlikely(error))
			return error;
		sge->addr = segment->virtual_address;
		sge->length = segment->segment_length;
		sge++->lkey = segment->lmr_context;
		total += segment->segment_length;
	}
	*count = sge - sges;
	post->length = total;
	return likely(total <= INT_MAX) ? 0 : EMSGSIZE;
}

/* The slot of the post that has been claimed. It stays free until it is committed. */
struct slot *queue_fill(struct work_queue *queue, uint8_t type, uint64_t cookie, uint32_t flags)
{
	queue_wrap(queue);
	return queue_fill_next(queue, type, cookie,
			       (flags & ~queue->ignored_flags) | queue->forced_flags);
}

/* For a post that the device is not to have: it waits, or completes once it is the oldest. */
static noinline void queue_commit_local(struct work_queue *queue, struct slot *slot, bool done)
{
	if (queue->mode == QUEUE_FLUSH) {
		slot->event.status = DAT_DTO_ERR_FLUSHED;
	} else if (!done) {
		queue_publish(queue, slot, SLOT_PARKED);
		return;
	}
	cq_set_lock(queue->cq->set);
	queue_publish(queue, slot, SLOT_DONE);
	if (slot != queue->oldest)
		queue_await_previous(queue, slot);
	queue_retire(queue);
	cq_set_unlock(queue->cq->set, true);
}

/* The post was checked, so the QP has failed. The slot stays outstanding, for the flush. */
__cold void qp_post_failed(uint64_t id, const char *call, int error)
{
	struct slot *slot = to_pointer(id);
	struct qp *qp = slot->queue->qp;

	if (siw_is_closing(qp->context, error))
		return;
	verbs_error(qp->context, call, error);
	WRITE_ONCE(slot->state, SLOT_PARKED);
	queue_set_mode(slot->queue, QUEUE_PARK);
	qp_fail(qp);
}

static int qp_bind_type_1(struct qp *qp, const struct ibv_send_wr *wr)
{
	struct ibv_mw_bind bind = { wr->wr_id, wr->send_flags, wr->bind_mw.bind_info };

	return ibv_bind_mw(qp->ibv, wr->bind_mw.mw, &bind);
}

/* Gives the device one work request. */
void qp_send(struct qp *qp, struct ibv_send_wr *wr)
{
	/* The doorbell of rxe and siw is a write(). */
	int error, cancel_state = qp->soft ? cancel_disable() : 0;
	struct ibv_send_wr *bad;

	WRITE_ONCE(siw_in_doorbell, true);
	if (unlikely(wr->opcode == IBV_WR_BIND_MW) && wr->bind_mw.mw->type == IBV_MW_TYPE_1)
		error = qp_bind_type_1(qp, wr);
	else if (unlikely(rxe_confirms(qp, wr)))
		error = rxe_post_read(qp, wr);
	else
		error = ibv_post_send(qp->ibv, wr, &bad);
	WRITE_ONCE(siw_in_doorbell, false);
	if (unlikely(error) && wr->wr_id)
		qp_post_failed(wr->wr_id, "ibv_post_send", error);
	if (qp->soft)
		cancel_restore(&cancel_state);
}

noinline void qp_send_or_defer(struct qp *qp, struct ibv_send_wr *wr)
{
	/* A deferred request can fail under the EVD's lock alone, as plain posts are starting. */
	if (unlikely(READ_ONCE(qp->sq.mode) != QUEUE_OPEN))
		queue_end_plain(&qp->sq);
	if (likely(!rxe_defer(qp, wr)))
		qp_send(qp, wr);
}

static inline enum slot_state request_state(const struct slot *slot)
{
	if (slot->event.type > EVENT_READ || slot->parts > 1 ||
	    slot->flags & DAT_COMPLETION_UNSIGNALLED_FLAG)
		return SLOT_POSTED;
	return slot->flags & DAT_COMPLETION_SUPPRESS_FLAG ? SLOT_SUPPRESSED : SLOT_PLAIN;
}

/* Makes a request outstanding. Without @wr it only keeps its place in the queue. */
void queue_commit(struct work_queue *queue, struct slot *slot, struct ibv_send_wr *wr)
{
	if (unlikely(queue->mode != QUEUE_OPEN || !wr)) {
		queue_commit_local(queue, slot, queue->mode == QUEUE_OPEN);
		return;
	}
	wr->wr_id = to_u64(slot);
	queue_publish(queue, slot, request_state(slot));
	qp_submit(queue->qp, wr, wr->opcode == IBV_WR_BIND_MW);
}

/* Where a device takes fewer segments in a read, each has a work request of its own. */
static noinline int queue_commit_parts(struct work_queue *queue, struct slot *slot,
				       struct ibv_send_wr *wr)
{
	int parts = wr->num_sge, error = queue_make_room_for(queue, parts);

	if (error)
		return error;
	slot->parts = parts;
	queue->extra_posted += parts - 1;
	wr->num_sge = 1;
	queue_commit(queue, slot, wr);
	while (--parts && queue->mode == QUEUE_OPEN) {
		wr->wr.rdma.remote_addr += wr->sg_list++->length;
		qp_submit(queue->qp, wr, false);
	}
	return 0;
}

/* Cuts the entries down to @length bytes, which they hold. */
static void request_trim(struct post *post, struct ibv_send_wr *wr, uint32_t length)
{
	post->length = length;
	for (wr->num_sge = 0; length; wr->num_sge++) {
		struct ibv_sge *sge = &wr->sg_list[wr->num_sge];

		sge->length = MIN(sge->length, length);
		length -= sge->length;
	}
}

static inline int request_build_read(struct qp *qp, struct post *post, struct ibv_send_wr *wr)
{
	/* DAT reads the remote length, and OFA's provider the local one. */
	uint32_t length = MIN(post->remote.segment_length, post->length);

	/* Without a read depth, rxe would wait for ever and siw would wedge. */
	if (unlikely(!qp->reads_out))
		return EINVAL;
	if (unlikely(length > qp->context->limits.max_transfer))
		return EMSGSIZE;
	if (unlikely(post->length > length))
		request_trim(post, wr, length);
	siw_adjust_read(qp->context, wr);
	return 0;
}

static int request_build_atomic(struct qp *qp, struct post *post, struct ibv_send_wr *wr)
{
	if (!qp->reads_out || post->remote.virtual_address % ATOMIC_SIZE)
		return EINVAL;
	if (!wr->num_sge || wr->sg_list[0].length < ATOMIC_SIZE ||
	    post->remote.segment_length < ATOMIC_SIZE)
		return EMSGSIZE;
	request_trim(post, wr, ATOMIC_SIZE);
	wr->wr.atomic.compare_add = post->operand;
	wr->wr.atomic.swap = post->swap;
	wr->wr.atomic.rkey = post->remote.rmr_context;
	return 0;
}

static int request_build_datagram(struct qp *qp, struct post *post, struct ibv_send_wr *wr)
{
	uint32_t qp_num = post->remote.rmr_context;

	if (post->length > qp->max_message)
		return EMSGSIZE;
	/* The first two are the management QPs. */
	if (qp_num < 2 || qp_num >= MULTICAST_QPN)
		return EINVAL;
	if (post->ah->pd != qp->pd)
		return EXDEV;
	wr->wr.ud.ah = post->ah->ibv;
	wr->wr.ud.remote_qpn = qp_num;
	wr->wr.ud.remote_qkey = DATAGRAM_QKEY;
	return 0;
}

static inline int request_build(struct qp *qp, struct post *post, struct ibv_send_wr *wr)
{
	/*
	 * A fenced request may send what an earlier read has yet to bring, and libbnxt_re
	 * does not pack several inline entries.
	 */
	bool inlined = wr->num_sge == 1 && post->length <= qp->max_inline &&
		       !(wr->send_flags & IBV_SEND_FENCE);

	/* libsiw takes the key to invalidate from here too. */
	if (post->type != EVENT_SEND || post->invalidate) {
		wr->wr.rdma.remote_addr = post->remote.virtual_address;
		wr->wr.rdma.rkey = post->remote.rmr_context;
	}
	switch (post->type) {
	case EVENT_SEND:
		wr->send_flags |= inlined ? IBV_SEND_INLINE : 0;
		if (unlikely(post->invalidate)) {
			wr->opcode = IBV_WR_SEND_WITH_INV;
			wr->invalidate_rkey = post->remote.rmr_context;
		}
		return likely(post->length <= qp->max_message) ? 0 : EMSGSIZE;
	case EVENT_WRITE_IMMEDIATE:
		/* OFA's provider sends the bytes as they lie in memory, and so must this. */
		wr->invalidate_rkey = post->operand;
		__attribute__((__fallthrough__));
	case EVENT_WRITE:
		wr->send_flags |= inlined ? IBV_SEND_INLINE : 0;
		return likely(post->length <= post->remote.segment_length) &&
		       likely(post->length <= qp->max_message) ? 0 : EMSGSIZE;
	case EVENT_READ:
		return request_build_read(qp, post, wr);
	case EVENT_SEND_DATAGRAM:
		wr->send_flags |= inlined ? IBV_SEND_INLINE : 0;
		return request_build_datagram(qp, post, wr);
	default:
		return request_build_atomic(qp, post, wr);
	}
}

/* Field by field, because an initialiser would clear all 128 bytes. */
static inline void request_init(struct ibv_send_wr *wr, const struct post *post,
				struct ibv_sge *sges)
{
	wr->next = NULL;
	wr->sg_list = sges;
	wr->opcode = request_rules[post->type].opcode;
	wr->invalidate_rkey = 0;
	wr->send_flags = IBV_SEND_SIGNALED;
	if (post->flags & DAT_COMPLETION_SOLICITED_WAIT_FLAG)
		wr->send_flags |= IBV_SEND_SOLICITED;
	if (post->flags & DAT_COMPLETION_BARRIER_FENCE_FLAG)
		wr->send_flags |= IBV_SEND_FENCE;
}

int qp_post_request(struct qp *qp, struct post *post)
{
	const struct request_rule *rule = &request_rules[post->type];
	const struct limits *limits = &qp->context->limits;
	uint32_t caps = rule->cap | (post->invalidate ? CAP_INVALIDATE : 0);
	bool read = post->type == EVENT_READ, datagram = post->type == EVENT_SEND_DATAGRAM;
	struct ibv_sge sges[MAX_SEGMENTS];
	struct ibv_send_wr wr;
	struct slot *slot;
	int error;

	post->flags &= rule->flags;
	if (unlikely(post->count > qp->sq.segments))
		return post_count_error(post);
	if (unlikely(caps & ~limits->caps || datagram != qp->datagram))
		return EOPNOTSUPP;
	error = queue_claim(&qp->sq) ?:
		segments_translate(qp->pd, post, post_rights(qp, post->type), sges, &wr.num_sge);
	if (unlikely(error))
		return error;

	request_init(&wr, post, sges);
	error = request_build(qp, post, &wr);
	if (unlikely(error))
		return error;
	if (unlikely(!post->length))
		rxe_adjust_empty(qp->context, &wr);

	slot = queue_fill(&qp->sq, post->type, post->cookie, post->flags);
	slot->event.length = post->length;
	if (unlikely(datagram)) {
		refs_get(&post->ah->refs);
		slot->held = post->ah;
	}
	if (unlikely(read && wr.num_sge > MAX(limits->attr.max_sge_rd, 1)) &&
	    qp->sq.mode == QUEUE_OPEN)
		return queue_commit_parts(&qp->sq, slot, &wr);
	queue_commit(&qp->sq, slot, &wr);
	return 0;
}

/* Gives the device a receive that was parked. */
void qp_receive(struct qp *qp, struct slot *slot, struct ibv_sge *sges, int count)
{
	store_release(slot->state, SLOT_POSTED);
	qp_submit_receive(qp, slot, sges, count);
}

static inline void qp_commit_receive(struct qp *qp, uint64_t cookie, uint32_t flags,
				     struct ibv_sge *sges, int count, uint8_t status)
{
	struct work_queue *queue = &qp->rq;
	struct slot *slot = queue_fill(queue, EVENT_RECV, cookie, flags);

	slot->event.status = status;
	slot->event.flags = qp->datagram ? EVENT_DATAGRAM : 0;
	if (unlikely(!qp->open)) {
		memcpy(slot_segments(qp, slot), sges, count * sizeof(*sges));
		slot->event.length = count;
	}
	if (unlikely(queue->mode != QUEUE_OPEN || status)) {
		queue_commit_local(queue, slot, status);
		return;
	}
	queue_publish(queue, slot, SLOT_POSTED);
	qp_submit_receive(qp, slot, sges, count);
}

int qp_post_receive(struct qp *qp, struct post *post)
{
	struct ibv_sge sges[MAX_SEGMENTS];
	int error, count;

	post->flags &= DAT_COMPLETION_UNSIGNALLED_FLAG;
	if (unlikely(qp->srq))
		return EOPNOTSUPP;
	if (unlikely(post->count > qp->rq.segments))
		return post_count_error(post);
	error = queue_claim(&qp->rq) ?:
		segments_translate(qp->pd, post, LOCAL_WRITE, sges, &count);
	if (unlikely(error))
		return error;
	qp_commit_receive(qp, post->cookie, post->flags, sges, count, DAT_DTO_SUCCESS);
	if (unlikely(qp_has_watermark(qp))) {
		queue_poll(&qp->rq);
		qp_check_watermarks(qp, queue_outstanding(&qp->rq), NULL);
	}
	return 0;
}

/* Posts on a new QP a receive that another had. */
void qp_repost_receive(struct qp *qp, const struct slot *old, struct ibv_sge *sges, bool fails)
{
	qp_commit_receive(qp, old->event.cookie, old->flags, sges, old->event.length,
			  fails || old->event.status ? DAT_DTO_ERR_LOCAL_PROTECTION : 0);
}
