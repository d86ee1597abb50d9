/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
#ifndef _UAPI_RDMA_DAPLT_H
#define _UAPI_RDMA_DAPLT_H

#include <linux/ioctl.h>
#include <linux/types.h>
#include <rdma/ib_user_verbs.h>

/**
 * DOC: General rules
 *
 * One open file of /dev/daplt is one interface adapter (IA). It belongs to the
 * address space that opened it, and closing it frees all of its objects. The
 * module manages connections and waits. Queues and memory are the process's,
 * through uverbs: the module knows a QP by its number, and asks the process for
 * each change to it.
 *
 * Every command takes a structure that starts with its own size. Structures
 * grow only at the end: the module reads the fields it knows, requires the
 * rest to be zero, and writes back no more than both sides know. Reserved
 * fields and unknown flags must be zero. Layouts are the same for 32-bit and
 * 64-bit programs. A command that fails changes nothing, unless its structure
 * is unmapped while it runs: it may then give EFAULT after taking effect.
 *
 * A handle is never 0, and 0 stands for "none" wherever a handle is optional.
 * A context is the caller's own value, which events repeat.
 */

/**
 * DOC: Errors
 *
 * - ENOTTY: no such command.
 * - E2BIG: the structure is longer than the module's, and the rest is not zero.
 * - EINVAL: a short structure, an unknown flag, a reserved field that is not
 *   zero, or a value out of range.
 * - EFAULT: a bad pointer.
 * - EBADF: a descriptor is not open, or not of the kind that is needed.
 * - EPERM: the file belongs to another address space, or the QP or service
 *   point to someone else.
 * - EACCES: the port needs CAP_NET_BIND_SERVICE.
 * - ENOENT: no such handle, request or QP, or an object of the wrong kind.
 * - EBUSY: another object or thread, or the transport, uses this one.
 * - EBADFD: the file or object is in the wrong state for this command.
 * - EOPNOTSUPP: the device cannot do this.
 * - ENODEV: the device has been removed.
 * - EPROTO: the module does not speak this ABI version.
 * - EAFNOSUPPORT: the address is malformed, or not of the IA's family.
 * - EADDRNOTAVAIL: the IA's address is not, or no longer, one of this host's.
 * - EADDRINUSE: the port is taken, or none is free.
 * - ECONNREFUSED: no service point listens on the port.
 * - ENOBUFS: a backlog, EVD or ring is full.
 * - EAGAIN: there is nothing to do.
 * - ETIMEDOUT: a wait's time ran out.
 * - EINTR: a signal handler ran during a wait.
 * - ECANCELED: the object was freed, or the IA closed, during a wait.
 * - ENOMEM: out of memory, in the system or the memory cgroup.
 * - EMFILE, ENFILE: out of file descriptors.
 * - EDQUOT: past a module parameter.
 * - EIO: the driver failed; dynamic debug shows its errno.
 */

/**
 * enum daplt_cause - refines an errno. A command that has one stores it in the
 *	field "cause"; any other leaves that field as it was.
 * @DAPLT_CAUSE_NONE: the errno says it all
 * @DAPLT_CAUSE_MAX_OBJECTS: EDQUOT, for max_objects
 * @DAPLT_CAUSE_MAX_ENTRIES: EDQUOT, for max_entries
 * @DAPLT_CAUSE_NAMESPACE: EOPNOTSUPP: the device is siw, and the caller is outside
 *	the initial network namespace
 * @DAPLT_CAUSE_NO_DEVICE: ENODEV: no RDMA device has the address
 * @DAPLT_CAUSE_SIW: EOPNOTSUPP: the device is siw, and allow_siw is not set
 * @DAPLT_CAUSE_NO_QP: ENOENT: ib_core knows no QP of that number
 */
enum daplt_cause {
	DAPLT_CAUSE_NONE,
	DAPLT_CAUSE_MAX_OBJECTS,
	DAPLT_CAUSE_MAX_ENTRIES,
	DAPLT_CAUSE_NAMESPACE,
	DAPLT_CAUSE_NO_DEVICE,
	DAPLT_CAUSE_SIW,
	DAPLT_CAUSE_NO_QP,
};

#define DAPLT_ABI_VERSION	2

#define DAPLT_NAME_SIZE		64
#define DAPLT_PRIVATE_DATA_SIZE	256
#define DAPLT_MAX_EVD_LENGTH	262144
#define DAPLT_FOREVER		(~(__u64)0)

/**
 * struct daplt_address - an IP address and port
 * @family: AF_INET or AF_INET6; 0 in output that has no address to give
 * @port: the port
 * @scope_id: the interface of a link-local IPv6 address
 * @bytes: the address, in network order; IPv4 takes the first four, then zeroes
 */
struct daplt_address {
	__u16 family;
	__be16 port;
	__u32 scope_id;
	__u8 bytes[16];
};

/**
 * struct daplt_path - what takes a QP to RTS, as ibv_modify_qp() names it; zero on iWARP
 * @ah_attr: the way to the peer. For a datagram peer, only this and the next are set.
 * @dest_qp_num: the peer's QP
 * @rq_psn: for RTR
 * @sq_psn: for RTS
 * @pkey_index: for INIT
 * @path_mtu: for RTR
 * @timeout: for RTS
 * @retry_cnt: for RTS
 * @rnr_retry: for RTS
 * @reserved: zero
 */
