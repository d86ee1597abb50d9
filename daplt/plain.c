// SPDX-License-Identifier: GPL-2.0
/*
 * The short way to post a plain transfer: a receive, send, write or read of one
 * segment that is not empty, on a connected endpoint with a free slot. It
 * refuses nothing. On any doubt it changes nothing, and dto.c takes the post.
 * So whatever passes here must pass there: compare its table of rules.
 */
#include "commands.h"
#include "post.h"

static __always_inline bool has_plain_flags(const struct daplt_queue *queue, enum daplt_op op,
					    u16 flags)
{
	u16 plain = DAPLT_POST_QUIET | (op == DAPLT_OP_RECV ? 0 : DAPLT_POST_SUPPRESS) |
		    (op == DAPLT_OP_SEND ? DAPLT_POST_SOLICITED : 0);

	return likely(!flags) || !(flags & (~plain | queue->refused_flags));
}

static __always_inline bool has_plain_length(const struct daplt_qp *qp, enum daplt_op op,
					     const struct daplt_post *cmd)
{
	/* An empty segment makes this too large. */
	u32 last = cmd->first.length - 1;

	switch (op) {
	case DAPLT_OP_RECV:
		return last < INT_MAX;
	case DAPLT_OP_SEND:
		return last < qp->attr.max_message;
	case DAPLT_OP_WRITE:
		return last < qp->attr.max_rdma && last < cmd->remote_length;
	default:
		return last < qp->attr.max_rdma && cmd->first.length == cmd->remote_length;
	}
}

static __always_inline u32 needed_rights(const struct daplt_qp *qp, enum daplt_op op)
{
	if (op == DAPLT_OP_READ)
		return qp->sink_rights;
	return op == DAPLT_OP_RECV ? DAPLT_LOCAL_WRITE : DAPLT_LOCAL_RIGHTS;
}

static __always_inline void send(struct daplt_qp *qp, struct daplt_slot *slot, enum daplt_op op,
				 const struct daplt_post *cmd, union daplt_sge *sge)
{
	struct ib_rdma_wr request __uninitialized;

	request.wr.next = NULL;
	request.wr.sg_list = &sge->ib;
	request.wr.num_sge = 1;
	request.wr.send_flags = 0;
	request.wr.ex.invalidate_rkey = 0;
	if (op == DAPLT_OP_SEND) {
		request.wr.opcode = IB_WR_SEND;
		if (cmd->flags & DAPLT_POST_SOLICITED)
			request.wr.send_flags = IB_SEND_SOLICITED;
	} else {
		request.wr.opcode = op == DAPLT_OP_WRITE ? IB_WR_RDMA_WRITE : IB_WR_RDMA_READ;
		request.remote_addr = cmd->remote_address;
		request.rkey = cmd->remote_key;
	}
	daplt_queue_send(&qp->sq, slot, &request.wr);
}

/*
 * @op is a constant. RCU keeps the endpoint's memory until its post lock is
 * taken, and again while that is dropped. In between, a QP shows that its free
 * has yet to get that lock. So this needs no reference.
 */
static __always_inline bool post_plain(struct daplt_ia *ia, struct daplt_post *cmd,
				       enum daplt_op op)
{
	union daplt_sge *sge = container_of(&cmd->first, union daplt_sge, user);
	struct daplt_queue *queue;
	struct daplt_slot *slot;
	struct daplt_ep *ep;
	struct daplt_qp *qp;
	bool posted = false;

	rcu_read_lock();
	ep = container_of(daplt_table_peek(&ia->table, cmd->handle), struct daplt_ep, obj);
	if (unlikely(ep->obj.type != DAPLT_TYPE_EP || !mutex_trylock(&ep->post_lock)))
		goto out_rcu;
	qp = ep->qp;
	if (unlikely(!qp))
		goto out_lock;
	queue = op == DAPLT_OP_RECV ? &qp->rq : &qp->sq;
	slot = queue->next;
	if (unlikely(!(queue->plain_ops & BIT(op)) ||
		     daplt_slot_state(slot) != DAPLT_SLOT_READY ||
		     !has_plain_flags(queue, op, cmd->flags) || !has_plain_length(qp, op, cmd) ||
		     (op == DAPLT_OP_RECV && daplt_has_watermark(ep)) ||
		     daplt_translate_one(ia, qp->pz, sge, needed_rights(qp, op))))
		goto out_lock;
	rcu_read_unlock();

	slot->flags = cmd->flags | (op == DAPLT_OP_RECV ? queue->forced_flags : 0);
	slot->notice.event.op = op;
	slot->notice.event.cookie = cmd->cookie;
	slot->notice.event.length = op == DAPLT_OP_RECV ? 0 : sge->ib.length;
	daplt_queue_publish(qp, queue, slot, DAPLT_SLOT_PLAIN);
	if (op == DAPLT_OP_RECV)
		daplt_queue_receive(queue, slot, sge, 1);
	else
		send(qp, slot, op, cmd, sge);
	daplt_queue_collect(&qp->sq);
	posted = true;

	rcu_read_lock();
out_lock:
	mutex_unlock(&ep->post_lock);
out_rcu:
	rcu_read_unlock();
	return posted;
}

long daplt_post(struct daplt_ia *ia, void __user *user)
{
	struct daplt_post cmd __uninitialized;
	bool posted = false;

	if (unlikely(!daplt_read_usual(ia, &cmd, sizeof(cmd), user) || cmd.count != 1 ||
		     cmd.reserved))
		return daplt_post_any(ia, user);

	if (cmd.op == DAPLT_OP_WRITE)
		posted = post_plain(ia, &cmd, DAPLT_OP_WRITE);
	else if (cmd.op == DAPLT_OP_READ)
		posted = post_plain(ia, &cmd, DAPLT_OP_READ);
	else if (cmd.op == DAPLT_OP_SEND)
		posted = post_plain(ia, &cmd, DAPLT_OP_SEND);
	else if (cmd.op == DAPLT_OP_RECV)
		posted = post_plain(ia, &cmd, DAPLT_OP_RECV);
	return likely(posted) ? 0 : daplt_post_any(ia, user);
}
