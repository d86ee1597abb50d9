// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/builtin.h"

static const char *skip_prefix(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) ? NULL : text + strlen(prefix);
}

static bool copy_interface(char interface[IF_NAMESIZE], const char *name)
{
	return *name && snprintf(interface, IF_NAMESIZE, "%s", name) < IF_NAMESIZE;
}

/* With @name NULL, the first. */
static bool find_interface(const char *name, char interface[IF_NAMESIZE])
{
	struct rdma_interface *all;
	ssize_t count = list_interfaces(&all);
	bool found = false;

	for (ssize_t i = 0; i < count && !found; i++)
		if (!name || !strcmp(all[i].name, name))
			found = copy_interface(interface, all[i].name);
	free(all);
	return found;
}

/* @name is DEVICE-PORT. A letter may follow, by which OFA picks a connection manager. */
static bool find_port(const char *name, char interface[IF_NAMESIZE])
{
	struct rdma_port *all;
	ssize_t count = list_ports(&all);
	bool found = false;

	for (ssize_t i = 0; i < count && !found; i++) {
		char port[DAPLT_NAME_SIZE + 16];
		const char *rest;

		snprintf(port, sizeof(port), "%s-%u", all[i].device, all[i].number);
		rest = skip_prefix(name, port);
		if (rest && (!*rest || (strchr("msu", *rest) && !rest[1])))
			found = copy_interface(interface, all[i].interface);
	}
	free(all);
	return found;
}

/* @name is what follows the prefix of one of the names in OFA's own dat.conf. */
static bool find_ofa_name(const char *name, char interface[IF_NAMESIZE])
{
	/* A name that programs have as their default also stands for the first interface. */
	static const struct {
		const char *name, *meaning;
		bool is_default;
	} special[] = {
		{ "cma", "ib0", true },
		{ "cma-1", "ib1", false },
		{ "ib0", "ib0", true },
		{ "iwarp", "eth2", true },
		{ "mlx4_0-1", "mlx4_0-1", true },
		{ "mlx4_0-1u", "mlx4_0-1", true },
	};
	const char *meaning = skip_prefix(name, "cma-roe-") ?: skip_prefix(name, "scm-roe-") ?:
			      name;
	bool is_default = false;

	for (size_t i = 0; i < ARRAY_SIZE(special); i++) {
		if (!strcmp(name, special[i].name)) {
			meaning = special[i].meaning;
			is_default = special[i].is_default;
		}
	}
	return find_interface(meaning, interface) || find_port(meaning, interface) ||
	       (is_default && find_interface(NULL, interface));
}

/* Our own names take any interface, so that the provider can say what is wrong with it. */
bool builtin_find(const char *name, char interface[IF_NAMESIZE])
{
	const char *rest = skip_prefix(name, BUILTIN_PREFIX);

	if (rest)
		return copy_interface(interface, rest) && interface_exists(interface);
	rest = skip_prefix(name, "ofa-v2-") ?: skip_prefix(name, "OpenIB-");
	return rest && find_ofa_name(rest, interface);
}
