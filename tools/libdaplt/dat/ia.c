// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Interface adapters, and what making and freeing any of their objects has in common. */
#include <stdio.h>
#include <unistd.h>

#include "common/device.h"
#include "common/locate.h"
#include "dat/action.h"
#include "dat/claim.h"
#include "dat/cno.h"
#include "dat/ia_query.h"

static void ia_close_file(struct ia *ia)
{
	if (ia->base.fd >= 0)
		close(ia->base.fd);
	ia->base.fd = -1;
}

static void ia_abandon(struct object *object)
{
	context_abandon(object->ia->context);
	ia_close_file(object->ia);
}

static void ia_release(struct object *object)
{
	struct ia *ia = object->ia;
	struct context *context;

	uncancellable();
	/* A child finds the descriptors through the IA, so they go first. */
	if (ia->context)
		context_stop(ia->context);
	mutex_lock(&fork_lock);
	context = object_take(&ia->context);
	mutex_unlock(&fork_lock);
	context_put(context);
	usage_pool_release(&ia->usage);
	guard(&fork_lock);
	ia_close_file(ia);
}

struct kind ia_kind = {
	.size = sizeof(struct ia),
	.dat_type = DAT_HANDLE_TYPE_IA,
	.invalid = DAT_INVALID_HANDLE_IA,
	.release = ia_release,
	.abandon = ia_abandon,
};

/* Readers go first, as glibc has it by default, so they can nest. */
struct ia_scope ia_enter(struct ia *ia)
{
	struct ia_scope scope = { ia, cancel_disable() };

	pthread_rwlock_rdlock(&ia->device_lock);
	return scope;
}

void ia_leave(struct ia_scope *scope)
{
	pthread_rwlock_unlock(&scope->ia->device_lock);
	cancel_restore(&scope->cancel_state);
}

/* Under ia_guard(): why nothing can be made on @ia, or success. */
DAT_RETURN ia_check(const struct ia *ia)
{
	if (!object_live(&ia->base))
		return invalid_handle(&ia_kind);
	return READ_ONCE(ia->lost) ? errno_result(ENODEV) : DAT_SUCCESS;
}

/* Under ia_guard(): publishes a new object, or if @result is a failure undoes its creation. */
DAT_RETURN object_finish(struct object *object, DAT_RETURN result, DAT_HANDLE *handle,
			 DAT_IA_COUNTERS counter)
{
	if (result) {
		object->kind->free(object);
	} else {
		count(&object->ia->counters[counter], 1);
		object_publish(object, handle);
	}
	return result;
}

/* The whole of a dat_*_free() that has nothing of its own to do. */
DAT_RETURN free_counted(DAT_HANDLE handle, const struct kind *kind, DAT_IA_COUNTERS counter)
{
	struct object *object __held = object_get(handle, kind);
	DAT_RETURN result;

	if (!object)
		return invalid_handle(kind);
	ia_guard(object->ia);
	result = object_free(object);
	if (!result)
		count(&object->ia->counters[counter], 1);
	return result;
}

static void ia_stop_object(struct object *object)
{
	if (object->kind->stop)
		object->kind->stop(object);
}

static void ia_free_object(struct object *object)
{
	bool killed;

	mutex_lock(&object->lock);
	killed = object_kill(object);
	mutex_unlock(&object->lock);
	if (killed && object->kind->free)
		object->kind->free(object);
}

static void ia_end_stage(struct ia *ia, enum stage which, void (*end)(struct object *object))
{
	struct object *object = NULL;

	while ((object = object_next(ia, object)))
		if (object->kind->stage == which)
			end(object);
}

/* For the helper thread, when the device has gone. Handles stay valid, to be freed. */
void ia_stop(struct ia *ia)
{
	/* First, or threads that go on making objects could keep the lock for ever. */
	WRITE_ONCE(ia->lost, true);
	helper_remove(&ia->verbs_watch);
	helper_remove(&ia->link_watch);
	pthread_rwlock_wrlock(&ia->device_lock);
	if (object_live(&ia->base)) {
		ia_raise(&ia->base, ASYNC_IA_LOST, NULL);
		ia_end_stage(ia, STAGE_CONNECTIONS, ia_stop_object);
		claims_stop(ia);
		for (enum stage stage = STAGE_WINDOWS; stage < STAGES; stage++)
			ia_end_stage(ia, stage, ia_stop_object);
		context_stop(ia->context);
	}
	pthread_rwlock_unlock(&ia->device_lock);
}

/* Once the IA is closed and has no claims left. Takes the reference of its watch. */
void ia_finish_close(struct ia *ia)
{
	helper_remove(&ia->agent_watch);
	object_put(ia);
}

