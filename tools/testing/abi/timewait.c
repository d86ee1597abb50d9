// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* A QP number that comes straight back, as it does on a device that reuses them. */
#include "abi.h"
#include "raw_verbs.h"

/* Twice the shortest packet lifetime that a kernel gives RoCE. */
#define TIMEWAIT_US	500000

static void renew(struct raw_node *node, bool same_number)
{
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_RESET };

	EXPECT_RAW(&node->control, CONNECTION, DAPLT_DISCONNECTED);
	EXPECT_SYS(ioctl(node->fd, DAPLT_EP_RESET, &ARGS(ep_reset, .ep = node->ep)));
	if (!same_number) {
		node->qp = raw_make_qp(node, IBV_QPT_RC);
		return;
	}
	EXPECT_EQ(ibv_modify_qp(node->qp, &attr, IBV_QP_STATE), 0);
	attr = (struct ibv_qp_attr){ .qp_state = IBV_QPS_INIT, .port_num = 1 };
	EXPECT_EQ(ibv_modify_qp(node->qp, &attr, IBV_QP_STATE | IBV_QP_PORT | IBV_QP_PKEY_INDEX |
				IBV_QP_ACCESS_FLAGS), 0);
}

/* Returns the time before the connection ended. */
static uint64_t connect_and_end(struct raw_pair *pair, struct raw_node *reuser)
{
	uint64_t start;

	if (transport_is("siw"))
		SKIP("TCP has its own time-wait");
	become_nobody();
	raw_pair_open(pair);
	raw_pair_connect(pair);
	start = now_us();
	EXPECT_SYS(raw_disconnect(&pair->client, 0));
	renew(&pair->client, reuser == &pair->client);
	renew(&pair->server, reuser == &pair->server);
	return start;
}

TEST(timewait_delays_a_connect)
{
	struct raw_pair pair;
	uint64_t start = connect_and_end(&pair, &pair.client);
	uint64_t request = raw_pair_request(&pair);

	EXPECT_GE(now_us() - start, TIMEWAIT_US);
	raw_pair_accept(&pair, request);
	raw_pair_exchange(&pair);
}

TEST(timewait_delays_an_accept)
{
	struct raw_pair pair;
	uint64_t start = connect_and_end(&pair, &pair.server);

	raw_pair_connect(&pair);
	EXPECT_GE(now_us() - start, TIMEWAIT_US);
	raw_pair_exchange(&pair);
}
