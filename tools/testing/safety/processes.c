// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* fork, exec and signals. */
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "safety.h"

#define INHERITED	"SAFETY_INHERITED_FD"

static void use_parents_file(void *arg)
{
	struct raw_node *node = arg;
	unsigned char resident;

	EXPECT_ERRNO(mincore(node->control.ring, 1, &resident), ENOMEM);
	EXPECT_ERRNO(raw_map_ring(&node->control), EPERM);
	EXPECT_ERRNO(mincore(node->usage, 1, &resident), ENOMEM);
	EXPECT(!raw_map_usage(node->fd, 1) && errno == EPERM);
	EXPECT_ERRNO(raw_disconnect(node, 0), EPERM);
	EXPECT_ERRNO(raw_wait(&node->control, 0, 0), EPERM);
	EXPECT_ERRNO(raw_free(node->fd, node->ep, DAPLT_TYPE_EP), EPERM);
	EXPECT_ERRNO(ioctl(node->fd, DAPLT_IA_CLOSE, &ARGS(ia_close)), EPERM);
	EXPECT_SYS(close(node->fd));
}

TEST(child_cannot_drive_its_parents_file)
{
	struct raw_pair pair;

	become_nobody();
	raw_pair_open(&pair);
	raw_pair_connect(&pair);
	join(spawn(use_parents_file, &pair.client));
	raw_pair_exchange(&pair);
}

static void use_parents_handles(void *arg)
{
	struct pair *pair = arg;
	DAT_EVENT event;

	EXPECT_RET(post_send(pair->client_ep, local_segment(&pair->client.buffer, 0, 8), 0),
		   DAT_INVALID_HANDLE);
	EXPECT_RET(dat_evd_dequeue(pair->client.recv_evd, &event), DAT_INVALID_HANDLE);
	EXPECT_RET(dat_ep_free(pair->client_ep), DAT_INVALID_HANDLE);
	EXPECT_RET(dat_lmr_free(pair->client.buffer.lmr), DAT_INVALID_HANDLE);
}

TEST(child_cannot_use_its_parents_handles)
{
	struct pair pair;

	become_nobody();
	pair_start(&pair);
	join(spawn(use_parents_handles, &pair));
	pair_exchange(&pair);
}

static void work_alone(void *unused)
{
	struct pair pair;

	pair_start(&pair);
	pair_exchange(&pair);
}

/* With a child alive, a write to registered memory must not give the parent a fresh copy. */
TEST(fork_leaves_the_parent_working)
{
	struct pair pair;

	become_nobody();
	pair_start(&pair);
	spawn(stay, NULL);
	pair_exchange(&pair);
	join(spawn(work_alone, NULL));
	pair_exchange(&pair);
}

static void *open_and_close(void *done)
{
	struct node node;

	for (size_t i = 0; i < scaled(4); i++) {
		node_open(&node);
		for (int evds = 0; evds < 16; evds++) {
			node.recv_evd = make_evd(&node, 8, DAT_EVD_DTO_FLAG);
			make_ep(&node, NULL);
		}
		node_close(&node);
	}
	__atomic_store_n((bool *)done, true, __ATOMIC_RELAXED);
	return NULL;
}

/* Any of these would make the device's removal wait for the child. */
static void expect_no_device_file(void *unused)
{
	for (int fd = 0; fd < 32; fd++) {
		char path[32], target[64] = {};

		snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
		if (readlink(path, target, sizeof(target) - 1) > 0 &&
		    (strstr(target, "/dev/infiniband") || strstr(target, "[infinibandevent]") ||
		     strstr(target, RAW_DEVICE)))
			FAIL("the child has %s", target);
	}
	_exit(0);
}

TEST(fork_beside_an_open_or_close_inherits_nothing)
{
	struct node node;
	bool done = false;

	become_nobody();
	/* The provider cannot see a fork that comes while it is being loaded. */
	node_open(&node);
	node_close(&node);
	start_thread(open_and_close, &done);
	while (!__atomic_load_n(&done, __ATOMIC_RELAXED))
		join(spawn(expect_no_device_file, NULL));
}

