// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Endpoints: creating, querying, modifying and freeing them. */
#include "dat/claim.h"
#include "dat/connection.h"
#include "dat/datagram.h"
#include "dat/ring.h"
#include "verbs/complete.h"
#include "verbs/implied.h"
#include "verbs/state.h"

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

/* For a thread that holds @ep and has not locked it: acts on the events that the module has. */
void ep_catch_up(struct ep *ep)
{
	struct evd *evd __held = NULL;

	mutex_lock(&ep->base.lock);
	if (object_live(&ep->base) && ring_count(ep_config_evd(&ep->config)->ring))
		evd = object_ref(&ep_config_evd(&ep->config)->base);
	mutex_unlock(&ep->base.lock);
	if (evd)
		evd_take_ring(evd);
}

static void ep_stop(struct object *object)
{
	struct ep *ep = (struct ep *)object;

	/* Its last event is there already, and follows its completions. */
	ep_catch_up(ep);
	guard(&object->lock);
	ep_stop_qp(ep);
	peers_stop(ep);
	if (ep->qp && ep->qp->srq)
		srq_flush(ep->qp);
	if (ep->qp)
		qp_destroy(ep->qp);
}

static void ep_free_object(struct object *object)
{
	struct ep *ep = (struct ep *)object;
	struct ep_config config;

	mutex_lock(&object->lock);
	if (!ep->attempt.started) {
		ep_stop_qp(ep);
		qp_free_unused(object_take(&ep->qp));
	}
	ep_free_qp(ep);
	peers_free(ep);
	for (int i = 0; i < KEPT_DATA; i++)
		private_data_put(ep->data[i]);
	config = ep->config;
	mutex_unlock(&object->lock);
	ep_config_release(&config);
	usage_free(&object->ia->usage, ep->usage);
}

struct kind ep_kind = {
	.size = sizeof(struct ep),
	.dat_type = DAT_HANDLE_TYPE_EP,
	.invalid = DAT_INVALID_HANDLE_EP,
	.stop = ep_stop,
	.free = ep_free_object,
};

static int ep_ask(const struct ep *ep, struct daplt_ep_query *answer)
{
	*answer = COMMAND(ep_query, .ep = ep->base.handle);
	return command(&ep->base, DAPLT_EP_QUERY, answer) ?:
	       answer->out_state < ARRAY_SIZE(states) ? 0 : EPROTO;
}

/* As from_errno(), but says which state the endpoint is in, if that was the trouble. */
DAT_RETURN ep_result(const struct ep *ep, int error)
{
	struct daplt_ep_query answer;

	if (error != EBADFD || ep_ask(ep, &answer))
		return from_errno(error);
	return failure(DAT_INVALID_STATE, ep->config.pz ? states[answer.out_state].subtype :
							  DAT_INVALID_STATE_EP_UNCONFIGURED);
}

/* Gives the endpoint @qp, which may be NULL, in place of one that has nothing outstanding. */
static void ep_install_qp(struct ep *ep, struct qp *qp)
{
	if (ep->qp)
		ep->soft_watermark = ep->qp->soft_watermark;
	ep_free_qp(ep);
	memset(&ep->attempt, 0, sizeof(ep->attempt));
	ep->qp = qp;
	ep->usage->capacity = 0;
	if (!qp)
		return;
	qp->soft_watermark = ep->soft_watermark;
	qp->hard_watermark = ep->hard_watermark;
	qp_show_usage(qp, ep->usage);
}

/* Leaves NULL in @qp if @config has no zone. */
static int ep_make_qp(struct ep *ep, const struct ep_config *config, struct qp **qp)
{
	struct qp_attr attr = ep_config_to_verbs(config, &ep->base);

	*qp = NULL;
	return attr.pd ? qp_create(&attr, ep->usage, qp) : 0;
}

static void ep_discard_qp(struct qp *qp)
{
	if (qp)
		qp_stop(qp);
	qp_free(qp);
}

