// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/rdma_user_ioctl_cmds.h>
#include <rdma/siw-abi.h>
#include <sys/ioctl.h>

#include "verbs/post.h"
#include "verbs/siw.h"

#define MIN_PAGE_SIZE	4096

/* This model needs no allocation, so a signal handler may use it. */
__thread bool siw_in_doorbell __attribute__((__tls_model__("initial-exec")));

/*
 * siw's doorbell writes to the socket in the caller's context, and raises SIGPIPE if the
 * peer has just left. Blocking that would cost each post two system calls.
 */
static void siw_handle_sigpipe(int number)
{
	if (READ_ONCE(siw_in_doorbell))
		return;
	signal(number, SIG_DFL);
	raise(number);
}

/* A program that handles or ignores SIGPIPE survives it already. */
static void siw_catch_sigpipe(void)
{
	struct sigaction action;

	if (!sigaction(SIGPIPE, NULL, &action) && action.sa_handler == SIG_DFL)
		signal(SIGPIPE, siw_handle_sigpipe);
}

void siw_detect(struct context *context)
{
	struct limits *limits = &context->limits;

	if (limits->attr.vendor_id != SIW_VENDOR)
		return;
	context->driver = DRIVER_SIW;
	siw_catch_sigpipe();
	/* It never signals a CQ that is armed for solicited receives. */
	limits->caps &= ~(CAP_SOLICITED | CAP_READ_NEEDS_REMOTE_WRITE);
	limits->max_depth -= siw_own_requests(context);
}

/* A uverbs command that libsiw does not see. @in is longer than 8 bytes, so it is not inline. */
static int siw_command(const struct context *context, uint32_t command, const void *in,
		       uint16_t in_size, void *out, uint16_t out_size,
		       struct siw_uresp_create_cq *driver_out)
{
	struct ib_uverbs_attr attrs[] = {
		{ .attr_id = UVERBS_ATTR_WRITE_CMD, .len = sizeof(uint64_t), .data = command },
		{ .attr_id = UVERBS_ATTR_CORE_IN, .len = in_size, .data = to_u64(in) },
		{ .attr_id = UVERBS_ATTR_CORE_OUT, .len = out_size, .data = to_u64(out) },
		{ .attr_id = UVERBS_ATTR_UHW_OUT, .len = sizeof(*driver_out),
		  .data = to_u64(driver_out) },
	};
	struct ib_uverbs_ioctl_hdr header = {
		.length = sizeof(header) + sizeof(attrs),
		.object_id = UVERBS_OBJECT_DEVICE,
		.method_id = UVERBS_METHOD_INVOKE_WRITE,
		.num_attrs = ARRAY_SIZE(attrs),
		.driver_id = RDMA_DRIVER_SIW,
	};
	uint64_t request[(sizeof(header) + sizeof(attrs)) / sizeof(uint64_t)];

	memcpy(mempcpy(request, &header, sizeof(header)), attrs, sizeof(attrs));
	return ioctl(context->ibv->cmd_fd, RDMA_VERBS_IOCTL, request);
}

/*
 * libsiw refuses a queue whose mmap() offset is SIW_INVAL_UOBJ_KEY. The kernel always
 * gives out the lowest free offset, so a context would stop at about 70 QPs. This
 * takes that offset with a one-page CQ, which lasts until the context is closed.
 * For a creation that has failed, while no other can hold the offset for a moment.
 * Returns whether to try again, which is true at most once, or sets errno.
 */
bool siw_reserve_offset(struct context *context)
{
	struct ib_uverbs_create_cq create = { .cqe = 1, .comp_channel = -1 };
	uint32_t others[SIW_INVAL_UOBJ_KEY / MIN_PAGE_SIZE + 1], count = 0;
	struct ib_uverbs_destroy_cq_resp destroyed;
	struct siw_uresp_create_cq queue = {};
	struct ib_uverbs_create_cq_resp cq;
	int error = errno ?: ENOMEM;
	bool reserved = false;

	if (context->driver != DRIVER_SIW)
		return false;
	while (queue.cq_key < SIW_INVAL_UOBJ_KEY && count < ARRAY_SIZE(others) &&
	       !siw_command(context, IB_USER_VERBS_CMD_CREATE_CQ, &create, sizeof(create), &cq,
			    sizeof(cq), &queue)) {
		reserved = queue.cq_key == SIW_INVAL_UOBJ_KEY;
		if (!reserved)
			others[count++] = cq.cq_handle;
	}
	while (count--) {
		struct ib_uverbs_destroy_cq destroy = { .cq_handle = others[count] };

		siw_command(context, IB_USER_VERBS_CMD_DESTROY_CQ, &destroy, sizeof(destroy),
			    &destroyed, sizeof(destroyed), &queue);
	}
	errno = error;
	return reserved;
}

static bool siw_has_sigpipe(void)
{
	sigset_t pending;

	return !sigpending(&pending) && sigismember(&pending, SIGPIPE);
}

/*
 * Ending a connection runs siw's connection manager in the caller's context. That
 * raises SIGPIPE if the peer has just left, and discards all pending signals if one
 * interrupts a wait. These two bracket every call that may reach it.
 */
void siw_hide_signals(struct siw_signals *signals, const struct qp *qp)
{
	sigset_t all;

	signals->hidden = qp->context->driver == DRIVER_SIW && qp->prepared;
	if (!signals->hidden)
		return;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &signals->blocked);
	signals->had_sigpipe = sigismember(&signals->blocked, SIGPIPE) && siw_has_sigpipe();
}

void siw_restore_signals(const struct siw_signals *signals)
{
	sigset_t sigpipe;

	if (!signals->hidden)
		return;
	/* A SIGPIPE that was pending already is the thread's own, and has swallowed siw's. */
	sigemptyset(&sigpipe);
	sigaddset(&sigpipe, SIGPIPE);
	if (!signals->had_sigpipe)
		sigtimedwait(&sigpipe, NULL, &(struct timespec){});
	pthread_sigmask(SIG_SETMASK, &signals->blocked, NULL);
}

/*
 * Tells the acceptor that it may send, with an empty write, which its consumer
 * cannot see. If that fails, the connection is ending.
 */
void siw_send_first_frame(struct qp *qp)
{
	/* A completion without an ID is ignored. No key is checked, but some adapters refuse 0. */
	struct ibv_send_wr wr = { .opcode = IBV_WR_RDMA_WRITE, .wr.rdma.rkey = 1 };

	if (qp->context->driver == DRIVER_SIW)
		qp_send(qp, &wr);
}

/*
 * If an MR is deregistered while a message is arriving in it, siw unpins its pages
 * from a softirq, and sleeps on the lock of each one that is not yet marked dirty.
 * Deregistering a twin marks them.
 */
void siw_before_deregister(struct pd *pd, const struct ibv_mr *mr)
{
	struct ibv_mr *twin;

	if (pd->context->driver != DRIVER_SIW || !READ_ONCE(pd->active.count))
		return;
	twin = ibv_reg_mr(pd->ibv, mr->addr, mr->length, IBV_ACCESS_LOCAL_WRITE);
	if (twin)
		ibv_dereg_mr(twin);
}
