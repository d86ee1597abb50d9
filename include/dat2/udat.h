/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Part of daplt. Its installer tells its own files by that word. */
/*
 * The DAT interface for programs in user space: version 2.0 as <dat2/udat.h>, linked
 * with -ldat2, and version 1.2 as <dat/udat.h>, linked with -ldat.
 *
 * A program opens an interface adapter (IA) by name, and creates in it:
 *
 *   protection zones (PZ), local and remote memory regions (LMR, RMR)  dat_memory.h
 *   event dispatchers (EVD) and notification objects (CNO)             dat_event.h
 *   endpoints (EP) and shared receive queues (SRQ)                     dat_endpoint.h
 *   service points (PSP, RSP, CSP), which yield requests (CR)          dat_connection.h
 *
 * A send, receive, read or write is a data transfer operation (DTO). Every call
 * returns a DAT_RETURN, which dat_error.h describes. A query fills at least the
 * fields that its mask names.
 */
#ifndef _UDAT_H_
#define _UDAT_H_

#include "dat_adapter.h"
#include "dat_connection.h"
#include "dat_endpoint.h"
#include "dat_event.h"
#include "dat_memory.h"

#endif
