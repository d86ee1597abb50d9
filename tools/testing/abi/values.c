// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The values that particular commands refuse. */
#include <netinet/in.h>
#include <sys/mman.h>

#include "abi.h"

static void expect_open_refused(uint32_t abi, struct daplt_address address, int error)
{
	int fd = EXPECT_SYS(raw_open_device());

	EXPECT_REFUSED(fd, DAPLT_IA_OPEN, &ARGS(ia_open, .abi = abi, .address = address), error);
	EXPECT_SYS(raw_bind(fd));
}

TEST(open_values)
{
	struct daplt_address address = raw_address(0);

	become_nobody();
	expect_open_refused(0, address, EPROTO);
	expect_open_refused(DAPLT_ABI_VERSION + 1, address, EPROTO);
	expect_open_refused(DAPLT_ABI_VERSION, raw_address(1), EINVAL);
	address.bytes[3] += 100;
	expect_open_refused(DAPLT_ABI_VERSION, address, EADDRNOTAVAIL);
	address.bytes[4] = 1;
	expect_open_refused(DAPLT_ABI_VERSION, address, EAFNOSUPPORT);
	expect_open_refused(DAPLT_ABI_VERSION, (struct daplt_address){ AF_UNIX }, EAFNOSUPPORT);
	expect_open_refused(DAPLT_ABI_VERSION, (struct daplt_address){ AF_INET }, EAFNOSUPPORT);
}

TEST(objects_in_use)
{
	struct daplt_sp_create sp;
	struct daplt_ep_attr attr;
	struct raw_node node;
	uint32_t cno, ep;

	become_nobody();
	raw_node_open(&node);
	cno = raw_make_cno(node.fd);
	EXPECT_SYS(ioctl(node.fd, DAPLT_EVD_MODIFY, &ARGS(evd_modify, .evd = node.control.handle,
							  .mask = DAPLT_EVD_CNO, .cno = cno)));
	attr = raw_ep_attr(&node);
	attr.srq = raw_make_srq(&node);
	ep = raw_make_ep(&node, &attr);
	sp = ARGS(sp_create, .evd = node.control.handle, .ep = ep);
	EXPECT_SYS(ioctl(node.fd, DAPLT_SP_CREATE, &sp));
	EXPECT_SYS(raw_free(node.fd, node.ep, DAPLT_TYPE_EP));

	/* Each can go only after the one before it. */
	const struct daplt_free order[] = {
		ARGS(free, .handle = sp.out_handle, .type = DAPLT_TYPE_SP),
		ARGS(free, .handle = ep, .type = DAPLT_TYPE_EP),
		ARGS(free, .handle = node.control.handle, .type = DAPLT_TYPE_EVD),
		ARGS(free, .handle = cno, .type = DAPLT_TYPE_CNO),
	};

	EXPECT_ERRNO(raw_free(node.fd, attr.srq, DAPLT_TYPE_SRQ), EBUSY);
	EXPECT_ERRNO(raw_free(node.fd, node.transfers.handle, DAPLT_TYPE_EVD), EBUSY);
	for (size_t i = 0; i < ARRAY_SIZE(order); i++) {
		for (size_t later = i + 1; later < ARRAY_SIZE(order); later++)
			EXPECT_REFUSED(node.fd, DAPLT_FREE, (void *)&order[later],
				       order[later].type == DAPLT_TYPE_EP ? EBADFD : EBUSY);
		EXPECT_SYS(ioctl(node.fd, DAPLT_FREE, &order[i]));
		EXPECT_REFUSED(node.fd, DAPLT_FREE, (void *)&order[i], ENOENT);
	}
	EXPECT_ERRNO(raw_free(node.fd, node.pz, DAPLT_TYPE_PZ), EBUSY);
	EXPECT_SYS(raw_free(node.fd, attr.srq, DAPLT_TYPE_SRQ));
	EXPECT_ERRNO(raw_free(node.fd, node.pz, DAPLT_TYPE_PZ), EBUSY);
	EXPECT_SYS(raw_free(node.fd, node.buffer.handle, DAPLT_TYPE_LMR));
	EXPECT_ERRNO(raw_free(node.fd, node.pz, 0), EINVAL);
	EXPECT_ERRNO(raw_free(node.fd, node.pz, DAPLT_TYPE_PEER + 1), EINVAL);
	EXPECT_SYS(raw_free(node.fd, node.pz, DAPLT_TYPE_PZ));
}

static void expect_attr_refused(const struct raw_node *node, size_t offset, uint32_t value,
				int error)
{
	struct daplt_ep_attr attr = raw_ep_attr(node);

	test_context("attribute at %zu = %u", offset, value);
	memcpy((void *)&attr + offset, &value, sizeof(value));
	EXPECT_REFUSED(node->fd, DAPLT_EP_CREATE, &ARGS(ep_create, .attr = attr), error);
	EXPECT_REFUSED(node->fd, DAPLT_EP_MODIFY, &ARGS(ep_modify, .ep = node->ep, .attr = attr),
		       error);
}

