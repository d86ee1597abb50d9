// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * api.h on bare libibverbs and librdmacm: what a program pays with no DAT provider.
 * As in DAT, an endpoint has its QP before it connects.
 */
#include <errno.h>
#include <net/if.h>
#include <rdma/rdma_cma.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "api.h"

#define MAX_INLINE	64
#define RESOLVE_MS	2000
#define FOR_EVER	7
#define REMOTE_ACCESS	(IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE)

#define CHECK(succeeded) ((succeeded) ? (void)0 : err(1, "%s: %s", adapter, #succeeded))

struct endpoint {
	struct ibv_qp *qp;
	struct rdma_cm_id *id;
};

/* It is bound to the adapter, and may listen. */
static struct rdma_cm_id *home;
static struct ibv_pd *pd;
/* A client's next request can overtake the last event of its previous connection. */
static struct rdma_cm_id *early_request;

void describe_adapter(void)
{
	close_adapter(open_adapter());
	puts("provider verbs");
}

void *open_adapter(void)
{
	struct rdma_event_channel *events = rdma_create_event_channel();
	int fd = socket(AF_INET, SOCK_DGRAM, 0);
	struct ifreq interface = {};
	struct rdma_cm_id *id;

	CHECK(events && fd >= 0);
	snprintf(interface.ifr_name, sizeof(interface.ifr_name), "%s", adapter);
	CHECK(!ioctl(fd, SIOCGIFADDR, &interface));
	close(fd);
	CHECK(!rdma_create_id(events, &id, NULL, RDMA_PS_TCP));
	CHECK(!rdma_bind_addr(id, &interface.ifr_addr));
	return id;
}

void close_adapter(void *handle)
{
	struct rdma_cm_id *id = handle;
	struct rdma_event_channel *events = id->channel;

	CHECK(!rdma_destroy_id(id));
	rdma_destroy_event_channel(events);
}

void use_adapter(void)
{
	home = open_adapter();
	pd = ibv_alloc_pd(home->verbs);
	CHECK(pd);
}

void listen_somewhere(struct sockaddr_in *address)
{
	CHECK(!rdma_listen(home, QUEUE_LENGTH));
	memcpy(address, rdma_get_local_addr(home), sizeof(*address));
}

void *register_memory(void *memory, size_t size, DAT_LMR_TRIPLET *local, DAT_RMR_TRIPLET *remote)
{
	struct ibv_mr *mr = ibv_reg_mr(pd, memory, size, IBV_ACCESS_LOCAL_WRITE | REMOTE_ACCESS);

	CHECK(mr);
	*local = (DAT_LMR_TRIPLET){ (uintptr_t)memory, size, mr->lkey };
	*remote = (DAT_RMR_TRIPLET){ (uintptr_t)memory, size, mr->rkey };
	return mr;
}

void deregister_memory(void *region)
{
	CHECK(!ibv_dereg_mr(region));
}

void *create_queue(int length)
{
	struct ibv_comp_channel *signals = ibv_create_comp_channel(home->verbs);
	struct ibv_cq *cq = signals ? ibv_create_cq(home->verbs, length, NULL, signals, 0) : NULL;

	CHECK(cq);
	return cq;
}

void create_endpoint(struct channel *channel, int depth)
{
	struct ibv_qp_init_attr init = {
		.send_cq = channel->sent,
		.recv_cq = channel->received,
		.cap = { depth, depth, channel->gathers ? 2 : 1, 1, MAX_INLINE },
		.qp_type = IBV_QPT_RC,
	};
	struct endpoint *ep = calloc(1, sizeof(*ep));

	CHECK(ep);
	ep->qp = ibv_create_qp(pd, &init);
	CHECK(ep->qp);
	channel->ep = ep;
}

void free_endpoint(struct channel *channel)
{
	struct endpoint *ep = channel->ep;

	CHECK(!ibv_destroy_qp(ep->qp));
	CHECK(!ep->id || !rdma_destroy_id(ep->id));
	free(ep);
}

static void enter_init(struct endpoint *ep)
{
	struct ibv_qp_attr attr = {
		.qp_state = IBV_QPS_INIT,
		.port_num = home->port_num,
		.qp_access_flags = REMOTE_ACCESS,
	};

	if (ep->qp->state == IBV_QPS_RESET)
		CHECK(!ibv_modify_qp(ep->qp, &attr, IBV_QP_STATE | IBV_QP_PORT | IBV_QP_PKEY_INDEX |
				     IBV_QP_ACCESS_FLAGS));
}

/* An iWARP driver does this by itself. */
static void make_ready(struct endpoint *ep)
{
	struct ibv_qp_attr attr;
	int mask;

	if (home->verbs->device->transport_type == IBV_TRANSPORT_IWARP)
		return;
	for (int state = IBV_QPS_RTR; state <= IBV_QPS_RTS; state++) {
		attr.qp_state = state;
		CHECK(!rdma_init_qp_attr(ep->id, &attr, &mask));
		CHECK(!ibv_modify_qp(ep->qp, &attr, mask));
	}
}

/* Returns the event's ID. A reply to a connect is answered, and counts as ESTABLISHED. */
static struct rdma_cm_id *await(enum rdma_cm_event_type wanted)
{
	enum rdma_cm_event_type type;
	struct rdma_cm_event *event;
	struct rdma_cm_id *id;

