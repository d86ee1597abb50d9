// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * peer COMMAND [ARGUMENT...]	runs a command on the other guest
 * peer --serve			answers such requests, in the background
 *
 * A lone COMMAND is shell text. The command gets the caller's standard streams
 * and returns its status, and its process group is killed if the caller dies.
 * Requests use a link of their own, which tests leave alone.
 *
 * Each stream is one connection: the caller connects to PORT, is told a second
 * port, and connects to that once for each of descriptors 0, 1 and 2.
 */
#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/pidfd.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define PORT		514
#define STREAMS		3
#define MAX_WORDS	256
#define RIG_FAILURE	255

static long must(long result, const char *what)
{
	if (result < 0)
		err(RIG_FAILURE, "%s", what);
	return result;
}

static void receive(int fd, void *data, size_t length)
{
	if (recv(fd, data, length, MSG_WAITALL) != length)
		errx(RIG_FAILURE, "the other guest hung up");
}

static int open_socket(const char *variable, in_port_t port,
		       int (*attach)(int, const struct sockaddr *, socklen_t))
{
	struct sockaddr_in address = { .sin_family = AF_INET, .sin_port = port };
	int fd = must(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket");

	if (!inet_aton(getenv(variable) ?: "", &address.sin_addr))
		errx(RIG_FAILURE, "there is no other guest: start one with PEER=");
	must(attach(fd, (struct sockaddr *)&address, sizeof(address)), variable);
	return fd;
}

static int bind_and_listen(int fd, const struct sockaddr *address, socklen_t length)
{
	return bind(fd, address, length) ?: listen(fd, SOMAXCONN);
}

static int dial(int fd, const struct sockaddr *address, socklen_t length)
{
	return connect(fd, address, length);
}

static void __attribute__((__noreturn__)) execute(char *text, size_t length, int listener)
{
	char *words[MAX_WORDS + 1] = {};
	int count = 0;

	setpgid(0, 0);
	for (int i = 0; i < STREAMS; i++)
		dup2(must(accept4(listener, NULL, NULL, SOCK_CLOEXEC), "accept"), i);
	for (char *word = text; word < text + length; word += strlen(word) + 1) {
		if (count == MAX_WORDS)
			errx(RIG_FAILURE, "too many arguments");
		words[count++] = word;
	}
	if (count == 1)
		execlp("bash", "bash", "-c", text, NULL);
	else
		execvp(text, words);
	err(127, "%s", text);
}

static void __attribute__((__noreturn__)) answer(int caller)
{
	int listener = open_socket("RIG_ADDRESS", 0, bind_and_listen), status;
	struct pollfd ends[] = { { caller, POLLIN }, { -1, POLLIN } };
	struct sockaddr_in address;
	socklen_t size = sizeof(address);
	size_t length;
	pid_t child;
	char *text;

	signal(SIGCHLD, SIG_DFL);
	receive(caller, &length, sizeof(length));
	text = alloca(length);
	receive(caller, text, length);
	must(getsockname(listener, (struct sockaddr *)&address, &size), "getsockname");
	must(write(caller, &address.sin_port, sizeof(address.sin_port)), "write");
	child = must(fork(), "fork");
	if (!child)
		execute(text, length, listener);
	setpgid(child, child);
	ends[1].fd = must(pidfd_open(child, 0), "pidfd_open");
	must(poll(ends, 2, -1), "poll");
	if (ends[0].revents)
		kill(-child, SIGKILL);
	must(waitpid(child, &status, 0), "waitpid");
	status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
	send(caller, &status, sizeof(status), MSG_NOSIGNAL);
	exit(0);
}

static void __attribute__((__noreturn__)) serve(void)
{
	int listener = open_socket("RIG_ADDRESS", htons(PORT), bind_and_listen);

	must(daemon(1, 1), "daemon");
	signal(SIGCHLD, SIG_IGN);
	for (;;) {
		int caller = must(accept4(listener, NULL, NULL, SOCK_CLOEXEC), "accept");

		if (!must(fork(), "fork"))
			answer(caller);
		close(caller);
	}
}

/* Copies one stream in a process of its own, so that no stream can block another. */
static pid_t relay(int from, int to, int control)
{
	pid_t child = must(fork(), "fork");
	char data[4096];
	ssize_t length;

	if (child)
		return child;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	close(control);
	while ((length = read(from, data, sizeof(data))) > 0)
		if (write(to, data, length) != length)
			break;
	if (from == STDIN_FILENO)
		shutdown(to, SHUT_WR);
	_exit(0);
}

static int call(char **words)
{
	int control = open_socket("RIG_PEER_ADDRESS", htons(PORT), dial), status;
	pid_t relays[STREAMS];
	size_t length = 0;
	in_port_t port;

	for (char **word = words; *word; word++)
		length += strlen(*word) + 1;
	must(send(control, &length, sizeof(length), MSG_MORE), "send");
	for (char **word = words; *word; word++)
		must(send(control, *word, strlen(*word) + 1, word[1] ? MSG_MORE : 0), "send");
	receive(control, &port, sizeof(port));
	for (int i = 0; i < STREAMS; i++) {
		int stream = open_socket("RIG_PEER_ADDRESS", port, dial);

		relays[i] = i ? relay(stream, i, control) : relay(i, stream, control);
		close(stream);
	}
	receive(control, &status, sizeof(status));
	waitpid(relays[STDOUT_FILENO], NULL, 0);
	waitpid(relays[STDERR_FILENO], NULL, 0);
	return status;
}

int main(int argc, char **argv)
{
	if (argc < 2)
		errx(RIG_FAILURE, "usage: peer COMMAND [ARGUMENT...]");
	if (!strcmp(argv[1], "--serve"))
		serve();
	return call(argv + 1);
}
