/* SPDX-License-Identifier: GPL-2.0 */
/* The ioctl handlers. @arg is a kernel copy of the command's structure, and @user the caller's. */
#ifndef DAPLT_COMMANDS_H
#define DAPLT_COMMANDS_H

#include <linux/uaccess.h>

#include "ia.h"

int daplt_read_command(struct daplt_ia *ia, unsigned int number, void *arg, void __user *user);

/* Reads a command in the usual case. If this fails, daplt_read_command() has the last word. */
static __always_inline bool daplt_read_usual(struct daplt_ia *ia, void *arg, u32 size,
					     void __user *user)
{
	return likely(current->mm == READ_ONCE(ia->live_mm) && !copy_from_user(arg, user, size) &&
		      *(u32 *)arg == size);
}

/* Every transfer takes these two, so they read their structures into their own frames. */
long daplt_post(struct daplt_ia *ia, void __user *user);
long daplt_evd_wait(struct daplt_ia *ia, struct daplt_evd_wait __user *user);

int daplt_ia_open(struct daplt_ia *ia, void *arg);
int daplt_ia_query(struct daplt_ia *ia, void *arg);
int daplt_ia_close(struct daplt_ia *ia, void *arg);
int daplt_free(struct daplt_ia *ia, void *arg);
int daplt_pz_create(struct daplt_ia *ia, void *arg);
int daplt_lmr_create(struct daplt_ia *ia, void *arg);
int daplt_lmr_sync(struct daplt_ia *ia, void *arg);
int daplt_rmr_create(struct daplt_ia *ia, void *arg);
int daplt_rmr_bind(struct daplt_ia *ia, void *arg);
int daplt_rmr_query(struct daplt_ia *ia, void *arg);
int daplt_evd_create(struct daplt_ia *ia, void *arg);
int daplt_evd_resize(struct daplt_ia *ia, void *arg);
int daplt_evd_modify(struct daplt_ia *ia, void *arg);
int daplt_evd_post(struct daplt_ia *ia, void *arg);
int daplt_cno_create(struct daplt_ia *ia, void *arg);
int daplt_cno_wait(struct daplt_ia *ia, void *arg);
int daplt_ep_create(struct daplt_ia *ia, void *arg);
int daplt_ep_modify(struct daplt_ia *ia, void *arg);
int daplt_ep_query(struct daplt_ia *ia, void *arg);
int daplt_ep_connect(struct daplt_ia *ia, void *arg);
int daplt_ep_disconnect(struct daplt_ia *ia, void *arg);
int daplt_ep_reset(struct daplt_ia *ia, void *arg);
int daplt_ep_watermark(struct daplt_ia *ia, void *arg);
int daplt_sp_create(struct daplt_ia *ia, void *arg);
int daplt_request_query(struct daplt_ia *ia, void *arg);
int daplt_request_accept(struct daplt_ia *ia, void *arg);
int daplt_request_reject(struct daplt_ia *ia, void *arg);
int daplt_request_handoff(struct daplt_ia *ia, void *arg);
int daplt_peer_query(struct daplt_ia *ia, void *arg);
int daplt_srq_create(struct daplt_ia *ia, void *arg);
int daplt_srq_modify(struct daplt_ia *ia, void *arg);
int daplt_srq_query(struct daplt_ia *ia, void *arg);
int daplt_list_ias(struct daplt_ia *ia, void *arg);
int daplt_list_objects(struct daplt_ia *ia, void *arg);

#endif
