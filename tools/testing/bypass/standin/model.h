/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The stand-in's objects, and what it must know of each kind of adapter. */
#ifndef TESTING_BYPASS_STANDIN_MODEL_H
#define TESTING_BYPASS_STANDIN_MODEL_H

#include <pthread.h>
#include <rdma/ib_user_verbs.h>

#include "harness.h"
#include "standin.h"

#define PAGE_BYTES	4096
#define MAX_INLINE	512
#define MAX_RECEIVES	256
#define MAX_MAPS	32

/* What a provider wrote to a queue */
struct entry {
	struct work work;
	bool is_inline;
	uint32_t inline_length;
	uint8_t inline_data[MAX_INLINE];
	uint8_t opcode;		/* the adapter's own */
	uint32_t tag;		/* names the entry in its completion */
};

/* One open uverbs file, and what the provider has mapped from it */
struct context {
	struct context *next;
	int fd;
	unsigned int map_count;
	struct map {
		off_t offset;
		void *memory;
	} maps[MAX_MAPS];
};

enum kind { KIND_MR, KIND_CQ, KIND_QP, KIND_SRQ };

/* The first member of each object */
struct object {
	struct object *next;
	struct context *context;
	enum kind kind;
	uint32_t handle;
};

struct ring {
	uint8_t *base;
	uint32_t size;		/* in units of @stride bytes */
	uint32_t stride;
	uint32_t done;		/* units that the stand-in has read or written; never wrapped */
	uint32_t *record;	/* where the provider says how far it is, if it does so in memory */
};

static inline void *ring_at(const struct ring *ring, uint32_t index)
{
	return ring->base + (size_t)(index % ring->size) * ring->stride;
}

struct mr {
	struct object object;
	uint32_t pd, lkey, rkey, access;
	uint64_t start, length;
};

struct cq {
	struct object object;
	struct ring ring;
};

/* A QP's receive queue, or an SRQ */
struct rq {
	struct object object;
	uint32_t pd, number;
	bool shared;
	struct ring ring;
	uint32_t next_index;	/* for an SRQ that is a linked list */
	struct entry posted[MAX_RECEIVES];
	uint32_t consumed;
};

struct qp {
	struct object object;
	uint32_t pd, number, state, peer, access;
	bool signal_all;
	uint64_t name;		/* what the provider wants to find in completions */
	struct cq *send_cq, *receive_cq;
	struct ring sq;
	uint8_t *doorbell;	/* if the model gives each QP its register */
	struct rq *rq, own_rq;
};

/* In the commands, @in and @out are the parts that belong to the driver. */
struct model {
	const char *provider;
	uint32_t driver_id;
	uint32_t abi_version;

	void (*describe)(struct ib_uverbs_query_device_resp *device);
	void (*open)(const void *in, void *out);
	void (*create_pd)(uint32_t handle, void *out);
	void (*create_cq)(struct cq *cq, const struct ib_uverbs_create_cq *command,
			  const void *in, void *out);
	void (*create_qp)(struct qp *qp, const struct ib_uverbs_create_qp *command,
			  const void *in, void *out);
	void (*create_srq)(struct rq *srq, const struct ib_uverbs_create_srq *command,
			   const void *in, void *out);

	/* These decode the next entry, or return false if the queue's doorbell has not rung. */
	bool (*take_request)(struct qp *qp, struct entry *entry);
	bool (*take_receive)(struct rq *rq, struct entry *entry);
	void (*complete_request)(struct qp *qp, const struct entry *request, uint32_t length);
	void (*complete_receive)(struct qp *qp, const struct entry *receive,
				 const struct entry *request, uint32_t length);
};

struct standin {
	const struct model *model;
	/* The library's own thread gives commands too. */
	pthread_mutex_t lock;
	struct context *contexts;
	struct object *objects;
};

extern struct standin standin;

/* Answers a write() to a uverbs file. */
ssize_t standin_command(int fd, const void *data, size_t length);
/* Answers an mmap() of one. */
void *standin_map(int fd, size_t length, off_t offset);
/* What that returned for this offset. */
void *standin_mapped(const struct context *context, off_t offset);

#endif
