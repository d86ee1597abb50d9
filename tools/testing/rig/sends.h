/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#ifndef SENDS_H
#define SENDS_H

/* Blocks until the other end has had the completion of every send that it posted. */
void await_peer_sends(void);

#endif
