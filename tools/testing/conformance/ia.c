// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Interface adapters and protection zones. */
#include "conformance.h"

static DAT_RETURN open_ia(DAT_COUNT length, DAT_EVD_HANDLE *async_evd, DAT_IA_HANDLE *ia)
{
	return dat_ia_open((DAT_NAME_PTR)env_string("IA"), length, async_evd, ia);
}

TEST(ia_open_makes_async_evd)
{
	DAT_EVD_HANDLE async_evd = DAT_HANDLE_NULL, queried;
	DAT_EVD_PARAM param;
	DAT_IA_HANDLE ia;

	EXPECT_OK(open_ia(20, &async_evd, &ia));
	EXPECT_OK(dat_ia_query(ia, &queried, 0, NULL, 0, NULL));
	EXPECT_EQ(queried, async_evd);
	param = query_evd(async_evd);
	EXPECT_GE(param.evd_qlen, 20);
	EXPECT(param.evd_flags & DAT_EVD_ASYNC_FLAG);
	EXPECT_EQ(param.cno_handle, DAT_HANDLE_NULL);
	EXPECT_OK(dat_evd_resize(async_evd, 100));
	EXPECT_NO_EVENT(async_evd);
	EXPECT_BAD_STATE(dat_evd_free(async_evd));
	EXPECT_OK(dat_ia_close(ia, DAT_CLOSE_GRACEFUL_FLAG));
}

TEST(ia_open_errors)
{
	DAT_EVD_HANDLE async_evd = DAT_HANDLE_NULL;
	struct node node;
	DAT_IA_HANDLE ia;

	node_open(&node);
	EXPECT_RET(dat_ia_open("no-such-adapter", 8, &async_evd, &ia), DAT_PROVIDER_NOT_FOUND);
	EXPECT_BAD_PARAMETER(open_ia(8, NULL, &ia));
	EXPECT_BAD_PARAMETER(open_ia(-1, &async_evd, &ia));
	EXPECT_TOO_LARGE(open_ia(INT32_MAX, &async_evd, &ia));
	async_evd = node.pz;
	EXPECT_BAD_HANDLE(open_ia(8, &async_evd, &ia));
}

TEST(ia_open_with_async_evd_elsewhere)
{
	DAT_EVD_HANDLE async_evd = DAT_EVD_ASYNC_EXISTS;
	struct node node;
	DAT_PZ_HANDLE pz;
	DAT_IA_HANDLE ia;

	node_open(&node);
	EXPECT_OK(open_ia(0, &async_evd, &ia));
	EXPECT_OK(dat_pz_create(ia, &pz));
	EXPECT_OK(dat_ia_close(ia, DAT_CLOSE_ABRUPT_FLAG));
	EXPECT_NO_EVENT(node.async_evd);
}

TEST(ia_open_with_given_async_evd)
{
	DAT_EVD_HANDLE async_evd;
	struct node node;
	DAT_IA_HANDLE ia;

	node_open(&node);
	async_evd = node.async_evd;
	EXPECT_OK(open_ia(0, &async_evd, &ia));
	EXPECT_EQ(async_evd, node.async_evd);
	EXPECT_OK(dat_ia_close(ia, DAT_CLOSE_GRACEFUL_FLAG));
	/* The EVD was not that IA's to destroy. */
	EXPECT_NO_EVENT(node.async_evd);
	node_close(&node);
}

/* libdat2 unloads the provider with its last IA. */
TEST(ia_open_again_after_close)
{
	struct pair pair;

	for (int i = 0; i < 2; i++) {
		pair_start(&pair);
		pair_exchange(&pair);
		pair_close(&pair);
	}
}

