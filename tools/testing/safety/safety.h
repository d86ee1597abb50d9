/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#ifndef TESTING_SAFETY_H
#define TESTING_SAFETY_H

#include <pthread.h>

#include "admin.h"
#include "fixture.h"
#include "raw.h"

#define UNTOUCHED	0xa5

/* The connection's last event, whichever side's fault that was. */
void expect_connection_end(const struct node *node);
/* Binds a new RMR on the server's EP, once the client has sent. Returns the call's result. */
DAT_RETURN bind_window(struct pair *pair, const struct region *region, size_t offset,
		       size_t length, DAT_MEM_PRIV_FLAGS rights, DAT_RMR_HANDLE *rmr,
		       DAT_RMR_TRIPLET *window);
pthread_t start_thread(void *(*run)(void *arg), void *arg);
/* A local port at which connects get no answer. Needs root; skips a case that is not on iWARP. */
unsigned int silent_tcp_port(void);

#endif
