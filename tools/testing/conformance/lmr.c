// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Local memory regions: memory types, ranges, rights and synchronisation. */
#include <sys/mman.h>

#include "conformance.h"

#define HUGE_PAGE	(2 * MIB)

static struct pair pair;
static struct node *const node = &pair.server;

/* Registers memory of any type. The region describes what the provider says it registered. */
static DAT_RETURN create_lmr(DAT_MEM_TYPE type, DAT_REGION_DESCRIPTION where, DAT_VLEN length,
			     DAT_PZ_HANDLE pz, DAT_MEM_PRIV_FLAGS rights, struct region *region)
{
	DAT_VADDR address = 0;
	DAT_RETURN result;
	DAT_VLEN size = 0;

	result = dat_lmr_create(node->ia, type, where, length, pz, rights, DAT_VA_TYPE_VA,
				&region->lmr, &region->lmr_context, &region->rmr_context, &size,
				&address);
	region->data = (void *)(uintptr_t)address;
	region->length = size;
	return result;
}

static DAT_LMR_PARAM query_lmr(DAT_LMR_HANDLE lmr)
{
	DAT_LMR_PARAM param;

	EXPECT_OK(dat_lmr_query(lmr, DAT_LMR_FIELD_ALL, &param));
	return param;
}

/* The client writes and reads back @length bytes of the server's region. */
static void round_trip(const struct region *region, size_t offset, size_t length)
{
	uint64_t seed = random_u64();

	client_write(&pair, remote_segment(region, offset, length), seed);
	client_read(&pair, remote_segment(region, offset, length), seed);
}

TEST(lmr_create_and_query)
{
	DAT_REGION_DESCRIPTION where = { .for_va = map_memory(2 * PAGE) + 100 };
	struct region region;
	DAT_LMR_PARAM param;

	node_open(node);
	EXPECT_OK(create_lmr(DAT_MEM_TYPE_VIRTUAL, where, 5000, node->pz, DAT_MEM_PRIV_ALL_FLAG,
			     &region));
	EXPECT_LE(region.data, where.for_va);
	EXPECT_GE(region.data + region.length, where.for_va + 5000);
	EXPECT_NE(region.lmr_context, node->buffer.lmr_context);
	param = query_lmr(region.lmr);
	EXPECT_EQ(param.mem_type, DAT_MEM_TYPE_VIRTUAL);
	EXPECT_EQ(param.region_desc.for_va, where.for_va);
	EXPECT_EQ(param.length, 5000);
	EXPECT_EQ(param.pz_handle, node->pz);
	EXPECT_EQ(param.mem_priv, DAT_MEM_PRIV_ALL_FLAG);
#if DAT_VERSION_MAJOR >= 2
	EXPECT_EQ(param.va_type, DAT_VA_TYPE_VA);
#endif
	EXPECT_EQ(param.lmr_context, region.lmr_context);
	EXPECT_EQ(param.rmr_context, region.rmr_context);
	EXPECT_EQ(param.registered_address, region.data);
	EXPECT_EQ(param.registered_size, region.length);
}

TEST(lmr_create_local_has_no_rmr_context)
{
	node_open(node);
	EXPECT_EQ(make_region(node, NULL, PAGE, LOCAL_RIGHTS).rmr_context, 0);
}

TEST(lmr_create_errors)
{
	DAT_REGION_DESCRIPTION where = { .for_va = map_memory(2 * PAGE) };
	struct region region;

	node_open(node);
	EXPECT_SYS(munmap(where.for_va + PAGE, PAGE));
	EXPECT_BAD_PARAMETER(register_region(node, where.for_va, 2 * PAGE, LOCAL_RIGHTS, &region));
	EXPECT_BAD_PARAMETER(register_region(node, NULL, PAGE, LOCAL_RIGHTS, &region));
	/* The manual has no code for an empty range; dapltest wants the first of these. */
	EXPECT_EITHER(register_region(node, where.for_va, 0, LOCAL_RIGHTS, &region),
		      DAT_LENGTH_ERROR, DAT_INVALID_PARAMETER);
	EXPECT_EITHER(register_region(node, where.for_va, SIZE_MAX, LOCAL_RIGHTS, &region),
		      DAT_LENGTH_ERROR, DAT_INVALID_PARAMETER);
	EXPECT_EITHER(create_lmr(0x100, where, PAGE, node->pz, LOCAL_RIGHTS, &region),
		      DAT_INVALID_PARAMETER, DAT_MODEL_NOT_SUPPORTED);
}

