// SPDX-License-Identifier: GPL-2.0
/*
 * The endpoint state machine. Its table goes by state; these expectations go by
 * input, as the DAT manual pages do. A pair that no rule names is refused if the
 * input is a consumer's call, and ignored otherwise.
 */
#include <kunit/test.h>

#include "ep/state.h"

#define S(state)	BIT(DAPLT_##state)
#define STAY		DAPLT_STATES

#define HELD		(S(RESERVED) | S(PASSIVE) | S(TENTATIVE))
#define INITIATING	(S(CONNECTING) | S(REP_RCVD))
#define RESPONDING	(S(REQ_RCVD) | S(ACCEPTING))
#define ATTEMPTING	(INITIATING | RESPONDING)
#define LEAVING		(S(DRAINING) | S(CLOSING) | S(ANSWERING))
#define LIVE		(ATTEMPTING | S(CONNECTED) | LEAVING)

struct rule {
	enum daplt_input input;
	u32 states;
	u8 next, action, outcome;
};

#define GO(input, states, next, action) \
	{ DAPLT_IN_##input, states, DAPLT_##next, DAPLT_DO_##action }
#define KEEP(input, states, action) { DAPLT_IN_##input, states, STAY, DAPLT_DO_##action }
#define OPEN(input, states) \
	{ DAPLT_IN_##input, states, DAPLT_CONNECTED, DAPLT_DO_OPEN, DAPLT_ESTABLISHED }
#define END(input, states, outcome) \
	{ DAPLT_IN_##input, states, DAPLT_ENDED, DAPLT_DO_FINISH, DAPLT_##outcome }

static const struct rule rules[] = {
	/* dat_ep_connect(), and dat_cr_accept(), which first releases a request's own endpoint */
	GO(CONNECT, S(UNCONNECTED), CONNECTING, RESOLVE),
	GO(ACCEPT, S(UNCONNECTED), REQ_RCVD, PREPARE_REP),
	GO(ADD_PEER, S(UNCONNECTED) | S(CONNECTED), CONNECTED, NOTHING),

	/* dat_rsp_create(), dat_rsp_free(), dat_psp_create() and dat_cr_reject() */
	GO(RESERVE, S(UNCONNECTED), RESERVED, NOTHING),
	GO(PROPOSE, S(UNCONNECTED), TENTATIVE, NOTHING),
	GO(REQ, S(RESERVED), PASSIVE, NOTHING),
	GO(RELEASE, HELD, UNCONNECTED, NOTHING),

	/* dat_ep_modify() and dat_ep_reset() */
	KEEP(MODIFY, S(UNCONNECTED) | HELD, NOTHING),
	GO(RESET, S(UNCONNECTED) | S(ENDED), UNCONNECTED, NOTHING),

	/* dat_ep_disconnect() */
	GO(GRACEFUL, S(CONNECTED), DRAINING, DRAIN),
	END(GRACEFUL, ATTEMPTING, DISCONNECTED),
	KEEP(GRACEFUL, LEAVING | S(ENDED), NOTHING),
	END(ABRUPT, LIVE, DISCONNECTED),
	KEEP(ABRUPT, S(ENDED), NOTHING),

	/* dat_ep_free() reports nothing. Only closing the IA gets this far with a held endpoint. */
	GO(FREE, S(UNCONNECTED) | HELD | LIVE | S(ENDED), FREED, FINISH),

	/* The handshake. Neither the REP nor the RTU goes before the QP is ready. */
	KEEP(RESOLVED, S(CONNECTING), SEND_REQ),
	KEEP(RESOLVED, S(REQ_RCVD), RESUME_REP),
	KEEP(PORT_TAKEN, S(CONNECTING), CHANGE_PORT),
	GO(REP, S(CONNECTING), REP_RCVD, MAKE_READY),
	KEEP(READY, S(REP_RCVD), SEND_RTU),
	GO(READY, S(REQ_RCVD), ACCEPTING, SEND_REP),
	KEEP(TRAFFIC, S(ACCEPTING), NOTIFY),
	OPEN(ESTABLISHED, INITIATING | S(ACCEPTING)),

	/*
	 * Each cause of a failed connect has its own event, and a failed accept has
	 * but one. A QP's error waits until there is a connection for it to break.
	 * A consumer that has accepted can no longer be the one that rejects.
	 */
	END(PEER_REJ, S(CONNECTING), PEER_REJECTED),
	END(PEER_REJ, S(REP_RCVD), NON_PEER_REJECTED),
	END(REJ, INITIATING, NON_PEER_REJECTED),
	END(CLOSED, INITIATING, NON_PEER_REJECTED),
	END(CM_ERROR, INITIATING, UNREACHABLE),
	END(DEVICE_LOST, INITIATING, UNREACHABLE),
	END(TIMER, INITIATING, TIMED_OUT),
	END(LOCAL_ERROR, INITIATING, BROKEN),
	END(PEER_REJ, RESPONDING, ACCEPT_FAILED),
	END(REJ, RESPONDING, ACCEPT_FAILED),
	END(CLOSED, RESPONDING, ACCEPT_FAILED),
	END(CM_ERROR, RESPONDING, ACCEPT_FAILED),
	END(DEVICE_LOST, RESPONDING, ACCEPT_FAILED),
	END(TIMER, RESPONDING, ACCEPT_FAILED),
	END(LOCAL_ERROR, S(REQ_RCVD), ACCEPT_FAILED),

	/* An orderly end lets requests finish, on both sides. */
	GO(DRAINED, S(DRAINING), CLOSING, SEND_DREQ),
	GO(CLOSED, S(CONNECTED) | S(DRAINING), ANSWERING, DELAY_DREP),
	END(CLOSED, S(CLOSING), DISCONNECTED),
	END(DRAINED, S(ANSWERING), DISCONNECTED),
	END(TIMER, S(CLOSING) | S(ANSWERING), DISCONNECTED),

	/* A peer that gave up just as this side was established has disconnected. */
	END(PEER_REJ, S(CONNECTED) | S(DRAINING) | S(CLOSING), DISCONNECTED),
	END(REJ, S(CONNECTED) | S(DRAINING) | S(CLOSING), DISCONNECTED),

	/* A fault breaks a connection, unless a DREQ has already ended it. */
	END(CM_ERROR, S(CONNECTED) | S(DRAINING), BROKEN),
	END(QP_ERROR, S(CONNECTED) | S(DRAINING), BROKEN),
	END(DEVICE_LOST, S(CONNECTED) | S(DRAINING), BROKEN),
	END(CM_ERROR, S(CLOSING), DISCONNECTED),
	END(QP_ERROR, S(CLOSING) | S(ANSWERING), DISCONNECTED),
	END(DEVICE_LOST, S(CLOSING) | S(ANSWERING), DISCONNECTED),

	/* On siw, sends that have completed may still be on their way while it closes. */
	END(SILENT, S(CONNECTED) | S(DRAINING) | S(CLOSING), BROKEN),

	/* Only the process can tell a stall from a dead peer. */
	KEEP(TIMER, S(CONNECTED) | S(DRAINING), CHECK_STALL),

	/* Receives that were posted early are flushed too. */
	GO(DEVICE_LOST, S(UNCONNECTED) | HELD, ENDED, FINISH),
};

static struct daplt_step expected(enum daplt_state state, enum daplt_input input)
{
	const struct rule *rule;

	for (rule = rules; rule < rules + ARRAY_SIZE(rules); rule++)
		if (rule->input == input && rule->states & BIT(state))
			return (struct daplt_step){ 0, rule->next == STAY ? state : rule->next,
						    rule->action, rule->outcome };
	if (input > DAPLT_IN_FREE)
		return (struct daplt_step){ .next = state };
	return (struct daplt_step){ .error = state == DAPLT_FREED ? -ENOENT : -EBADFD,
				    .next = state };
}

#define PAIRS	(DAPLT_STATES * DAPLT_INPUTS)

static void every_pair(struct kunit *test)
{
	for (int pair = 0; pair < PAIRS; pair++) {
		int state = pair / DAPLT_INPUTS, input = pair % DAPLT_INPUTS;
		struct daplt_step got = daplt_ep_step(state, input), want = expected(state, input);

		if (got.error != want.error || got.next != want.next || got.action != want.action ||
		    got.outcome != want.outcome)
			KUNIT_FAIL(test, "state %d, input %d: got %d %u %u %u, wanted %d %u %u %u",
				   state, input, got.error, got.next, got.action, got.outcome,
				   want.error, want.next, want.action, want.outcome);
	}
}

/* How many events an endpoint in this state may still be owed. */
static int debt(int state)
{
	return BIT(state) & ATTEMPTING ? 2 : BIT(state) & LIVE ? 1 : 0;
}

/*
 * By induction over any sequence of inputs: an attempt gets one outcome, and an
 * established connection one end, unless the endpoint is freed.
 */
static void exactly_one_outcome(struct kunit *test)
{
	for (int pair = 0; pair < PAIRS; pair++) {
		int state = pair / DAPLT_INPUTS, input = pair % DAPLT_INPUTS;
		struct daplt_step step = daplt_ep_step(state, input);
		int before = debt(state), after = debt(step.next);
		bool due = after < before && step.next != DAPLT_FREED;

		KUNIT_EXPECT_EQ_MSG(test, !!step.outcome, due, "state %d, input %d", state, input);
		KUNIT_EXPECT_TRUE(test, after <= before || state == DAPLT_UNCONNECTED ||
				  BIT(state) & HELD);
		KUNIT_EXPECT_EQ(test, step.outcome == DAPLT_ESTABLISHED, before == 2 && after == 1);
		if (before == 1 && due)
			KUNIT_EXPECT_TRUE(test, step.outcome == DAPLT_DISCONNECTED ||
					  step.outcome == DAPLT_BROKEN);
		if (before && !after)
			KUNIT_EXPECT_EQ(test, step.action, DAPLT_DO_FINISH);
	}
}

/* A process that never answers cannot keep a handshake, a DREQ or a device waiting. */
static void ends_without_the_process(struct kunit *test)
{
	for (int state = 0; state < DAPLT_STATES; state++) {
		if (BIT(state) & (ATTEMPTING | S(CLOSING) | S(ANSWERING)))
			KUNIT_EXPECT_EQ(test, daplt_ep_step(state, DAPLT_IN_TIMER).next,
					DAPLT_ENDED);
		KUNIT_EXPECT_EQ(test, daplt_ep_step(state, DAPLT_IN_DEVICE_LOST).next,
				state == DAPLT_FREED ? DAPLT_FREED : DAPLT_ENDED);
	}
}

/* The cause that "dapltctl show" gives agrees with the event that the consumer got. */
static void cause_fits_outcome(struct kunit *test)
{
	static const u32 causes[] = {
		[0] = BIT(DAPLT_END_DEVICE_LOST),
		[DAPLT_PEER_REJECTED] = BIT(DAPLT_END_REJECTED),
		[DAPLT_NON_PEER_REJECTED] = BIT(DAPLT_END_REFUSED) | BIT(DAPLT_END_PEER_DISCONNECT),
		[DAPLT_ACCEPT_FAILED] = BIT(DAPLT_END_PEER_DISCONNECT) | BIT(DAPLT_END_TIMED_OUT) |
					BIT(DAPLT_END_UNREACHABLE) | BIT(DAPLT_END_LOCAL_ERROR) |
					BIT(DAPLT_END_DEVICE_LOST),
		[DAPLT_DISCONNECTED] = BIT(DAPLT_END_LOCAL_DISCONNECT) | BIT(DAPLT_END_QP_ERROR) |
				       BIT(DAPLT_END_PEER_DISCONNECT),
		[DAPLT_BROKEN] = BIT(DAPLT_END_LOCAL_ERROR) | BIT(DAPLT_END_QP_ERROR) |
				 BIT(DAPLT_END_PEER_SILENT) | BIT(DAPLT_END_UNREACHABLE) |
				 BIT(DAPLT_END_DEVICE_LOST),
		[DAPLT_TIMED_OUT] = BIT(DAPLT_END_TIMED_OUT),
		[DAPLT_UNREACHABLE] = BIT(DAPLT_END_UNREACHABLE) | BIT(DAPLT_END_DEVICE_LOST),
	};

	for (int pair = 0; pair < PAIRS; pair++) {
		int state = pair / DAPLT_INPUTS, input = pair % DAPLT_INPUTS;
		struct daplt_step step = daplt_ep_step(state, input);

		if (state != DAPLT_ENDED && step.next == DAPLT_ENDED &&
		    !(causes[step.outcome] & BIT(daplt_ep_end_cause(state, input))))
			KUNIT_FAIL(test, "state %d, input %d", state, input);
	}
}

static void every_state_is_reached(struct kunit *test)
{
	u32 reached = S(UNCONNECTED);

	for (int round = 0; round < DAPLT_STATES; round++)
		for (int pair = 0; pair < PAIRS; pair++)
			if (reached & BIT(pair / DAPLT_INPUTS))
				reached |= BIT(daplt_ep_step(pair / DAPLT_INPUTS,
							     pair % DAPLT_INPUTS).next);
	KUNIT_EXPECT_EQ(test, reached, BIT(DAPLT_STATES) - 1);
}

static void states_in_the_abi(struct kunit *test)
{
	static const u8 abi[] = {
		[DAPLT_UNCONNECTED] = DAPLT_EP_UNCONNECTED,
		[DAPLT_RESERVED] = DAPLT_EP_RESERVED,
		[DAPLT_PASSIVE] = DAPLT_EP_PASSIVE_PENDING,
		[DAPLT_TENTATIVE] = DAPLT_EP_TENTATIVE,
		[DAPLT_CONNECTING] = DAPLT_EP_ACTIVE_PENDING,
		[DAPLT_REP_RCVD] = DAPLT_EP_ACTIVE_PENDING,
		[DAPLT_REQ_RCVD] = DAPLT_EP_COMPLETION_PENDING,
		[DAPLT_ACCEPTING] = DAPLT_EP_COMPLETION_PENDING,
		[DAPLT_CONNECTED] = DAPLT_EP_CONNECTED,
		[DAPLT_DRAINING] = DAPLT_EP_DISCONNECT_PENDING,
		[DAPLT_CLOSING] = DAPLT_EP_DISCONNECT_PENDING,
		[DAPLT_ANSWERING] = DAPLT_EP_DISCONNECT_PENDING,
		[DAPLT_ENDED] = DAPLT_EP_DISCONNECTED,
		[DAPLT_FREED] = DAPLT_EP_DISCONNECTED,
	};

	KUNIT_ASSERT_EQ(test, ARRAY_SIZE(abi), DAPLT_STATES);
	for (int state = 0; state < DAPLT_STATES; state++) {
		KUNIT_EXPECT_EQ(test, daplt_state_to_abi(state), abi[state]);
		KUNIT_EXPECT_EQ(test, daplt_state_is_pending(state), !!(BIT(state) & ATTEMPTING));
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE(every_pair),
	KUNIT_CASE(exactly_one_outcome),
	KUNIT_CASE(ends_without_the_process),
	KUNIT_CASE(cause_fits_outcome),
	KUNIT_CASE(every_state_is_reached),
	KUNIT_CASE(states_in_the_abi),
	{}
};

static struct kunit_suite suite = { .name = "daplt_ep_state", .test_cases = cases };
kunit_test_suite(suite);
