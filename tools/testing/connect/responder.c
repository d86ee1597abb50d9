// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The responder, and the first guest's way to use it. */
#include <fcntl.h>
#include <poll.h>

#include "responder.h"

#define MAX_CONNECTIONS	256
#define TICK		(100 * MS)

enum phase { ATTEMPTING, OPEN, OVER };

struct server {
	struct node node;
	DAT_EVD_HANDLE evd;
	struct region window, messages;
	enum phase phases[MAX_CONNECTIONS];
	unsigned int attempts, established, over;
};

static DAT_LMR_TRIPLET message(struct server *server, unsigned int number)
{
	return local_segment(&server->messages, number * ECHO_SIZE, ECHO_SIZE);
}

static DAT_EP_HANDLE new_ep(struct server *server)
{
	DAT_EP_HANDLE ep = make_ep_on(&server->node, server->evd);
	unsigned int number = server->attempts++;

	EXPECT_LT(number, MAX_CONNECTIONS);
	EXPECT_OK(dat_set_consumer_context(ep, cookie(number)));
	EXPECT_OK(post_recv(ep, message(server, number), number));
	return ep;
}

/* The other half is responder_rejects(). */
static void reject(DAT_CR_HANDLE request, struct order *order)
{
	char leave;

	dprintf(STDOUT_FILENO, "%u\n", order->kind);
	EXPECT_EQ(read(STDIN_FILENO, &leave, 1), 1);
	EXPECT_OK(dat_cr_reject(request, sizeof(*order), order));
}

static void answer(struct server *server, DAT_CR_HANDLE request)
{
	DAT_RMR_TRIPLET window = remote_segment(&server->window, 0, WINDOW_SIZE);
	DAT_CR_PARAM param = query_request(request);
	struct order order;

	EXPECT_GE(param.private_data_size, sizeof(order));
	memcpy(&order, param.private_data, sizeof(order));
	if (order.kind == ORDER_ACCEPT)
		EXPECT_OK(dat_cr_accept(request, new_ep(server), sizeof(window), &window));
	if (order.kind == ORDER_CALL_BACK)
		EXPECT_OK(connect_with(new_ep(server), param.remote_ia_address_ptr, order.qualifier,
				       DAT_TIMEOUT_INFINITE, 0, NULL));
	if (order.kind == ORDER_CALL_BACK || order.kind == ORDER_REJECT)
		reject(request, &order);
}

static void echo(struct server *server, const DAT_DTO_COMPLETION_EVENT_DATA *dto)
{
	unsigned int number = dto->user_cookie.as_64;
	DAT_RETURN result;

	if (dto->status != DAT_DTO_SUCCESS)
		return;
	EXPECT_EQ(server->phases[number], OPEN);
	if (dto->operation != DAT_DTO_RECEIVE)
		return;
	result = post_send(dto->ep_handle, message(server, number), number);
	if (DAT_GET_TYPE(result) != DAT_INVALID_STATE)
		EXPECT_OK(result);
}

static void advance(struct server *server, const DAT_EVENT *event)
{
	DAT_EVENT_NUMBER number = event->event_number;
	DAT_CONTEXT context;
	enum phase *phase;

	EXPECT_OK(dat_get_consumer_context(event->event_data.connect_event_data.ep_handle,
					   &context));
	phase = &server->phases[context.as_64];
	test_context("the responder's %s", event_name(number));
	EXPECT_EQ(*phase, ONE_OF(number) & ENDED ? OPEN : ATTEMPTING);
	*phase = number == ESTABLISHED ? OPEN : OVER;
	server->established += *phase == OPEN;
	server->over += *phase == OVER;
}

/* Returns false if nothing happens in the time. */
static bool serve(struct server *server, DAT_TIMEOUT timeout)
{
	DAT_RETURN result;
	DAT_EVENT event;
	DAT_COUNT more;

	result = dat_evd_wait(server->evd, timeout, 1, &event, &more);
	if (DAT_GET_TYPE(result) == DAT_TIMEOUT_EXPIRED)
		return false;
	EXPECT_OK(result);
	if (event.event_number == DAT_CONNECTION_REQUEST_EVENT)
		answer(server, event.event_data.cr_arrival_event_data.cr_handle);
	else if (event.event_number == DAT_DTO_COMPLETION_EVENT)
		echo(server, &event.event_data.dto_completion_event_data);
	else
		advance(server, &event);
	return true;
}

