// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <limits.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "common/builtin.h"
#include "libdat/entries.h"
#include "libdat/forward.h"

/* A file that is no dat.conf at all should not bury the program's own output. */
#define MOST_COMPLAINTS	10

const char daplt_registry[] = DAPLT_VERSION;

static struct datconf conf;
static bool overridden;

/* The text quotes files, whose control characters must not reach a terminal. */
void complain(const char *text, ...)
{
	char line[PATH_MAX];
	va_list arguments;

	va_start(arguments, text);
	vsnprintf(line, sizeof(line), text, arguments);
	va_end(arguments);
	for (char *at = line; *at; at++)
		if (*at < ' ' || *at > '~')
			*at = '?';
	fprintf(stderr, "libdat2: %s\n", line);
}

static void entries_read_file(const char *path)
{
	int error = datconf_read(&conf, path);

	if (error)
		complain("cannot read %s: %s", path, datconf_strerror(error));
}

static void entries_read(void)
{
	/* The file names libraries to load, so a set-uid program must not take its user's. */
	const char *override = secure_getenv("DAT_OVERRIDE"), *paths[DATCONF_FILES];
	size_t count = 1, broken = 0;

	if (override)
		paths[0] = strdup(override) ?: override;
	else
		count = datconf_system_paths(paths);
	for (size_t i = 0; i < count; i++)
		entries_read_file(paths[i]);

	for (struct line *line = conf.lines; line < datconf_end(&conf); line++) {
		overridden |= override && line->kind == LINE_ENTRY;
		if (line->kind == LINE_BROKEN && broken++ < MOST_COMPLAINTS)
			complain("%s:%u: %s; %s", line->path, line->number, line->cause,
				 line->cure);
	}
	if (broken > MOST_COMPLAINTS)
		complain("%zu more lines are malformed; dapltctl doctor lists them",
			 broken - MOST_COMPLAINTS);
}

const struct datconf *entries_get(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, entries_read);
	return &conf;
}

struct listing {
	DAT_PROVIDER_INFO *infos;
	size_t count;
};

static void listing_add(struct listing *listing, DAT_PROVIDER_INFO info)
{
	for (size_t i = 0; i < listing->count; i++)
		if (info_equal(&listing->infos[i], &info))
			return;
	listing->infos[listing->count++] = info;
}

static bool entries_define(const char *name)
{
	for (struct line *line = conf.lines; line < datconf_end(&conf); line++)
		if (line->kind == LINE_ENTRY && !strcmp(line->info.ia_name, name))
			return true;
	return false;
}

static void listing_add_builtin(struct listing *listing, const char *interface)
{
	DAT_PROVIDER_INFO info = { "", DAT_VERSION_MAJOR, DAT_VERSION_MINOR, DAT_FALSE };

	snprintf(info.ia_name, sizeof(info.ia_name), BUILTIN_PREFIX "%s", interface);
	if (!entries_define(info.ia_name))
		listing_add(listing, info);
}

/*
 * Programs look at only the first few names, or take the first that opens, so the built-in
 * ones precede other providers'. A file in DAT_OVERRIDE that has entries is the whole list.
 */
static bool listing_fill(struct listing *listing)
{
	const struct line *line = entries_get()->lines, *end = line + conf.count;
	struct rdma_interface *interfaces = NULL;
	ssize_t count = overridden ? 0 : list_interfaces(&interfaces);

	listing->infos = count < 0 ? NULL : calloc(conf.count + count + 1, sizeof(*listing->infos));
	if (!listing->infos) {
		free(interfaces);
		return false;
	}
	for (; line < end && (line->kind != LINE_ENTRY || line_is_daplt(line)); line++)
		if (line->kind == LINE_ENTRY)
			listing_add(listing, line_offer(line));
	for (ssize_t i = 0; i < count; i++)
		listing_add_builtin(listing, interfaces[i].name);
	for (; line < end; line++)
		if (line->kind == LINE_ENTRY)
			listing_add(listing, line_offer(line));
	free(interfaces);
	return true;
}

DAT_RETURN dat_registry_list_providers(DAT_COUNT room, DAT_COUNT *count, DAT_PROVIDER_INFO *list[])
{
	struct listing listing = {};
	DAT_RETURN result = DAT_SUCCESS;

	if (!count)
		return bad_argument(2);
	if (room > 0 && !list)
		return bad_argument(3);
	if (!listing_fill(&listing))
		return no_memory();
	if (room <= 0)
		result = bad_argument(1);
	*count = room > 0 && room < listing.count ? room : listing.count;
	for (DAT_COUNT i = 0; !result && i < *count; i++) {
		if (list[i])
			*list[i] = listing.infos[i];
		else
			result = bad_argument(3);
	}
	free(listing.infos);
	return result;
}
