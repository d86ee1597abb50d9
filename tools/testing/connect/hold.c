// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The guard against siw's use of a request that a quick reject has freed. That
 * takes a stall at one point in siw's worker, so this watches for the guard's effect.
 */
#include "connect.h"

#define TRACING	"/sys/kernel/tracing"

TEST(siw_holds_an_announced_request)
{
	DAT_CR_HANDLE request;
	struct pair pair;
	FILE *probe;

	if (!IWARP)
		SKIP("only siw needs it");
	if (access(TRACING "/kprobe_events", W_OK))
		SKIP("this kernel has no kprobes");
	probe = change("cd " TRACING " && : >trace &&\n"
		       "echo 'p:hold siw_cm_queue_work cep=$arg1 work=$arg2:u32' >kprobe_events &&\n"
		       "echo 1 >events/kprobes/hold/enable",
		       "cd " TRACING " && echo 0 >events/kprobes/hold/enable && : >kprobe_events");
	request = pair_request(&pair, pair_listen(&pair));
	/* Work 1 is an accept. siw's own is for the listener, and the guard's for the request. */
	run_shell("[ $(grep -o 'cep=.* work=1$' " TRACING "/trace | sort -u | wc -l) = 2 ]");
	undo(probe);
	pair_accept(&pair, request);
}