#define ATTR(member) offsetof(struct daplt_ep_attr, member)

TEST(endpoint_attributes)
{
	struct daplt_ia_attr limits;
	struct raw_node node;

	become_nobody();
	raw_node_open(&node);
	limits = raw_query_ia(node.fd).out_attr;

	const struct {
		size_t offset;
		uint32_t limit;
	} bounded[] = {
		{ ATTR(recv_depth), limits.max_depth },
		{ ATTR(request_depth), limits.max_depth },
		{ ATTR(recv_segments), limits.max_segments },
		{ ATTR(request_segments), limits.max_segments },
		{ ATTR(reads_in), limits.max_reads_in },
		{ ATTR(reads_out), limits.max_reads_out },
		{ ATTR(max_message), limits.max_transfer },
		{ ATTR(max_rdma), limits.max_transfer },
	};

	for (size_t i = 0; i < ARRAY_SIZE(bounded); i++) {
		expect_attr_refused(&node, bounded[i].offset, bounded[i].limit + 1, EINVAL);
		expect_attr_refused(&node, bounded[i].offset, UINT32_MAX, EINVAL);
	}
	expect_attr_refused(&node, ATTR(recv_evd), node.control.handle, ENOENT);
	expect_attr_refused(&node, ATTR(request_evd), node.control.handle, ENOENT);
	expect_attr_refused(&node, ATTR(connect_evd), node.transfers.handle, ENOENT);
}

TEST(queue_values)
{
	struct daplt_ia_attr limits;
	struct raw_node node;
	uint32_t evd;
	int fd;

	become_nobody();
	raw_node_open(&node);
	fd = node.fd;
	evd = node.control.handle;
	limits = raw_query_ia(fd).out_attr;
	EXPECT_REFUSED(fd, DAPLT_EVD_CREATE, &ARGS(evd_create), EINVAL);
	EXPECT_REFUSED(fd, DAPLT_EVD_CREATE, &ARGS(evd_create, .length = limits.max_evd_length + 1),
		       EINVAL);
	EXPECT_REFUSED(fd, DAPLT_EVD_CREATE,
		       &ARGS(evd_create, .length = 1, .streams = DAPLT_EVD_ALARMS), EBUSY);
	EXPECT_REFUSED(fd, DAPLT_EVD_RESIZE, &ARGS(evd_resize, .evd = evd), EINVAL);
	EXPECT_REFUSED(fd, DAPLT_EVD_RESIZE, &ARGS(evd_resize, .evd = evd, .length = UINT32_MAX),
		       EINVAL);
	EXPECT_REFUSED(fd, DAPLT_EVD_WAIT,
		       &ARGS(evd_wait, .evd = evd, .threshold = RAW_EVD_LENGTH + 1), EINVAL);
	EXPECT_REFUSED(fd, DAPLT_EVD_WAIT, &ARGS(evd_wait, .evd = evd, .threshold = 1), ETIMEDOUT);
	EXPECT_REFUSED(fd, DAPLT_EVD_POST, &ARGS(evd_post, .evd = node.transfers.handle), ENOENT);
	for (int i = 0; i < RAW_EVD_LENGTH; i++)
		EXPECT_SYS(ioctl(fd, DAPLT_EVD_POST, &ARGS(evd_post, .evd = evd)));
	EXPECT_REFUSED(fd, DAPLT_EVD_POST, &ARGS(evd_post, .evd = evd), ENOBUFS);
	EXPECT_REFUSED(fd, DAPLT_EVD_RESIZE,
		       &ARGS(evd_resize, .evd = evd, .length = RAW_EVD_LENGTH - 1), EBADFD);

	EXPECT_REFUSED(fd, DAPLT_SRQ_CREATE, &ARGS(srq_create, .pz = node.pz), EINVAL);
	EXPECT_REFUSED(fd, DAPLT_SRQ_CREATE,
		       &ARGS(srq_create, .pz = node.pz, .depth = limits.max_srq_depth + 1), EINVAL);
	EXPECT_REFUSED(fd, DAPLT_SRQ_CREATE, &ARGS(srq_create, .pz = node.pz, .depth = 1,
						   .segments = limits.max_srq_segments + 1),
		       EINVAL);
	EXPECT_REFUSED(fd, DAPLT_SRQ_MODIFY, &ARGS(srq_modify, .srq = raw_make_srq(&node),
						   .mask = DAPLT_SRQ_WATERMARK,
						   .watermark = RAW_DEPTH + 1), EINVAL);
}

