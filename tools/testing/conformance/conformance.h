/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The DAT 2.0 conformance suite. It uses the public API alone, and tests the
 * provider that $IA names; TRANSPORT=siw says that the adapter is iWARP.
 *
 * Expectations come from the dat_*(3DAT) manual pages and the DAT 2.0 headers.
 * Where those leave a choice, each permitted answer passes. A case's name
 * starts with the call or the concept that it tests.
 *
 * The suite "dat1" has these cases too, built for DAT 1.2. Put those that need
 * 2.0 under "#if DAT_VERSION_MAJOR >= 2".
 */
#ifndef TESTING_CONFORMANCE_H
#define TESTING_CONFORMANCE_H

#include <pthread.h>

#include "fixture.h"

/* A bit that no mask and no set of flags defines. */
#define UNDEFINED_BIT	0x40000000
#define UNDEFINED_BIT64	0x1000000000000000ULL

#define PAGE		(4 * KIB)
#define LOCAL_RIGHTS	(DAT_MEM_PRIV_LOCAL_READ_FLAG | DAT_MEM_PRIV_LOCAL_WRITE_FLAG)

void test_either(const char *file, int line, const char *text, DAT_RETURN got, DAT_RETURN one,
		 DAT_RETURN other);
#define EXPECT_EITHER(call, one, other)	test_either(HERE, #call, call, one, other)

#define EXPECT_BAD_HANDLE(call)		test_return(HERE, #call, call, DAT_INVALID_HANDLE)
#define EXPECT_BAD_PARAMETER(call)	test_return(HERE, #call, call, DAT_INVALID_PARAMETER)
#define EXPECT_BAD_STATE(call)		test_return(HERE, #call, call, DAT_INVALID_STATE)
/* A size above the IA's limit is a bad parameter and a lack of resources alike. */
#define EXPECT_TOO_LARGE(call) \
	test_either(HERE, #call, call, DAT_INVALID_PARAMETER, DAT_INSUFFICIENT_RESOURCES)

/* The provider's entry points, for the calls that libdat2 does not export. */
#define CALLS(handle)	((const DAT_PROVIDER *)DAT_HANDLE_TO_PROVIDER(handle))

/* The adapter and the provider */
bool on_iwarp(void);
void query_provider(const struct node *node, DAT_PROVIDER_ATTR *attr);
/* Whether a provider-specific attribute is present and "TRUE". */
bool advertises(const struct node *node, const char *name);
void expect_same_host(DAT_IA_ADDRESS_PTR got, DAT_IA_ADDRESS_PTR wanted);

/* Objects */
DAT_PZ_HANDLE make_pz(const struct node *node);
DAT_CNO_HANDLE make_cno(const struct node *node);
DAT_RMR_HANDLE make_rmr(const struct node *node);
DAT_SRQ_HANDLE make_srq(const struct node *node, DAT_COUNT depth);
DAT_EP_HANDLE make_srq_ep(const struct node *node, DAT_SRQ_HANDLE srq);
DAT_RSP_HANDLE make_rsp(const struct node *node, DAT_EP_HANDLE ep, DAT_CONN_QUAL *qualifier);
/* Also gives the address that it listens on. */
DAT_CSP_HANDLE make_csp(const struct node *node, struct sockaddr_in6 *address);
/* A region in a new PZ of the node. */
struct region make_foreign_region(const struct node *node);
DAT_EVD_PARAM query_evd(DAT_EVD_HANDLE evd);
DAT_EP_PARAM query_ep(DAT_EP_HANDLE ep);
DAT_COMM stream_comm(const struct node *node);

/* Software events that carry a number */
DAT_RETURN post_software(DAT_EVD_HANDLE evd, uintptr_t id);
void expect_software(DAT_EVD_HANDLE evd, uintptr_t id);

/* Connections */
/* Connects the client's EP to a new PSP of the server, and leaves the request unanswered. */
DAT_CR_HANDLE pair_request(struct pair *pair);
void expect_established(struct pair *pair);
/* Disconnects from the client, and takes both DISCONNECTED events. */
void pair_disconnect(struct pair *pair);
/* The connection ends with DISCONNECTED or BROKEN: its peer may not have said why. */
void expect_ended(const struct node *node, DAT_EP_HANDLE ep);
/* Posts a send that stays outstanding, and is sent again and again, until there is a receive. */
void stall(const struct node *node, DAT_EP_HANDLE ep, uint64_t id);

/* Transfers from the client, which are waited for */
void client_write(struct pair *pair, DAT_RMR_TRIPLET remote, uint64_t seed);
void client_read(struct pair *pair, DAT_RMR_TRIPLET remote, uint64_t seed);
/* The server must refuse the transfer, and the connection end. */
void client_write_refused(struct pair *pair, DAT_RMR_TRIPLET remote);
void client_read_refused(struct pair *pair, DAT_RMR_TRIPLET remote);

/*
 * While the client's write to @target is landing, calls @revoke, which must end
 * all registrations of it, and unmaps it. Whoever gets those pages next is unharmed.
 */
void revoke_under_write(struct pair *pair, const struct region *target, void (*revoke)(void));

/* A thread that is blocked, without a time limit, in dat_evd_wait() or dat_cno_wait(). */
struct waiter {
	pthread_t thread;
	pid_t task;
	bool done;
	DAT_HANDLE handle;
	DAT_COUNT threshold;
	DAT_RETURN result;
	DAT_EVENT event;
	DAT_COUNT more;
	DAT_EVD_HANDLE notifier;
};

void start_evd_waiter(struct waiter *waiter, DAT_EVD_HANDLE evd, DAT_COUNT threshold);
void start_cno_waiter(struct waiter *waiter, DAT_CNO_HANDLE cno);
/* Whether it is still blocked after quiet_us(). */
bool stays_blocked(struct waiter *waiter);
/* Waits for the call to return, and gives its result. */
DAT_RETURN finish_waiter(struct waiter *waiter);
/* Sends it a signal that has a handler. */
void interrupt_waiter(struct waiter *waiter);

#endif
