// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The DAT calls that the cases share. Any failure ends the run. */
#include <sched.h>
#include <string.h>
#include <unistd.h>

#include "datbench.h"

#define EVD_LENGTH	256
#define READ_DEPTH	4
#define FIRST_PORT	20000
#define PORTS		10000

struct meeting_point {
	struct sockaddr_in address;
	DAT_CONN_QUAL port;
};

DAT_IA_HANDLE ia;
DAT_PZ_HANDLE pz;
static DAT_EVD_HANDLE requests, connections;
static struct meeting_point server;
static bool few_cpus;

void fail(DAT_RETURN result, const char *call)
{
	const char *type = "unknown error", *detail = "";

	dat_strerror(result, &type, &detail);
	errx(1, "%s: %.*s: %s %s", adapter, (int)strcspn(call, "("), call, type, detail);
}

void open_adapter(void)
{
	DAT_EVD_HANDLE errors = DAT_HANDLE_NULL;

	CHECK(dat_ia_open(adapter, 8, &errors, &ia));
}

static DAT_EVD_HANDLE make_evd(DAT_EVD_FLAGS flags)
{
	DAT_EVD_HANDLE evd;

	CHECK(dat_evd_create(ia, EVD_LENGTH, DAT_HANDLE_NULL, flags, &evd));
	return evd;
}

static void listen_somewhere(struct meeting_point *point)
{
	DAT_PSP_HANDLE psp;
	DAT_RETURN result;
	DAT_IA_ATTR attr;

	CHECK(dat_ia_query(ia, NULL, DAT_IA_FIELD_ALL, &attr, 0, NULL));
	if (attr.ia_address_ptr->sa_family != AF_INET)
		errx(1, "%s has no IPv4 address", adapter);
	memcpy(&point->address, attr.ia_address_ptr, sizeof(point->address));
	requests = make_evd(DAT_EVD_CR_FLAG);
	point->port = FIRST_PORT + getpid() % PORTS;
	do {
		result = dat_psp_create(ia, ++point->port, requests, DAT_PSP_CONSUMER_FLAG, &psp);
	} while (DAT_GET_TYPE(result) == DAT_CONN_QUAL_IN_USE && point->port < UINT16_MAX);
	if (result != DAT_SUCCESS)
		fail(result, "dat_psp_create");
}

/* Opens the adapter at both ends, and tells the client where the server listens. */
void meet(void)
{
	struct meeting_point ours = {};

	few_cpus = sysconf(_SC_NPROCESSORS_ONLN) < 4;
	open_adapter();
	CHECK(dat_pz_create(ia, &pz));
	connections = make_evd(DAT_EVD_CONNECTION_FLAG);
	if (serving)
		listen_somewhere(&ours);
	exchange(&ours, &server, sizeof(server));
}

DAT_LMR_HANDLE register_memory(void *memory, size_t size, DAT_LMR_TRIPLET *local,
			       DAT_RMR_TRIPLET *remote)
{
	DAT_REGION_DESCRIPTION region = { .for_va = memory };
	DAT_LMR_HANDLE lmr;
	DAT_VADDR address;
	DAT_VLEN length;

	*local = (DAT_LMR_TRIPLET){ (uintptr_t)memory, size };
	*remote = (DAT_RMR_TRIPLET){ (uintptr_t)memory, size };
	CHECK(dat_lmr_create(ia, DAT_MEM_TYPE_VIRTUAL, region, size, pz, DAT_MEM_PRIV_ALL_FLAG,
			     DAT_VA_TYPE_VA, &lmr, &local->lmr_context, &remote->rmr_context,
			     &length, &address));
	return lmr;
}

/* Every transfer of the channel uses its one buffer, of @size bytes, whole. */
void channel_init(struct channel *channel, size_t size)
{
	void *buffer = aligned_alloc(BUFFER_SIZE, BUFFER_SIZE);
	DAT_RMR_TRIPLET ours;

	if (!buffer)
		err(1, "buffer");
	*channel = (struct channel){
		.received = make_evd(DAT_EVD_DTO_FLAG),
		.sent = make_evd(DAT_EVD_DTO_FLAG),
	};
	register_memory(buffer, size, &channel->local, &ours);
	exchange(&ours, &channel->remote, sizeof(ours));
}

