/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Part of daplt. Its installer tells its own files by that word. */
/*
 * Collective operations, for providers that advertise them; daplt does not.
 * Include <dat2/dat_ib_extensions.h>.
 */
#ifndef _DAT_IB_COLLECTIVES_H_
#define _DAT_IB_COLLECTIVES_H_

#include "udat.h"

/* GNU C also takes a value that has the type of one of the union's members. */
#define DAT_AS_CONTEXT(value)	(__extension__(DAT_CONTEXT)(value))

/* Names among the provider's specific attributes */
#define DAT_IB_COLL_SET_CLOCK       "DAT_COLL_SET_CLOCK"
#define DAT_IB_COLL_READ_CLOCK      "DAT_COLL_READ_CLOCK"
#define DAT_IB_COLL_BROADCAST       "DAT_COLL_BROADCAST"
#define DAT_IB_COLL_BARRIER         "DAT_COLL_BARRIER"
#define DAT_IB_COLL_SCATTER         "DAT_COLL_SCATTER"
#define DAT_IB_COLL_SCATTERV        "DAT_COLL_SCATTERV"
#define DAT_IB_COLL_GATHER          "DAT_COLL_GATHER"
#define DAT_IB_COLL_GATHERV         "DAT_COLL_GATHERV"
#define DAT_IB_COLL_ALLGATHER       "DAT_COLL_ALLGATHER"
#define DAT_IB_COLL_ALLGATHERV      "DAT_COLL_ALLGATHERV"
#define DAT_IB_COLL_ALLTOALL        "DAT_COLL_ALLTOALL"
#define DAT_IB_COLL_ALLTOALLV       "DAT_COLL_ALLTOALLV"
#define DAT_IB_COLL_REDUCE          "DAT_COLL_REDUCE"
#define DAT_IB_COLL_ALLREDUCE       "DAT_COLL_ALLREDUCE"
#define DAT_IB_COLL_REDUCE_SCATTER  "DAT_COLL_REDUCE_SCATTER"
#define DAT_IB_COLL_SCAN            "DAT_COLL_SCAN"

typedef DAT_HANDLE DAT_IB_COLLECTIVE_HANDLE;
typedef unsigned int DAT_IB_COLLECTIVE_ID;
typedef unsigned int DAT_IB_COLLECTIVE_RANK;
typedef void *DAT_IB_COLLECTIVE_MEMBER;

/* How a group's ranks lie on this host ("local") and among the hosts ("external") */
typedef struct dat_ib_collective_group {
	int local_size;
	int local_rank;
	int *local_ranks;
	int external_size;
	int external_rank;
	int *external_ranks;
	int *intranode_table;
	int *internode_table;
	int is_comm_world;
} DAT_IB_COLLECTIVE_GROUP;

typedef struct dat_ib_collective_event_data {
	DAT_HANDLE handle;
	DAT_CONTEXT context;
} DAT_IB_COLLECTIVE_EVENT_DATA;

typedef enum dat_ib_collective_data_type {
	DAT_IB_COLLECTIVE_TYPE_INT8,
	DAT_IB_COLLECTIVE_TYPE_UINT8,
	DAT_IB_COLLECTIVE_TYPE_INT16,
	DAT_IB_COLLECTIVE_TYPE_UINT16,
	DAT_IB_COLLECTIVE_TYPE_INT32,
	DAT_IB_COLLECTIVE_TYPE_UINT32,
	DAT_IB_COLLECTIVE_TYPE_INT64,
	DAT_IB_COLLECTIVE_TYPE_UINT64,
	DAT_IB_COLLECTIVE_TYPE_FLOAT,
	DAT_IB_COLLECTIVE_TYPE_DOUBLE,
	DAT_IB_COLLECTIVE_TYPE_LONG_DOUBLE,
	DAT_IB_COLLECTIVE_TYPE_SHORT_INT,
	DAT_IB_COLLECTIVE_TYPE_2INT,
	DAT_IB_COLLECTIVE_TYPE_FLOAT_INT,
	DAT_IB_COLLECTIVE_TYPE_LONG_INT,
	DAT_IB_COLLECTIVE_TYPE_DOUBLE_INT
} DAT_IB_COLLECTIVE_DATA_TYPE;

typedef enum dat_ib_collective_reduce_data_op {
	DAT_IB_COLLECTIVE_REDUCE_OP_MAX,
	DAT_IB_COLLECTIVE_REDUCE_OP_MIN,
	DAT_IB_COLLECTIVE_REDUCE_OP_SUM,
	DAT_IB_COLLECTIVE_REDUCE_OP_PROD,
	DAT_IB_COLLECTIVE_REDUCE_OP_LAND,
	DAT_IB_COLLECTIVE_REDUCE_OP_BAND,
	DAT_IB_COLLECTIVE_REDUCE_OP_LOR,
	DAT_IB_COLLECTIVE_REDUCE_OP_BOR,
	DAT_IB_COLLECTIVE_REDUCE_OP_LXOR,
	DAT_IB_COLLECTIVE_REDUCE_OP_BXOR,
	DAT_IB_COLLECTIVE_REDUCE_OP_MAXLOC,
	DAT_IB_COLLECTIVE_REDUCE_OP_MINLOC
} DAT_IB_COLLECTIVE_REDUCE_DATA_OP;