TEST(ia_query_adapter)
{
	struct node node;
	DAT_IA_ATTR *attr = &node.attr;

	node_open(&node);
	EXPECT(attr->adapter_name[0]);
	EXPECT(node.address->sa_family == AF_INET || node.address->sa_family == AF_INET6);
	EXPECT_GT(attr->max_eps, 0);
	EXPECT_GT(attr->max_evds, 0);
	EXPECT_GT(attr->max_lmrs, 0);
	EXPECT_GT(attr->max_pzs, 0);
	EXPECT_GT(attr->max_srqs, 0);
	EXPECT_GT(attr->max_ep_per_srq, 0);
	EXPECT_GT(attr->max_recv_per_srq, 0);
	EXPECT_GE(attr->max_evd_qlen, NODE_EVD_LENGTH);
	EXPECT_GE(attr->max_dto_per_ep, EP_DEPTH);
	EXPECT_GE(attr->max_iov_segments_per_dto, EP_SEGMENTS);
	EXPECT_GT(attr->max_iov_segments_per_rdma_read, 0);
	EXPECT_GT(attr->max_iov_segments_per_rdma_write, 0);
	EXPECT_GE(attr->max_rdma_read_per_ep_in, EP_READS);
	EXPECT_GE(attr->max_rdma_read_per_ep_out, EP_READS);
	EXPECT_GE(attr->max_lmr_block_size, 512 * MIB);
	EXPECT_GE(attr->max_message_size, MIB);
	EXPECT_GE(attr->max_rdma_size, MIB);
	EXPECT(attr->max_lmr_virtual_address >= (uintptr_t)node.buffer.data);
}

TEST(ia_query_provider)
{
	DAT_PROVIDER_ATTR attr;
	struct node node;

	node_open(&node);
	query_provider(&node, &attr);
	EXPECT(attr.provider_name[0]);
	EXPECT_EQ(attr.dapl_version_major, DAT_VERSION_MAJOR);
	EXPECT_EQ(attr.dapl_version_minor, DAT_VERSION_MINOR);
	EXPECT_EQ(attr.is_thread_safe, DAT_THREADSAFE);
	EXPECT_GE(attr.max_private_data_size, 48);
	EXPECT(attr.optimal_buffer_alignment);
	EXPECT_EQ(DAT_OPTIMAL_ALIGNMENT % attr.optimal_buffer_alignment, 0);
	for (int i = 0; i < 6; i++)
		for (int j = 0; j < 6; j++)
			EXPECT_EQ(attr.evd_stream_merging_supported[i][j],
				  attr.evd_stream_merging_supported[j][i]);
	for (int i = 0; i < attr.num_provider_specific_attr; i++)
		EXPECT(attr.provider_specific_attr[i].name && attr.provider_specific_attr[i].value);
}

TEST(ia_query_errors)
{
	struct node node;

	node_open(&node);
	EXPECT_BAD_PARAMETER(dat_ia_query(node.ia, NULL, UNDEFINED_BIT64, &node.attr, 0, NULL));
	EXPECT_BAD_PARAMETER(dat_ia_query(node.ia, NULL, DAT_IA_FIELD_ALL, NULL, 0, NULL));
	EXPECT_BAD_PARAMETER(dat_ia_query(node.ia, NULL, 0, NULL, DAT_PROVIDER_FIELD_ALL, NULL));
}

TEST(ia_close_graceful)
{
	struct pair pair;
	struct node *node = &pair.server;

	pair_start(&pair);
	EXPECT_BAD_STATE(dat_ia_close(node->ia, DAT_CLOSE_GRACEFUL_FLAG));
	EXPECT_BAD_PARAMETER(dat_ia_close(node->ia, UNDEFINED_BIT));
	pair_exchange(&pair);
	pair_disconnect(&pair);
	EXPECT_OK(dat_ep_free(pair.server_ep));
	EXPECT_OK(dat_psp_free(pair.psp));
	EXPECT_OK(dat_lmr_free(node->buffer.lmr));
	EXPECT_OK(dat_pz_free(node->pz));
	EXPECT_OK(dat_evd_free(node->cr_evd));
	EXPECT_OK(dat_evd_free(node->conn_evd));
	EXPECT_OK(dat_evd_free(node->recv_evd));
	EXPECT_BAD_STATE(dat_ia_close(node->ia, DAT_CLOSE_GRACEFUL_FLAG));
	EXPECT_OK(dat_evd_free(node->request_evd));
	EXPECT_OK(dat_ia_close(node->ia, DAT_CLOSE_GRACEFUL_FLAG));
}

