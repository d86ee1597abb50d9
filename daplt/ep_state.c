// SPDX-License-Identifier: GPL-2.0
/*
 * The endpoint state machine, as a pure function. ep_cm.c carries out its steps.
 *
 * Every way out of CONNECTING and ACCEPTING reports one outcome, and every way
 * from an established state to ENDED reports DISCONNECTED or BROKEN. Only
 * freeing the endpoint reports nothing.
 */
#include <linux/errno.h>

#include "ep_state.h"

struct rule {
	bool listed;
	u8 next;
	u8 action;
	u8 outcome;
};

#define GO(state, action)	{ true, DAPLT_##state, DAPLT_DO_##action, 0 }
#define OPEN(action)		{ true, DAPLT_CONNECTED, DAPLT_DO_##action, DAPLT_ESTABLISHED }
#define END(outcome)		{ true, DAPLT_ENDED, DAPLT_DO_FINISH, DAPLT_##outcome }

/*
 * QP_ERROR is missing before CONNECTED on purpose: the error stays recorded,
 * and OPEN feeds it back, so the connection is reported and then broken.
 */
static const struct rule rules[DAPLT_STATES][DAPLT_INPUTS] = {
	[DAPLT_UNCONNECTED] = {
		[DAPLT_IN_CONNECT]	= GO(CONNECTING, RESOLVE),
		[DAPLT_IN_ACCEPT]	= GO(ACCEPTING, REPLY),
		[DAPLT_IN_ADD_PEER]	= GO(CONNECTED, NOTHING),
		[DAPLT_IN_RESERVE]	= GO(RESERVED, NOTHING),
		[DAPLT_IN_PROPOSE]	= GO(TENTATIVE, NOTHING),
		[DAPLT_IN_MODIFY]	= GO(UNCONNECTED, NOTHING),
		[DAPLT_IN_RESET]	= GO(UNCONNECTED, NOTHING),
		[DAPLT_IN_DEVICE_LOST]	= GO(ENDED, FINISH),
	},
	[DAPLT_RESERVED] = {
		[DAPLT_IN_MODIFY]	= GO(RESERVED, NOTHING),
		[DAPLT_IN_REQ]		= GO(PASSIVE, NOTHING),
		[DAPLT_IN_RELEASE]	= GO(UNCONNECTED, NOTHING),
		[DAPLT_IN_DEVICE_LOST]	= GO(ENDED, FINISH),
	},
	[DAPLT_PASSIVE] = {
		[DAPLT_IN_MODIFY]	= GO(PASSIVE, NOTHING),
		[DAPLT_IN_RELEASE]	= GO(UNCONNECTED, NOTHING),
		[DAPLT_IN_DEVICE_LOST]	= GO(ENDED, FINISH),
	},
	[DAPLT_TENTATIVE] = {
		[DAPLT_IN_MODIFY]	= GO(TENTATIVE, NOTHING),
		[DAPLT_IN_RELEASE]	= GO(UNCONNECTED, NOTHING),
		[DAPLT_IN_DEVICE_LOST]	= GO(ENDED, FINISH),
	},
	[DAPLT_CONNECTING] = {
		[DAPLT_IN_GRACEFUL]	= END(DISCONNECTED),
		[DAPLT_IN_ABRUPT]	= END(DISCONNECTED),
		[DAPLT_IN_RESOLVED]	= GO(CONNECTING, REQUEST),
		[DAPLT_IN_PORT_TAKEN]	= GO(CONNECTING, CHANGE_PORT),
		[DAPLT_IN_REP]		= GO(CONNECTING, CONFIRM),
		[DAPLT_IN_ESTABLISHED]	= OPEN(OPEN),
		[DAPLT_IN_PEER_REJ]	= END(PEER_REJECTED),
		[DAPLT_IN_REJ]		= END(NON_PEER_REJECTED),
		[DAPLT_IN_CM_ERROR]	= END(UNREACHABLE),
		[DAPLT_IN_CLOSED]	= END(NON_PEER_REJECTED),
		[DAPLT_IN_TIMER]	= END(TIMED_OUT),
		[DAPLT_IN_DEVICE_LOST]	= END(UNREACHABLE),
	},
	[DAPLT_ACCEPTING] = {
		[DAPLT_IN_GRACEFUL]	= END(DISCONNECTED),
		[DAPLT_IN_ABRUPT]	= END(DISCONNECTED),
		[DAPLT_IN_ESTABLISHED]	= OPEN(OPEN),
		[DAPLT_IN_TRAFFIC]	= OPEN(OPEN_EARLY),
		[DAPLT_IN_PEER_REJ]	= END(ACCEPT_FAILED),
		[DAPLT_IN_REJ]		= END(ACCEPT_FAILED),
		[DAPLT_IN_CM_ERROR]	= END(ACCEPT_FAILED),
		[DAPLT_IN_CLOSED]	= END(ACCEPT_FAILED),
		[DAPLT_IN_TIMER]	= END(ACCEPT_FAILED),
		[DAPLT_IN_DEVICE_LOST]	= END(ACCEPT_FAILED),
	},
	/* A REJ here is from a peer that gave up just as this side was established. */
	[DAPLT_CONNECTED] = {
		[DAPLT_IN_ADD_PEER]	= GO(CONNECTED, NOTHING),
		[DAPLT_IN_GRACEFUL]	= GO(DRAINING, DRAIN),
		[DAPLT_IN_ABRUPT]	= END(DISCONNECTED),
		[DAPLT_IN_PEER_REJ]	= END(DISCONNECTED),
		[DAPLT_IN_REJ]		= END(DISCONNECTED),
		[DAPLT_IN_CM_ERROR]	= END(BROKEN),
		[DAPLT_IN_CLOSED]	= GO(ANSWERING, YIELD),
		[DAPLT_IN_TIMER]	= END(BROKEN),
		[DAPLT_IN_QP_ERROR]	= END(BROKEN),
		[DAPLT_IN_DEVICE_LOST]	= END(BROKEN),
	},
	[DAPLT_DRAINING] = {
		[DAPLT_IN_GRACEFUL]	= GO(DRAINING, NOTHING),
		[DAPLT_IN_ABRUPT]	= END(DISCONNECTED),
		[DAPLT_IN_PEER_REJ]	= END(DISCONNECTED),
		[DAPLT_IN_REJ]		= END(DISCONNECTED),
		[DAPLT_IN_CM_ERROR]	= END(BROKEN),
		[DAPLT_IN_CLOSED]	= GO(ANSWERING, YIELD),
		[DAPLT_IN_DRAINED]	= GO(CLOSING, HANG_UP),
		[DAPLT_IN_TIMER]	= END(BROKEN),
		[DAPLT_IN_QP_ERROR]	= END(BROKEN),
		[DAPLT_IN_DEVICE_LOST]	= END(BROKEN),
	},
	/* From here on a DREQ has been sent or seen, so whatever happens is a disconnect. */
	[DAPLT_CLOSING] = {
		[DAPLT_IN_GRACEFUL]	= GO(CLOSING, NOTHING),
		[DAPLT_IN_ABRUPT]	= END(DISCONNECTED),
		[DAPLT_IN_PEER_REJ]	= END(DISCONNECTED),
		[DAPLT_IN_REJ]		= END(DISCONNECTED),
		[DAPLT_IN_CM_ERROR]	= END(DISCONNECTED),
		[DAPLT_IN_CLOSED]	= END(DISCONNECTED),
		[DAPLT_IN_TIMER]	= END(DISCONNECTED),
		[DAPLT_IN_QP_ERROR]	= END(DISCONNECTED),
		[DAPLT_IN_DEVICE_LOST]	= END(DISCONNECTED),
	},
	[DAPLT_ANSWERING] = {
		[DAPLT_IN_GRACEFUL]	= GO(ANSWERING, NOTHING),
		[DAPLT_IN_ABRUPT]	= END(DISCONNECTED),
		[DAPLT_IN_DRAINED]	= END(DISCONNECTED),
		[DAPLT_IN_TIMER]	= END(DISCONNECTED),
		[DAPLT_IN_QP_ERROR]	= END(DISCONNECTED),
		[DAPLT_IN_DEVICE_LOST]	= END(DISCONNECTED),
	},
	[DAPLT_ENDED] = {
		[DAPLT_IN_GRACEFUL]	= GO(ENDED, NOTHING),
		[DAPLT_IN_ABRUPT]	= GO(ENDED, NOTHING),
		[DAPLT_IN_RESET]	= GO(UNCONNECTED, NOTHING),
	},
};

struct daplt_step daplt_ep_step(enum daplt_state state, enum daplt_input input)
{
	const struct rule *rule = &rules[state][input];
	struct daplt_step step = { .next = state };

	if (rule->listed) {
		step.next = rule->next;
		step.action = rule->action;
		step.outcome = rule->outcome;
	} else if (input == DAPLT_IN_FREE && state != DAPLT_FREED) {
		/* It is the object table that protects an endpoint that an SP or request has. */
		step.next = DAPLT_FREED;
		step.action = DAPLT_DO_FINISH;
	} else if (input <= DAPLT_IN_FREE) {
		step.error = state == DAPLT_FREED ? -ENOENT : -EBADFD;
	}
	return step;
}

enum daplt_ep_state daplt_state_to_abi(enum daplt_state state)
{
	switch (state) {
	case DAPLT_CLOSING:
	case DAPLT_ANSWERING:
		return DAPLT_EP_DISCONNECT_PENDING;
	case DAPLT_FREED:
		return DAPLT_EP_DISCONNECTED;
	default:
		return (enum daplt_ep_state)state;
	}
}
