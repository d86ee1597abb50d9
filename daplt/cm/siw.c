// SPDX-License-Identifier: GPL-2.0
/* Guards against the faults of siw's connection manager. Process context. */
#include <linux/delay.h>
#include <linux/moduleparam.h>
#include <linux/nsproxy.h>
#include <linux/sched/signal.h>

#include "cm/conn.h"
#include "cm/siw.h"
#include "core/error.h"

/* sparse finds fault with the kernel's own inline body of this. */
#ifdef __CHECKER__
int daplt_dequeue_signal(void);
#else
#define daplt_dequeue_signal kernel_dequeue_signal
#endif

static bool allow_siw;
module_param(allow_siw, bool, 0644);
MODULE_PARM_DESC(allow_siw,
		 "Serve siw devices, though a port scan can then crash the kernel (default no)");

int daplt_siw_check_allowed(const struct ib_device *ib)
{
	return daplt_is_siw(ib) && !READ_ONCE(allow_siw) ? DAPLT_ERROR(SIW) : 0;
}

/* siw makes each socket in its caller's namespace, and a connect's caller is a worker. */
int daplt_siw_check_namespace(const struct ib_device *ib)
{
	if (daplt_is_siw(ib) && !net_eq(current->nsproxy->net_ns, &init_net))
		return DAPLT_ERROR(NAMESPACE);
	return 0;
}

static bool siw_has_sigpipe(void)
{
	return sigismember(&current->pending.signal, SIGPIPE);
}

/*
 * siw's connection manager runs in its caller's context, and is careless of its
 * signals: it raises SIGPIPE if the peer has just left, and discards all that
 * are pending, even SIGKILL, if it has to wait. These two bracket every call
 * that may reach it. A worker has no signals.
 */
void daplt_siw_hide_signals(struct daplt_signals *signals, const struct ib_device *ib)
{
	sigset_t mask;

	signals->hidden = daplt_is_siw(ib) && !(current->flags & PF_KTHREAD);
	if (!signals->hidden)
		return;
	signals->had_sigpipe = siw_has_sigpipe();
	siginitsetinv(&mask, sigmask(SIGKILL));
	sigprocmask(SIG_SETMASK, &mask, &signals->blocked);
}

/* A SIGKILL leaves its mark on the process, as does another thread that exits or execs. */
static void siw_restore_sigkill(void)
{
	struct sighand_struct *hand = rcu_dereference_protected(current->sighand, true);
	struct signal_struct *group = current->signal;

	if (current->flags & PF_EXITING)
		return;
	spin_lock_irq(&hand->siglock);
	if (group->flags & SIGNAL_GROUP_EXIT ||
	    (group->group_exec_task && group->group_exec_task != current))
		sigaddset(&current->pending.signal, SIGKILL);
	spin_unlock_irq(&hand->siglock);
}

void daplt_siw_restore_signals(const struct daplt_signals *signals)
{
	sigset_t mask;

	if (!signals->hidden)
		return;
	/* A SIGPIPE that was pending already is the thread's own, and has swallowed siw's. */
	if (!signals->had_sigpipe && siw_has_sigpipe()) {
		siginitsetinv(&mask, sigmask(SIGPIPE));
		sigprocmask(SIG_SETMASK, &mask, NULL);
		daplt_dequeue_signal();
	}
	siw_restore_sigkill();
	mask = signals->blocked;
	sigprocmask(SIG_SETMASK, &mask, NULL);
}

/*
 * For the callback that announces a request. If a refusal reaches siw while its
 * connect is still returning, that uses freed memory, or the refusal's data is
 * lost. Only a listener on the same host is likely to be so quick, so it waits.
 */
void daplt_siw_guard_request(const struct rdma_cm_id *id, const struct daplt_initiator *initiator)
{
	if (daplt_is_siw(id->device))
		daplt_iwarp_await_connect(initiator);
}

/*
 * siw's worker uses a request for a few instructions after it has announced it, without
 * a reference, and a refusal frees it. By the end of a grace period every CPU has run on.
 */
void daplt_siw_guard_refusal(const struct daplt_conn *conn)
{
	if (daplt_is_siw(conn->device->ib) && conn->owes_reply)
		cond_synchronize_rcu(conn->iwarp.announced);
}

/* Under the handler lock. */
int daplt_siw_accept(struct daplt_conn *conn)
{
	struct daplt_signals signals;
	int ret;

	conn->iwarp.request_bytes = daplt_stream_receive(conn->id);
	daplt_siw_hide_signals(&signals, conn->device->ib);
	ret = rdma_accept(conn->id, &conn->param);
	daplt_siw_restore_signals(&signals);
	/* A close that follows the first message would not wait for the callback. */
	daplt_stream_receive(conn->id);
	return ret;
}

static void siw_await_first_frame(struct work_struct *work)
{
	struct daplt_conn *conn = container_of(work, struct daplt_conn, iwarp.work);
	unsigned long deadline = jiffies + msecs_to_jiffies(DAPLT_SIW_FIRST_FRAME_MS);
	struct daplt_conn_event event = { .type = DAPLT_CONN_ESTABLISHED };
	unsigned long pause = 20;

	while (daplt_stream_receive(conn->id) == conn->iwarp.request_bytes &&
	       !READ_ONCE(conn->abandoned) && time_before(jiffies, deadline)) {
		usleep_range(pause, 2 * pause);
		pause = min(2 * pause, 5UL * USEC_PER_MSEC);
	}
	rdma_lock_handler(conn->id);
	daplt_conn_deliver(conn, &event);
	rdma_unlock_handler(conn->id);
	daplt_conn_put(conn);
}

/*
 * For the callback that reports a connection established. If this returns false,
 * the owner will be told later.
 *
 * siw fails a connect if data follows the reply before it has read that. So an
 * accept is not complete until the initiator has sent something, as MPA demands
 * anyway. daplt's provider does so as soon as it is established.
 */
bool daplt_siw_is_ready(struct daplt_conn *conn)
{
	u64 before = conn->iwarp.request_bytes;

	if (daplt_is_siw(conn->device->ib) && conn->owner && conn->owner->ia->tos >= 0)
		daplt_stream_set_tos(conn->id, conn->owner->ia->tos);
	/* An initiator's socket is left alone, since siw's worker may be reading it unlocked. */
	if (!before || daplt_stream_receive(conn->id) != before ||
	    !kref_get_unless_zero(&conn->kref))
		return true;
	INIT_WORK(&conn->iwarp.work, siw_await_first_frame);
	queue_work(daplt_iwarp_wq, &conn->iwarp.work);
	return false;
}
