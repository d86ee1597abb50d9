// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Times one case through api.h, and prints "result NAME VALUE" lines.
 * Times are nanoseconds for one operation. The client starts the server with a
 * command, and talks to it through that command's standard input and output.
 */
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "datbench.h"

static const struct benchmark benchmarks[] = {
	{ "provider", run_provider, .alone = true },
	{ "ia-first", run_first_ia, .alone = true },
	{ "ia", run_ia, .alone = true },
	{ "ep", run_endpoint, .alone = true, .depth = 16 },
	{ "lmr-4k", run_lmr, .alone = true, .size = 4096 },
	{ "lmr-64m", run_lmr, .alone = true, .size = 64 << 20 },
	{ "connect", run_connect, .depth = 1 },
	{ "cycle", run_cycle },
	{ "send-block", run_ping_pong, .size = 8 },
	{ "send-poll", run_ping_pong, .size = 8, .polling = true },
	{ "write-block", run_rdma, .operation = WRITE, .size = 8, .depth = 1 },
	{ "write-poll", run_rdma, .operation = WRITE, .size = 8, .depth = 1, .polling = true },
	{ "read-block", run_rdma, .operation = READ, .size = 8, .depth = 1 },
	{ "read-poll", run_rdma, .operation = READ, .size = 8, .depth = 1, .polling = true },
	{ "write-64k", run_rdma, .operation = WRITE, .size = BUFFER_SIZE, .depth = 16 },
	{ "read-64k", run_rdma, .operation = READ, .size = BUFFER_SIZE, .depth = 16 },
	{ "send-64k", run_messages, .size = BUFFER_SIZE, .depth = 16 },
	{ "send-rate", run_messages, .size = 64, .depth = 64 },
	{ "scale", run_scale },
	{ "resident", run_resident, .depth = 64 },
	{ "idle", run_idle },
	{ "threads", run_threads },
	{}
};

/* What the client asks of the server. */
struct order {
	char name[32];
	int count;
	int seconds;
};

char *adapter;
bool serving;
static FILE *to_peer, *from_peer;
static const char *maps_copy;
static struct timespec started;

void exchange(const void *ours, void *theirs, size_t size)
{
	if (fwrite(ours, size, 1, to_peer) != 1 || fflush(to_peer) ||
	    fread(theirs, size, 1, from_peer) != 1)
		errx(1, "the %s has gone", serving ? "client" : "server");
}

void rendezvous(void)
{
	char byte = 0;

	exchange(&byte, &byte, 1);
}

/* Lets a profile tell which library an address belongs to. */
static void copy_maps(void)
{
	FILE *from = fopen("/proc/self/maps", "r"), *to = fopen(maps_copy, "w");
	int byte;

	if (!from || !to)
		err(1, "cannot copy the memory map to %s", maps_copy);
	while ((byte = getc(from)) != EOF)
		putc(byte, to);
	fclose(from);
	fclose(to);
}

/* Only the client keeps time. */
void start_clock(void)
{
	if (serving)
		return;
	clock_gettime(CLOCK_MONOTONIC, &started);
	if (maps_copy)
		mark(MARK_START);
}

double stop_clock(void)
{
	struct timespec now;

	if (serving)
		return 0;
	if (maps_copy)
		mark(MARK_STOP);
	clock_gettime(CLOCK_MONOTONIC, &now);
	if (maps_copy) {
		puts("span");
		fflush(stdout);
		copy_maps();
	}
	return (now.tv_sec - started.tv_sec) * 1e9 + (now.tv_nsec - started.tv_nsec);
}

void report(const char *name, double value)
{
	if (!serving)
		printf("result %s %.1f\n", name, value);
}

static pid_t start_server(char **command)
{
	int down[2], up[2];
	pid_t pid;

	if (pipe(down) || pipe(up))
		err(1, "pipe");
	pid = fork();
	if (pid < 0)
		err(1, "fork");
	close(down[!pid]);
	close(up[!!pid]);
	if (!pid) {
		dup2(down[0], STDIN_FILENO);
		dup2(up[1], STDOUT_FILENO);
		execvp(command[0], command);
		err(1, "%s", command[0]);
	}
	to_peer = fdopen(down[1], "w");
	from_peer = fdopen(up[0], "r");
	return pid;
}

static void __attribute__((__noreturn__)) usage(void)
{
	fputs("usage: datbench [-t SECONDS] [-m MAPS] IA CASE COUNT [SERVER COMMAND...]\n"
	      "       datbench -s IA\n"
	      "The server command ends in the second form. -t limits the run (60), and\n"
	      "-m marks each timed span and saves the memory map. The cases are:\n", stderr);
	for (const struct benchmark *one = benchmarks; one->name; one++)
		fprintf(stderr, "  %s%s\n", one->name, one->alone ? " (needs no server)" : "");
	exit(2);
}

static const struct benchmark *find(const char *name)
{
	for (const struct benchmark *one = benchmarks; one->name; one++)
		if (!strcmp(one->name, name))
			return one;
	warnx("there is no case named %s", name);
	usage();
}

static int positive(const char *text)
{
	char *end;
	long value = strtol(text, &end, 10);

	if (*end || value < 1 || value > INT_MAX / 2)
		errx(2, "%s is not a count from 1 to %d", text, INT_MAX / 2);
	return value;
}

static void run(const struct order *order)
{
	const struct benchmark *benchmark = find(order->name);

	alarm(order->seconds);
	benchmark->run(benchmark, order->count);
	if (!benchmark->alone)
		rendezvous();
}

static int serve(void)
{
	struct order order = {};

	/* OFA's provider prints its complaints to standard output. */
	from_peer = stdin;
	to_peer = fdopen(dup(STDOUT_FILENO), "w");
	dup2(STDERR_FILENO, STDOUT_FILENO);
	exchange(&order, &order, sizeof(order));
	order.name[sizeof(order.name) - 1] = 0;
	run(&order);
	return 0;
}

int main(int argc, char **argv)
{
	struct order order = { .seconds = 60 }, ignored;
	int option, status = 0;
	pid_t server = 0;

	while ((option = getopt(argc, argv, "+st:m:")) != -1) {
		if (option == 's')
			serving = true;
		else if (option == 't')
			order.seconds = positive(optarg);
		else if (option == 'm')
			maps_copy = optarg;
		else
			usage();
	}
	argc -= optind;
	argv += optind;
	if (serving ? argc != 1 : argc < 3)
		usage();
	adapter = argv[0];
	signal(SIGPIPE, SIG_IGN);
	if (serving)
		return serve();

	snprintf(order.name, sizeof(order.name), "%s", argv[1]);
	order.count = positive(argv[2]);
	if (!find(argv[1])->alone) {
		if (argc == 3)
			errx(2, "%s needs a server command", order.name);
		alarm(order.seconds);
		server = start_server(argv + 3);
		exchange(&order, &ignored, sizeof(order));
	}
	run(&order);
	if (server && (waitpid(server, &status, 0) < 0 || status))
		errx(1, "the server failed");
	return 0;
}
