// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Endpoints: creating, querying, modifying and freeing them. */
#include "provider.h"

static void ep_release(struct object *object)
{
	struct ep *ep = (struct ep *)object;

	peers_free(ep);
	ep_config_release(&ep->config);
}

struct kind ep_kind = {
	.size = sizeof(struct ep),
	.type = DAPLT_TYPE_EP,
	.dat_type = DAT_HANDLE_TYPE_EP,
	.invalid = DAT_INVALID_HANDLE_EP,
	.release = ep_release,
};

/* Each of the module's states in DAT's terms: with a zone, without one, and as a complaint. */
static const struct {
	DAT_EP_STATE configured, unconfigured;
	DAT_RETURN_SUBTYPE subtype;
} states[] = {
	[DAPLT_EP_UNCONNECTED] = { DAT_EP_STATE_UNCONNECTED, DAT_EP_STATE_UNCONFIGURED_UNCONNECTED,
				   DAT_INVALID_STATE_EP_UNCONNECTED },
	[DAPLT_EP_RESERVED] = { DAT_EP_STATE_RESERVED, DAT_EP_STATE_UNCONFIGURED_RESERVED,
				DAT_INVALID_STATE_EP_RESERVED },
	[DAPLT_EP_PASSIVE_PENDING] = { DAT_EP_STATE_PASSIVE_CONNECTION_PENDING,
				       DAT_EP_STATE_UNCONFIGURED_PASSIVE,
				       DAT_INVALID_STATE_EP_PASSCONNPENDING },
	[DAPLT_EP_TENTATIVE] = { DAT_EP_STATE_TENTATIVE_CONNECTION_PENDING,
				 DAT_EP_STATE_UNCONFIGURED_TENTATIVE,
				 DAT_INVALID_STATE_EP_TENTCONNPENDING },
	[DAPLT_EP_ACTIVE_PENDING] = { DAT_EP_STATE_ACTIVE_CONNECTION_PENDING,
				      DAT_EP_STATE_ACTIVE_CONNECTION_PENDING,
				      DAT_INVALID_STATE_EP_ACTCONNPENDING },
	[DAPLT_EP_COMPLETION_PENDING] = { DAT_EP_STATE_COMPLETION_PENDING,
					  DAT_EP_STATE_COMPLETION_PENDING,
					  DAT_INVALID_STATE_EP_COMPLPENDING },
	[DAPLT_EP_CONNECTED] = { DAT_EP_STATE_CONNECTED, DAT_EP_STATE_CONNECTED,
				 DAT_INVALID_STATE_EP_CONNECTED },
	[DAPLT_EP_DISCONNECT_PENDING] = { DAT_EP_STATE_DISCONNECT_PENDING,
					  DAT_EP_STATE_DISCONNECT_PENDING,
					  DAT_INVALID_STATE_EP_DISCPENDING },
	[DAPLT_EP_DISCONNECTED] = { DAT_EP_STATE_DISCONNECTED, DAT_EP_STATE_DISCONNECTED,
				    DAT_INVALID_STATE_EP_DISCONNECTED },
};

static DAT_EP_STATE dat_state(const struct ep *ep, const struct daplt_ep_query *answer)
{
	return ep->config.pz ? states[answer->out_state].configured :
			       states[answer->out_state].unconfigured;
}

/* Returns 0 or an errno. @private_data is optional. */
int ep_ask(const struct ep *ep, struct daplt_ep_query *answer, void *private_data)
{
	*answer = (struct daplt_ep_query){
		.size = sizeof(*answer),
		.ep = ep->base.handle,
		.data = to_u64(private_data),
	};
	return command(&ep->base, DAPLT_EP_QUERY, answer) ?:
	       answer->out_state < ARRAY_SIZE(states) ? 0 : EIO;
}

/* As from_errno(), but says which state the endpoint is in, if that was the trouble. */
DAT_RETURN ep_result(const struct ep *ep, int error)
{
	struct daplt_ep_query answer;

	if (error != EBADFD || ep_ask(ep, &answer, NULL))
		return from_errno(error);
	return failure(DAT_INVALID_STATE, ep->config.pz ? states[answer.out_state].subtype :
							  DAT_INVALID_STATE_EP_UNCONFIGURED);
}

