// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Steps that cases in several files share. */
#include <sys/mman.h>

#include "conformance.h"

#define QUALIFIER_TRIES	100

void test_either(const char *file, int line, const char *text, DAT_RETURN got, DAT_RETURN one,
		 DAT_RETURN other)
{
	if (DAT_GET_TYPE(got) != one && DAT_GET_TYPE(got) != other)
		test_fail(file, line, "%s: got %s, wanted %s or %s", text, return_name(got),
			  return_name(one), return_name(other));
}

bool on_iwarp(void)
{
	return getenv("TRANSPORT") && transport_is("siw");
}

void query_provider(const struct node *node, DAT_PROVIDER_ATTR *attr)
{
	EXPECT_OK(dat_ia_query(node->ia, NULL, 0, NULL, DAT_PROVIDER_FIELD_ALL, attr));
}

bool advertises(const struct node *node, const char *name)
{
	DAT_PROVIDER_ATTR attr;

	query_provider(node, &attr);
	for (int i = 0; i < attr.num_provider_specific_attr; i++)
		if (!strcmp(attr.provider_specific_attr[i].name, name))
			return !strcmp(attr.provider_specific_attr[i].value, "TRUE");
	return false;
}

void expect_same_host(DAT_IA_ADDRESS_PTR got, DAT_IA_ADDRESS_PTR wanted)
{
	EXPECT(got);
	EXPECT_EQ(got->sa_family, wanted->sa_family);
	if (got->sa_family == AF_INET)
		EXPECT_MEM(&((struct sockaddr_in *)got)->sin_addr,
			   &((struct sockaddr_in *)wanted)->sin_addr, sizeof(struct in_addr));
	else
		EXPECT_MEM(&((struct sockaddr_in6 *)got)->sin6_addr,
			   &((struct sockaddr_in6 *)wanted)->sin6_addr, sizeof(struct in6_addr));
}

DAT_PZ_HANDLE make_pz(const struct node *node)
{
	DAT_PZ_HANDLE pz;

	EXPECT_OK(dat_pz_create(node->ia, &pz));
	return pz;
}

DAT_CNO_HANDLE make_cno(const struct node *node)
{
	DAT_CNO_HANDLE cno;

	EXPECT_OK(dat_cno_create(node->ia, DAT_OS_WAIT_PROXY_AGENT_NULL, &cno));
	return cno;
}

DAT_RMR_HANDLE make_rmr(const struct node *node)
{
	DAT_RMR_HANDLE rmr;

	EXPECT_OK(dat_rmr_create(node->pz, &rmr));
	return rmr;
}

DAT_SRQ_HANDLE make_srq(const struct node *node, DAT_COUNT depth)
{
	DAT_SRQ_ATTR attr = { depth, EP_SEGMENTS, DAT_SRQ_LW_DEFAULT };
	DAT_SRQ_HANDLE srq;

	EXPECT_OK(dat_srq_create(node->ia, node->pz, &attr, &srq));
	return srq;
}

DAT_EP_HANDLE make_srq_ep(const struct node *node, DAT_SRQ_HANDLE srq)
{
	DAT_EP_ATTR attr = ep_attributes(node);
	DAT_EP_HANDLE ep;

	attr.srq_soft_hw = DAT_HW_DEFAULT;
	EXPECT_OK(dat_ep_create_with_srq(node->ia, node->pz, node->recv_evd, node->request_evd,
					 node->conn_evd, srq, &attr, &ep));
	return ep;
}

DAT_RSP_HANDLE make_rsp(const struct node *node, DAT_EP_HANDLE ep, DAT_CONN_QUAL *qualifier)
{
	int tries = QUALIFIER_TRIES;
	DAT_RSP_HANDLE rsp;
	DAT_RETURN result;

	do {
		*qualifier = next_qualifier();
		result = dat_rsp_create(node->ia, *qualifier, ep, node->cr_evd, &rsp);
	} while (DAT_GET_TYPE(result) == DAT_CONN_QUAL_IN_USE && --tries);
	test_return(HERE, "dat_rsp_create", result, DAT_SUCCESS);
	return rsp;
}

