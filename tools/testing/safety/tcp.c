// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* On iWARP the peer can be any TCP socket: one that is silent, or that garbles its frames. */
#include <linux/filter.h>
#include <poll.h>

#include "safety.h"

#define FIRST_FRAME_US	1000000
#define MPA_SIZE	20
/* More than the module has workers for. */
#define STUCK_CONNECTS	600

/* DDP's and RDMAP's control bytes. The last two have a version of DDP that does not exist. */
#define PARTIAL_WRITE	0x8140
#define PARTIAL_SEND	0x0143
#define BAD_SEND	0x4243
#define BAD_RESPONSE	0xc242

static void need_tcp(void)
{
	if (!transport_is("siw"))
		SKIP("only iWARP connects over TCP");
}

static struct sockaddr_in own_address(unsigned int port)
{
	struct sockaddr_in address = { .sin_family = AF_INET, .sin_port = htons(port) };

	memcpy(&address.sin_addr, raw_address(0).bytes, sizeof(address.sin_addr));
	return address;
}

static int tcp_connect(unsigned int port)
{
	struct sockaddr_in address = own_address(port);
	int fd = EXPECT_SYS(socket(AF_INET, SOCK_STREAM, 0));

	EXPECT_SYS(connect(fd, (struct sockaddr *)&address, sizeof(address)));
	return fd;
}

static int tcp_listen(unsigned int *port)
{
	int fd = EXPECT_SYS(socket(AF_INET, SOCK_STREAM, 0));
	struct sockaddr_in address = own_address(0);
	socklen_t length = sizeof(address);

	EXPECT_SYS(bind(fd, (struct sockaddr *)&address, length));
	EXPECT_SYS(listen(fd, SOMAXCONN));
	EXPECT_SYS(getsockname(fd, (struct sockaddr *)&address, &length));
	*port = ntohs(address.sin_port);
	return fd;
}

/* The listener drops every SYN, so siw's connect sleeps in TCP's. */
unsigned int silent_tcp_port(void)
{
	struct sock_filter drop = BPF_STMT(BPF_RET, 0);
	struct sock_fprog filter = { 1, &drop };
	unsigned int port;

	need_tcp();
	EXPECT_SYS(setsockopt(tcp_listen(&port), SOL_SOCKET, SO_ATTACH_FILTER, &filter,
			      sizeof(filter)));
	return port;
}

static void keep_accepting(void *listener)
{
	for (;;)
		EXPECT_SYS(accept((intptr_t)listener, NULL, NULL));
}

/* siw's connect returns, but keeps its QP until it gives up on the reply. */
unsigned int mute_tcp_port(void)
{
	unsigned int port;

	need_tcp();
	spawn(keep_accepting, (void *)(intptr_t)tcp_listen(&port));
	return port;
}

static void put(int fd, const void *data, size_t length)
{
	EXPECT_EQ(EXPECT_SYS(send(fd, data, length, MSG_NOSIGNAL)), length);
}

static void get(int fd, void *data, size_t length)
{
	EXPECT_EQ(EXPECT_SYS(poll(&(struct pollfd){ fd, POLLIN }, 1, patience_us() / 1000)), 1);
	EXPECT_EQ(EXPECT_SYS(recv(fd, data, length, MSG_WAITALL)), length);
}

/* Returns the socket of an initiator whose request @ep has accepted, and that has the reply. */
static int accept_socket(struct node *node, DAT_EP_HANDLE ep)
{
	uint8_t reply[MPA_SIZE];
	DAT_CONN_QUAL qualifier;
	int fd;

	listen_any(node, &qualifier);
	fd = tcp_connect(qualifier);
	put(fd, "MPA ID Req Frame\0\1\0", MPA_SIZE);
	EXPECT_OK(dat_cr_accept(next_request(node), ep, 0, NULL));
	get(fd, reply, MPA_SIZE);
	return fd;
}

/* A frame with 8 bytes for @target, or for a send 4 bytes at offset @target. No CRC is in use. */
static void put_frame(int fd, uint16_t control, uint32_t key, uint64_t target)
{
	bool tagged = control & 0x8000;
	uint32_t words[] = {
		htonl(22 << 16 | control), htonl(key), htonl(target >> 32),
		htonl(tagged ? target : 1), htonl(tagged ? 0 : target), 0, 0,
	};

	put(fd, words, sizeof(words));
}

TEST(accept_waits_for_a_mute_initiator)
{
	struct node node;
	DAT_EP_HANDLE ep;
	uint64_t start;

	need_tcp();
	become_nobody();
	node_open(&node);
	ep = make_ep(&node, NULL);
	start = now_us();
	accept_socket(&node, ep);
	EXPECT_EVENT(node.conn_evd, DAT_CONNECTION_EVENT_ESTABLISHED);
	EXPECT_GE(now_us() - start, FIRST_FRAME_US * 9 / 10);
}

/* Connects @ep to a socket, which answers with @reply. */
static int connect_to_socket(struct node *node, DAT_EP_HANDLE ep, const char *reply, size_t length)
{
	uint8_t request[MPA_SIZE + 4];
	unsigned int port;
	int fd = tcp_listen(&port);

	start_connect(ep, node->address, port);
	fd = EXPECT_SYS(accept(fd, NULL, NULL));
	get(fd, request, sizeof(request));
	put(fd, reply, length);
	return fd;
}

