// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* One thread frees what others are using, or are about to get. */
#include <signal.h>
#include <sys/wait.h>

#include "safety.h"

#define ROUNDS		(slowdown() > 1 ? 4 : 16)
#define WARM_UP		4
#define LENGTH		(16 * KIB)

struct scene {
	struct pair pair;
	DAT_RMR_HANDLE rmr;
	unsigned int calls;
	bool stop;
};

static bool carry_on(struct scene *scene, DAT_RETURN result)
{
	static const DAT_RETURN_TYPE expected[] = {
		DAT_SUCCESS, DAT_INVALID_HANDLE, DAT_INVALID_STATE, DAT_PRIVILEGES_VIOLATION,
		DAT_PROTECTION_VIOLATION, DAT_INSUFFICIENT_RESOURCES, DAT_ABORT,
		DAT_TIMEOUT_EXPIRED,
	};
	bool known = false;

	for (size_t i = 0; i < ARRAY_SIZE(expected); i++)
		known |= DAT_GET_TYPE(result) == expected[i];
	if (!known)
		FAIL("a call gave %s", return_name(result));
	__atomic_add_fetch(&scene->calls, !result, __ATOMIC_RELAXED);
	return !__atomic_load_n(&scene->stop, __ATOMIC_RELAXED);
}

static void *keep_transferring(void *arg)
{
	struct scene *scene = arg;
	DAT_RMR_TRIPLET remote = remote_segment(&scene->pair.server.buffer, 0, LENGTH);
	DAT_LMR_TRIPLET local = local_segment(&scene->pair.client.buffer, 0, LENGTH);

	while (carry_on(scene, (random_below(2) ? post_read : post_write)(scene->pair.client_ep,
									  local, remote, 0)))
		usleep(100);
	return NULL;
}

static void *keep_binding(void *arg)
{
	struct scene *scene = arg;
	const struct region *buffer = &scene->pair.client.buffer;
	DAT_LMR_TRIPLET segment;
	DAT_RMR_CONTEXT key;
	DAT_RETURN result;

	do {
		segment = local_segment(buffer, 0, random_below(2) * KIB);
		result = dat_rmr_bind(scene->rmr, buffer->lmr, &segment,
				      DAT_MEM_PRIV_REMOTE_READ_FLAG, DAT_VA_TYPE_VA,
				      scene->pair.client_ep, cookie(0), 0, &key);
	} while (carry_on(scene, result) && !usleep(1000));
	return NULL;
}

static void *keep_waiting(void *arg)
{
	struct scene *scene = arg;
	DAT_RETURN result;
	DAT_EVENT event;
	DAT_COUNT more;

	do {
		result = dat_evd_wait(scene->pair.client.request_evd, 10000, 1, &event, &more);
		if (result != DAT_SUCCESS)
			usleep(100);
		else if (event.event_number != DAT_RMR_BIND_COMPLETION_EVENT)
			EXPECT_EQ(event.event_number, DAT_DTO_COMPLETION_EVENT);
	} while (carry_on(scene, result));
	return NULL;
}

/* In a random order, each as soon as nothing else holds it. */
static void free_piecemeal(struct scene *scene)
{
	const struct pair *pair = &scene->pair;
	struct {
		DAT_RETURN (*free)(DAT_HANDLE handle);
		DAT_HANDLE handle;
	} left[] = {
		{ dat_ep_free, pair->client_ep },
		{ dat_rmr_free, scene->rmr },
		{ dat_lmr_free, pair->client.buffer.lmr },
		{ dat_evd_free, pair->client.request_evd },
		{ dat_pz_free, pair->client.pz },
		{ dat_lmr_free, pair->server.buffer.lmr },
		{ dat_ep_free, pair->server_ep },
	};
	uint64_t deadline = now_us() + patience_us();

	for (size_t count = ARRAY_SIZE(left); count;) {
		size_t i = random_below(count);
		DAT_RETURN result = left[i].free(left[i].handle);

		if (result)
			EXPECT_RET(result, DAT_INVALID_STATE);
		else
			left[i] = left[--count];
		EXPECT_LT(now_us(), deadline);
	}
	node_close(&scene->pair.client);
}

static void close_abruptly(struct scene *scene)
{
	node_close(&scene->pair.client);
}