static DAT_RETURN ia_free(struct ia *ia)
{
	struct object *object = NULL;
	bool killed;

	uncancellable();
	mutex_lock(&ia->base.lock);
	killed = object_kill(&ia->base);
	mutex_unlock(&ia->base.lock);
	if (!killed)
		return invalid_handle(&ia_kind);
	/* The descriptor stays open until the threads that this wakes have left. */
	command(&ia->base, DAPLT_IA_CLOSE, &COMMAND(ia_close));
	helper_remove(&ia->verbs_watch);
	helper_remove(&ia->link_watch);
	while ((object = object_next(ia, object)))
		if (object->kind == &cno_kind)
			cno_call_agent((struct cno *)object);

	pthread_rwlock_wrlock(&ia->device_lock);
	for (enum stage stage = 0; stage < STAGES; stage++)
		ia_end_stage(ia, stage, ia_free_object);
	pthread_rwlock_unlock(&ia->device_lock);
	if (claims_close(ia))
		ia_finish_close(ia);
	return DAT_SUCCESS;
}

static int ia_bind(struct ia *ia, const char *parameters, struct fault *fault)
{
	struct daplt_ia_query query = COMMAND(ia_query);
	struct daplt_address address;
	struct ia_options options;
	int error;

	mutex_lock(&fork_lock);
	ia->base.fd = device_open(fault);
	mutex_unlock(&fork_lock);
	if (ia->base.fd < 0 || options_read(parameters, &options, fault) ||
	    device_locate(parameters, &address, fault) ||
	    device_bind(ia->base.fd, &address, &options, fault))
		return -1;

	error = command(&ia->base, DAPLT_IA_QUERY, &query);
	if (error)
		return errno_fault(fault, error, "query the RDMA device");
	address_to_socket(&ia->address, &query.out_address);
	ia->attr = query.out_attr;
	return context_open(&ia->attr, &options, &ia->base, &ia_context_ops, &ia->context, fault);
}

/* On success the IA is live, and the caller also holds it. */
static DAT_RETURN ia_new(const struct entry *entry, struct ia **result)
{
	struct ia *ia __held = NULL;
	struct fault fault;
	DAT_HANDLE handle;
	int error;

	if (!entry)
		return failure(DAT_PROVIDER_NOT_FOUND, DAT_NAME_NOT_REGISTERED);
	uncancellable();
	ia = object_new_owner(&ia_kind, &entry->provider);
	if (!ia)
		return from_errno(ENOMEM);
	pthread_rwlock_init(&ia->device_lock, NULL);
	if (ia_bind(ia, entry->parameters, &fault)) {
		fprintf(stderr, "daplt: %s: %s; %s\n", entry->info.ia_name, fault.cause,
			fault.cure);
		return errno_result(fault.error);
	}
	ia_name_attributes(ia);

	object_publish(&ia->base, &handle);
	error = ia_watch(ia);
	if (error) {
		ia_free(ia);
		return from_errno(error);
	}
	*result = object_take(&ia);
	return DAT_SUCCESS;
}

static bool ia_is_async_evd(DAT_EVD_HANDLE handle)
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
		return refuse_null(ARGUMENT(3), "async_evd_handle");
	if (!*async_evd && !in_range(async_length, 0, DAPLT_MAX_EVD_LENGTH))
		return check_range(ARGUMENT(2), "async_evd_min_qlen", async_length, 0,
				   DAPLT_MAX_EVD_LENGTH);
	if (*async_evd && *async_evd != DAT_EVD_ASYNC_EXISTS && !ia_is_async_evd(*async_evd))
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
		ia_free(ia);
		return result;
	}
	*async_evd = ia->async_evd;
	*handle = ia;
	return DAT_SUCCESS;
}

static bool ia_in_use(struct ia *ia)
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
		return refuse(ARGUMENT(2), "ia_flags is %#x; it must be abrupt (0) or graceful (1)",
			      flags);
	if (flags == DAT_CLOSE_GRACEFUL_FLAG && ia_in_use(ia))
		return failure(DAT_INVALID_STATE, DAT_INVALID_STATE_IA_IN_USE);
	return ia_free(ia);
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

	return ia && ia->query_only ? ia_free(ia) : invalid_handle(&ia_kind);
}

/* daplt does no fail-over, so none of its adapters stands in for another. */
DAT_RETURN ia_ha_related(DAT_IA_HANDLE handle, const DAT_NAME_PTR name, DAT_BOOLEAN *related)
{
	struct ia *ia __held = object_get(handle, &ia_kind);

	if (!ia)
		return invalid_handle(&ia_kind);
	if (!name || !related)
		return name ? refuse_null(ARGUMENT(3), "related") :
			      refuse_null(ARGUMENT(2), "name");
	*related = DAT_FALSE;
	return DAT_SUCCESS;
}

/* The index that libdat2 gave the program in place of the IA. */
DAT_IA_HANDLE ia_public_handle(struct ia *ia)
{
	DAT_IA_HANDLE index;

	return dats_get_ia_handle(ia, &index) ? ia : index;
}
