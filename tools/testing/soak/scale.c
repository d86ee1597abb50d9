// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* What one user gets under default settings. It needs a guest with 8 GiB. */
#include <signal.h>
#include <sys/wait.h>

#include "admin.h"
#include "fixture.h"

#define WANTED		100000

/* A QP of rxe or siw takes two mappings, so no one process can have all of the EPs. */
static void make_share(void *arg)
{
	int *made = arg;
	struct region region;
	struct pair pair;
	struct node *node = &pair.client;

	pair_open(&pair, NULL);
	for (DAT_COUNT i = 0; i < node->attr.max_eps && *made < WANTED; i++, ++*made) {
		test_context("number %d", *made);
		EXPECT_OK(dat_ep_create(node->ia, node->pz, node->recv_evd, node->request_evd,
					node->conn_evd, NULL, &pair.client_ep));
		EXPECT_OK(register_region(node, node->buffer.data, KIB, DAT_MEM_PRIV_ALL_FLAG,
					  &region));
	}
	pair_connect(&pair);
	pair_exchange(&pair);
	raise(SIGSTOP);
	pair_close(&pair);
}

TEST_LIMIT(hundred_thousand_eps_and_lmrs, 3600)
{
	int *made = map_shared(sizeof(*made)), count = 0, status;
	uint64_t start = now_us(), free_kib;
	pid_t children[8];

	admin_start();
	become_nobody();
	free_kib = read_labelled("/proc/meminfo", "MemAvailable:");
	if (free_kib < 6 * MIB)
		SKIP("the guest has too little memory; give it GUEST='--memory 8192'");
	for (; *made < WANTED; count++) {
		EXPECT_LT(count, ARRAY_SIZE(children));
		children[count] = spawn(make_share, made);
		EXPECT_SYS(waitpid(children[count], &status, WUNTRACED));
		EXPECT(WIFSTOPPED(status));
	}
	printf("%d of each in %d processes: %lu s, %lu MiB\n", *made, count,
	       (now_us() - start) / 1000000,
	       (free_kib - read_labelled("/proc/meminfo", "MemAvailable:")) / KIB);
	while (count--) {
		EXPECT_SYS(kill(children[count], SIGCONT));
		join(children[count]);
	}
	admin_await_idle_device();
}
