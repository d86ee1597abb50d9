// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* What all handles share: types, consumer contexts, and refusal when they are not valid. */
#include "conformance.h"

#define LAST_TYPE (DAT_HANDLE_TYPE_SRQ + (DAT_VERSION_MAJOR >= 2))

static struct pair pair;
static struct node *const node = &pair.server;

static DAT_HANDLE make_object(DAT_HANDLE_TYPE type)
{
	DAT_CONN_QUAL qualifier;

	switch (type) {
	case DAT_HANDLE_TYPE_CR:
		pair.client_ep = make_ep(&pair.client, NULL);
		return pair_request(&pair);
	case DAT_HANDLE_TYPE_EP:
		return make_ep(node, NULL);
	case DAT_HANDLE_TYPE_EVD:
		return make_evd(node, 4, DAT_EVD_SOFTWARE_FLAG);
	case DAT_HANDLE_TYPE_LMR:
		return make_region(node, NULL, PAGE, DAT_MEM_PRIV_ALL_FLAG).lmr;
	case DAT_HANDLE_TYPE_PSP:
		return listen_any(node, &qualifier);
	case DAT_HANDLE_TYPE_PZ:
		return make_pz(node);
	case DAT_HANDLE_TYPE_RMR:
		return make_rmr(node);
	case DAT_HANDLE_TYPE_RSP:
		return make_rsp(node, make_ep(node, NULL), &qualifier);
	case DAT_HANDLE_TYPE_CNO:
		return make_cno(node);
#if DAT_VERSION_MAJOR >= 2
	case DAT_HANDLE_TYPE_CSP:
		return make_csp(node, &(struct sockaddr_in6){});
#endif
	default:
		return make_srq(node, 4);
	}
}

static DAT_RETURN free_object(DAT_HANDLE_TYPE type, DAT_HANDLE handle)
{
	switch (type) {
	case DAT_HANDLE_TYPE_CR:
		return dat_cr_reject(handle, 0, NULL);
	case DAT_HANDLE_TYPE_EP:
		return dat_ep_free(handle);
	case DAT_HANDLE_TYPE_EVD:
		return dat_evd_free(handle);
	case DAT_HANDLE_TYPE_LMR:
		return dat_lmr_free(handle);
	case DAT_HANDLE_TYPE_PSP:
		return dat_psp_free(handle);
	case DAT_HANDLE_TYPE_PZ:
		return dat_pz_free(handle);
	case DAT_HANDLE_TYPE_RMR:
		return dat_rmr_free(handle);
	case DAT_HANDLE_TYPE_RSP:
		return dat_rsp_free(handle);
	case DAT_HANDLE_TYPE_CNO:
		return dat_cno_free(handle);
#if DAT_VERSION_MAJOR >= 2
	case DAT_HANDLE_TYPE_CSP:
		return provider_of(node)->csp_free_func(handle);
#endif
	default:
		return dat_srq_free(handle);
	}
}

static void expect_type_and_context(DAT_HANDLE handle, DAT_HANDLE_TYPE wanted)
{
	DAT_CONTEXT context = cookie(1);
	uint64_t value = random_u64();
	DAT_HANDLE_TYPE type;

	EXPECT_OK(dat_get_handle_type(handle, &type));
	EXPECT_EQ(type, wanted);
	EXPECT_OK(dat_get_consumer_context(handle, &context));
	EXPECT_EQ(context.as_ptr, NULL);
	EXPECT_OK(dat_set_consumer_context(handle, cookie(value)));
	EXPECT_OK(dat_set_consumer_context(node->cr_evd, cookie(~value)));
	EXPECT_OK(dat_get_consumer_context(handle, &context));
	EXPECT_EQ(context.as_64, value);
}

/*
 * @refuse gives its argument, in place of a @type, to every call that takes one.
 * It is tried with a handle of another type, a freed one and a null one.
 */
