/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DAPLT_CM_STREAM_H
#define DAPLT_CM_STREAM_H

#include <rdma/rdma_cm.h>

/**
 * struct daplt_stream - a TCP connection, as it was at the last look
 * @moved: its count of bytes received, and of bytes acknowledged
 * @unacked: it had others to deliver
 * @end: the sequence number that follows the consumer's last byte, once that is known
 */
struct daplt_stream {
	u64 moved;
	bool unacked;
	u32 end;
};

enum daplt_stream_state {
	DAPLT_STREAM_IDLE,
	DAPLT_STREAM_MOVING,
	DAPLT_STREAM_STUCK,	/* it has had bytes to deliver, and nothing has moved */
};

void daplt_stream_set_tos(const struct rdma_cm_id *id, u8 tos);
u64 daplt_stream_receive(const struct rdma_cm_id *id);
enum daplt_stream_state daplt_stream_check(struct daplt_stream *stream,
					   const struct rdma_cm_id *id);
void daplt_stream_mark_end(struct daplt_stream *stream, const struct rdma_cm_id *id);
void daplt_stream_shut_down(const struct daplt_stream *stream, const struct rdma_cm_id *id,
			    bool await_peer);

#endif
