// SPDX-License-Identifier: GPL-2.0
/* The backlog of pending requests. */
#include <kunit/test.h>

#include "backlog.h"

#define LIMIT	256

struct fixture {
	struct daplt_backlog backlog;
	struct daplt_backlog_share share, other;
	struct daplt_backlog_slot slots[LIMIT + 1];
};

static int set_up(struct kunit *test)
{
	struct fixture *f = kunit_kzalloc(test, sizeof(*f), GFP_KERNEL);

	if (!f)
		return -ENOMEM;
	daplt_backlog_init(&f->backlog);
	f->share.limit = LIMIT;
	f->other.limit = 1;
	test->priv = f;
	return 0;
}

static void tear_down(struct kunit *test)
{
	struct fixture *f = test->priv;

	if (f)
		xa_destroy(&f->backlog.slots);
}

static u64 take(struct kunit *test, unsigned int slot)
{
	struct fixture *f = test->priv;

	KUNIT_ASSERT_EQ(test, daplt_backlog_take(&f->backlog, &f->share, &f->slots[slot]), 0);
	KUNIT_ASSERT_NE(test, f->slots[slot].cookie, 0);
	return f->slots[slot].cookie;
}

static void full(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct daplt_backlog_slot *extra = &f->slots[LIMIT];

	for (int i = 0; i < LIMIT; i++)
		take(test, i);
	KUNIT_EXPECT_EQ(test, daplt_backlog_take(&f->backlog, &f->share, extra), -ENOBUFS);
	KUNIT_EXPECT_EQ(test, f->share.used, LIMIT);
	for (int i = 0; i < LIMIT; i++)
		KUNIT_EXPECT_PTR_EQ(test, daplt_backlog_find(&f->backlog, f->slots[i].cookie),
				    &f->slots[i]);

	/* One SP's full share takes nothing from another's, and gains nothing from it. */
	KUNIT_ASSERT_EQ(test, daplt_backlog_take(&f->backlog, &f->other, extra), 0);
	daplt_backlog_release(&f->backlog, extra);
	KUNIT_EXPECT_EQ(test, f->other.used, 0);
	KUNIT_EXPECT_EQ(test, daplt_backlog_take(&f->backlog, &f->share, extra), -ENOBUFS);

	daplt_backlog_release(&f->backlog, &f->slots[LIMIT / 2]);
	take(test, LIMIT);
}

static void stale_cookie(struct kunit *test)
{
	struct fixture *f = test->priv;
	u64 stale = take(test, 0), fresh;

	daplt_backlog_release(&f->backlog, &f->slots[0]);
	KUNIT_EXPECT_NULL(test, daplt_backlog_find(&f->backlog, stale));
	fresh = take(test, 0);
	KUNIT_EXPECT_NULL(test, daplt_backlog_find(&f->backlog, stale));
	KUNIT_EXPECT_PTR_EQ(test, daplt_backlog_find(&f->backlog, fresh), &f->slots[0]);
	KUNIT_EXPECT_NULL(test, daplt_backlog_find(&f->backlog, 0));
	for (int bit = 0; bit < 64; bit++)
		KUNIT_EXPECT_NULL(test, daplt_backlog_find(&f->backlog, fresh ^ BIT_ULL(bit)));
}

/* Beside a request that stays. The jumps are where a narrow generation would come round. */
static void reuse(struct kunit *test)
{
	struct fixture *f = test->priv;
	u64 kept = take(test, 0), first = take(test, 1);

	for (int round = 0; round < 300; round++) {
		daplt_backlog_release(&f->backlog, &f->slots[1]);
		if (round >= 8 && round <= 32)
			f->backlog.generation = BIT_ULL(round) + 1;
		KUNIT_ASSERT_NE(test, take(test, 1), first);
		KUNIT_ASSERT_NULL(test, daplt_backlog_find(&f->backlog, first));
	}
	KUNIT_EXPECT_PTR_EQ(test, daplt_backlog_find(&f->backlog, kept), &f->slots[0]);
	daplt_backlog_release(&f->backlog, &f->slots[0]);
	daplt_backlog_release(&f->backlog, &f->slots[1]);
	KUNIT_EXPECT_EQ(test, f->share.used, 0);
	KUNIT_EXPECT_TRUE(test, xa_empty(&f->backlog.slots));
}

static struct kunit_case cases[] = {
	KUNIT_CASE(full),
	KUNIT_CASE(stale_cookie),
	KUNIT_CASE(reuse),
	{}
};

static struct kunit_suite suite = {
	.name = "daplt_backlog",
	.init = set_up,
	.exit = tear_down,
	.test_cases = cases,
};

kunit_test_suite(suite);
