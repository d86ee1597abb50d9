/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What an administrator does to the guest, on behalf of a case that has given up root. */
#ifndef TESTING_ADMIN_H
#define TESTING_ADMIN_H

#include "harness.h"

/* Shell text for admin(). A link that goes down would otherwise lose its IPv6 address. */
#define ADMIN_REMOVE_DEVICE	"rdma link del $RDMA_DEV"
/* The guest has no udev to open the new node to all. */
#define ADMIN_ADD_DEVICE \
	"rdma link add $RDMA_DEV type $TRANSPORT netdev $NETDEV && chmod 666 /dev/infiniband/*"
#define ADMIN_LINK_UP		"ip link set $NETDEV up"
#define ADMIN_LINK_DOWN \
	"echo 1 >/proc/sys/net/ipv6/conf/$NETDEV/keep_addr_on_down; ip link set $NETDEV down"
#define ADMIN_CUT_CARRIER	"ip link set $NETDEV carrier off"
#define ADMIN_RESTORE_CARRIER	"ip link set $NETDEV carrier on"
/* The kernel gives a RoCE port its addresses from a worker. */
#define ADMIN_AWAIT_ADDRESS \
	"gids=/sys/class/infiniband/$RDMA_DEV/ports/1/gids; " \
	"until [ $TRANSPORT = siw ] || grep -qs 0000:ffff: $gids/?; do sleep 0.1; done"
/* rxe warns as it gives up on a read whose response was refused. The rig then allows that. */
#define ADMIN_ANNOUNCE_LOST_READ "echo rig: a known fault warns in rxe_completer >/dev/kmsg"

/* Leaves a child behind as root, to serve admin(). Call it before opening anything. */
void admin_start(void);
/* Runs shell text as root. It must succeed. Returns what it printed, until the next call. */
const char *admin(const char *format, ...) __attribute__((__format__(printf, 1, 2)));
/* Writes a number to one of the kernel's settings. Returns the one that was there. */
uint64_t admin_set(const char *path, uint64_t value);
/* Waits until the RDMA device holds nothing of daplt's. */
void admin_await_idle_device(void);

/* These act with the caller's own rights. */
void write_text(const char *path, const char *format, ...)
	__attribute__((__format__(printf, 2, 3)));
/* The number that follows the first @label in a file. */
uint64_t read_labelled(const char *path, const char *label);
/* How many entries a folder has, such as /proc/self/fd. */
int count_files(const char *path);

#endif
