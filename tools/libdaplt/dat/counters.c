// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The counters extension. A counter that is not named here stays 0. */
#include <stdio.h>

#include "dat/counters.h"
#include "dat/ep.h"

#define NAME(counter) { DCNT_##counter, "DCNT_" #counter }

struct name {
	int counter;
	const char *text;
};

static const struct name ia_names[] = {
	NAME(IA_PZ_CREATE), NAME(IA_PZ_FREE), NAME(IA_LMR_CREATE), NAME(IA_LMR_FREE),
	NAME(IA_RMR_CREATE), NAME(IA_RMR_FREE), NAME(IA_PSP_CREATE), NAME(IA_PSP_CREATE_ANY),
	NAME(IA_PSP_FREE), NAME(IA_RSP_CREATE), NAME(IA_RSP_FREE), NAME(IA_EVD_CREATE),
	NAME(IA_EVD_FREE), NAME(IA_EP_CREATE), NAME(IA_EP_FREE), NAME(IA_SRQ_CREATE),
	NAME(IA_SRQ_FREE), NAME(IA_SP_CR), NAME(IA_SP_CR_ACCEPTED), NAME(IA_SP_CR_REJECTED),
	NAME(IA_ASYNC_ERROR), NAME(IA_ASYNC_QP_ERROR), NAME(IA_ASYNC_CQ_ERROR),
	NAME(IA_CM_REQ_TX), NAME(IA_CM_REQ_RX), NAME(IA_CM_USER_REJ_TX), NAME(IA_CM_ERR),
	NAME(IA_CM_ERR_REQ_FULLQ), NAME(IA_CM_ERR_RESET), NAME(IA_CM_ERR_TIMEOUT),
	NAME(IA_CM_ERR_REJ_RX),
	{}
};

static const struct name ep_names[] = {
	NAME(EP_CONNECT), NAME(EP_DISCONNECT), NAME(EP_POST_SEND), NAME(EP_POST_SEND_DATA),
	NAME(EP_POST_SEND_UD), NAME(EP_POST_SEND_UD_DATA), NAME(EP_POST_RECV),
	NAME(EP_POST_RECV_DATA), NAME(EP_POST_WRITE), NAME(EP_POST_WRITE_DATA),
	NAME(EP_POST_WRITE_IMM), NAME(EP_POST_WRITE_IMM_DATA), NAME(EP_POST_READ),
	NAME(EP_POST_READ_DATA), NAME(EP_POST_CMP_SWAP), NAME(EP_POST_FETCH_ADD), NAME(EP_RECV),
	NAME(EP_RECV_DATA), NAME(EP_RECV_UD), NAME(EP_RECV_UD_DATA), NAME(EP_RECV_IMM),
	NAME(EP_RECV_IMM_DATA), NAME(EP_RECV_RDMA_IMM), NAME(EP_RECV_RDMA_IMM_DATA),
	{}
};

static const struct name evd_names[] = {
	NAME(EVD_WAIT), NAME(EVD_WAIT_BLOCKED), NAME(EVD_DEQUEUE), NAME(EVD_DEQUEUE_FOUND),
	NAME(EVD_DEQUEUE_NOT_FOUND), NAME(EVD_DEQUEUE_POLL), NAME(EVD_DEQUEUE_POLL_FOUND),
	NAME(EVD_CONN_CALLBACK),
	{}
};

/* A value is what the provider has counted plus what is counted elsewhere; a reset subtracts. */
struct counters {
	struct object *object;
	const struct name *names;
	int number;
	uint64_t *own;
	uint64_t elsewhere[DCNT_IA_ALL_COUNTERS];
};

static int counters_add_module(struct counters *counters)
{
	struct daplt_ia_query query = { .size = sizeof(query) };
	int error = command(counters->object, DAPLT_IA_QUERY, &query);
	const __u64 *from = query.out_counters;
	uint64_t *to = counters->elsewhere;

	to[DCNT_IA_SP_CR] = from[DAPLT_COUNT_REQUESTS];
	to[DCNT_IA_SP_CR_ACCEPTED] = from[DAPLT_COUNT_ACCEPTS];
	to[DCNT_IA_SP_CR_REJECTED] = from[DAPLT_COUNT_REJECTS];
	to[DCNT_IA_CM_REQ_TX] = from[DAPLT_COUNT_CONNECTS];
	to[DCNT_IA_CM_REQ_RX] = from[DAPLT_COUNT_REQUESTS] + from[DAPLT_COUNT_OVERFLOWS];
	to[DCNT_IA_CM_USER_REJ_TX] = from[DAPLT_COUNT_REJECTS];
	to[DCNT_IA_CM_ERR] = from[DAPLT_COUNT_FAILURES];
	to[DCNT_IA_CM_ERR_REQ_FULLQ] = from[DAPLT_COUNT_OVERFLOWS];
	to[DCNT_IA_CM_ERR_RESET] = from[DAPLT_COUNT_BROKEN];
	to[DCNT_IA_CM_ERR_TIMEOUT] = from[DAPLT_COUNT_TIMEOUTS];
	to[DCNT_IA_CM_ERR_REJ_RX] = from[DAPLT_COUNT_REJECTED];
	return error;
}