static void await(DAT_EVD_HANDLE evd, DAT_EVENT_NUMBER wanted, bool polling, DAT_EVENT *event)
{
	DAT_RETURN result;
	DAT_COUNT more;

	if (polling) {
		/* The other end and a software device need a CPU too. */
		while (DAT_GET_TYPE(result = dat_evd_dequeue(evd, event)) == DAT_QUEUE_EMPTY)
			if (few_cpus)
				sched_yield();
	} else {
		result = dat_evd_wait(evd, DAT_TIMEOUT_INFINITE, 1, event, &more);
	}
	if (result != DAT_SUCCESS)
		fail(result, polling ? "dat_evd_dequeue" : "dat_evd_wait");
	if (event->event_number != wanted)
		errx(1, "%s: event %#x instead of %#x", adapter, event->event_number, wanted);
}

/* Gives the channel a new, connected endpoint, with @receives posted. */
void channel_connect(struct channel *channel, int depth, int receives)
{
	DAT_EP_ATTR attr = {
		.service_type = DAT_SERVICE_TYPE_RC,
		.max_message_size = BUFFER_SIZE,
		.max_rdma_size = BUFFER_SIZE,
		.max_recv_dtos = depth,
		.max_request_dtos = depth,
		.max_recv_iov = 1,
		.max_request_iov = 1,
		.max_rdma_read_in = READ_DEPTH,
		.max_rdma_read_out = READ_DEPTH,
	};
	DAT_EVENT event;

	CHECK(dat_ep_create(ia, pz, channel->received, channel->sent, connections, &attr,
			    &channel->ep));
	while (receives--)
		post_receive(channel);
	if (serving) {
		await(requests, DAT_CONNECTION_REQUEST_EVENT, false, &event);
		CHECK(dat_cr_accept(event.event_data.cr_arrival_event_data.cr_handle, channel->ep,
				    0, NULL));
	} else {
		CHECK(dat_ep_connect(channel->ep, (void *)&server.address, server.port,
				     DAT_TIMEOUT_INFINITE, 0, NULL, DAT_QOS_BEST_EFFORT,
				     DAT_CONNECT_DEFAULT_FLAG));
	}
	await(connections, DAT_CONNECTION_EVENT_ESTABLISHED, false, &event);
}

/* The client disconnects, and both ends free the endpoint. */
void channel_close(struct channel *channel)
{
	DAT_EVENT event;

	if (!serving)
		CHECK(dat_ep_disconnect(channel->ep, DAT_CLOSE_GRACEFUL_FLAG));
	await(connections, DAT_CONNECTION_EVENT_DISCONNECTED, false, &event);
	CHECK(dat_ep_free(channel->ep));
}

void post(struct channel *channel, enum operation operation)
{
	DAT_DTO_COOKIE cookie = {};

	if (operation == SEND)
		CHECK(dat_ep_post_send(channel->ep, 1, &channel->local, cookie, 0));
	else if (operation == WRITE)
		CHECK(dat_ep_post_rdma_write(channel->ep, 1, &channel->local, cookie,
					     &channel->remote, 0));
	else
		CHECK(dat_ep_post_rdma_read(channel->ep, 1, &channel->local, cookie,
					    &channel->remote, 0));
}

void post_receive(struct channel *channel)
{
	DAT_DTO_COOKIE cookie = {};

	CHECK(dat_ep_post_recv(channel->ep, 1, &channel->local, cookie, 0));
}

/* Takes one successful completion from @evd. */
void complete(struct channel *channel, DAT_EVD_HANDLE evd)
{
	DAT_EVENT event;

	await(evd, DAT_DTO_COMPLETION_EVENT, channel->polling, &event);
	if (event.event_data.dto_completion_event_data.status != DAT_DTO_SUCCESS)
		errx(1, "%s: a transfer ended with status %d", adapter,
		     event.event_data.dto_completion_event_data.status);
}
