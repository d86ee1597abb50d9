// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* An endpoint's zone, queues and attributes: checking them, and their forms on either side. */
#include "dat/ep_config.h"

#define DEFAULT_DEPTH		16
#define DEFAULT_SEGMENTS	4
#define DEFAULT_READS		4

#define QUIET_RECEIVES	(DAT_COMPLETION_UNSIGNALLED_FLAG | DAT_COMPLETION_SOLICITED_WAIT_FLAG)
#define QUIET_REQUESTS	DAT_COMPLETION_UNSIGNALLED_FLAG
#define MODIFIABLE	(DAT_EP_FIELD_PZ_HANDLE | DAT_EP_FIELD_RECV_EVD_HANDLE | \
			 DAT_EP_FIELD_REQUEST_EVD_HANDLE | DAT_EP_FIELD_CONNECT_EVD_HANDLE | \
			 DAT_EP_FIELD_EP_ATTR_ALL)

DAT_EP_ATTR ep_default_attr(const struct ia *ia)
{
	const struct limits *limits = limits_of(ia);

	return (DAT_EP_ATTR) {
		.service_type = DAT_SERVICE_TYPE_RC,
		.max_recv_dtos = MIN(DEFAULT_DEPTH, limits->max_depth),
		.max_request_dtos = MIN(DEFAULT_DEPTH, limits->max_depth),
		.max_recv_iov = MIN(DEFAULT_SEGMENTS, limits->max_segments),
		.max_request_iov = MIN(DEFAULT_SEGMENTS, limits->max_segments),
		.max_rdma_read_in = MIN(DEFAULT_READS, limits->max_reads_in),
		.max_rdma_read_out = MIN(DEFAULT_READS, limits->max_reads_out),
	};
}

static DAT_RETURN attr_check(const DAT_EP_ATTR *attr, const struct limits *limits, bool shared,
			     struct argument argument)
{
	const struct {
		const char *name;
		int64_t value, highest;
	} ranges[] = {
		{ "max_recv_dtos", shared ? 0 : attr->max_recv_dtos, limits->attr.max_qp_wr },
		{ "max_recv_iov", shared ? 0 : attr->max_recv_iov, limits->max_segments },
		{ "max_request_dtos", attr->max_request_dtos, limits->attr.max_qp_wr },
		{ "max_request_iov", attr->max_request_iov, limits->max_segments },
		{ "max_rdma_read_in", attr->max_rdma_read_in, limits->max_reads_in },
		{ "max_rdma_read_out", attr->max_rdma_read_out, limits->max_reads_out },
		{ "max_message_size", attr->max_message_size, limits->port.max_msg_sz },
		{ "max_rdma_size", attr->max_rdma_size, limits->port.max_msg_sz },
	};
	DAT_RETURN result = DAT_SUCCESS;

	if (attr->service_type != DAT_SERVICE_TYPE_RC &&
	    (int)attr->service_type != DAT_IB_SERVICE_TYPE_UD)
		return refuse(argument, "service_type is %d; it must be RC (%d) or UD (%d)",
			      attr->service_type, DAT_SERVICE_TYPE_RC, DAT_IB_SERVICE_TYPE_UD);
	if (attr->recv_completion_flags & DAT_COMPLETION_SUPPRESS_FLAG)
		return refuse(argument, "recv_completion_flags must not suppress completions");
	for (size_t i = 0; i < ARRAY_SIZE(ranges) && !result; i++)
		result = check_range(argument, ranges[i].name, ranges[i].value, 0,
				     ranges[i].highest);
	return result;
}

/* Either the threshold chooses which completions notify, or the consumer does. */
static DAT_COMPLETION_FLAGS flags_complete(DAT_COMPLETION_FLAGS flags, DAT_COMPLETION_FLAGS quiet)
{
	return flags & DAT_COMPLETION_EVD_THRESHOLD_FLAG ? flags & ~quiet : flags;
}

/* Programs leave at 0, or unset, what OFA's provider does not read. This puts in what they get. */
static void attr_complete(DAT_EP_ATTR *attr, const struct limits *limits)
{
	bool datagram = attr->service_type != DAT_SERVICE_TYPE_RC;
	uint32_t longest = datagram ? limits->mtu : limits->max_transfer;

	/* A queue that is deeper than a CQ, as rxe allows, could overrun it. */
	attr->max_recv_dtos = MIN((uint32_t)attr->max_recv_dtos, limits->max_depth);
	attr->max_request_dtos = MIN((uint32_t)attr->max_request_dtos, limits->max_depth);
	attr->max_message_size = MIN(attr->max_message_size ?: longest, longest);
	attr->max_rdma_size = datagram ? 0 : MIN(attr->max_rdma_size ?: longest, longest);
	if (!in_range(attr->max_rdma_read_iov, 1, limits->max_segments))
		attr->max_rdma_read_iov = attr->max_request_iov;
	if (!in_range(attr->max_rdma_write_iov, 1, limits->max_segments))
		attr->max_rdma_write_iov = attr->max_request_iov;
	if (attr->srq_soft_hw <= 0)
		attr->srq_soft_hw = DAT_WATERMARK_INFINITE;
	attr->qos = DAT_QOS_BEST_EFFORT;
	/* daplt defines no named attributes for endpoints, and ignores those of others. */
	attr->ep_transport_specific_count = 0;
	attr->ep_transport_specific = NULL;
	attr->ep_provider_specific_count = 0;
	attr->ep_provider_specific = NULL;
}