#if DAT_VERSION_MAJOR >= 2
TEST(lmr_create_zero_based)
{
	DAT_REGION_DESCRIPTION where = { .for_va = map_memory(PAGE) };
	DAT_LMR_PARAM made;
	DAT_LMR_HANDLE lmr;

	node_open(node);
	EXPECT_RET(dat_lmr_create(node->ia, DAT_MEM_TYPE_VIRTUAL, where, PAGE, node->pz,
				  LOCAL_RIGHTS, DAT_VA_TYPE_ZB, &lmr, &made.lmr_context,
				  &made.rmr_context, &made.registered_size,
				  &made.registered_address),
		   node->attr.zb_supported ? DAT_SUCCESS : DAT_MODEL_NOT_SUPPORTED);
}
#endif

TEST(lmr_create_unaligned)
{
	static const struct { size_t offset, length; } ranges[] = {
		{ 1, 1 }, { PAGE - 1, 2 }, { 3, PAGE }, { 2049, 3 * PAGE + 7 }, { 7, PAGE - 7 },
	};

	pair_start(&pair);
	for (size_t i = 0; i < ARRAY_SIZE(ranges); i++) {
		size_t offset = ranges[i].offset, length = ranges[i].length;
		uint8_t *pages = map_memory(5 * PAGE);
		struct region region;

		test_context("%zu bytes at %zu", length, offset);
		region = make_region(node, pages + offset, length, DAT_MEM_PRIV_ALL_FLAG);
		round_trip(&region, 0, length);
		EXPECT_BYTES(pages, offset, 0);
		EXPECT_BYTES(pages + offset + length, 5 * PAGE - offset - length, 0);
	}
}

TEST(lmr_create_huge_pages)
{
	uint8_t *pages = mmap(NULL, 2 * HUGE_PAGE, PROT_READ | PROT_WRITE,
			      MAP_PRIVATE | MAP_ANONYMOUS | MAP_HUGETLB, -1, 0);
	struct region region;

	if (pages == MAP_FAILED)
		SKIP("there are not two free huge pages");
	pair_start(&pair);
	region = make_region(node, pages + 5, 2 * HUGE_PAGE - 9, DAT_MEM_PRIV_ALL_FLAG);
	round_trip(&region, 0, 100);
	round_trip(&region, HUGE_PAGE - 3 * PAGE, 6 * PAGE);
	round_trip(&region, region.length - 100, 100);
}

TEST(lmr_create_read_only)
{
	uint8_t *page = map_memory(PAGE);
	struct region region;

	pair_start(&pair);
	fill_pattern(page, PAGE, 1);
	EXPECT_SYS(mprotect(page, PAGE, PROT_READ));
	EXPECT_NE(register_region(node, page, PAGE, DAT_MEM_PRIV_ALL_FLAG, &region), DAT_SUCCESS);
	region = make_region(node, page, PAGE, DAT_MEM_PRIV_READ_FLAG);
	client_read(&pair, remote_segment(&region, 0, PAGE), 1);

	memset(pair.client.buffer.data, 0, PAGE);
	EXPECT_OK(post_recv(pair.client_ep, local_segment(&pair.client.buffer, 0, PAGE), 2));
	EXPECT_OK(post_send(pair.server_ep, local_segment(&region, 0, PAGE), 3));
	EXPECT_DTO(pair.client.recv_evd, 2);
	EXPECT_PATTERN(pair.client.buffer.data, PAGE, 1);
}

