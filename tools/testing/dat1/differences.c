// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Where DAT 1.2 differs from 2.0. The borrowed cases cover the rest. */
#include "../arguments/messages.h"

static struct pair pair;
static struct node *const server = &pair.server, *const client = &pair.client;

static void expect_names(DAT_RETURN result, const char *type, const char *subtype)
{
	const char *got_type, *got_subtype;

	EXPECT_OK(dat_strerror(result, &got_type, &got_subtype));
	EXPECT_STR(got_type, type);
	EXPECT_STR(got_subtype, subtype);
}

#define EXPECT_NAMED(type, subtype) \
	expect_names(DAT_CLASS_ERROR | (type) | (subtype), #type, #subtype)

/* OFA's libdat2 lacks some of these names. */
TEST(strerror_names_v1_results)
{
	const char *name;

	EXPECT_NAMED(DAT_INVALID_HANDLE, DAT_INVALID_HANDLE_SRQ);
	EXPECT_NAMED(DAT_INVALID_HANDLE, DAT_INVALID_HANDLE1);
	EXPECT_NAMED(DAT_INVALID_STATE, DAT_INVALID_STATE_SRQ_IN_USE);
	EXPECT_NAMED(DAT_PRIVILEGES_VIOLATION, DAT_PRIVILEGES_READ);
	EXPECT_NAMED(DAT_PROVIDER_NOT_FOUND, DAT_THREAD_SAFETY_NOT_FOUND);
	expect_names(DAT_NOT_IMPLEMENTED, "DAT_NOT_IMPLEMENTED", "");
	EXPECT_OK(dat_strerror(DAT_ABORT, &name, NULL));
	EXPECT_RET(dat_strerror(DAT_ABORT | 0xffff, &name, &name), DAT_INVALID_PARAMETER);
}

TEST(v1_results_have_its_subtypes)
{
	DAT_REGION_DESCRIPTION where = { .for_va = &pair };
	DAT_LMR_TRIPLET outside;
	DAT_HANDLE handle = NULL;

	pair_start(&pair);
	EXPECT_EQ(dat_pz_free(client->cr_evd), 0x8005000f);
	EXPECT_EQ(dat_evd_free(client->recv_evd),
		  DAT_CLASS_ERROR | DAT_INVALID_STATE | DAT_INVALID_STATE_EVD_IN_USE);
	EXPECT_EQ(dat_ia_open("absent", 1, &handle, &handle), 0x800a0062);
	EXPECT_BAD_ARGUMENT(dat_lmr_create(client->ia, DAT_MEM_TYPE_VIRTUAL, where, 8, client->pz,
					   0, 0, NULL, NULL, NULL, NULL, NULL), 7, "lmr_handle");
	EXPECT_OK(dat_rmr_create(client->pz, &handle));
	outside = local_segment(&client->buffer, 1, NODE_BUFFER_SIZE);
	EXPECT_BAD_ARGUMENT(dat_rmr_bind(handle, NULL, &outside, DAT_MEM_PRIV_ALL_FLAG, 0,
					 pair.client_ep, cookie(0), 0, NULL), 2, "lmr_triplet");
}

/* Its low 32 bits would be a good length. */
TEST(v1_refuses_4_gib)
{
	DAT_LMR_TRIPLET segments[2];
	DAT_EP_HANDLE ep;
	DAT_EP_ATTR attr;

	pair_start(&pair);
	segments[0] = local_segment(&client->buffer, 0, 8);
	segments[1] = segments[0];
	segments[1].segment_length += 1ULL << 32;
	EXPECT_REFUSAL(post_send(pair.client_ep, segments[1], 0), DAT_LENGTH_ERROR, "below 4 GiB");
	EXPECT_REFUSAL(post_write(pair.client_ep, segments[1],
				  remote_segment(&server->buffer, 0, 8), 0),
		       DAT_LENGTH_ERROR, "dat_ep_post_rdma_write: segment_length");
	EXPECT_REFUSAL(dat_ep_post_recv(pair.client_ep, 2, segments, cookie(0), 0),
		       DAT_LENGTH_ERROR, "below 4 GiB");
	pair_exchange(&pair);
	attr = ep_attributes(client);
	attr.max_message_size = segments[1].segment_length;
	if (transport_is("rxe"))
		EXPECT_BAD_ARGUMENT(dat_ep_create(client->ia, client->pz, NULL, NULL, NULL, &attr,
						  &ep), 6, "max_message_size");
}

/* The dtest of DAT 1.2 says that its buffer has 64 bytes, whatever its size. */
TEST(v1_moves_the_local_length)
{
	DAT_RMR_TRIPLET remote;

	pair_start(&pair);
	remote = remote_segment(&server->buffer, 0, 64);
	fill_pattern(client->buffer.data, 4 * KIB, 1);
	EXPECT_OK(post_write(pair.client_ep, local_segment(&client->buffer, 0, 4 * KIB), remote,
			     1));
	EXPECT_OK(post_read(pair.client_ep, local_segment(&client->buffer, 4 * KIB, 4 * KIB),
			    remote, 2));
	EXPECT_EQ(EXPECT_DTO(client->request_evd, 1).transfered_length, 4 * KIB);
	EXPECT_EQ(EXPECT_DTO(client->request_evd, 2).transfered_length, 4 * KIB);
	EXPECT_PATTERN(client->buffer.data + 4 * KIB, 4 * KIB, 1);
}

/* The structures of 2.0 are larger. */
TEST(v1_stays_within_its_structures)
{
	void *space = map_memory(4 * KIB);
	DAT_EVD_HANDLE evd;

	pair_open(&pair, NULL);
	evd = make_evd(client, 1, DAT_EVD_SOFTWARE_FLAG);
	EXPECT_OK(dat_evd_post_se(evd, &(DAT_EVENT) { DAT_SOFTWARE_EVENT }));
	memset(space, 0xee, 4 * KIB);
	EXPECT_OK(dat_evd_dequeue(evd, space));
	EXPECT_BYTES(space + sizeof(DAT_EVENT), KIB, 0xee);
	EXPECT_OK(dat_ep_query(pair.client_ep, DAT_EP_FIELD_ALL, space));
	EXPECT_BYTES(space + sizeof(DAT_EP_PARAM), KIB, 0xee);
	EXPECT_OK(dat_ia_query(client->ia, NULL, 0, NULL, DAT_PROVIDER_FIELD_ALL, space));
	EXPECT_BYTES(space + sizeof(DAT_PROVIDER_ATTR), KIB, 0xee);
}

/* It binds to this library's registry calls, not to libdat2's. */
TEST(v1_opens_ofas_provider)
{
	node_open_named(server, env_string("OFA_IA"));
	node_open(client);
	pair.client_ep = make_ep(client, NULL);
	pair.server_ep = make_ep(server, NULL);
	pair_connect(&pair);
	pair_exchange(&pair);
}

static FILE *start_hello(const char *arguments)
{
	char command[512];
	FILE *output;

	snprintf(command, sizeof(command), "exec \"$BUILD/examples/hello\" \"$IA\" %s", arguments);
	output = popen(command, "r");
	EXPECT(output);
	return output;
}

static void expect_line(FILE *output, const char *wanted)
{
	char line[64];

	EXPECT(fgets(line, sizeof(line), output));
	EXPECT_STR(line, wanted);
}

TEST(v1_connects_to_a_2_0_program)
{
	DAT_CONN_QUAL qualifier = next_qualifier();
	char arguments[32];
	DAT_EP_HANDLE ep;
	FILE *hello;

	sprintf(arguments, "%d", (int)qualifier);
	hello = start_hello(arguments);
	expect_line(hello, "listening\n");
	node_open(client);
	ep = make_ep(client, NULL);
	start_connect(ep, client->address, qualifier);
	EXPECT_EVENT(client->conn_evd, DAT_CONNECTION_EVENT_ESTABLISHED);
	memcpy(client->buffer.data, "old", 3);
	EXPECT_OK(post_recv(ep, local_segment(&client->buffer, 8, 8), 1));
	EXPECT_OK(post_send(ep, local_segment(&client->buffer, 0, 3), 2));
	EXPECT_EQ(EXPECT_DTO(client->recv_evd, 1).transfered_length, 3);
	EXPECT_MEM(client->buffer.data + 8, "OLD", 3);
	EXPECT_OK(dat_ep_disconnect(ep, DAT_CLOSE_GRACEFUL_FLAG));
	EXPECT_EQ(pclose(hello), 0);
}

TEST(v1_accepts_a_2_0_program)
{
	DAT_CONN_QUAL qualifier;
	char arguments[64];
	DAT_EP_HANDLE ep;
	FILE *hello;

	node_open(server);
	listen_any(server, &qualifier);
	ep = make_ep(server, NULL);
	EXPECT_OK(post_recv(ep, local_segment(&server->buffer, 0, 8), 1));
	sprintf(arguments, "%d \"$ADDRESS\" new", (int)qualifier);
	hello = start_hello(arguments);
	EXPECT_OK(dat_cr_accept(next_request(server), ep, 0, NULL));
	EXPECT_EVENT(server->conn_evd, DAT_CONNECTION_EVENT_ESTABLISHED);
	EXPECT_EQ(EXPECT_DTO(server->recv_evd, 1).transfered_length, 3);
	EXPECT_OK(post_send(ep, local_segment(&server->buffer, 0, 3), 2));
	expect_line(hello, "new\n");
	EXPECT_EQ(pclose(hello), 0);
}
