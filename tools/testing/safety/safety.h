/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#ifndef TESTING_SAFETY_H
#define TESTING_SAFETY_H

#include <pthread.h>

#include "admin.h"
#include "fixture.h"
#include "raw_verbs.h"

#define UNTOUCHED	0xa5
#define PARAMETERS	"/sys/module/daplt/parameters/"
#define SECOND_US	1000000ULL

/* The connection's last event, whichever side's fault that was. */
void expect_connection_end(const struct node *node);
/* Binds a new RMR on the server's EP, once the client has sent. Returns the call's result. */
DAT_RETURN bind_window(struct pair *pair, const struct region *region, size_t offset,
		       size_t length, DAT_MEM_PRIV_FLAGS rights, DAT_RMR_HANDLE *rmr,
		       DAT_RMR_TRIPLET *window);
pthread_t start_thread(void *(*run)(void *arg), void *arg);
/* For spawn(): a child that only stays alive. */
void stay(void *unused);
/* Waits until a child has stopped itself. */
void await_stop(pid_t child);
/* Changes to a user whom no earlier case has charged. Root stays the saved user. */
void become_new_user(void);
/* An EVD that needs no descriptor and no verbs object. */
DAT_RETURN try_software_evd(const struct node *node, DAT_EVD_HANDLE *evd);

/* Needs root; skips a case that is not on the debug kernel. */
void inject_enable(void);
/* The rest are for one thread. Disarming returns whether the fault happened. */
void inject_open(void);
void inject_arm(unsigned int point);
bool inject_disarm(void);

/* These two skip a case that is not on iWARP. */
/* A local port at which SYNs get no answer. Needs root. */
unsigned int silent_tcp_port(void);
/* One at which a child takes TCP connections, and never says anything. */
unsigned int mute_tcp_port(void);

/* On iWARP, establishes @ep with a socket that sends only its reply. Returns the socket. */
int connect_to_mute_peer(struct node *node, DAT_EP_HANDLE ep);

#endif
