// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * names [NAME...]
 * Prints the registry's list, or opens each NAME and prints its provider and IPv4 address.
 */
#include <arpa/inet.h>
#include <dat2/udat.h>

#define ROOM 128

static int list(void)
{
	static DAT_PROVIDER_INFO infos[ROOM], *slots[ROOM];
	DAT_COUNT count;

	for (int i = 0; i < ROOM; i++)
		slots[i] = &infos[i];
	if (dat_registry_list_providers(ROOM, &count, slots))
		return 1;
	for (int i = 0; i < count; i++)
		puts(infos[i].ia_name);
	return 0;
}

static int describe(char *name)
{
	DAT_EVD_HANDLE async_evd = DAT_HANDLE_NULL;
	const char *type, *subtype;
	DAT_PROVIDER_ATTR provider;
	DAT_RETURN result;
	DAT_IA_HANDLE ia;
	DAT_IA_ATTR attr;

	result = dat_ia_open(name, 8, &async_evd, &ia) ?:
		 dat_ia_query(ia, NULL, DAT_IA_FIELD_ALL, &attr, DAT_PROVIDER_FIELD_ALL, &provider);
	if (result) {
		dat_strerror(result, &type, &subtype);
		printf("%s: %s %s\n", name, type, subtype);
		return 1;
	}
	printf("%s: %s %s\n", name, provider.provider_name,
	       inet_ntoa(((struct sockaddr_in *)attr.ia_address_ptr)->sin_addr));
	return 0;
}

int main(int argc, char **argv)
{
	int failed = 0;

	if (argc == 1)
		return list();
	for (int i = 1; i < argc; i++)
		failed |= describe(argv[i]);
	return failed;
}
