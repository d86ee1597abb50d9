// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The device, its link or its address goes away under a running program, and comes back. */
#include <signal.h>
#include <sys/resource.h>

#include "safety.h"

#define IN_FLIGHT	8
#define REQUEST_US	2000000
#define DRIVER		"$([ $TRANSPORT = rxe ] && echo rdma_rxe || echo siw)"

/* Under emulation the debug kernel takes seconds to remove even an unused device. */
#define REMOVAL_LIMIT_US	(5000000ULL * slowdown())

static uint64_t timed(const char *removal)
{
	uint64_t start = now_us(), took_us;

	admin("%s", removal);
	took_us = now_us() - start;
	printf("removal took %lu ms\n", took_us / 1000);
	return took_us;
}

static void expect_device_works(void)
{
	struct pair pair;

	admin(ADMIN_AWAIT_ADDRESS);
	pair_start(&pair);
	pair_exchange(&pair);
	pair_close(&pair);
}

struct traffic {
	struct pair *pair;
	unsigned int completed;
};

/* Keeps reads in flight. Each completes once and in order, and none succeeds after a failure. */
static void *read_until_flushed(void *arg)
{
	struct traffic *traffic = arg;
	struct pair *pair = traffic->pair;
	DAT_DTO_COMPLETION_EVENT_DATA done;
	unsigned int posted = 0;
	bool failed = false;

	do {
		while (!failed && posted < traffic->completed + IN_FLIGHT)
			EXPECT_OK(post_read(pair->client_ep,
					    local_segment(&pair->client.buffer, 0, 4 * KIB),
					    remote_segment(&pair->server.buffer, 0, 4 * KIB),
					    posted++));
		done = EXPECT_EVENT(pair->client.request_evd, DAT_DTO_COMPLETION_EVENT)
			.event_data.dto_completion_event_data;
		EXPECT_EQ(done.user_cookie.as_64, traffic->completed);
		EXPECT(!failed || done.status != DAT_DTO_SUCCESS);
		failed |= done.status != DAT_DTO_SUCCESS;
	} while (__atomic_add_fetch(&traffic->completed, 1, __ATOMIC_RELAXED) < posted || !failed);
	EXPECT_NO_EVENT(pair->client.request_evd);
	return NULL;
}

/* @ep had a receive with cookie 7. */
static void expect_loss(const struct node *node, DAT_EP_HANDLE ep)
{
	DAT_LMR_TRIPLET segment = local_segment(&node->buffer, 0, 8);
	DAT_LMR_PARAM lmr;
	DAT_IA_ATTR attr;
	DAT_PZ_HANDLE pz;

	EXPECT_EVENT(node->async_evd, DAT_ASYNC_ERROR_IA_CATASTROPHIC);
	EXPECT_EVENT(node->conn_evd, DAT_CONNECTION_EVENT_BROKEN);
	EXPECT_DTO_STATUS(node->recv_evd, 7, DAT_DTO_ERR_FLUSHED);
	EXPECT_NO_EVENT(node->conn_evd);
	EXPECT_NE(dat_pz_create(node->ia, &pz), DAT_SUCCESS);

	EXPECT_OK(dat_ia_query(node->ia, NULL, DAT_IA_FIELD_ALL, &attr, 0, NULL));
	EXPECT_OK(dat_lmr_query(node->buffer.lmr, DAT_LMR_FIELD_ALL, &lmr));
	EXPECT_STATE(ep, DAT_EP_STATE_DISCONNECTED);
	EXPECT_RET(dat_ep_reset(ep), DAT_INVALID_STATE);
	EXPECT_OK(post_recv(ep, segment, 8));
	EXPECT_OK(post_send(ep, segment, 9));
	EXPECT_DTO_STATUS(node->recv_evd, 8, DAT_DTO_ERR_FLUSHED);
	EXPECT_DTO_STATUS(node->request_evd, 9, DAT_DTO_ERR_FLUSHED);
	EXPECT_NO_EVENT(node->recv_evd);
}

static void close_gracefully(const struct node *node, DAT_EP_HANDLE ep)
{
	EXPECT_OK(dat_ep_free(ep));
	EXPECT_OK(dat_lmr_free(node->buffer.lmr));
	EXPECT_OK(dat_evd_free(node->cr_evd));
	EXPECT_OK(dat_evd_free(node->conn_evd));
	EXPECT_OK(dat_evd_free(node->recv_evd));
	EXPECT_OK(dat_evd_free(node->request_evd));
	EXPECT_OK(dat_pz_free(node->pz));
	EXPECT_OK(dat_ia_close(node->ia, DAT_CLOSE_GRACEFUL_FLAG));
}

