// SPDX-License-Identifier: GPL-2.0
/* Service points: listening, and finding a listener for a hand-off. */
#include <linux/hashtable.h>
#include <linux/sched/mm.h>

#include "commands.h"
#include "conn.h"
#include "ep.h"
#include "siw.h"
#include "trace.h"

#define MIN_BACKLOG	256U
/*
 * How many arrivals iWARP can queue for us, whatever the backlog. iw_cm allocates
 * them in advance, and charges nobody. siw strands any more, and then loses its listener.
 */
#define MAX_BURST	1024

/* Every SP, by port. A hand-off holds the lock so that its target stays. */
static DEFINE_MUTEX(sps_lock);
static DEFINE_HASHTABLE(sps, 8);

/* Runs under the handler locks of the listener and of its child, @id. */
static int handle_event(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	struct daplt_caller caller __uninitialized;
	struct daplt_sp *sp = id->context;
	struct daplt_device *device = sp->obj.ia->device;
	struct mem_cgroup *memcg;
	struct daplt_conn *conn;

	trace_daplt_cm_event(&sp->obj, event);
	if (event->event != RDMA_CM_EVENT_CONNECT_REQUEST)
		return 0;
	daplt_wire_read_request(id, event, &caller);
	if (device->quirks & DAPLT_QUIRK_RACY_START) {
		daplt_siw_hold_request(id);
		daplt_iwarp_await_dial(&caller);
	}

	memcg = set_active_memcg(sp->obj.ia->memcg);
	/* The address may have moved to another device. */
	conn = id->device == device->ib ? daplt_conn_adopt(device, id) : NULL;
	if (!conn || daplt_request_announce(sp, conn, &caller, true))
		daplt_conn_refuse(id);
	set_active_memcg(memcg);

	/* An error makes rdma_cm destroy a child that nobody has taken. */
	if (!conn)
		return -ENOMEM;
	daplt_conn_put(conn);
	return 0;
}

/* Announces a request at the SP on @port of the same address as @from. */
int daplt_sp_hand_over(struct daplt_ia *from, u16 port, struct daplt_conn *conn,
		       const struct daplt_caller *caller)
{
	struct daplt_address address = from->address;
	struct daplt_sp *sp;
	int ret = -ESRCH;

	address.port = htons(port);
	mutex_lock(&sps_lock);
	hash_for_each_possible(sps, sp, link, port) {
		if (sp->obj.ia->device != from->device ||
		    memcmp(&sp->address, &address, sizeof(address)))
			continue;
		if (sp->obj.ia->account != from->account)
			ret = -EPERM;
		else
			ret = daplt_request_announce(sp, conn, caller, false);
		break;
	}
	mutex_unlock(&sps_lock);
	return ret;
}

/* The port is free, and no request can arrive, on return. */
static void sp_stop(struct daplt_object *obj)
{
	struct daplt_sp *sp = container_of(obj, struct daplt_sp, obj);
	struct daplt_signals signals;
	size_t i;

	mutex_lock(&sps_lock);
	hash_del(&sp->link);
	mutex_unlock(&sps_lock);
	for (i = 0; i < ARRAY_SIZE(sp->ids); i++) {
		if (!sp->ids[i])
			continue;
		daplt_siw_hide_signals(&signals, obj->ia->device->ib);
		rdma_destroy_id(sp->ids[i]);
		daplt_siw_restore_signals(&signals);
		sp->ids[i] = NULL;
	}
}

static void sp_detach(struct daplt_object *obj)
{
	struct daplt_sp *sp = container_of(obj, struct daplt_sp, obj);

	sp_stop(obj);
	daplt_release_ep(sp->ep);
	daplt_unuse(sp->evd);
}

static void sp_describe(struct daplt_object *obj, struct daplt_list_objects *out)
{
	struct daplt_sp *sp = container_of(obj, struct daplt_sp, obj);

	out->out_local = sp->address;
	mutex_lock(&obj->ia->backlog_lock);
	out->out_used = sp->share.used;
	out->out_capacity = sp->share.limit;
	mutex_unlock(&obj->ia->backlog_lock);
}

