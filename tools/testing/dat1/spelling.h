/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Lets cases that are written for DAT 2.0 compile against <dat/udat.h>, and call libdat.so.1. */
#ifndef TESTING_DAT1_SPELLING_H
#define TESTING_DAT1_SPELLING_H

#define target_address virtual_address
#include <dat/udat.h>

/* An argument that 1.2 lacks may name what its headers do not declare. */
#define dat_cr_reject(cr, ...) dat_cr_reject(cr)
#define dat_lmr_create(ia, type, region, length, pz, rights, va_type, ...) \
	((void)#va_type, dat_lmr_create(ia, type, region, length, pz, rights, __VA_ARGS__))
#define dat_rmr_bind(rmr, lmr, range, rights, va_type, ...) \
	((void)#lmr #va_type, dat_rmr_bind(rmr, range, rights, __VA_ARGS__))

#endif