static void remove_under_traffic(const char *removal, const char *restoration)
{
	DAT_SRQ_ATTR srq_attr = { .max_recv_dtos = 4, .max_recv_iov = 1 };
	DAT_EVD_HANDLE async_evd = DAT_HANDLE_NULL;
	struct pair pair;
	struct traffic traffic = { &pair };
	DAT_RMR_TRIPLET window;
	DAT_SRQ_HANDLE srq;
	DAT_RMR_HANDLE rmr;
	DAT_IA_HANDLE ia;
	uint64_t took_us;
	pthread_t reader;
	int descriptors;

	admin_start();
	become_nobody();
	descriptors = count_files("/proc/self/fd");
	pair_start(&pair);
	pair_exchange(&pair);
	EXPECT_OK(dat_srq_create(pair.server.ia, pair.server.pz, &srq_attr, &srq));
	EXPECT_OK(bind_window(&pair, &pair.server.buffer, 0, KIB, DAT_MEM_PRIV_REMOTE_READ_FLAG,
			      &rmr, &window));
	EXPECT_OK(post_recv(pair.client_ep, local_segment(&pair.client.buffer, 0, 8), 7));
	EXPECT_OK(post_recv(pair.server_ep, local_segment(&pair.server.buffer, 0, 8), 7));
	/* A child has no helper thread, so the removal must not need it to close anything. */
	spawn(stay, NULL);
	reader = start_thread(read_until_flushed, &traffic);
	EXPECT_SOON(__atomic_load_n(&traffic.completed, __ATOMIC_RELAXED) > IN_FLIGHT);

	took_us = timed(removal);
	pthread_join(reader, NULL);
	expect_loss(&pair.client, pair.client_ep);
	expect_loss(&pair.server, pair.server_ep);
	EXPECT_NE(dat_ia_open((DAT_NAME_PTR)env_string("IA"), 8, &async_evd, &ia), DAT_SUCCESS);

	/* The old IAs stay dead beside the new device. */
	admin("%s", restoration);
	expect_device_works();
	EXPECT_OK(dat_rmr_free(rmr));
	EXPECT_OK(dat_srq_free(srq));
	EXPECT_OK(dat_psp_free(pair.psp));
	close_gracefully(&pair.client, pair.client_ep);
	close_gracefully(&pair.server, pair.server_ep);
	EXPECT_SOON(!read_labelled("/proc/self/status", "VmPin:"));
	EXPECT_EQ(count_files("/proc/self/fd"), descriptors);
	EXPECT_LT(took_us, REMOVAL_LIMIT_US);
}

TEST_LIMIT(device_removed_under_traffic, 60)
{
	remove_under_traffic(ADMIN_REMOVE_DEVICE, ADMIN_ADD_DEVICE);
}

/* rxe stays loaded while it has a device, and siw while that is in use. */
TEST_LIMIT(driver_unloaded_under_traffic, 60)
{
	remove_under_traffic("rmmod " DRIVER " 2>/dev/null || { " ADMIN_REMOVE_DEVICE
			     " && rmmod " DRIVER "; }",
			     "modprobe " DRIVER " && " ADMIN_ADD_DEVICE);
}

static void *register_until_lost(void *node)
{
	uint8_t *data = map_memory(MIB);
	struct region region;
	DAT_RETURN result;

	/* Or the removal itself would get little of the processors. */
	EXPECT_SYS(setpriority(PRIO_PROCESS, gettid(), 19));
	while (!(result = register_region(node, data, MIB, DAT_MEM_PRIV_ALL_FLAG, &region)))
		EXPECT_OK(dat_lmr_free(region.lmr));
	EXPECT_RET(result, DAT_INVALID_STATE);
	return NULL;
}

/* At every moment, one of these threads is inside a call that needs the device. */
TEST(device_removed_under_busy_threads)
{
	pthread_t threads[8];
	struct node node;
	uint64_t took_us;

	admin_start();
	become_nobody();
	node_open(&node);
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		threads[i] = start_thread(register_until_lost, &node);
	took_us = timed(ADMIN_REMOVE_DEVICE);
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		pthread_join(threads[i], NULL);
	EXPECT_EVENT(node.async_evd, DAT_ASYNC_ERROR_IA_CATASTROPHIC);
	admin(ADMIN_ADD_DEVICE);
	admin(ADMIN_AWAIT_ADDRESS);
	EXPECT_LT(took_us, REMOVAL_LIMIT_US);
}

