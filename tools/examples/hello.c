// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * A DAT client and server. The client sends a line of text, and the server
 * answers with it in capitals. It works with any provider.
 *
 *	cc hello.c -ldat2 -o hello
 *	./hello daplt-eth0 7000				# the server
 *	./hello daplt-eth0 7000 192.0.2.1 'some text'	# the client
 *
 * The first argument is a name from /etc/dat.conf.
 */
#include <ctype.h>
#include <err.h>
#include <netdb.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <dat2/udat.h>

#define TIMEOUT_US	(30 * 1000 * 1000)
#define MESSAGE_SIZE	256

static DAT_IA_HANDLE ia;		/* the adapter, which owns everything else */
static DAT_EVD_HANDLE connections;	/* a queue for connection events */
static DAT_EVD_HANDLE received, sent;	/* queues for completions */
static DAT_EP_HANDLE ep;		/* our end of the connection */
static DAT_LMR_CONTEXT memory;		/* names the buffers to the adapter */
static DAT_DTO_COOKIE no_cookie;	/* a value of ours, which a completion repeats */
static struct {
	char in[MESSAGE_SIZE], out[MESSAGE_SIZE];
} buffers;

static void check(DAT_RETURN result, const char *action)
{
	const char *type = "unknown error", *detail = "";

	if (result == DAT_SUCCESS)
		return;
	dat_strerror(result, &type, &detail);
	errx(1, "cannot %s: %s %s", action, type, detail);
}

static DAT_EVD_HANDLE make_queue(DAT_EVD_FLAGS kind)
{
	DAT_EVD_HANDLE evd;

	check(dat_evd_create(ia, 8, DAT_HANDLE_NULL, kind, &evd), "create an event queue");
	return evd;
}

/* DAT calls only start things. Each outcome arrives later, as an event. */
static DAT_EVENT_DATA await(DAT_EVD_HANDLE evd, DAT_EVENT_NUMBER wanted, const char *action)
{
	DAT_EVENT event;
	DAT_COUNT more;

	check(dat_evd_wait(evd, DAT_TIMEOUT_INFINITE, 1, &event, &more), action);
	if (event.event_number != wanted)
		errx(1, "cannot %s: event %#x (see dat.h)", action, event.event_number);
	return event.event_data;
}

/* Waits for a send or a receive to end, and returns its length. */
static size_t await_transfer(DAT_EVD_HANDLE evd, const char *action)
{
	DAT_EVENT_DATA data = await(evd, DAT_DTO_COMPLETION_EVENT, action);

	if (data.dto_completion_event_data.status != DAT_DTO_SUCCESS)
		errx(1, "cannot %s: status %d (see dat.h)", action,
		     data.dto_completion_event_data.status);
	return data.dto_completion_event_data.transfered_length;
}

static void set_up(char *adapter)
{
	DAT_REGION_DESCRIPTION region = { .for_va = &buffers };
	DAT_EVD_HANDLE errors = DAT_HANDLE_NULL;
	DAT_RMR_CONTEXT remote_key;
	DAT_LMR_TRIPLET segment;
	DAT_LMR_HANDLE lmr;
	DAT_VADDR address;
	DAT_PZ_HANDLE pz;
	DAT_VLEN size;

	check(dat_ia_open(adapter, 8, &errors, &ia), "open the adapter");
	connections = make_queue(DAT_EVD_CONNECTION_FLAG);
	received = make_queue(DAT_EVD_DTO_FLAG);
	sent = make_queue(DAT_EVD_DTO_FLAG);

	/* An endpoint can reach only memory that is registered in its protection zone. */
	check(dat_pz_create(ia, &pz), "create a protection zone");
	check(dat_lmr_create(ia, DAT_MEM_TYPE_VIRTUAL, region, sizeof(buffers), pz,
			     DAT_MEM_PRIV_LOCAL_READ_FLAG | DAT_MEM_PRIV_LOCAL_WRITE_FLAG,
			     DAT_VA_TYPE_VA, &lmr, &memory, &remote_key, &size, &address),
	      "register memory");
	check(dat_ep_create(ia, pz, received, sent, connections, NULL, &ep), "create an endpoint");

	/* A receive must be waiting before its message arrives, so post it before connecting. */
	segment = (DAT_LMR_TRIPLET){ (uintptr_t)buffers.in, MESSAGE_SIZE, memory };
	check(dat_ep_post_recv(ep, 1, &segment, no_cookie, DAT_COMPLETION_DEFAULT_FLAG),
	      "post a receive");
}

