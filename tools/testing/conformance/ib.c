// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* IB extensions on connections: immediate data and atomics; and open-for-query. */
#include "ib.h"

static struct pair pair;
static struct node *const server = &pair.server, *const client = &pair.client;
/* The server's words, which allow atomics. */
static struct region words;

void need_extension(const struct node *node, const char *name)
{
	if (on_iwarp())
		SKIP("iWARP has no %s", name);
	EXPECT_EQ(node->attr.extension_supported, DAT_EXTENSION_IB);
	if (!advertises(node, name))
		FAIL("%s is not advertised", name);
}

DAT_IB_EXTENSION_EVENT_DATA extension_of(const DAT_EVENT *event)
{
	DAT_IB_EXTENSION_EVENT_DATA extension;

	memcpy(&extension, event->event_extension_data, sizeof(extension));
	return extension;
}

struct ib_completion expect_ib_dto(DAT_EVD_HANDLE evd, uint64_t id, int type, int operation)
{
	DAT_EVENT event = EXPECT_EVENT(evd, DAT_IB_DTO_EVENT);
	struct ib_completion done = {
		event.event_data.dto_completion_event_data, extension_of(&event)
	};

	EXPECT_EQ(done.dto.user_cookie.as_64, id);
	EXPECT_EQ(done.dto.status, DAT_DTO_SUCCESS);
	EXPECT_EQ(done.dto.operation, operation);
	EXPECT_EQ(done.extension.status, DAT_OP_SUCCESS);
	EXPECT_EQ(done.extension.type, type);
	return done;
}

static void open_with_words(void)
{
	pair_open(&pair, NULL);
	words = make_region(server, NULL, PAGE,
			    DAT_MEM_PRIV_ALL_FLAG | DAT_IB_MEM_PRIV_REMOTE_ATOMIC);
}

static void start_with_extension(const char *name)
{
	open_with_words();
	need_extension(client, name);
	pair_connect(&pair);
}

static DAT_RETURN write_immediate(size_t length, uint32_t immediate)
{
	DAT_RMR_TRIPLET remote = remote_segment(&server->buffer, PAGE, length);
	DAT_LMR_TRIPLET local = local_segment(&client->buffer, 0, length);

	return dat_ib_post_rdma_write_immed(pair.client_ep, !!length, &local, cookie(1), &remote,
					    immediate, 0);
}

static DAT_RETURN fetch_add(DAT_LMR_TRIPLET local, DAT_RMR_TRIPLET remote, uint64_t amount)
{
	return dat_ib_post_fetch_and_add(pair.client_ep, amount, &local, cookie(1), &remote, 0);
}

static DAT_LMR_TRIPLET result_word(void)
{
	return local_segment(&client->buffer, 0, 8);
}

static DAT_RETURN compare_swap(uint64_t compare, uint64_t swap)
{
	DAT_RMR_TRIPLET remote = remote_segment(&words, 0, 8);
	DAT_LMR_TRIPLET local = result_word();

	return dat_ib_post_cmp_and_swap(pair.client_ep, compare, swap, &local, cookie(1), &remote,
					0);
}

static uint64_t first_word(const struct region *region)
{
	return *(uint64_t *)region->data;
}

TEST(ib_post_rdma_write_immed)
{
	static const size_t lengths[] = { 5000, 0 };
	struct ib_completion done;

	start_with_extension(DAT_IB_ATTR_IMMED_DATA);
	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
		test_context("%zu bytes", lengths[i]);
		fill_pattern(client->buffer.data, lengths[i], i);
		EXPECT_OK(post_recv(pair.server_ep, local_segment(&server->buffer, 0, 8), 2));
		EXPECT_OK(write_immediate(lengths[i], 0x81020304 + i));
		done = expect_ib_dto(client->request_evd, 1, DAT_IB_RDMA_WRITE_IMMED,
				     DAT_IB_DTO_RDMA_WRITE_IMMED);
		EXPECT_EQ(done.dto.transfered_length, lengths[i]);
		done = expect_ib_dto(server->recv_evd, 2, DAT_IB_RDMA_WRITE_IMMED_DATA,
				     DAT_IB_DTO_RECV_IMMED);
		EXPECT_EQ(done.dto.ep_handle, pair.server_ep);
		EXPECT_EQ(done.dto.transfered_length, lengths[i]);
		EXPECT_EQ(done.extension.val.immed.data, 0x81020304 + i);
		EXPECT_PATTERN(server->buffer.data + PAGE, lengths[i], i);
		EXPECT_BYTES(server->buffer.data, 8, 0);
	}
}

TEST(ib_post_fetch_and_add)
{
	static const uint64_t amounts[] = { 1, 0xffffffff, 1ULL << 63, -2 };
	uint64_t sum = 0;

	start_with_extension(DAT_IB_ATTR_FETCH_AND_ADD);
	for (size_t i = 0; i < ARRAY_SIZE(amounts); i++) {
		EXPECT_OK(fetch_add(result_word(), remote_segment(&words, 0, 8), amounts[i]));
		expect_ib_dto(client->request_evd, 1, DAT_IB_FETCH_AND_ADD, DAT_IB_DTO_FETCH_ADD);
		EXPECT_EQ(first_word(&client->buffer), sum);
		sum += amounts[i];
		EXPECT_EQ(first_word(&words), sum);
	}
}

