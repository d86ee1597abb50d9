// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Fails each allocation and each copy that the module's commands make during an
 * IA's life, one at a time. A call that fails must change nothing, so it is
 * simply made again, with its next point failing. A call that gets over its
 * fault has taken effect, and its later points have to wait for the next pass.
 * So has one that could not store its results, which ends the pass.
 */
#include "safety.h"

#define MAX_STEPS	100
/* A command's first two copies fetch its structure, and test that it is writable. */
#define HARMLESS_COPIES	2

/* Each pass is a process. This is what they share. */
static struct {
	struct step {
		unsigned int point;
		bool exhausted, repetitive;
	} steps[MAX_STEPS];
	unsigned int calls, refused, survived;
} *progress;

static struct step *step;
static struct raw_pair nodes;
/* A call of this pass got over a fault, which may yet cost it its connection. */
static bool wounded;
static bool connecting;

static void arm(void)
{
	EXPECT_LT(step - progress->steps, MAX_STEPS);
	if (step->repetitive && !step->exhausted && step->point > 32)
		step->point += step->point / 4;
	if (!step->exhausted)
		inject_arm(++step->point);
}

static void end_pass(void)
{
	/* siw trips lockdep if a listener closes before it has looked at a connection. */
	if (connecting &&
	    raw_query_ep(nodes.client.fd, nodes.client.ep).out_state != DAPLT_EP_UNCONNECTED)
		EXPECT_SOON(nodes.client.control.ring->tail || nodes.server.control.ring->tail);
	EXPECT_SYS(ioctl(nodes.client.fd, DAPLT_IA_CLOSE, &ARGS(ia_close)));
	if (nodes.server.fd > 0)
		EXPECT_SYS(ioctl(nodes.server.fd, DAPLT_IA_CLOSE, &ARGS(ia_close)));
	exit(0);
}

/* Returns whether the step is over. */
static bool judge(int line, const char *text, long result)
{
	int error = errno;
	bool happened = !step->exhausted && inject_disarm();

	test_context("line %d, point %u", line, step->point);
	if (result == -1) {
		if (!happened || (error != ENOMEM && error != EFAULT))
			FAIL("%s: %s, %s a fault", text, strerrorname_np(error),
			     happened ? "from" : "without");
		progress->refused++;
		if (error == EFAULT && step->point > HARMLESS_COPIES)
			end_pass();
		return false;
	}
	progress->survived += happened;
	wounded |= happened;
	step++->exhausted = !happened;
	return true;
}

