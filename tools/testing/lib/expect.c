// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Expectations on DAT results, events and states, which fail with DAT's own names. */
#include "fixture.h"

struct name {
	int value;
	const char *text;
};

#define NAME(constant) { constant, #constant }

static const struct name events[] = {
	NAME(DAT_DTO_COMPLETION_EVENT),
	NAME(DAT_RMR_BIND_COMPLETION_EVENT),
	NAME(DAT_CONNECTION_REQUEST_EVENT),
	NAME(DAT_CONNECTION_EVENT_ESTABLISHED),
	NAME(DAT_CONNECTION_EVENT_PEER_REJECTED),
	NAME(DAT_CONNECTION_EVENT_NON_PEER_REJECTED),
	NAME(DAT_CONNECTION_EVENT_ACCEPT_COMPLETION_ERROR),
	NAME(DAT_CONNECTION_EVENT_DISCONNECTED),
	NAME(DAT_CONNECTION_EVENT_BROKEN),
	NAME(DAT_CONNECTION_EVENT_TIMED_OUT),
	NAME(DAT_CONNECTION_EVENT_UNREACHABLE),
	NAME(DAT_ASYNC_ERROR_EVD_OVERFLOW),
	NAME(DAT_ASYNC_ERROR_IA_CATASTROPHIC),
	NAME(DAT_ASYNC_ERROR_EP_BROKEN),
	NAME(DAT_ASYNC_ERROR_TIMED_OUT),
	NAME(DAT_ASYNC_ERROR_PROVIDER_INTERNAL_ERROR),
	NAME(DAT_SOFTWARE_EVENT),
#if DAT_VERSION_MAJOR >= 2
	NAME(DAT_IB_DTO_EVENT),
	NAME(DAT_IB_UD_CONNECTION_REQUEST_EVENT),
	NAME(DAT_IB_UD_CONNECTION_EVENT_ESTABLISHED),
	NAME(DAT_IB_UD_CONNECTION_REJECT_EVENT),
	NAME(DAT_IB_UD_CONNECTION_ERROR_EVENT),
#endif
	{}
};

static const struct name statuses[] = {
	NAME(DAT_DTO_SUCCESS),
	NAME(DAT_DTO_ERR_FLUSHED),
	NAME(DAT_DTO_ERR_LOCAL_LENGTH),
	NAME(DAT_DTO_ERR_LOCAL_EP),
	NAME(DAT_DTO_ERR_LOCAL_PROTECTION),
	NAME(DAT_DTO_ERR_BAD_RESPONSE),
	NAME(DAT_DTO_ERR_REMOTE_ACCESS),
	NAME(DAT_DTO_ERR_REMOTE_RESPONDER),
	NAME(DAT_DTO_ERR_TRANSPORT),
	NAME(DAT_DTO_ERR_RECEIVER_NOT_READY),
	NAME(DAT_DTO_ERR_PARTIAL_PACKET),
#if DAT_VERSION_MAJOR >= 2
	NAME(DAT_DTO_ERR_LOCAL_MM_ERROR),
#endif
	NAME(DAT_RMR_OPERATION_FAILED),
	{ DTO_ANY_ERROR, "any error" },
	{}
};

static const struct name states[] = {
	NAME(DAT_EP_STATE_UNCONNECTED),
	NAME(DAT_EP_STATE_UNCONFIGURED_UNCONNECTED),
	NAME(DAT_EP_STATE_RESERVED),
	NAME(DAT_EP_STATE_UNCONFIGURED_RESERVED),
	NAME(DAT_EP_STATE_PASSIVE_CONNECTION_PENDING),
	NAME(DAT_EP_STATE_UNCONFIGURED_PASSIVE),
	NAME(DAT_EP_STATE_ACTIVE_CONNECTION_PENDING),
	NAME(DAT_EP_STATE_TENTATIVE_CONNECTION_PENDING),
	NAME(DAT_EP_STATE_UNCONFIGURED_TENTATIVE),
	NAME(DAT_EP_STATE_CONNECTED),
	NAME(DAT_EP_STATE_DISCONNECT_PENDING),
	NAME(DAT_EP_STATE_DISCONNECTED),
	NAME(DAT_EP_STATE_COMPLETION_PENDING),
	{}
};

/* An unnamed value's text lasts until the thread asks for the next one. */
static const char *unnamed(int value)
{
	static __thread char text[16];

	snprintf(text, sizeof(text), "%#x", value);
	return text;
}

