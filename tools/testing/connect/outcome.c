// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The outcome for each cause that one host can arrange. */
#include <signal.h>
#include <sys/wait.h>

#include "connect.h"

#define RECEIVE 77

static void post_receive(struct pair *pair)
{
	EXPECT_OK(post_recv(pair->client_ep, local_segment(&pair->client.buffer, 0, 8), RECEIVE));
}

/* The client's attempt ends in @number alone. Its receive is flushed, and it can try again. */
static void expect_failure(struct pair *pair, DAT_EVENT_NUMBER number)
{
	DAT_EVENT event = EXPECT_OUTCOME(pair->client.conn_evd, pair->client_ep, number);

	if (number != PEER_REJECTED)
		EXPECT_EQ(event.event_data.connect_event_data.private_data_size, 0);
	EXPECT_DTO_STATUS(pair->client.recv_evd, RECEIVE, DAT_DTO_ERR_FLUSHED);
	EXPECT_NO_EVENT(pair->client.conn_evd);
	EXPECT_OK(dat_ep_reset(pair->client_ep));
	node_open(&pair->server);
	pair->server_ep = make_ep(&pair->server, NULL);
	pair_connect(pair);
	pair_exchange(pair);
}

TEST(outcome_consumer_rejects)
{
	struct pair pair;
	DAT_CONN_QUAL qualifier = pair_listen(&pair);

	post_receive(&pair);
	EXPECT_OK(dat_cr_reject(pair_request(&pair, qualifier), 0, NULL));
	expect_failure(&pair, PEER_REJECTED);
}

TEST(outcome_no_listener)
{
	struct pair pair;
	DAT_CONN_QUAL qualifier = pair_listen(&pair);

	EXPECT_OK(dat_psp_free(pair.psp));
	post_receive(&pair);
	start_connect(pair.client_ep, pair.server.address, qualifier);
	expect_failure(&pair, NON_PEER_REJECTED);
}

TEST(outcome_listener_closes_its_ia)
{
	struct pair pair;

	pair_request(&pair, pair_listen(&pair));
	post_receive(&pair);
	node_close(&pair.server);
	expect_failure(&pair, NON_PEER_REJECTED);
}

static void hold_a_request(void *channel)
{
	DAT_CONN_QUAL qualifier;
	struct node node;

	node_open(&node);
	listen_any(&node, &qualifier);
	tell(channel, qualifier);
	tell(channel, !!next_request(&node));
	pause();
}

TEST(outcome_listener_dies)
{
	struct channel channel = open_channel();
	pid_t listener = spawn(hold_a_request, &channel);
	struct pair pair;

	pair_open(&pair, NULL);
	post_receive(&pair);
	start_connect(pair.client_ep, pair.server.address, hear(&channel));
	hear(&channel);
	kill_and_reap(listener);
	expect_failure(&pair, NON_PEER_REJECTED);
}

/* IPv4 would take an address without a route to be on the IA's own link. */
TEST(outcome_no_route)
{
	union address address = parse_address("2001:db8:1::1", 0);
	FILE *route = change("ip route add unreachable 2001:db8:1::1",
			     "ip route del unreachable 2001:db8:1::1");
	struct node node;
	DAT_EP_HANDLE ep;

	node_open_named(&node, IPV6_IA);
	ep = make_ep(&node, NULL);
	start_connect(ep, &address.any, next_qualifier());
	EXPECT_OUTCOME(node.conn_evd, ep, UNREACHABLE);
	EXPECT_NO_EVENT(node.conn_evd);
	undo(route);
}

TEST(outcome_no_answer_in_time)
{
	const DAT_TIMEOUT timeout = 300 * MS;
	struct pair pair;
	DAT_CONN_QUAL qualifier = pair_listen(&pair);
	uint64_t start = now_us();

	post_receive(&pair);
	EXPECT_OK(connect_with(pair.client_ep, pair.server.address, qualifier, timeout, 0, NULL));
	EXPECT_SOON(state_of(pair.client_ep) == DAT_EP_STATE_DISCONNECTED);
	EXPECT_GE(now_us() - start, timeout);
	EXPECT_LE(now_us() - start, timeout + SLACK);
	expect_failure(&pair, TIMED_OUT);
}

TEST(outcome_time_runs_out_at_once)
{
	struct pair pair;
	DAT_CONN_QUAL qualifier = pair_listen(&pair);

	post_receive(&pair);
	EXPECT_RET(connect_with(pair.client_ep, pair.server.address, qualifier, 0, 0, NULL),
		   DAT_INVALID_PARAMETER);
	EXPECT_OK(connect_with(pair.client_ep, pair.server.address, qualifier, 1, 0, NULL));
	expect_failure(&pair, TIMED_OUT);
}

