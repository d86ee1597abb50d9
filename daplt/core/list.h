/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DAPLT_CORE_LIST_H
#define DAPLT_CORE_LIST_H

#include "core/ia.h"

int daplt_list_ias(struct daplt_ia *caller, void *arg);
int daplt_list_objects(struct daplt_ia *caller, void *arg);

#endif
