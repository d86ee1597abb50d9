// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* A process dies, or gives up, while it connects. Nobody waits for it, and nothing is left. */
#include <signal.h>
#include <sys/wait.h>
#include <time.h>

#include "safety.h"

/* Well under any time-out that a peer could make a process wait for. */
#define PROMPT_US	(2 * SECOND_US * slowdown())
#define KILLS		(slowdown() > 1 ? 5 : 12)

static int64_t pages_pinned;

static int64_t count_pinned_pages(void)
{
	return read_labelled("/proc/vmstat", "nr_foll_pin_acquired ") -
	       read_labelled("/proc/vmstat", "nr_foll_pin_released ");
}

/* The open file keeps the user's account, so whatever leaks stays charged to it. */
static void start_counting(void)
{
	admin_start();
	admin_await_idle_device();
	admin("echo >/proc/sys/vm/stat_refresh");
	pages_pinned = count_pinned_pages();
	become_new_user();
	EXPECT_SYS(raw_open_device());
}

static bool has_room_for_an_evd(int fd)
{
	return !ioctl(fd, DAPLT_EVD_CREATE, &ARGS(evd_create, .length = 1, .channel_fd = -1));
}

/* The caller has no IA open. */
static void expect_nothing_left(void)
{
	int fd = EXPECT_SYS(raw_open_device());
	uint64_t objects, entries;

	admin_await_idle_device();
	EXPECT_ERRNO(ioctl(fd, DAPLT_LIST_IAS, &ARGS(list_ias)), ENOENT);
	admin("echo >/proc/sys/vm/stat_refresh");
	EXPECT_SOON(count_pinned_pages() == pages_pinned);
	/* One EVD fits these limits only if the module has nothing else of the user's. */
	EXPECT_SYS(raw_bind(fd));
	objects = admin_set(PARAMETERS "max_objects", 1);
	entries = admin_set(PARAMETERS "max_entries", 64);
	EXPECT_SOON(has_room_for_an_evd(fd));
	admin_set(PARAMETERS "max_objects", objects);
	admin_set(PARAMETERS "max_entries", entries);
}

/* Shared with the victims. */
static struct {
	DAT_CONN_QUAL qualifier;
	/* How long the last victim that got to its end took, or 0. */
	uint64_t span_us;
} *plot;

static DAT_EP_HANDLE make_receiving_ep(const struct node *node)
{
	DAT_EP_HANDLE ep = make_ep(node, NULL);

	EXPECT_OK(post_recv(ep, local_segment(&node->buffer, 0, 8), 1));
	return ep;
}

static DAT_EP_HANDLE open_victim(struct node *node, bool with_child)
{
	DAT_EP_HANDLE ep;

	node_open(node);
	ep = make_receiving_ep(node);
	if (with_child)
		spawn(stay, NULL);
	return ep;
}

/* A timer's signal comes wherever the process is, inside a system call or not. */
static uint64_t doom(void)
{
	struct sigevent how = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL };
	/* Most of what happens is early, and the rest is waiting. */
	uint64_t latest_us = plot->span_us >> random_below(3);
	uint64_t delay_us = latest_us ? 1 + random_below(latest_us) : 0;
	struct itimerspec when = {
		.it_value = { delay_us / SECOND_US, delay_us % SECOND_US * 1000 },
	};
	timer_t timer;

	EXPECT_SYS(timer_create(CLOCK_MONOTONIC, &how, &timer));
	EXPECT_SYS(timer_settime(timer, 0, &when, NULL));
	return now_us();
}

static void die_established(const struct node *node, uint64_t start_us)
{
	EXPECT_EVENT(node->conn_evd, DAT_CONNECTION_EVENT_ESTABLISHED);
	plot->span_us = now_us() - start_us;
	raise(SIGKILL);
}

static void connect_and_die(void *with_child)
{
	struct node node;
	DAT_EP_HANDLE ep = open_victim(&node, with_child);
	uint64_t start_us = doom();

	start_connect(ep, node.address, plot->qualifier);
	die_established(&node, start_us);
}

static void accept_and_die(void *with_child)
{
	struct node node;
	DAT_EP_HANDLE ep = open_victim(&node, with_child);
	DAT_CR_HANDLE request;
	uint64_t start_us;

	listen_any(&node, &plot->qualifier);
	raise(SIGSTOP);
	request = next_request(&node);
	start_us = doom();
	EXPECT_OK(dat_cr_accept(request, ep, 0, NULL));
	die_established(&node, start_us);
}

