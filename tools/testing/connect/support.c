// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Helpers of the connection suites. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/wait.h>

#include "connect.h"

#define COMMAND_SIZE 1024

union address parse_address(const char *text, unsigned int port)
{
	union address address = { .v6 = { .sin6_port = htons(port) } };

	if (inet_pton(AF_INET, text, &address.v4.sin_addr) == 1)
		address.any.sa_family = AF_INET;
	else if (inet_pton(AF_INET6, text, &address.v6.sin6_addr) == 1)
		address.any.sa_family = AF_INET6;
	else
		FAIL("not an address: %s", text);
	return address;
}

bool same_host(const struct sockaddr *a, const struct sockaddr *b)
{
	const union address *x = (const void *)a, *y = (const void *)b;

	if (!a || !b || a->sa_family != b->sa_family)
		return false;
	if (a->sa_family == AF_INET)
		return x->v4.sin_addr.s_addr == y->v4.sin_addr.s_addr;
	return IN6_ARE_ADDR_EQUAL(&x->v6.sin6_addr, &y->v6.sin6_addr);
}

void await_ia(const char *name)
{
	DAT_EVD_HANDLE async = DAT_HANDLE_NULL;
	DAT_IA_HANDLE ia;

	EXPECT_SOON(dat_ia_open((DAT_NAME_PTR)name, 1, &async, &ia) == DAT_SUCCESS);
	EXPECT_OK(dat_ia_close(ia, ABRUPT));
}

/* A worker's name has a plus while it runs a work. One that waits for TCP is in state S. */
void await_siw_workers(void)
{
	const char *busy = "grep -Eqs '[+](daplt[a-z_]*|siw_cm_wq)[)] [RD]' /proc/[0-9]*/stat";

	if (IWARP)
		EXPECT_SOON(system(busy));
}

DAT_RETURN connect_with(DAT_EP_HANDLE ep, DAT_IA_ADDRESS_PTR address, DAT_CONN_QUAL qualifier,
			DAT_TIMEOUT timeout, DAT_COUNT size, const void *data)
{
	return dat_ep_connect(ep, address, qualifier, timeout, size, (void *)data,
			      DAT_QOS_BEST_EFFORT, DAT_CONNECT_DEFAULT_FLAG);
}

DAT_EP_PARAM query_ep(DAT_EP_HANDLE ep)
{
	DAT_EP_PARAM param;

	EXPECT_OK(dat_ep_query(ep, DAT_EP_FIELD_ALL, &param));
	return param;
}

DAT_CR_PARAM query_request(DAT_CR_HANDLE request)
{
	DAT_CR_PARAM param;

	EXPECT_OK(dat_cr_query(request, DAT_CR_FIELD_ALL, &param));
	return param;
}

DAT_EP_STATE state_of(DAT_EP_HANDLE ep)
{
	DAT_BOOLEAN recv_idle, request_idle;
	DAT_EP_STATE state;

	EXPECT_OK(dat_ep_get_status(ep, &state, &recv_idle, &request_idle));
	return state;
}

DAT_EP_HANDLE make_small_ep(const struct node *node)
{
	DAT_EP_ATTR attr = ep_attributes(node);

	attr.max_recv_dtos = 2;
	attr.max_request_dtos = 2;
	attr.max_recv_iov = 1;
	attr.max_request_iov = 1;
	attr.max_rdma_read_iov = 1;
	attr.max_rdma_write_iov = 1;
	return make_ep(node, &attr);
}

DAT_EP_HANDLE make_ep_on(const struct node *node, DAT_EVD_HANDLE evd)
{
	DAT_EP_ATTR attr = ep_attributes(node);
	DAT_EP_HANDLE ep;

	EXPECT_OK(dat_ep_create(node->ia, node->pz, evd, evd, evd, &attr, &ep));
	return ep;
}

DAT_CONN_QUAL pair_listen(struct pair *pair)
{
	DAT_CONN_QUAL qualifier;

	pair_open(pair, NULL);
	pair->psp = listen_any(&pair->server, &qualifier);
	return qualifier;
}

DAT_CR_HANDLE pair_request(struct pair *pair, DAT_CONN_QUAL qualifier)
{
	start_connect(pair->client_ep, pair->server.address, qualifier);
	return next_request(&pair->server);
}

void pair_accept(struct pair *pair, DAT_CR_HANDLE request)
{
	EXPECT_OK(dat_cr_accept(request, pair->server_ep, 0, NULL));
	EXPECT_OUTCOME(pair->client.conn_evd, pair->client_ep, ESTABLISHED);
	EXPECT_OUTCOME(pair->server.conn_evd, pair->server_ep, ESTABLISHED);
	pair_exchange(pair);
}

void pair_reset(struct pair *pair)
{
	EXPECT_OK(dat_ep_reset(pair->client_ep));
	EXPECT_OK(dat_ep_reset(pair->server_ep));
}

