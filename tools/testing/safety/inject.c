// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Makes the kernel fail the calling thread's nth allocation or user copy. */
#include <fcntl.h>

#include "safety.h"

#define KNOBS		"/sys/kernel/debug/"

static int fail_nth;

void inject_enable(void)
{
	if (access(KNOBS "failslab", F_OK))
		SKIP("only the debug kernel injects faults");
	write_text(KNOBS "failslab/ignore-gfp-wait", "N");
	write_text(KNOBS "failslab/verbose", "0");
	write_text(KNOBS "fail_page_alloc/ignore-gfp-wait", "N");
	write_text(KNOBS "fail_page_alloc/ignore-gfp-highmem", "N");
	write_text(KNOBS "fail_page_alloc/min-order", "0");
	write_text(KNOBS "fail_page_alloc/verbose", "0");
	write_text(KNOBS "fail_usercopy/verbose", "0");
}

void inject_open(void)
{
	fail_nth = EXPECT_SYS(open("/proc/thread-self/fail-nth", O_RDWR));
}

void inject_arm(unsigned int point)
{
	char text[16];

	EXPECT_SYS(pwrite(fail_nth, text, sprintf(text, "%u", point), 0));
}

/* If the fault is next in line, it hits the read or the write here. */
bool inject_disarm(void)
{
	char text[16];
	bool happened = pread(fail_nth, text, sizeof(text), 0) > 0 && text[0] == '0';

	while (pwrite(fail_nth, "0", 1, 0) < 0)
		EXPECT_EQ(errno, EFAULT);
	return happened;
}
