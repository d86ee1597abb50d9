/* SPDX-License-Identifier: GPL-2.0 */
/* Endpoints, their queue pairs and work queues, SRQs, and datagram peers. */
#ifndef DAPLT_EP_H
#define DAPLT_EP_H

#include "ep_state.h"
#include "evd.h"
#include "memory.h"

struct daplt_conn;
struct daplt_caller;
struct daplt_private_data;
struct rdma_cm_id;

#define DAPLT_REQUEST_FLAGS	(DAPLT_POST_SUPPRESS | DAPLT_POST_QUIET | DAPLT_POST_FENCE)

/*
 * A work request's ID points to its slot, with this bit set for an SRQ's. It is
 * checked before it is followed: given a malformed header, siw completes
 * whichever request it last had in hand, or none, on either of the QP's CQs.
 */
#define DAPLT_ID_SRQ		1UL

/* A post takes a free slot, under the post lock. Every other change is under the reap lock. */
enum daplt_slot_state {
	DAPLT_SLOT_READY,	/* free, and its event lacks only op, cookie and length */
	DAPLT_SLOT_FREE,	/* once its notice is no longer pending */
	DAPLT_SLOT_POSTED,
	DAPLT_SLOT_PLAIN,	/* posted as one work request, and holding nothing */
	DAPLT_SLOT_DONE,	/* waiting for those before it */
};

/**
 * struct daplt_slot - an outstanding post. It can be used again once its event is in the ring.
 * @notice: its event, filled in by the post and finished by the completion
 * @queue: its queue
 * @next: in the queue's ring
 * @held: a window or peer that its work request points to
 * @flags: &enum daplt_post_flags
 * @state: &enum daplt_slot_state
 * @parts: how many work requests have yet to complete, while DAPLT_SLOT_POSTED
 * @count: of @segments
 * @allocated: it is the first slot of an allocation
 * @segments: a receive's, as the consumer gave them, if it may have to be posted again
 */
struct daplt_slot {
	struct daplt_notice notice;
	struct daplt_queue *queue;
	struct daplt_slot *next;
	struct daplt_object *held;
	u16 flags;
	u8 state;
	u8 parts;
	u8 count;
	bool allocated;
	union daplt_sge segments[];
};

/* What becomes of a post. */
enum daplt_queue_mode {
	DAPLT_QUEUE_OPEN,	/* it goes to the device */
	DAPLT_QUEUE_REFUSE,
	DAPLT_QUEUE_PARK,	/* it waits for the flush that is coming */
	DAPLT_QUEUE_FLUSH,	/* it is flushed at once */
};

/**
 * struct daplt_queue - the record of a QP's requests, or of its receives
 * @qp: the QP
 * @evd: where its events go
 * @cq: where its completions go
 * @depth: how many slots it has
 * @work_requests: its size on the device, and what it reserved in @cq
 * @refused_flags: post flags that the endpoint does not allow
 * @forced_flags: post flags that every post has
 * @plain_ops: a bit for each &enum daplt_op that plain.c may post, while @mode is
 *	open. This and the next three are under the post lock.
 * @mode: &enum daplt_queue_mode
 * @posted: counts posts
 * @next: the next slot to fill
 * @oldest: the next slot to retire. This and the rest are under the reap lock.
 * @retired: counts finished posts
 * @drain_at: what @retired must reach for a disconnect to go on
 * @draining: a disconnect is waiting for that
 * @held: events wait for ESTABLISHED
 * @poisoned: a request has failed, so all that follow it have too
 * @silent: events are dropped
 * @unusual: any of those four
 */
struct daplt_queue {
	struct daplt_qp *qp;
	struct daplt_evd *evd;
	struct daplt_cq *cq;
	u32 depth;
	u32 work_requests;
	u16 refused_flags;
	u16 forced_flags;

	u16 plain_ops;
	u8 mode;
	u32 posted;
	struct daplt_slot *next;

	struct daplt_slot *oldest;
	u32 retired;
	u32 drain_at;
	union {
		struct {
			bool draining;
			bool held;
			bool poisoned;
			bool silent;
		};
		u32 unusual;
	};
};

/* What a QP has to tell its endpoint's state machine, from contexts that cannot call it. */
enum daplt_news {
	DAPLT_NEWS_TRAFFIC,
	DAPLT_NEWS_DRAINED,
	DAPLT_NEWS_FAILED,
};

/**
 * struct daplt_qp - a queue pair, which serves one connection and is then replaced
 * @obj: the object
 * @ep: the endpoint, whose memory it keeps while it has holds
 * @pz: held
 * @srq: held, or NULL
 * @ib: the verbs object
 * @number: its number
 * @attr: the endpoint's, with the device's limits filled in
 * @split_reads: a read needs one work request for each segment
 * @sink_rights: the segments of a read need one of these
 * @watched: the endpoint's timer must watch over its requests
 * @reads_out: the negotiated limit; under the post lock
 * @last_bind: how many requests had been posted with the last registration; likewise
 * @sq: its requests
 * @rq: its receives
 * @news: bits of &enum daplt_news, which stay set
 * @ending: it is being closed, so errors are expected
 * @started: it has been given to a connection. This and the next three are
 *	under the endpoint's lock.
 * @dialing: an iWARP driver's connect is using it
 * @closed: it is stopped and flushed
 * @retired: the endpoint has given up its hold
 * @srq_node: in the tree of its receive CQ
 * @early: an SRQ's completed receives, while @rq is held
 * @reap: destroys it
 */
