// SPDX-License-Identifier: GPL-2.0
/* Protection zones. Each is a PD of its own, since a peer can reach all of a PD. */
#include "commands.h"
#include "memory.h"

static void pz_destroy(struct daplt_object *obj)
{
	struct daplt_pz *pz = container_of(obj, struct daplt_pz, obj);

	if (pz->pd)
		ib_dealloc_pd(pz->pd);
}

static const struct daplt_object_ops pz_ops = {
	.type = DAPLT_TYPE_PZ,
	.verbs = true,
	.destroy = pz_destroy,
};

int daplt_pz_create(struct daplt_ia *ia, void *arg)
{
	struct daplt_pz *pz = daplt_object_alloc(ia, &pz_ops, sizeof(*pz));
	struct daplt_pz_create *cmd = arg;
	struct ib_pd *pd;
	int ret = 0;

	if (IS_ERR(pz))
		return PTR_ERR(pz);
	pd = ib_alloc_pd(ia->device->ib, 0);
	if (IS_ERR(pd))
		ret = daplt_verbs_error(PTR_ERR(pd));
	else
		pz->pd = pd;
	return daplt_object_finish(&pz->obj, ret, &cmd->out_handle);
}
