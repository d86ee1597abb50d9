// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* What the provider costs a process: system calls, threads and libraries. */
#include <dirent.h>
#include <signal.h>
#include <sys/mman.h>

#include "admin.h"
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
	/* The helper thread arms the CQs that were left unarmed, and holds their lock meanwhile. */
	usleep(4 * quiet_us());
	enter(subject, PREPARED);
	while (!has_entered(subject, TRACED))
		;
	subject->measured(&pair);
	enter(subject, DONE);
	for (;;)
		;
}

/* Counts the system calls of @measured. Each must be a write(), the doorbell of rxe and siw. */
static int count_doorbells(void (*prepare)(struct pair *), void (*measured)(struct pair *))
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
		EXPECT_STR(name, "write");
		total += calls;
	}
	return total;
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

TEST(no_system_call_to_post_a_receive)
{
	EXPECT_EQ(count_doorbells(NULL, post_receives), 0);
}

/* libsiw does not ring while the kernel is still working on the queue. */
TEST(only_the_drivers_doorbell_for_a_request)
{
	int doorbells = count_doorbells(NULL, post_each_kind);

	EXPECT_LE(doorbells, 3 * POSTS);
	EXPECT_GE(doorbells, transport_is("siw") ? 1 : 3 * POSTS);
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
	EXPECT_EQ(count_doorbells(queue_events, dequeue_events), 0);
}

static void poll_once(struct pair *pair)
{
	DAT_EVENT event;

	EXPECT_EQ(dat_evd_dequeue(pair->server.recv_evd, &event), DAT_QUEUE_EMPTY);
}

TEST(no_system_call_to_poll)
{
	EXPECT_EQ(count_doorbells(NULL, poll_once), 0);
}

static int is_other_thread(const struct dirent *entry)
{
	return entry->d_name[0] != '.' && atoi(entry->d_name) != gettid();
}

static pid_t find_helper(void)
{
	struct dirent **names;

	EXPECT_EQ(scandir("/proc/self/task", &names, is_other_thread, NULL), 1);
	return atoi(names[0]->d_name);
}

TEST(one_helper_thread_while_an_ia_is_open)
{
	struct pair pair;
	pid_t helper;

	for (int round = 0; round < 2; round++) {
		EXPECT_EQ(count_files("/proc/self/task"), 1);
		pair_start(&pair);
		pair_exchange(&pair);
		helper = find_helper();
		node_close(&pair.client);
		EXPECT_EQ(find_helper(), helper);
		node_close(&pair.server);
		/* A thread that has been joined can stay listed for a moment. */
		EXPECT_SOON(count_files("/proc/self/task") == 1);
	}
}

/* The opener blocks its signals only afterwards, so the helper has inherited no mask. */
TEST(helper_thread_takes_no_signal)
{
	struct node node;
	sigset_t all;

	node_open(&node);
	EXPECT_SOON(is_asleep(find_helper()));
	EXPECT_SYS(sigprocmask(SIG_BLOCK, NULL, &all));
	EXPECT(sigisemptyset(&all));
	sigfillset(&all);
	EXPECT_SYS(sigprocmask(SIG_SETMASK, &all, NULL));
	for (int number = 1; number <= SIGRTMAX; number++) {
		if (number == SIGKILL || number == SIGSTOP || !sigismember(&all, number))
			continue;
		EXPECT_SYS(kill(getpid(), number));
		usleep(1000);
		EXPECT_EQ(sigtimedwait(&all, NULL, &(struct timespec){}), number);
	}
}

static void expect_libraries(FILE *list)
{
	bool has_registry = false, has_verbs = false;
	char line[512];

	EXPECT(list);
	while (fgets(line, sizeof(line), list)) {
		if (strstr(line, "librdmacm"))
			FAIL("%s", line);
		has_registry |= !!strstr(line, "libdat2.so");
		has_verbs |= !!strstr(line, "libibverbs.so");
	}
	EXPECT(has_registry && has_verbs);
}

TEST(libibverbs_and_no_librdmacm)
{
	struct pair pair;

	expect_libraries(popen("ldd \"$BUILD/lib/libdaplt.so.2\"", "r"));
	pair_start(&pair);
	expect_libraries(fopen("/proc/self/maps", "r"));
}