/* Each process makes a member. All exchange theirs, and make a group of them. */
#define dat_ib_collective_create_member(ia, progress, member, size) \
	dat_extension_op(ia, DAT_IB_COLLECTIVE_CREATE_MEMBER_OP, (void *)(progress), \
			 (DAT_IB_COLLECTIVE_MEMBER *)(member), (DAT_UINT32 *)(size))
#define dat_ib_collective_free_member(ia, member) \
	dat_extension_op(ia, DAT_IB_COLLECTIVE_FREE_MEMBER_OP, \
			 (DAT_IB_COLLECTIVE_MEMBER)(member))
#define dat_ib_collective_create_group(members, size, self, id, layout, evd, pz, context) \
	dat_extension_op(evd, DAT_IB_COLLECTIVE_CREATE_GROUP_OP, \
			 (DAT_IB_COLLECTIVE_MEMBER *)(members), (DAT_COUNT)(size), \
			 (DAT_IB_COLLECTIVE_RANK)(self), (DAT_IB_COLLECTIVE_ID)(id), \
			 (DAT_IB_COLLECTIVE_GROUP *)(layout), (DAT_PZ_HANDLE)(pz), \
			 DAT_AS_CONTEXT(context))
#define dat_ib_collective_free_group(group) \
	dat_extension_op(group, DAT_IB_COLLECTIVE_FREE_GROUP_OP)

/* A clock that the group shares */
#define dat_ib_collective_set_clock(group, time, context) \
	dat_extension_op(group, DAT_IB_COLLECTIVE_SET_CLOCK_OP, (DAT_UINT64)(time), \
			 DAT_AS_CONTEXT(context))
#define dat_ib_collective_read_clock(group, time) \
	dat_extension_op(group, DAT_IB_COLLECTIVE_READ_CLOCK_OP, (DAT_UINT64 *)(time))

/* As MPI's calls of the same names. Each ends in a DAT_IB_COLLECTIVE_EVENT with @context. */
#define dat_ib_collective_barrier(group, context, flags) \
	dat_extension_op(group, DAT_IB_COLLECTIVE_BARRIER_OP, DAT_AS_CONTEXT(context), \
			 (DAT_COMPLETION_FLAGS)(flags))
#define dat_ib_collective_broadcast(group, buffer, size, root, context, flags) \
	dat_extension_op(group, DAT_IB_COLLECTIVE_BROADCAST_OP, (DAT_PVOID)(buffer), \
			 (DAT_COUNT)(size), (DAT_IB_COLLECTIVE_RANK)(root), \
			 DAT_AS_CONTEXT(context), (DAT_COMPLETION_FLAGS)(flags))
#define dat_ib_collective_scatter(group, out, out_size, into, in_size, root, context, flags) \
	dat_extension_op(group, DAT_IB_COLLECTIVE_SCATTER_OP, (DAT_PVOID)(out), \
			 (DAT_COUNT)(out_size), (DAT_PVOID)(into), (DAT_COUNT)(in_size), \
			 (DAT_IB_COLLECTIVE_RANK)(root), DAT_AS_CONTEXT(context), \
			 (DAT_COMPLETION_FLAGS)(flags))
#define dat_ib_collective_scatterv(group, out, out_sizes, out_offsets, into, in_size, root, \
				   context, flags) \
	dat_extension_op(group, DAT_IB_COLLECTIVE_SCATTERV_OP, (DAT_PVOID)(out), \
			 (DAT_COUNT *)(out_sizes), (DAT_COUNT *)(out_offsets), \
			 (DAT_PVOID)(into), (DAT_COUNT)(in_size), \
			 (DAT_IB_COLLECTIVE_RANK)(root), DAT_AS_CONTEXT(context), \
			 (DAT_COMPLETION_FLAGS)(flags))
#define dat_ib_collective_gather(group, out, out_size, into, in_size, root, context, flags) \
	dat_extension_op(group, DAT_IB_COLLECTIVE_GATHER_OP, (DAT_PVOID)(out), \
			 (DAT_COUNT)(out_size), (DAT_PVOID)(into), (DAT_COUNT)(in_size), \
			 (DAT_IB_COLLECTIVE_RANK)(root), DAT_AS_CONTEXT(context), \
			 (DAT_COMPLETION_FLAGS)(flags))
#define dat_ib_collective_gatherv(group, out, out_size, into, in_sizes, in_offsets, root, \
				  context, flags) \
	dat_extension_op(group, DAT_IB_COLLECTIVE_GATHERV_OP, (DAT_PVOID)(out), \
			 (DAT_COUNT)(out_size), (DAT_PVOID)(into), (DAT_COUNT *)(in_sizes), \
			 (DAT_COUNT *)(in_offsets), (DAT_IB_COLLECTIVE_RANK)(root), \
			 DAT_AS_CONTEXT(context), (DAT_COMPLETION_FLAGS)(flags))
