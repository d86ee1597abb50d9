/* SPDX-License-Identifier: GPL-2.0 */
/* Devices, users and IAs, and the life of the objects that an IA owns. */
#ifndef DAPLT_IA_H
#define DAPLT_IA_H

#include <linux/in.h>
#include <linux/in6.h>
#include <linux/kref.h>
#include <linux/rwsem.h>
#include <linux/workqueue.h>

#include "backlog.h"
#include "compat.h"
#include "table.h"

#define DAPLT_MAX_SEGMENTS	32U

/* Timers and completions, which never wait on the network. */
extern struct workqueue_struct *daplt_wq;
/* Destroys cm_ids and used QPs, which may. */
extern struct workqueue_struct *daplt_reap_wq;
/* iWARP connects and accepts, which on siw do. */
extern struct workqueue_struct *daplt_dial_wq;

/* account.c */

struct daplt_account {
	struct list_head link;
	struct kref kref;
	kuid_t uid;
	atomic_long_t objects;
	atomic_long_t entries;
	spinlock_t dial_lock;	/* guards the rest; process context */
	unsigned int dials;
	struct list_head undialed;
};

struct daplt_account *daplt_account_get(void);
void daplt_account_put(struct daplt_account *account);
int daplt_count_object(struct daplt_object *obj);
void daplt_count_orphan(struct daplt_object *obj);
int daplt_charge_entries(struct daplt_ia *ia, u32 *charged, u32 entries);
int daplt_count_entries(struct daplt_object *obj, u32 entries);
void daplt_uncount(struct daplt_object *obj);
int daplt_cgroup_charge(struct rdma_cgroup **cgroup, struct daplt_ia *ia,
			enum rdmacg_resource_type type);
void daplt_cgroup_uncharge(struct rdma_cgroup **cgroup, struct daplt_ia *ia,
			   enum rdmacg_resource_type type);

/* address.c */

union daplt_sockaddr {
	struct sockaddr any;
	struct sockaddr_in in;
	struct sockaddr_in6 in6;
};

int daplt_address_check(const struct daplt_address *address);
void daplt_address_to_sockaddr(const struct daplt_address *address, union daplt_sockaddr *sockaddr);
void daplt_address_from_sockaddr(struct daplt_address *address, const void *sockaddr);

/* device.c */

enum daplt_quirks {
	/* A QP in the error state may keep its receives, and has tasks that only RESET stops. */
	DAPLT_QUIRK_RESET_ONLY = BIT(0),
	/* A QP that stops in mid-message drops the shared receive that it had taken. */
	DAPLT_QUIRK_LOSES_SRQ_RECEIVE = BIT(1),
	/* A notification takes a tasklet, which can still be due when its CQ is destroyed. */
	DAPLT_QUIRK_LATE_NOTIFY = BIT(2),
	/* Deregistering a fast-registered MR does not wait for transfers to it. */
	DAPLT_QUIRK_NO_FAST_REG = BIT(3),
	/* A read with the fence flag wedges the send queue. */
	DAPLT_QUIRK_NO_FENCED_READ = BIT(4),
	/* A receive that is too short fails as a malformed or an invalid request. */
	DAPLT_QUIRK_NO_LENGTH_ERROR = BIT(5),
	/* The highest retry count means without end, and a lower one runs out on a lossy link. */
	DAPLT_QUIRK_ENDLESS_RETRY = BIT(6),
	/* The peer's orderly close fails the request being sent and the QP, even if it arrived. */
	DAPLT_QUIRK_CLOSE_IS_FATAL = BIT(7),
	/* An answer or a first message is mishandled if it comes too soon. */
	DAPLT_QUIRK_RACY_START = BIT(8),
	/* A transfer that outlives its MR unpins the pages, where it must not sleep. */
	DAPLT_QUIRK_ATOMIC_UNPIN = BIT(9),
	/* A retry runs the registrations behind it again, and they then fail. */
	DAPLT_QUIRK_REPEATS_REG = BIT(10),
	/* A responder cannot repeat a read once it has had an empty read or write. */
	DAPLT_QUIRK_EMPTY_SPOILS_READ = BIT(11),
	/* A notification is a direct call, and so costs less than a poll that finds nothing. */
	DAPLT_QUIRK_CHEAP_NOTIFY = BIT(12),
	/* Arming a CQ can miss a completion that is arriving, without saying so. A poll cannot. */
	DAPLT_QUIRK_RACY_ARM = BIT(13),
};

