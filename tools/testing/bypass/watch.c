// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The filter allows nothing: the kernel stops the thread at each system call, and
 * tells a supervisor thread, which counts the call and then lets it run. A filter
 * that killed could not be lifted between the calls under test, or say what it saw.
 */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <rdma/ib_user_verbs.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "harness.h"
#include "uverbs.h"
#include "watch.h"

static int listener = -1;
/* The supervisor changes this only while the watched thread is stopped. */
static struct tally seen;

/* The command POST_SEND with no request in it, which only says "look at the queue". */
static bool is_doorbell(const struct seccomp_data *call)
{
	const struct ib_uverbs_cmd_hdr *header = (void *)(uintptr_t)call->args[1];
	const struct ib_uverbs_post_send *post = (void *)(header + 1);

	return call->nr == SYS_write && is_uverbs(call->args[0]) &&
	       call->args[2] == sizeof(*header) + sizeof(*post) &&
	       header->command == IB_USER_VERBS_CMD_POST_SEND && !post->wr_count;
}

static void count_one(int fd)
{
	struct seccomp_notif_resp answer = { .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE };
	struct seccomp_notif call = {};

	EXPECT_SYS(ioctl(fd, SECCOMP_IOCTL_NOTIF_RECV, &call));
	if (is_doorbell(&call.data))
		seen.doorbells++;
	else if (!seen.others++)
		seen.first_other = call.data.nr;
	answer.id = call.id;
	EXPECT_SYS(ioctl(fd, SECCOMP_IOCTL_NOTIF_SEND, &answer));
}

static void *supervise(void *unused)
{
	/* Once it has the filter, the thread could not wake this one. */
	EXPECT_SOON(__atomic_load_n(&listener, __ATOMIC_ACQUIRE) >= 0);
	for (;;)
		count_one(listener);
	return NULL;
}

/* The two threads only ever take turns, and waking another CPU is slow in a guest. */
static void stay_on_this_cpu(void)
{
	int cpu = EXPECT_SYS(sched_getcpu());
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(cpu, &one);
	EXPECT_SYS(sched_setaffinity(0, sizeof(one), &one));
}

void watch_thread(void)
{
	struct sock_filter stop_all = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF);
	struct sock_fprog filter = { 1, &stop_all };
	pthread_t supervisor;
	int fd;

	stay_on_this_cpu();
	EXPECT_EQ(pthread_create(&supervisor, NULL, supervise, NULL), 0);
	EXPECT_SYS(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	fd = EXPECT_SYS(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
				SECCOMP_FILTER_FLAG_NEW_LISTENER, &filter));
	__atomic_store_n(&listener, fd, __ATOMIC_RELEASE);
}

struct tally watch_take(void)
{
	struct tally taken = seen;

	seen = (struct tally){};
	return taken;
}
