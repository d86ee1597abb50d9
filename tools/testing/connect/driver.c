// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The driver fails a command. A seccomp filter makes the calls on the process's uverbs file do
 * so. Its IAs share that file, so the sound end of a connection is in a child.
 */
#include <stddef.h>
#include <sys/syscall.h>
#include <linux/filter.h>
#include <linux/seccomp.h>

#include "connect.h"
#include "uverbs.h"

static int find_uverbs(void)
{
	for (int fd = 0; fd < 1024; fd++)
		if (is_uverbs(fd))
			return fd;
	FAIL("no uverbs file is open");
}

/* From now on, and in every thread. */
static void break_driver(void)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_ioctl, 1, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_write, 0, 3),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[0])),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, find_uverbs(), 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EREMOTEIO),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog program = { ARRAY_SIZE(code), code };

	if (!strcmp(env_string("KERNEL"), "debug"))
		SKIP("the debug kernel is built without seccomp");
	EXPECT(!syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &program));
}

/* The harness keeps what a case prints in a file. */
static void expect_message(const char *call)
{
	char text[1024] = "", wanted[128];

	EXPECT_SYS(pread(STDERR_FILENO, text, sizeof(text) - 1, 0));
	snprintf(wanted, sizeof(wanted), "daplt: %s: %s failed: %s\n", env_string("RDMA_DEV"), call,
		 strerror(EREMOTEIO));
	EXPECT_STR(text, wanted);
}

TEST(driver_error_is_named)
{
	struct node node;
	DAT_PZ_HANDLE pz;

	node_open(&node);
	break_driver();
	EXPECT_RET(dat_pz_create(node.ia, &pz), DAT_INTERNAL_ERROR);
	expect_message("ibv_alloc_pd");
}

static void accept_in_vain(void *channel)
{
	DAT_CONN_QUAL qualifier;
	struct node node;
	DAT_EP_HANDLE ep;

	node_open(&node);
	ep = make_ep(&node, NULL);
	listen_any(&node, &qualifier);
	tell(channel, qualifier);
	if (IWARP)
		return;
	EXPECT_OK(dat_cr_accept(next_request(&node), ep, 0, NULL));
	EXPECT_OUTCOME(node.conn_evd, ep, ACCEPT_FAILED);
}

/* A failure on this side is not the peer's refusal. iWARP needs its QP before the call returns. */
TEST(driver_error_fails_the_connect)
{
	struct channel channel = open_channel();
	pid_t server = spawn(accept_in_vain, &channel);
	DAT_CONN_QUAL qualifier = hear(&channel);
	struct node node;
	DAT_EP_HANDLE ep;

	node_open(&node);
	ep = make_ep(&node, NULL);
	EXPECT_OK(post_recv(ep, local_segment(&node.buffer, 0, 8), 1));
	break_driver();
	if (IWARP) {
		EXPECT_RET(connect_with(ep, node.address, qualifier, SECOND, 0, NULL),
			   DAT_INTERNAL_ERROR);
		EXPECT_STATE(ep, DAT_EP_STATE_UNCONNECTED);
	} else {
		start_connect(ep, node.address, qualifier);
		EXPECT_OUTCOME(node.conn_evd, ep, BROKEN);
		EXPECT_DTO_STATUS(node.recv_evd, 1, DAT_DTO_ERR_FLUSHED);
	}
	join(server);
	expect_message("ibv_modify_qp");
}

static void connect_in_vain(void *qualifier)
{
	struct node node;
	DAT_EP_HANDLE ep;

	node_open(&node);
	ep = make_ep(&node, NULL);
	start_connect(ep, node.address, *(DAT_CONN_QUAL *)qualifier);
	EXPECT_OUTCOME(node.conn_evd, ep, IWARP ? PEER_REJECTED : NON_PEER_REJECTED);
}

TEST(driver_error_fails_the_accept)
{
	DAT_CONN_QUAL qualifier;
	DAT_CR_HANDLE request;
	struct node node;
	DAT_EP_HANDLE ep;
	pid_t client;

	node_open(&node);
	ep = make_ep(&node, NULL);
	listen_any(&node, &qualifier);
	client = spawn(connect_in_vain, &qualifier);
	request = next_request(&node);
	break_driver();
	if (IWARP) {
		EXPECT_RET(dat_cr_accept(request, ep, 0, NULL), DAT_INTERNAL_ERROR);
		EXPECT_OK(dat_cr_reject(request, 0, NULL));
	} else {
		EXPECT_OK(dat_cr_accept(request, ep, 0, NULL));
		EXPECT_OUTCOME(node.conn_evd, ep, ACCEPT_FAILED);
	}
	join(client);
	expect_message("ibv_modify_qp");
}
