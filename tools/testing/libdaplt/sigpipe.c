// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * siw raises SIGPIPE in a post whose peer leaves just then. connect-races meets that once in
 * about 1,500 rounds; here a write() that raises it in every doorbell stands in for the peer.
 */
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "fixture.h"

static __thread bool peer_leaves;
static unsigned int raised, handled;

ssize_t write(int fd, const void *data, size_t length)
{
	if (peer_leaves) {
		raised++;
		raise(SIGPIPE);
	}
	return syscall(SYS_write, fd, data, length);
}

static void post_as_the_peer_leaves(void)
{
	DAT_LMR_TRIPLET none = {};
	struct pair pair;

	if (!transport_is("siw"))
		SKIP("only siw posts through a socket");
	pair_start(&pair);
	EXPECT_OK(dat_ep_post_recv(pair.server_ep, 0, &none, cookie(1), 0));
	peer_leaves = true;
	EXPECT_OK(dat_ep_post_send(pair.client_ep, 0, &none, cookie(1), 0));
	peer_leaves = false;
	EXPECT_EQ(raised, 1);
	EXPECT_DTO(pair.server.recv_evd, 1);
}

static void write_to_a_broken_pipe(void *unused)
{
	int ends[2];

	EXPECT_SYS(pipe(ends));
	close(ends[0]);
	EXPECT_EQ(write(ends[1], "", 1), -1);
}

TEST(sigpipe_kills_only_outside_a_post)
{
	int status;

	post_as_the_peer_leaves();
	EXPECT_SYS(waitpid(spawn(write_to_a_broken_pipe, NULL), &status, 0));
	EXPECT(WIFSIGNALED(status) && WTERMSIG(status) == SIGPIPE);
}

static void count_signal(int number)
{
	handled++;
}

TEST(sigpipe_keeps_the_handler_of_the_program)
{
	signal(SIGPIPE, count_signal);
	post_as_the_peer_leaves();
	handled = 0;
	write_to_a_broken_pipe(NULL);
	EXPECT_EQ(handled, 1);
}

TEST(sigpipe_stays_ignored)
{
	signal(SIGPIPE, SIG_IGN);
	post_as_the_peer_leaves();
	write_to_a_broken_pipe(NULL);
}
