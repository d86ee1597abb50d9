/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The responder is a server on the second guest. It accepts each request with a
 * window on its memory as private data, and echoes the connection's first
 * message. It fails if any endpoint's events come twice or out of order.
 */
#ifndef TESTING_RESPONDER_H
#define TESTING_RESPONDER_H

#include "connect.h"

#define ECHO_SIZE	(4 * KIB)
#define WINDOW_SIZE	(1024 * KIB)

/* A request's private data can ask for something else. */
struct order {
	enum { ORDER_ACCEPT, ORDER_IGNORE, ORDER_REJECT, ORDER_CALL_BACK } kind;
	/* For ORDER_CALL_BACK, which rejects and then connects to the initiator. */
	uint32_t qualifier;
};

struct responder {
	union address address;
	DAT_CONN_QUAL qualifier;
	FILE *input, *output;
	pid_t pid;
};

/* Skips the case if there is no second guest. */
void need_peer(void);
/* Starts one on the second guest's IA of that name, which has @address. */
void responder_start(struct responder *responder, const char *ia_name, const char *address);
/* All that is usual: a second guest, a responder on its $IA, and a node here. */
void open_hosts(struct responder *responder, struct node *node);
/* Expects it to have seen so many connections established, and all of them end. */
void responder_finish(struct responder *responder, unsigned int connections);

void responder_call(struct responder *responder, DAT_EP_HANDLE ep, DAT_TIMEOUT timeout,
		    struct order order);
/* The only way to give an order that rejects. Expects PEER_REJECTED. */
void responder_rejects(struct responder *responder, const struct node *node, DAT_EP_HANDLE ep,
		       struct order order);
/* Connects, and returns the window. */
DAT_RMR_TRIPLET responder_connect(struct responder *responder, const struct node *node,
				  DAT_EP_HANDLE ep);
/* Sends a message, and checks its echo. */
void responder_echo(const struct node *node, DAT_EP_HANDLE ep);

#endif