static const char *look_up(const struct name *names, int value)
{
	for (; names->text; names++)
		if (names->value == value)
			return names->text;
	return unnamed(value);
}

const char *event_name(int number)
{
	return look_up(events, number);
}

const char *status_name(int status)
{
	return look_up(statuses, status);
}

const char *state_name(int state)
{
	return look_up(states, state);
}

const char *return_name(DAT_RETURN result)
{
	const char *type, *subtype;

	if (dat_strerror(DAT_GET_TYPE(result), &type, &subtype) != DAT_SUCCESS)
		return unnamed(result);
	return type;
}

void test_return(const char *file, int line, const char *text, DAT_RETURN got, DAT_RETURN type)
{
	if (type == DAT_SUCCESS ? got != DAT_SUCCESS : DAT_GET_TYPE(got) != type)
		test_fail(file, line, "%s: got %s (%#x), wanted %s", text, return_name(got), got,
			  return_name(type));
}

static DAT_EVENT wait_for(const char *file, int line, DAT_EVD_HANDLE evd, const char *wanted)
{
	DAT_EVENT event = {};
	DAT_RETURN result;
	DAT_COUNT more;

	result = dat_evd_wait(evd, patience_us(), 1, &event, &more);
	if (result != DAT_SUCCESS)
		test_fail(file, line, "dat_evd_wait: got %s, wanted %s", return_name(result),
			  wanted);
	return event;
}

DAT_EVENT test_next_event(const char *file, int line, DAT_EVD_HANDLE evd)
{
	return wait_for(file, line, evd, "an event");
}

DAT_EVENT test_event(const char *file, int line, DAT_EVD_HANDLE evd, int number)
{
	DAT_EVENT event = wait_for(file, line, evd, event_name(number));

	if ((int)event.event_number != number)
		test_fail(file, line, "got %s, wanted %s", event_name(event.event_number),
			  event_name(number));
	return event;
}

void test_no_event(const char *file, int line, DAT_EVD_HANDLE evd)
{
	DAT_RETURN result;
	DAT_EVENT event;

	/* Dequeuing, unlike waiting, also finds events that notify nobody. */
	usleep(quiet_us());
	result = dat_evd_dequeue(evd, &event);
	if (result == DAT_SUCCESS)
		test_fail(file, line, "got %s, wanted no event", event_name(event.event_number));
	test_return(file, line, "dat_evd_dequeue", result, DAT_QUEUE_EMPTY);
}

static bool is_extended(const DAT_EVENT *event)
{
#if DAT_VERSION_MAJOR >= 2
	return (int)event->event_number == DAT_IB_DTO_EVENT;
#else
	return false;
#endif
}

DAT_DTO_COMPLETION_EVENT_DATA test_dto(const char *file, int line, DAT_EVD_HANDLE evd,
				       uint64_t id, int status)
{
	DAT_EVENT event = wait_for(file, line, evd, "a completion");
	DAT_DTO_COMPLETION_EVENT_DATA dto = event.event_data.dto_completion_event_data;

	/* A failure may be an extension's, and OFA's provider reports failed receives as such. */
	if (event.event_number != DAT_DTO_COMPLETION_EVENT &&
	    (!is_extended(&event) || status == DAT_DTO_SUCCESS))
		test_fail(file, line, "got %s, wanted a completion",
			  event_name(event.event_number));
	if (dto.user_cookie.as_64 != id ||
	    (status == DTO_ANY_ERROR ? dto.status == DAT_DTO_SUCCESS : (int)dto.status != status))
		test_fail(file, line, "got cookie %llu with %s, wanted cookie %llu with %s",
			  (unsigned long long)dto.user_cookie.as_64, status_name(dto.status),
			  (unsigned long long)id, status_name(status));
	return dto;
}

void test_state(const char *file, int line, DAT_EP_HANDLE ep, DAT_EP_STATE wanted)
{
	DAT_BOOLEAN recv_idle, request_idle;
	DAT_EP_STATE got;

	test_return(file, line, "dat_ep_get_status",
		    dat_ep_get_status(ep, &got, &recv_idle, &request_idle), DAT_SUCCESS);
	if (got != wanted)
		test_fail(file, line, "got %s, wanted %s", state_name(got), state_name(wanted));
}