DAT_COMM stream_comm(const struct node *node)
{
	return (DAT_COMM){ node->address->sa_family, SOCK_STREAM, IPPROTO_TCP };
}

#if DAT_VERSION_MAJOR >= 2
DAT_CSP_HANDLE make_csp(const struct node *node, struct sockaddr_in6 *address)
{
	DAT_COMM comm = stream_comm(node);
	int tries = QUALIFIER_TRIES;
	DAT_CSP_HANDLE csp;
	DAT_RETURN result;

	memcpy(address, node->address,
	       comm.domain == AF_INET ? sizeof(struct sockaddr_in) : sizeof(*address));
	do {
		/* Both families keep the port in the same place. */
		address->sin6_port = htons(next_qualifier());
		result = provider_of(node)->csp_create_func(provider_ia(node), &comm,
							    (DAT_IA_ADDRESS_PTR)address,
							    node->cr_evd, &csp);
	} while (DAT_GET_TYPE(result) == DAT_PORT_IN_USE && --tries);
	test_return(HERE, "dat_csp_create", result, DAT_SUCCESS);
	return csp;
}
#endif

struct region make_foreign_region(const struct node *node)
{
	struct node other = *node;

	other.pz = make_pz(node);
	return make_region(&other, NULL, PAGE, DAT_MEM_PRIV_ALL_FLAG);
}

DAT_EVD_PARAM query_evd(DAT_EVD_HANDLE evd)
{
	DAT_EVD_PARAM param;

	EXPECT_OK(dat_evd_query(evd, DAT_EVD_FIELD_ALL, &param));
	return param;
}

DAT_EP_PARAM query_ep(DAT_EP_HANDLE ep)
{
	DAT_EP_PARAM param;

	EXPECT_OK(dat_ep_query(ep, DAT_EP_FIELD_ALL, &param));
	return param;
}

DAT_RETURN post_software(DAT_EVD_HANDLE evd, uintptr_t id)
{
	DAT_EVENT event = { .event_number = DAT_SOFTWARE_EVENT };

	event.event_data.software_event_data.pointer = (void *)id;
	return dat_evd_post_se(evd, &event);
}

void expect_software(DAT_EVD_HANDLE evd, uintptr_t id)
{
	DAT_EVENT event;

	EXPECT_OK(dat_evd_dequeue(evd, &event));
	EXPECT_EQ(event.event_number, DAT_SOFTWARE_EVENT);
	EXPECT_EQ(event.evd_handle, evd);
	EXPECT_EQ(event.event_data.software_event_data.pointer, id);
}

DAT_CR_HANDLE pair_request(struct pair *pair)
{
	DAT_CONN_QUAL qualifier;

	pair->psp = listen_any(&pair->server, &qualifier);
	start_connect(pair->client_ep, pair->server.address, qualifier);
	return next_request(&pair->server);
}

void expect_established(struct pair *pair)
{
	EXPECT_EVENT(pair->client.conn_evd, DAT_CONNECTION_EVENT_ESTABLISHED);
	EXPECT_EVENT(pair->server.conn_evd, DAT_CONNECTION_EVENT_ESTABLISHED);
}

void pair_disconnect(struct pair *pair)
{
	EXPECT_OK(dat_ep_disconnect(pair->client_ep, DAT_CLOSE_ABRUPT_FLAG));
	EXPECT_EVENT(pair->client.conn_evd, DAT_CONNECTION_EVENT_DISCONNECTED);
	EXPECT_EVENT(pair->server.conn_evd, DAT_CONNECTION_EVENT_DISCONNECTED);
}

