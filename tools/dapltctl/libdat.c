// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <dlfcn.h>

#include "dapltctl.h"
#include "libdat.h"

struct libdat dat;
static void *library;

static void *find(const char *name)
{
	void *function = library ? dlsym(library, name) : NULL;

	if (!function)
		fail("%s; install daplt's libdat2", dlerror());
	return function;
}

/* Its complaints go to standard error. */
void load_libdat(void)
{
	int output = dup(STDOUT_FILENO);

	fflush(stdout);
	dup2(STDERR_FILENO, STDOUT_FILENO);
	library = dlopen(LIBDAT_SONAME, RTLD_NOW | RTLD_GLOBAL);
	fflush(stdout);
	dup2(output, STDOUT_FILENO);
	close(output);

	dat.cr_accept = find("dat_cr_accept");
	dat.cr_query = find("dat_cr_query");
	dat.cr_reject = find("dat_cr_reject");
	dat.ep_connect = find("dat_ep_connect");
	dat.ep_create = find("dat_ep_create");
	dat.ep_disconnect = find("dat_ep_disconnect");
	dat.ep_free = find("dat_ep_free");
	dat.ep_post_recv = find("dat_ep_post_recv");
	dat.ep_post_send = find("dat_ep_post_send");
	dat.evd_create = find("dat_evd_create");
	dat.evd_free = find("dat_evd_free");
	dat.evd_wait = find("dat_evd_wait");
	dat.ia_close = find("dat_ia_close");
	dat.ia_openv = find("dat_ia_openv");
	dat.ia_query = find("dat_ia_query");
	dat.lmr_create = find("dat_lmr_create");
	dat.psp_create = find("dat_psp_create");
	dat.psp_create_any = find("dat_psp_create_any");
	dat.pz_create = find("dat_pz_create");
	dat.strerror = find("dat_strerror");
}
