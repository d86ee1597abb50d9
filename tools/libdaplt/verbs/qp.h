/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * A queue pair, and the record of what is outstanding on it. Posts and changes of
 * state run under the endpoint's lock, and completions under that of their EVD.
 */
#ifndef DAPLT_VERBS_QP_H
#define DAPLT_VERBS_QP_H

#include "verbs/cq.h"
#include "verbs/memory.h"

#define NO_WATERMARK	UINT32_MAX

enum slot_state {
	SLOT_FREE,
	SLOT_PARKED,	/* outstanding, but the device does not have it */
	SLOT_POSTED,
	SLOT_PLAIN,	/* posted; if it succeeds in its turn, there is only its event to report */
	SLOT_SUPPRESSED,	/* likewise, and there is not even that */
	SLOT_IMPLIED,	/* suppressed, and with no completion unless it fails; see implied.c */
	SLOT_DONE,	/* to be reported, once it is the oldest */
};

/**
 * struct slot - one post. Its address is the ID of its work requests.
 * @event: its completion. Only a bind's names its object before it is reported.
 * @queue: its queue
 * @held: a datagram's address handle, or a bind's window; referenced
 * @flags: DAT's completion flags
 * @parts: its work requests that have yet to complete
 * @state: an &enum slot_state
 */
struct slot {
	struct event event;
	struct work_queue *queue;
	void *held;
	uint16_t flags;
	uint16_t parts;
	uint8_t state;
};

/* What becomes of a post. */
enum queue_mode {
	QUEUE_OPEN,
	QUEUE_REFUSE,
	QUEUE_PARK,	/* it waits, for the QP to be ready or for the flush */
	QUEUE_FLUSH,
};

/**
 * struct work_queue - the requests or the receives of a QP
 * @qp: the QP
 * @owner: that one's endpoint
 * @cq: where they complete
 * @events: that CQ's queue of events
 * @usage: where the module sees the counts
 * @slots: a ring of at least @depth
 * @end: just past its last
 * @depth: the most posts that can be outstanding; it grows at the first implied one
 * @capacity: the most work requests; likewise
 * @segments: the most in one post
 * @ignored_flags: completion flags that the endpoint does not allow
 * @forced_flags: and those that every post has
 * @mode: an &enum queue_mode. This and the next six are under the endpoint's lock.
 * @plain: it uses nothing that plain posts leave out
 * @region: the last that a plain post used, which may have been freed or reused since
 * @next: the slot of the next post, or @end for the first
 * @plain_end: plain posts may take the slots from @next up to this one; or NULL
 * @posted: counts posts
 * @extra_posted: counts the work requests past each post's first
 * @oldest: the next slot to be reported. This and the rest are under the EVD's lock.
 * @done: counts the posts that have been reported
 * @extra_done: counts those extra work requests as they complete
 * @held: completions wait for the connection's ESTABLISHED
 * @failed: one has failed, so a bind behind it cannot have succeeded
 * @draining: the module waits to hear that @done has reached @drain_at
 * @drain_at: see @draining
 *
 * Others read @posted, @done and @usage without the lock. Each has one writer at a time, whose
 * plain increment is one instruction where WRITE_ONCE() would take three.
 */
struct work_queue {
	struct qp *qp;
	struct object *owner;
	struct cq *cq;
	struct event_queue *events;
	struct daplt_queue_usage *usage;
	struct slot *slots;
	struct slot *end;
	uint32_t depth;
	uint32_t capacity;
	uint8_t segments;
	uint8_t ignored_flags;
	uint8_t forced_flags;

	uint8_t mode;
	bool plain;
	const struct region *region;
	struct slot *next;
	struct slot *plain_end;
	uint32_t posted;
	uint32_t extra_posted;

	struct slot *oldest;
	uint32_t done;
	uint32_t extra_done;
	bool held;
	bool failed;
	bool draining;
	uint32_t drain_at;
};

/* What a QP is made for. The caller keeps each of the objects for the length of the call. */
struct qp_attr {
	struct object *owner;
	struct pd *pd;
	struct cq_set *request_cqs;
	struct cq_set *recv_cqs;
	struct srq *srq;
	uint32_t request_depth;
	uint32_t recv_depth;
	uint32_t request_segments;
	uint32_t recv_segments;
	uint32_t max_message;
	uint8_t reads_in;
	uint8_t reads_out;
	bool datagram;
	bool quiet_requests;
	bool quiet_receives;
	bool solicited;
};

/**
 * struct qp_extended - what a QP has if extended.c made it; else all NULL
 * @ibv: its verbs object, for ibv_wr_*()
 * @td: its thread domain, or NULL
 * @domain: the parent domain of that and its PD, or NULL
 */
struct qp_extended {
	struct ibv_qp_ex *ibv;
	struct ibv_td *td;
	struct ibv_pd *domain;
};