struct daplt_path {
	struct ib_uverbs_ah_attr ah_attr;
	__u32 dest_qp_num;
	__u32 rq_psn;
	__u32 sq_psn;
	__u16 pkey_index;
	__u8 path_mtu;
	__u8 timeout;
	__u8 retry_cnt;
	__u8 rnr_retry;
	__u8 reserved[6];
};

/* Events */

/**
 * enum daplt_event_type - what a ring's entry reports, or asks of the process
 * @DAPLT_EVENT_REQUEST: a connection request arrived. The object is the SP, value
 *	is its port, and cookie names the request. The detail has the initiator's
 *	address, read depths and private data.
 * @DAPLT_EVENT_OVERFLOW: a request was refused because this EVD, or the backlog
 *	of an SP that feeds it, was full. The object is the EVD.
 * @DAPLT_EVENT_CONNECTION: the object is the EP, and status is an &enum daplt_outcome.
 *	After DAPLT_ESTABLISHED the QP may send; any other asks the process to stop
 *	it. The detail, for DAPLT_ESTABLISHED and DAPLT_PEER_REJECTED, has the
 *	negotiated read depths and the peer's private data.
 * @DAPLT_EVENT_PEER: a datagram peer was resolved, or not. The object is the peer,
 *	and status is an &enum daplt_outcome. The detail has its address, path and
 *	private data.
 * @DAPLT_EVENT_MAKE_READY: the REP has arrived, or an accept's QP has left time-wait.
 *	Take the EP's QP to RTS with the detail's path and read depths, and report
 *	DAPLT_REPORT_READY or _NOT_READY.
 * @DAPLT_EVENT_DRAIN: the peer has disconnected. Post no more requests on the EP,
 *	and report DAPLT_REPORT_DRAINED when the others have finished.
 * @DAPLT_EVENT_STALLED: the EP's usage record has shown no progress for another
 *	value milliseconds, a quarter of peer_timeout. Poll, and report
 *	DAPLT_REPORT_SILENT if the peer must be dead. Only rxe and siw need this.
 * @DAPLT_EVENT_KEEPALIVE: the IA's keepalive has passed again. If the EP has no
 *	request outstanding, post one that its peer must acknowledge.
 */
enum daplt_event_type {
	DAPLT_EVENT_REQUEST = 1,
	DAPLT_EVENT_OVERFLOW,
	DAPLT_EVENT_CONNECTION,
	DAPLT_EVENT_PEER,
	DAPLT_EVENT_MAKE_READY,
	DAPLT_EVENT_DRAIN,
	DAPLT_EVENT_STALLED,
	DAPLT_EVENT_KEEPALIVE,
};

/*
 * What became of a connection. The values are the low bits of DAT's event numbers.
 * A connect that fails for a local cause is DAPLT_BROKEN.
 */
enum daplt_outcome {
	DAPLT_ESTABLISHED = 1,
	DAPLT_PEER_REJECTED,
	DAPLT_NON_PEER_REJECTED,
	DAPLT_ACCEPT_FAILED,
	DAPLT_DISCONNECTED,
	DAPLT_BROKEN,
	DAPLT_TIMED_OUT,
	DAPLT_UNREACHABLE,
};

/**
 * enum daplt_event_flags - details of an event
 * @DAPLT_EVENT_DATAGRAM: the request is a datagram endpoint's
 * @DAPLT_EVENT_PASSIVE: the connection or peer came from an accepted request
 * @DAPLT_EVENT_BY_PEER: it was the peer that disconnected
 * @DAPLT_EVENT_HOST_ALIVE: the peer's host has answered since the last DAPLT_EVENT_STALLED;
 *	on siw, with this connection's bytes or their ACKs
 */
enum daplt_event_flags {
	DAPLT_EVENT_DATAGRAM = 1 << 0,
	DAPLT_EVENT_PASSIVE = 1 << 1,
	DAPLT_EVENT_BY_PEER = 1 << 2,
	DAPLT_EVENT_HOST_ALIVE = 1 << 3,
};

/**
 * struct daplt_event - the part of a ring's entry that every event has
 * @type: an &enum daplt_event_type, which explains the other fields
 * @status: the result
 * @flags: &enum daplt_event_flags
 * @handle: the object, which may have been freed since
 * @context: the object's context
 * @cookie: names a request
 * @value: a further value
 * @reserved: zero
 */
struct daplt_event {
	__u8 type;
	__u8 status;
	__u16 flags;
	__u32 handle;
	__aligned_u64 context;
	__aligned_u64 cookie;
	__u32 value;
	__u32 reserved;
};

/**
 * struct daplt_detail - the rest of a ring's entry; stale unless the event's type names it
 * @remote: the peer's address
 * @path: the way to it
 * @reads_in: RDMA reads served at once
 * @reads_out: RDMA reads on the wire at once
 * @data_length: how many bytes of @data count; the others are stale
 * @reserved: zero
 * @data: private data
 */
struct daplt_detail {
	struct daplt_address remote;
	struct daplt_path path;
	__u8 reads_in;
	__u8 reads_out;
	__u16 data_length;
	__u32 reserved;
	__u8 data[DAPLT_PRIVATE_DATA_SIZE];
};

struct daplt_ring_entry {
	struct daplt_event event;
	struct daplt_detail detail;
};

#define DAPLT_RING_ENTRIES	8

