// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Each kind of transfer, with the same calls on the soft device and on the stand-ins. */
#include <sys/param.h>

#include "steps.h"
#include "watch.h"

#define BURST		24
#define SRQ_DEPTH	32
/* A message has a slot in each buffer. Its segments lie apart, one in each part. */
#define SLOT		(2 * KIB)
#define PART		(SLOT / WORK_SEGMENTS)
#define THREAD_DOMAINS	16U
#define UNTOUCHED	0xee

static struct node *const client = &pair.client, *const server = &pair.server;

/* Segments' lengths, on both sides of where a provider stops copying data inline */
static const struct shape {
	unsigned int count;
	uint32_t lengths[WORK_SEGMENTS];
} shapes[] = {
	{ 1, { 1 } },
	{ 1, { 64 } },
	{ 1, { 65 } },
	{ 1, { PART } },
	{ 2, { 5, 20 } },
	{ 3, { 300, 1, 77 } },
	{ 4, { PART, PART, PART, PART } },
};

/* Enough to wrap the work queues, and on a stand-in the CQs too. A watched doorbell is slow. */
static unsigned int messages(void)
{
	return BURST * (standin_is_running() ? 25 : 7);
}

static const struct shape *shape_of(uint64_t id)
{
	return &shapes[id % ARRAY_SIZE(shapes)];
}

static size_t slot_of(uint64_t id)
{
	return id % BURST * SLOT;
}

/* Work on the node's slot for message @id, in that message's shape */
static struct work shaped(enum operation operation, const struct node *node, uint64_t id)
{
	struct work work = { .operation = operation };
	const struct shape *shape = shape_of(id);

	test_context("message %llu", (unsigned long long)id);
	for (unsigned int i = 0; i < shape->count; i++)
		add_local(&work, &node->buffer, slot_of(id) + i * PART, shape->lengths[i]);
	return work;
}

static uint32_t length_of(uint64_t id)
{
	struct work work = shaped(OP_SEND, client, id);

	return work_length(&work);
}

static uint8_t *clear_slot(const struct node *node, uint64_t id)
{
	return memset(node->buffer.data + slot_of(id), UNTOUCHED, SLOT);
}

/* Spreads the message's pattern over its segments, in a slot that is otherwise untouched. */
static void lay_out(uint8_t *slot, uint64_t id)
{
	const struct shape *shape = shape_of(id);
	uint8_t message[SLOT], *next = message;

	fill_pattern(message, length_of(id), id);
	memset(slot, UNTOUCHED, SLOT);
	for (unsigned int i = 0; i < shape->count; next += shape->lengths[i++])
		memcpy(slot + i * PART, next, shape->lengths[i]);
}

static void expect_laid_out(const struct node *node, uint64_t id)
{
	uint8_t wanted[SLOT];

	lay_out(wanted, id);
	EXPECT_MEM(node->buffer.data + slot_of(id), wanted, SLOT);
}

static void expect_written(uint64_t id)
{
	const uint8_t *slot = server->buffer.data + slot_of(id);

	EXPECT_PATTERN(slot, length_of(id), id);
	EXPECT_BYTES(slot + length_of(id), SLOT - length_of(id), UNTOUCHED);
}

static DAT_EVENT expect_done(const struct node *node, DAT_EVD_HANDLE evd, int number, uint64_t id,
			     int operation, uint32_t length)
{
	DAT_EVENT event = dequeue(evd, number);
	const DAT_DTO_COMPLETION_EVENT_DATA *dto = &event.event_data.dto_completion_event_data;

	EXPECT_STR(status_name(dto->status), status_name(DAT_DTO_SUCCESS));
	EXPECT_EQ(dto->user_cookie.as_64, id);
	EXPECT_EQ(dto->ep_handle, node == client ? pair.client_ep : pair.server_ep);
	EXPECT_EQ(dto->operation, operation);
	EXPECT_EQ(dto->transfered_length, length);
	return event;
}

static void expect_request(uint64_t id, int operation)
{
	expect_done(client, client->request_evd, DAT_DTO_COMPLETION_EVENT, id, operation,
		    length_of(id));
}

static DAT_IB_EXTENSION_EVENT_DATA expect_extension(const DAT_EVENT *event, int type)
{
	DAT_IB_EXTENSION_EVENT_DATA extension;

	memcpy(&extension, event->event_extension_data, sizeof(extension));
	EXPECT_EQ(extension.status, DAT_OP_SUCCESS);
	EXPECT_EQ(extension.type, type);
	return extension;
}

static void start(const struct model *model)
{
	open_nodes(model);
	connect_nodes(DAT_HANDLE_NULL);
	watch_thread();
}

static void finish(void)
{
	expect_empty(client->request_evd);
	expect_empty(server->recv_evd);
	expect_empty(client->conn_evd);
	expect_empty(server->conn_evd);
	pair_close(&pair);
}

static void post_receive(DAT_SRQ_HANDLE srq, uint64_t id)
{
	struct work work = shaped(OP_RECEIVE, server, id);

	clear_slot(server, id);
	if (srq)
		post_shared(srq, &work, id);
	else
		post(pair.server_ep, &work, id);
}

