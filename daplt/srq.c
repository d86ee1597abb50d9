// SPDX-License-Identifier: GPL-2.0
/*
 * Shared receive queues. Their receives complete in any order and on any EVD,
 * so the slots are on lists, and the low watermark is counted here, which works
 * the same on every device.
 */
#include "alloc.h"
#include "commands.h"
#include "post.h"

struct srq_slot {
	struct daplt_notice notice;
	struct list_head link;	/* in the SRQ's free or posted list, or a QP's early one */
	u64 sequence;
	u32 count;
	struct ib_sge sges[];
};

struct srq_chunk {
	struct list_head link;
	u32 count;
	u8 slots[] __aligned(8);
};

static size_t slot_size(const struct daplt_srq *srq)
{
	return sizeof(struct srq_slot) + srq->segments * sizeof(struct ib_sge);
}

static struct srq_slot *chunk_slot(const struct daplt_srq *srq, struct srq_chunk *chunk, u32 index)
{
	return (struct srq_slot *)(chunk->slots + index * slot_size(srq));
}

/* Under the SRQ's lock, which keeps the list in the device's order. */
static int give_to_device(struct daplt_srq *srq, struct srq_slot *slot)
{
	struct ib_recv_wr wr = {
		.wr_id = (uintptr_t)slot | DAPLT_ID_SRQ,
		.sg_list = slot->sges,
		.num_sge = slot->count,
	};

	if (ib_post_srq_recv(srq->ib, &wr, NULL))
		return -EIO;
	slot->sequence = ++srq->sequence;
	list_move_tail(&slot->link, &srq->posted);
	return 0;
}

static struct srq_slot *find_free(struct daplt_srq *srq)
{
	struct srq_slot *slot;

	if (srq->used < srq->depth)
		list_for_each_entry(slot, &srq->free, link)
			if (!daplt_notice_pending(&slot->notice))
				return slot;
	return NULL;
}

static int try_post(struct daplt_srq *srq, u64 cookie, const union daplt_sge *sges, u32 count)
{
	struct srq_slot *slot;
	int ret;

	spin_lock(&srq->lock);
	slot = find_free(srq);
	if (!srq->ib || READ_ONCE(srq->obj.ia->state) != DAPLT_IA_LIVE) {
		ret = -ENODEV;
	} else if (!slot) {
		ret = -ENOBUFS;
	} else {
		slot->notice.event = (struct daplt_event){
			.type = DAPLT_EVENT_TRANSFER,
			.op = DAPLT_OP_RECV,
			.cookie = cookie,
		};
		slot->count = count;
		memcpy(slot->sges, sges, count * sizeof(*sges));
		trace_daplt_post(&srq->obj, &slot->notice.event);
		ret = give_to_device(srq, slot);
		srq->used += !ret;
		srq->available += !ret;
	}
	spin_unlock(&srq->lock);
	return ret;
}

/* Under the config lock. */
static void reap(struct daplt_srq *srq)
{
	struct daplt_cq *cq;

	list_for_each_entry(cq, &srq->cqs, srq_link)
		daplt_evd_reap(cq->evd);
}

int daplt_srq_post(struct daplt_srq *srq, u64 cookie, union daplt_sge *sges, u32 count)
{
	int used, ret;
	u32 length;

	if (count > srq->segments)
		return -EINVAL;
	used = daplt_translate(srq->pz, sges, count, DAPLT_LOCAL_WRITE, &length);
	if (used < 0)
		return used;

	ret = try_post(srq, cookie, sges, used);
	if (ret != -ENOBUFS)
		return ret;
	mutex_lock(&srq->config_lock);
	reap(srq);
	mutex_unlock(&srq->config_lock);
	return try_post(srq, cookie, sges, used);
}

/* Under the SRQ's lock. */
static void check_watermark(struct daplt_srq *srq)
{
	if (srq->armed && srq->available < srq->watermark) {
		srq->armed = false;
		daplt_alarm(srq->obj.ia, &srq->watermark_alarm);
	}
}

/*
 * A receive from before the one numbered @passed went to some QP. If no QP can
 * still be filling it, the driver has dropped it, and it is given back to the
 * device. Under the SRQ's lock.
 */
static void repost_dropped(struct daplt_srq *srq, u64 passed)
{
	struct srq_slot *slot;

	if (!(srq->obj.ia->quirks & DAPLT_QUIRK_LOSES_SRQ_RECEIVE))
		return;
	while ((slot = list_first_entry_or_null(&srq->posted, struct srq_slot, link)) &&
	       slot->sequence < passed)
		if (give_to_device(srq, slot))
			break;
}

