// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The stand-in's adapter. It checks an entry against what the test posted, and then
 * moves the data by the entry alone. Both ends of a connection are in this process.
 */
#include <infiniband/verbs.h>

#include "model.h"

static unsigned int inlined, unsignalled;

static void *pointer(uint64_t address)
{
	return (void *)(uintptr_t)address;
}

/* The key must name a registration in the queue's PD, with the range and the rights. */
static void expect_registered(const struct context *context, uint32_t pd,
			      const struct segment *segment, bool remote, uint32_t access)
{
	for (struct object *object = standin.objects; object; object = object->next) {
		const struct mr *mr = (void *)object;

		if (object->kind != KIND_MR || segment->key != (remote ? mr->rkey : mr->lkey))
			continue;
		EXPECT_EQ(object->context, context);
		EXPECT_EQ(mr->pd, pd);
		EXPECT_GE(segment->address, mr->start);
		EXPECT_LE(segment->address + segment->length, mr->start + mr->length);
		EXPECT_EQ(mr->access & access, access);
		return;
	}
	FAIL("no registration has the %s key %#x", remote ? "remote" : "local", segment->key);
}

static void gather(uint8_t *to, const struct work *work)
{
	for (unsigned int i = 0; i < work->count; i++)
		to = mempcpy(to, pointer(work->local[i].address), work->local[i].length);
}

static void scatter(const struct work *work, const uint8_t *from, uint32_t length)
{
	EXPECT_LE(length, work_length(work));
	for (const struct segment *segment = work->local; length; segment++) {
		uint32_t part = length < segment->length ? length : segment->length;

		memcpy(pointer(segment->address), from, part);
		from += part;
		length -= part;
	}
}

static bool fills_local_memory(enum operation operation)
{
	return operation != OP_SEND && operation != OP_WRITE && operation != OP_WRITE_IMMEDIATE;
}

static void expect_inline(const struct entry *entry, const struct work *wanted)
{
	uint8_t data[MAX_INLINE];

	EXPECT(!fills_local_memory(wanted->operation));
	EXPECT_EQ(entry->inline_length, work_length(wanted));
	gather(data, wanted);
	EXPECT_MEM(entry->inline_data, data, entry->inline_length);
	inlined += entry->inline_length > 0;
}

/* DAT does not say that an LMR's context is its local key, so the key is looked up. */
static void expect_segments(const struct work *got, const struct work *wanted,
			    const struct context *context, uint32_t pd)
{
	uint32_t access = fills_local_memory(wanted->operation) ? IBV_ACCESS_LOCAL_WRITE : 0;

	EXPECT_EQ(got->count, wanted->count);
	for (unsigned int i = 0; i < got->count; i++) {
		EXPECT_EQ(got->local[i].address, wanted->local[i].address);
		EXPECT_EQ(got->local[i].length, wanted->local[i].length);
		expect_registered(context, pd, &got->local[i], false, access);
	}
}

static void expect_entry(const struct entry *entry, const struct work *wanted,
			 const struct context *context, uint32_t pd)
{
	const struct work *got = &entry->work;

	EXPECT_EQ(got->operation, wanted->operation);
	EXPECT_EQ(got->remote_address, wanted->remote_address);
	EXPECT_EQ(got->remote_key, wanted->remote_key);
	EXPECT_EQ(got->immediate, wanted->immediate);
	EXPECT_EQ(got->operand, wanted->operand);
	EXPECT_EQ(got->compare, wanted->compare);
	/* The library may ask for a completion that the consumer does not want. */
	EXPECT(wanted->suppressed || !got->suppressed);
	if (entry->is_inline)
		expect_inline(entry, wanted);
	else
		expect_segments(got, wanted, context, pd);
}

static struct qp *peer_of(const struct qp *qp)
{
	for (struct object *object = standin.objects; object; object = object->next) {
		struct qp *peer = (void *)object;

		if (object->kind != KIND_QP || peer->number != qp->peer)
			continue;
		EXPECT_EQ(peer->peer, qp->number);
		EXPECT_EQ(peer->state, IBV_QPS_RTS);
		return peer;
	}
	FAIL("QP %u leads to QP %u, which does not exist", qp->number, qp->peer);
}

static void *remote_memory(const struct qp *peer, const struct work *work, uint32_t length,
			   uint32_t access)
{
	struct segment range = { work->remote_address, length, work->remote_key };

	EXPECT_EQ(peer->access & access, access);
	expect_registered(peer->object.context, peer->pd, &range, true, access);
	return pointer(range.address);
}

