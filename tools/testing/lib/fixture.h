/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * DAT fixtures and expectations, written against the public API alone. Every
 * helper fails the case if a call that it makes fails, except the post helpers,
 * which return the call's result.
 */
#ifndef TESTING_FIXTURE_H
#define TESTING_FIXTURE_H

#include <netinet/in.h>
#ifdef TEST_DAT_1_2
#include "spelling.h"
#else
#include <dat2/udat.h>
#include <dat2/dat_registry.h>
#include <dat2/dat_ib_extensions.h>
#endif

#include "harness.h"

/* libdat2 exports this, but its headers do not declare it. */
DAT_RETURN dats_get_ia_handle(DAT_IA_HANDLE index, void **ia);

/* Names, for messages */
const char *return_name(DAT_RETURN result);
const char *event_name(int number);
const char *status_name(int status);
const char *state_name(int state);

void test_return(const char *file, int line, const char *text, DAT_RETURN got, DAT_RETURN type);
DAT_EVENT test_event(const char *file, int line, DAT_EVD_HANDLE evd, int number);
DAT_EVENT test_next_event(const char *file, int line, DAT_EVD_HANDLE evd);
void test_no_event(const char *file, int line, DAT_EVD_HANDLE evd);
DAT_DTO_COMPLETION_EVENT_DATA test_dto(const char *file, int line, DAT_EVD_HANDLE evd,
				       uint64_t id, int status);
void test_state(const char *file, int line, DAT_EP_HANDLE ep, DAT_EP_STATE wanted);

/* These compare DAT_GET_TYPE() of the result. */
#define EXPECT_RET(call, type)		test_return(HERE, #call, call, type)
#define EXPECT_OK(call)			test_return(HERE, #call, call, DAT_SUCCESS)

/* These wait patience_us() for an event, and evaluate to it. */
#define NEXT_EVENT(evd)			test_next_event(HERE, evd)
#define EXPECT_EVENT(evd, number)	test_event(HERE, evd, number)
/* These evaluate to the completion's data. @status may be DTO_ANY_ERROR. */
#define EXPECT_DTO_STATUS(evd, id, status) test_dto(HERE, evd, id, status)
#define EXPECT_DTO(evd, id)		test_dto(HERE, evd, id, DAT_DTO_SUCCESS)
#define DTO_ANY_ERROR			(-1)
/* The EVD is still empty after quiet_us(). */
#define EXPECT_NO_EVENT(evd)		test_no_event(HERE, evd)
#define EXPECT_STATE(ep, state)		test_state(HERE, ep, state)

/* Registered memory */
struct region {
	uint8_t *data;
	size_t length;
	DAT_LMR_HANDLE lmr;
	DAT_LMR_CONTEXT lmr_context;
	DAT_RMR_CONTEXT rmr_context;
};

#define NODE_EVD_LENGTH		256
#define NODE_BUFFER_SIZE	(64 * KIB)

/* An open IA with a PZ, an EVD for each stream, and a zeroed buffer with all rights. */
struct node {
	DAT_IA_HANDLE ia;
	DAT_IA_ATTR attr;
	DAT_IA_ADDRESS_PTR address;
	DAT_PZ_HANDLE pz;
	DAT_EVD_HANDLE async_evd;
	DAT_EVD_HANDLE cr_evd;
	DAT_EVD_HANDLE conn_evd;
	DAT_EVD_HANDLE recv_evd;
	DAT_EVD_HANDLE request_evd;	/* also takes RMR binds */
	struct region buffer;
};

/* Opens the IA that $IA names. */
void node_open(struct node *node);
void node_open_named(struct node *node, const char *name);
/* Closes the IA abruptly, which frees whatever it still has. */
void node_close(struct node *node);

DAT_EVD_HANDLE make_evd(const struct node *node, DAT_COUNT length, DAT_EVD_FLAGS flags);

/* Registers @data, or new zeroed memory if that is NULL, in the node's PZ. */
struct region make_region(const struct node *node, void *data, size_t length,
			  DAT_MEM_PRIV_FLAGS rights);
/* The same, for a registration that may fail. */
DAT_RETURN register_region(const struct node *node, void *data, size_t length,
			   DAT_MEM_PRIV_FLAGS rights, struct region *region);
DAT_LMR_TRIPLET local_segment(const struct region *region, size_t offset, size_t length);
DAT_RMR_TRIPLET remote_segment(const struct region *region, size_t offset, size_t length);

#define EP_DEPTH	64
#define EP_SEGMENTS	4
#define EP_READS	4

/* Attributes with the limits above, for messages as long as the IA allows. */
DAT_EP_ATTR ep_attributes(const struct node *node);
/* An EP on the node's PZ and EVDs. A null @attr stands for ep_attributes(). */
DAT_EP_HANDLE make_ep(const struct node *node, const DAT_EP_ATTR *attr);

/* A qualifier below the ephemeral ports that this process has not been given lately. */
DAT_CONN_QUAL next_qualifier(void);
/* Listens on a free qualifier, with requests going to the node's cr_evd. */
DAT_PSP_HANDLE listen_any(const struct node *node, DAT_CONN_QUAL *qualifier);
/* Starts to connect, with no private data and a time-out of patience_us(). */
void start_connect(DAT_EP_HANDLE ep, DAT_IA_ADDRESS_PTR address, DAT_CONN_QUAL qualifier);
/* Waits for a request on the node's cr_evd. */
DAT_CR_HANDLE next_request(const struct node *node);
/*
 * Connects two EPs through a PSP of @server, and takes both ESTABLISHED events
 * from the nodes' conn_evd. Returns the PSP, which is still listening.
 */
DAT_PSP_HANDLE connect_eps(const struct node *client, DAT_EP_HANDLE client_ep,
			   const struct node *server, DAT_EP_HANDLE server_ep);

/* Two IAs in one process, with an EP each. */
struct pair {
	struct node client, server;
	DAT_EP_HANDLE client_ep, server_ep;
	DAT_PSP_HANDLE psp;
};

/* pair_open() makes the nodes and EPs, pair_connect() connects them; pair_start() does both. */
void pair_open(struct pair *pair, const DAT_EP_ATTR *attr);
void pair_connect(struct pair *pair);
void pair_start(struct pair *pair);
/* Sends a message from client to server and one back, in the buffers' first KiB, and checks it. */
void pair_exchange(struct pair *pair);
void pair_close(struct pair *pair);

/* Posts of one segment, with default flags */
DAT_DTO_COOKIE cookie(uint64_t id);
DAT_RETURN post_send(DAT_EP_HANDLE ep, DAT_LMR_TRIPLET local, uint64_t id);
DAT_RETURN post_recv(DAT_EP_HANDLE ep, DAT_LMR_TRIPLET local, uint64_t id);
DAT_RETURN post_write(DAT_EP_HANDLE ep, DAT_LMR_TRIPLET local, DAT_RMR_TRIPLET remote, uint64_t id);
DAT_RETURN post_read(DAT_EP_HANDLE ep, DAT_LMR_TRIPLET local, DAT_RMR_TRIPLET remote, uint64_t id);

#if DAT_VERSION_MAJOR >= 2
/*
 * libdat2 has no wrapper for some calls. These reach them on any provider:
 *
 *	provider_of(node)->cno_fd_create_func(provider_ia(node), &fd, &cno)
 */
DAT_IA_HANDLE provider_ia(const struct node *node);
const DAT_PROVIDER *provider_of(const struct node *node);
#endif

#endif
