// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Consumer notification objects: waiting, proxy agents and descriptors. */
#include <fcntl.h>
#include <poll.h>
#include <sys/epoll.h>

#include "conformance.h"

#define FEEDERS		4
#define FEEDER_LENGTH	300

static struct pair pair;
static struct node *const node = &pair.server;

static DAT_EVD_HANDLE make_feeder(DAT_CNO_HANDLE cno)
{
	DAT_EVD_HANDLE evd;

	EXPECT_OK(dat_evd_create(node->ia, FEEDER_LENGTH, cno, DAT_EVD_SOFTWARE_FLAG, &evd));
	return evd;
}

static DAT_CNO_PARAM query_cno(DAT_CNO_HANDLE cno)
{
	DAT_CNO_PARAM param;

	EXPECT_OK(dat_cno_query(cno, DAT_CNO_FIELD_ALL, &param));
	return param;
}

static DAT_EVD_HANDLE next_notifier(DAT_CNO_HANDLE cno)
{
	DAT_EVD_HANDLE evd;

	EXPECT_OK(dat_cno_wait(cno, patience_us(), &evd));
	return evd;
}

/* Which result a time-out gives is left to cno_wait_times_out. */
static void expect_silent(DAT_CNO_HANDLE cno)
{
	DAT_EVD_HANDLE evd;

	EXPECT_EITHER(dat_cno_wait(cno, quiet_us(), &evd), DAT_QUEUE_EMPTY, DAT_TIMEOUT_EXPIRED);
}

static void send_to_server(uint64_t id)
{
	EXPECT_OK(post_recv(pair.server_ep, local_segment(&node->buffer, 0, 8), id));
	EXPECT_OK(post_send(pair.client_ep, local_segment(&pair.client.buffer, 0, 8), id));
}

TEST(cno_create_and_query)
{
	DAT_CNO_HANDLE cno;

	node_open(node);
	cno = make_cno(node);
#if DAT_VERSION_MAJOR >= 2
	EXPECT_EQ(query_cno(cno).proxy_type, DAT_PROXY_TYPE_NONE);
#endif
	EXPECT_EQ(query_evd(make_feeder(cno)).cno_handle, cno);
	EXPECT_BAD_PARAMETER(dat_cno_create(node->ia, DAT_OS_WAIT_PROXY_AGENT_NULL, NULL));
	EXPECT_BAD_PARAMETER(dat_cno_wait(cno, 0, NULL));
}

TEST(cno_free_in_use)
{
	DAT_EVD_HANDLE first, second;
	DAT_CNO_HANDLE cno;

	node_open(node);
	cno = make_cno(node);
	first = make_feeder(cno);
	second = make_feeder(cno);
	EXPECT_BAD_STATE(dat_cno_free(cno));
	EXPECT_OK(post_software(first, 1));
	EXPECT_OK(dat_evd_free(first));
	EXPECT_BAD_STATE(dat_cno_free(cno));
	EXPECT_OK(dat_evd_modify_cno(second, DAT_HANDLE_NULL));
	EXPECT_OK(dat_cno_free(cno));
}

TEST(cno_free_under_waiter)
{
	struct waiter waiter;
	DAT_CNO_HANDLE cno;
	DAT_EVD_HANDLE evd;

	node_open(node);
	cno = make_cno(node);
	start_cno_waiter(&waiter, cno);
	EXPECT_BAD_STATE(dat_cno_free(cno));
	evd = make_feeder(cno);
	EXPECT_OK(post_software(evd, 1));
	EXPECT_OK(finish_waiter(&waiter));
	EXPECT_OK(dat_evd_free(evd));
	EXPECT_OK(dat_cno_free(cno));
}

TEST(cno_wait_times_out)
{
	DAT_EVD_HANDLE evd;
	DAT_CNO_HANDLE cno;
	uint64_t start;

	node_open(node);
	cno = make_cno(node);
	evd = make_feeder(cno);
	start = now_us();
	EXPECT_RET(dat_cno_wait(cno, 30000, &evd), DAT_QUEUE_EMPTY);
	EXPECT_GE(now_us() - start, 30000);
	EXPECT_EQ(evd, DAT_HANDLE_NULL);
	EXPECT_RET(dat_cno_wait(cno, 0, &evd), DAT_QUEUE_EMPTY);
}

