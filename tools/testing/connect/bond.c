// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* A bond that fails over and takes another link address, which rdma_cm reports as ADDR_CHANGE. */
#include "connect.h"

#define TRACE	"/sys/kernel/tracing"

TEST(bond_fails_over_under_a_listener)
{
	struct pair pair = {}, later;
	DAT_CONN_QUAL qualifier;
	FILE *bond, *trace;

	if (!strcmp(env_string("KERNEL"), "debug"))
		SKIP("the debug kernel has no bonding");
	bond = change("set -e; modprobe bonding max_bonds=0\n"
		      "mode='mode active-backup fail_over_mac active'\n"
		      "ip link add " BOND_NETDEV " type bond $mode\n"
		      "for port in port0 port1; do\n"
		      "ip link add $port type dummy\n"
		      "ip link set $port master " BOND_NETDEV "; done\n"
		      "ip link set " BOND_NETDEV " up\n"
		      "ip address add 203.0.113.1/24 dev " BOND_NETDEV "\n"
		      "rdma link add bonded type $TRANSPORT netdev " BOND_NETDEV,
		      "rdma link del bonded; for link in " BOND_NETDEV " port0 port1; do\n"
		      "ip link del $link; done");
	await_ia(BOND_IA);
	node_open_named(&pair.client, BOND_IA);
	node_open_named(&pair.server, BOND_IA);
	listen_any(&pair.server, &qualifier);
	pair.client_ep = make_ep(&pair.client, NULL);
	pair.server_ep = make_ep(&pair.server, NULL);
	pair_accept(&pair, pair_request(&pair, qualifier));

	trace = change("mountpoint -q " TRACE " || mount -t tracefs none " TRACE "\n"
		       "echo 1 >" TRACE "/events/daplt/daplt_cm_event/enable",
		       "echo 0 >" TRACE "/events/daplt/enable; : >" TRACE "/trace");
	run_shell("ip link set " BOND_NETDEV " type bond active_slave port1");
	EXPECT_SOON(!system("grep -qi addr.*change " TRACE "/trace"));
	undo(trace);

	await_ia(BOND_IA);
	later = pair;
	later.client_ep = make_ep(&pair.client, NULL);
	later.server_ep = make_ep(&pair.server, NULL);
	pair_accept(&later, pair_request(&later, qualifier));

	/* The kernel replaces the address's GID, and rxe can send nothing from the old one. */
	test_context("the earlier connection");
	if (IWARP) {
		pair_exchange(&pair);
	} else {
		EXPECT_OK(post_send(pair.client_ep, local_segment(&pair.client.buffer, 0, 8), 1));
		EXPECT_OUTCOME(pair.client.conn_evd, pair.client_ep, BROKEN);
	}
	pair_close(&pair);
	undo(bond);
}