void expect_ended(const struct node *node, DAT_EP_HANDLE ep)
{
	DAT_EVENT event = NEXT_EVENT(node->conn_evd);

	if (event.event_number != DAT_CONNECTION_EVENT_DISCONNECTED &&
	    event.event_number != DAT_CONNECTION_EVENT_BROKEN)
		FAIL("got %s, wanted the connection's end", event_name(event.event_number));
	EXPECT_EQ(event.event_data.connect_event_data.ep_handle, ep);
	EXPECT_STATE(ep, DAT_EP_STATE_DISCONNECTED);
}

void stall(const struct node *node, DAT_EP_HANDLE ep, uint64_t id)
{
	if (on_iwarp())
		SKIP("iWARP does not hold a send back until there is a receive");
	EXPECT_OK(post_send(ep, local_segment(&node->buffer, 0, 8), id));
}

static DAT_LMR_TRIPLET client_segment(struct pair *pair, DAT_RMR_TRIPLET remote)
{
	return local_segment(&pair->client.buffer, 0, remote.segment_length);
}

void client_write(struct pair *pair, DAT_RMR_TRIPLET remote, uint64_t seed)
{
	/* The target is in this process, and a write may complete before it has landed. */
	void *target = (void *)(uintptr_t)remote.virtual_address;

	fill_pattern(pair->client.buffer.data, remote.segment_length, seed);
	EXPECT_OK(post_write(pair->client_ep, client_segment(pair, remote), remote, seed));
	EXPECT_DTO(pair->client.request_evd, seed);
	EXPECT_SOON(!memcmp(target, pair->client.buffer.data, remote.segment_length));
}

void client_read(struct pair *pair, DAT_RMR_TRIPLET remote, uint64_t seed)
{
	memset(pair->client.buffer.data, 0, remote.segment_length);
	EXPECT_OK(post_read(pair->client_ep, client_segment(pair, remote), remote, seed));
	EXPECT_DTO(pair->client.request_evd, seed);
	EXPECT_PATTERN(pair->client.buffer.data, remote.segment_length, seed);
}

void client_write_refused(struct pair *pair, DAT_RMR_TRIPLET remote)
{
	fill_pattern(pair->client.buffer.data, remote.segment_length, random_u64());
	EXPECT_OK(post_write(pair->client_ep, client_segment(pair, remote), remote, 0));
	/* An iWARP write completes when it leaves, before the target has judged it. */
	if (on_iwarp())
		EXPECT_EVENT(pair->client.request_evd, DAT_DTO_COMPLETION_EVENT);
	else
		EXPECT_DTO_STATUS(pair->client.request_evd, 0, DAT_DTO_ERR_REMOTE_ACCESS);
	expect_ended(&pair->client, pair->client_ep);
}

void client_read_refused(struct pair *pair, DAT_RMR_TRIPLET remote)
{
	memset(pair->client.buffer.data, 0, remote.segment_length);
	EXPECT_OK(post_read(pair->client_ep, client_segment(pair, remote), remote, 0));
	EXPECT_DTO_STATUS(pair->client.request_evd, 0,
			  on_iwarp() ? DTO_ANY_ERROR : DAT_DTO_ERR_REMOTE_ACCESS);
	expect_ended(&pair->client, pair->client_ep);
	EXPECT_BYTES(pair->client.buffer.data, remote.segment_length, 0);
}

void revoke_under_write(struct pair *pair, const struct region *target, void (*revoke)(void))
{
	struct region source = make_region(&pair->client, NULL, target->length, LOCAL_RIGHTS);
	uint8_t *successor;

	memset(source.data, 0xaa, source.length);
	EXPECT_OK(post_write(pair->client_ep, local_segment(&source, 0, source.length),
			     remote_segment(target, 0, target->length), 0));
	EXPECT_SOON(__atomic_load_n(target->data, __ATOMIC_RELAXED));
	revoke();
	EXPECT_SYS(munmap(target->data, target->length));
	successor = map_memory(target->length);
	memset(successor, 0, target->length);
	EXPECT_EVENT(pair->client.request_evd, DAT_DTO_COMPLETION_EVENT);
	usleep(quiet_us());
	EXPECT_BYTES(successor, target->length, 0);
}