TEST_LIMIT(lmr_create_512_mib, 90)
{
	struct region region;

	pair_start(&pair);
	region = make_region(node, NULL, scaled(512 * MIB), DAT_MEM_PRIV_ALL_FLAG);
	for (int i = 0; i <= 8; i++)
		round_trip(&region, (region.length - 9000) / 8 * i, 9000);
	round_trip(&region, region.length - 1, 1);
	EXPECT_OK(dat_lmr_free(region.lmr));
}

TEST(lmr_create_remote_write_alone)
{
	struct region region;

	pair_start(&pair);
	region = make_region(node, NULL, PAGE, DAT_MEM_PRIV_REMOTE_WRITE_FLAG);
	client_write(&pair, remote_segment(&region, 0, PAGE), 1);
	client_read_refused(&pair, remote_segment(&region, 0, PAGE));
}

TEST(lmr_create_remote_read_alone)
{
	struct region region;

	pair_start(&pair);
	region = make_region(node, NULL, PAGE, LOCAL_RIGHTS | DAT_MEM_PRIV_REMOTE_READ_FLAG);
	fill_pattern(region.data, PAGE, 1);
	client_read(&pair, remote_segment(&region, 0, PAGE), 1);
	client_write_refused(&pair, remote_segment(&region, 0, PAGE));
	EXPECT_PATTERN(region.data, PAGE, 1);
}

TEST(lmr_create_from_lmr)
{
	DAT_REGION_DESCRIPTION where;
	struct region first, second;
	DAT_LMR_PARAM param;

	pair_start(&pair);
	first = make_foreign_region(node);
	where.for_lmr_handle = first.lmr;
	EXPECT_OK(create_lmr(DAT_MEM_TYPE_LMR, where, 0, node->pz, DAT_MEM_PRIV_ALL_FLAG, &second));
	EXPECT_EQ(second.data, first.data);
	EXPECT_EQ(second.length, first.length);
	param = query_lmr(second.lmr);
	EXPECT_EQ(param.mem_type, DAT_MEM_TYPE_LMR);
	EXPECT_EQ(param.region_desc.for_lmr_handle, first.lmr);
	EXPECT_EQ(param.pz_handle, node->pz);
	EXPECT_OK(dat_lmr_free(first.lmr));
	round_trip(&second, 0, second.length);
}

static DAT_RETURN create_shared(void *data, struct region *region)
{
	static char name[DAT_LMR_COOKIE_SIZE] = "shared\0memory";
	DAT_REGION_DESCRIPTION where = { .for_shared_memory = { data, &name } };

	return create_lmr(DAT_MEM_TYPE_SHARED_VIRTUAL, where, PAGE, node->pz,
			  DAT_MEM_PRIV_ALL_FLAG, region);
}

static uint8_t *map_file(int fd)
{
	return (void *)EXPECT_SYS(mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0));
}

static int make_shared_file(void)
{
	int fd = EXPECT_SYS(memfd_create("shared", 0));

	EXPECT_SYS(ftruncate(fd, PAGE));
	return fd;
}

TEST(lmr_create_shared)
{
	int fd = make_shared_file();
	struct region first, second;

	pair_start(&pair);
	EXPECT_OK(create_shared(map_file(fd), &first));
	EXPECT_OK(create_shared(map_file(fd), &second));
	EXPECT_NE(first.data, second.data);
	EXPECT_EQ(query_lmr(first.lmr).mem_type, DAT_MEM_TYPE_SHARED_VIRTUAL);
	EXPECT_EQ(query_lmr(first.lmr).region_desc.for_shared_memory.virtual_address, first.data);
	client_write(&pair, remote_segment(&first, 0, PAGE), 1);
	EXPECT_OK(dat_lmr_free(first.lmr));
	client_read(&pair, remote_segment(&second, 0, PAGE), 1);
}

TEST(lmr_create_shared_cookie_grants_nothing)
{
	struct region first, second;

	pair_start(&pair);
	EXPECT_OK(create_shared(map_file(make_shared_file()), &first));
	fill_pattern(first.data, PAGE, 1);
	EXPECT_NE(create_shared(NULL, &second), DAT_SUCCESS);
	/* Other memory under the same cookie is refused, or stays other memory. */
	if (create_shared(map_file(make_shared_file()), &second) == DAT_SUCCESS)
		round_trip(&second, 0, PAGE);
	EXPECT_PATTERN(first.data, PAGE, 1);
}

