// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Counts the instructions of posts and polls on the path that an adapter's user runs, and
 * prints "result NAME VALUE" lines. The device looks like mlx5, through the stand-in of the
 * bypass suite, so no provider takes a software device's way. Both ends are in this process.
 */
#include <string.h>

#include "bench/api.h"
#include "path.h"
#include "testing/bypass/standin/standin.h"

#define DEPTH	64
#define BATCH	32
#define GROUP	8
#define SIZE	8

#define COUNTED(...) do { steps_start(); __VA_ARGS__; steps_stop(); } while (0)

char *adapter;
static struct channel client, server;
static bool stubbed;

static struct segment segment_of(DAT_LMR_TRIPLET local)
{
	return (struct segment){ local.virtual_address, local.segment_length, local.lmr_context };
}

/* The stand-in checks the queue entry that libmlx5 wrote, and completes it. */
static void serve(const struct channel *channel, struct work work)
{
	if (!work.count)
		work.local[work.count++] = segment_of(channel->local);
	if (work.operation == OP_WRITE) {
		work.remote_address = channel->remote.virtual_address;
		work.remote_key = channel->remote.rmr_context;
	}
	if (!stubbed)
		standin_serve(&work);
}

static void post_write(void)
{
	COUNTED(post(&client, WRITE));
	serve(&client, (struct work){ OP_WRITE });
}

static void dequeue(void *queue, bool wanted)
{
	bool found;

	COUNTED(found = poll_queue(queue));
	if (found != wanted)
		errx(1, "%s: a completion is %s", adapter, found ? "unexpected" : "missing");
}

static void run_write(void)
{
	post_write();
	dequeue(client.sent, true);
}

static void run_batch(void)
{
	for (int i = 0; i < BATCH; i++)
		post_write();
	for (int i = 0; i < BATCH; i++)
		dequeue(client.sent, true);
}

static void run_empty(void)
{
	dequeue(client.sent, false);
}

static void run_message(void)
{
	COUNTED(post_receive(&server));
	serve(&server, (struct work){ OP_RECEIVE });
	COUNTED(post(&client, SEND));
	serve(&client, (struct work){ OP_SEND });
	dequeue(client.sent, true);
	dequeue(server.received, true);
}

static void run_gather(void)
{
	struct work work = { .operation = OP_WRITE };

	for (; work.count < 2; work.count++)
		work.local[work.count] = segment_of(channel_half(&client, work.count));
	COUNTED(post_gathering(&client));
	serve(&client, work);
	dequeue(client.sent, true);
}

static void run_suppressed(void)
{
	for (int i = 1; i < GROUP; i++) {
		COUNTED(post_suppressed(&client));
		serve(&client, (struct work){ .operation = OP_WRITE, .suppressed = true });
	}
	run_write();
}

static void run_wait(void)
{
	post_write();
	COUNTED(wait_on_queue(client.sent));
}

/* Enough rounds to go once round a queue, so that what is done only now and then counts too. */
static const struct path {
	const char *name;
	void (*run)(void);
	int rounds;
} paths[] = {
	{ "write", run_write, DEPTH },
	{ "batch", run_batch, DEPTH / BATCH },
	{ "empty", run_empty, 1 },
	{ "message", run_message, DEPTH },
	{ "gather", run_gather, 1 },
	{ "suppressed", run_suppressed, DEPTH / GROUP },
	{ "wait", run_wait, DEPTH },
	{}
};

static void open_channel(struct channel *channel, struct channel *peer)
{
	void *buffer = aligned_alloc(BUFFER_SIZE, BUFFER_SIZE);

	if (!buffer)
		err(1, "buffer");
	channel->received = create_queue(QUEUE_LENGTH);
	channel->sent = create_queue(QUEUE_LENGTH);
	register_memory(buffer, SIZE, &channel->local, &peer->remote);
	channel->gathers = true;
	create_endpoint(channel, DEPTH);
}

static void connect_channels(void)
{
	struct sockaddr_in address;

	use_adapter();
	listen_somewhere(&address);
	open_channel(&client, &server);
	open_channel(&server, &client);
	start_connect(&client, &address);
	accept_request(&server);
	await_established();
	await_established();
}

int main(int argc, char **argv)
{
	if (argc < 3 || argc > 4 || (strcmp(argv[2], "stub") && strcmp(argv[2], "mlx5")))
		errx(2, "usage: %s IA stub|mlx5 [CASE TO LIST THE INSTRUCTIONS OF]", argv[0]);
	adapter = argv[1];
	stubbed = !strcmp(argv[2], "stub");
	standin_start(&standin_mlx5);
	if (stubbed)
		stubs_start();
	connect_channels();

	for (const struct path *path = paths; path->name; path++) {
		double total = 0;

		/* The first round binds symbols, and is not counted. */
		path->run();
		steps_take(false);
		for (int i = 0; i < path->rounds; i++) {
			path->run();
			total += steps_take(!i && argv[3] && !strcmp(argv[3], path->name));
		}
		printf("result %s-%s %.1f\n", argv[2], path->name, total / path->rounds);
	}
	return 0;
}