DAT_EVENT test_outcome(const char *file, int line, DAT_EVD_HANDLE evd, DAT_EP_HANDLE ep,
		       unsigned int set)
{
	DAT_EVENT event = test_next_event(file, line, evd);
	DAT_EVENT_NUMBER number = event.event_number;

	if (number < ESTABLISHED || number > UNREACHABLE || !(set & ONE_OF(number)))
		test_fail(file, line, "got %s, wanted %s%s", event_name(number),
			  event_name(ESTABLISHED + __builtin_ctz(set)),
			  set & (set - 1) ? " or the like" : "");
	if (event.event_data.connect_event_data.ep_handle != ep)
		test_fail(file, line, "got %s for another EP", event_name(number));
	if (number != ESTABLISHED)
		test_state(file, line, ep, DAT_EP_STATE_DISCONNECTED);
	return event;
}

void expect_failed_accept(DAT_EVD_HANDLE evd, DAT_EP_HANDLE ep)
{
	DAT_EVENT event = EXPECT_ANY_OF(evd, ep, ONE_OF(ACCEPT_FAILED) | ONE_OF(ESTABLISHED));

	if (event.event_number == ESTABLISHED)
		EXPECT_ANY_OF(evd, ep, ENDED);
}

bool is_empty(DAT_EVD_HANDLE evd)
{
	DAT_EVENT event;

	return DAT_GET_TYPE(dat_evd_dequeue(evd, &event)) == DAT_QUEUE_EMPTY;
}

void *private_data(uint8_t room[DATA_ROOM], size_t length)
{
	fill_pattern(room, DATA_ROOM, length);
	for (size_t i = 0; i < DATA_ROOM; i++)
		room[i] = room[i] ?: 1;
	return room;
}

void expect_private_data(const void *data, size_t size, size_t length, size_t padded)
{
	uint8_t room[DATA_ROOM];

	EXPECT_EQ(size, IWARP ? length : padded);
	EXPECT_MEM(data, private_data(room, length), length);
	EXPECT_BYTES(data + length, size - length, 0);
}

void run_shell(const char *format, ...)
{
	char command[COMMAND_SIZE];
	va_list arguments;

	va_start(arguments, format);
	EXPECT_LT(vsnprintf(command, sizeof(command), format, arguments), sizeof(command));
	va_end(arguments);
	if (system(command))
		FAIL("failed: %s", command);
}

/* The shell that waits to undo has a session of its own, so that it outlives a failed case. */
FILE *change(const char *action, const char *reverse)
{
	FILE *shell;

	EXPECT_SYS(setenv("REVERSE", reverse, 1));
	shell = popen("exec setsid -w sh -c 'read -r _; eval \"$REVERSE\"'", "we");
	EXPECT(shell);
	run_shell("%s", action);
	return shell;
}

FILE *change_parameter(const char *name, unsigned int value)
{
	char path[128], action[COMMAND_SIZE], reverse[COMMAND_SIZE];
	unsigned int old;
	FILE *file;

	snprintf(path, sizeof(path), "/sys/module/daplt/parameters/%s", name);
	file = fopen(path, "re");
	EXPECT(file);
	EXPECT_EQ(fscanf(file, "%u", &old), 1);
	fclose(file);
	snprintf(action, sizeof(action), "echo %u >%s", value, path);
	snprintf(reverse, sizeof(reverse), "echo %u >%s", old, path);
	return change(action, reverse);
}

void undo(FILE *change)
{
	fputc('\n', change);
	EXPECT_EQ(pclose(change), 0);
}

unsigned int count_ids(unsigned int port)
{
	FILE *list = popen("exec rdma resource show cm_id", "re");
	char line[512], wanted[64];
	unsigned int count = 0;

	EXPECT(list);
	snprintf(wanted, sizeof(wanted), "src-addr %s:%u ", env_string("ADDRESS"), port);
	while (fgets(line, sizeof(line), list))
		count += strstr(line, wanted) && strstr(line, "ps TCP");
	EXPECT_EQ(pclose(list), 0);
	return count;
}

struct channel open_channel(void)
{
	struct channel channel;

	EXPECT_SYS(pipe2(channel.ends, O_CLOEXEC));
	return channel;
}

void tell(struct channel *channel, uint64_t value)
{
	EXPECT_EQ(write(channel->ends[1], &value, sizeof(value)), sizeof(value));
}

uint64_t hear(struct channel *channel)
{
	uint64_t value;

	EXPECT_EQ(read(channel->ends[0], &value, sizeof(value)), sizeof(value));
	return value;
}

void kill_and_reap(pid_t child)
{
	int status;

	EXPECT_SYS(kill(child, SIGKILL));
	EXPECT_SYS(waitpid(child, &status, 0));
	EXPECT(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
}
