// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* What a process can learn of the kernel, and do to other users and namespaces. */
#include <sched.h>
#include <sys/mman.h>

#include "safety.h"

static void expect_padded(const char *text, size_t size)
{
	size_t length = strnlen(text, size);

	EXPECT_LT(length, size);
	EXPECT_BYTES(text + length, size - length, 0);
}

static void expect_clean_ring(const struct raw_evd *evd)
{
	const struct daplt_ring_header *ring = evd->ring;
	size_t used = evd->layout.first + ring->tail * evd->layout.entry_size;

	EXPECT_NO_KERNEL_DATA(ring, evd->layout.length);
	EXPECT_BYTES(ring->reserved0, sizeof(ring->reserved0), 0);
	EXPECT_BYTES(ring->reserved1, sizeof(ring->reserved1), 0);
	EXPECT_LE(ring->tail, evd->layout.entries);
	EXPECT_BYTES((void *)ring + used, (-used) % getpagesize(), 0);
}

/* Leaves marked private data behind, in whatever the module reuses. */
static void connect_with_data(struct raw_pair *pair, uint32_t length)
{
	uint8_t *data = memset(pair->client.buffer.data, UNTOUCHED, KIB);
	struct daplt_request_query request;
	struct daplt_ep_query ep = ARGS(ep_query, .ep = pair->client.ep,
					.data = (uintptr_t)data + KIB);

	EXPECT_SYS(ioctl(pair->client.fd, DAPLT_EP_CONNECT,
			 &ARGS(ep_connect, .ep = pair->client.ep, .timeout_us = patience_us(),
			       .address = raw_address(raw_listen(&pair->server).out_port),
			       .data = (uintptr_t)data, .data_length = length)));
	request = ARGS(request_query,
		       .request = EXPECT_RAW(&pair->server.control, REQUEST, 0).cookie);
	EXPECT_SYS(ioctl(pair->server.fd, DAPLT_REQUEST_QUERY, &request));
	EXPECT_BYTES(request.out_data, length, UNTOUCHED);
	EXPECT_BYTES(request.out_data + length, DAPLT_PRIVATE_DATA_SIZE - length, 0);
	EXPECT_BYTES(request.out_remote.bytes + 4, 12, 0);

	EXPECT_SYS(ioctl(pair->server.fd, DAPLT_REQUEST_ACCEPT,
			 &ARGS(request_accept, .ep = pair->server.ep, .request = request.request,
			       .data = (uintptr_t)data, .data_length = length)));
	EXPECT_RAW(&pair->client.control, CONNECTION, DAPLT_ESTABLISHED);
	EXPECT_RAW(&pair->server.control, CONNECTION, DAPLT_ESTABLISHED);
	EXPECT_SYS(ioctl(pair->client.fd, DAPLT_EP_QUERY, &ep));
	EXPECT_BYTES(data + KIB, length, UNTOUCHED);
	EXPECT_BYTES(data + KIB + length, DAPLT_PRIVATE_DATA_SIZE - length, 0);
}

static void disconnect_and_reset(struct raw_node *node)
{
	EXPECT_SYS(ioctl(node->fd, DAPLT_EP_DISCONNECT, &ARGS(ep_disconnect, .ep = node->ep)));
	EXPECT_RAW(&node->control, CONNECTION, DAPLT_DISCONNECTED);
	EXPECT_SYS(ioctl(node->fd, DAPLT_EP_RESET, &ARGS(ep_reset, .ep = node->ep)));
}

/* The abi suite looks through the output of every command; this adds rings and padding. */
TEST(no_kernel_data_reaches_the_process)
{
	struct daplt_list_ias listed = ARGS(list_ias);
	struct daplt_info info = ARGS(info);
	struct daplt_event flushed;
	struct raw_pair pair;

	become_nobody();
	raw_pair_open(&pair);
	connect_with_data(&pair, 56);
	raw_pair_exchange(&pair);
	EXPECT_SYS(raw_post(&pair.client, DAPLT_OP_RECV, raw_segment(&pair.client.buffer, 0, 8)));
	disconnect_and_reset(&pair.client);
	disconnect_and_reset(&pair.server);
	flushed = EXPECT_RAW(&pair.client.transfers, TRANSFER, DAPLT_STATUS_FLUSHED);
	EXPECT_EQ(flushed.length | flushed.data | flushed.flags, 0);
	connect_with_data(&pair, 1);

	expect_clean_ring(&pair.client.control);
	expect_clean_ring(&pair.client.transfers);
	expect_clean_ring(&pair.server.control);
	expect_clean_ring(&pair.server.transfers);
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

	fill_pattern(evd->ring, evd->layout.length, random_u64());
	if (random_below(2))
		evd->ring->head = tail + random_below(4 * RAW_EVD_LENGTH) - 2 * RAW_EVD_LENGTH;
}

