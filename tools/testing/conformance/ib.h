/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What the cases for dat_ib_extensions.h share. */
#ifndef TESTING_CONFORMANCE_IB_H
#define TESTING_CONFORMANCE_IB_H

#include "conformance.h"

struct ib_completion {
	DAT_DTO_COMPLETION_EVENT_DATA dto;
	DAT_IB_EXTENSION_EVENT_DATA extension;
};

/* Skips the case on iWARP; elsewhere the provider must advertise the extension. */
void need_extension(const struct node *node, const char *name);
DAT_IB_EXTENSION_EVENT_DATA extension_of(const DAT_EVENT *event);
/* Waits for a successful DAT_IB_DTO_EVENT. */
struct ib_completion expect_ib_dto(DAT_EVD_HANDLE evd, uint64_t id, int type, int operation);

#endif
