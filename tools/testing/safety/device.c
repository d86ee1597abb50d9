// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The device, its link or its address goes away under a running program, and comes back. */
#include <signal.h>
#include <sys/wait.h>

#include "safety.h"

/* siw gives up on an unanswered connect after this long. */
#define MPA_TIMEOUT_US	10000000ULL
#define IN_FLIGHT	8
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

static void expect_loss(const struct node *node)
{
	DAT_PZ_HANDLE pz;

	EXPECT_EVENT(node->async_evd, DAT_ASYNC_ERROR_IA_CATASTROPHIC);
	EXPECT_EVENT(node->conn_evd, DAT_CONNECTION_EVENT_BROKEN);
	EXPECT_DTO_STATUS(node->recv_evd, 7, DAT_DTO_ERR_FLUSHED);
	EXPECT_NO_EVENT(node->conn_evd);
	EXPECT_NE(dat_pz_create(node->ia, &pz), DAT_SUCCESS);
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

	admin_start();
	become_nobody();
	pair_start(&pair);
	pair_exchange(&pair);
	EXPECT_OK(dat_srq_create(pair.server.ia, pair.server.pz, &srq_attr, &srq));
	EXPECT_OK(bind_window(&pair, &pair.server.buffer, 0, KIB, DAT_MEM_PRIV_REMOTE_READ_FLAG,
			      &rmr, &window));
	EXPECT_OK(post_recv(pair.client_ep, local_segment(&pair.client.buffer, 0, 8), 7));
	EXPECT_OK(post_recv(pair.server_ep, local_segment(&pair.server.buffer, 0, 8), 7));
	reader = start_thread(read_until_flushed, &traffic);
	EXPECT_SOON(__atomic_load_n(&traffic.completed, __ATOMIC_RELAXED) > IN_FLIGHT);

	took_us = timed(removal);
	pthread_join(reader, NULL);
	expect_loss(&pair.client);
	expect_loss(&pair.server);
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

static void stop_while_connecting(void *unused)
{
	struct raw_pair pair;
	uint64_t request;

	raw_pair_open(&pair);
	request = raw_pair_request(&pair);
	raise(SIGSTOP);
	EXPECT_RAW(&pair.server.control, ASYNC, DAPLT_ALARM_IA_LOST);
	EXPECT_ERRNO(ioctl(pair.server.fd, DAPLT_REQUEST_ACCEPT,
			   &ARGS(request_accept, .ep = pair.server.ep, .request = request)),
		     ENODEV);
	/* The alarm and the attempt's one outcome, in either order. */
	EXPECT_EQ(raw_next(&pair.client.control).type + raw_next(&pair.client.control).type,
		  DAPLT_EVENT_ASYNC + DAPLT_EVENT_CONNECTION);
	EXPECT_EQ(raw_query_ep(pair.client.fd, pair.client.ep).out_state, DAPLT_EP_DISCONNECTED);
	EXPECT_ERRNO(raw_wait(&pair.client.control, 1, quiet_us()), ETIMEDOUT);
}

TEST_LIMIT(device_removed_under_a_stopped_process, 60)
{
	uint64_t took_us;
	pid_t child;

	admin_start();
	become_nobody();
	child = spawn(stop_while_connecting, NULL);
	EXPECT_SYS(waitpid(child, NULL, WUNTRACED));
	took_us = timed(ADMIN_REMOVE_DEVICE);
	EXPECT_SYS(kill(child, SIGCONT));
	join(child);
	admin(ADMIN_ADD_DEVICE);
	expect_device_works();
	EXPECT_LT(took_us, REMOVAL_LIMIT_US + (transport_is("siw") ? MPA_TIMEOUT_US : 0));
}

/* A connect ends in an error or in one failure event, and leaves an EP that can be freed. */
static void expect_no_connection(struct pair *pair, DAT_CONN_QUAL qualifier)
{
	DAT_EP_HANDLE ep = make_ep(&pair->client, NULL);

	if (dat_ep_connect(ep, pair->server.address, qualifier, quiet_us(), 0, NULL,
			   DAT_QOS_BEST_EFFORT, DAT_CONNECT_DEFAULT_FLAG) == DAT_SUCCESS)
		EXPECT_NE(NEXT_EVENT(pair->client.conn_evd).event_number,
			  DAT_CONNECTION_EVENT_ESTABLISHED);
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

TEST_LIMIT(interface_down_and_up, 60)
{
	DAT_EP_HANDLE spares[2];
	struct pair pair;
	DAT_CONN_QUAL qualifier = prepare_for_change(&pair, spares);

	admin(ADMIN_LINK_DOWN);
	expect_no_connection(&pair, next_qualifier());
	disconnect_both(&pair);
	admin(ADMIN_LINK_UP);
	/* The rxe of Linux 6.1 fails in the same way, but does not show it. */
	if (admin_device_is_deaf() || is_old_rxe()) {
		expect_no_connection(&pair, qualifier);
		admin(ADMIN_REMOVE_DEVICE " && " ADMIN_ADD_DEVICE);
		expect_device_works();
		SKIP("this rxe connects nothing once its interface has been down");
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
