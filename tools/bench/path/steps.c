// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Counting by the x86 trap flag, which raises SIGTRAP after each instruction. */
#include <dlfcn.h>
#include <err.h>
#include <link.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <ucontext.h>

#include "path.h"

#define TRAP_FLAG	0x100
#define SYSCALL_OPCODE	"\x0f\x05"

static char *steps[1 << 17];
static unsigned int count;
static bool stepping;

static void step(int signal, siginfo_t *info, void *context)
{
	greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
	char *next = (char *)registers[REG_RIP];

	if (!__atomic_load_n(&stepping, __ATOMIC_SEQ_CST)) {
		registers[REG_EFL] &= ~TRAP_FLAG;
		return;
	}
	/* A string instruction traps at each repetition. */
	if (count < sizeof(steps) / sizeof(steps[0]) && (!count || steps[count - 1] != next))
		steps[count++] = next;
}

void steps_start(void)
{
	struct sigaction action = { .sa_sigaction = step, .sa_flags = SA_SIGINFO };

	if (sigaction(SIGTRAP, &action, NULL))
		err(1, "sigaction");
	__atomic_store_n(&stepping, true, __ATOMIC_SEQ_CST);
	__builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() | TRAP_FLAG);
}

void steps_stop(void)
{
	__atomic_store_n(&stepping, false, __ATOMIC_SEQ_CST);
}

unsigned int steps_take(bool trace)
{
	struct dl_find_object program, library;
	unsigned int counted = 0;

	if (count == sizeof(steps) / sizeof(steps[0]) || _dl_find_object(step, &program))
		errx(1, "cannot account for %u instructions", count);
	for (unsigned int i = 0; i < count; i++) {
		void *code = steps[i];

		if (code >= program.dlfo_map_start && code < program.dlfo_map_end)
			continue;
		/* The kernel's share would go uncounted. */
		if (!memcmp(code, SYSCALL_OPCODE, strlen(SYSCALL_OPCODE)))
			errx(1, "a post or a poll made a system call");
		if (trace && !_dl_find_object(code, &library))
			printf("step %s %tx\n", library.dlfo_link_map->l_name,
			       code - library.dlfo_map_start);
		counted++;
	}
	count = 0;
	return counted;
}
