// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The asynchronous events of a port that goes down and up. */
#include "site.h"

static void expect_port_event(const struct node *node, int number)
{
	DAT_EVENT event = EXPECT_EVENT(node->async_evd, number);

	EXPECT_EQ(event.event_data.asynch_error_event_data.dat_handle, node->ia);
	EXPECT_EQ(event.event_data.asynch_error_event_data.reason, DAT_IA_OTHER_ERROR);
}

static void expect_both(const struct pair *pair, int number)
{
	expect_port_event(&pair->client, number);
	expect_port_event(&pair->server, number);
	EXPECT_NO_EVENT(pair->client.async_evd);
}

TEST(port_loses_and_regains_its_carrier)
{
	struct pair pair;

	admin_start();
	become_nobody();
	pair_start(&pair);
	/* Neither of these changes the port's state, though rxe raises an event for the first. */
	admin("ip link set $NETDEV arp on; ip link set $NETDEV arp off");
	admin("ip link add other0 up type dummy; ip link delete other0");
	EXPECT_NO_EVENT(pair.client.async_evd);
	for (int round = 0; round < 2; round++) {
		admin(ADMIN_CUT_CARRIER);
		expect_both(&pair, DAT_ASYNC_ERROR_IA_CATASTROPHIC);
		admin(ADMIN_RESTORE_CARRIER);
		expect_both(&pair, DAT_HA_UP_TO_MULTI_PATH);
	}
	pair_exchange(&pair);
	EXPECT_NO_EVENT(pair.client.conn_evd);
}

TEST(port_is_down_at_the_open)
{
	struct node node;

	admin_start();
	admin(ADMIN_CUT_CARRIER "; until ip link show $NETDEV | grep -q 'state DOWN'; do :; done");
	node_open(&node);
	EXPECT_NO_EVENT(node.async_evd);
	admin(ADMIN_RESTORE_CARRIER);
	expect_port_event(&node, DAT_HA_UP_TO_MULTI_PATH);
}

/* On a device of its own, which rxe may not survive. Another port's IA hears nothing. */
TEST(port_is_set_down_and_up)
{
	struct node usual, spare;

	admin_start();
	admin("ip link add spare0 up type dummy && ip address add 203.0.113.1/24 dev spare0");
	admin("rdma link add spare type $TRANSPORT netdev spare0");
	node_open(&usual);
	node_open_named(&spare, "daplt-spare0");
	admin("ip link set spare0 down");
	expect_port_event(&spare, DAT_ASYNC_ERROR_IA_CATASTROPHIC);
	admin("ip link set spare0 up");
	expect_port_event(&spare, DAT_HA_UP_TO_MULTI_PATH);
	EXPECT_NO_EVENT(spare.async_evd);
	EXPECT_NO_EVENT(usual.async_evd);
	node_close(&spare);
	admin("rdma link delete spare && ip link delete spare0");
}
