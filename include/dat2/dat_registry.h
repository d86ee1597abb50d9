/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Part of daplt. Its installer tells its own files by that word. */
/*
 * Between the registry and a provider. On the first open of a dat.conf entry, the
 * registry loads its library and calls dat_provider_init(), which must call
 * dat_registry_add_provider(). After the last close, dat_provider_fini() undoes that.
 */
#ifndef _DAT_REGISTRY_H_
#define _DAT_REGISTRY_H_

#include "dat_redirection.h"

#ifdef __cplusplus
extern "C" {
#endif

#define DAT_PROVIDER_INIT_FUNC_NAME	dat_provider_init
#define DAT_PROVIDER_FINI_FUNC_NAME	dat_provider_fini
#define DAT_PROVIDER_INIT_FUNC_STR	"dat_provider_init"
#define DAT_PROVIDER_FINI_FUNC_STR	"dat_provider_fini"

/* @parameters is the seventh field of the entry. */
typedef void (*DAT_PROVIDER_INIT_FUNC)(const DAT_PROVIDER_INFO *info, const char *parameters);
typedef void (*DAT_PROVIDER_FINI_FUNC)(const DAT_PROVIDER_INFO *info);

/* The table must last until it is removed, which fails while one of its IAs is open. */
DAT_RETURN dat_registry_add_provider(const DAT_PROVIDER *provider, const DAT_PROVIDER_INFO *info);
DAT_RETURN dat_registry_remove_provider(const DAT_PROVIDER *provider,
					const DAT_PROVIDER_INFO *info);

typedef enum dat_ha_relationship {
	DAT_HA_FALSE,
	DAT_HA_TRUE,
	DAT_HA_UNKNOWN,		/* Neither provider says */
	DAT_HA_CONFLICTING,	/* They disagree */
	DAT_HA_EXTENSION_BASE
} DAT_HA_RELATIONSHIP;

/* Tells whether two IAs share hardware, so that one is no fallback for the other. */
DAT_RETURN dat_registry_providers_related(const DAT_NAME_PTR first, const DAT_NAME_PTR second,
					  DAT_HA_RELATIONSHIP *answer);

#ifdef __cplusplus
}
#endif

#endif
