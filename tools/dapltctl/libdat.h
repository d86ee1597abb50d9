/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * libdat2, loaded on demand. OFA's reads dat.conf as it loads, complains on standard
 * output, and can crash on a malformed line: just when dapltctl is needed.
 */
#ifndef DAPLTCTL_LIBDAT_H
#define DAPLTCTL_LIBDAT_H

#include <stdint.h>
#include <dat2/udat.h>
#include <dat2/dat_registry.h>

#define LIBDAT_SONAME "libdat2.so.2"

struct libdat {
	DAT_CR_ACCEPT_FUNC cr_accept;
	DAT_CR_QUERY_FUNC cr_query;
	DAT_CR_REJECT_FUNC cr_reject;
	DAT_EP_CONNECT_FUNC ep_connect;
	DAT_EP_CREATE_FUNC ep_create;
	DAT_EP_DISCONNECT_FUNC ep_disconnect;
	DAT_EP_FREE_FUNC ep_free;
	DAT_EP_POST_RECV_FUNC ep_post_recv;
	DAT_EP_POST_SEND_FUNC ep_post_send;
	DAT_EVD_CREATE_FUNC evd_create;
	DAT_EVD_FREE_FUNC evd_free;
	DAT_EVD_WAIT_FUNC evd_wait;
	DAT_IA_CLOSE_FUNC ia_close;
	DAT_IA_OPENV_FUNC ia_openv;
	DAT_IA_QUERY_FUNC ia_query;
	DAT_LMR_CREATE_FUNC lmr_create;
	DAT_PSP_CREATE_FUNC psp_create;
	DAT_PSP_CREATE_ANY_FUNC psp_create_any;
	DAT_PZ_CREATE_FUNC pz_create;
	uint32_t (*strerror)(DAT_RETURN result, const char **major, const char **minor);
};

extern struct libdat dat;

void load_libdat(void);

#endif
