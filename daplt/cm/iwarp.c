// SPDX-License-Identifier: GPL-2.0
/*
 * iWARP connects. siw makes its TCP connection inside rdma_connect(), so that runs
 * in a worker, and can outlast the call that asked for it and even the process.
 *
 * The driver finds the QP by its number, and destroying the QP then waits for the
 * peer's answer. So an attempt keeps the QP and its uverbs file, and is listed in
 * its IA for DAPLT_QP_RECLAIM. Process context throughout.
 */
#include <linux/delay.h>
#include <linux/hashtable.h>
#include <linux/sched/signal.h>

#include "cm/handshake.h"
#include "cm/siw.h"
#include "core/action.h"
#include "core/address.h"

/* Between tries at a host that TCP cannot reach. */
#define RETRY_MS	200

/* Guards each struct daplt_iwarp and the entries of the IAs' QPs. */
static DEFINE_SPINLOCK(iwarp_lock);
/* The connections that are inside rdma_connect(). */
static LIST_HEAD(iwarp_running);
static DECLARE_WAIT_QUEUE_HEAD(iwarp_returned);
/* The connections that endpoints have, by QP number. */
static DEFINE_HASHTABLE(iwarp_claims, 10);

struct iwarp_interrupt {
	struct delayed_work work;
	struct daplt_iwarp *iwarp;
};

/*
 * Keeps a QP to one connection, until that is abandoned. siw would connect it again,
 * and then report the first connection's errors to the second, which iw_cm takes for a BUG().
 */
int daplt_iwarp_claim_qp(struct daplt_conn *conn, const struct daplt_qp_ref *ref)
{
	struct daplt_iwarp *iwarp = &conn->iwarp, *other;
	int ret = 0;

	spin_lock(&iwarp_lock);
	iwarp->verbs_file = ref->file->private_data;
	iwarp->qp_num = ref->qp->qp_num;
	hash_for_each_possible(iwarp_claims, other, claim, iwarp->qp_num)
		if (other->qp_num == iwarp->qp_num && other->verbs_file == iwarp->verbs_file)
			ret = -EBUSY;
	if (!ret)
		hash_add(iwarp_claims, &iwarp->claim, iwarp->qp_num);
	spin_unlock(&iwarp_lock);
	return ret;
}

/* Moves the QP from @ref to @conn, which has its parameters and has not been started. */
int daplt_iwarp_take_qp(struct daplt_conn *conn, struct daplt_qp_ref *ref)
{
	int ret = daplt_iwarp_claim_qp(conn, ref) ?:
		  xa_insert(&conn->owner->ia->qps, conn->param.qp_num, conn, DAPLT_GFP);

	if (!ret)
		swap(conn->iwarp.ref, *ref);
	return ret;
}

void daplt_iwarp_move_qp(struct daplt_conn *from, struct daplt_conn *to)
{
	spin_lock(&iwarp_lock);
	swap(from->iwarp.ref, to->iwarp.ref);
	to->iwarp.reclaimed = from->iwarp.reclaimed;
	to->iwarp.verbs_file = from->iwarp.verbs_file;
	to->iwarp.qp_num = from->iwarp.qp_num;
	hash_add(iwarp_claims, &to->iwarp.claim, to->iwarp.qp_num);
	xa_store(&to->owner->ia->qps, to->param.qp_num, to, GFP_NOWAIT);
	spin_unlock(&iwarp_lock);
}

/* Lets go of the QP, if the attempt is over and the driver has done with it. */
static void iwarp_settle(struct daplt_conn *conn)
{
	struct daplt_iwarp *iwarp = &conn->iwarp;
	struct daplt_ia *ia;

	lockdep_assert_held(&iwarp_lock);
	if (!iwarp->ref.qp || iwarp->worker || iwarp->unanswered ||
	    !(iwarp->answered || READ_ONCE(conn->abandoned)))
		return;
	ia = conn->owner->ia;
	daplt_qp_put(&iwarp->ref);
	xa_store(&ia->qps, conn->param.qp_num, iwarp->reclaimed ? xa_mk_value(0) : NULL,
		 GFP_NOWAIT);
	if (iwarp->reclaimed)
		daplt_action_destroy_qp(ia, conn->param.qp_num);
}

