/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * What the cases ask of an RDMA interface. dat.c answers with any DAT provider, and
 * verbs.c with bare libibverbs and librdmacm. Any failure ends the run.
 */
#ifndef BENCH_API_H
#define BENCH_API_H

#include <err.h>
#include <netinet/in.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <dat2/udat.h>

#define BUFFER_SIZE	65536
#define QUEUE_LENGTH	256
#define READ_DEPTH	4
#define FIRST_PORT	20000
#define PORTS		10000

enum transfer { SEND, WRITE, READ };

/* An endpoint with its own completion queues. Every transfer uses its one buffer, whole. */
struct channel {
	void *ep;
	void *received, *sent;
	DAT_LMR_TRIPLET local;
	DAT_RMR_TRIPLET remote;
	bool polling;
	bool gathers;
};

/* The program's: a name in dat.conf, or for verbs.c a network interface. */
extern char *adapter;

void describe_adapter(void);
void *open_adapter(void);
void close_adapter(void *handle);
/* Opens the adapter that the rest use. */
void use_adapter(void);
void listen_somewhere(struct sockaddr_in *address);

void *register_memory(void *memory, size_t size, DAT_LMR_TRIPLET *local, DAT_RMR_TRIPLET *remote);
void deregister_memory(void *region);
void *create_queue(int length);

void create_endpoint(struct channel *channel, int depth);
void free_endpoint(struct channel *channel);
/* These two return once the request or the reply is on its way. */
void start_connect(struct channel *channel, const struct sockaddr_in *address);
void accept_request(struct channel *channel);
void await_established(void);
void start_disconnect(struct channel *channel);
void await_disconnected(void);

void post(struct channel *channel, enum transfer operation);
/* A write of the buffer's two halves, and one whose success is not reported. */
void post_gathering(struct channel *channel);
void post_suppressed(struct channel *channel);
void post_receive(struct channel *channel);

static inline DAT_LMR_TRIPLET channel_half(const struct channel *channel, int which)
{
	DAT_LMR_TRIPLET half = channel->local;

	half.segment_length /= 2;
	half.virtual_address += which * half.segment_length;
	return half;
}

/* Each takes one successful completion from @queue. A poll may find none. */
bool poll_queue(void *queue);
void wait_on_queue(void *queue);

#endif