TEST(lmr_free_ends_remote_access)
{
	struct region region;

	pair_start(&pair);
	region = make_region(node, NULL, PAGE, DAT_MEM_PRIV_ALL_FLAG);
	client_write(&pair, remote_segment(&region, 0, PAGE), 1);
	EXPECT_OK(dat_lmr_free(region.lmr));
	client_write_refused(&pair, remote_segment(&region, 0, PAGE));
	EXPECT_PATTERN(region.data, PAGE, 1);
}

TEST(lmr_free_under_posted_receive)
{
	struct region region;

	pair_start(&pair);
	region = make_region(node, NULL, PAGE, LOCAL_RIGHTS);
	EXPECT_OK(post_recv(pair.server_ep, local_segment(&region, 0, PAGE), 1));
	EXPECT_OK(dat_lmr_free(region.lmr));
	fill_pattern(pair.client.buffer.data, 100, 1);
	EXPECT_OK(post_send(pair.client_ep, local_segment(&pair.client.buffer, 0, 100), 2));
	EXPECT_DTO_STATUS(node->recv_evd, 1, DTO_ANY_ERROR);
	EXPECT_BYTES(region.data, PAGE, 0);
}

static void free_buffer(void)
{
	EXPECT_OK(dat_lmr_free(node->buffer.lmr));
}

TEST(lmr_free_under_remote_write)
{
	pair_start(&pair);
	node->buffer = make_region(node, NULL, scaled(4 * MIB), DAT_MEM_PRIV_ALL_FLAG);
	revoke_under_write(&pair, &node->buffer, free_buffer);
}

TEST(lmr_sync)
{
	DAT_LMR_TRIPLET segments[3];
	struct region other;

	node_open(node);
	other = make_foreign_region(node);
	segments[0] = local_segment(&node->buffer, 0, NODE_BUFFER_SIZE);
	segments[1] = local_segment(&other, PAGE - 1, 1);
	segments[2] = local_segment(&node->buffer, 7, 9);
	EXPECT_OK(dat_lmr_sync_rdma_read(node->ia, segments, 3));
	EXPECT_OK(dat_lmr_sync_rdma_write(node->ia, segments, 3));
	EXPECT_OK(dat_lmr_sync_rdma_read(node->ia, NULL, 0));
}

#define CHURNED_LMRS	600

static void *churn_lmrs(void *done)
{
	static struct region regions[CHURNED_LMRS];

	for (size_t i = 0; i < 2 * scaled(CHURNED_LMRS); i++) {
		struct region *region = &regions[i % scaled(CHURNED_LMRS)];

		if (region->lmr)
			EXPECT_OK(dat_lmr_free(region->lmr));
		*region = make_region(node, node->buffer.data, 8, LOCAL_RIGHTS);
	}
	__atomic_store_n((bool *)done, true, __ATOMIC_RELEASE);
	return regions;
}

TEST(lmr_serves_posts_while_others_come_and_go)
{
	struct region *regions;
	pthread_t thread;
	bool done = false;

	pair_start(&pair);
	EXPECT_EQ(pthread_create(&thread, NULL, churn_lmrs, &done), 0);
	while (!__atomic_load_n(&done, __ATOMIC_ACQUIRE))
		pair_exchange(&pair);
	EXPECT_EQ(pthread_join(thread, (void **)&regions), 0);
	for (size_t i = 0; i < scaled(CHURNED_LMRS); i++) {
		EXPECT_OK(post_recv(pair.server_ep, local_segment(&regions[i], 0, 8), i));
		EXPECT_OK(post_send(pair.client_ep, local_segment(&pair.client.buffer, 0, 8), i));
		EXPECT_DTO(node->recv_evd, i);
		EXPECT_DTO(pair.client.request_evd, i);
	}
}
