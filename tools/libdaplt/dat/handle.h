/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#ifndef DAPLT_DAT_HANDLE_H
#define DAPLT_DAT_HANDLE_H

#include "base/object.h"

extern typeof(dat_set_consumer_context) set_consumer_context;
extern typeof(dat_get_consumer_context) get_consumer_context;
extern typeof(dat_get_handle_type) get_handle_type;

#endif
