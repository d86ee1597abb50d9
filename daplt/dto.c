// SPDX-License-Identifier: GPL-2.0
/*
 * Posting transfers of every kind; plain.c has a shorter way for the usual ones.
 * A post allocates nothing. Whatever a driver would refuse is refused here first,
 * because a refused work request can wedge siw's send queue.
 */
#include <linux/nospec.h>
#include <linux/uaccess.h>
#include <rdma/rdma_cm_ib.h>

#include "commands.h"
#include "post.h"

#define ATOMIC_SIZE	sizeof(u64)
#define SEND_FLAGS	(DAPLT_REQUEST_FLAGS | DAPLT_POST_SOLICITED)

/**
 * struct op_rule - what an &enum daplt_op takes
 * @flags: the post flags that it allows
 * @rights: its segments need one of these; for a read, the QP says
 * @cap: the device needs this
 * @opcode: an &enum ib_wr_opcode
 */
struct op_rule {
	u16 flags;
	u8 rights;
	u8 cap;
	u8 opcode;
};

static const struct op_rule rules[] = {
	[DAPLT_OP_RECV] = { DAPLT_POST_QUIET, DAPLT_LOCAL_WRITE },
	[DAPLT_OP_SRQ_RECV] = { 0, DAPLT_LOCAL_WRITE },
	[DAPLT_OP_SEND] = { SEND_FLAGS, DAPLT_LOCAL_RIGHTS, 0, IB_WR_SEND },
	[DAPLT_OP_SEND_INVALIDATE] = {
		SEND_FLAGS, DAPLT_LOCAL_RIGHTS, DAPLT_CAP_INVALIDATE, IB_WR_SEND_WITH_INV },
	[DAPLT_OP_SEND_DATAGRAM] = {
		SEND_FLAGS, DAPLT_LOCAL_RIGHTS, DAPLT_CAP_DATAGRAM, IB_WR_SEND },
	[DAPLT_OP_WRITE] = { DAPLT_REQUEST_FLAGS, DAPLT_LOCAL_RIGHTS, 0, IB_WR_RDMA_WRITE },
	[DAPLT_OP_WRITE_IMMEDIATE] = {
		SEND_FLAGS, DAPLT_LOCAL_RIGHTS, DAPLT_CAP_IMMEDIATE, IB_WR_RDMA_WRITE_WITH_IMM },
	[DAPLT_OP_READ] = { DAPLT_REQUEST_FLAGS | DAPLT_POST_WINDOW, 0, 0, IB_WR_RDMA_READ },
	[DAPLT_OP_FETCH_ADD] = {
		DAPLT_REQUEST_FLAGS, DAPLT_LOCAL_WRITE, DAPLT_CAP_ATOMIC,
		IB_WR_ATOMIC_FETCH_AND_ADD },
	[DAPLT_OP_COMPARE_SWAP] = {
		DAPLT_REQUEST_FLAGS, DAPLT_LOCAL_WRITE, DAPLT_CAP_ATOMIC,
		IB_WR_ATOMIC_CMP_AND_SWP },
};

union work_request {
	struct ib_send_wr wr;
	struct ib_rdma_wr rdma;
	struct ib_atomic_wr atomic;
	struct ib_ud_wr ud;
};

/*
 * Turns segments into scatter entries, leaving out the empty ones. Returns how
 * many are left, and their total in @length. The LMR may be freed at any time
 * after this; its key can then come to mean only memory of the same PD.
 */
int daplt_translate(struct daplt_pz *pz, union daplt_sge *sges, u32 count, u32 rights, u32 *length)
{
	union daplt_sge *from, *to = sges;
	u64 total = 0;
	int ret = 0;

	rcu_read_lock();
	for (from = sges; from < sges + count && !ret; from++) {
		if (!from->user.length)
			continue;
		total += from->user.length;
		*to = *from;
		ret = daplt_translate_one(pz->obj.ia, pz, to++, rights);
	}
	rcu_read_unlock();

	if (ret)
		return ret;
	if (total > INT_MAX)
		return -EMSGSIZE;
	*length = total;
	return to - sges;
}

/* If @must_take, a receive that fails its checks is posted all the same, to complete in error. */
static int post_receive(struct daplt_ep *ep, struct daplt_qp *qp, u64 cookie, u16 flags,
			union daplt_sge *sges, u32 count, bool must_take)
{
	struct daplt_queue *queue = &qp->rq;
	struct daplt_slot *slot;
	u32 length;
	int used;

