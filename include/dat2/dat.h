/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Part of daplt. Its installer tells its own files by that word. */
/* Another name for udat.h. */
#ifndef _DAT_H_
#define _DAT_H_

#include "udat.h"

#endif
