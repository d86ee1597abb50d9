/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DAPLT_SP_SP_H
#define DAPLT_SP_SP_H

#include "ep/ep.h"

/**
 * struct daplt_sp - a service point
 * @obj: the object
 * @evd: used until the SP is freed, and referenced for as long as its requests last
 * @address: where it listens
 * @ids: the listeners for connections and for datagram peers
 * @link: in the table that hand-off searches
 * @backlog: the most unanswered requests that it may have
 * @open: it takes requests. This and the rest are under the IA's backlog lock.
 * @freed: its handle has gone, so its requests count against max_objects in its place
 * @ep: the endpoint that it reserves and uses, until its one request takes that over
 * @pending: its unanswered requests
 */
struct daplt_sp {
	struct daplt_object obj;
	struct daplt_evd *evd;
	struct daplt_address address;
	struct rdma_cm_id *ids[2];
	struct hlist_node link;
	u32 backlog;
	bool open;
	bool freed;
	struct daplt_ep *ep;
	u32 pending;
};

int daplt_sp_create(struct daplt_ia *ia, void *arg);
int daplt_sp_hand_over(struct daplt_ia *from, u16 port, struct daplt_conn *conn,
		       const struct daplt_initiator *initiator);

#endif
