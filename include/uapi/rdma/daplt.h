/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
#ifndef _UAPI_RDMA_DAPLT_H
#define _UAPI_RDMA_DAPLT_H

#include <linux/ioctl.h>
#include <linux/types.h>

/**
 * DOC: General rules
 *
 * One open file of /dev/daplt is one interface adapter (IA). It belongs to the
 * address space that opened it, and closing it frees all of its objects.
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
 * - EFAULT: a bad pointer, or memory that cannot be registered with these rights.
 * - EPERM: the file belongs to another address space, the port needs
 *   CAP_NET_BIND_SERVICE, or the service point belongs to another user.
 * - ENOENT: no such handle or request, or an object of the wrong kind.
 * - EBUSY: another object uses this one.
 * - EBADFD: the file or object is in the wrong state for this command.
 * - EOPNOTSUPP: the device or the endpoint's service cannot do this.
 * - ENODEV: the device has been removed.
 * - EIO: the device failed the operation.
 *
 * Opening and addressing:
 *
 * - EPROTO: the module does not speak this ABI version.
 * - ENONET: the caller is outside the initial network namespace.
 * - EAFNOSUPPORT: the address is malformed, or not of the IA's family.
 * - EADDRNOTAVAIL: the IA's address is not, or no longer, one of this host's.
 * - ENXIO: no RDMA device has the address.
 * - EPROTONOSUPPORT: the device's driver is not supported.
 * - EADDRINUSE: the port is taken, or none is free.
 * - ESRCH: no service point listens on the port.
 *
 * Posting:
 *
 * - ENOKEY: a segment names no LMR.
 * - EXDEV: the objects are in different protection zones.
 * - EACCES: the memory lacks the rights that the operation needs.
 * - ERANGE: a segment lies outside its memory.
 * - EMSGSIZE: the transfer or region has a length that is not allowed.
 * - ENOBUFS: the queue is full.
 *
 * Waiting:
 *
 * - ETIMEDOUT: the time ran out.
 * - EINTR: a signal handler ran.
 * - ECANCELED: the object was freed, or the IA closed.
 *
 * Limits:
 *
 * - ENOMEM: out of memory, in the system, the memory cgroup or the device.
 * - EMFILE: out of file descriptors.
 * - ENOLCK: past RLIMIT_MEMLOCK.
 * - EUSERS: past the rdma cgroup's limit.
 * - EDQUOT: past the module parameter max_objects.
 * - EOVERFLOW: past the module parameter max_entries.
 */

#define DAPLT_ABI_VERSION	1

#define DAPLT_NAME_SIZE		64
#define DAPLT_PRIVATE_DATA_SIZE	256
#define DAPLT_FOREVER		(~(__u64)0)
#define DAPLT_NO_WATERMARK	(~(__u32)0)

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

/* Events */

/**
 * enum daplt_event_type - what an event reports, and in which fields
 * @DAPLT_EVENT_TRANSFER: a post ended. The object is the EP; op, cookie and
 *	length are the post's; status is an &enum daplt_status; data is the
 *	immediate value or the invalidated key.
 * @DAPLT_EVENT_BIND: a bind ended. The object is the RMR; cookie and status as above.
 * @DAPLT_EVENT_REQUEST: a connection request arrived. The object is the SP;
 *	cookie names the request; length is its private data's; data is the SP's port.
 * @DAPLT_EVENT_CONNECTION: the object is the EP; status is an &enum daplt_outcome;
 *	length is that of the private data that DAPLT_EP_QUERY now returns.
 * @DAPLT_EVENT_PEER: a datagram peer was resolved, or not. The object is the EP;
 *	status is an &enum daplt_outcome; data is the peer's handle, and cookie its
 *	context; length is that of the private data that DAPLT_PEER_QUERY returns.
 * @DAPLT_EVENT_ASYNC: status is an &enum daplt_alarm, which tells the object's kind.
 * @DAPLT_EVENT_SOFTWARE: cookie is what DAPLT_EVD_POST was given.
 */
enum daplt_event_type {
	DAPLT_EVENT_TRANSFER = 1,
	DAPLT_EVENT_BIND,
	DAPLT_EVENT_REQUEST,
	DAPLT_EVENT_CONNECTION,
	DAPLT_EVENT_PEER,
	DAPLT_EVENT_ASYNC,
	DAPLT_EVENT_SOFTWARE,
};

/* How a post ended. The values are those of DAT_DTO_COMPLETION_STATUS. */
enum daplt_status {
	DAPLT_STATUS_SUCCESS,
	DAPLT_STATUS_FLUSHED,
	DAPLT_STATUS_LOCAL_LENGTH,
	DAPLT_STATUS_LOCAL_EP,
	DAPLT_STATUS_LOCAL_PROTECTION,
	DAPLT_STATUS_BAD_RESPONSE,
	DAPLT_STATUS_REMOTE_ACCESS,
	DAPLT_STATUS_REMOTE_RESPONDER,
	DAPLT_STATUS_TRANSPORT,
	DAPLT_STATUS_RECEIVER_NOT_READY,
	DAPLT_STATUS_PARTIAL_PACKET,
	DAPLT_STATUS_BIND_FAILED,
};

/* What became of a connection. The values are the low bits of DAT's event numbers. */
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
 * enum daplt_alarm - the causes of asynchronous events
 * @DAPLT_ALARM_IA_LOST: the device failed or was removed (no object)
 * @DAPLT_ALARM_EVD_OVERFLOW: a request was refused because this EVD, or the
 *	backlog of an SP that feeds it, was full
 * @DAPLT_ALARM_EVD_ERROR: one of the EVD's completion queues failed
 * @DAPLT_ALARM_EP_ERROR: the device failed the EP's queue pair
 * @DAPLT_ALARM_EP_LEFT_SRQ: the EP's connection ended, and it takes no more shared receives
 * @DAPLT_ALARM_EP_WATERMARK: the EP passed its soft high watermark
 * @DAPLT_ALARM_SRQ_ERROR: the SRQ failed
 * @DAPLT_ALARM_SRQ_WATERMARK: the SRQ fell below its low watermark
 *
 * An alarm that is still waiting for room in the ring is not raised a second time.
 */