/**
 * enum daplt_ring_state - what the process's own queue means for the EVD's CNO
 * @DAPLT_RING_IDLE: nothing
 * @DAPLT_RING_REPORTED: it has events that the consumer has been told of
 * @DAPLT_RING_READY: the consumer is to be told. From DAPLT_RING_IDLE, follow
 *	this with DAPLT_EVD_NOTIFY, or store it before @head or @signals_seen.
 */
enum daplt_ring_state {
	DAPLT_RING_IDLE,
	DAPLT_RING_REPORTED,
	DAPLT_RING_READY,
};

/**
 * struct daplt_ring - an EVD's mapping. The module writes the fields before
 *	@head, and the process those from there to @entries.
 * @tail: how many events the module has written; load it with acquire order
 * @waiting: how many more it holds for lack of room. DAPLT_EVD_WAIT moves them in.
 * @sequence: changes whenever a wait would end; load it with acquire order
 * @signals: how many events the EVD's completion channel has had
 * @reserved0: keeps the two sides on separate cache lines
 * @head: how many events the process has taken; store it with release order
 * @signals_seen: what @signals was when the process last armed and polled its CQs
 * @polls: changes whenever the process polls them
 * @queued: how many events the process holds for the consumer
 * @state: an &enum daplt_ring_state
 * @reserved1: zero
 * @entries: event number n is entry n % DAPLT_RING_ENTRIES; the counters wrap
 *
 * The module only compares what the process writes, and a wrong value harms
 * nobody but the ring's owner.
 */
struct daplt_ring {
	__u32 tail;
	__u32 waiting;
	__u32 sequence;
	__u32 signals;
	__u32 reserved0[12];
	__u32 head;
	__u32 signals_seen;
	__u32 polls;
	__u32 queued;
	__u32 state;
	__u32 reserved1[11];
	struct daplt_ring_entry entries[DAPLT_RING_ENTRIES];
};

/* The module has the tables of EVDs, CNOs, EPs, SPs and peers; the process has the others. */
enum daplt_type {
	DAPLT_TYPE_PZ = 1,
	DAPLT_TYPE_LMR,
	DAPLT_TYPE_RMR,
	DAPLT_TYPE_EVD,
	DAPLT_TYPE_CNO,
	DAPLT_TYPE_EP,
	DAPLT_TYPE_SP,
	DAPLT_TYPE_SRQ,
	DAPLT_TYPE_PEER,
};

/**
 * struct daplt_queue_usage - counts that wrap
 * @posted: posts
 * @done: posts that have finished
 */
struct daplt_queue_usage {
	__u32 posted;
	__u32 done;
};

/**
 * struct daplt_usage - what the process tells of one object, without a system call
 * @type: an &enum daplt_type, or 0 while the record is free
 * @capacity: the most posts that an EP or SRQ can have outstanding
 * @requests: an EP's. A graceful disconnect and the watch for a stall follow these.
 * @receives: an EP's or an SRQ's
 * @pinned: the bytes that an LMR or RMR has pinned
 * @reserved: the process's own
 *
 * DAPLT_LIST_OBJECTS shows these. An IA starts with none. It gains whole pages of
 * them from each mmap() with MAP_SHARED at DAPLT_USAGE_OFFSET, and they are
 * numbered from 1 in that order. Each counts against max_entries (EDQUOT).
 */
struct daplt_usage {
	__u32 type;
	__u32 capacity;
	struct daplt_queue_usage requests;
	struct daplt_queue_usage receives;
	__aligned_u64 pinned;
	__aligned_u64 reserved[4];
};

#define DAPLT_USAGE_OFFSET	0

/* Commands */

#define DAPLT_IOCTL_TYPE	0x1b
#define DAPLT_IOCTL_BASE	0xa0
#define DAPLT_IOCTL(number)	_IO(DAPLT_IOCTL_TYPE, DAPLT_IOCTL_BASE + (number))

/**
 * struct daplt_info - ask about the module; needs no open IA, and is the same in every version
 * @size: sizeof(struct daplt_info)
 * @out_abi: the module's DAPLT_ABI_VERSION
 * @out_version: the module's release
 */
struct daplt_info {
	__u32 size;
	__u32 out_abi;
	char out_version[DAPLT_NAME_SIZE];
};

#define DAPLT_INFO		DAPLT_IOCTL(0)

/**
 * enum daplt_open_flags - which of an IA's settings are given
 * @DAPLT_OPEN_TOS: the type of service; without this it is rdma_cm's default
 */
enum daplt_open_flags {
	DAPLT_OPEN_TOS = 1 << 0,
};

/**
 * struct daplt_ia_open - bind the file, once, to the device and port that have an address
 * @size: sizeof(struct daplt_ia_open)
 * @cause: an &enum daplt_cause
 * @abi: DAPLT_ABI_VERSION
 * @flags: &enum daplt_open_flags
 * @address: a local address, with port 0
 * @keepalive: the seconds between a connection's DAPLT_EVENT_KEEPALIVEs, or 0 for none
 * @tos: the IP type of service for its connects and listeners
 * @reserved: zero
 *
 * The IA stays in the caller's network namespace, as a socket does.
 */
struct daplt_ia_open {
	__u32 size;
	__u32 cause;
	__u32 abi;
	__u32 flags;
	struct daplt_address address;
	__u32 keepalive;
	__u8 tos;
	__u8 reserved[3];
};

#define DAPLT_IA_OPEN		DAPLT_IOCTL(1)