static int ep_init(struct ep *ep, uint64_t for_request)
{
	struct daplt_ep_create request = COMMAND(ep_create, .context = to_u64(ep),
						 .request = for_request,
						 .evd = handle_of(ep_config_evd(&ep->config)));
	struct qp *qp;
	int error;

	ep->soft_watermark = ep->config.attr.srq_soft_hw;
	ep->hard_watermark = NO_WATERMARK;
	error = usage_alloc(&ep->base.ia->usage, ep->base.fd, DAPLT_TYPE_EP, &ep->usage) ?:
		ep_make_qp(ep, &ep->config, &qp);
	if (error)
		return error;
	ep_install_qp(ep, qp);
	request.flags = ep_is_datagram(ep) ? DAPLT_EP_DATAGRAM : 0;
	request.usage = usage_number(ep->usage);
	error = command(&ep->base, DAPLT_EP_CREATE, &request);
	ep->base.handle = request.out_handle;
	return error;
}

static DAT_RETURN ep_new(struct ia *ia, const DAT_EP_PARAM *param, struct argument argument,
			 uint64_t for_request, bool implicit, DAT_EP_HANDLE *handle)
{
	struct ep *ep __held = object_new(&ep_kind, ia);
	DAT_RETURN result;

	if (!ep)
		return from_errno(ENOMEM);
	ep->base.implicit = implicit;
	ia_guard(ia);
	result = ep_config_init(&ep->config, ia, param, argument) ?: ia_check(ia) ?:
		 from_errno(ep_init(ep, for_request));
	return object_finish(&ep->base, result, handle, DCNT_IA_EP_CREATE);
}

static DAT_RETURN ep_new_for_consumer(DAT_IA_HANDLE ia_handle, DAT_EP_PARAM *param,
				      const DAT_EP_ATTR *attr, struct argument attr_argument,
				      DAT_EP_HANDLE *handle)
{
	struct ia *ia __held = object_get(ia_handle, &ia_kind);

	if (!ia)
		return invalid_handle(&ia_kind);
	if (!handle)
		return refuse_null(argument_after(attr_argument), "ep_handle");
	param->ep_attr = attr ? *attr : ep_default_attr(ia);
	/* Without an SRQ, programs leave this unset. */
	if (!param->srq_handle)
		param->ep_attr.srq_soft_hw = DAT_WATERMARK_INFINITE;
	return ep_new(ia, param, attr_argument, 0, false, handle);
}

DAT_RETURN ep_create(DAT_IA_HANDLE ia, DAT_PZ_HANDLE pz, DAT_EVD_HANDLE recv_evd,
		     DAT_EVD_HANDLE request_evd, DAT_EVD_HANDLE connect_evd,
		     const DAT_EP_ATTR *attr, DAT_EP_HANDLE *handle)
{
	DAT_EP_PARAM param = {
		.pz_handle = pz,
		.recv_evd_handle = recv_evd,
		.request_evd_handle = request_evd,
		.connect_evd_handle = connect_evd,
	};

	return ep_new_for_consumer(ia, &param, attr, ARGUMENT(6), handle);
}

DAT_RETURN ep_create_with_srq(DAT_IA_HANDLE ia, DAT_PZ_HANDLE pz, DAT_EVD_HANDLE recv_evd,
			      DAT_EVD_HANDLE request_evd, DAT_EVD_HANDLE connect_evd,
			      DAT_SRQ_HANDLE srq, const DAT_EP_ATTR *attr, DAT_EP_HANDLE *handle)
{
	DAT_EP_PARAM param = {
		.pz_handle = pz,
		.recv_evd_handle = recv_evd,
		.request_evd_handle = request_evd,
		.connect_evd_handle = connect_evd,
		.srq_handle = srq,
	};

	if (!srq)
		return invalid_handle(&srq_kind);
	return ep_new_for_consumer(ia, &param, attr, ARGUMENT(7), handle);
}

/* The endpoint of an RSP that was given none. */
DAT_RETURN ep_create_for_rsp(struct ia *ia, DAT_EP_HANDLE *handle)
{
	DAT_EP_PARAM param = { .ep_attr = ep_default_attr(ia) };

	return ep_new(ia, &param, (struct argument){ "rsp_create", 3 }, 0, true, handle);
}

