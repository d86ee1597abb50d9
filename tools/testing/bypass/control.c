// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The watch sees what the other cases say is not there. */
#include <fcntl.h>
#include <infiniband/verbs.h>
#include <sys/syscall.h>

#include "steps.h"
#include "watch.h"

static void expect_one(struct tally calls, int number)
{
	EXPECT_EQ(calls.doorbells, 0);
	EXPECT_EQ(calls.others, 1);
	EXPECT_EQ(calls.first_other, number);
}

TEST(control_plain_call)
{
	watch_thread();
	expect_one(CALLS_OF(getppid()), SYS_getppid);
	EXPECT_EQ(CALLS_OF(random_u64()).others, 0);
}

/* A wait has to sleep in the module. The stand-in must not hide that. */
static void run_control_wait(const struct model *model)
{
	struct tally calls;
	DAT_RETURN result;
	DAT_EVENT event;
	DAT_COUNT more;

	open_nodes(model);
	watch_thread();
	calls = CALLS_OF(result = dat_evd_wait(pair.client.conn_evd, quiet_us(), 1, &event, &more));
	EXPECT_RET(result, DAT_TIMEOUT_EXPIRED);
	EXPECT_GT(calls.others, 0);
}

ON_SOFT(control_wait)
ON_MLX5(control_wait)
ON_BNXT_RE(control_wait)

/* The first send finds its queue idle, so siw rings too. */
TEST(control_doorbell)
{
	DAT_LMR_TRIPLET none = {};
	struct tally calls;

	open_nodes(NULL);
	connect_nodes(DAT_HANDLE_NULL);
	EXPECT_OK(dat_ep_post_recv(pair.server_ep, 0, &none, cookie(1), 0));
	watch_thread();
	calls = CALLS_OF(EXPECT_OK(dat_ep_post_send(pair.client_ep, 0, &none, cookie(1), 0)));
	EXPECT_EQ(calls.doorbells, 1);
	EXPECT_DTO(pair.server.recv_evd, 1);
}

/* Neither another command on the uverbs file, nor the same bytes on another file, is excused. */
TEST(control_not_a_doorbell)
{
	struct ibv_device **devices = ibv_get_device_list(NULL);
	int null = EXPECT_SYS(open("/dev/null", O_WRONLY));
	struct ib_uverbs_query_port_resp port;
	struct {
		struct ib_uverbs_cmd_hdr header;
		uint64_t body[sizeof(struct ib_uverbs_post_send) / sizeof(uint64_t)];
	} message = { { IB_USER_VERBS_CMD_POST_SEND, sizeof(message) / 4, sizeof(port) / 4 } };
	struct ib_uverbs_query_port query = { .response = (uintptr_t)&port, .port_num = 1 };
	struct ibv_context *context;

	EXPECT(devices && devices[0]);
	context = ibv_open_device(devices[0]);
	EXPECT(context);
	watch_thread();
	expect_one(CALLS_OF(EXPECT_SYS(write(null, &message, sizeof(message)))), SYS_write);
	message.header.command = IB_USER_VERBS_CMD_QUERY_PORT;
	memcpy(message.body, &query, sizeof(query));
	expect_one(CALLS_OF(EXPECT_SYS(write(context->cmd_fd, &message, sizeof(message)))),
		   SYS_write);
}