	if (unlikely(qp->srq))
		return -EOPNOTSUPP;
	if (unlikely(count > qp->attr.recv_segments))
		return -EINVAL;
	slot = daplt_queue_claim(queue, flags);
	if (IS_ERR(slot))
		return PTR_ERR(slot);

	/* DAPLT_EP_MODIFY may have to post these again. A datagram QP starts when it is made. */
	if (unlikely(!READ_ONCE(qp->started) || daplt_is_datagram(&qp->attr))) {
		memcpy(slot->segments, sges, count * sizeof(*sges));
		slot->count = count;
	}
	used = daplt_translate(qp->pz, sges, count, DAPLT_LOCAL_WRITE, &length);
	if (unlikely(used < 0) && !must_take)
		return used;

	daplt_slot_prepare(slot, DAPLT_OP_RECV,
			   daplt_is_datagram(&qp->attr) ? DAPLT_EVENT_DATAGRAM : 0, cookie, 0);
	if (must_take && used < 0)
		slot->notice.event.status = DAPLT_STATUS_LOCAL_PROTECTION;
	if (likely(daplt_queue_commit(queue, slot, used >= 0)))
		daplt_queue_receive(queue, slot, sges, used);
	if (daplt_has_watermark(ep) && !qp->closed) {
		daplt_evd_reap(queue->evd);
		daplt_qp_check_watermarks(qp, daplt_queue_outstanding(queue));
	}
	return 0;
}

/* Whether a QP made for @to can take over the receives of @from. Under the post lock. */
int daplt_receives_fit(struct daplt_qp *from, const struct daplt_ep_config *to)
{
	struct daplt_queue *queue = &from->rq;
	struct daplt_slot *slot;
	u32 left;

	mutex_lock(&queue->evd->reap_lock);
	slot = queue->oldest;
	left = daplt_queue_outstanding(queue);
	mutex_unlock(&queue->evd->reap_lock);

	if (left && (!to->pz || left > to->attr.recv_depth))
		return -EINVAL;
	for (; left; left--, slot = slot->next)
		if (slot->count > to->attr.recv_segments)
			return -EINVAL;
	return 0;
}

/*
 * Posts the receives of @from again, under the post lock. They are checked
 * anew: in another PD, an old key could be the one that covers all memory.
 */
void daplt_receives_move(struct daplt_qp *from, struct daplt_qp *to)
{
	struct daplt_queue *queue = &from->rq;
	struct daplt_slot *slot;
	u32 left;

	mutex_lock(&queue->evd->reap_lock);
	queue->silent = true;
	slot = queue->oldest;
	left = daplt_queue_outstanding(queue);
	mutex_unlock(&queue->evd->reap_lock);

	for (; left; left--, slot = slot->next) {
		u16 flags = slot->flags & DAPLT_POST_QUIET & ~to->rq.refused_flags;

		post_receive(to->ep, to, slot->notice.event.cookie, flags, slot->segments,
			     slot->count, true);
	}
}

/* Cuts the entries down to @length bytes, which they hold. */
static void trim(struct ib_send_wr *wr, u32 length)
{
	int i;

	for (i = 0; length; i++) {
		wr->sg_list[i].length = min(wr->sg_list[i].length, length);
		length -= wr->sg_list[i].length;
	}
	wr->num_sge = i;
}

static int prepare_read(struct daplt_qp *qp, const struct daplt_post *cmd, struct ib_send_wr *wr,
			u32 *length)
{
	/* Without a read depth, rxe would wait for ever and siw would wedge. */
	if (unlikely(!qp->reads_out))
		return -EINVAL;
	if (unlikely(*length < cmd->remote_length || cmd->remote_length > qp->attr.max_rdma))
		return -EMSGSIZE;
	if (unlikely(*length > cmd->remote_length))
		trim(wr, cmd->remote_length);
	*length = cmd->remote_length;

	/* The responder serves reads in order anyway. */
	if (unlikely(qp->obj.ia->quirks & DAPLT_QUIRK_NO_FENCED_READ))
		wr->send_flags &= ~IB_SEND_FENCE;
	if (unlikely(qp->split_reads && !wr->num_sge)) {
		wr->sg_list[0] = (struct ib_sge){};
		wr->num_sge = 1;
	}
	return 0;
}

