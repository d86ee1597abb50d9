// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * SIGKILL in every state, on either side. In each round one victim has an
 * endpoint in every state that can be held, and is killed at a random moment
 * while it takes others through the states that cannot.
 */
#include "races.h"

#define TRANSFER_SIZE	scaled(NODE_BUFFER_SIZE)
/* How long siw waits for the answer to a request. A round on a slow machine can be longer. */
#define SIW_PATIENCE	(10 * SECOND)

/* Service points, by their distance from the round's first qualifier. */
enum { PLAIN_PSP, PROVIDER_PSP, FIRED_RSP, IDLE_RSP, SURVIVOR_PSP };

/* The survivor's endpoints, by what their peers are doing. */
enum {
	UNANSWERED, TENTATIVE, PASSIVE_PENDING,
	CONNECTED_SERVER, ACCEPTING, CONNECTED_CLIENT, DISCONNECTING, ACTIVE_PENDING,
	SURVIVORS
};

struct round {
	struct channel up;
	DAT_CONN_QUAL first;
	uint64_t start;
	struct node node;
	DAT_EVD_HANDLE evds[SURVIVORS];
	DAT_EP_HANDLE eps[SURVIVORS];
};

static DAT_PSP_HANDLE listen_at(struct node *node, DAT_CONN_QUAL qualifier, DAT_PSP_FLAGS flags)
{
	DAT_PSP_HANDLE psp;

	EXPECT_OK(dat_psp_create(node->ia, qualifier, node->cr_evd, flags, &psp));
	return psp;
}

static void reserve_at(struct node *node, DAT_CONN_QUAL qualifier)
{
	DAT_RSP_HANDLE rsp;

	EXPECT_OK(dat_rsp_create(node->ia, qualifier, make_small_ep(node), node->cr_evd, &rsp));
}

static DAT_EP_HANDLE call_survivor(struct node *node, struct round *round)
{
	DAT_EP_HANDLE ep = make_small_ep(node);

	start_connect(ep, node->address, round->first + SURVIVOR_PSP);
	return ep;
}

static void victim(void *arg)
{
	struct round *round = arg;
	DAT_RMR_TRIPLET remote = remote_segment(&round->node.buffer, 0, TRANSFER_SIZE);
	DAT_EP_HANDLE server, accepting, client, leaving, connecting, spent;
	DAT_CR_HANDLE request;
	DAT_LMR_TRIPLET local;
	struct node node;

	node_open(&node);
	local = local_segment(&node.buffer, 0, TRANSFER_SIZE);
	listen_at(&node, round->first + PLAIN_PSP, DAT_PSP_CONSUMER_FLAG);
	listen_at(&node, round->first + PROVIDER_PSP, DAT_PSP_PROVIDER_FLAG);
	reserve_at(&node, round->first + FIRED_RSP);
	reserve_at(&node, round->first + IDLE_RSP);
	tell(&round->up, 0);
	for (int i = UNANSWERED; i <= PASSIVE_PENDING; i++)
		next_request(&node);
	tell(&round->up, 0);

	server = make_small_ep(&node);
	EXPECT_OK(post_recv(server, local, 0));
	EXPECT_OK(dat_cr_accept(next_request(&node), server, 0, NULL));
	EXPECT_OUTCOME(node.conn_evd, server, ESTABLISHED);
	request = next_request(&node);
	client = call_survivor(&node, round);
	EXPECT_OUTCOME(node.conn_evd, client, ESTABLISHED);
	leaving = call_survivor(&node, round);
	EXPECT_OUTCOME(node.conn_evd, leaving, ESTABLISHED);
	call_survivor(&node, round);
	spent = make_small_ep(&node);
	start_connect(spent, node.address, round->first + FIRED_RSP);
	EXPECT_OUTCOME(node.conn_evd, spent, NON_PEER_REJECTED);
	accepting = make_small_ep(&node);
	connecting = make_small_ep(&node);
	EXPECT_OK(post_recv(make_small_ep(&node), local, 0));

	tell(&round->up, 0);
	EXPECT_OK(post_write(client, local, remote, 0));
	EXPECT_OK(post_read(leaving, local, remote, 0));
	EXPECT_OK(dat_ep_disconnect(leaving, GRACEFUL));
	EXPECT_OK(dat_cr_accept(request, accepting, 0, NULL));
	start_connect(connecting, node.address, round->first + PLAIN_PSP);
	pause();
}

