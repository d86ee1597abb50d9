// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* All that dat_ia_query() promises can be made. */
#include <sys/resource.h>

#include "safety.h"

#define MAX_MAP_COUNT	"/proc/sys/vm/max_map_count"

static DAT_RETURN try_deep_ep(const struct node *node, DAT_COUNT receives, DAT_COUNT requests,
			      DAT_EP_HANDLE *ep)
{
	DAT_EP_ATTR attr = ep_attributes(node);

	attr.max_recv_dtos = receives;
	attr.max_request_dtos = requests;
	return dat_ep_create(node->ia, node->pz, node->recv_evd, node->request_evd, node->conn_evd,
			     &attr, ep);
}

/* Only some of the receives get a message, to save time. The rest are flushed. */
TEST_LIMIT(promise_of_depth_holds_for_receives, 60)
{
	const DAT_COUNT messages = scaled(1000);
	DAT_LMR_TRIPLET segment;
	DAT_EP_HANDLE extra;
	struct pair pair;
	DAT_COUNT depth;

	become_nobody();
	node_open(&pair.client);
	node_open(&pair.server);
	depth = pair.server.attr.max_dto_per_ep;
	EXPECT_GT(depth, 16384);
	EXPECT_RET(try_deep_ep(&pair.server, INT32_MAX, 1, &extra), DAT_INVALID_PARAMETER);
	EXPECT_RET(try_deep_ep(&pair.server, 1, INT32_MAX, &extra), DAT_INVALID_PARAMETER);
	EXPECT_OK(try_deep_ep(&pair.client, 1, depth, &pair.client_ep));
	EXPECT_OK(try_deep_ep(&pair.server, depth, 1, &pair.server_ep));
	pair_connect(&pair);

	segment = local_segment(&pair.server.buffer, 0, 8);
	for (DAT_COUNT i = 0; i < depth; i++)
		EXPECT_OK(post_recv(pair.server_ep, segment, i));
	EXPECT_RET(post_recv(pair.server_ep, segment, depth), DAT_INSUFFICIENT_RESOURCES);
	for (DAT_COUNT i = 0; i < messages; i++)
		EXPECT_OK(post_send(pair.client_ep, local_segment(&pair.client.buffer, 0, 8), i));
	for (DAT_COUNT i = 0; i < messages; i++) {
		EXPECT_DTO(pair.client.request_evd, i);
		EXPECT_DTO(pair.server.recv_evd, i);
	}
	EXPECT_OK(dat_ep_disconnect(pair.server_ep, DAT_CLOSE_ABRUPT_FLAG));
	for (DAT_COUNT i = messages; i < depth; i++)
		EXPECT_DTO_STATUS(pair.server.recv_evd, i, DAT_DTO_ERR_FLUSHED);
	EXPECT_NO_EVENT(pair.server.recv_evd);
}

/* All wait behind the first, which the peer has no receive for, or on iWARP never answers. */
TEST_LIMIT(promise_of_depth_holds_for_requests, 60)
{
	DAT_LMR_TRIPLET segment;
	DAT_EP_HANDLE stalled;
	struct pair pair;
	DAT_COUNT depth;

	become_nobody();
	pair_open(&pair, NULL);
	depth = pair.client.attr.max_dto_per_ep;
	EXPECT_OK(try_deep_ep(&pair.client, 1, depth, &stalled));
	segment = local_segment(&pair.client.buffer, 0, 8);
	if (transport_is("siw")) {
		connect_to_mute_peer(&pair.client, stalled);
		EXPECT_OK(post_read(stalled, segment,
				    remote_segment(&pair.server.buffer, 0, 8), 0));
	} else {
		connect_eps(&pair.client, stalled, &pair.server, pair.server_ep);
		EXPECT_OK(post_send(stalled, segment, 0));
	}
	for (DAT_COUNT i = 1; i < depth; i++)
		EXPECT_OK(dat_ep_post_send(stalled, 1, &segment, cookie(i),
					   DAT_COMPLETION_BARRIER_FENCE_FLAG));
	EXPECT_RET(post_send(stalled, segment, depth), DAT_INSUFFICIENT_RESOURCES);
	EXPECT_OK(dat_ep_disconnect(stalled, DAT_CLOSE_ABRUPT_FLAG));
	for (DAT_COUNT i = 0; i < depth; i++)
		EXPECT_DTO_STATUS(pair.client.request_evd, i, DAT_DTO_ERR_FLUSHED);
	EXPECT_NO_EVENT(pair.client.request_evd);
}

