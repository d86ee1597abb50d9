// SPDX-License-Identifier: GPL-2.0
/* The steps of an iWARP connection's start that wait on the network, and so run in workers. */
#include <linux/delay.h>

#include "conn.h"
#include "siw.h"

/* One user's share of the workers, each of which a silent host can keep for minutes. */
#define MAX_DIALS	64

/* The connections that are inside rdma_connect(). */
static DEFINE_SPINLOCK(dialing_lock);
static LIST_HEAD(dialing);
static DECLARE_WAIT_QUEUE_HEAD(dialed);

static bool has_racy_start(const struct daplt_conn *conn)
{
	return conn->device->quirks & DAPLT_QUIRK_RACY_START;
}

static void dial_next(struct daplt_account *account)
{
	struct daplt_conn *next;

	spin_lock(&account->dial_lock);
	next = list_first_entry_or_null(&account->undialed, struct daplt_conn, turn);
	if (next) {
		list_del(&next->turn);
		next->undialed = false;
		queue_work(daplt_dial_wq, &next->start);
	} else {
		account->dials--;
	}
	spin_unlock(&account->dial_lock);
}

/* siw connects its socket inside rdma_connect(). */
static int connect(struct daplt_conn *conn)
{
	int ret;

	spin_lock(&dialing_lock);
	list_add(&conn->turn, &dialing);
	spin_unlock(&dialing_lock);

	ret = rdma_connect(conn->id, &conn->param);

	spin_lock(&dialing_lock);
	list_del(&conn->turn);
	spin_unlock(&dialing_lock);
	wake_up_all(&dialed);
	return ret;
}

static bool same_address(const void *sockaddr, const struct daplt_address *other)
{
	struct daplt_address address;

	daplt_address_from_sockaddr(&address, sockaddr);
	return address.port == other->port &&
	       !memcmp(address.bytes, other->bytes, sizeof(address.bytes));
}

static bool is_dialing(const struct daplt_caller *caller)
{
	struct daplt_conn *conn;
	bool found = false;

	spin_lock(&dialing_lock);
	list_for_each_entry(conn, &dialing, turn)
		found |= same_address(&conn->id->route.addr.src_addr, &caller->remote) &&
			 same_address(&conn->id->route.addr.dst_addr, &caller->local);
	spin_unlock(&dialing_lock);
	return found;
}

/*
 * If a refusal reaches siw while its connect is still returning, that uses freed
 * memory, or the refusal's data is lost. Only a listener on the same host is
 * likely to be so quick, so it waits. The connect has nothing left to wait for.
 */
void daplt_iwarp_await_dial(const struct daplt_caller *caller)
{
	wait_event(dialed, !is_dialing(caller));
}

static void dial(struct work_struct *work)
{
	struct daplt_conn *conn = container_of(work, struct daplt_conn, start);
	struct daplt_cm_event event = { .input = DAPLT_IN_NONE };
	int ret = 0;

	if (!READ_ONCE(conn->abandoned) && daplt_conn_expect_answer(conn))
		ret = connect(conn);
	if (ret == -ECONNREFUSED || ret == -ECONNRESET || ret == -EPIPE)
		event.input = DAPLT_IN_REJ;
	else if (ret == -EADDRINUSE || ret == -EADDRNOTAVAIL)
		event.input = DAPLT_IN_PORT_TAKEN;
	else if (ret)
		event.input = DAPLT_IN_CM_ERROR;
	daplt_conn_tell(conn, &event);
	dial_next(conn->owner->ia->account);
	daplt_conn_put(conn);
}

void daplt_iwarp_connect(struct daplt_conn *conn)
{
	struct daplt_account *account = conn->owner->ia->account;

	kref_get(&conn->kref);
	INIT_WORK(&conn->start, dial);
	spin_lock(&account->dial_lock);
	if (account->dials < MAX_DIALS) {
		account->dials++;
		queue_work(daplt_dial_wq, &conn->start);
	} else {
		list_add_tail(&conn->turn, &account->undialed);
		conn->undialed = true;
	}
	spin_unlock(&account->dial_lock);
}

/* For the owner. A connect that is waiting its turn must not keep its device so long. */
void daplt_iwarp_cancel(struct daplt_conn *conn)
{
	struct daplt_account *account = conn->owner->ia->account;
	bool undialed;

	spin_lock(&account->dial_lock);
	undialed = conn->undialed;
	if (undialed)
		list_del(&conn->turn);
	conn->undialed = false;
	spin_unlock(&account->dial_lock);
	if (undialed)
		daplt_conn_put(conn);
}

/* Under the handler lock. */
int daplt_iwarp_accept(struct daplt_conn *conn)
{
	struct daplt_signals signals;
	int ret;

	if (has_racy_start(conn))
		conn->request_bytes = daplt_siw_receive(conn->id);
	daplt_siw_hide_signals(&signals, conn->device->ib);
	ret = rdma_accept(conn->id, &conn->param);
	daplt_siw_restore_signals(&signals);
	/* A close that follows the first message would not wait for the callback. */
	if (has_racy_start(conn))
		daplt_siw_receive(conn->id);
	return ret;
}

static void await_greeting(struct work_struct *work)
{
	struct daplt_conn *conn = container_of(work, struct daplt_conn, start);
	struct daplt_cm_event event = { .input = DAPLT_IN_ESTABLISHED };
	unsigned long pause = 20;

	while (daplt_siw_receive(conn->id) == conn->request_bytes &&
	       !READ_ONCE(conn->abandoned) && time_before(jiffies, conn->greeting_deadline)) {
		usleep_range(pause, 2 * pause);
		pause = min(2 * pause, 5UL * USEC_PER_MSEC);
	}
	rdma_lock_handler(conn->id);
	daplt_conn_tell(conn, &event);
	rdma_unlock_handler(conn->id);
	daplt_conn_put(conn);
}

/*
 * For the callback that reports a connection established. If this returns false,
 * the owner will be told later.
 *
 * siw fails a connect if data follows the reply before it has read that. So an
 * accept is not complete until the initiator has sent something, as MPA demands
 * anyway. daplt's initiator does so at once: see daplt_qp_greet().
 */
bool daplt_iwarp_is_ready(struct daplt_conn *conn)
{
	/* An initiator's socket is left alone, since siw's worker may be reading it unlocked. */
	if (!conn->request_bytes || daplt_siw_receive(conn->id) != conn->request_bytes ||
	    !kref_get_unless_zero(&conn->kref))
		return true;
	conn->greeting_deadline = jiffies + msecs_to_jiffies(DAPLT_GREETING_MS);
	INIT_WORK(&conn->start, await_greeting);
	queue_work(daplt_dial_wq, &conn->start);
	return false;
}
