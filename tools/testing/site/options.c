// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* An entry's options and OFA's variables, as the device reports them. datconf has their syntax. */
#include <dlfcn.h>
#include <infiniband/verbs.h>

#include "site.h"

static struct ibv_qp *qps[2];
static unsigned int qp_count;
static struct pair pair;

/* The provider's calls come here first, so that a case can query its QPs. */
struct ibv_qp *ibv_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *init)
{
	typeof(ibv_create_qp) *real = dlvsym(RTLD_NEXT, "ibv_create_qp", "IBVERBS_1.1");
	struct ibv_qp *qp = real(pd, init);

	if (qp)
		qps[qp_count++ % ARRAY_SIZE(qps)] = qp;
	return qp;
}

static struct ibv_qp_attr query_qp(struct ibv_qp *qp)
{
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;

	EXPECT_EQ(ibv_query_qp(qp, &attr, IBV_QP_CAP | IBV_QP_AV | IBV_QP_TIMEOUT |
			       IBV_QP_RETRY_CNT | IBV_QP_MIN_RNR_TIMER | IBV_QP_RNR_RETRY,
			       &init), 0);
	return attr;
}

static void need_roce(void)
{
	if (transport_is("siw"))
		SKIP("iWARP leaves retries to TCP");
}

/* An @ack_timer of -1 stands for rdma_cm's, which depends on the kernel. */
static void expect_both_ends(int tos, int ack_timer, int ack_retry, int rnr_timer, int rnr_retry)
{
	need_roce();
	pair_start(&pair);
	pair_exchange(&pair);
	EXPECT_EQ(qp_count, 2);
	for (int i = 0; i < 2; i++) {
		struct ibv_qp_attr attr = query_qp(qps[i]);

		test_context("the %s", i ? "server" : "client");
		EXPECT_EQ(attr.ah_attr.grh.traffic_class, tos);
		if (ack_timer < 0)
			EXPECT(attr.timeout >= 17 && attr.timeout <= 19);
		else
			EXPECT_EQ(attr.timeout, ack_timer);
		EXPECT_EQ(attr.retry_cnt, ack_retry);
		EXPECT_EQ(attr.min_rnr_timer, rnr_timer);
		EXPECT_EQ(attr.rnr_retry, rnr_retry);
	}
}

static void set_variables(void)
{
	EXPECT_SYS(putenv("DAPL_CM_TOS=0x68"));
	EXPECT_SYS(putenv("DAPL_ACK_TIMER=22"));
	EXPECT_SYS(putenv("DAPL_ACK_RETRY=3"));
	EXPECT_SYS(putenv("DAPL_RNR_TIMER=28"));
	EXPECT_SYS(putenv("DAPL_RNR_RETRY=2"));
}

TEST(options_default)
{
	expect_both_ends(0, -1, 7, 12, 7);
}

TEST(options_in_the_entry)
{
	use_entry("%s 0 tos=106 ack_timer=21 ack_retry=5 rnr_timer=0 rnr_retry=4",
		  env_string("NETDEV"));
	expect_both_ends(106, 21, 5, 0, 4);
}

TEST(options_yield_to_variables)
{
	use_entry("%s 1 tos=106 ack_timer=21 rnr_retry=4", env_string("RDMA_DEV"));
	set_variables();
	expect_both_ends(104, 22, 3, 28, 2);
}

TEST(options_of_a_built_in_name)
{
	EXPECT_SYS(putenv("DAT_OVERRIDE=/dev/null"));
	EXPECT_SYS(putenv("IA=ofa-v2-ib0"));
	set_variables();
	expect_both_ends(104, 22, 3, 28, 2);
}

TEST(options_rnr_retry_fails_an_early_send)
{
	need_roce();
	use_entry("%s 0 rnr_retry=1", env_string("NETDEV"));
	pair_start(&pair);
	EXPECT_OK(post_send(pair.client_ep, local_segment(&pair.client.buffer, 0, 8), 1));
	EXPECT_DTO_STATUS(pair.client.request_evd, 1, DAT_DTO_ERR_RECEIVER_NOT_READY);
	EXPECT_EVENT(pair.client.conn_evd, DAT_CONNECTION_EVENT_BROKEN);
}

/* Whether a send of @length bytes was copied as it was posted: it waits for its receive here. */
static bool is_inlined(size_t length)
{
	uint8_t *sent = pair.client.buffer.data, *received = pair.server.buffer.data;

	memset(sent, 1, length);
	EXPECT_OK(post_send(pair.client_ep, local_segment(&pair.client.buffer, 0, length), 1));
	memset(sent, 2, length);
	usleep(quiet_us());
	EXPECT_OK(post_recv(pair.server_ep, local_segment(&pair.server.buffer, 0, length), 2));
	EXPECT_DTO(pair.client.request_evd, 1);
	EXPECT_DTO(pair.server.recv_evd, 2);
	return received[0] == 1;
}

static void expect_inline_limit(size_t limit)
{
	pair_start(&pair);
	pair_exchange(&pair);
	EXPECT_GE(query_qp(qps[0]).cap.max_inline_data, limit);
	/* On iWARP a send cannot wait for its receive. */
	if (transport_is("siw"))
		return;
	EXPECT(!limit || is_inlined(limit));
	EXPECT(!is_inlined(limit + 1));
}

TEST(options_max_inline)
{
	use_entry("%s 0 max_inline=80", env_string("NETDEV"));
	expect_inline_limit(80);
}

TEST(options_max_inline_of_zero)
{
	need_roce();
	EXPECT_SYS(putenv("DAPL_MAX_INLINE=0"));
	expect_inline_limit(0);
}

TEST(options_max_inline_past_the_device)
{
	EXPECT_SYS(putenv("DAPL_MAX_INLINE=4096"));
	expect_inline_limit(64);
}
