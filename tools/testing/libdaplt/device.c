// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The verbs context that a process's IAs on one device share. */
#include "fixture.h"
#include "uverbs.h"

static int count_contexts(void)
{
	int count = 0;

	for (int fd = 0; fd < 1024; fd++)
		count += is_uverbs(fd);
	return count;
}

TEST(device_is_open_until_its_last_ia_closes)
{
	struct node first;
	struct pair pair;

	node_open(&first);
	pair_start(&pair);
	EXPECT_EQ(count_contexts(), 1);
	node_close(&first);
	pair_exchange(&pair);
	pair_close(&pair);
	EXPECT_SOON(!count_contexts());
}

TEST(device_is_opened_again_by_another_user)
{
	struct node privileged;
	struct pair pair;

	node_open(&privileged);
	become_nobody();
	pair_start(&pair);
	pair_exchange(&pair);
	EXPECT_EQ(count_contexts(), 2);
}
