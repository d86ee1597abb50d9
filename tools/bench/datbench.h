/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#ifndef DATBENCH_H
#define DATBENCH_H

#include "api.h"
#include "marks.h"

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
	enum transfer operation;
	size_t size;
	int depth;
	bool polling;
};

/* datbench.c */
extern bool serving;
void exchange(const void *ours, void *theirs, size_t size);
void rendezvous(void);
void start_clock(void);
double stop_clock(void);
void report(const char *name, double value);

/* channel.c */
void meet(void);
void channel_init(struct channel *channel, size_t size, int queue_length);
void channel_join(struct channel *channel);
void channel_connect(struct channel *channel, int depth, int receives);
void channel_close(struct channel *channel);
void complete(struct channel *channel, void *queue);

/* transfers.c */
void ping_pong(struct channel *channel, int count);
void run_ping_pong(const struct benchmark *self, int count);
void run_rdma(const struct benchmark *self, int count);
void run_messages(const struct benchmark *self, int count);
void run_threads(const struct benchmark *self, int count);

/* objects.c */
void run_provider(const struct benchmark *self, int count);
void run_ia(const struct benchmark *self, int count);
void run_first_ia(const struct benchmark *self, int count);
void run_endpoint(const struct benchmark *self, int count);
void run_connect(const struct benchmark *self, int count);
void run_lmr(const struct benchmark *self, int count);
void run_cycle(const struct benchmark *self, int count);
void run_scale(const struct benchmark *self, int count);
void run_resident(const struct benchmark *self, int count);
void run_idle(const struct benchmark *self, int count);

#endif