TEST(cno_wait_names_the_evd)
{
	DAT_EVD_HANDLE first, second;
	struct waiter waiter;
	DAT_CNO_HANDLE cno;

	node_open(node);
	cno = make_cno(node);
	first = make_feeder(cno);
	second = make_feeder(cno);
	start_cno_waiter(&waiter, cno);
	EXPECT_OK(post_software(second, 2));
	EXPECT_OK(finish_waiter(&waiter));
	EXPECT_EQ(waiter.notifier, second);
	expect_software(second, 2);

	/* A notification that nobody awaits is kept. */
	EXPECT_OK(post_software(first, 1));
	EXPECT_EQ(next_notifier(cno), first);
	expect_software(first, 1);
	expect_silent(cno);
}

TEST(cno_wait_for_every_stream)
{
	DAT_CONN_QUAL qualifier;
	DAT_CNO_HANDLE cno;

	pair_open(&pair, NULL);
	cno = make_cno(node);
	EXPECT_OK(dat_evd_modify_cno(node->cr_evd, cno));
	EXPECT_OK(dat_evd_modify_cno(node->conn_evd, cno));
	EXPECT_OK(dat_evd_create(node->ia, 16, cno, DAT_EVD_DTO_FLAG, &node->recv_evd));
	pair.server_ep = make_ep(node, NULL);
	listen_any(node, &qualifier);
	start_connect(pair.client_ep, node->address, qualifier);
	EXPECT_EQ(next_notifier(cno), node->cr_evd);
	EXPECT_OK(dat_cr_accept(next_request(node), pair.server_ep, 0, NULL));
	EXPECT_EQ(next_notifier(cno), node->conn_evd);
	expect_established(&pair);
	for (int i = 0; i < 10; i++) {
		DAT_EVENT event;

		test_context("message %d", i);
		send_to_server(i);
		EXPECT_EQ(next_notifier(cno), node->recv_evd);
		EXPECT_OK(dat_evd_dequeue(node->recv_evd, &event));
		EXPECT_EQ(event.event_data.dto_completion_event_data.user_cookie.as_64, i);
	}
}

TEST(cno_wait_is_interrupted)
{
	struct waiter waiter;
	DAT_CNO_HANDLE cno;

	node_open(node);
	cno = make_cno(node);
	make_feeder(cno);
	start_cno_waiter(&waiter, cno);
	interrupt_waiter(&waiter);
	EXPECT_RET(finish_waiter(&waiter), DAT_INTERRUPTED_CALL);
}

TEST(cno_wait_ends_with_last_evd)
{
	DAT_EVD_HANDLE first, second;
	struct waiter waiters[2];
	DAT_CNO_HANDLE cno;

	node_open(node);
	cno = make_cno(node);
	first = make_feeder(cno);
	second = make_feeder(cno);
	for (size_t i = 0; i < ARRAY_SIZE(waiters); i++)
		start_cno_waiter(&waiters[i], cno);
	EXPECT_OK(dat_evd_free(first));
	EXPECT(stays_blocked(&waiters[0]));
	EXPECT_OK(dat_evd_free(second));
	for (size_t i = 0; i < ARRAY_SIZE(waiters); i++) {
		finish_waiter(&waiters[i]);
		EXPECT_EQ(waiters[i].notifier, DAT_HANDLE_NULL);
	}
}

TEST(cno_wait_yields_to_evd_waiter)
{
	struct waiter waiter;
	DAT_CNO_HANDLE cno;
	DAT_EVD_HANDLE evd;

	node_open(node);
	cno = make_cno(node);
	evd = make_feeder(cno);
	start_evd_waiter(&waiter, evd, 1);
	EXPECT_OK(post_software(evd, 1));
	EXPECT_OK(finish_waiter(&waiter));
	expect_silent(cno);
}

static void *feed(void *evd)
{
	for (size_t i = 0; i < scaled(FEEDER_LENGTH); i++)
		EXPECT_OK(post_software(evd, i));
	return NULL;
}

