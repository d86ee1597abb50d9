// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Cases that move data. Each does a short untimed run first. */
#include <pthread.h>
#include <unistd.h>

#include "datbench.h"

#define WARM_UP		4
/* Long enough for a provider's own thread to have looked at the EVDs that fell idle. */
#define SETTLE_US	100000

static void set_up(struct channel *channel, const struct benchmark *self, int depth, int receives)
{
	meet();
	channel_init(channel, self->size, QUEUE_LENGTH);
	channel->polling = self->polling;
	channel_connect(channel, depth, receives);
	rendezvous();
}

/* Round trips. Each end has one receive posted before and after. */
void ping_pong(struct channel *channel, int count)
{
	while (count--) {
		if (!serving)
			post(channel, SEND);
		complete(channel, channel->received);
		post_receive(channel);
		if (serving)
			post(channel, SEND);
		complete(channel, channel->sent);
	}
}

void run_ping_pong(const struct benchmark *self, int count)
{
	struct channel channel;

	set_up(&channel, self, 1, 1);
	ping_pong(&channel, WARM_UP);
	start_clock();
	ping_pong(&channel, count);
	report(self->name, stop_clock() / count);
}

static void stream(struct channel *channel, enum transfer operation, int depth, int count)
{
	for (int posted = 0, done = 0; done < count; done++) {
		for (; posted < count && posted - done < depth; posted++)
			post(channel, operation);
		complete(channel, channel->sent);
	}
}

void run_rdma(const struct benchmark *self, int count)
{
	struct channel channel;

	set_up(&channel, self, self->depth, 0);
	if (serving)
		return;
	stream(&channel, self->operation, self->depth, WARM_UP);
	start_clock();
	stream(&channel, self->operation, self->depth, count);
	report(self->name, stop_clock() / count);
}

/*
 * The server keeps two batches of receives posted, and answers each batch, so
 * no message ever waits for a receive. The time runs until the last answer.
 */
static void send_batches(struct channel *channel, int depth, int batches)
{
	int outstanding = 0;

	for (int batch = 0; batch < batches + 2; batch++) {
		if (batch >= 2) {
			complete(channel, channel->received);
			post_receive(channel);
		}
		for (int i = 0; batch < batches && i < depth; i++) {
			if (outstanding == depth)
				complete(channel, channel->sent);
			else
				outstanding++;
			post(channel, SEND);
		}
	}
	while (outstanding--)
		complete(channel, channel->sent);
}

static void receive_batches(struct channel *channel, int depth, int batches)
{
	struct channel answers = *channel;

	answers.local.segment_length = 1;
	while (batches--) {
		for (int i = 0; i < depth; i++) {
			complete(channel, channel->received);
			post_receive(channel);
		}
		stream(&answers, SEND, 1, 1);
	}
}

void run_messages(const struct benchmark *self, int count)
{
	void (*move)(struct channel *, int, int) = serving ? receive_batches : send_batches;
	int batches = (count + self->depth - 1) / self->depth;
	struct channel channel;

	set_up(&channel, self, 2 * self->depth, 2 * self->depth);
	move(&channel, WARM_UP, 1);
	start_clock();
	move(&channel, self->depth, batches);
	report(self->name, stop_clock() / (batches * self->depth));
}

struct turn {
	struct channel channel;
	int count;
};

/* Posts each kind of transfer, and takes completions in both ways. */
static void *take_turn(void *argument)
{
	struct turn *turn = argument;

	rendezvous();
	usleep(SETTLE_US);
	start_clock();
	for (int polling = 0; polling < 2; polling++) {
		turn->channel.polling = polling;
		stream(&turn->channel, WRITE, 1, turn->count);
		stream(&turn->channel, READ, 1, turn->count);
		ping_pong(&turn->channel, turn->count);
	}
	stop_clock();
	return NULL;
}

static void *serve_turn(void *argument)
{
	struct turn *turn = argument;

	rendezvous();
	ping_pong(&turn->channel, 2 * turn->count);
	return NULL;
}

/*
 * Two threads, each with its own endpoint and EVDs, in one zone. They take
 * turns, so that counter.c can tell whose each memory access is. The server has
 * two as well: one would seem to share its task_struct with itself.
 */
void run_threads(const struct benchmark *self, int count)
{
	void *(*act)(void *) = serving ? serve_turn : take_turn;
	struct turn turns[2];
	pthread_t thread;

	meet();
	for (int i = 0; i < 2; i++) {
		channel_init(&turns[i].channel, 8, QUEUE_LENGTH);
		channel_connect(&turns[i].channel, 1, 1);
		turns[i].count = count;
	}
	if (!serving)
		mark(MARK_WATCH);
	act(&turns[0]);
	if (pthread_create(&thread, NULL, act, &turns[1]) || pthread_join(thread, NULL))
		errx(1, "cannot run a second thread");
}
