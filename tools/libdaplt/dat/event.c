// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Turning a queued event into the consumer's. Under the EVD's lock. */
#include <assert.h>

#include "dat/connection.h"
#include "dat/cr.h"
#include "dat/datagram.h"
#include "dat/event.h"

void set_extension(DAT_EVENT *event, int number, const DAT_IB_EXTENSION_EVENT_DATA *data)
{
	static_assert(sizeof(*data) <= sizeof(event->event_extension_data), "it fits an event");
	event->event_number = number;
	memcpy(event->event_extension_data, data, sizeof(*data));
}

static inline void event_count_receive(struct ep *ep, DAT_EP_COUNTERS counter,
				       const struct event *from)
{
	if (unlikely(!ep || from->status))
		return;
	/* Each such counter is followed by the one for its bytes. */
	count(&ep->counters[counter], 1);
	count(&ep->counters[counter + 1], from->length);
}

static void event_extend(const struct event *from, DAT_EVENT *to, DAT_IB_DTOS operation,
			 DAT_IB_EXT_TYPE type)
{
	DAT_IB_EXTENSION_EVENT_DATA data = {
		.type = type,
		.status = from->status ? DAT_IB_OP_ERR : DAT_OP_SUCCESS,
		.val.immed.data = from->flags & EVENT_IMMEDIATE ? from->data : 0,
	};

	to->event_data.dto_completion_event_data.operation = (DAT_DTOS)operation;
	set_extension(to, DAT_IB_DTO_EVENT, &data);
}

static void event_extend_receive(struct ep *ep, const struct event *from, DAT_EVENT *to)
{
	DAT_DTO_COMPLETION_EVENT_DATA *dto = &to->event_data.dto_completion_event_data;
	bool immediate = from->flags & EVENT_IMMEDIATE;

	if (from->flags & EVENT_DATAGRAM) {
		event_count_receive(ep, DCNT_EP_RECV_UD, from);
		event_extend(from, to, immediate ? DAT_IB_DTO_RECV_UD_IMMED : DAT_IB_DTO_RECV_UD,
			     DAT_IB_UD_RECV);
	} else if (from->flags & EVENT_WRITTEN) {
		event_count_receive(ep, DCNT_EP_RECV_RDMA_IMM, from);
		event_extend(from, to, DAT_IB_DTO_RECV_IMMED, DAT_IB_RDMA_WRITE_IMMED_DATA);
	} else if (immediate) {
		event_count_receive(ep, DCNT_EP_RECV_IMM, from);
		event_extend(from, to, DAT_IB_DTO_RECV_MSG_IMMED, DAT_IB_RECV_IMMED_DATA);
	} else {
		event_count_receive(ep, DCNT_EP_RECV, from);
		dto->operation = DAT_DTO_RECEIVE_WITH_INVALIDATE;
		dto->rmr_context = from->data;
	}
}

static noinline void event_extend_transfer(struct ep *ep, const struct event *from, DAT_EVENT *to)
{
	switch (from->type) {
	case EVENT_RECV:
		event_extend_receive(ep, from, to);
		break;
	case EVENT_SEND_DATAGRAM:
		event_extend(from, to, DAT_IB_DTO_SEND_UD, DAT_IB_UD_SEND);
		break;
	case EVENT_WRITE_IMMEDIATE:
		event_extend(from, to, DAT_IB_DTO_RDMA_WRITE_IMMED, DAT_IB_RDMA_WRITE_IMMED);
		break;
	case EVENT_FETCH_ADD:
		event_extend(from, to, DAT_IB_DTO_FETCH_ADD, DAT_IB_FETCH_AND_ADD);
		break;
	case EVENT_COMPARE_SWAP:
		event_extend(from, to, DAT_IB_DTO_CMP_SWAP, DAT_IB_CMP_AND_SWAP);
		break;
	}
}

static inline void event_fill_transfer(struct ep *ep, const struct event *from, uint8_t status,
				       DAT_EVENT *to)
{
	DAT_DTO_COMPLETION_EVENT_DATA *dto = &to->event_data.dto_completion_event_data;

	to->event_number = DAT_DTO_COMPLETION_EVENT;
	dto->ep_handle = ep;
	dto->user_cookie.as_64 = from->cookie;
	dto->status = status;
	dto->transfered_length = from->length;
	dto->operation = (DAT_DTOS)from->type;
	dto->rmr_context = 0;
}

static inline void event_translate_transfer(const struct event *from, DAT_EVENT *to)
{
	struct ep *ep = event_object(from);

	event_fill_transfer(ep, from, from->status, to);
	if (unlikely(from->type > EVENT_RECV || from->flags))
		event_extend_transfer(ep, from, to);
	else if (from->type == EVENT_RECV)
		event_count_receive(ep, DCNT_EP_RECV, from);
}