/* The consumer does as the manual says: after each notification it empties every EVD. */
TEST(cno_wait_loses_no_wakeup)
{
	size_t taken[FEEDERS] = {}, total = 0;
	DAT_EVD_HANDLE evds[FEEDERS];
	pthread_t threads[FEEDERS];
	DAT_CNO_HANDLE cno;
	DAT_EVENT event;

	node_open(node);
	cno = make_cno(node);
	for (int i = 0; i < FEEDERS; i++) {
		evds[i] = make_feeder(cno);
		EXPECT_EQ(pthread_create(&threads[i], NULL, feed, evds[i]), 0);
	}
	while (total < FEEDERS * scaled(FEEDER_LENGTH)) {
		next_notifier(cno);
		for (int i = 0; i < FEEDERS; i++)
			for (; dat_evd_dequeue(evds[i], &event) == DAT_SUCCESS; total++)
				EXPECT_EQ(event.event_data.software_event_data.pointer, taken[i]++);
	}
	for (int i = 0; i < FEEDERS; i++)
		EXPECT_EQ(pthread_join(threads[i], NULL), 0);
}

TEST(cno_wait_names_each_evd_that_fired)
{
	DAT_EVD_HANDLE evds[FEEDERS];
	DAT_CNO_HANDLE cno;
	DAT_EVENT event;

	node_open(node);
	cno = make_cno(node);
	for (int i = 0; i < FEEDERS; i++) {
		evds[i] = make_feeder(cno);
		EXPECT_OK(post_software(evds[i], i));
	}
	for (int i = 0; i < FEEDERS; i++)
		EXPECT_OK(dat_evd_dequeue(next_notifier(cno), &event));
}

TEST(evd_disable_silences_cno)
{
	DAT_CNO_HANDLE cno;
	DAT_EVD_HANDLE evd;

	node_open(node);
	cno = make_cno(node);
	evd = make_feeder(cno);
	EXPECT_OK(dat_evd_disable(evd));
	EXPECT_OK(post_software(evd, 1));
	expect_silent(cno);
	expect_software(evd, 1);
	EXPECT_OK(dat_evd_enable(evd));
	EXPECT_OK(post_software(evd, 2));
	EXPECT_EQ(next_notifier(cno), evd);
}

TEST(evd_enable_resumes_completions)
{
	DAT_CNO_HANDLE cno;

	pair_open(&pair, NULL);
	cno = make_cno(node);
	EXPECT_OK(dat_evd_create(node->ia, 16, cno, DAT_EVD_DTO_FLAG, &node->recv_evd));
	pair.server_ep = make_ep(node, NULL);
	pair_connect(&pair);
	EXPECT_OK(dat_evd_disable(node->recv_evd));
	send_to_server(1);
	expect_silent(cno);
	EXPECT_DTO(node->recv_evd, 1);
	EXPECT_OK(dat_evd_enable(node->recv_evd));
	send_to_server(2);
	EXPECT_EQ(next_notifier(cno), node->recv_evd);
}

TEST(evd_resize_keeps_notification)
{
	DAT_CNO_HANDLE cno;
	DAT_EVD_HANDLE evd;

	node_open(node);
	cno = make_cno(node);
	evd = make_feeder(cno);
	EXPECT_OK(post_software(evd, 1));
	EXPECT_OK(dat_evd_resize(evd, 2 * FEEDER_LENGTH));
	EXPECT_EQ(next_notifier(cno), evd);
	expect_software(evd, 1);
	expect_silent(cno);
}

TEST(evd_modify_cno)
{
	DAT_CNO_HANDLE old, new;
	DAT_EVD_HANDLE evd;

	node_open(node);
	old = make_cno(node);
	new = make_cno(node);
	make_feeder(old);
	make_feeder(new);
	evd = make_feeder(old);
	EXPECT_OK(dat_evd_modify_cno(evd, new));
	EXPECT_EQ(query_evd(evd).cno_handle, new);
	EXPECT_OK(post_software(evd, 1));
	EXPECT_EQ(next_notifier(new), evd);
	expect_silent(old);
	expect_software(evd, 1);

	EXPECT_OK(dat_evd_modify_cno(evd, DAT_HANDLE_NULL));
	EXPECT_EQ(query_evd(evd).cno_handle, DAT_HANDLE_NULL);
	EXPECT_OK(post_software(evd, 2));
	expect_silent(new);
}

struct agent_log {
	unsigned int calls;
	DAT_EVD_HANDLE evd;
};

static void log_call(DAT_PVOID instance, DAT_EVD_HANDLE evd)
{
	struct agent_log *log = instance;

	log->evd = evd;
	__atomic_add_fetch(&log->calls, 1, __ATOMIC_RELEASE);
}

static unsigned int calls_of(struct agent_log *log)
{
	return __atomic_load_n(&log->calls, __ATOMIC_ACQUIRE);
}