enum daplt_transport {
	DAPLT_TRANSPORT_IB = 1,
	DAPLT_TRANSPORT_ROCE,
	DAPLT_TRANSPORT_IWARP,
};

/**
 * enum daplt_ia_flags - what uverbs does not tell of a device
 * @DAPLT_IA_SOFTIRQ: it is an rxe that works in softirqs; see DAPLT_QP_RECLAIM
 */
enum daplt_ia_flags {
	DAPLT_IA_SOFTIRQ = 1 << 0,
};

/**
 * struct daplt_ia_attr - an IA's device, and the module's limits
 * @device: the RDMA device's name
 * @index: its index, as ibv_get_device_index() gives it
 * @port: its port
 * @pkey_index: of the address's partition
 * @transport: an &enum daplt_transport
 * @flags: &enum daplt_ia_flags
 * @max_objects: the module parameter
 * @max_entries: the module parameter
 * @max_connect_data: bytes of private data in a connect
 * @max_accept_data: bytes of private data in an accept
 * @max_reject_data: bytes of private data in a reject
 * @max_datagram_data: bytes of private data in any of those, for datagram endpoints
 * @reserved: zero
 */
struct daplt_ia_attr {
	char device[DAPLT_NAME_SIZE];
	__u32 index;
	__u32 port;
	__u32 pkey_index;
	__u32 transport;
	__u32 flags;
	__u32 max_objects;
	__u32 max_entries;
	__u32 max_connect_data;
	__u32 max_accept_data;
	__u32 max_reject_data;
	__u32 max_datagram_data;
	__u32 reserved;
};

/**
 * enum daplt_counter - what an IA counts
 * @DAPLT_COUNT_CONNECTS: connects started
 * @DAPLT_COUNT_REQUESTS: requests announced
 * @DAPLT_COUNT_ACCEPTS: requests accepted
 * @DAPLT_COUNT_REJECTS: requests rejected by the consumer
 * @DAPLT_COUNT_OVERFLOWS: requests refused because a backlog or EVD was full
 * @DAPLT_COUNT_ABANDONED: requests whose initiator left, or that aged out
 * @DAPLT_COUNT_ESTABLISHED: connections established, on either side
 * @DAPLT_COUNT_REJECTED: connects rejected, by the peer or its host
 * @DAPLT_COUNT_TIMEOUTS: connects that timed out
 * @DAPLT_COUNT_FAILURES: connects that found no peer, and accepts that failed
 * @DAPLT_COUNT_DISCONNECTS: connections and attempts ended by a disconnect
 * @DAPLT_COUNT_BROKEN: connections broken
 * @DAPLT_COUNTERS: the size of an array of counters, with room for more
 */
enum daplt_counter {
	DAPLT_COUNT_CONNECTS,
	DAPLT_COUNT_REQUESTS,
	DAPLT_COUNT_ACCEPTS,
	DAPLT_COUNT_REJECTS,
	DAPLT_COUNT_OVERFLOWS,
	DAPLT_COUNT_ABANDONED,
	DAPLT_COUNT_ESTABLISHED,
	DAPLT_COUNT_REJECTED,
	DAPLT_COUNT_TIMEOUTS,
	DAPLT_COUNT_FAILURES,
	DAPLT_COUNT_DISCONNECTS,
	DAPLT_COUNT_BROKEN,
	DAPLT_COUNTERS = 16,
};

/**
 * struct daplt_ia_query - ask about the file's IA
 * @size: sizeof(struct daplt_ia_query)
 * @cause: an &enum daplt_cause
 * @out_id: the IA's number in DAPLT_LIST_IAS
 * @reserved: zero
 * @out_address: its address
 * @out_counters: indexed by &enum daplt_counter
 * @out_attr: its device and limits
 */
struct daplt_ia_query {
	__u32 size;
	__u32 cause;
	__u32 out_id;
	__u32 reserved;
	struct daplt_address out_address;
	__aligned_u64 out_counters[DAPLT_COUNTERS];
	struct daplt_ia_attr out_attr;
};

#define DAPLT_IA_QUERY		DAPLT_IOCTL(2)

/**
 * struct daplt_ia_close - free all objects now, and wake every waiter
 * @size: sizeof(struct daplt_ia_close)
 * @cause: an &enum daplt_cause
 *
 * close() does the same, but only once no thread is in a command and nothing is
 * mapped. DAPLT_IA_ACTION and DAPLT_QP_RECLAIM go on working.
 */
struct daplt_ia_close {
	__u32 size;
	__u32 cause;
};

#define DAPLT_IA_CLOSE		DAPLT_IOCTL(3)

/**
 * enum daplt_ia_action_type - work for a thread that stands in for the consumer
 * @DAPLT_ACTION_CHECK_EVD: for about 2 ms nobody has taken the EVD's events, or
 *	polled CQs that have signalled. Do both, and arm the CQs again.
 * @DAPLT_ACTION_DEVICE_GONE: the device failed or is being removed. Every
 *	connection has had its last event. Close the verbs context.
 * @DAPLT_ACTION_DESTROY_QP: a QP for which DAPLT_QP_RECLAIM gave EBUSY is free
 */
enum daplt_ia_action_type {
	DAPLT_ACTION_CHECK_EVD = 1,
	DAPLT_ACTION_DEVICE_GONE,
	DAPLT_ACTION_DESTROY_QP,
};