/* The endpoint of a DAT_PSP_PROVIDER_FLAG request, with read depths to match the initiator's. */
DAT_RETURN ep_create_for_request(struct ia *ia, const struct daplt_ring_entry *request,
				 DAT_EP_HANDLE *handle)
{
	DAT_EP_PARAM param = { .ep_attr = ep_default_attr(ia) };
	const struct limits *limits = limits_of(ia);

	if (request->event.flags & DAPLT_EVENT_DATAGRAM)
		param.ep_attr.service_type = (DAT_SERVICE_TYPE)DAT_IB_SERVICE_TYPE_UD;
	param.ep_attr.max_rdma_read_in = MIN(request->detail.reads_out, limits->max_reads_in);
	param.ep_attr.max_rdma_read_out = MIN(request->detail.reads_in, limits->max_reads_out);
	return ep_new(ia, &param, (struct argument){ "cr_accept", 2 }, request->event.cookie, true,
		      handle);
}

/* Returns the endpoint locked, with its QP as far on as the state in @answer; or NULL. */
static struct ep *ep_lock_current(DAT_EP_HANDLE handle, struct daplt_ep_query *answer)
{
	struct ep *ep __held = object_get(handle, &ep_kind);

	if (!ep || ep_ask(ep, answer))
		return NULL;
	ep_catch_up(ep);
	return object_lock(ep, &ep_kind);
}

static DAT_EP_STATE ep_dat_state(const struct ep *ep, const struct daplt_ep_query *answer)
{
	return ep->config.pz ? states[answer->out_state].configured :
			       states[answer->out_state].unconfigured;
}

static DAT_PORT_QUAL ep_port_qualifier(const struct ep *ep, const struct daplt_address *address)
{
	uint16_t port = address_port(address);

	return qualifier_port(ep->qualifier) == port ? ep->qualifier : port;
}

DAT_RETURN ep_query(DAT_EP_HANDLE handle, DAT_EP_PARAM_MASK mask, DAT_EP_PARAM *param)
{
	struct daplt_ep_query answer;
	struct ep *ep __locked = ep_lock_current(handle, &answer);
	union socket_address local, remote;

	if (!ep)
		return invalid_handle(&ep_kind);
	if (!param)
		return refuse_null(ARGUMENT(3), "param");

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
	param->ep_state = ep_dat_state(ep, &answer);
	param->comm.domain = ep->local.any.sa_family;
	param->comm.type = ep_is_datagram(ep) ? SOCK_DGRAM : SOCK_STREAM;
	param->comm.protocol = ep_is_datagram(ep) ? IPPROTO_UDP : IPPROTO_TCP;
	param->local_ia_address_ptr = &ep->local.any;
	param->local_port_qual = ep_port_qualifier(ep, &answer.out_local);
	param->remote_ia_address_ptr = &ep->remote.any;
	param->remote_port_qual = ep_port_qualifier(ep, &answer.out_remote);
	if (answer.out_state == DAPLT_EP_CONNECTED && ep->qp) {
		param->ep_attr.max_rdma_read_in = ep->qp->reads_in;
		param->ep_attr.max_rdma_read_out = ep->qp->reads_out;
	}
	return DAT_SUCCESS;
}

/* Counts what the device has finished as done, whether or not it had been polled. */
static uint32_t ep_outstanding(struct ep *ep, bool receives)
{
	struct work_queue *queue;

	if (!ep->qp)
		return 0;
	queue = receives ? &ep->qp->rq : &ep->qp->sq;
	queue_poll(queue);
	return queue_outstanding(queue);
}

DAT_RETURN ep_get_status(DAT_EP_HANDLE handle, DAT_EP_STATE *state, DAT_BOOLEAN *recv_idle,
			 DAT_BOOLEAN *request_idle)
{
	struct daplt_ep_query answer;
	struct ep *ep __locked = ep_lock_current(handle, &answer);

	if (!ep)
		return invalid_handle(&ep_kind);
	if (state)
		*state = ep_dat_state(ep, &answer);
	if (recv_idle)
		*recv_idle = !ep_outstanding(ep, true);
	if (request_idle && ep->qp)
		qp_await_implied(ep->qp);
	if (request_idle)
		*request_idle = !ep_outstanding(ep, false);
	return DAT_SUCCESS;
}

