// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Event dispatchers and their settings. event.c takes events from them. */
#include <sys/mman.h>

#include "provider.h"

#define KNOWN_STREAMS (DAT_EVD_DEFAULT_FLAG | DAT_EVD_SOFTWARE_FLAG)

/* The caller holds the EVD's lock, or is creating it. Returns 0 or an errno. */
int evd_map(struct evd *evd)
{
	void *ring = mmap64(NULL, evd->layout.length, PROT_READ | PROT_WRITE, MAP_SHARED,
			    evd->base.fd, evd->layout.offset);

	if (ring == MAP_FAILED)
		return errno;
	evd->ring = ring;
	evd->entries = (char *)ring + evd->layout.first;
	evd->mask = evd->layout.entries - 1;
	evd->obstacles &= ~EVD_UNMAPPED;
	return 0;
}

static void evd_unmap(struct evd *evd)
{
	if (evd->ring)
		munmap(evd->ring, evd->layout.length);
	evd->ring = NULL;
	evd->obstacles |= EVD_UNMAPPED;
}

static void evd_release(struct object *object)
{
	struct evd *evd = (struct evd *)object;

	evd_unmap(evd);
	object_put(evd->cno);
}

struct kind evd_kind = {
	.size = sizeof(struct evd),
	.type = DAPLT_TYPE_EVD,
	.dat_type = DAT_HANDLE_TYPE_EVD,
	.invalid = DAT_INVALID_HANDLE1,
	.busy = DAT_INVALID_STATE_EVD_IN_USE,
	.release = evd_release,
};

/* Takes the EVD's own reference to @cno. */
static int evd_init(struct evd *evd, DAT_COUNT length, DAT_EVD_FLAGS flags, struct cno *cno)
{
	struct daplt_evd_create request = {
		.size = sizeof(request),
		.streams = flags & KNOWN_STREAMS,
		.context = to_u64(evd),
		.length = length,
		.cno = handle_of(cno),
	};
	int error;

	evd->cno = cno;
	evd->obstacles = EVD_UNMAPPED;
	error = command(&evd->base, DAPLT_EVD_CREATE, &request);
	/* DAT_EVD_DEFAULT_FLAG includes asynchronous events, but only the first EVD gets them. */
	if (error == EBUSY) {
		request.streams &= ~DAPLT_EVD_ALARMS;
		error = command(&evd->base, DAPLT_EVD_CREATE, &request);
	}
	evd->base.handle = request.out_handle;
	evd->layout = request.out_ring;
	evd->length = length;
	evd->flags = flags;
	return error;
}

/* Most programs never look at this EVD, so its ring is not mapped until one does. */
DAT_RETURN evd_create_async(struct ia *ia, DAT_COUNT length)
{
	struct evd *evd __held = object_new(&evd_kind, ia);
	int error = evd ? evd_init(evd, length, DAT_EVD_ASYNC_FLAG, NULL) : ENOMEM;

	if (error)
		return from_errno(error);
	evd->base.implicit = true;
	return object_publish(&evd->base, &ia->async_evd);
}

DAT_RETURN evd_create(DAT_IA_HANDLE ia_handle, DAT_COUNT length, DAT_CNO_HANDLE cno_handle,
		      DAT_EVD_FLAGS flags, DAT_EVD_HANDLE *handle)
{
	struct ia *ia __held = object_get(ia_handle, &ia_kind);
	struct cno *cno __held = object_get_in(cno_handle, &cno_kind, ia);
	struct evd *evd __held = NULL;
	int error;

	if (!ia)
		return invalid_handle(&ia_kind);
	if (!in_range(length, 1, ia->attr.max_evd_length))
		return bad_argument(2);
	if (cno_handle && !cno)
		return invalid_handle(&cno_kind);
	if (flags & ~(KNOWN_STREAMS | DAT_IB_EVD_EXTENSION_FLAG))
		return bad_argument(4);
	if (!handle)
		return bad_argument(5);

	evd = object_new(&evd_kind, ia);
	error = evd ? evd_init(evd, length, flags, object_take(&cno)) : ENOMEM;
	if (error)
		return from_errno(error);
	error = evd_map(evd);
	if (error) {
		object_free(&evd->base);
		return from_errno(error);
	}
	cno_attach(evd->cno);
	return publish_counted(&evd->base, handle, DCNT_IA_EVD_CREATE);
}

DAT_RETURN evd_free(DAT_EVD_HANDLE handle)
{
	struct evd *evd __held = object_get(handle, &evd_kind);
	struct cno *cno __held = NULL;
	DAT_RETURN result;

	if (!evd)
		return invalid_handle(&evd_kind);
	if (evd->base.implicit)
		return failure(DAT_INVALID_STATE, DAT_INVALID_STATE_EVD_ASYNC);
	lock(&evd->base.lock);
	result = free_counted(handle, &evd_kind, DCNT_IA_EVD_FREE);
	if (!result) {
		evd_reject_requests(evd);
		cno = object_take(&evd->cno);
	}
	unlock(&evd->base.lock);
	cno_detach(cno);
	return result;
}