static void check_handles(DAT_HANDLE_TYPE type, void (*refuse)(DAT_HANDLE bad))
{
	DAT_HANDLE handle, other;

	pair_open(&pair, NULL);
	handle = make_object(type);
	expect_type_and_context(handle, type);

	test_context("a handle of another type");
	other = type == DAT_HANDLE_TYPE_PZ ? node->buffer.lmr : node->pz;
	refuse(other);
	EXPECT_BAD_HANDLE(free_object(type, other));

	test_context("a freed handle");
	EXPECT_OK(free_object(type, handle));
	refuse(handle);
	EXPECT_BAD_HANDLE(free_object(type, handle));

	test_context("a null handle");
	refuse(DAT_HANDLE_NULL);
	EXPECT_BAD_HANDLE(free_object(type, DAT_HANDLE_NULL));
}

static void refuse_cr(DAT_HANDLE bad)
{
	DAT_CR_PARAM param;

	EXPECT_BAD_HANDLE(dat_cr_query(bad, DAT_CR_FIELD_ALL, &param));
	EXPECT_BAD_HANDLE(dat_cr_accept(bad, pair.server_ep, 0, NULL));
	EXPECT_BAD_HANDLE(dat_cr_handoff(bad, next_qualifier()));
}

TEST(cr_handles)
{
	check_handles(DAT_HANDLE_TYPE_CR, refuse_cr);
}

static void refuse_ep(DAT_HANDLE bad)
{
	DAT_RMR_TRIPLET remote = remote_segment(&node->buffer, 0, 8);
	DAT_LMR_TRIPLET local = local_segment(&node->buffer, 0, 8);
	DAT_EP_PARAM param = query_ep(pair.server_ep);
	DAT_BOOLEAN idle;
	DAT_COUNT count;

	EXPECT_BAD_HANDLE(dat_ep_query(bad, DAT_EP_FIELD_ALL, &param));
	EXPECT_BAD_HANDLE(dat_ep_modify(bad, DAT_EP_FIELD_PZ_HANDLE, &param));
	EXPECT_BAD_HANDLE(dat_ep_get_status(bad, &param.ep_state, &idle, &idle));
	EXPECT_BAD_HANDLE(dat_ep_connect(bad, node->address, next_qualifier(), 1, 0, NULL, 0, 0));
	EXPECT_BAD_HANDLE(dat_ep_dup_connect(pair.server_ep, bad, 1, 0, NULL, 0));
	EXPECT_BAD_HANDLE(dat_ep_disconnect(bad, DAT_CLOSE_ABRUPT_FLAG));
	EXPECT_BAD_HANDLE(dat_ep_reset(bad));
	EXPECT_BAD_HANDLE(post_send(bad, local, 0));
	EXPECT_BAD_HANDLE(post_recv(bad, local, 0));
	EXPECT_BAD_HANDLE(post_write(bad, local, remote, 0));
	EXPECT_BAD_HANDLE(post_read(bad, local, remote, 0));
	EXPECT_BAD_HANDLE(dat_ep_recv_query(bad, &count, &count));
	EXPECT_BAD_HANDLE(dat_ep_set_watermark(bad, DAT_HW_DEFAULT, DAT_HW_DEFAULT));
}

TEST(ep_handles)
{
	check_handles(DAT_HANDLE_TYPE_EP, refuse_ep);
}

#if DAT_VERSION_MAJOR >= 2
/* The calls that DAT 2.0 added. */
static void refuse_ep_2_0(DAT_HANDLE bad)
{
	DAT_RMR_TRIPLET remote = remote_segment(&node->buffer, 0, 8);
	const DAT_PROVIDER *calls = provider_of(node);

	EXPECT_BAD_HANDLE(calls->ep_common_connect_func(bad, node->address, 1, 0, NULL));
	EXPECT_BAD_HANDLE(calls->ep_post_send_with_invalidate_func(bad, 0, NULL, cookie(0), 0,
								   DAT_FALSE, 0));
	EXPECT_BAD_HANDLE(calls->ep_post_rdma_read_to_rmr_func(bad, &remote, cookie(0), &remote,
							       0));
}

TEST(ep_handles_in_newer_calls)
{
	check_handles(DAT_HANDLE_TYPE_EP, refuse_ep_2_0);
}
#endif

