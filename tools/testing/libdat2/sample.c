// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <stdlib.h>
#include <string.h>

#include "sample.h"

static struct sample *samples;

static DAT_RETURN sample_open(const DAT_NAME_PTR name, DAT_COUNT length, DAT_EVD_HANDLE *async_evd,
			      DAT_IA_HANDLE *handle)
{
	struct sample *sample = samples;
	struct sample_ia *ia;

	if (length < 0)
		return DAT_CLASS_ERROR | DAT_INVALID_PARAMETER;
	while (strcmp(sample->info.ia_name, name))
		sample = sample->next;
	ia = malloc(sizeof(*ia));
	ia->sample = sample;
	*handle = ia;
	return DAT_SUCCESS;
}

static DAT_RETURN sample_close(DAT_IA_HANDLE ia, DAT_CLOSE_FLAGS flags)
{
	if (flags == DAT_CLOSE_GRACEFUL_FLAG)
		return DAT_CLASS_ERROR | DAT_INVALID_STATE;
	free(ia);
	return DAT_SUCCESS;
}

void dat_provider_init(const DAT_PROVIDER_INFO *info, const char *parameters)
{
	struct sample *sample = malloc(sizeof(*sample));
	static int serial;

	*sample = (struct sample){
		.table = { .ia_open_func = sample_open, .ia_close_func = sample_close },
		.info = *info,
		.parameters = parameters,
		.serial = ++serial,
		.next = samples,
	};
	if (!dat_registry_add_provider(&sample->table, info))
		samples = sample;
}

void dat_provider_fini(const DAT_PROVIDER_INFO *info)
{
	struct sample **link = &samples, *sample;

	while (strcmp((*link)->info.ia_name, info->ia_name))
		link = &(*link)->next;
	sample = *link;
	if (dat_registry_remove_provider(&sample->table, info))
		abort();
	*link = sample->next;
	free(sample);
}
