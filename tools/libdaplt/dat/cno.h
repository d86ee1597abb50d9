/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#ifndef DAPLT_DAT_CNO_H
#define DAPLT_DAT_CNO_H

#include "dat/ia.h"

/**
 * struct cno - a consumer notification object; its lock comes before an EVD's
 * @base: the object; its users are its EVDs
 * @descriptor: the module's, if it has a handle
 * @agent: to be called once
 * @waiters: threads in dat_cno_wait()
 * @gave_fd: the consumer has @descriptor
 * @has_thread: one is watching for the agent
 */
struct cno {
	struct object base;
	int descriptor;
	DAT_OS_WAIT_PROXY_AGENT agent;
	unsigned int waiters;
	bool gave_fd;
	bool has_thread;
};

extern struct kind cno_kind;

void cno_call_agent(struct cno *cno);
void cno_leave(struct cno *cno);

extern typeof(dat_cno_create) cno_create;
extern typeof(dat_cno_fd_create) cno_fd_create;
extern typeof(dat_cno_modify_agent) cno_modify_agent;
extern typeof(dat_cno_query) cno_query;
extern typeof(dat_cno_wait) cno_wait;
extern typeof(dat_cno_trigger) cno_trigger;
extern typeof(dat_cno_free) cno_free;

#endif