/* For a slot from cq_peek_plain(). */
void event_translate_plain(struct evd *evd, const struct slot *slot, uint32_t length,
			   DAT_EVENT *to)
{
	struct ep *ep = (struct ep *)slot->queue->owner;
	struct event from = { .type = slot->event.type, .length = length,
			      .cookie = slot->event.cookie };

	if (from.type == EVENT_RECV) {
		ep->plain_receives++;
		ep->plain_bytes += length;
	}
	to->evd_handle = evd;
	event_fill_transfer(ep, &from, DAT_DTO_SUCCESS, to);
}

static void event_translate_async(struct ia *ia, const struct event *from, DAT_EVENT *to)
{
	static const struct {
		DAT_EVENT_NUMBER number;
		DAT_COUNT reason;
		DAT_IA_COUNTERS counter;
	} events[] = {
		[ASYNC_IA_LOST] = { DAT_ASYNC_ERROR_IA_CATASTROPHIC, DAT_IA_CATASTROPHIC_ERROR,
				    DCNT_IA_ASYNC_ERROR },
		/* OFA's provider has this number for it. Only the reason shows that it can pass. */
		[ASYNC_PORT_DOWN] = { DAT_ASYNC_ERROR_IA_CATASTROPHIC, DAT_IA_OTHER_ERROR,
				      DCNT_IA_ASYNC_ERROR },
		[ASYNC_PORT_UP] = { DAT_HA_UP_TO_MULTI_PATH, DAT_IA_OTHER_ERROR,
				    DCNT_IA_ASYNC_ERROR },
		[ASYNC_EVD_OVERFLOW] = { DAT_ASYNC_ERROR_EVD_OVERFLOW, DAT_EVD_OVERFLOW_ERROR,
					 DCNT_IA_ASYNC_ERROR },
		[ASYNC_EVD_ERROR] = { DAT_ASYNC_ERROR_EVD_OVERFLOW, DAT_EVD_OTHER_ERROR,
				      DCNT_IA_ASYNC_CQ_ERROR },
		[ASYNC_EP_ERROR] = { DAT_ASYNC_ERROR_EP_BROKEN, DAT_EP_OTHER_ERROR,
				     DCNT_IA_ASYNC_QP_ERROR },
		[ASYNC_EP_LEFT_SRQ] = { DAT_ASYNC_ERROR_EP_BROKEN, DAT_EP_TRANSFER_TO_ERROR,
					DCNT_IA_ASYNC_QP_ERROR },
		/* DAT names the reasons for watermarks, but no event number. */
		[ASYNC_EP_WATERMARK] = { DAT_ASYNC_ERROR_PROVIDER_INTERNAL_ERROR,
					 DAT_SRQ_SOFT_HIGH_WATERMARK_EVENT, DCNT_IA_ASYNC_ERROR },
		[ASYNC_SRQ_ERROR] = { DAT_ASYNC_ERROR_PROVIDER_INTERNAL_ERROR,
				      DAT_SRQ_TRANSFER_TO_ERROR, DCNT_IA_ASYNC_ERROR },
		[ASYNC_SRQ_WATERMARK] = { DAT_ASYNC_ERROR_PROVIDER_INTERNAL_ERROR,
					  DAT_SRQ_LOW_WATERMARK_EVENT, DCNT_IA_ASYNC_ERROR },
	};

	count(&ia->counters[events[from->status].counter], 1);
	to->event_number = events[from->status].number;
	to->event_data.asynch_error_event_data = (DAT_ASYNCH_ERROR_EVENT_DATA) {
		.dat_handle = from->object == &ia->base ? ia_public_handle(ia) : event_object(from),
		.reason = events[from->status].reason,
	};
}

static noinline void event_translate_other(struct evd *evd, const struct event *from, DAT_EVENT *to)
{
	evd->counters[DCNT_EVD_CONN_CALLBACK] += from->type >= EVENT_REQUEST &&
						 from->type <= EVENT_PEER;
	switch (from->type) {
	case EVENT_BIND:
		to->event_number = DAT_RMR_BIND_COMPLETION_EVENT;
		to->event_data.rmr_completion_event_data = (DAT_RMR_BIND_COMPLETION_EVENT_DATA) {
			.rmr_handle = event_object(from),
			.user_cookie.as_64 = from->cookie,
			.status = from->status,
		};
		break;
	case EVENT_REQUEST:
		cr_translate(from, to);
		break;
	case EVENT_CONNECTION:
		connection_translate(evd, from, to);
		break;
	case EVENT_PEER:
		peer_translate(from, to);
		break;
	case EVENT_ASYNC:
		event_translate_async(evd->base.ia, from, to);
		break;
	case EVENT_SOFTWARE:
		to->event_number = DAT_SOFTWARE_EVENT;
		to->event_data.software_event_data.pointer = to_pointer(from->cookie);
		break;
	}
}

void event_translate(struct evd *evd, const struct event *from, DAT_EVENT *to)
{
	to->evd_handle = evd;
	if (likely(from->type < EVENT_BIND))
		event_translate_transfer(from, to);
	else
		event_translate_other(evd, from, to);
}
