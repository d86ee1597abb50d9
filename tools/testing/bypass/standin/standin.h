/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * A stand-in for an adapter and its kernel driver, below rdma-core's real provider.
 * It is no adapter, and shows nothing about one: see docs/bypass.md.
 */
#ifndef TESTING_BYPASS_STANDIN_H
#define TESTING_BYPASS_STANDIN_H

#include "../work.h"

struct model;

extern const struct model standin_mlx5, standin_bnxt_re;

/* Makes rxe0 look like @model to this process, which must not have used libibverbs yet. */
void standin_start(const struct model *model);
bool standin_is_running(void);

/*
 * Follows each post. Expects one doorbell, for one queue entry that says what
 * @wanted says. Then carries a request out and writes its completions.
 */
void standin_serve(const struct work *wanted);
/* How many of the entries so far held their data inline. */
unsigned int standin_inlined(void);
/* And how many asked for no completion. */
unsigned int standin_unsignalled(void);
/* How many different doorbell registers the QPs have. */
unsigned int standin_doorbells(void);

#endif