#define dat_ib_collective_allgather(group, out, out_size, into, in_size, context, flags) \
	dat_extension_op(group, DAT_IB_COLLECTIVE_ALLGATHER_OP, (DAT_PVOID)(out), \
			 (DAT_COUNT)(out_size), (DAT_PVOID)(into), (DAT_COUNT)(in_size), \
			 DAT_AS_CONTEXT(context), (DAT_COMPLETION_FLAGS)(flags))
#define dat_ib_collective_allgatherv(group, out, out_size, into, in_sizes, in_offsets, context, \
				     flags) \
	dat_extension_op(group, DAT_IB_COLLECTIVE_ALLGATHERV_OP, (DAT_PVOID)(out), \
			 (DAT_COUNT)(out_size), (DAT_PVOID)(into), (DAT_COUNT *)(in_sizes), \
			 (DAT_COUNT *)(in_offsets), DAT_AS_CONTEXT(context), \
			 (DAT_COMPLETION_FLAGS)(flags))
#define dat_ib_collective_alltoall(group, out, out_size, into, in_size, context, flags) \
	dat_extension_op(group, DAT_IB_COLLECTIVE_ALLTOALL_OP, (DAT_PVOID)(out), \
			 (DAT_COUNT)(out_size), (DAT_PVOID)(into), (DAT_COUNT)(in_size), \
			 DAT_AS_CONTEXT(context), (DAT_COMPLETION_FLAGS)(flags))
#define dat_ib_collective_alltoallv(group, out, out_sizes, out_offsets, into, in_sizes, \
				    in_offsets, context, flags) \
	dat_extension_op(group, DAT_IB_COLLECTIVE_ALLTOALLV_OP, (DAT_PVOID)(out), \
			 (DAT_COUNT *)(out_sizes), (DAT_COUNT *)(out_offsets), \
			 (DAT_PVOID)(into), (DAT_COUNT *)(in_sizes), (DAT_COUNT *)(in_offsets), \
			 DAT_AS_CONTEXT(context), (DAT_COMPLETION_FLAGS)(flags))
#define dat_ib_collective_reduce(group, out, out_size, into, in_size, op, type, root, context, \
				 flags) \
	dat_extension_op(group, DAT_IB_COLLECTIVE_REDUCE_OP, (DAT_PVOID)(out), \
			 (DAT_COUNT)(out_size), (DAT_PVOID)(into), (DAT_COUNT)(in_size), \
			 (DAT_IB_COLLECTIVE_REDUCE_DATA_OP)(op), \
			 (DAT_IB_COLLECTIVE_DATA_TYPE)(type), (DAT_IB_COLLECTIVE_RANK)(root), \
			 DAT_AS_CONTEXT(context), (DAT_COMPLETION_FLAGS)(flags))
#define dat_ib_collective_allreduce(group, out, out_size, into, in_size, op, type, context, \
				    flags) \
	dat_extension_op(group, DAT_IB_COLLECTIVE_ALLREDUCE_OP, (DAT_PVOID)(out), \
			 (DAT_COUNT)(out_size), (DAT_PVOID)(into), (DAT_COUNT)(in_size), \
			 (DAT_IB_COLLECTIVE_REDUCE_DATA_OP)(op), \
			 (DAT_IB_COLLECTIVE_DATA_TYPE)(type), DAT_AS_CONTEXT(context), \
			 (DAT_COMPLETION_FLAGS)(flags))
#define dat_ib_collective_reduce_scatter(group, out, out_size, into, in_sizes, op, type, \
					 context, flags) \
	dat_extension_op(group, DAT_IB_COLLECTIVE_REDUCE_SCATTER_OP, (DAT_PVOID)(out), \
			 (DAT_COUNT)(out_size), (DAT_PVOID)(into), (DAT_COUNT *)(in_sizes), \
			 (DAT_IB_COLLECTIVE_REDUCE_DATA_OP)(op), \
			 (DAT_IB_COLLECTIVE_DATA_TYPE)(type), DAT_AS_CONTEXT(context), \
			 (DAT_COMPLETION_FLAGS)(flags))
#define dat_ib_collective_scan(group, out, out_size, into, in_size, op, type, context, flags) \
	dat_extension_op(group, DAT_IB_COLLECTIVE_SCAN_OP, (DAT_PVOID)(out), \
			 (DAT_COUNT)(out_size), (DAT_PVOID)(into), (DAT_COUNT)(in_size), \
			 (DAT_IB_COLLECTIVE_REDUCE_DATA_OP)(op), \
			 (DAT_IB_COLLECTIVE_DATA_TYPE)(type), DAT_AS_CONTEXT(context), \
			 (DAT_COMPLETION_FLAGS)(flags))

#endif