static const struct daplt_object_ops sp_ops = {
	.type = DAPLT_TYPE_SP,
	.lose = sp_stop,
	.detach = sp_detach,
	.describe = sp_describe,
};

static int reserve(struct daplt_sp *sp, u32 handle)
{
	struct daplt_ep *ep = daplt_use(sp->obj.ia, handle, DAPLT_TYPE_EP);
	int ret;

	if (!ep)
		return -ENOENT;
	mutex_lock(&ep->lock);
	ret = daplt_ep_input(ep, DAPLT_IN_RESERVE);
	mutex_unlock(&ep->lock);
	if (ret)
		daplt_unuse(ep);
	else
		sp->ep = ep;
	return ret;
}

static int listen(struct daplt_sp *sp, enum ib_qp_type type, struct rdma_cm_id **id)
{
	struct daplt_address bound;
	int ret;

	ret = daplt_bind_ia(sp->obj.ia, &sp->address, type, handle_event, sp, id);
	if (ret)
		return ret;
	daplt_address_from_sockaddr(&bound, &(*id)->route.addr.src_addr);
	sp->address.port = bound.port;

	/* On iWARP the port is also TCP's. */
	ret = rdma_listen(*id, MAX_BURST);
	if (ret == -EBUSY || ret == -EADDRINUSE)
		return -EADDRINUSE;
	if (ret == -EADDRNOTAVAIL)
		return ret;
	return ret ? daplt_verbs_error(ret) : 0;
}

/* A port that rdma_cm picks may be taken in TCP's space, or in that of datagram peers. */
static int listen_to_both(struct daplt_sp *sp, u16 port)
{
	int tries = port ? 1 : 64;
	int ret;

	do {
		sp_stop(&sp->obj);
		sp->address.port = htons(port);
		ret = listen(sp, IB_QPT_RC, &sp->ids[0]);
		if (!ret && sp->obj.ia->attr.caps & DAPLT_CAP_DATAGRAM)
			ret = listen(sp, IB_QPT_UD, &sp->ids[1]);
	} while (ret == -EADDRINUSE && --tries);
	return ret;
}

static int sp_init(struct daplt_sp *sp, struct daplt_sp_create *cmd)
{
	struct daplt_ia *ia = sp->obj.ia;
	int ret = 0;

	sp->obj.context = cmd->context;
	sp->address = ia->address;
	sp->evd = daplt_evd_use(ia, cmd->evd, DAPLT_EVD_REQUESTS);
	if (!sp->evd)
		return -ENOENT;
	sp->share.limit = max(MIN_BACKLOG, READ_ONCE(sp->evd->length));
	if (daplt_is_iwarp(ia))
		ret = daplt_count_entries(&sp->obj, MAX_BURST);
	if (!ret && cmd->ep)
		ret = reserve(sp, cmd->ep);
	if (!ret)
		ret = listen_to_both(sp, cmd->port);
	if (ret)
		return ret;

	cmd->out_port = ntohs(sp->address.port);
	mutex_lock(&ia->backlog_lock);
	sp->open = true;
	mutex_unlock(&ia->backlog_lock);
	mutex_lock(&sps_lock);
	hash_add(sps, &sp->link, (u16)cmd->out_port);
	mutex_unlock(&sps_lock);
	return 0;
}

int daplt_sp_create(struct daplt_ia *ia, void *arg)
{
	struct daplt_sp_create *cmd = arg;
	struct daplt_sp *sp;

	if (cmd->port > U16_MAX)
		return -EINVAL;
	sp = daplt_object_alloc(ia, &sp_ops, sizeof(*sp));
	if (IS_ERR(sp))
		return PTR_ERR(sp);
	return daplt_object_finish(&sp->obj, sp_init(sp, cmd), &cmd->out_handle);
}
