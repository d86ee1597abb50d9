// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Selects cases, runs each in its own process group, and reports them. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <fcntl.h>
#include <fnmatch.h>
#include <grp.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>

#include "harness.h"

#define NOBODY		65534
#define GOLDEN_RATIO	0x9e3779b97f4a7c15ULL

enum verdict { PASSED, FAILED, SKIPPED, FAILED_AS_EXPECTED, VERDICTS };

/* Shared with every process of the running case. */
static struct {
	bool failed;
	char skip_reason[256];
	char known_cause[256];
} *outcome;

static struct test_case *cases, **last_case = &cases;
static uint64_t random_state;
static __thread char context[160];

void test_register(struct test_case *test)
{
	*last_case = test;
	last_case = &test->next;
}

void test_context(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(context, sizeof(context), format, args);
	va_end(args);
}

void test_fail(const char *file, int line, const char *format, ...)
{
	va_list args;

	fflush(stdout);
	flockfile(stderr);
	fprintf(stderr, "%s:%d: ", file, line);
	va_start(args, format);
	vfprintf(stderr, format, args);
	va_end(args);
	if (context[0])
		fprintf(stderr, " (%s)", context);
	fputc('\n', stderr);
	if (outcome) {
		outcome->failed = true;
		kill(0, SIGKILL);
	}
	_exit(1);
}

void test_skip(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	if (outcome)
		vsnprintf(outcome->skip_reason, sizeof(outcome->skip_reason), format, args);
	else
		vfprintf(stderr, format, args);
	va_end(args);
	exit(!outcome);
}

void test_known_failure(const char *file, int line, const char *text, bool holds, const char *cause)
{
	if (holds)
		test_fail(file, line, "%s is now true, so this is no longer so: %s", text, cause);
	snprintf(outcome->known_cause, sizeof(outcome->known_cause), "%s", cause);
}

void test_compare(const char *file, int line, const char *text, long long got,
		  const char *relation, long long wanted)
{
	bool holds;

	if (relation[0] == '!')
		holds = got != wanted;
	else
		holds = strchr(relation, got < wanted ? '<' : got > wanted ? '>' : '=');
	if (!holds)
		test_fail(file, line, "%s: got %lld (%#llx), wanted %s %lld (%#llx)", text, got,
			  got, relation, wanted, wanted);
}

void test_strings(const char *file, int line, const char *text, const char *got,
		  const char *wanted)
{
	if (!got || strcmp(got, wanted))
		test_fail(file, line, "%s: got \"%s\", wanted \"%s\"", text, got ?: "(null)",
			  wanted);
}

static const char *errno_name(int error)
{
	return error ? strerrorname_np(error) ?: strerror(error) : "success";
}

void test_errno(const char *file, int line, const char *text, long result, int wanted)
{
	int got = result == -1 ? errno : 0;

	if (got != wanted)
		test_fail(file, line, "%s: got %s, wanted %s", text, errno_name(got),
			  errno_name(wanted));
}

long test_syscall(const char *file, int line, const char *text, long result)
{
	test_errno(file, line, text, result, 0);
	return result;
}

void test_poll_pause(const char *file, int line, const char *text, uint64_t deadline)
{
	if (now_us() > deadline)
		test_fail(file, line, "never became true: %s", text);
	usleep(1000);
}

const char *env_string(const char *name)
{
	const char *value = getenv(name);

	if (!value || !*value)
		FAIL("%s is not set", name);
	return value;
}

unsigned long env_number(const char *name, unsigned long fallback)
{
	const char *value = getenv(name);
	unsigned long number;
	char *end;

	if (!value || !*value)
		return fallback;
	number = strtoul(value, &end, 0);
	if (*end)
		FAIL("%s is not a number: %s", name, value);
	return number;
}

bool transport_is(const char *name)
{
	return !strcmp(env_string("TRANSPORT"), name);
}

bool is_old_rxe(void)
{
	return transport_is("rxe") && !strcmp(env_string("KERNEL"), "6.1");
}

unsigned int slowdown(void)
{
	return env_number("SLOWDOWN", 1) ?: 1;
}

uint64_t now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000ULL + now.tv_nsec / 1000;
}

unsigned int patience_us(void)
{
	return env_number("PATIENCE", 10) * 1000000 * slowdown();
}

unsigned int quiet_us(void)
{
	return slowdown() > 1 ? 200000 : 50000;
}

size_t scaled(size_t amount)
{
	return amount / slowdown() ?: 1;
}

/* The SplitMix64 finaliser. */
static uint64_t mix(uint64_t value)
{
	value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9ULL;
	value = (value ^ value >> 27) * 0x94d049bb133111ebULL;
	return value ^ value >> 31;
}

