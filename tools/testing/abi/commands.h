/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A valid call of every command, for the cases to spoil one field at a time. */
#ifndef TESTING_ABI_COMMANDS_H
#define TESTING_ABI_COMMANDS_H

#include "abi.h"

#define MAX_ARGS	512
#define COMMAND_COUNT	(DAPLT_LIST_OBJECTS - DAPLT_INFO + 1)

enum field_kind {
	FIELD_RESERVED = 1,
	FIELD_FLAGS,		/* detail has the known bits */
	FIELD_HANDLE,		/* detail is the type */
	FIELD_OPTIONAL,		/* the same, but 0 is valid */
	FIELD_REQUEST,
	FIELD_POINTER,
};

struct field {
	enum field_kind kind;
	const char *name;
	size_t offset;
	size_t size;
	uint32_t detail;
};

/* A call that would succeed. It starts with a new IA and an EVD, which it may replace. */
struct call {
	int fd;
	struct raw_evd evd;
	uint8_t args[MAX_ARGS] __attribute__((__aligned__(8)));
};

enum command_traits {
	HAS_OUTPUT = 1 << 0,
	NEEDS_NO_IA = 1 << 1,
	OUTLASTS_IA = 1 << 2,
};

struct command {
	const char *name;
	unsigned long number;
	size_t size;
	void (*prepare)(struct call *call);
	unsigned int traits;
	struct field fields[8];
};

/* Every call that this program can make, ending with NULL. */
extern const struct command *commands[];

void add_commands(const struct command *table, size_t count);
void set_args(struct call *call, const void *args);

#define SET(call, ...) set_args(call, &ARGS(__VA_ARGS__))

#define COMMAND(number, name, traits, ...) \
	{ #number, DAPLT_##number, sizeof(struct daplt_##name), prepare_##name, traits, \
	  { __VA_ARGS__ } }
#define FIELD(kind, name, member, detail) \
	{ kind, #member, PLACE(MEMBER(name, member)), detail }

#define RESERVED(name)			FIELD(FIELD_RESERVED, name, reserved, 0)
#define FLAGS(name, member, known)	FIELD(FIELD_FLAGS, name, member, known)
#define HANDLE(name, member, type)	FIELD(FIELD_HANDLE, name, member, DAPLT_TYPE_##type)
#define OPTIONAL(name, member, type)	FIELD(FIELD_OPTIONAL, name, member, DAPLT_TYPE_##type)
#define REQUEST(name)			FIELD(FIELD_REQUEST, name, request, 0)
#define POINTER(name, member)		FIELD(FIELD_POINTER, name, member, 0)

#endif
