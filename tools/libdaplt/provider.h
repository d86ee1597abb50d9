/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The DAT provider. It translates calls and events; the module owns all state.
 * Each function that is declared with typeof() is the DAT call of the same name.
 */
#ifndef DAPLT_PROVIDER_H
#define DAPLT_PROVIDER_H

#include <arpa/inet.h>
#include <assert.h>
#include <sys/param.h>

#include "object.h"

#pragma GCC visibility push(hidden)

#include "address.h"
#include "error.h"

#define MAX_NAMED_ATTRS	16

/* A dat.conf entry. It is never freed, because every handle that it gave out points to it. */
struct entry {
	DAT_PROVIDER provider;
	DAT_PROVIDER_INFO info;
	struct entry *next;
	bool registered;
	char parameters[];
};

struct ia {
	struct object base;
	struct object_list objects;
	DAT_EVD_HANDLE async_evd;
	bool query_only;
	bool sent_datagrams;	/* since datagrams_settle() */
	union socket_address address;
	struct daplt_ia_attr attr;
	DAT_NAMED_ATTR named[MAX_NAMED_ATTRS];
	char named_numbers[MAX_NAMED_ATTRS][sizeof("4294967295")];
	int named_count;
	uint64_t counters[DCNT_IA_ALL_COUNTERS] __aligned(8);
};

struct cno {
	struct object base;
	DAT_OS_WAIT_PROXY_AGENT agent;
	unsigned int waiters;
	unsigned int evds;
	bool gave_fd;
	bool has_thread;
};

/* What stands in the way of taking an event, in one word since every call has to look. */
enum evd_obstacles {
	EVD_UNMAPPED = 1 << 0,
	EVD_HAS_WAITER = 1 << 1,
	EVD_UNWAITABLE = 1 << 2,
};

/**
 * struct evd - an event dispatcher; its lock is held except while a waiter sleeps
 * @base: the object
 * @ring: the mapping, or NULL until it is next needed
 * @entries: the first entry in it
 * @mask: turns an event's number into its entry's
 * @layout: how to map it
 * @length: as the consumer asked for it
 * @flags: likewise
 * @disabled: it does not trigger its CNO
 * @quiet_streams: the endpoints' queues that choose which completions notify; atomic
 * @obstacles: &enum evd_obstacles
 * @cno: a reference, or NULL
 * @counters: for the extension
 */
struct evd {
	struct object base;
	struct daplt_ring_header *ring;
	const char *entries;
	uint32_t mask;
	struct daplt_ring_layout layout;
	DAT_COUNT length;
	DAT_EVD_FLAGS flags;
	bool disabled;
	unsigned int quiet_streams;
	unsigned int obstacles;
	struct cno *cno;
	uint64_t counters[DCNT_EVD_ALL_COUNTERS] __aligned(8);
};

/* What dat_ep_modify() changes. Each pointer is a reference, or NULL. */
struct ep_config {
	struct object *pz;
	struct evd *recv_evd;
	struct evd *request_evd;
	struct evd *connect_evd;
	struct srq *srq;
	DAT_EP_ATTR attr;
};

/**
 * struct ep - an endpoint; posting does not take its lock
 * @base: the object
 * @counters: for the extension; atomic
 * @config: its zone, queues and attributes
 * @hard_watermark: as last set
 * @qualifier: of the last connect or accept, which may be too large for the port
 * @local: storage for dat_ep_query()
 * @remote: likewise
 * @peers: a datagram endpoint's, with a reference to each
 * @private_data: storage for the last connection event
 */
struct ep {
	struct object base;
	uint64_t counters[DCNT_EP_ALL_COUNTERS] __aligned(8);
	struct ep_config config;
	DAT_COUNT hard_watermark;
	DAT_CONN_QUAL qualifier;
	union socket_address local;
	union socket_address remote;

	LIST_HEAD(, peer) peers;
	uint8_t private_data[DAPLT_PRIVATE_DATA_SIZE] __aligned(8);
};

/* A service point of any of the three kinds. Only an RSP has an EP, and only a CSP the rest. */
struct sp {
	struct object base;
	DAT_CONN_QUAL qualifier;
	DAT_EVD_HANDLE evd;
	DAT_PSP_FLAGS flags;
	DAT_EP_HANDLE ep;
	DAT_COMM comm;
	union socket_address address;
};

struct srq {
	struct object base;
	DAT_PZ_HANDLE pz;
	DAT_COUNT segments;
};

extern struct kind ia_kind, pz_kind, lmr_kind, evd_kind, cno_kind, ep_kind, srq_kind;

static inline void count(uint64_t *counter, uint64_t amount)
{
	__atomic_add_fetch(counter, amount, __ATOMIC_RELAXED);
}

/* Both kinds of time-out have all ones for infinity, so the first sum wraps around for that. */
static inline uint64_t timeout_us(DAT_TIMEOUT timeout)
{
	return (uint64_t)(DAT_TIMEOUT)(timeout + 1) - 1;
}

static inline bool in_range(DAT_COUNT value, DAT_COUNT lowest, uint32_t highest)
{
	return value >= lowest && (uint32_t)value <= highest;
}

