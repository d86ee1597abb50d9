// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* An IA has hundreds of queues. Each here takes one page, so one lands where libsiw refuses it. */
#include "connect.h"

#define ENDPOINTS	100

static DAT_EP_ATTR least_attributes(const struct node *node)
{
	DAT_EP_ATTR attr = ep_attributes(node);

	attr.max_recv_dtos = 1;
	attr.max_request_dtos = 1;
	return attr;
}

static DAT_SRQ_HANDLE make_least_srq(const struct node *node)
{
	DAT_SRQ_ATTR attr = { .max_recv_dtos = 1, .max_recv_iov = 1 };
	DAT_SRQ_HANDLE srq;

	EXPECT_OK(dat_srq_create(node->ia, node->pz, &attr, &srq));
	return srq;
}

/* The one SRQ shifts the server's queues: one side's send queue lands there, the other's not. */
TEST(queues_of_many_endpoints)
{
	struct pair pair;
	DAT_EP_ATTR attr;

	pair_open(&pair, NULL);
	attr = least_attributes(&pair.client);
	make_least_srq(&pair.server);
	for (int i = 0; i < ENDPOINTS; i++) {
		pair.client_ep = make_ep(&pair.client, &attr);
		pair.server_ep = make_ep(&pair.server, &attr);
	}
	pair_connect(&pair);
	pair_exchange(&pair);
	pair_close(&pair);
}

TEST(queues_of_many_srqs)
{
	struct node node;

	node_open(&node);
	for (int i = 0; i < 2 * ENDPOINTS; i++)
		make_least_srq(&node);
	node_close(&node);
}