uint64_t random_u64(void)
{
	return mix(__atomic_add_fetch(&random_state, GOLDEN_RATIO, __ATOMIC_RELAXED));
}

uint64_t random_below(uint64_t bound)
{
	return random_u64() % bound;
}

static uint64_t pattern_word(uint64_t seed, size_t offset)
{
	return mix((seed + 1) * GOLDEN_RATIO + offset);
}

void fill_pattern(void *data, size_t length, uint64_t seed)
{
	uint64_t word;
	size_t at;

	for (at = 0; at + sizeof(word) <= length; at += sizeof(word)) {
		word = pattern_word(seed, at);
		memcpy(data + at, &word, sizeof(word));
	}
	word = pattern_word(seed, at);
	if (at < length)
		memcpy(data + at, &word, length - at);
}

void test_pattern(const char *file, int line, const void *data, size_t length, uint64_t seed)
{
	uint64_t got, wanted;

	for (size_t at = 0; at < length; at += sizeof(got)) {
		wanted = pattern_word(seed, at);
		got = wanted;
		if (length - at >= sizeof(got))
			memcpy(&got, data + at, sizeof(got));
		else
			memcpy(&got, data + at, length - at);
		if (got != wanted)
			test_fail(file, line, "word at byte %zu of %zu: got %#llx, wanted %#llx",
				  at, length, (unsigned long long)got, (unsigned long long)wanted);
	}
}

void test_bytes(const char *file, int line, const void *data, size_t length, uint8_t wanted)
{
	const uint8_t *got = data;

	for (size_t at = 0; at < length; at++)
		if (got[at] != wanted)
			test_fail(file, line, "byte %zu of %zu: got %#x, wanted %#x", at, length,
				  got[at], wanted);
}

void test_memory(const char *file, int line, const void *got, const void *wanted, size_t length)
{
	const uint8_t *a = got, *b = wanted;

	if (length && !got)
		test_fail(file, line, "got a null pointer, wanted %zu bytes", length);
	for (size_t at = 0; at < length; at++)
		if (a[at] != b[at])
			test_fail(file, line, "byte %zu of %zu: got %#x, wanted %#x", at, length,
				  a[at], b[at]);
}

void *map_memory(size_t length)
{
	void *data = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	EXPECT_SYS(data);
	return data;
}

void *map_shared(size_t length)
{
	void *data = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	EXPECT_SYS(data);
	return data;
}

pid_t spawn(void (*run)(void *arg), void *arg)
{
	uint64_t seed = random_u64();
	pid_t child;

	fflush(NULL);
	child = EXPECT_SYS(fork());
	if (child)
		return child;
	random_state = seed;
	run(arg);
	exit(0);
}

void join(pid_t child)
{
	int status;

	EXPECT_SYS(TEMP_FAILURE_RETRY(waitpid(child, &status, 0)));
	if (WIFSIGNALED(status))
		FAIL("child %d: %s", child, strsignal(WTERMSIG(status)));
	if (WEXITSTATUS(status))
		FAIL("child %d: exit status %d", child, WEXITSTATUS(status));
}

