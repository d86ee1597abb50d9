/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DAPLT_SP_BACKLOG_H
#define DAPLT_SP_BACKLOG_H

#include "sp/sp.h"

/**
 * struct daplt_request - a slot of an SP's backlog
 * @obj: the object
 * @sp: referenced, for its count and its EVD
 * @initiator: its addresses, read depths and private data
 * @arrival: announces it, and has its cookie
 * @lock: guards the rest; taken under the handler lock of @conn
 * @pending: it has its slot, and has not been answered
 * @conn: or NULL, once the initiator cannot be there any more
 * @ep: its own endpoint, which it uses; or NULL
 * @age: ends @conn
 */
struct daplt_request {
	struct daplt_object obj;
	struct daplt_sp *sp;
	struct daplt_initiator initiator;
	struct daplt_event_node arrival;

	struct mutex lock;	/* see above */
	bool pending;
	struct daplt_conn *conn;
	struct daplt_ep *ep;
	struct daplt_timer age;
};

int daplt_backlog_add(struct daplt_sp *sp, struct daplt_conn *conn,
		      const struct daplt_initiator *initiator, bool arriving);
struct daplt_request *daplt_backlog_find(struct daplt_ia *ia, u64 cookie);
void daplt_backlog_remove(struct daplt_request *request, bool refuse);
void daplt_backlog_release_ep(struct daplt_ep *ep);

#endif