static void refuse_evd(DAT_HANDLE bad)
{
	DAT_CONN_QUAL qualifier;
	DAT_EVD_PARAM param;
	DAT_HANDLE handle;
	DAT_EVENT event;
	DAT_COUNT more;

	EXPECT_BAD_HANDLE(dat_evd_query(bad, DAT_EVD_FIELD_ALL, &param));
	EXPECT_BAD_HANDLE(dat_evd_modify_cno(bad, DAT_HANDLE_NULL));
	EXPECT_BAD_HANDLE(dat_evd_enable(bad));
	EXPECT_BAD_HANDLE(dat_evd_disable(bad));
	EXPECT_BAD_HANDLE(dat_evd_set_unwaitable(bad));
	EXPECT_BAD_HANDLE(dat_evd_clear_unwaitable(bad));
	EXPECT_BAD_HANDLE(dat_evd_wait(bad, 0, 1, &event, &more));
	EXPECT_BAD_HANDLE(dat_evd_dequeue(bad, &event));
	EXPECT_BAD_HANDLE(dat_evd_resize(bad, 8));
	EXPECT_BAD_HANDLE(post_software(bad, 0));
	EXPECT_BAD_HANDLE(dat_psp_create(node->ia, next_qualifier(), bad, 0, &handle));
	EXPECT_BAD_HANDLE(dat_psp_create_any(node->ia, &qualifier, bad, 0, &handle));
	EXPECT_BAD_HANDLE(dat_rsp_create(node->ia, next_qualifier(), pair.server_ep, bad, &handle));
	if (!bad)
		return;
	EXPECT_BAD_HANDLE(dat_ep_create(node->ia, node->pz, bad, NULL, NULL, NULL, &handle));
	EXPECT_BAD_HANDLE(dat_ep_create(node->ia, node->pz, NULL, bad, NULL, NULL, &handle));
	EXPECT_BAD_HANDLE(dat_ep_create(node->ia, node->pz, NULL, NULL, bad, NULL, &handle));
}

TEST(evd_handles)
{
	check_handles(DAT_HANDLE_TYPE_EVD, refuse_evd);
}

static void refuse_lmr(DAT_HANDLE bad)
{
	DAT_REGION_DESCRIPTION where = { .for_lmr_handle = bad };
	DAT_LMR_PARAM param;
	DAT_LMR_HANDLE lmr;

	EXPECT_BAD_HANDLE(dat_lmr_query(bad, DAT_LMR_FIELD_ALL, &param));
	EXPECT_BAD_HANDLE(dat_lmr_create(node->ia, DAT_MEM_TYPE_LMR, where, PAGE, node->pz,
					 LOCAL_RIGHTS, DAT_VA_TYPE_VA, &lmr, &param.lmr_context,
					 &param.rmr_context, &param.registered_size,
					 &param.registered_address));
}

TEST(lmr_handles)
{
	check_handles(DAT_HANDLE_TYPE_LMR, refuse_lmr);
}

static void refuse_psp(DAT_HANDLE bad)
{
	DAT_PSP_PARAM param;

	EXPECT_BAD_HANDLE(dat_psp_query(bad, DAT_PSP_FIELD_ALL, &param));
}

TEST(psp_handles)
{
	check_handles(DAT_HANDLE_TYPE_PSP, refuse_psp);
}

static void refuse_pz(DAT_HANDLE bad)
{
	DAT_SRQ_ATTR attr = { 4, 1, DAT_SRQ_LW_DEFAULT };
	struct node other = *node;
	struct region region;
	DAT_PZ_PARAM param;
	DAT_HANDLE handle;

	other.pz = bad;
	EXPECT_BAD_HANDLE(dat_pz_query(bad, DAT_PZ_FIELD_ALL, &param));
	EXPECT_BAD_HANDLE(register_region(&other, node->buffer.data, PAGE, LOCAL_RIGHTS, &region));
	EXPECT_BAD_HANDLE(dat_srq_create(node->ia, bad, &attr, &handle));
	EXPECT_BAD_HANDLE(dat_rmr_create(bad, &handle));
	if (bad)
		EXPECT_BAD_HANDLE(dat_ep_create(node->ia, bad, NULL, NULL, NULL, NULL, &handle));
}