/**
 * struct daplt_device - an RDMA device with a supported driver
 * @ib: valid while there are holds
 * @link: in the list of devices, until removal starts
 * @quirks: &enum daplt_quirks
 * @holds: by IAs, objects and connections; removal waits for them
 * @idle: the last hold has gone
 * @events: for the device's failure
 * @failure: takes a failed device from its IAs
 * @lock: guards @lingering, @gone and each connection's flags; process context
 * @lingering: connections that nobody owns and that wait for their peer
 * @gone: removal has started
 */
struct daplt_device {
	struct ib_device *ib;
	struct list_head link;
	u32 quirks;
	refcount_t holds;
	struct completion idle;
	struct ib_event_handler events;
	struct work_struct failure;
	spinlock_t lock;	/* see above */
	struct list_head lingering;
	bool gone;
};

int daplt_devices_init(void);
void daplt_devices_exit(void);
int daplt_device_attach(struct daplt_ia *ia, struct ib_device *ib, u32 port);
void daplt_device_drop(struct daplt_device *device);

/* The one translation of a driver's errors, which must not borrow the ABI's meanings. */
static inline int daplt_verbs_error(long error)
{
	switch (error) {
	case -ENOMEM:
	case -ENOSPC:
	case -EBUSY:
	case -ENOBUFS:
	case -ENFILE:	/* rxe could not allocate a QP's socket */
		return -ENOMEM;
	default:
		return -EIO;
	}
}

/* ia.c */

/* An event with room of its own, so that posting it cannot fail. See event.c. */
struct daplt_notice {
	struct daplt_event event;
	struct daplt_evd *evd;
	struct list_head link;
};

enum daplt_ia_state {
	DAPLT_IA_NEW,
	DAPLT_IA_LIVE,
	DAPLT_IA_LOST,
	DAPLT_IA_CLOSED,
};

/**
 * struct daplt_ia - an open file
 * @table: the objects that have handles
 * @mm: the only address space that may use it
 * @live_mm: @mm while the IA is live, so that a post has one thing to check
 * @state: changed under @lock held for writing
 * @id: its index in the list of IAs
 * @attr: what DAPLT_IA_QUERY reports
 * @quirks: the device's
 * @device: valid while the IA is live, or an object has a hold
 * @alarms: the EVD for asynchronous events
 * @address: the local address
 * @pkey_index: of that address's partition
 * @account: the opener's
 * @memcg: the opener's, for what callbacks allocate
 * @cgroup: the opener's rdma cgroup
 * @pid: the opener
 * @command: the opener's name
 * @lock: read-held by commands that do not wait for events; write-held to open,
 *	close or lose the device. Callbacks and workers never take it.
 * @kref: by the file and by every object
 * @sink_lock: guards @sink
 * @sink: takes the completions of endpoints that have no EVD
 * @backlog_lock: guards @backlog and the SPs' shares of it
 * @backlog: pending requests
 * @windows: bound windows by key. Its lock also guards each RMR's binding.
 * @lost: the alarm for the device's loss
 * @counters: &enum daplt_counter
 *
 * A post reads only the members before @lock, which are rarely written.
 */
struct daplt_ia {
	struct daplt_table table;
	struct mm_struct *mm;
	struct mm_struct *live_mm;
	enum daplt_ia_state state;
	u32 id;
	struct daplt_ia_attr attr;
	u32 quirks;
	struct daplt_device *device;
	struct daplt_evd __rcu *alarms;
	struct daplt_address address;
	u16 pkey_index;
	struct daplt_account *account;
	struct mem_cgroup *memcg;
	struct rdma_cgroup *cgroup;
	struct pid *pid;
	char command[TASK_COMM_LEN];

	struct rw_semaphore lock;
	struct kref kref;
	struct mutex sink_lock;		/* see above */
	struct daplt_evd *sink;
	struct mutex backlog_lock;	/* see above */
	struct daplt_backlog backlog;
	struct xarray windows;
	struct daplt_notice lost;
	atomic64_t counters[DAPLT_COUNTERS];
};