/* Messages arrive in order, so the buffers span no more messages than there are buffers. */
DAT_RETURN ep_recv_query(DAT_EP_HANDLE handle, DAT_COUNT *allocated, DAT_COUNT *span)
{
	struct ep *ep __locked = object_lock(handle, &ep_kind);
	uint32_t receives;

	if (!ep)
		return invalid_handle(&ep_kind);
	receives = ep_outstanding(ep, true);
	if (allocated)
		*allocated = receives;
	if (span)
		*span = receives;
	return DAT_SUCCESS;
}

static void ep_set_watermarks(struct ep *ep, DAT_COUNT soft, uint32_t hard)
{
	ep->config.attr.srq_soft_hw = soft;
	ep->soft_watermark = soft;
	ep->hard_watermark = hard;
	if (!ep->qp)
		return;
	WRITE_ONCE(ep->qp->soft_watermark, soft);
	WRITE_ONCE(ep->qp->hard_watermark, hard);
	queue_end_plain(&ep->qp->rq);
	qp_check_watermarks(ep->qp, ep_outstanding(ep, true), NULL);
}

DAT_RETURN ep_set_watermark(DAT_EP_HANDLE handle, DAT_COUNT soft, DAT_COUNT hard)
{
	struct ep *ep __locked = object_lock(handle, &ep_kind);
	DAT_RETURN result;

	if (!ep)
		return invalid_handle(&ep_kind);
	result = check_range(ARGUMENT(2), "soft_high_watermark", soft, -1, INT32_MAX) ?:
		 check_range(ARGUMENT(3), "hard_high_watermark", hard, -1, INT32_MAX);
	if (!result)
		ep_set_watermarks(ep, soft, hard);
	return result;
}

/* The module allows more than DAT does. */
static int ep_check_change(struct ep *ep, const struct ep_config *next)
{
	const struct ep_config *now = &ep->config;
	struct qp_attr attr = ep_config_to_verbs(next, &ep->base);
	struct daplt_ep_query answer;
	int error = ep_ask(ep, &answer);

	if (error || answer.out_state > DAPLT_EP_TENTATIVE || ep_outstanding(ep, false))
		return error ?: EBADFD;
	/* An unconfigured endpoint must be able to get its first zone, or it could never accept. */
	if (now->pz && next->pz != now->pz && answer.out_state != DAPLT_EP_UNCONNECTED &&
	    answer.out_state != DAPLT_EP_TENTATIVE)
		return EBADFD;
	if (ep_outstanding(ep, true) &&
	    next->attr.recv_completion_flags != now->attr.recv_completion_flags)
		return EBADFD;
	return ep->qp && !qp_receives_fit(ep->qp, &attr) ? ERANGE : 0;
}

/* Replaces the QP with one made for @next, which takes over its receives. */
static DAT_RETURN ep_reconfigure(struct ep *ep, const struct ep_config *next)
{
	struct qp *qp = NULL;
	int error;

	error = ep_check_change(ep, next) ?: ep_make_qp(ep, next, &qp) ?:
		command(&ep->base, DAPLT_EP_MODIFY,
			&COMMAND(ep_modify, .ep = ep->base.handle,
				 .evd = handle_of(ep_config_evd(next))));
	if (error) {
		ep_discard_qp(qp);
		return error != ERANGE ? ep_result(ep, error) :
		       refuse((struct argument){ "ep_modify", 3 },
			      "the receives that are posted need a PZ, and must fit max_recv_dtos and max_recv_iov");
	}
	if (ep->qp && qp)
		qp_move_receives(ep->qp, qp);
	ep_install_qp(ep, qp);
	return DAT_SUCCESS;
}