static int prepare_atomic(struct daplt_qp *qp, const struct daplt_post *cmd,
			  struct ib_atomic_wr *wr, u32 *length)
{
	if (!qp->reads_out || !IS_ALIGNED(cmd->remote_address, ATOMIC_SIZE))
		return -EINVAL;
	if (!wr->wr.num_sge || wr->wr.sg_list[0].length < ATOMIC_SIZE ||
	    cmd->remote_length < ATOMIC_SIZE)
		return -EMSGSIZE;
	*length = ATOMIC_SIZE;
	trim(&wr->wr, ATOMIC_SIZE);
	wr->remote_addr = cmd->remote_address;
	wr->rkey = cmd->remote_key;
	wr->compare_add = cmd->operand;
	wr->swap = cmd->swap;
	wr->compare_add_mask = 0;
	wr->swap_mask = 0;
	return 0;
}

/* The last check of its post, since it takes a hold. */
static int prepare_datagram(struct daplt_qp *qp, const struct daplt_post *cmd,
			    struct ib_ud_wr *wr, struct daplt_slot *slot)
{
	/* The first two are the management QPs. */
	if (cmd->remote_key < 2 || cmd->remote_key >= IB_MULTICAST_QPN)
		return -EINVAL;
	*wr = (struct ib_ud_wr){
		.wr = wr->wr,
		.ah = daplt_peer_hold(qp->pz, cmd->data, &slot->held),
		.remote_qpn = cmd->remote_key,
		.remote_qkey = RDMA_UDP_QKEY,
	};
	return PTR_ERR_OR_ZERO(wr->ah);
}

static int prepare(struct daplt_qp *qp, const struct daplt_post *cmd, union work_request *request,
		   struct daplt_slot *slot, u32 *length)
{
	request->rdma.remote_addr = cmd->remote_address;
	request->rdma.rkey = cmd->remote_key;

	if (cmd->op <= DAPLT_OP_SEND_DATAGRAM) {
		if (unlikely(*length > qp->attr.max_message))
			return -EMSGSIZE;
		if (unlikely(cmd->op == DAPLT_OP_SEND_DATAGRAM))
			return prepare_datagram(qp, cmd, &request->ud, slot);
		request->wr.ex.invalidate_rkey = cmd->remote_key;
		return 0;
	}
	if (cmd->op <= DAPLT_OP_WRITE_IMMEDIATE) {
		/* OFA's provider sends the bytes as they lie in memory, and so must this. */
		request->wr.ex.imm_data = (__force __be32)cmd->data;
		return *length <= min(cmd->remote_length, qp->attr.max_rdma) ? 0 : -EMSGSIZE;
	}
	if (cmd->op == DAPLT_OP_READ)
		return prepare_read(qp, cmd, &request->wr, length);
	return prepare_atomic(qp, cmd, &request->atomic, length);
}

static void send_split_read(struct daplt_queue *queue, struct daplt_slot *slot,
			    struct ib_rdma_wr *wr)
{
	int parts = wr->wr.num_sge;

	if (!daplt_queue_commit(queue, slot, parts))
		return;
	wr->wr.num_sge = 1;
	for (; parts && queue->mode == DAPLT_QUEUE_OPEN; parts--) {
		daplt_queue_send(queue, slot, &wr->wr);
		wr->remote_addr += wr->wr.sg_list->length;
		wr->wr.sg_list++;
	}
}

