// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* What a process can learn of the kernel, and do to other users and namespaces. */
#include <sched.h>
#include <sys/param.h>

#include "safety.h"

static void expect_padded(const char *text, size_t size)
{
	size_t length = strnlen(text, size);

	EXPECT_LT(length, size);
	EXPECT_BYTES(text + length, size - length, 0);
}

/* What no event has written is still zero, to the end of the page. */
static void expect_clean_ring(const struct raw_evd *evd)
{
	const struct daplt_ring *ring = evd->ring;
	const void *unused = &ring->entries[MIN(ring->tail, DAPLT_RING_ENTRIES)];

	EXPECT_NO_KERNEL_DATA(ring, getpagesize());
	EXPECT_BYTES(ring->reserved0, sizeof(ring->reserved0), 0);
	EXPECT_BYTES(ring->reserved1, sizeof(ring->reserved1), 0);
	EXPECT_BYTES(unused, (const void *)ring + getpagesize() - unused, 0);
}

static void expect_only_data(struct daplt_ring_entry entry, uint32_t length)
{
	const struct daplt_detail *detail = &entry.detail;

	EXPECT_GE(detail->data_length, length);
	EXPECT_BYTES(detail->data, length, UNTOUCHED);
	EXPECT_BYTES(detail->data + length, sizeof(detail->data) - length, 0);
	EXPECT_BYTES(detail->remote.bytes + 4, 12, 0);
	EXPECT_BYTES(detail->path.reserved, sizeof(detail->path.reserved), 0);
	EXPECT_EQ(entry.event.reserved | detail->reserved, 0);
}

/* Leaves marked private data behind, in whatever the module reuses. */
static void connect_with_data(struct raw_pair *pair, uint32_t length)
{
	struct raw_node *client = &pair->client, *server = &pair->server;
	struct daplt_ep_connect connect =
		ARGS(ep_connect, .ep = client->ep, .timeout_us = patience_us(),
		     .address = raw_address(raw_listen(&server->control).out_port),
		     .param = raw_param(client));
	struct daplt_request_accept accept = ARGS(request_accept, .ep = server->ep,
						  .param = raw_param(server));
	struct daplt_ring_entry request;

	connect.param.data = (uintptr_t)memset(client->buffer, UNTOUCHED, KIB);
	connect.param.data_length = length;
	EXPECT_SYS(ioctl(client->fd, DAPLT_EP_CONNECT, &connect));
	request = EXPECT_RAW(&server->control, REQUEST, 0);
	expect_only_data(request, length);

	accept.request = request.event.cookie;
	accept.param.data = connect.param.data;
	accept.param.data_length = length;
	EXPECT_SYS(ioctl(server->fd, DAPLT_REQUEST_ACCEPT, &accept));
	if (accept.out_make_ready) {
		EXPECT_EQ(raw_make_ready(server->qp, &accept.out_path, accept.out_reads_in,
					 accept.out_reads_out), 0);
		EXPECT_SYS(raw_report(server, DAPLT_REPORT_READY));
	}
	expect_only_data(raw_finish_connect(client), length);
	expect_only_data(EXPECT_RAW(&server->control, CONNECTION, DAPLT_ESTABLISHED), 0);
}

static void disconnect_and_reset(struct raw_node *node)
{
	EXPECT_SYS(raw_disconnect(node, 0));
	EXPECT_RAW(&node->control, CONNECTION, DAPLT_DISCONNECTED);
	EXPECT_SYS(ioctl(node->fd, DAPLT_EP_RESET, &ARGS(ep_reset, .ep = node->ep)));
	node->qp = raw_make_qp(node, IBV_QPT_RC);
}

/* The abi suite looks through the output of every command; this adds rings and padding. */
TEST(no_kernel_data_reaches_the_process)
{
	struct daplt_list_ias listed = ARGS(list_ias);
	struct daplt_info info = ARGS(info);
	struct raw_pair pair;

	become_nobody();
	raw_pair_open(&pair);
	connect_with_data(&pair, 56);
	raw_pair_exchange(&pair);
	disconnect_and_reset(&pair.client);
	disconnect_and_reset(&pair.server);
	connect_with_data(&pair, 1);

	expect_clean_ring(&pair.client.control);
	expect_clean_ring(&pair.client.transfers);
	expect_clean_ring(&pair.server.control);
	expect_clean_ring(&pair.server.transfers);
	EXPECT_BYTES(pair.client.usage, getpagesize(), 0);
	EXPECT_SYS(ioctl(pair.client.fd, DAPLT_INFO, &info));
	EXPECT_SYS(ioctl(pair.client.fd, DAPLT_LIST_IAS, &listed));
	expect_padded(info.out_version, sizeof(info.out_version));
	expect_padded(listed.out_command, sizeof(listed.out_command));
	expect_padded(listed.out_device, sizeof(listed.out_device));
	expect_padded(raw_query_ia(pair.client.fd).out_attr.device, DAPLT_NAME_SIZE);
}

