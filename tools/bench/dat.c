// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* api.h on DAT. */
#include <string.h>
#include <unistd.h>

#include "api.h"

#define CHECK(call) do {			\
	DAT_RETURN result_ = (call);		\
						\
	if (result_ != DAT_SUCCESS)		\
		fail(result_, #call);		\
} while (0)

static DAT_IA_HANDLE ia;
static DAT_PZ_HANDLE pz;
static DAT_EVD_HANDLE requests, connections;

static void __attribute__((__noreturn__)) fail(DAT_RETURN result, const char *call)
{
	const char *type = "unknown error", *detail = "";

	dat_strerror(result, &type, &detail);
	errx(1, "%s: %.*s: %s %s", adapter, (int)strcspn(call, "("), call, type, detail);
}

void describe_adapter(void)
{
	DAT_PROVIDER_ATTR attr;

	CHECK(dat_ia_query(open_adapter(), NULL, 0, NULL, DAT_PROVIDER_FIELD_ALL, &attr));
	printf("provider %s\n", attr.provider_name);
	for (int i = 0; i < attr.num_provider_specific_attr; i++)
		printf("attribute %s %s\n", attr.provider_specific_attr[i].name,
		       attr.provider_specific_attr[i].value);
}

void *open_adapter(void)
{
	DAT_EVD_HANDLE errors = DAT_HANDLE_NULL;
	DAT_IA_HANDLE handle;

	CHECK(dat_ia_open(adapter, 8, &errors, &handle));
	return handle;
}

void close_adapter(void *handle)
{
	CHECK(dat_ia_close(handle, DAT_CLOSE_ABRUPT_FLAG));
}

static DAT_EVD_HANDLE create_evd(int length, DAT_EVD_FLAGS flags)
{
	DAT_EVD_HANDLE evd;

	CHECK(dat_evd_create(ia, length, DAT_HANDLE_NULL, flags, &evd));
	return evd;
}

void use_adapter(void)
{
	ia = open_adapter();
	CHECK(dat_pz_create(ia, &pz));
	connections = create_evd(QUEUE_LENGTH, DAT_EVD_CONNECTION_FLAG);
}

void listen_somewhere(struct sockaddr_in *address)
{
	DAT_CONN_QUAL port = FIRST_PORT + getpid() % PORTS;
	DAT_PSP_HANDLE psp;
	DAT_RETURN result;
	DAT_IA_ATTR attr;

	CHECK(dat_ia_query(ia, NULL, DAT_IA_FIELD_ALL, &attr, 0, NULL));
	if (attr.ia_address_ptr->sa_family != AF_INET)
		errx(1, "%s has no IPv4 address", adapter);
	memcpy(address, attr.ia_address_ptr, sizeof(*address));
	requests = create_evd(QUEUE_LENGTH, DAT_EVD_CR_FLAG);
	do {
		result = dat_psp_create(ia, ++port, requests, DAT_PSP_CONSUMER_FLAG, &psp);
	} while (DAT_GET_TYPE(result) == DAT_CONN_QUAL_IN_USE && port < UINT16_MAX);
	if (result != DAT_SUCCESS)
		fail(result, "dat_psp_create");
	address->sin_port = htons(port);
}

void *register_memory(void *memory, size_t size, DAT_LMR_TRIPLET *local, DAT_RMR_TRIPLET *remote)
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

void deregister_memory(void *region)
{
	CHECK(dat_lmr_free(region));
}

void *create_queue(int length)
{
	return create_evd(length, DAT_EVD_DTO_FLAG);
}

void create_endpoint(struct channel *channel, int depth)
{
	DAT_EP_ATTR attr = {
		.service_type = DAT_SERVICE_TYPE_RC,
		.max_message_size = BUFFER_SIZE,
		.max_rdma_size = BUFFER_SIZE,
		.max_recv_dtos = depth,
		.max_request_dtos = depth,
		.max_recv_iov = 1,
		.max_request_iov = channel->gathers ? 2 : 1,
		.max_rdma_read_in = READ_DEPTH,
		.max_rdma_read_out = READ_DEPTH,
	};

	CHECK(dat_ep_create(ia, pz, channel->received, channel->sent, connections, &attr,
			    &channel->ep));
}