static DAT_OS_WAIT_PROXY_AGENT logging_agent(struct agent_log *log)
{
	return (DAT_OS_WAIT_PROXY_AGENT){ log, log_call };
}

TEST(cno_agent_is_called_once)
{
	struct agent_log log = {};
	DAT_CNO_PARAM param;
	DAT_CNO_HANDLE cno;
	DAT_EVD_HANDLE evd;

	node_open(node);
	EXPECT_OK(dat_cno_create(node->ia, logging_agent(&log), &cno));
	param = query_cno(cno);
#if DAT_VERSION_MAJOR >= 2
	EXPECT_EQ(param.proxy_type, DAT_PROXY_TYPE_AGENT);
	EXPECT_EQ(param.proxy.agent.instance_data, &log);
	EXPECT_EQ(param.proxy.agent.proxy_agent_func, log_call);
#else
	EXPECT_EQ(param.agent.instance_data, &log);
	EXPECT_EQ(param.agent.proxy_agent_func, log_call);
#endif
	evd = make_feeder(cno);
	EXPECT_OK(post_software(evd, 1));
	EXPECT_SOON(calls_of(&log));
	EXPECT_EQ(log.evd, evd);
	expect_software(evd, 1);
	EXPECT_OK(post_software(evd, 2));
	usleep(quiet_us());
	EXPECT_EQ(calls_of(&log), 1);
	EXPECT_OK(dat_evd_free(evd));
	EXPECT_OK(dat_cno_free(cno));
}

TEST(cno_agent_and_waiter_both_hear)
{
	struct agent_log log = {};
	struct waiter waiter;
	DAT_CNO_HANDLE cno;
	DAT_EVD_HANDLE evd;

	node_open(node);
	EXPECT_OK(dat_cno_create(node->ia, logging_agent(&log), &cno));
	evd = make_feeder(cno);
	start_cno_waiter(&waiter, cno);
	EXPECT_OK(post_software(evd, 1));
	EXPECT_OK(finish_waiter(&waiter));
	EXPECT_EQ(waiter.notifier, evd);
	EXPECT_SOON(calls_of(&log) == 1);
}

TEST(cno_modify_agent)
{
	struct agent_log old = {}, new = {};
	DAT_CNO_HANDLE cno;
	DAT_EVD_HANDLE evd;

	node_open(node);
	cno = make_cno(node);
	evd = make_feeder(cno);
	EXPECT_OK(dat_cno_modify_agent(cno, logging_agent(&old)));
	EXPECT_OK(dat_cno_modify_agent(cno, logging_agent(&new)));
	EXPECT_OK(post_software(evd, 1));
	EXPECT_SOON(calls_of(&new));
	expect_software(evd, 1);

	EXPECT_OK(dat_cno_modify_agent(cno, logging_agent(&old)));
	EXPECT_OK(dat_cno_modify_agent(cno, DAT_OS_WAIT_PROXY_AGENT_NULL));
	EXPECT_OK(post_software(evd, 2));
	EXPECT_EQ(next_notifier(cno), evd);
	EXPECT_EQ(calls_of(&old), 0);
	EXPECT_EQ(calls_of(&new), 1);
}

static DAT_CNO_HANDLE agent_cno;

/* The usual agent: it empties the EVD and installs itself again. */
static void take_and_rearm(DAT_PVOID instance, DAT_EVD_HANDLE evd)
{
	DAT_EVENT event;

	EXPECT_OK(dat_cno_modify_agent(agent_cno,
				       (DAT_OS_WAIT_PROXY_AGENT){ instance, take_and_rearm }));
	while (dat_evd_dequeue(evd, &event) == DAT_SUCCESS)
		log_call(instance, evd);
}

TEST(cno_agent_may_call_dat)
{
	struct agent_log log = {};

	pair_start(&pair);
	EXPECT_OK(dat_cno_create(node->ia, (DAT_OS_WAIT_PROXY_AGENT){ &log, take_and_rearm },
				 &agent_cno));
	EXPECT_OK(dat_evd_modify_cno(node->recv_evd, agent_cno));
	for (unsigned int i = 1; i <= 10; i++) {
		send_to_server(i);
		EXPECT_SOON(calls_of(&log) == i);
	}
}

