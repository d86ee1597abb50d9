/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* dat.conf, read exactly as libdat2 reads it, but saying why a line is of no use. */
#ifndef DAPLTCTL_REGISTRY_H
#define DAPLTCTL_REGISTRY_H

#include "dapltctl.h"

#define SYSTEM_REGISTRY	"/etc/dat.conf"
#define PROVIDER_SONAME	"libdaplt.so.2"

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

/**
 * enum line_kind - what libdat2 makes of a line
 * @LINE_EMPTY: nothing: it is blank or a comment
 * @LINE_ENTRY: an entry that programs can ask for
 * @LINE_IGNORED: a well-formed entry that it leaves out
 * @LINE_NOISE: it complains, but the line was not meant as an entry
 * @LINE_BROKEN: it rejects or misreads the line, or never gets to it
 */
enum line_kind { LINE_EMPTY, LINE_ENTRY, LINE_IGNORED, LINE_NOISE, LINE_BROKEN };

struct line {
	const char *text;
	size_t length;		/* without the newline */
	unsigned int number;
	enum line_kind kind;
	char *fields[FIELDS];
	unsigned long api_major, api_minor;
	bool thread_safe;
	char *cause;
	const char *cure;
};

struct registry {
	const char *path;
	char *text;
	size_t size;
	struct line *lines;
	size_t count;
	unsigned int stops_at;	/* the line after which libdat2 gives up, or 0 */
	bool binary;		/* it has NUL bytes, as UTF-16 does; there are no lines then */
};

const char *registry_path(void);
int registry_read(struct registry *registry, const char *path);
bool line_is_daplt(const struct line *line);
bool lines_collide(const struct line *one, const struct line *other);

#endif