/* The usual dequeues count only once each. */
static void counters_add_dequeues(struct counters *counters, struct evd *evd)
{
	uint64_t *to = counters->elsewhere;

	guard(&evd->base.lock);
	to[DCNT_EVD_DEQUEUE] = evd->plain_dequeues + evd->empty_dequeues;
	to[DCNT_EVD_DEQUEUE_POLL] = to[DCNT_EVD_DEQUEUE];
	to[DCNT_EVD_DEQUEUE_FOUND] = evd->plain_dequeues;
	to[DCNT_EVD_DEQUEUE_POLL_FOUND] = evd->plain_dequeues;
	to[DCNT_EVD_DEQUEUE_NOT_FOUND] = evd->empty_dequeues;
}

static void counters_add_receives(struct counters *counters, const struct ep *ep)
{
	counters->elsewhere[DCNT_EP_RECV] = READ_ONCE(ep->plain_receives);
	counters->elsewhere[DCNT_EP_RECV_DATA] = READ_ONCE(ep->plain_bytes);
}

static void counters_put(struct counters *counters)
{
	object_put(counters->object);
}

static DAT_RETURN counters_get(struct counters *counters, DAT_HANDLE handle)
{
	struct object *object = object_get(handle, &ia_kind) ?: object_get(handle, &ep_kind) ?:
				object_get(handle, &evd_kind);

	if (!object)
		return failure(DAT_INVALID_HANDLE, DAT_INVALID_HANDLE1);
	if (object->kind == &ep_kind) {
		*counters = (struct counters){
			object, ep_names, DCNT_EP_ALL_COUNTERS, ((struct ep *)object)->counters
		};
		counters_add_receives(counters, (struct ep *)object);
	} else if (object->kind == &evd_kind) {
		*counters = (struct counters){
			object, evd_names, DCNT_EVD_ALL_COUNTERS, ((struct evd *)object)->counters
		};
		counters_add_dequeues(counters, (struct evd *)object);
	} else {
		*counters = (struct counters){
			object, ia_names, DCNT_IA_ALL_COUNTERS, object->ia->counters
		};
		return from_errno(counters_add_module(counters));
	}
	return DAT_SUCCESS;
}

/* As in OFA's provider, a single counter goes to its own index in @values. */
static DAT_RETURN counters_read(struct counters *counters, int which, DAT_UINT64 *values,
				bool reset)
{
	struct argument argument = { "query_counters", 2 };
	DAT_RETURN result = check_range(argument, "counter", which, 0, counters->number);

	if (result || !values)
		return result ?: refuse_null(argument_after(argument), "values");
	guard(&counters->object->lock);
	for (int i = 0; i < counters->number; i++) {
		if (which != i && which != counters->number)
			continue;
		values[i] = __atomic_load_n(&counters->own[i], __ATOMIC_RELAXED) +
			    counters->elsewhere[i];
		if (reset)
			count(&counters->own[i], -values[i]);
	}
	return DAT_SUCCESS;
}

DAT_RETURN counters_query(DAT_HANDLE handle, int which, DAT_UINT64 values[], bool reset)
{
	struct counters counters __cleanup(counters_put) = {};

	return counters_get(&counters, handle) ?: counters_read(&counters, which, values, reset);
}

/* Of all counters, prints those that are not 0. */
DAT_RETURN counters_print(DAT_HANDLE handle, int which, bool reset)
{
	struct counters counters __cleanup(counters_put) = {};
	DAT_UINT64 values[DCNT_IA_ALL_COUNTERS] = {};
	DAT_RETURN result;

	result = counters_get(&counters, handle) ?: counters_read(&counters, which, values, reset);
	for (const struct name *name = counters.names; !result && name->text; name++)
		if (values[name->counter] || name->counter == which)
			printf("%s = %llu\n", name->text,
			       (unsigned long long)values[name->counter]);
	return result;
}

/* Connections are always counted. The link's own counters are the driver's, in sysfs. */
DAT_RETURN counters_sample(DAT_IA_HANDLE handle, int type)
{
	struct ia *ia __held = object_get(handle, &ia_kind);

	if (!ia)
		return invalid_handle(&ia_kind);
	return check_range((struct argument){ "extension_op", 2 }, "the counters' type", type,
			   DCNT_IA_CM, DCNT_IA_DIAG) ?:
	       type == DCNT_IA_CM ? DAT_SUCCESS : not_supported();
}
