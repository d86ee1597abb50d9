// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Builds the DAT objects and connections that most cases start from. */
#include <sys/mman.h>

#include "fixture.h"

#define FIRST_QUALIFIER	10000
#define QUALIFIERS	20000
#define EXCHANGE_SIZE	(KIB / 2)

void node_open_named(struct node *node, const char *name)
{
	memset(node, 0, sizeof(*node));
	EXPECT_OK(dat_ia_open((DAT_NAME_PTR)name, NODE_EVD_LENGTH, &node->async_evd, &node->ia));
	EXPECT_OK(dat_ia_query(node->ia, NULL, DAT_IA_FIELD_ALL, &node->attr, 0, NULL));
	node->address = node->attr.ia_address_ptr;
	EXPECT_OK(dat_pz_create(node->ia, &node->pz));
	node->cr_evd = make_evd(node, NODE_EVD_LENGTH, DAT_EVD_CR_FLAG);
	node->conn_evd = make_evd(node, NODE_EVD_LENGTH, DAT_EVD_CONNECTION_FLAG);
	node->recv_evd = make_evd(node, NODE_EVD_LENGTH, DAT_EVD_DTO_FLAG);
	node->request_evd = make_evd(node, NODE_EVD_LENGTH,
				     DAT_EVD_DTO_FLAG | DAT_EVD_RMR_BIND_FLAG);
	node->buffer = make_region(node, NULL, NODE_BUFFER_SIZE, DAT_MEM_PRIV_ALL_FLAG);
}

void node_open(struct node *node)
{
	node_open_named(node, env_string("IA"));
}

void node_close(struct node *node)
{
	EXPECT_OK(dat_ia_close(node->ia, DAT_CLOSE_ABRUPT_FLAG));
	EXPECT_SYS(munmap(node->buffer.data, node->buffer.length));
}

DAT_EVD_HANDLE make_evd(const struct node *node, DAT_COUNT length, DAT_EVD_FLAGS flags)
{
	DAT_EVD_HANDLE evd;

	EXPECT_OK(dat_evd_create(node->ia, length, DAT_HANDLE_NULL, flags, &evd));
	return evd;
}

DAT_RETURN register_region(const struct node *node, void *data, size_t length,
			   DAT_MEM_PRIV_FLAGS rights, struct region *region)
{
	DAT_REGION_DESCRIPTION where = { .for_va = data };
	DAT_VADDR address;
	DAT_VLEN size;

	*region = (struct region){ .data = data, .length = length };
	return dat_lmr_create(node->ia, DAT_MEM_TYPE_VIRTUAL, where, length, node->pz, rights,
			      DAT_VA_TYPE_VA, &region->lmr, &region->lmr_context,
			      &region->rmr_context, &size, &address);
}

struct region make_region(const struct node *node, void *data, size_t length,
			  DAT_MEM_PRIV_FLAGS rights)
{
	struct region region;

	EXPECT_OK(register_region(node, data ?: map_memory(length), length, rights, &region));
	return region;
}

DAT_LMR_TRIPLET local_segment(const struct region *region, size_t offset, size_t length)
{
	return (DAT_LMR_TRIPLET){
		.virtual_address = (uintptr_t)region->data + offset,
		.segment_length = length,
		.lmr_context = region->lmr_context,
	};
}

DAT_RMR_TRIPLET remote_segment(const struct region *region, size_t offset, size_t length)
{
	return (DAT_RMR_TRIPLET){
		.virtual_address = (uintptr_t)region->data + offset,
		.segment_length = length,
		.rmr_context = region->rmr_context,
	};
}

DAT_EP_ATTR ep_attributes(const struct node *node)
{
	return (DAT_EP_ATTR){
		.service_type = DAT_SERVICE_TYPE_RC,
		.max_message_size = node->attr.max_message_size,
		.max_rdma_size = node->attr.max_rdma_size,
		.max_recv_dtos = EP_DEPTH,
		.max_request_dtos = EP_DEPTH,
		.max_recv_iov = EP_SEGMENTS,
		.max_request_iov = EP_SEGMENTS,
		.max_rdma_read_in = EP_READS,
		.max_rdma_read_out = EP_READS,
		.max_rdma_read_iov = EP_SEGMENTS,
		.max_rdma_write_iov = EP_SEGMENTS,
	};
}

DAT_EP_HANDLE make_ep(const struct node *node, const DAT_EP_ATTR *attr)
{
	DAT_EP_ATTR usual = ep_attributes(node);
	DAT_EP_HANDLE ep;

	EXPECT_OK(dat_ep_create(node->ia, node->pz, node->recv_evd, node->request_evd,
				node->conn_evd, attr ?: &usual, &ep));
	return ep;
}

DAT_CONN_QUAL next_qualifier(void)
{
	static unsigned int given;

	/* Each process starts elsewhere, clear of ports that its forerunners leave lingering. */
	return FIRST_QUALIFIER +
	       (getpid() * 101U + __atomic_fetch_add(&given, 1, __ATOMIC_RELAXED)) % QUALIFIERS;
}

