/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DAPLT_EP_EP_H
#define DAPLT_EP_EP_H

#include "cm/conn.h"
#include "core/timer.h"
#include "ep/state.h"
#include "evd/event.h"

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
 * @traffic: completions wait in the process for DAPLT_ESTABLISHED
 * @timer: bounds the state, or paces the checks for progress
 * @period_us: between those checks
 * @done: the record's count of finished requests at the last check
 * @outstanding: there were others then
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
	bool traffic;
	struct daplt_timer timer;
	u64 period_us;
	u32 done;
	bool outstanding;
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

#endif