/* Under the reap lock of @evd. */
static void report(struct daplt_srq *srq, struct daplt_evd *evd, struct srq_slot *slot, bool quiet)
{
	trace_daplt_completion(&srq->obj, &slot->notice.event);
	daplt_evd_deliver(evd, &slot->notice, !quiet || slot->notice.event.status);
	spin_lock(&srq->lock);
	list_add_tail(&slot->link, &srq->free);
	srq->used--;
	spin_unlock(&srq->lock);
}

static void name_endpoint(struct srq_slot *slot, const struct daplt_qp *qp)
{
	slot->notice.event.handle = qp->ep->obj.handle;
	slot->notice.event.context = qp->ep->obj.context;
	if (daplt_is_datagram(&qp->attr))
		slot->notice.event.flags = DAPLT_EVENT_DATAGRAM;
}

/* A completion can outlive its QP, so the pointer in it is compared and never followed. */
static int compare_qp(const void *ib, const struct rb_node *node)
{
	const void *other = rb_entry(node, struct daplt_qp, srq_node)->ib;

	return ib < other ? -1 : ib > other;
}

static bool qp_less(struct rb_node *a, const struct rb_node *b)
{
	return compare_qp(rb_entry(a, struct daplt_qp, srq_node)->ib, b) < 0;
}

/* This and the next three run under the reap lock of the receives' EVD. */
void daplt_srq_complete(struct daplt_cq *cq, const struct ib_wc *wc)
{
	struct daplt_qp *qp = rb_entry_safe(rb_find(wc->qp, &cq->qps, compare_qp), struct daplt_qp,
					    srq_node);
	struct srq_slot *slot = (struct srq_slot *)((uintptr_t)wc->wr_id & ~DAPLT_ID_SRQ);
	struct daplt_srq *srq = cq->srq;

	if (!(wc->wr_id & DAPLT_ID_SRQ))
		return;
	spin_lock(&srq->lock);
	/* It may have been flushed with its device. */
	if (!slot->sequence) {
		spin_unlock(&srq->lock);
		return;
	}
	list_del(&slot->link);
	srq->available--;
	srq->newest = max(srq->newest, slot->sequence);
	/* Later receives than this may be waiting behind it in the CQ. */
	if (qp && srq->connected == 1)
		repost_dropped(srq, slot->sequence);
	slot->sequence = 0;
	check_watermark(srq);
	spin_unlock(&srq->lock);

	if (!qp) {
		slot->notice.event.status = DAPLT_STATUS_FLUSHED;
		report(srq, cq->evd, slot, false);
		return;
	}
	name_endpoint(slot, qp);
	daplt_read_completion(qp, wc, &slot->notice.event);
	daplt_qp_check_watermarks(qp, 1);
	if (qp->rq.held || !list_empty(&qp->early))
		list_add_tail(&slot->link, &qp->early);
	else
		report(srq, cq->evd, slot, cq->solicited);
}

void daplt_srq_join(struct daplt_qp *qp)
{
	rb_add(&qp->srq_node, &qp->rq.cq->qps, qp_less);
	spin_lock(&qp->srq->lock);
	qp->srq->connected++;
	spin_unlock(&qp->srq->lock);
}

/* These are the SRQ's receives, so they are reported even if the endpoint is being freed. */
void daplt_srq_release_early(struct daplt_qp *qp)
{
	struct srq_slot *slot, *next;

	list_for_each_entry_safe(slot, next, &qp->early, link) {
		list_del(&slot->link);
		report(qp->srq, qp->rq.evd, slot, false);
	}
}

/* The QP is stopped and reaped. If the device is going, the last to leave flushes the SRQ. */
void daplt_srq_leave(struct daplt_qp *qp)
{
	struct daplt_srq *srq = qp->srq;
	struct srq_slot *slot, *next;

	if (qp->started)
		rb_erase(&qp->srq_node, &qp->rq.cq->qps);
	spin_lock(&srq->lock);
	srq->connected -= qp->started;
	if (!srq->connected && READ_ONCE(srq->obj.ia->state) == DAPLT_IA_LOST) {
		list_for_each_entry_safe(slot, next, &srq->posted, link) {
			slot->sequence = 0;
			slot->notice.event.status = DAPLT_STATUS_FLUSHED;
			name_endpoint(slot, qp);
			list_move_tail(&slot->link, &qp->early);
		}
		srq->available = 0;
	} else if (!srq->connected) {
		repost_dropped(srq, srq->newest);
	}
	spin_unlock(&srq->lock);
	daplt_srq_release_early(qp);
}

