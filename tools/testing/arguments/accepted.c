// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* What DAT lets a provider refuse, but OFA's accepts, so that programs have come to do it. */
#include "fixture.h"

#define UNDEFINED_BIT	0x40000000
#define GARBAGE		0xa5

static struct pair pair;
static struct node *const server = &pair.server, *const client = &pair.client;

static DAT_EP_ATTR open_pair(void)
{
	pair_open(&pair, NULL);
	return ep_attributes(client);
}

static void connect_with(const DAT_EP_ATTR *attr)
{
	pair.client_ep = make_ep(client, attr);
	pair.server_ep = make_ep(server, attr);
	pair_connect(&pair);
}

static DAT_EP_ATTR granted(DAT_EP_HANDLE ep)
{
	DAT_EP_PARAM param;

	EXPECT_OK(dat_ep_query(ep, DAT_EP_FIELD_ALL, &param));
	return param.ep_attr;
}

/* Posts one message from @source, which must arrive. */
static void send_from(const struct region *source, size_t length, DAT_COMPLETION_FLAGS send_flags,
		      DAT_COMPLETION_FLAGS recv_flags)
{
	DAT_LMR_TRIPLET to = local_segment(&server->buffer, 0, length);
	DAT_LMR_TRIPLET from = local_segment(source, 0, length);
	uint64_t seed = random_u64();

	fill_pattern(source->data, length, seed);
	EXPECT_OK(dat_ep_post_recv(pair.server_ep, 1, &to, cookie(1), recv_flags));
	EXPECT_OK(dat_ep_post_send(pair.client_ep, 1, &from, cookie(2), send_flags));
	EXPECT_EQ(EXPECT_DTO(server->recv_evd, 1).transfered_length, length);
	EXPECT_PATTERN(server->buffer.data, length, seed);
	EXPECT_DTO(client->request_evd, 2);
}

/* MVAPICH2's on-demand connections */
TEST(accepts_unset_ep_attributes)
{
	DAT_EP_ATTR attr = open_pair();

	memset(&attr.srq_soft_hw, GARBAGE, sizeof(attr) - offsetof(DAT_EP_ATTR, srq_soft_hw));
	attr.max_rdma_write_iov = 1000;
	connect_with(&attr);
	pair_exchange(&pair);

	attr.srq_soft_hw = 1;
	pair.server_ep = make_ep(server, &attr);
	for (int i = 0; i < 3; i++)
		EXPECT_OK(post_recv(pair.server_ep, local_segment(&server->buffer, 0, 8), i));
	EXPECT_NO_EVENT(server->async_evd);
}

/* NetPIPE, which also leaves its sends' completions suppressed */
TEST(accepts_queues_deeper_than_a_cq)
{
	DAT_EP_ATTR attr = open_pair();
	DAT_LMR_TRIPLET segment = local_segment(&server->buffer, 0, 8);
	DAT_COUNT depth;

	if (!transport_is("rxe"))
		SKIP("only rxe has such queues");
	attr.max_recv_dtos = 50000;
	attr.max_request_dtos = 50000;
	connect_with(&attr);
	pair_exchange(&pair);
	depth = granted(pair.server_ep).max_recv_dtos;
	EXPECT_GE(depth, server->attr.max_dto_per_ep);
	for (DAT_COUNT i = 0; i < depth; i++)
		EXPECT_OK(post_recv(pair.server_ep, segment, i));
	EXPECT_RET(post_recv(pair.server_ep, segment, 0), DAT_INSUFFICIENT_RESOURCES);
	EXPECT_OK(dat_ep_disconnect(pair.server_ep, DAT_CLOSE_ABRUPT_FLAG));
	for (DAT_COUNT i = 0; i < depth; i++)
		EXPECT_DTO_STATUS(server->recv_evd, i, DAT_DTO_ERR_FLUSHED);
}

/* MVAPICH2 sets it to the MTU. */
TEST(accepts_send_above_message_size)
{
	DAT_EP_ATTR attr = open_pair();

	attr.max_message_size = KIB;
	connect_with(&attr);
	send_from(&client->buffer, 8 * KIB, 0, 0);
}

