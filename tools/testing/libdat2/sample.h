/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A third party's provider, for the registry to load. It only opens and closes. */
#ifndef TESTING_SAMPLE_H
#define TESTING_SAMPLE_H

#include <dat2/dat_registry.h>

/* One for each call of dat_provider_init() that has had no dat_provider_fini() */
struct sample {
	DAT_PROVIDER table;
	DAT_PROVIDER_INFO info;
	const char *parameters;
	int serial;
	struct sample *next;
};

struct sample_ia {
	struct sample *sample;
};

#endif