TEST(cno_agent_hears_of_close)
{
	struct agent_log log = { .evd = &log };
	DAT_CNO_HANDLE cno;

	pair_open(&pair, NULL);
	EXPECT_OK(dat_cno_create(node->ia, logging_agent(&log), &cno));
	make_feeder(cno);
	node_close(node);
	EXPECT_SOON(calls_of(&log));
	EXPECT_EQ(log.evd, DAT_HANDLE_NULL);
}

#if DAT_VERSION_MAJOR >= 2
static DAT_CNO_HANDLE make_fd_cno(DAT_FD *fd)
{
	DAT_CNO_HANDLE cno;

	EXPECT_OK(provider_of(node)->cno_fd_create_func(provider_ia(node), fd, &cno));
	return cno;
}

static bool readable(int fd, unsigned int microseconds)
{
	struct pollfd entry = { fd, POLLIN };

	EXPECT_SYS(poll(&entry, 1, microseconds / 1000));
	return entry.revents & POLLIN;
}

static DAT_EVD_HANDLE trigger_of(DAT_CNO_HANDLE cno)
{
	DAT_EVD_HANDLE evd;

	EXPECT_OK(CALLS(cno)->cno_trigger_func(cno, &evd));
	return evd;
}

TEST(cno_fd_create)
{
	DAT_CNO_HANDLE cno;
	DAT_FD fd;

	node_open(node);
	cno = make_fd_cno(&fd);
	EXPECT_EQ(query_cno(cno).proxy_type, DAT_PROXY_TYPE_FD);
	EXPECT_EQ(query_cno(cno).proxy.fd, fd);
	EXPECT_SYS(fcntl(fd, F_GETFD));
	EXPECT_OK(dat_cno_free(cno));
	EXPECT_ERRNO(fcntl(fd, F_GETFD), EBADF);

	EXPECT_BAD_HANDLE(provider_of(node)->cno_fd_create_func(node->pz, &fd, &cno));
	EXPECT_BAD_PARAMETER(provider_of(node)->cno_fd_create_func(provider_ia(node), NULL, &cno));
	EXPECT_BAD_PARAMETER(provider_of(node)->cno_fd_create_func(provider_ia(node), &fd, NULL));
}

TEST(cno_fd_in_poll)
{
	DAT_EVD_HANDLE first, second;
	DAT_CNO_HANDLE cno;
	DAT_FD fd;

	node_open(node);
	cno = make_fd_cno(&fd);
	first = make_feeder(cno);
	second = make_feeder(cno);
	for (int i = 0; i < 4; i++) {
		DAT_EVD_HANDLE evd = i % 2 ? first : second;

		EXPECT(!readable(fd, 0));
		EXPECT_OK(post_software(evd, i));
		EXPECT(readable(fd, patience_us()));
		EXPECT_EQ(trigger_of(cno), evd);
		expect_software(evd, i);
	}
}

TEST(cno_fd_in_epoll)
{
	struct epoll_event entry = { .events = EPOLLIN | EPOLLET };
	int epoll = EXPECT_SYS(epoll_create1(0));
	DAT_CNO_HANDLE cno;
	DAT_FD fd;

	pair_start(&pair);
	cno = make_fd_cno(&fd);
	EXPECT_OK(dat_evd_modify_cno(node->recv_evd, cno));
	EXPECT_SYS(epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &entry));
	for (int i = 0; i < 10; i++) {
		EXPECT_EQ(epoll_wait(epoll, &entry, 1, 0), 0);
		send_to_server(i);
		EXPECT_EQ(epoll_wait(epoll, &entry, 1, patience_us() / 1000), 1);
		EXPECT_EQ(trigger_of(cno), node->recv_evd);
		EXPECT_DTO(node->recv_evd, i);
	}
}

TEST(cno_trigger)
{
	DAT_EVD_HANDLE evd, found = DAT_HANDLE_NULL;
	DAT_CNO_HANDLE cno;

	node_open(node);
	cno = make_cno(node);
	evd = make_feeder(cno);
	EXPECT_EITHER(CALLS(cno)->cno_trigger_func(cno, &found), DAT_SUCCESS, DAT_QUEUE_EMPTY);
	EXPECT_EQ(found, DAT_HANDLE_NULL);
	EXPECT_OK(post_software(evd, 1));
	EXPECT_BAD_PARAMETER(CALLS(cno)->cno_trigger_func(cno, NULL));
	EXPECT_EQ(trigger_of(cno), evd);
}
#endif