struct visitor {
	DAT_CONN_QUAL qualifier;
	void (*then)(struct node *node, DAT_EP_HANDLE ep);
};

static void visit(void *arg)
{
	const struct visitor *visitor = arg;
	struct node node;
	DAT_EP_HANDLE ep;

	node_open(&node);
	ep = make_ep(&node, NULL);
	start_connect(ep, node.address, visitor->qualifier);
	EXPECT_EVENT(node.conn_evd, DAT_CONNECTION_EVENT_ESTABLISHED);
	raise(SIGSTOP);
	visitor->then(&node, ep);
}

/* Returns a child that is connected to @node, and is going on to do @then. */
static pid_t host_visitor(struct node *node, void (*then)(struct node *node, DAT_EP_HANDLE ep))
{
	struct visitor visitor = { .then = then };
	pid_t child;

	become_nobody();
	node_open(node);
	listen_any(node, &visitor.qualifier);
	child = spawn(visit, &visitor);
	EXPECT_OK(dat_cr_accept(next_request(node), make_ep(node, NULL), 0, NULL));
	EXPECT_EVENT(node->conn_evd, DAT_CONNECTION_EVENT_ESTABLISHED);
	await_stop(child);
	EXPECT_SYS(kill(child, SIGCONT));
	return child;
}

static void leave_an_orphan(struct node *node, DAT_EP_HANDLE ep)
{
	spawn(stay, NULL);
}

TEST(orphan_keeps_no_connection_alive)
{
	struct node node;

	join(host_visitor(&node, leave_an_orphan));
	expect_connection_end(&node);
}

static void become_sleep(struct node *node, DAT_EP_HANDLE ep)
{
	EXPECT_SYS(execlp("sleep", "sleep", "infinity", NULL));
}

TEST(exec_ends_connections)
{
	struct node node;
	pid_t child = host_visitor(&node, become_sleep);

	expect_connection_end(&node);
	EXPECT_EQ(waitpid(child, NULL, WNOHANG), 0);
}

/* The second half of the next case. */
static void __attribute__((__constructor__)) use_inherited_file(void)
{
	if (!getenv(INHERITED))
		return;
	EXPECT_ERRNO(ioctl(env_number(INHERITED, 0), DAPLT_CNO_CREATE, &ARGS(cno_create)), EPERM);
	exit(0);
}

static void exec_with_file(void *unused)
{
	struct raw_pair pair;
	char number[16];

	raw_pair_open(&pair);
	raw_pair_connect(&pair);
	snprintf(number, sizeof(number), "%d", dup(pair.client.fd));
	EXPECT_SYS(setenv(INHERITED, number, 1));
	EXPECT_SYS(execl("/proc/self/exe", "safety", NULL));
}

TEST(file_is_useless_after_exec)
{
	become_nobody();
	join(spawn(exec_with_file, NULL));
}

/* Both waits, as their structures have the time-out in the same place. */
struct waiter {
	int fd;
	unsigned long command;
	union {
		struct daplt_evd_wait evd;
		struct daplt_cno_wait cno;
	} args;
	struct raw_evd evd;
	pid_t task;
	int error;
};

static void prepare_waiter(struct waiter *waiter, bool on_cno, uint64_t timeout_us)
{
	uint32_t cno;

	*waiter = (struct waiter){ .fd = raw_open_ia(), .command = DAPLT_EVD_WAIT };
	waiter->evd = raw_make_evd(waiter->fd, 4, -1);
	waiter->args.evd = ARGS(evd_wait, .evd = waiter->evd.handle,
				.sequence = raw_sequence(&waiter->evd), .timeout_us = timeout_us);
	if (!on_cno)
		return;
	cno = raw_make_cno(waiter->fd).out_handle;
	EXPECT_SYS(ioctl(waiter->fd, DAPLT_EVD_MODIFY,
			 &ARGS(evd_modify, .evd = waiter->evd.handle, .length = 4, .cno = cno)));
	waiter->command = DAPLT_CNO_WAIT;
	waiter->args.cno = ARGS(cno_wait, .cno = cno, .timeout_us = timeout_us);
}

