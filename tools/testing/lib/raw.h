/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Fixtures that drive /dev/daplt itself, with no library between. A helper
 * fails the case if its call fails, unless it returns the call's int.
 * Those that need a QP are in raw_verbs.h.
 */
#ifndef TESTING_RAW_H
#define TESTING_RAW_H

#include <sys/ioctl.h>
#include <rdma/daplt.h>

#include "harness.h"

/* The argument of a command: ioctl(fd, DAPLT_FREE, &ARGS(free, .handle = 1)) */
#define ARGS(name, ...) ((struct daplt_##name){ .size = sizeof(struct daplt_##name), __VA_ARGS__ })

#define RAW_DEVICE	"/dev/daplt"
#define RAW_EVD_LENGTH	16

struct raw_evd {
	int fd;
	uint32_t handle;
	uint64_t context;
	uint64_t offset;
	struct daplt_ring *ring;
};

/* The guest's own IPv4 address. */
struct daplt_address raw_address(uint16_t port);
int raw_open_device(void);
/* Binds the file to raw_address(). raw_open_ia() opens and binds one. */
int raw_bind(int fd);
int raw_open_ia(void);
struct daplt_ia_query raw_query_ia(int fd);
int raw_free(int fd, uint32_t handle, enum daplt_type type);
unsigned int raw_count_objects(int fd);

void test_no_kernel_data(const char *file, int line, const void *data, size_t length);
/* No aligned word is an x86-64 kernel address, or the slab allocator's poison. */
#define EXPECT_NO_KERNEL_DATA(data, length) test_no_kernel_data(HERE, data, length)

/* Gives the IA more usage records. Returns the first of them, or NULL with errno set. */
struct daplt_usage *raw_map_usage(int fd, size_t pages);
struct daplt_cno_create raw_make_cno(int fd);

/* A mapped EVD with a random context. @channel_fd may be -1. */
struct raw_evd raw_make_evd(int fd, uint32_t length, int channel_fd);
int raw_map_ring(struct raw_evd *evd);
uint32_t raw_sequence(const struct raw_evd *evd);
/* Takes an event if the ring has one, with no system call. */
bool raw_take(const struct raw_evd *evd, struct daplt_ring_entry *entry);
int raw_notify(const struct raw_evd *evd);
int raw_wait(const struct raw_evd *evd, uint32_t sequence, uint64_t timeout_us);
/* These wait patience_us() for an event, and evaluate to its entry. */
struct daplt_ring_entry raw_next(const struct raw_evd *evd);
struct daplt_ring_entry raw_expect(const char *file, int line, const struct raw_evd *evd, int type,
				   int status);
#define EXPECT_RAW(evd, type, status)	raw_expect(HERE, evd, DAPLT_EVENT_##type, status)

/* @usage is the number of a record, or 0. */
uint32_t raw_make_ep(const struct raw_evd *evd, uint32_t usage, uint32_t flags);
struct daplt_ep_query raw_query_ep(int fd, uint32_t ep);
/* Listens on a free port. */
struct daplt_sp_create raw_listen(const struct raw_evd *evd);

#endif