bool ep_is_datagram(const struct ep *ep)
{
	return ep->config.attr.service_type != DAT_SERVICE_TYPE_RC;
}

static int set_watermarks(struct ep *ep, DAT_COUNT soft, DAT_COUNT hard)
{
	struct daplt_ep_watermark request = {
		.size = sizeof(request),
		.ep = ep->base.handle,
		.soft = soft,
		.hard = hard,
	};
	int error = command(&ep->base, DAPLT_EP_WATERMARK, &request);

	if (!error) {
		ep->config.attr.srq_soft_hw = soft;
		ep->hard_watermark = hard;
	}
	return error;
}

static DAT_RETURN create(struct ia *ia, const DAT_EP_PARAM *param, uint64_t for_request,
			 DAT_EP_HANDLE *handle)
{
	struct ep *ep __held = object_new(&ep_kind, ia);
	struct daplt_ep_create request = {
		.size = sizeof(request),
		.context = to_u64(ep),
		.request = for_request,
	};
	DAT_RETURN result;
	int error;

	if (!ep)
		return from_errno(ENOMEM);
	result = ep_config_init(&ep->config, ia, param);
	if (result)
		return result;
	request.attr = ep_config_to_module(&ep->config);
	error = command(&ep->base, DAPLT_EP_CREATE, &request);
	if (error)
		return from_errno(error);
	ep->base.handle = request.out_handle;
	ep->base.implicit = for_request;
	ep->hard_watermark = DAT_WATERMARK_INFINITE;

	if (ep->config.attr.srq_soft_hw != DAT_WATERMARK_INFINITE)
		error = set_watermarks(ep, ep->config.attr.srq_soft_hw, ep->hard_watermark);
	if (error) {
		object_free(&ep->base);
		return from_errno(error);
	}
	return publish_counted(&ep->base, handle, DCNT_IA_EP_CREATE);
}

static DAT_RETURN create_for_consumer(DAT_IA_HANDLE ia_handle, DAT_PZ_HANDLE pz,
				      DAT_EVD_HANDLE recv_evd, DAT_EVD_HANDLE request_evd,
				      DAT_EVD_HANDLE connect_evd, DAT_SRQ_HANDLE srq,
				      const DAT_EP_ATTR *attr, DAT_EP_HANDLE *handle)
{
	struct ia *ia __held = object_get(ia_handle, &ia_kind);
	DAT_EP_PARAM param = {
		.pz_handle = pz,
		.recv_evd_handle = recv_evd,
		.request_evd_handle = request_evd,
		.connect_evd_handle = connect_evd,
		.srq_handle = srq,
	};

	if (!ia)
		return invalid_handle(&ia_kind);
	if (!handle)
		return bad_argument(srq ? 8 : 7);
	param.ep_attr = attr ? *attr : ep_default_attr(ia);
	return create(ia, &param, 0, handle);
}

DAT_RETURN ep_create(DAT_IA_HANDLE ia, DAT_PZ_HANDLE pz, DAT_EVD_HANDLE recv_evd,
		     DAT_EVD_HANDLE request_evd, DAT_EVD_HANDLE connect_evd,
		     const DAT_EP_ATTR *attr, DAT_EP_HANDLE *handle)
{
	return create_for_consumer(ia, pz, recv_evd, request_evd, connect_evd, NULL, attr, handle);
}

DAT_RETURN ep_create_with_srq(DAT_IA_HANDLE ia, DAT_PZ_HANDLE pz, DAT_EVD_HANDLE recv_evd,
			      DAT_EVD_HANDLE request_evd, DAT_EVD_HANDLE connect_evd,
			      DAT_SRQ_HANDLE srq, const DAT_EP_ATTR *attr, DAT_EP_HANDLE *handle)
{
	if (!srq)
		return invalid_handle(&srq_kind);
	if (!attr)
		return bad_argument(7);
	return create_for_consumer(ia, pz, recv_evd, request_evd, connect_evd, srq, attr, handle);
}

