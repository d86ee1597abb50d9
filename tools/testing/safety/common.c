// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Steps that several of the safety cases take. */
#include <sys/prctl.h>
#include <sys/wait.h>

#include "safety.h"

#define FIRST_USER	100000

void expect_connection_end(const struct node *node)
{
	DAT_EVENT event = NEXT_EVENT(node->conn_evd);

	if (event.event_number != DAT_CONNECTION_EVENT_BROKEN &&
	    event.event_number != DAT_CONNECTION_EVENT_DISCONNECTED)
		FAIL("got %s, wanted the connection's end", event_name(event.event_number));
}

DAT_RETURN bind_window(struct pair *pair, const struct region *region, size_t offset,
		       size_t length, DAT_MEM_PRIV_FLAGS rights, DAT_RMR_HANDLE *rmr,
		       DAT_RMR_TRIPLET *window)
{
	DAT_LMR_TRIPLET segment = local_segment(region, offset, length);
	DAT_RETURN result;
	DAT_EVENT event;

	*window = remote_segment(region, offset, length);
	EXPECT_OK(dat_rmr_create(pair->server.pz, rmr));
	result = dat_rmr_bind(*rmr, region->lmr, &segment, rights, DAT_VA_TYPE_VA, pair->server_ep,
			      cookie(0), DAT_COMPLETION_DEFAULT_FLAG, &window->rmr_context);
	if (result == DAT_SUCCESS) {
		event = EXPECT_EVENT(pair->server.request_evd, DAT_RMR_BIND_COMPLETION_EVENT);
		EXPECT_EQ(event.event_data.rmr_completion_event_data.status, DAT_RMR_BIND_SUCCESS);
	}
	return result;
}

pthread_t start_thread(void *(*run)(void *arg), void *arg)
{
	pthread_t thread;

	EXPECT_EQ(pthread_create(&thread, NULL, run, arg), 0);
	return thread;
}

void stay(void *unused)
{
	pause();
}

void await_stop(pid_t child)
{
	int status;

	EXPECT_SYS(waitpid(child, &status, WUNTRACED));
	EXPECT(WIFSTOPPED(status));
}

void become_new_user(void)
{
	uid_t user = FIRST_USER + getpid();

	EXPECT_SYS(seteuid(0));
	EXPECT_SYS(setresuid(user, user, 0));
	EXPECT_SYS(prctl(PR_SET_DUMPABLE, 1));
}

DAT_RETURN try_software_evd(const struct node *node, DAT_EVD_HANDLE *evd)
{
	return dat_evd_create(node->ia, 8, DAT_HANDLE_NULL, DAT_EVD_SOFTWARE_FLAG, evd);
}