TEST(ib_post_cmp_and_swap)
{
	const uint64_t value = 0x1122334455667788;

	start_with_extension(DAT_IB_ATTR_CMP_AND_SWAP);
	EXPECT_OK(compare_swap(0, value));
	expect_ib_dto(client->request_evd, 1, DAT_IB_CMP_AND_SWAP, DAT_IB_DTO_CMP_SWAP);
	EXPECT_EQ(first_word(&client->buffer), 0);
	EXPECT_EQ(first_word(&words), value);
	EXPECT_OK(compare_swap((uint32_t)value, 5));
	expect_ib_dto(client->request_evd, 1, DAT_IB_CMP_AND_SWAP, DAT_IB_DTO_CMP_SWAP);
	EXPECT_EQ(first_word(&client->buffer), value);
	EXPECT_EQ(first_word(&words), value);
}

TEST(ib_atomic_needs_remote_right)
{
	struct region read_only;
	DAT_EVENT event;

	start_with_extension(DAT_IB_ATTR_FETCH_AND_ADD);
	read_only = make_region(server, NULL, PAGE, LOCAL_RIGHTS | DAT_MEM_PRIV_REMOTE_READ_FLAG);
	EXPECT_OK(fetch_add(result_word(), remote_segment(&read_only, 0, 8), 1));
	event = NEXT_EVENT(client->request_evd);
	EXPECT_EQ(event.event_data.dto_completion_event_data.status, DAT_DTO_ERR_REMOTE_ACCESS);
	EXPECT_EQ(first_word(&read_only), 0);
}

TEST(ib_atomic_errors)
{
	DAT_RMR_TRIPLET word;
	struct region read_only;

	start_with_extension(DAT_IB_ATTR_FETCH_AND_ADD);
	word = remote_segment(&words, 0, 8);
	read_only = make_region(client, NULL, PAGE, DAT_MEM_PRIV_READ_FLAG);
	EXPECT_RET(fetch_add(local_segment(&read_only, 0, 8), word, 1), DAT_PRIVILEGES_VIOLATION);
	EXPECT_EITHER(fetch_add(local_segment(&client->buffer, 0, 4), word, 1), DAT_LENGTH_ERROR,
		      DAT_INVALID_PARAMETER);
	EXPECT_BAD_PARAMETER(fetch_add(result_word(), remote_segment(&words, 4, 8), 1));
	pair_exchange(&pair);
	EXPECT_BYTES(words.data, 16, 0);
}

TEST(ib_post_in_wrong_state)
{
	open_with_words();
	need_extension(client, DAT_IB_ATTR_IMMED_DATA);
	EXPECT_BAD_STATE(write_immediate(8, 0));
	EXPECT_BAD_STATE(fetch_add(result_word(), remote_segment(&words, 0, 8), 1));
	EXPECT_BAD_STATE(compare_swap(0, 1));
}

TEST(ib_post_on_wrong_handle)
{
	open_with_words();
	need_extension(client, DAT_IB_ATTR_IMMED_DATA);
	pair.client_ep = client->pz;
	EXPECT_BAD_HANDLE(write_immediate(8, 0));
	EXPECT_BAD_HANDLE(fetch_add(result_word(), remote_segment(&words, 0, 8), 1));
	EXPECT_BAD_HANDLE(compare_swap(0, 1));
}

TEST(ib_absent_extensions_leave_ep_usable)
{
	DAT_EP_HANDLE ep;
	DAT_EP_ATTR attr;

	if (!on_iwarp())
		SKIP("the adapter has these extensions");
	open_with_words();
	pair_connect(&pair);
	EXPECT(!advertises(client, DAT_IB_ATTR_IMMED_DATA));
	EXPECT(!advertises(client, DAT_IB_ATTR_FETCH_AND_ADD));
	EXPECT(!advertises(client, DAT_IB_ATTR_CMP_AND_SWAP));
	EXPECT(!advertises(client, DAT_IB_ATTR_UD));
	EXPECT_RET(write_immediate(8, 0), DAT_MODEL_NOT_SUPPORTED);
	EXPECT_RET(fetch_add(result_word(), remote_segment(&words, 0, 8), 1),
		   DAT_MODEL_NOT_SUPPORTED);
	EXPECT_RET(compare_swap(0, 1), DAT_MODEL_NOT_SUPPORTED);
	attr = ep_attributes(client);
	attr.service_type = (DAT_SERVICE_TYPE)DAT_IB_SERVICE_TYPE_UD;
	EXPECT_RET(dat_ep_create(client->ia, client->pz, NULL, NULL, NULL, &attr, &ep),
		   DAT_MODEL_NOT_SUPPORTED);
	pair_exchange(&pair);
}

TEST(ib_unknown_operations)
{
	node_open(client);
	EXPECT(!advertises(client, DAT_IB_COLL_BARRIER));
	EXPECT_RET(dat_extension_op(client->ia, DAT_IB_COLLECTIVE_FREE_MEMBER_OP, NULL),
		   DAT_MODEL_NOT_SUPPORTED);
	EXPECT_EITHER(dat_extension_op(client->ia, 999), DAT_INVALID_PARAMETER,
		      DAT_MODEL_NOT_SUPPORTED);
}

TEST(ib_open_query)
{
	DAT_PROVIDER_ATTR provider, wanted;
	DAT_IA_ATTR attr;
	DAT_HANDLE ia;

	EXPECT_RET(dat_ib_open_query("no-such-adapter", &ia, DAT_IA_FIELD_ALL, &attr, 0, NULL),
		   DAT_PROVIDER_NOT_FOUND);
	EXPECT_OK(dat_ib_open_query(env_string("IA"), &ia, DAT_IA_FIELD_ALL, &attr,
				    DAT_PROVIDER_FIELD_ALL, &provider));
	EXPECT_OK(dat_ib_close_query(ia));
	node_open(client);
	query_provider(client, &wanted);
	EXPECT_STR(attr.adapter_name, client->attr.adapter_name);
	EXPECT_EQ(attr.max_dto_per_ep, client->attr.max_dto_per_ep);
	EXPECT_STR(provider.provider_name, wanted.provider_name);
}
