// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Which names an entry asks a name server about, and which addresses open and connect. */
#include <arpa/inet.h>
#include <nss.h>
#include <resolv.h>

#include "site.h"

static DAT_RETURN try_open(void)
{
	DAT_EVD_HANDLE async_evd = DAT_HANDLE_NULL;
	DAT_IA_HANDLE ia;

	return dat_ia_open(ENTRY_NAME, 1, &async_evd, &ia);
}

/* Makes a socket of this process the name server, for this thread. */
static int name_server_open(void)
{
	struct sockaddr_in address = { AF_INET, 0, { htonl(INADDR_LOOPBACK) } };
	int fd = EXPECT_SYS(socket(AF_INET, SOCK_DGRAM, 0));
	socklen_t size = sizeof(address);

	EXPECT_SYS(bind(fd, (struct sockaddr *)&address, size));
	EXPECT_SYS(getsockname(fd, (struct sockaddr *)&address, &size));
	EXPECT_SYS(res_init());
	EXPECT_SYS(__nss_configure_lookup("hosts", "files dns"));
	_res.nscount = 1;
	_res.nsaddr_list[0] = address;
	return fd;
}

/* Every name has the guest's IPv4 address, and no other record. */
static void name_server_run(void *fd)
{
	uint8_t record[16] = { 0xc0, NS_HFIXEDSZ, 0, ns_t_a, 0, ns_c_in, 0, 0, 0, 0, 0, 4 };

	EXPECT_EQ(inet_pton(AF_INET, env_string("ADDRESS"), record + sizeof(record) - 4), 1);
	for (;;) {
		union {
			HEADER header;
			uint8_t bytes[NS_PACKETSZ + sizeof(record)];
		} packet;
		struct sockaddr client;
		socklen_t size = sizeof(client);
		size_t length = EXPECT_SYS(recvfrom(*(int *)fd, &packet, NS_PACKETSZ, 0, &client,
						    &size));

		packet.header.qr = 1;
		packet.header.ra = 1;
		/* The question ends with its type and class, of two bytes each. */
		if (packet.bytes[length - 3] == ns_t_a) {
			packet.header.ancount = htons(1);
			memcpy(packet.bytes + length, record, sizeof(record));
			length += sizeof(record);
		}
		EXPECT_SYS(sendto(*(int *)fd, &packet, length, 0, &client, size));
	}
}

static void open_absent(void *name)
{
	int server = name_server_open();
	char question;

	test_context("%s", (char *)name);
	use_entry("%s 0", (char *)name);
	/* For root the kernel would look for a module of that name. */
	become_nobody();
	EXPECT_RET(try_open(), DAT_INVALID_ADDRESS);
	EXPECT_ERRNO(recv(server, &question, 1, MSG_DONTWAIT), EAGAIN);
}

TEST(address_of_an_absent_interface_asks_no_name_server)
{
	static char * const names[] = {
		"ib7", "storage", "mlx5_0", "mic0:ib", "br-data", "eth2.100", "ib0.8001", "ib0.a00f"
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		join(spawn(open_absent, names[i]));
}

static void open_host(void *name)
{
	int server = name_server_open();

	spawn(name_server_run, &server);
	test_context("%s", (char *)name);
	use_entry("%s 0", (char *)name);
	become_nobody();
	EXPECT_OK(try_open());
}

TEST(address_of_a_host_name)
{
	static char * const names[] = {
		"guest1-ib", "ib-GUEST1", "fast.invalid", "a-name-too-long-for-a-link", "listed"
	};

	admin_start();
	admin("echo $ADDRESS other Listed >>/etc/hosts");
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		join(spawn(open_host, names[i]));
}

static void connect_to_loopback(const char *entry)
{
	static const char * const texts[] = { "127.0.0.1", "127.0.1.1", "::1", "::ffff:127.0.0.1" };
	DAT_CONN_QUAL qualifier;
	DAT_EP_PARAM param;
	struct pair pair;

	use_entry("%s 0", env_string(entry));
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		struct sockaddr_in6 v6 = { .sin6_family = AF_INET6 };
		struct sockaddr_in v4 = { .sin_family = AF_INET };
		bool is_v4 = inet_pton(AF_INET, texts[i], &v4.sin_addr);

		test_context("%s", texts[i]);
		EXPECT(is_v4 || inet_pton(AF_INET6, texts[i], &v6.sin6_addr));
		pair_open(&pair, NULL);
		listen_any(&pair.server, &qualifier);
		start_connect(pair.client_ep, is_v4 ? (void *)&v4 : (void *)&v6, qualifier);
		EXPECT_OK(dat_cr_accept(next_request(&pair.server), pair.server_ep, 0, NULL));
		EXPECT_EVENT(pair.client.conn_evd, DAT_CONNECTION_EVENT_ESTABLISHED);
		EXPECT_EVENT(pair.server.conn_evd, DAT_CONNECTION_EVENT_ESTABLISHED);
		pair_exchange(&pair);
		EXPECT_OK(dat_ep_query(pair.client_ep, DAT_EP_FIELD_ALL, &param));
		EXPECT_EQ(param.remote_ia_address_ptr->sa_family, pair.server.address->sa_family);
		EXPECT_EQ(param.remote_port_qual, qualifier);
		pair_close(&pair);
	}
}

TEST(address_of_loopback_from_ipv4)
{
	connect_to_loopback("ADDRESS");
}

TEST(address_of_loopback_from_ipv6)
{
	connect_to_loopback("ADDRESS6");
}
