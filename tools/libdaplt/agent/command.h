/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Giving the module commands. */
#ifndef DAPLT_AGENT_COMMAND_H
#define DAPLT_AGENT_COMMAND_H

#include <sys/ioctl.h>

#include "base/object.h"

/* A command's structure, with its size filled in. */
#define COMMAND(name, ...) \
	((struct daplt_##name){ .size = sizeof(struct daplt_##name), __VA_ARGS__ })

/* Returns 0 or an error. @argument can be given again after a failure. */
static inline int command(const struct object *object, unsigned long number, void *argument)
{
	struct daplt_ia_close *header = argument;
	int error;

	if (likely(!ioctl(object->fd, number, argument)))
		return 0;
	error = header->cause ? ERROR_CAUSE + (int)header->cause : errno;
	header->cause = DAPLT_CAUSE_NONE;
	return error;
}

static inline int command_free(const struct object *object, enum daplt_type type)
{
	return command(object, DAPLT_FREE, &COMMAND(free, .handle = object->handle, .type = type));
}

/* Both kinds of time-out have all ones for infinity, so the first sum wraps around for that. */
static inline uint64_t timeout_us(DAT_TIMEOUT timeout)
{
	return (uint64_t)(DAT_TIMEOUT)(timeout + 1) - 1;
}

#endif
