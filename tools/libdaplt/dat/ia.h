/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#ifndef DAPLT_DAT_IA_H
#define DAPLT_DAT_IA_H

#include "agent/command.h"
#include "agent/helper.h"
#include "agent/usage.h"
#include "common/address.h"
#include "dat/entry.h"
#include "verbs/context.h"

#define MAX_NAMED_ATTRS	24

/**
 * struct ia - an interface adapter: an open file of the module, and the use of a device
 * @owner: the object, and the list of those that it has
 * @base: the object
 * @device_lock: read-held to make or free an object; write-held to end them all
 * @lost: the device has gone; set before its objects are stopped
 * @context: the device; the structure lasts as long as the IA
 * @usage: its usage records
 * @agent_watch: on the module's file; it has a reference
 * @verbs_watch: on the context's asynchronous events
 * @link_watch: on its rtnetlink socket, if it has one
 * @async: the EVD that takes asynchronous events, or NULL; atomic
 * @async_evd: what the consumer is told that is
 * @sink: the EVD of endpoints that have none, or NULL; under @sink_lock
 * @sink_lock: comes after an endpoint's lock, and before an EVD's
 * @claims_lock: guards the next two; takes no other
 * @claims: QPs that an iWARP driver has yet to give back
 * @closed: only those keep the IA open
 * @query_only: it was opened by dat_ib_open_query()
 * @sent_datagrams: since an LMR was last freed; atomic
 * @address: the local address
 * @attr: the module's
 * @named: the provider's named attributes
 * @named_text: their values
 * @named_count: how many
 * @port_status: the one of them that changes
 * @counters: for the extension; atomic
 */
struct ia {
	union {
		struct owner owner;
		struct object base;
	};
	pthread_rwlock_t device_lock;
	bool lost;
	struct context *context;
	struct usage_pool usage;
	struct watch agent_watch;
	struct watch verbs_watch;
	struct watch link_watch;
	struct evd *async;
	DAT_EVD_HANDLE async_evd;
	struct evd *sink;
	struct mutex sink_lock;	/* sink */
	struct mutex claims_lock;	/* claims, closed */

	LIST_HEAD(, claim) claims;
	bool closed;
	bool query_only;
	bool sent_datagrams;
	union socket_address address;
	struct daplt_ia_attr attr;
	DAT_NAMED_ATTR named[MAX_NAMED_ATTRS];
	char named_text[MAX_NAMED_ATTRS][INET6_ADDRSTRLEN];
	int named_count;
	DAT_NAMED_ATTR *port_status;
	uint64_t counters[DCNT_IA_ALL_COUNTERS] __aligned(8);
};

struct ia_scope {
	struct ia *ia;
	int cancel_state;
};

extern struct kind ia_kind;

/* libdat2 exports this, but declares it in no installed header. */
DAT_RETURN dats_get_ia_handle(DAT_IA_HANDLE handle, DAT_IA_HANDLE *other);

DAT_RETURN ia_open(const struct entry *entry, DAT_COUNT async_length, DAT_EVD_HANDLE *async_evd,
		   DAT_IA_HANDLE *handle);
DAT_RETURN ia_open_query(const struct entry *entry, DAT_IA_HANDLE *handle);
DAT_RETURN ia_close_query(DAT_IA_HANDLE handle);
void ia_stop(struct ia *ia);
void ia_finish_close(struct ia *ia);
DAT_RETURN ia_ha_related(DAT_IA_HANDLE handle, const DAT_NAME_PTR name, DAT_BOOLEAN *related);
DAT_IA_HANDLE ia_public_handle(struct ia *ia);
struct ia_scope ia_enter(struct ia *ia);
void ia_leave(struct ia_scope *scope);
DAT_RETURN ia_check(const struct ia *ia);
DAT_RETURN object_finish(struct object *object, DAT_RETURN result, DAT_HANDLE *handle,
			 DAT_IA_COUNTERS counter);
DAT_RETURN free_counted(DAT_HANDLE handle, const struct kind *kind, DAT_IA_COUNTERS counter);

/* Keeps the IA from being closed, or losing its device, for the rest of the scope. It nests. */
#define ia_guard(ia) struct ia_scope SCOPE_NAME(__LINE__) __cleanup(ia_leave) = ia_enter(ia)

static inline const struct limits *limits_of(const struct ia *ia)
{
	return &ia->context->limits;
}

static inline void count(uint64_t *counter, uint64_t amount)
{
	__atomic_add_fetch(counter, amount, __ATOMIC_RELAXED);
}

extern typeof(dat_ia_close) ia_close;

#endif
