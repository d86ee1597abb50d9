/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What the connection suites share. */
#ifndef TESTING_CONNECT_H
#define TESTING_CONNECT_H

#include <sys/param.h>

#include "fixture.h"

#define ESTABLISHED		DAT_CONNECTION_EVENT_ESTABLISHED
#define PEER_REJECTED		DAT_CONNECTION_EVENT_PEER_REJECTED
#define NON_PEER_REJECTED	DAT_CONNECTION_EVENT_NON_PEER_REJECTED
#define ACCEPT_FAILED		DAT_CONNECTION_EVENT_ACCEPT_COMPLETION_ERROR
#define DISCONNECTED		DAT_CONNECTION_EVENT_DISCONNECTED
#define BROKEN			DAT_CONNECTION_EVENT_BROKEN
#define TIMED_OUT		DAT_CONNECTION_EVENT_TIMED_OUT
#define UNREACHABLE		DAT_CONNECTION_EVENT_UNREACHABLE

#define ABRUPT			DAT_CLOSE_ABRUPT_FLAG
#define GRACEFUL		DAT_CLOSE_GRACEFUL_FLAG

#define MS			1000
#define SECOND			(1000 * MS)

/* IAs that main() adds to the registry. Their interfaces and addresses may not exist yet. */
#define IPV6_IA			"connect-ipv6"
#define LINK_LOCAL_IA		"connect-link-local"
#define ALIAS_IA		"connect-alias"
#define VLAN_IA			"connect-vlan"
#define BOND_IA			"connect-bond"
#define KEEPALIVE_IA		"connect-keepalive"
#define LINK_LOCAL_ADDRESS	"fe80::dab"
#define ALIAS_ADDRESS		"192.0.2.101"
#define VLAN_NETDEV		"vlan7"
#define BOND_NETDEV		"bond7"

/* The limits that docs/connections.md gives. */
#define IWARP			transport_is("siw")
#define MAX_CONNECT_DATA	(IWARP ? 251 : 56)
#define MAX_ACCEPT_DATA		(IWARP ? 251 : 196)
#define MAX_REJECT_DATA		(IWARP ? 247 : 144)
#define DATA_ROOM		256
#define BACKLOG			256

/* What a loaded machine may add to a time, and all that a call that never waits may take. */
#define SLACK			(2 * SECOND * slowdown())

/* Addresses */
union address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

union address parse_address(const char *text, unsigned int port);
/* Compares all but the ports. */
bool same_host(const struct sockaddr *a, const struct sockaddr *b);
/* Waits until an IA opens: RoCE learns of a new address a little later, from a worker. */
void await_ia(const char *name);

/* Calls */
DAT_RETURN connect_with(DAT_EP_HANDLE ep, DAT_IA_ADDRESS_PTR address, DAT_CONN_QUAL qualifier,
			DAT_TIMEOUT timeout, DAT_COUNT size, const void *data);
DAT_EP_PARAM query_ep(DAT_EP_HANDLE ep);
DAT_CR_PARAM query_request(DAT_CR_HANDLE request);
DAT_EP_STATE state_of(DAT_EP_HANDLE ep);
/* An EP with the least of everything, for cases that need many. */
DAT_EP_HANDLE make_small_ep(const struct node *node);
/* An EP whose events of all kinds go to @evd. */
DAT_EP_HANDLE make_ep_on(const struct node *node, DAT_EVD_HANDLE evd);

/*
 * siw can lose a reject, or use freed memory, if it comes while the connect or the
 * request's announcement is still running. The module guards only its own listeners,
 * and the connect only within a host. Any other reject waits for this, because nothing
 * in the protocol shows that the connect has returned. late_reject.c shows the loss.
 */
void await_siw_workers(void);

/* Opens a pair whose server listens, and returns the qualifier. */
DAT_CONN_QUAL pair_listen(struct pair *pair);
/* The client connects, and the server gets the request. */
DAT_CR_HANDLE pair_request(struct pair *pair, DAT_CONN_QUAL qualifier);
/* The server accepts, both sides are established, and messages pass. */
void pair_accept(struct pair *pair, DAT_CR_HANDLE request);
/* Resets both EPs, if they are disconnected. */
void pair_reset(struct pair *pair);

/* Events. A set of connection events is a mask of ONE_OF() values. */
#define ONE_OF(number)		(1U << ((number) - ESTABLISHED))
#define ENDED			(ONE_OF(DISCONNECTED) | ONE_OF(BROKEN))

DAT_EVENT test_outcome(const char *file, int line, DAT_EVD_HANDLE evd, DAT_EP_HANDLE ep,
		       unsigned int set);
/* The next event is for @ep and in the set. Unless it is ESTABLISHED, @ep is disconnected. */
#define EXPECT_ANY_OF(evd, ep, set)	test_outcome(HERE, evd, ep, set)
#define EXPECT_OUTCOME(evd, ep, number)	EXPECT_ANY_OF(evd, ep, ONE_OF(number))
/* Of the accept of a request whose initiator has left, which the host may not know yet. */
void expect_failed_accept(DAT_EVD_HANDLE evd, DAT_EP_HANDLE ep);
bool is_empty(DAT_EVD_HANDLE evd);

/* Private data of a @length, which is also the pattern's seed. No byte of it is zero. */
void *private_data(uint8_t room[DATA_ROOM], size_t length);
/* Expects that data: exactly on iWARP, and padded with zeroes to @padded bytes on RoCE. */
void expect_private_data(const void *data, size_t size, size_t length, size_t padded);

/* The guest */
void run_shell(const char *format, ...) __attribute__((__format__(printf, 1, 2)));
/* Runs the shell text @action. undo() runs @reverse, as does the case's end if that is sooner. */
FILE *change(const char *action, const char *reverse);
FILE *change_parameter(const char *name, unsigned int value);
void undo(FILE *change);
/* How many cm_ids have @port as their local port, not counting those for datagrams. */
unsigned int count_ids(unsigned int port);

/* Tells a number to a parent or child, which waits for it. */
struct channel {
	int ends[2];
};

struct channel open_channel(void);
void tell(struct channel *channel, uint64_t value);
uint64_t hear(struct channel *channel);
void kill_and_reap(pid_t child);

/* The second guest's half of connect-hosts. */
int respond(const char *ia_name) __attribute__((__weak__));

#endif