/* NetPIPE's last sizes pass its 8 MiB, and "dtest -b" its 64 KiB. */
TEST(accepts_write_above_rdma_size)
{
	DAT_EP_ATTR attr = open_pair();

	attr.max_rdma_size = KIB;
	connect_with(&attr);
	fill_pattern(client->buffer.data, KIB + 3, 1);
	EXPECT_OK(post_write(pair.client_ep, local_segment(&client->buffer, 0, KIB + 3),
			     remote_segment(&server->buffer, 0, KIB + 3), 1));
	EXPECT_DTO(client->request_evd, 1);
	EXPECT_SOON(!memcmp(server->buffer.data, client->buffer.data, KIB + 3));
}

TEST(accepts_any_qos)
{
	DAT_EP_ATTR attr = open_pair();
	DAT_CONN_QUAL qualifier;

	attr.qos = DAT_QOS_LOW_LATENCY;
	pair.client_ep = make_ep(client, &attr);
	EXPECT_EQ(granted(pair.client_ep).qos, DAT_QOS_BEST_EFFORT);
	listen_any(server, &qualifier);
	EXPECT_OK(dat_ep_connect(pair.client_ep, server->address, qualifier, patience_us(), 0, NULL,
				 DAT_QOS_PREMIUM, 0));
	EXPECT_OK(dat_cr_accept(next_request(server), pair.server_ep, 0, NULL));
	EXPECT_EVENT(client->conn_evd, DAT_CONNECTION_EVENT_ESTABLISHED);
	pair_exchange(&pair);
	EXPECT_OK(dat_ep_dup_connect(make_ep(client, NULL), pair.client_ep, patience_us(), 0, NULL,
				     DAT_QOS_PREMIUM));
	next_request(server);
}

TEST(accepts_the_ias_read_limits_for_an_ep)
{
	DAT_EP_ATTR attr = open_pair();

	attr.max_rdma_read_in = client->attr.max_rdma_read_in;
	attr.max_rdma_read_out = client->attr.max_rdma_read_out;
	EXPECT_EQ(attr.max_rdma_read_in, client->attr.max_rdma_read_per_ep_in);
	EXPECT_EQ(attr.max_rdma_read_out, client->attr.max_rdma_read_per_ep_out);
	connect_with(&attr);
	pair_exchange(&pair);
}

/* Each completion still comes, and wakes its waiter. */
TEST(accepts_flags_that_do_not_apply)
{
	DAT_COMPLETION_FLAGS stray = UNDEFINED_BIT | DAT_COMPLETION_UNSIGNALLED_FLAG;
	DAT_EP_ATTR attr = open_pair();
	DAT_LMR_TRIPLET local = local_segment(&client->buffer, 0, 8);
	DAT_RMR_TRIPLET remote = remote_segment(&server->buffer, 0, 8);
	DAT_RMR_CONTEXT context;
	DAT_RMR_HANDLE rmr;

	attr.recv_completion_flags = UNDEFINED_BIT;
	attr.request_completion_flags = stray | DAT_COMPLETION_EVD_THRESHOLD_FLAG;
	connect_with(&attr);
	send_from(&client->buffer, 100, stray, stray | DAT_COMPLETION_SUPPRESS_FLAG);
	stray |= DAT_COMPLETION_SOLICITED_WAIT_FLAG;
	EXPECT_OK(dat_ep_post_rdma_write(pair.client_ep, 1, &local, cookie(3), &remote, stray));
	EXPECT_DTO(client->request_evd, 3);
	EXPECT_OK(dat_ep_post_rdma_read(pair.client_ep, 1, &local, cookie(4), &remote, stray));
	EXPECT_DTO(client->request_evd, 4);
	EXPECT_OK(dat_rmr_create(client->pz, &rmr));
	EXPECT_OK(dat_rmr_bind(rmr, DAT_HANDLE_NULL, &local, DAT_MEM_PRIV_ALL_FLAG | UNDEFINED_BIT,
			       DAT_VA_TYPE_VA, pair.client_ep, cookie(5), stray, &context));
	EXPECT_EVENT(client->request_evd, DAT_RMR_BIND_COMPLETION_EVENT);
	EXPECT_OK(dat_ep_disconnect(pair.client_ep, UNDEFINED_BIT));
	EXPECT_EVENT(client->conn_evd, DAT_CONNECTION_EVENT_DISCONNECTED);
}

