// SPDX-License-Identifier: GPL-2.0
/* Service points: listening, and finding a listener for a hand-off. */
#include <linux/hashtable.h>
#include <linux/sched/mm.h>

#include "cm/bind.h"
#include "cm/siw.h"
#include "cm/trace.h"
#include "compat/compat.h"
#include "core/address.h"
#include "ep/machine.h"
#include "sp/backlog.h"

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
static int sp_handle_event(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	struct daplt_initiator initiator __uninitialized;
	struct daplt_sp *sp = id->context;
	struct daplt_device *device = sp->obj.ia->device;
	struct mem_cgroup *memcg;
	struct daplt_conn *conn;

	trace_daplt_cm_event(&sp->obj, event);
	if (event->event != RDMA_CM_EVENT_CONNECT_REQUEST)
		return 0;
	daplt_wire_read_request(id, event, &initiator);
	daplt_siw_guard_request(id, &initiator);

	memcg = set_active_memcg(sp->obj.ia->memcg);
	/* The address may have moved to another device. */
	conn = id->device == device->ib ? daplt_conn_adopt(device, id) : NULL;
	if (!conn || daplt_backlog_add(sp, conn, &initiator, true))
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
		       const struct daplt_initiator *initiator)
{
	struct daplt_address address = from->address;
	int ret = -ECONNREFUSED;
	struct mem_cgroup *memcg;
	struct daplt_sp *sp;

	address.port = htons(port);
	mutex_lock(&sps_lock);
	hash_for_each_possible(sps, sp, link, port) {
		struct daplt_ia *ia = sp->obj.ia;

		if (ia->device != from->device || !net_eq(ia->net, from->net) ||
		    memcmp(&sp->address, &address, sizeof(address)))
			continue;
		memcg = set_active_memcg(ia->memcg);
		ret = ia->account == from->account ? daplt_backlog_add(sp, conn, initiator, false) :
						     -EPERM;
		set_active_memcg(memcg);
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

static void sp_free(struct daplt_object *obj)
{
	struct daplt_sp *sp = container_of(obj, struct daplt_sp, obj);

	sp_stop(obj);
	mutex_lock(&obj->ia->backlog_lock);
	sp->freed = true;
	atomic_long_add(sp->pending, &obj->ia->account->objects);
	mutex_unlock(&obj->ia->backlog_lock);
	daplt_backlog_release_ep(sp->ep);
	if (sp->evd)
		daplt_table_unuse(&obj->ia->table, &sp->evd->obj);
}

static void sp_release(struct daplt_object *obj)
{
	struct daplt_sp *sp = container_of(obj, struct daplt_sp, obj);

	if (sp->evd)
		daplt_put(&sp->evd->obj);
}

static void sp_describe(struct daplt_object *obj, struct daplt_list_objects *out)
{
	struct daplt_sp *sp = container_of(obj, struct daplt_sp, obj);

	out->out_local = sp->address;
	out->out_capacity = sp->backlog;
	mutex_lock(&obj->ia->backlog_lock);
	out->out_used = sp->pending;
	mutex_unlock(&obj->ia->backlog_lock);
}

static const struct daplt_object_ops sp_ops = {
	.type = DAPLT_TYPE_SP,
	.stop = sp_stop,
	.free = sp_free,
	.release = sp_release,
	.describe = sp_describe,
};

static int sp_reserve(struct daplt_sp *sp, u32 handle)
{
	struct daplt_ep *ep = daplt_use(sp->obj.ia, handle, DAPLT_TYPE_EP);
	int ret = ep ? daplt_ep_lock_input(ep, DAPLT_IN_RESERVE) : -ENOENT;

	if (ret)
		daplt_unuse(ep);
	else
		sp->ep = ep;
	return ret;
}

static int sp_listen(struct daplt_sp *sp, enum ib_qp_type type, struct rdma_cm_id **id)
{
	struct daplt_address bound;
	int ret;

	ret = daplt_bind(sp->obj.ia, &sp->address, type, sp_handle_event, sp, id);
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
	return daplt_driver_error(sp->obj.ia->device->ib, "rdma_listen", ret);
}

/* A port that rdma_cm picks may be taken in TCP's space, or in that of datagram peers. */
static int sp_listen_to_both(struct daplt_sp *sp, u16 port)
{
	int tries = port ? 1 : 64;
	int ret;

	do {
		sp_stop(&sp->obj);
		sp->address.port = htons(port);
		ret = sp_listen(sp, IB_QPT_RC, &sp->ids[0]);
		if (!ret && !daplt_is_iwarp(sp->obj.ia))
			ret = sp_listen(sp, IB_QPT_UD, &sp->ids[1]);
	} while (ret == -EADDRINUSE && --tries);
	return ret;
}

static int sp_init(struct daplt_sp *sp, struct daplt_sp_create *cmd)
{
	struct daplt_ia *ia = sp->obj.ia;
	int ret = 0;

	sp->obj.context = cmd->context;
	sp->address = ia->address;
	sp->evd = daplt_use(ia, cmd->evd, DAPLT_TYPE_EVD);
	if (!sp->evd)
		return -ENOENT;
	sp->backlog = max(MIN_BACKLOG, READ_ONCE(sp->evd->length));
	if (daplt_is_iwarp(ia))
		ret = daplt_object_charge(&sp->obj, MAX_BURST);
	if (!ret && cmd->ep)
		ret = sp_reserve(sp, cmd->ep);
	if (!ret)
		ret = sp_listen_to_both(sp, cmd->port);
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

	if (cmd->reserved || cmd->port > U16_MAX)
		return -EINVAL;
	sp = daplt_object_alloc(ia, &sp_ops, sizeof(*sp));
	if (IS_ERR(sp))
		return PTR_ERR(sp);
	return daplt_object_finish(&sp->obj, sp_init(sp, cmd), &cmd->out_handle);
}
