/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Fixtures that drive /dev/daplt itself, with no library between. A helper
 * fails the case if its call fails, unless it returns the call's int.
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
#define RAW_DEPTH	8
#define RAW_SEGMENTS	3
#define RAW_BUFFER_SIZE	(16 * KIB)
#define RAW_ALL_RIGHTS	(DAPLT_LOCAL_READ | DAPLT_LOCAL_WRITE | DAPLT_REMOTE_READ | \
			 DAPLT_REMOTE_WRITE)
#define RAW_ALL_STREAMS	(DAPLT_EVD_SOFTWARE | DAPLT_EVD_REQUESTS | DAPLT_EVD_TRANSFERS | \
			 DAPLT_EVD_CONNECTIONS | DAPLT_EVD_BINDS)

struct raw_evd {
	int fd;
	uint32_t handle;
	struct daplt_ring_layout layout;
	struct daplt_ring_header *ring;
};

struct raw_lmr {
	uint8_t *data;
	size_t length;
	uint32_t handle;
	uint32_t key;
};

/* An IA with a PZ, a buffer with all rights, an unconnected EP and the EVDs that it feeds. */
struct raw_node {
	int fd;
	uint32_t pz;
	uint32_t ep;
	struct raw_evd control;		/* requests, connections, software events and alarms */
	struct raw_evd transfers;	/* transfers and binds */
	struct raw_lmr buffer;
};

/* On iWARP the client must be the first to send. */
struct raw_pair {
	struct raw_node client, server;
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

uint32_t raw_make_pz(int fd);
struct raw_lmr raw_make_lmr(int fd, uint32_t pz, size_t length, uint32_t rights);
struct daplt_segment raw_segment(const struct raw_lmr *lmr, size_t offset, size_t length);
uint32_t raw_make_rmr(const struct raw_node *node);
uint32_t raw_make_srq(const struct raw_node *node);
uint32_t raw_make_cno(int fd);

struct raw_evd raw_make_evd(int fd, uint32_t length, uint32_t streams);
/* Maps the ring that the EVD's layout describes. */
int raw_map_ring(struct raw_evd *evd);
/* Takes an event if the ring has one, with no system call. */
bool raw_take(const struct raw_evd *evd, struct daplt_event *event);
int raw_post_software(const struct raw_evd *evd);
int raw_wait(const struct raw_evd *evd, uint32_t threshold, uint64_t timeout_us);
/* These wait patience_us() for an event. */
struct daplt_event raw_next(const struct raw_evd *evd);
struct daplt_event raw_expect(const char *file, int line, const struct raw_evd *evd, int type,
			      int status);
#define EXPECT_RAW(evd, type, status)	raw_expect(HERE, evd, DAPLT_EVENT_##type, status)
#define EXPECT_RAW_DONE(evd)		EXPECT_RAW(evd, TRANSFER, DAPLT_STATUS_SUCCESS)

struct daplt_ep_attr raw_ep_attr(const struct raw_node *node);
/* A null @attr stands for raw_ep_attr(). */
uint32_t raw_make_ep(const struct raw_node *node, const struct daplt_ep_attr *attr);
struct daplt_ep_query raw_query_ep(int fd, uint32_t ep);
/* Posts a send or receive on the node's EP. */
int raw_post(const struct raw_node *node, enum daplt_op op, struct daplt_segment segment);

void raw_node_open(struct raw_node *node);
void raw_node_close(struct raw_node *node);
/* Listens on a free port, with requests going to the node's control EVD. */
struct daplt_sp_create raw_listen(const struct raw_node *node);
/* Starts to connect the node's EP. Returns the peer's handle, for a datagram EP. */
uint32_t raw_start_connect(const struct raw_node *node, uint16_t port);

void raw_pair_open(struct raw_pair *pair);
/* Brings a request from the client to the server, and returns its cookie. */
uint64_t raw_pair_request(struct raw_pair *pair);
void raw_pair_connect(struct raw_pair *pair);
/* Sends a message from client to server and one back, in the buffers' first KiB, and checks it. */
void raw_pair_exchange(struct raw_pair *pair);

#endif