enum daplt_alarm {
	DAPLT_ALARM_IA_LOST = 1,
	DAPLT_ALARM_EVD_OVERFLOW,
	DAPLT_ALARM_EVD_ERROR,
	DAPLT_ALARM_EP_ERROR,
	DAPLT_ALARM_EP_LEFT_SRQ,
	DAPLT_ALARM_EP_WATERMARK,
	DAPLT_ALARM_SRQ_ERROR,
	DAPLT_ALARM_SRQ_WATERMARK,
};

/**
 * enum daplt_event_flags - details of an event
 * @DAPLT_EVENT_DATAGRAM: the transfer or request is a datagram endpoint's
 * @DAPLT_EVENT_PASSIVE: the peer came from an accepted request
 * @DAPLT_EVENT_IMMEDIATE: the receive carries an immediate value
 * @DAPLT_EVENT_WRITTEN: the receive was consumed by an RDMA write, of length bytes
 * @DAPLT_EVENT_INVALIDATED: the receive invalidated a key
 */
enum daplt_event_flags {
	DAPLT_EVENT_DATAGRAM = 1 << 0,
	DAPLT_EVENT_PASSIVE = 1 << 1,
	DAPLT_EVENT_IMMEDIATE = 1 << 2,
	DAPLT_EVENT_WRITTEN = 1 << 3,
	DAPLT_EVENT_INVALIDATED = 1 << 4,
};

/**
 * struct daplt_event - an entry of an event ring
 * @type: an &enum daplt_event_type, which explains the other fields
 * @status: the result or cause
 * @op: an &enum daplt_op
 * @flags: &enum daplt_event_flags
 * @handle: the object, which may have been freed since
 * @context: the object's context
 * @cookie: names the post or request
 * @length: in bytes
 * @data: a further value
 */
struct daplt_event {
	__u8 type;
	__u8 status;
	__u8 op;
	__u8 flags;
	__u32 handle;
	__aligned_u64 context;
	__aligned_u64 cookie;
	__u32 length;
	__u32 data;
};

/**
 * struct daplt_ring_header - the start of an EVD's mapping
 * @tail: how many events the module has written; load it with acquire order
 * @waiting: how many more the module holds, for lack of room in the ring
 * @calm: not 0 while the device has signalled no completion that the module has
 *	yet to take; load it with acquire order. For some EVDs it is always 0.
 * @reserved0: keeps the two sides on separate cache lines
 * @head: how many events the process has taken; store it with release order
 * @reserved1: zero
 *
 * The counters wrap, and event number n is entry n % entries. A process that
 * finds the ring empty calls DAPLT_EVD_WAIT with a threshold of 0 if @waiting
 * is not 0, or if the EVD takes completions and @calm is 0. Either way it then
 * looks at @tail again. The module reads only @head, and a wrong value costs
 * nobody but the ring's owner any events.
 */
struct daplt_ring_header {
	__u32 tail;
	__u32 waiting;
	__u32 calm;
	__u32 reserved0[13];
	__u32 head;
	__u32 reserved1[15];
};

/**
 * struct daplt_ring_layout - how to map a ring, with MAP_SHARED
 * @offset: for mmap() on the IA's file
 * @length: for mmap()
 * @first: where entry 0 starts, in bytes from the header
 * @entries: how many there are; a power of two, at least the EVD's length
 * @entry_size: the distance between entries
 */
struct daplt_ring_layout {
	__aligned_u64 offset;
	__u32 length;
	__u32 first;
	__u32 entries;
	__u32 entry_size;
};

/* Commands */

#define DAPLT_IOCTL_TYPE	0x1b
#define DAPLT_IOCTL_BASE	0xa0
#define DAPLT_IOCTL(number)	_IO(DAPLT_IOCTL_TYPE, DAPLT_IOCTL_BASE + (number))

/**
 * struct daplt_info - ask about the module; needs no open IA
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
 * struct daplt_ia_open - bind the file to the device and port that have an address
 * @size: sizeof(struct daplt_ia_open)
 * @abi: DAPLT_ABI_VERSION
 * @address: a local address, with port 0
 *
 * A file can be bound once.
 */
struct daplt_ia_open {
	__u32 size;
	__u32 abi;
	struct daplt_address address;
};

#define DAPLT_IA_OPEN		DAPLT_IOCTL(1)

enum daplt_transport {
	DAPLT_TRANSPORT_IB = 1,
	DAPLT_TRANSPORT_ROCE,
	DAPLT_TRANSPORT_IWARP,
};

/**
 * enum daplt_ia_caps - what only some devices do
 * @DAPLT_CAP_IMMEDIATE: DAPLT_OP_WRITE_IMMEDIATE
 * @DAPLT_CAP_ATOMIC: DAPLT_OP_FETCH_ADD and DAPLT_OP_COMPARE_SWAP
 * @DAPLT_CAP_DATAGRAM: datagram endpoints
 * @DAPLT_CAP_INVALIDATE: DAPLT_OP_SEND_INVALIDATE
 * @DAPLT_CAP_SRQ_GROW: an SRQ can grow past the depth it was created with
 * @DAPLT_CAP_SOLICITED: DAPLT_EP_SOLICITED_ONLY takes effect; without this,
 *	every receive wakes a waiter
 * @DAPLT_CAP_READ_NEEDS_REMOTE_WRITE: the sink of a read needs DAPLT_REMOTE_WRITE
 */