/* EVD_THRESHOLD only describes endpoints, but some programs repeat it on their posts. */
static inline bool post_flags(DAT_COMPLETION_FLAGS flags, uint16_t *result)
{
	const uint16_t known = DAPLT_POST_SUPPRESS | DAPLT_POST_SOLICITED | DAPLT_POST_QUIET |
			       DAPLT_POST_FENCE;

	*result = flags & known;
	return !(flags & ~(known | DAT_COMPLETION_EVD_THRESHOLD_FLAG));
}

static inline struct daplt_segment to_segment(const DAT_LMR_TRIPLET *triplet)
{
	struct daplt_segment segment;

	static_assert(sizeof(segment) == sizeof(*triplet), "segments are passed as they are");
	memcpy(&segment, triplet, sizeof(segment));
	return segment;
}

/* entry.c */
struct entry *entry_find(const char *name, DAT_BOOLEAN thread_safe);

/* ia.c */
DAT_RETURN ia_open(const struct entry *entry, DAT_COUNT async_length, DAT_EVD_HANDLE *async_evd,
		   DAT_IA_HANDLE *handle);
DAT_RETURN ia_open_query(const struct entry *entry, DAT_IA_HANDLE *handle);
DAT_RETURN ia_close_query(DAT_IA_HANDLE handle);
DAT_IA_HANDLE ia_public_handle(struct ia *ia);
DAT_RETURN publish_counted(struct object *object, DAT_HANDLE *handle, DAT_IA_COUNTERS counter);
DAT_RETURN free_counted(DAT_HANDLE handle, const struct kind *kind, DAT_IA_COUNTERS counter);
DAT_RETURN ia_ha_related(DAT_IA_HANDLE handle, const DAT_NAME_PTR name, DAT_BOOLEAN *related);
extern typeof(dat_ia_close) ia_close;

/* ia_query.c */
void ia_name_attributes(struct ia *ia);
extern typeof(dat_ia_query) ia_query;

/* object.c */
extern typeof(dat_set_consumer_context) set_consumer_context;
extern typeof(dat_get_consumer_context) get_consumer_context;
extern typeof(dat_get_handle_type) get_handle_type;

/* pz.c */
extern typeof(dat_pz_create) pz_create;
extern typeof(dat_pz_query) pz_query;
extern typeof(dat_pz_free) pz_free;

/* lmr.c */
uint32_t memory_rights(const struct ia *ia, DAT_MEM_PRIV_FLAGS privileges);
extern typeof(dat_lmr_create) lmr_create;
extern typeof(dat_lmr_query) lmr_query;
extern typeof(dat_lmr_free) lmr_free;
extern typeof(dat_lmr_sync_rdma_read) lmr_sync;

/* rmr.c */
extern typeof(dat_rmr_create) rmr_create;
extern typeof(dat_rmr_query) rmr_query;
extern typeof(dat_rmr_bind) rmr_bind;
extern typeof(dat_rmr_free) rmr_free;

/* evd.c */
DAT_RETURN evd_create_async(struct ia *ia, DAT_COUNT length);
int evd_map(struct evd *evd);
extern typeof(dat_evd_create) evd_create;
extern typeof(dat_evd_query) evd_query;
extern typeof(dat_evd_modify_cno) evd_modify_cno;
extern typeof(dat_evd_enable) evd_enable;
extern typeof(dat_evd_disable) evd_disable;
extern typeof(dat_evd_set_unwaitable) evd_set_unwaitable;
extern typeof(dat_evd_clear_unwaitable) evd_clear_unwaitable;
extern typeof(dat_evd_resize) evd_resize;
extern typeof(dat_evd_post_se) evd_post_se;
extern typeof(dat_evd_free) evd_free;

/* event.c */
void evd_reject_requests(struct evd *evd);
unsigned int evd_queued_receives(struct evd *evd, const struct srq *srq);
extern typeof(dat_evd_dequeue) evd_dequeue;
extern typeof(dat_evd_wait) evd_wait;

/* cno.c */
void cno_attach(struct cno *cno);
void cno_detach(struct cno *cno);
void cno_call_agent(struct cno *cno);
extern typeof(dat_cno_create) cno_create;
extern typeof(dat_cno_fd_create) cno_fd_create;
extern typeof(dat_cno_modify_agent) cno_modify_agent;
extern typeof(dat_cno_query) cno_query;
extern typeof(dat_cno_wait) cno_wait;
extern typeof(dat_cno_trigger) cno_trigger;
extern typeof(dat_cno_free) cno_free;

/* ep_config.c */
DAT_EP_ATTR ep_default_attr(const struct ia *ia);
DAT_RETURN ep_config_init(struct ep_config *config, const struct ia *ia,
			  const DAT_EP_PARAM *param);
void ep_config_release(struct ep_config *config);
struct daplt_ep_attr ep_config_to_module(const struct ep_config *config);
void ep_config_to_param(const struct ep_config *config, DAT_EP_PARAM *param);
bool ep_param_merge(DAT_EP_PARAM *param, DAT_EP_PARAM_MASK mask, const DAT_EP_PARAM *changes);

