// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Builds objects and connections by ioctl. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <sys/mman.h>

#include "raw.h"

#define EXCHANGE_SIZE	(KIB / 2)

struct daplt_address raw_address(uint16_t port)
{
	struct daplt_address address = { .family = AF_INET, .port = htons(port) };

	EXPECT_EQ(inet_pton(AF_INET, env_string("ADDRESS"), address.bytes), 1);
	return address;
}

int raw_open_device(void)
{
	return open(RAW_DEVICE, O_RDWR | O_CLOEXEC);
}

int raw_bind(int fd)
{
	return ioctl(fd, DAPLT_IA_OPEN,
		     &ARGS(ia_open, .abi = DAPLT_ABI_VERSION, .address = raw_address(0)));
}

int raw_open_ia(void)
{
	int fd = EXPECT_SYS(raw_open_device());

	EXPECT_SYS(raw_bind(fd));
	return fd;
}

struct daplt_ia_query raw_query_ia(int fd)
{
	struct daplt_ia_query args = ARGS(ia_query);

	EXPECT_SYS(ioctl(fd, DAPLT_IA_QUERY, &args));
	return args;
}

int raw_free(int fd, uint32_t handle, enum daplt_type type)
{
	return ioctl(fd, DAPLT_FREE, &ARGS(free, .handle = handle, .type = type));
}

unsigned int raw_count_objects(int fd)
{
	struct daplt_list_objects args = ARGS(list_objects, .ia = raw_query_ia(fd).out_id);
	unsigned int count = 0;

	for (; !ioctl(fd, DAPLT_LIST_OBJECTS, &args); args.after = args.out_handle)
		count++;
	EXPECT_EQ(errno, ENOENT);
	return count;
}

void test_no_kernel_data(const char *file, int line, const void *data, size_t length)
{
	uint64_t word;

	for (size_t at = 0; at + sizeof(word) <= length; at += sizeof(word)) {
		memcpy(&word, data + at, sizeof(word));
		if ((word >= 0xffff888000000000 && word < 0xfffffc0000000000) ||
		    (word >= 0xffffffff80000000 && word < 0xffffffffff000000) ||
		    word >> 32 == 0x6b6b6b6b || (uint32_t)word == 0x6b6b6b6b)
			test_fail(file, line, "byte %zu holds %#llx", at, (unsigned long long)word);
	}
}

uint32_t raw_make_pz(int fd)
{
	struct daplt_pz_create args = ARGS(pz_create);

	EXPECT_SYS(ioctl(fd, DAPLT_PZ_CREATE, &args));
	return args.out_handle;
}

struct raw_lmr raw_make_lmr(int fd, uint32_t pz, size_t length, uint32_t rights)
{
	uint8_t *data = map_memory(length);
	struct daplt_lmr_create args = ARGS(lmr_create, .pz = pz, .address = (uintptr_t)data,
					    .length = length, .rights = rights);

	EXPECT_SYS(ioctl(fd, DAPLT_LMR_CREATE, &args));
	return (struct raw_lmr){ data, length, args.out_handle, args.out_key };
}

struct daplt_segment raw_segment(const struct raw_lmr *lmr, size_t offset, size_t length)
{
	return (struct daplt_segment){ (uintptr_t)lmr->data + offset, length, lmr->handle };
}

uint32_t raw_make_rmr(const struct raw_node *node)
{
	struct daplt_rmr_create args = ARGS(rmr_create, .pz = node->pz);

	EXPECT_SYS(ioctl(node->fd, DAPLT_RMR_CREATE, &args));
	return args.out_handle;
}

uint32_t raw_make_srq(const struct raw_node *node)
{
	struct daplt_srq_create args = ARGS(srq_create, .pz = node->pz, .depth = RAW_DEPTH,
					    .segments = RAW_SEGMENTS);

	EXPECT_SYS(ioctl(node->fd, DAPLT_SRQ_CREATE, &args));
	return args.out_handle;
}

