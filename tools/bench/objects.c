// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Cases that create objects and connections. */
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "datbench.h"

#define SCALE_MESSAGES	100
/* Whatever watches over the last transfer may look once more in this time. */
#define SETTLE_SECONDS	3

/* Times nothing: it says whose adapter this is. */
void run_provider(const struct benchmark *self, int count)
{
	describe_adapter();
}

/* This includes loading the provider, and whatever it has to load. */
void run_first_ia(const struct benchmark *self, int count)
{
	start_clock();
	close_adapter(open_adapter());
	report(self->name, stop_clock());
}

/* Another stays open, or libdat2 would unload the provider each time. */
void run_ia(const struct benchmark *self, int count)
{
	open_adapter();
	for (int i = -1; i < count; i++) {
		if (!i)
			start_clock();
		close_adapter(open_adapter());
	}
	report(self->name, stop_clock() / count);
}

void run_lmr(const struct benchmark *self, int count)
{
	void *memory = aligned_alloc(sysconf(_SC_PAGESIZE), self->size);
	DAT_RMR_TRIPLET remote;
	DAT_LMR_TRIPLET local;

	if (!memory)
		err(1, "region");
	use_adapter();
	/* The untimed round faults the pages in. */
	for (int i = -1; i < count; i++) {
		if (!i)
			start_clock();
		deregister_memory(register_memory(memory, self->size, &local, &remote));
	}
	report(self->name, stop_clock() / count);
}

void run_endpoint(const struct benchmark *self, int count)
{
	struct channel channel = {};

	use_adapter();
	channel.received = create_queue(QUEUE_LENGTH);
	channel.sent = create_queue(QUEUE_LENGTH);
	for (int i = -1; i < count; i++) {
		if (!i)
			start_clock();
		create_endpoint(&channel, self->depth);
		free_endpoint(&channel);
	}
	report(self->name, stop_clock() / count);
}

static struct channel *copy_channel(const struct channel *model, int count)
{
	struct channel *channels = calloc(count, sizeof(*channels));

	if (!channels)
		err(1, "channels");
	while (count--)
		channels[count] = *model;
	return channels;
}

/* Makes the endpoints, one end after the other, and then connects them one at a time. */
void run_connect(const struct benchmark *self, int count)
{
	struct channel first, *channels;

	meet();
	channel_init(&first, 8, QUEUE_LENGTH);
	channel_connect(&first, self->depth, 0);
	channels = copy_channel(&first, count);
	if (!serving)
		rendezvous();
	start_clock();
	for (int i = 0; i < count; i++)
		create_endpoint(&channels[i], self->depth);
	report("create", stop_clock() / count);
	if (serving)
		rendezvous();
	rendezvous();
	start_clock();
	for (int i = 0; i < count; i++)
		channel_join(&channels[i]);
	report(self->name, stop_clock() / count);
}

void run_cycle(const struct benchmark *self, int count)
{
	struct channel channel;

	meet();
	channel_init(&channel, 8, QUEUE_LENGTH);
	for (int i = -1; i < count; i++) {
		if (!i)
			start_clock();
		channel_connect(&channel, 1, serving);
		if (!serving)
			post(&channel, SEND);
		complete(&channel, serving ? channel.received : channel.sent);
		channel_close(&channel);
	}
	report(self->name, stop_clock() / count);
}

static void report_scale(const char *step, bool all, double value)
{
	char name[32];

	snprintf(name, sizeof(name), "%s-%s", step, all ? "all" : "tenth");
	report(name, value);
}

/* The connections share their queues. Each figure is the mean of a step, taken @count times. */
static void scale_to(const struct channel *model, int count, bool all)
{
	struct channel *channels = copy_channel(model, count);

	rendezvous();
	start_clock();
	for (int i = 0; i < count; i++)
		channel_connect(&channels[i], 1, !i);
	report_scale("connect", all, stop_clock() / count);

	rendezvous();
	ping_pong(channels, SCALE_MESSAGES);
	start_clock();
	ping_pong(channels, SCALE_MESSAGES);
	report_scale("message", all, stop_clock() / SCALE_MESSAGES);

	/* The first stays: its receive would be flushed into the next round's queue. */
	rendezvous();
	start_clock();
	for (int i = 1; i < count; i++)
		channel_close(&channels[i]);
	report_scale("free", all, stop_clock() / (count - 1));
	free(channels);
}

void run_scale(const struct benchmark *self, int count)
{
	struct channel model;

	if (count < 20)
		errx(2, "%s needs a count of at least 20", self->name);
	meet();
	channel_init(&model, 8, QUEUE_LENGTH);
	scale_to(&model, count / 10, false);
	scale_to(&model, count, true);
}

/* All that processes and the kernel hold on this host, but for files. It needs root. */
static double resident_bytes(void)
{
	static const char *const kinds[] = {
		"AnonPages", "SUnreclaim", "VmallocUsed", "PageTables"
	};
	FILE *refresh = fopen("/proc/sys/vm/stat_refresh", "w"), *file;
	double kib, total = 0;
	char kind[32];

	/* What was freed may still be waiting for a grace period. */
	sleep(1);
	if (!refresh || fputc('1', refresh) == EOF || fclose(refresh))
		err(1, "stat_refresh");
	file = fopen("/proc/meminfo", "r");
	if (!file)
		err(1, "meminfo");
	while (fscanf(file, " %31[^:]: %lf%*[ kB]", kind, &kib) == 2)
		for (size_t i = 0; i < sizeof(kinds) / sizeof(kinds[0]); i++)
			total += strcmp(kind, kinds[i]) ? 0 : kib * 1024;
	fclose(file);
	return total;
}

/*
 * With both ends on one host: what a connected endpoint holds, with its receives posted and
 * its share of two queues that can take the completions of all.
 */
void run_resident(const struct benchmark *self, int count)
{
	struct channel channel;
	double before;

	meet();
	channel_init(&channel, 8, QUEUE_LENGTH);
	channel_connect(&channel, self->depth, self->depth);
	before = resident_bytes();
	rendezvous();
	channel_init(&channel, 8, count * self->depth);
	for (int i = 0; i < count; i++)
		channel_connect(&channel, self->depth, self->depth);
	report(self->name, (resident_bytes() - before) / (2 * count));
}

static long switches(void)
{
	struct rusage usage;

	getrusage(RUSAGE_SELF, &usage);
	return usage.ru_nvcsw;
}

/* With a connection that has been used, waits once, for a message that takes @count seconds. */
void run_idle(const struct benchmark *self, int count)
{
	struct channel channel;
	long before, wake_ups;

	meet();
	channel_init(&channel, 8, QUEUE_LENGTH);
	channel_connect(&channel, 1, 1);
	ping_pong(&channel, 1);
	sleep(SETTLE_SECONDS);
	if (serving) {
		sleep(count);
		post(&channel, SEND);
		return;
	}
	start_clock();
	before = switches();
	wait_on_queue(channel.received);
	/* The wait itself sleeps once. */
	wake_ups = switches() - before - 1;
	stop_clock();
	report("wake-ups", wake_ups);
}
