/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Counts every system call of one thread, with seccomp. */
#ifndef TESTING_BYPASS_WATCH_H
#define TESTING_BYPASS_WATCH_H

struct tally {
	unsigned int doorbells;	/* of rxe's and siw's send queues */
	unsigned int others;
	int first_other;	/* its number, if there is one */
};

/* Watches the calling thread for the rest of its life, and the threads that it starts later. */
void watch_thread(void);
/* Gives the calls since the last use. It makes none itself. */
struct tally watch_take(void);

/* Evaluates to the system calls that @statement makes. */
#define CALLS_OF(statement) ({ watch_take(); statement; watch_take(); })

#endif