/**
 * struct daplt_ia_action - take the next action; the file polls readable while there is one
 * @size: sizeof(struct daplt_ia_action)
 * @cause: an &enum daplt_cause
 * @out_type: an &enum daplt_ia_action_type
 * @out_handle: the EVD, or the QP's number
 * @out_context: the EVD's context
 */
struct daplt_ia_action {
	__u32 size;
	__u32 cause;
	__u32 out_type;
	__u32 out_handle;
	__aligned_u64 out_context;
};

#define DAPLT_IA_ACTION		DAPLT_IOCTL(4)

/**
 * struct daplt_free - free an object
 * @size: sizeof(struct daplt_free)
 * @cause: an &enum daplt_cause
 * @handle: the object
 * @type: its &enum daplt_type
 *
 * An endpoint is busy while an SP or a request has it. In any other state it is
 * disconnected abruptly, and reports nothing more. Requests that an SP has
 * announced outlive it.
 */
struct daplt_free {
	__u32 size;
	__u32 cause;
	__u32 handle;
	__u32 type;
};

#define DAPLT_FREE		DAPLT_IOCTL(5)

/**
 * struct daplt_evd_create - create an event dispatcher
 * @size: sizeof(struct daplt_evd_create)
 * @cause: an &enum daplt_cause
 * @context: for events and actions
 * @length: 1 to DAPLT_MAX_EVD_LENGTH. A request is refused while the ring and the
 *	process together hold so many events. Other events are never refused.
 * @channel_fd: a completion channel that nothing else waits on (EBUSY), or -1.
 *	The module watches it until the EVD or the device goes, and never reads it.
 * @out_handle: the EVD
 * @reserved: zero
 * @out_offset: where to mmap() its &struct daplt_ring, with MAP_SHARED
 *
 * It counts as 64 against max_entries.
 */
struct daplt_evd_create {
	__u32 size;
	__u32 cause;
	__aligned_u64 context;
	__u32 length;
	__s32 channel_fd;
	__u32 out_handle;
	__u32 reserved;
	__aligned_u64 out_offset;
};

#define DAPLT_EVD_CREATE	DAPLT_IOCTL(6)

/**
 * enum daplt_evd_flags - an EVD's settings
 * @DAPLT_EVD_DISABLED: it does not trigger its CNO
 */
enum daplt_evd_flags {
	DAPLT_EVD_DISABLED = 1 << 0,
};

/**
 * struct daplt_evd_modify - replace an EVD's settings, and then act as DAPLT_EVD_NOTIFY
 * @size: sizeof(struct daplt_evd_modify)
 * @cause: an &enum daplt_cause
 * @evd: the EVD
 * @length: as for &struct daplt_evd_create
 * @cno: the CNO to trigger, or 0
 * @flags: &enum daplt_evd_flags
 */
struct daplt_evd_modify {
	__u32 size;
	__u32 cause;
	__u32 evd;
	__u32 length;
	__u32 cno;
	__u32 flags;
};

#define DAPLT_EVD_MODIFY	DAPLT_IOCTL(7)

/**
 * struct daplt_evd_wait - fill the ring, and sleep while its sequence has a value
 * @size: sizeof(struct daplt_evd_wait)
 * @cause: an &enum daplt_cause
 * @evd: the EVD
 * @sequence: the value, read before the caller last looked for events
 * @timeout_us: 0, a time, or DAPLT_FOREVER. The time that is left is stored here.
 *
 * An event, a signal of the channel and DAPLT_EVD_NOTIFY each change the
 * sequence. While a thread sleeps here, they do not trigger the CNO, and no other
 * thread may sleep (EBUSY).
 */
struct daplt_evd_wait {
	__u32 size;
	__u32 cause;
	__u32 evd;
	__u32 sequence;
	__aligned_u64 timeout_us;
};

#define DAPLT_EVD_WAIT		DAPLT_IOCTL(8)

/**
 * struct daplt_evd_notify - wake an EVD's waiter, or else its CNO, for the process's own events
 * @size: sizeof(struct daplt_evd_notify)
 * @cause: an &enum daplt_cause
 * @evd: the EVD
 * @reserved: zero
 */
struct daplt_evd_notify {
	__u32 size;
	__u32 cause;
	__u32 evd;
	__u32 reserved;
};

#define DAPLT_EVD_NOTIFY	DAPLT_IOCTL(9)

/**
 * struct daplt_cno_create - create a notification object, to wait on several EVDs
 * @size: sizeof(struct daplt_cno_create)
 * @cause: an &enum daplt_cause
 * @out_handle: the CNO
 * @out_fd: a close-on-exec descriptor for the caller to close. It polls readable
 *	while DAPLT_CNO_WAIT would return an EVD, and hung up once the CNO is freed.
 */
struct daplt_cno_create {
	__u32 size;
	__u32 cause;
	__u32 out_handle;
	__s32 out_fd;
};

#define DAPLT_CNO_CREATE	DAPLT_IOCTL(10)

/**
 * struct daplt_cno_wait - wait for one of a CNO's EVDs to need a look
 * @size: sizeof(struct daplt_cno_wait)
 * @cause: an &enum daplt_cause
 * @cno: the CNO
 * @out_evd: the EVD; 0 if the CNO lost its last EVD during the wait
 * @timeout_us: as for &struct daplt_evd_wait
 * @out_context: the EVD's context
 *
 * An EVD needs one while its ring has events, signals that have not been seen,
 * or the state DAPLT_RING_READY. EVDs take turns.
 */
