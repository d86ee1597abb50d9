/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Makes the library's own thread run between the calls under test, and never during one. */
#ifndef TESTING_BYPASS_TURNS_H
#define TESTING_BYPASS_TURNS_H

void turn_take(void);
void turn_give(void);

#endif
