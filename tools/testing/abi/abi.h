/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What it means for a call to be refused, and the makings of calls that should be. */
#ifndef TESTING_ABI_H
#define TESTING_ABI_H

#include "raw.h"

/* A member of a structure at address 0, and its offset and size. */
#define MEMBER(name, member)	((*(struct daplt_##name *)0).member)
#define PLACE(member)		.offset = (size_t)&(member), .size = sizeof(member)

void test_refused(const char *file, int line, int fd, unsigned long command, void *args, int error);
/* The command fails with @error, and changes nothing that the module shows of the IA. */
#define EXPECT_REFUSED(fd, command, args, error) test_refused(HERE, fd, command, args, error)

/* A new EVD, CNO, EP or SP in the IA of @evd. */
uint32_t make_object(const struct raw_evd *evd, enum daplt_type type);
/* What DAPLT_LIST_OBJECTS says of an object. */
struct daplt_list_objects describe(int fd, uint32_t handle);
/* Gives the EVD a CNO, or none, and flags. */
void set_cno(const struct raw_evd *evd, uint32_t cno, uint32_t flags);
/* What poll() reports of @fd within the time. */
int poll_for(int fd, unsigned int timeout_us);
/* A page that is mapped, between two that cannot be touched. */
uint8_t *fenced_page(void);
/* Needs root. Returns the old value, to put back before anything is expected. */
unsigned int set_parameter(const char *name, unsigned int value);

#endif