static void ep_config_count_quiet(const struct ep_config *config, int change)
{
	if (config->recv_evd && (config->attr.recv_completion_flags & QUIET_RECEIVES))
		__atomic_add_fetch(&config->recv_evd->quiet_streams, change, __ATOMIC_RELAXED);
	if (config->request_evd && (config->attr.request_completion_flags & QUIET_REQUESTS))
		__atomic_add_fetch(&config->request_evd->quiet_streams, change, __ATOMIC_RELAXED);
}

static bool evd_fits(DAT_EVD_HANDLE wanted, const struct evd *evd, DAT_EVD_FLAGS stream)
{
	return !wanted || (evd && (evd->flags & stream));
}

/* Uses the objects that @param names, which is the call's @argument. Always release @config. */
DAT_RETURN ep_config_init(struct ep_config *config, struct ia *ia, const DAT_EP_PARAM *param,
			  struct argument argument)
{
	DAT_EP_ATTR *attr = &config->attr;
	DAT_RETURN result;

	*config = (struct ep_config){
		.pz = object_use(param->pz_handle, &pz_kind, ia),
		.recv_evd = object_use(param->recv_evd_handle, &evd_kind, ia),
		.request_evd = object_use(param->request_evd_handle, &evd_kind, ia),
		.connect_evd = object_use(param->connect_evd_handle, &evd_kind, ia),
		.srq = object_use(param->srq_handle, &srq_kind, ia),
		.attr = param->ep_attr,
	};
	attr->recv_completion_flags = flags_complete(attr->recv_completion_flags, QUIET_RECEIVES);
	attr->request_completion_flags = flags_complete(attr->request_completion_flags,
							QUIET_REQUESTS);
	ep_config_count_quiet(config, 1);

	if (param->pz_handle && !config->pz)
		return invalid_handle(&pz_kind);
	if (!evd_fits(param->recv_evd_handle, config->recv_evd, DAT_EVD_DTO_FLAG))
		return failure(DAT_INVALID_HANDLE, DAT_INVALID_HANDLE_EVD_RECV);
	if (!evd_fits(param->request_evd_handle, config->request_evd, DAT_EVD_DTO_FLAG))
		return failure(DAT_INVALID_HANDLE, DAT_INVALID_HANDLE_EVD_REQUEST);
	if (!evd_fits(param->connect_evd_handle, config->connect_evd, DAT_EVD_CONNECTION_FLAG))
		return failure(DAT_INVALID_HANDLE, DAT_INVALID_HANDLE_EVD_CONN);
	if (param->srq_handle && !config->srq)
		return invalid_handle(&srq_kind);

	/* rxe looks for a shared receive's memory in the QP's PD. */
	if (config->srq && config->srq->pz != config->pz)
		return refuse((struct argument){ argument.call, 2 }, "the PZ must be the SRQ's");
	result = attr_check(attr, limits_of(ia), config->srq, argument);
	if (result)
		return result;
	attr_complete(attr, limits_of(ia));
	if (config->recv_evd && config->request_evd && config->connect_evd)
		return DAT_SUCCESS;
	return evd_use_sink(ia, &config->sink);
}

void ep_config_release(struct ep_config *config)
{
	ep_config_count_quiet(config, -1);
	object_unuse(config->pz);
	object_unuse(config->recv_evd);
	object_unuse(config->request_evd);
	object_unuse(config->connect_evd);
	object_unuse(config->sink);
	object_unuse(config->srq);
	*config = (struct ep_config){};
}

/* As in OFA's provider, only the device limits a transfer's size: dtest exceeds its own. */
struct qp_attr ep_config_to_verbs(const struct ep_config *config, struct object *owner)
{
	const DAT_EP_ATTR *from = &config->attr;
	const struct limits *limits = limits_of(owner->ia);
	bool datagram = from->service_type != DAT_SERVICE_TYPE_RC;

