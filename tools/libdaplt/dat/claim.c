// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * An iWARP driver keeps the QP of a connect until the peer answers, and destroying
 * the QP would wait for that. If the connect is given up first, the QP is stopped
 * at once, and destroyed by the helper thread when the module says that it is free.
 */
#include <stdlib.h>

#include "dat/claim.h"
#include "verbs/state.h"

/**
 * struct claim - the driver's hold on a QP; under its IA's lock for these
 * @link: in the IA's list
 * @listed: the driver may have the QP
 * @qp_num: the QP's number
 * @orphan: the QP, once its endpoint has let go of it
 */
struct claim {
	LIST_ENTRY(claim) link;
	bool listed;
	uint32_t qp_num;
	struct qp *orphan;
};

/* This and the next three are under the endpoint's lock. Before a connect. */
int ep_prepare_claim(struct ep *ep)
{
	if (!ep->base.ia->context->iwarp || ep->attempt.started)
		return 0;
	ep->claim = calloc(1, sizeof(*ep->claim));
	return ep->claim ? 0 : ENOMEM;
}

static void claim_unlist(struct claim *claim)
{
	if (claim->listed)
		LIST_REMOVE(claim, link);
	claim->listed = false;
}

/* For a QP that the driver does not have. */
void ep_drop_claim(struct ep *ep)
{
	if (!ep->claim)
		return;
	guard(&ep->base.ia->claims_lock);
	claim_unlist(ep->claim);
	free(ep->claim);
	ep->claim = NULL;
}

/* The module has ended the connection, or the attempt at one. */
void ep_stop_qp(struct ep *ep)
{
	struct daplt_qp_reclaim request = COMMAND(qp_reclaim);
	struct claim *claim = ep->claim;
	struct ia *ia = ep->base.ia;

	if (!ep->qp || ep->qp->stopped)
		return;
	if (claim) {
		/* The helper thread may be told that the QP is free before the command returns. */
		mutex_lock(&ia->claims_lock);
		claim->qp_num = ep->qp->number;
		claim->listed = true;
		LIST_INSERT_HEAD(&ia->claims, claim, link);
		mutex_unlock(&ia->claims_lock);
		request.qp_num = ep->qp->number;
		if (command(&ep->base, DAPLT_QP_RECLAIM, &request) != EBUSY)
			ep_drop_claim(ep);
	}
	qp_stop(ep->qp);
}

void ep_free_qp(struct ep *ep)
{
	struct qp *qp;

	ep_stop_qp(ep);
	qp = object_take(&ep->qp);
	if (ep->claim && qp->ibv) {
		guard(&ep->base.ia->claims_lock);
		if (ep->claim->listed) {
			ep->claim->orphan = qp;
			ep->claim = NULL;
			return;
		}
	}
	ep_drop_claim(ep);
	qp_free(qp);
}

/* The rest are for the helper thread, but for claims_close(). */
static struct claim *claim_take_orphan(struct ia *ia, bool any, uint32_t qp_num, bool *last)
{
	struct claim *claim;

	guard(&ia->claims_lock);
	LIST_FOREACH(claim, &ia->claims, link)
		if (any ? !!claim->orphan : claim->qp_num == qp_num)
			break;
	if (claim)
		claim_unlist(claim);
	*last = claim && ia->closed && LIST_EMPTY(&ia->claims);
	return claim && claim->orphan ? claim : NULL;
}

void claim_returned(struct ia *ia, uint32_t qp_num)
{
	bool last;
	struct claim *claim = claim_take_orphan(ia, false, qp_num, &last);

	if (claim)
		qp_free(claim->orphan);
	free(claim);
	if (last)
		ia_finish_close(ia);
}

/* The device's removal waits for these connects in any case. */
void claims_stop(struct ia *ia)
{
	struct claim *claim;
	bool last;

	while ((claim = claim_take_orphan(ia, true, 0, &last))) {
		qp_free(claim->orphan);
		free(claim);
	}
}

/* Returns whether the caller is to finish closing @ia. If not, the last claim's end does. */
bool claims_close(struct ia *ia)
{
	guard(&ia->claims_lock);
	ia->closed = true;
	return LIST_EMPTY(&ia->claims);
}