static void *wait_once(void *arg)
{
	struct waiter *waiter = arg;

	__atomic_store_n(&waiter->task, gettid(), __ATOMIC_RELEASE);
	waiter->error = ioctl(waiter->fd, waiter->command, &waiter->args) ? errno : 0;
	return NULL;
}

static pthread_t start_waiter(struct waiter *waiter)
{
	pthread_t thread;

	waiter->task = 0;
	thread = start_thread(wait_once, waiter);
	EXPECT_SOON(is_asleep(__atomic_load_n(&waiter->task, __ATOMIC_ACQUIRE)));
	return thread;
}

static void wake_waiter(struct waiter *waiter, pthread_t thread)
{
	waiter->evd.ring->state = DAPLT_RING_READY;
	EXPECT_SYS(raw_notify(&waiter->evd));
	pthread_join(thread, NULL);
	EXPECT_EQ(waiter->error, 0);
}

static void ignore(int signal)
{
}

TEST(signal_handler_ends_every_wait)
{
	const uint64_t timeout_us = 100ULL * patience_us();
	struct waiter waiter;
	pthread_t thread;

	become_nobody();
	for (int variant = 0; variant < 4; variant++) {
		struct sigaction action = { .sa_handler = ignore,
					    .sa_flags = variant & 2 ? SA_RESTART : 0 };

		test_context("variant %d", variant);
		EXPECT_SYS(sigaction(SIGUSR1, &action, NULL));
		prepare_waiter(&waiter, variant & 1, timeout_us);
		thread = start_waiter(&waiter);
		pthread_kill(thread, SIGUSR1);
		pthread_join(thread, NULL);
		EXPECT_EQ(waiter.error, EINTR);
		EXPECT_LT(waiter.args.evd.timeout_us, timeout_us);
		EXPECT_GT(waiter.args.evd.timeout_us, timeout_us - patience_us());
		wake_waiter(&waiter, start_waiter(&waiter));
	}
}

static void wait_through_a_stop(void *on_cno)
{
	struct waiter waiter;
	pthread_t thread;

	prepare_waiter(&waiter, on_cno, DAPLT_FOREVER);
	thread = start_waiter(&waiter);
	raise(SIGSTOP);
	EXPECT_SOON(is_asleep(waiter.task));
	wake_waiter(&waiter, thread);
}

TEST(stop_and_continue_end_no_wait)
{
	become_nobody();
	for (uintptr_t on_cno = 0; on_cno < 2; on_cno++) {
		pid_t child = spawn(wait_through_a_stop, (void *)on_cno);

		await_stop(child);
		EXPECT_SYS(kill(child, SIGCONT));
		join(child);
	}
}

TEST(free_and_close_end_every_wait)
{
	struct waiter waiter;
	pthread_t thread;

	become_nobody();
	for (int variant = 0; variant < 4; variant++) {
		test_context("variant %d", variant);
		prepare_waiter(&waiter, variant & 1, DAPLT_FOREVER);
		thread = start_waiter(&waiter);
		if (variant & 2)
			EXPECT_SYS(ioctl(waiter.fd, DAPLT_IA_CLOSE, &ARGS(ia_close)));
		else
			EXPECT_SYS(raw_free(waiter.fd, waiter.evd.handle, DAPLT_TYPE_EVD));
		pthread_join(thread, NULL);
		/* A CNO that loses its last EVD returns none. */
		if (variant == 1 || (variant == 3 && !waiter.error))
			EXPECT_EQ(waiter.error | waiter.args.cno.out_evd, 0);
		else
			EXPECT_EQ(waiter.error, ECANCELED);
	}
}