static void resize_ring(struct raw_evd *evd)
{
	struct daplt_evd_resize args = ARGS(evd_resize, .evd = evd->handle,
					    .length = 1 + random_below(2 * RAW_EVD_LENGTH));

	if (ioctl(evd->fd, DAPLT_EVD_RESIZE, &args)) {
		EXPECT_EQ(errno, EBADFD);
		return;
	}
	EXPECT_SYS(munmap(evd->ring, evd->layout.length));
	evd->layout = args.out_ring;
	EXPECT_SYS(raw_map_ring(evd));
}

/* The client wrecks its rings. Its peer, and another connection, must not notice. */
TEST(overwritten_ring_harms_only_its_owner)
{
	struct raw_pair pair, bystanders;
	struct raw_node *vandal = &pair.client;
	unsigned int delivered = 0;

	become_nobody();
	raw_pair_open(&bystanders);
	raw_pair_connect(&bystanders);
	raw_pair_open(&pair);
	raw_pair_connect(&pair);
	for (int round = 0; round < 100; round++) {
		overwrite_ring(&vandal->control);
		overwrite_ring(&vandal->transfers);
		if (raw_post_software(&vandal->control))
			EXPECT_EQ(errno, ENOBUFS);
		fill_pattern(vandal->buffer.data, KIB, round);
		if (!raw_query_ep(pair.server.fd, pair.server.ep).out_receives)
			EXPECT_SYS(raw_post(&pair.server, DAPLT_OP_RECV,
					    raw_segment(&pair.server.buffer, 0, KIB)));
		if (raw_post(vandal, DAPLT_OP_SEND, raw_segment(&vandal->buffer, 0, KIB))) {
			EXPECT_EQ(errno, ENOBUFS);
		} else {
			EXPECT_RAW_DONE(&pair.server.transfers);
			EXPECT_PATTERN(pair.server.buffer.data, KIB, round);
			delivered++;
		}
		if (raw_wait(&vandal->transfers, 1, 0))
			EXPECT_EQ(errno, ETIMEDOUT);
		if (round % 4 == 0)
			resize_ring(round % 8 ? &vandal->transfers : &vandal->control);
	}
	EXPECT_GE(delivered, RAW_DEPTH);
	raw_pair_exchange(&bystanders);
	raw_node_close(vandal);
	EXPECT_RAW(&pair.server.control, CONNECTION, DAPLT_DISCONNECTED);
}

TEST(another_network_namespace_is_refused)
{
	DAT_EVD_HANDLE async_evd = DAT_HANDLE_NULL;
	int unbound = EXPECT_SYS(raw_open_device());
	struct raw_pair pair;
	DAT_IA_HANDLE ia;
	uint16_t port;

	raw_pair_open(&pair);
	port = raw_listen(&pair.server).out_port;
	EXPECT_SYS(unshare(CLONE_NEWNET));
	become_nobody();
	EXPECT_NE(dat_ia_open((DAT_NAME_PTR)env_string("IA"), 8, &async_evd, &ia), DAT_SUCCESS);
	EXPECT_ERRNO(raw_bind(unbound), ENONET);
	/* siw would make its socket in the caller's namespace. */
	EXPECT_ERRNO(ioctl(pair.server.fd, DAPLT_SP_CREATE,
			   &ARGS(sp_create, .evd = pair.server.control.handle)), ENONET);
	EXPECT_ERRNO(ioctl(pair.client.fd, DAPLT_EP_CONNECT,
			   &ARGS(ep_connect, .ep = pair.client.ep, .address = raw_address(port),
				 .timeout_us = patience_us())), ENONET);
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
