// SPDX-License-Identifier: GPL-2.0
/* The event ring, read the way the ABI tells a process to. */
#include <kunit/test.h>
#include <linux/mm.h>

#include "ring.h"

/* Several pages, and not a power of two. */
#define LENGTH	300

static void destroy(void *ring)
{
	daplt_ring_destroy(ring);
}

/* Both counters start at @start. */
static struct daplt_ring *make_ring(struct kunit *test, u32 length, u32 start)
{
	struct daplt_ring *ring = kunit_kzalloc(test, sizeof(*ring), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, ring);
	KUNIT_ASSERT_EQ(test, daplt_ring_init(ring, length), 0);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, destroy, ring), 0);
	ring->tail = start;
	ring->header->tail = start;
	ring->header->head = start;
	daplt_ring_seek(ring);
	return ring;
}

static bool push(struct daplt_ring *ring, u64 cookie)
{
	return daplt_ring_push(ring, &(struct daplt_event){ .cookie = cookie, .data = ~cookie });
}

static void expect_next(struct kunit *test, struct daplt_ring *ring, u64 cookie)
{
	struct daplt_ring_header *header = page_address(ring->pages[0].page);
	struct daplt_ring_layout layout;
	struct daplt_event *event;
	u32 offset;

	daplt_ring_describe(ring, &layout);
	KUNIT_ASSERT_NE(test, header->head, header->tail);
	offset = layout.first + header->head++ % layout.entries * layout.entry_size;
	KUNIT_ASSERT_LE(test, offset + sizeof(*event), layout.length);
	event = page_address(ring->pages[offset / PAGE_SIZE].page) + offset % PAGE_SIZE;
	KUNIT_ASSERT_EQ(test, event->cookie, cookie);
	KUNIT_ASSERT_EQ(test, event->data, (u32)~cookie);
}

static void layouts(struct kunit *test)
{
	static const u32 lengths[] = { 1, 64, 65, 127, 128, 129, 4096, 4097 };
	struct daplt_ring_layout layout;
	struct daplt_ring *ring;

	for (int i = 0; i < ARRAY_SIZE(lengths); i++) {
		ring = make_ring(test, lengths[i], 0);
		daplt_ring_describe(ring, &layout);
		KUNIT_EXPECT_GE(test, layout.entries, lengths[i]);
		KUNIT_EXPECT_EQ(test, hweight32(layout.entries), 1);
		KUNIT_EXPECT_GE(test, layout.first, sizeof(struct daplt_ring_header));
		KUNIT_EXPECT_GE(test, layout.length,
				layout.first + layout.entries * layout.entry_size);
		for (int page = 0; page < layout.length / PAGE_SIZE; page++)
			KUNIT_EXPECT_NULL(test,
					  memchr_inv(ring->pages[page].address, 0, PAGE_SIZE));
	}
}

static void full(struct kunit *test)
{
	struct daplt_ring *ring = make_ring(test, LENGTH, 0);
	u32 count = ring->entries;

	for (u32 i = 0; i < count; i++) {
		KUNIT_ASSERT_EQ(test, daplt_ring_used(ring), i);
		KUNIT_ASSERT_TRUE(test, push(ring, i));
	}
	KUNIT_EXPECT_FALSE(test, push(ring, U64_MAX));
	KUNIT_EXPECT_EQ(test, ring->header->tail, count);
	expect_next(test, ring, 0);
	KUNIT_EXPECT_TRUE(test, push(ring, count));
	KUNIT_EXPECT_FALSE(test, push(ring, U64_MAX));
	for (u32 i = 1; i <= count; i++)
		expect_next(test, ring, i);
	KUNIT_EXPECT_EQ(test, daplt_ring_used(ring), 0);
}

/* Round the entries several times, and through the counters' own wrap. */
static void wrap(struct kunit *test)
{
	struct daplt_ring *ring = make_ring(test, LENGTH, U32_MAX - 1000);
	u64 pushed = 0, taken = 0;

	for (int round = 0; round < 10; round++) {
		for (int i = 0; i < LENGTH; i++)
			KUNIT_ASSERT_TRUE(test, push(ring, pushed++));
		KUNIT_ASSERT_EQ(test, daplt_ring_used(ring), pushed - taken);
		while (pushed - taken > round)
			expect_next(test, ring, taken++);
	}
	KUNIT_EXPECT_EQ(test, ring->header->tail, 10 * LENGTH - 1001);
}

static void corrupt_head(struct kunit *test)
{
	struct daplt_ring *ring = make_ring(test, LENGTH, 0);
	const u32 heads[] = { 2, ring->entries, BIT(31), BIT(31) + 1, -ring->entries };

	push(ring, 7);
	for (int i = 0; i < ARRAY_SIZE(heads); i++) {
		ring->header->head = heads[i];
		KUNIT_EXPECT_EQ(test, daplt_ring_used(ring), ring->entries);
		KUNIT_EXPECT_FALSE(test, push(ring, U64_MAX));
	}
	ring->header->head = 0;
	KUNIT_EXPECT_EQ(test, daplt_ring_used(ring), 1);
	expect_next(test, ring, 7);
}

static void corrupt_tail(struct kunit *test)
{
	struct daplt_ring *ring = make_ring(test, LENGTH, 0);

	push(ring, 1);
	ring->header->tail = 0xdeadbeef;
	KUNIT_EXPECT_EQ(test, daplt_ring_used(ring), 1);
	KUNIT_EXPECT_TRUE(test, push(ring, 2));
	KUNIT_EXPECT_EQ(test, ring->header->tail, 2);
	expect_next(test, ring, 1);
	expect_next(test, ring, 2);
}

static void resize(struct kunit *test)
{
	static const u32 lengths[] = { 50, 4 * LENGTH };
	struct daplt_ring *from = make_ring(test, LENGTH, U32_MAX - 20), *to;

	for (int i = 0; i < 50; i++)
		push(from, i);
	for (int i = 0; i < ARRAY_SIZE(lengths); i++) {
		to = make_ring(test, lengths[i], 0);
		daplt_ring_copy(to, from);
		KUNIT_EXPECT_EQ(test, to->header->head, U32_MAX - 20);
		KUNIT_EXPECT_TRUE(test, push(to, 50));
		for (int event = 0; event <= 50; event++)
			expect_next(test, to, event);
		KUNIT_EXPECT_EQ(test, daplt_ring_used(to), 0);
	}
}

/* The process can move head between the module's check of it and the copy. */
static void resize_with_corrupt_head(struct kunit *test)
{
	struct daplt_ring *from = make_ring(test, LENGTH, 0), *to = make_ring(test, 1, 0);

	push(from, 1);
	from->header->head = BIT(31);
	daplt_ring_copy(to, from);
	KUNIT_EXPECT_EQ(test, to->header->tail, 1);
	KUNIT_EXPECT_LE(test, to->header->tail - to->header->head, to->entries);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(layouts),
	KUNIT_CASE(full),
	KUNIT_CASE(wrap),
	KUNIT_CASE(corrupt_head),
	KUNIT_CASE(corrupt_tail),
	KUNIT_CASE(resize),
	KUNIT_CASE(resize_with_corrupt_head),
	{}
};

static struct kunit_suite suite = { .name = "daplt_ring", .test_cases = cases };
kunit_test_suite(suite);
