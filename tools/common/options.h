/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The options in a dat.conf entry's parameters, and OFA's variables for them. See daplt(7). */
#ifndef DAPLT_COMMON_OPTIONS_H
#define DAPLT_COMMON_OPTIONS_H

#include "common/fault.h"

/* For an option that is left to rdma_cm. */
#define OPTION_UNSET		(-1)
/* It fits the room that four scatter entries take anyway. */
#define DEFAULT_MAX_INLINE	64

/**
 * struct ia_options - a site's settings for an IA
 * @tos: the IP type of service, or OPTION_UNSET
 * @ack_timer: a QP's timeout, or OPTION_UNSET
 * @ack_retry: its retry_cnt, or OPTION_UNSET
 * @rnr_timer: its min_rnr_timer
 * @rnr_retry: its rnr_retry, or OPTION_UNSET
 * @max_inline: the bytes of inline data to ask the device for
 * @keepalive: seconds, or 0 for none
 */
struct ia_options {
	int tos;
	int ack_timer;
	int ack_retry;
	int rnr_timer;
	int rnr_retry;
	int max_inline;
	int keepalive;
};

extern const struct ia_options default_options;

int options_read(const char *parameters, struct ia_options *options, struct fault *fault);
void options_describe(const struct ia_options *options, char *text, size_t size);
bool options_use_variable(const char *name);

static inline int option_or(int option, int otherwise)
{
	return option == OPTION_UNSET ? otherwise : option;
}

#endif