uint32_t raw_make_cno(int fd)
{
	struct daplt_cno_create args = ARGS(cno_create);

	EXPECT_SYS(ioctl(fd, DAPLT_CNO_CREATE, &args));
	return args.out_handle;
}

int raw_map_ring(struct raw_evd *evd)
{
	void *ring = mmap64(NULL, evd->layout.length, PROT_READ | PROT_WRITE, MAP_SHARED, evd->fd,
			    evd->layout.offset);

	if (ring == MAP_FAILED)
		return -1;
	evd->ring = ring;
	return 0;
}

struct raw_evd raw_make_evd(int fd, uint32_t length, uint32_t streams)
{
	struct daplt_evd_create args = ARGS(evd_create, .streams = streams, .length = length);
	struct raw_evd evd;

	EXPECT_SYS(ioctl(fd, DAPLT_EVD_CREATE, &args));
	evd = (struct raw_evd){ fd, args.out_handle, args.out_ring };
	EXPECT_SYS(raw_map_ring(&evd));
	return evd;
}

bool raw_take(const struct raw_evd *evd, struct daplt_event *event)
{
	const struct daplt_ring_layout *layout = &evd->layout;
	uint32_t head = evd->ring->head;

	if (head == __atomic_load_n(&evd->ring->tail, __ATOMIC_ACQUIRE))
		return false;
	memcpy(event, (void *)evd->ring + layout->first +
	       head % layout->entries * layout->entry_size, sizeof(*event));
	__atomic_store_n(&evd->ring->head, head + 1, __ATOMIC_RELEASE);
	return true;
}

int raw_post_software(const struct raw_evd *evd)
{
	return ioctl(evd->fd, DAPLT_EVD_POST, &ARGS(evd_post, .evd = evd->handle));
}

int raw_wait(const struct raw_evd *evd, uint32_t threshold, uint64_t timeout_us)
{
	return ioctl(evd->fd, DAPLT_EVD_WAIT, &ARGS(evd_wait, .evd = evd->handle,
						    .timeout_us = timeout_us,
						    .threshold = threshold));
}

static struct daplt_event next_event(const char *file, int line, const struct raw_evd *evd)
{
	struct daplt_event event;

	if (!raw_take(evd, &event)) {
		test_syscall(file, line, "waiting for an event", raw_wait(evd, 1, patience_us()));
		if (!raw_take(evd, &event))
			test_fail(file, line, "a wait succeeded on an empty ring");
	}
	return event;
}

struct daplt_event raw_next(const struct raw_evd *evd)
{
	return next_event(HERE, evd);
}

struct daplt_event raw_expect(const char *file, int line, const struct raw_evd *evd, int type,
			      int status)
{
	struct daplt_event event = next_event(file, line, evd);

	if (event.type != type || event.status != status)
		test_fail(file, line, "got event type %d status %d, wanted type %d status %d",
			  event.type, event.status, type, status);
	return event;
}

struct daplt_ep_attr raw_ep_attr(const struct raw_node *node)
{
	return (struct daplt_ep_attr){
		.pz = node->pz,
		.recv_evd = node->transfers.handle,
		.request_evd = node->transfers.handle,
		.connect_evd = node->control.handle,
		.recv_depth = RAW_DEPTH,
		.request_depth = RAW_DEPTH,
		.recv_segments = RAW_SEGMENTS,
		.request_segments = RAW_SEGMENTS,
		.reads_in = 2,
		.reads_out = 2,
	};
}

uint32_t raw_make_ep(const struct raw_node *node, const struct daplt_ep_attr *attr)
{
	struct daplt_ep_create args = ARGS(ep_create, .attr = attr ? *attr : raw_ep_attr(node));

	EXPECT_SYS(ioctl(node->fd, DAPLT_EP_CREATE, &args));
	return args.out_handle;
}

struct daplt_ep_query raw_query_ep(int fd, uint32_t ep)
{
	struct daplt_ep_query args = ARGS(ep_query, .ep = ep);

	EXPECT_SYS(ioctl(fd, DAPLT_EP_QUERY, &args));
	return args;
}

