/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#ifndef TESTING_ARGUMENTS_MESSAGES_H
#define TESTING_ARGUMENTS_MESSAGES_H

#include "fixture.h"

void capture_messages(void);
void test_refusal(const char *file, int line, DAT_RETURN got, DAT_RETURN wanted, const char *text);

/* The call fails with this type and subtype, and writes one line that contains @text. */
#define EXPECT_REFUSAL(call, wanted, text) \
	(capture_messages(), test_refusal(HERE, call, wanted, text))
#define EXPECT_BAD_ARGUMENT(call, position, text) \
	EXPECT_REFUSAL(call, DAT_INVALID_PARAMETER | DAT_INVALID_ARG##position, text)

#endif
