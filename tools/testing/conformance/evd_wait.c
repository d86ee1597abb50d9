// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Waiting on an event dispatcher: thresholds, time-outs, and what ends a wait. */
#include "conformance.h"

static struct node node;
static DAT_EVENT event;
static DAT_COUNT more;

static DAT_EVD_HANDLE open_software_evd(void)
{
	node_open(&node);
	return make_evd(&node, 8, DAT_EVD_SOFTWARE_FLAG);
}

TEST(evd_wait_takes_queued_events)
{
	DAT_EVD_HANDLE evd = open_software_evd();

	for (int i = 0; i < 3; i++)
		EXPECT_OK(post_software(evd, i));
	for (int i = 0; i < 3; i++) {
		EXPECT_OK(dat_evd_wait(evd, 0, 3 - i, &event, &more));
		EXPECT_EQ(event.event_data.software_event_data.pointer, i);
		EXPECT_EQ(event.evd_handle, evd);
		EXPECT_EQ(more, 2 - i);
	}
}

TEST(evd_wait_times_out)
{
	DAT_EVD_HANDLE evds[2] = { open_software_evd() };

	evds[1] = node.recv_evd;
	for (size_t i = 0; i < ARRAY_SIZE(evds); i++) {
		uint64_t start = now_us();

		EXPECT_RET(dat_evd_wait(evds[i], 30000, 1, &event, &more), DAT_TIMEOUT_EXPIRED);
		EXPECT_GE(now_us() - start, 30000);
		EXPECT_LT(now_us() - start, patience_us());
		EXPECT_RET(dat_evd_wait(evds[i], 0, 1, &event, &more), DAT_TIMEOUT_EXPIRED);
	}
}

TEST(evd_wait_times_out_below_threshold)
{
	DAT_EVD_HANDLE evd = open_software_evd();

	EXPECT_OK(post_software(evd, 1));
	EXPECT_OK(post_software(evd, 2));
	more = -1;
	EXPECT_RET(dat_evd_wait(evd, 1000, 3, &event, &more), DAT_TIMEOUT_EXPIRED);
	EXPECT_EQ(more, 2);
	expect_software(evd, 1);
}

TEST(evd_wait_errors)
{
	DAT_EVD_HANDLE evd = open_software_evd();

	EXPECT_OK(post_software(evd, 1));
	EXPECT_BAD_PARAMETER(dat_evd_wait(evd, 0, 0, &event, &more));
	EXPECT_BAD_PARAMETER(dat_evd_wait(evd, 0, -1, &event, &more));
	EXPECT_BAD_PARAMETER(dat_evd_wait(evd, 0, query_evd(evd).evd_qlen + 1, &event, &more));
	EXPECT_BAD_PARAMETER(dat_evd_wait(evd, 0, 1, NULL, &more));
	expect_software(evd, 1);
}

TEST(evd_wait_threshold_of_software_events)
{
	DAT_EVD_HANDLE evd = open_software_evd();
	struct waiter waiter;

	start_evd_waiter(&waiter, evd, 3);
	EXPECT_OK(post_software(evd, 1));
	EXPECT_OK(post_software(evd, 2));
	EXPECT(stays_blocked(&waiter));
	EXPECT_OK(post_software(evd, 3));
	EXPECT_OK(finish_waiter(&waiter));
	EXPECT_EQ(waiter.event.event_data.software_event_data.pointer, 1);
	EXPECT_EQ(waiter.more, 2);
}

TEST(evd_wait_threshold_of_completions)
{
	struct waiter waiter;
	struct pair pair;
	DAT_EP_ATTR attr;

	pair_open(&pair, NULL);
	attr = ep_attributes(&pair.server);
	attr.recv_completion_flags = DAT_COMPLETION_EVD_THRESHOLD_FLAG;
	pair.server.recv_evd = make_evd(&pair.server, 8, DAT_EVD_DTO_FLAG);
	pair.server_ep = make_ep(&pair.server, &attr);
	pair_connect(&pair);
	start_evd_waiter(&waiter, pair.server.recv_evd, 3);
	for (int i = 0; i < 3; i++) {
		EXPECT(stays_blocked(&waiter));
		EXPECT_OK(post_recv(pair.server_ep, local_segment(&pair.server.buffer, 0, 8), i));
		EXPECT_OK(post_send(pair.client_ep, local_segment(&pair.client.buffer, 0, 8), i));
		EXPECT_DTO(pair.client.request_evd, i);
	}
	EXPECT_OK(finish_waiter(&waiter));
	EXPECT_EQ(waiter.event.event_data.dto_completion_event_data.user_cookie.as_64, 0);
	EXPECT_EQ(waiter.more, 2);
}

