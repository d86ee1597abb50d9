/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Part of daplt. Its installer tells its own files by that word. */
/* Handles, and the types that objects of several kinds share. */
#ifndef _DAT_TYPES_H_
#define _DAT_TYPES_H_

#include "dat_error.h"
#include "udat_config.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum dat_boolean {
	DAT_FALSE,
	DAT_TRUE
} DAT_BOOLEAN;

#define DAT_NAME_MAX_LENGTH	256	/* With the final zero */
typedef char *DAT_NAME_PTR;

typedef struct dat_named_attr {
	const char *name;
	const char *value;
} DAT_NAMED_ATTR;

/* A value of the program's, which the provider only stores and gives back */
typedef union dat_context {
	DAT_PVOID as_ptr;
	DAT_UINT64 as_64;
	DAT_UVERYLONG as_index;
} DAT_CONTEXT;

typedef DAT_CONTEXT DAT_DTO_COOKIE;
typedef DAT_CONTEXT DAT_RMR_COOKIE;

typedef DAT_UINT32 DAT_TIMEOUT;		/* In microseconds */
#define DAT_TIMEOUT_INFINITE	((DAT_TIMEOUT)~0)

/* A count that the provider cannot tell */
#define DAT_VALUE_UNKNOWN	((DAT_COUNT)-2)

typedef DAT_SOCK_ADDR *DAT_IA_ADDRESS_PTR;
typedef DAT_UINT64 DAT_CONN_QUAL;	/* What a service point listens on, like a TCP port */
typedef DAT_UINT64 DAT_PORT_QUAL;	/* The port of one end of a connection */

typedef DAT_UINT64 DAT_VADDR;
typedef DAT_UINT64 DAT_VLEN;
typedef DAT_UINT32 DAT_LMR_CONTEXT;	/* Names a region in a local segment */
typedef DAT_UINT32 DAT_RMR_CONTEXT;	/* Names a region to a peer */
#if DAT_VERSION_MAJOR >= 2
typedef DAT_UINT32 DAT_SEG_LENGTH;
#else
typedef DAT_VLEN DAT_SEG_LENGTH;
#endif

typedef enum dat_qos {
	DAT_QOS_BEST_EFFORT = 0,
	DAT_QOS_HIGH_THROUGHPUT = 0x1,
	DAT_QOS_LOW_LATENCY = 0x2,
	DAT_QOS_ECONOMY = 0x4,
	DAT_QOS_PREMIUM = 0x8
} DAT_QOS;

typedef enum dat_close_flags {
	DAT_CLOSE_ABRUPT_FLAG,
	DAT_CLOSE_GRACEFUL_FLAG
} DAT_CLOSE_FLAGS;

#define DAT_CLOSE_DEFAULT	DAT_CLOSE_ABRUPT_FLAG

typedef enum dat_completion_flags {
	DAT_COMPLETION_DEFAULT_FLAG = 0,
	DAT_COMPLETION_SUPPRESS_FLAG = 0x1,		/* No event, unless it fails */
	DAT_COMPLETION_SOLICITED_WAIT_FLAG = 0x2,	/* The sender picks what wakes a receiver */
	DAT_COMPLETION_UNSIGNALLED_FLAG = 0x4,		/* An event that wakes no waiter */
	DAT_COMPLETION_BARRIER_FENCE_FLAG = 0x8,	/* Starts after earlier reads have ended */
	DAT_COMPLETION_EVD_THRESHOLD_FLAG = 0x10,	/* A wait's threshold decides on waking */
#if DAT_VERSION_MAJOR >= 2
	DAT_COMPLETION_LMR_INVALIDATE_FENCE_FLAG = 0x20
#endif
} DAT_COMPLETION_FLAGS;

typedef DAT_PVOID DAT_HANDLE;
typedef DAT_HANDLE DAT_CNO_HANDLE;
typedef DAT_HANDLE DAT_CR_HANDLE;
typedef DAT_HANDLE DAT_CSP_HANDLE;
typedef DAT_HANDLE DAT_EP_HANDLE;
typedef DAT_HANDLE DAT_EVD_HANDLE;
typedef DAT_HANDLE DAT_IA_HANDLE;
typedef DAT_HANDLE DAT_LMR_HANDLE;
typedef DAT_HANDLE DAT_PSP_HANDLE;
typedef DAT_HANDLE DAT_PZ_HANDLE;
typedef DAT_HANDLE DAT_RMR_HANDLE;
typedef DAT_HANDLE DAT_RSP_HANDLE;
typedef DAT_HANDLE DAT_SRQ_HANDLE;

#define DAT_HANDLE_NULL		((DAT_HANDLE)NULL)

typedef enum dat_handle_type {
	DAT_HANDLE_TYPE_CR,
	DAT_HANDLE_TYPE_EP,
	DAT_HANDLE_TYPE_EVD,
	DAT_HANDLE_TYPE_IA,
	DAT_HANDLE_TYPE_LMR,
	DAT_HANDLE_TYPE_PSP,
	DAT_HANDLE_TYPE_PZ,
	DAT_HANDLE_TYPE_RMR,
	DAT_HANDLE_TYPE_RSP,
	DAT_HANDLE_TYPE_CNO,
	DAT_HANDLE_TYPE_SRQ,
#if DAT_VERSION_MAJOR >= 2
	DAT_HANDLE_TYPE_CSP,
	DAT_HANDLE_TYPE_EXTENSION_BASE
#endif
} DAT_HANDLE_TYPE;

DAT_RETURN dat_get_handle_type(DAT_HANDLE handle, DAT_HANDLE_TYPE *type);

/* Every object has room for one value of the program's. */
DAT_RETURN dat_set_consumer_context(DAT_HANDLE handle, DAT_CONTEXT context);
DAT_RETURN dat_get_consumer_context(DAT_HANDLE handle, DAT_CONTEXT *context);

#if DAT_VERSION_MAJOR >= 2
typedef int DAT_EXTENDED_OP;

/* An operation with one of these bits opens or closes an IA. */
#define DAT_OPEN_EXTENSION_BASE		0x1000
#define DAT_CLOSE_EXTENSION_BASE	0x2000

/* Carries the calls of <dat2/dat_ib_extensions.h> to the provider. */
DAT_RETURN dat_extension_op(DAT_HANDLE handle, DAT_EXTENDED_OP op, ...);
#endif

#ifdef __cplusplus
}
#endif

#endif
