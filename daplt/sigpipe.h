/* SPDX-License-Identifier: GPL-2.0 */
/*
 * siw writes to its socket without MSG_NOSIGNAL when it accepts, rejects or
 * ends a connection, in its caller's context. A peer that has just left would
 * thus kill the process. These bracket such calls, and may be used in workers.
 */
#ifndef DAPLT_SIGPIPE_H
#define DAPLT_SIGPIPE_H

#include <linux/sched/signal.h>
#include <rdma/ib_verbs.h>

/* sparse finds fault with the kernel's own inline body of this. */
#ifdef __CHECKER__
int daplt_dequeue_signal(void);
#else
#define daplt_dequeue_signal kernel_dequeue_signal
#endif

struct daplt_sigpipe {
	sigset_t blocked;
	bool active;
};

static inline bool daplt_sigpipe_pending(void)
{
	return sigismember(&current->pending.signal, SIGPIPE);
}

/* A SIGPIPE that is pending already is the thread's own, and swallows another. */
static inline void daplt_sigpipe_block(struct daplt_sigpipe *state, const struct ib_device *ib)
{
	sigset_t pipe;

	state->active = ib->ops.driver_id == RDMA_DRIVER_SIW && !daplt_sigpipe_pending();
	if (!state->active)
		return;
	siginitset(&pipe, sigmask(SIGPIPE));
	sigprocmask(SIG_BLOCK, &pipe, &state->blocked);
}

static inline void daplt_sigpipe_discard(struct daplt_sigpipe *state)
{
	sigset_t others;

	if (!state->active)
		return;
	if (daplt_sigpipe_pending()) {
		siginitsetinv(&others, sigmask(SIGPIPE));
		sigprocmask(SIG_SETMASK, &others, NULL);
		daplt_dequeue_signal();
	}
	sigprocmask(SIG_SETMASK, &state->blocked, NULL);
}

#endif
