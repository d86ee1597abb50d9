/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#ifndef BENCH_PATH_H
#define BENCH_PATH_H

#include <stdbool.h>

/* steps.c: counts this thread's instructions outside the program. */
void steps_start(void);
void steps_stop(void);
/* Returns the count since the last call. With @trace, also lists each instruction. */
unsigned int steps_take(bool trace);

/* stub.c: from now on, each device that is opened posts and polls with stubs. */
void stubs_start(void);

#endif