/* Prints its qualifier, serves until its input ends, and prints how many connections it had. */
int respond(const char *ia_name)
{
	struct pollfd input = { STDIN_FILENO, POLLIN };
	static struct server server;
	DAT_CONN_QUAL qualifier;

	await_ia(ia_name);
	node_open_named(&server.node, ia_name);
	server.evd = make_evd(&server.node, 4 * MAX_CONNECTIONS,
			      DAT_EVD_CR_FLAG | DAT_EVD_CONNECTION_FLAG | DAT_EVD_DTO_FLAG);
	server.node.cr_evd = server.evd;
	server.window = make_region(&server.node, NULL, WINDOW_SIZE, DAT_MEM_PRIV_ALL_FLAG);
	server.messages = make_region(&server.node, NULL, MAX_CONNECTIONS * ECHO_SIZE,
				      DAT_MEM_PRIV_ALL_FLAG);
	listen_any(&server.node, &qualifier);
	dprintf(STDOUT_FILENO, "%u\n", (unsigned int)qualifier);
	while (serve(&server, TICK) || !poll(&input, 1, 0))
		;
	while (server.over < server.attempts)
		if (!serve(&server, 3 * patience_us()))
			FAIL("%u connections never ended", server.attempts - server.over);
	EXPECT_NO_EVENT(server.evd);
	dprintf(STDOUT_FILENO, "%u\n", server.established);
	return 0;
}

void need_peer(void)
{
	if (!getenv("PEER_ADDRESS"))
		SKIP("needs a second guest");
}

static unsigned int read_number(struct responder *responder)
{
	char line[32];

	if (!fgets(line, sizeof(line), responder->output))
		FAIL("the responder has failed");
	return atoi(line);
}

struct launch {
	const char *ia_name;
	struct channel input, output;
};

static void launch_on_peer(void *arg)
{
	struct launch *launch = arg;

	EXPECT_SYS(dup2(launch->input.ends[0], STDIN_FILENO));
	EXPECT_SYS(dup2(launch->output.ends[1], STDOUT_FILENO));
	EXPECT_SYS(execlp("peer", "peer", program_invocation_name, "--respond", launch->ia_name,
			  NULL));
}

void responder_start(struct responder *responder, const char *ia_name, const char *address)
{
	struct launch launch = { ia_name, open_channel(), open_channel() };

	responder->pid = spawn(launch_on_peer, &launch);
	close(launch.input.ends[0]);
	close(launch.output.ends[1]);
	responder->input = fdopen(launch.input.ends[1], "w");
	responder->output = fdopen(launch.output.ends[0], "r");
	responder->address = parse_address(address, 0);
	responder->qualifier = read_number(responder);
}

void open_hosts(struct responder *responder, struct node *node)
{
	need_peer();
	responder_start(responder, env_string("IA"), env_string("PEER_ADDRESS"));
	node_open(node);
}

void responder_finish(struct responder *responder, unsigned int connections)
{
	fclose(responder->input);
	EXPECT_EQ(read_number(responder), connections);
	join(responder->pid);
}

void responder_call(struct responder *responder, DAT_EP_HANDLE ep, DAT_TIMEOUT timeout,
		    struct order order)
{
	EXPECT_OK(connect_with(ep, &responder->address.any, responder->qualifier, timeout,
			       sizeof(order), &order));
}

void responder_rejects(struct responder *responder, const struct node *node, DAT_EP_HANDLE ep,
		       struct order order)
{
	responder_call(responder, ep, patience_us(), order);
	EXPECT_EQ(read_number(responder), order.kind);
	await_siw_workers();
	EXPECT_EQ(write(fileno(responder->input), "", 1), 1);
	EXPECT_OUTCOME(node->conn_evd, ep, PEER_REJECTED);
}

DAT_RMR_TRIPLET responder_connect(struct responder *responder, const struct node *node,
				  DAT_EP_HANDLE ep)
{
	DAT_RMR_TRIPLET window;
	DAT_EVENT event;

	responder_call(responder, ep, DAT_TIMEOUT_INFINITE, (struct order){ ORDER_ACCEPT });
	event = EXPECT_OUTCOME(node->conn_evd, ep, ESTABLISHED);
	memcpy(&window, event.event_data.connect_event_data.private_data, sizeof(window));
	return window;
}

void responder_echo(const struct node *node, DAT_EP_HANDLE ep)
{
	uint64_t id = random_u64();

	fill_pattern(node->buffer.data, ECHO_SIZE, id);
	EXPECT_OK(post_recv(ep, local_segment(&node->buffer, ECHO_SIZE, ECHO_SIZE), id));
	EXPECT_OK(post_send(ep, local_segment(&node->buffer, 0, ECHO_SIZE), id));
	EXPECT_DTO(node->request_evd, id);
	EXPECT_DTO(node->recv_evd, id);
	EXPECT_PATTERN(node->buffer.data + ECHO_SIZE, ECHO_SIZE, id);
}