DAT_PSP_HANDLE listen_any(const struct node *node, DAT_CONN_QUAL *qualifier)
{
	DAT_PSP_HANDLE psp;
	DAT_RETURN result;
	int tries = 100;

	do {
		*qualifier = next_qualifier();
		result = dat_psp_create(node->ia, *qualifier, node->cr_evd, DAT_PSP_CONSUMER_FLAG,
					&psp);
	} while (DAT_GET_TYPE(result) == DAT_CONN_QUAL_IN_USE && --tries);
	test_return(HERE, "dat_psp_create", result, DAT_SUCCESS);
	return psp;
}

void start_connect(DAT_EP_HANDLE ep, DAT_IA_ADDRESS_PTR address, DAT_CONN_QUAL qualifier)
{
	EXPECT_OK(dat_ep_connect(ep, address, qualifier, patience_us(), 0, NULL,
				 DAT_QOS_BEST_EFFORT, DAT_CONNECT_DEFAULT_FLAG));
}

DAT_CR_HANDLE next_request(const struct node *node)
{
	DAT_EVENT event = EXPECT_EVENT(node->cr_evd, DAT_CONNECTION_REQUEST_EVENT);

	return event.event_data.cr_arrival_event_data.cr_handle;
}

DAT_PSP_HANDLE connect_eps(const struct node *client, DAT_EP_HANDLE client_ep,
			   const struct node *server, DAT_EP_HANDLE server_ep)
{
	DAT_CONN_QUAL qualifier;
	DAT_PSP_HANDLE psp = listen_any(server, &qualifier);

	start_connect(client_ep, server->address, qualifier);
	EXPECT_OK(dat_cr_accept(next_request(server), server_ep, 0, NULL));
	EXPECT_EVENT(client->conn_evd, DAT_CONNECTION_EVENT_ESTABLISHED);
	EXPECT_EVENT(server->conn_evd, DAT_CONNECTION_EVENT_ESTABLISHED);
	return psp;
}

void pair_open(struct pair *pair, const DAT_EP_ATTR *attr)
{
	node_open(&pair->client);
	node_open(&pair->server);
	pair->client_ep = make_ep(&pair->client, attr);
	pair->server_ep = make_ep(&pair->server, attr);
	pair->psp = DAT_HANDLE_NULL;
}

void pair_connect(struct pair *pair)
{
	pair->psp = connect_eps(&pair->client, pair->client_ep, &pair->server, pair->server_ep);
}

void pair_start(struct pair *pair)
{
	pair_open(pair, NULL);
	pair_connect(pair);
}

static void send_checked(struct node *from, DAT_EP_HANDLE from_ep, struct node *to,
			 DAT_EP_HANDLE to_ep)
{
	uint64_t id = random_u64();

	fill_pattern(from->buffer.data, EXCHANGE_SIZE, id);
	EXPECT_OK(post_recv(to_ep, local_segment(&to->buffer, EXCHANGE_SIZE, EXCHANGE_SIZE), id));
	EXPECT_OK(post_send(from_ep, local_segment(&from->buffer, 0, EXCHANGE_SIZE), id));
	EXPECT_DTO(from->request_evd, id);
	EXPECT_EQ(EXPECT_DTO(to->recv_evd, id).transfered_length, EXCHANGE_SIZE);
	EXPECT_PATTERN(to->buffer.data + EXCHANGE_SIZE, EXCHANGE_SIZE, id);
}

void pair_exchange(struct pair *pair)
{
	send_checked(&pair->client, pair->client_ep, &pair->server, pair->server_ep);
	send_checked(&pair->server, pair->server_ep, &pair->client, pair->client_ep);
}

void pair_close(struct pair *pair)
{
	node_close(&pair->client);
	node_close(&pair->server);
}

DAT_DTO_COOKIE cookie(uint64_t id)
{
	return (DAT_DTO_COOKIE){ .as_64 = id };
}

DAT_RETURN post_send(DAT_EP_HANDLE ep, DAT_LMR_TRIPLET local, uint64_t id)
{
	return dat_ep_post_send(ep, 1, &local, cookie(id), DAT_COMPLETION_DEFAULT_FLAG);
}

DAT_RETURN post_recv(DAT_EP_HANDLE ep, DAT_LMR_TRIPLET local, uint64_t id)
{
	return dat_ep_post_recv(ep, 1, &local, cookie(id), DAT_COMPLETION_DEFAULT_FLAG);
}

DAT_RETURN post_write(DAT_EP_HANDLE ep, DAT_LMR_TRIPLET local, DAT_RMR_TRIPLET remote, uint64_t id)
{
	return dat_ep_post_rdma_write(ep, 1, &local, cookie(id), &remote,
				      DAT_COMPLETION_DEFAULT_FLAG);
}

DAT_RETURN post_read(DAT_EP_HANDLE ep, DAT_LMR_TRIPLET local, DAT_RMR_TRIPLET remote, uint64_t id)
{
	return dat_ep_post_rdma_read(ep, 1, &local, cookie(id), &remote,
				     DAT_COMPLETION_DEFAULT_FLAG);
}

#if DAT_VERSION_MAJOR >= 2
DAT_IA_HANDLE provider_ia(const struct node *node)
{
	DAT_IA_HANDLE ia;

	EXPECT_OK(dats_get_ia_handle(node->ia, &ia));
	return ia;
}

const DAT_PROVIDER *provider_of(const struct node *node)
{
	return DAT_HANDLE_TO_PROVIDER(provider_ia(node));
}
#endif
