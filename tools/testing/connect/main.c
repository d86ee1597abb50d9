// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Starts a connection suite with a registry that also names IAs on other addresses. */
#include <sys/mman.h>

#include "connect.h"

static void add_entry(int registry, const char *name, const char *library, const char *parameter,
		      const char *options)
{
	if (name && parameter)
		dprintf(registry, "%s u2.0 nonthreadsafe default %s \"%s 0%s\" \"\"\n", name,
			library, parameter, options);
}

/* libdat2 reads its registry as it is loaded, so the program has to start again. */
static void restart_with_registry(char **argv)
{
	static const char daplt[] = "libdaplt.so.2 daplt.2.0";
	int registry = EXPECT_SYS(memfd_create("dat.conf", 0));
	const char *netdev = getenv("NETDEV");
	char text[64];

	add_entry(registry, getenv("IA"), daplt, netdev, "");
	add_entry(registry, getenv("OFA_IA"), "libdaplofa.so.2 dapl.2.0", netdev, "");
	add_entry(registry, IPV6_IA, daplt, getenv("ADDRESS6"), "");
	add_entry(registry, ALIAS_IA, daplt, ALIAS_ADDRESS, "");
	add_entry(registry, VLAN_IA, daplt, VLAN_NETDEV, "");
	add_entry(registry, BOND_IA, daplt, BOND_NETDEV, "");
	add_entry(registry, KEEPALIVE_IA, daplt, netdev, " keepalive=1");
	snprintf(text, sizeof(text), LINK_LOCAL_ADDRESS "%%%s", netdev ?: "");
	add_entry(registry, LINK_LOCAL_IA, daplt, text, "");
	snprintf(text, sizeof(text), "/proc/self/fd/%d", registry);
	EXPECT_SYS(setenv("DAT_OVERRIDE", text, 1));
	EXPECT_SYS(execv(argv[0], argv));
}

int main(int argc, char **argv)
{
	if (!getenv("DAT_OVERRIDE"))
		restart_with_registry(argv);
	if (respond && argc == 3 && !strcmp(argv[1], "--respond"))
		return respond(argv[2]);
	return test_main(argc, argv);
}