/* The endpoint of an RSP that was given none. */
DAT_RETURN ep_create_for_rsp(struct ia *ia, DAT_EP_HANDLE *handle)
{
	DAT_EP_PARAM param = { .ep_attr = ep_default_attr(ia) };
	DAT_RETURN result = create(ia, &param, 0, handle);

	if (!result)
		((struct object *)*handle)->implicit = true;
	return result;
}

/* The endpoint of a DAT_PSP_PROVIDER_FLAG request, with read depths to match the initiator's. */
DAT_RETURN ep_create_for_request(struct ia *ia, const struct daplt_request_query *request,
				 DAT_EP_HANDLE *handle)
{
	DAT_EP_PARAM param = { .ep_attr = ep_default_attr(ia) };

	if (request->out_flags & DAPLT_REQUEST_DATAGRAM)
		param.ep_attr.service_type = (DAT_SERVICE_TYPE)DAT_IB_SERVICE_TYPE_UD;
	param.ep_attr.max_rdma_read_in = MIN(request->out_reads_out, ia->attr.max_reads_in);
	param.ep_attr.max_rdma_read_out = MIN(request->out_reads_in, ia->attr.max_reads_out);
	return create(ia, &param, request->request, handle);
}

static DAT_PORT_QUAL port_qualifier(const struct ep *ep, const struct daplt_address *address)
{
	uint16_t port = address_port(address);

	return qualifier_port(ep->qualifier) == port ? ep->qualifier : port;
}

DAT_RETURN ep_query(DAT_EP_HANDLE handle, DAT_EP_PARAM_MASK mask, DAT_EP_PARAM *param)
{
	struct ep *ep __held = object_get(handle, &ep_kind);
	union socket_address local, remote;
	struct daplt_ep_query answer;
	DAT_RETURN result;

	if (!ep)
		return invalid_handle(&ep_kind);
	guard(&ep->base.lock);
	result = check_query(mask, DAT_EP_FIELD_ALL, param) ?:
		 from_errno(ep_ask(ep, &answer, NULL));
	if (result)
		return result;

	if (answer.out_local.family)
		address_to_socket(&local, &answer.out_local);
	else
		local = ep->base.ia->address;
	address_to_socket(&remote, &answer.out_remote);
	/* Other threads may be reading these, through the pointers that earlier queries gave. */
	if (memcmp(&ep->local, &local, sizeof(local)))
		ep->local = local;
	if (memcmp(&ep->remote, &remote, sizeof(remote)))
		ep->remote = remote;

	ep_config_to_param(&ep->config, param);
	param->ia_handle = ia_public_handle(ep->base.ia);
	param->ep_state = dat_state(ep, &answer);
	param->comm.domain = ep->local.any.sa_family;
	param->comm.type = ep_is_datagram(ep) ? SOCK_DGRAM : SOCK_STREAM;
	param->comm.protocol = ep_is_datagram(ep) ? IPPROTO_UDP : IPPROTO_TCP;
	param->local_ia_address_ptr = &ep->local.any;
	param->local_port_qual = port_qualifier(ep, &answer.out_local);
	param->remote_ia_address_ptr = &ep->remote.any;
	param->remote_port_qual = port_qualifier(ep, &answer.out_remote);
	if (answer.out_state == DAPLT_EP_CONNECTED) {
		param->ep_attr.max_rdma_read_in = answer.out_reads_in;
		param->ep_attr.max_rdma_read_out = answer.out_reads_out;
	}
	return DAT_SUCCESS;
}

/* The module allows more than DAT does. */
static bool may_reconfigure(const struct ep_config *now, const struct ep_config *next,
			    const struct daplt_ep_query *answer)
{
	/* An unconfigured endpoint must be able to get its first zone, or it could never accept. */
	if (now->pz && next->pz != now->pz && answer->out_state != DAPLT_EP_UNCONNECTED &&
	    answer->out_state != DAPLT_EP_TENTATIVE)
		return false;
	return !answer->out_receives ||
	       next->attr.recv_completion_flags == now->attr.recv_completion_flags;
}

