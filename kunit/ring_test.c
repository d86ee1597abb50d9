// SPDX-License-Identifier: GPL-2.0
/* The writer of an event ring, read the way the ABI tells a process to. */
#include <kunit/test.h>

#include "evd/ring.h"

#define ENTRIES	DAPLT_RING_ENTRIES
#define NODES	(3 * ENTRIES)
/* Every case crosses the counters' wrap. */
#define START	(U32_MAX - 2)

/* A node's cookie is its index. */
struct fixture {
	struct daplt_ring_writer writer;
	struct daplt_ring shared;
	struct daplt_event_node nodes[NODES];
};

static int set_up(struct kunit *test)
{
	struct fixture *f = kunit_kzalloc(test, sizeof(*f), GFP_KERNEL);

	if (!f)
		return -ENOMEM;
	daplt_ring_init(&f->writer, &f->shared);
	f->writer.tail = START;
	f->shared.tail = START;
	f->shared.head = START;
	for (int i = 0; i < NODES; i++) {
		daplt_event_node_init(&f->nodes[i]);
		f->nodes[i].event.cookie = i;
	}
	test->priv = f;
	return 0;
}

static void post(struct fixture *f, int first, int count)
{
	for (int i = first; i < first + count; i++)
		daplt_ring_post(&f->writer, &f->nodes[i]);
}

/* Returns the last entry that it took. */
static const struct daplt_ring_entry *take(struct kunit *test, int first, int count)
{
	const struct daplt_ring_entry *entry = NULL;
	struct fixture *f = test->priv;

	for (int i = first; i < first + count; i++) {
		KUNIT_ASSERT_NE(test, f->shared.head, f->shared.tail);
		entry = &f->shared.entries[f->shared.head++ % ENTRIES];
		KUNIT_ASSERT_EQ(test, entry->event.cookie, i);
	}
	return entry;
}

static void expect_counts(struct kunit *test, u32 written, u32 waiting)
{
	struct fixture *f = test->priv;

	KUNIT_EXPECT_EQ(test, f->shared.tail - f->shared.head, written);
	KUNIT_EXPECT_EQ(test, f->shared.waiting, waiting);
	KUNIT_EXPECT_EQ(test, daplt_ring_count(&f->writer), written + waiting);
}

static void goes_round(struct kunit *test)
{
	for (int count = 1; count <= ENTRIES; count++) {
		post(test->priv, count, count);
		expect_counts(test, count, 0);
		take(test, count, count);
		expect_counts(test, 0, 0);
	}
}

static void waits_for_room(struct kunit *test)
{
	struct fixture *f = test->priv;

	post(f, 0, NODES);
	KUNIT_EXPECT_FALSE(test, daplt_ring_refill(&f->writer));
	expect_counts(test, ENTRIES, NODES - ENTRIES);
	take(test, 0, 1);
	KUNIT_EXPECT_TRUE(test, daplt_ring_refill(&f->writer));
	expect_counts(test, ENTRIES, NODES - ENTRIES - 1);
	take(test, 1, ENTRIES);
	KUNIT_EXPECT_TRUE(test, daplt_ring_refill(&f->writer));
	take(test, ENTRIES + 1, ENTRIES);
	KUNIT_EXPECT_TRUE(test, daplt_ring_refill(&f->writer));
	take(test, 2 * ENTRIES + 1, ENTRIES - 1);
	KUNIT_EXPECT_FALSE(test, daplt_ring_refill(&f->writer));
	expect_counts(test, 0, 0);
}

static void nothing_overtakes(struct kunit *test)
{
	struct fixture *f = test->priv;

	post(f, 0, ENTRIES + 2);
	take(test, 0, 1);
	post(f, ENTRIES + 2, 1);
	expect_counts(test, ENTRIES, 2);
	take(test, 1, ENTRIES);
	post(f, ENTRIES + 3, 1);
	take(test, ENTRIES + 1, 3);
	expect_counts(test, 0, 0);
}

static void waiting_node_keeps_its_place(struct kunit *test)
{
	struct fixture *f = test->priv;

	post(f, 0, ENTRIES + 2);
	post(f, ENTRIES, 1);
	expect_counts(test, ENTRIES, 2);
	take(test, 0, ENTRIES);
	daplt_ring_refill(&f->writer);
	take(test, ENTRIES, 2);
	expect_counts(test, 0, 0);
}