/* Uses up one of the peer's receives. @data is NULL if it has gone elsewhere. */
static void deliver(struct qp *peer, const struct entry *request, const void *data, uint32_t length)
{
	struct rq *rq = peer->rq;
	const struct entry *receive = &rq->posted[rq->consumed % MAX_RECEIVES];

	EXPECT_LT(rq->consumed++, rq->ring.done);
	if (data)
		scatter(&receive->work, data, length);
	standin.model->complete_receive(peer, receive, request, length);
}

static void push(struct qp *peer, const struct entry *request, uint32_t length)
{
	const struct work *work = &request->work;
	uint8_t *data = malloc(length + 1);

	EXPECT(data);
	if (request->is_inline)
		memcpy(data, request->inline_data, length);
	else
		gather(data, work);
	if (work->operation == OP_SEND)
		deliver(peer, request, data, length);
	else
		memcpy(remote_memory(peer, work, length, IBV_ACCESS_REMOTE_WRITE), data, length);
	if (work->operation == OP_WRITE_IMMEDIATE)
		deliver(peer, request, NULL, length);
	free(data);
}

static void exchange(const struct qp *peer, const struct work *work)
{
	uint64_t *word = remote_memory(peer, work, sizeof(*word), IBV_ACCESS_REMOTE_ATOMIC);
	uint64_t old = *word;

	if (work->operation == OP_FETCH_ADD)
		*word += work->operand;
	else if (old == work->compare)
		*word = work->operand;
	scatter(work, (void *)&old, sizeof(old));
}

static void carry_out(struct qp *qp, const struct entry *request)
{
	const struct work *work = &request->work;
	uint32_t length = request->is_inline ? request->inline_length : work_length(work);
	struct qp *peer = peer_of(qp);

	EXPECT_EQ(qp->state, IBV_QPS_RTS);
	if (!fills_local_memory(work->operation))
		push(peer, request, length);
	else if (work->operation == OP_READ)
		scatter(work, remote_memory(peer, work, length, IBV_ACCESS_REMOTE_READ), length);
	else
		exchange(peer, work);
	if (work->suppressed)
		unsignalled++;
	else
		standin.model->complete_request(qp, request, length);
}

static bool serve_requests(struct qp *qp, const struct work *wanted)
{
	struct entry entry = {};

	if (!standin.model->take_request(qp, &entry))
		return false;
	if (qp->signal_all)
		entry.work.suppressed = false;
	expect_entry(&entry, wanted, qp->object.context, qp->pd);
	carry_out(qp, &entry);
	return true;
}

static bool serve_receives(struct rq *rq, const struct work *wanted)
{
	uint32_t slot = rq->ring.done % MAX_RECEIVES;
	struct entry entry = {};

	if (!standin.model->take_receive(rq, &entry))
		return false;
	expect_entry(&entry, wanted, rq->object.context, rq->pd);
	EXPECT_LE(rq->ring.done - rq->consumed, MAX_RECEIVES);
	rq->posted[slot] = entry;
	return true;
}

void standin_serve(const struct work *wanted)
{
	unsigned int doorbells = 0;

	pthread_mutex_lock(&standin.lock);
	for (struct object *object = standin.objects; object; object = object->next) {
		struct qp *qp = (void *)object;

		if (object->kind == KIND_SRQ)
			doorbells += serve_receives((void *)object, wanted);
		if (object->kind != KIND_QP)
			continue;
		doorbells += serve_requests(qp, wanted);
		if (!qp->rq->shared)
			doorbells += serve_receives(qp->rq, wanted);
	}
	pthread_mutex_unlock(&standin.lock);
	EXPECT_EQ(doorbells, 1);
}

unsigned int standin_inlined(void)
{
	return inlined;
}

unsigned int standin_unsignalled(void)
{
	return unsignalled;
}

static bool is_first_with_its_doorbell(const struct qp *qp)
{
	for (const struct object *other = qp->object.next; other; other = other->next)
		if (other->kind == KIND_QP && ((const struct qp *)other)->doorbell == qp->doorbell)
			return false;
	return true;
}

unsigned int standin_doorbells(void)
{
	unsigned int count = 0;

	pthread_mutex_lock(&standin.lock);
	for (const struct object *object = standin.objects; object; object = object->next)
		count += object->kind == KIND_QP && is_first_with_its_doorbell((void *)object);
	pthread_mutex_unlock(&standin.lock);
	return count;
}
