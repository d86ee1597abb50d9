// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Remote memory regions. The server binds windows, and the client uses them. */
#include <sys/mman.h>

#include "conformance.h"

#define REMOTE_RIGHTS	(DAT_MEM_PRIV_REMOTE_READ_FLAG | DAT_MEM_PRIV_REMOTE_WRITE_FLAG)
#define LARGE_WINDOW	(6 * MIB + 11)

static struct pair pair;
static struct node *const node = &pair.server;
static DAT_RMR_HANDLE rmr;
/* Has no remote rights of its own. */
static struct region memory;

static void open_with_rmr(size_t length)
{
	pair_open(&pair, NULL);
	rmr = make_rmr(node);
	memory = make_region(node, NULL, length, LOCAL_RIGHTS);
}

static void start_with_rmr(size_t length)
{
	open_with_rmr(length);
	pair_connect(&pair);
	pair_exchange(&pair);
}

/* Posts a bind. @window gets the range and its new context. */
static DAT_RETURN post_bind(const struct region *region, size_t offset, size_t length,
			    DAT_MEM_PRIV_FLAGS rights, DAT_COMPLETION_FLAGS flags,
			    struct region *window)
{
	DAT_LMR_TRIPLET range = local_segment(region, offset, length);

	*window = (struct region){ .data = region->data + offset, .length = length };
	return dat_rmr_bind(rmr, region->lmr, &range, rights, DAT_VA_TYPE_VA, pair.server_ep,
			    cookie(length), flags, &window->rmr_context);
}

static void expect_bind_event(size_t length, int status)
{
	DAT_EVENT event = EXPECT_EVENT(node->request_evd, DAT_RMR_BIND_COMPLETION_EVENT);

	EXPECT_EQ(event.event_data.rmr_completion_event_data.rmr_handle, rmr);
	EXPECT_EQ(event.event_data.rmr_completion_event_data.user_cookie.as_64, length);
	EXPECT_EQ(event.event_data.rmr_completion_event_data.status, status);
}

static struct region bind_window(size_t offset, size_t length, DAT_MEM_PRIV_FLAGS rights)
{
	struct region window;

	EXPECT_OK(post_bind(&memory, offset, length, rights, 0, &window));
	expect_bind_event(length, DAT_RMR_BIND_SUCCESS);
	return window;
}

static DAT_RMR_PARAM query_rmr(void)
{
	DAT_RMR_PARAM param;

	EXPECT_OK(dat_rmr_query(rmr, DAT_RMR_FIELD_ALL, &param));
	return param;
}

/* The client writes and reads both ends of the window. */
static void use_window(const struct region *window)
{
	size_t length = window->length < 5000 ? window->length : 5000;
	size_t offsets[] = { 0, window->length - length };

	for (size_t i = 0; i < ARRAY_SIZE(offsets); i++) {
		uint64_t seed = random_u64();

		client_write(&pair, remote_segment(window, offsets[i], length), seed);
		client_read(&pair, remote_segment(window, offsets[i], length), seed);
	}
}

static void expect_closed(const struct region *window, ptrdiff_t offset, size_t length)
{
	memset(window->data + offset, 0, length);
	client_write_refused(&pair, remote_segment(window, offset, length));
	EXPECT_BYTES(window->data + offset, length, 0);
}

static void reconnect(void)
{
	expect_ended(node, pair.server_ep);
	EXPECT_OK(dat_ep_reset(pair.client_ep));
	EXPECT_OK(dat_ep_reset(pair.server_ep));
	pair_connect(&pair);
	pair_exchange(&pair);
}

TEST(rmr_create_and_query)
{
	DAT_PZ_HANDLE pz;

	node_open(node);
	EXPECT_GT(node->attr.max_rmrs, 0);
	pz = make_pz(node);
	EXPECT_OK(dat_rmr_create(pz, &rmr));
	EXPECT_EQ(query_rmr().pz_handle, pz);
#if DAT_VERSION_MAJOR >= 2
	EXPECT_EQ(query_rmr().rmr_scope, DAT_RMR_SCOPE_PZ);
#endif
	EXPECT_EQ(query_rmr().lmr_triplet.segment_length, 0);
	EXPECT_BAD_PARAMETER(dat_rmr_create(pz, NULL));
	EXPECT_BAD_STATE(dat_pz_free(pz));
	EXPECT_OK(dat_rmr_free(rmr));
	EXPECT_OK(dat_pz_free(pz));
}

