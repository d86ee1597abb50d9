/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* dat.conf, as the registry and dapltctl read it. docs/registry.md describes the format. */
#ifndef DAPLT_COMMON_DATCONF_H
#define DAPLT_COMMON_DATCONF_H

#include <dat2/udat.h>

#include "common/util.h"

#define DATCONF_PATH		"/etc/dat.conf"
#define DATCONF_RDMA_PATH	"/etc/rdma/dat.conf"
#define DATCONF_FILES		2
#define DATCONF_LARGEST		(1 << 20)
#define PROVIDER_SONAME		"libdaplt.so.2"

enum field {
	FIELD_NAME,
	FIELD_API,
	FIELD_THREADS,
	FIELD_DEFAULT,
	FIELD_LIBRARY,
	FIELD_VERSION,
	FIELD_PARAMETERS,
	FIELD_PLATFORM,
	FIELDS,
};

enum line_kind {
	LINE_ENTRY,
	LINE_IGNORED,	/* well-formed, but not offered to programs */
	LINE_BROKEN,
};

/**
 * struct line - a line that is neither blank nor a comment
 * @path: its file
 * @number: counted from 1
 * @text: within the file's text
 * @length: without the line's ending
 * @next: where the following line starts
 * @comment: its "#", or NULL
 * @kind: what the registry makes of it
 * @fields: without quotes; NULL for those that it lacks
 * @info: the name, version and thread safety, as written; valid unless it is broken
 * @cause: why it is no entry
 * @cure: what to do about that
 */
struct line {
	const char *path;
	unsigned int number;
	const char *text;
	size_t length;
	const char *next;
	const char *comment;
	enum line_kind kind;
	char *fields[FIELDS];
	DAT_PROVIDER_INFO info;
	char cause[160];
	const char *cure;
};

/* The lines of one or more files, in order. It starts zeroed, and is never freed. */
struct datconf {
	struct line *lines;
	size_t count;
	const char *text;	/* of the last file */
	size_t size;
};

static inline struct line *datconf_end(const struct datconf *conf)
{
	return conf->lines + conf->count;
}

size_t datconf_system_paths(const char *paths[DATCONF_FILES]);
int datconf_read(struct datconf *conf, const char *path);
int datconf_parse(struct datconf *conf, const char *path, const char *text, size_t size);
const char *datconf_strerror(int error);

bool line_is_daplt(const struct line *line);
DAT_PROVIDER_INFO line_offer(const struct line *line);
bool info_equal(const DAT_PROVIDER_INFO *one, const DAT_PROVIDER_INFO *other);

#endif
