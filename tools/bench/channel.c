// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The steps that the cases share. Both ends take each of them. */
#include <sched.h>
#include <unistd.h>

#include "datbench.h"

static struct sockaddr_in server;
static bool few_cpus;

/* Opens the adapter at both ends, and tells the client where the server listens. */
void meet(void)
{
	struct sockaddr_in ours = {};

	few_cpus = sysconf(_SC_NPROCESSORS_ONLN) < 4;
	use_adapter();
	if (serving)
		listen_somewhere(&ours);
	exchange(&ours, &server, sizeof(server));
}

void channel_init(struct channel *channel, size_t size, int queue_length)
{
	void *buffer = aligned_alloc(BUFFER_SIZE, BUFFER_SIZE);
	DAT_RMR_TRIPLET ours;

	if (!buffer)
		err(1, "buffer");
	*channel = (struct channel){
		.received = create_queue(queue_length),
		.sent = create_queue(queue_length),
	};
	register_memory(buffer, size, &channel->local, &ours);
	exchange(&ours, &channel->remote, sizeof(ours));
}

/* Connects the endpoint that the channel has. */
void channel_join(struct channel *channel)
{
	if (serving)
		accept_request(channel);
	else
		start_connect(channel, &server);
	await_established();
}

/* Gives the channel a new, connected endpoint, with @receives posted. */
void channel_connect(struct channel *channel, int depth, int receives)
{
	create_endpoint(channel, depth);
	while (receives--)
		post_receive(channel);
	channel_join(channel);
}

/* The client disconnects, and both ends free the endpoint. */
void channel_close(struct channel *channel)
{
	if (!serving)
		start_disconnect(channel);
	await_disconnected();
	free_endpoint(channel);
}

/* Takes one successful completion from @queue. */
void complete(struct channel *channel, void *queue)
{
	if (!channel->polling) {
		wait_on_queue(queue);
		return;
	}
	/* The other end and a software device need a CPU too. */
	while (!poll_queue(queue))
		if (few_cpus)
			sched_yield();
}
