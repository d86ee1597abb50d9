// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Starting and ending connections. connection.c takes their events. */
#include "dat/claim.h"
#include "dat/connect.h"
#include "dat/datagram.h"
#include "verbs/state.h"

#define MAX_REPLACEMENTS 1000

/* In every call the data follows its size. */
DAT_RETURN check_private_data(DAT_COUNT size, const void *data, uint32_t limit,
			      struct argument size_argument)
{
	if (size > 0 && !data)
		return refuse_null(argument_after(size_argument), "private_data");
	return check_range(size_argument, "private_data_size", size, 0, limit);
}

static int ep_try_start(struct ep *ep, unsigned long number, void *argument,
			struct daplt_conn_param *param)
{
	struct qp *qp = ep->qp;
	int error;

	if (!object_live(&ep->base))
		return ENOENT;
	if (!qp || qp->stopped)
		return EBADFD;
	param->verbs_fd = qp->context->ibv->cmd_fd;
	param->qp_num = qp->number;
	param->flags = qp->srq ? DAPLT_QP_SRQ : 0;
	param->reads_in = qp->reads_in;
	param->reads_out = qp->reads_out;

	if (qp->datagram)
		error = peer_command(ep, number, argument, param);
	else if (ep->attempt.started)
		error = EBADFD;
	else
		error = (number == DAPLT_EP_CONNECT ? ep_prepare_claim(ep) : 0) ?:
			(qp->context->iwarp ? qp_prepare(qp, 0) : 0) ?:
			command(&ep->base, number, argument);
	ep->attempt.started |= !error;
	if (!ep->attempt.started)
		ep_drop_claim(ep);
	return error;
}

/*
 * Gives the module a connect or an accept, whose @param has its private data.
 * Under ia_guard() and the endpoint's lock, so the connection's events wait.
 *
 * Linux loses track of a QP that got the number of one that was still being
 * destroyed. The module cannot find it then, so the endpoint gets another.
 * siw gives out its lowest free number, so while a process exits that can go on.
 */
int ep_start(struct ep *ep, unsigned long number, void *argument, struct daplt_conn_param *param)
{
	int error = ep_try_start(ep, number, argument, param);

	for (int i = 0; error == ERROR_NO_QP && i < MAX_REPLACEMENTS && !ep_replace_qp(ep); i++)
		error = ep_try_start(ep, number, argument, param);
	return error;
}

/* In every call the private data follows the time-out. */
static DAT_RETURN connect_start(struct ep *ep, const struct daplt_address *address,
				DAT_CONN_QUAL qualifier, DAT_TIMEOUT timeout, DAT_COUNT size,
				const void *data, struct argument timeout_argument)
{
	const struct daplt_ia_attr *limits = &ep->base.ia->attr;
	struct daplt_ep_connect request = COMMAND(ep_connect, .ep = ep->base.handle,
						  .address = *address,
						  .timeout_us = timeout_us(timeout),
						  .param.data = size ? to_u64(data) : 0,
						  .param.data_length = size);
	DAT_RETURN result;
	int error;

	if (!timeout)
		return refuse(timeout_argument, "timeout must not be 0");
	ia_guard(ep->base.ia);
	guard(&ep->base.lock);
	result = check_private_data(size, data, ep_is_datagram(ep) ? limits->max_datagram_data :
				    limits->max_connect_data, argument_after(timeout_argument));
	if (result)
		return result;
	/* No RDMA device has the loopback address, which a host's own name often resolves to. */
	if (address_is_loopback(address))
		address_from_socket(&request.address, &ep->base.ia->address.any);
	address_set_port(&request.address, qualifier_port(qualifier));
	error = ep_start(ep, DAPLT_EP_CONNECT, &request, &request.param);
	if (error == EADDRINUSE)
		return failure(DAT_INSUFFICIENT_RESOURCES, DAT_RESOURCE_TEP);
	if (error)
		return ep_result(ep, error);
	ep->qualifier = qualifier;
	ep->counters[DCNT_EP_CONNECT]++;
	return DAT_SUCCESS;
}

static DAT_RETURN connect_bad_address(const char *call, const char *need)
{
	return refuse_with(failure(DAT_INVALID_ADDRESS, DAT_INVALID_ADDRESS_MALFORMED), call,
			   "remote_ia_address must be AF_INET or AF_INET6%s", need);
}

