/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The providers that are registered, and loading one for a name. */
#ifndef LIBDAT_PROVIDER_H
#define LIBDAT_PROVIDER_H

#include <dat2/dat_registry.h>

/**
 * struct provider - a table that serves one name, version and thread safety
 * @table: the provider's calls
 * @info: what it was registered for
 * @users: its open IAs, and opens under way
 * @fini: to call after the last; NULL if the program registered the table itself
 * @next: in the list of all
 */
struct provider {
	const DAT_PROVIDER *table;
	DAT_PROVIDER_INFO info;
	unsigned int users;
	DAT_PROVIDER_FINI_FUNC fini;
	struct provider *next;
};

DAT_RETURN provider_get(const DAT_PROVIDER_INFO *wanted, struct provider **result);
void provider_put(struct provider *provider);
void provider_put_table(const DAT_PROVIDER *table);

#endif