static void post_message(uint64_t id, bool suppressed)
{
	struct work work = shaped(OP_SEND, client, id);

	work.suppressed = suppressed;
	lay_out(client->buffer.data + slot_of(id), id);
	post(pair.client_ep, &work, id);
}

/* Sends bursts of messages. Only each @reported one asks for its completion. */
static void send_bursts(DAT_SRQ_HANDLE srq, unsigned int reported)
{
	for (uint64_t first = 0, id; first < messages(); first += BURST) {
		for (id = first; id < first + BURST; id++)
			post_receive(srq, id);
		expect_empty(server->recv_evd);
		for (id = first; id < first + BURST; id++)
			post_message(id, (id + 1) % reported);
		for (id = first; id < first + BURST; id++) {
			expect_done(server, server->recv_evd, DAT_DTO_COMPLETION_EVENT, id,
				    DAT_DTO_RECEIVE, length_of(id));
			expect_laid_out(server, id);
			if ((id + 1) % reported == 0)
				expect_request(id, DAT_DTO_SEND);
		}
		expect_empty(client->request_evd);
	}
}

static void run_send(const struct model *model)
{
	start(model);
	send_bursts(DAT_HANDLE_NULL, 1);
	if (model) {
		/* Both forms of an entry have been checked. */
		EXPECT_GT(standin_inlined(), 0);
		EXPECT_LT(standin_inlined(), messages());
	}
	finish();
}

ON_SOFT(send)
ON_MLX5(send)
ON_BNXT_RE(send)

static void run_suppressed(const struct model *model)
{
	start(model);
	send_bursts(DAT_HANDLE_NULL, BURST / 2);
	finish();
}

ON_SOFT(suppressed)
ON_MLX5(suppressed)
ON_BNXT_RE(suppressed)

/* A CNO must learn of events, but not by a system call of the thread that takes them. */
static void run_cno(const struct model *model)
{
	DAT_CNO_HANDLE cno;

	start(model);
	EXPECT_OK(dat_cno_create(server->ia, DAT_OS_WAIT_PROXY_AGENT_NULL, &cno));
	EXPECT_OK(dat_evd_modify_cno(server->recv_evd, cno));
	send_bursts(DAT_HANDLE_NULL, 1);
	finish();
}

ON_SOFT(cno)
ON_MLX5(cno)
ON_BNXT_RE(cno)

static void run_srq(const struct model *model)
{
	DAT_SRQ_ATTR attr = { SRQ_DEPTH, WORK_SEGMENTS, DAT_SRQ_LW_DEFAULT };
	DAT_SRQ_HANDLE srq;

	open_nodes(model);
	EXPECT_OK(dat_srq_create(server->ia, server->pz, &attr, &srq));
	connect_nodes(srq);
	watch_thread();
	send_bursts(srq, 1);
	finish();
}

ON_SOFT(srq)
ON_MLX5(srq)
ON_BNXT_RE(srq)

static struct work prepare_write(enum operation operation, uint64_t id)
{
	struct work work = shaped(operation, client, id);

	set_remote(&work, &server->buffer, slot_of(id));
	lay_out(client->buffer.data + slot_of(id), id);
	clear_slot(server, id);
	return work;
}

/* Writes in bursts, as send_bursts() sends. */
static void write_bursts(unsigned int reported)
{
	struct work work, empty = { .operation = OP_SEND }, receive = { .operation = OP_RECEIVE };

	add_local(&receive, &server->buffer, BURST * SLOT, 1);
	for (uint64_t first = 0, id; first < messages(); first += BURST) {
		for (id = first; id < first + BURST; id++) {
			work = prepare_write(OP_WRITE, id);
			work.suppressed = (id + 1) % reported;
			post(pair.client_ep, &work, id);
		}
		for (id = first; id < first + BURST; id++)
			if ((id + 1) % reported == 0)
				expect_request(id, DAT_DTO_RDMA_WRITE);

		/* On iWARP a write completes when it leaves: only a later send shows it there. */
		post(pair.server_ep, &receive, id);
		post(pair.client_ep, &empty, id);
		expect_done(client, client->request_evd, DAT_DTO_COMPLETION_EVENT, id,
			    DAT_DTO_SEND, 0);
		expect_done(server, server->recv_evd, DAT_DTO_COMPLETION_EVENT, id,
			    DAT_DTO_RECEIVE, 0);
		for (id = first; id < first + BURST; id++)
			expect_written(id);
	}
}

static void run_write(const struct model *model)
{
	start(model);
	write_bursts(1);
	finish();
}

ON_SOFT(write)
ON_MLX5(write)
ON_BNXT_RE(write)

static void run_suppressed_write(const struct model *model)
{
	start(model);
	write_bursts(BURST / 2);
	if (model == &standin_mlx5)
		EXPECT_GT(standin_unsignalled(), messages() / 2);
	finish();
}

