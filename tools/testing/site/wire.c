// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The type of service in a capture of the packets between two guests. */
#include <linux/if_ether.h>
#include <net/if.h>
#include <netinet/ip.h>
#include <netinet/ip6.h>
#include <netpacket/packet.h>

#include "site.h"

#define MESSAGES	5
/* No packet that sets up a connection is as long. */
#define MESSAGE_SIZE	900
#define PING		"dapltctl ping --ia " ENTRY_NAME " --timeout 20 "

static int capture_start(void)
{
	int fd = EXPECT_SYS(socket(AF_PACKET, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
	struct sockaddr_ll link = {
		.sll_family = AF_PACKET,
		.sll_protocol = htons(ETH_P_ALL),
		.sll_ifindex = if_nametoindex(env_string("NETDEV")),
	};

	EXPECT_SYS(bind(fd, (struct sockaddr *)&link, sizeof(link)));
	return fd;
}

/* Every message must have @tos, in both directions. */
static void capture_expect(int fd, int tos)
{
	unsigned int counts[2] = {};

	for (;;) {
		union {
			struct iphdr v4;
			struct ip6_hdr v6;
		} header;
		struct sockaddr_ll link;
		socklen_t size = sizeof(link);
		ssize_t length = recvfrom(fd, &header, sizeof(header), MSG_TRUNC,
					  (struct sockaddr *)&link, &size);
		bool outgoing;

		if (length < 0)
			break;
		if (length < MESSAGE_SIZE)
			continue;
		outgoing = link.sll_pkttype == PACKET_OUTGOING;
		test_context("message %u %s", counts[outgoing]++, outgoing ? "out" : "in");
		EXPECT_EQ(header.v4.version == 4 ? header.v4.tos :
			  ntohl(header.v6.ip6_flow) >> 20 & 0xff, tos);
	}
	EXPECT_GE(counts[false], MESSAGES);
	EXPECT_GE(counts[true], MESSAGES);
}

/* @own and @peer name the variables with the two addresses. */
static void expect_on_the_wire(const char *own, const char *peer, const char *options, int tos)
{
	char *command, line[256];
	FILE *listener;
	int capture;

	if (!getenv(peer))
		SKIP("this needs a second guest");
	use_entry("%s 0 %s", env_string(own), options);
	EXPECT_SYS(asprintf(&command, "sed 's/%s/%s/' " ENTRY_FILE " | peer 'cat >" ENTRY_FILE
			    "; DAT_OVERRIDE=" ENTRY_FILE " " PING "--listen --once'",
			    env_string(own), env_string(peer)));
	listener = popen(command, "r");
	EXPECT(listener && fgets(line, sizeof(line), listener) && strstr(line, "listening"));

	capture = capture_start();
	EXPECT_SYS(asprintf(&command, PING "--count %d --size %d %s >/dev/null", MESSAGES,
			    MESSAGE_SIZE, env_string(peer)));
	EXPECT_EQ(system(command), 0);
	EXPECT(fgets(line, sizeof(line), listener));
	EXPECT_EQ(pclose(listener), 0);
	capture_expect(capture, tos);
}

TEST(wire_has_no_tos_by_default)
{
	expect_on_the_wire("ADDRESS", "PEER_ADDRESS", "", 0);
}

TEST(wire_has_the_tos_on_ipv4)
{
	expect_on_the_wire("ADDRESS", "PEER_ADDRESS", "tos=104", 104);
}

TEST(wire_has_the_tos_on_ipv6)
{
	expect_on_the_wire("ADDRESS6", "PEER_ADDRESS6", "tos=0x48", 72);
}
