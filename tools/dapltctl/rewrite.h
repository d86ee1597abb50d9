/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Changing a configuration file so that no reader, crash or second writer sees half of it. */
#ifndef DAPLTCTL_REWRITE_H
#define DAPLTCTL_REWRITE_H

#include <stddef.h>

/* These end the program if they fail, leaving the file as it was. */
char *rewrite_begin(const char *path);
void rewrite(const char *path, const char *like, const char *text, size_t size);

#endif
