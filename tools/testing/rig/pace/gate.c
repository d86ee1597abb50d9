// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Preloaded into a stock client: each connect and disconnect awaits a byte of input, or its end. */
#include <dlfcn.h>
#include <stdio.h>
#include <dat2/udat.h>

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

	getchar();
	return real(ep, flags);
}
