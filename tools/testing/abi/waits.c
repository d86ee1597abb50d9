// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Waits on EVDs and CNOs, with no events but the process's own. */
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>

#include "abi.h"

#define SHORT_US	20000
#define LONG_US		1000000000ULL

struct waiter {
	pthread_t thread;
	pid_t task;
	int fd;
	unsigned long command;
	void *args;
	int error;
};

static void *waiter_run(void *arg)
{
	struct waiter *waiter = arg;

	__atomic_store_n(&waiter->task, gettid(), __ATOMIC_RELEASE);
	waiter->error = ioctl(waiter->fd, waiter->command, waiter->args) ? errno : 0;
	return NULL;
}

/* Returns once the thread sleeps in the command. */
static void waiter_start(struct waiter *waiter, int fd, unsigned long command, void *args)
{
	*waiter = (struct waiter){ .fd = fd, .command = command, .args = args };
	EXPECT_EQ(pthread_create(&waiter->thread, NULL, waiter_run, waiter), 0);
	EXPECT_SOON(__atomic_load_n(&waiter->task, __ATOMIC_ACQUIRE) && is_asleep(waiter->task));
}

static int waiter_join(struct waiter *waiter)
{
	EXPECT_EQ(pthread_join(waiter->thread, NULL), 0);
	return waiter->error;
}

static struct raw_evd open_evd(void)
{
	become_nobody();
	return raw_make_evd(raw_open_ia(), RAW_EVD_LENGTH, -1);
}

static struct daplt_evd_wait long_wait(const struct raw_evd *evd)
{
	return ARGS(evd_wait, .evd = evd->handle, .sequence = raw_sequence(evd),
		    .timeout_us = LONG_US);
}

/* The EVD that the CNO has for the caller now, or 0. Its descriptor must agree. */
static uint32_t next_evd(int fd, const struct daplt_cno_create *cno)
{
	struct daplt_cno_wait args = ARGS(cno_wait, .cno = cno->out_handle);

	if (poll_for(cno->out_fd, 0))
		EXPECT_SYS(ioctl(fd, DAPLT_CNO_WAIT, &args));
	else
		EXPECT_ERRNO(ioctl(fd, DAPLT_CNO_WAIT, &args), ETIMEDOUT);
	return args.out_evd;
}

TEST(waits_time_out)
{
	struct raw_evd evd = open_evd();
	uint32_t cno = raw_make_cno(evd.fd).out_handle;
	uint64_t start = now_us();

	EXPECT_ERRNO(raw_wait(&evd, raw_sequence(&evd), 0), ETIMEDOUT);
	EXPECT_ERRNO(raw_wait(&evd, raw_sequence(&evd), SHORT_US), ETIMEDOUT);
	EXPECT_GE(now_us() - start, SHORT_US);
	start = now_us();
	EXPECT_ERRNO(ioctl(evd.fd, DAPLT_CNO_WAIT, &ARGS(cno_wait, .cno = cno,
							 .timeout_us = SHORT_US)), ETIMEDOUT);
	EXPECT_GE(now_us() - start, SHORT_US);
}

TEST(wait_follows_the_true_sequence)
{
	struct raw_evd evd = open_evd();
	uint32_t before = raw_sequence(&evd);

	evd.ring->sequence = before + 100;
	EXPECT_ERRNO(raw_wait(&evd, before, 0), ETIMEDOUT);
	EXPECT_SYS(raw_notify(&evd));
	EXPECT_EQ(raw_sequence(&evd), before + 1);
	EXPECT_SYS(raw_wait(&evd, before, DAPLT_FOREVER));
}

TEST(one_waiter_comes_before_the_cno)
{
	struct raw_evd evd = open_evd();
	struct daplt_cno_create cno = raw_make_cno(evd.fd);
	struct daplt_evd_wait args;
	struct waiter waiter;

	set_cno(&evd, cno.out_handle, 0);
	EXPECT_EQ(next_evd(evd.fd, &cno), 0);
	args = long_wait(&evd);
	waiter_start(&waiter, evd.fd, DAPLT_EVD_WAIT, &args);
	EXPECT_ERRNO(raw_wait(&evd, raw_sequence(&evd), SHORT_US), EBUSY);
	evd.ring->state = DAPLT_RING_READY;
	EXPECT_SYS(raw_notify(&evd));
	EXPECT_EQ(waiter_join(&waiter), 0);
	EXPECT(args.timeout_us > 0 && args.timeout_us < LONG_US);
	EXPECT_EQ(next_evd(evd.fd, &cno), 0);
}

static void ignore(int signal)
{
}

