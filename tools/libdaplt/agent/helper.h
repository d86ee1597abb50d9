/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#ifndef DAPLT_AGENT_HELPER_H
#define DAPLT_AGENT_HELPER_H

#include "base/lock.h"

/**
 * struct watch - a descriptor that the helper thread attends to; its memory is never freed
 * @helper: the thread, or NULL while it is not watched
 * @fd: the descriptor
 * @handler: called when that is readable, and perhaps when it is not
 */
struct watch {
	struct helper *helper;
	int fd;
	void (*handler)(struct watch *watch);
};

int helper_add(struct watch *watch, int fd, void (*handler)(struct watch *watch));
void helper_remove(struct watch *watch);
int thread_start(pthread_t *thread, void *(*run)(void *), void *argument);

#endif