static void cancel(struct kunit *test)
{
	struct fixture *f = test->priv;

	post(f, 0, ENTRIES + 3);
	/* One that has been written, one never posted, and twice one that waits. */
	daplt_ring_cancel(&f->writer, &f->nodes[0]);
	daplt_ring_cancel(&f->writer, &f->nodes[NODES - 1]);
	daplt_ring_cancel(&f->writer, &f->nodes[ENTRIES + 1]);
	daplt_ring_cancel(&f->writer, &f->nodes[ENTRIES + 1]);
	expect_counts(test, ENTRIES, 2);
	take(test, 0, ENTRIES);
	daplt_ring_refill(&f->writer);
	take(test, ENTRIES, 1);
	take(test, ENTRIES + 2, 1);
	expect_counts(test, 0, 0);
}

/* What lies past the data may be another connection's, or nobody's. */
static void copies_only_the_data(struct kunit *test)
{
	static const u16 lengths[] = { 0, 1, DAPLT_PRIVATE_DATA_SIZE, U16_MAX };
	struct daplt_detail *detail = kunit_kzalloc(test, sizeof(*detail), GFP_KERNEL);
	const struct daplt_ring_entry *entry;
	struct fixture *f = test->priv;
	size_t length;

	KUNIT_ASSERT_NOT_NULL(test, detail);
	memset(detail, 0x5a, sizeof(*detail));
	f->nodes[0].detail = detail;
	for (int i = 0; i < ARRAY_SIZE(lengths); i++) {
		memset(f->shared.entries, 0, sizeof(f->shared.entries));
		detail->data_length = lengths[i];
		length = min_t(size_t, lengths[i], sizeof(detail->data));
		post(f, 0, 1);
		entry = take(test, 0, 1);
		KUNIT_EXPECT_MEMEQ(test, &entry->detail, detail,
				   offsetof(struct daplt_detail, data) + length);
		KUNIT_EXPECT_NULL(test, memchr_inv(entry->detail.data + length, 0,
						   (u8 *)f->nodes - entry->detail.data - length));
	}
}

static void taken(struct kunit *test)
{
	struct fixture *f = test->priv;

	post(f, 0, ENTRIES + 1);
	for (int i = 0; i <= ENTRIES; i++) {
		for (int node = 0; node <= ENTRIES; node++)
			KUNIT_EXPECT_EQ(test, daplt_ring_taken(&f->writer, &f->nodes[node]),
					node < i);
		daplt_ring_refill(&f->writer);
		take(test, i, 1);
	}
	KUNIT_EXPECT_TRUE(test, daplt_ring_taken(&f->writer, &f->nodes[ENTRIES]));
}

/* An endpoint that changes its EVD brings along a number from the old ring. */
static void empty_ring_holds_no_number(struct kunit *test)
{
	struct fixture *f = test->priv;

	for (int i = -NODES; i <= NODES; i++) {
		f->nodes[0].number = START + i;
		KUNIT_EXPECT_TRUE(test, daplt_ring_taken(&f->writer, &f->nodes[0]));
	}
}

static void wrong_head_looks_full(struct kunit *test)
{
	static const u32 offsets[] = { 2, ENTRIES, BIT(31), BIT(31) + 1, -ENTRIES };
	struct fixture *f = test->priv;

	post(f, 0, 1);
	for (int i = 0; i < ARRAY_SIZE(offsets); i++) {
		f->shared.head = START + offsets[i];
		post(f, 1 + i, 1);
		KUNIT_EXPECT_FALSE(test, daplt_ring_refill(&f->writer));
		KUNIT_EXPECT_EQ(test, daplt_ring_count(&f->writer), ENTRIES + 1 + i);
		KUNIT_EXPECT_EQ(test, f->shared.tail, START + 1);
	}
	f->shared.head = START;
	daplt_ring_refill(&f->writer);
	take(test, 0, 1 + ARRAY_SIZE(offsets));
}

static void own_fields_are_not_read_back(struct kunit *test)
{
	struct fixture *f = test->priv;

	post(f, 0, 1);
	f->shared.tail = 0xdeadbeef;
	f->shared.waiting = 0xdeadbeef;
	KUNIT_EXPECT_EQ(test, daplt_ring_count(&f->writer), 1);
	KUNIT_EXPECT_FALSE(test, daplt_ring_refill(&f->writer));
	post(f, 1, ENTRIES);
	expect_counts(test, ENTRIES, 1);
	take(test, 0, ENTRIES);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(goes_round),
	KUNIT_CASE(waits_for_room),
	KUNIT_CASE(nothing_overtakes),
	KUNIT_CASE(waiting_node_keeps_its_place),
	KUNIT_CASE(cancel),
	KUNIT_CASE(copies_only_the_data),
	KUNIT_CASE(taken),
	KUNIT_CASE(empty_ring_holds_no_number),
	KUNIT_CASE(wrong_head_looks_full),
	KUNIT_CASE(own_fields_are_not_read_back),
	{}
};

static struct kunit_suite suite = { .name = "daplt_ring", .init = set_up, .test_cases = cases };
kunit_test_suite(suite);