static void stop_while_connecting(void *removed)
{
	int descriptors = count_files("/proc/self/fd");
	struct pair pair, pending;
	DAT_CONN_QUAL qualifier;
	DAT_CR_HANDLE request;
	char byte;

	pair_start(&pair);
	EXPECT_OK(post_recv(pair.client_ep, local_segment(&pair.client.buffer, 0, 8), 7));
	EXPECT_OK(post_recv(pair.server_ep, local_segment(&pair.server.buffer, 0, 8), 7));
	pair_open(&pending, NULL);
	listen_any(&pending.server, &qualifier);
	start_connect(pending.client_ep, pending.server.address, qualifier);
	request = next_request(&pending.server);
	raise(SIGSTOP);

	expect_loss(&pair.client, pair.client_ep);
	expect_loss(&pair.server, pair.server_ep);
	EXPECT_EVENT(pending.server.async_evd, DAT_ASYNC_ERROR_IA_CATASTROPHIC);
	EXPECT_RET(dat_cr_accept(request, pending.server_ep, 0, NULL), DAT_INVALID_STATE);
	EXPECT_EVENT(pending.client.async_evd, DAT_ASYNC_ERROR_IA_CATASTROPHIC);
	EXPECT_EVENT(pending.client.conn_evd, DAT_CONNECTION_EVENT_UNREACHABLE);
	EXPECT_STATE(pending.client_ep, DAT_EP_STATE_DISCONNECTED);
	EXPECT_NO_EVENT(pending.client.conn_evd);
	/* The removal has to end with these still open. */
	EXPECT_EQ(read(*(int *)removed, &byte, 1), 1);
	pair_close(&pair);
	pair_close(&pending);
	EXPECT_EQ(count_files("/proc/self/fd"), descriptors);
}

static void *remove_device(void *ended_us)
{
	admin(ADMIN_REMOVE_DEVICE);
	*(uint64_t *)ended_us = now_us();
	return NULL;
}

static bool all_ias_are_lost(int fd)
{
	struct daplt_list_ias listed = ARGS(list_ias);

	for (; !ioctl(fd, DAPLT_LIST_IAS, &listed); listed.after = listed.out_id)
		if (!listed.out_lost)
			return false;
	return listed.after;
}

/* The module does its part at once. uverbs cannot take rxe or siw from a process, and waits. */
TEST_LIMIT(device_removed_under_a_stopped_process, 60)
{
	uint64_t start_us, ended_us;
	pthread_t remover;
	pid_t child;
	int fd, removed[2];

	admin_start();
	become_nobody();
	EXPECT_SYS(pipe(removed));
	child = spawn(stop_while_connecting, removed);
	await_stop(child);
	fd = EXPECT_SYS(raw_open_device());
	remover = start_thread(remove_device, &ended_us);
	EXPECT_SOON(all_ias_are_lost(fd));
	usleep(4 * quiet_us());
	start_us = now_us();
	EXPECT_SYS(kill(child, SIGCONT));
	pthread_join(remover, NULL);
	admin(ADMIN_ADD_DEVICE);
	EXPECT_SYS(write(removed[1], "", 1));
	join(child);
	expect_device_works();
	EXPECT_LT(ended_us - start_us, REMOVAL_LIMIT_US);
}

/* A connect ends in an error or in one failure event, and leaves an EP that can be freed. */
static void expect_no_connection(struct pair *pair, DAT_CONN_QUAL qualifier)
{
	struct node node = pair->client;
	DAT_EP_HANDLE ep;

	/* The pair's own connection may end meanwhile. */
	node.conn_evd = make_evd(&node, 4, DAT_EVD_CONNECTION_FLAG);
	ep = make_ep(&node, NULL);
	if (dat_ep_connect(ep, pair->server.address, qualifier, quiet_us(), 0, NULL,
			   DAT_QOS_BEST_EFFORT, DAT_CONNECT_DEFAULT_FLAG) == DAT_SUCCESS)
		EXPECT_NE(NEXT_EVENT(node.conn_evd).event_number, DAT_CONNECTION_EVENT_ESTABLISHED);
	EXPECT_OK(dat_ep_free(ep));
}

static void disconnect_both(struct pair *pair)
{
	EXPECT_OK(dat_ep_disconnect(pair->client_ep, DAT_CLOSE_ABRUPT_FLAG));
	EXPECT_OK(dat_ep_disconnect(pair->server_ep, DAT_CLOSE_ABRUPT_FLAG));
	expect_connection_end(&pair->client);
	expect_connection_end(&pair->server);
}