#if DAT_VERSION_MAJOR >= 2
static bool has_ep_scope(void)
{
	DAT_PROVIDER_ATTR provider;

	query_provider(node, &provider);
	return provider.rmr_scope_supported != DAT_RMR_SCOPE_PZ;
}

static void use_ep_scope(void)
{
	if (!has_ep_scope())
		SKIP("the adapter has no windows for one EP");
	EXPECT_OK(provider_of(node)->rmr_create_for_ep_func(node->pz, &rmr));
}

/* A scope that the provider does not have is refused, and not widened. */
TEST(rmr_create_for_ep)
{
	struct region window;

	start_with_rmr(PAGE);
	EXPECT_BAD_HANDLE(provider_of(node)->rmr_create_for_ep_func(memory.lmr, &rmr));
	EXPECT_BAD_PARAMETER(provider_of(node)->rmr_create_for_ep_func(node->pz, NULL));
	if (!has_ep_scope()) {
		EXPECT_RET(provider_of(node)->rmr_create_for_ep_func(node->pz, &rmr),
			   DAT_MODEL_NOT_SUPPORTED);
		return;
	}
	use_ep_scope();
	EXPECT_EQ(query_rmr().rmr_scope, DAT_RMR_SCOPE_EP);
	window = bind_window(0, PAGE, REMOTE_RIGHTS);
	use_window(&window);
}

TEST(rmr_for_ep_serves_no_other_ep)
{
	struct region window;
	struct pair first;

	start_with_rmr(2 * PAGE);
	use_ep_scope();
	window = bind_window(100, PAGE, REMOTE_RIGHTS);
	first = pair;
	pair.client_ep = make_ep(&pair.client, NULL);
	pair.server_ep = make_ep(node, NULL);
	pair_connect(&pair);
	expect_closed(&window, 0, 100);
	expect_ended(node, pair.server_ep);

	pair = first;
	use_window(&window);
	expect_closed(&window, PAGE - 1, 2);
}

TEST(rmr_for_ep_ends_with_its_connection)
{
	struct region window;

	start_with_rmr(PAGE);
	use_ep_scope();
	window = bind_window(0, PAGE, REMOTE_RIGHTS);
	EXPECT_OK(dat_ep_disconnect(pair.client_ep, DAT_CLOSE_ABRUPT_FLAG));
	expect_ended(&pair.client, pair.client_ep);
	reconnect();
	EXPECT_EQ(query_rmr().lmr_triplet.segment_length, 0);
	expect_closed(&window, 0, 100);
	EXPECT_OK(dat_lmr_free(memory.lmr));
}
#endif

TEST(rmr_bind_read_only_memory)
{
	uint8_t *page = map_memory(PAGE);
	struct region window;

	start_with_rmr(PAGE);
	bind_window(0, PAGE, REMOTE_RIGHTS);
	fill_pattern(page, PAGE, 1);
	EXPECT_SYS(mprotect(page, PAGE, PROT_READ));
	memory = make_region(node, page, PAGE, DAT_MEM_PRIV_LOCAL_READ_FLAG);
	window = bind_window(0, 100, DAT_MEM_PRIV_REMOTE_READ_FLAG);
	client_read(&pair, remote_segment(&window, 0, 100), 1);
	client_read_refused(&pair, remote_segment(&window, 1, 100));
}

TEST(rmr_bind_and_query)
{
	struct region window;
	DAT_RMR_PARAM param;

	start_with_rmr(PAGE);
	window = bind_window(100, 200, DAT_MEM_PRIV_REMOTE_READ_FLAG);
	param = query_rmr();
	EXPECT_EQ(param.lmr_triplet.lmr_context, memory.lmr_context);
	EXPECT_EQ(param.lmr_triplet.virtual_address, window.data);
	EXPECT_EQ(param.lmr_triplet.segment_length, 200);
	EXPECT_EQ(param.mem_priv, DAT_MEM_PRIV_REMOTE_READ_FLAG);
	EXPECT_EQ(param.rmr_context, window.rmr_context);
#if DAT_VERSION_MAJOR >= 2
	EXPECT_EQ(param.va_type, DAT_VA_TYPE_VA);
#endif
}