ON_SOFT(suppressed_write)
ON_MLX5(suppressed_write)
ON_BNXT_RE(suppressed_write)

/* The first endpoints have a doorbell each, which they give back. The rest share one, and work. */
static void run_many_endpoints(const struct model *model)
{
	DAT_EP_HANDLE eps[2 * THREAD_DOMAINS];

	open_nodes(model);
	for (int round = 0; round < 2; round++) {
		for (unsigned int i = 0; i < ARRAY_SIZE(eps); i++) {
			eps[i] = make_ep(i % 2 ? client : server, NULL);
			/* Each IA may keep an unused QP. */
			if (!round)
				EXPECT_EQ(standin_doorbells(), MIN(i, THREAD_DOMAINS) + 1);
		}
		EXPECT_EQ(standin_doorbells(), THREAD_DOMAINS + 1);
		for (unsigned int i = 0; !round && i < ARRAY_SIZE(eps); i++)
			EXPECT_OK(dat_ep_free(eps[i]));
	}
	connect_nodes(DAT_HANDLE_NULL);
	watch_thread();
	send_bursts(DAT_HANDLE_NULL, 1);
	finish();
}

ON_MLX5(many_endpoints)

static void run_read(const struct model *model)
{
	start(model);
	for (uint64_t id = 0; id < messages(); id++) {
		struct work work = shaped(OP_READ, client, id);

		set_remote(&work, &server->buffer, slot_of(id));
		fill_pattern(server->buffer.data + slot_of(id), length_of(id), id);
		clear_slot(client, id);
		post(pair.client_ep, &work, id);
		expect_request(id, DAT_DTO_RDMA_READ);
		expect_laid_out(client, id);
	}
	finish();
}

ON_SOFT(read)
ON_MLX5(read)
ON_BNXT_RE(read)

static void run_immediate(const struct model *model)
{
	struct work work, receive = { .operation = OP_RECEIVE };
	DAT_EVENT event;

	if (transport_is("siw"))
		SKIP("iWARP has no immediate data");
	start(model);
	add_local(&receive, &server->buffer, BURST * SLOT, 1);
	for (uint64_t id = 0; id < messages(); id++) {
		work = prepare_write(OP_WRITE_IMMEDIATE, id);
		work.immediate = random_u64();
		post(pair.server_ep, &receive, id);
		post(pair.client_ep, &work, id);
		event = expect_done(client, client->request_evd, DAT_IB_DTO_EVENT, id,
				    DAT_IB_DTO_RDMA_WRITE_IMMED, length_of(id));
		expect_extension(&event, DAT_IB_RDMA_WRITE_IMMED);
		event = expect_done(server, server->recv_evd, DAT_IB_DTO_EVENT, id,
				    DAT_IB_DTO_RECV_IMMED, length_of(id));
		EXPECT_EQ(expect_extension(&event, DAT_IB_RDMA_WRITE_IMMED_DATA).val.immed.data,
			  work.immediate);
		expect_written(id);
	}
	finish();
}

ON_SOFT(immediate)
ON_MLX5(immediate)
ON_BNXT_RE(immediate)

/* Runs an atomic on the region's first word, which it must turn into @result. */
static void change_word(struct work work, const struct region *region, uint64_t result, uint64_t id)
{
	const uint64_t *word = (void *)region->data, *fetched = (void *)clear_slot(client, id);
	bool adds = work.operation == OP_FETCH_ADD;
	uint64_t before = *word;
	DAT_EVENT event;

	add_local(&work, &client->buffer, slot_of(id), sizeof(*word));
	set_remote(&work, region, 0);
	post(pair.client_ep, &work, id);
	event = expect_done(client, client->request_evd, DAT_IB_DTO_EVENT, id,
			    adds ? DAT_IB_DTO_FETCH_ADD : DAT_IB_DTO_CMP_SWAP, sizeof(*word));
	expect_extension(&event, adds ? DAT_IB_FETCH_AND_ADD : DAT_IB_CMP_AND_SWAP);
	EXPECT_EQ(*fetched, before);
	EXPECT_EQ(*word, result);
}

static void run_atomics(const struct model *model)
{
	struct work add = { .operation = OP_FETCH_ADD }, swap = { .operation = OP_COMPARE_SWAP };
	struct region region;
	uint64_t value = 0;

	if (transport_is("siw"))
		SKIP("iWARP has no atomics");
	start(model);
	region = make_region(server, NULL, KIB,
			     DAT_MEM_PRIV_ALL_FLAG | DAT_IB_MEM_PRIV_REMOTE_ATOMIC);
	for (uint64_t id = 0; id < messages(); id += 3) {
		test_context("atomics from %llu", (unsigned long long)id);
		add.operand = random_u64();
		value += add.operand;
		change_word(add, &region, value, id);
		swap.operand = random_u64();
		swap.compare = ~value;
		change_word(swap, &region, value, id + 1);
		swap.compare = value;
		value = swap.operand;
		change_word(swap, &region, value, id + 2);
	}
	finish();
}

ON_SOFT(atomics)
ON_MLX5(atomics)
