/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DAPLT_CM_IWARP_H
#define DAPLT_CM_IWARP_H

#include "cm/admit.h"
#include "cm/param.h"
#include "cm/stream.h"

struct daplt_conn;

/**
 * struct daplt_iwarp - the start of an iWARP connection; under the lock in iwarp.c
 * @work: runs the connect, or on siw waits for an accepted initiator's first frame
 * @admission: the connect's claim to a worker
 * @link: in the list of running connects
 * @interrupt: ends a connect that is still running some time after it was abandoned
 * @worker: the thread that is inside rdma_connect(), or NULL
 * @ref: the QP, until the attempt has ended
 * @unanswered: the driver has the QP, and has not said what became of the connect
 * @answered: it has said so
 * @reclaimed: the process waits for DAPLT_ACTION_DESTROY_QP
 * @request_bytes: what an accepted connection on siw had received by then; needs no lock
 * @announced: RCU's state when siw announced the request; likewise
 * @stream: on siw, its TCP connection; under its owner's lock
 * @claim: in the table of QPs that endpoints are using
 * @verbs_file: the uverbs file of that QP; only compared
 * @qp_num: and its number
 */
struct daplt_iwarp {
	struct work_struct work;
	struct daplt_admission admission;
	struct list_head link;
	struct delayed_work *interrupt;
	struct task_struct *worker;
	struct daplt_qp_ref ref;
	bool unanswered;
	bool answered;
	bool reclaimed;
	u64 request_bytes;
	unsigned long announced;
	struct daplt_stream stream;
	struct hlist_node claim;
	const void *verbs_file;
	u32 qp_num;
};

int daplt_iwarp_claim_qp(struct daplt_conn *conn, const struct daplt_qp_ref *ref);
int daplt_iwarp_take_qp(struct daplt_conn *conn, struct daplt_qp_ref *ref);
void daplt_iwarp_move_qp(struct daplt_conn *from, struct daplt_conn *to);
int daplt_iwarp_connect(struct daplt_conn *conn);
void daplt_iwarp_cancel(struct daplt_conn *conn);
bool daplt_iwarp_handle_event(struct daplt_conn *conn, const struct rdma_cm_event *event);
void daplt_iwarp_release(struct daplt_conn *conn);
void daplt_iwarp_await_connect(const struct daplt_initiator *initiator);
int daplt_qp_reclaim(struct daplt_ia *ia, void *arg);

#endif