struct daplt_cno_wait {
	__u32 size;
	__u32 cause;
	__u32 cno;
	__u32 out_evd;
	__aligned_u64 timeout_us;
	__aligned_u64 out_context;
};

#define DAPLT_CNO_WAIT		DAPLT_IOCTL(11)

/**
 * enum daplt_ep_flags - kinds of endpoint
 * @DAPLT_EP_DATAGRAM: unreliable datagrams to many peers, not a connection
 */
enum daplt_ep_flags {
	DAPLT_EP_DATAGRAM = 1 << 0,
};

/**
 * struct daplt_ep_create - create an endpoint
 * @size: sizeof(struct daplt_ep_create)
 * @cause: an &enum daplt_cause
 * @context: for events
 * @request: 0, or a pending request that has no endpoint. The new one is then
 *	tentative until the request is answered.
 * @evd: for its events
 * @usage: the number of its &struct daplt_usage, or 0 if it never has requests outstanding
 * @flags: &enum daplt_ep_flags
 * @out_handle: the endpoint
 */
struct daplt_ep_create {
	__u32 size;
	__u32 cause;
	__aligned_u64 context;
	__aligned_u64 request;
	__u32 evd;
	__u32 usage;
	__u32 flags;
	__u32 out_handle;
};

#define DAPLT_EP_CREATE		DAPLT_IOCTL(12)

/**
 * struct daplt_ep_modify - change the EVD of an endpoint that has not started to connect
 * @size: sizeof(struct daplt_ep_modify)
 * @cause: an &enum daplt_cause
 * @ep: the endpoint
 * @evd: for its events
 */
struct daplt_ep_modify {
	__u32 size;
	__u32 cause;
	__u32 ep;
	__u32 evd;
};

#define DAPLT_EP_MODIFY		DAPLT_IOCTL(13)

/* DAT's endpoint states, apart from their "unconfigured" forms. */
enum daplt_ep_state {
	DAPLT_EP_UNCONNECTED,
	DAPLT_EP_RESERVED,
	DAPLT_EP_PASSIVE_PENDING,
	DAPLT_EP_TENTATIVE,
	DAPLT_EP_ACTIVE_PENDING,
	DAPLT_EP_COMPLETION_PENDING,
	DAPLT_EP_CONNECTED,
	DAPLT_EP_DISCONNECT_PENDING,
	DAPLT_EP_DISCONNECTED,
};

/**
 * struct daplt_ep_query - ask about an endpoint
 * @size: sizeof(struct daplt_ep_query)
 * @cause: an &enum daplt_cause
 * @ep: the endpoint
 * @out_state: an &enum daplt_ep_state
 * @out_local: this end of the current or last connection
 * @out_remote: the other end
 */
struct daplt_ep_query {
	__u32 size;
	__u32 cause;
	__u32 ep;
	__u32 out_state;
	struct daplt_address out_local;
	struct daplt_address out_remote;
};

#define DAPLT_EP_QUERY		DAPLT_IOCTL(14)

enum daplt_qp_flags {
	DAPLT_QP_SRQ = 1 << 0,
};

/**
 * struct daplt_conn_param - what a connect and an accept both need
 * @verbs_fd: the uverbs file that owns the QP
 * @qp_num: a QP of the endpoint's service on the IA's device. On iWARP it must be
 *	in INIT, and in no other attempt or connection (EBUSY).
 * @flags: &enum daplt_qp_flags
 * @reads_in: the most RDMA reads and atomics to serve at once
 * @reads_out: the most to have on the wire at once
 * @data_length: the length of @data
 * @data: private data
 * @peer_context: for a datagram endpoint, the context of a new peer
 * @out_peer: that peer, which the caller must free
 * @reserved: zero
 */
struct daplt_conn_param {
	__s32 verbs_fd;
	__u32 qp_num;
	__u16 flags;
	__u8 reads_in;
	__u8 reads_out;
	__u32 data_length;
	__aligned_u64 data;
	__aligned_u64 peer_context;
	__u32 out_peer;
	__u32 reserved;
};

/**
 * struct daplt_ep_connect - start to connect, or to resolve a datagram peer
 * @size: sizeof(struct daplt_ep_connect)
 * @cause: an &enum daplt_cause
 * @ep: the endpoint
 * @reserved: zero
 * @address: where to
 * @timeout_us: a time, or DAPLT_FOREVER; not 0
 * @param: the QP and the private data
 *
 * Exactly one event reports the outcome.
 */
struct daplt_ep_connect {
	__u32 size;
	__u32 cause;
	__u32 ep;
	__u32 reserved;
	struct daplt_address address;
	__aligned_u64 timeout_us;
	struct daplt_conn_param param;
};

#define DAPLT_EP_CONNECT	DAPLT_IOCTL(15)

enum daplt_disconnect_flags {
	DAPLT_DISCONNECT_GRACEFUL = 1 << 0,
};

/**
 * struct daplt_ep_disconnect - end a connection, or an attempt at one
 * @size: sizeof(struct daplt_ep_disconnect)
 * @cause: an &enum daplt_cause
 * @ep: the endpoint
 * @flags: &enum daplt_disconnect_flags
 *
 * If the usage record shows requests, a graceful one waits for DAPLT_REPORT_DRAINED.
 * A datagram endpoint is connected from its first connect or accept, with no event.
 */
struct daplt_ep_disconnect {
	__u32 size;
	__u32 cause;
	__u32 ep;
	__u32 flags;
};