struct daplt_qp {
	struct daplt_object obj;
	struct daplt_ep *ep;
	struct daplt_pz *pz;
	struct daplt_srq *srq;
	struct ib_qp *ib;
	u32 number;
	struct daplt_ep_attr attr;
	bool split_reads;
	u8 sink_rights;
	bool watched;
	u8 reads_out;
	u32 last_bind;
	struct daplt_queue sq;
	struct daplt_queue rq;
	unsigned long news;
	bool ending;
	bool started;
	bool dialing;
	bool closed;
	bool retired;
	struct rb_node srq_node;
	struct list_head early;
	struct work_struct reap;
};

/* An endpoint's attributes, and the objects that they name, which it uses. Any may be NULL. */
struct daplt_ep_config {
	struct daplt_ep_attr attr;
	struct daplt_pz *pz;
	struct daplt_evd *recv_evd;
	struct daplt_evd *request_evd;
	struct daplt_evd *connect_evd;
	struct daplt_srq *srq;
};

/**
 * struct daplt_ep - an endpoint
 * @obj: the object
 * @post_lock: serialises posts
 * @qp: NULL without a zone; changed under both locks
 * @soft_watermark: as set, until it fires
 * @hard_watermark: as set
 * @lock: guards the rest, and is held for each step of the state machine
 * @state: assigned only by daplt_ep_input()
 * @config: see &struct daplt_ep_config
 * @conn: the connection, or the attempt at one
 * @local: this end of it
 * @remote: the other
 * @reads_in: the limit, as negotiated so far
 * @reads_out: likewise
 * @ports_tried: by this connect
 * @timer: bounds the current state
 * @patience_ms: if not 0, @timer runs from the last request that finished
 * @progress: how many had finished when @timer last looked
 * @news: passes the QP's news to the state machine
 * @outcome: the event that ends a connect or accept
 * @end: the event that ends a connection
 * @error_alarm: DAPLT_ALARM_EP_ERROR, or with an SRQ DAPLT_ALARM_EP_LEFT_SRQ
 * @watermark_alarm: DAPLT_ALARM_EP_WATERMARK
 * @data_length: bytes in @data
 * @data: the peer's private data
 */
struct daplt_ep {
	struct daplt_object obj;
	struct mutex post_lock;	/* see above */
	struct daplt_qp *qp;
	u32 soft_watermark;
	u32 hard_watermark;

	struct mutex lock;	/* see above */
	enum daplt_state state;
	struct daplt_ep_config config;
	struct daplt_conn *conn;
	struct daplt_address local;
	struct daplt_address remote;
	u8 reads_in;
	u8 reads_out;
	u8 ports_tried;
	struct daplt_timer timer;
	u32 patience_ms;
	u32 progress;
	struct delayed_work news;
	struct daplt_notice outcome;
	struct daplt_notice end;
	struct daplt_notice error_alarm;
	struct daplt_notice watermark_alarm;
	u8 data_length;
	u8 data[DAPLT_PRIVATE_DATA_SIZE];
};

/**
 * struct daplt_srq - a shared receive queue
 * @obj: the object
 * @pz: used and held
 * @segments: the most in a receive
 * @config_lock: guards @cqs, @chunks and @capacity
 * @cqs: where its receives complete
 * @chunks: the memory of its slots
 * @capacity: how many slots there are, and the device's depth
 * @lock: guards the rest; process context
 * @ib: the verbs object, until it is destroyed
 * @depth: what the consumer asked for
 * @free: slots, whose events may still be waiting for a ring
 * @posted: slots that the device has, in the order that it takes them
 * @used: slots that are not in @free
 * @available: slots in @posted
 * @sequence: counts posts
 * @newest: the highest sequence number that has completed
 * @connected: how many QPs can take receives
 * @watermark: as last set
 * @armed: @watermark has not fired
 * @failed: the device has failed it
 * @error_alarm: DAPLT_ALARM_SRQ_ERROR
 * @watermark_alarm: DAPLT_ALARM_SRQ_WATERMARK
 */
struct daplt_srq {
	struct daplt_object obj;
	struct daplt_pz *pz;
	u32 segments;

	struct mutex config_lock;	/* see above */
	struct list_head cqs;
	struct list_head chunks;
	u32 capacity;

	spinlock_t lock;	/* see above */
	struct ib_srq *ib;
	u32 depth;
	struct list_head free;
	struct list_head posted;
	u32 used;
	u32 available;
	u64 sequence;
	u64 newest;
	u32 connected;
	u32 watermark;
	bool armed;
	bool failed;
	struct daplt_notice error_alarm;
	struct daplt_notice watermark_alarm;
};