TEST(evd_wait_is_exclusive)
{
	DAT_EVD_HANDLE evd = open_software_evd();
	struct waiter waiter;

	start_evd_waiter(&waiter, evd, 2);
	EXPECT_OK(post_software(evd, 1));
	EXPECT_BAD_STATE(dat_evd_wait(evd, 0, 1, &event, &more));
	EXPECT_BAD_STATE(dat_evd_dequeue(evd, &event));
	EXPECT_OK(post_software(evd, 2));
	EXPECT_OK(finish_waiter(&waiter));
	expect_software(evd, 2);
}

TEST(evd_wait_ignores_disable)
{
	DAT_EVD_HANDLE evd = open_software_evd();
	struct waiter waiter;

	start_evd_waiter(&waiter, evd, 1);
	EXPECT_OK(dat_evd_disable(evd));
	EXPECT(stays_blocked(&waiter));
	EXPECT_OK(post_software(evd, 1));
	EXPECT_OK(finish_waiter(&waiter));
}

TEST(evd_wait_is_interrupted)
{
	DAT_EVD_HANDLE evds[2] = { open_software_evd() };
	struct waiter waiter;

	evds[1] = node.recv_evd;
	for (size_t i = 0; i < ARRAY_SIZE(evds); i++) {
		start_evd_waiter(&waiter, evds[i], 1);
		interrupt_waiter(&waiter);
		EXPECT_RET(finish_waiter(&waiter), DAT_INTERRUPTED_CALL);
		EXPECT_RET(dat_evd_wait(evds[i], 0, 1, &event, &more), DAT_TIMEOUT_EXPIRED);
	}
}

TEST(evd_set_unwaitable)
{
	DAT_EVD_HANDLE evd = open_software_evd();

	EXPECT_OK(dat_evd_set_unwaitable(evd));
	EXPECT_BAD_STATE(dat_evd_wait(evd, patience_us(), 1, &event, &more));
	EXPECT_OK(post_software(evd, 1));
	EXPECT_OK(post_software(evd, 2));
	EXPECT_BAD_STATE(dat_evd_wait(evd, 0, 1, &event, &more));
	expect_software(evd, 1);
	EXPECT_OK(dat_evd_clear_unwaitable(evd));
	EXPECT_EVENT(evd, DAT_SOFTWARE_EVENT);
}

TEST(evd_set_unwaitable_wakes_waiter)
{
	DAT_EVD_HANDLE evds[2] = { open_software_evd() };
	struct waiter waiter;

	evds[1] = node.recv_evd;
	for (size_t i = 0; i < ARRAY_SIZE(evds); i++) {
		start_evd_waiter(&waiter, evds[i], 1);
		EXPECT_OK(dat_evd_set_unwaitable(evds[i]));
		EXPECT_BAD_STATE(finish_waiter(&waiter));
	}
}

TEST(evd_free_wakes_waiter)
{
	DAT_EVD_HANDLE evd = open_software_evd();
	struct waiter waiter;

	start_evd_waiter(&waiter, evd, 1);
	EXPECT_OK(dat_evd_free(evd));
	EXPECT_RET(finish_waiter(&waiter), DAT_ABORT);
}

TEST(evd_resize_under_waiter)
{
	DAT_EVD_HANDLE evd = open_software_evd();
	struct waiter waiter;

	EXPECT_OK(post_software(evd, 1));
	start_evd_waiter(&waiter, evd, 2);
	EXPECT_EITHER(dat_evd_resize(evd, 500), DAT_SUCCESS, DAT_INVALID_STATE);
	EXPECT_OK(post_software(evd, 2));
	EXPECT_OK(finish_waiter(&waiter));
	EXPECT_EQ(waiter.event.event_data.software_event_data.pointer, 1);
	expect_software(evd, 2);
}
