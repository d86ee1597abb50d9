// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Fails each allocation and each copy that the kernel makes during a program's
 * whole life, one at a time. A call that fails must change nothing, so it is
 * simply made again, with its next point failing. A call that gets over its
 * fault has taken effect, and its later points have to wait for the next pass.
 * So has one that could not store its results, which ends the pass.
 */
#include <fcntl.h>

#include "safety.h"

#define KNOBS		"/sys/kernel/debug/"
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
static int fail_nth;

static void arm(void)
{
	char text[16];

	EXPECT_LT(step - progress->steps, MAX_STEPS);
	if (step->repetitive && !step->exhausted && step->point > 32)
		step->point += step->point / 4;
	if (!step->exhausted)
		EXPECT_SYS(pwrite(fail_nth, text, sprintf(text, "%u", ++step->point), 0));
}

/* Returns whether the fault happened. If it is next in line, it hits the read or the write here. */
static bool disarm(void)
{
	char text[16];
	bool happened;

	if (step->exhausted)
		return false;
	happened = pread(fail_nth, text, sizeof(text), 0) > 0 && text[0] == '0';
	while (pwrite(fail_nth, "0", 1, 0) < 0)
		EXPECT_EQ(errno, EFAULT);
	return happened;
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
	EXPECT_SOON(!read_labelled("/proc/self/status", "VmPin:"));
	exit(0);
}

