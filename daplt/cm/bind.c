// SPDX-License-Identifier: GPL-2.0
/* Binding cm_ids to local addresses, and so an IA to its device. Process context. */
#include <linux/nsproxy.h>
#include <net/ip.h>

#include "cm/bind.h"
#include "cm/rxe.h"
#include "cm/siw.h"
#include "core/address.h"
#include "core/device.h"
#include "core/error.h"

static int bind_error(const struct rdma_cm_id *id, int error)
{
	switch (error) {
	case -EADDRNOTAVAIL:
		/* With the interface found, this means a wildcard listener or no free port. */
		return id->route.addr.dev_addr.dev_type ? -EADDRINUSE : -EADDRNOTAVAIL;
	case -EADDRINUSE:
	case -ENOMEM:
	case -EACCES:
		return error;
	case -EINVAL:
		return -EAFNOSUPPORT;
	default:
		return DAPLT_ERROR(NO_DEVICE);
	}
}

static int bind_any_device(const struct daplt_ia *ia, const struct daplt_address *address,
			   enum ib_qp_type type, rdma_cm_event_handler handler, void *context,
			   struct rdma_cm_id **made)
{
	union daplt_sockaddr sockaddr;
	struct rdma_cm_id *id;
	int ret;

	id = rdma_create_id(ia->net, handler, context,
			    type == IB_QPT_UD ? RDMA_PS_UDP : RDMA_PS_TCP, type);
	if (IS_ERR(id))
		return -ENOMEM;
	if (ia->tos >= 0)
		rdma_set_service_type(id, ia->tos);
	*made = id;
	daplt_address_to_sockaddr(address, &sockaddr);
	ret = rdma_bind_addr(id, &sockaddr.any);
	return !ret && id->device ? 0 : bind_error(id, ret);
}

static int bind_check_device(const struct daplt_ia *ia, const struct rdma_cm_id *id)
{
	return id->device == ia->device->ib && id->port_num == ia->attr.port ? 0 : -EADDRNOTAVAIL;
}

/*
 * Makes a cm_id on the address of @ia, which may have gone or moved to another
 * interface. Only a command may name a port that can need a capability. Even
 * after an error the caller may be left with @made, since only it knows whether
 * its locks allow a cm_id to be destroyed.
 */
int daplt_bind(struct daplt_ia *ia, const struct daplt_address *address, enum ib_qp_type type,
	       rdma_cm_event_handler handler, void *context, struct rdma_cm_id **made)
{
	int ret = daplt_siw_check_namespace(ia->device->ib) ?:
		  bind_any_device(ia, address, type, handler, context, made);

	if (ret)
		return ret == DAPLT_ERROR(NO_DEVICE) ? -EADDRNOTAVAIL : ret;
	return bind_check_device(ia, *made);
}

/*
 * Outside iWARP an initiator's port is only a label, which need not be hard to guess.
 * Taking them in turn saves rdma_cm a random number and a search.
 */
int daplt_bind_initiator(struct daplt_ia *ia, enum ib_qp_type type, rdma_cm_event_handler handler,
			 void *context, struct rdma_cm_id **made)
{
	struct daplt_address address = ia->address;
	union daplt_sockaddr any_port;
	static atomic_t turn;
	int low, high, ret;

	inet_get_local_port_range(ia->net, &low, &high);
	if (!daplt_is_iwarp(ia))
		address.port = htons(low + (u32)atomic_inc_return(&turn) % (high - low + 1));
	ret = daplt_bind(ia, &address, type, handler, context, made);
	if (ret != -EADDRINUSE || !address.port)
		return ret;
	daplt_address_to_sockaddr(&ia->address, &any_port);
	ret = rdma_bind_addr(*made, &any_port.any);
	if (ret && bind_error(*made, ret) != DAPLT_ERROR(NO_DEVICE))
		return bind_error(*made, ret);
	return bind_check_device(ia, *made);
}

static int bind_describe(struct daplt_ia_attr *attr, struct rdma_cm_id *id)
{
	struct ib_qp_attr init = { .qp_state = IB_QPS_INIT };
	struct ib_device *ib = id->device;
	int mask, ret;

	ret = rdma_init_qp_attr(id, &init, &mask);
	if (ret)
		return daplt_driver_error(ib, "rdma_init_qp_attr", ret);
	*attr = (struct daplt_ia_attr){
		.index = ib->index,
		.port = id->port_num,
		.pkey_index = init.pkey_index,
		.flags = daplt_rxe_uses_softirqs(ib) ? DAPLT_IA_SOFTIRQ : 0,
	};
	strscpy(attr->device, dev_name(&ib->dev), sizeof(attr->device));
	if (rdma_protocol_iwarp(ib, id->port_num))
		attr->transport = DAPLT_TRANSPORT_IWARP;
	else if (rdma_protocol_roce(ib, id->port_num))
		attr->transport = DAPLT_TRANSPORT_ROCE;
	else
		attr->transport = DAPLT_TRANSPORT_IB;
	daplt_wire_limits(attr);
	return 0;
}

static int bind_ignore_event(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	return 0;
}

/* rdma_cm knows which device, port and partition an address belongs to. */
static int bind_ia(struct daplt_ia *ia, const struct daplt_ia_open *cmd)
{
	struct rdma_cm_id *id = NULL;
	int ret;

	ia->address = cmd->address;
	ia->net = get_net(current->nsproxy->net_ns);
	ia->tos = cmd->flags & DAPLT_OPEN_TOS ? cmd->tos : -1;
	ia->keepalive = cmd->keepalive;
	ret = bind_any_device(ia, &ia->address, IB_QPT_RC, bind_ignore_event, NULL, &id) ?:
	      daplt_siw_check_allowed(id->device) ?: daplt_siw_check_namespace(id->device) ?:
	      bind_describe(&ia->attr, id) ?: daplt_device_attach(ia, id->device);
	if (id)
		rdma_destroy_id(id);
	if (ret) {
		put_net(ia->net);
		ia->net = NULL;
		return ret;
	}
	daplt_ia_set_state(ia, DAPLT_IA_LIVE);
	return 0;
}

int daplt_ia_open(struct daplt_ia *ia, void *arg)
{
	struct daplt_ia_open *cmd = arg;
	int ret;

	if (cmd->abi != DAPLT_ABI_VERSION)
		return -EPROTO;
	if (cmd->flags & ~DAPLT_OPEN_TOS || memchr_inv(cmd->reserved, 0, sizeof(cmd->reserved)) ||
	    cmd->address.port)
		return -EINVAL;
	ret = daplt_address_check(&cmd->address) ?: down_write_killable(&ia->lock);
	if (ret)
		return ret;
	ret = ia->state == DAPLT_IA_NEW ? bind_ia(ia, cmd) : -EBADFD;
	up_write(&ia->lock);
	return ret;
}