#define STEP(call)							\
	do {								\
		arm();							\
	} while (!judge(__LINE__, #call, (long)(call)))

static void make_ring(struct raw_evd *evd, int fd, int channel_fd, uint32_t cno)
{
	struct daplt_evd_create create = ARGS(evd_create, .length = 4, .channel_fd = channel_fd);

	STEP(ioctl(fd, DAPLT_EVD_CREATE, &create));
	*evd = (struct raw_evd){ fd, create.out_handle, .offset = create.out_offset };
	STEP(raw_map_ring(evd));
	STEP(ioctl(fd, DAPLT_EVD_MODIFY,
		   &ARGS(evd_modify, .evd = evd->handle, .length = RAW_EVD_LENGTH, .cno = cno)));
}

/* The node keeps its verbs objects, and gets all of the module's anew. */
static void open_server(struct raw_node *node)
{
	struct daplt_cno_create cno = ARGS(cno_create);
	struct daplt_ep_create ep;

	raw_node_open(node);
	EXPECT_SYS(ioctl(node->fd, DAPLT_IA_CLOSE, &ARGS(ia_close)));
	STEP(node->fd = raw_open_device());
	STEP(raw_bind(node->fd));
	STEP(raw_map_usage(node->fd, 2) ? 0 : -1);
	STEP(ioctl(node->fd, DAPLT_CNO_CREATE, &cno));
	EXPECT_SYS(close(cno.out_fd));
	make_ring(&node->control, node->fd, -1, 0);
	make_ring(&node->transfers, node->fd, node->channel->fd, cno.out_handle);
	ep = ARGS(ep_create, .evd = node->transfers.handle, .usage = 1);
	STEP(ioctl(node->fd, DAPLT_EP_CREATE, &ep));
	node->ep = ep.out_handle;
	STEP(ioctl(node->fd, DAPLT_EP_MODIFY,
		   &ARGS(ep_modify, .ep = node->ep, .evd = node->control.handle)));
	EXPECT_EQ(raw_count_objects(node->fd), 4);
}

static void make_ready(const struct raw_node *node, const struct daplt_path *path)
{
	EXPECT_EQ(raw_make_ready(node->qp, path, RAW_READS, RAW_READS), 0);
	STEP(raw_report(node, DAPLT_REPORT_READY));
}

static bool established(const struct raw_node *node)
{
	struct daplt_ring_entry entry = raw_next(&node->control);

	if (entry.event.type == DAPLT_EVENT_MAKE_READY) {
		make_ready(node, &entry.detail.path);
		entry = raw_next(&node->control);
	}
	EXPECT_EQ(entry.event.type, DAPLT_EVENT_CONNECTION);
	EXPECT(entry.event.status == DAPLT_ESTABLISHED || wounded);
	return entry.event.status == DAPLT_ESTABLISHED;
}

/* Returns the cookie of the client's request, or 0 if a fault has ended its attempt. */
static uint64_t await_request(const struct raw_pair *pair)
{
	struct daplt_ring_entry entry;

	EXPECT_SOON(pair->client.control.ring->tail || raw_take(&pair->server.control, &entry));
	if (!pair->client.control.ring->tail)
		return entry.event.cookie;
	EXPECT(!established(&pair->client));
	return 0;
}

static struct daplt_conn_param param_with_data(const struct raw_node *node)
{
	struct daplt_conn_param param = raw_param(node);

	param.data = (uintptr_t)node->buffer;
	param.data_length = 8;
	return param;
}

static bool connect_pair(struct raw_pair *pair)
{
	struct raw_node *client = &pair->client, *server = &pair->server;
	struct daplt_sp_create sp = ARGS(sp_create, .evd = server->control.handle);
	struct daplt_request_accept accept = ARGS(request_accept, .ep = server->ep,
						  .param = param_with_data(server));
	struct daplt_address address;

	/* iw_cm and siw each make one allocation 1,024 times over, so that is only sampled. */
	step->repetitive = transport_is("siw");
	STEP(ioctl(server->fd, DAPLT_SP_CREATE, &sp));
	address = raw_address(sp.out_port);
	connecting = true;
	STEP(ioctl(client->fd, DAPLT_EP_CONNECT,
		   &ARGS(ep_connect, .ep = client->ep, .address = address,
			 .timeout_us = DAPLT_FOREVER, .param = param_with_data(client))));
	accept.request = await_request(pair);
	connecting = false;
	if (!accept.request)
		return false;
	/* If siw's own allocations fail, it frees an accept's queue twice. */
	step->exhausted |= transport_is("siw");
	STEP(ioctl(server->fd, DAPLT_REQUEST_ACCEPT, &accept));
	if (accept.out_make_ready)
		make_ready(server, &accept.out_path);
	else if (!server->iwarp)
		return established(server);
	if (!established(client))
		return false;
	/* siw's accept is complete once the initiator has sent. */
	if (client->iwarp)
		raw_pair_exchange(pair);
	return established(server);
}

static void await_completion(struct raw_pair *pair)
{
	struct raw_evd *evd = &pair->server.transfers;
	uint32_t sequence = raw_sequence(evd);

	EXPECT_EQ(ibv_req_notify_cq(pair->server.cq, 0), 0);
	raw_pair_exchange(pair);
	STEP(raw_wait(evd, sequence, DAPLT_FOREVER));
	STEP(raw_notify(evd));
}

static void disconnect(struct raw_node *client)
{
	STEP(ioctl(client->fd, DAPLT_EP_QUERY, &ARGS(ep_query, .ep = client->ep)));
	STEP(raw_disconnect(client, 0));
	EXPECT_RAW(&client->control, CONNECTION, DAPLT_DISCONNECTED);
	STEP(ioctl(client->fd, DAPLT_EP_RESET, &ARGS(ep_reset, .ep = client->ep)));
	STEP(raw_free(client->fd, client->ep, DAPLT_TYPE_EP));
}

/* The last pass is one in which every step ran, and none had a point left. */
static void run_pass(void *unused)
{
	step = progress->steps;
	inject_open();
	raw_node_open(&nodes.client);
	open_server(&nodes.server);
	if (connect_pair(&nodes)) {
		await_completion(&nodes);
		disconnect(&nodes.client);
		STEP(ioctl(nodes.server.fd, DAPLT_IA_CLOSE, &ARGS(ia_close)));
		nodes.server.fd = 0;
		if (!wounded)
			progress->calls = step - progress->steps;
	}
	end_pass();
}

TEST_LIMIT(every_allocation_fails_once, 60)
{
	unsigned int passes;

	inject_enable();
	admin_start();
	become_nobody();
	progress = map_shared(sizeof(*progress));
	for (passes = 0; !progress->calls; passes++)
		join(spawn(run_pass, NULL));
	printf("%u calls in %u passes: %u faults gave an error, %u were survived\n",
	       progress->calls, passes, progress->refused, progress->survived);
	EXPECT_GT(progress->refused, 2 * progress->calls);
	admin_await_idle_device();
}
