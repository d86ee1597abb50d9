// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Network namespaces, each with a macvlan of the RDMA device's interface.
 *
 * rxe takes no packet from the wire for a macvlan, so there a connection stays within its
 * namespace. In Linux 6 it also routes in the host's, which works only for IPv6.
 */
#include <fcntl.h>
#include <sched.h>
#include <stdarg.h>
#include <sys/mount.h>

#include "site.h"

#define FIRST		"2001:db8::a"
#define SECOND		"2001:db8::b"
#define BUILT_IN	"daplt-net1"
#define QUALIFIER	7000

/* Its namespaces have no names, so they go with the case. */
struct container {
	int net;
	int mounts;
};

static struct container host;

/* Runs shell text in this thread's namespaces. Returns what it printed, until the next call. */
static PRINTF_LIKE(1, 2) const char *run(const char *format, ...)
{
	static char output[8192];
	va_list arguments;
	char *command;
	FILE *shell;

	va_start(arguments, format);
	EXPECT_SYS(vasprintf(&command, format, arguments));
	va_end(arguments);
	shell = popen(command, "re");
	EXPECT(shell);
	output[fread(output, 1, sizeof(output) - 1, shell)] = '\0';
	if (pclose(shell))
		FAIL("%s failed: %s", command, output);
	return output;
}

static void expect_text(const char *text, const char *part)
{
	if (!strstr(text, part))
		FAIL("wanted \"%s\" in \"%s\"", part, text);
}

static struct container container_here(void)
{
	return (struct container){
		EXPECT_SYS(open("/proc/thread-self/ns/net", O_RDONLY)),
		EXPECT_SYS(open("/proc/thread-self/ns/mnt", O_RDONLY)),
	};
}

static void container_enter(struct container container)
{
	EXPECT_SYS(unshare(CLONE_FS));
	EXPECT_SYS(setns(container.net, CLONE_NEWNET));
	EXPECT_SYS(setns(container.mounts, CLONE_NEWNS));
}

/* Leaves this thread in a new container, whose macvlan has @address. It has no dat.conf. */
static struct container container_start(const char *address)
{
	if (transport_is("siw"))
		SKIP("siw works only in the host's namespace");
	if (!host.net) {
		host = container_here();
		EXPECT_SYS(putenv("DAT_OVERRIDE=/dev/null"));
		EXPECT_SYS(putenv("IA=" BUILT_IN));
	}
	container_enter(host);
	EXPECT_SYS(unshare(CLONE_NEWNET | CLONE_NEWNS));
	EXPECT_SYS(umount2("/sys", MNT_DETACH));
	EXPECT_SYS(mount("sys", "/sys", "sysfs", 0, NULL));
	run("nsenter -t 1 -n ip link add net1 link $NETDEV netns %d type macvlan", getpid());
	run("printf 'link set lo up\\nlink set net1 up\\naddress add dev net1 %s/%s\\n' | ip -b -",
	    address, strchr(address, ':') ? "64 nodad" : "24");
	/* The kernel gives a RoCE port its addresses from a worker. */
	EXPECT_SOON(!system("dapltctl doctor " BUILT_IN " >/dev/null"));
	return container_here();
}

static void listen_on(struct node *node, DAT_CONN_QUAL qualifier)
{
	DAT_PSP_HANDLE psp;

	EXPECT_OK(dat_psp_create(node->ia, qualifier, node->cr_evd, DAT_PSP_CONSUMER_FLAG, &psp));
}

static DAT_CR_HANDLE pair_request(struct pair *pair)
{
	start_connect(pair->client_ep, pair->server.address, QUALIFIER);
	return next_request(&pair->server);
}

static void pair_accept(struct pair *pair, DAT_CR_HANDLE request)
{
	EXPECT_OK(dat_cr_accept(request, pair->server_ep, 0, NULL));
	EXPECT_EVENT(pair->client.conn_evd, DAT_CONNECTION_EVENT_ESTABLISHED);
	EXPECT_EVENT(pair->server.conn_evd, DAT_CONNECTION_EVENT_ESTABLISHED);
	pair_exchange(pair);
}

/* A runtime's own interface often has the name that the RDMA device's has on the host. */
TEST(container_has_built_in_names)
{
	container_start(FIRST);
	run("ip link add $NETDEV up type dummy && ip address add 203.0.113.9/24 dev $NETDEV");
	EXPECT_STR(run("$BUILD/rig/names"), BUILT_IN "\n");
	run("$BUILD/rig/names ofa-v2-ib0 ofa-v2-$RDMA_DEV-1");
	expect_text(run("dapltctl conf"), "\"net1 0\"");
	expect_text(run("dapltctl doctor"), "0 faults, 0 warnings");
	expect_text(run("dapltctl ping -l -1 | { read -r _; dapltctl ping -t 20 " FIRST "; cat; }"),
		    "5 round trips");
}

TEST(containers_share_a_port_and_see_only_their_own)
{
	static const char * const addresses[] = { FIRST, SECOND };
	struct container containers[2];
	struct pair pairs[2];
	const char *shown;

	for (int i = 0; i < 2; i++) {
		containers[i] = container_start(addresses[i]);
		pair_open(&pairs[i], NULL);
		listen_on(&pairs[i].server, QUALIFIER);
	}
	for (int i = 0; i < 2; i++) {
		container_enter(containers[i]);
		pair_accept(&pairs[i], pair_request(&pairs[i]));
		EXPECT_NO_EVENT(pairs[!i].server.cr_evd);
		shown = run("dapltctl show");
		expect_text(shown, addresses[i]);
		expect_text(shown, " CONNECTED");
		EXPECT(!strstr(shown, addresses[!i]));
	}
	container_enter(host);
	EXPECT_STR(run("dapltctl show"), "");
}