struct daplt_ia *daplt_ia_alloc(void);
void daplt_ia_put(struct daplt_ia *ia);
int daplt_ia_register(struct daplt_ia *ia);
struct daplt_ia *daplt_ia_next(u32 after);
void daplt_ia_shut(struct daplt_ia *ia);
void daplt_ias_lose(struct daplt_device *device);
void daplt_ia_read_counters(struct daplt_ia *ia, u64 *counters);

static inline bool daplt_is_iwarp(const struct daplt_ia *ia)
{
	return ia->attr.transport == DAPLT_TRANSPORT_IWARP;
}

static inline void daplt_count(struct daplt_ia *ia, enum daplt_counter counter)
{
	atomic64_inc(&ia->counters[counter]);
}

/* object.c */

/**
 * struct daplt_object_ops - a kind of object
 * @type: an &enum daplt_type, or 0 if it has no handle
 * @verbs: it owns a verbs object, which the rdma cgroup counts
 * @lose: the device is going: drop every hold on other objects, and every connection
 * @detach: the owner is done with it: the same, and stop using other objects
 * @destroy: the last hold has gone: destroy the verbs object
 * @release: the last reference has gone
 * @describe: fills in DAPLT_LIST_OBJECTS
 *
 * All are optional and may sleep. They must cope with an object whose creation failed.
 */
struct daplt_object_ops {
	u8 type;
	bool verbs;
	void (*lose)(struct daplt_object *obj);
	void (*detach)(struct daplt_object *obj);
	void (*destroy)(struct daplt_object *obj);
	void (*release)(struct daplt_object *obj);
	void (*describe)(struct daplt_object *obj, struct daplt_list_objects *out);
};

void *daplt_object_alloc(struct daplt_ia *ia, const struct daplt_object_ops *ops, size_t size);
int daplt_object_finish(struct daplt_object *obj, int error, u32 *handle);
void daplt_object_unplug(struct daplt_object *obj);
void daplt_object_lose(struct daplt_object *obj);
void daplt_object_discard(struct daplt_object *obj);
void daplt_object_release(struct daplt_object *obj);
void daplt_drop(struct daplt_object *obj);
void daplt_unuse(void *object);
void daplt_schedule(struct daplt_object *obj, struct delayed_work *work, unsigned long delay);

/* An object starts with its struct daplt_object, so these give the object itself, or NULL. */
static inline void *daplt_lookup(struct daplt_ia *ia, u32 handle, enum daplt_type type)
{
	return daplt_table_get(&ia->table, handle, type);
}

static inline void *daplt_use(struct daplt_ia *ia, u32 handle, enum daplt_type type)
{
	return daplt_table_use(&ia->table, handle, type);
}

static inline void daplt_get(struct daplt_object *obj)
{
	refcount_inc(&obj->refs);
}

/* May sleep. */
static inline void daplt_put(struct daplt_object *obj)
{
	if (refcount_dec_and_test(&obj->refs))
		daplt_object_release(obj);
}

/* The caller has a hold, or uses @obj in an IA that it keeps live. */
static inline void daplt_hold(struct daplt_object *obj)
{
	refcount_inc(&obj->holds);
}

/* A deadline for an object, guarded by that object's lock. Its work owns a reference. */
struct daplt_timer {
	struct delayed_work work;
	ktime_t deadline;
};

/* KTIME_MAX stands for never. */
static inline ktime_t daplt_deadline(u64 timeout_us)
{
	if (timeout_us > KTIME_MAX / NSEC_PER_USEC / 2)
		return KTIME_MAX;
	return ktime_add_us(ktime_get(), timeout_us);
}

void daplt_timer_init(struct daplt_timer *timer, work_func_t work);
void daplt_timer_set(struct daplt_object *obj, struct daplt_timer *timer, ktime_t deadline);
bool daplt_timer_expired(struct daplt_object *obj, struct daplt_timer *timer);

#define daplt_timer_stop(obj, timer)	daplt_timer_set(obj, timer, KTIME_MAX)

#endif
