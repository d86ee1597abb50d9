/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The raw fixtures that have queues, and so can connect. They do the library's
 * part by hand. A program that uses them links with -libverbs.
 */
#ifndef TESTING_RAW_VERBS_H
#define TESTING_RAW_VERBS_H

#include <infiniband/verbs.h>

#include "raw.h"

#define RAW_DEPTH	8
#define RAW_READS	2
#define RAW_BUFFER_SIZE	(16 * KIB)

/* An IA with an unconnected EP, a QP for it, and a buffer with all rights. */
struct raw_node {
	int fd;
	bool iwarp;
	uint32_t ep;
	struct daplt_usage *usage;	/* a page of records; the first is the EP's, and empty */
	struct raw_evd control;		/* for the EP's events, and for requests */
	struct raw_evd transfers;	/* watches @channel */
	struct ibv_context *verbs;
	struct ibv_pd *pd;
	struct ibv_comp_channel *channel;
	struct ibv_cq *cq;		/* for all QPs; not armed */
	struct ibv_qp *qp;
	struct ibv_mr *mr;
	uint8_t *buffer;
};

struct raw_pair {
	struct raw_node client, server;
};

/* Opens the device of the IA @fd. */
struct ibv_context *raw_open_verbs(int fd);
void raw_node_open(struct raw_node *node);
/* Closes the IA, and then the node's verbs objects. It must have no other QP. */
void raw_node_close(struct raw_node *node);
/* The second half of that. */
void raw_close_verbs(struct raw_node *node);

/* An RC or UD QP in INIT. */
struct ibv_qp *raw_make_qp(const struct raw_node *node, enum ibv_qp_type type);
/* Takes an RC QP from INIT to RTS. Returns 0 or an errno. */
int raw_make_ready(struct ibv_qp *qp, const struct daplt_path *path, uint8_t reads_in,
		   uint8_t reads_out);
/* Names the node's QP, with no private data. */
struct daplt_conn_param raw_param(const struct raw_node *node);

/* The rest act on the node's EP and QP. A copy of the node may name others. */
int raw_report(const struct raw_node *node, enum daplt_report report);
int raw_disconnect(const struct raw_node *node, uint32_t flags);
/* Returns the peer's handle, for a datagram EP. */
uint32_t raw_start_connect(const struct raw_node *node, uint16_t port);
/* Accepts, and readies the QP if the module asks for that. Takes no event. */
void raw_accept(const struct raw_node *node, uint64_t request);
/* Does the initiator's part of an accepted connect, and returns its DAPLT_ESTABLISHED. */
struct daplt_ring_entry raw_finish_connect(const struct raw_node *node);

/* These post a range of the buffer, and return 0 or an errno. Sends are signalled. */
int raw_post_send(const struct raw_node *node, size_t offset, size_t length);
int raw_post_recv(const struct raw_node *node, size_t offset, size_t length);
/* Waits patience_us() for a completion. */
struct ibv_wc raw_poll(const struct raw_node *node);

void raw_pair_open(struct raw_pair *pair);
/* Brings a request from the client to a new SP of the server, and returns its cookie. */
uint64_t raw_pair_request(struct raw_pair *pair);
/* Accepts it, and takes both sides' DAPLT_ESTABLISHED. raw_pair_connect() does both steps. */
void raw_pair_accept(struct raw_pair *pair, uint64_t request);
void raw_pair_connect(struct raw_pair *pair);
/* Sends a message from client to server and one back, in the buffers' first KiB, and checks it. */
void raw_pair_exchange(struct raw_pair *pair);

#endif