static int post_request(struct daplt_ep *ep, struct daplt_qp *qp, const struct daplt_post *cmd,
			const struct op_rule *rule, union daplt_sge *sges)
{
	u32 rights = cmd->op == DAPLT_OP_READ ? qp->sink_rights : rule->rights;
	bool datagram = cmd->op == DAPLT_OP_SEND_DATAGRAM;
	union work_request request __uninitialized;
	const struct daplt_ia *ia = ep->obj.ia;
	struct daplt_slot *slot;
	u32 length;
	int ret;

	if (unlikely(rule->cap & ~ia->attr.caps || datagram != daplt_is_datagram(&qp->attr)))
		return -EOPNOTSUPP;
	if (unlikely(cmd->count > qp->attr.request_segments))
		return -EINVAL;
	slot = daplt_queue_claim(&qp->sq, cmd->flags);
	if (IS_ERR(slot))
		return PTR_ERR(slot);

	ret = daplt_translate(qp->pz, sges, cmd->count, rights, &length);
	if (unlikely(ret < 0))
		return ret;

	request.wr.next = NULL;
	request.wr.sg_list = &sges->ib;
	request.wr.num_sge = ret;
	request.wr.opcode = rule->opcode;
	request.wr.send_flags = (cmd->flags & DAPLT_POST_SOLICITED ? IB_SEND_SOLICITED : 0) |
				(cmd->flags & DAPLT_POST_FENCE ? IB_SEND_FENCE : 0);
	request.wr.ex.invalidate_rkey = 0;
	ret = prepare(qp, cmd, &request, slot, &length);
	if (unlikely(ret))
		return ret;
	if (unlikely(!length) && ia->quirks & DAPLT_QUIRK_EMPTY_SPOILS_READ &&
	    cmd->op > DAPLT_OP_SEND_DATAGRAM)
		request.wr.send_flags |= IB_SEND_FENCE;

	daplt_slot_prepare(slot, cmd->op, datagram ? DAPLT_EVENT_DATAGRAM : 0, cmd->cookie, length);
	if (unlikely(qp->split_reads) && cmd->op == DAPLT_OP_READ)
		send_split_read(&qp->sq, slot, &request.rdma);
	else if (likely(daplt_queue_commit(&qp->sq, slot, 1)))
		daplt_queue_send(&qp->sq, slot, &request.wr);
	return 0;
}

static int post_to_srq(struct daplt_ia *ia, const struct daplt_post *cmd, union daplt_sge *sges)
{
	struct daplt_srq *srq = daplt_lookup(ia, cmd->handle, DAPLT_TYPE_SRQ);
	int ret;

	if (!srq)
		return -ENOENT;
	ret = daplt_srq_post(srq, cmd->cookie, sges, cmd->count);
	daplt_put(&srq->obj);
	return ret;
}

static int post(struct daplt_ia *ia, const struct daplt_post *cmd)
{
	union daplt_sge sges[DAPLT_MAX_SEGMENTS] __uninitialized;
	const struct op_rule *rule;
	struct daplt_ep *ep;
	int ret;

	if (unlikely(cmd->op < DAPLT_OP_RECV || cmd->op >= ARRAY_SIZE(rules)))
		return -EINVAL;
	rule = &rules[array_index_nospec(cmd->op, ARRAY_SIZE(rules))];
	if (unlikely(cmd->reserved || cmd->flags & ~rule->flags || cmd->count > DAPLT_MAX_SEGMENTS))
		return -EINVAL;

	sges[0].user = cmd->first;
	if (unlikely(cmd->count > 1) &&
	    copy_from_user(&sges[1], u64_to_user_ptr(cmd->rest), (cmd->count - 1) * sizeof(*sges)))
		return -EFAULT;
	if (unlikely(cmd->flags & DAPLT_POST_WINDOW)) {
		ret = cmd->count == 1 ? daplt_window_translate(ia, &sges[0].user) : -EINVAL;
		if (ret)
			return ret;
	}
	if (unlikely(cmd->op == DAPLT_OP_SRQ_RECV))
		return post_to_srq(ia, cmd, sges);

	ep = daplt_lookup(ia, cmd->handle, DAPLT_TYPE_EP);
	if (unlikely(!ep))
		return -ENOENT;
	mutex_lock(&ep->post_lock);
	if (unlikely(!ep->qp))
		ret = -EBADFD;
	else if (cmd->op == DAPLT_OP_RECV)
		ret = post_receive(ep, ep->qp, cmd->cookie, cmd->flags, sges, cmd->count, false);
	else
		ret = post_request(ep, ep->qp, cmd, rule, sges);
	if (!ret && !ep->qp->closed)
		daplt_queue_collect(&ep->qp->sq);
	mutex_unlock(&ep->post_lock);
	daplt_put(&ep->obj);
	return ret;
}

long daplt_post_any(struct daplt_ia *ia, void __user *user)
{
	struct daplt_post cmd __uninitialized;

	return daplt_read_command(ia, DAPLT_POST, &cmd, user) ?: post(ia, &cmd);
}
