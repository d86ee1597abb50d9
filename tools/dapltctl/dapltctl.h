/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What dapltctl's commands share. Running out of memory ends the program. */
#ifndef DAPLTCTL_H
#define DAPLTCTL_H

#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/device.h"
#include "common/ports.h"

#define __noreturn	__attribute__((__noreturn__))
#define EXIT_USAGE	2

/* Every table of options has these, which next_option() handles. */
#define JSON_OPTION	{ "json", no_argument, NULL, 'j' }
#define HELP_OPTION	{ "help", no_argument, NULL, 'h' }

struct command {
	const char *name;
	const char *summary;
	const char *help;
	int (*run)(int argc, char **argv);
};

extern const struct command conf_command, doctor_command, show_command, ping_command;

/* main.c */
int next_option(int argc, char **argv, const char *letters, const struct option *options);
unsigned long number_option(const char *name, unsigned long lowest, unsigned long highest);
void __noreturn __printf(1, 2) usage_error(const char *text, ...);

/* output.c */
extern bool json;

void __noreturn __printf(1, 2) fail(const char *text, ...);
void *checked(void *pointer);
__printf(1, 2) char *format(const char *text, ...);
void __printf(1, 2) say(const char *text, ...);
const char *address_text(const struct daplt_address *address, bool with_port);

/* These print nothing without --json, as say() prints nothing with it. Keys may be NULL. */
void json_open(const char *key, char bracket);
void json_close(char bracket);
void json_string(const char *key, const char *value);
void json_number(const char *key, unsigned long long value);
void json_bool(const char *key, bool value);

/* host.c */
bool names_local_device(const char *parameters);
bool may_be_local(const char *parameters);
int probe(const char *parameters, struct daplt_ia_query *answer, struct fault *fault);

#endif
