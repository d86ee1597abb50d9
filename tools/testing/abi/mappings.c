// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* What the file maps: rings and usage records. */
#include <sys/mman.h>

#include "abi.h"

#define PER_PAGE	(getpagesize() / sizeof(struct daplt_usage))

static void *map(int fd, uint64_t offset, size_t length, int flags)
{
	return mmap64(NULL, length, PROT_READ | PROT_WRITE, flags, fd, offset);
}

static void expect_nothing_mapped(void *arg)
{
	const struct raw_evd *evd = arg;

	EXPECT_ERRNO(msync(evd->ring, getpagesize(), MS_ASYNC), ENOMEM);
	EXPECT_ERRNO(map(evd->fd, evd->offset, getpagesize(), MAP_SHARED), EPERM);
	EXPECT_ERRNO(map(evd->fd, DAPLT_USAGE_OFFSET, getpagesize(), MAP_SHARED), EPERM);
}

TEST(ring_mappings)
{
	size_t page = getpagesize();
	struct raw_evd evd;
	int fd;

	become_nobody();
	fd = raw_open_ia();
	evd = raw_make_evd(fd, 1000, -1);
	EXPECT_BYTES(evd.ring, page, 0);
	EXPECT_ERRNO(map(fd, evd.offset, page, MAP_PRIVATE), EINVAL);
	EXPECT_ERRNO(map(fd, evd.offset, 2 * page, MAP_SHARED), EINVAL);
	EXPECT_ERRNO(map(fd, evd.offset + page, page, MAP_SHARED), ENOENT);
	EXPECT_ERRNO(map(fd, evd.offset + ((uint64_t)page << 31), page, MAP_SHARED), EINVAL);
	EXPECT_ERRNO(map(fd, (uint64_t)raw_make_ep(&evd, 0, 0) * page, page, MAP_SHARED), ENOENT);
	EXPECT_ERRNO(map(raw_open_ia(), evd.offset, page, MAP_SHARED), ENOENT);
	EXPECT_ERRNO(map(raw_open_device(), evd.offset, page, MAP_SHARED), EBADFD);
	EXPECT(mremap(evd.ring, page, 2 * page, MREMAP_MAYMOVE) == MAP_FAILED);
	EXPECT_ERRNO(mprotect(evd.ring, page, PROT_READ | PROT_EXEC), EACCES);
	join(spawn(expect_nothing_mapped, &evd));
}

TEST(mappings_outlive_their_objects)
{
	size_t page = getpagesize();
	struct daplt_usage *usage;
	struct raw_evd evd;
	int fd;

	become_nobody();
	fd = raw_open_ia();
	evd = raw_make_evd(fd, 1, -1);
	usage = raw_map_usage(fd, 1);
	EXPECT(usage);
	usage->capacity = 7;
	EXPECT_SYS(raw_notify(&evd));
	EXPECT_SYS(raw_free(fd, evd.handle, DAPLT_TYPE_EVD));
	EXPECT_ERRNO(map(fd, evd.offset, page, MAP_SHARED), ENOENT);
	EXPECT_SYS(ioctl(fd, DAPLT_IA_CLOSE, &ARGS(ia_close)));
	EXPECT_ERRNO(map(fd, DAPLT_USAGE_OFFSET, page, MAP_SHARED), EBADFD);
	EXPECT_SYS(close(fd));
	EXPECT_EQ(evd.ring->sequence, 1);
	EXPECT_EQ(usage->capacity, 7);
	memset(evd.ring, 0xff, page);
	memset(usage, 0xff, page);
}

static void expect_records(const struct raw_evd *evd, uint32_t count)
{
	EXPECT_REFUSED(evd->fd, DAPLT_EP_CREATE,
		       &ARGS(ep_create, .evd = evd->handle, .usage = count + 1), EINVAL);
	raw_make_ep(evd, count, 0);
}

TEST(usage_records_come_in_pages)
{
	struct raw_evd evd = raw_make_evd(raw_open_ia(), 1, -1);
	struct daplt_usage *usage;
	unsigned int limit;
	int error;

	expect_records(&evd, 0);
	usage = raw_map_usage(evd.fd, 2);
	EXPECT(usage);
	EXPECT_BYTES(usage, 2 * getpagesize(), 0);
	expect_records(&evd, 2 * PER_PAGE);
	EXPECT_ERRNO(map(evd.fd, DAPLT_USAGE_OFFSET, getpagesize(), MAP_PRIVATE), EINVAL);

	/* A mapping that meets the limit half way adds none of its pages. */
	limit = set_parameter("max_entries", 100 * PER_PAGE);
	error = raw_map_usage(evd.fd, 100) ? 0 : errno;
	set_parameter("max_entries", limit);
	EXPECT_EQ(error, EDQUOT);
	expect_records(&evd, 2 * PER_PAGE);

	EXPECT_SYS(munmap(usage, 2 * getpagesize()));
	EXPECT(raw_map_usage(evd.fd, 1));
	expect_records(&evd, 3 * PER_PAGE);
	EXPECT_REFUSED(evd.fd, DAPLT_EP_CREATE,
		       &ARGS(ep_create, .evd = evd.handle, .usage = UINT32_MAX), EINVAL);
}

TEST(usage_records_are_listed)
{
	struct daplt_usage *first, *second;
	struct daplt_list_objects object;
	struct raw_evd evd;

	become_nobody();
	evd = raw_make_evd(raw_open_ia(), 1, -1);
	first = raw_map_usage(evd.fd, 1);
	second = raw_map_usage(evd.fd, 1);
	EXPECT(first && second);

	/* A record cannot pass for one of the module's own objects. */
	for (uint32_t type = 0; type <= DAPLT_TYPE_PEER + 1; type++)
		first[type].type = type;
	first[PER_PAGE - 1].type = UINT32_MAX;
	EXPECT_EQ(raw_count_objects(evd.fd), 1 + 4);
	for (uint32_t type = DAPLT_TYPE_PZ; type <= DAPLT_TYPE_RMR; type++)
		EXPECT_EQ(describe(evd.fd, DAPLT_USAGE_HANDLE + 1 + type).out_type, type);

	second[0] = (struct daplt_usage){ DAPLT_TYPE_LMR, .pinned = 5ULL << 32 };
	EXPECT_EQ(describe(evd.fd, DAPLT_USAGE_HANDLE + PER_PAGE + 1).out_pinned, 5ULL << 32);
	second[1] = (struct daplt_usage){ DAPLT_TYPE_EP, 9, { 2, UINT32_MAX }, { 14, 10 } };
	object = describe(evd.fd, raw_make_ep(&evd, PER_PAGE + 2, 0));
	EXPECT_EQ(object.out_type, DAPLT_TYPE_EP);
	EXPECT_EQ(object.out_used, 3 + 4);
	EXPECT_EQ(object.out_capacity, 9);

	evd.ring->queued = 11;
	EXPECT_EQ(describe(evd.fd, evd.handle).out_used, 11);
}
