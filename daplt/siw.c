// SPDX-License-Identifier: GPL-2.0
/* Guards against those faults of siw that no use of the verbs can avoid. */
#include <linux/mm.h>
#include <linux/sched/signal.h>
#include <net/inet6_hashtables.h>
#include <net/tcp.h>

#include "memory.h"
#include "siw.h"

#define DIRTY_BATCH	64

/* sparse finds fault with the kernel's own inline body of this. */
#ifdef __CHECKER__
int daplt_dequeue_signal(void);
#else
#define daplt_dequeue_signal kernel_dequeue_signal
#endif

static bool has_sigpipe(void)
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

	signals->hidden = ib->ops.driver_id == RDMA_DRIVER_SIW && !(current->flags & PF_KTHREAD);
	if (!signals->hidden)
		return;
	signals->had_sigpipe = has_sigpipe();
	siginitsetinv(&mask, sigmask(SIGKILL));
	sigprocmask(SIG_SETMASK, &mask, &signals->blocked);
}

/* A SIGKILL leaves its mark on the process, as does another thread that exits or execs. */
static void restore_sigkill(void)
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
	if (!signals->had_sigpipe && has_sigpipe()) {
		siginitsetinv(&mask, sigmask(SIGPIPE));
		sigprocmask(SIG_SETMASK, &mask, NULL);
		daplt_dequeue_signal();
	}
	restore_sigkill();
	mask = signals->blocked;
	sigprocmask(SIG_SETMASK, &mask, NULL);
}

/* Under RCU. Without the lookup, siw goes unguarded. */
static struct sock *find_socket(const struct rdma_cm_id *id)
{
#ifdef HAVE_TCP_LOOKUP
	const union daplt_sockaddr *local = (const void *)&id->route.addr.src_addr;
	const union daplt_sockaddr *remote = (const void *)&id->route.addr.dst_addr;
	struct inet_hashinfo *table = init_net.ipv4.tcp_death_row.hashinfo;
	int interface = id->route.addr.dev_addr.bound_dev_if;

	if (local->any.sa_family == AF_INET)
		return inet_lookup_established(&init_net, table, remote->in.sin_addr.s_addr,
					       remote->in.sin_port, local->in.sin_addr.s_addr,
					       local->in.sin_port, interface);
#if IS_ENABLED(CONFIG_IPV6)
	return __inet6_lookup_established(&init_net, table, &remote->in6.sin6_addr,
					  remote->in6.sin6_port, &local->in6.sin6_addr,
					  ntohs(local->in6.sin6_port), interface, 0);
#endif
#endif
	return NULL;
}

/* The connection's socket, referenced and locked; or NULL. May sleep. */
static struct sock *lock_socket(const struct rdma_cm_id *id)
{
	struct sock *sk;

	rcu_read_lock();
	sk = find_socket(id);
	rcu_read_unlock();
	if (!sk)
		return NULL;
	if (!sk_fullsock(sk)) {
		sock_gen_put(sk);
		return NULL;
	}
	lock_sock(sk);
	return sk;
}

static void unlock_socket(struct sock *sk)
{
	release_sock(sk);
	sock_put(sk);
}

/*
 * siw's worker can still be using a request that it has announced, without a
 * reference, so a quick answer would free it. A change of state makes siw queue
 * a work that does nothing here, but holds the request and runs after that
 * worker. A socket that has closed has such a work already. May sleep.
 */
void daplt_siw_hold_request(const struct rdma_cm_id *id)
{
	struct sock *sk = lock_socket(id);

	if (!sk)
		return;
	if (sk->sk_state == TCP_ESTABLISHED) {
		local_bh_disable();
		sk->sk_state_change(sk);
		local_bh_enable();
	}
	unlock_socket(sk);
}

/*
 * siw overlooks data that arrives while it is passing the socket from its
 * connection manager to the QP, until more comes. This makes it look again.
 * Returns how many bytes the connection has ever received, or 0 if it is gone.
 * May sleep.
 */
u64 daplt_siw_receive(const struct rdma_cm_id *id)
{
	struct sock *sk = lock_socket(id);
	u64 received;

	if (!sk)
		return 0;
	received = tcp_sk(sk)->bytes_received;
	if (!skb_queue_empty(&sk->sk_receive_queue)) {
		local_bh_disable();
		sk->sk_data_ready(sk);
		local_bh_enable();
	}
	unlock_socket(sk);
	return received;
}

/*
 * If an MR is deregistered while a message is arriving in it, siw unpins its
 * pages from a softirq, and sleeps on the lock of each one that is not yet
 * marked dirty. So mark them now. The caller has just registered this range.
 */
void daplt_siw_mark_dirty(u64 address, u64 length)
{
	u64 left = daplt_page_count(address, length);
	unsigned long next = address & PAGE_MASK;
	struct page *pages[DIRTY_BATCH];
	int count;

	for (; left; left -= count, next += count * PAGE_SIZE) {
		count = pin_user_pages_fast(next, min_t(u64, left, DIRTY_BATCH), FOLL_WRITE, pages);
		if (count <= 0)
			return;
		unpin_user_pages_dirty_lock(pages, count, true);
		cond_resched();
	}
}
