/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#ifndef DAPLT_DAT_EP_H
#define DAPLT_DAT_EP_H

#include "dat/ep_config.h"

/* How many connections' private data an endpoint keeps. */
#define KEPT_DATA	16

/**
 * struct ep - an endpoint; its lock guards all of it, and its posts
 * @base: the object
 * @qp: or NULL, while it has no zone
 * @counters: for the extension; those of receives are atomic
 * @plain_receives: and their bytes: those that @counters lacks. Under the receives' EVD's lock.
 * @plain_bytes: see @plain_receives
 * @config: its zone, queues and attributes
 * @usage: its record
 * @soft_watermark: for the next QP, if that has yet to be passed
 * @hard_watermark: as last set
 * @attempt: what belongs to one connect or accept
 * @attempt.started: the module has taken it
 * @attempt.graceful: the consumer's last disconnect was a graceful one
 * @attempt.peer_left: the peer has disconnected
 * @attempt.broken: the QP had failed by then
 * @attempt.stalled: its requests have stalled before
 * @attempt.psn: on rxe, how far they had got
 * @attempt.stall_done: the count of finished requests at the last stall
 * @attempt.stall_ms: how long that count has stood
 * @attempt.rnr_naks: the device's count of those at the last stall
 * @claim: for an iWARP connect, or NULL
 * @qualifier: of the last connect or accept, which may be too large for the port
 * @local: storage for dat_ep_query()
 * @remote: likewise
 * @peers: a datagram endpoint's, with a reference to each
 * @data: the private data of its last events, referenced
 * @data_count: how many it has had
 */
struct ep {
	struct object base;
	struct qp *qp;
	uint64_t counters[DCNT_EP_ALL_COUNTERS] __aligned(8);
	uint64_t plain_receives;
	uint64_t plain_bytes;
	struct ep_config config;
	struct daplt_usage *usage;
	uint32_t soft_watermark;
	uint32_t hard_watermark;
	struct {
		bool started;
		bool graceful;
		bool peer_left;
		bool broken;
		bool stalled;
		uint32_t psn;
		uint32_t stall_done;
		uint64_t stall_ms;
		uint64_t rnr_naks;
	} attempt;
	struct claim *claim;
	DAT_CONN_QUAL qualifier;
	union socket_address local;
	union socket_address remote;

	LIST_HEAD(, peer) peers;
	struct private_data *data[KEPT_DATA];
	unsigned int data_count;
};

extern struct kind ep_kind;

void ep_catch_up(struct ep *ep);
int ep_replace_qp(struct ep *ep);
DAT_RETURN ep_result(const struct ep *ep, int error);
DAT_RETURN ep_create_for_rsp(struct ia *ia, DAT_EP_HANDLE *handle);
DAT_RETURN ep_create_for_request(struct ia *ia, const struct daplt_ring_entry *request,
				 DAT_EP_HANDLE *handle);

static inline bool ep_is_datagram(const struct ep *ep)
{
	return ep->config.attr.service_type != DAT_SERVICE_TYPE_RC;
}

extern typeof(dat_ep_create) ep_create;
extern typeof(dat_ep_create_with_srq) ep_create_with_srq;
extern typeof(dat_ep_query) ep_query;
extern typeof(dat_ep_modify) ep_modify;
extern typeof(dat_ep_reset) ep_reset;
extern typeof(dat_ep_get_status) ep_get_status;
extern typeof(dat_ep_recv_query) ep_recv_query;
extern typeof(dat_ep_set_watermark) ep_set_watermark;
extern typeof(dat_ep_free) ep_free;

#endif
