/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DAPLT_EP_EP_H
#define DAPLT_EP_EP_H

#include "cm/handshake.h"
#include "core/timer.h"
#include "ep/state.h"
#include "evd/event.h"

/* How long a graceful disconnect waits for its peer. A lost DREQ is sent again within this. */
#define DAPLT_CLOSE_US			(5 * USEC_PER_SEC)
/* How often in each peer_timeout a connection's progress is looked at. */
#define DAPLT_CHECKS_PER_TIMEOUT	4

/**
 * struct daplt_ep - an endpoint
 * @obj: the object
 * @datagram: it has peers, and never a connection
 * @usage: its record, or NULL
 * @lock: guards the rest; taken under a cm_id's handler lock
 * @state: changed only by daplt_ep_input()
 * @evd: used
 * @conn: from a connect or accept until the endpoint has ended
 * @qp_num: that connection's QP
 * @ports_tried: by this connect
 * @end_cause: an &enum daplt_end
 * @ended_by_peer: its end was counted as the peer's disconnect
 * @traffic: completions wait in the process for DAPLT_ESTABLISHED
 * @timer: bounds the state, or paces the checks for progress
 * @keepalive: paces DAPLT_EVENT_KEEPALIVE
 * @period_us: between the checks for progress
 * @done: the record's count of finished requests at the last check
 * @outstanding: there were others then
 * @since: when a wait for the peer or for earlier accepts began, in jiffies
 * @moved: on siw, when the stream was last seen not to be stuck
 * @heard: and, in a graceful disconnect, when it was last seen not to be idle
 * @accept_link: in its EVD's list of accepts, under that one's lock
 * @accept_number: its place there; or, when it waits for them, the last that counts
 * @awaits_accepts: it does
 * @probe: asks whether the peer's host is there, or NULL
 * @host_alive: it has answered
 * @local: this end of the current or last connection
 * @detail: the other end, and its answer
 * @outcome: the event that ends a connect or accept
 * @end: the one that ends a connection
 * @action: whatever the process is asked to do between those
 */
struct daplt_ep {
	struct daplt_object obj;
	bool datagram;
	const struct daplt_usage *usage;

	struct mutex lock;	/* see above */
	enum daplt_state state;
	struct daplt_evd *evd;
	struct daplt_conn *conn;
	u32 qp_num;
	u8 ports_tried;
	u8 end_cause;
	bool ended_by_peer;
	bool traffic;
	struct daplt_timer timer;
	struct daplt_timer keepalive;
	u64 period_us;
	u32 done;
	bool outstanding;
	unsigned long since;
	unsigned long moved;
	unsigned long heard;
	struct list_head accept_link;
	u64 accept_number;
	bool awaits_accepts;
	struct daplt_conn *probe;
	bool host_alive;
	struct daplt_address local;
	struct daplt_detail detail;
	struct daplt_event_node outcome;
	struct daplt_event_node end;
	struct daplt_event_node action;
};

struct daplt_ep *daplt_ep_alloc(struct daplt_ia *ia, const struct daplt_ep_create *cmd);
int daplt_ep_modify(struct daplt_ia *ia, void *arg);
int daplt_ep_query(struct daplt_ia *ia, void *arg);
int daplt_ep_reset(struct daplt_ia *ia, void *arg);

/* For a wait that no event ends. The pauses grow with the time since it began. */
static inline void daplt_ep_poll_soon(struct daplt_ep *ep)
{
	unsigned long pause = clamp((jiffies - ep->since) / 4, 1UL, HZ / 4UL);

	daplt_timer_start(&ep->obj, &ep->timer, jiffies_to_usecs(pause));
}

#endif