void free_endpoint(struct channel *channel)
{
	CHECK(dat_ep_free(channel->ep));
}

static void expect_event(const DAT_EVENT *event, DAT_EVENT_NUMBER wanted)
{
	if (event->event_number != wanted)
		errx(1, "%s: event %#x instead of %#x", adapter, event->event_number, wanted);
}

static DAT_EVENT await(DAT_EVD_HANDLE evd, DAT_EVENT_NUMBER wanted)
{
	DAT_EVENT event;
	DAT_COUNT more;

	CHECK(dat_evd_wait(evd, DAT_TIMEOUT_INFINITE, 1, &event, &more));
	expect_event(&event, wanted);
	return event;
}

void start_connect(struct channel *channel, const struct sockaddr_in *address)
{
	struct sockaddr_in host = { .sin_family = AF_INET, .sin_addr = address->sin_addr };

	CHECK(dat_ep_connect(channel->ep, (void *)&host, ntohs(address->sin_port),
			     DAT_TIMEOUT_INFINITE, 0, NULL, DAT_QOS_BEST_EFFORT,
			     DAT_CONNECT_DEFAULT_FLAG));
}

void accept_request(struct channel *channel)
{
	DAT_EVENT event = await(requests, DAT_CONNECTION_REQUEST_EVENT);

	CHECK(dat_cr_accept(event.event_data.cr_arrival_event_data.cr_handle, channel->ep, 0,
			    NULL));
}

void await_established(void)
{
	await(connections, DAT_CONNECTION_EVENT_ESTABLISHED);
}

void start_disconnect(struct channel *channel)
{
	CHECK(dat_ep_disconnect(channel->ep, DAT_CLOSE_GRACEFUL_FLAG));
}

void await_disconnected(void)
{
	await(connections, DAT_CONNECTION_EVENT_DISCONNECTED);
}

void post(struct channel *channel, enum transfer operation)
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

void post_gathering(struct channel *channel)
{
	DAT_LMR_TRIPLET halves[] = { channel_half(channel, 0), channel_half(channel, 1) };
	DAT_DTO_COOKIE cookie = {};

	CHECK(dat_ep_post_rdma_write(channel->ep, 2, halves, cookie, &channel->remote, 0));
}

void post_suppressed(struct channel *channel)
{
	DAT_DTO_COOKIE cookie = {};

	CHECK(dat_ep_post_rdma_write(channel->ep, 1, &channel->local, cookie, &channel->remote,
				     DAT_COMPLETION_SUPPRESS_FLAG));
}

void post_receive(struct channel *channel)
{
	DAT_DTO_COOKIE cookie = {};

	CHECK(dat_ep_post_recv(channel->ep, 1, &channel->local, cookie, 0));
}

static void expect_success(const DAT_EVENT *event)
{
	if (event->event_data.dto_completion_event_data.status != DAT_DTO_SUCCESS)
		errx(1, "%s: a transfer ended with status %d", adapter,
		     event->event_data.dto_completion_event_data.status);
}

bool poll_queue(void *queue)
{
	DAT_EVENT event;
	DAT_RETURN result = dat_evd_dequeue(queue, &event);

	if (DAT_GET_TYPE(result) == DAT_QUEUE_EMPTY)
		return false;
	if (result != DAT_SUCCESS)
		fail(result, "dat_evd_dequeue");
	expect_event(&event, DAT_DTO_COMPLETION_EVENT);
	expect_success(&event);
	return true;
}

void wait_on_queue(void *queue)
{
	DAT_EVENT event = await(queue, DAT_DTO_COMPLETION_EVENT);

	expect_success(&event);
}
