/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * A fuzzer of daplt's ABI. A worker process plays a library that mostly does its
 * part, and now and then lies or does not answer. Its threads share two IAs and a
 * record of recent objects. They read handles and numbers without locks, on
 * purpose: a stale or torn one is one more bad input.
 */
#ifndef TESTING_FUZZ_H
#define TESTING_FUZZ_H

#include <pthread.h>

#include "raw_verbs.h"

#define COMMANDS	(DAPLT_LIST_OBJECTS - DAPLT_INFO + 1)
#define TYPES		(DAPLT_TYPE_PEER + 1)
/* Slot 0 of a pool holds an object that fits with the other slots 0, and is seldom freed. */
#define POOL		6
#define BUFFER_SIZE	(4 * KIB)
#define LONGEST_WAIT_US	2000

#define ANY(pool)	((pool)[random_below(POOL)])
#define MAYBE(n, value)	(one_in(n) ? (value) : 0)
#define PICK(ia, type)	((ia)->handles[DAPLT_TYPE_##type][usual_slot()])

/* Shared by all workers. */
struct tally {
	uint64_t calls[COMMANDS], successes[COMMANDS];
	uint64_t events[DAPLT_EVENT_KEEPALIVE + 1], actions[DAPLT_ACTION_DESTROY_QP + 1];
	uint64_t mutated, faults, lies, established, transfers;
	/* The only ports that a worker connects to: ones that workers have listened on. */
	uint16_t ports[POOL];
};

/* A lock here keeps only what is the process's own: a mapping, or an object of libibverbs. */
struct ring {
	pthread_mutex_t lock;
	struct raw_evd evd;
	bool scribbled;
};

/* Its index is its EP's context, and that of its usage record. */
struct endpoint {
	pthread_mutex_t lock;
	struct ibv_qp *qp;
	uint32_t handle, qp_num;
	bool datagram, started, connected;
};

struct adapter {
	int fd;
	uint32_t id;
	bool iwarp;
	/* It never answers an event or takes an action. */
	bool silent;
	struct adapter *other;
	uint32_t handles[TYPES][POOL];
	uint64_t requests[POOL];
	uint16_t port;
	int cno_fd;
	struct ring rings[POOL];
	struct endpoint endpoints[POOL];
	struct daplt_usage *usage;

	struct ibv_context *verbs;
	struct ibv_pd *pd;
	struct ibv_comp_channel *channel;
	struct ibv_cq *cq;
	struct ibv_mr *mr;
	uint8_t *buffer;
};

extern struct tally *tally;
/* A call of this worker's has given ENODEV. */
extern bool device_lost;

#define COUNT(counter)	__atomic_add_fetch(&(counter), 1, __ATOMIC_RELAXED)

static inline bool one_in(unsigned int n)
{
	return !random_below(n);
}

static inline unsigned int usual_slot(void)
{
	return MAYBE(6, random_below(POOL));
}

/* call.c */
void begin_thread(uint64_t number);
/* A value near @word, at an edge, or that names something. */
uint32_t mutated_word(const struct adapter *ia, uint32_t word);
/* Makes a call as it is. Returns whether it succeeded. */
bool call_plain(struct adapter *ia, unsigned long command, void *args);
/* The same, but now and then it spoils the arguments, or fails an allocation. */
bool call(struct adapter *ia, unsigned long command, void *args);

/* queues.c. All of it copes with a device that has gone. */
bool open_verbs(struct adapter *ia, uint32_t index);
/* These four are under the endpoint's lock. */
void make_qp(struct adapter *ia, struct endpoint *ep);
void drop_qp(struct adapter *ia, struct endpoint *ep);
void send_first_frame(struct adapter *ia, struct endpoint *ep);
void send_message(struct adapter *ia, struct endpoint *ep);
void transfer(struct adapter *ia);
void poll_queues(struct adapter *ia);
void destroy_busy_qp(struct adapter *ia);

/* connections.c */
void start_connect(struct adapter *ia);
void change_ep(struct adapter *ia);
void report_falsely(struct adapter *ia);
void answer_late(struct adapter *ia);
void answer_event(struct adapter *ia, const struct daplt_ring_entry *entry);

/* actions.c */
void free_object(struct adapter *ia, uint32_t handle, enum daplt_type type);
/* Returns the object's slot. The one that had it is freed, or else left for close to find. */
unsigned int keep(struct adapter *ia, enum daplt_type type, uint32_t handle);
/* Opens the IA, and fills slot 0 of its pools. Returns false if the device is away. */
bool furnish(struct adapter *ia);
void act(struct adapter *ia);

#endif
