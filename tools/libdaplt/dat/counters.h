/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#ifndef DAPLT_DAT_COUNTERS_H
#define DAPLT_DAT_COUNTERS_H

#include "base/object.h"

DAT_RETURN counters_query(DAT_HANDLE handle, int which, DAT_UINT64 values[], bool reset);
DAT_RETURN counters_print(DAT_HANDLE handle, int which, bool reset);
DAT_RETURN counters_sample(DAT_IA_HANDLE handle, int type);

#endif