#define DAPLT_EP_DISCONNECT	DAPLT_IOCTL(16)

/**
 * struct daplt_ep_reset - make a disconnected endpoint unconnected
 * @size: sizeof(struct daplt_ep_reset)
 * @cause: an &enum daplt_cause
 * @ep: the endpoint
 * @reserved: zero
 *
 * ENOBUFS means that its events have not yet all fitted into the ring.
 */
struct daplt_ep_reset {
	__u32 size;
	__u32 cause;
	__u32 ep;
	__u32 reserved;
};

#define DAPLT_EP_RESET		DAPLT_IOCTL(17)

/**
 * enum daplt_report - what the process knows of a QP
 * @DAPLT_REPORT_READY: it is in RTS: send the RTU or the REP
 * @DAPLT_REPORT_NOT_READY: it could not be taken there
 * @DAPLT_REPORT_TRAFFIC: a message has arrived, so do not wait for the RTU
 * @DAPLT_REPORT_DRAINED: its requests have finished
 * @DAPLT_REPORT_FAILED: a transfer or the QP itself failed
 * @DAPLT_REPORT_SILENT: the peer has stopped answering
 * @DAPLT_REPORT_BROKEN: an end with DAPLT_EVENT_BY_PEER followed a failure here.
 *	This corrects only the counters and the &enum daplt_end.
 */
enum daplt_report {
	DAPLT_REPORT_READY = 1,
	DAPLT_REPORT_NOT_READY,
	DAPLT_REPORT_TRAFFIC,
	DAPLT_REPORT_DRAINED,
	DAPLT_REPORT_FAILED,
	DAPLT_REPORT_SILENT,
	DAPLT_REPORT_BROKEN,
};

/**
 * struct daplt_ep_report - give the state machine an input
 * @size: sizeof(struct daplt_ep_report)
 * @cause: an &enum daplt_cause
 * @ep: the endpoint
 * @qp_num: the QP that this is about
 * @report: an &enum daplt_report
 * @reserved: zero
 *
 * It is ignored if the QP is not the connection's, or the state has no use for it.
 */
struct daplt_ep_report {
	__u32 size;
	__u32 cause;
	__u32 ep;
	__u32 qp_num;
	__u32 report;
	__u32 reserved;
};

#define DAPLT_EP_REPORT		DAPLT_IOCTL(18)

/**
 * struct daplt_qp_reclaim - wait for the kernel's calls on a QP whose connection has ended
 * @size: sizeof(struct daplt_qp_reclaim)
 * @cause: an &enum daplt_cause
 * @qp_num: the QP
 * @reserved: zero
 *
 * On iWARP the QP of an attempt that failed may be changed only after this.
 * EBUSY means that it may be changed, but that destroying it would wait for the
 * network: DAPLT_ACTION_DESTROY_QP will follow. With DAPLT_IA_SOFTIRQ this waits
 * for the softirqs that are running. Nothing else needs it.
 */
struct daplt_qp_reclaim {
	__u32 size;
	__u32 cause;
	__u32 qp_num;
	__u32 reserved;
};

#define DAPLT_QP_RECLAIM	DAPLT_IOCTL(19)

/**
 * struct daplt_sp_create - listen on the IA's address
 * @size: sizeof(struct daplt_sp_create)
 * @cause: an &enum daplt_cause
 * @context: for events
 * @evd: for requests
 * @ep: 0, or an unconnected endpoint to reserve for the one request that the SP then takes
 * @port: in host order; 0 picks a free one
 * @out_port: the port
 * @out_handle: the SP
 * @reserved: zero
 *
 * Its backlog holds 256 unanswered requests, or the EVD's length if that is more.
 * On iWARP it counts as 1,024 against max_entries.
 */
struct daplt_sp_create {
	__u32 size;
	__u32 cause;
	__aligned_u64 context;
	__u32 evd;
	__u32 ep;
	__u32 port;
	__u32 out_port;
	__u32 out_handle;
	__u32 reserved;
};

#define DAPLT_SP_CREATE		DAPLT_IOCTL(20)

/**
 * struct daplt_request_accept - accept a request
 * @size: sizeof(struct daplt_request_accept)
 * @cause: an &enum daplt_cause
 * @request: the cookie from its event
 * @param: the QP and the private data
 * @ep: an unconnected endpoint of the request's service; or, if the request has
 *	its own, that one (EINVAL)
 * @out_make_ready: 1 if the caller is now to act as for DAPLT_EVENT_MAKE_READY;
 *	0 on iWARP, for a datagram endpoint, in time-wait, or if the accept has failed already
 * @out_reads_in: the negotiated limit
 * @out_reads_out: the negotiated limit
 * @reserved: zero
 * @out_path: for the QP
 *
 * Exactly one event reports the outcome, even if the initiator has left.
 */
struct daplt_request_accept {
	__u32 size;
	__u32 cause;
	__aligned_u64 request;
	struct daplt_conn_param param;
	__u32 ep;
	__u8 out_make_ready;
	__u8 out_reads_in;
	__u8 out_reads_out;
	__u8 reserved;
	struct daplt_path out_path;
};

#define DAPLT_REQUEST_ACCEPT	DAPLT_IOCTL(21)

/**
 * struct daplt_request_reject - reject a request; its own endpoint becomes unconnected
 * @size: sizeof(struct daplt_request_reject)
 * @cause: an &enum daplt_cause
 * @request: the cookie from its event
 * @data: private data
 * @data_length: its length
 * @reserved: zero
 */