static inline bool daplt_is_datagram(const struct daplt_ep_attr *attr)
{
	return attr->flags & DAPLT_EP_DATAGRAM;
}

/* slots.c */
void daplt_slot_prepare(struct daplt_slot *slot, u8 op, u8 flags, u64 cookie, u32 length);
int daplt_slots_create(struct daplt_queue *queue, u32 depth, u32 segments);
void daplt_slots_destroy(struct daplt_queue *queue);

/* queue.c: under the post lock */
bool daplt_queue_drain(struct daplt_queue *queue);
void daplt_queue_close(struct daplt_queue *queue);
bool daplt_queue_has_notices(const struct daplt_queue *queue);
void daplt_queue_cancel_notices(struct daplt_queue *queue);
/* queue.c: under the reap lock */
void daplt_queue_retire(struct daplt_queue *queue);
void daplt_queue_complete(struct daplt_cq *cq, const struct ib_wc *wc);
void daplt_read_completion(struct daplt_qp *qp, const struct ib_wc *wc, struct daplt_event *event);

static inline enum daplt_slot_state daplt_slot_state(const struct daplt_slot *slot)
{
	/* The side that set it, posting or reaping, was done with the slot by then. */
	return smp_load_acquire(&slot->state);
}

/* Under the post lock. No more posts go to the device. */
static inline void daplt_queue_shut(struct daplt_queue *queue, enum daplt_queue_mode mode)
{
	queue->mode = mode;
	queue->plain_ops = 0;
}

static inline u32 daplt_queue_outstanding(const struct daplt_queue *queue)
{
	return READ_ONCE(queue->posted) - READ_ONCE(queue->retired);
}

/* qp.c: under the endpoint's lock */
struct daplt_qp *daplt_qp_create(struct daplt_ep *ep, const struct daplt_ep_config *config);
void daplt_qp_start(struct daplt_qp *qp);
int daplt_qp_ready(struct daplt_qp *qp, struct rdma_cm_id *id, u8 reads_in, u8 reads_out);
void daplt_qp_greet(struct daplt_qp *qp);
void daplt_qp_open(struct daplt_qp *qp, u8 reads_out);
void daplt_qp_release_receives(struct daplt_qp *qp, struct daplt_evd *evd,
			       struct daplt_notice *first);
bool daplt_qp_drain(struct daplt_qp *qp, enum daplt_queue_mode mode);
void daplt_qp_nudge(struct daplt_qp *qp);
bool daplt_qp_has_failed(struct daplt_qp *qp);
void daplt_qp_halt(struct daplt_qp *qp);
void daplt_qp_close(struct daplt_qp *qp, bool silent);
void daplt_qp_retire(struct daplt_qp *qp);
/* qp.c: any context */
void daplt_qp_tell(struct daplt_qp *qp, enum daplt_news news);
void daplt_qp_check_watermarks(struct daplt_qp *qp, u32 receives);

/* dto.c */
long daplt_post_any(struct daplt_ia *ia, void __user *user);
int daplt_receives_fit(struct daplt_qp *from, const struct daplt_ep_config *to);
void daplt_receives_move(struct daplt_qp *from, struct daplt_qp *to);

/* ep_cm.c */
void daplt_count_outcome(struct daplt_ia *ia, enum daplt_outcome outcome);
void daplt_ep_cm_init(struct daplt_ep *ep);
int daplt_ep_input(struct daplt_ep *ep, enum daplt_input input);
int daplt_ep_accept(struct daplt_ep *ep, bool own, struct daplt_conn *conn,
		    const struct daplt_caller *caller, struct daplt_request_accept *cmd,
		    const struct daplt_private_data *data);

/* Why the endpoint's state refuses @input, or 0. Under its lock. */
static inline int daplt_ep_refuses(const struct daplt_ep *ep, enum daplt_input input)
{
	return daplt_ep_step(ep->state, input).error;
}

/* srq.c */
int daplt_srq_post(struct daplt_srq *srq, u64 cookie, union daplt_sge *sges, u32 count);
void daplt_srq_complete(struct daplt_cq *cq, const struct ib_wc *wc);
void daplt_srq_join(struct daplt_qp *qp);
void daplt_srq_release_early(struct daplt_qp *qp);
void daplt_srq_leave(struct daplt_qp *qp);

/* peer.c */
int daplt_peer_connect(struct daplt_ep *ep, struct daplt_ep_connect *cmd,
		       const struct daplt_private_data *data);
int daplt_peer_accept(struct daplt_ep *ep, struct daplt_conn *conn,
		      const struct daplt_caller *caller, struct daplt_request_accept *cmd,
		      const struct daplt_private_data *data);
struct ib_ah *daplt_peer_hold(struct daplt_pz *pz, u32 handle, struct daplt_object **held);

#endif
