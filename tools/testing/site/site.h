/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What the cases of the suite site share. */
#ifndef TESTING_SITE_H
#define TESTING_SITE_H

#include "admin.h"
#include "fixture.h"

#define ENTRY_NAME	"site"
#define ENTRY_FILE	"/tmp/site.conf"

/* Makes $IA an entry with these parameters. It must precede the process's first DAT call. */
PRINTF_LIKE(1, 2) void use_entry(const char *format, ...);

#endif
