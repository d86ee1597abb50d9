// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The named attributes that OFA's provider has, against what the kernel says of the device. */
#include "admin.h"
#include "fixture.h"

static struct node node;

static const char *attribute(const char *name)
{
	DAT_PROVIDER_ATTR attr;

	EXPECT_OK(dat_ia_query(node.ia, NULL, 0, NULL, DAT_PROVIDER_FIELD_ALL, &attr));
	for (int i = 0; i < attr.num_provider_specific_attr; i++)
		if (!strcmp(attr.provider_specific_attr[i].name, name))
			return attr.provider_specific_attr[i].value;
	FAIL("%s is missing", name);
}

static const char *from_sysfs(const char *name)
{
	static char text[256];
	FILE *file;

	snprintf(text, sizeof(text), "/sys/class/infiniband/%s/%s", env_string("RDMA_DEV"), name);
	file = fopen(text, "r");
	EXPECT(file);
	EXPECT_EQ(fscanf(file, "%255s", text), 1);
	fclose(file);
	return text;
}

TEST(named_attributes_describe_the_port)
{
	node_open(&node);
	EXPECT_STR(attribute("DAT_IB_PROVIDER_NAME"), "DAPLT");
	EXPECT_STR(attribute("DAT_IB_DEVICE_NAME"), env_string("RDMA_DEV"));
	EXPECT_STR(attribute("DAT_IB_CONNECTIVITY_MODE"), "DIRECT");
	EXPECT_STR(attribute("DAT_IB_NODE_GUID"), from_sysfs("node_guid"));
	EXPECT_STR(attribute("DAT_IB_GID"), from_sysfs("ports/1/gids/0"));
	EXPECT_STR(attribute("DAT_IB_PORT_NUMBER"), "1");
	EXPECT_STR(attribute("DAT_IB_PORT_STATUS"), "ACTIVE");
}

TEST(named_port_status_follows_the_link)
{
	/* siw does not watch the carrier, and rxe may not survive its link going down. */
	bool siw = transport_is("siw");

	admin_start();
	node_open(&node);
	admin("%s", siw ? ADMIN_LINK_DOWN : ADMIN_CUT_CARRIER);
	EXPECT_SOON(!strcmp(attribute("DAT_IB_PORT_STATUS"), "DOWN"));
	admin("%s", siw ? ADMIN_LINK_UP : ADMIN_RESTORE_CARRIER);
	EXPECT_SOON(!strcmp(attribute("DAT_IB_PORT_STATUS"), "ACTIVE"));
}
