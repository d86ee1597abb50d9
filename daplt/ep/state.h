/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DAPLT_EP_STATE_H
#define DAPLT_EP_STATE_H

#include <linux/types.h>
#include <rdma/daplt.h>

/* The ABI's states, with the pending ones split into their phases. */
enum daplt_state {
	DAPLT_UNCONNECTED = DAPLT_EP_UNCONNECTED,
	DAPLT_RESERVED = DAPLT_EP_RESERVED,
	DAPLT_PASSIVE = DAPLT_EP_PASSIVE_PENDING,
	DAPLT_TENTATIVE = DAPLT_EP_TENTATIVE,
	DAPLT_CONNECTING = DAPLT_EP_ACTIVE_PENDING,
	DAPLT_ACCEPTING = DAPLT_EP_COMPLETION_PENDING,
	DAPLT_CONNECTED = DAPLT_EP_CONNECTED,
	DAPLT_DRAINING = DAPLT_EP_DISCONNECT_PENDING,	/* finishing requests, before our DREQ */
	DAPLT_ENDED = DAPLT_EP_DISCONNECTED,
	DAPLT_REP_RCVD,		/* waiting for the process to ready its QP, before the RTU */
	DAPLT_REQ_RCVD,		/* the same, before the REP */
	DAPLT_CLOSING,		/* waiting for the answer to our DREQ */
	DAPLT_ANSWERING,	/* finishing requests, before answering the peer's DREQ */
	DAPLT_FREED,
	DAPLT_STATES
};

enum daplt_input {
	/* The consumer's calls, which a state may refuse. */
	DAPLT_IN_CONNECT,
	DAPLT_IN_ACCEPT,
	DAPLT_IN_ADD_PEER,	/* a connect or accept on a datagram endpoint */
	DAPLT_IN_RESERVE,
	DAPLT_IN_PROPOSE,	/* created for a request */
	DAPLT_IN_MODIFY,
	DAPLT_IN_GRACEFUL,
	DAPLT_IN_ABRUPT,
	DAPLT_IN_RESET,
	DAPLT_IN_FREE,
	/* Things that happen, which a state may ignore. */
	DAPLT_IN_REQ,		/* to the SP that reserved it */
	DAPLT_IN_RELEASE,	/* its SP or request lets it go */
	DAPLT_IN_RESOLVED,	/* the route is known, and the QP is not in time-wait */
	DAPLT_IN_PORT_TAKEN,	/* TCP refused the local port that rdma_cm chose */
	DAPLT_IN_REP,
	DAPLT_IN_READY,		/* the QP can take messages */
	DAPLT_IN_ESTABLISHED,
	DAPLT_IN_TRAFFIC,	/* a message arrived */
	DAPLT_IN_PEER_REJ,
	DAPLT_IN_REJ,
	DAPLT_IN_CM_ERROR,	/* the peer could not be reached */
	DAPLT_IN_LOCAL_ERROR,	/* the QP could not be made ready, or a message not be sent */
	DAPLT_IN_CLOSED,	/* a DREQ, a DREP or an iWARP close */
	DAPLT_IN_DRAINED,
	DAPLT_IN_TIMER,
	DAPLT_IN_QP_ERROR,	/* a failed completion, an async error or the hard watermark */
	DAPLT_IN_SILENT,	/* the peer has stopped answering */
	DAPLT_IN_DEVICE_LOST,
	DAPLT_IN_NONE,
	DAPLT_INPUTS
};

enum daplt_ep_action {
	DAPLT_DO_NOTHING,
	DAPLT_DO_RESOLVE,	/* find the route */
	DAPLT_DO_CHANGE_PORT,	/* start again, with a new cm_id */
	DAPLT_DO_SEND_REQ,
	DAPLT_DO_MAKE_READY,	/* ask the process, with an event, to ready the QP */
	DAPLT_DO_SEND_RTU,
	DAPLT_DO_PREPARE_REP,	/* find what the accept's caller needs to ready the QP */
	DAPLT_DO_RESUME_REP,	/* the same after time-wait, with an event */
	DAPLT_DO_SEND_REP,
	DAPLT_DO_NOTIFY,	/* tell the CM not to wait for the RTU */
	DAPLT_DO_OPEN,		/* let the QP send */
	DAPLT_DO_CHECK_STALL,	/* see whether requests make progress */
	DAPLT_DO_DRAIN,		/* let the requests finish */
	DAPLT_DO_SEND_DREQ,
	DAPLT_DO_DELAY_DREP,	/* give requests a limited time to finish */
	DAPLT_DO_FINISH,	/* drop the connection, and have the process stop the QP */
};

/**
 * struct daplt_step - what an input does
 * @error: why the input is refused, in which case nothing changes; or 0
 * @next: an &enum daplt_state
 * @action: an &enum daplt_ep_action
 * @outcome: the &enum daplt_outcome to report, or 0
 */
struct daplt_step {
	s16 error;
	u8 next;
	u8 action;
	u8 outcome;
};

struct daplt_step daplt_ep_step(enum daplt_state state, enum daplt_input input);
enum daplt_end daplt_ep_end_cause(enum daplt_state state, enum daplt_input input);
enum daplt_ep_state daplt_state_to_abi(enum daplt_state state);

/* Whether a connect or an accept has yet to have its outcome. */
static inline bool daplt_state_is_pending(enum daplt_state state)
{
	enum daplt_ep_state abi = daplt_state_to_abi(state);

	return abi == DAPLT_EP_ACTIVE_PENDING || abi == DAPLT_EP_COMPLETION_PENDING;
}

#endif
