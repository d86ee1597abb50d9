/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A valid call of every command, for the cases to spoil one field at a time. */
#ifndef TESTING_ABI_H
#define TESTING_ABI_H

#include "raw.h"

#define MAX_ARGS	512
#define MAX_OBJECTS	32

/* A member of a structure at address 0, and its offset and size. */
#define MEMBER(name, member)	((*(struct daplt_##name *)0).member)
#define PLACE(member)		.offset = (size_t)&(member), .size = sizeof(member)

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

/* A call that would succeed, on the pair's server unless it says otherwise. */
struct call {
	struct raw_pair pair;
	int fd;
	uint8_t args[MAX_ARGS] __attribute__((__aligned__(8)));
};

enum command_traits {
	HAS_OUTPUT = 1 << 0,
	NEEDS_NO_IA = 1 << 1,
	NEEDS_DATAGRAMS = 1 << 2,
};

struct command {
	const char *name;
	unsigned long number;
	size_t size;
	void (*prepare)(struct call *call);
	unsigned int traits;
	struct field fields[10];
};

extern const struct command commands[];
extern const size_t command_count;

/* All that the module shows of an IA. */
struct snapshot {
	struct daplt_ia_query ia;
	struct daplt_list_objects objects[MAX_OBJECTS];
	int free_descriptor;
};

void take_snapshot(int fd, struct snapshot *snapshot);
void test_refused(const char *file, int line, int fd, unsigned long command, void *args, int error);
/* The command fails with @error, and changes nothing. */
#define EXPECT_REFUSED(fd, command, args, error) test_refused(HERE, fd, command, args, error)

/* A new object in the node's IA, or 0 if it is of a type that takes a connection to make. */
uint32_t make_object(const struct raw_node *node, enum daplt_type type);
/* A page that is mapped, between two that cannot be touched. */
uint8_t *fenced_page(void);

#endif
