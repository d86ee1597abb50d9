// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The verbs context that a process's IAs on one device share. */
#include <glob.h>

#include "fixture.h"

static int count_contexts(void)
{
	int count = 0;
	glob_t files;

	EXPECT_EQ(glob("/proc/self/fd/*", 0, NULL, &files), 0);
	for (size_t i = 0; i < files.gl_pathc; i++) {
		char target[64] = {};

		if (readlink(files.gl_pathv[i], target, sizeof(target) - 1) > 0)
			count += !!strstr(target, "/dev/infiniband/uverbs");
	}
	globfree(&files);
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
