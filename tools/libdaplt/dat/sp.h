/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#ifndef DAPLT_DAT_SP_H
#define DAPLT_DAT_SP_H

#include "dat/evd.h"

/* A service point of any of the three kinds. Only an RSP has an EP, and only a CSP the rest. */
struct sp {
	struct object base;
	DAT_CONN_QUAL qualifier;
	struct evd *evd;	/* used */
	DAT_PSP_FLAGS flags;
	DAT_EP_HANDLE ep;
	DAT_COMM comm;
	union socket_address address;
};

extern typeof(dat_psp_create) psp_create;
extern typeof(dat_psp_create_any) psp_create_any;
extern typeof(dat_psp_query) psp_query;
extern typeof(dat_psp_free) psp_free;
extern typeof(dat_rsp_create) rsp_create;
extern typeof(dat_rsp_query) rsp_query;
extern typeof(dat_rsp_free) rsp_free;
extern typeof(dat_csp_create) csp_create;
extern typeof(dat_csp_query) csp_query;
extern typeof(dat_csp_free) csp_free;

#endif
