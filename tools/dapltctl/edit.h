/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* dapltctl's changes to a dat.conf. A comment on each changed line says how to undo it. */
#ifndef DAPLTCTL_EDIT_H
#define DAPLTCTL_EDIT_H

#include "common/datconf.h"
#include "dapltctl.h"

/* An entry that is asked for, or was changed */
struct change {
	const char *file;
	const char *name;
	const char *parameters;
	bool thread_safe;
	const char *line;
	const char *outcome;
};

struct changes {
	struct change *all;
	size_t count;
};

static inline struct change *changes_end(const struct changes *changes)
{
	return changes->all + changes->count;
}

struct change *changes_add(struct changes *changes, const char *name, const char *parameters,
			   bool thread_safe);
bool line_is_taken_over(const struct line *line);

/* A locked file, and its text as changed so far */
struct edit {
	const char *path;
	const char *real_path;
	bool existed;
	struct datconf before, now;
};

/* These end the program if they fail. Only edit_finish() writes. */
void edit_begin(struct edit *edit, const char *path);
void edit_add(struct edit *edit, struct changes *wanted);
void edit_take_over(struct edit *edit, char **names, struct changes *done);
void edit_undo(struct edit *edit, struct changes *done);
void edit_finish(struct edit *edit);

#endif
