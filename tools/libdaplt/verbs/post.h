/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#ifndef DAPLT_VERBS_POST_H
#define DAPLT_VERBS_POST_H

#include "verbs/qp.h"

/* rdma_cm's, for RDMA_PS_UDP. */
#define DATAGRAM_QKEY	0x01234567

#define REQUEST_FLAGS	(DAT_COMPLETION_SUPPRESS_FLAG | DAT_COMPLETION_UNSIGNALLED_FLAG | \
			 DAT_COMPLETION_BARRIER_FENCE_FLAG)

/**
 * struct post - a transfer, as the consumer gave it
 * @type: an &enum event_type
 * @invalidate: a send is to invalidate the remote key
 * @flags: DAT's completion flags
 * @count: of @local
 * @local: its segments
 * @cookie: the consumer's
 * @remote: where a write, read or atomic goes; for a send, only the key or the QP's number
 * @operand: of an atomic, or immediate data
 * @swap: an atomic's second
 * @ah: where a datagram goes
 * @length: set to the bytes that it moves
 */
struct post {
	uint8_t type;
	bool invalidate;
	uint32_t flags;
	uint32_t count;
	const DAT_LMR_TRIPLET *local;
	uint64_t cookie;
	DAT_RMR_TRIPLET remote;
	uint64_t operand;
	uint64_t swap;
	struct ah *ah;
	uint32_t length;
};

static inline int post_count_error(const struct post *post)
{
	return post->local ? E2BIG : EFAULT;
}

/* What the LMR of a local segment must allow, if anything. */
static inline uint32_t post_rights(const struct qp *qp, enum event_type type)
{
	if (type == EVENT_READ && qp->context->limits.caps & CAP_READ_NEEDS_REMOTE_WRITE)
		return REMOTE_WRITE;
	return type == EVENT_RECV || type == EVENT_READ || type == EVENT_FETCH_ADD ||
	       type == EVENT_COMPARE_SWAP ? LOCAL_WRITE : 0;
}

/* These return 0 or an errno. */
int qp_post_request(struct qp *qp, struct post *post);
int qp_post_receive(struct qp *qp, struct post *post);
int segments_translate(const struct pd *pd, struct post *post, uint32_t rights,
		       struct ibv_sge *sges, int *count);
int queue_claim(struct work_queue *queue);

struct slot *queue_fill(struct work_queue *queue, uint8_t type, uint64_t cookie, uint32_t flags);
void queue_commit(struct work_queue *queue, struct slot *slot, struct ibv_send_wr *wr);
void qp_send(struct qp *qp, struct ibv_send_wr *wr);
void qp_send_or_defer(struct qp *qp, struct ibv_send_wr *wr);
__cold void qp_post_failed(uint64_t id, const char *call, int error);
void qp_receive(struct qp *qp, struct slot *slot, struct ibv_sge *sges, int count);
void qp_repost_receive(struct qp *qp, const struct slot *old, struct ibv_sge *sges, bool fails);

#endif
