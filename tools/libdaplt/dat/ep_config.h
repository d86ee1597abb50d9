/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#ifndef DAPLT_DAT_EP_CONFIG_H
#define DAPLT_DAT_EP_CONFIG_H

#include "dat/evd.h"
#include "dat/srq.h"

/* What dat_ep_modify() changes. Each object is used, or NULL; the sink stands in for an EVD. */
struct ep_config {
	struct pz *pz;
	struct evd *recv_evd;
	struct evd *request_evd;
	struct evd *connect_evd;
	struct evd *sink;
	struct dat_srq *srq;
	DAT_EP_ATTR attr;
};

DAT_EP_ATTR ep_default_attr(const struct ia *ia);
DAT_RETURN ep_config_init(struct ep_config *config, struct ia *ia, const DAT_EP_PARAM *param,
			  struct argument argument);
void ep_config_release(struct ep_config *config);
struct qp_attr ep_config_to_verbs(const struct ep_config *config, struct object *owner);
void ep_config_to_param(const struct ep_config *config, DAT_EP_PARAM *param);
bool ep_param_merge(DAT_EP_PARAM *param, DAT_EP_PARAM_MASK mask, const DAT_EP_PARAM *changes);

/* Where the module's events go. */
static inline struct evd *ep_config_evd(const struct ep_config *config)
{
	return config->connect_evd ?: config->sink;
}

#endif
