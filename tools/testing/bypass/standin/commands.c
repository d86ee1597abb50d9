// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The stand-in's kernel driver. The part of a command that all drivers share goes
 * to rxe, on the same file, so every object has a real shadow: the module finds
 * the QP and the channel that it is told of, and the kernel checks each change of
 * state. The model answers the driver's part. The shadows never carry data.
 */
#include <infiniband/verbs.h>
#include <sys/syscall.h>

#include "model.h"

/* Room for the shared part of a command or reply, and for rxe's part of a reply */
#define SHARED_WORDS	32
#define RXE_REPLY_SIZE	64

struct call {
	struct context *context;
	const void *command, *driver_in;
	void *reply, *driver_out;
};

static struct context *find_context(int fd)
{
	struct context *context = standin.contexts;

	while (context && context->fd != fd)
		context = context->next;
	EXPECT(context);
	return context;
}

static struct object **find_link(const struct call *call, enum kind kind, uint32_t handle)
{
	for (struct object **link = &standin.objects; *link; link = &(*link)->next)
		if ((*link)->context == call->context && (*link)->kind == kind &&
		    (*link)->handle == handle)
			return link;
	FAIL("the stand-in has no object %u of kind %d", handle, kind);
}

static void *find(const struct call *call, enum kind kind, uint32_t handle)
{
	return *find_link(call, kind, handle);
}

static void *add(const struct call *call, enum kind kind, uint32_t handle, size_t size)
{
	struct object *object = calloc(1, size);

	EXPECT(object);
	*object = (struct object){ standin.objects, call->context, kind, handle };
	standin.objects = object;
	return object;
}

static void drop(const struct call *call, enum kind kind, uint32_t handle)
{
	struct object **link = find_link(call, kind, handle), *object = *link;

	*link = object->next;
	free(object);
}

static void get_context(const struct call *call)
{
	standin.model->open(call->driver_in, call->driver_out);
}

static void query_device(const struct call *call)
{
	standin.model->describe(call->reply);
}

static void alloc_pd(const struct call *call)
{
	const struct ib_uverbs_alloc_pd_resp *reply = call->reply;

	standin.model->create_pd(reply->pd_handle, call->driver_out);
}

static void reg_mr(const struct call *call)
{
	const struct ib_uverbs_reg_mr *command = call->command;
	const struct ib_uverbs_reg_mr_resp *reply = call->reply;
	struct mr *mr = add(call, KIND_MR, reply->mr_handle, sizeof(*mr));

	EXPECT_EQ(command->hca_va, command->start);
	mr->pd = command->pd_handle;
	mr->lkey = reply->lkey;
	mr->rkey = reply->rkey;
	mr->access = command->access_flags;
	mr->start = command->start;
	mr->length = command->length;
}

static void dereg_mr(const struct call *call)
{
	const struct ib_uverbs_dereg_mr *command = call->command;

	drop(call, KIND_MR, command->mr_handle);
}

static void create_cq(const struct call *call)
{
	const struct ib_uverbs_create_cq *command = call->command;
	struct ib_uverbs_create_cq_resp *reply = call->reply;
	struct cq *cq = add(call, KIND_CQ, reply->cq_handle, sizeof(*cq));

	standin.model->create_cq(cq, command, call->driver_in, call->driver_out);
	reply->cqe = cq->ring.size - 1;
}

static void destroy_cq(const struct call *call)
{
	const struct ib_uverbs_destroy_cq *command = call->command;

	drop(call, KIND_CQ, command->cq_handle);
}

static void create_srq(const struct call *call)
{
	const struct ib_uverbs_create_srq *command = call->command;
	struct ib_uverbs_create_srq_resp *reply = call->reply;
	struct rq *srq = add(call, KIND_SRQ, reply->srq_handle, sizeof(*srq));

	srq->pd = command->pd_handle;
	srq->number = reply->srq_handle;
	srq->shared = true;
	standin.model->create_srq(srq, command, call->driver_in, call->driver_out);
	reply->max_wr = command->max_wr;
	reply->max_sge = command->max_sge;
}

static void destroy_srq(const struct call *call)
{
	const struct ib_uverbs_destroy_srq *command = call->command;

	drop(call, KIND_SRQ, command->srq_handle);
}

static void create_qp(const struct call *call)
{
	const struct ib_uverbs_create_qp *command = call->command;
	struct ib_uverbs_create_qp_resp *reply = call->reply;
	struct qp *qp = add(call, KIND_QP, reply->qp_handle, sizeof(*qp));

	qp->pd = command->pd_handle;
	qp->number = reply->qpn;
	qp->signal_all = command->sq_sig_all;
	qp->send_cq = find(call, KIND_CQ, command->send_cq_handle);
	qp->receive_cq = find(call, KIND_CQ, command->recv_cq_handle);
	qp->own_rq.object.context = call->context;
	qp->own_rq.pd = qp->pd;
	qp->own_rq.number = qp->number;
	qp->rq = command->is_srq ? find(call, KIND_SRQ, command->srq_handle) : &qp->own_rq;
	standin.model->create_qp(qp, command, call->driver_in, call->driver_out);

	/* The provider has sized the queues already: how rxe rounds must not show. */
	reply->max_send_wr = command->max_send_wr;
	reply->max_recv_wr = command->max_recv_wr;
	reply->max_send_sge = command->max_send_sge;
	reply->max_recv_sge = command->max_recv_sge;
	reply->max_inline_data = command->max_inline_data;
}

static void modify_qp(const struct call *call)
{
	const struct ib_uverbs_modify_qp *command = call->command;
	struct qp *qp = find(call, KIND_QP, command->qp_handle);

	if (command->attr_mask & IBV_QP_STATE)
		qp->state = command->qp_state;
	if (command->attr_mask & IBV_QP_DEST_QPN)
		qp->peer = command->dest_qp_num;
	if (command->attr_mask & IBV_QP_ACCESS_FLAGS)
		qp->access = command->qp_access_flags;
}