/* Returns whether the step is over. */
static bool judge(int line, const char *text, long result)
{
	int error = errno;
	bool happened = disarm();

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

/* If siw's own allocations fail, it leaks an MR's pages, and frees an accept's queue twice. */
static void spare_siw(void)
{
	step->exhausted |= transport_is("siw");
}

static void make_ring(struct raw_evd *evd, int fd, uint32_t streams, uint32_t cno)
{
	struct daplt_evd_create create = ARGS(evd_create, .streams = streams, .length = 4,
					      .cno = cno);
	struct daplt_evd_resize resize;

	STEP(ioctl(fd, DAPLT_EVD_CREATE, &create));
	resize = ARGS(evd_resize, .evd = create.out_handle, .length = RAW_EVD_LENGTH);
	STEP(ioctl(fd, DAPLT_EVD_RESIZE, &resize));
	*evd = (struct raw_evd){ fd, create.out_handle, resize.out_ring };
	STEP(raw_map_ring(evd));
}

/* The server receives through an SRQ, whose handle is returned. */
static uint32_t open_server(struct raw_node *node)
{
	struct daplt_cno_create cno = ARGS(cno_create, .flags = DAPLT_CNO_DESCRIPTOR);
	uint8_t *data = map_memory(RAW_BUFFER_SIZE);
	struct daplt_pz_create pz = ARGS(pz_create);
	struct daplt_srq_create srq;
	struct daplt_lmr_create lmr;
	struct daplt_ep_create ep;

	STEP(node->fd = raw_open_device());
	STEP(raw_bind(node->fd));
	STEP(ioctl(node->fd, DAPLT_PZ_CREATE, &pz));
	node->pz = pz.out_handle;
	STEP(ioctl(node->fd, DAPLT_CNO_CREATE, &cno));
	EXPECT_SYS(close(cno.out_fd));
	make_ring(&node->control, node->fd, DAPLT_EVD_REQUESTS | DAPLT_EVD_CONNECTIONS, 0);
	make_ring(&node->transfers, node->fd, DAPLT_EVD_TRANSFERS, cno.out_handle);
	lmr = ARGS(lmr_create, .pz = node->pz, .address = (uintptr_t)data,
		   .length = RAW_BUFFER_SIZE, .rights = RAW_ALL_RIGHTS);
	spare_siw();
	STEP(ioctl(node->fd, DAPLT_LMR_CREATE, &lmr));
	node->buffer = (struct raw_lmr){ data, RAW_BUFFER_SIZE, lmr.out_handle, lmr.out_key };
	srq = ARGS(srq_create, .pz = node->pz, .depth = RAW_DEPTH, .segments = 1);
	STEP(ioctl(node->fd, DAPLT_SRQ_CREATE, &srq));
	ep = ARGS(ep_create, .attr = raw_ep_attr(node));
	ep.attr.srq = srq.out_handle;
	STEP(ioctl(node->fd, DAPLT_EP_CREATE, &ep));
	node->ep = ep.out_handle;
	EXPECT_EQ(raw_count_objects(node->fd), 7);
	return srq.out_handle;
}

static bool established(const struct raw_node *node)
{
	struct daplt_event event = raw_next(&node->control);

	EXPECT_EQ(event.type, DAPLT_EVENT_CONNECTION);
	EXPECT(event.status == DAPLT_ESTABLISHED || wounded);
	return event.status == DAPLT_ESTABLISHED;
}

/* Returns the cookie of the client's request, or 0 if a fault has ended its attempt. */
static uint64_t await_request(const struct raw_pair *pair)
{
	struct daplt_event event;

	EXPECT_SOON(pair->client.control.ring->tail || raw_take(&pair->server.control, &event));
	if (!pair->client.control.ring->tail)
		return event.cookie;
	EXPECT(!established(&pair->client));
	return 0;
}

static bool connect_pair(struct raw_pair *pair)
{
	struct raw_node *client = &pair->client, *server = &pair->server;
	struct daplt_sp_create sp = ARGS(sp_create, .evd = server->control.handle);
	struct daplt_ep_modify modify = ARGS(ep_modify, .ep = client->ep,
					     .attr = raw_ep_attr(client));
	uint64_t data = (uintptr_t)client->buffer.data, request;
	struct daplt_address address;

	STEP(raw_post(client, DAPLT_OP_RECV, raw_segment(&client->buffer, 0, 8)));
	modify.attr.request_depth *= 2;
	STEP(ioctl(client->fd, DAPLT_EP_MODIFY, &modify));
	/* iw_cm and siw each make one allocation 1,024 times over, so that is only sampled. */
	step->repetitive = transport_is("siw");
	STEP(ioctl(server->fd, DAPLT_SP_CREATE, &sp));
	address = raw_address(sp.out_port);
	connecting = true;
	STEP(ioctl(client->fd, DAPLT_EP_CONNECT,
		   &ARGS(ep_connect, .ep = client->ep, .address = address,
			 .timeout_us = DAPLT_FOREVER, .data = data, .data_length = 8)));
	request = await_request(pair);
	connecting = false;
	if (!request)
		return false;
	STEP(ioctl(server->fd, DAPLT_REQUEST_QUERY, &ARGS(request_query, .request = request)));
	spare_siw();
	STEP(ioctl(server->fd, DAPLT_REQUEST_ACCEPT,
		   &ARGS(request_accept, .ep = server->ep, .request = request, .data = data,
			 .data_length = 8)));
	return established(server) && established(client);
}

static void transfer(struct raw_pair *pair, uint32_t srq)
{
	struct raw_node *client = &pair->client, *server = &pair->server;
	struct daplt_segment second = raw_segment(&client->buffer, 8, KIB - 8);
	struct daplt_rmr_create rmr = ARGS(rmr_create, .pz = client->pz);
	uint64_t seed = random_u64();
	struct daplt_post post = ARGS(post, .handle = client->ep, .op = DAPLT_OP_SEND, .count = 2,
				      .first = raw_segment(&client->buffer, 0, 8),
				      .rest = (uintptr_t)&second, .remote_length = KIB,
				      .remote_address = (uintptr_t)server->buffer.data,
				      .remote_key = server->buffer.key);

	fill_pattern(client->buffer.data, KIB, seed);
	STEP(ioctl(server->fd, DAPLT_POST, &ARGS(post, .handle = srq, .op = DAPLT_OP_SRQ_RECV,
						 .count = 1,
						 .first = raw_segment(&server->buffer, 0, KIB))));
	STEP(ioctl(client->fd, DAPLT_POST, &post));
	STEP(raw_wait(&server->transfers, 1, DAPLT_FOREVER));
	EXPECT_RAW_DONE(&server->transfers);
	EXPECT_RAW_DONE(&client->transfers);
	memset(client->buffer.data, 0, KIB);
	post.op = DAPLT_OP_READ;
	STEP(ioctl(client->fd, DAPLT_POST, &post));
	EXPECT_RAW_DONE(&client->transfers);
	EXPECT_PATTERN(client->buffer.data, KIB, seed);

	STEP(ioctl(client->fd, DAPLT_RMR_CREATE, &rmr));
	for (int i = 0; i < 2; i++) {
		spare_siw();
		STEP(ioctl(client->fd, DAPLT_RMR_BIND,
			   &ARGS(rmr_bind, .rmr = rmr.out_handle, .ep = client->ep,
				 .segment = second, .rights = DAPLT_REMOTE_READ)));
		EXPECT_RAW(&client->transfers, BIND, DAPLT_STATUS_SUCCESS);
	}
	STEP(raw_free(client->fd, rmr.out_handle, DAPLT_TYPE_RMR));
}

static void disconnect(struct raw_pair *pair)
{
	struct raw_node *client = &pair->client;

	STEP(ioctl(client->fd, DAPLT_EP_DISCONNECT, &ARGS(ep_disconnect, .ep = client->ep)));
	EXPECT_RAW(&client->control, CONNECTION, DAPLT_DISCONNECTED);
	EXPECT_RAW(&client->transfers, TRANSFER, DAPLT_STATUS_FLUSHED);
	STEP(ioctl(client->fd, DAPLT_EP_RESET, &ARGS(ep_reset, .ep = client->ep)));
	STEP(raw_free(client->fd, client->ep, DAPLT_TYPE_EP));
	STEP(raw_free(client->fd, client->buffer.handle, DAPLT_TYPE_LMR));
}

/* The last pass is one in which every step ran, and none had a point left. */
static void run_pass(void *unused)
{
	uint32_t srq;

	step = progress->steps;
	fail_nth = EXPECT_SYS(open("/proc/thread-self/fail-nth", O_RDWR));
	raw_node_open(&nodes.client);
	srq = open_server(&nodes.server);
	if (connect_pair(&nodes)) {
		transfer(&nodes, srq);
		disconnect(&nodes);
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

	if (access(KNOBS "failslab", F_OK))
		SKIP("only the debug kernel injects faults");
	admin_start();
	write_text(KNOBS "failslab/ignore-gfp-wait", "N");
	write_text(KNOBS "failslab/verbose", "0");
	write_text(KNOBS "fail_page_alloc/ignore-gfp-wait", "N");
	write_text(KNOBS "fail_page_alloc/ignore-gfp-highmem", "N");
	write_text(KNOBS "fail_page_alloc/min-order", "0");
	write_text(KNOBS "fail_page_alloc/verbose", "0");
	write_text(KNOBS "fail_usercopy/verbose", "0");
	become_nobody();
	progress = map_shared(sizeof(*progress));
	for (passes = 0; !progress->calls; passes++)
		join(spawn(run_pass, NULL));
	printf("%u calls in %u passes: %u faults gave an error, %u were survived\n",
	       progress->calls, passes, progress->refused, progress->survived);
	EXPECT_GT(progress->refused, 2 * progress->calls);
	admin_await_idle_device();
}
