// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The QP of an endpoint that is freed unused serves the next one, and nothing else does. */
#include <dlfcn.h>
#include <infiniband/verbs.h>

#include "admin.h"
#include "fixture.h"

static unsigned int created, destroyed;

/* The provider's calls come here first. */
struct ibv_qp *ibv_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *init)
{
	typeof(ibv_create_qp) *real = dlvsym(RTLD_NEXT, "ibv_create_qp", "IBVERBS_1.1");
	struct ibv_qp *qp = real(pd, init);

	created += !!qp;
	return qp;
}

int ibv_destroy_qp(struct ibv_qp *qp)
{
	typeof(ibv_destroy_qp) *real = dlvsym(RTLD_NEXT, "ibv_destroy_qp", "IBVERBS_1.1");

	__atomic_add_fetch(&destroyed, 1, __ATOMIC_RELAXED);
	return real(qp);
}

TEST(spare_qp_connects_once)
{
	struct pair pair;

	pair_open(&pair, NULL);
	EXPECT_OK(post_recv(pair.server_ep, local_segment(&pair.server.buffer, 0, 8), 7));
	EXPECT_OK(dat_ep_free(pair.server_ep));
	EXPECT_DTO_STATUS(pair.server.recv_evd, 7, DAT_DTO_ERR_FLUSHED);
	pair.server_ep = make_ep(&pair.server, NULL);
	EXPECT_EQ(created, 2);
	pair_connect(&pair);
	pair_exchange(&pair);

	EXPECT_OK(dat_ep_free(pair.server_ep));
	make_ep(&pair.server, NULL);
	EXPECT_EQ(created, 3);
	pair_close(&pair);
	EXPECT_EQ(destroyed, 3);
}

TEST(spare_qp_is_not_one_that_a_peer_was_offered)
{
	DAT_CONN_QUAL qualifier;
	struct pair pair;

	pair_open(&pair, NULL);
	listen_any(&pair.server, &qualifier);
	start_connect(pair.client_ep, pair.server.address, qualifier);
	next_request(&pair.server);
	EXPECT_OK(dat_ep_free(pair.client_ep));
	make_ep(&pair.client, NULL);
	EXPECT_EQ(created, 3);
}

/* Each endpoint differs from the last in one thing. */
TEST(spare_qp_must_fit)
{
	DAT_EP_ATTR attr;
	struct node node;
	int *sizes[] = { &attr.max_recv_dtos, &attr.max_request_dtos, &attr.max_recv_iov,
			 &attr.max_request_iov };
	void **evds[] = { &node.recv_evd, &node.request_evd };

	node_open(&node);
	attr = ep_attributes(&node);
	for (int i = 0; i <= 7; i++) {
		EXPECT_OK(dat_ep_free(make_ep(&node, &attr)));
		EXPECT_EQ(created, i + 1);
		EXPECT_EQ(destroyed, i);
		if (i < 4)
			++*sizes[i];
		else if (i < 6)
			*evds[i - 4] = make_evd(&node, 8, DAT_EVD_DTO_FLAG);
		else
			EXPECT_OK(dat_pz_create(node.ia, &node.pz));
	}
}

TEST(spare_qp_is_not_older_than_an_outage)
{
	struct node node;
	DAT_EP_HANDLE ep;

	admin_start();
	node_open(&node);
	ep = make_ep(&node, NULL);
	admin(ADMIN_CUT_CARRIER);
	NEXT_EVENT(node.async_evd);
	admin(ADMIN_RESTORE_CARRIER);
	NEXT_EVENT(node.async_evd);
	EXPECT_OK(dat_ep_free(ep));
	make_ep(&node, NULL);
	EXPECT_EQ(created, 2);
}

TEST(spare_qp_goes_with_its_evd_or_zone)
{
	struct node node;

	node_open(&node);
	EXPECT_OK(dat_pz_create(node.ia, &node.pz));
	EXPECT_OK(dat_ep_free(make_ep(&node, NULL)));
	EXPECT_OK(dat_pz_free(node.pz));
	EXPECT_EQ(destroyed, 1);

	EXPECT_OK(dat_pz_create(node.ia, &node.pz));
	EXPECT_OK(dat_ep_free(make_ep(&node, NULL)));
	EXPECT_OK(dat_evd_free(node.recv_evd));
	EXPECT_EQ(destroyed, 2);
}
