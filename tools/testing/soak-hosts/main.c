// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * For DURATION seconds, disturbs 64 connections between two guests, on a link
 * that loses packets throughout. A connection may end only when its peer is
 * killed or disconnects, and all must carry traffic again after each mishap.
 */
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>

#include "admin.h"
#include "end.h"

#define PAIRS		4
/* The link is never away for long enough that a peer may be taken for dead. */
#define LONGEST_OUTAGE_S 6
/* A process can be stopped for longer than peer_timeout, since its host still answers. */
#define LONGEST_STOP_S	40

enum side { OWN_SIDE, PEER_SIDE, SIDES };
enum mishap { CARRIER, CUT, PAUSE, STOP, KILL, DISCONNECT, MISHAPS };

struct end {
	enum side side;
	char qualifier[24], seed[24];
	int orders[2], answers[2];
	pid_t child;
	struct answer answer;
};

static struct end ends[PAIRS][SIDES];
static unsigned int mishaps[MISHAPS], broken_by_flaps;
static struct answer total;
static const char *round_ms;

static void launch(void *arg)
{
	struct end *end = arg;

	signal(SIGPIPE, SIG_DFL);
	EXPECT_SYS(dup2(end->orders[0], STDIN_FILENO));
	EXPECT_SYS(dup2(end->answers[1], STDOUT_FILENO));
	EXPECT_SYS(execlp(end->side == PEER_SIDE ? "peer" : "env", "launch",
			  program_invocation_name, "--end", end->qualifier, end->seed, round_ms,
			  NULL));
}

static void hear(struct end *end)
{
	for (size_t got = 0; got < sizeof(end->answer);) {
		long length = EXPECT_SYS(read(end->answers[0], (void *)&end->answer + got,
					      sizeof(end->answer) - got));

		if (!length) {
			waitpid(end->child, NULL, 0);
			FAIL("process %d of guest %d has failed", end->answer.pid, end->side + 1);
		}
		got += length;
	}
}

/* If the end has failed, hear() says so. */
static void tell(struct end *end, char order)
{
	EXPECT(write(end->orders[1], &order, 1) == 1 || errno == EPIPE);
}

static void ask(struct end *end, enum order order)
{
	tell(end, order);
	hear(end);
}

static void start_end(struct end *end, enum side side, DAT_CONN_QUAL qualifier, uint64_t seed)
{
	*end = (struct end){ .side = side };
	sprintf(end->qualifier, "%lu", (unsigned long)qualifier);
	sprintf(end->seed, "%lu", seed);
	EXPECT_SYS(pipe2(end->orders, O_CLOEXEC));
	EXPECT_SYS(pipe2(end->answers, O_CLOEXEC));
	end->child = spawn(launch, end);
	close(end->orders[0]);
	close(end->answers[1]);
	hear(end);
}

static void start_pair(struct end *pair)
{
	enum side listener = random_below(SIDES);
	uint64_t seed = random_u64();

	start_end(&pair[listener], listener, 0, seed);
	start_end(&pair[!listener], !listener, pair[listener].answer.qualifier, seed);
}

static void signal_end(const struct end *end, const char *signal)
{
	admin("%s 'kill -%s %d'", end->side == PEER_SIDE ? "peer" : "sh -c", signal,
	      end->answer.pid);
}

static void forget_end(struct end *end)
{
	close(end->orders[1]);
	close(end->answers[0]);
	total.completions += end->answer.completions;
	total.flushed += end->answer.flushed;
	total.bytes += end->answer.bytes;
	total.broken += end->answer.broken;
}

static void finish_end(struct end *end)
{
	ask(end, ORDER_FINISH);
	join(end->child);
	forget_end(end);
}

static void kill_end(struct end *victim, struct end *survivor)
{
	ask(survivor, ORDER_ALLOW_END);
	signal_end(victim, "KILL");
	EXPECT_SYS(waitpid(victim->child, NULL, 0));
	forget_end(victim);
	finish_end(survivor);
}

/*
 * Both are still sending. Every send that reported success must have been delivered.
 * Returns how many endpoints were BROKEN.
 */
static unsigned int part(struct end *end, struct end *other)
{
	ask(other, ORDER_ALLOW_END);
	ask(end, ORDER_ALLOW_END);
	ask(end, ORDER_DISCONNECT);
	finish_end(end);
	finish_end(other);
	for (int i = 0; i < LINKS; i++) {
		EXPECT_LE(end->answer.sent[i], other->answer.received[i]);
		EXPECT_LE(other->answer.sent[i], end->answer.received[i]);
	}
	return end->answer.broken + other->answer.broken;
}

static void disconnect(struct end *end, struct end *other)
{
	EXPECT_EQ(part(end, other), 0);
}

static bool has_new_rxe(void)
{
	return transport_is("rxe") && (!is_old_rxe() || strcmp(env_string("PEER_KERNEL"), "6.1"));
}

static void expect_progress(void)
{
	for (int i = 0; i < PAIRS * SIDES; i++)
		tell(&ends[i / SIDES][i % SIDES], ORDER_PROGRESS);
	for (int i = 0; i < PAIRS * SIDES; i++)
		hear(&ends[i / SIDES][i % SIDES]);
}

static void outage(const char *harm, const char *cure)
{
	admin("peerctl %s", harm);
	if (!strcmp(harm, "unplug"))
		EXPECT_SOON(strstr(admin("ip link show $NETDEV"), "NO-CARRIER"));
	sleep(1 + random_below(LONGEST_OUTAGE_S));
	admin("peerctl %s", cure);
}

