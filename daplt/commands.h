/* SPDX-License-Identifier: GPL-2.0 */
/* The ioctl handlers. @arg is a kernel copy of the command's structure. */
#ifndef DAPLT_COMMANDS_H
#define DAPLT_COMMANDS_H

struct daplt_ia;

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
int daplt_evd_wait(struct daplt_ia *ia, void *arg);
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
int daplt_post(struct daplt_ia *ia, void *arg);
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