TEST(connection_values)
{
	struct daplt_ep_connect valid, args;
	struct daplt_ia_attr limits;
	struct raw_pair pair;
	uint64_t request;
	uint32_t evd;
	int fd;

	become_nobody();
	raw_pair_open(&pair);
	fd = pair.server.fd;
	evd = pair.server.control.handle;
	limits = raw_query_ia(fd).out_attr;
	valid = ARGS(ep_connect, .ep = pair.server.ep, .timeout_us = DAPLT_FOREVER,
		     .address = raw_address(raw_listen(&pair.server).out_port),
		     .data = (uintptr_t)pair.server.buffer.data);
	args = valid;
	args.timeout_us = 0;
	EXPECT_REFUSED(fd, DAPLT_EP_CONNECT, &args, EINVAL);
	args = valid;
	args.data_length = limits.max_connect_data + 1;
	EXPECT_REFUSED(fd, DAPLT_EP_CONNECT, &args, EINVAL);
	args = valid;
	args.address.family = AF_INET6;
	EXPECT_REFUSED(fd, DAPLT_EP_CONNECT, &args, EAFNOSUPPORT);
	EXPECT_REFUSED(fd, DAPLT_EP_DISCONNECT, &ARGS(ep_disconnect, .ep = valid.ep), EBADFD);

	EXPECT_REFUSED(fd, DAPLT_SP_CREATE, &ARGS(sp_create, .evd = evd, .port = 65536), EINVAL);
	EXPECT_REFUSED(fd, DAPLT_SP_CREATE, &ARGS(sp_create, .evd = evd, .port = 1023), EPERM);
	EXPECT_REFUSED(fd, DAPLT_SP_CREATE, &ARGS(sp_create, .evd = evd, .ep = valid.ep,
						  .port = ntohs(valid.address.port)), EADDRINUSE);
	EXPECT_REFUSED(fd, DAPLT_SP_CREATE, &ARGS(sp_create, .evd = pair.server.transfers.handle),
		       ENOENT);

	request = raw_pair_request(&pair);
	EXPECT_REFUSED(fd, DAPLT_REQUEST_ACCEPT,
		       &ARGS(request_accept, .ep = valid.ep, .request = request, .data = valid.data,
			     .data_length = limits.max_accept_data + 1), EINVAL);
	EXPECT_REFUSED(fd, DAPLT_REQUEST_REJECT,
		       &ARGS(request_reject, .request = request, .data = valid.data,
			     .data_length = limits.max_reject_data + 1), EINVAL);
	EXPECT_REFUSED(fd, DAPLT_REQUEST_HANDOFF,
		       &ARGS(request_handoff, .request = request, .port = 1), ESRCH);
	EXPECT_ERRNO(ioctl(pair.client.fd, DAPLT_REQUEST_REJECT,
			   &ARGS(request_reject, .request = request)), ENOENT);
	EXPECT_SYS(ioctl(fd, DAPLT_REQUEST_REJECT, &ARGS(request_reject, .request = request)));
	EXPECT_REFUSED(fd, DAPLT_REQUEST_REJECT, &ARGS(request_reject, .request = request), ENOENT);
}

static void *map_ring(int fd, uint64_t offset, size_t length, int flags)
{
	return mmap64(NULL, length, PROT_READ | PROT_WRITE, flags, fd, offset);
}

TEST(ring_mappings)
{
	size_t page = getpagesize();
	struct daplt_ring_layout ring;
	struct raw_evd evd;
	int fd;

	become_nobody();
	fd = raw_open_ia();
	evd = raw_make_evd(fd, 1000, DAPLT_EVD_SOFTWARE);
	ring = evd.layout;
	EXPECT_GE(ring.entries, 1000);
	EXPECT_EQ(ring.entries & (ring.entries - 1), 0);
	EXPECT_LE(ring.first + ring.entries * ring.entry_size, ring.length);
	EXPECT_ERRNO(map_ring(fd, ring.offset, ring.length, MAP_PRIVATE), EINVAL);
	EXPECT_ERRNO(map_ring(fd, ring.offset, ring.length + page, MAP_SHARED), EINVAL);
	EXPECT(map_ring(fd, ring.offset + page, page, MAP_SHARED) == MAP_FAILED);
	EXPECT(map_ring(raw_open_ia(), ring.offset, ring.length, MAP_SHARED) == MAP_FAILED);
	EXPECT(map_ring(raw_open_device(), ring.offset, ring.length, MAP_SHARED) == MAP_FAILED);
	EXPECT(mremap(evd.ring, ring.length, ring.length + page, MREMAP_MAYMOVE) == MAP_FAILED);

	/* A mapping outlives its EVD, but no new one is made. */
	EXPECT_SYS(raw_post_software(&evd));
	EXPECT_SYS(raw_free(fd, evd.handle, DAPLT_TYPE_EVD));
	EXPECT_ERRNO(map_ring(fd, ring.offset, ring.length, MAP_SHARED), ENOENT);
	EXPECT_SYS(close(fd));
	EXPECT_EQ(evd.ring->tail, 1);
	memset(evd.ring, 0xff, ring.length);
}