TEST(pz_handles)
{
	check_handles(DAT_HANDLE_TYPE_PZ, refuse_pz);
}

static void refuse_rmr(DAT_HANDLE bad)
{
	DAT_LMR_TRIPLET window = local_segment(&node->buffer, 0, PAGE);
	DAT_RMR_PARAM param;

	EXPECT_BAD_HANDLE(dat_rmr_query(bad, DAT_RMR_FIELD_ALL, &param));
	EXPECT_BAD_HANDLE(dat_rmr_bind(bad, node->buffer.lmr, &window, DAT_MEM_PRIV_ALL_FLAG,
				       DAT_VA_TYPE_VA, pair.server_ep, cookie(0), 0,
				       &param.rmr_context));
}

TEST(rmr_handles)
{
	check_handles(DAT_HANDLE_TYPE_RMR, refuse_rmr);
}

static void refuse_rsp(DAT_HANDLE bad)
{
	DAT_RSP_PARAM param;

	EXPECT_BAD_HANDLE(dat_rsp_query(bad, DAT_RSP_FIELD_ALL, &param));
}

TEST(rsp_handles)
{
	check_handles(DAT_HANDLE_TYPE_RSP, refuse_rsp);
}

static void refuse_cno(DAT_HANDLE bad)
{
	DAT_CNO_PARAM param;
	DAT_EVD_HANDLE evd;

	EXPECT_BAD_HANDLE(dat_cno_query(bad, DAT_CNO_FIELD_ALL, &param));
	EXPECT_BAD_HANDLE(dat_cno_modify_agent(bad, DAT_OS_WAIT_PROXY_AGENT_NULL));
	EXPECT_BAD_HANDLE(dat_cno_wait(bad, 0, &evd));
#if DAT_VERSION_MAJOR >= 2
	EXPECT_BAD_HANDLE(provider_of(node)->cno_trigger_func(bad, &evd));
#endif
	if (!bad)
		return;
	EXPECT_BAD_HANDLE(dat_evd_create(node->ia, 4, bad, DAT_EVD_SOFTWARE_FLAG, &evd));
	EXPECT_BAD_HANDLE(dat_evd_modify_cno(node->recv_evd, bad));
}

TEST(cno_handles)
{
	check_handles(DAT_HANDLE_TYPE_CNO, refuse_cno);
}

static void refuse_srq(DAT_HANDLE bad)
{
	DAT_EP_ATTR attr = ep_attributes(node);
	DAT_SRQ_PARAM param;
	DAT_EP_HANDLE ep;

	EXPECT_BAD_HANDLE(dat_srq_query(bad, DAT_SRQ_FIELD_ALL, &param));
	EXPECT_BAD_HANDLE(dat_srq_post_recv(bad, 0, NULL, cookie(0)));
	EXPECT_BAD_HANDLE(dat_srq_resize(bad, 8));
	EXPECT_BAD_HANDLE(dat_srq_set_lw(bad, 0));
	EXPECT_BAD_HANDLE(dat_ep_create_with_srq(node->ia, node->pz, node->recv_evd,
						 node->request_evd, node->conn_evd, bad, &attr,
						 &ep));
}

TEST(srq_handles)
{
	check_handles(DAT_HANDLE_TYPE_SRQ, refuse_srq);
}

#if DAT_VERSION_MAJOR >= 2
static void refuse_csp(DAT_HANDLE bad)
{
	DAT_CSP_PARAM param;

	EXPECT_BAD_HANDLE(provider_of(node)->csp_query_func(bad, DAT_CSP_FIELD_ALL, &param));
}

TEST(csp_handles)
{
	check_handles(DAT_HANDLE_TYPE_CSP, refuse_csp);
}