struct daplt_request_reject {
	__u32 size;
	__u32 cause;
	__aligned_u64 request;
	__aligned_u64 data;
	__u32 data_length;
	__u32 reserved;
};

#define DAPLT_REQUEST_REJECT	DAPLT_IOCTL(22)

/**
 * struct daplt_request_handoff - move a request to another SP; its own endpoint becomes unconnected
 * @size: sizeof(struct daplt_request_handoff)
 * @cause: an &enum daplt_cause
 * @request: the cookie from its event
 * @port: of an SP of the same user on the same address, in any process
 * @reserved: zero
 *
 * A missing (ECONNREFUSED), foreign (EPERM) or full (ENOBUFS) target leaves the request pending.
 */
struct daplt_request_handoff {
	__u32 size;
	__u32 cause;
	__aligned_u64 request;
	__u32 port;
	__u32 reserved;
};

#define DAPLT_REQUEST_HANDOFF	DAPLT_IOCTL(23)

/**
 * struct daplt_list_ias - describe the next open IA; needs no open IA
 * @size: sizeof(struct daplt_list_ias)
 * @cause: an &enum daplt_cause
 * @after: 0, or the previous @out_id. ENOENT ends the list.
 * @out_id: the IA's number
 * @out_pid: the process that opened it, or 0 if the caller cannot see that
 * @out_uid: the user who opened it
 * @out_port: the device's port
 * @out_lost: 1 if the device has been removed
 * @out_command: the process's name
 * @out_device: the device's name
 * @out_address: the IA's address
 * @out_counters: indexed by &enum daplt_counter
 *
 * The caller sees the IAs of its network namespace, and without CAP_NET_ADMIN
 * there only those of its own user.
 */
struct daplt_list_ias {
	__u32 size;
	__u32 cause;
	__u32 after;
	__u32 out_id;
	__u32 out_pid;
	__u32 out_uid;
	__u32 out_port;
	__u32 out_lost;
	char out_command[16];
	char out_device[DAPLT_NAME_SIZE];
	struct daplt_address out_address;
	__aligned_u64 out_counters[DAPLT_COUNTERS];
};

#define DAPLT_LIST_IAS		DAPLT_IOCTL(24)

/**
 * enum daplt_end - why an endpoint's last connection, or attempt at one, ended
 * @DAPLT_END_NONE: it has not
 * @DAPLT_END_LOCAL_DISCONNECT: the consumer disconnected
 * @DAPLT_END_PEER_DISCONNECT: the peer disconnected, exited or gave up
 * @DAPLT_END_REJECTED: the peer's consumer rejected the connect
 * @DAPLT_END_REFUSED: the peer's host refused it: no listener, or a full one
 * @DAPLT_END_UNREACHABLE: no route or neighbour, or the transport gave up
 * @DAPLT_END_TIMED_OUT: the connect's time-out ran out, or peer_timeout for an accept
 * @DAPLT_END_LOCAL_ERROR: this host could not ready the QP, or send a message
 * @DAPLT_END_QP_ERROR: a transfer or the QP failed
 * @DAPLT_END_PEER_SILENT: the peer stopped answering
 * @DAPLT_END_DEVICE_LOST: the device failed or was removed
 */
enum daplt_end {
	DAPLT_END_NONE,
	DAPLT_END_LOCAL_DISCONNECT,
	DAPLT_END_PEER_DISCONNECT,
	DAPLT_END_REJECTED,
	DAPLT_END_REFUSED,
	DAPLT_END_UNREACHABLE,
	DAPLT_END_TIMED_OUT,
	DAPLT_END_LOCAL_ERROR,
	DAPLT_END_QP_ERROR,
	DAPLT_END_PEER_SILENT,
	DAPLT_END_DEVICE_LOST,
};

/* A PZ, LMR, RMR or SRQ is listed as this plus the number of its usage record. */
#define DAPLT_USAGE_HANDLE	0x80000000U

/**
 * struct daplt_list_objects - describe the next object of a listed IA; needs no open IA
 * @size: sizeof(struct daplt_list_objects)
 * @cause: an &enum daplt_cause
 * @ia: the IA's number
 * @after: 0, or the previous @out_handle. ENOENT ends the list.
 * @out_handle: the object
 * @out_type: its &enum daplt_type
 * @out_state: an endpoint's &enum daplt_ep_state
 * @out_used: an SP's pending requests, an EVD's queued events, or an SRQ's
 *	or endpoint's outstanding posts
 * @out_capacity: the most that it can have of those
 * @out_end: a disconnected endpoint's &enum daplt_end
 * @out_pinned: the bytes that an LMR or RMR has pinned
 * @out_local: an SP's or endpoint's address
 * @out_remote: an endpoint's or peer's remote address
 *
 * What comes from a usage record or a ring is the listed process's word.
 */
struct daplt_list_objects {
	__u32 size;
	__u32 cause;
	__u32 ia;
	__u32 after;
	__u32 out_handle;
	__u32 out_type;
	__u32 out_state;
	__u32 out_used;
	__u32 out_capacity;
	__u32 out_end;
	__aligned_u64 out_pinned;
	struct daplt_address out_local;
	struct daplt_address out_remote;
};

#define DAPLT_LIST_OBJECTS	DAPLT_IOCTL(25)

#endif
