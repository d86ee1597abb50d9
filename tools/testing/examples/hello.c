// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Runs tools/examples/hello as its opening comment says to. */
#include <sys/wait.h>

#include "fixture.h"

/* Starts the example with its output and errors on the returned stream. */
static FILE *start(const char *adapter, const char *arguments)
{
	char command[1024];
	FILE *output;

	snprintf(command, sizeof(command), "exec '%s/examples/hello' '%s' %s 2>&1",
		 env_string("BUILD"), adapter, arguments);
	output = popen(command, "r");
	EXPECT(output);
	return output;
}

static void expect_line(FILE *output, const char *beginning)
{
	char line[512] = "";

	if (!fgets(line, sizeof(line), output) || strncmp(line, beginning, strlen(beginning)))
		FAIL("got \"%s\", wanted \"%s\"", line, beginning);
}

static void expect_exit(FILE *output, int wanted)
{
	char rest[512] = "";
	int status;

	if (fgets(rest, sizeof(rest), output))
		FAIL("more output: %s", rest);
	status = pclose(output);
	EXPECT(WIFEXITED(status));
	EXPECT_EQ(WEXITSTATUS(status), wanted);
}

static FILE *start_client(const char *adapter, unsigned int port, const char *text)
{
	char arguments[512];

	snprintf(arguments, sizeof(arguments), "%u %s '%s'", port, env_string("ADDRESS"), text);
	return start(adapter, arguments);
}

static void converse(const char *text, const char *answer)
{
	unsigned int port = next_qualifier();
	FILE *server, *client;
	char arguments[16];

	snprintf(arguments, sizeof(arguments), "%u", port);
	server = start(env_string("IA"), arguments);
	expect_line(server, "listening\n");
	client = start_client(env_string("IA"), port, text);
	expect_line(client, answer);
	expect_exit(client, 0);
	expect_exit(server, 0);
}

TEST(hello_answers_in_capitals)
{
	converse("some text, 123", "SOME TEXT, 123\n");
}

TEST(hello_with_empty_text)
{
	converse("", "\n");
}

TEST(hello_without_server)
{
	FILE *client = start_client(env_string("IA"), next_qualifier(), "text");

	expect_line(client, "hello: cannot connect: event 0x4003");
	expect_exit(client, 1);
}

TEST(hello_with_bad_arguments)
{
	FILE *output = start(env_string("IA"), "70000");
	char text[258] = "";

	expect_line(output, "hello: 70000 is not a port");
	expect_exit(output, 2);
	output = start("no-such-adapter", "7000");
	expect_line(output, "hello: cannot open the adapter: DAT_PROVIDER_NOT_FOUND");
	expect_exit(output, 1);
	memset(text, 'x', sizeof(text) - 1);
	output = start_client(env_string("IA"), next_qualifier(), text);
	expect_line(output, "hello: the text is longer than 256 bytes");
	expect_exit(output, 1);
}