	return (struct qp_attr){
		.owner = owner,
		.pd = config->pz ? config->pz->pd : NULL,
		.request_cqs = (config->request_evd ?: config->sink)->cqs,
		.recv_cqs = (config->recv_evd ?: config->sink)->cqs,
		.srq = config->srq ? config->srq->queue : NULL,
		.request_depth = from->max_request_dtos,
		.recv_depth = config->srq ? 0 : from->max_recv_dtos,
		.request_segments = MAX(from->max_request_iov,
					MAX(from->max_rdma_read_iov, from->max_rdma_write_iov)),
		.recv_segments = config->srq ? 0 : from->max_recv_iov,
		.max_message = datagram ? limits->mtu : limits->max_transfer,
		.reads_in = from->max_rdma_read_in,
		.reads_out = from->max_rdma_read_out,
		.datagram = datagram,
		.quiet_requests = from->request_completion_flags & DAT_COMPLETION_UNSIGNALLED_FLAG,
		.quiet_receives = from->recv_completion_flags & DAT_COMPLETION_UNSIGNALLED_FLAG,
		.solicited = from->recv_completion_flags & DAT_COMPLETION_SOLICITED_WAIT_FLAG,
	};
}

void ep_config_to_param(const struct ep_config *config, DAT_EP_PARAM *param)
{
	*param = (DAT_EP_PARAM) {
		.pz_handle = config->pz,
		.recv_evd_handle = config->recv_evd,
		.request_evd_handle = config->request_evd,
		.connect_evd_handle = config->connect_evd,
		.srq_handle = config->srq,
		.ep_attr = config->attr,
	};
}

/* Copies the fields of @changes that @mask names. Fails if one of them cannot be modified. */
bool ep_param_merge(DAT_EP_PARAM *param, DAT_EP_PARAM_MASK mask, const DAT_EP_PARAM *changes)
{
	const DAT_EP_ATTR *from = &changes->ep_attr;
	DAT_EP_ATTR *to = &param->ep_attr;

	if (mask & DAT_EP_FIELD_PZ_HANDLE)
		param->pz_handle = changes->pz_handle;
	if (mask & DAT_EP_FIELD_RECV_EVD_HANDLE)
		param->recv_evd_handle = changes->recv_evd_handle;
	if (mask & DAT_EP_FIELD_REQUEST_EVD_HANDLE)
		param->request_evd_handle = changes->request_evd_handle;
	if (mask & DAT_EP_FIELD_CONNECT_EVD_HANDLE)
		param->connect_evd_handle = changes->connect_evd_handle;
	if (mask & DAT_EP_FIELD_EP_ATTR_SERVICE_TYPE)
		to->service_type = from->service_type;
	if (mask & DAT_EP_FIELD_EP_ATTR_MAX_MESSAGE_SIZE)
		to->max_message_size = from->max_message_size;
	if (mask & DAT_EP_FIELD_EP_ATTR_MAX_RDMA_SIZE)
		to->max_rdma_size = from->max_rdma_size;
	if (mask & DAT_EP_FIELD_EP_ATTR_QOS)
		to->qos = from->qos;
	if (mask & DAT_EP_FIELD_EP_ATTR_RECV_COMPLETION_FLAGS)
		to->recv_completion_flags = from->recv_completion_flags;
	if (mask & DAT_EP_FIELD_EP_ATTR_REQUEST_COMPLETION_FLAGS)
		to->request_completion_flags = from->request_completion_flags;
	if (mask & DAT_EP_FIELD_EP_ATTR_MAX_RECV_DTOS)
		to->max_recv_dtos = from->max_recv_dtos;
	if (mask & DAT_EP_FIELD_EP_ATTR_MAX_REQUEST_DTOS)
		to->max_request_dtos = from->max_request_dtos;
	if (mask & DAT_EP_FIELD_EP_ATTR_MAX_RECV_IOV)
		to->max_recv_iov = from->max_recv_iov;
	if (mask & DAT_EP_FIELD_EP_ATTR_MAX_REQUEST_IOV)
		to->max_request_iov = from->max_request_iov;
	if (mask & DAT_EP_FIELD_EP_ATTR_MAX_RDMA_READ_IN)
		to->max_rdma_read_in = from->max_rdma_read_in;
	if (mask & DAT_EP_FIELD_EP_ATTR_MAX_RDMA_READ_OUT)
		to->max_rdma_read_out = from->max_rdma_read_out;
	if (mask & DAT_EP_FIELD_EP_ATTR_SRQ_SOFT_HW)
		to->srq_soft_hw = from->srq_soft_hw;
	if (mask & DAT_EP_FIELD_EP_ATTR_MAX_RDMA_READ_IOV)
		to->max_rdma_read_iov = from->max_rdma_read_iov;
	if (mask & DAT_EP_FIELD_EP_ATTR_MAX_RDMA_WRITE_IOV)
		to->max_rdma_write_iov = from->max_rdma_write_iov;
	return !(mask & DAT_EP_FIELD_ALL & ~MODIFIABLE);
}
