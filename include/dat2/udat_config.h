/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Part of daplt. Its installer tells its own files by that word. */
/* What dat_ia_open() asks the registry for. */
#ifndef _UDAT_CONFIG_H_
#define _UDAT_CONFIG_H_

#define DAT_VERSION_MAJOR	2
#define DAT_VERSION_MINOR	0

/* Define it as DAT_TRUE beforehand to insist on a provider that is safe for threads. */
#ifndef DAT_THREADSAFE
#define DAT_THREADSAFE		DAT_FALSE
#endif

/* Extensions are always declared. */
#ifndef DAT_EXTENSIONS
#define DAT_EXTENSIONS		1
#endif

#endif
