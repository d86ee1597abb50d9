// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* What the translation adds to a post or a dequeue, counted by stepping through one. */
#include <dlfcn.h>
#include <signal.h>
#include <ucontext.h>

#include "fixture.h"

#define MOST_INSTRUCTIONS	40
#define TRAP_FLAG		0x100

#ifdef __x86_64__
static struct pair pair;
static void *steps[1 << 16];
static size_t step_count;
static bool stepping;

static void step(int signal, siginfo_t *info, void *context)
{
	greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;

	if (step_count < ARRAY_SIZE(steps))
		steps[step_count++] = (void *)registers[REG_RIP];
	if (__atomic_load_n(&stepping, __ATOMIC_SEQ_CST))
		registers[REG_EFL] |= TRAP_FLAG;
	else
		registers[REG_EFL] &= ~TRAP_FLAG;
}

static void start_stepping(void)
{
	struct sigaction action = { .sa_sigaction = step, .sa_flags = SA_SIGINFO };

	EXPECT_SYS(sigaction(SIGTRAP, &action, NULL));
	step_count = 0;
	__atomic_store_n(&stepping, true, __ATOMIC_SEQ_CST);
	raise(SIGTRAP);
}

static void expect_cheap(const char *call, DAT_RETURN result, DAT_RETURN wanted)
{
	size_t own = 0;
	struct dl_find_object library;

	__atomic_store_n(&stepping, false, __ATOMIC_SEQ_CST);
	test_context("%s", call);
	EXPECT_RET(result, wanted);
	EXPECT_LT(step_count, ARRAY_SIZE(steps));
	EXPECT_EQ(_dl_find_object(dat_evd_dequeue, &library), 0);
	for (size_t i = 0; i < step_count; i++)
		own += steps[i] >= library.dlfo_map_start && steps[i] < library.dlfo_map_end;
	printf("    %s: %zu instructions\n", call, own);
	EXPECT_GT(own, 0);
	EXPECT_LE(own, MOST_INSTRUCTIONS);
}

#define EXPECT_CHEAP(name, call, wanted) (start_stepping(), expect_cheap(name, call, wanted))

TEST(translation_costs_40_instructions)
{
	struct node *client = &pair.client, *server = &pair.server;
	DAT_RMR_TRIPLET remote;
	DAT_LMR_TRIPLET local;
	DAT_BOOLEAN idle;
	DAT_EVENT event;
	DAT_COUNT more;

	pair_start(&pair);
	local = local_segment(&client->buffer, 0, 8);
	remote = remote_segment(&server->buffer, 0, 8);
	EXPECT_OK(post_recv(pair.server_ep, local_segment(&server->buffer, 0, 8), 0));
	EXPECT_CHEAP("empty dequeue", dat_evd_dequeue(client->request_evd, &event),
		     DAT_QUEUE_EMPTY);
	EXPECT_CHEAP("receive", post_recv(pair.client_ep, local, 0), DAT_SUCCESS);
	EXPECT_CHEAP("send", post_send(pair.client_ep, local, 0), DAT_SUCCESS);
	EXPECT_CHEAP("write", post_write(pair.client_ep, local, remote, 0), DAT_SUCCESS);
	EXPECT_CHEAP("read", post_read(pair.client_ep, local, remote, 0), DAT_SUCCESS);
	EXPECT_SOON(!dat_ep_get_status(pair.client_ep, NULL, NULL, &idle) && idle);
	EXPECT_CHEAP("dequeue", dat_evd_dequeue(client->request_evd, &event), DAT_SUCCESS);
	EXPECT_CHEAP("wait", dat_evd_wait(client->request_evd, 0, 1, &event, &more), DAT_SUCCESS);
}
#endif