/* Every quality of service is the best effort. */
DAT_RETURN ep_connect(DAT_EP_HANDLE handle, DAT_IA_ADDRESS_PTR remote, DAT_CONN_QUAL qualifier,
		      DAT_TIMEOUT timeout, DAT_COUNT size, const DAT_PVOID data, DAT_QOS qos,
		      DAT_CONNECT_FLAGS flags)
{
	struct ep *ep __held = object_get(handle, &ep_kind);
	struct daplt_address address;

	if (!ep)
		return invalid_handle(&ep_kind);
	if (!address_from_socket(&address, remote))
		return connect_bad_address(__func__, "");
	if (!qualifier)
		return refuse(ARGUMENT(3), "remote_conn_qual must not be 0");
	if (flags & ~DAT_CONNECT_MULTIPATH_REQUESTED_FLAG)
		return refuse_with(flags & DAT_CONNECT_MULTIPATH_REQUIRED_FLAG ? not_supported() :
				   bad_argument(8), __func__,
				   "connect_flags is %#x; it must be 0, or only request multipathing",
				   flags);
	return connect_start(ep, &address, qualifier, timeout, size, data, ARGUMENT(4));
}

DAT_RETURN ep_common_connect(DAT_EP_HANDLE handle, DAT_IA_ADDRESS_PTR remote, DAT_TIMEOUT timeout,
			     DAT_COUNT size, const DAT_PVOID data)
{
	struct ep *ep __held = object_get(handle, &ep_kind);
	struct daplt_address address;

	if (!ep)
		return invalid_handle(&ep_kind);
	if (!address_from_socket(&address, remote) || !address.port)
		return connect_bad_address(__func__, ", with a port");
	return connect_start(ep, &address, address_port(&address), timeout, size, data,
			     ARGUMENT(3));
}

DAT_RETURN ep_dup_connect(DAT_EP_HANDLE handle, DAT_EP_HANDLE model_handle, DAT_TIMEOUT timeout,
			  DAT_COUNT size, const DAT_PVOID data, DAT_QOS qos)
{
	struct ep *ep __held = object_get(handle, &ep_kind);
	struct daplt_address address;
	DAT_EP_PARAM model;
	DAT_RETURN result;

	if (!ep)
		return invalid_handle(&ep_kind);
	result = ep_query(model_handle, DAT_EP_FIELD_ALL, &model);
	if (result)
		return result;
	if (model.ep_state != DAT_EP_STATE_CONNECTED ||
	    !address_from_socket(&address, model.remote_ia_address_ptr))
		return failure(DAT_INVALID_STATE, DAT_INVALID_STATE_EP_UNCONNECTED);
	return connect_start(ep, &address, model.remote_port_qual, timeout, size, data,
			     ARGUMENT(3));
}

static DAT_RETURN connect_end(struct ep *ep, bool graceful)
{
	int error;

	guard(&ep->base.lock);
	if (!object_live(&ep->base))
		return invalid_handle(&ep_kind);
	if (graceful && ep->attempt.started && (ep->qp->open || ep->qp->datagram))
		qp_drain(ep->qp, QUEUE_REFUSE);
	error = command(&ep->base, DAPLT_EP_DISCONNECT,
			&COMMAND(ep_disconnect, .ep = ep->base.handle,
				 .flags = graceful ? DAPLT_DISCONNECT_GRACEFUL : 0));
	if (!error)
		ep->attempt.graceful = graceful;
	ep->counters[DCNT_EP_DISCONNECT] += !error;
	return ep_result(ep, error);
}

DAT_RETURN ep_disconnect(DAT_EP_HANDLE handle, DAT_CLOSE_FLAGS flags)
{
	struct ep *ep __held = object_get(handle, &ep_kind);
	DAT_RETURN result;

	if (!ep)
		return invalid_handle(&ep_kind);
	uncancellable();
	ep_catch_up(ep);
	result = connect_end(ep, flags == DAT_CLOSE_GRACEFUL_FLAG);
	/* If the connection has ended, its work is flushed before this returns. */
	ep_catch_up(ep);
	return result;
}