/* Returns whether the survivor's @ep was established before it ended. */
static bool survive(const struct node *node, DAT_EP_HANDLE ep, DAT_EVENT_NUMBER failure)
{
	DAT_EVENT event = NEXT_EVENT(node->conn_evd);
	bool established = event.event_number == DAT_CONNECTION_EVENT_ESTABLISHED;

	EXPECT_EQ(event.event_data.connect_event_data.ep_handle, ep);
	if (established)
		expect_connection_end(node);
	else
		EXPECT_STR(event_name(event.event_number), event_name(failure));
	EXPECT_DTO_STATUS(node->recv_evd, 1, DAT_DTO_ERR_FLUSHED);
	EXPECT_OK(dat_ep_free(ep));
	return established;
}

static bool was_killed(pid_t child, int options)
{
	int status;

	if (!EXPECT_SYS(waitpid(child, &status, options)))
		return false;
	EXPECT_EQ(status, SIGKILL);
	return true;
}

/* A request can come after its sender has died. Returns how many led to a connection. */
static int serve_victim(const struct node *node, pid_t victim)
{
	int established = 0;
	DAT_EVENT event;
	DAT_COUNT more;

	do {
		while (!dat_evd_wait(node->cr_evd, quiet_us() / 5, 1, &event, &more)) {
			DAT_EP_HANDLE ep = make_receiving_ep(node);

			EXPECT_OK(dat_cr_accept(event.event_data.cr_arrival_event_data.cr_handle,
						ep, 0, NULL));
			established += survive(node, ep,
					       DAT_CONNECTION_EVENT_ACCEPT_COMPLETION_ERROR);
		}
	} while (!was_killed(victim, WNOHANG));
	return established;
}

static int visit_victim(const struct node *node, pid_t victim)
{
	DAT_EP_HANDLE ep = make_receiving_ep(node);
	bool established;

	await_stop(victim);
	EXPECT_SYS(kill(victim, SIGCONT));
	start_connect(ep, node->address, plot->qualifier);
	established = survive(node, ep, DAT_CONNECTION_EVENT_NON_PEER_REJECTED);
	was_killed(victim, 0);
	return established;
}

/* The first victim is left to finish, to time it. Every other one leaves a child alive. */
static void kill_victims(void (*victim)(void *with_child),
			 int (*meet)(const struct node *node, pid_t victim))
{
	int established = 0;
	uint64_t peer_timeout;
	struct node node;

	start_counting();
	/* In ib_cm a REJ can overtake its REQ, and be dropped. Then only this ends the accept. */
	peer_timeout = admin_set(PARAMETERS "peer_timeout", patience_us() / SECOND_US / 2);
	plot = map_shared(sizeof(*plot));
	node_open(&node);
	listen_any(&node, &plot->qualifier);
	for (uintptr_t round = 0; round < KILLS; round++) {
		test_context("round %lu", round);
		established += meet(&node, spawn(victim, (void *)(round % 2)));
	}
	printf("%d of %d were established\n", established, KILLS);
	EXPECT_GT(established, 0);
	EXPECT_NO_EVENT(node.conn_evd);
	EXPECT_NO_EVENT(node.recv_evd);
	node_close(&node);
	admin_set(PARAMETERS "peer_timeout", peer_timeout);
	expect_nothing_left();
}

TEST_LIMIT(killed_at_any_moment_of_a_connect, 90)
{
	kill_victims(connect_and_die, serve_victim);
}

TEST_LIMIT(killed_at_any_moment_of_an_accept, 90)
{
	kill_victims(accept_and_die, visit_victim);
}

/* The child has stopped itself, and goes on to sleep. */
static void expect_prompt_death(pid_t child)
{
	uint64_t start;

	await_stop(child);
	EXPECT_SYS(kill(child, SIGCONT));
	EXPECT_SOON(is_asleep(child));
	start = now_us();
	EXPECT_SYS(kill(child, SIGKILL));
	was_killed(child, 0);
	EXPECT_LT(now_us() - start, PROMPT_US);
}

/* On return the connect has gone as far as it can. */
static DAT_EP_HANDLE connect_for_ever(const struct node *node, DAT_CONN_QUAL port)
{
	DAT_EP_HANDLE ep = make_receiving_ep(node);

	EXPECT_OK(dat_ep_connect(ep, node->address, port, DAT_TIMEOUT_INFINITE, 0, NULL,
				 DAT_QOS_BEST_EFFORT, DAT_CONNECT_DEFAULT_FLAG));
	EXPECT_NO_EVENT(node->conn_evd);
	return ep;
}