static int reconfigure(struct ep *ep, const struct ep_config *next)
{
	struct daplt_ep_modify request = {
		.size = sizeof(request),
		.ep = ep->base.handle,
		.attr = ep_config_to_module(next),
	};
	struct daplt_ep_query answer;
	int error = ep_ask(ep, &answer, NULL);

	if (!error && !may_reconfigure(&ep->config, next, &answer))
		error = EBADFD;
	return error ?: command(&ep->base, DAPLT_EP_MODIFY, &request);
}

DAT_RETURN ep_modify(DAT_EP_HANDLE handle, DAT_EP_PARAM_MASK mask, const DAT_EP_PARAM *changes)
{
	struct ep *ep __held = object_get(handle, &ep_kind);
	struct ep_config spare __cleanup(ep_config_release) = {};
	struct ep_config old;
	DAT_EP_PARAM param;
	DAT_RETURN result;
	int error = 0;

	if (!ep)
		return invalid_handle(&ep_kind);
	if (!changes)
		return bad_argument(3);
	guard(&ep->base.lock);
	ep_config_to_param(&ep->config, &param);
	if (!ep_param_merge(&param, mask, changes))
		return bad_argument(2);
	result = ep_config_init(&spare, ep->base.ia, &param);
	if (result)
		return result;

	/* The watermark alone can change in any state. */
	if (mask & ~DAT_EP_FIELD_EP_ATTR_SRQ_SOFT_HW)
		error = reconfigure(ep, &spare);
	if (error)
		return ep_result(ep, error);
	old = ep->config;
	ep->config = spare;
	spare = old;
	if (mask & DAT_EP_FIELD_EP_ATTR_SRQ_SOFT_HW)
		error = set_watermarks(ep, ep->config.attr.srq_soft_hw, ep->hard_watermark);
	return from_errno(error);
}

DAT_RETURN ep_get_status(DAT_EP_HANDLE handle, DAT_EP_STATE *state, DAT_BOOLEAN *recv_idle,
			 DAT_BOOLEAN *request_idle)
{
	struct ep *ep __held = object_get(handle, &ep_kind);
	struct daplt_ep_query answer;
	int error;

	if (!ep)
		return invalid_handle(&ep_kind);
	error = ep_ask(ep, &answer, NULL);
	if (error)
		return from_errno(error);
	if (state)
		*state = dat_state(ep, &answer);
	if (recv_idle)
		*recv_idle = !answer.out_receives;
	if (request_idle)
		*request_idle = !answer.out_requests;
	return DAT_SUCCESS;
}

/* Messages arrive in order, so the buffers span no more messages than there are buffers. */
DAT_RETURN ep_recv_query(DAT_EP_HANDLE handle, DAT_COUNT *allocated, DAT_COUNT *span)
{
	struct ep *ep __held = object_get(handle, &ep_kind);
	struct daplt_ep_query answer;
	int error;

	if (!ep)
		return invalid_handle(&ep_kind);
	error = ep_ask(ep, &answer, NULL);
	if (error)
		return from_errno(error);
	if (allocated)
		*allocated = answer.out_receives;
	if (span)
		*span = answer.out_receives;
	return DAT_SUCCESS;
}

DAT_RETURN ep_set_watermark(DAT_EP_HANDLE handle, DAT_COUNT soft, DAT_COUNT hard)
{
	struct ep *ep __held = object_get(handle, &ep_kind);

	if (!ep)
		return invalid_handle(&ep_kind);
	if (soft < DAT_WATERMARK_INFINITE || hard < DAT_WATERMARK_INFINITE)
		return bad_argument(soft < DAT_WATERMARK_INFINITE ? 2 : 3);
	guard(&ep->base.lock);
	return from_errno(set_watermarks(ep, soft, hard));
}

DAT_RETURN ep_free(DAT_EP_HANDLE handle)
{
	struct ep *ep __held = object_get(handle, &ep_kind);
	DAT_RETURN result;

	if (!ep)
		return invalid_handle(&ep_kind);
	guard(&ep->base.lock);
	result = free_counted(handle, &ep_kind, DCNT_IA_EP_FREE);
	if (!result)
		peers_free(ep);
	return result;
}