	CHECK(!rdma_get_cm_event(home->channel, &event));
	type = event->event;
	id = event->id;
	rdma_ack_cm_event(event);
	if (type == RDMA_CM_EVENT_CONNECT_REQUEST && type != wanted && !early_request) {
		early_request = id;
		return await(wanted);
	}
	if (type == RDMA_CM_EVENT_CONNECT_RESPONSE) {
		make_ready(id->context);
		CHECK(!rdma_establish(id));
		type = RDMA_CM_EVENT_ESTABLISHED;
	}
	if (type != wanted)
		errx(1, "%s: %s instead of %s", adapter, rdma_event_str(type),
		     rdma_event_str(wanted));
	return id;
}

static struct rdma_conn_param parameters(const struct endpoint *ep)
{
	return (struct rdma_conn_param){
		.responder_resources = READ_DEPTH,
		.initiator_depth = READ_DEPTH,
		.retry_count = FOR_EVER,
		.rnr_retry_count = FOR_EVER,
		.qp_num = ep->qp->qp_num,
	};
}

void start_connect(struct channel *channel, const struct sockaddr_in *address)
{
	struct endpoint *ep = channel->ep;
	struct rdma_conn_param param = parameters(ep);

	enter_init(ep);
	CHECK(!rdma_create_id(home->channel, &ep->id, ep, RDMA_PS_TCP));
	CHECK(!rdma_resolve_addr(ep->id, NULL, (void *)address, RESOLVE_MS));
	await(RDMA_CM_EVENT_ADDR_RESOLVED);
	CHECK(!rdma_resolve_route(ep->id, RESOLVE_MS));
	await(RDMA_CM_EVENT_ROUTE_RESOLVED);
	CHECK(!rdma_connect(ep->id, &param));
}

void accept_request(struct channel *channel)
{
	struct endpoint *ep = channel->ep;
	struct rdma_conn_param param = parameters(ep);

	ep->id = early_request ?: await(RDMA_CM_EVENT_CONNECT_REQUEST);
	early_request = NULL;
	enter_init(ep);
	make_ready(ep);
	CHECK(!rdma_accept(ep->id, &param));
}

void await_established(void)
{
	await(RDMA_CM_EVENT_ESTABLISHED);
}

void start_disconnect(struct channel *channel)
{
	struct endpoint *ep = channel->ep;

	CHECK(!rdma_disconnect(ep->id));
}

/* The end that is told answers when it destroys its ID. */
void await_disconnected(void)
{
	await(RDMA_CM_EVENT_DISCONNECTED);
}

static struct ibv_sge entry(DAT_LMR_TRIPLET local)
{
	return (struct ibv_sge){ local.virtual_address, local.segment_length, local.lmr_context };
}

static void post_entries(struct channel *channel, enum ibv_wr_opcode opcode, struct ibv_sge *sges,
			 int count, unsigned int flags)
{
	struct endpoint *ep = channel->ep;
	struct ibv_send_wr *bad, wr = {
		.sg_list = sges,
		.num_sge = count,
		.opcode = opcode,
		.send_flags = flags,
		.wr.rdma = { channel->remote.virtual_address, channel->remote.rmr_context },
	};

	if (opcode != IBV_WR_RDMA_READ && channel->local.segment_length <= MAX_INLINE)
		wr.send_flags |= IBV_SEND_INLINE;
	CHECK(!ibv_post_send(ep->qp, &wr, &bad));
}

void post(struct channel *channel, enum transfer operation)
{
	static const enum ibv_wr_opcode opcodes[] = {
		[SEND] = IBV_WR_SEND, [WRITE] = IBV_WR_RDMA_WRITE, [READ] = IBV_WR_RDMA_READ
	};
	struct ibv_sge sge = entry(channel->local);

	post_entries(channel, opcodes[operation], &sge, 1, IBV_SEND_SIGNALED);
}

void post_gathering(struct channel *channel)
{
	struct ibv_sge sges[] = {
		entry(channel_half(channel, 0)), entry(channel_half(channel, 1))
	};

	post_entries(channel, IBV_WR_RDMA_WRITE, sges, 2, IBV_SEND_SIGNALED);
}

void post_suppressed(struct channel *channel)
{
	struct ibv_sge sge = entry(channel->local);

	post_entries(channel, IBV_WR_RDMA_WRITE, &sge, 1, 0);
}

void post_receive(struct channel *channel)
{
	struct endpoint *ep = channel->ep;
	struct ibv_sge sge = entry(channel->local);
	struct ibv_recv_wr *bad, wr = { .sg_list = &sge, .num_sge = 1 };

	enter_init(ep);
	CHECK(!ibv_post_recv(ep->qp, &wr, &bad));
}

bool poll_queue(void *queue)
{
	struct ibv_wc wc;
	int count = ibv_poll_cq(queue, 1, &wc);

	CHECK(count >= 0);
	if (count && wc.status != IBV_WC_SUCCESS)
		errx(1, "%s: a transfer ended with status %d", adapter, wc.status);
	return count;
}

/* The CQs are never destroyed, so their events need no acknowledgment. */
void wait_on_queue(void *queue)
{
	struct ibv_cq *cq = queue;
	void *context;

	while (!poll_queue(cq)) {
		CHECK(!ibv_req_notify_cq(cq, 0));
		if (poll_queue(cq))
			break;
		CHECK(!ibv_get_cq_event(cq->channel, &cq, &context));
	}
}
