/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The host's libdat2, whether ours or another: which files it reads, and what it offers. */
#ifndef DAPLTCTL_REGISTRY_H
#define DAPLTCTL_REGISTRY_H

#include <limits.h>

#include "common/datconf.h"
#include "dapltctl.h"

#define MOST_NAMES	4096

/**
 * struct registry - what libdat2 answered
 * @library: its path; empty if it does not load
 * @trouble: why it does not load, or gave no list; else empty
 * @ours: it is daplt's
 * @count: the length of @names
 * @names: what it lists, in its order
 */
struct registry {
	char library[PATH_MAX];
	char trouble[256];
	bool ours;
	DAT_COUNT count;
	DAT_PROVIDER_INFO names[MOST_NAMES];
};

const struct registry *registry_ask(const char *override);
bool registry_lists(const struct registry *registry, const DAT_PROVIDER_INFO *info);
const struct line *registry_line(const struct registry *registry, const struct datconf *conf,
				 const DAT_PROVIDER_INFO *info);
char *registry_builtin(const struct registry *registry, const char *name);

/* These return arrays that end in NULL. */
const char **system_files(void);
const char **files_in_use(const char *override);
const char **all_system_files(void);

#endif