TEST(outcome_timer_ends_with_the_attempt)
{
	const DAT_TIMEOUT timeout = SECOND * slowdown();
	struct pair pair;
	DAT_CONN_QUAL qualifier = pair_listen(&pair);
	DAT_EP_HANDLE retried = make_ep(&pair.client, NULL);
	DAT_COUNT more;
	DAT_EVENT event;

	/* One attempt is given up and made again without a limit; the other succeeds. */
	EXPECT_OK(connect_with(retried, pair.server.address, qualifier, timeout, 0, NULL));
	EXPECT_OK(dat_cr_reject(next_request(&pair.server), 0, NULL));
	EXPECT_OUTCOME(pair.client.conn_evd, retried, PEER_REJECTED);
	EXPECT_OK(dat_ep_reset(retried));
	EXPECT_OK(connect_with(pair.client_ep, pair.server.address, qualifier, timeout, 0, NULL));
	pair_accept(&pair, next_request(&pair.server));
	EXPECT_OK(connect_with(retried, pair.server.address, qualifier, DAT_TIMEOUT_INFINITE, 0,
			       NULL));
	/* siw itself gives up after 10 s. */
	EXPECT_RET(dat_evd_wait(pair.client.conn_evd, MIN(timeout, 5 * SECOND),
				1, &event, &more), DAT_TIMEOUT_EXPIRED);
	pair_exchange(&pair);
}

/* Nobody waits on the completion EVDs here: the module has to notice by itself. */
static void expect_broken(struct pair *pair)
{
	EXPECT_ANY_OF(pair->client.conn_evd, pair->client_ep, IWARP ? ENDED : ONE_OF(BROKEN));
	EXPECT_ANY_OF(pair->server.conn_evd, pair->server_ep, ENDED);
	EXPECT_NO_EVENT(pair->client.conn_evd);
	EXPECT(is_empty(pair->server.conn_evd));
}

TEST(outcome_remote_access_error)
{
	struct pair pair;

	pair_start(&pair);
	EXPECT_OK(post_read(pair.client_ep, local_segment(&pair.client.buffer, 0, 8),
			    remote_segment(&pair.server.buffer, NODE_BUFFER_SIZE, 8), 1));
	expect_broken(&pair);
	EXPECT_DTO_STATUS(pair.client.request_evd, 1, DTO_ANY_ERROR);
	pair_reset(&pair);
	pair_connect(&pair);
	pair_exchange(&pair);
}

TEST(outcome_message_too_long)
{
	struct pair pair;

	pair_start(&pair);
	EXPECT_OK(post_recv(pair.server_ep, local_segment(&pair.server.buffer, 0, 8), 1));
	EXPECT_OK(post_send(pair.client_ep, local_segment(&pair.client.buffer, 0, 9), 2));
	EXPECT_OUTCOME(pair.server.conn_evd, pair.server_ep, BROKEN);
	EXPECT_ANY_OF(pair.client.conn_evd, pair.client_ep, ENDED);
	EXPECT_DTO_STATUS(pair.server.recv_evd, 1, DTO_ANY_ERROR);
}

static void connect_and_stop(void *arg)
{
	DAT_CONN_QUAL *qualifier = arg;
	DAT_RMR_TRIPLET window;
	struct node node;
	DAT_EP_HANDLE ep;

	node_open(&node);
	ep = make_ep(&node, NULL);
	window = remote_segment(&node.buffer, 0, KIB);
	EXPECT_OK(connect_with(ep, node.address, *qualifier, DAT_TIMEOUT_INFINITE,
			       sizeof(window), &window));
	raise(SIGSTOP);
	EXPECT_OUTCOME(node.conn_evd, ep, ESTABLISHED);
	if (!IWARP)
		raise(SIGSTOP);
	EXPECT_OUTCOME(node.conn_evd, ep, DISCONNECTED);
	EXPECT_PATTERN(node.buffer.data, KIB, 3);
}

TEST(outcome_with_the_initiator_stopped)
{
	DAT_CONN_QUAL qualifier;
	DAT_RMR_TRIPLET window;
	DAT_CR_HANDLE request;
	struct node node;
	DAT_EP_HANDLE ep;
	uint64_t start;
	pid_t child;
	int status;

	node_open(&node);
	ep = make_ep(&node, NULL);
	listen_any(&node, &qualifier);
	child = spawn(connect_and_stop, &qualifier);
	EXPECT_SYS(waitpid(child, &status, WUNTRACED));
	EXPECT(WIFSTOPPED(status));

	request = next_request(&node);
	memcpy(&window, query_request(request).private_data, sizeof(window));
	EXPECT_OK(dat_cr_accept(request, ep, 0, NULL));
	/* Only its own process can ready a RoCE QP. Once it has, it need not run. */
	if (!IWARP) {
		EXPECT_NO_EVENT(node.conn_evd);
		EXPECT_SYS(kill(child, SIGCONT));
		EXPECT_SYS(waitpid(child, &status, WUNTRACED));
		EXPECT(WIFSTOPPED(status));
	}
	EXPECT_OUTCOME(node.conn_evd, ep, ESTABLISHED);
	fill_pattern(node.buffer.data, KIB, 3);
	EXPECT_OK(post_write(ep, local_segment(&node.buffer, 0, KIB), window, 1));
	EXPECT_OK(post_read(ep, local_segment(&node.buffer, KIB, KIB), window, 2));
	EXPECT_DTO(node.request_evd, 1);
	EXPECT_DTO(node.request_evd, 2);
	EXPECT_PATTERN(node.buffer.data + KIB, KIB, 3);

	/* Sooner than a disconnect that gets no answer. */
	start = now_us();
	EXPECT_OK(dat_ep_disconnect(ep, GRACEFUL));
	EXPECT_OUTCOME(node.conn_evd, ep, DISCONNECTED);
	EXPECT_LT(now_us() - start, 4 * SECOND);
	EXPECT_SYS(kill(child, SIGCONT));
	join(child);
}