static void *wait_on_cno(void *cno)
{
	DAT_EVD_HANDLE evd;

	FAIL("the wait gave %s", return_name(dat_cno_wait(cno, DAT_TIMEOUT_INFINITE, &evd)));
}

static void connect_and_wait(void *port)
{
	DAT_CNO_HANDLE cno;
	struct node node;
	DAT_EVENT event;
	DAT_COUNT more;

	node_open(&node);
	EXPECT_OK(dat_cno_create(node.ia, DAT_OS_WAIT_PROXY_AGENT_NULL, &cno));
	EXPECT_OK(dat_evd_modify_cno(node.cr_evd, cno));
	connect_for_ever(&node, (uintptr_t)port);
	spawn(stay, NULL);
	start_thread(wait_on_cno, cno);
	raise(SIGSTOP);
	dat_evd_wait(node.conn_evd, DAT_TIMEOUT_INFINITE, 1, &event, &more);
	FAIL("the wait ended");
}

/* One connect's process is killed, one's EP is freed, and one's IA is closed. */
static void give_up_connects(uintptr_t port)
{
	uint64_t pinned = read_labelled("/proc/self/status", "VmPin:");
	struct node node;
	struct pair pair;
	DAT_EP_HANDLE ep;
	uint64_t start;

	expect_prompt_death(spawn(connect_and_wait, (void *)port));
	node_open(&node);
	ep = connect_for_ever(&node, port);
	start = now_us();
	EXPECT_OK(dat_ep_free(ep));
	EXPECT_LT(now_us() - start, PROMPT_US);
	EXPECT_DTO_STATUS(node.recv_evd, 1, DAT_DTO_ERR_FLUSHED);

	connect_for_ever(&node, port);
	start = now_us();
	node_close(&node);
	EXPECT_LT(now_us() - start, PROMPT_US);
	EXPECT_EQ(read_labelled("/proc/self/status", "VmPin:"), pinned);

	start = now_us();
	pair_start(&pair);
	pair_exchange(&pair);
	pair_close(&pair);
	EXPECT_LT(now_us() - start, 2 * PROMPT_US);
}

static void give_up_and_count(uintptr_t port)
{
	int descriptors;

	start_counting();
	descriptors = count_files("/proc/self/fd");
	give_up_connects(port);
	admin_await_idle_device();
	EXPECT_SOON(count_files("/proc/self/task") == 1);
	EXPECT_EQ(count_files("/proc/self/fd"), descriptors);
	expect_nothing_left();
}

TEST(killable_while_the_listener_is_silent)
{
	DAT_CONN_QUAL qualifier;
	struct node node;

	start_counting();
	node_open(&node);
	listen_any(&node, &qualifier);
	give_up_connects(qualifier);
	for (int i = 0; i < 3; i++)
		next_request(&node);
	node_close(&node);
	expect_nothing_left();
}

TEST(killable_while_tcp_is_silent)
{
	give_up_and_count(silent_tcp_port());
}

/* Nothing can end these attempts before siw's own time-out of 10 s. */
TEST_LIMIT(killable_while_the_reply_never_comes, 60)
{
	give_up_and_count(mute_tcp_port());
}

/* On RoCE the peer's lack of a receive holds the send up, and the disconnect behind it. */
static void disconnect_behind_a_send(void *qualifier)
{
	struct node node;
	DAT_EP_HANDLE ep;

	node_open(&node);
	ep = make_ep(&node, NULL);
	start_connect(ep, node.address, *(DAT_CONN_QUAL *)qualifier);
	EXPECT_EVENT(node.conn_evd, DAT_CONNECTION_EVENT_ESTABLISHED);
	raise(SIGSTOP);
	EXPECT_OK(post_send(ep, local_segment(&node.buffer, 0, KIB), 0));
	EXPECT_OK(dat_ep_disconnect(ep, DAT_CLOSE_GRACEFUL_FLAG));
	raise(SIGSTOP);
	pause();
}

TEST(killable_while_the_peer_takes_nothing)
{
	DAT_CONN_QUAL qualifier;
	struct node node;
	pid_t child;

	start_counting();
	node_open(&node);
	listen_any(&node, &qualifier);
	child = spawn(disconnect_behind_a_send, &qualifier);
	EXPECT_OK(dat_cr_accept(next_request(&node), make_ep(&node, NULL), 0, NULL));
	EXPECT_EVENT(node.conn_evd, DAT_CONNECTION_EVENT_ESTABLISHED);
	await_stop(child);
	EXPECT_SYS(kill(child, SIGCONT));
	expect_prompt_death(child);
	expect_connection_end(&node);
	node_close(&node);
	expect_nothing_left();
}
