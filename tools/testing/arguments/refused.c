// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* A refused argument is named by the result's subtype, and with its limit on standard error. */
#include "messages.h"

static struct pair pair;
static struct node *const node = &pair.client;

static DAT_RETURN create_ep(const DAT_EP_ATTR *attr)
{
	DAT_EP_HANDLE ep;

	return dat_ep_create(node->ia, node->pz, node->recv_evd, node->request_evd, node->conn_evd,
			     attr, &ep);
}

TEST(refusal_names_the_ep_attribute)
{
	DAT_EP_PARAM param;
	DAT_EP_ATTR attr;
	const struct {
		const char *name;
		DAT_COUNT *field, *limit;
	} counts[] = {
		{ "max_recv_iov", &attr.max_recv_iov, &node->attr.max_iov_segments_per_dto },
		{ "max_request_iov", &attr.max_request_iov, &node->attr.max_iov_segments_per_dto },
		{ "max_rdma_read_in", &attr.max_rdma_read_in, &node->attr.max_rdma_read_per_ep_in },
		{ "max_rdma_read_out", &attr.max_rdma_read_out, &node->attr.max_rdma_read_out },
	};
	char text[128];

	node_open(node);
	for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
		attr = ep_attributes(node);
		*counts[i].field = *counts[i].limit + 1;
		sprintf(text, "daplt: dat_ep_create: %s is %d; it must be from 0 to %d\n",
			counts[i].name, *counts[i].field, *counts[i].limit);
		EXPECT_BAD_ARGUMENT(create_ep(&attr), 6, text);
	}
	attr = ep_attributes(node);
	attr.max_recv_dtos = 2000000000;
	EXPECT_BAD_ARGUMENT(create_ep(&attr), 6, "max_recv_dtos is 2000000000; it must be from 0");
	param.ep_attr = attr;
	EXPECT_BAD_ARGUMENT(dat_ep_modify(make_ep(node, NULL), DAT_EP_FIELD_EP_ATTR_MAX_RECV_DTOS,
					  &param), 3, "dat_ep_modify: max_recv_dtos is 2000000000");
	EXPECT_BAD_ARGUMENT(dat_ep_modify(make_ep(node, NULL), DAT_EP_FIELD_SRQ_HANDLE, &param), 2,
			    "ep_param_mask");
}

TEST(refusal_names_the_objects_argument)
{
	DAT_SRQ_ATTR srq = { .max_recv_dtos = -5 };
	struct region region;
	DAT_HANDLE handle;
	DAT_EVENT event;
	DAT_COUNT more;

	node_open(node);
	EXPECT_BAD_ARGUMENT(dat_evd_create(node->ia, 0, NULL, DAT_EVD_DTO_FLAG, &handle), 2,
			    "dat_evd_create: evd_min_qlen is 0; it must be from 1 to ");
	EXPECT_BAD_ARGUMENT(dat_evd_wait(node->cr_evd, 0, 257, &event, &more), 3,
			    "threshold is 257; it must be from 1 to 256");
	EXPECT_BAD_ARGUMENT(dat_evd_dequeue(node->cr_evd, NULL), 2, "event must not be NULL");
	EXPECT_BAD_ARGUMENT(dat_pz_query(node->pz, 0, NULL), 3, "dat_pz_query: param must not be");
	EXPECT_BAD_ARGUMENT(dat_srq_create(node->ia, node->pz, &srq, &handle), 3,
			    "dat_srq_create: max_recv_dtos is -5");
	EXPECT_BAD_ARGUMENT(dat_psp_create(node->ia, 5000, node->cr_evd, 7, &handle), 4,
			    "dat_psp_create: psp_flags is 7");
	EXPECT_BAD_ARGUMENT(register_region(node, (void *)4096, 8, DAT_MEM_PRIV_ALL_FLAG, &region),
			    3, "the 8 bytes at 0x1000 are not all mapped");
	EXPECT_REFUSAL(register_region(node, &region, 0, DAT_MEM_PRIV_ALL_FLAG, &region),
		       DAT_LENGTH_ERROR, "length is 0; it must be from 1 to ");
}

TEST(refusal_names_the_connects_argument)
{
	char data[1000];

	pair_open(&pair, NULL);
	EXPECT_BAD_ARGUMENT(dat_ep_connect(pair.client_ep, node->address, 5000, 0, 0, NULL, 0, 0),
			    4, "dat_ep_connect: timeout must not be 0");
	EXPECT_BAD_ARGUMENT(dat_ep_connect(pair.client_ep, node->address, 5000, 1, sizeof(data),
					   data, 0, 0), 5,
			    transport_is("siw") ? "size is 1000; it must be from 0 to 251" :
						  "size is 1000; it must be from 0 to 56");
	EXPECT_BAD_ARGUMENT(dat_ep_connect(pair.client_ep, node->address, 5000, 1, 1, NULL, 0, 0),
			    6, "private_data must not be NULL");
}

TEST(refusal_names_the_posts_argument)
{
	DAT_LMR_TRIPLET segments[EP_SEGMENTS + 1] = {};
	struct region read_only;
	DAT_EP_HANDLE ep;

	pair_start(&pair);
	ep = pair.client_ep;
	read_only = make_region(node, NULL, 8, DAT_MEM_PRIV_READ_FLAG);
	EXPECT_BAD_ARGUMENT(dat_ep_post_send(ep, ARRAY_SIZE(segments), segments, cookie(0), 0), 2,
			    "dat_ep_post_send: num_segments must be from 0 to 4");
	EXPECT_BAD_ARGUMENT(dat_ep_post_recv(ep, 1, NULL, cookie(0), 0), 3,
			    "dat_ep_post_recv: local_iov must not be NULL");
	EXPECT_BAD_ARGUMENT(post_send(ep, local_segment(&read_only, 1, 8), 0), 3, "within its LMR");
	EXPECT_BAD_ARGUMENT(dat_ep_post_rdma_read(ep, 0, NULL, cookie(0), NULL, 0), 5,
			    "dat_ep_post_rdma_read: remote_buffer must not be NULL");
	EXPECT_REFUSAL(post_recv(ep, local_segment(&read_only, 0, 8), 0), DAT_PRIVILEGES_VIOLATION,
		       "must be writable");
	pair_exchange(&pair);
}