bool is_asleep(pid_t task)
{
	char text[128], *name_end;
	ssize_t length;
	int fd;

	snprintf(text, sizeof(text), "/proc/%d/stat", task);
	fd = open(text, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	length = read(fd, text, sizeof(text) - 1);
	close(fd);
	text[length > 0 ? length : 0] = '\0';
	name_end = strrchr(text, ')');
	return name_end && !strncmp(name_end, ") S", 3);
}

void become_nobody(void)
{
	EXPECT_SYS(setgroups(0, NULL));
	EXPECT_SYS(setresgid(NOBODY, NOBODY, NOBODY));
	EXPECT_SYS(setresuid(NOBODY, NOBODY, NOBODY));
	/* Changing user hands /proc/self to root; a user's own process would keep it. */
	EXPECT_SYS(prctl(PR_SET_DUMPABLE, 1));
}

NORETURN static void enter_case(const struct test_case *test, int output)
{
	sigset_t none;

	setpgid(0, 0);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	dup2(output, STDOUT_FILENO);
	dup2(output, STDERR_FILENO);
	close(output);
	random_state = env_number("SEED", 1);
	for (const char *c = test->name; *c; c++)
		random_state = mix(random_state + *c);
	test->run();
	exit(0);
}

/*
 * Reaps children that match @pid until none is left. Returns false if that takes
 * longer than @limit_us. SIGCHLD must be blocked.
 */
static bool reap(pid_t pid, int *status, uint64_t limit_us)
{
	const struct timespec tick = { .tv_nsec = 200000000 };
	uint64_t deadline = now_us() + limit_us;
	sigset_t child_exit;
	pid_t found;

	sigemptyset(&child_exit);
	sigaddset(&child_exit, SIGCHLD);
	while ((found = waitpid(pid, status, WNOHANG)) >= 0) {
		if (found)
			continue;
		if (now_us() > deadline)
			return false;
		sigtimedwait(&child_exit, NULL, &tick);
	}
	return true;
}

/* Runs a case to its end and leaves none of its processes. Returns false if it failed. */
static bool supervise(const struct test_case *test, int output)
{
	unsigned int seconds = test->seconds * slowdown();
	bool finished;
	int status = 0;
	pid_t child;

	fflush(NULL);
	child = fork();
	if (child < 0) {
		dprintf(output, "fork: %s\n", strerror(errno));
		return false;
	}
	if (!child)
		enter_case(test, output);
	setpgid(child, child);
	finished = reap(child, &status, seconds * 1000000ULL);
	kill(-child, SIGKILL);
	if (!reap(-child, NULL, 3ULL * patience_us())) {
		dprintf(output, "a process survived SIGKILL\n");
		return false;
	}
	if (outcome->failed)
		return false;
	if (!finished)
		dprintf(output, "timed out after %u s\n", seconds);
	else if (WIFSIGNALED(status))
		dprintf(output, "died: %s\n", strsignal(WTERMSIG(status)));
	else if (status)
		dprintf(output, "exit status %d\n", WEXITSTATUS(status));
	return finished && !status;
}

static enum verdict run_case(const struct test_case *test)
{
	int output = memfd_create("output", 0);
	enum verdict verdict;
	char line[512];
	FILE *details;

	if (output < 0 || fcntl(output, F_SETFL, O_APPEND)) {
		perror("memfd_create");
		exit(2);
	}
	memset(outcome, 0, sizeof(*outcome));
	if (!supervise(test, output)) {
		verdict = FAILED;
		printf("FAIL %s\n", test->name);
	} else if (outcome->known_cause[0]) {
		verdict = FAILED_AS_EXPECTED;
		printf("xfail %s: %s\n", test->name, outcome->known_cause);
	} else if (outcome->skip_reason[0]) {
		verdict = SKIPPED;
		printf("skip %s: %s\n", test->name, outcome->skip_reason);
	} else {
		verdict = PASSED;
		printf("ok %s\n", test->name);
	}
	details = fdopen(output, "r");
	rewind(details);
	while (fgets(line, sizeof(line), details))
		printf("    %.*s\n", (int)strcspn(line, "\n"), line);
	fclose(details);
	return verdict;
}

static bool selected(const struct test_case *test, char **globs, int count)
{
	for (int i = 0; i < count; i++)
		if (!fnmatch(globs[i], test->name, 0))
			return true;
	return !count;
}

static bool names_a_case(char *glob)
{
	for (const struct test_case *test = cases; test; test = test->next)
		if (selected(test, &glob, 1))
			return true;
	return false;
}

int test_main(int argc, char **argv)
{
	bool list = argc > 1 && !strcmp(argv[1], "--list");
	unsigned int totals[VERDICTS] = {};
	char **globs = argv + 1 + list;
	int count = argc - 1 - list;
	sigset_t child_exit;
	void *shared;

	for (int i = 0; i < count; i++) {
		if (!names_a_case(globs[i])) {
			fprintf(stderr, "no case matches %s\nusage: %s [--list] [CASE|GLOB...]\n",
				globs[i], argv[0]);
			return 2;
		}
	}
	setvbuf(stdout, NULL, _IOLBF, 0);
	/* A bad setting must fail here: once @outcome is set, failing kills the group. */
	slowdown();
	sigemptyset(&child_exit);
	sigaddset(&child_exit, SIGCHLD);
	EXPECT_SYS(sigprocmask(SIG_BLOCK, &child_exit, NULL));
	EXPECT_SYS(prctl(PR_SET_CHILD_SUBREAPER, 1));
	shared = mmap(NULL, sizeof(*outcome), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
		      -1, 0);
	EXPECT_SYS(shared);
	outcome = shared;

	for (const struct test_case *test = cases; test; test = test->next) {
		if (!selected(test, globs, count))
			continue;
		if (list)
			puts(test->name);
		else
			totals[run_case(test)]++;
	}
	outcome = NULL;
	if (list)
		return 0;
	printf("%u passed, %u failed", totals[PASSED], totals[FAILED]);
	if (totals[SKIPPED])
		printf(", %u skipped", totals[SKIPPED]);
	if (totals[FAILED_AS_EXPECTED])
		printf(", %u failed as expected", totals[FAILED_AS_EXPECTED]);
	putchar('\n');
	return totals[FAILED] > 0;
}

#pragma weak main
int main(int argc, char **argv)
{
	return test_main(argc, argv);
}
