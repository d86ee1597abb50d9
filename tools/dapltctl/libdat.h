/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * libdat2, loaded on demand. As it loads it reads dat.conf, complains on standard
 * output, and can crash on a malformed line: just when dapltctl is needed.
 */
#ifndef DAPLTCTL_LIBDAT_H
#define DAPLTCTL_LIBDAT_H

#include <stdint.h>
#include <dat2/udat.h>

#define LIBDAT_SONAME "libdat2.so.2"

struct libdat {
	typeof(dat_cr_accept) *cr_accept;
	typeof(dat_cr_query) *cr_query;
	typeof(dat_cr_reject) *cr_reject;
	typeof(dat_ep_connect) *ep_connect;
	typeof(dat_ep_create) *ep_create;
	typeof(dat_ep_disconnect) *ep_disconnect;
	typeof(dat_ep_free) *ep_free;
	typeof(dat_ep_post_recv) *ep_post_recv;
	typeof(dat_ep_post_send) *ep_post_send;
	typeof(dat_evd_create) *evd_create;
	typeof(dat_evd_free) *evd_free;
	typeof(dat_evd_wait) *evd_wait;
	typeof(dat_ia_close) *ia_close;
	typeof(dat_ia_openv) *ia_openv;
	typeof(dat_ia_query) *ia_query;
	typeof(dat_lmr_create) *lmr_create;
	typeof(dat_psp_create) *psp_create;
	typeof(dat_pz_create) *pz_create;
	typeof(dat_strerror) *strerror;
};

extern struct libdat dat;

void load_libdat(void);

#endif
