// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Reading what a call writes to standard error. */
#include <sys/mman.h>

#include "messages.h"

static int messages, real_stderr;

void capture_messages(void)
{
	messages = EXPECT_SYS(memfd_create("messages", 0));
	real_stderr = EXPECT_SYS(dup(STDERR_FILENO));
	EXPECT_SYS(dup2(messages, STDERR_FILENO));
}

void test_refusal(const char *file, int line, DAT_RETURN got, DAT_RETURN wanted, const char *text)
{
	char said[1024] = {};

	EXPECT_SYS(dup2(real_stderr, STDERR_FILENO));
	EXPECT_SYS(pread(messages, said, sizeof(said) - 1, 0));
	close(real_stderr);
	close(messages);
	if (got != (DAT_CLASS_ERROR | wanted))
		test_fail(file, line, "got %#x, wanted %#x", got, DAT_CLASS_ERROR | wanted);
	if (!strstr(said, text) || strcmp(strchrnul(said, '\n'), "\n"))
		test_fail(file, line, "wanted one line with \"%s\", got \"%s\"", text, said);
}