TEST(ia_close_abrupt)
{
	DAT_EP_HANDLE second_ep;
	DAT_CONN_QUAL qualifier;
	struct pair pair;
	struct node *node = &pair.server;

	pair_start(&pair);
	EXPECT_OK(post_recv(pair.server_ep, local_segment(&node->buffer, 0, 8), 1));
	EXPECT_OK(dat_evd_modify_cno(node->recv_evd, make_cno(node)));
	make_srq_ep(node, make_srq(node, 4));
	make_rsp(node, make_ep(node, NULL), &qualifier);
	listen_any(node, &qualifier);
	node_close(node);
	expect_ended(&pair.client, pair.client_ep);

	second_ep = make_ep(&pair.client, NULL);
	start_connect(second_ep, pair.client.address, qualifier);
	EXPECT_EVENT(pair.client.conn_evd, DAT_CONNECTION_EVENT_NON_PEER_REJECTED);
}

TEST(ia_close_refuses_pending_requests)
{
	struct pair pair;

	pair_open(&pair, NULL);
	pair_request(&pair);
	node_close(&pair.server);
	EXPECT_EVENT(pair.client.conn_evd, DAT_CONNECTION_EVENT_NON_PEER_REJECTED);
}

TEST(ia_close_wakes_evd_waiters)
{
	struct waiter dto, connection, async;
	struct pair pair;

	pair_open(&pair, NULL);
	start_evd_waiter(&dto, pair.server.recv_evd, 1);
	start_evd_waiter(&connection, pair.server.conn_evd, 1);
	start_evd_waiter(&async, pair.server.async_evd, 1);
	node_close(&pair.server);
	EXPECT_RET(finish_waiter(&dto), DAT_ABORT);
	EXPECT_RET(finish_waiter(&connection), DAT_ABORT);
	EXPECT_RET(finish_waiter(&async), DAT_ABORT);
}

TEST(ia_close_wakes_cno_waiters)
{
	struct waiter waiter;
	DAT_CNO_HANDLE cno;
	struct pair pair;

	pair_open(&pair, NULL);
	cno = make_cno(&pair.server);
	EXPECT_OK(dat_evd_modify_cno(pair.server.recv_evd, cno));
	start_cno_waiter(&waiter, cno);
	node_close(&pair.server);
	finish_waiter(&waiter);
	EXPECT_EQ(waiter.notifier, DAT_HANDLE_NULL);
}

#if DAT_VERSION_MAJOR >= 2
TEST(ia_ha_related)
{
	DAT_NAME_PTR name = "no-such-adapter";
	DAT_BOOLEAN related = DAT_TRUE;
	const DAT_PROVIDER *calls;
	struct node node;

	node_open(&node);
	calls = provider_of(&node);
	EXPECT_OK(calls->ia_ha_related_func(provider_ia(&node), name, &related));
	EXPECT_EQ(related, DAT_FALSE);
	EXPECT_BAD_HANDLE(calls->ia_ha_related_func(node.pz, name, &related));
	EXPECT_BAD_PARAMETER(calls->ia_ha_related_func(provider_ia(&node), name, NULL));
}
#endif

TEST(pz_create_and_query)
{
	DAT_PZ_PARAM param;
	struct node node;

	node_open(&node);
	EXPECT_NE(make_pz(&node), node.pz);
	EXPECT_OK(dat_pz_query(node.pz, DAT_PZ_FIELD_ALL, &param));
	EXPECT_EQ(param.ia_handle, node.ia);
	EXPECT_BAD_PARAMETER(dat_pz_create(node.ia, NULL));
}

TEST(pz_free_in_use)
{
	struct node node;
	DAT_HANDLE user;

	node_open(&node);
	EXPECT_BAD_STATE(dat_pz_free(node.pz));
	EXPECT_OK(dat_lmr_free(node.buffer.lmr));
	user = make_ep(&node, NULL);
	EXPECT_BAD_STATE(dat_pz_free(node.pz));
	EXPECT_OK(dat_ep_free(user));
	user = make_srq(&node, 4);
	EXPECT_BAD_STATE(dat_pz_free(node.pz));
	EXPECT_OK(dat_srq_free(user));
	EXPECT_OK(dat_pz_free(node.pz));
}
