// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* What the provider costs a process: system calls, threads and libraries. */
#include <dirent.h>
#include <signal.h>
#include <sys/mman.h>

#include "fixture.h"

#define POSTS	12
#define LENGTH	64

enum phase { PREPARING, PREPARED, TRACED, DONE };

/* The subject waits by spinning on this, so that strace sees @measured and nothing else. */
struct subject {
	enum phase phase;
	void (*prepare)(struct pair *pair);
	void (*measured)(struct pair *pair);
};

static void enter(struct subject *subject, enum phase phase)
{
	__atomic_store_n(&subject->phase, phase, __ATOMIC_RELEASE);
}

static bool has_entered(struct subject *subject, enum phase phase)
{
	return __atomic_load_n(&subject->phase, __ATOMIC_ACQUIRE) == phase;
}

static void be_subject(void *arg)
{
	struct subject *subject = arg;
	struct pair pair;

	pair_start(&pair);
	pair_exchange(&pair);
	if (subject->prepare)
		subject->prepare(&pair);
	enter(subject, PREPARED);
	while (!has_entered(subject, TRACED))
		;
	subject->measured(&pair);
	enter(subject, DONE);
	for (;;)
		;
}

/* Runs @measured under "strace -c", and expects @ioctls system calls, all of them ioctls. */
static void expect_ioctls(void (*prepare)(struct pair *), void (*measured)(struct pair *),
			  int ioctls)
{
	struct subject *subject = mmap(NULL, sizeof(*subject), PROT_READ | PROT_WRITE,
				       MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	int calls, total = 0;
	char line[256], name[64];
	pid_t child, tracer;
	FILE *report;

	EXPECT_SYS(subject);
	*subject = (struct subject){ PREPARING, prepare, measured };
	child = spawn(be_subject, subject);
	EXPECT_SOON(has_entered(subject, PREPARED));
	snprintf(line, sizeof(line), "echo $$; exec strace -c -U calls,name -p %d 2>&1", child);
	report = popen(line, "r");
	EXPECT(report && fgets(line, sizeof(line), report));
	tracer = atoi(line);
	EXPECT(fgets(line, sizeof(line), report) && strstr(line, "attached"));
	/* strace reports the attachment after it has told the subject to stop. */
	EXPECT_SOON(is_asleep(tracer));
	enter(subject, TRACED);
	EXPECT_SOON(has_entered(subject, DONE));
	EXPECT_SYS(kill(tracer, SIGINT));
	while (fgets(line, sizeof(line), report)) {
		if (sscanf(line, "%d %63s", &calls, name) != 2 || !strcmp(name, "total"))
			continue;
		EXPECT_STR(name, "ioctl");
		total += calls;
	}
	EXPECT_EQ(total, ioctls);
}

static void post_receives(struct pair *pair)
{
	for (int i = 0; i < POSTS; i++)
		EXPECT_OK(post_recv(pair->server_ep,
				    local_segment(&pair->server.buffer, 0, LENGTH), i));
}

static void post_each_kind(struct pair *pair)
{
	DAT_RMR_TRIPLET remote = remote_segment(&pair->server.buffer, LENGTH, LENGTH);
	DAT_LMR_TRIPLET local = local_segment(&pair->client.buffer, 0, LENGTH);

	post_receives(pair);
	for (int i = 0; i < POSTS; i++) {
		EXPECT_OK(post_send(pair->client_ep, local, i));
		EXPECT_OK(post_write(pair->client_ep, local, remote, i));
		EXPECT_OK(post_read(pair->client_ep, local, remote, i));
	}
}

TEST(one_system_call_per_post)
{
	expect_ioctls(NULL, post_each_kind, 4 * POSTS);
}

static void queue_events(struct pair *pair)
{
	DAT_EVENT event;
	DAT_COUNT more;

	post_each_kind(pair);
	EXPECT_OK(dat_evd_wait(pair->server.recv_evd, patience_us(), POSTS, &event, &more));
	EXPECT_EQ(more, POSTS - 1);
}

static void dequeue_events(struct pair *pair)
{
	DAT_EVENT event;

	for (int i = 1; i < POSTS; i++) {
		EXPECT_OK(dat_evd_dequeue(pair->server.recv_evd, &event));
		EXPECT_EQ(event.event_data.dto_completion_event_data.user_cookie.as_64, i);
	}
}

TEST(no_system_call_to_dequeue)
{
	expect_ioctls(queue_events, dequeue_events, 0);
}

static void poll_once(struct pair *pair)
{
	DAT_EVENT event;

	EXPECT_EQ(dat_evd_dequeue(pair->server.recv_evd, &event), DAT_QUEUE_EMPTY);
}

/* The notification of the last message may have been late. */
static void settle(struct pair *pair)
{
	EXPECT_NO_EVENT(pair->server.recv_evd);
	poll_once(pair);
}

TEST(no_system_call_to_poll_where_notifying_is_cheap)
{
	expect_ioctls(settle, poll_once, is_old_rxe() ? 1 : 0);
}

TEST(one_thread)
{
	struct dirent **names;
	struct pair pair;

	pair_start(&pair);
	pair_exchange(&pair);
	/* ".", ".." and the main thread */
	EXPECT_EQ(scandir("/proc/self/task", &names, NULL, NULL), 3);
}

static void expect_no_verbs_library(FILE *list)
{
	bool has_registry = false;
	char line[512];

	EXPECT(list);
	while (fgets(line, sizeof(line), list)) {
		if (strstr(line, "libibverbs") || strstr(line, "librdmacm"))
			FAIL("%s", line);
		has_registry |= !!strstr(line, "libdat2.so");
	}
	EXPECT(has_registry);
}

TEST(no_verbs_library)
{
	struct pair pair;

	expect_no_verbs_library(popen("ldd \"$BUILD/lib/libdaplt.so.2\"", "r"));
	pair_start(&pair);
	expect_no_verbs_library(fopen("/proc/self/maps", "r"));
}
