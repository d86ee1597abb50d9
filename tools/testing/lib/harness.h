/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The test harness. It knows nothing of DAT, and supplies main():
 *
 *	PROGRAM [--list] [CASE|GLOB...]
 *
 * Each case runs in a process group of its own, which is killed when the case
 * ends, so a case need not clean up. A failed expectation ends the case, and
 * fails it from whichever of its threads or child processes it comes.
 *
 * Environment: SLOWDOWN multiplies time limits; PATIENCE is the seconds to wait
 * for something that must happen; SEED changes the random stream.
 */
#ifndef TESTING_HARNESS_H
#define TESTING_HARNESS_H

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/types.h>
#include <unistd.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(text, first) __attribute((__format__(printf, text, first)))
#define NORETURN __attribute((__noreturn__))
#define KIB ((size_t)1024)
#define MIB (1024 * KIB)

struct test_case {
	const char *name;
	void (*run)(void);
	unsigned int seconds;
	struct test_case *next;
};

void test_register(struct test_case *test);

/* Defines a case that may take @limit seconds, times SLOWDOWN. */
#define TEST_LIMIT(id, limit)								\
	static void test_##id(void);							\
	static struct test_case case_##id = { #id, test_##id, limit, NULL };		\
	static void __attribute__((__constructor__)) register_##id(void)		\
	{										\
		test_register(&case_##id);						\
	}										\
	static void test_##id(void)

#define TEST(id) TEST_LIMIT(id, 30)

/* Runs the cases that the arguments name. For a program with a main() of its own. */
int test_main(int argc, char **argv);

NORETURN PRINTF_LIKE(3, 4) void test_fail(const char *file, int line, const char *format, ...);
NORETURN PRINTF_LIKE(1, 2) void test_skip(const char *format, ...);
/* Names what the calling thread is doing, such as a loop's round, for a failure to print. */
PRINTF_LIKE(1, 2) void test_context(const char *format, ...);

void test_known_failure(const char *file, int line, const char *text, bool holds,
			const char *cause);
void test_compare(const char *file, int line, const char *text, long long got,
		  const char *relation, long long wanted);
void test_strings(const char *file, int line, const char *text, const char *got,
		  const char *wanted);
void test_errno(const char *file, int line, const char *text, long result, int wanted);
long test_syscall(const char *file, int line, const char *text, long result);

#define ARGUMENTS(...)	__VA_ARGS__
#define HERE		ARGUMENTS(__FILE__, __LINE__)

#define FAIL(...)	test_fail(HERE, __VA_ARGS__)
#define SKIP(...)	test_skip(__VA_ARGS__)

#define EXPECT(condition) ((condition) ? (void)0 : FAIL("not true: %s", #condition))

/*
 * @condition ought to hold, and does not because of @cause, a fault outside daplt. The
 * case goes on, and ends as "xfail" unless it fails. It fails if @condition does hold.
 */
#define KNOWN_FAILURE(condition, cause) test_known_failure(HERE, #condition, condition, cause)

/* These compare integers or pointers, as signed 64-bit values. */
#define EXPECT_EQ(got, want) test_compare(HERE, #got, (long long)(got), "==", (long long)(want))
#define EXPECT_NE(got, want) test_compare(HERE, #got, (long long)(got), "!=", (long long)(want))
#define EXPECT_LT(got, want) test_compare(HERE, #got, (long long)(got), "<", (long long)(want))
#define EXPECT_LE(got, want) test_compare(HERE, #got, (long long)(got), "<=", (long long)(want))
#define EXPECT_GT(got, want) test_compare(HERE, #got, (long long)(got), ">", (long long)(want))
#define EXPECT_GE(got, want) test_compare(HERE, #got, (long long)(got), ">=", (long long)(want))
#define EXPECT_STR(got, want) test_strings(HERE, #got, got, want)

/* A system call must succeed (its result is the macro's value), or fail with @error. */
#define EXPECT_SYS(call)		test_syscall(HERE, #call, (long)(call))
#define EXPECT_ERRNO(call, error)	test_errno(HERE, #call, (long)(call), error)

/* Polls until @condition holds, for patience_us() at most. */
#define EXPECT_SOON(condition)								\
	do {										\
		uint64_t deadline_ = now_us() + patience_us();				\
											\
		while (!(condition))							\
			test_poll_pause(HERE, #condition, deadline_);			\
	} while (0)
void test_poll_pause(const char *file, int line, const char *text, uint64_t deadline);

/* Time */
unsigned int slowdown(void);
uint64_t now_us(void);
/* How long to wait for something that must happen: PATIENCE or 10 s, times SLOWDOWN. */
unsigned int patience_us(void);
/* How long to watch for something that must not happen. */
unsigned int quiet_us(void);
/* A size or count divided by SLOWDOWN, and at least 1. */
size_t scaled(size_t amount);

/* Environment. env_string() fails the case if the variable is not set. */
const char *env_string(const char *name);
unsigned long env_number(const char *name, unsigned long fallback);
bool transport_is(const char *name);
/* The rxe of Linux 6.1, which works in tasklets. */
bool is_old_rxe(void);

/* One stream for the case, safe in threads, and decided by SEED and the case's name. */
uint64_t random_u64(void);
uint64_t random_below(uint64_t bound);

/* A pattern depends on the seed and the offset, and has no short period. */
void fill_pattern(void *data, size_t length, uint64_t seed);
void test_pattern(const char *file, int line, const void *data, size_t length, uint64_t seed);
void test_bytes(const char *file, int line, const void *data, size_t length, uint8_t wanted);
void test_memory(const char *file, int line, const void *got, const void *wanted, size_t length);
#define EXPECT_PATTERN(data, length, seed)	test_pattern(HERE, data, length, seed)
#define EXPECT_BYTES(data, length, byte)	test_bytes(HERE, data, length, byte)
#define EXPECT_MEM(got, want, length)		test_memory(HERE, got, want, length)

/* Zeroed, page-aligned, private memory. */
void *map_memory(size_t length);
/* The same, but shared with children. */
void *map_shared(size_t length);

/* Processes. spawn() runs @run in a child; join() expects the child to exit with 0. */
pid_t spawn(void (*run)(void *arg), void *arg);
void join(pid_t child);
/* Whether a process or thread is in an interruptible sleep. */
bool is_asleep(pid_t task);
/* Drops root, its groups and its capabilities for good. */
void become_nobody(void);

#endif
