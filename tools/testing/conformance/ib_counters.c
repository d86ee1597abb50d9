// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Counters. The header's macros for them do not compile, so the operations are named directly. */
#include <sys/mman.h>

#include "ib.h"

static struct pair pair;
static struct node *const server = &pair.server, *const client = &pair.client;
static DAT_UINT64 counters[DCNT_IA_ALL_COUNTERS + 1];

static void start_counting(void)
{
	pair_start(&pair);
	EXPECT(advertises(client, DAT_IB_ATTR_COUNTERS));
}

static DAT_RETURN query(DAT_HANDLE handle, int counter, DAT_UINT64 *values, bool reset)
{
	return dat_extension_op(handle, DAT_IB_QUERY_COUNTERS_OP, counter, values, (int)reset);
}

static void query_all(DAT_HANDLE handle, int count, bool reset)
{
	memset(counters, 0xff, sizeof(counters));
	EXPECT_OK(query(handle, count, counters, reset));
	EXPECT_EQ(counters[count], UINT64_MAX);
}

TEST(ib_counters_of_ia)
{
	start_counting();
	query_all(server->ia, DCNT_IA_ALL_COUNTERS, true);
	EXPECT_EQ(counters[DCNT_IA_PZ_CREATE], 1);
	EXPECT_EQ(counters[DCNT_IA_LMR_CREATE], 1);
	EXPECT_EQ(counters[DCNT_IA_EP_CREATE], 1);
	EXPECT_EQ(counters[DCNT_IA_PSP_CREATE], 1);
	EXPECT_EQ(counters[DCNT_IA_SP_CR], 1);
	EXPECT_EQ(counters[DCNT_IA_SP_CR_ACCEPTED], 1);
	EXPECT_EQ(counters[DCNT_IA_SP_CR_REJECTED], 0);
	EXPECT_OK(dat_pz_free(make_pz(server)));
	query_all(server->ia, DCNT_IA_ALL_COUNTERS, false);
	EXPECT_EQ(counters[DCNT_IA_PZ_CREATE], 1);
	EXPECT_EQ(counters[DCNT_IA_PZ_FREE], 1);
	EXPECT_EQ(counters[DCNT_IA_EP_CREATE], 0);
}

TEST(ib_counters_of_ep)
{
	start_counting();
	pair_exchange(&pair);
	client_write(&pair, remote_segment(&server->buffer, 0, 100), 1);
	client_write(&pair, remote_segment(&server->buffer, 0, 30), 2);
	client_read(&pair, remote_segment(&server->buffer, 0, 20), 2);
	query_all(pair.client_ep, DCNT_EP_ALL_COUNTERS, false);
	EXPECT_EQ(counters[DCNT_EP_CONNECT], 1);
	EXPECT_EQ(counters[DCNT_EP_POST_SEND], 1);
	EXPECT_EQ(counters[DCNT_EP_POST_SEND_DATA], 512);
	EXPECT_EQ(counters[DCNT_EP_POST_RECV], 1);
	EXPECT_EQ(counters[DCNT_EP_RECV], 1);
	EXPECT_EQ(counters[DCNT_EP_RECV_DATA], 512);
	EXPECT_EQ(counters[DCNT_EP_POST_WRITE], 2);
	EXPECT_EQ(counters[DCNT_EP_POST_WRITE_DATA], 130);
	EXPECT_EQ(counters[DCNT_EP_POST_READ], 1);
	EXPECT_EQ(counters[DCNT_EP_POST_READ_DATA], 20);

	/* One counter is read and reset alone. It too goes to its own place in the array. */
	memset(counters, 0, sizeof(counters));
	EXPECT_OK(query(pair.client_ep, DCNT_EP_POST_WRITE, counters, true));
	EXPECT_EQ(counters[DCNT_EP_POST_WRITE], 2);
	EXPECT_EQ(counters[DCNT_EP_POST_READ], 0);
	query_all(pair.client_ep, DCNT_EP_ALL_COUNTERS, false);
	EXPECT_EQ(counters[DCNT_EP_POST_WRITE], 0);
	EXPECT_EQ(counters[DCNT_EP_POST_WRITE_DATA], 130);
}

TEST(ib_counters_of_evd)
{
	DAT_EVD_HANDLE evd;
	DAT_EVENT event;

	start_counting();
	evd = make_evd(server, 4, DAT_EVD_SOFTWARE_FLAG);
	EXPECT_OK(post_software(evd, 1));
	EXPECT_OK(post_software(evd, 2));
	EXPECT_EVENT(evd, DAT_SOFTWARE_EVENT);
	expect_software(evd, 2);
	EXPECT_RET(dat_evd_dequeue(evd, &event), DAT_QUEUE_EMPTY);
	query_all(evd, DCNT_EVD_ALL_COUNTERS, false);
	EXPECT_EQ(counters[DCNT_EVD_WAIT], 1);
	EXPECT_EQ(counters[DCNT_EVD_DEQUEUE], 2);
	EXPECT_EQ(counters[DCNT_EVD_DEQUEUE_FOUND], 1);
	EXPECT_EQ(counters[DCNT_EVD_DEQUEUE_NOT_FOUND], 1);
}

TEST(ib_counters_print)
{
	int saved = EXPECT_SYS(dup(STDOUT_FILENO)), file = EXPECT_SYS(memfd_create("counters", 0));
	char text[4 * KIB] = "";
	DAT_RETURN result;

	start_counting();
	client_write(&pair, remote_segment(&server->buffer, 0, 12345), 1);
	EXPECT_SYS(dup2(file, STDOUT_FILENO));
	result = dat_extension_op(pair.client_ep, DAT_IB_PRINT_COUNTERS_OP, DCNT_EP_ALL_COUNTERS,
				  0);
	fflush(stdout);
	EXPECT_SYS(dup2(saved, STDOUT_FILENO));
	EXPECT_OK(result);
	EXPECT_SYS(pread(file, text, sizeof(text) - 1, 0));
	EXPECT(strstr(text, "12345"));
}

TEST(ib_counters_errors)
{
	start_counting();
	EXPECT_BAD_HANDLE(query(server->pz, 0, counters, false));
	EXPECT_BAD_PARAMETER(query(pair.server_ep, DCNT_EP_ALL_COUNTERS + 1, counters, false));
	EXPECT_BAD_PARAMETER(query(pair.server_ep, -1, counters, false));
	EXPECT_BAD_PARAMETER(query(pair.server_ep, 0, NULL, false));
}

/* Sampling needs an adapter's own diagnostic counters, so a provider may decline. */
TEST(ib_counters_start_and_stop)
{
	start_counting();
	EXPECT_EITHER(dat_extension_op(server->ia, DAT_IB_START_COUNTERS_OP, DCNT_IA_CM),
		      DAT_SUCCESS, DAT_MODEL_NOT_SUPPORTED);
	EXPECT_EITHER(dat_extension_op(server->ia, DAT_IB_STOP_COUNTERS_OP, DCNT_IA_CM),
		      DAT_SUCCESS, DAT_MODEL_NOT_SUPPORTED);
}