static void handle_event(struct ib_event *event, void *context)
{
	struct daplt_srq *srq = context;

	if (event->event == IB_EVENT_SRQ_ERR) {
		WRITE_ONCE(srq->failed, true);
		daplt_alarm(srq->obj.ia, &srq->error_alarm);
	}
}

static void srq_detach(struct daplt_object *obj)
{
	struct daplt_srq *srq = container_of(obj, struct daplt_srq, obj);

	if (srq->pz)
		daplt_table_unuse(&obj->ia->table, &srq->pz->obj);
}

static void srq_destroy(struct daplt_object *obj)
{
	struct daplt_srq *srq = container_of(obj, struct daplt_srq, obj);
	struct ib_srq *ib;

	spin_lock(&srq->lock);
	ib = srq->ib;
	srq->ib = NULL;
	spin_unlock(&srq->lock);
	if (ib)
		ib_destroy_srq(ib);
	if (srq->pz)
		daplt_drop(&srq->pz->obj);
}

static void srq_release(struct daplt_object *obj)
{
	struct daplt_srq *srq = container_of(obj, struct daplt_srq, obj);
	struct srq_chunk *chunk, *next;
	u32 i;

	list_for_each_entry_safe(chunk, next, &srq->chunks, link) {
		for (i = 0; i < chunk->count; i++)
			daplt_notice_cancel(&chunk_slot(srq, chunk, i)->notice);
		kvfree(chunk);
	}
	daplt_notice_cancel(&srq->error_alarm);
	daplt_notice_cancel(&srq->watermark_alarm);
	/* A post that raced with the free may have been reading the zone until now. */
	if (srq->pz)
		daplt_put(&srq->pz->obj);
}

static void srq_describe(struct daplt_object *obj, struct daplt_list_objects *out)
{
	struct daplt_srq *srq = container_of(obj, struct daplt_srq, obj);

	out->out_used = READ_ONCE(srq->available);
	out->out_capacity = READ_ONCE(srq->depth);
}

static const struct daplt_object_ops srq_ops = {
	.type = DAPLT_TYPE_SRQ,
	.verbs = true,
	.detach = srq_detach,
	.destroy = srq_destroy,
	.release = srq_release,
	.describe = srq_describe,
};

static int create_verbs(struct daplt_srq *srq, u32 capacity)
{
	struct ib_srq_init_attr init = {
		.event_handler = handle_event,
		.srq_context = srq,
		.attr.max_wr = capacity,
		.attr.max_sge = max(srq->segments, 1U),
		.srq_type = IB_SRQT_BASIC,
	};
	struct ib_srq *ib = ib_create_srq(srq->pz->pd, &init);

	if (IS_ERR(ib))
		return daplt_verbs_error(PTR_ERR(ib));
	srq->ib = ib;
	return 0;
}

static int resize_verbs(struct daplt_srq *srq, u32 capacity)
{
	struct ib_srq_attr attr = { .max_wr = capacity };
	struct daplt_cq *cq;
	int ret;

	list_for_each_entry(cq, &srq->cqs, srq_link) {
		ret = daplt_cq_resize(cq, capacity);
		if (ret)
			return ret;
	}
	ret = ib_modify_srq(srq->ib, &attr, IB_SRQ_MAX_WR);
	return ret ? daplt_verbs_error(ret) : 0;
}

/* Under the config lock, or on a new SRQ. */
static int grow(struct daplt_srq *srq, u32 capacity)
{
	u32 i, count = capacity - srq->capacity;
	struct srq_chunk *chunk;
	LIST_HEAD(slots);
	int ret;

	ret = daplt_count_entries(&srq->obj, capacity);
	if (ret)
		return ret;
	chunk = kvzalloc(sizeof(*chunk) + count * slot_size(srq), DAPLT_GFP_SIZED);
	if (!chunk)
		ret = -ENOMEM;
	else
		ret = srq->ib ? resize_verbs(srq, capacity) : create_verbs(srq, capacity);
	if (ret) {
		kvfree(chunk);
		daplt_count_entries(&srq->obj, srq->capacity);
		return ret;
	}

	chunk->count = count;
	list_add(&chunk->link, &srq->chunks);
	srq->capacity = capacity;
	for (i = 0; i < count; i++)
		list_add_tail(&chunk_slot(srq, chunk, i)->link, &slots);
	spin_lock(&srq->lock);
	list_splice(&slots, &srq->free);
	spin_unlock(&srq->lock);
	return 0;
}

