/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#ifndef DAPLT_VERBS_SRQ_H
#define DAPLT_VERBS_SRQ_H

#include "verbs/post.h"

/* Marks the ID of a shared receive, so that it cannot be taken for a QP's. */
#define SRQ_ID	(1ULL << 63)

/**
 * struct srq_slot - a shared receive
 * @event: its completion
 * @link: in the SRQ's free or posted list, or a QP's early one
 * @sequence: its place in the device's order; 0 while the device does not have it
 * @count: of @sges
 * @sges: its entries
 */
struct srq_slot {
	struct event event;

	TAILQ_ENTRY(srq_slot) link;
	uint64_t sequence;
	int count;
	struct ibv_sge sges[];
};

/**
 * struct srq - a shared receive queue
 * @ibv: the verbs object
 * @owner: the DAT object. Its lock, which comes before an EVD's, guards the next three.
 * @capacity: of the verbs object, which never shrinks
 * @chunks: the memory of the slots
 * @cqs: those of its QPs
 * @pd: referenced
 * @refs: by the DAT object and by each QP
 * @usage: where the module sees the counts
 * @segments: the most in one receive
 * @failed: the device has said so
 * @lock: guards the rest; taken under an EVD's
 * @depth: the most receives that it may hold
 * @used: those that have not been reported
 * @available: those that the device has
 * @watermark: for the asynchronous event
 * @armed: that event is still to come
 * @free: slots
 * @posted: slots, in the device's order
 * @qps: those that may take a receive
 * @sequence: of the last receive that was posted
 * @newest: of the latest that has completed
 * @left_at: what @sequence was when a QP last stopped
 */
struct srq {
	struct ibv_srq *ibv;
	struct object *owner;
	uint32_t capacity;
	struct srq_chunk *chunks;

	LIST_HEAD(, cq) cqs;
	struct pd *pd;
	struct refs refs;
	struct daplt_usage *usage;
	uint32_t segments;
	bool failed;

	struct mutex lock;	/* the slots */
	uint32_t depth;
	uint32_t used;
	uint32_t available;
	uint32_t watermark;
	bool armed;

	TAILQ_HEAD(, srq_slot) free;
	TAILQ_HEAD(, srq_slot) posted;
	LIST_HEAD(, qp) qps;
	uint64_t sequence;
	uint64_t newest;
	uint64_t left_at;
};

int srq_alloc(struct pd *pd, struct object *owner, uint32_t segments, struct daplt_usage *usage,
	      struct srq **result);
void srq_put(struct srq *srq);
int srq_add_qp(struct qp *qp);
void srq_remove_qp(struct qp *qp);
void srq_flush(struct qp *qp);

/* Under the owner's lock: */
int srq_set_depth(struct srq *srq, uint32_t depth);
int srq_set_watermark(struct srq *srq, uint32_t watermark);
int srq_post(struct srq *srq, struct post *post);
void srq_poll(struct srq *srq);
void srq_stop(struct srq *srq);

/* Under the lock of the receives' EVD: */
void srq_complete(struct cq *cq, const struct ibv_wc *wc);
void srq_join(struct qp *qp);
void srq_report_early(struct qp *qp);
void srq_leave(struct qp *qp);

/* Under the SRQ's own: */
int srq_give(struct srq *srq, struct srq_slot *slot);

#endif