enum daplt_ia_caps {
	DAPLT_CAP_IMMEDIATE = 1 << 0,
	DAPLT_CAP_ATOMIC = 1 << 1,
	DAPLT_CAP_DATAGRAM = 1 << 2,
	DAPLT_CAP_INVALIDATE = 1 << 3,
	DAPLT_CAP_SRQ_GROW = 1 << 4,
	DAPLT_CAP_SOLICITED = 1 << 5,
	DAPLT_CAP_READ_NEEDS_REMOTE_WRITE = 1 << 6,
};

/**
 * struct daplt_ia_attr - an IA's device, and its limits
 * @device: the RDMA device's name
 * @firmware_version: as the device gives it
 * @max_lmr_length: bytes in an LMR
 * @port: the device's port
 * @transport: an &enum daplt_transport
 * @caps: &enum daplt_ia_caps
 * @vendor_id: as the device gives it
 * @part_id: as the device gives it
 * @hardware_version: as the device gives it
 * @mtu: the port's, in bytes: the longest datagram
 * @max_transfer: bytes in one post
 * @max_pzs: protection zones
 * @max_lmrs: LMRs, and RMRs
 * @max_evds: EVDs
 * @max_eps: endpoints
 * @max_srqs: SRQs
 * @max_evd_length: events in an EVD
 * @max_depth: outstanding requests, or receives, on an endpoint
 * @max_segments: segments in an endpoint's post
 * @max_srq_depth: outstanding receives on an SRQ
 * @max_srq_segments: segments in an SRQ's post
 * @max_reads_in: RDMA reads that an endpoint serves at once
 * @max_reads_out: RDMA reads that an endpoint has on the wire at once
 * @max_total_reads_in: RDMA reads that the device serves at once
 * @max_connect_data: bytes of private data in a connect
 * @max_accept_data: bytes of private data in an accept
 * @max_reject_data: bytes of private data in a reject
 * @max_datagram_data: bytes of private data in any of those, for datagram endpoints
 * @max_invalidate_length: the longest RMR window that a peer is sure to be able to invalidate
 */