/* Under ia_guard() and the endpoint's lock. */
int ep_replace_qp(struct ep *ep)
{
	if (!object_live(&ep->base) || ia_check(ep->base.ia))
		return ENOENT;
	return ep_reconfigure(ep, &ep->config);
}

DAT_RETURN ep_modify(DAT_EP_HANDLE handle, DAT_EP_PARAM_MASK mask, const DAT_EP_PARAM *changes)
{
	struct ep *ep __held = object_get(handle, &ep_kind);
	DAT_EP_PARAM param;
	DAT_RETURN result;

	if (!ep)
		return invalid_handle(&ep_kind);
	if (!changes)
		return refuse_null(ARGUMENT(3), "ep_param");
	ia_guard(ep->base.ia);
	guard(&ep->base.lock);
	if (!object_live(&ep->base))
		return invalid_handle(&ep_kind);
	ep_config_to_param(&ep->config, &param);
	if (!ep_param_merge(&param, mask, changes))
		return refuse(ARGUMENT(2),
			      "ep_param_mask may name only the PZ, the EVDs and the attributes");
	if (param.ep_attr.service_type != ep->config.attr.service_type)
		return refuse(ARGUMENT(3), "service_type cannot be changed");

	struct ep_config spare __cleanup(ep_config_release) = {};
	struct ep_config old = ep->config;

	result = ep_config_init(&spare, ep->base.ia, &param, ARGUMENT(3));
	/* The watermark alone can change in any state. */
	if (!result && mask & ~DAT_EP_FIELD_EP_ATTR_SRQ_SOFT_HW)
		result = ia_check(ep->base.ia) ?: ep_reconfigure(ep, &spare);
	if (result)
		return result;
	ep->config = spare;
	spare = old;
	if (mask & DAT_EP_FIELD_EP_ATTR_SRQ_SOFT_HW)
		ep_set_watermarks(ep, ep->config.attr.srq_soft_hw, ep->hard_watermark);
	return DAT_SUCCESS;
}

/* No driver can take a used QP back to the start, so the endpoint gets a new one. */
DAT_RETURN ep_reset(DAT_EP_HANDLE handle)
{
	struct ep *ep __held = object_get(handle, &ep_kind);
	struct qp *qp = NULL;
	DAT_RETURN result;
	int error = 0;

	if (!ep)
		return invalid_handle(&ep_kind);
	ia_guard(ep->base.ia);
	ep_catch_up(ep);
	guard(&ep->base.lock);
	result = object_live(&ep->base) ? ia_check(ep->base.ia) : invalid_handle(&ep_kind);
	if (result)
		return result;
	if (ep->attempt.started)
		error = ep->qp->stopped ? ep_make_qp(ep, &ep->config, &qp) : EBADFD;
	if (!error)
		error = command(&ep->base, DAPLT_EP_RESET,
				&COMMAND(ep_reset, .ep = ep->base.handle));
	if (error)
		ep_discard_qp(qp);
	else if (qp)
		ep_install_qp(ep, qp);
	return ep_result(ep, error);
}

static DAT_RETURN ep_kill(struct ep *ep)
{
	int error;

	guard(&ep->base.lock);
	if (!object_live(&ep->base))
		return invalid_handle(&ep_kind);
	error = command_free(&ep->base, DAPLT_TYPE_EP);
	if (!error)
		object_kill(&ep->base);
	/* Only an SP or a request uses an endpoint, and to DAT that is a state. */
	return ep_result(ep, error == EBUSY ? EBADFD : error);
}

/* What the device has finished is reported, and the rest is flushed. */
DAT_RETURN ep_free(DAT_EP_HANDLE handle)
{
	struct ep *ep __held = object_get(handle, &ep_kind);
	DAT_RETURN result;

	if (!ep)
		return invalid_handle(&ep_kind);
	ia_guard(ep->base.ia);
	ep_catch_up(ep);
	result = ep_kill(ep);
	if (result)
		return result;
	ep_free_object(&ep->base);
	count(&ep->base.ia->counters[DCNT_IA_EP_FREE], 1);
	return DAT_SUCCESS;
}
