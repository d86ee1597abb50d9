// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "verbs/post.h"
#include "verbs/siw.h"

#define SIW_VENDOR	0x626d74

void siw_detect(struct context *context)
{
	struct limits *limits = &context->limits;

	if (limits->attr.vendor_id != SIW_VENDOR)
		return;
	context->driver = DRIVER_SIW;
	/* It never signals a CQ that is armed for solicited receives. */
	limits->caps &= ~(CAP_SOLICITED | CAP_READ_NEEDS_REMOTE_WRITE);
	limits->max_depth -= siw_own_requests(context);
}

static bool siw_has_sigpipe(void)
{
	sigset_t pending;

	return !sigpending(&pending) && sigismember(&pending, SIGPIPE);
}

/*
 * Ending a connection runs siw's connection manager in the caller's context. That
 * raises SIGPIPE if the peer has just left, and discards all pending signals if one
 * interrupts a wait. These two bracket every call that may reach it.
 */
void siw_hide_signals(struct siw_signals *signals, const struct qp *qp)
{
	sigset_t all;

	signals->hidden = qp->context->driver == DRIVER_SIW && qp->prepared;
	if (!signals->hidden)
		return;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &signals->blocked);
	signals->had_sigpipe = sigismember(&signals->blocked, SIGPIPE) && siw_has_sigpipe();
}

void siw_restore_signals(const struct siw_signals *signals)
{
	sigset_t sigpipe;

	if (!signals->hidden)
		return;
	/* A SIGPIPE that was pending already is the thread's own, and has swallowed siw's. */
	sigemptyset(&sigpipe);
	sigaddset(&sigpipe, SIGPIPE);
	if (!signals->had_sigpipe)
		sigtimedwait(&sigpipe, NULL, &(struct timespec){});
	pthread_sigmask(SIG_SETMASK, &signals->blocked, NULL);
}

/*
 * Tells the acceptor that it may send, with an empty write, which its consumer
 * cannot see. If that fails, the connection is ending.
 */
void siw_send_first_frame(struct qp *qp)
{
	/* A completion without an ID is ignored. No key is checked, but some adapters refuse 0. */
	struct ibv_send_wr wr = { .opcode = IBV_WR_RDMA_WRITE, .wr.rdma.rkey = 1 };

	if (qp->context->driver == DRIVER_SIW)
		qp_send(qp, &wr);
}

/*
 * If an MR is deregistered while a message is arriving in it, siw unpins its pages
 * from a softirq, and sleeps on the lock of each one that is not yet marked dirty.
 * Deregistering a twin marks them.
 */
void siw_before_deregister(struct pd *pd, const struct ibv_mr *mr)
{
	struct ibv_mr *twin;

	if (pd->context->driver != DRIVER_SIW || !READ_ONCE(pd->active.count))
		return;
	twin = ibv_reg_mr(pd->ibv, mr->addr, mr->length, IBV_ACCESS_LOCAL_WRITE);
	if (twin)
		ibv_dereg_mr(twin);
}
