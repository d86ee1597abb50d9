/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#ifndef DAPLT_DAT_POST_H
#define DAPLT_DAT_POST_H

#include "base/object.h"

DAT_RETURN post_extended(DAT_EP_HANDLE handle, DAT_EXTENDED_OP op, va_list arguments);

extern typeof(dat_ep_post_send) ep_post_send;
extern typeof(dat_ep_post_send_with_invalidate) ep_post_send_with_invalidate;
extern typeof(dat_ep_post_recv) ep_post_recv;
extern typeof(dat_ep_post_rdma_read) ep_post_rdma_read;
extern typeof(dat_ep_post_rdma_read_to_rmr) ep_post_rdma_read_to_rmr;
extern typeof(dat_ep_post_rdma_write) ep_post_rdma_write;
extern typeof(dat_srq_post_recv) srq_post_recv;

#endif
