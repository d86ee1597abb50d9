// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Helpers of the suite site. */
#include <stdarg.h>

#include "site.h"

void use_entry(const char *format, ...)
{
	FILE *file = fopen(ENTRY_FILE, "we");
	va_list arguments;

	EXPECT(file);
	fputs(ENTRY_NAME " u2.0 nonthreadsafe default libdaplt.so.2 daplt.2.0 \"", file);
	va_start(arguments, format);
	vfprintf(file, format, arguments);
	va_end(arguments);
	fputs("\" \"\"\n", file);
	EXPECT_SYS(fclose(file));
	EXPECT_SYS(setenv("DAT_OVERRIDE", ENTRY_FILE, 1));
	EXPECT_SYS(setenv("IA", ENTRY_NAME, 1));
}
