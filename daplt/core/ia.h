/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DAPLT_CORE_IA_H
#define DAPLT_CORE_IA_H

#include <linux/rwsem.h>
#include <linux/sched.h>
#include <linux/wait.h>

#include "core/account.h"
#include "core/table.h"

/* Past the memory cgroup's limit a command fails, where plain GFP_KERNEL would kill. */
#define DAPLT_GFP	(GFP_KERNEL_ACCOUNT | __GFP_RETRY_MAYFAIL | __GFP_NOWARN)

enum daplt_ia_state {
	DAPLT_IA_NEW,
	DAPLT_IA_LIVE,
	DAPLT_IA_LOST,
	DAPLT_IA_CLOSED,
};

/**
 * struct daplt_ia - an open file
 * @table: its objects
 * @mm: the only address space that may use it
 * @state: changed under @lock held for writing
 * @id: its index in the list of IAs
 * @attr: what DAPLT_IA_QUERY reports
 * @device: valid while the IA is live, or has a connection
 * @address: the local address
 * @net: its network namespace, referenced; NULL until it has been opened
 * @tos: the type of service, or -1
 * @keepalive: seconds, or 0
 * @account: the opener's
 * @memcg: the opener's, for what callbacks allocate
 * @pid: the opener
 * @command: the opener's name
 * @lock: read-held by commands that do not wait; write-held to open, close or
 *	lose the device. Callbacks and workers never take it.
 * @kref: by the file and by every object
 * @backlog_lock: guards what can change in its SPs, and hides a request until it is whole
 * @usage: pages of usage records, which stay until the IA is released
 * @usage_lock: serialises additions to @usage; taken under the mmap lock
 * @usage_pages: how many it has
 * @action_wait: for poll(). Its lock guards the next two, in any context.
 * @actions: EVDs for DAPLT_ACTION_CHECK_EVD
 * @report_loss: DAPLT_ACTION_DEVICE_GONE is due
 * @qps: by number, the QPs that iWARP connects have; see cm/iwarp.c
 * @counters: &enum daplt_counter
 */
struct daplt_ia {
	struct daplt_table table;
	struct mm_struct *mm;
	enum daplt_ia_state state;
	u32 id;
	struct daplt_ia_attr attr;
	struct daplt_device *device;
	struct daplt_address address;
	struct net *net;
	int tos;
	u32 keepalive;
	struct daplt_account *account;
	struct mem_cgroup *memcg;
	struct pid *pid;
	char command[TASK_COMM_LEN];

	struct rw_semaphore lock;
	struct kref kref;
	struct mutex backlog_lock;	/* see above */
	struct xarray usage;
	struct mutex usage_lock;	/* see above */
	u32 usage_pages;
	wait_queue_head_t action_wait;
	struct list_head actions;
	bool report_loss;
	struct xarray qps;
	atomic64_t counters[DAPLT_COUNTERS];
};

struct daplt_ia *daplt_ia_alloc(void);
void daplt_ia_put(struct daplt_ia *ia);
int daplt_ia_register(struct daplt_ia *ia);
struct daplt_ia *daplt_ia_next(u32 after);
void daplt_ia_set_state(struct daplt_ia *ia, enum daplt_ia_state state);
void daplt_ia_read_counters(struct daplt_ia *ia, u64 *counters);
void daplt_ias_stop(struct daplt_device *device);
int daplt_ia_query(struct daplt_ia *ia, void *arg);
int daplt_ia_close(struct daplt_ia *ia, void *arg);

static inline bool daplt_is_iwarp(const struct daplt_ia *ia)
{
	return ia->attr.transport == DAPLT_TRANSPORT_IWARP;
}

static inline void daplt_count(struct daplt_ia *ia, enum daplt_counter counter)
{
	atomic64_inc(&ia->counters[counter]);
}

#endif