TEST(accepts_send_from_any_lmr)
{
	struct region source;

	pair_start(&pair);
	source = make_region(client, NULL, KIB, DAT_MEM_PRIV_NONE_FLAG | UNDEFINED_BIT);
	EXPECT_EQ(source.rmr_context, 0);
	send_from(&source, KIB, 0, 0);
}

TEST(accepts_read_of_part_of_the_remote_buffer)
{
	pair_start(&pair);
	fill_pattern(server->buffer.data, KIB, 1);
	EXPECT_OK(post_read(pair.client_ep, local_segment(&client->buffer, 0, 100),
			    remote_segment(&server->buffer, 0, KIB), 1));
	EXPECT_EQ(EXPECT_DTO(client->request_evd, 1).transfered_length, 100);
	EXPECT_PATTERN(client->buffer.data, 100, 1);
	EXPECT_BYTES(client->buffer.data + 100, KIB, 0);
}

/* HTX gives its peer the wrong one of the two, which is the same on OFA's provider. */
TEST(accepts_the_lmr_context_from_a_peer)
{
	DAT_RMR_TRIPLET remote;

	pair_start(&pair);
	remote = remote_segment(&server->buffer, 0, KIB);
	remote.rmr_context = server->buffer.lmr_context;
	fill_pattern(server->buffer.data, KIB, 1);
	EXPECT_OK(post_read(pair.client_ep, local_segment(&client->buffer, 0, KIB), remote, 1));
	EXPECT_DTO(client->request_evd, 1);
	EXPECT_PATTERN(client->buffer.data, KIB, 1);
}

TEST(accepts_unknown_bits)
{
	DAT_PROVIDER_ATTR provider;
	DAT_EVD_PARAM evd;
	DAT_EP_PARAM ep;

	open_pair();
	EXPECT_OK(dat_evd_query(make_evd(client, 4, DAT_EVD_DTO_FLAG | UNDEFINED_BIT), ~0, &evd));
	EXPECT_EQ(evd.evd_flags, DAT_EVD_DTO_FLAG);
	EXPECT_OK(dat_ep_query(pair.client_ep, ~0ULL, &ep));
	ep.ep_attr.max_recv_dtos = 7;
	EXPECT_OK(dat_ep_modify(pair.client_ep, DAT_EP_FIELD_EP_ATTR_MAX_RECV_DTOS | 1ULL << 60,
				&ep));
	EXPECT_EQ(granted(pair.client_ep).max_recv_dtos, 7);
	EXPECT_OK(dat_ia_query(client->ia, NULL, 0, NULL, ~0ULL, &provider));
	EXPECT_STR(provider.provider_name, "daplt");
}

TEST(accepts_arguments_that_have_no_effect)
{
	DAT_SRQ_ATTR attr = { .max_recv_dtos = 4, .max_recv_iov = 1, .low_watermark = 1000 };
	DAT_LMR_TRIPLET unregistered = { .segment_length = 8 };
	DAT_SRQ_PARAM param;
	DAT_HANDLE srq, made;

	node_open(server);
	EXPECT_OK(dat_srq_create(server->ia, server->pz, &attr, &srq));
	EXPECT_OK(dat_srq_query(srq, DAT_SRQ_FIELD_ALL, &param));
	EXPECT_EQ(param.low_watermark, DAT_SRQ_LW_DEFAULT);
	EXPECT_OK(dat_ep_create_with_srq(server->ia, server->pz, server->recv_evd, NULL, NULL, srq,
					 NULL, &made));
	EXPECT_OK(dat_cno_create(server->ia, (DAT_OS_WAIT_PROXY_AGENT) { &attr, NULL }, &made));
	EXPECT_OK(dat_lmr_sync_rdma_read(server->ia, &unregistered, 1));
	EXPECT_OK(dat_lmr_sync_rdma_write(server->ia, &unregistered, 1));
}