int daplt_srq_create(struct daplt_ia *ia, void *arg)
{
	struct daplt_srq_create *cmd = arg;
	struct daplt_srq *srq;
	int ret = -ENOENT;

	if (!ia->attr.max_srqs)
		return -EOPNOTSUPP;
	if (cmd->reserved || !cmd->depth || cmd->depth > ia->attr.max_srq_depth ||
	    cmd->segments > ia->attr.max_srq_segments)
		return -EINVAL;
	srq = daplt_object_alloc(ia, &srq_ops, sizeof(*srq));
	if (IS_ERR(srq))
		return PTR_ERR(srq);

	srq->obj.context = cmd->context;
	srq->segments = cmd->segments;
	srq->depth = cmd->depth;
	mutex_init(&srq->config_lock);
	INIT_LIST_HEAD(&srq->cqs);
	INIT_LIST_HEAD(&srq->chunks);
	spin_lock_init(&srq->lock);
	INIT_LIST_HEAD(&srq->free);
	INIT_LIST_HEAD(&srq->posted);
	daplt_alarm_init(&srq->error_alarm, &srq->obj, DAPLT_ALARM_SRQ_ERROR);
	daplt_alarm_init(&srq->watermark_alarm, &srq->obj, DAPLT_ALARM_SRQ_WATERMARK);

	srq->pz = daplt_use(ia, cmd->pz, DAPLT_TYPE_PZ);
	if (srq->pz) {
		daplt_hold(&srq->pz->obj);
		ret = grow(srq, cmd->depth);
	}
	return daplt_object_finish(&srq->obj, ret, &cmd->out_handle);
}

/* Under the config lock. Shrinking only lowers the limit, so it works on every device. */
static int modify(struct daplt_srq *srq, const struct daplt_srq_modify *cmd)
{
	bool rearm = cmd->mask & DAPLT_SRQ_WATERMARK;
	u32 depth = cmd->mask & DAPLT_SRQ_DEPTH ? cmd->depth : srq->depth;
	u32 watermark = rearm ? cmd->watermark : srq->watermark;
	const struct daplt_ia_attr *attr = &srq->obj.ia->attr;
	int ret = 0;

	if (!depth || depth > attr->max_srq_depth)
		return -EINVAL;
	if (watermark > depth)
		return rearm ? -EINVAL : -EBADFD;
	if (depth > srq->capacity)
		ret = attr->caps & DAPLT_CAP_SRQ_GROW ? grow(srq, depth) : -EOPNOTSUPP;
	if (ret)
		return ret;

	reap(srq);
	spin_lock(&srq->lock);
	if (depth < srq->used) {
		ret = -EBADFD;
	} else {
		WRITE_ONCE(srq->depth, depth);
		srq->watermark = watermark;
		srq->armed |= rearm;
		check_watermark(srq);
	}
	spin_unlock(&srq->lock);
	return ret;
}

int daplt_srq_modify(struct daplt_ia *ia, void *arg)
{
	struct daplt_srq_modify *cmd = arg;
	struct daplt_srq *srq;
	int ret;

	if (cmd->reserved || cmd->mask & ~(DAPLT_SRQ_DEPTH | DAPLT_SRQ_WATERMARK))
		return -EINVAL;
	srq = daplt_use(ia, cmd->srq, DAPLT_TYPE_SRQ);
	if (!srq)
		return -ENOENT;
	mutex_lock(&srq->config_lock);
	ret = modify(srq, cmd);
	mutex_unlock(&srq->config_lock);
	daplt_unuse(srq);
	return ret;
}

int daplt_srq_query(struct daplt_ia *ia, void *arg)
{
	struct daplt_srq_query *cmd = arg;
	struct daplt_srq *srq = daplt_lookup(ia, cmd->srq, DAPLT_TYPE_SRQ);

	if (!srq)
		return -ENOENT;
	mutex_lock(&srq->config_lock);
	reap(srq);
	cmd->out_depth = srq->depth;
	cmd->out_watermark = srq->watermark;
	cmd->out_available = READ_ONCE(srq->available);
	cmd->out_failed = READ_ONCE(srq->failed) || ia->state != DAPLT_IA_LIVE;
	mutex_unlock(&srq->config_lock);
	daplt_put(&srq->obj);
	return 0;
}