/* The other listener has the same user, device and address. Only its namespace differs. */
TEST(container_keeps_a_handoff_inside)
{
	struct node stranger, neighbour;
	DAT_CR_HANDLE request;
	struct pair pair;

	container_start(FIRST);
	pair_open(&pair, NULL);
	node_open(&neighbour);
	listen_on(&pair.server, QUALIFIER);
	listen_on(&neighbour, QUALIFIER + 1);
	request = pair_request(&pair);

	container_start(FIRST);
	node_open(&stranger);
	listen_on(&stranger, QUALIFIER + 1);
	listen_on(&stranger, QUALIFIER + 2);
	EXPECT_RET(dat_cr_handoff(request, QUALIFIER + 2), DAT_INVALID_PARAMETER);
	EXPECT_OK(dat_cr_handoff(request, QUALIFIER + 1));
	pair.server = neighbour;
	pair.server_ep = make_ep(&neighbour, NULL);
	pair_accept(&pair, next_request(&neighbour));
	EXPECT_NO_EVENT(stranger.cr_evd);
}

TEST(container_keeps_its_ia_when_the_thread_moves)
{
	struct pair inside, outside;
	struct container container;

	container = container_start(FIRST);
	pair_open(&inside, NULL);
	container_enter(host);
	EXPECT_SYS(setenv("IA", "ofa-v2-ib0", 1));
	pair_open(&outside, NULL);

	listen_on(&inside.server, QUALIFIER);
	pair_accept(&inside, pair_request(&inside));
	EXPECT(!strstr(run("dapltctl show"), FIRST));
	container_enter(container);
	listen_on(&outside.server, QUALIFIER);
	pair_accept(&outside, pair_request(&outside));
	EXPECT(!strstr(run("dapltctl show"), env_string("ADDRESS")));
}

TEST(container_connects_to_another)
{
	struct container first, second;
	struct pair pair;

	if (env_string("KERNEL")[0] != '7' || transport_is("siw"))
		SKIP("only the rxe of Linux 7 can have a device in a namespace");
	EXPECT_SYS(unshare(CLONE_NEWNET));
	first = container_here();
	EXPECT_SYS(unshare(CLONE_NEWNET));
	second = container_here();
	run("ip link add net1 type veth peer net2 netns /proc/%d/fd/%d", getpid(), first.net);
	run("ip address add 203.0.113.1/24 dev net1 && ip link set net1 up");
	run("rdma link add inside1 type rxe netdev net1");
	node_open_named(&pair.client, "daplt-net1");
	EXPECT_SYS(setns(first.net, CLONE_NEWNET));
	run("ip address add 203.0.113.2/24 dev net2 && ip link set net2 up");
	run("rdma link add inside2 type rxe netdev net2");
	node_open_named(&pair.server, "daplt-net2");

	pair.client_ep = make_ep(&pair.client, NULL);
	pair.server_ep = make_ep(&pair.server, NULL);
	pair_connect(&pair);
	pair_exchange(&pair);

	/* While a device outlives its interface, ib_core lets no namespace be made (ENODEV). */
	pair_close(&pair);
	run("rdma link delete inside2");
	EXPECT_SYS(setns(second.net, CLONE_NEWNET));
	run("rdma link delete inside1");
}

/* A request for which rxe finds no route would stop it for the whole host. */
static void expect_harmless_connect(const char *address)
{
	struct pair pair;

	container_start(address);
	pair_open(&pair, NULL);
	listen_on(&pair.server, QUALIFIER);
	if (env_string("KERNEL")[0] == '7') {
		pair_accept(&pair, pair_request(&pair));
	} else {
		start_connect(pair.client_ep, pair.server.address, QUALIFIER);
		EXPECT_EVENT(pair.client.conn_evd, DAT_CONNECTION_EVENT_UNREACHABLE);
	}
	container_enter(host);
	EXPECT_SYS(setenv("IA", "ofa-v2-ib0", 1));
	pair_start(&pair);
	pair_exchange(&pair);
}

TEST(container_on_ipv4_does_not_harm_the_host)
{
	expect_harmless_connect("192.0.2.11");
}

TEST(container_on_another_subnet_does_not_harm_the_host)
{
	expect_harmless_connect("2001:db8:1::a");
}

TEST(container_is_refused_siw)
{
	DAT_PSP_HANDLE psp;
	struct node node;

	if (!transport_is("siw"))
		SKIP("this is siw's limit");
	node_open(&node);
	EXPECT_SYS(unshare(CLONE_NEWNET));
	EXPECT_RET(dat_psp_create(node.ia, QUALIFIER, node.cr_evd, DAT_PSP_CONSUMER_FLAG, &psp),
		   DAT_MODEL_NOT_SUPPORTED);
	EXPECT_RET(dat_ep_connect(make_ep(&node, NULL), node.address, QUALIFIER, patience_us(), 0,
				  NULL, DAT_QOS_BEST_EFFORT, DAT_CONNECT_DEFAULT_FLAG),
		   DAT_MODEL_NOT_SUPPORTED);

	run("ip link add net1 up type dummy && ip address add 203.0.113.1/24 dev net1");
	run("rdma link add inside type siw netdev net1");
	expect_text(run("! dapltctl ping --listen --ia " BUILT_IN " 2>&1"),
		    "siw does not work in this network namespace; run the program in the host's");
	run("rdma link delete inside");
}
