/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#ifndef DAPLT_DAT_IA_QUERY_H
#define DAPLT_DAT_IA_QUERY_H

#include "dat/ia.h"

void ia_name_attributes(struct ia *ia);

extern typeof(dat_ia_query) ia_query;

#endif
