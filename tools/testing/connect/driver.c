// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The driver fails a command. A seccomp filter makes the calls on one uverbs file do so. */
#include <stddef.h>
#include <sys/syscall.h>
#include <linux/filter.h>
#include <linux/seccomp.h>

#include "connect.h"

/* The descriptor of the IA that was opened after @earlier others. */
static int find_uverbs(int earlier)
{
	for (int fd = 0; fd < 1024; fd++) {
		char name[32], target[64] = "";

		snprintf(name, sizeof(name), "/proc/self/fd/%d", fd);
		if (readlink(name, target, sizeof(target) - 1) > 0 &&
		    strstr(target, "/infiniband/uverbs") && !earlier--)
			return fd;
	}
	FAIL("no uverbs file is open");
}

/* From now on, and in every thread. */
static void break_driver(int fd)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_ioctl, 1, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_write, 0, 3),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[0])),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, fd, 0, 1),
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
	break_driver(find_uverbs(0));
	EXPECT_RET(dat_pz_create(node.ia, &pz), DAT_INTERNAL_ERROR);
	expect_message("ibv_alloc_pd");
}

/* A failure on this side is not the peer's refusal. iWARP needs its QP before the call returns. */
TEST(driver_error_fails_the_connect)
{
	struct pair pair;
	DAT_CONN_QUAL qualifier = pair_listen(&pair);

	EXPECT_OK(post_recv(pair.client_ep, local_segment(&pair.client.buffer, 0, 8), 1));
	break_driver(find_uverbs(0));
	if (IWARP) {
		EXPECT_RET(connect_with(pair.client_ep, pair.server.address, qualifier, SECOND, 0,
					NULL), DAT_INTERNAL_ERROR);
		EXPECT_STATE(pair.client_ep, DAT_EP_STATE_UNCONNECTED);
	} else {
		EXPECT_OK(dat_cr_accept(pair_request(&pair, qualifier), pair.server_ep, 0, NULL));
		EXPECT_OUTCOME(pair.client.conn_evd, pair.client_ep, BROKEN);
		EXPECT_OUTCOME(pair.server.conn_evd, pair.server_ep, ACCEPT_FAILED);
		EXPECT_DTO_STATUS(pair.client.recv_evd, 1, DAT_DTO_ERR_FLUSHED);
	}
	expect_message("ibv_modify_qp");
}

TEST(driver_error_fails_the_accept)
{
	struct pair pair;
	DAT_CR_HANDLE request = pair_request(&pair, pair_listen(&pair));

	break_driver(find_uverbs(1));
	if (IWARP) {
		EXPECT_RET(dat_cr_accept(request, pair.server_ep, 0, NULL), DAT_INTERNAL_ERROR);
		EXPECT_OK(dat_cr_reject(request, 0, NULL));
		EXPECT_OUTCOME(pair.client.conn_evd, pair.client_ep, PEER_REJECTED);
	} else {
		EXPECT_OK(dat_cr_accept(request, pair.server_ep, 0, NULL));
		EXPECT_OUTCOME(pair.server.conn_evd, pair.server_ep, ACCEPT_FAILED);
		EXPECT_OUTCOME(pair.client.conn_evd, pair.client_ep, NON_PEER_REJECTED);
	}
	expect_message("ibv_modify_qp");
}
