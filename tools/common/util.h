/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Small helpers that the provider and dapltctl share. */
#ifndef DAPLT_COMMON_UTIL_H
#define DAPLT_COMMON_UTIL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof((array)[0]))
#define likely(condition)	__builtin_expect(!!(condition), 1)
#define unlikely(condition)	__builtin_expect(!!(condition), 0)
#define __aligned(bytes)	__attribute__((__aligned__(bytes)))
#define __cleanup(function)	__attribute__((__cleanup__(function)))
#define __cold			__attribute__((__cold__, __noinline__))
#define __flatten		__attribute__((__flatten__))
#define __printf(text, first)	__attribute__((__format__(printf, text, first)))
#define noinline		__attribute__((__noinline__))
#define container_of(pointer, type, member) \
	((type *)((char *)(pointer) - offsetof(type, member)))

/* For a value that another thread, or the module, may use meanwhile. */
#define READ_ONCE(x)		__atomic_load_n(&(x), __ATOMIC_RELAXED)
#define WRITE_ONCE(x, value)	__atomic_store_n(&(x), value, __ATOMIC_RELAXED)
#define load_acquire(x)		__atomic_load_n(&(x), __ATOMIC_ACQUIRE)
#define store_release(x, value)	__atomic_store_n(&(x), value, __ATOMIC_RELEASE)

/* The module's ABI carries pointers as 64-bit numbers. */
static inline uint64_t to_u64(const void *pointer)
{
	return (uintptr_t)pointer;
}

static inline void *to_pointer(uint64_t number)
{
	return (void *)(uintptr_t)number;
}

#endif