/* ep.c */
int ep_ask(const struct ep *ep, struct daplt_ep_query *answer, void *private_data);
DAT_RETURN ep_result(const struct ep *ep, int error);
bool ep_is_datagram(const struct ep *ep);
DAT_RETURN ep_create_for_rsp(struct ia *ia, DAT_EP_HANDLE *handle);
DAT_RETURN ep_create_for_request(struct ia *ia, const struct daplt_request_query *request,
				 DAT_EP_HANDLE *handle);
extern typeof(dat_ep_create) ep_create;
extern typeof(dat_ep_create_with_srq) ep_create_with_srq;
extern typeof(dat_ep_query) ep_query;
extern typeof(dat_ep_modify) ep_modify;
extern typeof(dat_ep_get_status) ep_get_status;
extern typeof(dat_ep_recv_query) ep_recv_query;
extern typeof(dat_ep_set_watermark) ep_set_watermark;
extern typeof(dat_ep_free) ep_free;

/* connect.c */
DAT_RETURN check_private_data(DAT_COUNT size, const void *data, uint32_t limit, int position);
void connection_event(struct evd *evd, const struct daplt_event *from, DAT_EVENT *to);
extern typeof(dat_ep_connect) ep_connect;
extern typeof(dat_ep_dup_connect) ep_dup_connect;
extern typeof(dat_ep_common_connect) ep_common_connect;
extern typeof(dat_ep_disconnect) ep_disconnect;
extern typeof(dat_ep_reset) ep_reset;

/* datagram.c */
int peer_command(struct ep *ep, unsigned long number, void *argument, __u64 *context,
		 const __u32 *out_peer);
void peer_event(struct evd *evd, const struct daplt_event *from, DAT_EVENT *to);
uint32_t peer_handle(const struct ep *ep, const DAT_IB_ADDR_HANDLE *address);
DAT_RETURN peer_free_address(DAT_EP_HANDLE handle, const DAT_IB_ADDR_HANDLE *address);
DAT_RETURN peer_free_data(DAT_EP_HANDLE handle, DAT_CONTEXT context);
void peers_free(struct ep *ep);
void datagrams_settle(struct ia *ia);

/* sp.c */
extern typeof(dat_psp_create) psp_create;
extern typeof(dat_psp_create_any) psp_create_any;
extern typeof(dat_psp_query) psp_query;
extern typeof(dat_psp_free) psp_free;
extern typeof(dat_rsp_create) rsp_create;
extern typeof(dat_rsp_query) rsp_query;
extern typeof(dat_rsp_free) rsp_free;
extern typeof(dat_csp_create) csp_create;
extern typeof(dat_csp_query) csp_query;
extern typeof(dat_csp_free) csp_free;

/* cr.c */
DAT_RETURN request_event(struct evd *evd, const struct daplt_event *from, DAT_EVENT *to);
extern typeof(dat_cr_query) cr_query;
extern typeof(dat_cr_accept) cr_accept;
extern typeof(dat_cr_reject) cr_reject;
extern typeof(dat_cr_handoff) cr_handoff;

/* post.c */
DAT_RETURN post_extended(DAT_EP_HANDLE handle, DAT_EXTENDED_OP op, va_list arguments);
extern typeof(dat_ep_post_send) ep_post_send;
extern typeof(dat_ep_post_send_with_invalidate) ep_post_send_with_invalidate;
extern typeof(dat_ep_post_recv) ep_post_recv;
extern typeof(dat_ep_post_rdma_read) ep_post_rdma_read;
extern typeof(dat_ep_post_rdma_read_to_rmr) ep_post_rdma_read_to_rmr;
extern typeof(dat_ep_post_rdma_write) ep_post_rdma_write;
extern typeof(dat_srq_post_recv) srq_post_recv;

/* srq.c */
extern typeof(dat_srq_create) srq_create;
extern typeof(dat_srq_query) srq_query;
extern typeof(dat_srq_resize) srq_resize;
extern typeof(dat_srq_set_lw) srq_set_lw;
extern typeof(dat_srq_free) srq_free;

/* counters.c */
DAT_RETURN counters_query(DAT_HANDLE handle, int which, DAT_UINT64 *values, bool reset);
DAT_RETURN counters_print(DAT_HANDLE handle, int which, bool reset);
DAT_RETURN counters_sample(DAT_IA_HANDLE handle, int type);

/* extension.c */
void set_extension(DAT_EVENT *event, int number, const DAT_IB_EXTENSION_EVENT_DATA *data);

#pragma GCC visibility pop

DAT_RETURN dapl_extensions(DAT_HANDLE handle, DAT_EXTENDED_OP op, va_list arguments);
void dat_provider_init(const DAT_PROVIDER_INFO *info, const char *parameters);
void dat_provider_fini(const DAT_PROVIDER_INFO *info);

/* libdat2 exports this, but declares it in no installed header. */
DAT_RETURN dats_get_ia_handle(DAT_IA_HANDLE handle, DAT_IA_HANDLE *other);

#endif
