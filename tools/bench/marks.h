/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* No-operation instructions by which datbench tells counter.c, in QEMU, what to count. */
#ifndef MARKS_H
#define MARKS_H

#define MARK_START	0x64617001
#define MARK_STOP	0x64617002
/* Record memory accesses too, from now on. */
#define MARK_WATCH	0x64617003

/* nopl with a 32-bit displacement, which follows these bytes. */
#define MARK_OPCODE	"\x0f\x1f\x80"

static inline __attribute__((__always_inline__)) void mark(const int which)
{
#if defined(__x86_64__) && defined(__OPTIMIZE__)
	asm volatile("nopl %c0(%%rax)" : : "i"(which) : "memory");
#endif
}

#endif