DAT_RETURN evd_query(DAT_EVD_HANDLE handle, DAT_EVD_PARAM_MASK mask, DAT_EVD_PARAM *param)
{
	struct evd *evd __held = object_get(handle, &evd_kind);
	DAT_RETURN result = check_query(mask, DAT_EVD_FIELD_ALL, param);
	DAT_EVD_STATE state;

	if (!evd)
		return invalid_handle(&evd_kind);
	if (result)
		return result;
	guard(&evd->base.lock);
	state = evd->disabled ? DAT_EVD_STATE_DISABLED : DAT_EVD_STATE_ENABLED;
	state |= evd->obstacles & EVD_UNWAITABLE ? DAT_EVD_STATE_UNWAITABLE :
						   DAT_EVD_STATE_WAITABLE;
	*param = (DAT_EVD_PARAM) {
		.ia_handle = ia_public_handle(evd->base.ia),
		.evd_qlen = evd->length,
		.evd_state = state,
		.cno_handle = evd->cno,
		.evd_flags = evd->flags,
	};
	return DAT_SUCCESS;
}

DAT_RETURN evd_modify_cno(DAT_EVD_HANDLE handle, DAT_CNO_HANDLE cno_handle)
{
	struct evd *evd __held = object_get(handle, &evd_kind);
	struct cno *cno __held = object_get_in(cno_handle, &cno_kind, evd ? evd->base.ia : NULL);
	struct cno *old __held = NULL;
	struct daplt_evd_modify request = {
		.size = sizeof(request),
		.evd = handle_of(evd),
		.mask = DAPLT_EVD_CNO,
		.cno = handle_of(cno),
	};
	int error;

	if (!evd)
		return invalid_handle(&evd_kind);
	if (cno_handle && !cno)
		return invalid_handle(&cno_kind);
	lock(&evd->base.lock);
	error = command(&evd->base, DAPLT_EVD_MODIFY, &request);
	if (!error) {
		cno_attach(cno);
		old = evd->cno;
		evd->cno = object_take(&cno);
	}
	unlock(&evd->base.lock);
	cno_detach(old);
	return from_errno(error);
}

static DAT_RETURN evd_set(DAT_EVD_HANDLE handle, enum daplt_evd_settings setting, bool on)
{
	struct evd *evd __held = object_get(handle, &evd_kind);
	struct daplt_evd_modify request = {
		.size = sizeof(request),
		.evd = handle_of(evd),
		.mask = setting,
		.settings = on ? setting : 0,
	};
	int error;

	if (!evd)
		return invalid_handle(&evd_kind);
	guard(&evd->base.lock);
	error = command(&evd->base, DAPLT_EVD_MODIFY, &request);
	if (error)
		return from_errno(error);
	if (setting == DAPLT_EVD_DISABLED)
		evd->disabled = on;
	else
		evd->obstacles = (evd->obstacles & ~EVD_UNWAITABLE) | (on ? EVD_UNWAITABLE : 0);
	return DAT_SUCCESS;
}

DAT_RETURN evd_enable(DAT_EVD_HANDLE handle)
{
	return evd_set(handle, DAPLT_EVD_DISABLED, false);
}

DAT_RETURN evd_disable(DAT_EVD_HANDLE handle)
{
	return evd_set(handle, DAPLT_EVD_DISABLED, true);
}

DAT_RETURN evd_set_unwaitable(DAT_EVD_HANDLE handle)
{
	return evd_set(handle, DAPLT_EVD_UNWAITABLE, true);
}

DAT_RETURN evd_clear_unwaitable(DAT_EVD_HANDLE handle)
{
	return evd_set(handle, DAPLT_EVD_UNWAITABLE, false);
}

DAT_RETURN evd_resize(DAT_EVD_HANDLE handle, DAT_COUNT length)
{
	struct evd *evd __held = object_get(handle, &evd_kind);
	struct daplt_evd_resize request = {
		.size = sizeof(request),
		.evd = handle_of(evd),
		.length = length,
	};
	int error;

	if (!evd)
		return invalid_handle(&evd_kind);
	if (!in_range(length, 1, evd->base.ia->attr.max_evd_length))
		return bad_argument(2);
	guard(&evd->base.lock);
	error = command(&evd->base, DAPLT_EVD_RESIZE, &request);
	if (error)
		return from_errno(error);
	evd_unmap(evd);
	evd->layout = request.out_ring;
	evd->length = length;
	/* The resize cannot be undone. If this fails, the next dequeue tries again and reports. */
	evd_map(evd);
	return DAT_SUCCESS;
}

DAT_RETURN evd_post_se(DAT_EVD_HANDLE handle, const DAT_EVENT *event)
{
	struct evd *evd __held = object_get(handle, &evd_kind);
	struct daplt_evd_post request = { .size = sizeof(request), .evd = handle_of(evd) };
	int error;

	if (!evd)
		return invalid_handle(&evd_kind);
	if (!event || event->event_number != DAT_SOFTWARE_EVENT)
		return bad_argument(2);
	request.cookie = to_u64(event->event_data.software_event_data.pointer);
	error = command(&evd->base, DAPLT_EVD_POST, &request);
	return error == ENOBUFS ? failure(DAT_QUEUE_FULL, DAT_NO_SUBTYPE) : from_errno(error);
}
