// SPDX-License-Identifier: GPL-2.0
/*
 * Checking what a process gives a connect or an accept. An iWARP driver connects
 * whichever QP has the number, so that must be one of the caller's own.
 */
#include <linux/file.h>

#include "cm/param.h"
#include "core/device.h"
#include "core/error.h"

/* Does nothing to an empty @ref. Does not sleep. */
void daplt_qp_put(struct daplt_qp_ref *ref)
{
	if (ref->qp)
		rdma_restrack_put(&ref->qp->res);
	if (ref->file)
		fput(ref->file);
	*ref = (struct daplt_qp_ref){};
}

static int param_get_qp(struct daplt_ia *ia, const struct daplt_conn_param *user,
			struct daplt_qp_ref *ref)
{
	struct rdma_restrack_entry *res;
	struct ib_pd *pd;

	ref->file = fget(user->verbs_fd);
	if (!ref->file || !S_ISCHR(file_inode(ref->file)->i_mode))
		return -EBADF;
	res = rdma_restrack_get_byid(ia->device->ib, RDMA_RESTRACK_QP, user->qp_num);
	if (IS_ERR(res))
		return DAPLT_ERROR(NO_QP);
	ref->qp = container_of(res, struct ib_qp, res);

	/* The QP's own uobject is private to uverbs, and its PD's is not. */
	pd = ref->qp->pd;
	if (!pd || !pd->uobject || pd->uobject->ufile != ref->file->private_data)
		return -EPERM;
	return ref->qp->qp_type == IB_QPT_RC || ref->qp->qp_type == IB_QPT_UD ? 0 : -EINVAL;
}

/* For a command on a live IA. After success the caller puts the QP. @max_data is a connection's. */
int daplt_param_get(struct daplt_ia *ia, struct daplt_conn_param *user, u32 max_data,
		    struct daplt_param *param)
{
	int ret;

	if (user->reserved || user->flags & ~DAPLT_QP_SRQ)
		return -EINVAL;
	user->out_peer = 0;
	param->user = user;
	param->ref = (struct daplt_qp_ref){};
	ret = daplt_data_from_user(&param->data, user->data, user->data_length) ?:
	      param_get_qp(ia, user, &param->ref);
	if (!ret) {
		param->datagram = param->ref.qp->qp_type == IB_QPT_UD;
		if (user->data_length > (param->datagram ? ia->attr.max_datagram_data : max_data))
			ret = -EINVAL;
	}
	if (ret)
		daplt_qp_put(&param->ref);
	return ret;
}
