/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Part of daplt. Its installer tells its own files by that word. */
/* DAT's scalar types on Linux. */
#ifndef _DAT_PLATFORM_SPECIFIC_H_
#define _DAT_PLATFORM_SPECIFIC_H_

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>	/* Existing programs count on it */
#include <sys/socket.h>
#include <sys/types.h>

typedef uint32_t DAT_UINT32;
typedef uint64_t DAT_UINT64;
typedef unsigned long long DAT_UVERYLONG;
typedef void *DAT_PVOID;
typedef int DAT_COUNT;
typedef int DAT_FD;
typedef DAT_UINT64 DAT_PADDR;

typedef struct sockaddr DAT_SOCK_ADDR;
typedef struct sockaddr_in6 DAT_SOCK_ADDR6;
#define DAT_AF_INET	AF_INET
#define DAT_AF_INET6	AF_INET6

/* The three arguments of socket(2) */
typedef struct dat_comm {
	int domain;
	int type;
	int protocol;
} DAT_COMM;

/* A buffer that is aligned to this many bytes suits every provider. */
#ifndef DAT_OPTIMAL_ALIGNMENT
#define DAT_OPTIMAL_ALIGNMENT	256
#endif

#define DAT_IA_HANDLE_TO_UL(handle)	((unsigned long)(handle))
#define DAT_UL_TO_IA_HANDLE(number)	((DAT_IA_HANDLE)(number))

/* Annotations that programs use in their own prototypes */
#define DAT_API
#define DAT_EXPORT extern
#ifndef IN
#define IN
#endif
#ifndef OUT
#define OUT
#endif
#ifndef INOUT
#define INOUT
#endif

#endif
