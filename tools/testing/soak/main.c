// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* For DURATION seconds, kills workers, flaps the link and removes the device under them. */
#include <signal.h>
#include <sys/wait.h>

#include "admin.h"
#include "soak.h"

/* The kernel's own caches wander by less than this. */
#define SLAB_TOLERANCE		(256 * (int64_t)KIB)
/* TCP and the IB CM remember a closed connection for up to a minute or so. */
#define SLAB_PATIENCE_US	180000000ULL

enum mishap { KILL, CARRIER, INTERFACE, REMOVAL, MISHAPS };

struct board *board;
static pid_t workers[WORKERS];
static unsigned int mishaps[MISHAPS];

static void start_worker(uintptr_t number)
{
	workers[number] = spawn(worker, (void *)number);
}

static void kill_worker(unsigned int number)
{
	int status;

	EXPECT_SYS(kill(workers[number], SIGKILL));
	EXPECT_SOON(waitpid(workers[number], &status, WNOHANG));
	EXPECT_EQ(status, SIGKILL);
}

static void disturb(const char *harm, const char *cure)
{
	__atomic_add_fetch(&board->disturbances, 1, __ATOMIC_RELEASE);
	admin("%s", harm);
	usleep(random_below(1000000));
	admin("%s", cure);
	admin(ADMIN_AWAIT_ADDRESS);
	__atomic_add_fetch(&board->disturbances, 1, __ATOMIC_RELEASE);
}

/* Traffic must then get going again. */
static void cause(enum mishap mishap)
{
	unsigned int victim = random_below(WORKERS);
	uint64_t finished, deadline;

	mishaps[mishap]++;
	test_context("after mishap %d", mishap);
	if (mishap == KILL) {
		kill_worker(victim);
		start_worker(victim);
	} else if (mishap == CARRIER) {
		disturb(ADMIN_CUT_CARRIER, ADMIN_RESTORE_CARRIER);
	} else if (mishap == INTERFACE && transport_is("rxe")) {
		/* Only a new device cures rxe of this: see safety's interface_down_and_up. */
		disturb(ADMIN_LINK_DOWN,
			ADMIN_LINK_UP " && " ADMIN_REMOVE_DEVICE " && " ADMIN_ADD_DEVICE);
	} else if (mishap == INTERFACE) {
		disturb(ADMIN_LINK_DOWN, ADMIN_LINK_UP);
	} else {
		disturb(ADMIN_REMOVE_DEVICE, ADMIN_ADD_DEVICE);
	}
	finished = __atomic_load_n(&board->finished, __ATOMIC_RELAXED);
	deadline = now_us() + 6ULL * patience_us();
	while (__atomic_load_n(&board->finished, __ATOMIC_RELAXED) <= finished + WORKERS) {
		if (now_us() > deadline)
			FAIL("traffic stalled: %lu connects, %lu established, %lu ran to their end",
			     board->attempts, board->established, board->finished);
		usleep(50000);
	}
}

/* Every kind of mishap happens at least once. */
static void churn(uint64_t duration_us)
{
	uint64_t start = now_us();

	*board = (struct board){};
	memset(mishaps, 0, sizeof(mishaps));
	for (int i = 0; i < WORKERS; i++)
		start_worker(i);
	for (int mishap = 0; mishap < MISHAPS; mishap++)
		cause(mishap);
	while (now_us() - start < duration_us) {
		usleep(random_below(4000000));
		cause(random_below(3) ? KILL : CARRIER + random_below(MISHAPS - CARRIER));
	}
	for (int i = 0; i < WORKERS; i++)
		kill_worker(i);
	admin_await_idle_device();
}

/*
 * Shrinking a cache also takes its freed objects out of KASAN's quarantine. The kernel keeps a
 * record of each queue that it has unmapped until it has 64 MiB of them, or a module is unloaded.
 */
static int64_t slab_in_use(const char *name)
{
	admin("idle=%s; rmmod $idle && modprobe $idle", transport_is("siw") ? "rdma_rxe" : "siw");
	admin("echo 3 >/proc/sys/vm/drop_caches");
	admin("for cache in /sys/kernel/slab/*/shrink; do echo 1 >$cache; done");
	return atoll(admin("tee $OUT/slabinfo.%s </proc/slabinfo | /applets/awk '%s'", name,
			   "NR > 2 { sum += $2 * $4 } END { printf \"%d\", sum }"));
}

TEST_LIMIT(churn, 86400)
{
	uint64_t duration = env_number("DURATION", 10), deadline;
	int64_t before, after;

	board = map_shared(sizeof(*board));
	admin_start();
	become_nobody();
	/* Whatever the kernel allocates once and for all, it does so now. */
	churn(0);
	before = slab_in_use("before");
	churn(duration * 1000000);
	printf("seed %lu, %lu s: %u kills, %u link flaps, %u device removals\n",
	       env_number("SEED", 1), duration, mishaps[KILL],
	       mishaps[CARRIER] + mishaps[INTERFACE], mishaps[REMOVAL]);
	printf("%lu connects, %lu established, %lu ran to their end\n",
	       board->attempts, board->established, board->finished);
	printf("%lu completions, %lu of them failed or flushed; %lu bytes checked\n",
	       board->completions, board->flushed, board->bytes);
	deadline = now_us() + SLAB_PATIENCE_US;
	while ((after = slab_in_use("after")) > before + SLAB_TOLERANCE && now_us() < deadline)
		sleep(5);
	printf("slab in use: %ld KiB before, %ld KiB after\n", before / 1024,
	       after / 1024);
	EXPECT_LE(after, before + SLAB_TOLERANCE);
}
