/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#ifndef DAPLT_DAT_ENTRY_H
#define DAPLT_DAT_ENTRY_H

#include "base/object.h"

/* A dat.conf entry. It is never freed, because every handle that it gave out points to it. */
struct entry {
	DAT_PROVIDER provider;
	DAT_PROVIDER_INFO info;
	struct entry *next;
	bool registered;
	char parameters[];
};

struct entry *entry_find(const char *name, DAT_BOOLEAN thread_safe);
void dat_provider_init(const DAT_PROVIDER_INFO *info, const char *parameters);
void dat_provider_fini(const DAT_PROVIDER_INFO *info);

#endif
