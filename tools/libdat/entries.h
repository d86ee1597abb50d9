/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The entries of dat.conf, which is read once, when a program first needs it. */
#ifndef LIBDAT_ENTRIES_H
#define LIBDAT_ENTRIES_H

#include "common/datconf.h"

/* Tells dapltctl and "make install" that this libdat2 is ours. */
extern const char daplt_registry[];

const struct datconf *entries_get(void);
void __printf(1, 2) complain(const char *text, ...);

#endif