int raw_post(const struct raw_node *node, enum daplt_op op, struct daplt_segment segment)
{
	return ioctl(node->fd, DAPLT_POST,
		     &ARGS(post, .handle = node->ep, .op = op, .count = 1, .first = segment));
}

void raw_node_open(struct raw_node *node)
{
	int fd = raw_open_ia();

	node->fd = fd;
	node->pz = raw_make_pz(fd);
	node->control = raw_make_evd(fd, RAW_EVD_LENGTH, DAPLT_EVD_SOFTWARE | DAPLT_EVD_REQUESTS |
				     DAPLT_EVD_CONNECTIONS | DAPLT_EVD_ALARMS);
	node->transfers = raw_make_evd(fd, RAW_EVD_LENGTH, DAPLT_EVD_TRANSFERS | DAPLT_EVD_BINDS);
	node->buffer = raw_make_lmr(fd, node->pz, RAW_BUFFER_SIZE, RAW_ALL_RIGHTS);
	node->ep = raw_make_ep(node, NULL);
}

void raw_node_close(struct raw_node *node)
{
	EXPECT_SYS(ioctl(node->fd, DAPLT_IA_CLOSE, &ARGS(ia_close)));
	EXPECT_SYS(munmap(node->control.ring, node->control.layout.length));
	EXPECT_SYS(munmap(node->transfers.ring, node->transfers.layout.length));
	EXPECT_SYS(munmap(node->buffer.data, node->buffer.length));
	EXPECT_SYS(close(node->fd));
}

struct daplt_sp_create raw_listen(const struct raw_node *node)
{
	struct daplt_sp_create args = ARGS(sp_create, .evd = node->control.handle);

	EXPECT_SYS(ioctl(node->fd, DAPLT_SP_CREATE, &args));
	return args;
}

uint32_t raw_start_connect(const struct raw_node *node, uint16_t port)
{
	struct daplt_ep_connect args = ARGS(ep_connect, .ep = node->ep,
					    .address = raw_address(port),
					    .timeout_us = patience_us());

	EXPECT_SYS(ioctl(node->fd, DAPLT_EP_CONNECT, &args));
	return args.out_peer;
}

void raw_pair_open(struct raw_pair *pair)
{
	raw_node_open(&pair->client);
	raw_node_open(&pair->server);
}

uint64_t raw_pair_request(struct raw_pair *pair)
{
	raw_start_connect(&pair->client, raw_listen(&pair->server).out_port);
	return EXPECT_RAW(&pair->server.control, REQUEST, 0).cookie;
}

void raw_pair_connect(struct raw_pair *pair)
{
	uint64_t request = raw_pair_request(pair);

	EXPECT_SYS(ioctl(pair->server.fd, DAPLT_REQUEST_ACCEPT,
			 &ARGS(request_accept, .ep = pair->server.ep, .request = request)));
	EXPECT_RAW(&pair->client.control, CONNECTION, DAPLT_ESTABLISHED);
	EXPECT_RAW(&pair->server.control, CONNECTION, DAPLT_ESTABLISHED);
}

static void send_checked(struct raw_node *from, struct raw_node *to)
{
	uint64_t seed = random_u64();

	fill_pattern(from->buffer.data, EXCHANGE_SIZE, seed);
	EXPECT_SYS(raw_post(to, DAPLT_OP_RECV,
			    raw_segment(&to->buffer, EXCHANGE_SIZE, EXCHANGE_SIZE)));
	EXPECT_SYS(raw_post(from, DAPLT_OP_SEND, raw_segment(&from->buffer, 0, EXCHANGE_SIZE)));
	EXPECT_RAW_DONE(&from->transfers);
	EXPECT_EQ(EXPECT_RAW_DONE(&to->transfers).length, EXCHANGE_SIZE);
	EXPECT_PATTERN(to->buffer.data + EXCHANGE_SIZE, EXCHANGE_SIZE, seed);
}

void raw_pair_exchange(struct raw_pair *pair)
{
	send_checked(&pair->client, &pair->server);
	send_checked(&pair->server, &pair->client);
}