TEST(handlers_end_waits)
{
	struct raw_evd evd = open_evd();
	struct daplt_evd_wait on_evd = long_wait(&evd);
	struct daplt_cno_wait on_cno = ARGS(cno_wait, .cno = raw_make_cno(evd.fd).out_handle,
					    .timeout_us = LONG_US);
	struct waiter waiters[2];

	EXPECT_SYS(sigaction(SIGUSR1,
			     &(struct sigaction){ .sa_handler = ignore, .sa_flags = SA_RESTART },
			     NULL));
	waiter_start(&waiters[0], evd.fd, DAPLT_EVD_WAIT, &on_evd);
	waiter_start(&waiters[1], evd.fd, DAPLT_CNO_WAIT, &on_cno);
	for (int i = 0; i < 2; i++) {
		EXPECT_EQ(pthread_kill(waiters[i].thread, SIGUSR1), 0);
		EXPECT_EQ(waiter_join(&waiters[i]), EINTR);
	}
	EXPECT(on_evd.timeout_us > 0 && on_evd.timeout_us < LONG_US);
	EXPECT(on_cno.timeout_us > 0 && on_cno.timeout_us < LONG_US);
}

static void cancel_waits(bool close_ia)
{
	struct raw_evd evd = open_evd();
	struct daplt_cno_create cno = raw_make_cno(evd.fd);
	struct daplt_evd_wait on_evd = long_wait(&evd);
	struct daplt_cno_wait on_cno = ARGS(cno_wait, .cno = cno.out_handle,
					    .timeout_us = DAPLT_FOREVER);
	struct waiter waiters[2];

	waiter_start(&waiters[0], evd.fd, DAPLT_EVD_WAIT, &on_evd);
	waiter_start(&waiters[1], evd.fd, DAPLT_CNO_WAIT, &on_cno);
	if (close_ia) {
		EXPECT_SYS(ioctl(evd.fd, DAPLT_IA_CLOSE, &ARGS(ia_close)));
	} else {
		EXPECT_SYS(raw_free(evd.fd, evd.handle, DAPLT_TYPE_EVD));
		EXPECT_SYS(raw_free(evd.fd, cno.out_handle, DAPLT_TYPE_CNO));
	}
	EXPECT_EQ(waiter_join(&waiters[0]), ECANCELED);
	EXPECT_EQ(waiter_join(&waiters[1]), ECANCELED);
	EXPECT_EQ(poll_for(cno.out_fd, 0), POLLHUP);
}

TEST(freeing_cancels_waits)
{
	cancel_waits(false);
}

TEST(closing_cancels_waits)
{
	cancel_waits(true);
}

TEST(cno_follows_ring_states)
{
	struct raw_evd evd = open_evd();
	struct daplt_cno_create cno = raw_make_cno(evd.fd);

	EXPECT_EQ(fcntl(cno.out_fd, F_GETFD), FD_CLOEXEC);
	set_cno(&evd, cno.out_handle, 0);
	EXPECT_EQ(next_evd(evd.fd, &cno), 0);
	evd.ring->state = DAPLT_RING_READY;
	EXPECT_SYS(raw_notify(&evd));
	EXPECT_EQ(next_evd(evd.fd, &cno), evd.handle);

	/* From this state, and no other, it takes no call to be ready again. */
	evd.ring->state = DAPLT_RING_REPORTED;
	EXPECT_EQ(next_evd(evd.fd, &cno), 0);
	evd.ring->state = DAPLT_RING_READY;
	EXPECT_EQ(next_evd(evd.fd, &cno), evd.handle);

	set_cno(&evd, cno.out_handle, DAPLT_EVD_DISABLED);
	EXPECT_SYS(raw_notify(&evd));
	EXPECT_EQ(next_evd(evd.fd, &cno), 0);
	set_cno(&evd, cno.out_handle, 0);
	EXPECT_EQ(next_evd(evd.fd, &cno), evd.handle);
}

TEST(cno_takes_turns)
{
	struct raw_evd evds[3] = { open_evd() };
	int fd = evds[0].fd;
	struct daplt_cno_create cno = raw_make_cno(fd);

	for (int i = 0; i < 3; i++) {
		evds[i] = raw_make_evd(fd, 1, -1);
		evds[i].ring->state = DAPLT_RING_READY;
		set_cno(&evds[i], cno.out_handle, 0);
	}
	for (int i = 0; i < 7; i++)
		EXPECT_EQ(next_evd(fd, &cno), evds[i % 3].handle);
}

TEST(cno_wakes_its_waiter)
{
	struct raw_evd evd = open_evd();
	struct daplt_cno_wait args = ARGS(cno_wait, .cno = raw_make_cno(evd.fd).out_handle,
					  .timeout_us = DAPLT_FOREVER);
	struct waiter waiter;

	set_cno(&evd, args.cno, 0);
	waiter_start(&waiter, evd.fd, DAPLT_CNO_WAIT, &args);
	evd.ring->state = DAPLT_RING_READY;
	EXPECT_SYS(raw_notify(&evd));
	EXPECT_EQ(waiter_join(&waiter), 0);
	EXPECT_EQ(args.out_evd, evd.handle);
	EXPECT_EQ(args.out_context, evd.context);
	EXPECT_EQ(args.timeout_us, DAPLT_FOREVER);

	evd.ring->state = DAPLT_RING_IDLE;
	waiter_start(&waiter, evd.fd, DAPLT_CNO_WAIT, &args);
	set_cno(&evd, 0, 0);
	EXPECT_EQ(waiter_join(&waiter), 0);
	EXPECT_EQ(args.out_evd, 0);
}
