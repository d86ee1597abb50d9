// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* A connected process that does nothing is never woken. */
#include <dirent.h>
#include <signal.h>

#include "safety.h"

#define IDLE_US		(3 * SECOND_US)

/* Leaves a receive posted, and completions that nobody takes: one of them suppressed. */
static void use_and_leave(struct pair *pair)
{
	DAT_LMR_TRIPLET message;

	pair_start(pair);
	pair_exchange(pair);
	message = local_segment(&pair->client.buffer, 0, 8);
	for (int i = 0; i < 3; i++)
		EXPECT_OK(post_recv(pair->server_ep, local_segment(&pair->server.buffer, 0, 8), i));
	EXPECT_OK(post_send(pair->client_ep, message, 0));
	EXPECT_OK(dat_ep_post_send(pair->client_ep, 1, &message, cookie(1),
				   DAT_COMPLETION_SUPPRESS_FLAG));
}

static void *wait_on_evd(void *evd)
{
	DAT_EVENT event;
	DAT_COUNT more;

	dat_evd_wait(evd, DAT_TIMEOUT_INFINITE, 1, &event, &more);
	FAIL("the wait ended");
}

static void be_idle(void *unused)
{
	struct pair usual, watched;
	DAT_CNO_HANDLE cno;
	DAT_EVD_HANDLE evd;
	uint64_t seconds;

	use_and_leave(&usual);
	/* The module looks for a stall on this connection four times a second. */
	seconds = admin_set(PARAMETERS "peer_timeout", 1);
	use_and_leave(&watched);
	admin_set(PARAMETERS "peer_timeout", seconds);
	start_thread(wait_on_evd, watched.client.conn_evd);
	start_thread(wait_on_evd, watched.client.recv_evd);
	EXPECT_OK(dat_cno_create(watched.server.ia, DAT_OS_WAIT_PROXY_AGENT_NULL, &cno));
	EXPECT_OK(dat_evd_modify_cno(watched.server.conn_evd, cno));
	EXPECT_OK(dat_evd_modify_cno(watched.server.request_evd, cno));
	raise(SIGSTOP);
	dat_cno_wait(cno, DAT_TIMEOUT_INFINITE, &evd);
	FAIL("the wait ended");
}

static int is_thread(const struct dirent *entry)
{
	return entry->d_name[0] != '.';
}

/* Of all the threads of @process, once each is asleep. */
static uint64_t count_switches(pid_t process)
{
	struct dirent **threads;
	uint64_t switches = 0;
	char path[512];
	int count;

	snprintf(path, sizeof(path), "/proc/%d/task", process);
	count = scandir(path, &threads, is_thread, NULL);
	/* Three that wait, and the helper. */
	EXPECT_EQ(count, 4);
	for (int i = 0; i < count; i++) {
		EXPECT_SOON(is_asleep(atoi(threads[i]->d_name)));
		snprintf(path, sizeof(path), "/proc/%d/task/%s/status", process,
			 threads[i]->d_name);
		switches += read_labelled(path, "\nvoluntary_ctxt_switches:") +
			    read_labelled(path, "\nnonvoluntary_ctxt_switches:");
	}
	return switches;
}

TEST(idle_process_is_never_woken)
{
	uint64_t switches;
	pid_t child;

	admin_start();
	become_nobody();
	child = spawn(be_idle, NULL);
	await_stop(child);
	EXPECT_SYS(kill(child, SIGCONT));
	/* The helper thread has yet to take the last completions from their CQs. */
	usleep(6 * quiet_us());
	switches = count_switches(child);
	usleep(IDLE_US);
	EXPECT_EQ(count_switches(child), switches);
}