/* libdat2 refuses a bad IA itself, so these go straight to the provider. */
static void refuse_ia(DAT_HANDLE bad)
{
	DAT_REGION_DESCRIPTION where = { .for_va = node->buffer.data };
	DAT_LMR_TRIPLET segment = local_segment(&node->buffer, 0, 8);
	DAT_SRQ_ATTR srq_attr = { 4, 1, DAT_SRQ_LW_DEFAULT };
	const DAT_PROVIDER *calls = provider_of(node);
	DAT_CONN_QUAL port = next_qualifier();
	DAT_LMR_PARAM lmr;
	DAT_HANDLE made;

	EXPECT_BAD_HANDLE(calls->ia_query_func(bad, &made, 0, NULL, 0, NULL));
	EXPECT_BAD_HANDLE(calls->ia_close_func(bad, DAT_CLOSE_ABRUPT_FLAG));
	EXPECT_BAD_HANDLE(calls->pz_create_func(bad, &made));
	EXPECT_BAD_HANDLE(calls->cno_create_func(bad, DAT_OS_WAIT_PROXY_AGENT_NULL, &made));
	EXPECT_BAD_HANDLE(calls->evd_create_func(bad, 4, NULL, DAT_EVD_SOFTWARE_FLAG, &made));
	EXPECT_BAD_HANDLE(calls->ep_create_func(bad, node->pz, NULL, NULL, NULL, NULL, &made));
	EXPECT_BAD_HANDLE(calls->srq_create_func(bad, node->pz, &srq_attr, &made));
	EXPECT_BAD_HANDLE(calls->psp_create_func(bad, port, node->cr_evd, 0, &made));
	EXPECT_BAD_HANDLE(calls->psp_create_any_func(bad, &port, node->cr_evd, 0, &made));
	EXPECT_BAD_HANDLE(calls->rsp_create_func(bad, port, pair.server_ep, node->cr_evd, &made));
	EXPECT_BAD_HANDLE(calls->lmr_sync_rdma_read_func(bad, &segment, 1));
	EXPECT_BAD_HANDLE(calls->lmr_sync_rdma_write_func(bad, &segment, 1));
	EXPECT_BAD_HANDLE(calls->lmr_create_func(bad, DAT_MEM_TYPE_VIRTUAL, where, PAGE, node->pz,
						 LOCAL_RIGHTS, DAT_VA_TYPE_VA, &made,
						 &lmr.lmr_context, &lmr.rmr_context,
						 &lmr.registered_size, &lmr.registered_address));
}

TEST(ia_handles)
{
	DAT_PZ_HANDLE pz;

	pair_open(&pair, NULL);
	expect_type_and_context(node->ia, DAT_HANDLE_TYPE_IA);
	test_context("a handle of another type");
	refuse_ia(node->pz);
	test_context("a null handle");
	refuse_ia(DAT_HANDLE_NULL);
	test_context("a closed IA");
	node_close(&pair.client);
	EXPECT_BAD_HANDLE(dat_pz_create(pair.client.ia, &pz));
	EXPECT_BAD_HANDLE(dat_ia_close(pair.client.ia, DAT_CLOSE_ABRUPT_FLAG));
}
#endif

TEST(context_errors)
{
	DAT_HANDLE_TYPE type;
	DAT_CONTEXT context;
	DAT_PZ_HANDLE pz;

	node_open(node);
	pz = make_pz(node);
	EXPECT_BAD_PARAMETER(dat_get_consumer_context(pz, NULL));
	EXPECT_BAD_PARAMETER(dat_get_handle_type(pz, NULL));
	EXPECT_OK(dat_pz_free(pz));
	EXPECT_BAD_HANDLE(dat_get_consumer_context(pz, &context));
	EXPECT_BAD_HANDLE(dat_set_consumer_context(pz, cookie(1)));
	EXPECT_BAD_HANDLE(dat_get_handle_type(pz, &type));
}

TEST(context_is_not_inherited)
{
	node_open(node);
	/* Enough for a provider to use a freed handle again. */
	for (int i = 0; i < 300; i++) {
		DAT_PZ_HANDLE pz = make_pz(node);

		expect_type_and_context(pz, DAT_HANDLE_TYPE_PZ);
		EXPECT_OK(dat_pz_free(pz));
	}
}

