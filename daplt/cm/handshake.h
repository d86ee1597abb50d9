/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DAPLT_CM_HANDSHAKE_H
#define DAPLT_CM_HANDSHAKE_H

#include "cm/conn.h"

void daplt_conn_set_param(struct daplt_conn *conn, const struct daplt_param *param);
void daplt_conn_set_timeout(struct daplt_conn *conn, u64 timeout_us);
bool daplt_conn_may_retry(struct daplt_conn *conn);
int daplt_conn_resolve(struct daplt_conn *conn, const struct daplt_address *address);
void daplt_conn_resume(struct work_struct *work);
bool daplt_conn_absorb_event(struct daplt_conn *conn, struct rdma_cm_event *event);
bool daplt_conn_in_timewait(struct daplt_conn *conn);
void daplt_conn_start_timewait(struct daplt_conn *conn, unsigned long more);
void daplt_conn_end_handshake(struct daplt_conn *conn);
int daplt_conn_request(struct daplt_conn *conn);
int daplt_conn_accept(struct daplt_conn *conn);
void daplt_conn_notify(struct daplt_conn *conn);
void daplt_conn_reject(struct daplt_conn *conn, const struct daplt_private_data *data);
void daplt_conn_refuse(struct rdma_cm_id *id);
bool daplt_conn_disconnect(struct daplt_conn *conn);

#endif
