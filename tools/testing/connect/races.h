/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What the races share. ROUNDS sets how often each is run, and SEED its jitter. */
#ifndef TESTING_RACES_H
#define TESTING_RACES_H

#include "connect.h"

/* Every wait has a limit of its own, so this one need not depend on ROUNDS. */
#define RACE(id) TEST_LIMIT(race_##id, 1800)

/* Counts @round from 1, names it for a failure, and says whether to run it. */
bool next_round(unsigned int *round);
/* Sleeps for a random time below @limit microseconds. */
void jitter(uint64_t limit);

#endif
