// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Cases that create objects and connections. */
#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include "datbench.h"

#define SCALE_MESSAGES	100

/* Times nothing: it says whose adapter this is. */
void run_provider(const struct benchmark *self, int count)
{
	DAT_PROVIDER_ATTR attr;

	open_adapter();
	CHECK(dat_ia_query(ia, NULL, 0, NULL, DAT_PROVIDER_FIELD_ALL, &attr));
	printf("provider %s\n", attr.provider_name);
	for (int i = 0; i < attr.num_provider_specific_attr; i++)
		printf("attribute %s %s\n", attr.provider_specific_attr[i].name,
		       attr.provider_specific_attr[i].value);
}

/* With no other IA open, libdat2 loads and unloads the provider each time. */
void run_ia(const struct benchmark *self, int count)
{
	for (int i = -1; i < count; i++) {
		if (!i)
			start_clock();
		open_adapter();
		CHECK(dat_ia_close(ia, DAT_CLOSE_ABRUPT_FLAG));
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
	open_adapter();
	CHECK(dat_pz_create(ia, &pz));
	/* The untimed round faults the pages in. */
	for (int i = -1; i < count; i++) {
		if (!i)
			start_clock();
		CHECK(dat_lmr_free(register_memory(memory, self->size, &local, &remote)));
	}
	report(self->name, stop_clock() / count);
}

void run_cycle(const struct benchmark *self, int count)
{
	struct channel channel;

	meet();
	channel_init(&channel, 8);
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

/* Measures with a tenth of @count connections, and then with all. They share their EVDs. */
void run_scale(const struct benchmark *self, int count)
{
	struct channel first, other;
	double connecting = 0;
	int connected = 1;

	meet();
	channel_init(&first, 8);
	other = first;
	channel_connect(&first, 1, 1);
	for (int all = 0; all < 2; all++) {
		rendezvous();
		start_clock();
		for (; connected < (all ? count : count / 10); connected++)
			channel_connect(&other, 1, 0);
		connecting += stop_clock();
		report(all ? "connect-all" : "connect-tenth", connecting / connected);

		rendezvous();
		ping_pong(&first, SCALE_MESSAGES);
		start_clock();
		ping_pong(&first, SCALE_MESSAGES);
		report(all ? "message-all" : "message-tenth", stop_clock() / SCALE_MESSAGES);
	}
}

/* Only makes connections, for a tracer to weigh. */
void run_hold(const struct benchmark *self, int count)
{
	struct channel channel;

	meet();
	channel_init(&channel, 8);
	while (count--)
		channel_connect(&channel, self->depth, 0);
}

static double heap_bytes(void)
{
	struct mallinfo2 heap = mallinfo2();

	return heap.uordblks + heap.hblkhd;
}

/* What one more connection takes from malloc(). The first also pays for what they share. */
void run_heap(const struct benchmark *self, int count)
{
	struct channel channel;
	double before = 0;

	meet();
	channel_init(&channel, 8);
	for (int i = -1; i < count; i++) {
		if (!i)
			before = heap_bytes();
		channel_connect(&channel, self->depth, 0);
	}
	report(self->name, (heap_bytes() - before) / count);
}

static long switches(void)
{
	struct rusage usage;

	getrusage(RUSAGE_SELF, &usage);
	return usage.ru_nvcsw;
}

/*
 * With a connection that has been used, sleeps for @count seconds, and then
 * waits as long for a message that never comes.
 */
void run_idle(const struct benchmark *self, int count)
{
	struct channel channel;
	DAT_RETURN result;
	DAT_EVENT event;
	DAT_COUNT more;
	long before;

	meet();
	channel_init(&channel, 8);
	channel_connect(&channel, 1, 1);
	ping_pong(&channel, 1);
	if (serving)
		return;
	/* Whatever watches over the last transfer may look once more. */
	sleep(3);
	start_clock();
	sleep(count);
	stop_clock();

	before = switches();
	result = dat_evd_wait(channel.received, count * 1000000U, 1, &event, &more);
	/* The wait itself sleeps once. */
	report("wake-ups", switches() - before - 1);
	if (DAT_GET_TYPE(result) != DAT_TIMEOUT_EXPIRED)
		fail(result, "dat_evd_wait");
}
