/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DAPLT_CM_PARAM_H
#define DAPLT_CM_PARAM_H

#include "cm/wire.h"
#include "core/ia.h"

/**
 * struct daplt_qp_ref - keeps a process's QP from being destroyed, and its number reused
 * @qp: the QP, or NULL
 * @file: its uverbs file. Closing that would otherwise wait for @qp.
 */
struct daplt_qp_ref {
	struct ib_qp *qp;
	struct file *file;
};

/**
 * struct daplt_param - a &struct daplt_conn_param that has been checked
 * @user: the command's own
 * @ref: its QP
 * @datagram: that is a datagram QP
 * @data: its private data
 */
struct daplt_param {
	struct daplt_conn_param *user;
	struct daplt_qp_ref ref;
	bool datagram;
	struct daplt_private_data data;
};

int daplt_param_get(struct daplt_ia *ia, struct daplt_conn_param *user, u32 max_data,
		    struct daplt_param *param);
void daplt_qp_put(struct daplt_qp_ref *ref);

#endif
