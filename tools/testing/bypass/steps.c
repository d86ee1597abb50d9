// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Makes each DAT call under the watch, and lets the stand-in, if any, answer each post. */
#include "steps.h"
#include "turns.h"
#include "watch.h"

struct pair pair;

void open_nodes(const struct model *model)
{
	if (model && !transport_is("rxe"))
		SKIP("the stand-in's shadows are rxe's");
	if (model)
		standin_start(model);
	node_open(&pair.client);
	node_open(&pair.server);
}

void connect_nodes(DAT_SRQ_HANDLE srq)
{
	const struct node *server = &pair.server;
	DAT_EP_ATTR attr = ep_attributes(server);

	pair.client_ep = make_ep(&pair.client, NULL);
	attr.srq_soft_hw = DAT_HW_DEFAULT;
	if (srq)
		EXPECT_OK(dat_ep_create_with_srq(server->ia, server->pz, server->recv_evd,
						 server->request_evd, server->conn_evd, srq, &attr,
						 &pair.server_ep));
	else
		pair.server_ep = make_ep(server, NULL);
	pair_connect(&pair);
}

void add_local(struct work *work, const struct region *region, size_t offset, size_t length)
{
	EXPECT_LT(work->count, WORK_SEGMENTS);
	work->local[work->count++] = (struct segment){
		(uintptr_t)region->data + offset, length, region->lmr_context
	};
}

void set_remote(struct work *work, const struct region *region, size_t offset)
{
	work->remote_address = (uintptr_t)region->data + offset;
	work->remote_key = region->rmr_context;
}

static void expect_calls(const char *what, struct tally calls, unsigned int doorbells)
{
	if (calls.others)
		FAIL("%s made %u system calls; the first was number %d", what, calls.others,
		     calls.first_other);
	if (calls.doorbells > doorbells)
		FAIL("%s rang a doorbell by %u system calls", what, calls.doorbells);
}

static DAT_RETURN call_post(DAT_HANDLE queue, bool shared, const struct work *work, uint64_t id)
{
	DAT_COMPLETION_FLAGS flags = work->suppressed ? DAT_COMPLETION_SUPPRESS_FLAG : 0;
	DAT_RMR_TRIPLET remote = { work->remote_address, work_length(work), work->remote_key };
	DAT_LMR_TRIPLET local[WORK_SEGMENTS];
	DAT_COUNT count = work->count;

	for (int i = 0; i < count; i++) {
		local[i].virtual_address = work->local[i].address;
		local[i].segment_length = work->local[i].length;
		local[i].lmr_context = work->local[i].key;
	}
	switch (work->operation) {
	case OP_RECEIVE:
		if (shared)
			return dat_srq_post_recv(queue, count, local, cookie(id));
		return dat_ep_post_recv(queue, count, local, cookie(id), flags);
	case OP_SEND:
		return dat_ep_post_send(queue, count, local, cookie(id), flags);
	case OP_WRITE:
		return dat_ep_post_rdma_write(queue, count, local, cookie(id), &remote, flags);
	case OP_WRITE_IMMEDIATE:
		return dat_ib_post_rdma_write_immed(queue, count, local, cookie(id), &remote,
						    work->immediate, flags);
	case OP_READ:
		return dat_ep_post_rdma_read(queue, count, local, cookie(id), &remote, flags);
	case OP_FETCH_ADD:
		return dat_ib_post_fetch_and_add(queue, work->operand, local, cookie(id), &remote,
						 flags);
	case OP_COMPARE_SWAP:
		return dat_ib_post_cmp_and_swap(queue, work->compare, work->operand, local,
						cookie(id), &remote, flags);
	}
	FAIL("no operation %d", work->operation);
}

static unsigned int doorbells_for(const struct work *work)
{
	if (standin_is_running() || work->operation == OP_RECEIVE)
		return 0;
	/* siw reads into one segment, so each is a request of its own. */
	return work->operation == OP_READ && transport_is("siw") ? work->count : 1;
}

static void watch_post(DAT_HANDLE queue, bool shared, const struct work *work, uint64_t id)
{
	struct tally calls;
	DAT_RETURN result;

	turn_take();
	calls = CALLS_OF(result = call_post(queue, shared, work, id));
	EXPECT_OK(result);
	expect_calls(work->operation == OP_RECEIVE ? "posting a receive" : "posting a request",
		     calls, doorbells_for(work));
	if (standin_is_running())
		standin_serve(work);
	turn_give();
}

void post(DAT_EP_HANDLE ep, const struct work *work, uint64_t id)
{
	watch_post(ep, false, work, id);
}

void post_shared(DAT_SRQ_HANDLE srq, const struct work *work, uint64_t id)
{
	watch_post(srq, true, work, id);
}

static bool try_dequeue(DAT_EVD_HANDLE evd, DAT_EVENT *event)
{
	struct tally calls;
	DAT_RETURN result;
	bool empty;

	turn_take();
	calls = CALLS_OF(result = dat_evd_dequeue(evd, event));
	turn_give();
	empty = DAT_GET_TYPE(result) == DAT_QUEUE_EMPTY;
	expect_calls(empty ? "an empty poll" : "a dequeue", calls, 0);
	if (!empty)
		EXPECT_OK(result);
	return !empty;
}

void expect_empty(DAT_EVD_HANDLE evd)
{
	DAT_EVENT event;

	if (try_dequeue(evd, &event))
		FAIL("unexpected %s", event_name(event.event_number));
}

DAT_EVENT dequeue(DAT_EVD_HANDLE evd, int number)
{
	uint64_t deadline = now_us() + patience_us();
	DAT_EVENT event;

	while (!try_dequeue(evd, &event))
		if (now_us() > deadline)
			FAIL("no %s", event_name(number));
	EXPECT_STR(event_name(event.event_number), event_name(number));
	EXPECT_EQ(event.evd_handle, evd);
	return event;
}
