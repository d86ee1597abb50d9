/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* How siw differs from an adapter. On any other device these do nothing. */
#ifndef DAPLT_VERBS_SIW_H
#define DAPLT_VERBS_SIW_H

#include <signal.h>

#include "verbs/qp.h"

#define SIW_VENDOR	0x626d74

struct siw_signals {
	sigset_t blocked;
	bool hidden;
	bool had_sigpipe;
};

/* Set by qp_send(), for as long as a SIGPIPE can only be siw's. */
extern __thread bool siw_in_doorbell;

void siw_detect(struct context *context);
void siw_hide_signals(struct siw_signals *signals, const struct qp *qp);
void siw_restore_signals(const struct siw_signals *signals);
void siw_send_first_frame(struct qp *qp);
void siw_before_deregister(struct pd *pd, const struct ibv_mr *mr);
bool siw_reserve_offset(struct context *context);

/* These bracket the creation of a CQ, QP or SRQ, for siw_reserve_offset(). */
static inline void siw_begin_create(struct context *context)
{
	if (context->driver == DRIVER_SIW)
		mutex_lock(&context->device->create_lock);
}

static inline void siw_end_create(struct context *context)
{
	if (context->driver == DRIVER_SIW)
		mutex_unlock(&context->device->create_lock);
}

/* Room in each send queue for siw_send_first_frame(). */
static inline uint32_t siw_own_requests(const struct context *context)
{
	return context->driver == DRIVER_SIW;
}

/* The change to the error state flushes what it ever will, before it returns. */
static inline bool siw_flushes_at_once(const struct context *context)
{
	return context->driver == DRIVER_SIW;
}

/* A fenced read would stop the send queue for good. The responder serves reads in order anyway. */
static inline void siw_adjust_read(const struct context *context, struct ibv_send_wr *wr)
{
	if (context->driver != DRIVER_SIW)
		return;
	wr->send_flags &= ~IBV_SEND_FENCE;
	if (!wr->num_sge)
		wr->sg_list[wr->num_sge++] = (struct ibv_sge){};
}

/* libsiw refuses a receive without an entry. */
static inline void siw_adjust_receive(const struct context *context, struct ibv_recv_wr *wr)
{
	static struct ibv_sge empty;

	if (unlikely(!wr->num_sge) && context->driver == DRIVER_SIW) {
		wr->sg_list = &empty;
		wr->num_sge = 1;
	}
}

/*
 * The peer's orderly close makes the doorbell fail, fails the request being sent
 * even if it arrived, and raises a fatal event. The connection's end follows.
 */
static inline bool siw_is_closing(const struct context *context, int post_error)
{
	return context->driver == DRIVER_SIW && post_error != EINVAL && post_error != ENOMEM;
}

static inline enum ibv_wc_status siw_request_status(const struct context *context,
						    enum ibv_wc_status status)
{
	return context->driver == DRIVER_SIW && status == IBV_WC_LOC_QP_OP_ERR ?
	       IBV_WC_WR_FLUSH_ERR : status;
}

static inline bool siw_event_means_close(const struct context *context, enum ibv_event_type type)
{
	return context->driver == DRIVER_SIW && type != IBV_EVENT_QP_ACCESS_ERR;
}

#endif
