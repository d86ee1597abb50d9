// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* dapltctl's command line. */
#include <locale.h>
#include <stdarg.h>

#include "dapltctl.h"

static const struct command *const commands[] = {
	&conf_command, &doctor_command, &show_command, &ping_command,
};

static const struct command *chosen;

static int finish(int status)
{
	if (fflush(stdout) || ferror(stdout)) {
		fprintf(stderr, "dapltctl: cannot write the output\n");
		return EXIT_FAILURE;
	}
	return status;
}

static void __noreturn print_help(void)
{
	if (chosen) {
		fputs(chosen->help, stdout);
	} else {
		puts("Usage: dapltctl [OPTION...] COMMAND [ARGUMENT...]");
		puts("Configure, diagnose and observe daplt, the DAT 2.0 provider.\n");
		for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
			printf("  %-22s %s\n", commands[i]->name, commands[i]->summary);
		puts("\n  -V, --version          print the version");
	}
	puts("  -j, --json             print one JSON object");
	puts("  -h, --help             print this help; each command has its own");
	puts("\nThe exit status is 0 for success, 1 for a failure or fault, 2 for wrong usage.");
	exit(finish(EXIT_SUCCESS));
}

void usage_error(const char *text, ...)
{
	va_list arguments;

	fputs("dapltctl: ", stderr);
	va_start(arguments, text);
	vfprintf(stderr, text, arguments);
	va_end(arguments);
	fprintf(stderr, "; see dapltctl %s%s--help\n", chosen ? chosen->name : "",
		chosen ? " " : "");
	exit(EXIT_USAGE);
}

/* As getopt_long(). @letters has a colon before the options, and includes j and h. */
int next_option(int argc, char **argv, const char *letters, const struct option *options)
{
	for (;;) {
		int letter = getopt_long(argc, argv, letters, options, NULL);

		if (letter == 'h')
			print_help();
		if (letter == ':')
			usage_error("%s needs a value", argv[optind - 1]);
		if (letter == '?' && optopt && !strchr(letters, optopt))
			usage_error("unknown option -%c", optopt);
		if (letter == '?')
			usage_error("unknown option %s", argv[optind - 1]);
		if (letter != 'j')
			return letter;
		json = true;
	}
}

unsigned long number_option(const char *name, unsigned long lowest, unsigned long highest)
{
	char *end;
	unsigned long long value = strtoull(optarg, &end, 10);

	if (*optarg < '0' || *optarg > '9' || *end || value < lowest || value > highest)
		usage_error("--%s takes a number from %lu to %lu, not \"%s\"", name, lowest,
			    highest, optarg);
	return value;
}

int main(int argc, char **argv)
{
	static const struct option options[] = {
		{ "version", no_argument, NULL, 'V' },
		JSON_OPTION, HELP_OPTION, {}
	};
	bool version = false;

	/* Only to tell printable text from other bytes. */
	setlocale(LC_CTYPE, "C.UTF-8");
	while (next_option(argc, argv, "+:Vjh", options) == 'V')
		version = true;
	if (version) {
		say("dapltctl %s (ABI %d)", DAPLT_VERSION, DAPLT_ABI_VERSION);
		json_open(NULL, '{');
		json_string("version", DAPLT_VERSION);
		json_number("abi", DAPLT_ABI_VERSION);
		json_close('}');
		return finish(EXIT_SUCCESS);
	}

	if (optind == argc)
		usage_error("no command");
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (!strcmp(argv[optind], commands[i]->name))
			chosen = commands[i];
	if (!chosen)
		usage_error("unknown command \"%s\"", argv[optind]);
	argc -= optind;
	argv += optind;
	optind = 0;
	return finish(chosen->run(argc, argv));
}