TEST(ia_objects_do_not_mix)
{
	struct node mixed;
	struct region region;
	DAT_HANDLE made;

	pair_open(&pair, NULL);
	mixed = pair.server;
	mixed.pz = pair.client.pz;
	EXPECT_BAD_HANDLE(register_region(&mixed, node->buffer.data, PAGE, LOCAL_RIGHTS, &region));
	EXPECT_BAD_HANDLE(dat_ep_create(node->ia, mixed.pz, NULL, NULL, NULL, NULL, &made));
	EXPECT_BAD_HANDLE(dat_ep_create(node->ia, node->pz, pair.client.recv_evd, NULL, NULL, NULL,
					&made));
	EXPECT_BAD_HANDLE(dat_psp_create(node->ia, next_qualifier(), pair.client.cr_evd, 0, &made));
	EXPECT_BAD_HANDLE(dat_evd_modify_cno(node->recv_evd, make_cno(&pair.client)));
}

/* Queries an object with its whole mask, and any @extra bits. */
static DAT_RETURN query_object(DAT_HANDLE_TYPE type, DAT_HANDLE handle, uint64_t extra, void *param)
{
	switch (type) {
	case DAT_HANDLE_TYPE_CR:
		return dat_cr_query(handle, DAT_CR_FIELD_ALL | extra, param);
	case DAT_HANDLE_TYPE_EP:
		return dat_ep_query(handle, DAT_EP_FIELD_ALL | extra << 20, param);
	case DAT_HANDLE_TYPE_EVD:
		return dat_evd_query(handle, DAT_EVD_FIELD_ALL | extra, param);
	case DAT_HANDLE_TYPE_LMR:
		return dat_lmr_query(handle, DAT_LMR_FIELD_ALL | extra, param);
	case DAT_HANDLE_TYPE_PSP:
		return dat_psp_query(handle, DAT_PSP_FIELD_ALL | extra, param);
	case DAT_HANDLE_TYPE_PZ:
		return dat_pz_query(handle, DAT_PZ_FIELD_ALL | extra, param);
	case DAT_HANDLE_TYPE_RMR:
		return dat_rmr_query(handle, DAT_RMR_FIELD_ALL | extra, param);
	case DAT_HANDLE_TYPE_RSP:
		return dat_rsp_query(handle, DAT_RSP_FIELD_ALL | extra, param);
	case DAT_HANDLE_TYPE_CNO:
		return dat_cno_query(handle, DAT_CNO_FIELD_ALL | extra, param);
#if DAT_VERSION_MAJOR >= 2
	case DAT_HANDLE_TYPE_CSP:
		return provider_of(node)->csp_query_func(handle, DAT_CSP_FIELD_ALL | extra, param);
#endif
	default:
		return dat_srq_query(handle, DAT_SRQ_FIELD_ALL | extra, param);
	}
}

static void check_queries(void (*check)(DAT_HANDLE_TYPE type, DAT_HANDLE handle))
{
	pair_open(&pair, NULL);
	for (DAT_HANDLE_TYPE type = 0; type <= LAST_TYPE; type++) {
		test_context("handle type %d", type);
		if (type != DAT_HANDLE_TYPE_IA)
			check(type, make_object(type));
	}
}

static void refuses_bad_parameters(DAT_HANDLE_TYPE type, DAT_HANDLE handle)
{
	EXPECT_BAD_PARAMETER(query_object(type, handle, 0, NULL));
}

TEST(queries_refuse_bad_parameters)
{
	check_queries(refuses_bad_parameters);
}

/* All but a request's parameters start with the IA, which must be the handle the consumer has. */
static void names_the_ia(DAT_HANDLE_TYPE type, DAT_HANDLE handle)
{
	DAT_IA_HANDLE *param = map_memory(PAGE);

	EXPECT_OK(query_object(type, handle, 0, param));
	if (type != DAT_HANDLE_TYPE_CR)
		EXPECT_EQ(*param, node->ia);
}

TEST(queries_name_the_ia)
{
	check_queries(names_the_ia);
}
