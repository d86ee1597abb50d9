// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Runs workers for DURATION seconds, ending each in one of several ways, and
 * removes the device now and then. SEED decides the choices; which thread gets
 * which of them is up to the scheduler.
 */
#include <signal.h>
#include <sys/wait.h>

#include "admin.h"
#include "fuzz.h"

#define WORKERS		2
#define THREADS		3
#define LIFE_ACTIONS	3000
/* On rxe and siw a removal lasts until every worker has ended. */
#define LOST_ACTIONS	100
#define REMOVAL_US	30000000ULL
#define TICK_US		100000
#define PARAMETERS	"/sys/module/daplt/parameters/"

struct tally *tally;
bool device_lost;

static struct adapter adapters[2] = { { .other = &adapters[1] }, { .other = &adapters[0] } };

/* The others are still in the middle of calls when a thread ends the worker. */
static void *work(void *number)
{
	begin_thread((uintptr_t)number);
	for (int left = random_below(LIFE_ACTIONS); left; left--) {
		act(&adapters[random_below(2)]);
		if (device_lost && left > LOST_ACTIONS)
			left = LOST_ACTIONS;
	}
	if (one_in(2)) {
		call(&adapters[0], DAPLT_IA_CLOSE, &ARGS(ia_close));
		for (int i = 0; i < 40; i++)
			act(&adapters[i % 2]);
	}
	if (one_in(3))
		kill(getpid(), SIGKILL);
	_exit(0);
}

static void worker(void *unused)
{
	pthread_t thread;

	/* siw raises it in a verb that ends a connection whose peer has just left. */
	signal(SIGPIPE, SIG_IGN);
	if (!furnish(&adapters[0]) || !furnish(&adapters[1]))
		return;
	for (uintptr_t i = 1; i < THREADS; i++)
		EXPECT_EQ(pthread_create(&thread, NULL, work, (void *)i), 0);
	work(0);
}

static uint64_t sum(const uint64_t *counts)
{
	uint64_t total = 0;

	for (int i = 0; i < COMMANDS; i++)
		total += counts[i];
	return total;
}

static int commands_that_succeeded(void)
{
	int succeeded = 0;

	for (int i = 0; i < COMMANDS; i++)
		succeeded += !!tally->successes[i];
	return succeeded;
}

static void report(uint64_t elapsed_us, unsigned int workers, unsigned int removals)
{
	printf("seed %lu, %lu s: %u workers, %u device removals\n", env_number("SEED", 1),
	       elapsed_us / 1000000, workers, removals);
	printf("%lu calls: %lu succeeded, %lu were spoilt, %lu had a fault armed; %lu lies\n",
	       sum(tally->calls), sum(tally->successes), tally->mutated, tally->faults,
	       tally->lies);
	printf("%d of %d commands succeeded; %lu endpoints connected, %lu transfers\n",
	       commands_that_succeeded(), COMMANDS, tally->established, tally->transfers);
	printf("events, by type:");
	for (size_t i = 1; i < ARRAY_SIZE(tally->events); i++)
		printf(" %lu", tally->events[i]);
	printf("; actions:");
	for (size_t i = 1; i < ARRAY_SIZE(tally->actions); i++)
		printf(" %lu", tally->actions[i]);
	printf("\n");
}

/* Low enough for workers to meet them. */
static void lower_limits(void)
{
	admin("cd " PARAMETERS "; grep . max_* *_timeout >/tmp/limits; "
	      "echo 200 >max_objects; echo %d >max_entries; echo 1 | tee *_timeout",
	      transport_is("siw") ? 24000 : 6000);
	admin("for knob in /sys/kernel/debug/fail*; do [ -d $knob ] || continue; cd $knob; "
	      "echo 0 >verbose; [ ! -e ignore-gfp-wait ] || echo N >ignore-gfp-wait; done");
}

static void restore_limits(void)
{
	admin("cd " PARAMETERS "; while IFS=: read name value; do echo $value >$name; "
	      "done </tmp/limits");
}

static bool has_ended(pid_t worker)
{
	int status;

	if (!EXPECT_SYS(waitpid(worker, &status, WNOHANG)))
		return false;
	if (!WIFSIGNALED(status) || WTERMSIG(status) != SIGKILL)
		EXPECT_EQ(status, 0);
	return true;
}

TEST_LIMIT(ioctls, 86400)
{
	uint64_t start = now_us(), duration = env_number("DURATION", 10) * 1000000, born[WORKERS];
	uint64_t removal_us = duration < REMOVAL_US ? duration * 2 / 3 : REMOVAL_US;
	uint64_t next_removal = start + removal_us;
	unsigned int workers = 0, removals = 0;
	pid_t pids[WORKERS] = {};

	tally = map_shared(sizeof(*tally));
	admin_start();
	lower_limits();
	become_nobody();
	/*
	 * This loads libibverbs's providers for all workers. One that dies with a fault armed could
	 * otherwise fail to close such a file on 9p, which then refuses the next open with EINVAL.
	 */
	ibv_free_device_list(ibv_get_device_list(NULL));
	/* A run that left a command out would show too little, however slow the machine. */
	while (now_us() - start < duration || !tally->transfers ||
	       commands_that_succeeded() < COMMANDS) {
		if (now_us() - start > duration + 3ULL * patience_us())
			break;
		for (int i = 0; i < WORKERS; i++) {
			if (pids[i] && !has_ended(pids[i])) {
				if (now_us() - born[i] > 6ULL * patience_us())
					FAIL("worker %d is stuck", pids[i]);
				continue;
			}
			pids[i] = spawn(worker, NULL);
			born[i] = now_us();
			workers++;
		}
		if (now_us() > next_removal) {
			admin(ADMIN_REMOVE_DEVICE " && " ADMIN_ADD_DEVICE);
			removals++;
			next_removal = now_us() + removal_us;
		}
		usleep(TICK_US);
	}
	for (int i = 0; i < WORKERS; i++) {
		EXPECT_SYS(kill(pids[i], SIGKILL));
		EXPECT_SOON(has_ended(pids[i]));
	}
	report(now_us() - start, workers, removals);
	restore_limits();
	EXPECT_EQ(commands_that_succeeded(), COMMANDS);
	EXPECT_GT(tally->transfers, 0);
	admin_await_idle_device();
	EXPECT_ERRNO(ioctl(raw_open_device(), DAPLT_LIST_IAS, &ARGS(list_ias)), ENOENT);
}