static void overwrite_ring(const struct raw_evd *evd)
{
	uint32_t tail = evd->ring->tail;

	fill_pattern(evd->ring, getpagesize(), random_u64());
	if (random_below(2))
		evd->ring->head = tail + random_below(4 * RAW_EVD_LENGTH) - 2 * RAW_EVD_LENGTH;
}

/* A connect to a port where nobody listens, which makes the module post an event. */
static void post_an_event(struct raw_node node)
{
	node.ep = raw_make_ep(&node.control, 2, 0);
	node.qp = raw_make_qp(&node, IBV_QPT_RC);
	raw_start_connect(&node, 1);
	EXPECT_SOON(raw_query_ep(node.fd, node.ep).out_state == DAPLT_EP_DISCONNECTED);
}

/* The client wrecks its rings and records. Its peer, and another connection, must go on. */
TEST(overwritten_ring_harms_only_its_owner)
{
	struct raw_pair pair, bystanders;
	struct raw_node *vandal = &pair.client;
	struct daplt_cno_wait cno_wait;
	uint32_t cno;

	become_nobody();
	raw_pair_open(&bystanders);
	raw_pair_connect(&bystanders);
	raw_pair_open(&pair);
	raw_pair_connect(&pair);
	cno = raw_make_cno(vandal->fd).out_handle;
	cno_wait = ARGS(cno_wait, .cno = cno);
	for (int round = 0; round < 100; round++) {
		const struct raw_evd *evd = round % 2 ? &vandal->transfers : &vandal->control;

		overwrite_ring(&vandal->control);
		overwrite_ring(&vandal->transfers);
		fill_pattern(vandal->usage, getpagesize(), random_u64());
		if (round % 5 == 0)
			post_an_event(*vandal);
		EXPECT_EQ(ibv_req_notify_cq(vandal->cq, 0), 0);
		raw_pair_exchange(&pair);
		EXPECT_SYS(ioctl(evd->fd, DAPLT_EVD_MODIFY,
				 &ARGS(evd_modify, .evd = evd->handle, .cno = round % 3 ? cno : 0,
				       .length = 1 + random_below(2 * RAW_EVD_LENGTH))));
		if (raw_wait(evd, raw_sequence(evd), 0))
			EXPECT_EQ(errno, ETIMEDOUT);
		if (ioctl(evd->fd, DAPLT_CNO_WAIT, &cno_wait))
			EXPECT_EQ(errno, ETIMEDOUT);
	}
	EXPECT_GT(raw_count_objects(vandal->fd), 0);
	raw_pair_exchange(&bystanders);
	EXPECT_SYS(ioctl(vandal->fd, DAPLT_IA_CLOSE, &ARGS(ia_close)));
	EXPECT_RAW(&pair.server.control, CONNECTION, DAPLT_DISCONNECTED);
}

static void look_around(void *arg)
{
	struct daplt_list_ias listed = ARGS(list_ias);
	uint32_t hidden = *(uint32_t *)arg;
	bool saw_own = false;
	int fd;

	become_nobody();
	fd = raw_open_ia();
	for (; !ioctl(fd, DAPLT_LIST_IAS, &listed); listed.after = listed.out_id) {
		EXPECT_EQ(listed.out_uid, getuid());
		saw_own |= listed.out_id == raw_query_ia(fd).out_id;
	}
	EXPECT(saw_own);
	EXPECT_ERRNO(ioctl(fd, DAPLT_LIST_OBJECTS, &ARGS(list_objects, .ia = hidden)), ENOENT);
}

TEST(other_users_objects_are_hidden)
{
	struct raw_node node;
	uint32_t id;

	raw_node_open(&node);
	id = raw_query_ia(node.fd).out_id;
	join(spawn(look_around, &id));
}
