// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Preloaded into the stock tools, so that a suite can follow and pace them.
 *
 * They have three races that any provider can lose. The servers of dtest and
 * dtestx announce their address before they listen, so a quick client is
 * refused. dapltest's quit client disconnects abruptly as soon as it has the
 * server's message, so the device may never acknowledge that message.
 * dtestcm's server fails if one connection ends before another is established,
 * and ib_cm handles the messages of different connections in parallel.
 *
 * A server therefore says when it listens, and each connect and disconnect
 * waits for a byte of standard input, or for its end. A disconnect also waits
 * while the file $PACE_HOLD exists.
 */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <dat2/udat.h>

static void __attribute__((__constructor__)) print_by_lines(void)
{
	setvbuf(stdout, NULL, _IOLBF, 0);
}

DAT_RETURN dat_psp_create(DAT_IA_HANDLE ia, DAT_CONN_QUAL qualifier, DAT_EVD_HANDLE evd,
			  DAT_PSP_FLAGS flags, DAT_PSP_HANDLE *psp)
{
	typeof(dat_psp_create) *real = dlsym(RTLD_NEXT, __func__);
	DAT_RETURN result = real(ia, qualifier, evd, flags, psp);

	if (result == DAT_SUCCESS)
		puts("(listening)");
	return result;
}

DAT_RETURN dat_ep_connect(DAT_EP_HANDLE ep, DAT_IA_ADDRESS_PTR address, DAT_CONN_QUAL qualifier,
			  DAT_TIMEOUT timeout, DAT_COUNT size, const DAT_PVOID data, DAT_QOS qos,
			  DAT_CONNECT_FLAGS flags)
{
	typeof(dat_ep_connect) *real = dlsym(RTLD_NEXT, __func__);

	getchar();
	return real(ep, address, qualifier, timeout, size, data, qos, flags);
}

DAT_RETURN dat_ep_disconnect(DAT_EP_HANDLE ep, DAT_CLOSE_FLAGS flags)
{
	typeof(dat_ep_disconnect) *real = dlsym(RTLD_NEXT, __func__);
	const char *hold = getenv("PACE_HOLD");

	getchar();
	while (hold && !access(hold, F_OK))
		usleep(10000);
	return real(ep, flags);
}

/* libdat2 can unload OFA's provider while that still has a thread running in it. */
int dlclose(void *library)
{
	return 0;
}