/* The buffer belongs to the adapter until the send completes. */
static void send_message(size_t length)
{
	DAT_LMR_TRIPLET segment = { (uintptr_t)buffers.out, length, memory };

	check(dat_ep_post_send(ep, 1, &segment, no_cookie, DAT_COMPLETION_DEFAULT_FLAG),
	      "post a send");
	await_transfer(sent, "send");
}

static void run_server(DAT_CONN_QUAL port)
{
	DAT_EVD_HANDLE requests = make_queue(DAT_EVD_CR_FLAG);
	DAT_EVENT_DATA request;
	DAT_PSP_HANDLE psp;
	size_t length;

	check(dat_psp_create(ia, port, requests, DAT_PSP_CONSUMER_FLAG, &psp), "listen");
	puts("listening");
	fflush(stdout);
	request = await(requests, DAT_CONNECTION_REQUEST_EVENT, "take a request");
	check(dat_cr_accept(request.cr_arrival_event_data.cr_handle, ep, 0, NULL), "accept");
	await(connections, DAT_CONNECTION_EVENT_ESTABLISHED, "accept");

	length = await_transfer(received, "receive");
	for (size_t i = 0; i < length; i++)
		buffers.out[i] = toupper((unsigned char)buffers.in[i]);
	send_message(length);
	await(connections, DAT_CONNECTION_EVENT_DISCONNECTED, "see the client leave");
}

static void run_client(DAT_CONN_QUAL port, const char *host, const char *text)
{
	size_t length = strlen(text);
	struct addrinfo *server;
	int error;

	if (length > MESSAGE_SIZE)
		errx(1, "the text is longer than %d bytes", MESSAGE_SIZE);
	error = getaddrinfo(host, NULL, NULL, &server);
	if (error)
		errx(1, "%s: %s", host, gai_strerror(error));
	check(dat_ep_connect(ep, server->ai_addr, port, TIMEOUT_US, 0, NULL, DAT_QOS_BEST_EFFORT,
			     DAT_CONNECT_DEFAULT_FLAG), "connect");
	await(connections, DAT_CONNECTION_EVENT_ESTABLISHED, "connect");
	freeaddrinfo(server);

	/* On iWARP the side that connects must be the first to send. */
	memcpy(buffers.out, text, length);
	send_message(length);
	length = await_transfer(received, "receive");
	printf("%.*s\n", (int)length, buffers.in);

	check(dat_ep_disconnect(ep, DAT_CLOSE_GRACEFUL_FLAG), "disconnect");
	await(connections, DAT_CONNECTION_EVENT_DISCONNECTED, "disconnect");
}

int main(int argc, char **argv)
{
	unsigned long port;
	char *end;

	if (argc != 3 && argc != 5)
		errx(2, "usage: hello ADAPTER PORT [SERVER TEXT]");
	port = strtoul(argv[2], &end, 10);
	if (*end || port < 1 || port > 65535)
		errx(2, "%s is not a port", argv[2]);

	set_up(argv[1]);
	if (argc == 3)
		run_server(port);
	else
		run_client(port, argv[3], argv[4]);
	/* An abrupt close frees whatever the adapter still owns. */
	check(dat_ia_close(ia, DAT_CLOSE_ABRUPT_FLAG), "close the adapter");
	return 0;
}