static void connect_through(struct pair *pair, DAT_CONN_QUAL qualifier)
{
	start_connect(pair->client_ep, pair->server.address, qualifier);
	EXPECT_OK(dat_cr_accept(next_request(&pair->server), pair->server_ep, 0, NULL));
	EXPECT_EVENT(pair->client.conn_evd, DAT_CONNECTION_EVENT_ESTABLISHED);
	EXPECT_EVENT(pair->server.conn_evd, DAT_CONNECTION_EVENT_ESTABLISHED);
	pair_exchange(pair);
}

/* The IAs and a listener are from before the change. */
static void expect_recovery(struct pair *pair, DAT_CONN_QUAL qualifier, DAT_EP_HANDLE *spares)
{
	DAT_EP_HANDLE old_client = pair->client_ep, old_server = pair->server_ep;

	admin(ADMIN_AWAIT_ADDRESS);
	pair->client_ep = spares[0];
	pair->server_ep = spares[1];
	connect_through(pair, qualifier);
	EXPECT_OK(dat_ep_reset(old_client));
	EXPECT_OK(dat_ep_reset(old_server));
	pair->client_ep = old_client;
	pair->server_ep = old_server;
	pair_connect(pair);
	pair_exchange(pair);
}

static DAT_CONN_QUAL prepare_for_change(struct pair *pair, DAT_EP_HANDLE *spares)
{
	DAT_CONN_QUAL qualifier;

	admin_start();
	become_nobody();
	pair_start(pair);
	pair_exchange(pair);
	listen_any(&pair->server, &qualifier);
	spares[0] = make_ep(&pair->client, NULL);
	spares[1] = make_ep(&pair->server, NULL);
	return qualifier;
}

TEST_LIMIT(carrier_lost_and_restored, 60)
{
	DAT_EP_HANDLE spares[2];
	struct pair pair;
	DAT_CONN_QUAL qualifier = prepare_for_change(&pair, spares);

	admin(ADMIN_CUT_CARRIER);
	expect_no_connection(&pair, next_qualifier());
	disconnect_both(&pair);
	admin(ADMIN_RESTORE_CARRIER);
	expect_recovery(&pair, qualifier, spares);
}

static bool request_arrives(struct pair *pair, DAT_CONN_QUAL qualifier)
{
	DAT_EVENT event;
	DAT_COUNT more;

	admin(ADMIN_AWAIT_ADDRESS);
	start_connect(make_ep(&pair->client, NULL), pair->server.address, qualifier);
	return dat_evd_wait(pair->server.cr_evd, REQUEST_US, 1, &event, &more) == DAT_SUCCESS;
}

TEST_LIMIT(interface_down_and_up, 60)
{
	DAT_EP_HANDLE spares[2];
	struct pair pair;
	DAT_CONN_QUAL qualifier = prepare_for_change(&pair, spares);

	admin(ADMIN_LINK_DOWN);
	expect_no_connection(&pair, next_qualifier());
	disconnect_both(&pair);
	admin(ADMIN_LINK_UP);
	if (transport_is("rxe")) {
		KNOWN_FAILURE(request_arrives(&pair, qualifier),
			      "rxe connects nothing once its interface has been down");
		admin(ADMIN_REMOVE_DEVICE " && " ADMIN_ADD_DEVICE);
		expect_device_works();
		return;
	}
	/* The driver may have failed the queue pairs of the unused EPs as well. */
	spares[0] = make_ep(&pair.client, NULL);
	spares[1] = make_ep(&pair.server, NULL);
	expect_recovery(&pair, qualifier, spares);
}

TEST_LIMIT(address_removed_and_restored, 60)
{
	DAT_EP_HANDLE spares[2];
	struct pair pair;
	DAT_CONN_QUAL qualifier = prepare_for_change(&pair, spares);
	DAT_PSP_HANDLE psp;

	admin("ip address del $ADDRESS/24 dev $NETDEV");
	expect_no_connection(&pair, qualifier);
	EXPECT_NE(dat_psp_create(pair.server.ia, next_qualifier(), pair.server.cr_evd,
				 DAT_PSP_CONSUMER_FLAG, &psp), DAT_SUCCESS);
	EXPECT_ERRNO(raw_bind(raw_open_device()), EADDRNOTAVAIL);
	disconnect_both(&pair);
	admin("ip address add $ADDRESS/24 dev $NETDEV");
	expect_recovery(&pair, qualifier, spares);
}