TEST(rmr_bind_any_size)
{
	static const size_t lengths[] = {
		1, PAGE, 3 * PAGE + 1, MIB - PAGE, MIB, 2 * MIB - PAGE, 2 * MIB + 1, LARGE_WINDOW,
		9,
	};

	start_with_rmr(LARGE_WINDOW + 2 * PAGE);
	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
		struct region window;

		test_context("%zu bytes", lengths[i]);
		window = bind_window(random_below(2 * PAGE), lengths[i], REMOTE_RIGHTS);
		use_window(&window);
	}
}

/* A provider may make large and small windows in different ways, so each rule has both. */
#define WINDOW_TEST(name)					\
	static void check_##name(size_t length);		\
	TEST(name##_small) { check_##name(1000); }		\
	TEST(name##_large) { check_##name(LARGE_WINDOW); }	\
	static void check_##name(size_t length)

WINDOW_TEST(rmr_bind_confines_range)
{
	struct region window;

	start_with_rmr(length + 2 * PAGE);
	window = bind_window(100, length, REMOTE_RIGHTS);
	expect_closed(&window, length - 1, 2);
	reconnect();
	window = bind_window(100, length, REMOTE_RIGHTS);
	expect_closed(&window, -1, 2);
	reconnect();
	window = bind_window(100, length, REMOTE_RIGHTS);
	fill_pattern(window.data + length, 8, 1);
	client_read_refused(&pair, remote_segment(&window, length, 1));
}

WINDOW_TEST(rmr_bind_confines_rights)
{
	struct region window;

	start_with_rmr(length);
	window = bind_window(0, length, DAT_MEM_PRIV_REMOTE_READ_FLAG);
	fill_pattern(window.data, 100, 1);
	client_read(&pair, remote_segment(&window, 0, 100), 1);
	expect_closed(&window, 0, 100);
	reconnect();
	window = bind_window(0, length, DAT_MEM_PRIV_REMOTE_WRITE_FLAG);
	client_write(&pair, remote_segment(&window, 0, 100), 2);
	client_read_refused(&pair, remote_segment(&window, 0, 100));
}

WINDOW_TEST(rmr_bind_again_ends_old_context)
{
	struct region old, new;

	start_with_rmr(length);
	old = bind_window(0, length, REMOTE_RIGHTS);
	new = bind_window(0, length, REMOTE_RIGHTS);
	EXPECT_NE(new.rmr_context, old.rmr_context);
	use_window(&new);
	expect_closed(&old, 0, 100);
}

WINDOW_TEST(rmr_bind_empty_unbinds)
{
	struct region window;

	start_with_rmr(length);
	window = bind_window(0, length, REMOTE_RIGHTS);
	EXPECT_BAD_STATE(dat_lmr_free(memory.lmr));
	use_window(&window);
	bind_window(0, 0, DAT_MEM_PRIV_NONE_FLAG);
	EXPECT_EQ(query_rmr().lmr_triplet.segment_length, 0);
	expect_closed(&window, 0, 100);
	EXPECT_OK(dat_lmr_free(memory.lmr));
}

WINDOW_TEST(rmr_free_unbinds)
{
	struct region window;

	start_with_rmr(length);
	window = bind_window(0, length, REMOTE_RIGHTS);
	use_window(&window);
	EXPECT_OK(dat_rmr_free(rmr));
	expect_closed(&window, 0, 100);
	EXPECT_OK(dat_lmr_free(memory.lmr));
}

static void free_rmr_and_lmr(void)
{
	EXPECT_OK(dat_rmr_free(rmr));
	EXPECT_OK(dat_lmr_free(memory.lmr));
}

TEST(rmr_free_under_remote_write)
{
	struct region window;

	start_with_rmr(scaled(4 * MIB));
	window = bind_window(0, memory.length, REMOTE_RIGHTS);
	revoke_under_write(&pair, &window, free_rmr_and_lmr);
}

/* Binds take their place among the EP's requests, and a send after one may carry its context. */
WINDOW_TEST(rmr_bind_is_ordered)
{
	DAT_LMR_TRIPLET message;
	struct region window;

	start_with_rmr(length + 8);
	message = local_segment(&node->buffer, 0, 8);
	for (int i = 0; i < 3; i++) {
		EXPECT_OK(post_recv(pair.client_ep, local_segment(&pair.client.buffer, 0, 8), i));
		EXPECT_OK(post_bind(&memory, i, length + i, REMOTE_RIGHTS, 0, &window));
		EXPECT_OK(post_send(pair.server_ep, message, i));
	}
	for (int i = 0; i < 3; i++)
		EXPECT_DTO(pair.client.recv_evd, i);
	use_window(&window);
	for (int i = 0; i < 3; i++) {
		expect_bind_event(length + i, DAT_RMR_BIND_SUCCESS);
		EXPECT_DTO(node->request_evd, i);
	}
}

TEST(rmr_bind_many_times)
{
	struct region window;

	start_with_rmr(2 * PAGE);
	/* More than the 256 values of a key's low byte. */
	for (size_t i = 1; i <= scaled(300); i++)
		window = bind_window(i, i, REMOTE_RIGHTS);
	use_window(&window);
}

TEST(rmr_bind_behind_retried_sends)
{
	const int pairs = EP_DEPTH / 2;
	struct region window;

	start_with_rmr(PAGE);
	for (int i = 0; i < pairs; i++) {
		stall(node, pair.server_ep, i);
		EXPECT_OK(post_bind(&memory, 0, PAGE, REMOTE_RIGHTS, 0, &window));
	}
	usleep(quiet_us());
	for (int i = 0; i < pairs; i++) {
		EXPECT_OK(post_recv(pair.client_ep, local_segment(&pair.client.buffer, 0, 8), i));
		EXPECT_DTO(pair.client.recv_evd, i);
		EXPECT_DTO(node->request_evd, i);
		expect_bind_event(PAGE, DAT_RMR_BIND_SUCCESS);
	}
	use_window(&window);
}

/* The bind may yet take effect, so the memory is not the consumer's again until it has ended. */
TEST(rmr_free_with_its_bind_queued)
{
	struct region window;

	start_with_rmr(PAGE);
	stall(node, pair.server_ep, 1);
	EXPECT_OK(post_bind(&memory, 0, PAGE, REMOTE_RIGHTS, 0, &window));
	EXPECT_OK(dat_rmr_free(rmr));
	EXPECT_BAD_STATE(dat_lmr_free(memory.lmr));
	EXPECT_OK(post_recv(pair.client_ep, local_segment(&pair.client.buffer, 0, 8), 1));
	EXPECT_DTO(node->request_evd, 1);
	EXPECT_SOON(dat_lmr_free(memory.lmr) == DAT_SUCCESS);
	expect_closed(&window, 0, 8);
}

TEST(rmr_bind_moves_to_another_lmr)
{
	struct region first, window;

	start_with_rmr(PAGE);
	first = memory;
	bind_window(0, PAGE, REMOTE_RIGHTS);
	memory = make_region(node, NULL, PAGE, LOCAL_RIGHTS);
	window = bind_window(0, PAGE, REMOTE_RIGHTS);
	EXPECT_OK(dat_lmr_free(first.lmr));
	EXPECT_BAD_STATE(dat_lmr_free(memory.lmr));
	use_window(&window);
}

TEST(rmr_bind_suppressed)
{
	struct region window;

	start_with_rmr(PAGE);
	EXPECT_OK(post_bind(&memory, 0, PAGE, REMOTE_RIGHTS, DAT_COMPLETION_SUPPRESS_FLAG,
			    &window));
	pair_exchange(&pair);
	use_window(&window);
	EXPECT_NO_EVENT(node->request_evd);
}

TEST(rmr_bind_serves_the_whole_pz)
{
	struct region window;

	start_with_rmr(PAGE);
	window = bind_window(0, PAGE, REMOTE_RIGHTS);
	pair_disconnect(&pair);
	EXPECT_OK(dat_ep_free(pair.server_ep));
	pair.client_ep = make_ep(&pair.client, NULL);
	pair.server_ep = make_ep(node, NULL);
	pair_connect(&pair);
	use_window(&window);
}

#if DAT_VERSION_MAJOR >= 2
TEST(rmr_bind_errors_in_newer_arguments)
{
	struct region window;
	DAT_LMR_TRIPLET range;

	start_with_rmr(PAGE);
	range = local_segment(&memory, 0, 8);
	EXPECT_BAD_HANDLE(dat_rmr_bind(rmr, node->pz, &range, REMOTE_RIGHTS, DAT_VA_TYPE_VA,
				       pair.server_ep, cookie(0), 0, &window.rmr_context));
	if (!node->attr.zb_supported)
		EXPECT_RET(dat_rmr_bind(rmr, memory.lmr, &range, REMOTE_RIGHTS, DAT_VA_TYPE_ZB,
					pair.server_ep, cookie(0), 0, &window.rmr_context),
			   DAT_MODEL_NOT_SUPPORTED);
}
#endif

TEST(rmr_bind_errors)
{
	struct region window, other;

	start_with_rmr(PAGE);
	EXPECT_BAD_PARAMETER(post_bind(&memory, 1, PAGE, REMOTE_RIGHTS, 0, &window));
	EXPECT_BAD_PARAMETER(post_bind(&memory, -1, 8, REMOTE_RIGHTS, 0, &window));
	EXPECT_BAD_PARAMETER(dat_rmr_bind(rmr, memory.lmr, NULL, REMOTE_RIGHTS, DAT_VA_TYPE_VA,
					  pair.server_ep, cookie(0), 0, &window.rmr_context));
	other = make_region(node, NULL, PAGE, DAT_MEM_PRIV_LOCAL_READ_FLAG);
	EXPECT_RET(post_bind(&other, 0, 8, DAT_MEM_PRIV_REMOTE_WRITE_FLAG, 0, &window),
		   DAT_PRIVILEGES_VIOLATION);
	other = make_foreign_region(node);
	EXPECT_RET(post_bind(&other, 0, 8, REMOTE_RIGHTS, 0, &window), DAT_PROTECTION_VIOLATION);
	window = bind_window(0, PAGE, REMOTE_RIGHTS);
	use_window(&window);

	EXPECT_OK(dat_rmr_create(make_pz(node), &rmr));
	EXPECT_RET(post_bind(&memory, 0, 8, REMOTE_RIGHTS, 0, &window), DAT_PROTECTION_VIOLATION);
	pair.server_ep = node->pz;
	EXPECT_BAD_HANDLE(post_bind(&memory, 0, 8, REMOTE_RIGHTS, 0, &window));
}

TEST(rmr_bind_in_other_states)
{
	struct region window;

	open_with_rmr(PAGE);
	EXPECT_BAD_STATE(post_bind(&memory, 0, PAGE, REMOTE_RIGHTS, 0, &window));
	pair_connect(&pair);
	pair_disconnect(&pair);
	EXPECT_OK(post_bind(&memory, 0, PAGE, REMOTE_RIGHTS, 0, &window));
	expect_bind_event(PAGE, DAT_RMR_BIND_FAILURE);
	EXPECT_OK(dat_lmr_free(memory.lmr));
}

#if DAT_VERSION_MAJOR >= 2
static DAT_DTO_COMPLETION_EVENT_DATA send_invalidating(DAT_BOOLEAN invalidate,
						       DAT_RMR_CONTEXT context)
{
	DAT_LMR_TRIPLET message = local_segment(&pair.client.buffer, 0, 100);
	DAT_DTO_COMPLETION_EVENT_DATA received;

	fill_pattern(pair.client.buffer.data, 100, context);
	EXPECT_OK(post_recv(pair.server_ep, local_segment(&node->buffer, 0, 100), 1));
	EXPECT_OK(provider_of(node)->ep_post_send_with_invalidate_func(pair.client_ep, 1, &message,
								       cookie(2), 0, invalidate,
								       context));
	EXPECT_EQ(EXPECT_DTO(pair.client.request_evd, 2).operation, DAT_DTO_SEND);
	received = EXPECT_DTO(node->recv_evd, 1);
	EXPECT_EQ(received.transfered_length, 100);
	EXPECT_PATTERN(node->buffer.data, 100, context);
	return received;
}

TEST(ep_post_send_with_invalidate_lets_the_lmr_go)
{
	struct region window;

	start_with_rmr(PAGE);
	if (has_ep_scope())
		use_ep_scope();
	EXPECT_OK(post_bind(&memory, 0, PAGE, REMOTE_RIGHTS, DAT_COMPLETION_SUPPRESS_FLAG,
			    &window));
	/* A message behind the bind shows that it is done, with no look at the request EVD. */
	EXPECT_OK(post_recv(pair.client_ep, local_segment(&pair.client.buffer, 0, 8), 3));
	EXPECT_OK(post_send(pair.server_ep, local_segment(&node->buffer, 0, 8), 3));
	EXPECT_DTO(pair.client.recv_evd, 3);
	send_invalidating(DAT_TRUE, window.rmr_context);
	EXPECT_OK(dat_rmr_free(rmr));
	EXPECT_OK(dat_lmr_free(memory.lmr));
}

/* A peer can invalidate an RMR of EP scope; and on siw any, though the receive does not say so. */
WINDOW_TEST(ep_post_send_with_invalidate)
{
	DAT_DTO_COMPLETION_EVENT_DATA received;
	struct region window;

	start_with_rmr(length);
	if (has_ep_scope())
		use_ep_scope();
	window = bind_window(0, length, REMOTE_RIGHTS);
	received = send_invalidating(DAT_TRUE, window.rmr_context);
	if (has_ep_scope()) {
		EXPECT_EQ(received.operation, DAT_DTO_RECEIVE_WITH_INVALIDATE);
		EXPECT_EQ(received.rmr_context, window.rmr_context);
		EXPECT_EQ(query_rmr().lmr_triplet.segment_length, 0);
	}

	/* The RMR can be bound again, and invalidated again. */
	window = bind_window(0, length, REMOTE_RIGHTS);
	use_window(&window);
	send_invalidating(DAT_TRUE, window.rmr_context);
	expect_closed(&window, 0, 100);
}

TEST(ep_post_send_with_invalidate_off)
{
	pair_start(&pair);
	EXPECT_EQ(send_invalidating(DAT_FALSE, node->buffer.rmr_context).operation,
		  DAT_DTO_RECEIVE);
	client_write(&pair, remote_segment(&node->buffer, 0, 100), 1);
}

/* The server reads from the client's buffer into its own window. */
static DAT_RETURN read_to_rmr(const struct region *window, size_t offset, size_t room,
			      size_t length)
{
	DAT_RMR_TRIPLET remote = remote_segment(&pair.client.buffer, 0, length);
	DAT_RMR_TRIPLET local = remote_segment(window, offset, room);

	return provider_of(node)->ep_post_rdma_read_to_rmr_func(pair.server_ep, &local, cookie(1),
								&remote, 0);
}

WINDOW_TEST(ep_post_rdma_read_to_rmr)
{
	struct region window;

	start_with_rmr(length + 16);
	window = bind_window(8, length, DAT_MEM_PRIV_ALL_FLAG);
	fill_pattern(pair.client.buffer.data, 500, 1);
	EXPECT_OK(read_to_rmr(&window, length - 500, 500, 500));
	EXPECT_EQ(EXPECT_DTO(node->request_evd, 1).operation, DAT_DTO_RDMA_READ);
	EXPECT_PATTERN(window.data + length - 500, 500, 1);
	EXPECT_BYTES(window.data + length, 8, 0);
}

TEST(ep_post_rdma_read_to_rmr_errors)
{
	struct region window;

	start_with_rmr(PAGE);
	window = bind_window(0, 1000, DAT_MEM_PRIV_ALL_FLAG);
	EXPECT_RET(read_to_rmr(&window, 0, 100, 101), DAT_LENGTH_ERROR);
	EXPECT_BAD_PARAMETER(read_to_rmr(&window, 901, 100, 100));
	bind_window(0, 0, DAT_MEM_PRIV_NONE_FLAG);
	EXPECT_RET(read_to_rmr(&window, 0, 100, 100), DAT_PRIVILEGES_VIOLATION);
	window = bind_window(0, 1000, DAT_MEM_PRIV_ALL_FLAG);
	pair.server_ep = make_ep(node, NULL);
	EXPECT_BAD_STATE(read_to_rmr(&window, 0, 100, 100));
}
#endif
