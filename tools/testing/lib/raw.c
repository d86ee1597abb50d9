// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Builds the module's objects by ioctl. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <sys/mman.h>

#include "raw.h"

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

struct daplt_usage *raw_map_usage(int fd, size_t pages)
{
	void *map = mmap(NULL, pages * getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED, fd,
			 DAPLT_USAGE_OFFSET);

	return map == MAP_FAILED ? NULL : map;
}

struct daplt_cno_create raw_make_cno(int fd)
{
	struct daplt_cno_create args = ARGS(cno_create);

	EXPECT_SYS(ioctl(fd, DAPLT_CNO_CREATE, &args));
	return args;
}

int raw_map_ring(struct raw_evd *evd)
{
	void *ring = mmap64(NULL, sizeof(*evd->ring), PROT_READ | PROT_WRITE, MAP_SHARED, evd->fd,
			    evd->offset);

	if (ring == MAP_FAILED)
		return -1;
	evd->ring = ring;
	return 0;
}

struct raw_evd raw_make_evd(int fd, uint32_t length, int channel_fd)
{
	struct daplt_evd_create args = ARGS(evd_create, .context = random_u64(), .length = length,
					    .channel_fd = channel_fd);
	struct raw_evd evd;

	EXPECT_SYS(ioctl(fd, DAPLT_EVD_CREATE, &args));
	evd = (struct raw_evd){ fd, args.out_handle, args.context, args.out_offset };
	EXPECT_SYS(raw_map_ring(&evd));
	return evd;
}

uint32_t raw_sequence(const struct raw_evd *evd)
{
	return __atomic_load_n(&evd->ring->sequence, __ATOMIC_ACQUIRE);
}

bool raw_take(const struct raw_evd *evd, struct daplt_ring_entry *entry)
{
	uint32_t head = evd->ring->head;

	if (head == __atomic_load_n(&evd->ring->tail, __ATOMIC_ACQUIRE))
		return false;
	*entry = evd->ring->entries[head % DAPLT_RING_ENTRIES];
	__atomic_store_n(&evd->ring->head, head + 1, __ATOMIC_RELEASE);
	return true;
}

int raw_notify(const struct raw_evd *evd)
{
	return ioctl(evd->fd, DAPLT_EVD_NOTIFY, &ARGS(evd_notify, .evd = evd->handle));
}

int raw_wait(const struct raw_evd *evd, uint32_t sequence, uint64_t timeout_us)
{
	return ioctl(evd->fd, DAPLT_EVD_WAIT, &ARGS(evd_wait, .evd = evd->handle,
						    .sequence = sequence,
						    .timeout_us = timeout_us));
}

static struct daplt_ring_entry next_entry(const char *file, int line, const struct raw_evd *evd)
{
	struct daplt_ring_entry entry;

	for (;;) {
		uint32_t sequence = raw_sequence(evd);

		if (raw_take(evd, &entry))
			return entry;
		test_syscall(file, line, "waiting for an event",
			     raw_wait(evd, sequence, patience_us()));
	}
}

struct daplt_ring_entry raw_next(const struct raw_evd *evd)
{
	return next_entry(HERE, evd);
}

struct daplt_ring_entry raw_expect(const char *file, int line, const struct raw_evd *evd, int type,
				   int status)
{
	struct daplt_ring_entry entry = next_entry(file, line, evd);

	if (entry.event.type != type || entry.event.status != status)
		test_fail(file, line, "got event type %d status %d, wanted type %d status %d",
			  entry.event.type, entry.event.status, type, status);
	return entry;
}

uint32_t raw_make_ep(const struct raw_evd *evd, uint32_t usage, uint32_t flags)
{
	struct daplt_ep_create args = ARGS(ep_create, .evd = evd->handle, .usage = usage,
					   .flags = flags);

	EXPECT_SYS(ioctl(evd->fd, DAPLT_EP_CREATE, &args));
	return args.out_handle;
}

struct daplt_ep_query raw_query_ep(int fd, uint32_t ep)
{
	struct daplt_ep_query args = ARGS(ep_query, .ep = ep);

	EXPECT_SYS(ioctl(fd, DAPLT_EP_QUERY, &args));
	return args;
}

struct daplt_sp_create raw_listen(const struct raw_evd *evd)
{
	struct daplt_sp_create args = ARGS(sp_create, .evd = evd->handle);

	EXPECT_SYS(ioctl(evd->fd, DAPLT_SP_CREATE, &args));
	return args;
}