struct daplt_ia_attr {
	char device[DAPLT_NAME_SIZE];
	__aligned_u64 firmware_version;
	__aligned_u64 max_lmr_length;
	__u32 port;
	__u32 transport;
	__u32 caps;
	__u32 vendor_id;
	__u32 part_id;
	__u32 hardware_version;
	__u32 mtu;
	__u32 max_transfer;
	__u32 max_pzs;
	__u32 max_lmrs;
	__u32 max_evds;
	__u32 max_eps;
	__u32 max_srqs;
	__u32 max_evd_length;
	__u32 max_depth;
	__u32 max_segments;
	__u32 max_srq_depth;
	__u32 max_srq_segments;
	__u32 max_reads_in;
	__u32 max_reads_out;
	__u32 max_total_reads_in;
	__u32 max_connect_data;
	__u32 max_accept_data;
	__u32 max_reject_data;
	__u32 max_datagram_data;
	__u32 max_invalidate_length;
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
 * @out_id: the IA's number in DAPLT_LIST_IAS
 * @out_address: its address
 * @out_counters: indexed by &enum daplt_counter
 * @out_attr: its device and limits
 */
struct daplt_ia_query {
	__u32 size;
	__u32 out_id;
	struct daplt_address out_address;
	__aligned_u64 out_counters[DAPLT_COUNTERS];
	struct daplt_ia_attr out_attr;
};

#define DAPLT_IA_QUERY		DAPLT_IOCTL(2)

/**
 * struct daplt_ia_close - free all objects now, and wake every waiter
 * @size: sizeof(struct daplt_ia_close)
 * @reserved: zero
 *
 * close() does the same, but only once no thread is in a command and no ring is mapped.
 */
struct daplt_ia_close {
	__u32 size;
	__u32 reserved;
};

#define DAPLT_IA_CLOSE		DAPLT_IOCTL(3)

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
 * struct daplt_free - free an object
 * @size: sizeof(struct daplt_free)
 * @handle: the object
 * @type: its &enum daplt_type
 * @reserved: zero
 *
 * An endpoint cannot be freed while an SP or a request has it (EBADFD). In any
 * other state it is disconnected abruptly, and reports nothing more. Requests
 * that an SP has announced outlive it. Only a bound RMR makes an LMR busy.
 */
struct daplt_free {
	__u32 size;
	__u32 handle;
	__u32 type;
	__u32 reserved;
};

#define DAPLT_FREE		DAPLT_IOCTL(4)

/**
 * struct daplt_pz_create - create a protection zone
 * @size: sizeof(struct daplt_pz_create)
 * @out_handle: the zone
 */
struct daplt_pz_create {
	__u32 size;
	__u32 out_handle;
};

#define DAPLT_PZ_CREATE		DAPLT_IOCTL(5)

/* The values are those of DAT_MEM_PRIV_FLAGS. Either local right lets memory be sent. */
enum daplt_rights {
	DAPLT_LOCAL_READ = 0x01,
	DAPLT_REMOTE_READ = 0x02,
	DAPLT_LOCAL_WRITE = 0x10,
	DAPLT_REMOTE_WRITE = 0x20,
	DAPLT_REMOTE_ATOMIC = 0x40,
};

/**
 * struct daplt_lmr_create - pin and register memory
 * @size: sizeof(struct daplt_lmr_create)
 * @pz: the protection zone
 * @address: the first byte
 * @length: at least 1
 * @rights: &enum daplt_rights
 * @out_handle: the LMR, which segments name
 * @out_key: what a peer names it by; 0 if it has no remote rights
 * @reserved: zero
 */
struct daplt_lmr_create {
	__u32 size;
	__u32 pz;
	__aligned_u64 address;
	__aligned_u64 length;
	__u32 rights;
	__u32 out_handle;
	__u32 out_key;
	__u32 reserved;
};

#define DAPLT_LMR_CREATE	DAPLT_IOCTL(6)

/**
 * struct daplt_segment - part of an LMR, laid out as DAT_LMR_TRIPLET is
 * @address: the first byte
 * @length: in bytes; a segment of length 0 is skipped, unchecked
 * @lmr: the LMR's handle
 */
struct daplt_segment {
	__aligned_u64 address;
	__u32 length;
	__u32 lmr;
};

/**
 * struct daplt_lmr_sync - check a segment, and order the processor's accesses with the device's
 * @size: sizeof(struct daplt_lmr_sync)
 * @reserved: zero
 * @segment: the memory
 */
struct daplt_lmr_sync {
	__u32 size;
	__u32 reserved;
	struct daplt_segment segment;
};

#define DAPLT_LMR_SYNC		DAPLT_IOCTL(7)

/**
 * struct daplt_rmr_create - create an unbound window
 * @size: sizeof(struct daplt_rmr_create)
 * @pz: the protection zone
 * @context: for events
 * @out_handle: the RMR
 * @reserved: zero
 */
struct daplt_rmr_create {
	__u32 size;
	__u32 pz;
	__aligned_u64 context;
	__u32 out_handle;
	__u32 reserved;
};

#define DAPLT_RMR_CREATE	DAPLT_IOCTL(8)

/**
 * enum daplt_post_flags - how a post or bind completes; the first four are DAT's values
 * @DAPLT_POST_SUPPRESS: no event if it succeeds (requests only)
 * @DAPLT_POST_SOLICITED: the receive that it consumes wakes the peer (sends and
 *	immediate writes only)
 * @DAPLT_POST_QUIET: its event wakes nobody if it succeeds; the endpoint must allow this
 * @DAPLT_POST_FENCE: start only when earlier reads have ended (requests only)
 * @DAPLT_POST_WINDOW: the one segment of a read names an RMR's key in place of an LMR
 */
enum daplt_post_flags {
	DAPLT_POST_SUPPRESS = 0x01,
	DAPLT_POST_SOLICITED = 0x02,
	DAPLT_POST_QUIET = 0x04,
	DAPLT_POST_FENCE = 0x08,
	DAPLT_POST_WINDOW = 0x100,
};

/**
 * struct daplt_rmr_bind - bind, rebind or unbind a window, in order with an endpoint's requests
 * @size: sizeof(struct daplt_rmr_bind)
 * @rmr: the RMR
 * @ep: a connected or disconnected endpoint in the same zone
 * @flags: &enum daplt_post_flags
 * @cookie: for the event
 * @segment: the memory; length 0 unbinds
 * @rights: &enum daplt_rights. Reading needs an LMR with DAPLT_LOCAL_READ, and
 *	writing one with DAPLT_LOCAL_WRITE.
 * @out_key: what a peer names the window by
 *
 * The RMR's previous key stops working. A bind that does not succeed leaves it unbound.
 */
struct daplt_rmr_bind {
	__u32 size;
	__u32 rmr;
	__u32 ep;
	__u32 flags;
	__aligned_u64 cookie;
	struct daplt_segment segment;
	__u32 rights;
	__u32 out_key;
};

#define DAPLT_RMR_BIND		DAPLT_IOCTL(9)

/**
 * struct daplt_rmr_query - ask what a window is bound to; all zero if nothing
 * @size: sizeof(struct daplt_rmr_query)
 * @rmr: the RMR
 * @out_segment: the memory
 * @out_rights: &enum daplt_rights
 * @out_key: what a peer names it by
 */
struct daplt_rmr_query {
	__u32 size;
	__u32 rmr;
	struct daplt_segment out_segment;
	__u32 out_rights;
	__u32 out_key;
};

#define DAPLT_RMR_QUERY		DAPLT_IOCTL(10)

/**
 * enum daplt_evd_streams - the events that an EVD takes
 * @DAPLT_EVD_SOFTWARE: from DAPLT_EVD_POST
 * @DAPLT_EVD_REQUESTS: from SPs
 * @DAPLT_EVD_TRANSFERS: from posts
 * @DAPLT_EVD_CONNECTIONS: from endpoints' connections and peers
 * @DAPLT_EVD_BINDS: from binds
 * @DAPLT_EVD_ALARMS: the IA's asynchronous events; one EVD at a time (EBUSY)
 *
 * The values are those of DAT_EVD_FLAGS. An EVD without the stream that a
 * command needs is of the wrong kind.
 */
enum daplt_evd_streams {
	DAPLT_EVD_SOFTWARE = 0x001,
	DAPLT_EVD_REQUESTS = 0x010,
	DAPLT_EVD_TRANSFERS = 0x020,
	DAPLT_EVD_CONNECTIONS = 0x040,
	DAPLT_EVD_BINDS = 0x080,
	DAPLT_EVD_ALARMS = 0x100,
};

/**
 * struct daplt_evd_create - create an event dispatcher
 * @size: sizeof(struct daplt_evd_create)
 * @streams: &enum daplt_evd_streams; may be none
 * @context: for alarms and for the CNO
 * @length: at least 1. It bounds software events, requests and the threshold.
 *	Other events are never refused: they wait in the module for room.
 * @cno: a CNO to trigger, or 0
 * @out_handle: the EVD
 * @reserved: zero
 * @out_ring: its ring
 */
struct daplt_evd_create {
	__u32 size;
	__u32 streams;
	__aligned_u64 context;
	__u32 length;
	__u32 cno;
	__u32 out_handle;
	__u32 reserved;
	struct daplt_ring_layout out_ring;
};

#define DAPLT_EVD_CREATE	DAPLT_IOCTL(11)

/**
 * struct daplt_evd_resize - give an EVD a new length and a new ring
 * @size: sizeof(struct daplt_evd_resize)
 * @evd: the EVD
 * @length: no less than the number of queued events (EBADFD)
 * @reserved: zero
 * @out_ring: the new ring, which has the queued events and the old one's counters
 *
 * The caller takes no event from the old ring once this has started, and unmaps it afterwards.
 */
struct daplt_evd_resize {
	__u32 size;
	__u32 evd;
	__u32 length;
	__u32 reserved;
	struct daplt_ring_layout out_ring;
};

#define DAPLT_EVD_RESIZE	DAPLT_IOCTL(12)

/**
 * enum daplt_evd_settings - what DAPLT_EVD_MODIFY changes
 * @DAPLT_EVD_DISABLED: the EVD does not trigger its CNO
 * @DAPLT_EVD_UNWAITABLE: a wait fails with EBADFD, even one in progress
 * @DAPLT_EVD_CNO: the CNO (in the mask only)
 */
enum daplt_evd_settings {
	DAPLT_EVD_DISABLED = 1 << 0,
	DAPLT_EVD_UNWAITABLE = 1 << 1,
	DAPLT_EVD_CNO = 1 << 2,
};

/**
 * struct daplt_evd_modify - change an EVD's settings
 * @size: sizeof(struct daplt_evd_modify)
 * @evd: the EVD
 * @mask: the &enum daplt_evd_settings to change
 * @settings: their new values
 * @cno: the new CNO, or 0
 * @reserved: zero
 */
struct daplt_evd_modify {
	__u32 size;
	__u32 evd;
	__u32 mask;
	__u32 settings;
	__u32 cno;
	__u32 reserved;
};

#define DAPLT_EVD_MODIFY	DAPLT_IOCTL(13)

/**
 * struct daplt_evd_wait - fill the ring, and sleep until it has enough events
 * @size: sizeof(struct daplt_evd_wait)
 * @evd: the EVD
 * @timeout_us: 0, a time, or DAPLT_FOREVER. A signal stores the time that is left.
 * @threshold: how many events, up to the EVD's length; 0 only fills the ring
 * @reserved: zero
 *
 * Quiet events count, but do not end a sleep. Only one thread can sleep on an
 * EVD (EBADFD), and its CNO is not triggered meanwhile.
 */
struct daplt_evd_wait {
	__u32 size;
	__u32 evd;
	__aligned_u64 timeout_us;
	__u32 threshold;
	__u32 reserved;
};

#define DAPLT_EVD_WAIT		DAPLT_IOCTL(14)

/**
 * struct daplt_evd_post - queue a software event
 * @size: sizeof(struct daplt_evd_post)
 * @evd: the EVD
 * @cookie: for the event
 */
struct daplt_evd_post {
	__u32 size;
	__u32 evd;
	__aligned_u64 cookie;
};

#define DAPLT_EVD_POST		DAPLT_IOCTL(15)

enum daplt_cno_flags {
	DAPLT_CNO_DESCRIPTOR = 1 << 0,
};

/**
 * struct daplt_cno_create - create a notification object, to wait on several EVDs
 * @size: sizeof(struct daplt_cno_create)
 * @flags: &enum daplt_cno_flags
 * @out_handle: the CNO
 * @out_fd: with DAPLT_CNO_DESCRIPTOR, a close-on-exec descriptor for the caller
 *	to close; else -1. It polls readable while DAPLT_CNO_WAIT would return an
 *	EVD, and hung up once the CNO is freed.
 */
struct daplt_cno_create {
	__u32 size;
	__u32 flags;
	__u32 out_handle;
	__s32 out_fd;
};

#define DAPLT_CNO_CREATE	DAPLT_IOCTL(16)

/**
 * struct daplt_cno_wait - wait for one of a CNO's EVDs to have events
 * @size: sizeof(struct daplt_cno_wait)
 * @cno: the CNO
 * @timeout_us: as for &struct daplt_evd_wait
 * @out_context: the EVD's context
 * @out_evd: the EVD; 0 if the CNO lost its last EVD during the wait
 * @reserved: zero
 *
 * EVDs take turns. One that has been returned is returned again when it gets a
 * new event, or when the process has taken some of its events but not all.
 */
struct daplt_cno_wait {
	__u32 size;
	__u32 cno;
	__aligned_u64 timeout_us;
	__aligned_u64 out_context;
	__u32 out_evd;
	__u32 reserved;
};

#define DAPLT_CNO_WAIT		DAPLT_IOCTL(17)

/**
 * enum daplt_ep_flags - kinds of endpoint
 * @DAPLT_EP_DATAGRAM: unreliable datagrams to many peers, not a connection
 * @DAPLT_EP_QUIET_REQUESTS: requests may have DAPLT_POST_QUIET
 * @DAPLT_EP_QUIET_RECEIVES: receives may have DAPLT_POST_QUIET
 * @DAPLT_EP_SOLICITED_ONLY: receives are quiet unless the sender solicits
 */
enum daplt_ep_flags {
	DAPLT_EP_DATAGRAM = 1 << 0,
	DAPLT_EP_QUIET_REQUESTS = 1 << 1,
	DAPLT_EP_QUIET_RECEIVES = 1 << 2,
	DAPLT_EP_SOLICITED_ONLY = 1 << 3,
};

/**
 * struct daplt_ep_attr - an endpoint's configuration
 * @flags: &enum daplt_ep_flags
 * @pz: its zone; without one it can neither post nor connect
 * @recv_evd: for receives; with 0 their events are dropped
 * @request_evd: for other posts and binds, likewise
 * @connect_evd: for connection and peer events, likewise
 * @srq: an SRQ in the same zone to receive from, or 0
 * @recv_depth: outstanding receives; ignored with an SRQ
 * @request_depth: outstanding requests
 * @recv_segments: segments in a receive; ignored with an SRQ
 * @request_segments: segments in a request
 * @reads_in: the most RDMA reads and atomics to serve at once
 * @reads_out: the most to have on the wire at once
 * @max_message: bytes in a send; 0 for the device's limit
 * @max_rdma: bytes in a read or write; 0 for the device's limit
 */
struct daplt_ep_attr {
	__u32 flags;
	__u32 pz;
	__u32 recv_evd;
	__u32 request_evd;
	__u32 connect_evd;
	__u32 srq;
	__u32 recv_depth;
	__u32 request_depth;
	__u32 recv_segments;
	__u32 request_segments;
	__u32 reads_in;
	__u32 reads_out;
	__u32 max_message;
	__u32 max_rdma;
};

/**
 * struct daplt_ep_create - create an endpoint
 * @size: sizeof(struct daplt_ep_create)
 * @out_handle: the endpoint
 * @context: for events
 * @request: 0, or a pending request that has no endpoint. The new one is then
 *	tentative until the request is answered.
 * @attr: its configuration
 */
struct daplt_ep_create {
	__u32 size;
	__u32 out_handle;
	__aligned_u64 context;
	__aligned_u64 request;
	struct daplt_ep_attr attr;
};

#define DAPLT_EP_CREATE		DAPLT_IOCTL(18)

/**
 * struct daplt_ep_modify - reconfigure an endpoint that has not started to connect
 * @size: sizeof(struct daplt_ep_modify)
 * @ep: the endpoint
 * @attr: the whole new configuration, with the same SRQ and service
 *
 * Posted receives are kept, and must fit (EINVAL). Any that the new zone cannot
 * reach completes with DAPLT_STATUS_LOCAL_PROTECTION.
 */
struct daplt_ep_modify {
	__u32 size;
	__u32 ep;
	struct daplt_ep_attr attr;
};

#define DAPLT_EP_MODIFY		DAPLT_IOCTL(19)

/* DAT's endpoint states. One without a zone is in the "unconfigured" form of its state. */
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
 * @ep: the endpoint
 * @out_state: an &enum daplt_ep_state
 * @out_qp: its queue pair's number, or 0
 * @out_receives: outstanding receives, not counting an SRQ's
 * @out_requests: outstanding requests
 * @out_reads_in: the negotiated limit, once connected
 * @out_reads_out: the negotiated limit, once connected
 * @out_local: this end of the current or last connection
 * @out_remote: the other end
 * @data: 0, or where to store DAPLT_PRIVATE_DATA_SIZE bytes that start with the
 *	private data of the peer's accept or reject
 * @out_data_length: how many of them are that data
 * @reserved: zero
 */
struct daplt_ep_query {
	__u32 size;
	__u32 ep;
	__u32 out_state;
	__u32 out_qp;
	__u32 out_receives;
	__u32 out_requests;
	__u32 out_reads_in;
	__u32 out_reads_out;
	struct daplt_address out_local;
	struct daplt_address out_remote;
	__aligned_u64 data;
	__u32 out_data_length;
	__u32 reserved;
};

#define DAPLT_EP_QUERY		DAPLT_IOCTL(20)

/**
 * struct daplt_ep_connect - start to connect, or to resolve a datagram peer
 * @size: sizeof(struct daplt_ep_connect)
 * @ep: the endpoint
 * @address: where to
 * @timeout_us: a time, or DAPLT_FOREVER; not 0
 * @data: private data
 * @data_length: its length
 * @out_peer: for a datagram endpoint, a new object that the caller must free
 * @peer_context: that object's context
 *
 * Exactly one event reports the outcome.
 */
struct daplt_ep_connect {
	__u32 size;
	__u32 ep;
	struct daplt_address address;
	__aligned_u64 timeout_us;
	__aligned_u64 data;
	__u32 data_length;
	__u32 out_peer;
	__aligned_u64 peer_context;
};

#define DAPLT_EP_CONNECT	DAPLT_IOCTL(21)

enum daplt_disconnect_flags {
	DAPLT_DISCONNECT_GRACEFUL = 1 << 0,
};

/**
 * struct daplt_ep_disconnect - end a connection, or an attempt at one
 * @size: sizeof(struct daplt_ep_disconnect)
 * @ep: the endpoint
 * @flags: &enum daplt_disconnect_flags
 * @reserved: zero
 *
 * A datagram endpoint is connected from its first connect or accept, with no event.
 */
struct daplt_ep_disconnect {
	__u32 size;
	__u32 ep;
	__u32 flags;
	__u32 reserved;
};

#define DAPLT_EP_DISCONNECT	DAPLT_IOCTL(22)

/**
 * struct daplt_ep_reset - make a disconnected endpoint unconnected
 * @size: sizeof(struct daplt_ep_reset)
 * @ep: the endpoint
 *
 * ENOBUFS means that its events have not yet all fitted into their rings.
 */
struct daplt_ep_reset {
	__u32 size;
	__u32 ep;
};

#define DAPLT_EP_RESET		DAPLT_IOCTL(23)

/**
 * struct daplt_ep_watermark - bound the receives that an endpoint holds
 * @size: sizeof(struct daplt_ep_watermark)
 * @ep: the endpoint
 * @soft: holding more raises one alarm; or DAPLT_NO_WATERMARK
 * @hard: holding more breaks the connection; or DAPLT_NO_WATERMARK
 *
 * An endpoint holds its posted receives, or one of an SRQ's while a message arrives.
 */
struct daplt_ep_watermark {
	__u32 size;
	__u32 ep;
	__u32 soft;
	__u32 hard;
};

#define DAPLT_EP_WATERMARK	DAPLT_IOCTL(24)

/**
 * enum daplt_op - what to post
 * @DAPLT_OP_RECV: a receive, on an endpoint
 * @DAPLT_OP_SRQ_RECV: a receive, on an SRQ; its event has DAPLT_OP_RECV
 * @DAPLT_OP_SEND: a message
 * @DAPLT_OP_SEND_INVALIDATE: a message that invalidates the peer's remote_key
 * @DAPLT_OP_SEND_DATAGRAM: a message to the peer object in data, at the queue
 *	pair whose number is in remote_key
 * @DAPLT_OP_WRITE: an RDMA write of no more than remote_length bytes
 * @DAPLT_OP_WRITE_IMMEDIATE: the same, consuming a receive that reports data
 * @DAPLT_OP_READ: an RDMA read of remote_length bytes, into at least as many
 * @DAPLT_OP_FETCH_ADD: adds operand to 8 aligned bytes, and fetches what they held
 * @DAPLT_OP_COMPARE_SWAP: stores swap there if they equal operand, and fetches likewise
 */
enum daplt_op {
	DAPLT_OP_RECV = 1,
	DAPLT_OP_SRQ_RECV,
	DAPLT_OP_SEND,
	DAPLT_OP_SEND_INVALIDATE,
	DAPLT_OP_SEND_DATAGRAM,
	DAPLT_OP_WRITE,
	DAPLT_OP_WRITE_IMMEDIATE,
	DAPLT_OP_READ,
	DAPLT_OP_FETCH_ADD,
	DAPLT_OP_COMPARE_SWAP,
};

/**
 * struct daplt_post - post a transfer
 * @size: sizeof(struct daplt_post)
 * @handle: the endpoint or SRQ
 * @op: an &enum daplt_op, which tells which of the last six fields count
 * @flags: &enum daplt_post_flags
 * @count: how many segments
 * @cookie: for the event
 * @first: the first segment
 * @rest: an array of the others
 * @remote_address: the peer's memory
 * @remote_length: its length
 * @remote_key: its key
 * @operand: of an atomic operation
 * @swap: of an atomic operation
 * @data: an immediate value, or a peer
 * @reserved: zero
 *
 * Receives can be posted in any state, and requests while connected. A
 * disconnected endpoint takes both, and flushes them at once. Every post that
 * is accepted completes once, in the order of its queue, unless its endpoint or
 * SRQ is freed first.
 */
struct daplt_post {
	__u32 size;
	__u32 handle;
	__u16 op;
	__u16 flags;
	__u32 count;
	__aligned_u64 cookie;
	struct daplt_segment first;
	__aligned_u64 rest;
	__aligned_u64 remote_address;
	__u32 remote_length;
	__u32 remote_key;
	__aligned_u64 operand;
	__aligned_u64 swap;
	__u32 data;
	__u32 reserved;
};

#define DAPLT_POST		DAPLT_IOCTL(25)

/**
 * struct daplt_sp_create - listen on the IA's address
 * @size: sizeof(struct daplt_sp_create)
 * @evd: for requests
 * @context: for events
 * @ep: 0, or an unconnected endpoint to reserve for the one request that the SP then takes
 * @port: in host order; 0 picks a free one
 * @out_port: the port
 * @out_handle: the SP
 *
 * Its backlog holds 256 unanswered requests, or the EVD's length if that is more.
 */
struct daplt_sp_create {
	__u32 size;
	__u32 evd;
	__aligned_u64 context;
	__u32 ep;
	__u32 port;
	__u32 out_port;
	__u32 out_handle;
};

#define DAPLT_SP_CREATE		DAPLT_IOCTL(26)

enum daplt_request_flags {
	DAPLT_REQUEST_DATAGRAM = 1 << 0,
	DAPLT_REQUEST_ABANDONED = 1 << 1,
};

/**
 * struct daplt_request_query - ask about a pending request
 * @size: sizeof(struct daplt_request_query)
 * @out_flags: &enum daplt_request_flags
 * @request: the cookie from its event
 * @out_local: the address that it came to
 * @out_remote: the address that it came from
 * @out_ep: its reserved or tentative endpoint, or 0
 * @out_reads_in: the initiator's limit
 * @out_reads_out: the initiator's limit
 * @out_data_length: bytes in @out_data
 * @out_data: its private data
 */
struct daplt_request_query {
	__u32 size;
	__u32 out_flags;
	__aligned_u64 request;
	struct daplt_address out_local;
	struct daplt_address out_remote;
	__u32 out_ep;
	__u32 out_reads_in;
	__u32 out_reads_out;
	__u32 out_data_length;
	__u8 out_data[DAPLT_PRIVATE_DATA_SIZE];
};

#define DAPLT_REQUEST_QUERY	DAPLT_IOCTL(27)

/**
 * struct daplt_request_accept - accept a request
 * @size: sizeof(struct daplt_request_accept)
 * @ep: an unconnected endpoint of the request's service. If the request has
 *	its own, that one or 0 (EINVAL).
 * @request: the cookie from its event
 * @data: private data
 * @data_length: its length
 * @out_peer: as for &struct daplt_ep_connect
 * @peer_context: likewise
 *
 * Exactly one event reports the outcome, even if the request was abandoned.
 */
struct daplt_request_accept {
	__u32 size;
	__u32 ep;
	__aligned_u64 request;
	__aligned_u64 data;
	__u32 data_length;
	__u32 out_peer;
	__aligned_u64 peer_context;
};

#define DAPLT_REQUEST_ACCEPT	DAPLT_IOCTL(28)

/**
 * struct daplt_request_reject - reject a request; its own endpoint becomes unconnected
 * @size: sizeof(struct daplt_request_reject)
 * @data_length: the length of @data
 * @request: the cookie from its event
 * @data: private data
 */
struct daplt_request_reject {
	__u32 size;
	__u32 data_length;
	__aligned_u64 request;
	__aligned_u64 data;
};

#define DAPLT_REQUEST_REJECT	DAPLT_IOCTL(29)

/**
 * struct daplt_request_handoff - move a request to another SP; its own endpoint becomes unconnected
 * @size: sizeof(struct daplt_request_handoff)
 * @port: of an SP of the same user on the same address, in any process
 * @request: the cookie from its event
 *
 * A missing (ESRCH), foreign (EPERM) or full (ENOBUFS) target leaves the request pending.
 */
struct daplt_request_handoff {
	__u32 size;
	__u32 port;
	__aligned_u64 request;
};

#define DAPLT_REQUEST_HANDOFF	DAPLT_IOCTL(30)

/**
 * struct daplt_peer_query - ask about a datagram peer
 * @size: sizeof(struct daplt_peer_query)
 * @peer: the peer
 * @out_remote: its address
 * @out_qp: its queue pair's number, once resolved
 * @out_data_length: bytes in @out_data
 * @out_data: the private data of its connect, accept or reject
 */
struct daplt_peer_query {
	__u32 size;
	__u32 peer;
	struct daplt_address out_remote;
	__u32 out_qp;
	__u32 out_data_length;
	__u8 out_data[DAPLT_PRIVATE_DATA_SIZE];
};

#define DAPLT_PEER_QUERY	DAPLT_IOCTL(31)

/**
 * struct daplt_srq_create - create a shared receive queue
 * @size: sizeof(struct daplt_srq_create)
 * @pz: the protection zone
 * @context: for alarms
 * @depth: outstanding receives; at least 1
 * @segments: segments in a receive
 * @out_handle: the SRQ
 * @reserved: zero
 */
struct daplt_srq_create {
	__u32 size;
	__u32 pz;
	__aligned_u64 context;
	__u32 depth;
	__u32 segments;
	__u32 out_handle;
	__u32 reserved;
};

#define DAPLT_SRQ_CREATE	DAPLT_IOCTL(32)

enum daplt_srq_settings {
	DAPLT_SRQ_DEPTH = 1 << 0,
	DAPLT_SRQ_WATERMARK = 1 << 1,
};

/**
 * struct daplt_srq_modify - resize an SRQ, or set its low watermark
 * @size: sizeof(struct daplt_srq_modify)
 * @srq: the SRQ
 * @mask: the &enum daplt_srq_settings to change
 * @depth: no less than the outstanding receives or the watermark (EBADFD)
 * @watermark: up to the depth. One alarm is raised as soon as fewer receives are left.
 * @reserved: zero
 */
struct daplt_srq_modify {
	__u32 size;
	__u32 srq;
	__u32 mask;
	__u32 depth;
	__u32 watermark;
	__u32 reserved;
};

#define DAPLT_SRQ_MODIFY	DAPLT_IOCTL(33)

/**
 * struct daplt_srq_query - ask about an SRQ
 * @size: sizeof(struct daplt_srq_query)
 * @srq: the SRQ
 * @out_depth: its depth
 * @out_watermark: the low watermark that was last set
 * @out_available: receives posted and not completed
 * @out_failed: 1 if the SRQ or its device has failed
 */
struct daplt_srq_query {
	__u32 size;
	__u32 srq;
	__u32 out_depth;
	__u32 out_watermark;
	__u32 out_available;
	__u32 out_failed;
};

#define DAPLT_SRQ_QUERY		DAPLT_IOCTL(34)

/**
 * struct daplt_list_ias - describe the next open IA on the host; needs no open IA
 * @size: sizeof(struct daplt_list_ias)
 * @after: 0, or the previous @out_id. ENOENT ends the list.
 * @out_id: the IA's number
 * @out_pid: the process that opened it, or 0 if the caller cannot see that
 * @out_uid: the user who opened it
 * @out_port: the device's port
 * @out_lost: 1 if the device has been removed
 * @reserved: zero
 * @out_command: the process's name
 * @out_device: the device's name
 * @out_address: the IA's address
 * @out_counters: indexed by &enum daplt_counter
 *
 * A caller without CAP_NET_ADMIN sees only the IAs of its own user.
 */
struct daplt_list_ias {
	__u32 size;
	__u32 after;
	__u32 out_id;
	__u32 out_pid;
	__u32 out_uid;
	__u32 out_port;
	__u32 out_lost;
	__u32 reserved;
	char out_command[16];
	char out_device[DAPLT_NAME_SIZE];
	struct daplt_address out_address;
	__aligned_u64 out_counters[DAPLT_COUNTERS];
};

#define DAPLT_LIST_IAS		DAPLT_IOCTL(35)

/**
 * struct daplt_list_objects - describe the next object of a listed IA; needs no open IA
 * @size: sizeof(struct daplt_list_objects)
 * @ia: the IA's number
 * @after: 0, or the previous @out_handle. ENOENT ends the list.
 * @out_handle: the object
 * @out_type: its &enum daplt_type
 * @out_state: an endpoint's &enum daplt_ep_state
 * @out_used: an SP's pending requests, an EVD's queued events, or an SRQ's
 *	or endpoint's outstanding posts
 * @out_capacity: the most that it can have of those
 * @out_pinned: the bytes that an LMR or RMR has pinned
 * @out_local: an SP's or endpoint's address
 * @out_remote: an endpoint's or peer's remote address
 */
struct daplt_list_objects {
	__u32 size;
	__u32 ia;
	__u32 after;
	__u32 out_handle;
	__u32 out_type;
	__u32 out_state;
	__u32 out_used;
	__u32 out_capacity;
	__aligned_u64 out_pinned;
	struct daplt_address out_local;
	struct daplt_address out_remote;
};

#define DAPLT_LIST_OBJECTS	DAPLT_IOCTL(36)

#endif
