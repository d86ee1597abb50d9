/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * An end is a process with LINKS connections to one on the other guest. It takes
 * orders on its standard input, and answers each with a struct answer.
 */
#ifndef TESTING_END_H
#define TESTING_END_H

#include "fixture.h"

#define LINKS		16
/* Enough for a connect under loss, for TCP's back-off, and for peer_timeout. */
#define LIMIT_US	(90000000ULL * slowdown())

enum order {
	/* Answers once every connection has completed a new transfer, and had a new message. */
	ORDER_PROGRESS = 'p',
	/* From now on the connections may end. Until then that is a failure. */
	ORDER_ALLOW_END = 'a',
	ORDER_DISCONNECT = 'd',
	/* Answers once every connection has ended and every post is complete, and exits. */
	ORDER_FINISH = 'f',
};

struct answer {
	pid_t pid;
	DAT_CONN_QUAL qualifier;
	uint64_t completions, flushed, bytes, broken;
	/* Of messages, the successful completions. */
	uint32_t sent[LINKS], received[LINKS];
};

/*
 * Connects to @qualifier; or if that is 0, listens. It answers once when it has done so.
 * Each connection then starts a round about every @round_ms.
 */
NORETURN void run_end(DAT_CONN_QUAL qualifier, uint64_t seed, unsigned int round_ms);

#endif
