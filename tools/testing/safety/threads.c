// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* One thread frees what others are using. */
#include <sys/mman.h>

#include "safety.h"

#define ROUNDS		30
#define WARM_UP		4

struct scene {
	struct raw_pair pair;
	uint32_t rmr;
	unsigned int calls;
	bool stop;
};

static bool carry_on(struct scene *scene, int result)
{
	static const int expected[] = { ENOENT, ENOKEY, EBADFD, ENOBUFS, ECANCELED, ETIMEDOUT };
	bool known = !result;

	for (size_t i = 0; i < ARRAY_SIZE(expected); i++)
		known |= errno == expected[i];
	if (!known)
		FAIL("a call failed with %s", strerrorname_np(errno));
	__atomic_add_fetch(&scene->calls, !result, __ATOMIC_RELAXED);
	return !__atomic_load_n(&scene->stop, __ATOMIC_RELAXED);
}

static void *keep_transferring(void *arg)
{
	struct scene *scene = arg;
	const struct raw_node *node = &scene->pair.client, *peer = &scene->pair.server;
	struct daplt_post post = ARGS(post, .handle = node->ep, .count = 1,
				      .first = raw_segment(&node->buffer, 0, RAW_BUFFER_SIZE),
				      .remote_address = (uintptr_t)peer->buffer.data,
				      .remote_length = RAW_BUFFER_SIZE,
				      .remote_key = peer->buffer.key);

	do
		post.op = random_below(2) ? DAPLT_OP_READ : DAPLT_OP_WRITE;
	while (carry_on(scene, ioctl(node->fd, DAPLT_POST, &post)) && !usleep(100));
	return NULL;
}

static void *keep_binding(void *arg)
{
	struct scene *scene = arg;
	const struct raw_node *node = &scene->pair.client;
	struct daplt_rmr_bind bind = ARGS(rmr_bind, .rmr = scene->rmr, .ep = node->ep,
					  .rights = DAPLT_REMOTE_READ);

	do
		bind.segment = raw_segment(&node->buffer, 0, random_below(2) * KIB);
	while (carry_on(scene, ioctl(node->fd, DAPLT_RMR_BIND, &bind)) && !usleep(1000));
	return NULL;
}

static void *keep_waiting(void *arg)
{
	struct scene *scene = arg;
	const struct raw_evd *evd = &scene->pair.client.transfers;
	struct daplt_event event;

	while (carry_on(scene, raw_wait(evd, 1, 10000)))
		while (raw_take(evd, &event))
			EXPECT_LE(event.type, DAPLT_EVENT_BIND);
	return NULL;
}

/* In a random order, each as soon as nothing else holds it. */
static void free_piecemeal(struct scene *scene)
{
	const struct raw_node *node = &scene->pair.client, *peer = &scene->pair.server;
	struct {
		int fd;
		uint32_t handle, type;
	} left[] = {
		{ node->fd, node->ep, DAPLT_TYPE_EP },
		{ node->fd, scene->rmr, DAPLT_TYPE_RMR },
		{ node->fd, node->buffer.handle, DAPLT_TYPE_LMR },
		{ node->fd, node->transfers.handle, DAPLT_TYPE_EVD },
		{ node->fd, node->pz, DAPLT_TYPE_PZ },
		{ peer->fd, peer->buffer.handle, DAPLT_TYPE_LMR },
		{ peer->fd, peer->ep, DAPLT_TYPE_EP },
	};
	uint64_t deadline = now_us() + patience_us();

	for (size_t count = ARRAY_SIZE(left); count;) {
		size_t i = random_below(count);

		if (raw_free(left[i].fd, left[i].handle, left[i].type))
			EXPECT_EQ(errno, EBUSY);
		else
			left[i] = left[--count];
		EXPECT_LT(now_us(), deadline);
	}
}

static void close_abruptly(struct scene *scene)
{
	EXPECT_SYS(ioctl(scene->pair.client.fd, DAPLT_IA_CLOSE, &ARGS(ia_close)));
	EXPECT_SYS(madvise(scene->pair.client.buffer.data, RAW_BUFFER_SIZE, MADV_DONTNEED));
}

static void race(void (*destroy)(struct scene *scene))
{
	void *(*const users[])(void *) = { keep_transferring, keep_binding, keep_waiting };
	pthread_t threads[ARRAY_SIZE(users)];

	admin_start();
	become_nobody();
	for (size_t round = 0; round < 2 * scaled(ROUNDS); round++) {
		struct scene scene = {};

		test_context("round %zu", round);
		raw_pair_open(&scene.pair);
		raw_pair_connect(&scene.pair);
		scene.rmr = raw_make_rmr(&scene.pair.client);
		for (size_t i = 0; i < ARRAY_SIZE(users); i++)
			threads[i] = start_thread(users[i], &scene);
		EXPECT_SOON(__atomic_load_n(&scene.calls, __ATOMIC_RELAXED) > round % 8 * WARM_UP);
		destroy(&scene);
		__atomic_store_n(&scene.stop, true, __ATOMIC_RELAXED);
		for (size_t i = 0; i < ARRAY_SIZE(users); i++)
			pthread_join(threads[i], NULL);
		EXPECT_SYS(munmap(scene.pair.client.control.ring, getpagesize()));
		EXPECT_SYS(munmap(scene.pair.client.transfers.ring, getpagesize()));
		EXPECT_SYS(close(scene.pair.client.fd));
		raw_node_close(&scene.pair.server);
	}
	admin_await_idle_device();
	EXPECT_SOON(!read_labelled("/proc/self/status", "VmPin:"));
}

TEST_LIMIT(objects_freed_under_their_users, 90)
{
	race(free_piecemeal);
}

TEST_LIMIT(ia_closed_under_its_users, 90)
{
	race(close_abruptly);
}