static void iwarp_end_attempt(struct daplt_conn *conn)
{
	spin_lock(&iwarp_lock);
	conn->iwarp.unanswered = false;
	conn->iwarp.answered = true;
	iwarp_settle(conn);
	spin_unlock(&iwarp_lock);
}

/* For a connection whose cm_id has been destroyed. */
void daplt_iwarp_release(struct daplt_conn *conn)
{
	if (conn->iwarp.ref.qp)
		iwarp_end_attempt(conn);
}

/* Under the handler lock. If this returns false, the owner will be told later. */
bool daplt_iwarp_handle_event(struct daplt_conn *conn, const struct rdma_cm_event *event)
{
	if (event->event == RDMA_CM_EVENT_ROUTE_RESOLVED)
		return true;
	/* A removal does not end the driver's attempt, which the reaper waits for. */
	if (event->event != RDMA_CM_EVENT_DEVICE_REMOVAL)
		iwarp_end_attempt(conn);
	return event->event != RDMA_CM_EVENT_ESTABLISHED || daplt_siw_is_ready(conn);
}

static void iwarp_interrupt(struct work_struct *work)
{
	struct iwarp_interrupt *interrupt =
		container_of(to_delayed_work(work), struct iwarp_interrupt, work);

	spin_lock(&iwarp_lock);
	if (interrupt->iwarp->worker)
		send_sig(SIGINT, interrupt->iwarp->worker, 1);
	spin_unlock(&iwarp_lock);
}

static int iwarp_call_driver(struct daplt_conn *conn)
{
	struct iwarp_interrupt interrupt = { .iwarp = &conn->iwarp };
	struct daplt_iwarp *iwarp = &conn->iwarp;
	int ret;

	spin_lock(&iwarp_lock);
	if (!iwarp->ref.qp || READ_ONCE(conn->abandoned) || !daplt_conn_expect_answer(conn)) {
		spin_unlock(&iwarp_lock);
		return 0;
	}
	INIT_DELAYED_WORK_ONSTACK(&interrupt.work, iwarp_interrupt);
	iwarp->interrupt = &interrupt.work;
	iwarp->worker = current;
	iwarp->unanswered = true;
	list_add(&iwarp->link, &iwarp_running);
	spin_unlock(&iwarp_lock);

	allow_kernel_signal(SIGINT);
	ret = rdma_connect(conn->id, &conn->param);

	spin_lock(&iwarp_lock);
	list_del(&iwarp->link);
	iwarp->worker = NULL;
	iwarp->unanswered &= !ret;
	iwarp_settle(conn);
	spin_unlock(&iwarp_lock);
	wake_up_all(&iwarp_returned);

	disallow_signal(SIGINT);
	cancel_delayed_work_sync(&interrupt.work);
	destroy_delayed_work_on_stack(&interrupt.work);
	return ret;
}

static enum daplt_conn_event_type iwarp_failure(int error)
{
	switch (error) {
	case -ECONNREFUSED:
	case -ECONNRESET:
	case -EPIPE:
		return DAPLT_CONN_REJ;
	case -EADDRINUSE:
	case -EADDRNOTAVAIL:
		return DAPLT_CONN_PORT_TAKEN;
	case -ENOMEM:
	case -ENOBUFS:
	case -EINVAL:
		return DAPLT_CONN_LOCAL_ERROR;
	default:
		return DAPLT_CONN_UNREACHABLE;
	}
}