/**
 * struct qp - a queue pair
 * @sq: requests
 * @rq: receives. With an SRQ it has only its CQ.
 * @ibv: the verbs object
 * @extended: goes with that
 * @context: its PD's
 * @pd: referenced
 * @owner: the endpoint
 * @serial: the endpoint's
 * @number: the device's
 * @epoch: the context's, when the verbs object was made
 * @max_message: the longest send
 * @max_inline: the longest that is copied into its work request
 * @reads_in: the limit on RDMA reads to serve; negotiated, once it is open
 * @reads_out: and on those to issue
 * @datagram: it is a UD QP
 * @soft: its device is rxe or siw
 * @prepared: it has left RESET, so the device may act on it
 * @open: its connection has been established
 * @stopped: it is being flushed, or has been, and reports no more to the module
 * @failed: a transfer or the QP has failed
 * @refused: the peer has answered a request with a NAK
 * @traffic: the module has been told of a message that came before ESTABLISHED
 * @left_srq: the device has said that it takes no more shared receives
 * @soft_watermark: for one asynchronous event, or NO_WATERMARK
 * @hard_watermark: breaks the connection, or NO_WATERMARK
 * @implied: see implied.c
 * @implied.allowed: the send queue has the room
 * @implied.run: how many were implied in a row, when the last one was; or 0 before the first
 * @implied.end: the count of posts by then
 * @segments: of each receive, while it may have to be posted again
 * @srq: referenced, or NULL
 * @srq_link: in that one's list, while the QP may take its receives
 * @srq_mark: it has no shared receive that is older than this
 * @early: shared receives that wait for ESTABLISHED
 * @windows: those that only this QP serves; under the memory lock
 * @deferred: requests that rxe is not to have yet; see rxe_post.c
 * @empty_window: its binds confirm rxe's reads; or NULL
 * @send_entries: the size of the device's send queue, with room for the provider's own requests
 */
struct qp {
	struct work_queue sq;
	struct work_queue rq;
	struct ibv_qp *ibv;
	struct qp_extended extended;
	struct context *context;
	struct pd *pd;
	struct object *owner;
	uint32_t serial;
	uint32_t number;
	unsigned int epoch;
	uint32_t max_message;
	uint32_t max_inline;
	uint8_t reads_in;
	uint8_t reads_out;
	bool datagram;
	bool soft;
	bool prepared;
	bool open;
	bool stopped;
	bool failed;
	bool refused;
	bool traffic;
	bool left_srq;
	uint32_t soft_watermark;
	uint32_t hard_watermark;
	struct {
		bool allowed;
		uint8_t run;
		uint32_t end;
	} implied;
	struct ibv_sge *segments;
	struct srq *srq;

	LIST_ENTRY(qp) srq_link;
	uint64_t srq_mark;

	TAILQ_HEAD(, srq_slot) early;
	LIST_HEAD(, window) windows;

	STAILQ_HEAD(, deferred) deferred;
	struct ibv_mw *empty_window;
	uint32_t send_entries;
};

int qp_create(const struct qp_attr *attr, struct daplt_usage *usage, struct qp **result);
void qp_show_usage(struct qp *qp, struct daplt_usage *usage);
void qp_destroy(struct qp *qp);
void qp_free(struct qp *qp);
void qp_free_unused(struct qp *qp);
void qp_free_spare(struct context *context);

static inline uint32_t queue_outstanding(const struct work_queue *queue)
{
	uint32_t done = load_acquire(queue->done);

	return READ_ONCE(queue->posted) - done;
}

/* The next plain post looks again at all that it depends on. */
static inline void queue_end_plain(struct work_queue *queue)
{
	WRITE_ONCE(queue->plain_end, NULL);
}

static inline void queue_set_mode(struct work_queue *queue, enum queue_mode mode)
{
	WRITE_ONCE(queue->mode, mode);
	queue_end_plain(queue);
}

static inline struct slot *slot_after(const struct work_queue *queue, struct slot *slot)
{
	return likely(++slot < queue->end) ? slot : queue->slots;
}

static inline bool slot_is_posted(const struct slot *slot)
{
	uint8_t state = load_acquire(slot->state);

	return state >= SLOT_POSTED && state <= SLOT_IMPLIED;
}

/* Under the EVD's lock: something waits for the post before @slot, which is outstanding. */
static inline void queue_await_previous(const struct work_queue *queue, struct slot *slot)
{
	slot = (slot == queue->slots ? queue->end : slot) - 1;
	if (slot->state == SLOT_PLAIN || slot->state == SLOT_SUPPRESSED)
		slot->state = SLOT_POSTED;
}

/* A receive's own entries. Its event's length has their number until it completes. */
static inline struct ibv_sge *slot_segments(const struct qp *qp, const struct slot *slot)
{
	return qp->segments + (slot - qp->rq.slots) * qp->rq.segments;
}

static inline bool qp_has_watermark(const struct qp *qp)
{
	return (READ_ONCE(qp->soft_watermark) & qp->hard_watermark) != NO_WATERMARK;
}

static inline void qp_report(struct qp *qp, enum daplt_report report)
{
	if (!READ_ONCE(qp->stopped))
		qp->context->ops->report(qp->owner, qp->number, report);
}

#endif
