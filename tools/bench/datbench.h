/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#ifndef DATBENCH_H
#define DATBENCH_H

#include <err.h>
#include <netinet/in.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <dat2/udat.h>

#include "marks.h"

#define BUFFER_SIZE	65536

enum operation { SEND, WRITE, READ };

/**
 * struct benchmark - one case. Both ends run the same function.
 * @name: on the command line, and of its result
 * @run: takes the number of operations to time
 * @alone: it needs no server
 * @operation: what a transfer does
 * @size: of a transfer or a region
 * @depth: how many transfers are outstanding, or an endpoint's queues hold
 * @polling: it never sleeps for a completion
 */
struct benchmark {
	const char *name;
	void (*run)(const struct benchmark *self, int count);
	bool alone;
	enum operation operation;
	size_t size;
	int depth;
	bool polling;
};

/* An endpoint with its own EVDs and buffer. */
struct channel {
	DAT_EP_HANDLE ep;
	DAT_EVD_HANDLE received, sent;
	DAT_LMR_TRIPLET local;
	DAT_RMR_TRIPLET remote;
	bool polling;
};

/* datbench.c */
extern char *adapter;
extern bool serving;
void exchange(const void *ours, void *theirs, size_t size);
void rendezvous(void);
void start_clock(void);
double stop_clock(void);
void report(const char *name, double value);

/* channel.c */
extern DAT_IA_HANDLE ia;
extern DAT_PZ_HANDLE pz;
void __attribute__((__noreturn__)) fail(DAT_RETURN result, const char *call);
void open_adapter(void);
void meet(void);
DAT_LMR_HANDLE register_memory(void *memory, size_t size, DAT_LMR_TRIPLET *local,
			       DAT_RMR_TRIPLET *remote);
void channel_init(struct channel *channel, size_t size);
void channel_connect(struct channel *channel, int depth, int receives);
void channel_close(struct channel *channel);
void post(struct channel *channel, enum operation operation);
void post_receive(struct channel *channel);
void complete(struct channel *channel, DAT_EVD_HANDLE evd);

#define CHECK(call) do {			\
	DAT_RETURN result_ = (call);		\
						\
	if (result_ != DAT_SUCCESS)		\
		fail(result_, #call);		\
} while (0)

/* transfers.c */
void ping_pong(struct channel *channel, int count);
void run_ping_pong(const struct benchmark *self, int count);
void run_rdma(const struct benchmark *self, int count);
void run_messages(const struct benchmark *self, int count);
void run_threads(const struct benchmark *self, int count);

/* objects.c */
void run_provider(const struct benchmark *self, int count);
void run_ia(const struct benchmark *self, int count);
void run_lmr(const struct benchmark *self, int count);
void run_cycle(const struct benchmark *self, int count);
void run_scale(const struct benchmark *self, int count);
void run_hold(const struct benchmark *self, int count);
void run_heap(const struct benchmark *self, int count);
void run_idle(const struct benchmark *self, int count);

#endif
