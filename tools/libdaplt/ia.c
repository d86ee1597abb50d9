// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Interface adapters: each is an open file of the module. */
#include <pthread.h>

#include "provider.h"
#include "device.h"

struct kind ia_kind = {
	.size = sizeof(struct ia),
	.dat_type = DAT_HANDLE_TYPE_IA,
	.invalid = DAT_INVALID_HANDLE_IA,
};

static int ia_bind(struct ia *ia, const char *parameters, struct fault *fault)
{
	struct daplt_ia_query query = { .size = sizeof(query) };
	struct daplt_address address;
	int error, cancellable;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellable);
	lock(&fork_lock);
	ia->base.own_fd = device_open(fault);
	unlock(&fork_lock);
	pthread_setcancelstate(cancellable, NULL);
	ia->base.fd = ia->base.own_fd;
	if (ia->base.fd < 0 || device_locate(parameters, &address, fault) ||
	    device_bind(ia->base.fd, &address, fault))
		return -1;

	error = command(&ia->base, DAPLT_IA_QUERY, &query);
	if (error)
		return errno_fault(fault, error, "query the RDMA device");
	address_to_socket(&ia->address, &query.out_address);
	ia->attr = query.out_attr;
	ia_name_attributes(ia);
	return 0;
}

/* On success the IA is live, and the caller also holds it. */
static DAT_RETURN ia_new(const struct entry *entry, struct ia **result)
{
	struct ia *ia __held = NULL;
	struct fault fault;
	DAT_HANDLE handle;

	if (!entry)
		return failure(DAT_PROVIDER_NOT_FOUND, DAT_NAME_NOT_REGISTERED);
	ia = object_new_ia(&entry->provider);
	if (!ia)
		return from_errno(ENOMEM);
	if (ia_bind(ia, entry->parameters, &fault)) {
		fprintf(stderr, "daplt: %s: %s; %s\n", entry->info.ia_name, fault.cause,
			fault.cure);
		return errno_result(fault.error);
	}
	object_publish(&ia->base, &handle);
	*result = object_take(&ia);
	return DAT_SUCCESS;
}

static DAT_RETURN ia_destroy(struct ia *ia)
{
	struct daplt_ia_close request = { .size = sizeof(request) };
	struct object *object = NULL;

	if (!object_kill(&ia->base))
		return invalid_handle(&ia_kind);
	/* The descriptor stays open until the threads that this wakes have left. */
	command(&ia->base, DAPLT_IA_CLOSE, &request);
	while ((object = object_next(ia, object))) {
		if (object->kind == &cno_kind)
			cno_call_agent((struct cno *)object);
		object_kill(object);
	}
	return DAT_SUCCESS;
}

static bool is_async_evd(DAT_EVD_HANDLE handle)
{
	struct evd *evd __held = object_get(handle, &evd_kind);

	return evd && (evd->flags & DAT_EVD_ASYNC_FLAG);
}

DAT_RETURN ia_open(const struct entry *entry, DAT_COUNT async_length, DAT_EVD_HANDLE *async_evd,
		   DAT_IA_HANDLE *handle)
{
	struct ia *ia __held = NULL;
	DAT_RETURN result;

	if (!async_evd)
		return bad_argument(3);
	if (!*async_evd && async_length < 0)
		return bad_argument(2);
	if (*async_evd && *async_evd != DAT_EVD_ASYNC_EXISTS && !is_async_evd(*async_evd))
		return failure(DAT_INVALID_HANDLE, DAT_INVALID_HANDLE_EVD_ASYNC);

	result = ia_new(entry, &ia);
	if (result)
		return result;
	if (*async_evd == DAT_EVD_ASYNC_EXISTS)
		ia->async_evd = DAT_EVD_OUT_OF_SCOPE;
	else if (*async_evd)
		ia->async_evd = *async_evd;
	else
		result = evd_create_async(ia, async_length ?: 1);
	if (result) {
		ia_destroy(ia);
		return result;
	}
	*async_evd = ia->async_evd;
	*handle = ia;
	return DAT_SUCCESS;
}

static bool in_use(struct ia *ia)
{
	struct object *object = NULL;

	while ((object = object_next(ia, object))) {
		if (!object->implicit) {
			object_put(object);
			return true;
		}
	}
	return false;
}

DAT_RETURN ia_close(DAT_IA_HANDLE handle, DAT_CLOSE_FLAGS flags)
{
	struct ia *ia __held = object_get(handle, &ia_kind);

	if (!ia)
		return invalid_handle(&ia_kind);
	if (flags & ~DAT_CLOSE_GRACEFUL_FLAG)
		return bad_argument(2);
	if (flags == DAT_CLOSE_GRACEFUL_FLAG && in_use(ia))
		return failure(DAT_INVALID_STATE, DAT_INVALID_STATE_IA_IN_USE);
	return ia_destroy(ia);
}

DAT_RETURN ia_open_query(const struct entry *entry, DAT_IA_HANDLE *handle)
{
	struct ia *ia __held = NULL;
	DAT_RETURN result = ia_new(entry, &ia);

	if (result)
		return result;
	ia->query_only = true;
	*handle = ia;
	return DAT_SUCCESS;
}

DAT_RETURN ia_close_query(DAT_IA_HANDLE handle)
{
	struct ia *ia __held = object_get(handle, &ia_kind);

	return ia && ia->query_only ? ia_destroy(ia) : invalid_handle(&ia_kind);
}

/* daplt does no fail-over, so none of its adapters stands in for another. */
DAT_RETURN ia_ha_related(DAT_IA_HANDLE handle, const DAT_NAME_PTR name, DAT_BOOLEAN *related)
{
	struct ia *ia __held = object_get(handle, &ia_kind);

	if (!ia)
		return invalid_handle(&ia_kind);
	if (!name || !related)
		return bad_argument(!name ? 2 : 3);
	*related = DAT_FALSE;
	return DAT_SUCCESS;
}

/* The index that libdat2 gave the program in place of the IA. */
DAT_IA_HANDLE ia_public_handle(struct ia *ia)
{
	DAT_IA_HANDLE index;

	return dats_get_ia_handle(ia, &index) ? ia : index;
}

DAT_RETURN publish_counted(struct object *object, DAT_HANDLE *handle, DAT_IA_COUNTERS counter)
{
	count(&object->ia->counters[counter], 1);
	return object_publish(object, handle);
}

/* The whole of a dat_*_free() that has nothing of its own to do. */
DAT_RETURN free_counted(DAT_HANDLE handle, const struct kind *kind, DAT_IA_COUNTERS counter)
{
	struct object *object __held = object_get(handle, kind);
	DAT_RETURN result;

	if (!object)
		return invalid_handle(kind);
	result = object_free(object);
	if (!result)
		count(&object->ia->counters[counter], 1);
	return result;
}