static void race(void (*destroy)(struct scene *scene))
{
	void *(*const users[])(void *) = { keep_transferring, keep_binding, keep_waiting };
	pthread_t threads[ARRAY_SIZE(users)];
	int descriptors;

	admin_start();
	become_nobody();
	descriptors = count_files("/proc/self/fd");
	for (size_t round = 0; round < ROUNDS; round++) {
		struct scene scene = {};

		test_context("round %zu", round);
		pair_start(&scene.pair);
		EXPECT_OK(dat_rmr_create(scene.pair.client.pz, &scene.rmr));
		for (size_t i = 0; i < ARRAY_SIZE(users); i++)
			threads[i] = start_thread(users[i], &scene);
		EXPECT_SOON(__atomic_load_n(&scene.calls, __ATOMIC_RELAXED) > round % 8 * WARM_UP);
		destroy(&scene);
		__atomic_store_n(&scene.stop, true, __ATOMIC_RELAXED);
		for (size_t i = 0; i < ARRAY_SIZE(users); i++)
			pthread_join(threads[i], NULL);
		node_close(&scene.pair.server);
	}
	admin_await_idle_device();
	EXPECT_SOON(!read_labelled("/proc/self/status", "VmPin:"));
	EXPECT_EQ(count_files("/proc/self/fd"), descriptors);
}

TEST_LIMIT(objects_freed_under_their_users, 90)
{
	race(free_piecemeal);
}

TEST_LIMIT(ia_closed_under_its_users, 90)
{
	race(close_abruptly);
}

static void *keep_replacing_eps(void *arg)
{
	struct scene *scene = arg;
	DAT_EP_ATTR attr = ep_attributes(&scene->pair.server);

	/* One of another depth cannot take over the last one's QP. */
	while (!__atomic_load_n(&scene->stop, __ATOMIC_RELAXED)) {
		attr.max_recv_dtos = 1 + random_below(EP_DEPTH);
		EXPECT_OK(dat_ep_free(make_ep(&scene->pair.server, &attr)));
	}
	return NULL;
}

/* siw gives a QP's number away before the kernel has done with the QP. */
TEST_LIMIT(ep_made_while_others_are_freed_can_connect, 90)
{
	DAT_EP_HANDLE eps[100];
	struct scene scene = {};
	struct node *node = &scene.pair.client;
	pthread_t threads[3];

	become_nobody();
	pair_open(&scene.pair, NULL);
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		threads[i] = start_thread(keep_replacing_eps, &scene);
	for (size_t i = 0; i < scaled(ARRAY_SIZE(eps)); i++)
		eps[i] = make_ep(node, NULL);
	__atomic_store_n(&scene.stop, true, __ATOMIC_RELAXED);
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		pthread_join(threads[i], NULL);
	for (size_t i = 0; i < scaled(ARRAY_SIZE(eps)); i++) {
		EXPECT_OK(post_recv(eps[i], local_segment(&node->buffer, 0, 8), i));
		start_connect(eps[i], node->address, next_qualifier());
		EXPECT_EVENT(node->conn_evd, DAT_CONNECTION_EVENT_NON_PEER_REJECTED);
		EXPECT_DTO_STATUS(node->recv_evd, i, DAT_DTO_ERR_FLUSHED);
	}
	EXPECT_NO_EVENT(node->recv_evd);
}

static void hold_eps(void *ready)
{
	struct node node;

	node_open(&node);
	for (size_t i = 0; i < scaled(300); i++)
		make_ep(&node, NULL);
	__atomic_store_n((bool *)ready, true, __ATOMIC_RELAXED);
	pause();
}

/* Its QPs go newest first, so siw's lowest free number is always the one that is going. */
TEST_LIMIT(ep_made_while_a_process_exits_can_connect, 90)
{
	bool *ready = map_shared(sizeof(*ready));
	struct node node;
	DAT_EP_HANDLE ep;
	pid_t child;

	become_nobody();
	child = spawn(hold_eps, ready);
	node_open(&node);
	while (!__atomic_load_n(ready, __ATOMIC_RELAXED))
		usleep(10000);
	EXPECT_SYS(kill(child, SIGKILL));
	do {
		ep = make_ep(&node, NULL);
		start_connect(ep, node.address, next_qualifier());
		EXPECT_EVENT(node.conn_evd, DAT_CONNECTION_EVENT_NON_PEER_REJECTED);
		EXPECT_OK(dat_ep_free(ep));
	} while (!EXPECT_SYS(waitpid(child, NULL, WNOHANG)));
}
