// SPDX-License-Identifier: GPL-2.0
/* The table of an IA's objects. */
#include <kunit/test.h>

#include "core/table.h"

#define EP	DAPLT_TYPE_EP

static int set_up(struct kunit *test)
{
	test->priv = kunit_kzalloc(test, sizeof(struct daplt_table), GFP_KERNEL);
	if (!test->priv)
		return -ENOMEM;
	daplt_table_init(test->priv);
	return 0;
}

static void tear_down(struct kunit *test)
{
	if (test->priv)
		daplt_table_destroy(test->priv);
}

static struct daplt_object *reserve(struct kunit *test)
{
	struct daplt_object *obj = kunit_kzalloc(test, sizeof(*obj), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, obj);
	obj->type = EP;
	refcount_set(&obj->refs, 1);
	KUNIT_ASSERT_EQ(test, daplt_table_reserve(test->priv, obj), 0);
	KUNIT_ASSERT_NE(test, obj->handle, 0);
	return obj;
}

static struct daplt_object *add(struct kunit *test)
{
	struct daplt_object *obj = reserve(test);

	daplt_table_publish(test->priv, obj);
	return obj;
}

static void expect_absent(struct kunit *test, u32 handle, u32 type)
{
	KUNIT_EXPECT_NULL(test, daplt_table_get(test->priv, handle, type));
	KUNIT_EXPECT_NULL(test, daplt_table_use(test->priv, handle, type));
	KUNIT_EXPECT_EQ(test, PTR_ERR(daplt_table_remove(test->priv, handle, type)), -ENOENT);
}

static void hidden_until_published(struct kunit *test)
{
	struct daplt_object *obj = reserve(test), *cancelled = reserve(test);

	KUNIT_EXPECT_NE(test, obj->handle, cancelled->handle);
	expect_absent(test, obj->handle, EP);
	KUNIT_EXPECT_NULL(test, daplt_table_next(test->priv, 0));
	daplt_table_erase(test->priv, cancelled);
	daplt_table_publish(test->priv, obj);
	expect_absent(test, cancelled->handle, EP);
	KUNIT_EXPECT_PTR_EQ(test, daplt_table_get(test->priv, obj->handle, EP), obj);
	KUNIT_EXPECT_EQ(test, refcount_read(&obj->refs), 2);
}

static void wrong_handle_or_type(struct kunit *test)
{
	struct daplt_object *obj = add(test);

	expect_absent(test, 0, EP);
	expect_absent(test, U32_MAX, EP);
	for (int bit = 0; bit < 32; bit++)
		expect_absent(test, obj->handle ^ BIT(bit), EP);
	for (int type = 0; type <= DAPLT_TYPE_REQUEST; type++)
		if (type != EP)
			expect_absent(test, obj->handle, type);
	expect_absent(test, obj->handle, EP + 256);
	KUNIT_EXPECT_EQ(test, refcount_read(&obj->refs), 1);
}

static void busy_while_used(struct kunit *test)
{
	struct daplt_object *obj = add(test);

	for (int i = 0; i < 2; i++)
		KUNIT_EXPECT_PTR_EQ(test, daplt_table_use(test->priv, obj->handle, EP), obj);
	for (int i = 0; i < 2; i++) {
		KUNIT_EXPECT_EQ(test, PTR_ERR(daplt_table_remove(test->priv, obj->handle, EP)),
				-EBUSY);
		daplt_table_unuse(test->priv, obj);
	}
	/* References keep the memory, not the handle. */
	KUNIT_EXPECT_EQ(test, refcount_read(&obj->refs), 3);
	KUNIT_EXPECT_PTR_EQ(test, daplt_table_remove(test->priv, obj->handle, EP), obj);
	expect_absent(test, obj->handle, EP);
}

static void dying_object_is_not_revived(struct kunit *test)
{
	struct daplt_object *obj = add(test);

	refcount_set(&obj->refs, 0);
	KUNIT_EXPECT_NULL(test, daplt_table_get(test->priv, obj->handle, EP));
}

static void freed_handle_is_not_reused_soon(struct kunit *test)
{
	u32 freed = add(test)->handle;
	struct daplt_object *obj;

	daplt_table_remove(test->priv, freed, EP);
	for (int i = 0; i < 1000; i++) {
		obj = add(test);
		KUNIT_ASSERT_NE(test, obj->handle, freed);
		KUNIT_ASSERT_PTR_EQ(test, daplt_table_remove(test->priv, obj->handle, EP), obj);
	}
}

static void handles_wrap_around_live_ones(struct kunit *test)
{
	struct daplt_table *table = test->priv;
	struct daplt_object *old = add(test);

	table->next = INT_MAX;
	KUNIT_EXPECT_EQ(test, add(test)->handle, INT_MAX);
	KUNIT_EXPECT_EQ(test, add(test)->handle, old->handle + 1);
	KUNIT_EXPECT_PTR_EQ(test, daplt_table_get(table, old->handle, EP), old);
}

/* Closing an IA frees objects in the order of their uses, without asking. */
static void erased_though_used(struct kunit *test)
{
	struct daplt_object *obj = add(test);

	KUNIT_EXPECT_PTR_EQ(test, daplt_table_use(test->priv, obj->handle, EP), obj);
	daplt_table_erase(test->priv, obj);
	expect_absent(test, obj->handle, EP);
	daplt_table_unuse(test->priv, obj);
	KUNIT_EXPECT_EQ(test, obj->users, 0);
	KUNIT_EXPECT_EQ(test, refcount_read(&obj->refs), 2);
}

static void walk(struct kunit *test)
{
	struct daplt_object *first = add(test), *gone = add(test), *last;

	reserve(test);
	last = add(test);
	daplt_table_remove(test->priv, gone->handle, EP);
	KUNIT_EXPECT_PTR_EQ(test, daplt_table_next(test->priv, 0), first);
	KUNIT_EXPECT_PTR_EQ(test, daplt_table_next(test->priv, first->handle), last);
	KUNIT_EXPECT_PTR_EQ(test, daplt_table_next(test->priv, gone->handle), last);
	KUNIT_EXPECT_NULL(test, daplt_table_next(test->priv, last->handle));
	KUNIT_EXPECT_NULL(test, daplt_table_next(test->priv, U32_MAX));
	KUNIT_EXPECT_EQ(test, refcount_read(&last->refs), 3);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(hidden_until_published),
	KUNIT_CASE(wrong_handle_or_type),
	KUNIT_CASE(busy_while_used),
	KUNIT_CASE(dying_object_is_not_revived),
	KUNIT_CASE(freed_handle_is_not_reused_soon),
	KUNIT_CASE(handles_wrap_around_live_ones),
	KUNIT_CASE(erased_though_used),
	KUNIT_CASE(walk),
	{}
};

static struct kunit_suite suite = {
	.name = "daplt_table",
	.init = set_up,
	.exit = tear_down,
	.test_cases = cases,
};

kunit_test_suite(suite);
