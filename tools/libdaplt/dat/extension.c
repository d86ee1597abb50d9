// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The operations of <dat2/dat_ib_extensions.h>, which all arrive through one call. */
#include "dat/counters.h"
#include "dat/datagram.h"
#include "dat/extension.h"
#include "dat/ia_query.h"
#include "dat/post.h"

/* libdat2 looks up the entry as its own headers describe it, whatever the program's say. */
static DAT_RETURN extension_open_query(const char *name, va_list arguments)
{
	DAT_IA_HANDLE *handle = va_arg(arguments, DAT_IA_HANDLE *);
	DAT_IA_ATTR_MASK ia_mask = va_arg(arguments, DAT_IA_ATTR_MASK);
	DAT_IA_ATTR *ia_attr = va_arg(arguments, DAT_IA_ATTR *);
	DAT_PROVIDER_ATTR_MASK provider_mask = va_arg(arguments, DAT_PROVIDER_ATTR_MASK);
	DAT_PROVIDER_ATTR *provider_attr = va_arg(arguments, DAT_PROVIDER_ATTR *);
	DAT_IA_HANDLE ia;
	DAT_RETURN result;

	if (!handle)
		return refuse_null((struct argument){ "ib_open_query", 2 }, "ia_handle");
	result = ia_open_query(entry_find(name, DAT_THREADSAFE), &ia);
	if (result)
		return result;
	result = ia_query(ia, NULL, ia_mask, ia_attr, provider_mask, provider_attr);
	if (result)
		ia_close_query(ia);
	else
		*handle = ia;
	return result;
}

DAT_RETURN dapl_extensions(DAT_HANDLE handle, DAT_EXTENDED_OP op, va_list arguments)
{
	DAT_UINT64 *values;
	int which;

	switch (op) {
	case DAT_IB_FETCH_AND_ADD_OP:
	case DAT_IB_CMP_AND_SWAP_OP:
	case DAT_IB_RDMA_WRITE_IMMED_OP:
	case DAT_IB_UD_SEND_OP:
		return post_extended(handle, op, arguments);
	case DAT_IB_UD_CM_FREE_OP:
		return peer_free_data(handle, va_arg(arguments, DAT_CONTEXT));
	case DAT_IB_UD_AH_FREE_OP:
		return peer_free_address(handle, va_arg(arguments, DAT_IB_ADDR_HANDLE *));
	case DAT_IB_QUERY_COUNTERS_OP:
		which = va_arg(arguments, int);
		values = va_arg(arguments, DAT_UINT64 *);
		return counters_query(handle, which, values, va_arg(arguments, int));
	case DAT_IB_PRINT_COUNTERS_OP:
		which = va_arg(arguments, int);
		return counters_print(handle, which, va_arg(arguments, int));
	case DAT_IB_START_COUNTERS_OP:
	case DAT_IB_STOP_COUNTERS_OP:
		return counters_sample(handle, va_arg(arguments, int));
	case DAT_IB_OPEN_QUERY_OP:
		/* In place of a handle, libdat2 passes the IA's name. */
		return extension_open_query(handle, arguments);
	case DAT_IB_CLOSE_QUERY_OP:
		return ia_close_query(handle);
	default:
		return not_supported();
	}
}