int connect_to_mute_peer(struct node *node, DAT_EP_HANDLE ep)
{
	int fd;

	fd = connect_to_socket(node, ep, "MPA ID Rep Frame\x10\2\0\4\0\4\0\4", MPA_SIZE + 4);
	EXPECT_EVENT(node->conn_evd, DAT_CONNECTION_EVENT_ESTABLISHED);
	return fd;
}

TEST(initiator_starts_with_an_empty_write)
{
	uint8_t frame[20];
	struct node node;
	int fd;

	need_tcp();
	become_nobody();
	node_open(&node);
	fd = connect_to_mute_peer(&node, make_ep(&node, NULL));
	get(fd, frame, sizeof(frame));
	EXPECT_MEM(frame, "\0\x0e\xc1\x40", 4);
	EXPECT_NO_EVENT(node.request_evd);
}

/* siw completes the send as it leaves. Its success would say that the read had succeeded too. */
TEST(send_behind_a_lost_read_is_flushed)
{
	/* The first frame, the read's request, and the send. */
	uint8_t frames[20 + 52 + 32];
	struct node node;
	DAT_EP_HANDLE ep;
	int fd;

	need_tcp();
	become_nobody();
	node_open(&node);
	ep = make_ep(&node, NULL);
	fd = connect_to_mute_peer(&node, ep);
	EXPECT_OK(post_read(ep, local_segment(&node.buffer, 0, 8),
			    remote_segment(&node.buffer, 0, 8), 1));
	EXPECT_OK(post_send(ep, local_segment(&node.buffer, 8, 8), 2));
	get(fd, frames, sizeof(frames));
	EXPECT_OK(dat_ep_disconnect(ep, DAT_CLOSE_ABRUPT_FLAG));
	EXPECT_DTO_STATUS(node.request_evd, 1, DAT_DTO_ERR_FLUSHED);
	EXPECT_DTO_STATUS(node.request_evd, 2, DAT_DTO_ERR_FLUSHED);
}

TEST(short_reject_gives_no_kernel_bytes)
{
	struct node node;
	DAT_EVENT event;

	need_tcp();
	if (!strcmp(env_string("KERNEL"), "debug"))
		SKIP("iw_cm itself reads past the end of such a reply");
	become_nobody();
	node_open(&node);
	connect_to_socket(&node, make_ep(&node, NULL), "MPA ID Rep Frame\x30\2\0\1x", MPA_SIZE + 1);
	event = EXPECT_EVENT(node.conn_evd, DAT_CONNECTION_EVENT_NON_PEER_REJECTED);
	EXPECT_EQ(event.event_data.connect_event_data.private_data_size, 0);
}

/* siw completes what it has in hand as whatever the bad header says that it is. */
static void garble(bool after_write, bool with_srq)
{
	DAT_SRQ_ATTR srq_attr = { .max_recv_dtos = 4, .max_recv_iov = 1 };
	DAT_LMR_TRIPLET segment;
	DAT_SRQ_HANDLE srq;
	DAT_EP_ATTR attr;
	struct node node;
	DAT_EP_HANDLE ep;
	int fd;

	test_context("%s%s", after_write ? "write" : "send", with_srq ? ", with an SRQ" : "");
	node_open(&node);
	segment = local_segment(&node.buffer, 0, KIB);
	attr = ep_attributes(&node);
	attr.srq_soft_hw = DAT_HW_DEFAULT;
	if (with_srq) {
		EXPECT_OK(dat_srq_create(node.ia, node.pz, &srq_attr, &srq));
		EXPECT_OK(dat_srq_post_recv(srq, 1, &segment, cookie(1)));
		EXPECT_OK(dat_ep_create_with_srq(node.ia, node.pz, node.recv_evd, node.request_evd,
						 node.conn_evd, srq, &attr, &ep));
	} else {
		ep = make_ep(&node, &attr);
		EXPECT_OK(post_recv(ep, segment, 1));
	}

	fd = accept_socket(&node, ep);
	if (after_write) {
		put_frame(fd, PARTIAL_WRITE, node.buffer.rmr_context, (uintptr_t)node.buffer.data);
	} else {
		put_frame(fd, PARTIAL_SEND, 0, 0);
		put_frame(fd, PARTIAL_SEND, 0, 4);
	}
	EXPECT_EVENT(node.conn_evd, DAT_CONNECTION_EVENT_ESTABLISHED);
	put_frame(fd, after_write ? BAD_SEND : BAD_RESPONSE, 0, 0);
	expect_connection_end(&node);
	if (!with_srq)
		EXPECT_DTO_STATUS(node.recv_evd, 1, DTO_ANY_ERROR);
	EXPECT_NO_EVENT(node.request_evd);
	node_close(&node);
	close(fd);
}

TEST(malformed_header_ends_only_its_connection)
{
	need_tcp();
	become_nobody();
	for (int i = 0; i < 4; i++)
		garble(i & 1, i & 2);
}

static void connect_as_root(void *unused)
{
	struct pair pair;

	EXPECT_SYS(setresuid(0, 0, 0));
	pair_start(&pair);
	pair_exchange(&pair);
}

TEST(stuck_connects_hold_up_no_other_user)
{
	unsigned int port = silent_tcp_port();
	DAT_EP_ATTR attr;
	struct node node;

	EXPECT_SYS(setresuid(65534, 65534, 0));
	node_open(&node);
	attr = ep_attributes(&node);
	attr.max_recv_dtos = 1;
	attr.max_request_dtos = 1;
	for (int i = 0; i < STUCK_CONNECTS; i++)
		start_connect(make_ep(&node, &attr), node.address, port);
	usleep(quiet_us());
	join(spawn(connect_as_root, NULL));
}