TEST_LIMIT(promise_of_depth_holds_for_an_srq, 60)
{
	DAT_SRQ_ATTR attr = { .max_recv_iov = 1 };
	DAT_LMR_TRIPLET segment;
	DAT_EP_ATTR ep_attr;
	DAT_SRQ_HANDLE srq;
	struct pair pair;
	struct node *node = &pair.server;

	become_nobody();
	pair_open(&pair, NULL);
	EXPECT_GT(node->attr.max_recv_per_srq, 16384);
	attr.max_recv_dtos = node->attr.max_recv_per_srq + 1;
	EXPECT_RET(dat_srq_create(node->ia, node->pz, &attr, &srq), DAT_INVALID_PARAMETER);
	attr.max_recv_dtos--;
	EXPECT_OK(dat_srq_create(node->ia, node->pz, &attr, &srq));
	segment = local_segment(&node->buffer, 0, 8);
	for (DAT_COUNT i = 0; i < attr.max_recv_dtos; i++)
		EXPECT_OK(dat_srq_post_recv(srq, 1, &segment, cookie(i)));
	EXPECT_RET(dat_srq_post_recv(srq, 1, &segment, cookie(0)), DAT_INSUFFICIENT_RESOURCES);
	ep_attr = ep_attributes(node);
	EXPECT_OK(dat_ep_create_with_srq(node->ia, node->pz, node->recv_evd, node->request_evd,
					 node->conn_evd, srq, &ep_attr, &pair.server_ep));
	pair_connect(&pair);
	EXPECT_OK(post_send(pair.client_ep, local_segment(&pair.client.buffer, 0, 8), 0));
	EXPECT_DTO(node->recv_evd, 0);
}

enum kind { EPS, EVDS, PZS, LMRS, RMRS, SRQS, KINDS };

static DAT_COUNT promised(const DAT_IA_ATTR *attr, enum kind kind)
{
	const DAT_COUNT counts[] = {
		attr->max_eps, attr->max_evds, attr->max_pzs, attr->max_lmrs, attr->max_rmrs,
		attr->max_srqs,
	};

	return counts[kind];
}

static DAT_RETURN try_one(const struct node *node, enum kind kind)
{
	DAT_SRQ_ATTR srq_attr = { .max_recv_dtos = 4, .max_recv_iov = 1 };
	struct region region;
	DAT_HANDLE handle;

	switch (kind) {
	case EPS:
		return dat_ep_create(node->ia, node->pz, node->recv_evd, node->request_evd,
				     node->conn_evd, NULL, &handle);
	case EVDS:
		return dat_evd_create(node->ia, 8, DAT_HANDLE_NULL, DAT_EVD_DTO_FLAG, &handle);
	case PZS:
		return dat_pz_create(node->ia, &handle);
	case LMRS:
		return register_region(node, node->buffer.data, 8, DAT_MEM_PRIV_ALL_FLAG, &region);
	case RMRS:
		return dat_rmr_create(node->pz, &handle);
	default:
		return dat_srq_create(node->ia, node->pz, &srq_attr, &handle);
	}
}

/* @kinds has a bit for each that @limit bounds. They are made in turn, beside a node's own. */
static void make_all_promised(unsigned int kinds, DAT_COUNT limit)
{
	struct node node;

	for (enum kind kind = 0; kind < KINDS; kind++) {
		if (!(kinds & 1 << kind))
			continue;
		test_context("kind %d", kind);
		node_open(&node);
		EXPECT_GT(promised(&node.attr, kind), 0);
		EXPECT_LE(promised(&node.attr, kind), limit);
		for (DAT_COUNT i = 0; i < promised(&node.attr, kind); i++)
			EXPECT_OK(try_one(&node, kind));
		node_close(&node);
	}
}

static void make_all_under(const char *setting, DAT_COUNT limit, unsigned int kinds)
{
	uint64_t usual;

	admin_start();
	become_new_user();
	usual = admin_set(setting, limit);
	make_all_promised(kinds, limit);
	admin_set(setting, usual);
}

TEST(promise_holds_under_max_objects)
{
	make_all_under(PARAMETERS "max_objects", 64, 1 << EPS | 1 << EVDS);
}

TEST(promise_holds_under_max_entries)
{
	make_all_under(PARAMETERS "max_entries", 1024, (1 << KINDS) - 1);
}

TEST(promise_holds_under_max_map_count)
{
	make_all_under(MAX_MAP_COUNT, 400, 1 << EPS | 1 << EVDS | 1 << SRQS);
}

TEST(promise_holds_under_the_descriptor_limit)
{
	become_nobody();
	EXPECT_SYS(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 100, 100 }));
	make_all_promised(1 << EVDS, 100);
}

/* The soak suite makes as many. On rxe and siw, a QP takes two of a process's mappings. */
TEST(promise_is_enough_by_default)
{
	struct node node;

	become_nobody();
	node_open(&node);
	EXPECT_GE(node.attr.max_lmrs, 100000);
	EXPECT_GE(node.attr.max_eps, 30000);
	EXPECT_LT(node.attr.max_eps, read_labelled(MAX_MAP_COUNT, "") / 2);
}

TEST(promise_holds_under_the_memlock_limit)
{
	become_new_user();
	EXPECT_SYS(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ 2 * MIB, 2 * MIB }));
	make_all_promised(1 << LMRS, 2 * MIB / getpagesize());
}
