// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Fails each allocation and each copy of the DAT calls that reach queues and memory,
 * one at a time. The provider must undo a call that fails, and lose no post.
 */
#include <fcntl.h>

#include "safety.h"

static int real_stderr, null_device;
static unsigned int armed_point, refused;

/* The provider says why each call failed. */
static void arm(unsigned int point)
{
	EXPECT_SYS(dup2(null_device, STDERR_FILENO));
	armed_point = point;
	inject_arm(point);
}

/* Returns whether the call had a point left. */
static bool judge(int line, DAT_RETURN result)
{
	bool happened = inject_disarm();

	EXPECT_SYS(dup2(real_stderr, STDERR_FILENO));
	test_context("line %d, point %u", line, armed_point);
	refused += result != DAT_SUCCESS;
	/* A copy that fails looks like a bad pointer. */
	if (!happened || (DAT_GET_TYPE(result) != DAT_INSUFFICIENT_RESOURCES &&
			  DAT_GET_TYPE(result) != DAT_INVALID_PARAMETER &&
			  DAT_GET_TYPE(result) != DAT_INTERNAL_ERROR))
		EXPECT_OK(result);
	return happened;
}

#define ATTEMPT(point, call) (arm(point), judge(__LINE__, call))

/* Ends with the call having succeeded. */
#define EACH_POINT(call)						\
	do {								\
		for (unsigned int point_ = 1; ATTEMPT(point_, call);)	\
			point_++;					\
	} while (0)

static void make_objects(struct pair *pair)
{
	DAT_SRQ_ATTR srq_attr = { .max_recv_dtos = 4, .max_recv_iov = 1 };
	struct node *node = &pair->server;
	DAT_EP_ATTR attr = ep_attributes(node);
	DAT_LMR_TRIPLET segment;
	DAT_SRQ_HANDLE srq;

	attr.max_request_dtos = 1;
	EACH_POINT(dat_pz_create(node->ia, &node->pz));
	EACH_POINT(dat_evd_create(node->ia, 4, DAT_HANDLE_NULL, DAT_EVD_DTO_FLAG, &node->recv_evd));
	EACH_POINT(dat_evd_resize(node->recv_evd, 8));
	/* If siw's own allocations fail, it leaks an MR's pages. */
	if (transport_is("siw"))
		node->buffer = make_region(node, NULL, KIB, DAT_MEM_PRIV_ALL_FLAG);
	else
		EACH_POINT(register_region(node, node->buffer.data, KIB, DAT_MEM_PRIV_ALL_FLAG,
					   &node->buffer));
	EACH_POINT(dat_srq_create(node->ia, node->pz, &srq_attr, &srq));
	EACH_POINT(dat_ep_create_with_srq(node->ia, node->pz, node->recv_evd, node->request_evd,
					  node->conn_evd, srq, &attr, &pair->server_ep));
	segment = local_segment(&node->buffer, 0, KIB);
	EXPECT_OK(dat_srq_post_recv(srq, 1, &segment, cookie(1)));
}

/* If a copy fails while the old QP is being destroyed, that stays until the process ends. */
static void modify_in_a_child(void *unused)
{
	DAT_EP_PARAM change = { .ep_attr.max_request_dtos = 2 };
	struct pair pair;

	inject_open();
	pair_open(&pair, NULL);
	EXPECT_OK(post_recv(pair.server_ep, local_segment(&pair.server.buffer, 0, 8), 1));
	EACH_POINT(dat_ep_modify(pair.server_ep, DAT_EP_FIELD_EP_ATTR_MAX_REQUEST_DTOS, &change));
	pair_connect(&pair);
	EXPECT_OK(post_send(pair.client_ep, local_segment(&pair.client.buffer, 0, 8), 2));
	EXPECT_DTO(pair.server.recv_evd, 1);
	EXPECT_NO_EVENT(pair.server.recv_evd);
}

static void use_objects(struct pair *pair)
{
	pair_connect(pair);
	fill_pattern(pair->client.buffer.data, KIB, 3);
	EXPECT_OK(post_send(pair->client_ep, local_segment(&pair->client.buffer, 0, KIB), 3));
	EXPECT_DTO(pair->client.request_evd, 3);
	EXPECT_DTO(pair->server.recv_evd, 1);
	EXPECT_PATTERN(pair->server.buffer.data, KIB, 3);
}

static void reconnect(struct pair *pair)
{
	EXPECT_OK(dat_ep_disconnect(pair->client_ep, DAT_CLOSE_ABRUPT_FLAG));
	expect_connection_end(&pair->client);
	expect_connection_end(&pair->server);
	pair->client_ep = make_ep(&pair->client, NULL);
	pair->server_ep = make_ep(&pair->server, NULL);
	pair_connect(pair);
}

/* A doorbell that fails costs the connection. Its bind must still complete, and only once. */
static void bind_and_ring(struct pair *pair)
{
	const struct region *buffer = &pair->client.buffer;
	DAT_LMR_TRIPLET segment = local_segment(buffer, 0, KIB);
	DAT_RMR_CONTEXT key;
	DAT_RMR_HANDLE rmr;
	DAT_RETURN result;
	DAT_EVENT event;
	bool more = true;

	for (unsigned int point = 1; more; point++) {
		EXPECT_OK(dat_rmr_create(pair->client.pz, &rmr));
		more = ATTEMPT(point, result = dat_rmr_bind(rmr, buffer->lmr, &segment,
							    DAT_MEM_PRIV_REMOTE_READ_FLAG,
							    DAT_VA_TYPE_VA, pair->client_ep,
							    cookie(point), 0, &key));
		if (result != DAT_SUCCESS)
			continue;
		event = EXPECT_EVENT(pair->client.request_evd, DAT_RMR_BIND_COMPLETION_EVENT);
		EXPECT_EQ(event.event_data.rmr_completion_event_data.user_cookie.as_64, point);
		if (event.event_data.rmr_completion_event_data.status != DAT_RMR_BIND_SUCCESS) {
			EXPECT(more);
			reconnect(pair);
		}
	}
	EXPECT_NO_EVENT(pair->client.request_evd);
}

TEST_LIMIT(every_verbs_allocation_fails_once, 60)
{
	struct pair pair;

	inject_enable();
	admin_start();
	become_nobody();
	inject_open();
	real_stderr = EXPECT_SYS(dup(STDERR_FILENO));
	null_device = EXPECT_SYS(open("/dev/null", O_WRONLY));
	join(spawn(modify_in_a_child, NULL));
	pair_open(&pair, NULL);
	make_objects(&pair);
	use_objects(&pair);
	/* There a bind is a registration. */
	if (!transport_is("siw"))
		bind_and_ring(&pair);
	printf("%u faults gave an error\n", refused);
	EXPECT_GT(refused, 20);
	pair_close(&pair);
	EXPECT_EQ(read_labelled("/proc/self/status", "VmPin:"), 0);
	admin_await_idle_device();
}