static void destroy_qp(const struct call *call)
{
	const struct ib_uverbs_destroy_qp *command = call->command;

	drop(call, KIND_QP, command->qp_handle);
}

#define WITH_REPLY(name) \
	{ name, sizeof(struct ib_uverbs_##name), sizeof(struct ib_uverbs_##name##_resp) }

static const struct handler {
	void (*run)(const struct call *call);
	size_t command_size, reply_size;
} handlers[] = {
	[IB_USER_VERBS_CMD_GET_CONTEXT] = WITH_REPLY(get_context),
	[IB_USER_VERBS_CMD_QUERY_DEVICE] = WITH_REPLY(query_device),
	[IB_USER_VERBS_CMD_ALLOC_PD] = WITH_REPLY(alloc_pd),
	[IB_USER_VERBS_CMD_REG_MR] = WITH_REPLY(reg_mr),
	[IB_USER_VERBS_CMD_DEREG_MR] = { dereg_mr, sizeof(struct ib_uverbs_dereg_mr) },
	[IB_USER_VERBS_CMD_CREATE_CQ] = WITH_REPLY(create_cq),
	[IB_USER_VERBS_CMD_DESTROY_CQ] = WITH_REPLY(destroy_cq),
	[IB_USER_VERBS_CMD_CREATE_SRQ] = WITH_REPLY(create_srq),
	[IB_USER_VERBS_CMD_DESTROY_SRQ] = WITH_REPLY(destroy_srq),
	[IB_USER_VERBS_CMD_CREATE_QP] = WITH_REPLY(create_qp),
	[IB_USER_VERBS_CMD_MODIFY_QP] = { modify_qp, sizeof(struct ib_uverbs_modify_qp) },
	[IB_USER_VERBS_CMD_DESTROY_QP] = WITH_REPLY(destroy_qp),
};

/* Gives rxe the shared part of the command, and the caller the shared part of rxe's reply. */
static bool tell_rxe(uint32_t number, const struct call *call)
{
	const struct handler *handler = &handlers[number];
	uint64_t reply[SHARED_WORDS] = {};
	struct {
		struct ib_uverbs_cmd_hdr header;
		uint64_t command[SHARED_WORDS];
	} message = { { .command = number } };
	size_t size = sizeof(message.header) + handler->command_size;

	message.header.in_words = size / 4;
	memcpy(message.command, call->command, handler->command_size);
	if (call->reply) {
		message.header.out_words = (handler->reply_size + RXE_REPLY_SIZE) / 4;
		message.command[0] = (uintptr_t)reply;
	}
	if (syscall(SYS_write, call->context->fd, &message, size) < 0)
		return false;
	if (call->reply)
		memcpy(call->reply, reply, handler->reply_size);
	return true;
}

/* It goes first in the list, and so hides a closed file that had the same number. */
static void add_context(int fd)
{
	struct context *context = calloc(1, sizeof(*context));

	EXPECT(context);
	context->fd = fd;
	context->next = standin.contexts;
	standin.contexts = context;
}

static bool answer(int fd, const struct ib_uverbs_cmd_hdr *header)
{
	const struct handler *handler = &handlers[header->command];
	struct call call = { .command = header + 1 };

	if (header->command == IB_USER_VERBS_CMD_GET_CONTEXT)
		add_context(fd);
	call.context = find_context(fd);
	call.driver_in = call.command + handler->command_size;
	if (handler->reply_size) {
		/* A command that has a reply starts with its address. */
		call.reply = (void *)(uintptr_t)*(const uint64_t *)call.command;
		call.driver_out = call.reply + handler->reply_size;
		memset(call.reply, 0, header->out_words * 4);
	}
	if (!tell_rxe(header->command, &call))
		return false;
	handler->run(&call);
	return true;
}

ssize_t standin_command(int fd, const void *data, size_t length)
{
	const struct ib_uverbs_cmd_hdr *header = data;
	bool done;

	switch (header->command) {
	case IB_USER_VERBS_CMD_QUERY_PORT:
	case IB_USER_VERBS_CMD_QUERY_QP:
	case IB_USER_VERBS_CMD_DEALLOC_PD:
	case IB_USER_VERBS_CMD_CREATE_COMP_CHANNEL:
		return syscall(SYS_write, fd, data, length);
	case IB_USER_VERBS_CMD_FLAG_EXTENDED | IB_USER_VERBS_EX_CMD_QUERY_DEVICE:
		/* libibverbs falls back on the plain query. */
		errno = EOPNOTSUPP;
		return -1;
	}
	if (header->command >= ARRAY_SIZE(handlers) || !handlers[header->command].run)
		FAIL("the stand-in does not know uverbs command %#x", header->command);

	pthread_mutex_lock(&standin.lock);
	done = answer(fd, header);
	pthread_mutex_unlock(&standin.lock);
	return done ? (ssize_t)length : -1;
}

void *standin_map(int fd, size_t length, off_t offset)
{
	void *memory = map_memory(length);
	struct context *context;

	pthread_mutex_lock(&standin.lock);
	context = find_context(fd);
	EXPECT_LT(context->map_count, MAX_MAPS);
	context->maps[context->map_count++] = (struct map){ offset, memory };
	pthread_mutex_unlock(&standin.lock);
	return memory;
}

void *standin_mapped(const struct context *context, off_t offset)
{
	for (unsigned int i = 0; i < context->map_count; i++)
		if (context->maps[i].offset == offset)
			return context->maps[i].memory;
	FAIL("the provider has not mapped offset %#lx", offset);
}
