// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* A root child that runs its parent's commands, and access to the kernel's text files. */
#include <dirent.h>
#include <fcntl.h>
#include <stdarg.h>
#include <sys/socket.h>

#include "admin.h"

#define TEXT_SIZE	8192

static int line[2];

static void serve(void *unused)
{
	char command[TEXT_SIZE], output[TEXT_SIZE];
	size_t length;
	FILE *shell;

	close(line[0]);
	while (read(line[1], command, sizeof(command)) > 0) {
		test_context("%s", command);
		shell = popen(command, "r");
		EXPECT(shell);
		length = fread(output, 1, sizeof(output) - 1, shell);
		output[length] = '\0';
		EXPECT_EQ(pclose(shell), 0);
		EXPECT_SYS(write(line[1], output, length + 1));
	}
}

void admin_start(void)
{
	EXPECT_SYS(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, line));
	spawn(serve, NULL);
	close(line[1]);
}

const char *admin(const char *format, ...)
{
	static char text[TEXT_SIZE];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	EXPECT_SYS(write(line[0], text, strlen(text) + 1));
	EXPECT_GT(TEMP_FAILURE_RETRY(read(line[0], text, sizeof(text))), 0);
	return text;
}

uint64_t admin_set(const char *path, uint64_t value)
{
	uint64_t old = read_labelled(path, "");

	admin("echo %llu >%s", (unsigned long long)value, path);
	return old;
}

/* The management queue pair, on RoCE, has a PD and a CQ of its own. */
void admin_await_idle_device(void)
{
	const char *idle = transport_is("rxe") ? "pd 1 cq 1 qp 1 cm_id 0 mr 0 ctx 0 srq 0" :
						 "pd 0 cq 0 qp 0 cm_id 0 mr 0 ctx 0 srq 0";
	uint64_t deadline = now_us() + 3ULL * patience_us();
	const char *held;

	while (!strstr(held = admin("rdma resource show $RDMA_DEV"), idle))
		if (now_us() > deadline)
			FAIL("the device still holds %s", held);
}

void write_text(const char *path, const char *format, ...)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC);
	va_list args;

	va_start(args, format);
	if (fd < 0 || vdprintf(fd, format, args) < 0)
		FAIL("writing %s: %s", path, strerror(errno));
	va_end(args);
	close(fd);
}

uint64_t read_labelled(const char *path, const char *label)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	char text[TEXT_SIZE] = {}, *found;

	if (fd < 0 || read(fd, text, sizeof(text) - 1) < 0)
		FAIL("reading %s: %s", path, strerror(errno));
	close(fd);
	found = strstr(text, label);
	if (!found)
		FAIL("%s has no \"%s\"", path, label);
	return strtoull(found + strlen(label), NULL, 0);
}

int count_files(const char *path)
{
	DIR *folder = opendir(path);
	int count = 0;

	EXPECT(folder);
	for (struct dirent *entry; (entry = readdir(folder));)
		count += entry->d_name[0] != '.';
	closedir(folder);
	return count;
}