static void iwarp_run_connect(struct work_struct *work)
{
	struct daplt_conn *conn = container_of(work, struct daplt_conn, iwarp.work);
	int ret;

	/* The neighbour was known, and has stopped answering since. */
	while ((ret = iwarp_call_driver(conn)) == -EHOSTUNREACH && daplt_conn_may_retry(conn))
		msleep(RETRY_MS);
	if (!ret)
		WRITE_ONCE(conn->unreachable, false);
	if (daplt_driver_error(conn->device->ib, "rdma_connect", ret))
		daplt_conn_deliver(conn, &(struct daplt_conn_event){ .type = iwarp_failure(ret) });
	daplt_admit_finish(&conn->iwarp.admission);
	daplt_conn_put(conn);
}

int daplt_iwarp_connect(struct daplt_conn *conn)
{
	struct daplt_iwarp *iwarp = &conn->iwarp;
	struct daplt_address address;
	int ret;

	daplt_address_from_sockaddr(&address, &conn->id->route.addr.dst_addr);
	INIT_WORK(&iwarp->work, iwarp_run_connect);
	kref_get(&conn->kref);
	ret = daplt_admit(&iwarp->admission, conn->owner->ia, &address, &iwarp->work);
	if (ret)
		daplt_conn_put(conn);
	return ret;
}

/* For the owner, which has abandoned @conn and still has its reference. */
void daplt_iwarp_cancel(struct daplt_conn *conn)
{
	struct daplt_iwarp *iwarp = &conn->iwarp;

	spin_lock(&iwarp_lock);
	hash_del(&iwarp->claim);
	if (iwarp->worker && daplt_is_siw(conn->device->ib))
		schedule_delayed_work(iwarp->interrupt, msecs_to_jiffies(DAPLT_SIW_INTERRUPT_MS));
	iwarp_settle(conn);
	spin_unlock(&iwarp_lock);
	if (daplt_admit_cancel(&iwarp->admission))
		daplt_conn_put(conn);
}

static bool iwarp_same_address(const void *sockaddr, const struct daplt_address *other)
{
	struct daplt_address address;

	daplt_address_from_sockaddr(&address, sockaddr);
	return address.port == other->port &&
	       !memcmp(address.bytes, other->bytes, sizeof(address.bytes));
}

static bool iwarp_is_running(const struct daplt_initiator *initiator)
{
	struct daplt_conn *conn;
	bool found = false;

	spin_lock(&iwarp_lock);
	list_for_each_entry(conn, &iwarp_running, iwarp.link) {
		const struct rdma_addr *addr = &conn->id->route.addr;

		found |= iwarp_same_address(&addr->src_addr, &initiator->detail.remote) &&
			 iwarp_same_address(&addr->dst_addr, &initiator->local);
	}
	spin_unlock(&iwarp_lock);
	return found;
}

/* Waits for the connect that sent a request, if that is this module's. It needs nothing more. */
void daplt_iwarp_await_connect(const struct daplt_initiator *initiator)
{
	wait_event(iwarp_returned, !iwarp_is_running(initiator));
}

/* Returns -EAGAIN while a worker has the QP. */
static int iwarp_try_reclaim(struct daplt_ia *ia, u32 qp_num)
{
	struct daplt_conn *conn;
	int ret = -EBUSY;

	spin_lock(&iwarp_lock);
	conn = xa_load(&ia->qps, qp_num);
	if (!conn)
		ret = 0;
	else if (!xa_is_value(conn) && conn->iwarp.worker)
		ret = -EAGAIN;
	else if (!xa_is_value(conn))
		conn->iwarp.reclaimed = true;
	spin_unlock(&iwarp_lock);
	return ret;
}

int daplt_qp_reclaim(struct daplt_ia *ia, void *arg)
{
	struct daplt_qp_reclaim *cmd = arg;
	int ret;

	if (cmd->reserved)
		return -EINVAL;
	/* Softirqs are RCU readers. */
	if (ia->attr.flags & DAPLT_IA_SOFTIRQ)
		synchronize_rcu_expedited();
	return wait_event_killable(iwarp_returned,
				   (ret = iwarp_try_reclaim(ia, cmd->qp_num)) != -EAGAIN) ?: ret;
}