static void call_victim(struct round *round, int ep, int sp)
{
	start_connect(round->eps[ep], round->node.address, round->first + sp);
}

static void expect(struct round *round, int ep, unsigned int set)
{
	EXPECT_ANY_OF(round->evds[ep], round->eps[ep], set);
}

/* Brings the victim to the start of its last steps, and returns its unanswered request. */
static DAT_CR_HANDLE set_the_scene(struct round *round)
{
	DAT_CR_HANDLE request;

	hear(&round->up);
	round->start = now_us();
	call_victim(round, UNANSWERED, PLAIN_PSP);
	call_victim(round, TENTATIVE, PROVIDER_PSP);
	call_victim(round, PASSIVE_PENDING, FIRED_RSP);
	hear(&round->up);
	call_victim(round, CONNECTED_SERVER, PLAIN_PSP);
	expect(round, CONNECTED_SERVER, ONE_OF(ESTABLISHED));
	call_victim(round, ACCEPTING, PLAIN_PSP);
	for (int ep = CONNECTED_CLIENT; ep <= DISCONNECTING; ep++) {
		EXPECT_OK(dat_cr_accept(next_request(&round->node), round->eps[ep], 0, NULL));
		expect(round, ep, ONE_OF(ESTABLISHED));
	}
	request = next_request(&round->node);
	hear(&round->up);
	return request;
}

/* Returns whether the victim's accept had got through. */
static bool expect_aftermath(struct round *round, DAT_CR_HANDLE request)
{
	unsigned int refused = ONE_OF(NON_PEER_REJECTED);
	DAT_EVENT event;

	if (IWARP && now_us() - round->start >= SIW_PATIENCE)
		refused |= ONE_OF(UNREACHABLE);
	for (int ep = UNANSWERED; ep <= PASSIVE_PENDING; ep++)
		expect(round, ep, refused);
	expect(round, CONNECTED_SERVER, ONE_OF(DISCONNECTED));
	expect(round, CONNECTED_CLIENT, ENDED);
	expect(round, DISCONNECTING, ENDED);
	event = EXPECT_ANY_OF(round->evds[ACCEPTING], round->eps[ACCEPTING],
			      ONE_OF(ESTABLISHED) | refused);
	if (event.event_number == ESTABLISHED)
		expect(round, ACCEPTING, ENDED);
	EXPECT_OK(dat_cr_accept(request, round->eps[ACTIVE_PENDING], 0, NULL));
	expect_failed_accept(round->evds[ACTIVE_PENDING], round->eps[ACTIVE_PENDING]);
	for (int ep = 0; ep < SURVIVORS; ep++) {
		EXPECT(is_empty(round->evds[ep]));
		EXPECT_OK(dat_ep_reset(round->eps[ep]));
	}
	return event.event_number == ESTABLISHED;
}

RACE(kill_in_every_state)
{
	struct round round = { .first = next_qualifier() };
	unsigned int number = 0, accepted = 0;
	uint64_t span = MS * slowdown();

	node_open(&round.node);
	listen_at(&round.node, round.first + SURVIVOR_PSP, DAT_PSP_CONSUMER_FLAG);
	for (int ep = 0; ep < SURVIVORS; ep++) {
		round.evds[ep] = make_evd(&round.node, 4, DAT_EVD_CONNECTION_FLAG);
		round.node.conn_evd = round.evds[ep];
		round.eps[ep] = make_small_ep(&round.node);
	}
	round.up = open_channel();
	while (next_round(&number)) {
		pid_t child = spawn(victim, &round);
		DAT_CR_HANDLE request = set_the_scene(&round);

		jitter(span);
		kill_and_reap(child);
		/* Keeps the moments of death spread around the accept, at any speed. */
		if (expect_aftermath(&round, request)) {
			accepted++;
			span -= span / 4;
		} else {
			span += span / 4 + 100;
		}
	}
	printf("%u killed before the accept got through, %u after\n", number - 1 - accepted,
	       accepted);
	for (int sp = PLAIN_PSP; sp <= SURVIVOR_PSP; sp++)
		EXPECT_SOON(count_ids(round.first + sp) == (sp == SURVIVOR_PSP));
}