/*
 * Since Linux 6.12 rxe fails a QP that sends just as the carrier goes. So connections may end,
 * though every byte and completion is still checked, and all are then made anew. If one did
 * break, its DREQ may have failed ib_core's own QP too, which only a new device cures.
 */
static void flap_under_new_rxe(void)
{
	unsigned int before = broken_by_flaps;

	for (int i = 0; i < PAIRS * SIDES; i++)
		ask(&ends[i / SIDES][i % SIDES], ORDER_ALLOW_END);
	outage("unplug", "plug");
	for (int i = 0; i < PAIRS; i++)
		broken_by_flaps += part(&ends[i][OWN_SIDE], &ends[i][PEER_SIDE]);
	if (broken_by_flaps > before)
		admin("cure='%s'; sh -c \"$cure\" && peer \"$cure\"",
		      ADMIN_REMOVE_DEVICE " && " ADMIN_ADD_DEVICE " && " ADMIN_AWAIT_ADDRESS);
	for (int i = 0; i < PAIRS; i++)
		start_pair(ends[i]);
}

static void cause(enum mishap mishap)
{
	static const char *const names[] = { "a carrier flap", "a cut", "a pause", "a stop",
					     "a kill", "a disconnect" };
	struct end *pair = ends[random_below(PAIRS)];
	enum side side = random_below(SIDES);

	test_context("%s, number %u", names[mishap], ++mishaps[mishap]);
	if (mishap == CARRIER && has_new_rxe()) {
		flap_under_new_rxe();
	} else if (mishap == CARRIER) {
		outage("unplug", "plug");
	} else if (mishap == CUT) {
		outage("cut", "restore");
	} else if (mishap == PAUSE) {
		outage("pause", "resume");
	} else if (mishap == STOP) {
		signal_end(&pair[side], "STOP");
		sleep(mishaps[STOP] == 1 ? LONGEST_STOP_S : 1 + random_below(LONGEST_STOP_S));
		signal_end(&pair[side], "CONT");
	} else {
		(mishap == KILL ? kill_end : disconnect)(&pair[side], &pair[!side]);
		start_pair(pair);
	}
	expect_progress();
}

static void start_all(const char *loss, const char *pace_ms)
{
	if (!getenv("PEER_ADDRESS"))
		SKIP("needs a second guest");
	signal(SIGPIPE, SIG_IGN);
	admin_start();
	admin("loss=\"tc qdisc replace dev $NETDEV root netem loss %s\"; $loss && peer $loss",
	      loss);
	round_ms = pace_ms;
	for (int i = 0; i < PAIRS; i++)
		start_pair(ends[i]);
	expect_progress();
}

static void finish_all(uint64_t start)
{
	test_context("at the end");
	for (int i = 0; i < PAIRS; i++)
		disconnect(&ends[i][i % SIDES], &ends[i][!(i % SIDES)]);
	printf("seed %lu, %lu s, %d connections\n", env_number("SEED", 1),
	       (now_us() - start) / 1000000, PAIRS * LINKS);
	printf("%lu completions, %lu of them flushed; %lu bytes checked\n", total.completions,
	       total.flushed, total.bytes);
	printf("%s", admin("count=\"tc -s qdisc show dev $NETDEV\"; { $count; peer $count; } | %s",
			   "grep -o 'Sent.*dropped [0-9]*'"));
	admin_await_idle_device();
	admin("heal=\"tc qdisc del dev $NETDEV root\"; $heal && peer $heal");
}

/* Repeated ACKs then often come in the middle of a read. */
TEST_LIMIT(busy_under_heavy_loss, 86400)
{
	uint64_t duration = env_number("DURATION", 10) / 4, start;

	start_all("4%", "100");
	for (start = now_us(); now_us() - start < duration * 1000000;)
		expect_progress();
	finish_all(start);
}

TEST_LIMIT(mishaps_under_loss, 86400)
{
	uint64_t duration = env_number("DURATION", 10), start;

	start_all("1%", "1500");
	if (has_new_rxe())
		admin("warn='%s'; sh -c \"$warn\" && peer \"$warn\"", ADMIN_ANNOUNCE_LOST_READ);
	start = now_us();
	for (int mishap = 0; mishap < MISHAPS; mishap++)
		cause(mishap);
	while (now_us() - start < duration * 1000000)
		cause(random_below(MISHAPS));
	finish_all(start);

	printf("%u carrier flaps, %u cuts, %u pauses of a guest\n", mishaps[CARRIER], mishaps[CUT],
	       mishaps[PAUSE]);
	printf("%u processes stopped, %u killed, %u disconnecting\n", mishaps[STOP], mishaps[KILL],
	       mishaps[DISCONNECT]);
	printf("%lu endpoints were BROKEN with a killed peer, and %u in a carrier flap\n",
	       total.broken - broken_by_flaps, broken_by_flaps);
	if (broken_by_flaps)
		KNOWN_FAILURE(!broken_by_flaps, "rxe fails a QP that sends as the carrier goes");
}

int main(int argc, char **argv)
{
	if (argc == 5 && !strcmp(argv[1], "--end"))
		run_end(strtoul(argv[2], NULL, 10), strtoull(argv[3], NULL, 10), atoi(argv[4]));
	return test_main(argc, argv);
}
